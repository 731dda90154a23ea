//! The packages that the user adds to an image, such as PyTorch.

use std::path::PathBuf;

use crate::sys::files::file_name;
use crate::sys::{Failure, OnPath, Result, secrets};

#[derive(Debug, Default)]
pub(crate) struct Extras {
    /// To copy into the context, under their own names.
    pub wheels: Vec<PathBuf>,
    /// The lines of a requirements file that lies beside them.
    pub requirements: Vec<String>,
}

impl Extras {
    /// Each of `packages` is the path of a wheel, or a requirement or URL for pip.
    pub(crate) fn new(packages: &[String], index: Option<&str>) -> Result<Self> {
        let mut extras = Self::default();
        for package in packages {
            let path = PathBuf::from(package);
            if path.extension() != Some("whl".as_ref()) || package.contains("://") {
                extras.requirements.push(one_line(package)?.to_owned());
                continue;
            }
            let line = format!("./{}", one_line(&file_name(&path))?);
            if extras.requirements.contains(&line) {
                return Err(Failure::cannot(format!("two wheels are named {}", file_name(&path)))
                    .hint("leave one out"));
            }
            extras.wheels.push(
                path.metadata().and_then(|_| std::path::absolute(&path)).on_path("read", &path)?,
            );
            extras.requirements.push(line);
        }
        if let Some(url) = index {
            if !url.contains("://") || url.contains(char::is_whitespace) {
                return Err(Failure::cannot(format!("{url:?} is not the URL of an index"))
                    .hint("write one like https://example.org/simple"));
            }
            extras.requirements.insert(0, format!("--index-url {}", crate::sys::quote(url)));
        }
        Ok(extras)
    }

    /// The lines for the file, and those with a secret, which must reach pip in another way. A comment
    /// stands for each of those, so that the builder notices when it changes.
    pub(crate) fn without_secrets(&self) -> (Vec<String>, Option<String>) {
        let (hidden, mut lines): (Vec<_>, Vec<_>) = self
            .requirements
            .iter()
            .cloned()
            .partition(|line| line.contains("://") && secrets::holds_any(line));
        lines.extend(hidden.iter().map(|line| format!("# hidden: {}", secrets::redact(line))));
        (lines, (!hidden.is_empty()).then(|| hidden.join("\n")))
    }
}

/// In a requirements file these would start an option, a comment, a variable or a further line.
fn one_line(text: &str) -> Result<&str> {
    let is_plain = text.starts_with(char::is_alphanumeric)
        && !text.contains(char::is_control)
        && !text.ends_with('\\')
        && [" -", " #", "${"].iter().all(|special| !text.contains(special));
    is_plain.then_some(text).ok_or_else(|| {
        Failure::cannot(format!("{text:?} is neither a wheel nor a requirement")).hint("give --with a file such as torch-2.5.0-cp310-cp310-linux_aarch64.whl, or a name such as torch==2.5.0")
    })
}
