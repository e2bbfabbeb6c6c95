//! Putting a simulation together.

use std::any::{TypeId, type_name};
use std::fmt;
use std::num::NonZero;
use std::sync::Arc;

use rayon_core::ThreadPool;

use super::Schedule;
use super::registry::{Adjustment, Order, Registry};
use crate::error::Faults;
use crate::meta::short_name;
use crate::processor::{
    Addable, Condition, ConditionInput, Definition, Label, Orderable, Processor, ProcessorGroup,
    Registration,
};
use crate::workers::{TaskPool, Workers};
use crate::{Error, NetMode, Phase, Simd, Simulation, Subsystem, World};

/// One value that adds a feature to a simulation: processors, observers, subsystems, other plug-ins.
///
/// ```
/// use mass::prelude::*;
///
/// #[derive(Subsystem)]
/// struct Wind(f32);
///
/// #[processor(manual)]
/// fn gust(wind: &mut Wind) { wind.0 += 1.0; }
///
/// struct Weather { wind: f32 }
///
/// impl Plugin for Weather {
///     fn build(self, builder: SimulationBuilder) -> SimulationBuilder {
///         builder.subsystem(Wind(self.wind)).require::<gust>()
///     }
/// }
///
/// let mut sim = Simulation::builder().plugin(Weather { wind: 2.0 }).build()?;
/// sim.tick(0.1)?;
/// assert_eq!(sim.world().subsystem::<Wind>().unwrap().0, 3.0);
/// # Ok::<(), mass::Error>(())
/// ```
pub trait Plugin: 'static {
    /// Adds the feature. Use `require` for what another plug-in may need too.
    fn build(self, builder: SimulationBuilder) -> SimulationBuilder;
}

enum Threads {
    Own(usize),
    Pool(Option<Arc<ThreadPool>>),
    Host(Box<dyn TaskPool>),
}

type Preparation = Box<dyn FnOnce(&mut World)>;

/// The settings of a new [`Simulation`]. Mistakes are reported by [`build`](Self::build).
#[derive(Default)]
#[must_use]
pub struct SimulationBuilder {
    registry: Registry,
    adjustments: Vec<(Label, Adjustment)>,
    startup: Vec<Label>,
    plugins: Vec<TypeId>,
    preparations: Vec<Preparation>,
    world: Option<World>,
    mode: NetMode,
    threads: Option<Threads>,
    serial_graph: bool,
    serial_chunks: bool,
    unfused: bool,
    timings: bool,
    lockstep: bool,
    faults: Faults,
}

impl SimulationBuilder {
    fn register(mut self, definition: &'static Definition, required: bool) -> Self {
        if let Err(error) = self.registry.add(definition, required) {
            self.faults.push(error);
        }
        self
    }

    /// Adds a processor or an observer. Adding one twice is an error.
    pub fn add<P: Addable>(self) -> Self {
        self.register(P::__DEFINITION, false)
    }

    /// Adds a processor or an observer unless it is there already, or is added later.
    pub fn require<P: Addable>(self) -> Self {
        self.register(P::__DEFINITION, true)
    }

    /// Adds every processor and observer of the program that is not `manual`, ordered by
    /// [stable name](crate::ProcessorRef::stable_name).
    pub fn add_registered(self) -> Self {
        registered("")
            .into_iter()
            .fold(self, |builder, definition| builder.register(definition, false))
    }

    /// As [`add_registered`](Self::add_registered), for one module and those inside it, such as
    /// `module_path!()` or `"my_game::ai"`. A module without any is an error.
    pub fn add_registered_in(mut self, module: &str) -> Self {
        let found = registered(&format!("{module}::"));
        if found.is_empty() {
            let message = format!(
                "the module `{module}` has no registered processors; give its full path, starting with the crate's name"
            );
            self.faults.push(Error::Name { message });
        }
        found.into_iter().fold(self, |builder, definition| builder.register(definition, false))
    }

    /// Makes a processor run once, at the start of the first frame, and not in every frame; it is
    /// added unless it is there already. Such processors run in the order of these calls, with a
    /// flush after each.
    pub fn startup<P: Processor>(mut self) -> Self {
        self.startup.push(Label::of::<P>());
        self.require::<P>()
    }

    /// Adds a plug-in. Adding one type twice is an error, also after it was required, since one of
    /// the two values would be lost.
    pub fn plugin<P: Plugin>(mut self, plugin: P) -> Self {
        if self.plugins.contains(&TypeId::of::<P>()) {
            self.faults.push(Error::AddedTwice { name: short_name(type_name::<P>()) });
        }
        self.require_plugin(plugin)
    }

