//! Reduces values that lie in memory. The threads of a block work together, as an interpreter's cannot, so
//! that this mostly takes one launch or two, and it finds a place or a variance in one pass.

use super::bytecode::{Class, Operation, Side, Term};
use super::graph::{Node, Recipe, Reduction, Statistic};
use super::indexing::View;
use super::snapshot::Snapshot;
use crate::device::kernel::{Embedded, THREADS, WARP, embedded, parameter};
use crate::device::watchdog::SECTOR;
use crate::device::{Divisor, Extent};
use crate::layout::{AxisSet, Layout, Shape};
use crate::{Gpu, Result};

/// The work is shared until it has this many threads. It is the same on every GPU, so that the order of a
/// sum is too.
const THREADS_WANTED: usize = 1 << 18;
/// The values that a thread reads at once.
const FEWEST_EACH: usize = 8;
/// A thread takes so many in less time than a further launch would. With more, the last blocks would
/// leave most of the GPU idle for long.
const MOST_EACH: usize = 64;
/// So few values stay in the cache, and it matters little how they are read.
const FEW_VALUES: usize = 1 << 17;

/// Each by `Class`.
static TOTALS: [Embedded; 6] = [
    embedded!(SUMMARY, c"totals_i32"),
    embedded!(SUMMARY, c"totals_f32"),
    embedded!(SUMMARY, c"totals_i64"),
    embedded!(SUMMARY, c"totals_f64"),
    embedded!(SUMMARY, c"totals_c64"),
    embedded!(SUMMARY, c"totals_c128"),
];
static PLACES: [Embedded; 4] = [
    embedded!(SUMMARY, c"places_i32"),
    embedded!(SUMMARY, c"places_f32"),
    embedded!(SUMMARY, c"places_i64"),
    embedded!(SUMMARY, c"places_f64"),
];
static VARIANCES: [Embedded; 2] =
    [embedded!(SUMMARY, c"variance_f32"), embedded!(SUMMARY, c"variance_f64")];

/// These two mirror `kernels/summary.cu`.
#[derive(Clone, Copy, Default)]
#[repr(C)]
struct Steps {
    step: i32,
    term: Term,
}

#[repr(C)]
struct Parameter {
    from: u64,
    to: u64,
    wide_divisor: f64,
    divisor: f32,
    kept: Steps,
    reduced: Steps,
    groups: Extent,
    results: u32,
    length: u32,
    chunk_length: u32,
    team_shift: u32,
    members_adjoin: u32,
    first_block: u32,
    operation: u32,
    element_size: u32,
    result_size: u32,
    reads_states: u32,
    writes_states: u32,
}

/// Places along some axes, of which each `run` lie evenly spaced.
#[derive(Clone, Copy)]
struct Places {
    count: usize,
    run: usize,
    steps: Steps,
}

/// A table with a row of values for each result.
pub(super) struct Summary {
    address: u64,
    /// `None` for the states that an earlier launch has left.
    element_size: Option<usize>,
    kept: Places,
    reduced: Places,
}

/// How the values of one result are shared.
#[derive(Debug, PartialEq, Eq)]
struct Sharing {
    team_size: usize,
    chunk_length: usize,
    /// Whether neighbouring threads take one result, and not neighbouring ones.
    members_adjoin: bool,
}

/// Whether the value of `node` is in memory, or must go there anyway, in a layout that a summary reads.
pub(crate) fn lies_ready(node: &Node, axes: AxisSet) -> bool {
    let strides = match node.recipe() {
        Recipe::Array(elements) => elements.layout.strides,
        Recipe::Reduce(..) => Layout::dense(node.shape).strides,
        _ => return false,
    };
    let view = View { address: 0, element_size: node.dtype.size(), strides };
    Summary::of(&node.shape, axes, &view).is_some()
}

impl Places {
    /// `None` if these axes of the view cannot be seen as two.
    fn of(whole: &Shape, axes: AxisSet, view: &View) -> Option<Self> {
        let (order, count) = (axes.within(whole).collect::<Vec<_>>(), axes.count(whole));
        let mut terms = view.terms(whole, &order);
        let step = terms.next().map_or(0, |(_, stride)| stride as i32);
        let (run, weight) = terms.next().unwrap_or((count.max(1), 0));
        let term = Term { divisor: Divisor::new(run), weight: weight as i32 };
        terms.next().is_none().then_some(Self { count, run, steps: Steps { step, term } })
    }

    fn evenly(count: usize, step: usize) -> Self {
        Self {
            count,
            run: count,
            steps: Steps { step: step.cast_signed() as i32, ..Steps::default() },
        }
    }
}

impl Summary {
    /// The view must be within the limits of one launch.
    pub(super) fn of(whole: &Shape, axes: AxisSet, view: &View) -> Option<Self> {
        Some(Self {
            address: view.address,
            element_size: Some(view.element_size),
            kept: Places::of(whole, axes.others(), view)?,
            reduced: Places::of(whole, axes, view)?,
        })
    }

