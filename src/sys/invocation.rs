//! A command line, to run or to print.

use std::ffi::{OsStr, OsString};
use std::fmt;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde::ser::{Serialize, SerializeStruct, Serializer};

/// A program with its arguments and the variables that it gets beyond ours.
#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use]
pub(crate) struct Invocation {
    program: OsString,
    arguments: Vec<OsString>,
    env: Vec<(String, OsString)>,
    /// The folder that it runs in, if not ours.
    dir: Option<PathBuf>,
}

impl Invocation {
    pub(crate) fn new(program: impl AsRef<OsStr>) -> Self {
        Self {
            program: program.as_ref().to_owned(),
            arguments: Vec::new(),
            env: Vec::new(),
            dir: None,
        }
    }

    /// A program and its arguments as the user gave them; `None` if there are no words.
    pub(crate) fn of(words: &[OsString]) -> Option<Self> {
        words.split_first().map(|(program, arguments)| Self::new(program).args(arguments))
    }

    /// This very program.
    pub(crate) fn gpusetup() -> Self {
        Self::new(std::env::current_exe().unwrap_or_else(|_| "gpusetup".into()))
    }

    /// For work that must happen in a child process.
    pub(crate) fn internal(job: &str) -> Self {
        Self::gpusetup().args(["internal", job])
    }

    pub(crate) fn arg(self, argument: impl AsRef<OsStr>) -> Self {
        self.args([argument])
    }

    pub(crate) fn args(mut self, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        self.arguments.extend(arguments.into_iter().map(|argument| argument.as_ref().to_owned()));
        self
    }

    pub(crate) fn envs(
        mut self,
        env: impl IntoIterator<Item = (impl Into<String>, impl AsRef<OsStr>)>,
    ) -> Self {
        self.env
            .extend(env.into_iter().map(|(name, value)| (name.into(), value.as_ref().to_owned())));
        self
    }

    pub(crate) fn in_dir(self, dir: &Path) -> Self {
        Self { dir: Some(dir.to_owned()), ..self }
    }

    pub(crate) fn program(&self) -> &Path {
        self.program.as_ref()
    }

    pub(crate) fn command(&self) -> Command {
        let mut command = Command::new(&self.program);
        command.args(&self.arguments).envs(self.env.iter().cloned());
        if let Some(dir) = &self.dir {
            command.current_dir(dir);
        }
        command
    }

    pub(crate) fn words(&self) -> impl Iterator<Item = &OsString> {
        [&self.program].into_iter().chain(&self.arguments)
    }
}

/// A list such as `PATH`, with `dirs` before those of `old`.
pub(crate) fn prefixed(dirs: impl IntoIterator<Item = PathBuf>, old: Option<&OsStr>) -> OsString {
    let items = dirs.into_iter().map(PathBuf::into_os_string).chain(old.map(OsStr::to_owned));
    items.collect::<Vec<_>>().join(":".as_ref())
}

/// One word for a POSIX shell.
pub(crate) fn quote(word: impl AsRef<OsStr>) -> String {
    let word = word.as_ref().to_string_lossy();
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "_-+.,:/=@".contains(c);
    if !word.is_empty() && word.chars().all(is_plain) {
        return word.into_owned();
    }
    format!("'{}'", word.replace('\'', r"'\''"))
}

/// The line for a shell.
impl fmt::Display for Invocation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let variables = self.env.iter().map(|(name, value)| format!("{name}={}", quote(value)));
        let line = variables.chain(self.words().map(quote)).collect::<Vec<_>>().join(" ");
        match &self.dir {
            Some(dir) => write!(f, "(cd {} && {line})", quote(dir)),
            None => f.write_str(&line),
        }
    }
}

impl Serialize for Invocation {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let env = self.env.iter().map(|(name, value)| (name, value.to_string_lossy()));
        let mut step = serializer.serialize_struct("Invocation", 2)?;
        step.serialize_field(
            "command",
            &self.words().map(|word| word.to_string_lossy()).collect::<Vec<_>>(),
        )?;
        step.serialize_field("env", &env.collect::<std::collections::BTreeMap<_, _>>())?;
        if let Some(dir) = &self.dir {
            step.serialize_field("dir", &dir.to_string_lossy())?;
        }
        step.end()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_printed_line_does_in_a_shell_what_the_command_does() {
        let words = ["", "a b", "it's", "\"$HOME\"", "`id`;*", "~", "a\nb", "-x=1,2", "é!\\"];
        let invocation = Invocation::new("sh")
            .args(["-c", r#"printf '[%s]' "$VALUE" "$@""#, "sh"])
            .args(words)
            .envs([("VALUE", "x 'y' $z")]);
        let direct = invocation.command().output().unwrap().stdout;
        let pasted =
            Command::new("sh").args(["-c", &invocation.to_string()]).output().unwrap().stdout;
        assert_eq!(String::from_utf8_lossy(&direct), format!("[x 'y' $z][{}]", words.join("][")));
        assert_eq!(pasted, direct);
    }
}
