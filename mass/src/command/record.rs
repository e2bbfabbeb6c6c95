//! The calls that record commands.

use super::spec::{Closure, Spec, Specs};
use super::{BatchedCommand, CommandKind, Commands};
use crate::storage::Bundle;
use crate::{Archetype, Entity, Error, Signal, Tag, Unique, World};

impl Commands {
    /// [`World::spawn`]. It gives no handle, since that would depend on the threads' timing; a
    /// processor that needs one takes [`Reserve`](crate::Reserve) and calls [`build`](Self::build).
    #[inline]
    pub fn spawn<B: Bundle>(&mut self, bundle: B) {
        // SAFETY: the spec's payload is `B`.
        unsafe { self.queue(Specs::<B>::SPAWN).payloads.push(bundle) }
    }

    /// [`World::spawn_batch`].
    pub fn spawn_batch(&mut self, bundles: impl IntoIterator<Item: Bundle>) {
        bundles.into_iter().for_each(|bundle| self.spawn(bundle));
    }

    /// [`World::build`].
    pub fn build<B: Bundle>(&mut self, reserved: Entity, bundle: B) {
        let queue = self.queue(Specs::<B>::BUILD);
        // SAFETY: the spec's payload is `B`.
        unsafe { queue.payloads.push(bundle) };
        queue.targets.push(reserved);
    }

    /// [`World::spawn_in`].
    pub fn spawn_in<B: Bundle>(
        &mut self,
        archetype: Archetype,
        bundles: impl IntoIterator<Item = B>,
    ) {
        let bundles: Vec<B> = bundles.into_iter().collect();
        self.try_as(CommandKind::Create, move |world| world.spawn_in(archetype, bundles).map(drop));
    }

    /// [`World::build_in`].
    pub fn build_in(&mut self, reserved: Entity, archetype: Archetype, bundle: impl Bundle) {
        self.try_as(CommandKind::Create, move |world| world.build_in(reserved, archetype, bundle));
    }

    /// [`World::set_unique`].
    pub fn set_unique(&mut self, value: impl Unique) {
        self.try_as(CommandKind::Set, move |world| world.set_unique(value).map(drop));
    }

    fn try_as(
        &mut self,
        kind: CommandKind,
        command: impl FnOnce(&mut World) -> Result<(), Error> + Send + 'static,
    ) {
        self.run_as(kind, move |world| command(world).unwrap_or_else(|error| world.report(error)));
    }

    /// [`World::release`]. A handle that is not reserved by then is skipped.
    pub fn release(&mut self, reserved: Entity) {
        self.run_as(CommandKind::Destroy, move |world| {
            world.skipped += u64::from(world.release(reserved).is_err())
        });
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

    /// # Safety
    /// The spec is an edit whose payload is `B`.
    #[inline(always)]
    unsafe fn edit<B>(&mut self, spec: &'static Spec, entity: Entity, bundle: B) {
        let queue = self.edit_queue(spec);
        if const { size_of::<B>() != 0 || std::mem::needs_drop::<B>() } {
            // SAFETY: the caller's promise.
            unsafe { queue.payloads.push(bundle) };
        }
        queue.aim(entity);
    }

    /// [`World::insert`].
    #[inline]
    pub fn insert<B: Bundle>(&mut self, entity: Entity, bundle: B) {
        // SAFETY: the spec's payload is `B`.
        unsafe { self.edit(Specs::<B>::INSERT, entity, bundle) }
    }

    /// [`World::insert_if_absent`].
    #[inline]
    pub fn insert_if_absent<B: Bundle>(&mut self, entity: Entity, bundle: B) {
        // SAFETY: the spec's payload is `B`.
        unsafe { self.edit(Specs::<B>::INSERT_IF_ABSENT, entity, bundle) }
    }

    /// [`World::set`].
    #[inline]
    pub fn set<B: Bundle>(&mut self, entity: Entity, bundle: B) {
        // SAFETY: the spec's payload is `B`.
        unsafe { self.edit(Specs::<B>::SET, entity, bundle) }
    }

    /// [`World::remove`].
    #[inline]
    pub fn remove<B: Bundle>(&mut self, entity: Entity) {
        self.edit_queue(Specs::<(), B>::REMOVE).aim(entity);
    }

    /// [`World::swap_tags`].
    #[inline]
    pub fn swap_tags<From: Tag, To: Tag>(&mut self, entity: Entity) {
        self.edit_queue(Specs::<(), (From, To)>::SWAP).aim(entity);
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
        // SAFETY: the spec's payload is a closure.
        unsafe { self.queue(spec).payloads.push::<Closure>(Box::new(command)) }
    }

    /// Records a command of your own type.
    #[inline]
    pub fn push<C: BatchedCommand>(&mut self, command: C) {
        // SAFETY: the spec's payload is `C`.
        unsafe { self.queue(Specs::<C>::BATCHED).payloads.push(command) }
    }

    #[inline(always)]
    fn post<S: Signal>(&mut self, target: Option<Entity>, seconds: f32, value: S) {
        // SAFETY: the spec's payload is this tuple.
        unsafe {
            self.queue(Specs::<(Option<Entity>, f32, S)>::SIGNAL)
                .payloads
                .push((target, seconds, value))
        }
    }

    /// [`World::signal`].
    #[inline]
    pub fn signal(&mut self, entity: Entity, value: impl Signal) {
        self.post(Some(entity), 0.0, value);
    }

    /// [`World::signal_after`]. A delay that is negative or not finite is an error of the flush.
    pub fn signal_after(&mut self, entity: Entity, seconds: f32, value: impl Signal) {
        self.post(Some(entity), seconds, value);
    }

    /// Sends a clone of the signal to each entity.
    pub fn signal_batch(&mut self, entities: &[Entity], value: impl Signal + Clone) {
        self.signal_batch_after(entities, 0.0, value);
    }

    /// Sends a clone of the signal to each entity, after a delay in simulated seconds.
    pub fn signal_batch_after(
        &mut self,
        entities: &[Entity],
        seconds: f32,
        value: impl Signal + Clone,
    ) {
        entities.iter().for_each(|&entity| self.signal_after(entity, seconds, value.clone()));
    }

    /// [`World::announce`].
    pub fn announce(&mut self, value: impl Signal) {
        self.post(None, 0.0, value);
    }

    /// [`World::announce_after`].
    pub fn announce_after(&mut self, seconds: f32, value: impl Signal) {
        self.post(None, seconds, value);
    }
}
