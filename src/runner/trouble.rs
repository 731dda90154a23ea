//! Recognises why a step failed, from what it printed.

const CAUSES: [(&[&str], &str); 5] = [
    (
        &["No space left on device", "Disk quota exceeded"],
        "the disk is full; free some space, or name a folder on another disk in GPUSETUP_CACHE",
    ),
    (
        &["SIGKILL", "Killed", "exit status: 137", "died due to signal 9", "out of memory"],
        "a compiler was killed, most likely for lack of memory; close other programs, pass \
         `--jobs 1`, or add swap",
    ),
    (
        &["DO NOT MATCH THE HASHES"],
        "the download is not the pinned file; check pip's index and proxy",
    ),
    (
        &[
            "No matching distribution",
            "ConnectionError",
            "Could not resolve host",
            "failed to download",
        ],
        "a download failed; check the network, and that pip is 19.3 or newer, then run this again",
    ),
    (
        &["--offline was specified", "offline mode"],
        "cargo lacks a crate that it needs; run this once without --offline",
    ),
];

pub(super) fn hints(output: &str) -> Vec<String> {
    let found = CAUSES.iter().filter(|(marks, _)| marks.iter().any(|mark| output.contains(mark)));
    found.map(|(_, hint)| (*hint).to_owned()).collect()
}
