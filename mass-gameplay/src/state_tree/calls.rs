//! The processors of each type of task, condition and evaluator.

use std::any::TypeId;

use mass::prelude::*;
use mass::{Lent, QueryData};

use super::agenda::{Agenda, Call, Stage};
use super::install::{Entering, Evaluating, Exiting, Testing, Ticking};
use super::{Condition, Evaluator, Task, TaskContext, TaskStatus, TreeContext};

impl Agenda {
    /// Serves the stage's calls of the parts of type `T`, also those that are queued meanwhile.
    fn serve<T: 'static>(&mut self, stage: Stage, mut each: impl FnMut(&mut Self, Call)) {
        let mut served = 0;
        while !self.turns.is_empty()
            && let Some(&call) = self.queues[stage as usize].of(TypeId::of::<T>()).get(served)
        {
            each(self, call);
            served += 1;
        }
    }

    fn context(&mut self, call: Call) -> TreeContext<'_> {
        let turn = &mut self.turns[call.turn as usize];
        let (causes, values) =
            (&self.causes[turn.causes.clone()], &self.values[turn.values.clone()]);
        TreeContext { tree: &self.trees[turn.tree], turn, causes, values }
    }

    fn task<'a, T: Task>(
        &'a mut self,
        call: Call,
        commands: &'a mut Commands,
    ) -> (&'a T, TaskContext<'a>) {
        let (tree, position, depth) = (self.context(call), call.position, Some(call.depth));
        let task = tree.tree.tasks[usize::from(call.part)].get();
        (task, TaskContext { tree, commands, name: T::NAME, position, depth })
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
    agenda: &mut Agenda,
    mut data: Query<E::Data>,
    params: Lent<E::Params>,
) {
    agenda.serve::<E>(Stage::Evaluate, |agenda, call| {
        let (mut context, nth) = (agenda.context(call), usize::from(call.part));
        context.values = &[];
        let (evaluator, first) =
            (context.tree.evaluators[nth].1.get::<E>(), context.turn.values.start);
        if let Some(data) = fetch(&mut data, E::NAME, &mut context) {
            agenda.values[first + nth] = evaluator.evaluate(data, &params.0, &mut context);
        }
    });
}

#[processor(manual, group = Testing)]
pub(super) fn test_conditions<C: Condition>(
    agenda: &mut Agenda,
    mut data: Query<C::Data>,
    params: Lent<C::Params>,
) {
    agenda.serve::<C>(Stage::Test, |agenda, call| {
        let (mut context, nth) = (agenda.context(call), usize::from(call.part));
        let ((part, wanted), first) = (&context.tree.conditions[nth], context.turn.verdicts.start);
        if let Some(data) = fetch(&mut data, C::NAME, &mut context) {
            let holds = part.get::<C>().holds(data, &params.0, &mut context);
            agenda.verdicts[first + nth] = holds == *wanted;
        }
    });
}

#[processor(manual, group = Ticking)]
pub(super) fn tick_tasks<T: Task>(
    agenda: &mut Agenda,
    mut data: Query<T::Data>,
    mut params: Lent<T::Params>,
    commands: &mut Commands,
) {
    agenda.serve::<T>(Stage::Tick, |agenda, call| {
        let (task, mut context) = agenda.task::<T>(call, commands);
        let data = fetch(&mut data, T::NAME, &mut context);
        let status =
            data.map_or(TaskStatus::Failed, |it| task.tick(it, &mut params.0, &mut context));
        context.turn.waited |= status != context.status();
        context.turn.progress.set_status(call.position, status);
    });
}

#[processor(manual, group = Exiting)]
pub(super) fn exit_tasks<T: Task>(
    agenda: &mut Agenda,
    mut data: Query<T::Data>,
    mut params: Lent<T::Params>,
    commands: &mut Commands,
) {
    agenda.serve::<T>(Stage::Exit, |agenda, call| {
        let (task, mut context) = agenda.task::<T>(call, commands);
        context.depth = None;
        if let Some(data) = data.get_mut(context.entity()) {
            task.exit(data, &mut params.0, &mut context);
        }
    });
}

#[processor(manual, group = Entering)]
pub(super) fn enter_tasks<T: Task>(
    agenda: &mut Agenda,
    mut data: Query<T::Data>,
    mut params: Lent<T::Params>,
    commands: &mut Commands,
) {
    agenda.serve::<T>(Stage::Enter, |agenda, call| {
        let (task, mut context) = agenda.task::<T>(call, commands);
        let data = fetch(&mut data, T::NAME, &mut context);
        let status =
            data.map_or(TaskStatus::Failed, |it| task.enter(it, &mut params.0, &mut context));
        let turn = &mut agenda.turns[call.turn as usize];
        turn.progress.set_status(call.position, status);
        turn.progress.started += 1;
        // If the next task's processor has had its run, the task starts in the next frame.
        if let Some(leaf) = turn.progress.leaf.filter(|_| status != TaskStatus::Failed) {
            let (tree, queue) =
                (&agenda.trees[turn.tree], &mut agenda.queues[Stage::Enter as usize]);
            queue.push_task(tree, leaf, turn.progress.started, call.turn as usize);
        }
    });
}
