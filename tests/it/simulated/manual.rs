//! Follows the README and the tutorial on a simulated board. `cargo xtask test simulated` runs this.
//!
//! In a `console` block, each command must print the lines below it, where `...` stands for any text. A
//! `python` block that starts with a comment is saved under the name in that.

use std::fmt::Write;
use std::os::unix::fs::symlink;
use std::path::Path;

use regex::Regex;

use super::array::xavier;
use super::user::User;
use crate::support::nvidia::toolchain;
use crate::support::{Ran, run, write};

const README: &str = include_str!("../../../README.md");
const TUTORIAL: &str = include_str!("../../../docs/tutorial.md");
/// The shell prints this and the status after each command.
const STATUS: &str = "\u{1}";

fn blocks<'a>(page: &'a str, language: &'a str) -> impl Iterator<Item = &'a str> {
    let fenced = page.split("```").skip(1).step_by(2);
    fenced.filter_map(move |block| block.strip_prefix(language)?.strip_prefix('\n'))
}

fn is_shown_by(output: &str, shown: &str) -> bool {
    let pattern =
        regex::escape(shown.trim()).replace("\\.\\.\\.\n", "...").replace(r"\.\.\.", "...");
    Regex::new(&format!("(?s)^{}$", pattern.replace("...", ".*"))).unwrap().is_match(output.trim())
}

/// Runs a script in a shell that has gpusetup and a Python, as after their installation.
fn in_a_shell(user: &User, script: &str) -> Ran {
    let path = [user.path("bin"), toolchain("python-3.8/bin"), "/usr/bin".into(), "/bin".into()];
    let mut shell = user.command(Path::new("bash"));
    run(shell.env("PATH", std::env::join_paths(path).unwrap()).args(["-c", script]))
}

fn follow_the_tutorial(user: &User) {
    symlink(Path::new(env!("CARGO_MANIFEST_DIR")).join("crates"), user.path("crates")).unwrap();
    let sessions = blocks(TUTORIAL, "console").flat_map(|block| block[2..].split("\n$ "));
    let steps: Vec<_> = sessions.map(|step| step.split_once('\n').unwrap_or((step, ""))).collect();
    let mut script = "exec 2>&1\n".to_owned();
    for (command, _) in &steps {
        for code in blocks(TUTORIAL, "python") {
            let name = code.strip_prefix("# ").and_then(|code| code.lines().next());
            if let Some(name) = name.filter(|name| command.contains(name)) {
                writeln!(script, "cat > {name} <<'END'\n{code}END").unwrap();
            }
        }
        writeln!(script, "{command}\nprintf '{STATUS}%s{STATUS}' $?").unwrap();
    }
    let transcript = in_a_shell(user, &script).exits(0).stdout;
    let results: Vec<_> = transcript.split_terminator(STATUS).collect();
    assert_eq!(results.len(), 2 * steps.len(), "{transcript}");
    for ((command, shown), result) in steps.iter().zip(results.chunks(2)) {
        let status = if shown.starts_with("error") { "1" } else { "0" };
        assert!(result[1] == status && is_shown_by(result[0], shown), "$ {command}\n{transcript}");
    }
}

/// Its first block also installs gpusetup and runs these tests, which the slow suite and the gate do.
fn follow_the_readme(user: &User) {
    let commands = blocks(README, "sh").next().unwrap().lines();
    let main_job =
        commands.filter(|line| line.starts_with("gpusetup ")).collect::<Vec<_>>().join("\n");
    write(&user.path("first.py"), blocks(README, "python").next().unwrap());
    let script = format!("set -e\n. first-steps/venv/bin/activate\n{main_job}\npython3 first.py");
    let output = in_a_shell(user, &script).exits(0).says("Passed: ").stdout;
    assert!(output.ends_with(blocks(README, "text").next().unwrap()), "{output}");
}

#[test]
#[ignore = "needs other Pythons; `cargo xtask test simulated` runs it"]
fn on_python_3_8_the_tutorial_and_the_readme_print_what_they_show() {
    let user = User::with_no_environment(xavier()).with_release();
    follow_the_tutorial(&user);
    follow_the_readme(&user);
}

#[test]
fn only_dots_stand_for_other_text() {
    assert!(is_shown_by("a (1)\nb\nc: 2\n", "a (1)\n...\nc: ..."));
    assert!(!is_shown_by("a (1)\nb\nc", "a (1)\nc") && !is_shown_by("ab", "a."));
}
