//! An allocator that counts for the threads of one test, and so not for the harness or other tests.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

thread_local!(static COUNTER: Cell<Option<Counter>> = const { Cell::new(None) });

thread_local!(static HELD: Cell<isize> = const { Cell::new(0) });

/// The bytes that this thread has allocated, less those that it has freed.
pub fn held_bytes() -> isize {
    HELD.get()
}

#[derive(Clone, Copy)]
pub struct Counter(&'static AtomicUsize);

impl Counter {
    /// A counter of this thread's allocations.
    pub fn start() -> Self {
        let counter = Self(Box::leak(Box::default()));
        counter.include_this_thread();
        counter
    }

    pub fn include_this_thread(self) {
        COUNTER.set(Some(self));
    }

    pub fn during(self, work: impl FnOnce()) -> usize {
        let before = self.0.load(Relaxed);
        work();
        self.0.load(Relaxed) - before
    }
}

/// How often 100 rounds allocate, after a few in which lists and pools may grow.
pub fn in_steady_state(mut round: impl FnMut()) -> usize {
    (0..8).for_each(|_| round());
    Counter::start().during(|| (0..100).for_each(|_| round()))
}

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

// SAFETY: the system's allocator does the work. The provided `realloc` and `alloc_zeroed` call
// `alloc`, so they count too.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        if let Some(counter) = COUNTER.get() {
            counter.0.fetch_add(1, Relaxed);
        }
        HELD.set(HELD.get() + layout.size() as isize);
        // SAFETY: the caller's promise.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        HELD.set(HELD.get() - layout.size() as isize);
        // SAFETY: the block came from the system's allocator.
        unsafe { System.dealloc(block, layout) }
    }
}

#[test]
fn the_counter_sees_new_zeroed_and_grown_blocks() {
    let count = in_steady_state(|| {
        let mut bytes = std::hint::black_box(vec![0_u8; 1]);
        bytes.reserve(100);
        std::hint::black_box((bytes, Box::new(1)));
    });
    assert_eq!(count, 300);
}
