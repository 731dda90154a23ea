//! `gpusetup bake` with a stand-in ptxas. The files are really linked, stripped and run.

use std::fs;
use std::process::{Command, Stdio};

use insta::assert_snapshot;

use crate::support::baking::{binutil, registering};
use crate::support::device_code::{self, archive, cubin, fatbin, ptx, wheel};
use crate::support::{FOR_THIS_MACHINE, GPUSETUP, Sandbox, is_running, run, wait_for};

const BEFORE: &str = "sm_70 compute_50 compute_70 compute_75 | sm_72 | compute_60 | 0 7\n";
const AFTER: &str =
    "sm_72 sm_70 compute_50 compute_70 compute_75 | sm_72 | sm_72 compute_60 | 0 7\n";

/// Two that need baking for a Xavier, and one between them that does not.
fn modules() -> [Vec<u8>; 3] {
    [
        fatbin(&[cubin(70, "10.2")], &["50", "70", "75"].map(|sm| ptx(sm, "6.5"))),
        fatbin(&[cubin(72, "10.2")], &[]),
        fatbin(&[], &[ptx("60", "6.5")]),
    ]
}

fn with_program() -> Sandbox {
    let sandbox = Sandbox::with_ptxas("11.8");
    registering(&sandbox.path("program"), &modules(), "", &[]);
    sandbox
}

fn read(sandbox: &Sandbox, name: &str) -> Vec<u8> {
    fs::read(sandbox.path(name)).unwrap()
}

fn names_in(sandbox: &Sandbox, dir: &str) -> Vec<String> {
    let entries = fs::read_dir(sandbox.path(dir)).into_iter().flatten();
    entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect()
}

fn shown(sandbox: &Sandbox, file: &str, is_library: bool) -> String {
    let mut command = sandbox.command(sandbox.path(if is_library { "opener" } else { file }));
    run(command.arg(sandbox.path(file))).exits(0).stdout
}

/// Bakes `file` and checks the copy, also once it is stripped and once it is baked for a second GPU.
pub(crate) fn check_baking(sandbox: &Sandbox, file: &str, is_library: bool) {
    let (original, context) = (read(sandbox, file), |step: &str| format!("{file}: {step}"));
    let has_sections = original[60..62] != [0, 0];
    sandbox.run(&format!("bake {file} -o once --arch 72")).exits(0);
    assert_eq!(read(sandbox, file), original, "{}", context("the input"));
    assert_eq!(shown(sandbox, file, is_library), BEFORE, "{}", context("before"));
    assert_eq!(shown(sandbox, "once", is_library), AFTER, "{}", context("baked"));
    let report =
        sandbox.run(&format!("inspect once --arch 72 --json {FOR_THIS_MACHINE}")).exits(0).json();
    assert_eq!(report["files"][0]["containers"], 3, "{}", context("stale copies"));

    sandbox.run("bake once -o twice --arch 72").exits(0).says("Nothing needed baking");
    assert_eq!(read(sandbox, "twice"), read(sandbox, "once"), "{}", context("baked twice"));
    sandbox.run("bake once -o twice --arch 87").exits(1).says("Partly baked");
    let for_two = "sm_87 sm_72 sm_70 compute_50 compute_70 compute_75 | sm_72 | sm_87 sm_72 compute_60 | 0 7\n";
    for (copy, expected) in [("once", AFTER), ("twice", for_two)] {
        assert_eq!(shown(sandbox, copy, is_library), expected, "{}", context(copy));
        let complaints = |name| run(binutil("readelf").arg("-aW").arg(sandbox.path(name))).stderr;
        assert_eq!(complaints(copy), complaints(file), "{}", context("readelf"));
        if has_sections {
            let stripped = run(binutil("strip").arg(sandbox.path(copy))).exits(0);
            assert_eq!(stripped.stderr, "", "{}", context("strip"));
            assert_eq!(shown(sandbox, copy, is_library), expected, "{}", context("stripped"));
        }
    }
}

