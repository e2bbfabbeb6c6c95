//! A query's parallel loops, and the state that their threads can be lent.
#![allow(unsafe_code)]

use crossbeam_utils::CachePadded;

use super::{ChunkIter, Data, Env, Filter, Narrowing, ParallelData, Query, Splitter, View};
use crate::workers::{Workers, vectorised};

/// What a parallel loop lends to its closure: `&mut Commands`, `&mut Scratch<T>`, or a pair.
///
/// # Safety
/// Do not implement it by hand. Lanes for different tasks on different workers must not overlap.
pub unsafe trait WorkerState {
    /// What the closure gets.
    type Item<'a>;
    #[doc(hidden)]
    type Lanes: Copy;
    #[doc(hidden)]
    fn __open(&mut self, tasks: usize, workers: usize) -> Self::Lanes;
    /// # Safety
    /// The lanes are open, and nothing else uses that task's or that worker's for `'a`.
    #[doc(hidden)]
    unsafe fn __lane<'a>(lanes: Self::Lanes, task: usize, worker: usize) -> Self::Item<'a>;
    #[doc(hidden)]
    fn __close(&mut self, _workers: &Workers) {}
}

// SAFETY: there is nothing to overlap.
unsafe impl WorkerState for () {
    type Item<'a> = ();
    type Lanes = ();

    fn __open(&mut self, _: usize, _: usize) {}

    #[inline(always)]
    unsafe fn __lane<'a>((): (), _: usize, _: usize) -> Self::Item<'a> {}
}

// SAFETY: as each member, and they are separate borrows.
unsafe impl<A: WorkerState, B: WorkerState> WorkerState for (A, B) {
    type Item<'a> = (A::Item<'a>, B::Item<'a>);
    type Lanes = (A::Lanes, B::Lanes);

    fn __open(&mut self, tasks: usize, workers: usize) -> Self::Lanes {
        (self.0.__open(tasks, workers), self.1.__open(tasks, workers))
    }

    #[inline(always)]
    unsafe fn __lane<'a>(lanes: Self::Lanes, task: usize, worker: usize) -> Self::Item<'a> {
        // SAFETY: the two members were opened together, and are separate borrows.
        unsafe { (A::__lane(lanes.0, task, worker), B::__lane(lanes.1, task, worker)) }
    }

    fn __close(&mut self, workers: &Workers) {
        self.0.__close(workers);
        self.1.__close(workers);
    }
}

/// One `T` for each thread of a parallel loop. Keep it in a `Local`, so that buffers are reused.
///
/// Which thread meets which entity changes from run to run. To stay deterministic, reset the value
/// for each entity, or combine the values with an operation whose order does not matter.
#[derive(Debug, Default)]
pub struct Scratch<T>(Vec<CachePadded<T>>);

impl<T> Scratch<T> {
    /// Scratch space that makes each thread's value from `Default` when it is first needed.
    pub const fn new() -> Self {
        Self(Vec::new())
    }

    /// The values that the threads have used.
    pub fn iter_mut(&mut self) -> impl Iterator<Item = &mut T> {
        self.0.iter_mut().map(|value| &mut **value)
    }
}

// SAFETY: each worker has a value of its own, which is `Send`.
unsafe impl<T: Default + Send + 'static> WorkerState for &mut Scratch<T> {
    type Item<'a> = &'a mut T;
    type Lanes = *mut CachePadded<T>;

    fn __open(&mut self, _: usize, workers: usize) -> Self::Lanes {
        self.0.resize_with(workers.max(self.0.len()), CachePadded::default);
        self.0.as_mut_ptr()
    }

    #[inline(always)]
    unsafe fn __lane<'a>(lanes: Self::Lanes, _: usize, worker: usize) -> Self::Item<'a> {
        // SAFETY: there is a value for each worker, and this one's is not in use.
        unsafe { &mut *lanes.add(worker) }
    }
}

struct Open<S: WorkerState>(S::Lanes);

// SAFETY: `WorkerState` promises lanes that separate threads can use.
unsafe impl<S: WorkerState> Sync for Open<S> {}

impl<D: Data, F: Filter, N: Narrowing> Query<'_, D, F, N> {
    /// Calls `each` with every item, on all threads. Work too small to be worth sharing stays on
    /// this one.
    #[inline]
    pub fn par_for_each(&mut self, each: impl Fn(D::Item<'_>) + Sync)
    where
        D: ParallelData,
    {
        self.par_for_each_with(
            (),
            #[inline(always)]
            move |item, ()| each(item),
        );
    }

    /// As [`par_for_each`](Self::par_for_each), and lends `state` to the closure. Commands come out
    /// in the order that one thread would have recorded them.
    ///
    /// ```
    /// use mass::prelude::*;
    ///
    /// #[derive(Fragment)]
    /// struct Height(f32);
    ///
    /// #[processor]
    /// fn drown(
    ///     mut all: Query<(Entity, &Height)>,
    ///     mut scratch: Local<Scratch<Vec<f32>>>,
    ///     commands: &mut Commands,
    /// ) {
    ///     let tide = [0.5, 1.0, 0.5];
    ///     all.par_for_each_with((commands, &mut *scratch), |(entity, height), (commands, over)| {
    ///         over.clear();
    ///         over.extend(tide.iter().filter(|&&level| level > height.0));
    ///         if over.len() > 1 { commands.despawn(entity); }
    ///     });
    /// }
    ///
    /// let mut world = World::new();
    /// world.spawn_batch([Height(0.0), Height(0.7)]);
    /// world.run::<drown>(0.1)?;
    /// assert_eq!(world.len(), 1);
    /// # Ok::<(), mass::Error>(())
    /// ```
    pub fn par_for_each_with<S: WorkerState>(
        &mut self,
        mut state: S,
        each: impl Fn(D::Item<'_>, S::Item<'_>) + Sync,
    ) where
        D: ParallelData,
    {
        let View { state: query, workers, tick, .. } = self.view;
        let run = |chunks: ChunkIter<'_>, lanes: &Open<S>, task: usize, worker: usize| {
            let (each, lanes) = (&each, lanes.0);
            // SAFETY: the query's access, borrowed exclusively. Tasks have different rows, and
            // different chunks if a chunk fragment is written; `D` writes nothing else in common.
            vectorised(
                #[inline(always)]
                move || unsafe {
                    chunks.visit::<D, F>(
                        Env::at(tick),
                        Self::PER_ROW,
                        #[inline(always)]
                        |item| each(item, S::__lane(lanes, task, worker)),
                    );
                },
            );
        };

        let threads = workers.threads();
        if threads == 1 {
            run(self.chunk_iter(), &Open(state.__open(1, 1)), 0, 0);
        } else {
            // Read-only queries on several threads may share one splitter.
            let (mut kept, mut fresh) =
                (crate::unwind::try_lock(&query.splitter), Splitter::default());
            let splitter = kept.as_deref_mut().unwrap_or(&mut fresh);
            let tasks = splitter.cut(
                self.chunk_iter(),
                threads,
                const { D::ACCESS.shape().splits_chunks() },
            );
            let (lanes, all) = (Open(state.__open(tasks, threads)), self.chunk_iter().to_share());
            splitter.run(workers, &|task| {
                run(all.over(task.spans), &lanes, task.nth, task.worker);
            });
        }
        state.__close(workers);
    }
}
