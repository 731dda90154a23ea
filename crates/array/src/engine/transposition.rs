//! Copies a transposed array tile by tile. An interpreter would read a sector of memory for each element.

use super::indexing::View;
use super::snapshot::Snapshot;
use crate::device::Extent;
use crate::device::kernel::{Embedded, THREADS, WARP, embedded, parameter};
use crate::device::watchdog::BYTE;
use crate::layout::{Layout, Shape};
use crate::{DType, Gpu, Result};

const SIDE: usize = WARP;
/// A smaller array stays in the cache, and is not worth loading a module for.
const FEWEST_ELEMENTS: usize = 1 << 14;
/// So many elements of an expression's input take longer to read as they lie than to copy first.
const WORTH_A_COPY: usize = 1 << 20;
/// Such a copy takes at most this fraction of the GPU's memory, since each input may have one.
const MEMORY_SHARE: usize = 128;

/// For elements of 1, 2, 4 and 8 bytes. Those of 16 fill half a sector anyway.
static KERNELS: [Embedded; 4] = [
    embedded!(TRANSPOSITION, c"transpose_1"),
    embedded!(TRANSPOSITION, c"transpose_2"),
    embedded!(TRANSPOSITION, c"transpose_4"),
    embedded!(TRANSPOSITION, c"transpose_8"),
];

#[derive(Clone, Copy)]
#[repr(C)]
struct Axis {
    length: u32,
    from: i32,
    to: i32,
}

/// It mirrors `kernels/transposition.cu`.
#[repr(C)]
struct Parameter {
    from: u64,
    to: u64,
    /// Down, across, and through the stack.
    axes: [Axis; 3],
    tiles: [Extent; 2],
    first_block: u32,
}

pub(super) struct Transposition {
    parameter: Parameter,
    element_size: usize,
    blocks: usize,
}

impl Transposition {
    /// `None` unless the copy turns a stack of matrices whose sides fill at least half a tile. Both views
    /// must be within the limits of one launch.
    pub(super) fn of(whole: &Shape, from: &View, to: &View) -> Option<Self> {
        let element_size = to.element_size;
        if whole.count() < FEWEST_ELEMENTS || from.element_size != element_size || element_size > 8
        {
            return None;
        }
        let packed = |view: &View| {
            (0..whole.len()).find(|&axis| whole[axis] >= SIDE / 2 && view.strides[axis].abs() == 1)
        };
        let (down, across) = (packed(from)?, packed(to)?);
        let mut others =
            (0..whole.len()).filter(|axis| whole[*axis] > 1 && ![down, across].contains(axis));
        let stack = others.next();
        if from.strides[across].abs() <= 1 || others.next().is_some() {
            return None;
        }
        let described = |axis: usize| Axis {
            length: whole[axis] as u32,
            from: from.strides[axis] as i32,
            to: to.strides[axis] as i32,
        };
        let stack = stack.map_or(Axis { length: 1, from: 0, to: 0 }, described);
        let tiles = [across, down].map(|axis| whole[axis].div_ceil(SIDE));
        let parameter = Parameter {
            from: from.address,
            to: to.address,
            axes: [described(down), described(across), stack],
            tiles: tiles.map(Extent::new),
            first_block: 0,
        };
        Some(Self { parameter, element_size, blocks: tiles[0] * tiles[1] * stack.length as usize })
    }

    /// A dense copy of an expression's input, if that is large and transposed.
    ///
    /// # Safety
    /// The view must describe live memory.
    #[expect(unsafe_code, reason = "launches a kernel")]
    pub(super) unsafe fn ahead_of_a_pass(whole: &Shape, input: &View) -> Result<Option<Snapshot>> {
        let is_broadcast =
            || (0..whole.len()).any(|axis| whole[axis] > 1 && input.strides[axis] == 0);
        let count = whole.count();
        if count < WORTH_A_COPY
            || count * input.element_size > Gpu::get()?.total_memory() / MEMORY_SHARE
            || is_broadcast()
        {
            return Ok(None);
        }
        let bits = [DType::U8, DType::U16, DType::U32, DType::U64];
        let dtype = bits.into_iter().find(|dtype| dtype.size() == input.element_size);
        let dense = View { strides: Layout::dense(*whole).strides, ..*input };
        let Some((dtype, mut copy)) = dtype.zip(Self::of(whole, input, &dense)) else {
            return Ok(None);
        };
        let upright = Snapshot::uninitialised(*whole, dtype)?;
        copy.parameter.to = upright.address();
        // SAFETY: the target is new and dense, and the caller vouches for the source.
        unsafe { copy.launch() }.map(|()| Some(upright))
    }

    /// # Safety
    /// Both views must describe live memory.
    #[expect(unsafe_code, reason = "launches a kernel")]
    pub(super) unsafe fn launch(mut self) -> Result<()> {
        let kernel = &KERNELS[self.element_size.ilog2() as usize];
        let cost = 2 * SIDE * SIDE * self.element_size.max(4) * BYTE;
        Gpu::get()?.budget.launches(self.blocks, cost).try_for_each(|part| {
            self.parameter.first_block = part.start as u32;
            // SAFETY: the kernel takes this parameter, and reaches only the elements of the views.
            unsafe { kernel.launch_with(part.len(), THREADS, 0, &[parameter(&self.parameter)]) }
        })
    }
}