    /// Adds a plug-in unless one of its type is there already.
    pub fn require_plugin<P: Plugin>(mut self, plugin: P) -> Self {
        if self.plugins.contains(&TypeId::of::<P>()) {
            return self;
        }
        self.plugins.push(TypeId::of::<P>());
        plugin.build(self)
    }

    /// Gives the world a subsystem, in place of any earlier one of its type.
    pub fn subsystem(self, value: impl Subsystem) -> Self {
        self.prepare(|world| world.insert_subsystem(value))
    }

    /// Has `build` run a closure on the world, once the observers are installed.
    pub fn prepare(mut self, step: impl FnOnce(&mut World) + 'static) -> Self {
        self.preparations.push(Box::new(step));
        self
    }

    /// Runs `First` before `Then`. Each is a processor or a group.
    pub fn order<First: Orderable, Then: Orderable>(mut self) -> Self {
        self.registry.orders.push(Order {
            first: Label::of::<First>(),
            then: Label::of::<Then>(),
            flush: false,
        });
        self
    }

    /// As [`order`](Self::order), with a flush in between, so that `Then` sees the effect of the
    /// commands and signals of `First`.
    pub fn flush_between<First: Orderable, Then: Orderable>(mut self) -> Self {
        self.registry.orders.push(Order {
            first: Label::of::<First>(),
            then: Label::of::<Then>(),
            flush: true,
        });
        self
    }

    fn adjust<P: Orderable>(mut self, adjustment: Adjustment) -> Self {
        self.adjustments.push((Label::of::<P>(), adjustment));
        self
    }

    /// Moves a processor, or all in a group, to another phase.
    pub fn phase<P: Orderable>(self, phase: Phase) -> Self {
        self.adjust::<P>(Adjustment::Phase(phase))
    }

    /// Moves a processor to a group.
    pub fn group<P: Processor, G: ProcessorGroup>(self) -> Self {
        self.adjust::<P>(Adjustment::Group(Label::of::<G>()))
    }

    /// Runs a processor, or each in a group, only when `condition` holds. It is asked once all
    /// processors before that one have ended, so those overlap with none after it.
    /// [`run_when`](Self::run_when) avoids that wait.
    pub fn run_if<P: Orderable>(
        self,
        condition: impl Fn(&World) -> bool + Send + Sync + 'static,
    ) -> Self {
        self.run_when::<P, World>(condition)
    }

    /// As [`run_if`](Self::run_if), for a condition that reads only the [`Time`](crate::Time) or one
    /// subsystem. Processors still overlap and fuse across it, unless an earlier one writes that subsystem.
    /// One that could change it through a lock counts too, if a stated order puts it first.
    ///
    /// ```
    /// use mass::prelude::*;
    ///
    /// #[derive(Subsystem)]
    /// struct Weather { is_raining: bool }
    ///
    /// #[processor]
    /// fn sprout(commands: &mut Commands) { commands.spawn(()); }
    ///
    /// let mut sim = Simulation::builder()
    ///     .subsystem(Weather { is_raining: true })
    ///     .add::<sprout>()
    ///     .run_when::<sprout, Weather>(|weather| weather.is_raining)
    ///     .run_when::<sprout, Time>(|time| time.frame() % 2 == 0)
    ///     .build()?;
    /// (0..4).try_for_each(|_| sim.tick(0.1))?;
    /// assert_eq!(sim.world().len(), 2);
    /// # Ok::<(), mass::Error>(())
    /// ```
    pub fn run_when<P: Orderable, T: ConditionInput>(
        self,
        condition: impl Fn(&T) -> bool + Send + Sync + 'static,
    ) -> Self {
        self.adjust::<P>(Adjustment::RunIf(Arc::new(Condition::<T, _>::of(condition))))
    }

    /// Runs `New` instead of `Old`, with the phase, the group and the order of `Old`.
    pub fn replace<Old: Processor, New: Processor>(self) -> Self {
        self.adjust::<Old>(Adjustment::Replace(New::__DEFINITION))
    }

    /// The world to run, such as one from [`World::builder`]; a new one by default.
    pub fn world(self, world: World) -> Self {
        Self { world: Some(world), ..self }
    }

    /// Which processors run, by their `flags`; [`NetMode::Standalone`] by default.
    pub fn mode(self, mode: NetMode) -> Self {
        Self { mode, ..self }
    }

    /// How many threads work on a frame, the calling one included; one for each core by default.
    pub fn threads(self, threads: usize) -> Self {
        Self { threads: Some(Threads::Own(threads)), ..self }
    }

    /// Uses the threads of the host's rayon pool, and the calling one, instead of starting its own.
    pub fn thread_pool(self, pool: Arc<ThreadPool>) -> Self {
        Self { threads: Some(Threads::Pool(Some(pool))), ..self }
    }

