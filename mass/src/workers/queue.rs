//! The board on which running jobs ask for help.
//!
//! A job lives on its owner's stack. The board points to it from its first offer until the owner
//! withdraws it, and the owner then waits for every helper that is inside. Helpers enter only under
//! the board's lock, so none can enter after the withdrawal. An owner waits only for threads that
//! are running its work, which is why nested jobs and borrowed pools cannot deadlock.

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use crate::unwind::{FirstPanic, lock};

/// How long a thread looks for more work before it sleeps: about what waking it would cost.
const PATIENCE: Duration = Duration::from_micros(60);

pub(super) enum Helpers {
    Own(usize),
    Rayon(Option<Arc<rayon_core::ThreadPool>>),
}

pub(super) struct Board {
    helpers: Helpers,
    state: Mutex<State>,
    /// Whether `state.offers` has any, for threads that spin.
    wanted: AtomicBool,
    helper_wakes: Condvar,
    owner_wakes: Condvar,
}

#[derive(Default)]
struct State {
    offers: Vec<Offer>,
    sleeping_helpers: usize,
    sleeping_owners: usize,
    /// Tasks given to a rayon pool that have not returned.
    borrowed: usize,
    closed: bool,
}

impl State {
    fn most_urgent(&self) -> Option<usize> {
        self.offers.iter().position(|offer| !offer.for_owners).or(self.offers.len().checked_sub(1))
    }
}

struct Offer {
    job: *const Job<'static>,
    tickets: usize,
    /// Whether the owners of other jobs may take it while they wait.
    for_owners: bool,
}

// SAFETY: a job is `Sync`, and outlives its offer.
unsafe impl Send for Offer {}

pub(crate) struct Job<'a> {
    board: Option<&'a Arc<Board>>,
    help: &'a (dyn Fn(&Job<'_>) + Sync),
    inside: AtomicUsize,
    /// Set under the board's lock.
    withdrawn: AtomicBool,
    panic: Mutex<FirstPanic>,
}

