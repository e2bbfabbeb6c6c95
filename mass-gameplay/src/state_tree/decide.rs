//! Which transition a tick takes, and what that leaves and enters.

use std::ops::Range;

use mass::Threads;
use mass::prelude::*;

use super::active::{AlarmKind, first_tasks};
use super::definition::Trigger;
use super::install::Testing;
use super::tree::{FlatTransition, Outcome, ROOT, Selection, Target};
use super::work_queue::{CallQueues, Cause, Shard, TreeTick, TreeWorkQueue};
use super::{Thinking, Tree};
use crate::limits;

struct Decision<'a> {
    tree: &'a Tree,
    tick: &'a mut TreeTick,
    /// The tick's position in its shard.
    nth: usize,
    causes: &'a [(Entity, Cause)],
    passed: &'a [bool],
    exits: &'a mut CallQueues,
    /// How many of the active states were active before this tick too.
    kept: usize,
}

impl<'a> Decision<'a> {
    fn active(&self) -> &'a [u16] {
        self.tick.progress.leaf.map_or(&[], |leaf| &self.tree.state(leaf).lineage)
    }

    fn has(&self, cause: Cause) -> bool {
        self.causes.iter().any(|it| it.1 == cause)
    }

    fn holds(&self, when: &Range<usize>) -> bool {
        self.passed[when.clone()].iter().all(|&it| it)
    }

    fn selection(&self, from: u16, to: Target) -> Option<Selection> {
        self.tree.selection(from, to, self.active(), &|when| self.holds(when))
    }

    fn top_choice(&self) -> Selection {
        self.selection(ROOT, Target::Root(ROOT)).unwrap_or(Selection::NOWHERE)
    }

    /// The first transition of the active states at these depths that fires and can be taken.
    fn first(
        &self,
        mut depths: impl Iterator<Item = usize>,
        fires: impl Fn(&FlatTransition, u8, u16) -> bool,
    ) -> Option<Selection> {
        depths.find_map(|depth| {
            let state = self.active()[depth];
            let mut all = self.tree.state(state).transitions.iter().zip(0..);
            all.find_map(|(it, nth)| {
                (fires(it, depth as u8, nth) && self.holds(&it.when)).then_some(())?;
                self.selection(state, it.to)
            })
        })
    }

    /// Outer states go first, so that what happens within them cannot swallow their signal or delay.
    fn interruption(&self) -> Option<Selection> {
        self.first(0..self.active().len(), |transition, depth, nth| match transition.trigger {
            Trigger::Signal(id, _) => self.has(Cause::Signal(id)),
            Trigger::After(_) => {
                self.has(Cause::Alarm(self.tick.progress.alarm(depth, AlarmKind::Transition(nth))))
            }
            Trigger::Tick => match transition.to {
                Target::State(state) => !self.active().contains(&state),
                _ => true,
            },
            Trigger::Success | Trigger::Failure => false,
        })
    }

    fn completion(&self) -> Option<Selection> {
        let outcome = self.tree.state(self.tick.progress.leaf?).outcome(&self.tick.progress)?;
        let ended = match outcome {
            Outcome::Success => self.active().len() - 1,
            Outcome::Failure(depth) => depth,
        };
        let taken = self.first((0..=ended).rev(), |transition, _, _| match outcome {
            Outcome::Success => matches!(transition.trigger, Trigger::Success),
            Outcome::Failure(_) => matches!(transition.trigger, Trigger::Failure),
        });
        let selection = taken.unwrap_or_else(|| self.top_choice());
        // The state that has ended is left, even by a transition to a state within it.
        Some(Selection { kept: selection.kept.min(ended), ..selection })
    }

    fn transition_to(&mut self, Selection { leaf, kept, stops }: Selection) {
        let progress = &mut self.tick.progress;
        if let Some(old) = progress.leaf {
            let tasks = &self.tree.state(old).tasks[..progress.started.into()];
            let staying = tasks.iter().take_while(|it| usize::from(it.1) < kept).count();
            for position in (staying as u8..progress.started).rev() {
                self.exits.push_task(self.tree, progress, position, self.nth);
            }
            progress.started = staying as u8;
        }
        progress.keep_statuses(first_tasks(progress.started.into()));
        // Zero is for a depth at which no state is active.
        progress.step = progress.step.wrapping_add(1).max(1);
        let depth = leaf.map_or(0, |leaf| self.tree.state(leaf).lineage.len());
        progress.entered[kept..depth].fill(progress.step);
        progress.entered[depth..].fill(0);
        (progress.leaf, progress.stopped) = (leaf, stops);
        self.kept = self.kept.min(kept);
    }

    fn decide(&mut self) {
        if self.has(Cause::Restart) {
            self.transition_to(Selection::NOWHERE);
        }
        let starts = self.tick.progress.leaf.is_none();
        if starts {
            self.transition_to(self.top_choice());
        }
        let interruption = self.interruption();
        let resumption = Cause::Alarm(self.tick.progress.resumption());
        let is_prompted = interruption.is_some() && self.causes.iter().any(|it| it.1 != resumption);
        if starts || self.tick.waited || is_prompted {
            self.tick.progress.hasty = 0;
        }
        // A signal that comes with the start is not lost, but a state that has just been entered
        // cannot end before the next frame.
        match interruption.or_else(|| self.completion().filter(|_| !starts)) {
            Some(selection) if self.tick.progress.hasty >= limits::HASTY_TRANSITIONS => {
                self.break_loop(selection);
            }
            Some(selection) => {
                self.tick.progress.hasty += 1;
                self.transition_to(selection);
            }
            None => {}
        }
    }

    fn break_loop(&mut self, selection: Selection) {
        let name = |leaf: Option<u16>| match leaf.map_or("", |leaf| &self.tree.state(leaf).path) {
            "" => "root",
            path => path,
        };
        let (from, to) = (name(self.tick.progress.leaf), name(selection.leaf));
        let message = format!(
            "a transition loop: {} states in a row ended as soon as they were entered, and now `{from}` leads to `{to}`; put a `wait` on the way round. The entity's tree has stopped",
            limits::HASTY_TRANSITIONS
        );
        self.tick.fault.get_or_insert(message.into());
        self.transition_to(Selection::STOP);
    }

    fn set_alarms(&mut self, commands: &mut Commands) {
        for (depth, &state) in self.active().iter().enumerate().skip(self.kept) {
            for (transition, nth) in self.tree.state(state).transitions.iter().zip(0..) {
                if let Trigger::After(seconds) = &transition.trigger {
                    let TreeTick { entity, progress, random, .. } = self.tick;
                    let alarm = progress.alarm(depth as u8, AlarmKind::Transition(nth));
                    commands.signal_after(*entity, seconds.sample(random), alarm);
                }
            }
        }
    }
}

#[processor(manual, group = Thinking, after = Testing)]
pub(super) fn take_transitions(
    work: &mut TreeWorkQueue,
    commands: &mut Commands,
    threads: Threads,
) {
    let (common, shards) = work.shards();
    threads.for_each(
        shards,
        |Shard { ticks, passed, queues: [.., exits, enters], commands, .. }| {
            for (nth, tick) in ticks.iter_mut().enumerate().filter(|it| !it.1.abandons_tasks) {
                let (causes, passed) =
                    (&common.causes[tick.causes.clone()], &passed[tick.passed.clone()]);
                let tree = &common.trees[tick.tree];
                let mut decision =
                    Decision { tree, tick, nth, causes, passed, exits, kept: usize::MAX };
                decision.decide();
                decision.set_alarms(commands);
                if tick.progress.failed == 0 {
                    enters.push_task(tree, &tick.progress, tick.progress.started, nth);
                }
            }
        },
    );
    work.join(commands);
}
