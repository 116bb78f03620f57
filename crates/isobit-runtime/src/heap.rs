//! The temporaries of one run of a kernel.

use crate::block::{Block, LARGE_BYTES};
use crate::per_process::{PerProcess, lock};
use rustc_hash::{FxBuildHasher, FxHashMap};
use std::hash::BuildHasher;
use std::sync::{Mutex, MutexGuard, OnceLock};

/// Freed large blocks, oldest first. Fresh pages cost more than most kernels' work on them.
static SPARE: PerProcess<Vec<Block>> = PerProcess::new();
const SPARE_BYTES: usize = 96 << 20;
const SPARE_BLOCKS: usize = 32;

const SHARDS: usize = 16;

type Shard = Mutex<FxHashMap<usize, Counted>>;

/// Blocks with counted references. Those that are left are freed with it.
#[derive(Default)]
pub struct Heap {
    /// By address, and split so that threads seldom wait for each other. Most short calls allocate nothing.
    live: OnceLock<Box<[Shard; SHARDS]>>,
}

struct Counted {
    block: Block,
    references: usize,
}

impl Heap {
    /// The contents are unspecified.
    pub fn allocate(&self, count: i64, element_bytes: i64) -> Option<*mut u8> {
        let bytes = usize::try_from(count).ok()?.checked_mul(usize::try_from(element_bytes).ok()?)?;
        let block = take_spare(bytes).or_else(|| Block::new(bytes)).or_else(|| {
            SPARE.lock().clear();
            Block::new(bytes)
        })?;
        let start = block.start();
        self.shard(start).insert(start.addr(), Counted { block, references: 1 });
        Some(start)
    }

    pub fn retain(&self, start: *mut u8) {
        if let Some(counted) = self.shard(start).get_mut(&start.addr()) {
            counted.references += 1;
        }
    }

    pub fn release(&self, start: *mut u8) {
        let mut shard = self.shard(start);
        match shard.get_mut(&start.addr()) {
            Some(counted) if counted.references > 1 => counted.references -= 1,
            _ => shard.remove(&start.addr()).into_iter().for_each(|counted| free(counted.block)),
        }
    }

    fn shard(&self, start: *mut u8) -> MutexGuard<'_, FxHashMap<usize, Counted>> {
        lock(&self.live.get_or_init(Box::default)[FxBuildHasher.hash_one(start.addr()) as usize % SHARDS])
    }
}

impl Drop for Heap {
    fn drop(&mut self) {
        for shard in self.live.get_mut().into_iter().flat_map(|live| live.iter_mut()).flat_map(Mutex::get_mut) {
            shard.drain().for_each(|(_, counted)| free(counted.block));
        }
    }
}

fn take_spare(bytes: usize) -> Option<Block> {
    if bytes < LARGE_BYTES {
        return None;
    }
    let mut spare = SPARE.lock();
    // The newest is the likeliest to be in a cache.
    let fitting = spare.iter().rposition(|block| block.len() >= bytes && block.len() - bytes <= bytes / 4)?;
    Some(spare.remove(fitting))
}

fn free(block: Block) {
    if (LARGE_BYTES..=SPARE_BYTES).contains(&block.len()) {
        let mut spare = SPARE.lock();
        spare.push(block);
        while spare.len() > SPARE_BLOCKS || spare.iter().map(Block::len).sum::<usize>() > SPARE_BYTES {
            spare.remove(0);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn live(heap: &Heap) -> usize {
        heap.live.get().unwrap().iter().map(|shard| lock(shard).len()).sum()
    }

    #[test]
    fn the_last_reference_frees() {
        let heap = Heap::default();
        let [empty, other] = [0, 0].map(|count| heap.allocate(count, 4).unwrap());
        heap.retain(empty);
        heap.release(empty);
        assert_eq!(live(&heap), 2);
        heap.release(empty);
        heap.release(other);
        assert_eq!(live(&heap), 0);
    }

    #[test]
    fn impossible_sizes_are_refused() {
        let heap = Heap::default();
        for (count, element_bytes) in [(-1, 1), (1 << 61, 8), (i64::MAX, 2), (1 << 58, 1)] {
            assert_eq!(heap.allocate(count, element_bytes), None);
        }
    }

    #[test]
    fn large_blocks_are_reused_within_a_bound() {
        let heap = Heap::default();
        let start = heap.allocate(3 << 20, 1).unwrap();
        // SAFETY: the block is live, and is not empty.
        unsafe { start.write(7) };
        drop(heap);

        let heap = Heap::default();
        // SAFETY: as above.
        assert_eq!(unsafe { heap.allocate(3 << 20, 1).unwrap().read() }, 7);
        for _ in 0..8 {
            heap.allocate(30 << 20, 1).unwrap();
        }
        drop(heap);
        assert!(SPARE.lock().iter().map(Block::len).sum::<usize>() <= SPARE_BYTES);
    }
}
