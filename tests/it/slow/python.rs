//! Real builds and installs of CuPy and PyCUDA. They print the time and memory of each build.

use std::fs;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::json;
use tempfile::TempDir;

use crate::pip::install::fail_each_step;
use crate::support::nvidia::toolchain;
use crate::support::python::{allow_injection, contents, site_of};
use crate::support::{GPUSETUP, Ran, nvidia, run};

/// A new virtual environment and cache, with quotes in their paths, and a toolkit.
struct Bench {
    dir: TempDir,
    cuda: &'static str,
}

impl Bench {
    fn new(python: &str, cuda: &'static str, packages: &[&str]) -> Self {
        let bench =
            Self { dir: tempfile::Builder::new().prefix("it's \"a\" ").tempdir().unwrap(), cuda };
        let base = toolchain(&format!("python-{python}/bin/python"));
        run(Command::new(base).args(["-m", "venv"]).arg(bench.path("env"))).exits(0);
        if !packages.is_empty() {
            run(Command::new(bench.path("env/bin/python"))
                .args(["-m", "pip", "install"])
                .args(packages))
            .exits(0);
        }
        bench
    }

    fn path(&self, name: &str) -> PathBuf {
        self.dir.path().join(name)
    }

    fn command(&self, line: &str) -> Command {
        let mut command = nvidia::command(GPUSETUP);
        command.args(line.split(' ')).args(["--python", "env/bin/python"]).current_dir(&self.dir);
        command.env("GPUSETUP_CACHE", self.path("cache")).env("CUDA_PATH", toolchain(self.cuda));
        if self.cuda == "cuda-11.2" {
            command.env("NVCC_CCBIN", toolchain("gxx-9/bin/x86_64-conda-linux-gnu-g++"));
        }
        command
    }

    /// Runs it, and prints its time and the most memory that it held.
    #[expect(clippy::print_stdout, reason = "the figures are for docs/benchmarks.md")]
    fn measure(&self, line: &str) -> Ran {
        let (start, log) = (Instant::now(), self.path("stderr"));
        let mut command = self.command(line);
        command.process_group(0).stdout(Stdio::piped()).stderr(fs::File::create(&log).unwrap());
        let (mut child, mut largest, mut together, mut cpu) = (command.spawn().unwrap(), 0, 0, 0);
        while child.try_wait().unwrap().is_none() {
            let sizes = resident_mib(child.id());
            largest = sizes.iter().copied().fold(largest, u64::max);
            together = together.max(sizes.iter().sum());
            cpu = cpu_seconds(child.id()).unwrap_or(cpu);
            std::thread::sleep(Duration::from_millis(200));
        }
        println!(
            "{line}: {:.0?}, {cpu} s of CPU, largest process {largest} MiB, all together {together} MiB",
            start.elapsed()
        );
        Ran { stderr: fs::read_to_string(log).unwrap(), ..child.wait_with_output().unwrap().into() }
    }

    /// What cuobjdump lists in each of the wheel's three modules with kernels.
    fn listed_code(&self, out: &str) -> Vec<String> {
        let files = tempfile::tempdir().unwrap();
        let wheel = contents(&self.path(out))
            .into_keys()
            .find(|path| path.to_str().unwrap().contains("/cupy-"));
        run(Command::new("python3")
            .args(["-m", "zipfile", "-e"])
            .arg(wheel.unwrap())
            .arg(files.path()))
        .exits(0);
        let is_module = |path: &PathBuf| path.extension() == Some("so".as_ref());
        let list = |path: PathBuf| {
            run(Command::new(toolchain("cuda-12.9/bin/cuobjdump"))
                .args(["-lelf", "-lptx"])
                .arg(path))
            .stdout
        };
        let listing: String =
            contents(files.path()).into_keys().filter(is_module).map(list).collect();
        listing.lines().filter_map(|line| Some(line[line.rfind("sm_")?..].to_owned())).collect()
    }

    fn version_of(&self, package: &str) -> String {
        let shown =
            run(Command::new(self.path("env/bin/python")).args(["-m", "pip", "show", package]))
                .stdout;
        shown.lines().find_map(|line| line.strip_prefix("Version: ")).unwrap_or("none").to_owned()
    }
}

/// The numbers in a process's `stat` file, from the third field on.
fn statistics(process: &Path) -> Option<Vec<u64>> {
    let text = fs::read_to_string(process.join("stat")).ok()?;
    Some(
        text.rsplit_once(')')?
            .1
            .split_whitespace()
            .map(|field| field.parse().unwrap_or(0))
            .collect(),
    )
}

/// Of the process, and of the children that it has waited for.
fn cpu_seconds(process: u32) -> Option<u64> {
    Some(statistics(format!("/proc/{process}").as_ref())?[11..15].iter().sum::<u64>() / 100)
}

/// Of each process in the group.
fn resident_mib(group: u32) -> Vec<u64> {
    let all =
        fs::read_dir("/proc").unwrap().flatten().filter_map(|entry| statistics(&entry.path()));
    all.filter(|fields| fields[2] == u64::from(group)).map(|fields| fields[21] * 4 / 1024).collect()
}

