//! The entity table: from a handle to a chunk and a row, in 8 bytes an entity.
//!
//! A slot's serial only grows, and a slot whose serial is used up is never handed out again, so a
//! stale handle never reaches a new entity.

#[cfg(feature = "serde")]
mod saved;

use std::collections::BTreeMap;
use std::mem::MaybeUninit;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::{ChunkId, Location};
use crate::Entity;

/// Serial in the low 24 bits, then 24 bits of chunk, then 16 of row. A vacant slot holds the
/// serial of its next entity. Each field is read by a load of its own, so that few instructions
/// wait when a look-up misses the cache.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(align(8))]
struct Slot([u8; 8]);

pub(super) const NO_INDEXES: &str = "the world has used up its entity indexes";
const VACANT: u32 = (1 << 24) - 1;
const RESERVED: u32 = VACANT - 1;
pub(super) const MAX_CHUNKS: usize = RESERVED as usize;
pub(super) const MAX_ROWS: usize = 1 << 16;

impl Slot {
    #[inline(always)]
    fn new(serial: u32, chunk: u32, row: u32) -> Self {
        Self((u64::from(serial) | u64::from(chunk) << 24 | u64::from(row) << 48).to_le_bytes())
    }

    #[inline(always)]
    fn word(&self, at: usize) -> u32 {
        u32::from_le_bytes(*self.0[at..].first_chunk().expect("the slot has a word there"))
    }

    #[inline(always)]
    fn serial(&self) -> u32 {
        self.word(0) & Entity::MAX_SERIAL
    }

    #[inline(always)]
    fn chunk(&self) -> u32 {
        self.word(2) >> 8
    }

    #[inline(always)]
    fn row(&self) -> u32 {
        u16::from_le_bytes(*self.0.last_chunk().expect("the slot ends with the row")).into()
    }
}

#[derive(Default)]
pub(crate) struct Slots {
    slots: Vec<Slot>,
    free: Vec<u32>,
    /// How many handles [`reserve_shared`](Self::reserve_shared) has given out that the table does not show yet:
    /// the top of `free`, then the slots past the end.
    pending_reservations: AtomicUsize,
    /// The slots that may not be reused, and whether each has fallen vacant.
    pinned: BTreeMap<u32, bool>,
    living: usize,
    context: u8,
    first_index: u32,
}

impl Slots {
    pub fn new(context: u8, first_index: u32) -> Self {
        Self { context, first_index, ..Self::default() }
    }

    pub fn living(&self) -> usize {
        self.living
    }

    /// One more than the highest [`position`](Self::position) of any entity.
    pub fn extent(&self) -> usize {
        self.slots.len()
    }

    pub fn context(&self) -> u8 {
        self.context
    }

    #[inline(always)]
    pub fn position(&self, entity: Entity) -> usize {
        entity.index().wrapping_sub(self.first_index) as usize
    }

    #[inline(always)]
    fn current(&self, entity: Entity) -> Option<&Slot> {
        let slot = self.slots.get(self.position(entity))?;
        // Only one comparison waits for the slot, which has often missed the cache.
        let serial = entity.to_bits() as u32 ^ u32::from(self.context) << Entity::SERIAL_BITS;
        (serial == slot.serial()).then_some(slot)
    }

    #[inline(always)]
    pub fn locate(&self, entity: Entity) -> Option<Location> {
        self.locate_loosely(entity).filter(|location| location.chunk.0 < RESERVED)
    }

    /// As [`locate`](Self::locate), but a handle without an entity may get a chunk that is not there.
    #[inline(always)]
    pub fn locate_loosely(&self, entity: Entity) -> Option<Location> {
        self.current(entity).map(|slot| Location { chunk: ChunkId(slot.chunk()), row: slot.row() })
    }

    /// The living entity of the slot at that position.
    #[cfg(debug_assertions)]
    pub(super) fn occupant(&self, position: usize) -> Option<(Entity, Location)> {
        let entity = self.entity_at(position);
        Some((entity, self.locate(entity)?))
    }

    /// Whether that entry of the free list, if there is one, names a vacant slot.
    #[cfg(debug_assertions)]
    pub(super) fn is_free_entry_sound(&self, nth: usize) -> bool {
        self.free.get(nth).is_none_or(|&position| self.slots[position as usize].chunk() == VACANT)
    }

    pub fn is_reserved(&self, entity: Entity) -> bool {
        self.current(entity).is_some_and(|slot| slot.chunk() == RESERVED)
    }

    #[inline(always)]
    fn handle(&self, position: usize, serial: u32) -> Entity {
        let index = u32::try_from(position).ok().and_then(|p| p.checked_add(self.first_index));
        Entity::new(index.expect(NO_INDEXES), self.context, serial)
    }

    /// How many more handles can be handed out.
    #[inline]
    pub fn available(&mut self) -> usize {
        self.flush_reservations();
        let unused = (1 << 32) - u64::from(self.first_index) - self.slots.len() as u64;
        usize::try_from(unused).unwrap_or(usize::MAX).saturating_add(self.free.len())
    }

    /// Every slot stays, since its serial keeps old handles dead.
    pub(super) fn shrink(&mut self) {
        self.slots.shrink_to_fit();
        self.free.shrink_to_fit();
    }

    /// The handle of the entity at that position, which is alive.
    #[inline]
    pub fn entity_at(&self, position: usize) -> Entity {
        self.handle(position, self.slots[position].serial())
    }

    #[cfg(feature = "serde")]
    pub fn first_index(&self) -> u32 {
        self.first_index
    }

