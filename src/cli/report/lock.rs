//! What `gpusetup lock` says after the work.

use serde_json::{Value, json};

use super::{Show, Style, lines};
use crate::ops::lock::Report;
use crate::python::lock::Lock;
use crate::sys::{quote, words};

impl Show for Report {
    fn json(&self) -> Value {
        json!({
            "lock": self.lock,
            "out": self.out.as_ref().map(|out| out.to_string_lossy()),
            "apt": self.apt,
            "log": self.log.to_string_lossy(),
        })
    }

    fn text(&self, style: Style) -> Vec<String> {
        let (board, wheels) = (self.lock.board(), words::count(self.lock.packages.len(), "wheel"));
        let release = style.profiles.release_name(&board.l4t);
        let head = format!(
            "Locked {wheels} in {}, for {release} with Python {}.",
            Lock::FILE,
            board.python
        );
        let own = board.libraries.iter().filter(|it| it.on_board).map(|it| it.name.clone());
        let own = Some(words::listed(own)).filter(|names| !names.is_empty());
        let next = match &self.out {
            Some(out) => format!(
                "Copy {} to each board, and run `gpusetup install --from DIR --offline` there.",
                quote(out)
            ),
            None => "On each board, run `gpusetup install` in a folder with that file.".to_owned(),
        };
        let own = own.map(|names| match self.out {
            Some(_) => format!("The board itself provides {names}. Leave out --offline on the first one, and copy the folder from that to the others."),
            None => format!("The board itself provides {names}."),
        });
        let apt = self
            .apt
            .as_ref()
            .map(|command| format!("First run this on each board:\n    {command}"));
        vec![head, lines([next].into_iter().chain(own).chain(apt))]
    }
}
