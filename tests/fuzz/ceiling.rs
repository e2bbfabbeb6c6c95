//! An allocator that knows the most that each thread has held.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

/// For inputs of a few kilobytes.
const CEILING: isize = 256 << 20;

thread_local!(static HELD_AND_MOST: Cell<(isize, isize)> = const { Cell::new((0, 0)) });

/// # Panics
/// If `work` ever holds more than the ceiling.
pub fn within<T>(work: impl FnOnce() -> T) -> T {
    HELD_AND_MOST.set((0, 0));
    let result = work();
    let most = HELD_AND_MOST.get().1;
    assert!(most <= CEILING, "it held {most} bytes");
    result
}

fn note(bytes: isize) {
    let (held, most) = HELD_AND_MOST.get();
    let held = held.saturating_add(bytes);
    HELD_AND_MOST.set((held, most.max(held)));
}

struct Watching;

#[global_allocator]
static ALLOCATOR: Watching = Watching;

// SAFETY: the system's allocator does the work.
unsafe impl GlobalAlloc for Watching {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        note(layout.size() as isize);
        // SAFETY: the caller's promise.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        note(-(layout.size() as isize));
        // SAFETY: the block came from the system's allocator.
        unsafe { System.dealloc(block, layout) }
    }
}

#[test]
#[should_panic = "it held"]
fn memory_that_is_freed_again_counts() {
    within(|| drop(std::hint::black_box(Vec::<u8>::with_capacity(300 << 20))));
}
