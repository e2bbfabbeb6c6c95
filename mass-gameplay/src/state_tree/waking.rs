//! The two ends of a frame's work on the trees: signals fill the work queue, and at last each entity's
//! progress is written back.

use std::any::TypeId;
use std::sync::Arc;

use mass::prelude::*;
use mass::{Partitioned, Threads};

use super::active::Alarm;
use super::install::{CollectingSignals, Entering};
use super::work_queue::{Cause, Shard, TreeTick, TreeWorkQueue};
use super::{ActiveStates, RestartTree, StateTreeTrait, TasksAbandoned, Thinking, WakeTree};
use crate::Error;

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
    threads: Threads,
) -> Result<(), Error> {
    let wakes = wakes.entities().map(|entity| (entity, Cause::Wake));
    let restarts = restarts.entities().map(|entity| (entity, Cause::Restart));
    let alarms = alarms.iter().filter_map(|(entity, &it)| Some((entity?, Cause::Alarm(it))));
    work.start(wakes.chain(restarts).chain(alarms));

    let (common, shards) = work.shards();
    threads.for_each(shards, |shard| {
        shard.clear();
        let mut end = shard.causes.start;
        for causes in common.causes[shard.causes.clone()].chunk_by(|a, b| a.0 == b.0) {
            let (entity, own) = (causes[0].0, end..end + causes.len());
            end = own.end;
            let Some((states, name)) = agents.get(entity) else { continue };
            match common.trees.binary_search_by(|tree| tree.name.as_str().cmp(name.name())) {
                Ok(tree) => shard.add_tick(common, tree, states.progress, own, source.of(entity)),
                Err(_) => {
                    shard.error.get_or_insert_with(|| Error::StateTree {
                        tree: name.name().to_owned(),
                        entity,
                        message: "no config of the catalog uses that tree".to_owned(),
                    });
                }
            }
        }
    });
    work.result()
}

#[processor(
    manual,
    group = Thinking,
    after = Entering,
    name = "mass_gameplay::state_tree::agenda::rest_trees"
)]
pub(super) fn store_progress(
    work: &mut TreeWorkQueue,
    mut agents: Partitioned<&mut ActiveStates>,
    commands: &mut Commands,
) -> Result<(), Error> {
    let (common, shards) = work.shards();
    agents.for_each(shards.iter_mut().map(|it| common.job(it)), |shard, agents, ()| {
        let Shard { ticks, commands, error, .. } = shard;
        for TreeTick { entity, tree, progress, abandons_tasks, fault, .. } in ticks.drain(..) {
            let Some(states) = agents.get_mut(entity) else { continue };
            let tree = &common.trees[tree];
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
            if leaf.is_some_and(|it| started < it.tasks.len() || it.outcome(&progress).is_some()) {
                commands.signal(entity, progress.resumption());
            }
            if let (Some(message), None) = (fault, &error) {
                let (tree, message) = (tree.name.clone(), message.into());
                *error = Some(Error::StateTree { tree, entity, message });
            }
        }
    });
    work.join(commands);
    let result = work.result();
    work.end();
    result
}
