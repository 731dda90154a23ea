//! Shares the elements of a launch among threads.
//!
//! The elements are a table with rows of `width`. A team of up to 32 threads works on one tile of
//! one row at a time. It stays on one `line`, and takes one chunk of that line's `steps`: every
//! `chunks`-th, so that teams which run together read memory that lies together.
//!
//! | | Rows | A line is | A step is | Each team writes |
//! |---|---|---|---|---|
//! | No reduction | any | a tile | a row, and each is a chunk | its tile |
//! | Reduction down the columns | reduced | a tile | a row | its tile of row `chunk` |
//! | Reduction that `folds` each row | kept | a row | a tile | one element of row `chunk` |
//!
//! If a reduction has more than one chunk, the rows that were written are reduced again.
//!
//! In a row of at least one warp's tile, the last tile starts early if it would reach past the end,
//! so that no read needs a test. What it shares with the tile before it counts only in that one.

use super::bytecode::{Lanes, Walk};
use crate::device::Divisor;
use crate::device::kernel::WARP;

/// A reduction is cut into chunks until it has this many threads. It is the same on every GPU, so
/// that the order of a sum is too.
const THREADS_WANTED: usize = 1 << 20;
/// With so many threads, chunks of a line of up to so many steps would cost more traffic than they save time.
const THREADS_ENOUGH: usize = 1 << 15;
const ROUNDS_WHEN_BUSY: usize = 32;
/// Fewer rounds would make the next launch as large as this one.
const MIN_ROUNDS: usize = 4;
/// A lane adds its rounds one after another, so rounding errors grow with this number.
const MAX_ROUNDS: usize = 256;
/// The rounds that a team takes over a short row. A smaller team folds sooner, and leaves fewer
/// lanes idle.
const FOLDED_ROUNDS: usize = 2;

impl Walk {
    /// For one result at each of `count` elements. `run` is how many of them, from a multiple of it
    /// on, lie evenly spaced in every operand.
    pub(super) fn for_map(count: usize, run: usize, lanes: Lanes) -> Self {
        // A tile that stays within a run is read faster, but the last one of each may be near
        // empty.
        let is_long = run >= 2 * WARP * lanes.count && run.is_multiple_of(lanes.group);
        let width = if is_long { run } else { count };
        let (team_size, tiles) = tiling(width, lanes.count, 1);
        Self::new(width, team_size, [tiles, count / width, count / width], false, lanes)
    }

    /// For `kept` results of `reduced` elements each, neither of them zero.
    pub(super) fn for_reduction(kept: usize, reduced: usize, lanes: Lanes, folds: bool) -> Self {
        let width = if folds { reduced } else { kept };
        let (team_size, tiles) = tiling(width, lanes.count, if folds { FOLDED_ROUNDS } else { 1 });
        let (lines, steps) = if folds { (kept, tiles) } else { (tiles, reduced) };
        let rounds =
            (lines * team_size * steps).div_ceil(THREADS_WANTED).clamp(MIN_ROUNDS, MAX_ROUNDS);
        let is_busy = lines * team_size >= THREADS_ENOUGH;
        let most_in_one = if is_busy { ROUNDS_WHEN_BUSY } else { 2 * MIN_ROUNDS };
        let chunks = if steps <= most_in_one { 1 } else { steps.div_ceil(rounds) };
        Self::new(width, team_size, [lines, steps, chunks], folds, lanes)
    }

    fn new(
        width: usize,
        team_size: usize,
        [lines, steps, chunks]: [usize; 3],
        folds: bool,
        lanes: Lanes,
    ) -> Self {
        let last_column = width
            .next_multiple_of(lanes.group)
            .checked_sub(WARP * lanes.count)
            .filter(|_| team_size == WARP);
        Self {
            width: width as u32,
            lines: lines as u32,
            by_lines: Divisor::new(lines),
            teams: (lines * chunks) as u32,
            team_shift: team_size.ilog2(),
            steps: steps as u32,
            chunks: chunks as u32,
            folds: folds.into(),
            last_column: last_column.map_or(u32::MAX, |column| column as u32),
        }
    }

