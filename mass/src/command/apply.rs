//! Applying a buffer, kind by kind.
//!
//! The edits of one entity must keep their order across queues. Each edit gets a turn: the number
//! of earlier edits that name its entity's slot. All first turns go as batches in the order of the
//! kinds, then all second turns, and so on.

use super::spec::Action;
use super::{CommandKind, Commands};
use crate::meta::AnyVec;
use crate::storage::{Batch, EditSpec};
use crate::{Entity, World};

/// An edit that must wait for an earlier one.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Later {
    turn: u32,
    kind: CommandKind,
    /// The place of its queue among those in use.
    rank: u32,
    nth: u32,
}

/// Scratch space, kept so that a steady frame allocates nothing.
#[derive(Default)]
pub(super) struct Turns {
    /// By slot; all zero between flushes.
    counts: Vec<u32>,
    /// By queue: its rank, and how many of its edits are yet to be given a turn.
    queues: Vec<(u32, usize)>,
    ends: Vec<usize>,
    /// By turn.
    later: Vec<Later>,
    /// The same edits by rank and position.
    waiting: Vec<(u32, u32)>,
    order: Vec<u32>,
    targets: Vec<Entity>,
}

impl Turns {
    fn assign(&mut self, commands: &Commands, world: &World) {
        self.later.clear();
        self.waiting.clear();
        if commands.stretches.len() < 2 {
            return;
        }
        let slots = &world.storage.slots;
        self.counts.resize(slots.extent().max(self.counts.len()), 0);
        self.queues.resize(commands.queues.len(), (0, 0));
        for (rank, &at) in commands.used.iter().enumerate() {
            self.queues[at] = (rank as u32, commands.queues[at].targets.len());
        }
        self.ends.clear();
        for stretch in commands.stretches.iter().rev() {
            self.ends.push(std::mem::replace(&mut self.queues[stretch.queue].1, stretch.start));
        }
        for (stretch, &end) in commands.stretches.iter().zip(self.ends.iter().rev()) {
            let (queue, rank) = (&commands.queues[stretch.queue], self.queues[stretch.queue].0);
            for nth in stretch.start..end {
                let Some(count) = self.counts.get_mut(slots.position(queue.targets[nth])) else {
                    continue;
                };
                if *count > 0 {
                    let nth = u32::try_from(nth).expect("a queue has fewer than 2^32 commands");
                    self.later.push(Later { turn: *count, kind: queue.spec.kind, rank, nth });
                }
                *count += 1;
            }
        }
        for &entity in commands.used.iter().flat_map(|&at| &commands.queues[at].targets) {
            if let Some(count) = self.counts.get_mut(slots.position(entity)) {
                *count = 0;
            }
        }
        self.later.sort_unstable();
        self.waiting.extend(self.later.iter().map(|later| (later.rank, later.nth)));
        self.waiting.sort_unstable();
    }
}

impl Commands {
    /// The caller discards the buffer afterwards, also after a panic.
    pub(super) fn apply_to(&mut self, world: &mut World, turns: &mut Turns) {
        world.storage.slots.flush_reservations();
        turns.assign(self, world);
        let kinds =
            self.used.iter().fold(0_u8, |kinds, &at| kinds | 1 << self.queues[at].spec.kind as u8);
        for kind in CommandKind::ALL {
            let has_queues = kinds >> kind as u8 & 1 == 1;
            for rank in 0..if has_queues { self.used.len() } else { 0 } {
                let queue = &mut self.queues[self.used[rank]];
                match queue.spec.action {
                    _ if queue.spec.kind != kind => {}
                    Action::Edit(_) => self.apply_first_turns(rank, world, turns),
                    Action::BuiltIn(apply) => apply(world, &queue.targets, &mut queue.payloads),
                    Action::User(_) => {}
                }
            }
            if kind == CommandKind::Set {
                self.apply_later_turns(world, turns);
            } else if kind == CommandKind::Destroy && !self.despawns.is_empty() {
                world.skipped += world.despawn_many(&self.despawns) as u64;
            }
            for &at in if has_queues { &self.used[..] } else { &[] } {
                let queue = &mut self.queues[at];
                if let (Action::User(apply), true) = (queue.spec.action, queue.spec.kind == kind) {
                    apply(world, &queue.targets, &mut queue.payloads);
                }
            }
        }
    }

    fn apply_first_turns(&mut self, rank: usize, world: &mut World, turns: &mut Turns) {
        let from = turns.waiting.partition_point(|&(other, _)| (other as usize) < rank);
        let waiting =
            turns.waiting[from..].iter().take_while(|&&(other, _)| other as usize == rank);
        let mut waiting = waiting.map(|&(_, nth)| nth).peekable();
        let queue = &mut self.queues[self.used[rank]];
        if waiting.peek().is_some() {
            turns.order.clear();
            turns.order.extend(
                (0..queue.targets.len() as u32).filter(|nth| waiting.next_if_eq(nth).is_none()),
            );
            self.apply_chosen(rank, world, &turns.order, &mut turns.targets);
        } else if let Action::Edit(spec) = queue.spec.action {
            edit(world, spec, &queue.targets, &mut queue.payloads, None);
        }
    }

    fn apply_later_turns(&mut self, world: &mut World, turns: &mut Turns) {
        for batch in turns.later.chunk_by(|a, b| (a.turn, a.rank) == (b.turn, b.rank)) {
            turns.order.clear();
            turns.order.extend(batch.iter().map(|later| later.nth));
            self.apply_chosen(batch[0].rank as usize, world, &turns.order, &mut turns.targets);
        }
    }

    /// Applies the edits of a queue at these positions, none of which has been applied.
    fn apply_chosen(
        &mut self,
        rank: usize,
        world: &mut World,
        order: &[u32],
        targets: &mut Vec<Entity>,
    ) {
        let queue = &mut self.queues[self.used[rank]];
        let Action::Edit(spec) = queue.spec.action else { unreachable!("only edits take turns") };
        targets.clear();
        targets.extend(order.iter().map(|&nth| queue.targets[nth as usize]));
        edit(world, spec, targets, &mut queue.payloads, Some(order));
    }
}

/// Applies the edits of a queue to `targets`: all its own, or those at the positions `order`.
fn edit(
    world: &mut World,
    spec: &EditSpec,
    targets: &[Entity],
    bundles: &mut AnyVec,
    order: Option<&[u32]>,
) {
    match world.edit_for(spec) {
        Ok(edit) => {
            let mut batch = Batch::many(edit, bundles).in_order(order);
            world.skipped += world.edit_many(targets, &mut batch) as u64;
        }
        Err(error) => world.report(error),
    }
}