static_assertions::assert_impl_all!(Job<'static>: Sync);

fn spin_until(ready: impl Fn() -> bool) -> bool {
    if ready() {
        return true;
    }
    let start = Instant::now();
    while start.elapsed() < PATIENCE {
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

impl Board {
    pub fn new(helpers: Helpers) -> Arc<Self> {
        let state = State { offers: Vec::with_capacity(8), ..State::default() };
        Arc::new(Self {
            helpers,
            state: Mutex::new(state),
            wanted: AtomicBool::new(false),
            helper_wakes: Condvar::new(),
            owner_wakes: Condvar::new(),
        })
    }

    #[inline]
    pub fn helpers(&self) -> usize {
        match &self.helpers {
            Helpers::Own(count) => *count,
            Helpers::Rayon(None) => rayon_core::current_num_threads() - 1,
            Helpers::Rayon(Some(pool)) => {
                pool.current_num_threads() - usize::from(pool.current_thread_index().is_some())
            }
        }
    }

    pub fn close(&self) {
        lock(&self.state).closed = true;
        self.helper_wakes.notify_all();
    }

    /// The life of a helper thread of our own.
    pub fn serve(&self) {
        loop {
            let wanted = spin_until(|| self.wanted.load(Relaxed));
            let mut state = lock(&self.state);
            while !wanted && state.offers.is_empty() && !state.closed {
                state.sleeping_helpers += 1;
                state = self.helper_wakes.wait(state).unwrap_or_else(PoisonError::into_inner);
                state.sleeping_helpers -= 1;
                if state.offers.is_empty() {
                    // Too late for this job, but the next is likely to follow at once.
                    break;
                }
            }
            if state.closed {
                return;
            }
            if let Some(at) = state.most_urgent() {
                self.help(state, at);
            }
        }
    }

    /// The life of a task on a rayon pool.
    fn visit(&self) {
        loop {
            let mut state = lock(&self.state);
            match state.most_urgent() {
                Some(at) => self.help(state, at),
                None => return state.borrowed -= 1,
            }
        }
    }

    fn help(&self, mut state: MutexGuard<'_, State>, at: usize) {
        let job = state.offers[at].job;
        state.offers[at].tickets -= 1;
        if state.offers[at].tickets == 0 {
            state.offers.remove(at);
            self.wanted.store(!state.offers.is_empty(), Relaxed);
        }
        // SAFETY: the job was on offer under this lock, so it is not withdrawn, and its owner will
        // wait until `inside` falls again, which is the last use of it here.
        let job = unsafe { &*job };
        job.inside.fetch_add(1, Relaxed);
        drop(state);

        let mut panic = FirstPanic::default();
        panic.catch(|| (job.help)(job));
        if panic.happened() {
            lock(&job.panic).merge(panic);
        }
        job.inside.fetch_sub(1, Release);
        self.wake_owners();
    }

    fn wake_owners(&self) {
        if lock(&self.state).sleeping_owners > 0 {
            self.owner_wakes.notify_all();
        }
    }

    fn sleep_as_owner<'a>(&self, mut state: MutexGuard<'a, State>) -> MutexGuard<'a, State> {
        state.sleeping_owners += 1;
        state = self.owner_wakes.wait(state).unwrap_or_else(PoisonError::into_inner);
        state.sleeping_owners -= 1;
        state
    }
}

impl<'a> Job<'a> {
    pub(super) fn run(
        board: Option<&'a Arc<Board>>,
        help: &'a (dyn Fn(&Job<'_>) + Sync),
        own: impl FnOnce(&Job<'_>),
    ) {
        let (inside, withdrawn) = (AtomicUsize::new(0), AtomicBool::new(false));
        let job = Self { board, help, inside, withdrawn, panic: Mutex::default() };
        let mut panic = FirstPanic::default();
        panic.catch(|| own(&job));

        if let Some(board) = board {
            let mut state = lock(&board.state);
            job.withdrawn.store(true, Relaxed);
            state.offers.retain(|offer| offer.job != job.address());
            board.wanted.store(!state.offers.is_empty(), Relaxed);
            drop(state);
            let alone = || job.inside.load(Acquire) == 0;
            if !spin_until(alone) {
                let mut state = lock(&board.state);
                while !alone() {
                    state = board.sleep_as_owner(state);
                }
            }
        }
        panic.merge(std::mem::take(&mut *lock(&job.panic)));
        panic.resume();
    }

    fn address(&self) -> *const Job<'static> {
        std::ptr::from_ref(self).cast()
    }

    /// Asks for up to `tickets` more threads, in place of any earlier request.
    pub fn offer(&self, tickets: usize) {
        self.offer_to(tickets, true);
    }

    /// Asks for one thread that has nothing else to come back to, ahead of all other requests.
    pub fn offer_long(&self) {
        self.offer_to(1, false);
    }

    fn offer_to(&self, tickets: usize, for_owners: bool) {
        let Some(board) = self.board else { return };
        let helpers = board.helpers();
        let tickets = tickets.min(helpers);
        let mut state = lock(&board.state);
        if tickets == 0 || self.withdrawn.load(Relaxed) {
            return;
        }
        match state.offers.iter_mut().find(|offer| offer.job == self.address()) {
            Some(offer) => offer.tickets = tickets,
            None => state.offers.push(Offer { job: self.address(), tickets, for_owners }),
        }
        board.wanted.store(true, Relaxed);
        let (sleepers, owners) = (state.sleeping_helpers, state.sleeping_owners);
        let borrow = match board.helpers {
            Helpers::Own(_) => 0,
            Helpers::Rayon(_) => tickets.min(helpers.saturating_sub(state.borrowed)),
        };
        state.borrowed += borrow;
        drop(state);

        (0..tickets.min(sleepers)).for_each(|_| board.helper_wakes.notify_one());
        if owners > 0 {
            board.owner_wakes.notify_all();
        }
        for _ in 0..borrow {
            let visitor = Arc::clone(board);
            match &board.helpers {
                Helpers::Rayon(Some(pool)) => pool.spawn(move || visitor.visit()),
                _ => rayon_core::spawn(move || visitor.visit()),
            }
        }
    }

    /// Has the owner help other jobs until `needed` is set by [`call_owner`](Self::call_owner).
    pub fn help_others_until(&self, needed: &AtomicBool) {
        let Some(board) = self.board else { return };
        loop {
            spin_until(|| needed.load(Relaxed) || board.wanted.load(Relaxed));
            let mut state = lock(&board.state);
            let other = loop {
                if needed.swap(false, Acquire) {
                    return;
                }
                match state
                    .offers
                    .iter()
                    .rposition(|offer| offer.for_owners && offer.job != self.address())
                {
                    Some(at) => break at,
                    None => state = board.sleep_as_owner(state),
                }
            };
            board.help(state, other);
        }
    }

    pub fn call_owner(&self, needed: &AtomicBool) {
        needed.store(true, Release);
        if let Some(board) = self.board {
            board.wake_owners();
        }
    }
}
