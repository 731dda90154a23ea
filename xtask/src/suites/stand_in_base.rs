//! An image that stands in for NVIDIA's base: Debian with a real toolkit in `/usr/local/cuda`.

use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use anyhow::Result;
use xshell::{Cmd, Shell, cmd};

use crate::tools::{debian, emulation};

const SEARCH_PATH: &str = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";
/// Downloads in the image trust what those on this machine do.
const CERTIFICATES: &str = "etc/host-certificates.crt";

pub(super) struct Base {
    pub architecture: &'static str,
    pub toolkit: PathBuf,
    /// A Debian package to add.
    pub compiler: Option<&'static str>,
    /// The sysroot of a Rust to add.
    pub rust: Option<String>,
}

impl Base {
    /// Makes `localhost/stand-in:ARCHITECTURE`, unless it is there.
    pub(super) fn make(&self, sh: &Shell) -> Result<()> {
        let architecture = self.architecture;
        let name = format!("localhost/stand-in:{architecture}");
        if cmd!(sh, "buildah inspect --type image {name}").output().is_ok() {
            return Ok(());
        }
        let scratch = sh.create_temp_dir()?;
        let root = scratch.path();
        self.fill(sh, root)?;
        let container = cmd!(sh, "buildah from --arch {architecture} scratch").read()?;
        cmd!(sh, "buildah add --quiet {container} {root} /").run()?;
        cmd!(
            sh,
            "buildah config --arch {architecture} --env PATH={SEARCH_PATH}
            --env PIP_CERT=/{CERTIFICATES} --env CARGO_HTTP_CAINFO=/{CERTIFICATES} {container}"
        )
        .run()?;
        Ok(cmd!(sh, "buildah commit --quiet --rm {container} {name}").run()?)
    }

    fn fill(&self, sh: &Shell, root: &Path) -> Result<()> {
        let Self { architecture, toolkit, compiler, rust } = self;
        let (include, mirror) =
            (compiler.map(|name| format!("--include={name}")), debian::mirror(sh)?);
        cmd!(sh, "chmod 755 {root}").run()?;
        self.run_with_its_programs(cmd!(
            sh,
            "mmdebstrap --quiet --mode=root --variant=apt --arch={architecture} {include...} bookworm {root} {mirror}"
        ))?;

        let cuda = root.join("usr/local/cuda");
        cmd!(sh, "cp -a {toolkit} {cuda}").run()?;
        // conda-forge has its headers and libraries only there.
        for target in sh.read_dir(cuda.join("targets")).unwrap_or_default() {
            let target = target.strip_prefix(&cuda)?;
            symlink(target.join("include"), cuda.join("include"))?;
            symlink(target.join("lib"), cuda.join("lib64"))?;
        }
        sh.write_file(root.join("etc/ld.so.conf.d/cuda.conf"), "/usr/local/cuda/lib64\n")?;
        self.run_with_its_programs(cmd!(sh, "chroot {root} ldconfig"))?;
        if let Some(rust) = rust {
            cmd!(sh, "cp -a {rust}/bin {rust}/lib {root}/usr/local").run()?;
        }
        Ok(sh.copy_file("/etc/ssl/certs/ca-certificates.crt", root.join(CERTIFICATES))?)
    }

    fn run_with_its_programs(&self, command: Cmd<'_>) -> Result<()> {
        if self.architecture == "arm64" { emulation::run(command) } else { Ok(command.run()?) }
    }
}