pub(crate) fn with_opener() -> Sandbox {
    let sandbox = Sandbox::with_ptxas("11.8");
    let opener = "#include <dlfcn.h>
        int main(int count, char** words) { ((void (*)(void))dlsym(dlopen(words[1], RTLD_NOW), \"show\"))(); }";
    device_code::compile(device_code::own_cc(), &sandbox.path("opener"), opener, &["-ldl"]);
    sandbox
}

pub(crate) fn link(sandbox: &Sandbox, name: &str, flags: &str) {
    let flags: Vec<_> = flags.split_whitespace().collect();
    registering(&sandbox.path(name), &modules(), "", &flags);
}

#[test]
fn every_kind_of_elf_file_hands_over_the_new_fatbins() {
    let sandbox = with_opener();
    for (name, flags) in [
        ("pie", "-pie -fPIE -g"),
        ("fixed", "-no-pie -fno-PIE"),
        ("static", "-static"),
        ("relr", "-pie -fPIE -Wl,-z,pack-relative-relocs"),
        ("large-bss", "-no-pie -DBSS=3000000"),
        ("library", "-shared -fPIC"),
        ("library-64k", "-shared -fPIC -Wl,-z,max-page-size=65536 -DBSS=3000000"),
        ("library-no-note", "-shared -fPIC -Wl,--build-id=none -DBSS=3000000 -s"),
    ] {
        link(&sandbox, name, flags);
        check_baking(&sandbox, name, name.starts_with("library"));
    }
    let mut no_sections = read(&sandbox, "pie");
    no_sections[40..48].fill(0);
    no_sections[60..64].fill(0);
    sandbox.write("bare", no_sections);
    run(Command::new("install").arg(sandbox.path("bare")).arg(sandbox.path("no-sections")))
        .exits(0);
    check_baking(&sandbox, "no-sections", false);
}

#[test]
fn a_new_segment_is_read_only_and_on_a_64_kb_page_of_its_own() {
    let sandbox = Sandbox::with_ptxas("11.8");
    link(&sandbox, "library", "-shared -fPIC -Wl,-z,max-page-size=65536,--build-id -DBSS=3000000");
    sandbox.run("bake library -o baked --arch 72").exits(0);
    let listing = run(binutil("readelf").arg("-lW").arg(sandbox.path("baked"))).stdout;
    let loads: Vec<Vec<_>> = listing
        .lines()
        .filter(|line| line.contains("LOAD"))
        .map(|line| line.split_whitespace().collect())
        .collect();
    let [.., data, new] = loads.as_slice() else { panic!("{listing}") };
    let number = |text: &str| u64::from_str_radix(&text[2..], 16).unwrap();
    assert_eq!(new[6..], ["R", "0x10000"]);
    assert_eq!(number(new[1]) % 0x10000, number(new[2]) % 0x10000);
    assert!(number(new[2]) >> 16 > (number(data[2]) + number(data[5]) - 1) >> 16, "{listing}");
    assert!(read(&sandbox, "baked").len() < 1 << 20);
}

#[test]
fn the_report_and_the_plan() {
    let sandbox = with_program();
    let plan =
        sandbox.run("bake program -o out/ --board xavier-nx --jetpack 5.1.2 --dry-run").exits(0);
    assert!(!sandbox.path("out").exists() && !sandbox.path("home/.cache").exists());
    let baked = sandbox.run("bake program -o out/ --board xavier-nx --jetpack 5.1.2 -j1");
    assert_snapshot!([plan.transcript(), baked.transcript()].join("\n"));

    let copy = read(&sandbox, "out/program");
    fs::remove_file(sandbox.path("out/program")).unwrap();
    sandbox
        .run("bake program -o out/ --board xavier-nx --jetpack 5.1.2")
        .exits(0)
        .says("Taking 2 modules from an earlier run");
    assert_eq!((read(&sandbox, "out/program"), sandbox.ptxas_runs().len()), (copy, 2));

    let report = sandbox.run("bake program -o out/ --arch 72 --json").exits(0).json();
    let file = serde_json::json!({
        "path": "program", "sm": "sm_72", "before": "jit", "after": "native", "baked": 2, "not_baked": [],
    });
    assert_eq!((&report["files"][0], &report["out"]), (&file, &"out/program".into()));
}

#[test]
fn the_newest_ptx_that_fits_is_assembled() {
    let mut sandbox = Sandbox::with_ptxas("11.2");
    sandbox.set("BEFORE_PTXAS", r#"cat "$2" >> "$HOME/seen""#);
    let versions = [("50", "6.5"), ("60", "7.0"), ("70", "7.8"), ("75", "6.5")];
    sandbox
        .write("a.fatbin", fatbin(&[], &versions.map(|(sm, version)| ptx(sm, version))).repeat(2));
    sandbox.run("bake a.fatbin -o b.fatbin --arch 72 --offline").exits(0);
    assert_eq!(read(&sandbox, "home/seen"), ptx("60", "7.0").as_bytes());
    assert_eq!(
        sandbox.run("inspect b.fatbin --arch 72 --json").exits(0).json()["files"][0]["containers"],
        2
    );
}

#[test]
fn ptxas_follows_the_rules_for_compilers() {
    let sandbox = with_program();
    assert_snapshot!(sandbox.run("bake program -o out --arch 72 --jetpack 4.6").exits(2).stderr);
    assert!(!sandbox.path("out").exists());
    sandbox
        .run("bake program -o out --arch 72 --jetpack 4.6 --any-driver")
        .exits(0)
        .says("loads on JetPack 5");
    sandbox
        .run("inspect out --arch 72 --jetpack 4.6")
        .exits(1)
        .says("does not load machine code from CUDA 11.8");
    sandbox
        .run("bake out -o again --arch 72 --jetpack 4.6")
        .exits(1)
        .says("would pick and cannot load");
    sandbox.run("bake program -o out --arch 72 --ptxas sh").exits(2).says("sh is not a ptxas");

    sandbox.write("new.fatbin", fatbin(&[], &[ptx("75", "8.5")]));
    sandbox
        .run("bake new.fatbin -o out --arch 87 --dry-run --json")
        .exits(0)
        .says("nvidia-cuda-nvcc-cu12==12.9.86 --hash");
    for limit in ["--offline", "--jetpack 5.1.2"] {
        sandbox
            .run(&format!("bake new.fatbin -o none --arch 87 {limit}"))
            .exits(1)
            .says("it is PTX 8.5");
    }
    assert!(!sandbox.path("none").exists());
}

#[test]
fn what_cannot_be_baked_is_named_and_nothing_is_written() {
    let mut sandbox = Sandbox::with_ptxas("11.8");
    let (needy, main) = (fatbin(&[], &[ptx("70", "6.5")]), "int main(void) {}");
    sandbox.write("no-ptx", fatbin(&[cubin(70, "10.2")], &[ptx("75", "6.5")]));
    device_code::link(&sandbox.path("relocatable"), &needy, "__nv_relfatbin", main, &[]);
    device_code::link(
        &sandbox.path("text"),
        (ptx("70", "6.5") + "\0").as_bytes(),
        ".rodata",
        main,
        &[],
    );
    device_code::link(&sandbox.path("data"), &needy, ".nv_fatbin", main, &[]);
    let needy = [needy];
    registering(
        &sandbox.path("shared-pointer"),
        &needy,
        "const void* other = m0 + 16;",
        &["-pie", "-fPIE"],
    );
    registering(
        &sandbox.path("huge-bss"),
        &needy,
        "",
        &[
            "-shared",
            "-fPIC",
            "-Wl,--build-id=none",
            "-nostdlib",
            "-fcf-protection=none",
            "-DBSS=1200000000",
        ],
    );
    registering(&sandbox.path("object"), &needy, "", &["-c"]);
    sandbox.write("library.a", archive(&[&read(&sandbox, "object")])).write("rejected", &needy[0]);
    sandbox.set(
        "BEFORE_PTXAS",
        "echo \"ptxas fatal   : Unresolved extern function 'f'\" >&2; exit 255",
    );

    let files = [
        "no-ptx",
        "relocatable",
        "text",
        "data",
        "shared-pointer",
        "huge-bss",
        "library.a",
        "rejected",
    ];
    let reports = files.map(|file| {
        let text = sandbox
            .run(&format!("bake {file} -o out/ --arch 72"))
            .exits(1)
            .says("nothing was written")
            .stdout;
        text.split("\n\n").nth(1).unwrap().to_owned()
    });
    assert_snapshot!(reports.join("\n"));
    assert!(names_in(&sandbox, "out").is_empty());
    for flags in [&["-no-pie"][..], &["-pie", "-fPIE", "-Wl,-z,pack-relative-relocs"]] {
        registering(&sandbox.path("second"), &needy, "const void* other = m0;", flags);
        sandbox.run("bake second -o out/ --arch 72").exits(1).says("cannot move");
    }
    for flags in [&["-no-pie", "-fno-pie"][..], &["-pie", "-fPIE", "-O2"], &["-shared", "-fPIC"]] {
        registering(
            &sandbox.path("third"),
            &needy,
            "const void* by_hand(void) { return m0; }",
            flags,
        );
        sandbox.run("bake third -o out/ --arch 72").exits(1).says("cannot move");
    }
    sandbox
        .run("bake object -o out/ --arch 72 --dry-run")
        .exits(0)
        .says("It leaves 1 module of object");
    sandbox.run("bake bin/ptxas -o out/ --arch 72").exits(1).says("holds no device code");
    sandbox.run("bake bin -o out/ --arch 72").exits(2).says("is a folder");
}

#[test]
fn what_is_left_in_a_library_that_picks_its_kernels_is_named_too() {
    let sandbox = Sandbox::with_ptxas("11.8");
    let modules = ["70", "60"].map(|sm| fatbin(&[], &[ptx(sm, "6.5") + &" ".repeat(2000)]));
    registering(
        &sandbox.path("libcufft.so"),
        &modules,
        "const void* other = m1;",
        &["-shared", "-fPIC"],
    );
    sandbox.run("bake libcufft.so -o out/ --arch 72").exits(1).says("NOT baked: 1 module");
}

#[test]
fn the_input_and_what_is_no_file_are_never_written_to() {
    let sandbox = with_program();
    std::os::unix::fs::symlink("program", sandbox.path("link")).unwrap();
    for out in ["program", "link", ".", "new/../program", "new/..", "new/../link"] {
        sandbox.run(&format!("bake program -o {out} --arch 72")).exits(2).says("it is the input");
    }
    run(Command::new("mkfifo").arg(sandbox.path("pipe"))).exits(0);
    sandbox.run("bake program -o pipe --arch 72").exits(2).says("not a regular file");
    sandbox.run("bake program -o program/below --arch 72").exits(2).says("cannot be written to");
}

#[test]
fn a_wheel_gets_a_true_record_and_keeps_all_else() {
    let sandbox = with_program();
    let record = "\"a/b,c.so\",sha256=old,1\r\na/d.py,sha256=kept,2\r\na-1.dist-info/RECORD,,\r\n";
    let members: [(&str, &[u8]); 4] = [
        ("a/b,c.so", &read(&sandbox, "program")),
        ("a-1.dist-info/RECORD", record.as_bytes()),
        ("a-1.dist-info/RECORD.jws", b"signed"),
        ("a/d.py", b"hi"),
    ];
    sandbox.write("a-1-py3-none-any.whl", wheel(&members));
    sandbox
        .run("inspect a-1-py3-none-any.whl --arch 72")
        .exits(1)
        .says("fix: gpusetup bake a-1-py3-none-any.whl -o baked/ --arch sm_72");
    sandbox.run("bake a-1-py3-none-any.whl -o baked --arch 72").exits(0).says("pip install");
    let check = "import base64, hashlib, sys, zipfile
z = zipfile.ZipFile(sys.argv[1]); new = z.read('a/b,c.so')
digest = base64.urlsafe_b64encode(hashlib.sha256(new).digest()).rstrip(b'=').decode()
print(z.namelist(), z.read('a/d.py'), z.read('a-1.dist-info/RECORD').decode().replace(f'{digest},{len(new)}', 'TRUE'))";
    let seen = run(Command::new("python3")
        .args(["-c", check])
        .arg(sandbox.path("baked/a-1-py3-none-any.whl")));
    let expected = format!(
        "['a/b,c.so', 'a/d.py', 'a-1.dist-info/RECORD'] b'hi' {}\n",
        record.replace("old,1", "TRUE")
    );
    assert_eq!(seen.exits(0).stdout, expected);
    sandbox.run(&format!("inspect baked --arch 72 {FOR_THIS_MACHINE}")).exits(0);

    for name in ["../outside.so", "a/../../outside.so", "/outside.so"] {
        sandbox.write("bad/bad.whl", wheel(&[(name, members[0].1), members[1]]));
        sandbox.run("bake bad/bad.whl -o bad/out --arch 72").exits(2).says("leads out");
        assert_eq!(names_in(&sandbox, "bad"), ["bad.whl"]);
    }
    sandbox.write("outer.whl", wheel(&[("inner.whl", &wheel(&members)), members[1]]));
    sandbox.run("bake outer.whl -o none/ --arch 72").exits(1).says("an archive inside the wheel");
}

#[test]
fn an_interrupted_bake_leaves_the_old_output_and_resumes() {
    for signal in ["-INT", "-KILL"] {
        let mut sandbox = with_program();
        sandbox.write("out/program", "old");
        let stall = r#"[ -e "$HOME/first" ] && echo $$ > "$HOME/pid" && exec sleep 20; touch "$HOME/first""#;
        let mut command = sandbox.set("BEFORE_PTXAS", stall).command(GPUSETUP);
        command.args(["bake", "program", "-o", "out", "--arch", "72", "-j1"]).stderr(Stdio::null());
        let mut child = command.spawn().unwrap();
        let ptxas = wait_for(&sandbox.path("home/pid"));
        run(Command::new("kill").args([signal, &child.id().to_string()])).exits(0);
        assert!(!child.wait().unwrap().success());
        assert!(signal == "-KILL" || !is_running(&ptxas));
        run(Command::new("kill").arg(&ptxas));
        assert_eq!(
            (names_in(&sandbox, "out"), read(&sandbox, "out/program")),
            (vec!["program".into()], b"old".to_vec())
        );

        sandbox.set("BEFORE_PTXAS", "");
        let report = sandbox.run("bake program -o out --arch 72 --json").exits(0).json();
        assert_eq!((&report["reused"], &report["assembled"]), (&1.into(), &1.into()));
        assert!(names_in(&sandbox, "home/.cache/gpusetup/bake/work").is_empty());
    }
}

#[test]
fn a_damaged_cache_or_a_failed_write_or_a_killed_ptxas_does_no_harm() {
    let mut sandbox = with_program();
    sandbox.run("bake program -o first --arch 72").exits(0);
    let store = "home/.cache/gpusetup/bake/modules";
    for name in names_in(&sandbox, store) {
        let mut kept = read(&sandbox, &format!("{store}/{name}"));
        kept[140] ^= 1;
        sandbox.write(&format!("{store}/{name}"), kept);
    }
    sandbox
        .set("BEFORE_PTXAS", "kill -9 $$")
        .run("bake program -o out/ --arch 72")
        .exits(1)
        .says("lack of memory");
    sandbox.set("BEFORE_PTXAS", "echo 'ptxas fatal   : Memory allocation failure'; exit 255");
    sandbox.run("bake program -o out/ --arch 72").exits(1).says("lack of memory");
    sandbox.set("BEFORE_PTXAS", "").run("bake program -o second --arch 72").exits(0);
    assert_eq!(read(&sandbox, "second"), read(&sandbox, "first"));

    // The limit on a file's size kills the program halfway through its output.
    let limited = format!("ulimit -f 16; exec {GPUSETUP} bake program -o out/ --arch 72");
    assert_ne!(run(sandbox.command("sh").args(["-c", &limited])).status, Some(0));
    assert!(sandbox.path("out").exists() && names_in(&sandbox, "out").is_empty());
}

#[test]
fn a_file_with_any_header_byte_changed_is_baked_or_refused() {
    let sandbox = with_program();
    let program = read(&sandbox, "program");
    for offset in (16..64).step_by(2).chain((64..64 + 56 * 8).step_by(13)) {
        let mut changed = program.clone();
        changed[offset] ^= 0xff;
        let ran =
            sandbox.write("changed", changed).run("bake changed -o out --arch 72 --jetpack 5");
        assert!(matches!(ran.status, Some(0..=2)), "byte {offset}: {}", ran.transcript());
    }
}

#[test]
fn the_fix_for_an_installed_file_bakes_it_in_place() {
    let sandbox = Sandbox::with_ptxas("11.8");
    link(&sandbox, "it's here/program", "");
    std::os::unix::fs::symlink(GPUSETUP, sandbox.path("bin/gpusetup")).unwrap();
    let inspect = || {
        run(sandbox.command(GPUSETUP).args([
            "inspect",
            "it's here",
            "--arch=72",
            "--jetpack=5.1.2",
            "--json",
            FOR_THIS_MACHINE,
        ]))
    };
    let details = inspect().exits(1).json()["files"][0]["details"]["sm_72"].take();
    assert_eq!(details["bakeable"], true);
    run(sandbox.command("sh").args(["-c", details["fix"].as_str().unwrap()]))
        .exits(0)
        .says("JetPack 5.1.2");
    inspect().exits(0);
    assert_eq!(names_in(&sandbox, "it's here"), ["program"]);
}
