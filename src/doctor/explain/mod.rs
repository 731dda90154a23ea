//! Finds the known failures in a log.

mod matcher;
#[cfg(test)]
mod tests;
mod text;

use std::io::{self, Read};
use std::sync::LazyLock;

use gpusetup_profiles::{Cuda, Profiles, Sm};

use self::matcher::{Matcher, Pattern};
use super::catalogue::{CATALOGUE, Row, Variables};
use super::{Finding, KnownBoard, Severity};

/// The signatures' patterns, then the clues'.
static MATCHER: LazyLock<Matcher> = LazyLock::new(|| {
    let of_clues = clues().map(|(_, pattern)| Pattern::new(std::slice::from_ref(pattern)));
    Matcher::new(signatures().map(pattern_of).chain(of_clues).collect())
});

/// Each row with whether its weak patterns are meant: the strong ones of all rows come first.
fn signatures() -> impl Iterator<Item = (&'static Row, bool)> {
    let strong =
        CATALOGUE.rows.iter().filter(|row| !row.patterns.is_empty()).map(|row| (row, false));
    strong.chain(CATALOGUE.rows.iter().filter(|row| !row.weak.is_empty()).map(|row| (row, true)))
}

/// Each pattern that reveals something, with the name of that.
fn clues() -> impl Iterator<Item = (&'static String, &'static String)> {
    CATALOGUE
        .clues
        .iter()
        .flat_map(|(name, patterns)| patterns.iter().map(move |pattern| (name, pattern)))
}

/// The findings, causes first. What the log says of its board outranks `board`.
pub(crate) fn explain(
    log: impl Read,
    board: &KnownBoard,
    profiles: &Profiles,
) -> io::Result<Vec<Finding>> {
    let mut matcher = MATCHER.clone();
    text::for_each_block(log, |block, end| matcher.search(block, end))?;
    let (patterns, clue_patterns) = matcher.patterns.split_at(signatures().count());

    let mut revealed = Variables::new();
    for ((name, _), pattern) in clues().zip(clue_patterns) {
        if let Some(hit) = pattern.hits.first() {
            let value = hit.variables.get("value").map(|value| value.replace(['\'', '"', ','], ""));
            revealed.entry(name.clone()).or_insert(value.unwrap_or_default());
        }
    }
    let board = board_of_log(&mut revealed, board, profiles);

    let (mut findings, mut reported) = (Vec::new(), Vec::<&Pattern>::new());
    // From JetPack 5 on, an image has its own CUDA libraries, and only the driver comes from the host.
    if revealed.contains_key("docker_build") && !board.has_new_jetpack(profiles) {
        revealed.insert("build_borrows_cuda".to_owned(), String::new());
    }
    let succeeded = revealed.contains_key("succeeded") && !revealed.contains_key("failed");
    for ((row, is_weak), pattern) in signatures().zip(patterns) {
        let applies = row.when.as_ref().is_none_or(|clue| revealed.contains_key(clue));
        if !applies || (is_weak && (succeeded || !findings.is_empty())) {
            continue;
        }
        let unclaimed = pattern
            .hits
            .iter()
            .filter(|hit| reported.iter().all(|earlier| !earlier.matches(&hit.line)));
        // The first of the lines that say the most.
        let Some(hit) = unclaimed.rev().max_by_key(|hit| hit.variables.len()) else { continue };
        let found_driver =
            hit.variables.get("found_version").and_then(|number| number.parse().ok());
        let board = KnownBoard {
            driver: found_driver.map(Cuda::from_number).or(board.driver),
            ..board.clone()
        };
        let variables = board.variables(
            subject(&hit.line, &revealed).into_iter().chain(hit.variables.clone()).collect(),
            profiles,
        );
        findings.push(Finding {
            id: &row.id,
            severity: Severity::Error,
            message: row.message(&variables),
            evidence: hit.line.clone(),
            fix: row.fix(&variables),
        });
        reported.push(pattern);
    }
    Ok(findings)
}

fn pattern_of((row, is_weak): (&Row, bool)) -> Pattern {
    if is_weak {
        return Pattern::new(&row.weak);
    }
    let numbers = row.statuses.iter().map(u32::to_string).collect::<Vec<_>>().join("|");
    let by_number =
        (!numbers.is_empty()).then(|| CATALOGUE.status_pattern.replace("STATUS", &numbers));
    Pattern::new(&row.patterns.iter().cloned().chain(by_number).collect::<Vec<_>>())
}

/// A log may mention many libraries. If the failing line names some, the advice is for those.
fn subject(line: &str, revealed: &Variables) -> Variables {
    let (line, libraries) = (line.to_lowercase(), &CATALOGUE.libraries);
    let mut variables = revealed.clone();
    if libraries.iter().any(|name| line.contains(name)) {
        variables.retain(|name, _| !libraries.contains(name) || line.contains(name));
    }
    variables
}

/// Takes what describes the board out of `revealed`. The machine counts unless the log is plainly
/// from another.
fn board_of_log(revealed: &mut Variables, machine: &KnownBoard, profiles: &Profiles) -> KnownBoard {
    let sm = revealed.remove("sm").and_then(|sm| sm.parse::<Sm>().ok());
    let sm = sm.or_else(|| profiles.sm_of_board(revealed.get("board")?));
    let release = revealed
        .get("jetpack")
        .and_then(|jetpack| profiles.release_numbered(&jetpack.parse().ok()?));
    let l4t = release
        .map(|row| row.l4t.clone())
        .filter(|l4t| sm.is_none_or(|sm| profiles.release_runs_on(l4t, sm)));

    let is_from_a_jetson = revealed.contains_key("jetson")
        || (revealed.contains_key("arm")
            && std::env::consts::ARCH != gpusetup_profiles::JETSON_CPU);
    let is_another = sm.zip(machine.sm).is_some_and(|(theirs, ours)| theirs != ours)
        || (is_from_a_jetson && machine.is_desktop(profiles));
    let machine = if is_another { KnownBoard::default() } else { machine.clone() };
    KnownBoard { sm: sm.or(machine.sm), l4t: machine.l4t.clone().or(l4t), ..machine }
}
