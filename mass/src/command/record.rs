//! The calls that record commands.

use super::spec::{Closure, Spec, Specs};
use super::{BatchedCommand, CommandKind, Commands};
use crate::change::{check_memory, short_of_its_hint};
use crate::storage::Bundle;
use crate::{Entity, Error, Tag, World};

impl Commands {
    /// [`World::spawn`]. It gives no handle, since that would depend on the threads' timing; a
    /// processor that needs one takes [`Reserve`](crate::Reserve) and calls [`build`](Self::build).
    #[inline]
    pub fn spawn<B: Bundle>(&mut self, bundle: B) {
        self.push_payload(Specs::<B>::SPAWN, bundle);
    }

    /// [`World::spawn_batch`]. More than any world could hold are an error of the flush.
    pub fn spawn_batch(&mut self, bundles: impl IntoIterator<Item: Bundle>) {
        self.with_room_for(bundles.into_iter(), Self::spawn);
    }

    /// Calls `each` with every bundle, or if there are too many with none, and records that fault.
    #[inline]
    pub(crate) fn with_room_for<B>(
        &mut self,
        bundles: impl Iterator<Item = B>,
        mut each: impl FnMut(&mut Self, B),
    ) {
        match check_memory(bundles.size_hint().0, size_of::<B>() + 2 * size_of::<Entity>()) {
            Ok(()) => bundles.for_each(|bundle| each(self, bundle)),
            Err(error) => match short_of_its_hint(bundles, error) {
                Ok(all) => all.into_iter().for_each(|bundle| each(self, bundle)),
                Err(error) => self.try_as(CommandKind::Create, |_| Err(error)),
            },
        }
    }

    /// [`World::build`].
    pub fn build<B: Bundle>(&mut self, reserved: Entity, bundle: B) {
        let queue = self.queue(Specs::<B>::BUILD);
        queue.payloads.push(bundle);
        queue.targets.push(reserved);
    }

    /// As [`run_as`](Self::run_as), for a closure whose error is a fault of the flush.
    pub(crate) fn try_as(
        &mut self,
        kind: CommandKind,
        command: impl FnOnce(&mut World) -> Result<(), Error> + Send + 'static,
    ) {
        self.run_as(kind, move |world| command(world).unwrap_or_else(|error| world.report(error)));
    }

    /// [`World::despawn`].
    #[inline]
    pub fn despawn(&mut self, entity: Entity) {
        self.despawns.push(entity);
    }

    /// [`World::despawn_batch`].
    pub fn despawn_batch(&mut self, entities: &[Entity]) {
        self.despawns.extend_from_slice(entities);
    }

    /// The spec is an edit whose payload is `B`.
    #[inline(always)]
    fn edit<B: Bundle>(&mut self, spec: &'static Spec, entity: Entity, bundle: B) {
        let queue = self.edit_queue(spec);
        if const { size_of::<B>() != 0 || std::mem::needs_drop::<B>() } {
            queue.payloads.push(bundle);
        }
        queue.push_target(entity);
    }

    /// [`World::insert`].
    #[inline]
    pub fn insert<B: Bundle>(&mut self, entity: Entity, bundle: B) {
        self.edit(Specs::<B>::INSERT, entity, bundle);
    }

    /// [`World::insert_if_absent`].
    #[inline]
    pub fn insert_if_absent<B: Bundle>(&mut self, entity: Entity, bundle: B) {
        self.edit(Specs::<B>::INSERT_IF_ABSENT, entity, bundle);
    }

    /// [`World::set`].
    #[inline]
    pub fn set<B: Bundle>(&mut self, entity: Entity, bundle: B) {
        self.edit(Specs::<B>::SET, entity, bundle);
    }

    /// [`World::remove`].
    #[inline]
    pub fn remove<B: Bundle>(&mut self, entity: Entity) {
        self.edit_queue(Specs::<(), B>::REMOVE).push_target(entity);
    }

    /// [`World::swap_tags`].
    #[inline]
    pub fn swap_tags<From: Tag, To: Tag>(&mut self, entity: Entity) {
        self.edit_queue(Specs::<(), (From, To)>::SWAP).push_target(entity);
    }

    /// [`insert`](Self::insert) of a clone of `bundle` for each entity.
    pub fn insert_batch(&mut self, entities: &[Entity], bundle: impl Bundle + Clone) {
        entities.iter().for_each(|&entity| self.insert(entity, bundle.clone()));
    }

    /// [`insert_if_absent`](Self::insert_if_absent) of a clone of `bundle` for each entity.
    pub fn insert_batch_if_absent(&mut self, entities: &[Entity], bundle: impl Bundle + Clone) {
        entities.iter().for_each(|&entity| self.insert_if_absent(entity, bundle.clone()));
    }

    /// [`set`](Self::set) of a clone of `bundle` for each entity.
    pub fn set_batch(&mut self, entities: &[Entity], bundle: impl Bundle + Clone) {
        entities.iter().for_each(|&entity| self.set(entity, bundle.clone()));
    }

    /// [`World::insert_each`].
    pub fn insert_each<B: Bundle>(&mut self, pairs: impl IntoIterator<Item = (Entity, B)>) {
        pairs.into_iter().for_each(|(entity, bundle)| self.insert(entity, bundle));
    }

    /// [`World::tag_batch`].
    pub fn tag_batch<T: Tag>(&mut self, entities: &[Entity]) {
        self.edit_all(Specs::<(), T>::TAG, entities);
    }

    /// [`World::remove_batch`].
    pub fn remove_batch<B: Bundle>(&mut self, entities: &[Entity]) {
        self.edit_all(Specs::<(), B>::REMOVE, entities);
    }

    /// [`World::swap_tags_batch`].
    pub fn swap_tags_batch<From: Tag, To: Tag>(&mut self, entities: &[Entity]) {
        self.edit_all(Specs::<(), (From, To)>::SWAP, entities);
    }

    /// The spec is an edit without a payload.
    fn edit_all(&mut self, spec: &'static Spec, entities: &[Entity]) {
        if !entities.is_empty() {
            self.edit_queue(spec).targets.extend_from_slice(entities);
        }
    }

    /// Runs a closure on the world, after every other kind of command.
    pub fn run(&mut self, command: impl FnOnce(&mut World) + Send + 'static) {
        self.run_as(CommandKind::Closure, command);
    }

    /// Runs a closure on the world, right after the built-in commands of that kind.
    pub fn run_as(&mut self, kind: CommandKind, command: impl FnOnce(&mut World) + Send + 'static) {
        let spec = &Specs::<Closure>::CLOSURES[kind as usize];
        self.push_payload::<Closure>(spec, Box::new(command));
    }

    /// Records a command of your own type.
    #[inline]
    pub fn push<C: BatchedCommand>(&mut self, command: C) {
        self.push_payload(Specs::<C>::BATCHED, command);
    }

    /// Records a command that has no target, and whose payload is of the spec's type.
    #[inline(always)]
    pub(crate) fn push_payload<T: 'static>(&mut self, spec: &'static Spec, payload: T) {
        self.queue(spec).payloads.push(payload);
    }
}
