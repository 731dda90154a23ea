//! The target as each build tool spells it.

use std::ffi::OsString;

use gpusetup_profiles::Sm;
use gpusetup_toolchain::{Target, variable};

use super::gencode;

/// The chosen code: a cubin for each SM, and perhaps PTX.
pub(crate) struct Spelling {
    pub sms: Vec<Sm>,
    pub ptx: Option<Sm>,
    /// The value of `GPUSETUP_DRIVER`.
    driver: Variable,
    is_driver_known: bool,
}

pub(crate) type Variable = (&'static str, String);

impl Spelling {
    /// With `ptx`, the newest SM gets PTX too.
    pub(crate) fn new(targets: &[Target], ptx: bool) -> Self {
        let sms: Vec<_> = targets.iter().map(|target| target.sm).collect();
        let [_, driver] = Target::variables(targets);
        let is_driver_known = targets.iter().any(|target| target.known_driver().is_some());
        Self { ptx: sms.last().copied().filter(|_| ptx), sms, driver, is_driver_known }
    }

    fn each(&self, spell: impl Fn(Sm, bool) -> String, separator: &str) -> String {
        self.sms
            .iter()
            .map(|&sm| spell(sm, self.ptx == Some(sm)))
            .collect::<Vec<_>>()
            .join(separator)
    }

    /// A bare number would add PTX.
    pub(crate) fn cmake(&self) -> Variable {
        (
            "CUDAARCHS",
            self.each(|sm, ptx| format!("{}{}", sm.number(), if ptx { "" } else { "-real" }), ";"),
        )
    }

    pub(crate) fn cupy(&self) -> Variable {
        gencode::for_cupy(&self.sms, self.ptx)
    }

    pub(crate) fn torch(&self) -> Variable {
        (
            "TORCH_CUDA_ARCH_LIST",
            self.each(|sm, ptx| sm.dotted() + if ptx { "+PTX" } else { "" }, ";"),
        )
    }

    pub(crate) fn candle(&self) -> Option<Variable> {
        let [sm] = self.sms.as_slice() else { return None };
        Some(("CUDA_COMPUTE_CAP", sm.number().to_string()))
    }

    pub(crate) fn nvcc(&self) -> Vec<String> {
        let codes = gencode::values(&self.sms, self.ptx).into_iter();
        codes.flat_map(|code| ["-gencode".to_owned(), code]).collect()
    }

    pub(crate) fn opencv(&self) -> Vec<String> {
        vec![
            format!("-DCUDA_ARCH_BIN={}", self.each(|sm, _| sm.dotted(), ",")),
            format!("-DCUDA_ARCH_PTX={}", self.ptx.map(Sm::dotted).unwrap_or_default()),
        ]
    }

    /// Every variable that some tool reads.
    pub(crate) fn all(&self) -> Vec<Variable> {
        [(variable::ARCH, self.each(|sm, _| sm.to_string(), ","))]
            .into_iter()
            .chain(self.ptx.map(|_| (variable::PTX, "1".to_owned())))
            .chain(self.is_driver_known.then(|| self.driver.clone()))
            .chain([self.cmake(), self.cupy(), self.torch()])
            .chain(self.candle())
            .collect()
    }

    /// Those, and what else keeps gpusetup-build to the choices that were made.
    pub(super) fn for_a_build(&self) -> Vec<(&'static str, OsString)> {
        let driver = (!self.is_driver_known).then(|| self.driver.clone());
        let no_ptx = self.ptx.is_none().then(|| (variable::PTX, "0".to_owned()));
        let all = self.all().into_iter().chain(driver).chain(no_ptx);
        all.map(|(name, value)| (name, value.into())).collect()
    }
}
