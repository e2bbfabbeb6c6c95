//! The simulation's threads, for work that is not a loop over entities.

use std::fmt;
use std::sync::Mutex;

use super::{ParamState, RunContext, state_param};
use crate::World;
use crate::unwind::lock;
use crate::workers::{SpanRecorder, Workers, vectorised};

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
    /// How many there are, the caller's included.
    pub fn count(self) -> usize {
        self.0.threads()
    }

    /// Calls `each` once with every job, and returns when all are done. Which thread takes which job
    /// changes from run to run, so a job should write only to itself. Taking a job costs a lock, so
    /// give each some microseconds of work.
    ///
    /// A closure that is marked `#[inline(always)]` gets the [widest vectors](crate::Simd).
    pub fn for_each<J>(
        self,
        jobs: impl IntoIterator<Item = J, IntoIter: Send>,
        each: impl Fn(J) + Sync,
    ) {
        let jobs = jobs.into_iter().fuse();
        let most = jobs.size_hint().1.unwrap_or(usize::MAX);
        let jobs = Mutex::new(jobs);
        self.share(most.min(self.0.threads()).saturating_sub(1), &|| {
            for job in std::iter::from_fn(|| lock(&jobs).next()) {
                vectorised(
                    #[inline(always)]
                    || each(job),
                );
            }
        });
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

impl World {
    /// The threads that its parallel loops use, for a host's own jobs between frames.
    pub fn threads(&self) -> Threads<'_> {
        Threads(&self.workers)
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
