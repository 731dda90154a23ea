//! Lays out a toolkit of links to the real one, with the wrapper as its nvcc.
//!
//! Builds reach nvcc through `CUDA_HOME` as often as through `PATH`, and look for headers beside the
//! nvcc that they found, so a script on its own would not do.

use std::fs;
use std::io::ErrorKind;
use std::os::unix::fs::symlink;
use std::path::Path;

use gpusetup_profiles::Sm;

use super::Wrapper;
use crate::sys::{Failure, Invocation, OnPath, Result, files};

/// Only these, since Debian's and conda's nvcc lie among all other programs, Python too.
const TOOLS: [&str; 10] = [
    "bin2c",
    "crt",
    "cu++filt",
    "cudafe++",
    "cuobjdump",
    "fatbinary",
    "nvdisasm",
    "nvlink",
    "nvprune",
    "ptxas",
];
const PARTS: [&str; 6] = ["extras", "nvvm", "share", "targets", "version.json", "version.txt"];
/// Tells the folder of any wrapper from others on `PATH`.
const MARK: &str = ".gpusetup";

impl Wrapper {
    /// What is right already keeps its time, so that builds have nothing to redo.
    pub(crate) fn lay_out(&self) -> Result<()> {
        let bin = self.dir.join("bin");
        fs::create_dir_all(&bin).on_path("create", &bin)?;
        let tools = TOOLS.map(|name| (bin.join(name), self.nvcc.with_file_name(name)));
        let root = self.nvcc.ancestors().nth(2).unwrap_or(&self.nvcc);
        let parts = PARTS.map(|name| (self.dir.join(name), root.join(name)));
        let folders =
            [("include", &self.include), ("lib", &self.libraries), ("lib64", &self.libraries)];
        let folders = folders.map(|(name, real)| (self.dir.join(name), real.clone()));
        for (link, real) in
            tools.into_iter().chain(parts).chain(folders).filter(|(_, real)| real.exists())
        {
            match symlink(real, &link) {
                Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
                result => result.on_path("create", &link)?,
            }
        }
        let settings =
            serde_json::to_string(self).map_err(|error| Failure::cannot(error.to_string()))?;
        let call = Invocation::internal("nvcc").args([&settings, "--"]);
        files::update(&bin.join(MARK), b"")?;
        write_script(&self.script(), &format!("exec {call} \"$@\""))?;
        let numbers: Vec<_> = self.sms.iter().map(|sm| sm.number().to_string()).collect();
        write_script(&bin.join("__nvcc_device_query"), &format!("printf {}", numbers.join(",")))?;
        write_script(&bin.join("nvidia-smi"), &self.nvidia_smi())
    }

    /// JetPack 4 and 5 have none, and a PC's would name the PC's GPU. Other questions go to the real one.
    fn nvidia_smi(&self) -> String {
        let levels: Vec<_> = self.sms.iter().map(|&sm| Sm::dotted(sm)).collect();
        format!(
            r#"fields=
for word in "$@"; do
    case $last in *-query-gpu) fields=$word ;; esac
    case $word in *-query-gpu=*) fields=${{word#*=}} ;; esac
    last=$word
done
case ,$fields, in *,compute_cap,*)
    case $* in *noheader*) ;; *) echo "$fields" ;; esac
    IFS=,
    for level in {}; do
        row=
        for field in $fields; do
            [ "$field" = compute_cap ] && row="$row, $level" || row="$row, [N/A]"
        done
        echo "${{row#, }}"
    done
    exit
esac
IFS=:
for dir in $PATH; do
    [ -x "$dir/nvidia-smi" ] && [ ! -e "$dir/{MARK}" ] && exec "$dir/nvidia-smi" "$@"
done
echo "nvidia-smi: not found" >&2
exit 127"#,
            levels.join(" ")
        )
    }
}

fn write_script(path: &Path, body: &str) -> Result<()> {
    let text = format!("#!/bin/sh\n{body}\n");
    if fs::read(path).is_ok_and(|old| old == text.as_bytes()) {
        return Ok(());
    }
    files::replace_with_mode(path, text.as_bytes(), 0o777)
}
