//! The entities whose trees tick in this frame: gathering them, and putting their progress back.

use std::any::TypeId;
use std::ops::Range;
use std::sync::Arc;

use mass::prelude::*;

use super::active::{Alarm, Progress, first_tasks};
use super::install::{Entering, Hearing};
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

/// One entity's tick.
pub(super) struct Turn {
    pub entity: Entity,
    /// Its position in [`Agenda::trees`].
    pub tree: usize,
    pub progress: Progress,
    pub random: Random,
    /// Its parts of the agenda's lists.
    pub causes: Range<usize>,
    pub values: Range<usize>,
    pub verdicts: Range<usize>,
    /// Whether a task has finished in this tick that had not when it was entered.
    pub waited: bool,
    /// Whether its tasks were of another tree. It then starts in the next frame, after the tidying up.
    pub abandons: bool,
    pub fault: Option<Box<str>>,
}

/// One part of a tree, to be run for one turn.
#[derive(Clone, Copy)]
pub(super) struct Call {
    pub turn: u32,
    /// Its position in the tree's list of its sort.
    pub part: u16,
    /// For a task, its position among the active ones, and the depth of its state.
    pub position: u8,
    pub depth: u8,
}

/// The calls of one stage, by the type of their part. Nothing depends on the order of the types.
#[derive(Default)]
pub(super) struct Queues(Vec<(TypeId, Vec<Call>)>);

impl Queues {
    pub fn of(&mut self, id: TypeId) -> &mut Vec<Call> {
        let known = self.0.iter().position(|it| it.0 == id);
        let at = known.unwrap_or_else(|| {
            self.0.push((id, Vec::new()));
            self.0.len() - 1
        });
        &mut self.0[at].1
    }

    /// Queues the task at that position among the leaf's, if there is one.
    pub fn push_task(&mut self, tree: &Tree, leaf: u16, position: u8, turn: usize) {
        if let Some(&(part, depth)) = tree.state(leaf).tasks.get(usize::from(position)) {
            let call = Call { turn: turn as u32, part, position, depth };
            self.of(tree.tasks[usize::from(part)].id).push(call);
        }
    }

