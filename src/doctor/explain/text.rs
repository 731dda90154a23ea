//! Turns a log, however it was saved, into blocks of plain text of a bounded size.

use std::io::{self, Read};

const BLOCK: u64 = 1 << 20;
/// The end of a block comes again at the start of the next, so that no message is cut in two.
const OVERLAP: usize = 4 << 10;
const ESCAPE: u8 = 0x1b;

/// Where we are in a terminal's escape sequence, which may span blocks.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Escape {
    Outside,
    Begun,
    Control,
}

type Unit = fn([u8; 2]) -> u16;

/// Calls `visit` with each block, and with how much of it is final: a match that ends later is
/// seen again, whole, in the next block.
pub(super) fn for_each_block(
    mut log: impl Read,
    mut visit: impl FnMut(&[u8], usize),
) -> io::Result<()> {
    let (mut raw, mut text) = (Vec::new(), Vec::new());
    let (mut utf16, mut escape) = (None, Escape::Outside);
    loop {
        raw.clear();
        let is_last = (log.by_ref().take(BLOCK).read_to_end(&mut raw)? as u64) < BLOCK;
        if let Some(unit) = *utf16.get_or_insert_with(|| utf16_unit(&raw)) {
            raw = from_utf16(&raw, unit);
        }
        let kept = text.len();
        escape = strip_escapes(&raw, escape, &mut text);
        // A progress bar redraws its line after a carriage return.
        for byte in &mut text[kept..] {
            *byte = if matches!(*byte, b'\r' | 0) { b'\n' } else { *byte };
        }
        if is_last {
            visit(&text, text.len());
            return Ok(());
        }
        visit(&text, text.len().saturating_sub(OVERLAP / 2));
        text.drain(..text.len().saturating_sub(OVERLAP));
    }
}

/// PowerShell and Notepad save UTF-16, with or without a mark. Its ASCII has a zero in each unit.
fn utf16_unit(start: &[u8]) -> Option<Unit> {
    let units = start[..start.len().min(4096)].as_chunks::<2>().0;
    let mostly = |high: usize| {
        2 * units.iter().filter(|unit| unit[high] == 0 && unit[1 - high] != 0).count() > units.len()
    };
    if start.starts_with(b"\xff\xfe") || mostly(1) {
        Some(u16::from_le_bytes)
    } else if start.starts_with(b"\xfe\xff") || mostly(0) {
        Some(u16::from_be_bytes)
    } else {
        None
    }
}

fn from_utf16(raw: &[u8], unit: Unit) -> Vec<u8> {
    let units: Vec<_> = raw.as_chunks().0.iter().map(|bytes| unit(*bytes)).collect();
    if units.iter().fold(0, |all, unit| all | unit) < 0x80 {
        return units.into_iter().map(|unit| unit as u8).collect();
    }
    String::from_utf16_lossy(&units).into_bytes()
}

fn strip_escapes(mut raw: &[u8], mut escape: Escape, text: &mut Vec<u8>) -> Escape {
    while let Some((&byte, rest)) = raw.split_first() {
        (escape, raw) = match (escape, byte) {
            (_, ESCAPE) => (Escape::Begun, rest),
            (Escape::Begun, b'[' | b'(') | (Escape::Control, 0x20..=0x3f) => {
                (Escape::Control, rest)
            }
            (Escape::Begun | Escape::Control, 0x40..=0x7e) => (Escape::Outside, rest),
            _ => {
                let (plain, rest) = raw.split_at(memchr::memchr(ESCAPE, raw).unwrap_or(raw.len()));
                text.extend_from_slice(plain);
                (Escape::Outside, rest)
            }
        };
    }
    escape
}
