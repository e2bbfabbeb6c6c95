//! A processor with its state: binding its parameters, and choosing how to run its loop.

use std::sync::Mutex;

use super::signature::Call;
use super::state::QueryState;
use super::{Definition, State};
use crate::error::BoxedError;
use crate::meta::{Kind, ThreadSafety, TypeInfo};
use crate::query::{Env, Plan, Span, Spread, Walk, WorkerState};
use crate::requirement::{Access, Grain, OWN, Requirement, Usage};
use crate::signal::Inbox;
use crate::storage::{ChunkId, Rows, Tick};
use crate::unwind::{FirstPanic, lock};
use crate::workers::Workers;
use crate::world::{Held, Watcher};
use crate::{Commands, Error, World};

/// What is the same for all parameters in one run.
#[derive(Clone, Copy)]
pub(crate) struct Run<'w> {
    pub world: &'w World,
    pub workers: &'w Workers,
    /// What its writes count as.
    pub tick: Tick,
    /// The tick of the last run, or zero.
    pub since: Tick,
    pub definition: &'static Definition,
}

enum Global {
    Subsystem { info: &'static TypeInfo, optional: bool },
    State(Box<dyn State>),
    Received,
}

/// Pointers that are set afresh for each run, and used only by the threads of that run.
struct Lent<T>(T);

// SAFETY: the rules let several threads into a run only if all that it is lent may be shared.
unsafe impl<T> Send for Lent<T> {}
// SAFETY: as above.
unsafe impl<T> Sync for Lent<T> {}

pub(crate) struct Runner {
    pub definition: &'static Definition,
    pub requirements: Vec<Requirement>,
    pub commands: Commands,
    /// Whether it takes `&mut World`.
    pub exclusive: bool,
    /// Whether it must run on the thread that calls `tick`.
    pub on_caller: bool,
    grain: Grain,
    splits_chunks: bool,
    plan: Plan,
    globals: Vec<Global>,
    pointers: Lent<Vec<*mut u8>>,
    /// The fragments that it writes, and whether only those of its own entities.
    written: Vec<(&'static TypeInfo, bool)>,
    writes_primary: bool,
    inbox: Option<Box<dyn Inbox>>,
    spans: Vec<Span>,
    spread: Spread,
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
            Access::Query(_) => Some(Global::State(Box::new(QueryState::new(Plan::new(
                &requirements,
                r.scope,
                true,
            ))))),
            Access::State(state) => Some(Global::State((state.make)())),
            Access::Received(_) => Some(Global::Received),
            _ => None,
        };
        let globals: Vec<Global> = requirements.iter().filter_map(global).collect();
        let written = requirements
            .iter()
            .filter(|r| r.usage == Usage::Write)
            .filter_map(|r| Some((r.info?, r.scope == OWN)));
        let written: Vec<_> = written.filter(|(info, _)| info.kind == Kind::Fragment).collect();
        let exclusive = requirements.iter().any(|r| matches!(r.source, Access::World));
        let grain = definition.requirements.grain();
        let tied = |info: &TypeInfo| info.kind == Kind::Subsystem(ThreadSafety::GameThread);
        Ok(Self {
            definition,
            commands: Commands::new(),
            exclusive,
            on_caller: definition.options.game_thread
                || requirements.iter().any(|r| r.info.is_some_and(tied)),
            grain,
            splits_chunks: grain == Grain::Entity
                && definition.requirements.chain.shape().splits_chunks(),
            plan: Plan::new(&requirements, OWN, definition.trigger.is_some()),
            pointers: Lent(vec![std::ptr::null_mut(); globals.len()]),
            globals,
            writes_primary: written.iter().any(|(info, _)| info.declaration.has_primary),
            written,
            inbox: definition.trigger.map(|trigger| (trigger.make)()),
            spans: Vec::new(),
            spread: Spread::default(),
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
        types.try_for_each(|info| world.meet(info))?;
        if self.requirements.iter().any(|requirement| requirement.usage == Usage::Watch) {
            world.storage.watch();
        }
        self.plan.reset();
        for global in &mut self.globals {
            if let Global::State(state) = global {
                state.attach(world);
            }
        }
        if let Some(inbox) = &mut self.inbox {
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
        let world = &*world;
        // SAFETY: attached, and the world is borrowed exclusively, on the caller's thread.
        unsafe { self.run(world, workers, tick, &mut |error| world.report(error)) }
    }

    fn run_exclusive(&mut self, world: &mut World, workers: &Workers) {
        let time = world.time;
        // SAFETY: attached, and the world is borrowed exclusively. The rules allow nothing beside
        // `&mut World` that points into the world.
        let failure = unsafe {
            let bound =
                self.bind(&Run { world, workers, tick: 0, since: 0, definition: self.definition });
            bound.map(|env| {
                let env =
                    Env { time: &raw const time, world: std::ptr::from_mut(world).cast(), ..env };
                (self.definition.kernel)(&Call { walk: None, env, triggered: false })
            })
        };
        if let Err(error) = failure.and_then(|failure| self.outcome(failure)) {
            world.report(error);
        }
    }

    /// # Safety
    /// It is attached to the world and not exclusive. Nothing that conflicts with it is running, and
    /// `tick` is later than that of every write that it could see.
    #[inline]
    pub unsafe fn run(
        &mut self,
        world: &World,
        workers: &Workers,
        tick: Tick,
        report: &mut dyn FnMut(Error),
    ) {
        let run = Run { world, workers, tick, since: self.since, definition: self.definition };
        if self.writes_primary {
            for watcher in self.primary_watchers(world) {
                // SAFETY: no filter lets another user of such a type run beside a writer.
                unsafe { watcher.settle(world, &|| tick - 1) };
            }
        }
        // SAFETY: the caller's promise.
        let result = unsafe {
            self.bind(&run).and_then(|env| {
                let failure = self.run_loop(&run, env);
                self.outcome(failure)
            })
        };
        if let Err(error) = result {
            report(error);
        }
        if self.writes_primary {
            for watcher in self.primary_watchers(world) {
                // SAFETY: as before the run.
                unsafe { watcher.judge(world, tick, report) };
            }
        }
    }

    fn primary_watchers<'w>(&self, world: &'w World) -> impl Iterator<Item = &'w dyn Watcher> {
        let strict = self.written.iter().filter(|it| it.0.declaration.has_primary);
        strict.filter_map(|it| world.listeners.watcher(it.0))
    }

