//! Builds of the array crate for every Jetson, with old toolkits, and from an installed copy.

use std::fs;
use std::path::Path;
use std::process::Command;

use gpusetup_driver::{Blas, Fft, Search};

use super::CHECKOUT;
use crate::support::nvidia::{self, build, cuobjdump, listed_code, toolchain};
use crate::support::python::site_of;
use crate::support::run;

/// The threads in a block of the array crate, and the registers that a Nano gives a block.
const THREADS: u32 = 128;
const NANO_REGISTERS: u32 = 32_768;

/// The assembler makes the jump tables of dispatch.cuh of its own accord, so it might stop.
fn check_interpreters(program: &Path, sms: usize) {
    assert_eq!(nvidia::unspilled_interpreters(program), sms);
    let is_thor = listed_code(program) == ["sm_110.cubin"];
    let tools = toolchain(if is_thor { "cuda-13.0/bin" } else { "cuda-12.9/bin" });
    let mut disassemble = Command::new(tools.join("cuobjdump"));
    disassemble.args(["-sass", "-fun", "interpret"]).arg(program).env("NVDISASM_PATH", tools);
    let listing = run(&mut disassemble).exits(0).stdout;
    let interpreters: Vec<_> = listing.split("Function : interpret").skip(1).collect();
    assert_eq!(interpreters.len(), 3 * sms);
    for code in interpreters {
        let instructions: Vec<_> = code.lines().filter(|line| line.contains(';')).collect();
        let count = |lines: &[&str], name| lines.iter().filter(|line| line.contains(name)).count();
        assert!(count(&instructions, " BRX") >= 2);
        let tests = instructions.split(|line| !line.contains("ISETP") && !line.contains("BRA"));
        assert!(tests.map(|chain| count(chain, "BRA")).all(|branches| branches < 12));
    }
}

#[test]
#[ignore = "slow"]
fn each_jetson_gets_exactly_its_cubins() {
    let out = tempfile::tempdir().unwrap();
    for sms in ["53", "62", "72", "87", "110", "53,62,72", "72,110"] {
        let any_driver = if sms.starts_with(['5', '6']) { "--any-driver" } else { "" };
        run(&mut build(&format!("--arch {sms} {any_driver}"), out.path())).exits(0);
        let mut expected: Vec<_> = sms.split(',').map(|sm| format!("sm_{sm}.cubin")).collect();
        expected.sort();
        let program = out.path().join("gpusetup-smoke");
        assert_eq!(listed_code(&program), expected);
        if expected.len() == 1 {
            check_interpreters(&program, 1);
        }
        // The whole program, of which the device code is only a part.
        assert!(fs::metadata(program).unwrap().len() <= 8_000_000 * expected.len() as u64);
    }
}

#[test]
#[ignore = "slow"]
fn several_targets_and_ptx_are_all_there_and_fit_a_nano() {
    let out = tempfile::tempdir().unwrap();
    run(&mut build("--arch 53,72 --any-driver --ptx", out.path())).exits(0);
    let program = out.path().join("gpusetup-smoke");
    assert_eq!(listed_code(&program), ["sm_53.cubin", "sm_72.cubin", "sm_72.ptx"]);

    let usage = cuobjdump(&["-res-usage"], &program);
    let registers: Vec<u32> = usage
        .split_whitespace()
        .filter_map(|word| word.strip_prefix("REG:")?.parse().ok())
        .collect();
    assert!(
        !registers.is_empty() && registers.iter().all(|count| count * THREADS <= NANO_REGISTERS),
        "{usage}"
    );

    assert_eq!(nvidia::unspilled_interpreters(&program), 2, "{usage}");
    let ptx = cuobjdump(&["-ptx"], &program);
    let narrow: Vec<_> = ptx
        .split("Fatbin ptx code")
        .filter(|module| module.contains("register_file") && !module.contains(".f64"))
        .collect();
    assert_eq!(narrow.len(), 1);
    assert!(narrow.iter().all(|module| {
        [".local", "div.u64", "div.s64", "rem.u64", "rem.s64"]
            .iter()
            .all(|slow| !module.contains(slow))
    }));
}

#[test]
#[ignore = "slow"]
fn xavier_builds_with_real_nvcc_11_8_and_12_6() {
    let out = tempfile::tempdir().unwrap();
    let with = |cuda: &str, options: &str| {
        let nvcc = toolchain(&format!("cuda-{cuda}/bin/nvcc"));
        run(build(&format!("--arch sm_72 {options}"), out.path()).arg("--nvcc").arg(nvcc))
    };
    with("12.6", "").exits(2).says("cannot load");
    for (cuda, options) in [("11.8", ""), ("12.6", "--any-driver")] {
        with(cuda, options).exits(0).says(&format!("compiler: nvcc {cuda}"));
        assert_eq!(listed_code(&out.path().join("gpusetup-smoke")), ["sm_72.cubin"]);
    }
}

#[test]
#[ignore = "slow"]
fn the_three_oldest_boards_build_with_real_nvcc_11_2() {
    let out = tempfile::tempdir().unwrap();
    let mut command = build("--arch 53,62,72 --any-driver", out.path());
    command.arg("--nvcc").arg(toolchain("cuda-11.2/bin/nvcc"));
    run(command.env("NVCC_CCBIN", toolchain("gxx-9/bin/x86_64-conda-linux-gnu-g++")))
        .exits(0)
        .says("compiler: nvcc 11.2");
    let expected = ["sm_53.cubin", "sm_62.cubin", "sm_72.cubin"];
    let program = out.path().join("gpusetup-smoke");
    assert_eq!(listed_code(&program), expected);
    check_interpreters(&program, expected.len());
}

