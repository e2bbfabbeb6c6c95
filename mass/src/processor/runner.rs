//! A processor with its state: binding its parameters, and choosing how to run its loop.
#![allow(unsafe_code)]

use std::cell::Cell;
use std::sync::Mutex;

use super::Definition;
use super::signature::Call;
use crate::change::{ExclusiveCell, WorldCell, Written};
use crate::error::BoxedError;
use crate::meta::{Kind, ThreadSafety, TypeInfo};
use crate::param::{AnyState, QueryParamState, RunContext};
use crate::query::{ChunkIter, Chunks, Env, QueryState, Span, Splitter, WorkerState};
use crate::requirement::{Access, Grain, OWN, Requirement, Usage};
use crate::signal::Inbox;
use crate::storage::{ChunkId, Rows, Tick, ValueReader};
use crate::unwind::lock;
use crate::workers::Workers;
use crate::{Commands, Entity, Error, World};

/// A parameter that does not come from a chunk.
enum Global {
    Subsystem { info: &'static TypeInfo, optional: bool },
    State(Box<dyn AnyState>),
    Received,
}

/// Pointers that are set afresh for each run, and used only by the threads of that run.
struct RunPointers<T>(T);

// SAFETY: the pointers are not followed outside a run, and the runner stays put during one.
unsafe impl<T> Send for RunPointers<T> {}
// SAFETY: they are set before any thread joins a run, and the rules let several threads into one only
// if all that they lead to may be shared.
unsafe impl<T> Sync for RunPointers<T> {}

pub(crate) struct Runner {
    pub definition: &'static Definition,
    pub requirements: Vec<Requirement>,
    pub commands: Commands,
    /// Whether it takes `&mut World`.
    pub exclusive: bool,
    /// Whether it must run on the thread that calls `tick`.
    pub on_caller: bool,
    globals: Vec<Global>,
    /// Where each global is during a run.
    pointers: RunPointers<Vec<Cell<*mut u8>>>,
    has_states: bool,
    own: OwnLoop,
    /// The fragments that it writes, and whether only those of its own entities.
    written: Vec<(&'static TypeInfo, bool)>,
    writes_primary: bool,
    /// The fragments whose indexes it takes.
    looked_up: Vec<&'static TypeInfo>,
    /// The id of the world that it is attached to, or zero.
    world: u64,
    since: Tick,
}

/// The loop over a processor's own entities.
struct OwnLoop {
    definition: &'static Definition,
    grain: Grain,
    splits_chunks: bool,
    state: QueryState,
    /// The inbox, and the positions of the `Received` parameters among the globals.
    inbox: Option<(Box<dyn Inbox>, Vec<usize>)>,
    spans: Vec<Span>,
    splitter: Splitter,
}

impl Runner {
    pub fn new(definition: &'static Definition) -> Result<Self, Error> {
        let requirements =
            definition.requirements.checked(definition.setting((definition.label.path)()))?;
        let global = |r: &Requirement| match *r.source {
            Access::Data { info, optional, .. } if !info.kind.is_on_entity() => {
                Some(Global::Subsystem { info, optional })
            }
            Access::Query(_) => {
                let state = QueryState::new(&requirements, r.scope, true);
                Some(Global::State(Box::new(QueryParamState(state))))
            }
            Access::State(state) => {
                Some(Global::State(*(state.make)().downcast().expect("`make_state` has made it")))
            }
            Access::Received(_) => Some(Global::Received),
            _ => None,
        };
        let globals: Vec<Global> = requirements.iter().filter_map(global).collect();
        let mut written: Vec<(&'static TypeInfo, bool)> = Vec::new();
        for r in requirements.iter().filter(|r| r.usage == Usage::Write) {
            let Some(info) = r.info.filter(|info| info.kind == Kind::Fragment) else { continue };
            match written.iter_mut().find(|(other, _)| *other == info) {
                Some((_, only_own)) => *only_own &= r.scope == OWN,
                None => written.push((info, r.scope == OWN)),
            }
        }
        let looked_up = |r: &Requirement| match *r.source {
            Access::Uses(info, Usage::Watch) => Some(info),
            _ => None,
        };
        let received = (0..globals.len()).filter(|&at| matches!(globals[at], Global::Received));
        let grain = definition.requirements.grain();
        let on_game_thread =
            |info: &TypeInfo| info.kind == Kind::Subsystem(ThreadSafety::GameThread);
        Ok(Self {
            definition,
            commands: Commands::new(),
            exclusive: requirements.iter().any(|r| matches!(r.source, Access::World)),
            on_caller: definition.options.game_thread
                || requirements.iter().any(|r| r.info.is_some_and(on_game_thread)),
            own: OwnLoop {
                definition,
                grain,
                splits_chunks: grain == Grain::Entity
                    && definition.requirements.chain.shape().splits_chunks(),
                state: QueryState::new(&requirements, OWN, definition.trigger.is_some()),
                inbox: definition.trigger.map(|trigger| ((trigger.make)(), received.collect())),
                spans: Vec::new(),
                splitter: Splitter::default(),
            },
            pointers: RunPointers(vec![Cell::new(std::ptr::null_mut()); globals.len()]),
            has_states: globals.iter().any(|global| matches!(global, Global::State(_))),
            globals,
            writes_primary: written.iter().any(|(info, _)| info.declaration.has_primary),
            written,
            looked_up: requirements.iter().filter_map(looked_up).collect(),
            world: 0,
            since: 0,
            requirements,
        })
    }

    /// Fails, changing nothing, if it uses a type that is limited to other contexts.
    pub fn attach(&mut self, world: &mut World) -> Result<(), Error> {
        if self.world == world.id() {
            return Ok(());
        }
        let mut types = self.requirements.iter().filter_map(|requirement| requirement.info);
        types.clone().try_for_each(|info| world.check_context(info))?;
        self.world = 0;
        types.try_for_each(|info| world.register_type(info))?;
        if self.requirements.iter().any(|requirement| requirement.usage == Usage::Watch) {
            world.storage.watch();
        }
        self.own.state.reset();
        for global in &mut self.globals {
            if let Global::State(state) = global {
                state.attach(world);
            }
        }
        if let Some((inbox, _)) = &mut self.own.inbox {
            inbox.attach(world);
        }
        (self.world, self.since) = (world.id(), 0);
        Ok(())
    }

    /// Runs it with nothing beside it. Faults go to the world.
    #[inline]
    pub fn run_alone(&mut self, world: &mut World, workers: &Workers, tick: Tick) {
        assert!(self.world == world.id(), "a runner is attached before it runs");
        if self.exclusive {
            return self.run_exclusive(world, workers);
        }
        let world = *world.exclusive();
        // SAFETY: it is attached and not exclusive, and the world is borrowed mutably.
        unsafe { self.run(world, workers, tick, &mut |error| world.report(error)) }
    }

    fn run_exclusive(&mut self, world: &mut World, workers: &Workers) {
        let (definition, time, pointer) = (self.definition, world.time, std::ptr::from_mut(world));
        let name = || definition.stable_name();
        // SAFETY: the pointer is that of the mutable borrow. An exclusive run's context lends the
        // world to no parameter, so this cell is not used once the kernel has `&mut World`.
        let run = RunContext::new((unsafe { &*pointer }.cell(), true), workers, (0, 0), &name);
        let call = |_: &mut OwnLoop, env: Env, _: &mut Commands, _: &[Cell<*mut u8>]| {
            let env = Env { time: &raw const time, world: pointer.cast(), ..env };
            // SAFETY: the rules allow nothing beside `&mut World` that points into the world.
            unsafe { (definition.kernel)(&Call { chunks: None, env, triggered: false }) }
        };
        // SAFETY: it is attached, and the world is borrowed mutably.
        if let Err(error) = unsafe { self.bind(&run, None, call) } {
            world.report(error);
        }
    }

    /// # Safety
    /// It is attached to the world and not exclusive. The cell comes from a mutable borrow, nothing
    /// that conflicts with it is running, and `tick` is later than that of every write that it could see.
    #[inline]
    pub unsafe fn run(
        &mut self,
        world: WorldCell<'_>,
        workers: &Workers,
        tick: Tick,
        report: &mut dyn FnMut(Error),
    ) {
        let definition = self.definition;
        let name = || definition.stable_name();
        let run = RunContext::new((world, false), workers, (tick, self.since), &name);
        // SAFETY: the run holds all its access, and `bind` gives the loop its own bindings.
        let result = unsafe {
            self.bind(
                &run,
                None,
                #[inline(always)]
                |own, env, commands, pointers| own.run(&run, env, commands, pointers),
            )
        };
        if let Err(error) = result {
            report(error);
        }
        if self.writes_primary {
            // SAFETY: only fragments with a primary index are read, which the run has written, and
            // no filter lets another user of such a type run beside a writer.
            let values = unsafe { ValueReader::new(world.storage()) };
            let primary = self.written.iter().filter(|(info, _)| info.declaration.has_primary);
            for watch in primary.filter_map(|(info, _)| world.watchers().of(info)) {
                watch.check(values, Some(tick), report);
            }
        }
    }

    /// Runs an observer on rows of a chunk, if that matches.
    pub fn run_on(
        &mut self,
        world: &mut ExclusiveCell<'_>,
        chunk: ChunkId,
        rows: Rows<'_>,
    ) -> Result<(), Error> {
        assert!(self.world == world.id() && !self.exclusive);
        let (definition, storage) = (self.definition, world.storage());
        let state = &mut self.own.state;
        if !state.focus(storage, chunk) || !state.passes(world.reader(), 0, self.since) {
            return Ok(());
        }
        let entities = storage.chunk(chunk).entities();
        self.own.spans.clear();
        for range in rows.ranges().filter(|range| !range.is_empty()) {
            assert!(range.end as usize <= entities.len(), "the rows are not in the chunk");
            self.own.spans.push(Span::new(0, range.start, range.end - range.start));
        }
        let (name, ticks) = (|| definition.stable_name(), (storage.take_ticks(1), self.since));
        let run = RunContext::new((**world, false), world.workers(), ticks, &name);
        let call = |own: &mut OwnLoop, env: Env, commands: &mut Commands, _: &[Cell<*mut u8>]| {
            let chunks = Some(Chunks::new(world.reader(), &own.state).over(&own.spans));
            // SAFETY: the spans are rows of the state's one entry, which was bound for the kernel.
            unsafe {
                (definition.kernel)(&Call { chunks, env: env.with(commands), triggered: true })
            }
        };
        // SAFETY: it is attached, and the exclusive cell is borrowed mutably.
        unsafe { self.bind(&run, Some(entities), call) }
    }

    /// Sets the globals, tells the watchers, and calls `body`, whose failure becomes the run's. Once
    /// `body` starts, the run counts as made. An observer passes the entities of its chunk.
    ///
    /// # Safety
    /// It is attached to the run's world, and the run holds all its access.
    #[inline(always)]
    unsafe fn bind(
        &mut self,
        run: &RunContext<'_>,
        observed: Option<&[Entity]>,
        mut body: impl FnMut(&mut OwnLoop, Env, &mut Commands, &[Cell<*mut u8>]) -> Option<BoxedError>,
    ) -> Result<(), Error> {
        // The subsystems go first, so that no state consumes anything for a run that is refused.
        if !self.globals.is_empty() {
            run.peek(|world| self.find_subsystems(world))?;
        }
        if !self.exclusive && !run.world().watchers().is_empty() {
            // SAFETY: two kinds of fragment are read, before the run writes. It watches those that it
            // looks up on every entity, and no filter lets another user of a primary index run
            // beside a writer.
            self.tell_watchers(run, unsafe { ValueReader::new(run.world().storage()) }, observed);
        }
        let Self { globals, pointers, own, commands, since, .. } = self;
        let (pointers, mut failure) = (&pointers.0[..], None);
        let env = run.peek(|world| Env {
            globals: pointers.as_ptr().cast(),
            time: world.time(),
            ..Env::at(world.storage().stamp(run.tick))
        });
        if self.has_states {
            let mut start = || {
                *since = run.tick;
                failure = body(own, env, commands, pointers);
            };
            // SAFETY: the states were attached with the runner, and the run holds their access.
            unsafe { lend_states(globals, pointers, run, &mut start) };
        } else {
            *since = run.tick;
            failure = body(own, env, commands, pointers);
        }
        failure.map_or(Ok(()), |source| {
            Err(Error::Failed { processor: self.definition.label.name(), source })
        })
    }

    fn find_subsystems(&self, world: WorldCell<'_>) -> Result<(), Error> {
        for (global, pointer) in self.globals.iter().zip(&self.pointers.0) {
            if let Global::Subsystem { info, optional } = *global {
                pointer.set(world.find_subsystem(info)?);
                if pointer.get().is_null() && !optional {
                    return Err(Error::MissingSubsystem {
                        processor: self.definition.label.name(),
                        subsystem: info.name(),
                    });
                }
            }
        }
        Ok(())
    }

    /// Brings the indexes that it takes up to date, and announces what it is about to write.
    fn tell_watchers(
        &self,
        run: &RunContext<'_>,
        values: ValueReader<'_>,
        observed: Option<&[Entity]>,
    ) {
        let (watchers, until) = (run.world().watchers(), Some(run.tick - 1));
        for watch in self.looked_up.iter().filter_map(|info| watchers.of(info)) {
            watch.catch_up(values, until);
        }
        for &(info, only_own) in &self.written {
            let Some(entities) = observed else {
                let earlier = info.declaration.has_primary.then_some((values, until));
                watchers.about_to_write(info, Written::Columns, earlier);
                continue;
            };
            // An observer's own rows are few, so they are named one by one.
            for span in &self.own.spans {
                let own = &entities[span.start as usize..span.end as usize];
                watchers.about_to_write(info, Written::Entities(own), None);
            }
            if !only_own {
                watchers.about_to_write(info, Written::Columns, None);
            }
        }
    }
}

/// Has each state lend its view, and calls `body` while they all do.
///
/// # Safety
/// As [`AnyState::lend`], for each of the states.
unsafe fn lend_states(
    globals: &mut [Global],
    pointers: &[Cell<*mut u8>],
    run: &RunContext<'_>,
    body: &mut dyn FnMut(),
) {
    let at = globals.iter().position(|global| matches!(global, Global::State(_)));
    let Some((at, [Global::State(state), rest @ ..])) = at.map(|at| (at, &mut globals[at..]))
    else {
        return body();
    };
    // SAFETY: what holds for all the states holds for this one, and for the rest.
    unsafe {
        state.lend(run, &mut |view| {
            pointers[at].set(view);
            lend_states(rest, &pointers[at + 1..], run, body);
        });
    }
}

impl OwnLoop {
    /// # Safety
    /// The run holds all the processor's access, and `env` and `pointers` are bound for it.
    #[inline(always)]
    unsafe fn run(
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
        self.state.refresh(storage);
        // SAFETY: only the watched types are read, to freeze the state. The run holds them, and has
        // not started to write.
        let reader = unsafe { ValueReader::new(storage) };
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
                lane.inspect(|_| commands.__close());
                return failure;
            }
            let tasks = splitter.cut(chunks, threads, *splits_chunks);
            let shared = &RunPointers((env, commands.__open(tasks, threads)));
            let first = Mutex::new(None::<(usize, BoxedError)>);
            splitter.run(run.workers, &|task| {
                let (env, lanes) = shared.0;
                // SAFETY: the rules allow this processor in parallel. Each task has its own rows and
                // its own commands, and its own chunks if a chunk fragment is written.
                let failure = unsafe {
                    let env = env.with(<&mut Commands>::__lane(lanes, task.nth, task.worker));
                    let chunks = Some(entries.over(task.spans));
                    kernel(&Call { chunks, env, triggered })
                };
                if let Some(failure) = failure {
                    let mut first = lock(&first);
                    if first.as_ref().is_none_or(|(nth, _)| task.nth < *nth) {
                        *first = Some((task.nth, failure));
                    }
                }
            });
            commands.__close();
            lock(&first).take().map(|(_, failure)| failure)
        };
        if let Some((inbox, received)) = &mut self.inbox {
            let mut failure = None;
            inbox.deliver(run.world(), &all, &mut |spans, delivery| {
                received.iter().for_each(|&at| pointers[at].set(delivery));
                failure = visit(Some(spans));
            });
            failure
        } else if self.grain == Grain::Shared {
            one_row_of_each_value(state, all, &mut self.spans);
            visit(Some(&self.spans))
        } else {
            visit(None)
        }
    }
}

#[cfg(feature = "serde")]
impl Runner {
    /// Its state, in the order of its parameters; only the `Local`s if it is attached elsewhere.
    pub fn saved_states(&mut self, world: &World) -> Vec<crate::param::SavedState<'_>> {
        let states = self.globals.iter_mut().filter_map(|global| match global {
            Global::State(state) => state.saved(),
            _ => None,
        });
        let all = states.chain(self.own.inbox.as_mut().and_then(|(inbox, _)| inbox.saved()));
        let attached = self.world == world.id();
        all.filter(|state| attached || matches!(state, crate::param::SavedState::Local(_)))
            .collect()
    }

    pub fn last_run_in(&self, world: &World) -> Tick {
        if self.world == world.id() { self.since } else { 0 }
    }

    pub fn set_last_run(&mut self, tick: Tick) {
        self.since = tick;
    }
}

/// The first row that has each distinct combination of the query's values, in the order of iteration.
fn one_row_of_each_value(state: &QueryState, chunks: ChunkIter<'_>, spans: &mut Vec<Span>) {
    let values = |span: &Span| state.addresses(span.entry as usize);
    spans.clear();
    spans.extend(chunks.map(|span| Span::new(span.entry as usize, 0, 1)));
    spans.sort_unstable_by(|a, b| values(a).cmp(values(b)).then(a.entry.cmp(&b.entry)));
    spans.dedup_by(|later, first| values(later).eq(values(first)));
    spans.sort_unstable_by_key(|span| span.entry);
}
