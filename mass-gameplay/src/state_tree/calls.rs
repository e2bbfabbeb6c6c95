//! The processors of each type of task, condition and evaluator.

use std::any::TypeId;

use mass::prelude::*;
use mass::{Item, Partition, Partitioned, QueryData};

use super::install::{Entering, Evaluating, Exiting, Testing, Ticking};
use super::work_queue::{Call, Common, Shard, Stage, TreeWorkQueue};
use super::{Condition, Evaluator, Task, TaskContext, TaskStatus, TreeContext};

/// One call of a part, in its shard.
struct Turn<'a> {
    common: Common<'a>,
    shard: &'a mut Shard,
    call: Call,
}

impl TreeWorkQueue {
    /// Runs the stage's calls for the parts of one type, including those that are queued meanwhile.
    fn run_calls<D: QueryData, P: Params>(
        &mut self,
        (stage, part, is_parallel): (Stage, TypeId, bool),
        mut access: Partitioned<'_, D, P>,
        each: impl Fn(Turn<'_>, &mut Partition<'_, D>, &mut Item<'_, P>) + Sync,
    ) {
        let (common, shards) = self.shards();
        let Some(first) = shards.iter().position(|it| it.queues[stage as usize].has(part)) else {
            return;
        };
        let jobs = shards[first..].iter_mut().map(|it| common.job(it));
        let run = |shard: &mut Shard, data: &mut Partition<'_, D>, params: &mut Item<'_, P>| {
            let mut done = 0;
            while let Some(&call) = shard.queues[stage as usize].of(part).get(done) {
                each(Turn { common, shard, call }, data, params);
                done += 1;
            }
        };
        if is_parallel {
            access.for_each(jobs, run);
        } else {
            jobs.for_each(|job| access.for_each([job], run));
        }
    }
}

impl Turn<'_> {
    fn context(&mut self) -> (TreeContext<'_>, &mut Commands) {
        let Shard { ticks, values, commands, .. } = self.shard;
        let tick = &mut ticks[self.call.tick as usize];
        let (causes, values) =
            (&self.common.causes[tick.causes.clone()], &values[tick.values.clone()]);
        (TreeContext { tree: &self.common.trees[tick.tree], tick, causes, values }, commands)
    }

    fn task<T: Task>(&mut self) -> (&T, TaskContext<'_>) {
        let (Call { part, position, depth, step, .. }, (tree, commands)) =
            (self.call, self.context());
        let task = tree.tree.tasks[usize::from(part)].get();
        (task, TaskContext { tree, commands, name: T::NAME, position, depth: Some(depth), step })
    }
}

/// The entity's data for the part of that name. It is a fault if it has none.
fn fetch<'q, D: QueryData>(
    own: &'q mut Partition<'_, D>,
    name: &str,
    context: &mut TreeContext<'_>,
) -> Option<Item<'q, D>> {
    let data = own.get_mut(context.entity());
    if data.is_none() {
        let data = std::any::type_name::<D>();
        context.report(format_args!("`{name}` needs `{data}`, which the entity lacks"));
    }
    data
}

#[processor(manual, group = Evaluating)]
pub(super) fn run_evaluators<E: Evaluator>(
    work: &mut TreeWorkQueue,
    access: Partitioned<E::Data, E::Params>,
) {
    work.run_calls(
        (Stage::Evaluate, TypeId::of::<E>(), E::PARALLEL),
        access,
        |mut turn, data, params| {
            let (nth, (mut context, _)) = (usize::from(turn.call.part), turn.context());
            context.values = &[];
            let (evaluator, first) =
                (context.tree.evaluators[nth].1.get::<E>(), context.tick.values.start);
            if let Some(data) = fetch(data, E::NAME, &mut context) {
                turn.shard.values[first + nth] = evaluator.evaluate(data, params, &mut context);
            }
        },
    );
}

#[processor(manual, group = Testing)]
pub(super) fn test_conditions<C: Condition>(
    work: &mut TreeWorkQueue,
    access: Partitioned<C::Data, C::Params>,
) {
    work.run_calls(
        (Stage::Test, TypeId::of::<C>(), C::PARALLEL),
        access,
        |mut turn, data, params| {
            let (nth, (mut context, _)) = (usize::from(turn.call.part), turn.context());
            let ((part, wanted), first) =
                (&context.tree.conditions[nth], context.tick.passed.start);
            if let Some(data) = fetch(data, C::NAME, &mut context) {
                let holds = part.get::<C>().holds(data, params, &mut context);
                turn.shard.passed[first + nth] = holds == *wanted;
            }
        },
    );
}

#[processor(manual, group = Ticking)]
pub(super) fn tick_tasks<T: Task>(
    work: &mut TreeWorkQueue,
    access: Partitioned<T::Data, T::Params>,
    commands: &mut Commands,
) {
    work.run_calls(
        (Stage::Tick, TypeId::of::<T>(), T::PARALLEL),
        access,
        |mut turn, data, params| {
            let (task, mut context) = turn.task::<T>();
            let data = fetch(data, T::NAME, &mut context);
            let status = data.map_or(TaskStatus::Failed, |it| task.tick(it, params, &mut context));
            context.tick.waited |= status != context.status();
            context.tree.tick.progress.set_status(context.position, status);
        },
    );
    work.join(commands);
}

#[processor(manual, group = Exiting)]
pub(super) fn exit_tasks<T: Task>(
    work: &mut TreeWorkQueue,
    access: Partitioned<T::Data, T::Params>,
    commands: &mut Commands,
) {
    work.run_calls(
        (Stage::Exit, TypeId::of::<T>(), T::PARALLEL),
        access,
        |mut turn, data, params| {
            let (task, mut context) = turn.task::<T>();
            context.depth = None;
            if let Some(data) = data.get_mut(context.entity()) {
                task.exit(data, params, &mut context);
            }
        },
    );
    work.join(commands);
}

#[processor(manual, group = Entering)]
pub(super) fn enter_tasks<T: Task>(
    work: &mut TreeWorkQueue,
    access: Partitioned<T::Data, T::Params>,
    commands: &mut Commands,
) {
    work.run_calls(
        (Stage::Enter, TypeId::of::<T>(), T::PARALLEL),
        access,
        |mut turn, data, params| {
            let (task, mut context) = turn.task::<T>();
            let data = fetch(data, T::NAME, &mut context);
            let status = data.map_or(TaskStatus::Failed, |it| task.enter(it, params, &mut context));
            let Turn { common, shard, call } = turn;
            let tick = &mut shard.ticks[call.tick as usize];
            tick.progress.set_status(call.position, status);
            tick.progress.started += 1;
            // If the next task's processor has had its run, the task starts in the next frame.
            if status != TaskStatus::Failed {
                let (tree, queue) =
                    (&common.trees[tick.tree], &mut shard.queues[Stage::Enter as usize]);
                queue.push_task(tree, &tick.progress, tick.progress.started, call.tick as usize);
            }
        },
    );
    work.join(commands);
}

/// Vouches that nothing cosmetic decides what the task `T` does to the simulation.
pub(crate) fn allow_cosmetic_task<T: Task>(
    builder: mass::SimulationBuilder,
) -> mass::SimulationBuilder {
    builder
        .allow_cosmetic::<enter_tasks<T>>()
        .allow_cosmetic::<tick_tasks<T>>()
        .allow_cosmetic::<exit_tasks<T>>()
}
