//! Follows the addresses that the kernel would compute.

use proptest::prelude::*;

use super::super::bytecode::{Access, Operation};
use super::super::indexing::locate;
use super::*;
use crate::Slice;

const BASE: u64 = 4096;

fn job<'a>(code: &'a Code, layout: &Layout, element_size: usize, axes: Option<AxisSet>) -> Job<'a> {
    let address = BASE + (layout.offset * element_size) as u64;
    let input = View { address, element_size, strides: layout.strides };
    let reduction =
        axes.map(|axes| Reduction { operation: Operation::Add, axes, statistic: Statistic::Total });
    Job {
        code,
        whole: layout.shape,
        inputs: vec![input],
        reduction,
        output: input,
        dtype: DType::F32,
    }
}

fn pieces(job: Job<'_>, limit: usize) -> Vec<Job<'_>> {
    match job.axis_to_cut(limit) {
        Some(axis) => job.halves(axis).into_iter().flat_map(|half| pieces(half, limit)).collect(),
        None => vec![job],
    }
}

fn dense(lengths: &[usize]) -> Layout {
    Layout::dense(Shape::new(lengths).unwrap())
}

#[test]
fn a_reduction_runs_along_the_memory_of_its_input() {
    let code = Code::copy(DType::F32);
    let plan = |layout: Layout, axes: &[isize]| {
        let axes = AxisSet::of(&layout.shape, axes).unwrap();
        let (walk, order) = job(&code, &layout, 4, Some(axes)).plan(code.interpreter.lanes());
        (walk.folds == 1, order)
    };
    assert_eq!(plan(dense(&[100, 200]), &[1]), (true, vec![0, 1]));
    assert_eq!(plan(dense(&[100, 200]), &[0]), (false, vec![0, 1]));
    assert_eq!(plan(dense(&[100, 200]).transpose(), &[1]), (false, vec![1, 0]));
    assert_eq!(plan(dense(&[100, 200]).transpose(), &[0, 1]), (true, vec![1, 0]));
    // Three elements would leave most lanes idle.
    assert_eq!(plan(dense(&[1000, 3]), &[1]), (false, vec![1, 0]));
    assert_eq!(plan(dense(&[1000, 3]), &[0]), (true, vec![1, 0]));
}

#[test]
fn a_few_elements_that_lie_far_apart_take_several_launches() {
    let column = dense(&[5, 1 << 30]).slice(&[Slice::from(..), Slice::At(7)]).unwrap();
    let code = Code::copy(DType::U8);
    let counts =
        |job| pieces(job, LAUNCH_LIMIT).iter().map(|it| it.whole.count()).collect::<Vec<_>>();
    assert_eq!(counts(job(&code, &column, 1, None)), [2, 2, 1]);
}

proptest! {
    #[test]
    fn pieces_reach_every_element_and_keep_what_their_access_promises(
        axes in prop::collection::vec(
            (
                prop::sample::select(&[1, 2, 3, 8, 12, 16, 1024, 1100][..]),
                0..3_usize,
                prop::sample::select(&[1, 1, 1, 2, -1, 0][..]),
            ),
            0..4,
        ),
        limit in prop_oneof![1..600_usize, Just(LAUNCH_LIMIT)],
        size in prop::sample::select(&[1, 2, 4][..]),
        count in prop::sample::select(&[8, 16][..]),
        group in prop::sample::select(&[2, 4][..]),
    ) {
        // A step of zero stands for an axis that is broadcast.
        let lengths: Vec<_> = (axes.iter())
            .map(|&(length, skip, step)| if step == 0 { 1 } else { length + 2 * skip })
            .collect();
        let slices: Vec<_> = axes.iter().map(|&(_, skip, step)| match step {
            0 => Slice::from(..),
            _ => Slice::from(if step < 0 { 99 } else { 2 * skip }..).step(step),
        }).collect();
        let own = dense(&lengths).slice(&slices).unwrap();
        let whole: Vec<_> = (own.shape.iter().zip(&axes))
            .map(|(&own, axis)| if axis.2 == 0 { axis.0 } else { own })
            .collect();
        let layout = own.broadcast_to(Shape::new(&whole).unwrap()).unwrap();

        prop_assume!(layout.shape.count() < 50_000);
        let (code, lanes, mut addresses) = (Code::default(), Lanes { count, group }, Vec::new());
        for piece in pieces(job(&code, &layout, size, None), limit) {
            let task = piece.task(lanes, &piece.plan(lanes), &piece.whole, piece.output);
            let (walk, operand) = (task.walk, task.inputs[0]);
            let found: Vec<_> = (0..piece.whole.count() as u32).map(|i| locate(&operand, i)).collect();
            prop_assert!(found.len() <= limit);
            prop_assert!(found.iter().all(|at| at.abs_diff(found[0]) <= (limit * size) as u64));
            let tile = 32 * count;
            let rows = || found.chunks(walk.width as usize);
            let plain_rows = rows().filter(|_| operand.is_plain == 1);
            let tiles = plain_rows.flat_map(|row| {
                row.chunks_exact(tile).chain([&row[walk.last_column as usize..]])
            });
            for group in rows().flat_map(|row| row.chunks_exact(group)).chain(tiles) {
                let steps_by = |step| group.windows(2).all(|pair| pair[1] == pair[0] + step);
                if operand.access == Access::Packed {
                    prop_assert!(steps_by(size as u64));
                    prop_assert!(group[0] % (size * lanes.group) as u64 == 0);
                } else if operand.access == Access::Repeated {
                    prop_assert!(steps_by(0));
                }
            }
            addresses.extend(found);
        }
        let mut expected: Vec<_> =
            layout.offsets().iter().map(|offset| BASE + (offset * size) as u64).collect();
        addresses.sort_unstable();
        expected.sort_unstable();
        prop_assert_eq!(addresses, expected);
    }
}
