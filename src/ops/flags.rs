//! `gpusetup flags`: the target in a build tool's spelling.

use gpusetup_machine::Machine;
use gpusetup_profiles::Sm;

use super::{Context, TargetOptions};
use crate::projects::cargo::candle;
use crate::projects::spelling::{Spelling, Tool, Variable};
use crate::sys::Result;

/// A tool takes either arguments or variables.
pub(crate) struct Report {
    pub tool: Tool,
    pub sms: Vec<Sm>,
    pub arguments: Vec<String>,
    pub variables: Vec<Variable>,
}

pub(crate) fn flags(
    tool: Tool,
    ptx: bool,
    target: &TargetOptions,
    Context { host, .. }: &Context,
) -> Result<Report> {
    let aim = if target.names_gpus() {
        target.aim_from(Machine::default(), host)
    } else {
        target.aim(host)
    };
    let spelling = Spelling::new(&aim?.required()?.targets, ptx);
    let (mut arguments, mut variables) = (Vec::new(), Vec::new());
    match tool {
        Tool::Nvcc => arguments = spelling.nvcc(),
        Tool::Cmake => arguments.push(format!("-DCMAKE_CUDA_ARCHITECTURES={}", spelling.cmake().1)),
        Tool::Opencv => arguments = spelling.opencv(),
        Tool::Cupy => variables.push(spelling.cupy()),
        Tool::Torch => variables.push(spelling.torch()),
        Tool::Candle => variables.push(spelling.candle().ok_or_else(candle::one_gpu_only)?),
        Tool::Env => variables = spelling.all(),
    }
    Ok(Report { tool, sms: spelling.sms, arguments, variables })
}
