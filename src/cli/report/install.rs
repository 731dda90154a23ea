//! What `gpusetup install` says after the work.

use serde_json::{Value, json};

use super::{Show, Style, checks, library, lines};
use crate::ops::install::{Fate, Report};
use crate::ops::verify::Proven;
use crate::sys::{Status, quote};

pub(super) fn missing_modules(modules: &[String]) -> Option<String> {
    (!modules.is_empty()).then(|| {
        format!("Its build left out these optional modules, for lack of their libraries or headers: {}.", modules.join(", "))
    })
}

impl Show for Report<'_> {
    fn json(&self) -> Value {
        json!({
            "outcome": self.fate,
            "package": self.package,
            "missing_modules": self.missing_modules,
            "exports": self.exports.iter().map(ToString::to_string).collect::<Value>(),
            "log": self.log.to_string_lossy(),
            "verification": self.verification,
        })
    }

    fn text(&self, _: Style) -> Vec<String> {
        let (release, python) =
            (format!("{} {}", self.library, self.package.version), quote(&self.python));
        let head = match self.fate {
            Fate::Installed => format!("Installed {release} into {python}."),
            Fate::Unchanged => format!("{release} is in {python} already, so nothing has changed."),
            Fate::Restored => format!(
                "{release} failed on the GPU, so what {python} had before is back. To install it anyway, add --no-verify."
            ),
        };
        let missing = self.missing_modules.as_deref().and_then(missing_modules);
        let mut parts = vec![lines([head].into_iter().chain(missing))];
        if let Some(Proven { run, proof }) = &self.verification {
            parts.extend(library::text(self.library, run, proof));
        } else {
            let why =
                self.answer.as_ref().map_or("--no-verify is given".to_owned(), checks::why_not_run);
            parts.push(format!("It has NOT run on a GPU: {why}.\nTo run it, use `gpusetup verify --python {python}` where the GPU works."));
            parts.extend(self.library.at_run_time.clone());
        }
        if self.fate != Fate::Restored && !self.exports.is_empty() {
            let exports = lines(self.exports.iter().map(|export| format!("    {export}")));
            parts.push(format!(
                "Your programs need this set first; put it in ~/.bashrc:\n{exports}"
            ));
        }
        parts
    }

    fn status(&self) -> Status {
        Status::of_check(self.verification.iter().all(Proven::passed))
    }
}