    /// As [`thread_pool`](Self::thread_pool), with the pool that `tick` is called in, or else
    /// rayon's global one.
    pub fn current_thread_pool(self) -> Self {
        Self { threads: Some(Threads::Pool(None)), ..self }
    }

    /// As [`thread_pool`](Self::thread_pool), with a pool of any other kind.
    pub fn task_pool(self, pool: impl TaskPool) -> Self {
        Self { threads: Some(Threads::Host(Box::new(pool))), ..self }
    }

    /// Runs the processors one after the other. The result is the same.
    pub fn serial_graph(self, serial_graph: bool) -> Self {
        Self { serial_graph, ..self }
    }

    /// Runs every `parallel` loop, `par_for_each` and flush on one thread. The result is the same.
    pub fn serial_chunks(self, serial_chunks: bool) -> Self {
        Self { serial_chunks, ..self }
    }

    /// Whether consecutive `parallel` processors run together, chunk by chunk; on by default. The result
    /// is the same. [`Graph::fusions`](crate::Graph::fusions) says which do.
    pub fn fuse(self, fuse: bool) -> Self {
        Self { unfused: !fuse, ..self }
    }

    /// Times every processor, for [`Simulation::timings`].
    pub fn timings(self, timings: bool) -> Self {
        Self { timings, ..self }
    }

    /// Says that the game runs in lockstep. `build` then refuses a processor that could let any
    /// cosmetic type reach the simulation, also one that `cargo check` lets pass, such as the visual LOD
    /// of `mass-gameplay`.
    pub fn lockstep(self, lockstep: bool) -> Self {
        Self { lockstep, ..self }
    }

    /// Exempts a processor or an observer from the check of [`lockstep`](Self::lockstep). You vouch
    /// that nothing cosmetic decides what it does to the simulation.
    pub fn allow_cosmetic<P: Addable>(mut self) -> Self {
        self.adjustments.push((P::__DEFINITION.label, Adjustment::AllowCosmetic));
        self
    }

    /// Makes the simulation.
    ///
    /// # Errors
    /// If something was added twice, two processors have one `name`, the stated order is a cycle or
    /// contradicts the phases, the parameters of a generic processor conflict, a setting is out of
    /// range, or a processor fails the check of [`lockstep`](Self::lockstep).
    pub fn build(mut self) -> Result<Simulation, Error> {
        self.faults.take()?;
        Simd::limit()?;
        // What is said of a group holds for those that are moved to it, and for replacements.
        self.adjustments
            .sort_by_key(|(_, it)| !matches!(it, Adjustment::Group(_) | Adjustment::Replace(_)));
        self.adjustments
            .iter()
            .try_for_each(|(label, adjustment)| self.registry.adjust(*label, adjustment))?;

        let cores = || std::thread::available_parallelism().map_or(1, NonZero::get);
        let workers = match self.threads.unwrap_or_else(|| Threads::Own(cores())) {
            Threads::Own(threads) => Workers::spawn(threads)?,
            Threads::Pool(pool) => Workers::on_rayon(pool),
            Threads::Host(pool) => Workers::on_host(pool),
        };
        let unless = |serial: bool| if serial { Workers::default() } else { workers.clone() };
        let mut world = self.world.unwrap_or_default();
        (world.mode, world.workers) = (self.mode, unless(self.serial_chunks));

        let mut schedule = Schedule::default();
        (schedule.registry, schedule.timed, schedule.mode) =
            (self.registry, self.timings, self.mode);
        (schedule.lockstep, world.lockstep) = (self.lockstep, self.lockstep);
        schedule.workers = (unless(self.serial_graph), unless(self.serial_chunks));
        schedule.fuses = !self.unfused;
        for label in self.startup {
            schedule.start_with(label, &mut world)?;
        }
        schedule.compile(&mut world)?;
        world.faults().take()?;
        self.preparations.into_iter().for_each(|step| step(&mut world));
        Ok(Simulation::new(world, schedule, workers))
    }
}

fn registered(prefix: &str) -> Vec<&'static Definition> {
    let all = inventory::iter::<Registration>().map(|registration| registration.0);
    let mut found: Vec<_> =
        all.filter(|definition| (definition.label.path)().starts_with(prefix)).collect();
    found.sort_by_cached_key(|definition| definition.stable_name());
    found
}

impl fmt::Debug for SimulationBuilder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let added: Vec<String> =
            self.registry.members.iter().map(|member| member.runs.label.name()).collect();
        f.debug_struct("SimulationBuilder").field("added", &added).finish_non_exhaustive()
    }
}
