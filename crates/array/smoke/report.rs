//! Prints the outcomes.

use std::io::Write;
use std::time::Duration;

use gpusetup_array::Gpu;

use crate::measure::{Outcome, Times};

/// Later releases of gpusetup read the records of programs that earlier ones built.
const FORMAT: u32 = 1;

#[derive(Clone, Copy)]
pub(crate) enum Report {
    ForPeople,
    /// Lines of tab-separated fields, with times in seconds.
    Records,
}

impl Report {
    pub(crate) fn started(self, gpu: &Gpu, time: Duration) {
        let (name, sm, seconds) = (gpu.name(), gpu.sm(), time.as_secs_f64());
        self.print(
            Some(format!("{name} (sm_{sm}) started in {time:.1?}")),
            &format!("format\t{FORMAT}\ncontext\t{seconds}"),
        );
    }

    pub(crate) fn starting(self, name: &str) {
        self.print(None, &format!("start\t{name}"));
    }

    pub(crate) fn finished(self, name: &str, outcome: &Outcome) {
        match outcome {
            Ok(Times { first, steady, cpu }) => {
                let seconds = [first, steady, cpu].map(|time| time.as_secs_f64().to_string());
                self.print(
                    Some(format!(
                        "ok      {name}: first {first:.1?}, steady {steady:.1?}, CPU {cpu:.1?}"
                    )),
                    &format!("pass\t{}", seconds.join("\t")),
                );
            }
            Err(why) => self.print(Some(format!("FAILED  {name}: {why}")), &format!("fail\t{why}")),
        }
    }

    pub(crate) fn ended(self) {
        self.print(None, "end");
    }

    fn print(self, for_people: Option<String>, record: &str) {
        let line = match self {
            Self::ForPeople => for_people,
            Self::Records => Some(record.to_owned()),
        };
        // The exit status carries the result even if nobody reads this.
        line.map(|line| writeln!(std::io::stdout(), "{line}"));
    }
}
