//! The queue in which running jobs request threads to help them.
//!
//! A job lives on the stack of its owner, the thread that runs it. The queue points to the job from
//! its first request until the owner finishes it. The owner then removes the request, and waits for
//! the helpers that are still active. A helper only becomes active under the queue's lock, so none
//! can start after that. An owner waits only for threads that are running its work, which is why
//! nested jobs and borrowed pools cannot deadlock.
#![allow(unsafe_code)]

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::{Arc, PoisonError};

use super::sync::{AtomicBool, AtomicUsize, Condvar, Mutex, MutexGuard, lock, rayon, spin_until};
use crate::unwind::FirstPanic;

/// The threads of a host that does not use rayon, such as an engine's job system. See
/// [`SimulationBuilder::task_pool`](crate::SimulationBuilder::task_pool).
pub trait TaskPool: Send + Sync + 'static {
    /// How many of its threads may help the calling one.
    fn helpers(&self) -> usize;

    /// Has the task run on one of those threads, and does not wait for it. The task returns as soon as there is
    /// nothing to help with. Nothing waits for a task that has not started, so a busy pool cannot stall a frame.
    fn spawn(&self, task: Box<dyn FnOnce() + Send>);
}

/// Where the helping threads come from.
pub(super) enum Helpers {
    /// This many threads of our own, each of which calls [`JobQueue::run_worker`].
    Own(usize),
    /// Tasks on this rayon pool, or without one on the caller's current pool.
    Rayon(Option<Arc<rayon::ThreadPool>>),
    Host(Box<dyn TaskPool>),
}

pub(super) struct JobQueue {
    helpers: Helpers,
    state: Mutex<State>,
    /// A copy of `!state.requests.is_empty()`, which spinning threads read without the lock.
    has_requests: AtomicBool,
    worker_wakeup: Condvar,
    owner_wakeup: Condvar,
}

#[derive(Default)]
struct State {
    requests: Vec<Request>,
    sleeping_workers: usize,
    sleeping_owners: usize,
    /// Tasks given to a borrowed pool that have not returned.
    tasks: usize,
    closed: bool,
}

impl State {
    /// The oldest dedicated request, or else the newest of all, which is the most deeply nested.
    fn most_urgent(&self) -> Option<usize> {
        self.requests.iter().position(|it| it.dedicated).or(self.requests.len().checked_sub(1))
    }
}

struct Request {
    job: *const Job<'static>,
    /// How many more threads may take it.
    threads: usize,
    /// The work is long, so the owner of another job must not take it while it waits.
    dedicated: bool,
}

// SAFETY: a job is `Sync`, and its owner removes the request before the job goes out of scope.
unsafe impl Send for Request {}

pub(crate) struct Job<'a> {
    queue: Option<&'a Arc<JobQueue>>,
    help: &'a (dyn Fn(&Job<'_>) + Sync),
    /// How many threads are in `help`.
    active_helpers: AtomicUsize,
    /// Set under the queue's lock once the owner is done, so that a helper cannot request again.
    finished: AtomicBool,
    panic: Mutex<FirstPanic>,
}

static_assertions::assert_impl_all!(Job<'static>: Sync);

impl JobQueue {
    pub fn new(helpers: Helpers) -> Arc<Self> {
        let state = State { requests: Vec::with_capacity(8), ..State::default() };
        Arc::new(Self {
            helpers,
            state: Mutex::new(state),
            has_requests: AtomicBool::new(false),
            worker_wakeup: Condvar::new(),
            owner_wakeup: Condvar::new(),
        })
    }

    /// How many threads could help the calling one.
    #[inline]
    pub fn helpers(&self) -> usize {
        match &self.helpers {
            Helpers::Own(count) => *count,
            Helpers::Host(pool) => pool.helpers(),
            Helpers::Rayon(None) => rayon::current_num_threads() - 1,
            Helpers::Rayon(Some(pool)) => {
                pool.current_num_threads() - usize::from(pool.current_thread_index().is_some())
            }
        }
    }

    /// Makes every call of [`run_worker`](Self::run_worker) return.
    pub fn close(&self) {
        lock(&self.state).closed = true;
        self.worker_wakeup.notify_all();
    }

    /// Takes requests, and sleeps between them, until the queue is closed.
    pub fn run_worker(&self) {
        loop {
            let saw_request = spin_until(|| self.has_requests.load(Relaxed));
            let mut state = lock(&self.state);
            while !saw_request && state.requests.is_empty() && !state.closed {
                state.sleeping_workers += 1;
                state = self.worker_wakeup.wait(state).unwrap_or_else(PoisonError::into_inner);
                state.sleeping_workers -= 1;
                if state.requests.is_empty() {
                    // The request is gone already. Another is likely to follow, so spin again.
                    break;
                }
            }
            if state.closed {
                return;
            }
            if let Some(at) = state.most_urgent() {
                self.take_request(state, at);
            }
        }
    }

    /// Takes requests until there are none. It never sleeps, since the thread is borrowed.
    fn run_task(&self) {
        loop {
            let mut state = lock(&self.state);
            match state.most_urgent() {
                Some(at) => self.take_request(state, at),
                None => return state.tasks -= 1,
            }
        }
    }

    /// Helps the job of the request at that position, with the lock released meanwhile.
    fn take_request(&self, mut state: MutexGuard<'_, State>, at: usize) {
        let job = state.requests[at].job;
        state.requests[at].threads -= 1;
        if state.requests[at].threads == 0 {
            state.requests.remove(at);
            self.has_requests.store(!state.requests.is_empty(), Relaxed);
        }
        // SAFETY: the request was in the queue under this lock, so the job is not finished. Its
        // owner will wait until `active_helpers` falls again, which is the last use of it here.
        let job = unsafe { &*job };
        job.active_helpers.fetch_add(1, Relaxed);
        drop(state);

        let mut panic = FirstPanic::default();
        panic.catch(|| (job.help)(job));
        if panic.happened() {
            lock(&job.panic).merge(panic);
        }
        job.active_helpers.fetch_sub(1, Release);
        self.wake_owners();
    }

    /// An owner checks its condition and falls asleep under the lock, so taking the lock here keeps
    /// the wake-up from falling between the two.
    fn wake_owners(&self) {
        if lock(&self.state).sleeping_owners > 0 {
            self.owner_wakeup.notify_all();
        }
    }

    fn sleep_as_owner<'a>(&self, mut state: MutexGuard<'a, State>) -> MutexGuard<'a, State> {
        state.sleeping_owners += 1;
        state = self.owner_wakeup.wait(state).unwrap_or_else(PoisonError::into_inner);
        state.sleeping_owners -= 1;
        state
    }
}

