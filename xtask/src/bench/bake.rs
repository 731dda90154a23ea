//! Times `bake` on a wheel and on its largest library, beside ptxas alone on the same PTX.

use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::thread;

use anyhow::Result;
use xshell::{Shell, cmd};

use super::Usage;
use crate::{paths, tools};

/// The folder and name of each module with kernels, the largest first.
const MODULES: [(&str, &str); 3] =
    [("cupy/cuda", "thrust."), ("cupy/cuda", "cub."), ("cupy/random", "_generator_api.")];

#[derive(clap::Args)]
pub(crate) struct Options {
    /// A ptxas that knows CUDA 10's code
    #[arg(value_parser = paths::program)]
    ptxas: PathBuf,
    /// A cuobjdump that knows it too
    #[arg(value_parser = paths::program)]
    cuobjdump: PathBuf,
    /// How many ptxas run at once [default: one for each core]
    jobs: Option<NonZero<usize>>,
}

pub(super) fn run(sh: &Shell, options: &Options) -> Result<()> {
    let wheel = tools::download_wheel(sh, "cupy-cuda102==9.6.0", "manylinux1_x86_64")?;
    cmd!(sh, "python3 -m zipfile -e {wheel} .").run()?;
    let (cuobjdump, mut libraries, mut ptx) = (&options.cuobjdump, Vec::new(), Vec::new());
    for (folder, name) in MODULES {
        let library = paths::find(sh, folder, name, ".so")?;
        cmd!(sh, "{cuobjdump} -xptx sm_70 {library}").ignore_stdout().run()?;
        libraries.push(library);
        ptx.push(paths::find(sh, ".", name, ".ptx")?.display().to_string());
    }
    compare(sh, options, &wheel, &ptx)?;
    compare(sh, options, &libraries[0], &ptx[..1])
}

fn compare(sh: &Shell, options: &Options, file: &Path, ptx: &[String]) -> Result<()> {
    let ptxas = &options.ptxas;
    let jobs = options.jobs.map_or_else(thread::available_parallelism, Ok)?.to_string();
    sh.write_file("inputs", ptx.join("\n"))?;
    let alone =
        cmd!(sh, "xargs --arg-file inputs --max-procs {jobs} -I% {ptxas} -arch=sm_72 % -o %.cubin");
    let alone = Usage::of(sh, alone, &[0])?.seconds;
    sh.remove_path("cache")?;
    let bake =
        cmd!(sh, "./gpusetup bake {file} -o out/ --arch sm_72 --ptxas {ptxas} --jobs {jobs}");
    let baked = Usage::of(sh, bake, &[0])?.seconds;
    let name = file.file_name().unwrap_or_default().display();
    println!("{name}: ptxas {alone} s, bake {baked} s, {:.2} times", baked / alone);
    Ok(())
}
