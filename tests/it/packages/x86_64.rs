//! The packages for a PC, each installed as a user would.

use std::path::Path;

use super::{array_wheel, package, unpacked};
use crate::support::nvidia::{self, listed_code, toolchain};
use crate::support::{GPUSETUP, Ran, Sandbox, run};

#[test]
#[ignore = "slow"]
fn each_package_does_the_main_job_on_its_own() {
    let dir = tempfile::tempdir().unwrap();
    let shell = |script: &str, file: &Path| -> Ran {
        let mut shell = nvidia::command("sh");
        run(shell
            .args(["-ec", script])
            .arg(file)
            .env("PYTHON", toolchain("python-3.6/bin/python"))
            .current_dir(&dir))
        .exits(0)
    };
    shell(r#"cd "$0" && sha256sum --check SHA256SUMS"#, &toolchain("packages"));
    for (ending, install, prefix) in [
        ("x86_64-linux.tar.gz", r#"mkdir tar && tar -xzf "$0" --strip-components 1 -C tar"#, "tar"),
        (
            "amd64.deb",
            r#"mkdir -p deb/db && dpkg --root deb --admindir deb/db --force-depends,not-root --log /dev/null --install "$0""#,
            "deb/usr",
        ),
        (
            "x86_64.whl",
            r#""$PYTHON" -m venv env && env/bin/pip install pip==9.0.1 && env/bin/pip install --no-index "$0""#,
            "env",
        ),
    ] {
        shell(install, &package(ending));
        let prefix = dir.path().join(prefix);
        shell(r#""$0/bin/gpusetup" build --arch sm_72 --out "$0/out""#, &prefix);
        assert_eq!(listed_code(&prefix.join("out/gpusetup-smoke")), ["sm_72.cubin"]);
        let install = r#""$PYTHON" -m venv "$0/venv" && "$0/bin/gpusetup" install array --arch sm_86 --python "$0/venv/bin/python""#;
        let installed = shell(install, &prefix).says("Installed gpusetup-array").stderr;
        assert!(!installed.contains("Building") && !installed.contains("Compiling"), "{installed}");
        shell(r#"zcat "$0/share/man/man1/gpusetup-install.1.gz"; cat "$0"/share/bash-completion/completions/*"#, &prefix).says(".TH gpusetup-install").says("complete -F");
    }
}

#[test]
#[ignore = "slow"]
fn the_packaged_kernels_are_native_on_the_usual_gpus_and_from_jetpack_5_on() {
    let is_native = |cpu: &str, targets: &[&str]| {
        let (release, sandbox) = (unpacked(cpu), Sandbox::new());
        for target in targets {
            let mut inspect = sandbox.command(GPUSETUP);
            inspect.args(["inspect", "--require-code", target]).current_dir(&release);
            run(inspect.arg(array_wheel(release.path()))).exits(0);
        }
    };
    is_native("x86_64", &["--arch=75,80,86,89,90,120"]);
    let files = std::fs::read_dir(toolchain("packages")).unwrap();
    if files.flatten().any(|file| file.file_name().to_string_lossy().contains("aarch64")) {
        is_native(
            "aarch64",
            &["--jetpack=5.0.2", "--jetpack=6.2", "--jetpack=7.0", "--jetpack=7.2"],
        );
    }
}
