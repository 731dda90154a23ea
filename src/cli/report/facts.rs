//! The facts of a machine, as a table and as JSON.

use std::fmt::Display;

use gpusetup_machine::{Fact, Machine};
use serde_json::{Map, Value, json};

use super::output;
use crate::sys::words;

struct Row {
    key: &'static str,
    label: &'static str,
    /// The value and its source.
    found: Option<(String, String)>,
    /// Whether the table says so when it is unknown.
    is_expected: bool,
}

fn rows(machine: &Machine) -> Vec<Row> {
    fn row(
        key: &'static str,
        label: &'static str,
        fact: Option<&Fact<impl Display>>,
        is_expected: bool,
    ) -> Row {
        let found = fact.map(|fact| (fact.value.to_string(), fact.source.to_string()));
        Row { key, label, found, is_expected }
    }
    let is_jetson = machine.is_jetson();
    vec![
        row("board", "Board", machine.board.as_ref(), is_jetson),
        row("soc", "SoC", machine.soc.as_ref(), is_jetson),
        row("gpu", "GPU", machine.gpu.as_ref(), false),
        row("sm", "SM", machine.sm.as_ref(), true),
        row("l4t", "L4T", machine.l4t.as_ref(), is_jetson),
        row("jetpack", "JetPack", machine.jetpack.as_ref(), is_jetson),
        row("os", "System", machine.os.as_ref(), false),
        row("container", "Container", machine.container.as_ref(), false),
        row("driver_cuda", "Driver's CUDA", machine.driver_cuda.as_ref(), true),
        row("stock_cuda", "Stock CUDA", machine.stock_cuda.as_ref(), is_jetson),
        row("cuda", "CUDA toolkit", machine.cuda.as_ref(), true),
    ]
}

pub(super) fn table(machine: &Machine) -> String {
    let mut lines = Vec::new();
    let mut add = |label: &str, value: String, source: Option<String>| {
        lines.push([
            label.to_owned(),
            value,
            source.map(|source| format!("from {source}")).unwrap_or_default(),
        ]);
    };
    for Row { key, label, found, is_expected } in rows(machine) {
        match found {
            Some((value, source)) => add(label, value, Some(source)),
            None if key == "cuda" => add(label, "none at /usr/local/cuda".to_owned(), None),
            None if is_expected => add(label, "unknown".to_owned(), None),
            None => {}
        }
    }
    for toolkit in
        machine.toolkits.iter().filter(|toolkit| Some(&toolkit.cuda) != machine.cuda.as_ref())
    {
        add("Other toolkit", toolkit.cuda.value.to_string(), Some(toolkit.cuda.source.to_string()));
    }
    if let Some(memory) = machine.memory {
        add("Memory", words::size(memory.total), Some("/proc/meminfo".to_owned()));
    }
    output::table(&lines)
}

/// The `machine`, `sources` and `toolkits` of doctor's JSON.
pub(super) fn json(machine: &Machine) -> Map<String, Value> {
    let (mut values, mut sources) = (Map::new(), Map::new());
    for Row { key, found, .. } in rows(machine) {
        let (value, source) = found.unzip();
        values.insert(key.to_owned(), value.into());
        sources.insert(key.to_owned(), source.into());
    }
    let toolkits = (machine.toolkits.iter())
        .map(|toolkit| json!({ "cuda": toolkit.cuda.value, "path": toolkit.dir.to_string_lossy() }))
        .collect();
    let parts = [
        ("machine", values.into()),
        ("sources", sources.into()),
        ("toolkits", Value::Array(toolkits)),
    ];
    parts.into_iter().map(|(key, value)| (key.to_owned(), value)).collect()
}
