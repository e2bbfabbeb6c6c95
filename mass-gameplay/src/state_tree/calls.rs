//! The processors of each type of task, condition and evaluator.

use std::any::TypeId;

use mass::prelude::*;
use mass::{Lent, QueryData};

use super::install::{Entering, Evaluating, Exiting, Testing, Ticking};
use super::work_queue::{Call, Stage, TreeWorkQueue};
use super::{Condition, Evaluator, Task, TaskContext, TaskStatus, TreeContext};

impl TreeWorkQueue {
    /// Runs the stage's calls for the parts of type `T`, including those that are queued meanwhile.
    fn run_calls<T: 'static>(&mut self, stage: Stage, mut each: impl FnMut(&mut Self, Call)) {
        let mut done = 0;
        while !self.ticks.is_empty()
            && let Some(&call) = self.queues[stage as usize].of(TypeId::of::<T>()).get(done)
        {
            each(self, call);
            done += 1;
        }
    }

    fn context(&mut self, call: Call) -> TreeContext<'_> {
        let tick = &mut self.ticks[call.tick as usize];
        let (causes, values) =
            (&self.causes[tick.causes.clone()], &self.values[tick.values.clone()]);
        TreeContext { tree: &self.trees[tick.tree], tick, causes, values }
    }

    fn task<'a, T: Task>(
        &'a mut self,
        call: Call,
        commands: &'a mut Commands,
    ) -> (&'a T, TaskContext<'a>) {
        let (tree, position, depth) = (self.context(call), call.position, Some(call.depth));
        let task = tree.tree.tasks[usize::from(call.part)].get();
        (task, TaskContext { tree, commands, name: T::NAME, position, depth, step: call.step })
    }
}

/// The entity's data for the part of that name. It is a fault if it has none.
fn fetch<'q, D: QueryData>(
    query: &'q mut Query<'_, D>,
    name: &str,
    context: &mut TreeContext<'_>,
) -> Option<mass::Item<'q, D>> {
    let data = query.get_mut(context.entity());
    if data.is_none() {
        let data = std::any::type_name::<D>();
        context.report(format_args!("`{name}` needs `{data}`, which the entity lacks"));
    }
    data
}

#[processor(manual, group = Evaluating)]
pub(super) fn run_evaluators<E: Evaluator>(
    work: &mut TreeWorkQueue,
    mut data: Query<E::Data>,
    params: Lent<E::Params>,
) {
    work.run_calls::<E>(Stage::Evaluate, |work, call| {
        let (mut context, nth) = (work.context(call), usize::from(call.part));
        context.values = &[];
        let (evaluator, first) =
            (context.tree.evaluators[nth].1.get::<E>(), context.tick.values.start);
        if let Some(data) = fetch(&mut data, E::NAME, &mut context) {
            work.values[first + nth] = evaluator.evaluate(data, &params.0, &mut context);
        }
    });
}

#[processor(manual, group = Testing)]
pub(super) fn test_conditions<C: Condition>(
    work: &mut TreeWorkQueue,
    mut data: Query<C::Data>,
    params: Lent<C::Params>,
) {
    work.run_calls::<C>(Stage::Test, |work, call| {
        let (mut context, nth) = (work.context(call), usize::from(call.part));
        let ((part, wanted), first) = (&context.tree.conditions[nth], context.tick.passed.start);
        if let Some(data) = fetch(&mut data, C::NAME, &mut context) {
            let holds = part.get::<C>().holds(data, &params.0, &mut context);
            work.passed[first + nth] = holds == *wanted;
        }
    });
}

#[processor(manual, group = Ticking)]
pub(super) fn tick_tasks<T: Task>(
    work: &mut TreeWorkQueue,
    mut data: Query<T::Data>,
    mut params: Lent<T::Params>,
    commands: &mut Commands,
) {
    work.run_calls::<T>(Stage::Tick, |work, call| {
        let (task, mut context) = work.task::<T>(call, commands);
        let data = fetch(&mut data, T::NAME, &mut context);
        let status =
            data.map_or(TaskStatus::Failed, |it| task.tick(it, &mut params.0, &mut context));
        context.tick.waited |= status != context.status();
        context.tick.progress.set_status(call.position, status);
    });
}

#[processor(manual, group = Exiting)]
pub(super) fn exit_tasks<T: Task>(
    work: &mut TreeWorkQueue,
    mut data: Query<T::Data>,
    mut params: Lent<T::Params>,
    commands: &mut Commands,
) {
    work.run_calls::<T>(Stage::Exit, |work, call| {
        let (task, mut context) = work.task::<T>(call, commands);
        context.depth = None;
        if let Some(data) = data.get_mut(context.entity()) {
            task.exit(data, &mut params.0, &mut context);
        }
    });
}

#[processor(manual, group = Entering)]
pub(super) fn enter_tasks<T: Task>(
    work: &mut TreeWorkQueue,
    mut data: Query<T::Data>,
    mut params: Lent<T::Params>,
    commands: &mut Commands,
) {
    work.run_calls::<T>(Stage::Enter, |work, call| {
        let (task, mut context) = work.task::<T>(call, commands);
        let data = fetch(&mut data, T::NAME, &mut context);
        let status =
            data.map_or(TaskStatus::Failed, |it| task.enter(it, &mut params.0, &mut context));
        let tick = &mut work.ticks[call.tick as usize];
        tick.progress.set_status(call.position, status);
        tick.progress.started += 1;
        // If the next task's processor has had its run, the task starts in the next frame.
        if status != TaskStatus::Failed {
            let (tree, queue) = (&work.trees[tick.tree], &mut work.queues[Stage::Enter as usize]);
            queue.push_task(tree, &tick.progress, tick.progress.started, call.tick as usize);
        }
    });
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