#[test]
#[ignore = "slow"]
fn every_function_of_cufft_and_cublas_that_we_call_is_in_cuda_10_0() {
    let search = Search { driver_version: 10_000, folders: vec![toolchain("cuda-10.0/lib")] };
    Fft::open(&search).unwrap();
    Blas::open(&search).unwrap();
}

#[test]
#[ignore = "slow"]
fn every_kernel_compiles_with_cuda_10_0() {
    let array = Path::new(CHECKOUT).join("crates/array");
    let kernels = ["kernels", "examples/kernels", "tests/tailored"]
        .into_iter()
        .flat_map(|dir| fs::read_dir(array.join(dir)).unwrap())
        .map(|entry| entry.unwrap().path());
    let mut command = Command::new("python3");
    command
        .arg(Path::new(CHECKOUT).join("xtask/helpers/compile_with_nvrtc.py"))
        .arg(toolchain("cuda-10.0/lib/libnvrtc.so.10.0"))
        .arg(toolchain("cuda-11.2/bin/ptxas"))
        .arg(array.join("kernels/include"));
    command
        .args(kernels.filter(|path| path.is_file()))
        .env("LD_LIBRARY_PATH", toolchain("cuda-10.0/lib"));
    let report =
        run(&mut command).exits(0).says("interpreter_32.cu: compiled, with 0 bytes").stdout;
    // More would be a copy of the whole program for each thread.
    let mut sizes = report.split_whitespace().filter_map(|word| word.parse::<u32>().ok());
    assert!(sizes.all(|bytes| bytes < 1000), "{report}");
}

/// The simulator never fuses anything, so it cannot show this.
#[test]
#[ignore = "slow"]
fn a_tailored_kernel_rounds_a_product_before_it_adds_it() {
    let (array, dir) = (Path::new(CHECKOUT).join("crates/array"), tempfile::tempdir().unwrap());
    let cubin = dir.path().join("unfused.cubin");
    let mut nvcc = Command::new(toolchain("cuda-11.8/bin/nvcc"));
    nvcc.args([
        "-ccbin=g++-11",
        "-arch=sm_53",
        "-cubin",
        "-Ikernels/include",
        "tests/tailored/unfused.cu",
    ]);
    run(nvcc.arg("-o").arg(&cubin).current_dir(array)).exits(0);
    let tools = toolchain("cuda-12.9/bin");
    let mut disassemble = Command::new(tools.join("cuobjdump"));
    let listing =
        run(disassemble.arg("-sass").arg(cubin).env("NVDISASM_PATH", tools)).exits(0).stdout;
    assert!(listing.contains("FMUL") && !listing.contains("FFMA"), "{listing}");
}

#[test]
#[ignore = "slow"]
fn installed_from_git_with_the_oldest_rust_it_needs_no_checkout() {
    let dir = tempfile::tempdir().unwrap();
    let search_path =
        format!("{}:{}", toolchain("rust/bin").display(), std::env::var("PATH").unwrap());
    // No target folder is kept: cargo would reuse in it the crates of an earlier commit.
    let script = r#"
        git clone --quiet "$1" checkout
        cargo install --quiet --locked --git "file://$PWD/checkout" --root .
        rm -rf checkout && mkdir empty && cd empty
        export GPUSETUP_CACHE="$PWD/../cache"
        ../bin/gpusetup build --arch sm_72
        "$2" -m venv ../env && . ../env/bin/activate
        ../bin/gpusetup install array --arch sm_86
        python -c 'import gpusetup_array'"#;
    let mut shell = nvidia::command("sh");
    shell.args(["-ec", script, "sh", CHECKOUT]).arg(toolchain("python-3.8/bin/python"));
    run(shell.env("PATH", search_path).current_dir(&dir)).exits(0).says("Installed gpusetup-array");
    assert_eq!(listed_code(&dir.path().join("empty/gpusetup-out/gpusetup-smoke")), ["sm_72.cubin"]);
    let module = site_of(&dir.path().join("env")).join("gpusetup_array/kernels/fill.fatbin");
    assert_eq!(listed_code(&module), ["sm_86.cubin"]);
}

#[test]
#[ignore = "slow, and needs user namespaces"]
fn a_disk_that_is_really_full_leaves_the_output_whole() {
    let dir = tempfile::tempdir().unwrap();
    let script = r#"
        mkdir disk && mount -t tmpfs -o size=64m none disk
        "$1" build --arch 72 --out disk/out && cp -a disk/out before
        cat /dev/zero > disk/filler || true
        "$1" build --arch 87 --out disk/out && exit 1
        diff -r before disk/out
        GPUSETUP_CACHE=disk/cache "$1" build --arch 87 --out elsewhere && exit 1
        rm disk/filler
        "$1" build --arch 87 --out disk/out"#;
    let mut shell = nvidia::command("unshare");
    shell.args(["-Urm", "sh", "-ec", script, "sh", crate::support::GPUSETUP]);
    let ran = run(shell.current_dir(&dir)).exits(0);
    assert_eq!(ran.stderr.matches("disk is full").count(), 2, "{}", ran.stderr);
}
