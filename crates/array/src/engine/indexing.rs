//! Tells a kernel where the elements of an array lie, using 32-bit arithmetic and no division.

use super::bytecode::{Access, Divisor, Operand, Term};
use super::snapshot::Snapshot;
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

    /// Describes it for a launch that numbers the elements of `whole` along the axes in `order`, and
    /// whose groups start at multiples of `group` if that is given.
    ///
    /// With `q` the index divided by the elements in one step of an axis, the offset is the sum of
    /// `q * (stride - inner stride * inner length)`. An axis that merely continues the one inside
    /// it has a weight of zero and drops out, so a dense array needs no terms.
    pub(super) fn operand(&self, whole: &Shape, order: &[usize], group: Option<usize>) -> Operand {
        let (address, element_size) = (self.address, self.element_size as u32);
        let mut operand = Operand { address, element_size, ..Operand::default() };
        let mut shares_a_row = group.is_some() && element_size > 0;
        let group = group.unwrap_or(1);
        let mut is_aligned = address.is_multiple_of((self.element_size * group) as u64);

        let (mut divisor, mut continued) = (1, 0);
        for &axis in order.iter().rev().filter(|&&axis| whole[axis] > 1) {
            let (length, stride) = (whole[axis], self.strides[axis]);
            let weight = stride - continued;
            if divisor == 1 {
                operand.step = stride as i32;
            } else if weight != 0 {
                let term = Term { divisor: Divisor::new(divisor), weight: weight as i32 };
                operand.terms[operand.term_count as usize] = term;
                operand.term_count += 1;
                shares_a_row &= divisor.is_multiple_of(group);
                is_aligned &= weight.unsigned_abs().is_multiple_of(group);
            }
            divisor *= length;
            continued = stride * length.cast_signed();
        }
        operand.access = match operand.step {
            0 if shares_a_row => Access::Repeated,
            1 if shares_a_row && is_aligned => Access::Packed,
            _ => Access::Scattered,
        } as u32;
        operand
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
        let describe = |own: &[usize], slices: &[Slice], whole: &[usize]| {
            let layout = Layout::dense(Shape::new(own).unwrap()).slice(slices).unwrap();
            let whole = Shape::new(whole).unwrap();
            let (address, strides) = (4 * layout.offset as u64, layout.strides_in(&whole));
            let operand =
                View { address, element_size: 4, strides }.operand(&whole, &[0, 1], Some(4));
            (operand.access, operand.term_count)
        };
        assert_eq!(describe(&[5, 3], &[], &[5, 3]), (Access::Packed as u32, 0));
        assert_eq!(describe(&[16], &[], &[5, 16]), (Access::Packed as u32, 1));
        assert_eq!(describe(&[5, 1], &[], &[5, 16]), (Access::Repeated as u32, 1));
        assert_eq!(describe(&[], &[], &[5, 3]), (Access::Repeated as u32, 0));
        assert_eq!(describe(&[9, 16], &s![1..;2, 4..12], &[4, 8]), (Access::Packed as u32, 1));
        assert_eq!(describe(&[9, 16], &s![1..;2, 3..11], &[4, 8]), (Access::Scattered as u32, 1));
        assert_eq!(describe(&[3], &[], &[5, 3]), (Access::Scattered as u32, 1));
    }
}
