//! The size of a launch.

use gpusetup_driver::Launch;

use crate::Result;
use crate::device::kernel::{WARP, saturated};
use crate::error::refuse;

/// The most threads in a block whose size is left to us.
const USUAL_THREADS: usize = 256;
/// Along x, y and z, on every GPU.
const MAX_BLOCKS: [usize; 3] = [i32::MAX as usize, 65_535, 65_535];

/// How many threads a [`Kernel`](crate::Kernel) runs on. Sizes are `[x]`, `[x, y]` or `[x, y, z]`,
/// so for an image the width comes first.
#[derive(Clone, Debug)]
#[must_use]
pub struct Grid {
    size: Size,
    shared_bytes: usize,
}

#[derive(Clone, Debug)]
enum Size {
    Covering(Vec<usize>),
    Exact { blocks: Vec<usize>, threads: Vec<usize> },
}

impl Grid {
    /// At least this many threads, in blocks that this GPU has the registers for. The kernel must
    /// return early in those past the end.
    pub fn covering(threads: impl AsRef<[usize]>) -> Self {
        Self { size: Size::Covering(threads.as_ref().to_vec()), shared_bytes: 0 }
    }

    /// Just so many blocks of just so many threads, like `<<<blocks, threads>>>`.
    pub fn new(blocks: impl AsRef<[usize]>, threads: impl AsRef<[usize]>) -> Self {
        let (blocks, threads) = (blocks.as_ref().to_vec(), threads.as_ref().to_vec());
        Self { size: Size::Exact { blocks, threads }, shared_bytes: 0 }
    }

    /// Gives each block this much `extern __shared__` memory, up to 48 KiB.
    pub fn shared_bytes(self, bytes: usize) -> Self {
        Self { shared_bytes: bytes, ..self }
    }

    /// The launch of a kernel whose blocks may have `max_threads`; `None` if there is nothing to
    /// do.
    pub(super) fn launch(&self, max_threads: usize) -> Result<Option<Launch>> {
        let (blocks, threads) = match &self.size {
            Size::Exact { blocks, threads } => (in_3d(blocks)?, in_3d(threads)?),
            Size::Covering(wanted) => {
                let (wanted, count) = (in_3d(wanted)?, max_threads.clamp(1, USUAL_THREADS));
                let across = if wanted[1] == 1 { count } else { count.min(WARP) };
                let threads = [across, count / across, 1];
                ([0, 1, 2].map(|axis| wanted[axis].div_ceil(threads[axis])), threads)
            }
        };
        if !(1..=max_threads).contains(&threads.into_iter().fold(1, usize::saturating_mul)) {
            refuse!(
                Kernel,
                "on this GPU a block of this kernel has 1 to {max_threads} threads, not {threads:?}; \
                 Grid::covering picks a size that fits"
            );
        }
        if blocks.iter().zip(MAX_BLOCKS).any(|(&count, most)| count > most) {
            refuse!(Kernel, "a grid has at most {MAX_BLOCKS:?} blocks, not {blocks:?}");
        }
        let [blocks, threads] = [blocks, threads].map(|sizes| sizes.map(saturated));
        let shared_bytes = saturated(self.shared_bytes);
        Ok((!blocks.contains(&0)).then_some(Launch { blocks, threads, shared_bytes }))
    }
}

fn in_3d(sizes: &[usize]) -> Result<[usize; 3]> {
    if sizes.len() > 3 {
        refuse!(Kernel, "a grid has at most three dimensions, unlike {sizes:?}");
    }
    Ok([0, 1, 2].map(|axis| sizes.get(axis).copied().unwrap_or(1)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn blocks_are_as_large_as_the_gpu_allows_the_kernel() {
        let sizes = |grid: Grid, most| grid.launch(most).unwrap().map(|it| (it.blocks, it.threads));
        assert_eq!(sizes(Grid::covering([1000]), 1024), Some(([4, 1, 1], [256, 1, 1])));
        assert_eq!(sizes(Grid::covering([100, 9, 2]), 1024), Some(([4, 2, 2], [32, 8, 1])));
        assert_eq!(sizes(Grid::covering([100, 9]), 128), Some(([4, 3, 1], [32, 4, 1])));
        assert_eq!(sizes(Grid::covering([100, 0]), 128), None);
    }

    #[test]
    fn a_launch_past_a_limit_is_refused_with_that_limit() {
        let error = |grid: Grid| grid.launch(512).unwrap_err().to_string();
        assert!(error(Grid::new([1], [32, 32])).contains("1 to 512 threads, not [32, 32, 1]"));
        assert!(error(Grid::new([1, 70_000], [1])).contains("65535] blocks, not [1, 70000, 1]"));
        assert!(error(Grid::covering([1; 4])).contains("three dimensions"));
    }
}