    fn push_all(&mut self, ids: impl Iterator<Item = TypeId>, turn: usize) {
        for (part, id) in ids.enumerate() {
            self.of(id).push(Call { turn: turn as u32, part: part as u16, position: 0, depth: 0 });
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
#[mass(thread_safe_read, name = "TreeAgenda")]
pub(super) struct Agenda {
    /// Those that a config uses, by name.
    pub trees: Vec<Arc<Tree>>,
    /// The signals since the last frame's were gathered.
    heard: Vec<(Entity, Cause)>,
    pub causes: Vec<(Entity, Cause)>,
    /// In the order of their handles.
    pub turns: Vec<Turn>,
    pub values: Vec<TreeValue>,
    /// For each condition of each turn, whether it gave what it must.
    pub verdicts: Vec<bool>,
    pub queues: [Queues; Stage::Enter as usize + 1],
}

impl Agenda {
    pub fn new(trees: Vec<Arc<Tree>>) -> Self {
        Self { trees, ..Self::default() }
    }

    fn clear(&mut self) {
        self.turns.clear();
        self.values.clear();
        self.verdicts.clear();
        self.queues.iter_mut().flat_map(|it| &mut it.0).for_each(|it| it.1.clear());
    }

    fn add_turn(
        &mut self,
        tree: usize,
        mut progress: Progress,
        causes: Range<usize>,
        random: Random,
    ) {
        let (entity, turn, code) =
            (self.causes[causes.start].0, self.turns.len(), &*self.trees[tree]);
        let mut own = self.causes[causes.clone()].iter().map(|it| it.1);
        let wakes = match progress.stopped && progress.shape == code.shape {
            true => own.any(|cause| cause == Cause::Restart),
            false => own.any(|cause| match cause {
                Cause::Alarm(it) => progress.awaits(it),
                Cause::Swap => progress.shape != code.shape,
                _ => true,
            }),
        };
        if !wakes {
            return;
        }
        let fits = code.fits(&progress);
        let abandons = !fits && progress.started > 0;
        if !fits {
            progress = progress.cleared(code.shape);
        }
        progress.keep_statuses(first_tasks(progress.started.into()));
        let values = self.values.len()..self.values.len() + code.evaluators.len();
        let verdicts = self.verdicts.len()..self.verdicts.len() + code.conditions.len();
        self.values.resize(values.end, TreeValue::Nothing);
        self.verdicts.resize(verdicts.end, false);
        let [evaluate, tick, test, ..] = &mut self.queues;
        evaluate.push_all(code.evaluators.iter().map(|it| it.1.id), turn);
        test.push_all(code.conditions.iter().map(|it| it.0.id), turn);
        for position in 0..progress.started {
            let status = progress.status(position);
            if let (Some(leaf), TaskStatus::Running | TaskStatus::Ongoing) = (progress.leaf, status)
            {
                tick.push_task(code, leaf, position, turn);
            }
        }
        let (waited, fault) = (false, None);
        self.turns.push(Turn {
            entity,
            tree,
            progress,
            random,
            causes,
            values,
            verdicts,
            waited,
            abandons,
            fault,
        });
    }
}

#[observer(manual, add = (ActiveStates, StateTreeTrait))]
pub(super) fn start_trees(entities: &[Entity], commands: &mut Commands) {
    commands.signal_batch(entities, RestartTree);
}

#[observer(manual, remove = (ActiveStates, StateTreeTrait))]
pub(super) fn drop_tree(entity: Entity, states: &mut ActiveStates, commands: &mut Commands) {
    if states.progress.started > 0 {
        commands.signal(entity, TasksAbandoned);
    }
    *states = ActiveStates { path: Arc::default(), progress: states.progress.cleared(0) };
}

#[processor(manual, group = Hearing)]
pub(super) fn hear_swaps(swaps: Signals<Updated<With<StateTreeTrait>>>, agenda: &mut Agenda) {
    agenda.heard.extend(swaps.entities().map(|it| (it, Cause::Swap)));
}

#[processor(manual, group = Hearing)]
pub(super) fn hear<S: Signal>(signals: Signals<S>, agenda: &mut Agenda) {
    agenda.heard.extend(signals.entities().map(|it| (it, Cause::Signal(TypeId::of::<S>()))));
}

#[processor(manual, group = Thinking, after = Hearing)]
pub(super) fn wake_trees(
    agenda: &mut Agenda,
    (wakes, restarts, alarms): (Signals<WakeTree>, Signals<RestartTree>, Signals<Alarm>),
    minds: Query<(&ActiveStates, &StateTreeTrait)>,
    source: RandomSource,
) -> Result<(), Error> {
    agenda.clear();
    let Agenda { causes, heard, .. } = agenda;
    causes.clear();
    causes.append(heard);
    causes.extend(wakes.entities().map(|entity| (entity, Cause::Wake)));
    causes.extend(restarts.entities().map(|entity| (entity, Cause::Restart)));
    causes.extend(alarms.iter().filter_map(|(entity, &it)| Some((entity?, Cause::Alarm(it)))));
    causes.sort_unstable_by_key(|it| it.0);

    let (mut end, mut result) = (0, Ok(()));
    while let Some(&(entity, _)) = agenda.causes.get(end) {
        let start = end;
        end += agenda.causes[start..].iter().take_while(|it| it.0 == entity).count();
        let Some((states, name)) = minds.get(entity) else { continue };
        match agenda.trees.binary_search_by(|tree| tree.name.as_str().cmp(name.name())) {
            Ok(tree) => agenda.add_turn(tree, states.progress, start..end, source.of(entity)),
            Err(_) if result.is_err() => {}
            Err(_) => {
                let message = "no config of the catalog uses that tree".to_owned();
                result = Err(Error::StateTree { tree: name.name().to_owned(), entity, message });
            }
        }
    }
    result
}

#[processor(manual, group = Thinking, after = Entering)]
pub(super) fn rest_trees(
    agenda: &mut Agenda,
    mut minds: Query<&mut ActiveStates>,
    commands: &mut Commands,
) -> Result<(), Error> {
    let mut result = Ok(());
    for Turn { entity, tree, progress, abandons, fault, .. } in agenda.turns.drain(..) {
        let Some(states) = minds.get_mut(entity) else { continue };
        let tree = &agenda.trees[tree];
        let leaf = progress.leaf.map(|leaf| tree.state(leaf));
        if (states.progress.leaf, states.progress.shape) != (progress.leaf, progress.shape) {
            states.path = leaf.map(|leaf| Arc::clone(&leaf.path)).unwrap_or_default();
        }
        states.progress = progress;
        if abandons {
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
