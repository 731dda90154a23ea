//! `gpusetup flags`: the target in a build tool's spelling.

use clap::ValueEnum;
use gpusetup_machine::Machine;
use gpusetup_toolchain::Host;
use serde_json::json;

use super::output;
use super::target::TargetArgs;
use crate::recipe::project::candle;
use crate::recipe::spelling::{Spelling, Variable};
use crate::sys::failure::{Result, Status};
use crate::sys::invocation::quote;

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

impl Tool {
    fn arguments(self, spelling: &Spelling) -> Vec<String> {
        match self {
            Self::Nvcc => spelling.nvcc(),
            Self::Cmake => vec![format!("-DCMAKE_CUDA_ARCHITECTURES={}", spelling.cmake().1)],
            Self::Opencv => spelling.opencv(),
            Self::Cupy | Self::Torch | Self::Candle | Self::Env => Vec::new(),
        }
    }

    fn variables(self, spelling: &Spelling) -> Result<Vec<Variable>> {
        Ok(match self {
            Self::Nvcc | Self::Cmake | Self::Opencv => Vec::new(),
            Self::Cupy => vec![spelling.cupy()],
            Self::Torch => vec![spelling.torch()],
            Self::Candle => vec![spelling.candle().ok_or_else(candle::one_gpu_only)?],
            Self::Env => spelling.all(),
        })
    }
}

impl Args {
    pub(super) fn run(self, host: &Host, as_json: bool) -> Result<Status> {
        let here =
            if self.target.names_gpus() { Machine::default() } else { self.target.here(host)? };
        let targets = self.target.require(self.target.resolve(host, &here, false)?)?;
        let spelling = Spelling::new(&targets, self.ptx);
        let (arguments, variables) =
            (self.tool.arguments(&spelling), self.tool.variables(&spelling)?);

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
