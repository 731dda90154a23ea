//! The three formats of a release.

use std::path::Path;

use anyhow::{Context, Result};
use xshell::{Shell, cmd};

use super::GLIBC;

/// What is packed for one CPU.
pub(super) struct Release<'a> {
    pub version: &'a str,
    pub summary: &'a str,
    /// In seconds since 1970.
    pub time: &'a str,
    pub cpu: &'a str,
    /// Holds `bin` and `share`, and has the name of the archive.
    pub prefix: &'a Path,
}

impl Release<'_> {
    pub(super) fn pack(&self, sh: &Shell, out: &Path) -> Result<()> {
        for format in [Self::archive, Self::debian, Self::wheel] {
            let tree = sh.create_temp_dir()?;
            let _in_tree = sh.push_dir(tree.path());
            format(self, sh, out)?;
        }
        Ok(())
    }

    fn archive(&self, sh: &Shell, out: &Path) -> Result<()> {
        let Self { time, prefix, .. } = self;
        let name = prefix.file_name().context("the prefix has no name")?;
        cmd!(sh, "cp -R {prefix} .").run()?;
        ignore_umask(sh)?;
        cmd!(sh, "tar --sort=name --owner=0 --group=0 --numeric-owner --mtime=@{time} -cf {out}/{name}.tar {name}").run()?;
        Ok(cmd!(sh, "gzip -9n {out}/{name}.tar").run()?)
    }

    fn debian(&self, sh: &Shell, out: &Path) -> Result<()> {
        let Self { version, summary, cpu, prefix, .. } = *self;
        let architecture = if cpu == "x86_64" { "amd64" } else { "arm64" };
        cmd!(sh, "cp -R {prefix} usr").run()?;
        let usage = cmd!(sh, "du -sk usr").read()?;
        let size = usage.trim_end_matches("usr").trim();
        let control = format!(
            "Package: gpusetup\n\
             Version: {version}\n\
             Architecture: {architecture}\n\
             Maintainer: The gpusetup project\n\
             Installed-Size: {size}\n\
             Depends: libc6 (>= {GLIBC})\n\
             Recommends: python3-pip\n\
             Section: devel\n\
             Priority: optional\n\
             Description: {summary}\n"
        );
        sh.write_file("DEBIAN/control", control)?;
        ignore_umask(sh)?;
        // Every JetPack's dpkg reads xz, which cannot be said of zstd.
        Ok(cmd!(sh, "dpkg-deb -Zxz --root-owner-group --build . {out}").ignore_stdout().run()?)
    }

    fn wheel(&self, sh: &Shell, out: &Path) -> Result<()> {
        let Self { version, summary, cpu, prefix, .. } = self;
        let stem = format!("gpusetup-{version}");
        sh.create_dir(format!("{stem}.data/data"))?;
        cmd!(sh, "cp -R {prefix}/bin {stem}.data/scripts").run()?;
        cmd!(sh, "cp -R {prefix}/share {stem}.data/data").run()?;
        let metadata = format!(
            "Metadata-Version: 2.1\nName: gpusetup\nVersion: {version}\nSummary: {summary}\n"
        );
        sh.write_file(format!("{stem}.dist-info/METADATA"), metadata)?;
        // JetPack 4's pip 9 knows only the first tag.
        let wheel = format!(
            "Wheel-Version: 1.0\nGenerator: gpusetup\nRoot-Is-Purelib: false\n\
             Tag: py3-none-linux_{cpu}\nTag: py3-none-manylinux2014_{cpu}\n"
        );
        sh.write_file(format!("{stem}.dist-info/WHEEL"), wheel)?;
        ignore_umask(sh)?;
        Ok(cmd!(sh, "wheel pack --dest-dir {out} .").ignore_stdout().run()?)
    }
}

fn ignore_umask(sh: &Shell) -> Result<()> {
    Ok(cmd!(sh, "chmod -R u=rwX,go=rX .").run()?)
}