    /// Whether every tile takes a whole warp, and lies inside its row but for a part of a group.
    pub(super) fn has_whole_tiles(&self) -> bool {
        self.last_column != u32::MAX
    }

    /// The most steps that one team takes.
    pub(super) fn rounds(&self) -> usize {
        self.steps.div_ceil(self.chunks) as usize
    }

    pub(super) fn threads(&self) -> usize {
        (self.teams as usize) << self.team_shift
    }

    /// Whether some `size` elements that start at a multiple of that in a row are cut by a multiple
    /// of `run` in the whole.
    pub(super) fn straddles(&self, size: usize, run: usize) -> bool {
        let width = self.width as usize;
        !(run.is_multiple_of(width) || (run.is_multiple_of(size) && self.is_aligned_to(size)))
    }

    /// Whether every row starts at a multiple of `size`.
    pub(super) fn is_aligned_to(&self, size: usize) -> bool {
        let rows = if self.folds == 1 { self.lines } else { self.steps };
        rows == 1 || (self.width as usize).is_multiple_of(size)
    }
}

/// The size of a team that takes about `rounds` tiles to cover a row, and the number of its tiles.
fn tiling(width: usize, lanes: usize, rounds: usize) -> (usize, usize) {
    let team_size = width.div_ceil(lanes * rounds).next_power_of_two().min(WARP);
    (team_size, width.div_ceil(team_size * lanes))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::super::bytecode::Interpreter;
    use super::*;

    /// Which elements each result gets from `walk_with` in walk.cuh, by chunk and then by kept
    /// element.
    fn visits(walk: &Walk, kept: u32, lanes: u32) -> Vec<Vec<u32>> {
        let mut results = vec![Vec::new(); walk.chunks as usize * kept as usize];
        let tile_size = lanes << walk.team_shift;
        for team in 0..walk.teams {
            let chunk = walk.by_lines.divide(team);
            let line = team - chunk * walk.lines;
            for step in (chunk..walk.steps).step_by(walk.chunks as usize) {
                let (row, tile) = if walk.folds == 1 { (line, step) } else { (step, line) };
                let first = (tile * tile_size).min(walk.last_column);
                for column in tile * tile_size..walk.width.min(first + tile_size) {
                    let result = if walk.folds == 1 { team } else { chunk * walk.width + column };
                    results[result as usize].push(row * walk.width + column);
                }
            }
        }
        results
    }

    proptest! {
        #[test]
        fn each_element_goes_to_its_own_result_once(
            kept in prop_oneof![1..5_u32, 1..600_u32],
            reduced in prop_oneof![1..40_u32, 1..700_u32],
            interpreter in prop::sample::select(
                &[Interpreter::Bits32, Interpreter::Bits64, Interpreter::Complex][..],
            ),
            folds: bool,
        ) {
            let reduced = if kept < 5 { reduced * 31 } else { reduced };
            let lanes = interpreter.lanes();
            let walk = Walk::for_reduction(kept as usize, reduced as usize, lanes, folds);
            let visits = visits(&walk, kept, lanes.count as u32);
            if walk.has_whole_tiles() {
                let (group, last) = (lanes.group, walk.last_column as usize);
                let end = last + WARP * lanes.count;
                prop_assert!(last % group == 0 && end < walk.width as usize + group);
            }
            prop_assert!(visits.iter().all(|elements| !elements.is_empty()));
            prop_assert!(walk.chunks == 1 || walk.chunks * 2 <= reduced);
            for result in 0..kept {
                let chunks = visits.iter().skip(result as usize).step_by(kept as usize);
                let mut found: Vec<_> = chunks.flatten().copied().collect();
                found.sort_unstable();
                let expected = (0..reduced)
                    .map(|n| if folds { result * reduced + n } else { n * kept + result });
                prop_assert!(found.into_iter().eq(expected));
            }
        }
    }
}
