//! The work queue of the trees that tick in this frame.

use std::any::TypeId;
use std::ops::Range;
use std::sync::Arc;

use mass::prelude::*;

use super::active::{Alarm, Progress, first_tasks};

use super::{TaskStatus, Tree, TreeValue};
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
    /// Its position in [`Common::trees`].
    pub tree: usize,
    pub progress: Progress,
    pub random: Random,
    /// Its ranges of the frame's causes, and of its shard's lists.
    pub causes: Range<usize>,
    pub values: Range<usize>,
    pub passed: Range<usize>,
    /// Whether a task has finished in this tick after running for some time, and not at once when
    /// it was entered.
    pub waited: bool,
    /// Whether its active tasks belong to another tree. The new tree then starts in the next frame,
    /// once [`TasksAbandoned`](super::TasksAbandoned) has been handled.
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

    pub fn has(&self, id: TypeId) -> bool {
        self.0.iter().any(|it| it.0 == id && !it.1.is_empty())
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

/// The ticks of a shard come from this many signals, and from any further ones for its last entity.
const SHARD: usize = 512;

/// The trees, and this frame's work on them. Between frames it holds no work, so it is not saved.
#[derive(Subsystem, Default)]
#[mass(thread_safe_read)]
pub(super) struct TreeWorkQueue {
    /// The trees that a config uses, sorted by name.
    trees: Vec<Arc<Tree>>,
    /// The signals that have come since the trees last ticked.
    pub signalled: Vec<(Entity, Cause)>,
    /// Those of this frame, in the order of the handles.
    causes: Vec<(Entity, Cause)>,
    /// The first `shard_count` are in use. Where they are cut does not depend on the threads.
    shards: Vec<Shard>,
    shard_count: usize,
}

/// What all the shards of a frame read.
#[derive(Clone, Copy)]
pub(super) struct Common<'a> {
    pub trees: &'a [Arc<Tree>],
    pub causes: &'a [(Entity, Cause)],
}

/// The work for some entities that follow each other by handle. One thread takes it through a stage.
#[derive(Default)]
pub(super) struct Shard {
    /// Its range of the frame's causes.
    pub causes: Range<usize>,
    pub ticks: Vec<TreeTick>,
    pub values: Vec<TreeValue>,
    /// For each condition of each tick, whether it has the result that its state or transition asks
    /// for.
    pub passed: Vec<bool>,
    pub queues: [CallQueues; Stage::Enter as usize + 1],
    pub commands: Commands,
    pub error: Option<Error>,
}

impl TreeWorkQueue {
    pub fn new(trees: Vec<Arc<Tree>>) -> Self {
        Self { trees, ..Self::default() }
    }

    pub fn shards(&mut self) -> (Common<'_>, &mut [Shard]) {
        (Common { trees: &self.trees, causes: &self.causes }, &mut self.shards[..self.shard_count])
    }

    /// Passes on what the shards have recorded, in their order.
    pub fn join(&mut self, commands: &mut Commands) {
        self.shards().1.iter_mut().for_each(|shard| commands.append(&mut shard.commands));
    }

    /// The first error of any shard.
    pub fn result(&mut self) -> Result<(), Error> {
        let errors = self.shards().1.iter_mut().filter_map(|shard| shard.error.take());
        errors.reduce(|first, _| first).map_or(Ok(()), Err)
    }

    /// Forgets the frame's work.
    pub fn end(&mut self) {
        self.shard_count = 0;
    }

    /// Starts the frame's work, on the signals so far and on those.
    pub fn start(&mut self, further: impl Iterator<Item = (Entity, Cause)>) {
        self.causes.clear();
        self.causes.append(&mut self.signalled);
        self.causes.extend(further);
        self.causes.sort_unstable_by_key(|it| it.0);
        self.shard_count = 0;
        let mut end = 0;
        while end < self.causes.len() {
            let (start, last) = (end, self.causes[(end + SHARD).min(self.causes.len()) - 1].0);
            end += self.causes[start..].partition_point(|it| it.0 <= last);
            self.shard_count += 1;
            self.shards.resize_with(self.shards.len().max(self.shard_count), Shard::default);
            self.shards[self.shard_count - 1].causes = start..end;
        }
    }
}

impl Common<'_> {
    /// A shard as a job for [`Partitioned`](mass::Partitioned).
    pub fn job(self, shard: &mut Shard) -> (Entity, &mut Shard) {
        (self.causes[shard.causes.end - 1].0, shard)
    }
}

impl Shard {
    pub fn clear(&mut self) {
        self.ticks.clear();
        self.values.clear();
        self.passed.clear();
        self.queues.iter_mut().flat_map(|it| &mut it.0).for_each(|it| it.1.clear());
        self.commands.clear();
        self.error = None;
    }

    pub fn add_tick(
        &mut self,
        common: Common<'_>,
        tree: usize,
        mut progress: Progress,
        causes: Range<usize>,
        random: Random,
    ) {
        let (entity, tick, compiled) =
            (common.causes[causes.start].0, self.ticks.len(), &*common.trees[tree]);
        let mut own = common.causes[causes.clone()].iter().map(|it| it.1);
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
