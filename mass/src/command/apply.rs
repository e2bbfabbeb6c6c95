//! Applying a buffer, stage by stage.
//!
//! A direct call applies its observers' commands before it returns. To agree with that, a buffer pauses
//! after each stage in which observers have given commands, and goes on once those have been applied.

use super::spec::{Action, Step};
use super::turns::Turns;
use super::{CommandKind, Commands, Deferred};
use crate::change::Victims;
use crate::memory::Paged;
use crate::meta::AnyVec;
use crate::storage::{Batch, EditSpec};
use crate::{Entity, Error, World};

#[derive(Clone, Copy, Default)]
enum Stage {
    #[default]
    Create,
    /// The steps and the cosmetic edits that go before that turn.
    Before(u32),
    Turn(u32),
    /// The steps that no edit follows.
    Set,
    Destroy,
    Closure,
    Done,
}

/// How far a buffer has been applied. It keeps its memory, so that a steady frame allocates nothing.
#[derive(Default)]
pub(super) struct Progress {
    /// How many barriers have been passed.
    part: usize,
    stage: Stage,
    turns: Turns,
    /// How many of the later edits, of the steps and of the despawns have had their turn.
    later: usize,
    steps: usize,
    despawns: usize,
    order: Vec<u32>,
    targets: Vec<Entity>,
}

/// Tables by slot, which no stage needs for longer than it runs.
#[derive(Default)]
pub(super) struct SlotTables {
    counts: Paged<u32>,
    victims: Victims,
}

impl Progress {
    pub fn restart(&mut self) {
        (self.part, self.stage) = (0, Stage::Create);
    }
}

impl Commands {
    /// Goes on until observers have given commands, and says so, or else to the end. The caller discards
    /// the buffer afterwards, also after a panic.
    pub(super) fn advance(
        &mut self,
        world: &mut World,
        progress: &mut Progress,
        tables: &mut SlotTables,
    ) -> bool {
        loop {
            if matches!(progress.stage, Stage::Done) {
                if progress.part == self.barriers {
                    return false;
                }
                (progress.part, progress.stage) = (progress.part + 1, Stage::Create);
            }
            world.storage.slots.flush_reservations();
            let part = if progress.part < self.barriers {
                &mut self.earlier[progress.part]
            } else {
                &mut *self
            };
            progress.stage = part.apply_stage(world, progress, tables);
            if Deferred::has_commands(world) {
                return true;
            }
        }
    }

    /// Returns the next stage.
    fn apply_stage(
        &mut self,
        world: &mut World,
        progress: &mut Progress,
        tables: &mut SlotTables,
    ) -> Stage {
        match progress.stage {
            Stage::Create => {
                progress.turns.assign(self, world, &mut tables.counts);
                (progress.later, progress.steps, progress.despawns) = (0, 0, 0);
                self.apply_kind(CommandKind::Create, world, progress);
                self.note_addressees(world, &mut tables.victims);
                Stage::Before(0)
            }
            Stage::Before(turn) => {
                self.apply_later(world, progress, turn, true);
                let end = progress.turns.early_steps.partition_point(|&it| it <= turn);
                self.apply_steps(world, progress, end, &mut tables.victims);
                Stage::Turn(turn)
            }
            Stage::Turn(turn) => {
                if turn == 0 {
                    for kind in
                        [CommandKind::Add, CommandKind::Remove, CommandKind::ChangeComposition]
                    {
                        self.apply_kind(kind, world, progress);
                    }
                    self.apply_built_in(CommandKind::Set, world, progress);
                }
                self.apply_later(world, progress, turn, false);
                let edit = progress.turns.later.get(progress.later).map(|it| it.turn);
                let step = progress.turns.early_steps.get(progress.steps).copied();
                edit.into_iter().chain(step).min().map_or(Stage::Set, Stage::Before)
            }
            Stage::Set => {
                self.apply_steps(world, progress, self.steps.len(), &mut tables.victims);
                self.apply_users(CommandKind::Set, world);
                Stage::Destroy
            }
            Stage::Destroy => {
                self.apply_despawns(world, progress, self.despawns.len(), &mut tables.victims);
                self.apply_users(CommandKind::Destroy, world);
                self.apply_kind(CommandKind::Signal, world, progress);
                Stage::Closure
            }
            Stage::Closure | Stage::Done => {
                self.apply_users(CommandKind::Closure, world);
                Stage::Done
            }
        }
    }

    fn apply_kind(&mut self, kind: CommandKind, world: &mut World, progress: &mut Progress) {
        self.apply_built_in(kind, world, progress);
        self.apply_users(kind, world);
    }

    fn apply_built_in(&mut self, kind: CommandKind, world: &mut World, progress: &mut Progress) {
        for rank in 0..self.used.len() {
            let queue = &mut self.queues[self.used[rank]];
            match queue.spec.action {
                _ if queue.spec.kind != kind => {}
                Action::Edit(_) => self.apply_first_turns(rank, world, progress),
                Action::BuiltIn(apply) => apply(world, &queue.targets, &mut queue.payloads),
                Action::Signal(send) => send(world, &queue.addressees, &mut queue.payloads),
                Action::User(_) => {}
            }
        }
    }