impl<'a> Job<'a> {
    pub(super) fn run(
        queue: Option<&'a Arc<JobQueue>>,
        help: &'a (dyn Fn(&Job<'_>) + Sync),
        own: impl FnOnce(&Job<'_>),
    ) {
        let (active_helpers, finished) = (AtomicUsize::new(0), AtomicBool::new(false));
        let job = Self { queue, help, active_helpers, finished, panic: Mutex::default() };
        let mut panic = FirstPanic::default();
        panic.catch(|| own(&job));

        if let Some(queue) = queue {
            let mut state = lock(&queue.state);
            job.finished.store(true, Relaxed);
            state.requests.retain(|request| request.job != job.address());
            queue.has_requests.store(!state.requests.is_empty(), Relaxed);
            drop(state);
            let alone = || job.active_helpers.load(Acquire) == 0;
            if !spin_until(alone) {
                let mut state = lock(&queue.state);
                while !alone() {
                    state = queue.sleep_as_owner(state);
                }
            }
        }
        panic.merge(std::mem::take(&mut *lock(&job.panic)));
        panic.resume();
    }

    fn address(&self) -> *const Job<'static> {
        std::ptr::from_ref(self).cast()
    }

    /// Asks for up to `threads` more threads, in place of any earlier request.
    pub fn request_helpers(&self, threads: usize) {
        self.request(threads, false);
    }

    /// Asks for one thread that has no job of its own to return to, ahead of all other requests.
    pub fn request_dedicated_helper(&self) {
        self.request(1, true);
    }

    fn request(&self, threads: usize, dedicated: bool) {
        let Some(queue) = self.queue else { return };
        let helpers = queue.helpers();
        let threads = threads.min(helpers);
        let mut state = lock(&queue.state);
        if threads == 0 || self.finished.load(Relaxed) {
            return;
        }
        match state.requests.iter_mut().find(|request| request.job == self.address()) {
            Some(request) => request.threads = threads,
            None => state.requests.push(Request { job: self.address(), threads, dedicated }),
        }
        queue.has_requests.store(true, Relaxed);
        let (workers, owners) = (state.sleeping_workers, state.sleeping_owners);
        let new_tasks = match queue.helpers {
            Helpers::Own(_) => 0,
            Helpers::Rayon(_) | Helpers::Host(_) => {
                threads.min(helpers.saturating_sub(state.tasks))
            }
        };
        state.tasks += new_tasks;
        drop(state);

        (0..threads.min(workers)).for_each(|_| queue.worker_wakeup.notify_one());
        if owners > 0 {
            queue.owner_wakeup.notify_all();
        }
        for _ in 0..new_tasks {
            let shared = Arc::clone(queue);
            match &queue.helpers {
                Helpers::Rayon(Some(pool)) => pool.spawn(move || shared.run_task()),
                Helpers::Host(pool) => pool.spawn(Box::new(move || shared.run_task())),
                _ => rayon::spawn(move || shared.run_task()),
            }
        }
    }

    /// Has the owner help other jobs until `needed` is set by [`wake_owner`](Self::wake_owner).
    pub fn help_others_until(&self, needed: &AtomicBool) {
        let Some(queue) = self.queue else { return };
        loop {
            spin_until(|| needed.load(Relaxed) || queue.has_requests.load(Relaxed));
            let mut state = lock(&queue.state);
            let other = loop {
                if needed.swap(false, Acquire) {
                    return;
                }
                let suits = |it: &Request| !it.dedicated && it.job != self.address();
                match state.requests.iter().rposition(suits) {
                    Some(at) => break at,
                    None => state = queue.sleep_as_owner(state),
                }
            };
            queue.take_request(state, other);
        }
    }

    /// Makes the owner return from [`help_others_until`](Self::help_others_until).
    pub fn wake_owner(&self, needed: &AtomicBool) {
        needed.store(true, Release);
        if let Some(queue) = self.queue {
            queue.wake_owners();
        }
    }
}
