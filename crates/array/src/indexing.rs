//! Tells a kernel where the elements of an array lie, using 32-bit arithmetic and no division.

use crate::bytecode::{Access, Operand, Term};
use crate::shape::{MAX_DIMENSIONS, Shape};

/// The most elements in one launch. It leaves room for threads past the end, below 2^31.
pub(crate) const MAX_LAUNCH_ELEMENTS: usize = 1 << 30;
/// The widest access that a kernel makes.
const VECTOR_BYTES: usize = 16;

/// An array as one launch sees it: broadcast to the shape of the result.
#[derive(Clone, Copy, Debug)]
pub(crate) struct View {
    pub address: u64,
    pub element_size: usize,
    pub strides: [isize; MAX_DIMENSIONS],
}

/// A box of the result that one launch can cover.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Piece {
    origin: [usize; MAX_DIMENSIONS],
    pub shape: Shape,
}

impl Piece {
    /// Cuts `shape` into pieces of at most `limit` elements, in order. An empty shape has none.
    pub(crate) fn cover(shape: Shape, limit: usize) -> Vec<Self> {
        let mut pending = vec![Self { origin: [0; MAX_DIMENSIONS], shape }];
        let mut pieces = Vec::new();
        while let Some(piece) = pending.pop() {
            let count = piece.shape.count();
            if let Some(axis) =
                piece.shape.iter().position(|&length| length > 1).filter(|_| count > limit)
            {
                // A power of two keeps the second part as well aligned as the first.
                let cut = piece.shape[axis].next_power_of_two() / 2;
                let mut rest =
                    Self { shape: piece.shape.shortened(axis, piece.shape[axis] - cut), ..piece };
                rest.origin[axis] += cut;
                pending.extend([rest, Self { shape: piece.shape.shortened(axis, cut), ..piece }]);
            } else if count > 0 {
                pieces.push(piece);
            }
        }
        pieces
    }

    /// Describes the part of `view` in this piece, for threads of `lanes` elements.
    ///
    /// With `q` the index divided by the elements in one step of an axis, the offset is the sum of
    /// `q * (stride - inner stride * inner length)`. An axis that merely continues the one inside
    /// it has a weight of zero and drops out, so a dense array needs no terms.
    pub(crate) fn operand(&self, view: &View, lanes: usize) -> Operand {
        let size = view.element_size.cast_signed();
        let start: isize =
            self.origin.iter().zip(view.strides).map(|(i, s)| i.cast_signed() * s).sum();
        let mut operand = Operand {
            address: view.address.wrapping_add_signed((start * size) as i64),
            element_size: view.element_size as u32,
            ..Operand::default()
        };
        let alignment = (view.element_size * lanes).min(VECTOR_BYTES);
        let mut is_aligned = operand.address.is_multiple_of(alignment as u64);
        let mut lanes_share_a_row = true;

        let (mut divisor, mut continued) = (1, 0);
        for (&length, stride) in self.shape.iter().zip(view.strides).rev().filter(|(n, _)| **n > 1)
        {
            let weight = stride - continued;
            if divisor == 1 {
                operand.step = stride as i32;
            } else if weight != 0 {
                operand.terms[operand.term_count as usize] = term(divisor, weight);
                operand.term_count += 1;
                lanes_share_a_row &= divisor % lanes == 0;
                is_aligned &= (weight * size).unsigned_abs().is_multiple_of(alignment);
            }
            divisor *= length;
            continued = stride * length.cast_signed();
        }
        operand.access = match operand.step {
            0 if lanes_share_a_row => Access::Repeated,
            1 if lanes_share_a_row && is_aligned => Access::Packed,
            _ => Access::Scattered,
        } as u32;
        operand
    }
}

