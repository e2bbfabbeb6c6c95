//! Which transition a tick takes, and what that leaves and enters.

use std::ops::Range;

use mass::prelude::*;

use super::active::{Sleeper, first_tasks};
use super::agenda::{Agenda, Cause, Queues, Turn};
use super::definition::Trigger;
use super::install::Testing;
use super::tree::{Arrival, FlatTransition, Outcome, ROOT, Target};
use super::{Thinking, Tree};
use crate::limits;

struct Decision<'a> {
    tree: &'a Tree,
    turn: &'a mut Turn,
    /// The turn's position in the agenda.
    nth: usize,
    causes: &'a [(Entity, Cause)],
    verdicts: &'a [bool],
    exits: &'a mut Queues,
    /// How many of the active states have been so since before this tick.
    kept: usize,
}

impl<'a> Decision<'a> {
    fn active(&self) -> &'a [u16] {
        self.turn.progress.leaf.map_or(&[], |leaf| &self.tree.state(leaf).line)
    }

    fn has(&self, cause: Cause) -> bool {
        self.causes.iter().any(|it| it.1 == cause)
    }

    fn holds(&self, when: &Range<usize>) -> bool {
        self.verdicts[when.clone()].iter().all(|&it| it)
    }

    fn arrival(&self, from: u16, to: Target) -> Option<Arrival> {
        self.tree.arrival(from, to, self.active(), &|when| self.holds(when))
    }

    fn top_choice(&self) -> Arrival {
        self.arrival(ROOT, Target::State(ROOT)).unwrap_or(Arrival::NOWHERE)
    }

    /// The first transition of the active states at these depths that fires and can be taken.
    fn first(
        &self,
        mut depths: impl Iterator<Item = usize>,
        fires: impl Fn(&FlatTransition, u8, u16) -> bool,
    ) -> Option<Arrival> {
        depths.find_map(|depth| {
            let state = self.active()[depth];
            let mut all = self.tree.state(state).transitions.iter().zip(0..);
            all.find_map(|(it, nth)| {
                (fires(it, depth as u8, nth) && self.holds(&it.when)).then_some(())?;
                self.arrival(state, it.to)
            })
        })
    }

    /// Outer states go first, so that what happens within them cannot swallow their signal or delay.
    fn interruption(&self) -> Option<Arrival> {
        self.first(0..self.active().len(), |transition, depth, nth| match transition.trigger {
            Trigger::Signal(id, _) => self.has(Cause::Signal(id)),
            Trigger::After(_) => {
                self.has(Cause::Alarm(self.turn.progress.alarm(depth, Sleeper::Transition(nth))))
            }
            Trigger::Tick => match transition.to {
                Target::State(state) if state != ROOT => !self.active().contains(&state),
                _ => true,
            },
            Trigger::Success | Trigger::Failure => false,
        })
    }

    fn completion(&self) -> Option<Arrival> {
        let outcome = self.tree.state(self.turn.progress.leaf?).outcome(&self.turn.progress)?;
        let ended = match outcome {
            Outcome::Success => self.active().len() - 1,
            Outcome::Failure(depth) => depth,
        };
        let taken = self.first((0..=ended).rev(), |transition, _, _| match outcome {
            Outcome::Success => matches!(transition.trigger, Trigger::Success),
            Outcome::Failure(_) => matches!(transition.trigger, Trigger::Failure),
        });
        let arrival = taken.unwrap_or_else(|| self.top_choice());
        // The state that has ended is left, even for one within it.
        Some(Arrival { kept: arrival.kept.min(ended), ..arrival })
    }

    fn go(&mut self, Arrival { leaf, kept, stops }: Arrival) {
        let progress = &mut self.turn.progress;
        if let Some(old) = progress.leaf {
            let tasks = &self.tree.state(old).tasks[..progress.started.into()];
            let staying = tasks.iter().take_while(|it| usize::from(it.1) < kept).count();
            for position in (staying as u8..progress.started).rev() {
                self.exits.push_task(self.tree, old, position, self.nth);
            }
            progress.started = staying as u8;
        }
        progress.keep_statuses(first_tasks(progress.started.into()));
        // Zero is for a depth at which no state is active.
        progress.step = progress.step.wrapping_add(1).max(1);
        let depth = leaf.map_or(0, |leaf| self.tree.state(leaf).line.len());
        progress.entered[kept..depth].fill(progress.step);
        progress.entered[depth..].fill(0);
        (progress.leaf, progress.stopped) = (leaf, stops);
        self.kept = self.kept.min(kept);
    }

    fn decide(&mut self) {
        if self.has(Cause::Restart) {
            self.go(Arrival::NOWHERE);
        }
        let starts = self.turn.progress.leaf.is_none();
        if starts {
            self.go(self.top_choice());
        }
        let interruption = self.interruption();
        let resumption = Cause::Alarm(self.turn.progress.resumption());
        let is_prompted = interruption.is_some() && self.causes.iter().any(|it| it.1 != resumption);
        if starts || self.turn.waited || is_prompted {
            self.turn.progress.hasty = 0;
        }
        // A signal that comes with the start is not lost, but a new state has its frame before it ends.
        match interruption.or_else(|| self.completion().filter(|_| !starts)) {
            Some(arrival) if self.turn.progress.hasty >= limits::HASTY_TRANSITIONS => {
                self.break_loop(arrival);
            }
            Some(arrival) => {
                self.turn.progress.hasty += 1;
                self.go(arrival);
            }
            None => {}
        }
    }

    fn break_loop(&mut self, arrival: Arrival) {
        let name = |leaf: Option<u16>| match leaf.map_or("", |leaf| &self.tree.state(leaf).path) {
            "" => "root",
            path => path,
        };
        let (from, to) = (name(self.turn.progress.leaf), name(arrival.leaf));
        let message = format!(
            "a transition loop: {} states in a row ended as soon as they were entered, and now `{from}` leads to `{to}`; put a `wait` on the way round. The entity's tree has stopped",
            limits::HASTY_TRANSITIONS
        );
        self.turn.fault.get_or_insert(message.into());
        self.go(Arrival::STOP);
    }

    fn set_alarms(&mut self, commands: &mut Commands) {
        for (depth, &state) in self.active().iter().enumerate().skip(self.kept) {
            for (transition, nth) in self.tree.state(state).transitions.iter().zip(0..) {
                if let Trigger::After(seconds) = &transition.trigger {
                    let Turn { entity, progress, random, .. } = self.turn;
                    let alarm = progress.alarm(depth as u8, Sleeper::Transition(nth));
                    commands.signal_after(*entity, seconds.sample(random), alarm);
                }
            }
        }
    }
}

#[processor(manual, group = Thinking, after = Testing)]
pub(super) fn take_transitions(agenda: &mut Agenda, commands: &mut Commands) {
    let Agenda { trees, turns, causes, verdicts, queues: [.., exits, enters], .. } = agenda;
    for (nth, turn) in turns.iter_mut().enumerate().filter(|it| !it.1.abandons) {
        let (causes, verdicts) = (&causes[turn.causes.clone()], &verdicts[turn.verdicts.clone()]);
        let tree = &trees[turn.tree];
        let mut decision = Decision { tree, turn, nth, causes, verdicts, exits, kept: usize::MAX };
        decision.decide();
        decision.set_alarms(commands);
        if let Some(leaf) = turn.progress.leaf.filter(|_| turn.progress.failed == 0) {
            enters.push_task(tree, leaf, turn.progress.started, nth);
        }
    }
}
