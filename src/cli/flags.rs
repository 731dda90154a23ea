//! `gpusetup flags`: the target in a build tool's spelling.

use clap::ValueEnum;
use gpusetup_machine::Machine;
use gpusetup_profiles::Sm;
use gpusetup_toolchain::{Host, Target, variable};
use serde_json::json;

use super::output;
use super::target::TargetArgs;
use crate::failure::{Failure, Result, Status};
use crate::invocation::quote;
use crate::recipe::gencode;

#[derive(Debug, clap::Args)]
pub(super) struct Args {
    /// The tool that will take them
    #[arg(long = "for", value_name = "TOOL", default_value = "nvcc", ignore_case = true)]
    tool: Tool,
    /// Add PTX for the newest SM, which later GPUs can compile at run time
    #[arg(long)]
    ptx: bool,
    #[command(flatten)]
    target: TargetArgs,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
#[expect(clippy::doc_markdown, reason = "this is help text")]
enum Tool {
    /// Arguments for nvcc
    Nvcc,
    /// The value of CUPY_NVCC_GENERATE_CODE
    Cupy,
    /// An argument for cmake
    Cmake,
    /// The value of TORCH_CUDA_ARCH_LIST
    Torch,
    /// Arguments for OpenCV's cmake
    Opencv,
    /// The value of CUDA_COMPUTE_CAP
    Candle,
    /// `export` lines for all of these, for `eval`
    Env,
}

/// The chosen code: a cubin for each SM, and perhaps PTX.
struct Spelling {
    sms: Vec<Sm>,
    ptx: Option<Sm>,
    /// The value of `GPUSETUP_DRIVER`, if some driver is known.
    driver: Option<Variable>,
}

type Variable = (&'static str, String);

impl Spelling {
    fn each(&self, spell: impl Fn(Sm, bool) -> String, separator: &str) -> String {
        self.sms
            .iter()
            .map(|&sm| spell(sm, self.ptx == Some(sm)))
            .collect::<Vec<_>>()
            .join(separator)
    }

    /// A bare number would add PTX.
    fn cmake(&self) -> Variable {
        (
            "CUDAARCHS",
            self.each(|sm, ptx| format!("{}{}", sm.number(), if ptx { "" } else { "-real" }), ";"),
        )
    }

    fn cupy(&self) -> Variable {
        gencode::for_cupy(&self.sms, self.ptx)
    }

    fn torch(&self) -> Variable {
        (
            "TORCH_CUDA_ARCH_LIST",
            self.each(|sm, ptx| sm.dotted() + if ptx { "+PTX" } else { "" }, ";"),
        )
    }

    fn candle(&self) -> Option<Variable> {
        let [sm] = self.sms.as_slice() else { return None };
        Some(("CUDA_COMPUTE_CAP", sm.number().to_string()))
    }

    fn arguments(&self, tool: Tool) -> Vec<String> {
        match tool {
            Tool::Nvcc => gencode::values(&self.sms, self.ptx)
                .into_iter()
                .flat_map(|code| ["-gencode".to_owned(), code])
                .collect(),
            Tool::Cmake => vec![format!("-DCMAKE_CUDA_ARCHITECTURES={}", self.cmake().1)],
            Tool::Opencv => vec![
                format!("-DCUDA_ARCH_BIN={}", self.each(|sm, _| sm.dotted(), ",")),
                format!("-DCUDA_ARCH_PTX={}", self.ptx.map(Sm::dotted).unwrap_or_default()),
            ],
            Tool::Cupy | Tool::Torch | Tool::Candle | Tool::Env => Vec::new(),
        }
    }

    fn variables(&self, tool: Tool) -> Result<Vec<Variable>> {
        Ok(match tool {
            Tool::Nvcc | Tool::Cmake | Tool::Opencv => Vec::new(),
            Tool::Cupy => vec![self.cupy()],
            Tool::Torch => vec![self.torch()],
            Tool::Candle => vec![self.candle().ok_or_else(|| {
                Failure::cannot("candle builds for one GPU at a time")
                    .hint("name just one, with --arch")
            })?],
            Tool::Env => [(variable::ARCH, self.each(|sm, _| sm.to_string(), ","))]
                .into_iter()
                .chain(self.ptx.map(|_| (variable::PTX, "1".to_owned())))
                .chain(self.driver.clone())
                .chain([self.cmake(), self.cupy(), self.torch()])
                .chain(self.candle())
                .collect(),
        })
    }
}

impl Args {
    pub(super) fn run(self, host: &Host, as_json: bool) -> Result<Status> {
        let here =
            if self.target.names_gpus() { Machine::default() } else { self.target.here(host)? };
        let targets = self.target.require(self.target.resolve(host, &here, false)?)?;
        let sms: Vec<_> = targets.iter().map(|target| target.sm).collect();
        let [_, driver] = Target::variables(&targets);
        let driver = targets.iter().any(|target| target.known_driver().is_some()).then_some(driver);
        let spelling = Spelling { ptx: sms.last().copied().filter(|_| self.ptx), sms, driver };
        let (arguments, variables) =
            (spelling.arguments(self.tool), spelling.variables(self.tool)?);

        let text = if self.tool == Tool::Env {
            let mut lines: Vec<_> = variables
                .iter()
                .map(|(name, value)| format!("export {name}={}", quote(value)))
                .collect();
            // A value from an earlier run would be wrong now.
            lines.extend(spelling.candle().is_none().then(|| "unset CUDA_COMPUTE_CAP".to_owned()));
            lines.join("\n")
        } else {
            variables.first().map_or_else(|| arguments.join(" "), |(_, value)| value.clone())
        };
        if as_json {
            let env: std::collections::BTreeMap<_, _> = variables.into_iter().collect();
            output::json(
                json!({ "targets": spelling.sms, "text": text, "arguments": arguments, "env": env }),
            )?;
        } else {
            output::text(&text)?;
        }
        Ok(Status::FINE)
    }
}
