//! Tells a kernel where the elements of an array lie, using 32-bit arithmetic and no division.

use super::bytecode::{Access, Lanes, Operand, Term, Walk};
use super::snapshot::Snapshot;
use crate::device::Divisor;
use crate::device::kernel::WARP;
use crate::layout::{Layout, Shape, Strides};

/// An array as a job sees it: broadcast to the job's shape.
#[derive(Clone, Copy, Debug)]
pub(super) struct View {
    pub address: u64,
    /// Zero for positions, which have no memory: their address is their value.
    pub element_size: usize,
    pub strides: Strides,
}

impl View {
    pub(super) fn of(elements: &Snapshot, whole: &Shape) -> Self {
        let (address, element_size) = (elements.address(), elements.dtype.size());
        Self { address, element_size, strides: elements.layout.strides_in(whole) }
    }

    pub(super) fn of_positions(shape: Shape, whole: &Shape) -> Self {
        Self { address: 0, element_size: 0, strides: Layout::dense(shape).strides_in(whole) }
    }

    /// The same view from `count` places further along `axis`.
    pub(super) fn advanced(self, axis: usize, count: usize) -> Self {
        let bytes = self.strides[axis] * (count * self.element_size.max(1)).cast_signed();
        Self { address: self.address.wrapping_add_signed(bytes as i64), ..self }
    }

    /// How many elements lie between the ends of `axis`.
    pub(super) fn reach(&self, whole: &Shape, axis: usize) -> usize {
        self.strides[axis].unsigned_abs() * whole[axis].saturating_sub(1)
    }

    /// The terms of its offset, if the elements of `whole` are numbered along the axes in `order`:
    /// the elements in one step of an axis, and a weight. The innermost comes first, and has a step
    /// of 1.
    ///
    /// With `q` the index divided by that step, the offset is the sum of
    /// `q * (stride - inner stride * inner length)`. An axis that merely continues the one inside
    /// it has a weight of zero and drops out, so a dense array has only the first term.
    pub(super) fn terms(
        &self,
        whole: &Shape,
        order: &[usize],
    ) -> impl Iterator<Item = (usize, isize)> {
        let (mut step, mut continued) = (1, 0);
        order.iter().rev().filter(|&&axis| whole[axis] > 1).filter_map(move |&axis| {
            let term = (step, self.strides[axis] - continued);
            step *= whole[axis];
            continued = self.strides[axis] * whole[axis].cast_signed();
            (term.0 == 1 || term.1 != 0).then_some(term)
        })
    }

    /// How many elements, from a multiple of that on, are evenly spaced.
    pub(super) fn run(&self, whole: &Shape, order: &[usize]) -> usize {
        self.terms(whole, order).nth(1).map_or(whole.count(), |(step, _)| step)
    }

    /// Describes it for a kernel with these lanes.
    pub(super) fn operand(
        &self,
        whole: &Shape,
        order: &[usize],
        walk: &Walk,
        lanes: Lanes,
    ) -> Operand {
        let group = lanes.group;
        let (address, element_size) = (self.address, self.element_size as u32);
        let mut terms = self.terms(whole, order);
        let step = terms.next().map_or(0, |(_, stride)| stride as i32);
        let mut operand = Operand { address, element_size, step, ..Operand::default() };
        let (mut cuts_groups, mut cuts_tiles) = (false, false);
        let mut is_aligned =
            walk.is_aligned_to(group) && address.is_multiple_of((self.element_size * group) as u64);
        for (term, (run, weight)) in operand.terms.iter_mut().zip(terms) {
            *term = Term { divisor: Divisor::new(run), weight: weight as i32 };
            operand.term_count += 1;
            cuts_groups |= walk.straddles(group, run);
            cuts_tiles |= walk.straddles(WARP * lanes.count, run);
            is_aligned &= weight.unsigned_abs().is_multiple_of(group);
        }
        let access = match step {
            _ if cuts_groups || element_size == 0 => Access::Scattered,
            0 => Access::Repeated,
            1 if is_aligned => Access::Packed,
            _ => Access::Scattered,
        };
        let is_plain = access != Access::Scattered && walk.has_whole_tiles() && !cuts_tiles;
        Operand { access, is_plain: is_plain.into(), ..operand }
    }
}

/// What `Places` in memory.cuh computes.
#[cfg(test)]
pub(super) fn locate(operand: &Operand, index: u32) -> u64 {
    let terms = operand.terms[..operand.term_count as usize].iter();
    let offset = terms.fold(index.cast_signed().wrapping_mul(operand.step), |offset, term| {
        offset.wrapping_add(term.divisor.divide(index).cast_signed().wrapping_mul(term.weight))
    });
    operand.address.wrapping_add_signed(i64::from(offset) * i64::from(operand.element_size.max(1)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Slice, s};

    #[test]
    fn common_views_get_the_fast_accesses() {
        let lanes = Lanes { count: 16, group: 4 };
        let describe = |own: &[usize], slices: &[Slice], whole: &[usize]| {
            let layout = Layout::dense(Shape::new(own).unwrap()).slice(slices).unwrap();
            let whole = Shape::new(whole).unwrap();
            let (address, strides) = (4 * layout.offset as u64, layout.strides_in(&whole));
            let walk = Walk::for_map(whole.count(), whole[1], lanes);
            let view = View { address, element_size: 4, strides };
            let operand = view.operand(&whole, &[0, 1], &walk, lanes);
            (operand.access, operand.term_count)
        };
        assert_eq!(describe(&[5, 3], &[], &[5, 3]), (Access::Packed, 0));
        assert_eq!(describe(&[16], &[], &[5, 16]), (Access::Packed, 1));
        assert_eq!(describe(&[5, 1], &[], &[5, 16]), (Access::Repeated, 1));
        assert_eq!(describe(&[], &[], &[5, 3]), (Access::Repeated, 0));
        assert_eq!(describe(&[9, 16], &s![1..;2, 4..12], &[4, 8]), (Access::Packed, 1));
        assert_eq!(describe(&[9, 16], &s![1..;2, 3..11], &[4, 8]), (Access::Scattered, 1));
        assert_eq!(describe(&[3], &[], &[5, 3]), (Access::Scattered, 1));
    }
}
