//! The flags for a tool, as a shell takes them.

use serde_json::{Value, json};

use super::{Show, Style, lines};
use crate::ops::flags::Report;
use crate::projects::spelling::Tool;
use crate::sys::quote;

impl Show for Report {
    fn json(&self) -> Value {
        let env: Value = self.variables.iter().cloned().collect();
        json!({ "targets": self.sms, "text": self.spelled(), "arguments": self.arguments, "env": env })
    }

    fn text(&self, _: Style) -> Vec<String> {
        vec![self.spelled()]
    }
}

impl Report {
    fn spelled(&self) -> String {
        if self.tool != Tool::Env {
            return self
                .variables
                .first()
                .map_or_else(|| self.arguments.join(" "), |(_, value)| value.clone());
        }
        let exports =
            self.variables.iter().map(|(name, value)| format!("export {name}={}", quote(value)));
        // It takes one GPU, and a value from an earlier run would be wrong now.
        lines(exports.chain((self.sms.len() > 1).then(|| "unset CUDA_COMPUTE_CAP".to_owned())))
    }
}
