//! The order of a buffer's edits and steps.
//!
//! The edits of one entity must keep their order across queues. Each edit gets a turn: the number
//! of earlier edits that name its entity's slot. All first turns go as batches in the order of the
//! kinds, then all second turns, and so on.
//!
//! Steps, and edits of nothing but cosmetic tags, go just before a turn instead of taking one. So they
//! move no other edit to a later batch, which would change the order of rows.

use super::spec::{Action, Step};
use super::{CommandKind, Commands};
use crate::memory::Paged;
use crate::{Entity, World};

/// In a slot's count: a step that concerns its entity has come since its last edit.
const AFTER_STEP: u32 = 1 << 31;

/// An edit that does not go with the first batch of its queue.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Later {
    pub turn: u32,
    /// Cosmetic edits come first, in the order recorded. The others go by kind.
    order: Order,
    /// The place of its queue among those in use.
    pub rank: u32,
    pub nth: u32,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Order {
    Cosmetic(u32),
    Kind(CommandKind),
}

impl Later {
    pub fn is_cosmetic(&self) -> bool {
        matches!(self.order, Order::Cosmetic(_))
    }
}

#[derive(Clone, Copy, Default)]
struct QueueFacts {
    rank: u32,
    /// How many of its edits are yet to be given a stretch's end.
    len: usize,
    is_cosmetic: bool,
    names_cosmetic: bool,
    /// Whether it names a type that a step sets as a unique fragment.
    names_unique: bool,
}

/// The turns of one buffer. It keeps its memory, so that a steady frame allocates nothing.
#[derive(Default)]
pub(super) struct Turns {
    queues: Vec<QueueFacts>,
    ends: Vec<usize>,
    /// By turn.
    pub later: Vec<Later>,
    /// The same edits by rank and position.
    pub waiting: Vec<(u32, u32)>,
    /// The turns of the first steps: those that some edit must follow. They never fall.
    pub early_steps: Vec<u32>,
}

impl Turns {
    /// `counts` is by slot, and all zero between calls.
    pub fn assign(&mut self, commands: &Commands, world: &mut World, counts: &mut Paged<u32>) {
        self.later.clear();
        self.waiting.clear();
        self.early_steps.clear();
        if commands.stretches.is_empty() {
            return;
        }
        self.describe_queues(commands, world);
        let is_one_batch = self.is_one_batch(commands);
        if is_one_batch && commands.stretches.len() == 1 {
            return;
        }
        let (world, slots) = (&*world, &world.storage.slots);
        // A handle may be of another world, with any index.
        let slot_of =
            |entity: Entity| Some(slots.position(entity)).filter(|&it| it < slots.extent());
        let concerned = |step: &Option<Step>| match step {
            Some(Step::Link { source, target, .. }) => [Some(*source), *target],
            Some(Step::Unique { holder, .. }) => [holder(world), None],
            None => [None; 2],
        };
        let slots_of = |step| concerned(step).into_iter().flatten().filter_map(slot_of);
        // The unique fragments are counted together, as if they were one more entity.
        let (mut steps, mut early, mut unique) = (commands.steps.iter().peekable(), 0, 0);
        let mut highest = 0;
        for (at, (stretch, &end)) in
            commands.stretches.iter().zip(self.ends.iter().rev()).enumerate()
        {
            while let Some(recorded) = steps.next_if(|it| it.stretches == at) {
                let is_unique = matches!(recorded.step, Some(Step::Unique { .. }));
                let own = slots_of(&recorded.step).filter_map(|slot| counts.get(slot).copied());
                // Such a step may bring the earlier despawns forward, so all earlier edits must be done.
                let own = own.chain((is_unique && recorded.despawns > 0).then_some(highest));
                let earliest =
                    own.chain(is_unique.then_some(unique)).chain(self.early_steps.last().copied());
                let turn = earliest.fold(0, |turn, count| turn.max(count & !AFTER_STEP));
                for slot in slots_of(&recorded.step) {
                    *counts.entry(slot) = turn | AFTER_STEP;
                }
                unique = if is_unique { turn | AFTER_STEP } else { unique };
                self.early_steps.push(turn);
            }
            let (queue, facts) = (&commands.queues[stretch.queue], self.queues[stretch.queue]);
            let order = if facts.is_cosmetic {
                Order::Cosmetic(at as u32)
            } else {
                Order::Kind(queue.spec.kind)
            };
            for nth in stretch.start..end {
                let Some(count) = slot_of(queue.targets[nth]).map(|slot| counts.entry(slot)) else {
                    continue;
                };
                let other = if facts.names_unique { unique } else { 0 };
                let turn = (*count & !AFTER_STEP).max(other & !AFTER_STEP);
                let turn = if is_one_batch && !facts.is_cosmetic { 0 } else { turn };
                if turn > 0 || facts.is_cosmetic {
                    let nth = u32::try_from(nth).expect("a queue has fewer than 2^32 commands");
                    self.later.push(Later { turn, order, rank: facts.rank, nth });
                }
                if !facts.is_cosmetic {
                    early = if (*count | other) & AFTER_STEP == 0 {
                        early
                    } else {
                        self.early_steps.len()
                    };
                    unique = if facts.names_unique { turn + 1 } else { unique };
                    (*count, highest) = (turn + 1, highest.max(turn + 1));
                }
            }
        }
        self.early_steps.truncate(early);
        let edited = commands
            .used
            .iter()
            .flat_map(|&at| &commands.queues[at].targets)
            .map(|&it| slots.position(it));
        for slot in edited.chain(commands.steps.iter().flat_map(|it| slots_of(&it.step))) {
            counts.get_mut(slot).into_iter().for_each(|count| *count = 0);
        }
        self.later.sort_unstable();
        self.waiting.extend(self.later.iter().map(|later| (later.rank, later.nth)));
        self.waiting.sort_unstable();
    }

