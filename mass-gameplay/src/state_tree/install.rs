//! The stages in which trees tick, and the installing of the processors that the trees in use need.

use std::sync::Arc;

use mass::prelude::*;

use super::catalog::CompiledTrees;
use super::decide::take_transitions;
use super::definition::Trigger;
use super::parts::Part;
use super::waking::{
    collect_signals, collect_swaps, drop_tree, start_trees, store_progress, wake_trees,
};
use super::work_queue::TreeWorkQueue;
use super::{StateTreeTrait, Tree};
use crate::config::Install;
use crate::{Navigation, Spawning, Steering, TemplateBuilder, Templates};

/// The group in which state trees tick: in `PrePhysics`, after [`Spawning`] and before
/// [`Navigation`].
#[derive(ProcessorGroup)]
#[mass(after = Spawning, before = (Navigation, Steering))]
pub struct Thinking;

#[derive(ProcessorGroup)]
#[mass(group = Thinking)]
pub(super) struct CollectingSignals;

#[derive(ProcessorGroup)]
#[mass(group = Thinking, after = wake_trees)]
pub(super) struct Evaluating;

#[derive(ProcessorGroup)]
#[mass(group = Thinking, after = Evaluating)]
pub(super) struct Ticking;

#[derive(ProcessorGroup)]
#[mass(group = Thinking, after = Ticking)]
pub(super) struct Testing;

#[derive(ProcessorGroup)]
#[mass(group = Thinking, after = take_transitions)]
pub(super) struct Exiting;

#[derive(ProcessorGroup)]
#[mass(group = Thinking, after = Exiting)]
pub(super) struct Entering;

/// The work queue and the processors that every tree needs.
pub(super) struct StateTreePlugin;

impl Plugin for StateTreePlugin {
    fn build(self, builder: SimulationBuilder) -> SimulationBuilder {
        let builder = builder.subsystem(TreeWorkQueue::default()).require::<start_trees>();
        let builder = builder.require::<drop_tree>().require::<collect_swaps>();
        builder.require::<wake_trees>().require::<take_transitions>().require::<store_progress>()
    }
}

impl TemplateBuilder<'_> {
    /// Makes the signal `S` wake the state tree of any entity that it is sent to. A task that waits
    /// for a signal says so in its [`build`](crate::Task::build).
    pub fn wake_on<S: Signal>(&mut self) -> &mut Self {
        self.plugin(StateTreePlugin).processor::<collect_signals<S>>()
    }
}

/// Brings in the trees that the templates use, unless there are none.
pub(super) fn install(compiled: &CompiledTrees, templates: &Templates) -> Option<Install> {
    let used: Vec<_> = templates.iter().filter_map(|it| it.value::<StateTreeTrait>()).collect();
    let trees = compiled.0.values().flatten();
    let trees = trees.filter(|tree| used.iter().any(|it| it.name() == tree.name));
    let trees: Vec<Arc<Tree>> = trees.cloned().collect();
    (!trees.is_empty()).then_some(())?;
    Some(Box::new(move |builder| {
        let parts = task_order(&trees).into_iter().chain(trees.iter().flat_map(|it| it.parts()));
        let transitions = trees.iter().flat_map(|it| &it.states).flat_map(|it| &it.transitions);
        let signals = transitions.filter_map(|transition| match transition.trigger {
            Trigger::Signal(_, install) => Some(install),
            _ => None,
        });
        let installs = parts.map(|part| part.install).chain(signals);
        let builder = installs.fold(builder, |builder, install| install(builder));
        builder.require_plugin(StateTreePlugin).subsystem(TreeWorkQueue::new(trees))
    }))
}

/// One task of each type, in the order that states list them, as far as the states agree. With their
/// processors in this order, the tasks of a state all start in one frame.
fn task_order(trees: &[Arc<Tree>]) -> Vec<&Part> {
    let (mut waiting, mut pairs) = (Vec::<&Part>::new(), Vec::new());
    for (tree, state) in trees.iter().flat_map(|tree| tree.states.iter().map(move |it| (tree, it)))
    {
        let mut earlier = None;
        for task in state.tasks.iter().map(|it| &tree.tasks[usize::from(it.0)]) {
            if waiting.iter().all(|it| it.id != task.id) {
                waiting.push(task);
            }
            let pair = earlier.replace(task.id).map(|earlier| (earlier, task.id));
            pairs.extend(pair.filter(|pair| pair.0 != pair.1 && !pairs.contains(pair)));
        }
    }
    let mut order = Vec::new();
    while !waiting.is_empty() {
        let free = waiting.iter().position(|task| pairs.iter().all(|pair| pair.1 != task.id));
        let task = waiting.remove(free.unwrap_or(0));
        pairs.retain(|pair| pair.0 != task.id);
        order.push(task);
    }
    order
}