    fn apply_users(&mut self, kind: CommandKind, world: &mut World) {
        for &at in &self.used {
            let queue = &mut self.queues[at];
            if let (Action::User(apply), true) = (queue.spec.action, queue.spec.kind == kind) {
                apply(world, &queue.targets, &mut queue.payloads);
            }
        }
    }

    /// Decides which signals a direct call would have sent: those whose entity is alive now, or was when
    /// an observer sent them, and is not destroyed by an earlier despawn.
    fn note_addressees(&mut self, world: &World, victims: &mut Victims) {
        if self.addressees().any(|it| it.despawns > 0) {
            victims.find(world, &self.despawns);
        }
        for it in self.addressees() {
            if let Some(target) = it.target.filter(|&target| world.contains(target)) {
                it.was_alive = !victims.is_among_first(world, it.despawns as usize, target);
            }
        }
    }

    /// Applies the next steps, up to the one at `end`.
    fn apply_steps(
        &mut self,
        world: &mut World,
        progress: &mut Progress,
        end: usize,
        victims: &mut Victims,
    ) {
        let mut has_victims = false;
        for at in std::mem::replace(&mut progress.steps, end)..end {
            let despawns = self.steps[at].despawns;
            if let Some(Step::Unique { holder, .. }) = self.steps[at].step
                && despawns > progress.despawns
            {
                if !std::mem::replace(&mut has_victims, true) {
                    victims.find(world, &self.despawns);
                }
                // The value must not go to a holder that an earlier command destroys.
                if holder(world)
                    .is_some_and(|holder| victims.is_among_first(world, despawns, holder))
                {
                    self.apply_despawns(world, progress, despawns, victims);
                    has_victims = false;
                }
            }
            self.steps[at].step.take().into_iter().for_each(|step| step.apply(world));
        }
    }

    /// Applies the next despawns, up to the one at `end`.
    fn apply_despawns(
        &mut self,
        world: &mut World,
        progress: &mut Progress,
        end: usize,
        victims: &mut Victims,
    ) {
        let start = std::mem::replace(&mut progress.despawns, end);
        if start < end {
            // The links applied so far have changed whom a despawn takes along.
            self.note_addressees(world, victims);
            world.skipped += world.despawn_many(&self.despawns[start..end]) as u64;
        }
    }

    fn apply_first_turns(&mut self, rank: usize, world: &mut World, progress: &mut Progress) {
        let Progress { turns, order, targets, .. } = progress;
        let from = turns.waiting.partition_point(|&(other, _)| (other as usize) < rank);
        let waiting =
            turns.waiting[from..].iter().take_while(|&&(other, _)| other as usize == rank);
        let mut waiting = waiting.map(|&(_, nth)| nth).peekable();
        let queue = &mut self.queues[self.used[rank]];
        if waiting.peek().is_some() {
            order.clear();
            order.extend(
                (0..queue.targets.len() as u32).filter(|nth| waiting.next_if_eq(nth).is_none()),
            );
            self.apply_chosen(rank, world, order, targets);
        } else if let Action::Edit(spec) = queue.spec.action {
            edit(world, spec, &queue.targets, &mut queue.payloads, None);
        }
    }

    /// Applies the next of the later edits: the cosmetic ones of that turn, or the others.
    fn apply_later(
        &mut self,
        world: &mut World,
        progress: &mut Progress,
        turn: u32,
        cosmetic: bool,
    ) {
        let Progress { turns, later, order, targets, .. } = progress;
        let rest = &turns.later[*later..];
        let due =
            &rest[..rest.partition_point(|it| it.turn == turn && it.is_cosmetic() == cosmetic)];
        *later += due.len();
        for batch in due.chunk_by(|a, b| a.rank == b.rank) {
            order.clear();
            order.extend(batch.iter().map(|later| later.nth));
            self.apply_chosen(batch[0].rank as usize, world, order, targets);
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
    let allowed = world.edit_for(spec).and_then(|edit| match world.storage.edit(edit.id()).leak {
        Some([from, to]) if world.cell().barred().includes(from.declaration.cosmetic) => {
            let (from, to) = (from.name(), to.name());
            let message = format!(
                "a command swaps the cosmetic `{from}`, which may differ between players, for `{to}`; mark `{to}` `#[mass(cosmetic)]` if it is only for show"
            );
            Err(Error::InvalidAccess { message })
        }
        _ => Ok(edit),
    });
    match allowed {
        Ok(edit) => {
            let mut batch = Batch::many(edit, bundles).in_order(order);
            world.skipped += world.edit_many(targets, &mut batch) as u64;
        }
        Err(error) => world.report(error),
    }
}

impl Step {
    fn apply(self, world: &mut World) {
        match self {
            Self::Link { source, target, apply } => apply(world, source, target),
            Self::Unique { apply, .. } => apply(world).unwrap_or_else(|error| world.report(error)),
        }
    }
}