#[test]
#[ignore = "slow"]
fn a_current_cupy_is_built_for_orin_just_after_one_for_xavier() {
    let bench = Bench::new("3.10", "cuda-12.6", &["numpy==1.26.4"]);
    bench
        .measure("build cupy --arch 72 --any-driver --version 13.6.0 --out xavier --jobs 1")
        .exits(0);
    assert_eq!(bench.listed_code("xavier"), ["sm_72.cubin"; 3]);
    // The official wheel for a PC has no code for Orin.
    bench
        .measure("install cupy --arch 87 --out orin")
        .exits(0)
        .says("built from source instead")
        .says("nvtx");
    assert_eq!(bench.listed_code("orin"), ["sm_87.cubin"; 3]);
    assert_eq!([bench.version_of("cupy"), bench.version_of("numpy")], ["13.6.0", "1.26.4"]);
}

#[test]
#[ignore = "slow"]
fn the_newest_cupy_is_built_for_orin() {
    let bench = Bench::new("3.10", "cuda-12.6", &[]);
    bench.measure("build cupy --arch 87 --out orin").exits(0).says("cupy-14.2.0");
    assert_eq!(bench.listed_code("orin"), ["sm_87.cubin"; 3]);
    run(&mut bench.command("install cupy --arch 87 --from orin --offline")).exits(0);
}

#[test]
#[ignore = "slow"]
fn cupy_9_6_is_built_from_pip_9_on_python_3_6_and_installs_offline_elsewhere() {
    let [builder, board] = [(); 2].map(|()| Bench::new("3.6", "cuda-11.2", &["pip==9.0.1"]));
    builder.measure("build cupy --arch 72 --out xavier").exits(0).says("cudnn, nccl");
    assert_eq!(builder.listed_code("xavier"), ["sm_72.cubin"; 3]);
    fs::rename(builder.path("xavier"), board.path("xavier")).unwrap();
    let mut install = board.command("install cupy --arch 72 --from xavier --offline --json");
    install.env("PIP_INDEX_URL", "file:///nowhere").env_remove("PIP_FIND_LINKS");
    assert_eq!(
        [(); 2].map(|()| run(&mut install).exits(0).json()["outcome"].clone()),
        ["installed", "unchanged"]
    );
    assert_eq!(
        ["cupy", "numpy", "pip"].map(|name| board.version_of(name)),
        ["9.6.0", "1.19.4", "9.0.1"]
    );
}

/// `present` is a package that must stay as it is.
fn install_pycuda(python: &str, cuda: &'static str, sm: u32, present: &str, version: &str) {
    let (bench, install) =
        (Bench::new(python, cuda, &[present]), format!("install pycuda --arch {sm}"));
    bench.measure(&install).exits(0).says("export PATH=");
    let (name, kept) = present.split_once("==").unwrap();
    assert_eq!([bench.version_of("pycuda"), bench.version_of(name)], [version, kept]);
    run(&mut bench.command(&install)).exits(0).says("nothing has changed");
}

#[test]
#[ignore = "slow"]
fn pycuda_on_the_python_of_jetpack_4() {
    install_pycuda("3.6", "cuda-11.2", 72, "pip==9.0.1", "2022.1");
}

#[test]
#[ignore = "slow"]
fn pycuda_on_the_python_of_jetpack_5() {
    install_pycuda("3.8", "cuda-11.2", 72, "numpy==1.19.4", "2025.1.2");
}

#[test]
#[ignore = "slow"]
fn pycuda_on_the_python_of_jetpack_6() {
    install_pycuda("3.10", "cuda-12.6", 87, "numpy==1.21.5", "2025.1.2");
}

#[test]
#[ignore = "slow"]
fn the_official_wheel_goes_into_a_new_environment_once() {
    let bench = Bench::new("3.10", "cuda-12.6", &[]);
    let install = || run(&mut bench.command("install cupy --arch 90 --json")).exits(0).json();
    assert_eq!(install()["package"]["official_wheel"], json!("cupy-cuda12x"));
    let before = contents(&bench.path("env"));
    assert_eq!(install()["outcome"], json!("unchanged"));
    assert!(contents(&bench.path("env")) == before);
}

#[test]
#[ignore = "slow"]
fn a_failure_in_any_step_leaves_a_real_cupy_as_it_was() {
    let bench = Bench::new("3.10", "cuda-12.6", &["cupy-cuda11x==12.3.0", "numpy==1.21.5"]);
    allow_injection(&bench.path("env"));
    let runs =
        fail_each_step(&bench.path("env"), "midway", &|| bench.command("install cupy --arch 90"));
    assert_eq!(runs.lines().count(), 6, "{runs}");
    assert_eq!(
        ["cupy-cuda11x", "cupy-cuda12x", "numpy"].map(|name| bench.version_of(name)),
        ["none", "13.6.0", "1.26.4"]
    );
    assert!(!site_of(&bench.path("env")).join(".gpusetup-snapshot").exists());
}
