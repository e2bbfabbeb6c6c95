//! How a processor's function is called for its own entities: in one loop, in pieces on several
//! threads, or for the rows that were signalled.
#![allow(unsafe_code)]

use std::cell::Cell;
use std::sync::Mutex;

use super::Definition;
use super::signature::Call;
use crate::Commands;
use crate::error::BoxedError;
use crate::param::RunContext;
use crate::query::{ChunkIter, Env, QueryState, Span, Splitter, WorkerState};
use crate::requirement::Grain;
use crate::signal::Inbox;
use crate::storage::{Storage, ValueReader};
use crate::unwind::lock;

/// Pointers that are set afresh for each run, and used only by the threads of that run.
pub(super) struct RunPointers<T>(pub T);

// SAFETY: the pointers are not followed outside a run, and the runner stays put during one.
unsafe impl<T> Send for RunPointers<T> {}
// SAFETY: they are set before any thread joins a run, and the rules let several threads into one only
// if all that they lead to may be shared.
unsafe impl<T> Sync for RunPointers<T> {}

/// The failure that one thread would have met first.
#[derive(Default)]
pub(super) struct FirstFailure(Mutex<Option<(usize, BoxedError)>>);

impl FirstFailure {
    #[inline]
    pub fn note(&self, task: usize, failure: Option<BoxedError>) {
        if let Some(failure) = failure {
            let mut first = lock(&self.0);
            if first.as_ref().is_none_or(|(nth, _)| task < *nth) {
                *first = Some((task, failure));
            }
        }
    }

    pub fn take(&self) -> Option<BoxedError> {
        lock(&self.0).take().map(|(_, failure)| failure)
    }
}

/// The loop over a processor's own entities.
pub(crate) struct OwnLoop {
    pub definition: &'static Definition,
    pub grain: Grain,
    pub splits_chunks: bool,
    pub state: QueryState,
    /// The inbox, and the positions of the `Received` parameters among the globals.
    pub inbox: Option<(Box<dyn Inbox>, Vec<usize>)>,
    pub spans: Vec<Span>,
    pub splitter: Splitter,
}

impl OwnLoop {
    /// # Safety
    /// The run holds all the processor's access, and `env` and `pointers` are bound for it.
    #[inline(always)]
    pub unsafe fn run(
        &mut self,
        run: &RunContext<'_>,
        env: Env,
        commands: &mut Commands,
        pointers: &[Cell<*mut u8>],
    ) -> Option<BoxedError> {
        let (storage, kernel) = (run.world().storage(), self.definition.kernel);
        let triggered = self.inbox.is_some();
        if self.grain == Grain::Frame {
            // SAFETY: the rules leave a processor that runs once a frame nothing to fetch in chunks.
            return unsafe { kernel(&Call { chunks: None, env: env.with(commands), triggered }) };
        }
        if self.inbox.as_ref().is_some_and(|(inbox, _)| !inbox.has_unread(run.world())) {
            return None;
        }
        self.state.refresh(storage);
        let reader = run.values();
        self.state.freeze(reader, run.since);
        if self.grain == Grain::Shared || triggered || self.definition.options.parallel {
            // SAFETY: the state is current and frozen, and the bindings are passed on as they are.
            return unsafe { self.run_spans(run, reader, env, commands, pointers) };
        }
        let chunks = Some(ChunkIter::new(reader, &self.state, run.since, None));
        // SAFETY: the state is current, and was bound for the kernel as `env` was.
        unsafe { kernel(&Call { chunks, env: env.with(commands), triggered }) }
    }

    /// Runs a loop that covers only some rows, or that threads may share.
    ///
    /// # Safety
    /// As [`run`](Self::run), and the state is current and frozen.
    unsafe fn run_spans(
        &mut self,
        run: &RunContext<'_>,
        reader: ValueReader<'_>,
        env: Env,
        commands: &mut Commands,
        pointers: &[Cell<*mut u8>],
    ) -> Option<BoxedError> {
        let Self { definition, state, splitter, splits_chunks, .. } = self;
        let (state, kernel) = (&*state, definition.kernel);
        let (triggered, parallel) = (self.inbox.is_some(), definition.options.parallel);
        let threads = if parallel { run.workers.threads() } else { 1 };
        let all = ChunkIter::new(reader, state, run.since, None);
        let entries = all.to_share();
        let mut visit = |spans: Option<&[Span]>| {
            let chunks = spans.map_or(all, |spans| entries.over(spans));
            let mut commands = &mut *commands;
            if threads == 1 {
                let lane = parallel.then(|| commands.__open(1, 1));
                let call = Call { chunks: Some(chunks), env: env.with(commands), triggered };
                // SAFETY: all spans are taken from the state's own chunks. It and `env` were bound for
                // the kernel, whose access the run holds.
                let failure = unsafe { kernel(&call) };
                lane.inspect(|_| commands.__close(run.workers));
                return failure;
            }
            let tasks = splitter.cut(chunks, threads, *splits_chunks);
            let shared = &RunPointers((env, commands.__open(tasks, threads)));
            let first = FirstFailure::default();
            splitter.run(run.workers, &|task| {
                let (env, lanes) = shared.0;
                // SAFETY: the rules allow this processor in parallel. Each task has its own rows and
                // its own commands, and its own chunks if a chunk fragment is written.
                let failure = unsafe {
                    let env = env.with(<&mut Commands>::__lane(lanes, task.nth, task.worker));
                    let chunks = Some(entries.over(task.spans));
                    kernel(&Call { chunks, env, triggered })
                };
                first.note(task.nth, failure);
            });
            commands.__close(run.workers);
            first.take()
        };
        if let Some((inbox, received)) = &mut self.inbox {
            let mut failure = None;
            inbox.deliver(run.world(), &all, &mut |spans, delivery| {
                received.iter().for_each(|&at| pointers[at].set(delivery));
                failure = visit(Some(spans));
            });
            failure
        } else if self.grain == Grain::Shared {
            one_row_of_each_value(reader.storage(), state, all, &mut self.spans);
            visit(Some(&self.spans))
        } else {
            visit(None)
        }
    }
}

/// The first row that has each distinct combination of the query's values, in the order of iteration.
fn one_row_of_each_value(
    storage: &Storage,
    state: &QueryState,
    chunks: ChunkIter<'_>,
    spans: &mut Vec<Span>,
) {
    let values = |span: &Span| state.addresses(storage, *span);
    spans.clear();
    spans.extend(chunks.runs().map(|run| Span { end: run.start + 1, ..run }));
    spans.sort_unstable_by(|a, b| {
        values(a).cmp(values(b)).then((a.entry, a.start).cmp(&(b.entry, b.start)))
    });
    spans.dedup_by(|later, first| values(later).eq(values(first)));
    spans.sort_unstable_by_key(|span| (span.entry, span.start));
}
