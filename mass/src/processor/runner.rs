//! A processor with its state: binding its parameters for each run.
#![allow(unsafe_code)]

use std::cell::Cell;

use super::Definition;
use super::own_loop::{OwnLoop, RunPointers};
use super::signature::Call;
use crate::change::{ExclusiveCell, WorldCell, Written};
use crate::error::BoxedError;
use crate::meta::{Kind, ThreadSafety, TypeInfo};
use crate::param::{AnyState, QueryParamState, RunContext};
use crate::query::{ChunkIter, Chunks, Env, QueryState, Span, Splitter};
use crate::requirement::{Access, Grain, OWN, Requirement, Usage};
use crate::storage::{ChunkId, Rows, Tick, ValueReader};
use crate::workers::Workers;
use crate::{Commands, Entity, Error, World};

/// A parameter that does not come from a chunk.
enum Global {
    Subsystem { info: &'static TypeInfo, optional: bool },
    State(Box<dyn AnyState>),
    Received,
}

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
    /// Whether it is one loop over chunks that needs nothing else. Many tiny processors spend most of their
    /// time on being started.
    is_bare: bool,
    pub own: OwnLoop,
    /// The fragments that it writes, and whether only those of its own entities.
    written: Vec<(&'static TypeInfo, bool)>,
    /// Whether one of them is compared as soon as it has been written.
    writes_compared: bool,
    pub changes_simulation: bool,
    /// The fragments whose watchers must be up to date when it starts: those whose indexes it takes, and
    /// the tracked ones whose changes it asks for or makes.
    looked_up: Vec<&'static TypeInfo>,
    /// The id of the world that it is attached to, or zero.
    world: u64,
    since: Tick,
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
            _ => r
                .info
                .filter(|info| info.is_tracked() && matches!(r.usage, Usage::Watch | Usage::Write)),
        };
        let received = (0..globals.len()).filter(|&at| matches!(globals[at], Global::Received));
        let grain = definition.requirements.grain();
        let on_game_thread =
            |info: &TypeInfo| info.kind == Kind::Subsystem(ThreadSafety::GameThread);
        let is_on_rows =
            matches!(grain, Grain::Entity | Grain::Chunk) && definition.trigger.is_none();
        let watches = requirements.iter().any(|it| it.usage == Usage::Watch);
        Ok(Self {
            definition,
            is_bare: is_on_rows && globals.is_empty() && !watches && !definition.options.parallel,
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
            writes_compared: written.iter().any(|(info, _)| info.is_compared()),
            changes_simulation: requirements.iter().any(Requirement::changes_simulation),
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
        for flipped in self.requirements.iter().filter(|it| matches!(it.source, Access::Toggle(_)))
        {
            let toggle = flipped.info.and_then(|info| world.storage.toggle_for(info));
            world.storage.note_toggle_writer(toggle.expect("the rules allow only a toggle"));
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

    /// Frees its buffers and cached matches.
    pub fn shrink(&mut self) {
        self.commands.shrink();
        self.own.state.shrink();
        (self.own.spans, self.own.splitter) = Default::default();
        self.own.inbox.iter_mut().for_each(|(inbox, _)| inbox.shrink());
        for global in &mut self.globals {
            if let Global::State(state) = global {
                state.shrink();
            }
        }
    }

    /// Makes the signals that wait for it count as read, if it is one that drops what it has missed.
    pub fn miss_signals(&mut self, world: &World) {
        if self.definition.options.drop_missed && self.world == world.id() {
            for global in &mut self.globals {
                if let Global::State(state) = global {
                    state.skip_signals(world.cell());
                }
            }
            self.own.inbox.iter_mut().for_each(|(inbox, _)| inbox.skip_signals(world.cell()));
        }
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
        unsafe {
            if self.is_bare && world.watchers().is_empty() {
                self.run_bare(world, tick);
            } else {
                self.run(world, workers, tick, &mut |error| world.report(error));
            }
        }
    }

    /// # Safety
    /// As [`run`](Self::run). It is bare, and the world has no watchers.
    #[inline(always)]
    unsafe fn run_bare(&mut self, world: WorldCell<'_>, tick: Tick) {
        let (storage, state) = (world.storage(), &mut self.own.state);
        state.refresh(storage);
        self.since = tick;
        let env =
            Env { time: world.time(), ..Env::at(storage.stamp(tick)) }.with(&mut self.commands);
        // SAFETY: it watches nothing, so no value is read through the reader. Its state is current and
        // was bound for the kernel, which takes no globals.
        let failure = unsafe {
            let chunks =
                Some(ChunkIter::new(ValueReader::new(storage), state, 0, None).unwatched());
            (self.definition.kernel)(&Call { chunks, env, triggered: false })
        };
        if let Some(source) = failure {
            world.report(Error::Failed { processor: self.definition.label.name(), source });
        }
    }

    fn run_exclusive(&mut self, world: &mut World, workers: &Workers) {
        let (definition, time, pointer) = (self.definition, world.time, std::ptr::from_mut(world));
        let name = || definition.stable_name();
        // SAFETY: the pointer is that of the mutable borrow. An exclusive run's context lends the
        // world to no parameter, so this cell is not used once the kernel has `&mut World`.
        let run =
            unsafe { RunContext::new(((*pointer).cell(), true, true), workers, (0, 0), &name) };
        let call = |_: &mut OwnLoop, env: Env, _: &mut Commands, _: &[Cell<*mut u8>]| {
            let env = Env { time: &raw const time, world: pointer.cast(), ..env };
            // SAFETY: the rules allow nothing beside `&mut World` that points into the world.
            unsafe { (definition.kernel)(&Call { chunks: None, env, triggered: false }) }
        };
        if let Err(error) = self.bind(&run, None, call) {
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
        // SAFETY: the conditions are the same, and the loop gets its own bindings.
        unsafe {
            self.run_as(
                world,
                workers,
                tick,
                report,
                #[inline(always)]
                |run, own, env, commands, pointers| own.run(run, env, commands, pointers),
            );
        }
    }

    /// As [`run`](Self::run), with `body` in place of the loop. It is not called if the run is refused.
    ///
    /// # Safety
    /// As [`run`](Self::run), but for the rows that `body` keeps from conflicting runs itself.
    #[inline(always)]
    pub(super) unsafe fn run_as(
        &mut self,
        world: WorldCell<'_>,
        workers: &Workers,
        tick: Tick,
        report: &mut dyn FnMut(Error),
        mut body: impl FnMut(
            &RunContext<'_>,
            &mut OwnLoop,
            Env,
            &mut Commands,
            &[Cell<*mut u8>],
        ) -> Option<BoxedError>,
    ) {
        let definition = self.definition;
        let name = || definition.stable_name();
        let (owner, ticks) = ((world, false, self.changes_simulation), (tick, self.since));
        // SAFETY: nothing that conflicts with it is running. The context's values serve for the types
        // that it watches, before it writes, and for those that are compared on every entity, beside
        // whose writers no filter lets another user run.
        let run = unsafe { RunContext::new(owner, workers, ticks, &name) };
        let result = self.bind(
            &run,
            None,
            #[inline(always)]
            |own, env, commands, pointers| body(&run, own, env, commands, pointers),
        );
        if let Err(error) = result {
            report(error);
        }
        if self.writes_compared {
            let compared = self.written.iter().filter(|(info, _)| info.is_compared());
            for watch in compared.flat_map(|(info, _)| world.watchers().of(info)) {
                watch.check(run.values(), Some(tick), workers, report);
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
        let owner = (**world, false, self.changes_simulation);
        // SAFETY: the exclusive cell is borrowed mutably, so nothing else runs.
        let run = unsafe { RunContext::new(owner, world.workers(), ticks, &name) };
        let call = |own: &mut OwnLoop, env: Env, commands: &mut Commands, _: &[Cell<*mut u8>]| {
            let chunks = Some(Chunks::new(world.reader(), &own.state, run.since).over(&own.spans));
            // SAFETY: the spans are rows of the state's one entry, which was bound for the kernel.
            unsafe {
                (definition.kernel)(&Call { chunks, env: env.with(commands), triggered: true })
            }
        };
        self.bind(&run, Some(entities), call)
    }

    /// Sets the globals, tells the watchers, and calls `body`, whose failure becomes the run's. Once
    /// `body` starts, the run counts as made. An observer passes the entities of its chunk.
    #[inline(always)]
    fn bind(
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
            self.tell_watchers(run, observed);
        }
        let Self { globals, pointers, own, commands, since, .. } = self;
        let (pointers, mut failure) = (&pointers.0[..], None);
        // Made where it is used, since one that a closure has borrowed is slow to copy.
        let env = || {
            run.peek(|world| Env {
                globals: pointers.as_ptr().cast(),
                time: world.time(),
                ..Env::at(world.storage().stamp(run.tick))
            })
        };
        if self.has_states {
            let mut start = || {
                *since = run.tick;
                failure = body(own, env(), commands, pointers);
            };
            lend_states(globals, pointers, run, &mut start);
        } else {
            *since = run.tick;
            failure = body(own, env(), commands, pointers);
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
    fn tell_watchers(&self, run: &RunContext<'_>, observed: Option<&[Entity]>) {
        let (watchers, values, until) = (run.world().watchers(), run.values(), Some(run.tick - 1));
        for watch in self.looked_up.iter().flat_map(|info| watchers.of(info)) {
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
fn lend_states(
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
    state.lend(run, &mut |view| {
        pointers[at].set(view);
        lend_states(rest, &pointers[at + 1..], run, body);
    });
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
