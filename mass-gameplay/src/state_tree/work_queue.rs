//! The work queue of the trees that tick in this frame. It is filled from signals, and at the end
//! each entity's progress is written back.

use std::any::TypeId;
use std::ops::Range;
use std::sync::Arc;

use mass::prelude::*;

use super::active::{Alarm, Progress, first_tasks};
use super::install::{CollectingSignals, Entering};
use super::{
    ActiveStates, RestartTree, StateTreeTrait, TaskStatus, TasksAbandoned, Thinking, Tree,
    TreeValue, WakeTree,
};
use crate::Error;

/// Why a tree ticks.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Cause {
    Wake,
    Restart,
    /// Its trait has been overwritten, perhaps with the same tree.
    Swap,
    Alarm(Alarm),
    Signal(TypeId),
}

/// One entity's tick of its tree, while it is under way.
pub(super) struct TreeTick {
    pub entity: Entity,
    /// Its position in [`TreeWorkQueue::trees`].
    pub tree: usize,
    pub progress: Progress,
    pub random: Random,
    /// Its ranges of the work queue's lists.
    pub causes: Range<usize>,
    pub values: Range<usize>,
    pub passed: Range<usize>,
    /// Whether a task has finished in this tick after running for some time, and not at once when
    /// it was entered.
    pub waited: bool,
    /// Whether its active tasks belong to another tree. The new tree then starts in the next frame,
    /// once [`TasksAbandoned`] has been handled.
    pub abandons_tasks: bool,
    pub fault: Option<Box<str>>,
}

/// One task, condition or evaluator, to be run for one entity.
#[derive(Clone, Copy)]
pub(super) struct Call {
    pub tick: u32,
    /// Its position in the tree's tasks, conditions or evaluators.
    pub part: u16,
    /// For a task, its position among the active ones, and the depth of its state.
    pub position: u8,
    pub depth: u8,
    /// The step at which that state was entered.
    pub step: u32,
}

/// The calls of one stage, by the type of their part. Nothing depends on the order of the types.
#[derive(Default)]
pub(super) struct CallQueues(Vec<(TypeId, Vec<Call>)>);

impl CallQueues {
    pub fn of(&mut self, id: TypeId) -> &mut Vec<Call> {
        let known = self.0.iter().position(|it| it.0 == id);
        let at = known.unwrap_or_else(|| {
            self.0.push((id, Vec::new()));
            self.0.len() - 1
        });
        &mut self.0[at].1
    }

    /// Queues the task at that position among the active ones, if there is one.
    pub fn push_task(&mut self, tree: &Tree, progress: &Progress, position: u8, tick: usize) {
        let task = progress.leaf.and_then(|leaf| tree.state(leaf).tasks.get(usize::from(position)));
        if let Some(&(part, depth)) = task {
            let call = Call {
                tick: tick as u32,
                part,
                position,
                depth,
                step: progress.entered[usize::from(depth)],
            };
            self.of(tree.tasks[usize::from(part)].id).push(call);
        }
    }

    fn push_all(&mut self, ids: impl Iterator<Item = TypeId>, tick: usize) {
        for (part, id) in ids.enumerate() {
            self.of(id).push(Call {
                tick: tick as u32,
                part: part as u16,
                position: 0,
                depth: 0,
                step: 0,
            });
        }
    }
}

#[derive(Clone, Copy)]
pub(super) enum Stage {
    Evaluate,
    Tick,
    Test,
    Exit,
    Enter,
}

/// The trees, and this frame's work on them. Between frames it holds no work, so it is not saved.
#[derive(Subsystem, Default)]
#[mass(thread_safe_read)]
pub(super) struct TreeWorkQueue {
    /// The trees that a config uses, sorted by name.
    pub trees: Vec<Arc<Tree>>,
    /// The signals that have come since the trees last ticked.
    signalled: Vec<(Entity, Cause)>,
    pub causes: Vec<(Entity, Cause)>,
    /// The entities that tick, in the order of their handles.
    pub ticks: Vec<TreeTick>,
    pub values: Vec<TreeValue>,
    /// For each condition of each tick, whether it has the result that its state or transition asks
    /// for.
    pub passed: Vec<bool>,
    pub queues: [CallQueues; Stage::Enter as usize + 1],
}

impl TreeWorkQueue {
    pub fn new(trees: Vec<Arc<Tree>>) -> Self {
        Self { trees, ..Self::default() }
    }

    fn clear(&mut self) {
        self.ticks.clear();
        self.values.clear();
        self.passed.clear();
        self.queues.iter_mut().flat_map(|it| &mut it.0).for_each(|it| it.1.clear());
    }