    fn sharing(&self) -> Sharing {
        let (kept, reduced) = (self.kept, self.reduced);
        let (length, count) = (reduced.count, kept.count * reduced.count);
        let members_adjoin =
            kept.count == 1 || reduced.steps.step.unsigned_abs() < kept.steps.step.unsigned_abs();
        let side_by_side = match count {
            _ if members_adjoin => 1,
            ..=FEW_VALUES => 2,
            _ => kept.run.next_power_of_two().min(WARP),
        };
        let each = (count / THREADS_WANTED).next_power_of_two().clamp(FEWEST_EACH, MOST_EACH);
        let team_size = length.div_ceil(each).next_power_of_two().min(THREADS / side_by_side);
        let each = if length <= team_size * MOST_EACH { MOST_EACH } else { each };
        Sharing { team_size, chunk_length: team_size * each, members_adjoin }
    }

    /// Writes the results in a row, from the start of `output` on. The values are of `class`.
    ///
    /// # Safety
    /// The values and the room for the results must be live memory.
    #[expect(unsafe_code, reason = "launches a kernel")]
    pub(super) unsafe fn launch(
        self,
        reduction: Reduction,
        class: Class,
        output: &View,
    ) -> Result<()> {
        let is_extreme = matches!(reduction.operation, Operation::Minimum | Operation::Maximum);
        debug_assert!(is_extreme || class != Class::I32, "integers are summed in 64 bits");
        let Sharing { team_size, chunk_length, members_adjoin } = self.sharing();
        let (results, chunks) = (self.kept.count, self.reduced.count.div_ceil(chunk_length));
        // The last is how many numbers a state has.
        let (kernel, divisor, numbers) = match reduction.statistic {
            Statistic::Total => (&TOTALS[class as usize], 1.0, 1),
            Statistic::Mean { divisor } => (&TOTALS[class as usize], divisor, 1),
            Statistic::Place => (&PLACES[class as usize], 1.0, 2),
            Statistic::Variance { divisor } => {
                (&VARIANCES[usize::from(class == Class::F64)], divisor, 3)
            }
        };
        let room =
            || Snapshot::uninitialised(Shape::new(&[chunks, results, numbers])?, class.dtype());
        let states = (chunks > 1).then(room).transpose()?;
        let groups = results.div_ceil(THREADS / team_size);
        let mut job = Parameter {
            from: self.address,
            to: states.as_ref().map_or(output.address, Snapshot::address),
            wide_divisor: divisor,
            divisor: divisor as f32,
            kept: self.kept.steps,
            reduced: self.reduced.steps,
            groups: Extent::new(groups),
            results: results as u32,
            length: self.reduced.count as u32,
            chunk_length: chunk_length as u32,
            team_shift: team_size.ilog2(),
            members_adjoin: members_adjoin.into(),
            first_block: 0,
            operation: reduction.operation.opcode(Class::I32, Side::Left),
            element_size: self.element_size.unwrap_or_default() as u32,
            result_size: output.element_size as u32,
            reads_states: self.element_size.is_none().into(),
            writes_states: states.is_some().into(),
        };
        let each = chunk_length.min(self.reduced.count).div_ceil(team_size);
        let cost = THREADS * each * (SECTOR + 4 * numbers * class.cost());
        for part in Gpu::get()?.budget.launches(groups * chunks, cost) {
            job.first_block = part.start as u32;
            // SAFETY: the kernel takes this parameter, and the states have room for each chunk.
            unsafe { kernel.launch_with(part.len(), THREADS, 0, &[parameter(&job)]) }?;
        }
        let Some(states) = states else { return Ok(()) };
        let (kept, reduced) = (Places::evenly(results, 1), Places::evenly(chunks, results));
        let of_states = Self { address: states.address(), element_size: None, kept, reduced };
        // SAFETY: the states have just been written, and live until this returns.
        unsafe { of_states.launch(reduction, class, output) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn summary(lengths: &[usize], axes: &[isize]) -> Option<Summary> {
        let whole = Shape::new(lengths).unwrap();
        Summary::of(&whole, AxisSet::of(&whole, axes).unwrap(), &View::of_positions(whole, &whole))
    }

    #[test]
    fn threads_that_are_neighbours_read_neighbours() {
        let shared = |lengths: &[usize], axes: &[isize]| {
            let it = summary(lengths, axes).unwrap().sharing();
            (it.members_adjoin, it.team_size, it.chunk_length)
        };
        assert_eq!(shared(&[8400, 80], &[1]), (true, 16, 1024));
        assert_eq!(shared(&[16, 720, 1280], &[0]), (false, 1, 64));
        assert_eq!(shared(&[2160, 3840], &[0]), (false, 4, 128));
        assert_eq!(shared(&[1080, 1920, 3], &[0, 1]), (false, 32, 1024));
        assert_eq!(shared(&[1 << 28], &[0]), (true, 128, 128 * 64));
    }

    #[test]
    fn each_side_may_have_two_runs_of_axes() {
        assert!(summary(&[5, 2, 7, 2], &[1, 3]).is_some());
        assert!(summary(&[5, 2, 7, 2, 3], &[1, 3]).is_none());
    }
}
