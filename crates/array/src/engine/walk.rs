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

use super::bytecode::{Divisor, GROUPS, Walk};
use crate::device::kernel::WARP;

/// A reduction is cut into chunks until it has this many threads. It is the same on every GPU, so
/// that the order of a sum is too.
const THREADS_WANTED: usize = 1 << 20;
/// Fewer rounds would make the next launch as large as this one.
const MIN_ROUNDS: usize = 4;
/// A lane adds its rounds one after another, so rounding errors grow with this number.
const MAX_ROUNDS: usize = 256;

/// Whether to fold rows. Lanes should be full, and then neighbours in memory.
pub(super) fn should_fold(
    kept: usize,
    reduced: usize,
    group: usize,
    is_reduced_innermost: bool,
) -> bool {
    if kept.min(reduced) < GROUPS * group { reduced > kept } else { is_reduced_innermost }
}

impl Walk {
    /// For one result at each of `count` elements. `run` is how many of them, from a multiple of it
    /// on, lie evenly spaced in every operand.
    pub(super) fn for_map(count: usize, run: usize, group: usize) -> Self {
        // A tile that stays within a run is read faster, but the last one of each may be near
        // empty.
        let is_long = run >= 2 * WARP * GROUPS * group && run.is_multiple_of(group);
        let width = if is_long { run } else { count };
        let (team_size, tiles) = tiling(width, group, 1);
        Self::new(width, team_size, [tiles, count / width, count / width], false)
    }

    /// For `kept` results of `reduced` elements each, neither of them zero.
    pub(super) fn for_reduction(kept: usize, reduced: usize, group: usize, folds: bool) -> Self {
        let width = if folds { reduced } else { kept };
        // A smaller team folds sooner, and leaves fewer lanes of a short row idle.
        let (team_size, tiles) = tiling(width, group, if folds { MIN_ROUNDS } else { 1 });
        let (lines, steps) = if folds { (kept, tiles) } else { (tiles, reduced) };
        let rounds =
            (lines * team_size * steps).div_ceil(THREADS_WANTED).clamp(MIN_ROUNDS, MAX_ROUNDS);
        let chunks = if steps <= 2 * MIN_ROUNDS { 1 } else { steps.div_ceil(rounds) };
        Self::new(width, team_size, [lines, steps, chunks], folds)
    }

    fn new(
        width: usize,
        team_size: usize,
        [lines, steps, chunks]: [usize; 3],
        folds: bool,
    ) -> Self {
        Self {
            width: width as u32,
            lines: lines as u32,
            by_lines: Divisor::new(lines),
            teams: (lines * chunks) as u32,
            team_shift: team_size.ilog2(),
            steps: steps as u32,
            chunks: chunks as u32,
            folds: folds.into(),
        }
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
fn tiling(width: usize, group: usize, rounds: usize) -> (usize, usize) {
    let team_size = width.div_ceil(GROUPS * group * rounds).next_power_of_two().min(WARP);
    (team_size, width.div_ceil(team_size * GROUPS * group))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    /// Which elements each result gets from `interpret` in walk.cuh, by chunk and then by kept
    /// element.
    fn visits(walk: &Walk, kept: u32, group: u32) -> Vec<Vec<u32>> {
        let mut results = vec![Vec::new(); walk.chunks as usize * kept as usize];
        let tile_size = (GROUPS as u32 * group) << walk.team_shift;
        for team in 0..walk.teams {
            let chunk = walk.by_lines.divide(team);
            let line = team - chunk * walk.lines;
            for step in (chunk..walk.steps).step_by(walk.chunks as usize) {
                let (row, tile) = if walk.folds == 1 { (line, step) } else { (step, line) };
                for column in tile * tile_size..walk.width.min((tile + 1) * tile_size) {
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
            group in prop::sample::select(&[1_u32, 2, 4][..]),
            folds: bool,
        ) {
            let reduced = if kept < 5 { reduced * 31 } else { reduced };
            let walk = Walk::for_reduction(kept as usize, reduced as usize, group as usize, folds);
            let visits = visits(&walk, kept, group);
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