    fn add_tick(
        &mut self,
        tree: usize,
        mut progress: Progress,
        causes: Range<usize>,
        random: Random,
    ) {
        let (entity, tick, compiled) =
            (self.causes[causes.start].0, self.ticks.len(), &*self.trees[tree]);
        let mut own = self.causes[causes.clone()].iter().map(|it| it.1);
        let wakes = match progress.stopped && progress.shape == compiled.shape {
            true => own.any(|cause| cause == Cause::Restart),
            false => own.any(|cause| match cause {
                Cause::Alarm(it) => progress.awaits(it),
                Cause::Swap => progress.shape != compiled.shape,
                _ => true,
            }),
        };
        if !wakes {
            return;
        }
        let fits = compiled.fits(&progress);
        let abandons_tasks = !fits && progress.started > 0;
        if !fits {
            progress = progress.cleared(compiled.shape);
        }
        progress.keep_statuses(first_tasks(progress.started.into()));
        let values = self.values.len()..self.values.len() + compiled.evaluators.len();
        let passed = self.passed.len()..self.passed.len() + compiled.conditions.len();
        self.values.resize(values.end, TreeValue::Nothing);
        self.passed.resize(passed.end, false);
        let [evaluate, tick_calls, test, ..] = &mut self.queues;
        evaluate.push_all(compiled.evaluators.iter().map(|it| it.1.id), tick);
        test.push_all(compiled.conditions.iter().map(|it| it.0.id), tick);
        for position in 0..progress.started {
            if matches!(progress.status(position), TaskStatus::Running | TaskStatus::Ongoing) {
                tick_calls.push_task(compiled, &progress, position, tick);
            }
        }
        let (waited, fault) = (false, None);
        self.ticks.push(TreeTick {
            entity,
            tree,
            progress,
            random,
            causes,
            values,
            passed,
            waited,
            abandons_tasks,
            fault,
        });
    }
}

#[observer(
    manual,
    add = (ActiveStates, StateTreeTrait),
    name = "mass_gameplay::state_tree::agenda::start_trees"
)]
pub(super) fn start_trees(entities: &[Entity], commands: &mut Commands) {
    commands.signal_batch(entities, RestartTree);
}

#[observer(
    manual,
    remove = (ActiveStates, StateTreeTrait),
    name = "mass_gameplay::state_tree::agenda::drop_tree"
)]
pub(super) fn drop_tree(entity: Entity, states: &mut ActiveStates, commands: &mut Commands) {
    if states.progress.started > 0 {
        commands.signal(entity, TasksAbandoned);
    }
    *states = ActiveStates { path: Arc::default(), progress: states.progress.cleared(0) };
}

#[processor(
    manual,
    group = CollectingSignals,
    name = "mass_gameplay::state_tree::agenda::hear_swaps"
)]
pub(super) fn collect_swaps(
    swaps: Signals<Updated<With<StateTreeTrait>>>,
    work: &mut TreeWorkQueue,
) {
    work.signalled.extend(swaps.entities().map(|it| (it, Cause::Swap)));
}

#[processor(manual, group = CollectingSignals, name = "mass_gameplay::state_tree::agenda::hear")]
pub(super) fn collect_signals<S: Signal>(signals: Signals<S>, work: &mut TreeWorkQueue) {
    work.signalled.extend(signals.entities().map(|it| (it, Cause::Signal(TypeId::of::<S>()))));
}

#[processor(
    manual,
    group = Thinking,
    after = CollectingSignals,
    name = "mass_gameplay::state_tree::agenda::wake_trees"
)]
pub(super) fn wake_trees(
    work: &mut TreeWorkQueue,
    (wakes, restarts, alarms): (Signals<WakeTree>, Signals<RestartTree>, Signals<Alarm>),
    agents: Query<(&ActiveStates, &StateTreeTrait)>,
    source: RandomSource,
) -> Result<(), Error> {
    work.clear();
    let TreeWorkQueue { causes, signalled, .. } = work;
    causes.clear();
    causes.append(signalled);
    causes.extend(wakes.entities().map(|entity| (entity, Cause::Wake)));
    causes.extend(restarts.entities().map(|entity| (entity, Cause::Restart)));
    causes.extend(alarms.iter().filter_map(|(entity, &it)| Some((entity?, Cause::Alarm(it)))));
    causes.sort_unstable_by_key(|it| it.0);

    let (mut end, mut result) = (0, Ok(()));
    while let Some(&(entity, _)) = work.causes.get(end) {
        let start = end;
        end += work.causes[start..].iter().take_while(|it| it.0 == entity).count();
        let Some((states, name)) = agents.get(entity) else { continue };
        match work.trees.binary_search_by(|tree| tree.name.as_str().cmp(name.name())) {
            Ok(tree) => work.add_tick(tree, states.progress, start..end, source.of(entity)),
            Err(_) if result.is_err() => {}
            Err(_) => {
                let message = "no config of the catalog uses that tree".to_owned();
                result = Err(Error::StateTree { tree: name.name().to_owned(), entity, message });
            }
        }
    }
    result
}

#[processor(
    manual,
    group = Thinking,
    after = Entering,
    name = "mass_gameplay::state_tree::agenda::rest_trees"
)]
pub(super) fn store_progress(
    work: &mut TreeWorkQueue,
    mut agents: Query<&mut ActiveStates>,
    commands: &mut Commands,
) -> Result<(), Error> {
    let mut result = Ok(());
    for TreeTick { entity, tree, progress, abandons_tasks, fault, .. } in work.ticks.drain(..) {
        let Some(states) = agents.get_mut(entity) else { continue };
        let tree = &work.trees[tree];
        let leaf = progress.leaf.map(|leaf| tree.state(leaf));
        if (states.progress.leaf, states.progress.shape) != (progress.leaf, progress.shape) {
            states.path = leaf.map(|leaf| Arc::clone(&leaf.path)).unwrap_or_default();
        }
        states.progress = progress;
        if abandons_tasks {
            commands.signal(entity, TasksAbandoned);
            commands.signal(entity, RestartTree);
        }
        let started = usize::from(progress.started);
        if leaf.is_some_and(|leaf| started < leaf.tasks.len() || leaf.outcome(&progress).is_some())
        {
            commands.signal(entity, progress.resumption());
        }
        if let (Some(message), Ok(())) = (fault, &result) {
            let (tree, message) = (tree.name.clone(), message.into());
            result = Err(Error::StateTree { tree, entity, message });
        }
    }
    result
}
