//! The simulation's threads, for work that is not a loop over entities.

use std::fmt;
use std::sync::Mutex;

use super::{ParamState, RunContext, state_param};
use crate::unwind::lock;
use crate::workers::{SpanRecorder, Workers};

/// A parameter that shares a few large jobs among the threads, such as one search for each goal.
///
/// ```
/// use mass::{Threads, prelude::*};
///
/// #[derive(Subsystem)]
/// struct Decks(Vec<Vec<u32>>);
///
/// #[processor]
/// fn sort_decks(decks: &mut Decks, threads: Threads) {
///     threads.for_each(&mut decks.0, |deck| deck.sort());
/// }
///
/// let mut world = World::new();
/// world.insert_subsystem(Decks(vec![vec![2, 1], vec![4, 3]]));
/// world.run::<sort_decks>(0.1)?;
/// assert_eq!(world.subsystem::<Decks>().unwrap().0, [[1, 2], [3, 4]]);
/// # Ok::<(), mass::Error>(())
/// ```
#[derive(Clone, Copy)]
pub struct Threads<'a>(&'a Workers);

impl Threads<'_> {
    /// Calls `each` once with every job, and returns when all are done. Which thread takes which job
    /// changes from run to run, so a job should write only to itself. Taking a job costs a lock, so
    /// give each some microseconds of work.
    pub fn for_each<T: Send>(self, jobs: &mut [T], each: impl Fn(&mut T) + Sync) {
        let helpers = jobs.len().min(self.0.threads()).saturating_sub(1);
        let jobs = Mutex::new(jobs.iter_mut());
        self.share(helpers, &|| std::iter::from_fn(|| lock(&jobs).next()).for_each(&each));
    }

    fn share(self, helpers: usize, work: &(dyn Fn() + Sync)) {
        if helpers == 0 {
            return work();
        }
        let recorder = SpanRecorder::of_helpers();
        let help = || {
            let _span = recorder.as_ref().map(SpanRecorder::enter);
            work();
        };
        self.0.share(&|_| help(), |job| {
            job.request_helpers(helpers);
            work();
        });
    }
}

impl fmt::Debug for Threads<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Threads").finish_non_exhaustive()
    }
}

#[derive(Default)]
struct ThreadsState;

impl ParamState for ThreadsState {
    type View<'a> = &'a Workers;

    fn prepare<'a>(&'a mut self, run: &RunContext<'a>) -> &'a Workers {
        run.workers
    }
}

state_param! {
    [] Threads<'_> => Threads<'a>, ThreadsState, |&workers| Threads(workers),
    name: "`Threads`", shareable: false
}
