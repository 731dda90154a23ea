//! Shows how a plan is going: a live line on a terminal, and plain lines elsewhere.

use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use super::output;
use crate::recipe::Stage;
use crate::runner::Progress;

/// The lines of cargo, pip and container engines that say what they are doing.
const ACTIVITIES: [&str; 9] = [
    "Compiling ",
    "Downloading ",
    "Collecting ",
    "Installing ",
    "Blocking ",
    "Cythonizing ",
    "building '",
    "STEP ",
    "Step ",
];

pub(super) struct Spinner(ProgressBar);

impl Spinner {
    pub(super) fn start() -> Self {
        let style = ProgressStyle::with_template("{spinner} {elapsed:>3}  {wide_msg}");
        let bar = ProgressBar::new_spinner()
            .with_style(style.unwrap_or_else(|_| ProgressStyle::default_spinner()))
            .with_finish(ProgressFinish::AndClear);
        bar.enable_steady_tick(Duration::from_millis(200));
        Self(bar)
    }
}

impl Progress for Spinner {
    fn begin(&mut self, stage: &Stage) {
        self.0.set_message("");
        self.0.suspend(|| {
            stage.notice.iter().chain([&stage.title]).for_each(|line| output::note(line));
        });
    }

    fn output(&mut self, line: &str) {
        // As in `[3/90] Cythonizing` and `INFO:root:building`, from CuPy's build.
        let line = line.trim_start().trim_start_matches("INFO:root:");
        let line = line
            .strip_prefix('[')
            .and_then(|rest| rest.split_once("] "))
            .map_or(line, |(_, rest)| rest);
        if !ACTIVITIES.iter().any(|activity| line.starts_with(activity)) {
            return;
        }
        let activity = line.split(" (").next().unwrap_or(line);
        if self.0.is_hidden() {
            output::note(&format!("  {activity}"));
        } else {
            self.0.set_message(output::printable(activity));
        }
    }
}