    /// Whether all edits but the cosmetic ones are of one queue, with nothing that they must follow. They
    /// then need no turns. Cosmetic edits have no say in this, since it decides the order of rows.
    fn is_one_batch(&self, commands: &Commands) -> bool {
        let mut others = commands.stretches.iter().enumerate().rev();
        let is_cosmetic = |queue: usize| self.queues[queue].is_cosmetic;
        others.find(|(_, it)| !is_cosmetic(it.queue)).is_some_and(|(at, last)| {
            !self.queues[last.queue].names_cosmetic
                && commands.steps.first().is_none_or(|step| step.stretches > at)
                && others.all(|(_, it)| it.queue == last.queue || is_cosmetic(it.queue))
        })
    }

    fn describe_queues(&mut self, commands: &Commands, world: &mut World) {
        let uniques = commands.steps.iter().filter_map(|it| match it.step {
            Some(Step::Unique { info, .. }) => Some(info),
            _ => None,
        });
        let has_uniques = uniques.clone().next().is_some();
        self.queues.resize(commands.queues.len(), QueueFacts::default());
        for (rank, &at) in (0..).zip(&commands.used) {
            let queue = &commands.queues[at];
            self.queues[at] =
                QueueFacts { rank, len: queue.targets.len(), ..QueueFacts::default() };
            // An edit that is refused is reported when it is applied.
            if let Action::Edit(spec) = queue.spec.action
                && let Ok(edit) = world.edit_for(spec)
            {
                let edit = world.storage.edit(edit.id());
                self.queues[at].is_cosmetic = edit.cosmetic;
                self.queues[at].names_cosmetic = edit.names_cosmetic;
                self.queues[at].names_unique =
                    has_uniques && spec.types().any(|info| uniques.clone().any(|it| it == info));
            }
        }
        self.ends.clear();
        for stretch in commands.stretches.iter().rev() {
            self.ends.push(std::mem::replace(&mut self.queues[stretch.queue].len, stretch.start));
        }
    }
}