/// Granlund and Montgomery's division by a constant, exact for indices below 2^31.
fn term(divisor: usize, weight: isize) -> Term {
    let divisor = divisor as u64;
    let power = divisor.next_power_of_two();
    let multiplier = ((power - divisor) << 32) / divisor + 1;
    Term { multiplier: multiplier as u32, shift: power.ilog2(), weight: weight as i32 }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn quotient(term: Term, index: u32) -> u32 {
        (((u64::from(index) * u64::from(term.multiplier)) >> 32) as u32 + index) >> term.shift
    }

    /// What `locate` in memory.cuh computes.
    fn locate(operand: &Operand, index: usize) -> u64 {
        let index = index as u32;
        let terms = operand.terms[..operand.term_count as usize].iter();
        let offset = terms.fold(index.cast_signed().wrapping_mul(operand.step), |offset, &term| {
            offset.wrapping_add(quotient(term, index).cast_signed().wrapping_mul(term.weight))
        });
        operand.address.wrapping_add_signed(i64::from(offset) * i64::from(operand.element_size))
    }

    fn view(own: &[usize], whole: Shape, element_size: usize) -> View {
        View { address: 4096, element_size, strides: Shape::new(own).unwrap().strides_in(&whole) }
    }

    #[test]
    fn common_broadcasts_get_the_fast_accesses() {
        let describe = |own: &[usize], whole: &[usize]| {
            let shape = Shape::new(whole).unwrap();
            let operand = Piece::cover(shape, usize::MAX)[0].operand(&view(own, shape, 4), 8);
            (operand.access, operand.term_count)
        };
        assert_eq!(describe(&[5, 3], &[5, 3]), (Access::Packed as u32, 0));
        assert_eq!(describe(&[16], &[5, 16]), (Access::Packed as u32, 1));
        assert_eq!(describe(&[5, 1], &[5, 16]), (Access::Repeated as u32, 1));
        assert_eq!(describe(&[], &[5, 3]), (Access::Repeated as u32, 0));
        assert_eq!(describe(&[3], &[5, 3]), (Access::Scattered as u32, 1));
    }

    proptest! {
        #[test]
        fn division_is_exact(divisor in 2..=MAX_LAUNCH_ELEMENTS, index in 0..1_u32 << 31) {
            let near_a_multiple = (index - index % divisor as u32).saturating_sub(1);
            for index in [index, near_a_multiple, near_a_multiple + 1] {
                prop_assert_eq!(quotient(term(divisor, 1), index), index / divisor as u32);
            }
        }

        #[test]
        fn pieces_reach_every_element_and_keep_what_their_access_promises(
            axes in prop::collection::vec((prop::sample::select(&[1, 2, 3, 8, 12, 16][..]), any::<bool>()), 0..4),
            limit in 1..600_usize,
            size in prop::sample::select(&[1, 2, 4, 8][..]),
            lanes in prop::sample::select(&[2, 4, 8][..]),
        ) {
            let whole = Shape::new(&axes.iter().map(|axis| axis.0).collect::<Vec<_>>()).unwrap();
            let own: Vec<_> = axes.iter().map(|&(length, kept)| if kept { length } else { 1 }).collect();
            let offsets = whole.iter().zip(&own).fold(vec![0], |offsets, (&length, &own)| {
                offsets.iter().flat_map(|outer| (0..length).map(move |i| outer * own + i % own)).collect()
            });

            let mut addresses = Vec::new();
            for piece in Piece::cover(whole, limit) {
                let (count, operand) = (piece.shape.count(), piece.operand(&view(&own, whole, size), lanes));
                prop_assert!(count <= limit);
                let found: Vec<_> = (0..count).map(|index| locate(&operand, index)).collect();
                for span in found.chunks_exact(lanes) {
                    let steps_by = |step| span.windows(2).all(|pair| pair[1] == pair[0] + step);
                    if operand.access == Access::Packed as u32 {
                        prop_assert!(steps_by(size as u64) && span[0] % (size * lanes).min(16) as u64 == 0);
                    } else if operand.access == Access::Repeated as u32 {
                        prop_assert!(steps_by(0));
                    }
                }
                addresses.extend(found);
            }
            let expected: Vec<_> = offsets.iter().map(|offset| (4096 + offset * size) as u64).collect();
            prop_assert_eq!(addresses, expected);
        }
    }
}
