//! Everything that the job queue uses to wait for, wake or borrow a thread.
//!
//! `tests/loom` compiles the queue against its own version of this module, to try it under every
//! interleaving. So the queue must take these things from here and nowhere else.

use std::time::{Duration, Instant};

pub(super) use std::sync::atomic::{AtomicBool, AtomicUsize};
pub(super) use std::sync::{Condvar, Mutex, MutexGuard};

pub(super) use rayon_core as rayon;

pub(super) use crate::unwind::lock;

/// How long a thread looks for more work before it sleeps: about what waking it would cost.
const SPIN_TIME: Duration = Duration::from_micros(60);

/// Polls `ready` for a short while, and says whether it became true.
pub(super) fn spin_until(ready: impl Fn() -> bool) -> bool {
    if ready() {
        return true;
    }
    let start = Instant::now();
    while start.elapsed() < SPIN_TIME {
        for _ in 0..64 {
            if ready() {
                return true;
            }
            std::hint::spin_loop();
        }
        // With more threads than cores, the one being waited for may need this core.
        std::thread::yield_now();
    }
    false
}
