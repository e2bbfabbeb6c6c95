//! The threads that help a caller, and the vector instructions that its loops use.

mod queue;
mod simd;
mod sync;
mod timeline;

use std::sync::Arc;
use std::thread::JoinHandle;

pub(crate) use queue::Job;
pub use queue::TaskPool;
use queue::{Helpers, JobQueue};
pub use simd::Simd;
pub(crate) use simd::vectorised;
pub use timeline::{Activity, TimelineSpan};
pub(crate) use timeline::{SpanRecorder, Timeline};

use crate::Error;

/// Work that takes less than this many nanoseconds is done before a woken thread could help.
pub(crate) const WORTH_SHARING_NS: f32 = 50_000.0;

/// As much as a main thread usually has, so that a processor fits on either.
const STACK_BYTES: usize = 8 << 20;

const MAX_THREADS: usize = 1024;

/// The calling thread and whoever helps it. Clones share the helpers.
#[derive(Clone, Default)]
pub struct Workers(Option<Arc<ThreadPool>>);

struct ThreadPool {
    queue: Arc<JobQueue>,
    threads: Vec<JoinHandle<()>>,
    /// Whether it is only what a world has before any simulation gives it threads.
    is_fallback: bool,
}

impl Workers {
    /// The caller and `threads - 1` threads of their own. Unlike tasks on a rayon pool, they are
    /// handed work without an allocation.
    pub fn spawn(threads: usize) -> Result<Self, Error> {
        if !(1..=MAX_THREADS).contains(&threads) {
            let message = format!(
                "`threads({threads})` is out of range; give 1 to {MAX_THREADS}, counting the calling thread"
            );
            return Err(Error::InvalidSetting { message });
        }
        if threads == 1 {
            return Ok(Self(None));
        }
        let mut pool = ThreadPool::new(Helpers::Own(threads - 1), false);
        for nth in 1..threads {
            let queue = Arc::clone(&pool.queue);
            let thread =
                std::thread::Builder::new().name(format!("mass-{nth}")).stack_size(STACK_BYTES);
            pool.threads.push(thread.spawn(move || queue.run_worker()).map_err(|cause| {
                let message = format!("could not start thread {nth} of {threads}: {cause}");
                Error::InvalidSetting { message }
            })?);
        }
        Ok(Self(Some(Arc::new(pool))))
    }

    /// The caller and the threads of `pool`, or without one of the caller's current rayon pool.
    pub fn on_rayon(pool: Option<Arc<rayon_core::ThreadPool>>) -> Self {
        Self(Some(Arc::new(ThreadPool::new(Helpers::Rayon(pool), false))))
    }

    /// The caller and the threads of the host's pool.
    pub fn on_host(pool: Box<dyn TaskPool>) -> Self {
        Self(Some(Arc::new(ThreadPool::new(Helpers::Host(pool), false))))
    }

    /// The caller's current rayon pool, for the calls that say that they use threads.
    pub fn fallback() -> Self {
        Self(Some(Arc::new(ThreadPool::new(Helpers::Rayon(None), true))))
    }

    /// Whether there is never a helper.
    pub fn is_alone(&self) -> bool {
        self.0.is_none()
    }

    /// Whether the user has chosen more than one thread. Mass must not start rayon's global pool unasked,
    /// since the host may want to configure it later.
    pub fn has_chosen_helpers(&self) -> bool {
        self.0.as_ref().is_some_and(|pool| !pool.is_fallback) && self.threads() > 1
    }

    /// How many threads may work on one job, the caller included.
    #[inline]
    pub fn threads(&self) -> usize {
        self.0.as_ref().map_or(1, |pool| pool.queue.helpers() + 1)
    }

    /// Runs `own` on this thread. While it runs, each helper that is requested on the job may be
    /// another thread that calls `help`. Waits for those calls, and raises the first panic.
    ///
    /// Nothing waits for a helper that has not started, so `own` must be able to finish alone.
    pub(crate) fn share(&self, help: &(dyn Fn(&Job<'_>) + Sync), own: impl FnOnce(&Job<'_>)) {
        Job::run(self.0.as_ref().map(|pool| &pool.queue), help, own);
    }
}

impl ThreadPool {
    fn new(helpers: Helpers, is_fallback: bool) -> Self {
        Self { queue: JobQueue::new(helpers), threads: Vec::new(), is_fallback }
    }
}

impl Drop for ThreadPool {
    fn drop(&mut self) {
        self.queue.close();
        for thread in self.threads.drain(..) {
            // A helper catches every panic of its jobs, so there is none to pass on.
            let _ = thread.join();
        }
    }
}
