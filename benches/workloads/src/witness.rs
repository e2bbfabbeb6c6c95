//! Proof of work that leaves no trace in the world, such as a tag that is added and removed again.
//!
//! A case calls [`record`] at the point where the work shows. In a timed run that is one load and no
//! more; in a watched run, which takes the same path, the digest goes into the checksum.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

static WATCHING: AtomicBool = AtomicBool::new(false);
static SEEN: AtomicU64 = AtomicU64::new(0);

/// Adds up `digests` if this run is watched.
#[inline]
pub fn record(digests: impl FnOnce() -> u64) {
    if WATCHING.load(Relaxed) {
        SEEN.fetch_add(digests(), Relaxed);
    }
}

/// Calls `run` and returns what it recorded.
pub fn watch(run: impl FnOnce()) -> u64 {
    WATCHING.store(true, Relaxed);
    run();
    WATCHING.store(false, Relaxed);
    SEEN.swap(0, Relaxed)
}