    /// Runs an observer on rows of a chunk, if that matches.
    pub fn run_on(&mut self, held: Held<'_>, chunk: ChunkId, rows: Rows<'_>) -> Result<(), Error> {
        let world = held.world();
        assert!(self.world == world.id() && !self.exclusive);
        let matches = self.plan.focus(&world.storage, chunk);
        // SAFETY: the plan has just this entry, and the world is held.
        if !matches || !unsafe { self.plan.passes(&world.storage, 0, self.since) } {
            return Ok(());
        }
        self.spans.clear();
        match rows {
            Rows::Run { start, len } => self.spans.push(Span::new(0, start, len)),
            Rows::List(rows) => {
                let runs = rows.chunk_by(|a, b| a + 1 == *b);
                self.spans.extend(runs.map(|run| Span::new(0, run[0], run.len() as u32)));
            }
        }
        let run = Run {
            world,
            workers: &world.workers,
            tick: world.storage.take_ticks(1),
            since: self.since,
            definition: self.definition,
        };
        // SAFETY: attached, the world is held, and the spans are rows of the plan's one entry.
        let failure = unsafe {
            let env = self.bind(&run)?.with(&mut self.commands);
            let entities = world.storage.chunk(chunk).entities();
            for watcher in self.written.iter().filter_map(|(info, _)| world.listeners.watcher(info))
            {
                rows.iter().for_each(|row| watcher.will_write_one(entities[row as usize]));
            }
            let walk = Some(Walk::over(&world.storage, &self.plan, &self.spans));
            (self.definition.kernel)(&Call { walk, env, triggered: true })
        };
        self.outcome(failure)
    }

    /// Sets the globals. Once it succeeds, the run counts as made. The commands are left for the
    /// caller of the kernel, since the next `&mut self` would end a pointer to them.
    ///
    /// # Safety
    /// As [`run`](Self::run).
    #[inline(always)]
    unsafe fn bind(&mut self, run: &Run<'_>) -> Result<Env, Error> {
        if !self.globals.is_empty() {
            // SAFETY: the caller's promise.
            unsafe { self.bind_globals(run) }?;
        }
        if !run.world.listeners.watchers().is_empty() {
            // An observer's own rows are few, and are noted one by one.
            let columns =
                self.written.iter().filter(|(_, own)| !own || !self.definition.is_observer());
            columns.for_each(|(info, _)| run.world.listeners.will_write(info));
        }
        self.since = run.tick;
        Ok(Env {
            globals: self.pointers.0.as_ptr(),
            time: &raw const run.world.time,
            ..Env::at(run.world.storage.stamp(run.tick))
        })
    }

