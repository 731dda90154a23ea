//! Keeps freed blocks for reuse: the driver takes longer to allocate one than most kernels run.

use std::collections::VecDeque;

/// Bounds the time of a search.
const MAX_BLOCKS: usize = 256;

/// Free blocks with their sizes, oldest first.
#[derive(Debug)]
pub(crate) struct Pool<Block> {
    blocks: VecDeque<(usize, Block)>,
    bytes: usize,
    max_bytes: usize,
}

impl<Block> Pool<Block> {
    pub(crate) fn new(max_bytes: usize) -> Self {
        Self { blocks: VecDeque::new(), bytes: 0, max_bytes }
    }

    /// A free block of just this size.
    pub(crate) fn take(&mut self, size: usize) -> Option<Block> {
        let newest = self.blocks.iter().rposition(|(free, _)| *free == size)?;
        self.bytes -= size;
        self.blocks.remove(newest).map(|(_, block)| block)
    }

    /// Keeps a block, and drops the oldest ones while the pool is over its limits.
    pub(crate) fn put(&mut self, size: usize, block: Block) {
        self.blocks.push_back((size, block));
        self.bytes += size;
        while (self.bytes > self.max_bytes || self.blocks.len() > MAX_BLOCKS)
            && let Some((size, _)) = self.blocks.pop_front()
        {
            self.bytes -= size;
        }
    }

    pub(crate) fn clear(&mut self) {
        *self = Self::new(self.max_bytes);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn blocks_are_reused_by_size_and_the_oldest_go_first() {
        let mut pool = Pool::new(100);
        for (size, block) in [(40, 'a'), (40, 'b'), (10, 'c'), (40, 'd')] {
            pool.put(size, block);
        }
        assert_eq!(
            [40, 40, 40, 20, 10].map(|size| pool.take(size)),
            [Some('d'), Some('b'), None, None, Some('c')]
        );
        pool.put(101, 'e');
        assert_eq!((pool.take(101), pool.bytes), (None, 0));
    }
}