    pub fn make_room(&mut self, more: usize) {
        crate::memory::reserve(&mut self.slots, more.saturating_sub(self.free.len()));
    }

    /// Hands out a handle for an entity that is about to fill `location`.
    #[inline(always)]
    pub(super) fn create(&mut self, location: Location) -> Entity {
        let entity = self.take(location.chunk.0, location.row);
        self.living += 1;
        entity
    }

    /// Hands out handles for the rows of a chunk from `first` on. That many are available.
    pub(super) fn create_many(&mut self, first: Location, handles: &mut [MaybeUninit<Entity>]) {
        assert!(handles.len() <= self.available());
        let (reused, new) = handles.split_at_mut(handles.len().min(self.free.len()));
        let (context, first_index) = (self.context, self.first_index);
        let freed = self.free.drain(self.free.len() - reused.len()..).rev();
        for ((handle, position), row) in reused.iter_mut().zip(freed).zip(first.row..) {
            let slot = &mut self.slots[position as usize];
            *slot = Slot::new(slot.serial(), first.chunk.0, row);
            handle.write(Entity::new(position + first_index, context, slot.serial()));
        }
        let (index, row) =
            (first_index.wrapping_add(self.slots.len() as u32), first.row + reused.len() as u32);
        crate::memory::reserve(&mut self.slots, new.len());
        self.slots
            .extend((row..row + new.len() as u32).map(|row| Slot::new(1, first.chunk.0, row)));
        for (nth, handle) in new.iter_mut().enumerate() {
            handle.write(Entity::new(index + nth as u32, context, 1));
        }
        self.living += handles.len();
    }

    pub fn reserve(&mut self) -> Entity {
        self.take(RESERVED, 0)
    }

    #[inline(always)]
    fn take(&mut self, chunk: u32, row: u32) -> Entity {
        self.flush_reservations();
        match self.free.pop() {
            Some(position) => {
                let slot = &mut self.slots[position as usize];
                *slot = Slot::new(slot.serial(), chunk, row);
                let serial = slot.serial();
                self.handle(position as usize, serial)
            }
            None => {
                let entity = self.handle(self.slots.len(), 1);
                crate::memory::reserve(&mut self.slots, 1);
                self.slots.push(Slot::new(1, chunk, row));
                entity
            }
        }
    }

    /// Reserves a handle without writing to the table, which other threads may be reading.
    pub fn reserve_shared(&self) -> Entity {
        let nth = self.pending_reservations.load(Relaxed);
        let entity = match self.free.len().checked_sub(nth + 1) {
            Some(at) => {
                let position = self.free[at] as usize;
                self.handle(position, self.slots[position].serial())
            }
            None => self.handle(self.slots.len() + nth - self.free.len(), 1),
        };
        self.pending_reservations.store(nth + 1, Relaxed);
        entity
    }

    /// Enters the handles of [`reserve_shared`](Self::reserve_shared) into the table.
    #[inline(always)]
    pub fn flush_reservations(&mut self) {
        #[cold]
        fn flush(slots: &mut Slots) {
            for _ in 0..std::mem::take(slots.pending_reservations.get_mut()) {
                slots.reserve();
            }
        }
        if *self.pending_reservations.get_mut() != 0 {
            flush(self);
        }
    }

    /// Turns a reserved handle into a living one.
    pub(super) fn build(&mut self, entity: Entity, location: Location) -> Entity {
        self.relocate(entity, location);
        self.living += 1;
        entity
    }

    #[inline(always)]
    pub(super) fn relocate(&mut self, entity: Entity, location: Location) {
        let position = self.position(entity);
        self.slots[position] = Slot::new(entity.serial(), location.chunk.0, location.row);
    }

    #[inline(always)]
    pub(super) fn destroy(&mut self, entity: Entity) {
        self.living -= 1;
        self.release(entity);
    }

    /// Vacates the slot of a reserved handle, or of an entity that no longer counts as living.
    #[inline(always)]
    pub fn release(&mut self, entity: Entity) {
        self.flush_reservations();
        let position = self.position(entity);
        if entity.serial() == Entity::MAX_SERIAL {
            self.slots[position] = Slot::new(Entity::MAX_SERIAL, VACANT, 0);
            return;
        }
        self.slots[position] = Slot::new(entity.serial() + 1, VACANT, 0);
        if !self.pinned.is_empty()
            && let Some(vacant) = self.pinned.get_mut(&(position as u32))
        {
            *vacant = true;
            return;
        }
        self.free.push(position as u32);
    }

    /// Keeps a living entity's slot from being reused until [`unpin`](Self::unpin).
    pub fn pin(&mut self, entity: Entity) {
        self.pinned.entry(self.position(entity) as u32).or_insert(false);
    }

    pub fn unpin(&mut self, entity: Entity) {
        self.flush_reservations();
        let position = self.position(entity) as u32;
        if self.pinned.remove(&position) == Some(true) {
            self.free.push(position);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_slot_retires_when_its_serial_is_used_up() {
        let here = Location { chunk: ChunkId(0), row: 0 };
        let mut slots = Slots::default();
        let first = slots.create(here);
        slots.destroy(first);
        slots.slots[0] = Slot::new(Entity::MAX_SERIAL, VACANT, 0);

        let last = slots.create(here);
        assert_eq!((last.index(), last.serial()), (0, Entity::MAX_SERIAL));
        slots.destroy(last);

        assert_eq!(slots.create(here).index(), 1);
        assert!(slots.locate(first).is_none() && slots.locate(last).is_none());
    }
}