    /// # Safety
    /// As [`run`](Self::run).
    unsafe fn bind_globals(&mut self, run: &Run<'_>) -> Result<(), Error> {
        // The subsystems go first, so that no state consumes anything for a run that is refused.
        for (global, pointer) in self.globals.iter().zip(&mut self.pointers.0) {
            if let Global::Subsystem { info, optional } = *global {
                *pointer = run.world.subsystems.find(info)?;
                if pointer.is_null() && !optional {
                    return Err(Error::MissingSubsystem {
                        processor: self.definition.label.name(),
                        subsystem: info.name(),
                    });
                }
            }
        }
        for (global, pointer) in self.globals.iter_mut().zip(&mut self.pointers.0) {
            if let Global::State(state) = global {
                // SAFETY: the caller's promise.
                *pointer = unsafe { state.prepare(run) };
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn outcome(&self, failure: Option<BoxedError>) -> Result<(), Error> {
        failure.map_or(Ok(()), |source| {
            Err(Error::Failed { processor: self.definition.label.name(), source })
        })
    }

    /// # Safety
    /// As [`run`](Self::run), and `env` is what `bind` gave for this run.
    #[inline(always)]
    unsafe fn run_loop(&mut self, run: &Run<'_>, env: Env) -> Option<BoxedError> {
        let (storage, kernel) = (&run.world.storage, self.definition.kernel);
        let (triggered, env) = (self.inbox.is_some(), env.with(&mut self.commands));
        if self.grain == Grain::Frame {
            // SAFETY: the caller's promise; the rules leave such a processor nothing in chunks.
            return unsafe { kernel(&Call { walk: None, env, triggered }) };
        }
        self.plan.refresh(storage);
        // SAFETY: the caller's promise, and the plan is current and bound for the kernel.
        unsafe {
            self.plan.freeze(storage, run.since);
            if self.grain == Grain::Shared || triggered || self.definition.options.parallel {
                return self.run_spans(run, env);
            }
            kernel(&Call {
                walk: Some(Walk::new(storage, &self.plan, run.since, None)),
                env,
                triggered,
            })
        }
    }

    /// # Safety
    /// As [`run_loop`](Self::run_loop), and the plan is current and frozen.
    unsafe fn run_spans(&mut self, run: &Run<'_>, mut env: Env) -> Option<BoxedError> {
        let (storage, plan, kernel) = (&run.world.storage, &self.plan, self.definition.kernel);
        let triggered = self.inbox.is_some();
        // SAFETY: the caller's promise.
        let mut walk = unsafe { Walk::new(storage, plan, run.since, None) };
        if let Some(inbox) = &mut self.inbox {
            // SAFETY: the run has the signals to itself, and the inbox is closed below.
            let delivery = unsafe { inbox.open(run.world, &walk, &mut self.spans) };
            for (global, pointer) in self.globals.iter().zip(&mut self.pointers.0) {
                if matches!(global, Global::Received) {
                    *pointer = delivery;
                }
            }
            env.globals = self.pointers.0.as_ptr();
        } else if self.grain == Grain::Shared {
            one_row_of_each_value(plan, walk, &mut self.spans);
        }
        if triggered || self.grain == Grain::Shared {
            // SAFETY: the spans are rows of the plan's entries.
            walk = unsafe { Walk::over(storage, plan, &self.spans) };
        }

        let threads = if self.definition.options.parallel { run.workers.threads() } else { 1 };
        let mut panic = FirstPanic::default();
        let failure = panic.catch(|| {
            if threads == 1 {
                let mut commands = &mut self.commands;
                let lane = self.definition.options.parallel.then(|| commands.__open(1, 1));
                let env = env.with(commands);
                // SAFETY: the caller's promise.
                let failure = unsafe { kernel(&Call { walk: Some(walk), env, triggered }) };
                lane.inspect(|_| commands.__close());
                return failure;
            }
            let tasks = self.spread.cut(walk, threads, self.splits_chunks);
            let mut commands = &mut self.commands;
            let lent = &Lent((env, commands.__open(tasks, threads)));
            let first = Mutex::new(None::<(usize, BoxedError)>);
            self.spread.run(run.workers, &|task| {
                let (env, lanes) = lent.0;
                // SAFETY: the rules allow this processor in parallel. Each task has its own rows and
                // its own commands, and its own chunks if a chunk fragment is written.
                let failure = unsafe {
                    let env = env.with(<&mut Commands>::__lane(lanes, task.nth, task.worker));
                    let walk = Some(Walk::over(storage, plan, task.spans));
                    kernel(&Call { walk, env, triggered })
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
        });
        if let Some(inbox) = &mut self.inbox {
            // SAFETY: opened above, and every call has returned.
            unsafe { inbox.close() };
        }
        panic.resume();
        failure.flatten()
    }
}

#[cfg(feature = "serde")]
impl Runner {
    /// Its state, in the order of its parameters; only the `Local`s if it is attached elsewhere.
    pub fn kept(&mut self, world: &World) -> Vec<super::Kept> {
        let states = self
            .globals
            .iter_mut()
            .filter_map(|it| if let Global::State(state) = it { state.kept() } else { None });
        let all = states.chain(self.inbox.as_mut().and_then(|inbox| inbox.kept()));
        all.filter(|kept| self.world == world.id() || matches!(kept, super::Kept::Local { .. }))
            .collect()
    }

    pub fn last_run_in(&self, world: &World) -> Tick {
        if self.world == world.id() { self.since } else { 0 }
    }

    pub fn set_last_run(&mut self, tick: Tick) {
        self.since = tick;
    }
}

/// The first row that has each distinct combination of the plan's values, in the order of the walk.
fn one_row_of_each_value(plan: &Plan, walk: Walk<'_>, spans: &mut Vec<Span>) {
    let values = |span: &Span| plan.addresses(span.entry as usize);
    spans.clear();
    spans.extend(walk.map(|span| Span::new(span.entry as usize, 0, 1)));
    spans.sort_unstable_by(|a, b| values(a).cmp(values(b)).then(a.entry.cmp(&b.entry)));
    spans.dedup_by(|later, first| values(later).eq(values(first)));
    spans.sort_unstable_by_key(|span| span.entry);
}
