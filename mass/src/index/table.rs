//! One index: the holders of each key, and a shadow copy of each entity's key.
//!
//! The shadow tells what changed when all that is known is that a column was lent mutably, and
//! gives the old key to take out.

use std::any::Any;
use std::borrow::{Borrow, Cow};
use std::hash::Hash;

use super::IndexKey;
#[cfg(feature = "serde")]
use crate::change::Latecomers;
use crate::memory::Paged;
use crate::meta::KeyMap;
use crate::storage::Slots;
#[cfg(feature = "serde")]
use crate::storage::{ElementId, Location, Storage};
use crate::{Entity, Error};

pub(super) enum KeySource<T, K> {
    Field(fn(&T) -> &K),
    Computed(Box<dyn Fn(&T) -> K + Send + Sync>),
}

/// Makes the error for a key, its holder and the entity that wants it too.
pub(super) type DuplicateError<K> =
    Box<dyn Fn(&K, Option<Entity>, Option<Entity>) -> Error + Send + Sync>;

struct Holders {
    first: Entity,
    /// In no order.
    rest: Vec<Entity>,
}

/// What the table knows of one entity.
struct Shadow<K> {
    #[cfg(feature = "serde")]
    entity: Entity,
    key: K,
    /// Its place among the rest of its key's holders, if it is one of those.
    place: u32,
}

pub(super) struct KeyTable<T, K> {
    source: KeySource<T, K>,
    /// Only a primary index has one.
    refusal: Option<DuplicateError<K>>,
    holders: KeyMap<K, Holders>,
    /// By slot.
    shadow: Paged<Option<Shadow<K>>>,
    /// Lists of keys that have gone, kept so that a steady frame allocates nothing.
    spare: Vec<Vec<Entity>>,
    /// Those whose key is in the shadow and not yet among the holders, with their slots.
    arriving: Vec<(Entity, usize)>,
    /// Those that have taken a primary key which had a holder.
    duplicates: Vec<(Entity, usize)>,
    /// How many entities are among the rest of some key's holders.
    repeats: usize,
}

/// A table without its type of key.
pub(super) trait AnyKeyTable<T>: Any + Send + Sync {
    /// Takes those whose key has changed from their old one. They get the new one at the next
    /// [`commit`](Self::commit), so that two entities can swap.
    fn compare(&mut self, slots: &Slots, entities: &[Entity], values: &[T]);
    fn commit(&mut self);
    fn shrink(&mut self);
    #[cfg(feature = "serde")]
    fn clear(&mut self);
    /// Takes out the entities that do not have the fragment any more.
    #[cfg(feature = "serde")]
    fn prune(&mut self, storage: &Storage, element: ElementId);

    /// `None` unless it is primary.
    #[cfg(feature = "serde")]
    fn latecomers(&self) -> Option<Latecomers>;
    /// As [`commit`](Self::commit), so that the latecomers are these again.
    #[cfg(feature = "serde")]
    fn commit_saved(&mut self, latecomers: &Latecomers);
    fn forget(&mut self, slots: &Slots, entity: Entity);
    fn validate(
        &self,
        arrivals: &mut dyn Iterator<Item = (Option<Entity>, &T)>,
    ) -> Result<(), Error>;
    /// Reports each primary key that has come to be repeated and still is.
    fn report_duplicates(&mut self, report: &mut dyn FnMut(Error));
}

impl<T, K: IndexKey> KeyTable<T, K> {
    pub fn new(source: KeySource<T, K>, refusal: Option<DuplicateError<K>>) -> Self {
        Self {
            source,
            refusal,
            holders: KeyMap::default(),
            shadow: Paged::new(),
            spare: Vec::new(),
            arriving: Vec::new(),
            duplicates: Vec::new(),
            repeats: 0,
        }
    }

    pub fn is_primary(&self) -> bool {
        self.refusal.is_some()
    }

    /// The holder of a primary key, and else the lowest handle.
    pub fn first<Q: Hash + Eq + ?Sized>(&self, key: &Q) -> Option<Entity>
    where
        K: Borrow<Q>,
    {
        let Holders { first, rest } = self.holders.get(key)?;
        Some(*rest.iter().filter(|_| !self.is_primary()).fold(first, Ord::min))
    }

    /// Sorted by handle.
    pub fn all<Q: Hash + Eq + ?Sized>(&self, key: &Q) -> Vec<Entity>
    where
        K: Borrow<Q>,
    {
        let Some(Holders { first, rest }) = self.holders.get(key) else { return Vec::new() };
        let mut all = [&[*first], &rest[..]].concat();
        all.sort_unstable();
        all
    }

    fn key_of<'a>(&self, value: &'a T) -> Cow<'a, K> {
        match &self.source {
            KeySource::Field(field) => Cow::Borrowed(field(value)),
            KeySource::Computed(compute) => Cow::Owned(compute(value)),
        }
    }

    fn take_out(&mut self, slots: &Slots, entity: Entity) {
        let slot = slots.position(entity);
        let Some(Shadow { key, place, .. }) = self.shadow.get_mut(slot).and_then(Option::take)
        else {
            return;
        };
        let Some(holders) = self.holders.get_mut(&key) else { return };
        let place = place as usize;
        if holders.rest.get(place) == Some(&entity) {
            holders.rest.swap_remove(place);
            self.repeats -= 1;
            let moved = holders
                .rest
                .get(place)
                .and_then(|&it| self.shadow.get_mut(slots.position(it))?.as_mut());
            moved.into_iter().for_each(|moved| moved.place = place as u32);
        } else if holders.first != entity {
            // Its key had not been committed.
        } else if let Some(next) = holders.rest.pop() {
            holders.first = next;
            self.repeats -= 1;
        } else if let Some(Holders { rest, .. }) = self.holders.remove(&key) {
            self.spare.extend((rest.capacity() > 0).then_some(rest));
        }
    }
}

impl<T: 'static, K: IndexKey> AnyKeyTable<T> for KeyTable<T, K> {
    fn compare(&mut self, slots: &Slots, entities: &[Entity], values: &[T]) {
        for (&entity, value) in entities.iter().zip(values) {
            let (slot, key) = (slots.position(entity), self.key_of(value));
            if !matches!(self.shadow.get(slot), Some(Some(known)) if known.key == *key) {
                let key = key.into_owned();
                self.take_out(slots, entity);
                *self.shadow.entry(slot) = Some(Shadow {
                    #[cfg(feature = "serde")]
                    entity,
                    key,
                    place: 0,
                });
                self.arriving.push((entity, slot));
            }
        }
    }

    fn shrink(&mut self) {
        self.holders.shrink_to_fit();
        self.shadow.shrink(Option::is_some);
        self.spare = Vec::new();
        self.arriving.shrink_to_fit();
        self.duplicates.shrink_to_fit();
    }

    #[cfg(feature = "serde")]
    fn prune(&mut self, storage: &Storage, element: ElementId) {
        self.commit();
        let has =
            |at: Location| storage.archetype(storage.chunk(at.chunk).archetype()).has(element);
        let mut gone = Vec::new();
        self.shadow.iter().flatten().for_each(|it| {
            gone.extend((!storage.slots.locate(it.entity).is_some_and(has)).then_some(it.entity))
        });
        gone.into_iter().for_each(|entity| self.take_out(&storage.slots, entity));
    }

    #[cfg(feature = "serde")]
    fn clear(&mut self) {
        self.arriving.clear();
        self.duplicates.clear();
        self.repeats = 0;
        let _old = (std::mem::take(&mut self.holders), std::mem::take(&mut self.shadow));
    }

    #[cfg(feature = "serde")]
    fn latecomers(&self) -> Option<Latecomers> {
        self.refusal.as_ref()?;
        let all = self.holders.values().take(if self.repeats == 0 { 0 } else { usize::MAX });
        let ranked = all.flat_map(|holders| (0..).zip(holders.rest.iter().copied()));
        Some(in_order_of_rank(ranked.collect(), &self.duplicates))
    }

    #[cfg(feature = "serde")]
    fn commit_saved(&mut self, latecomers: &Latecomers) {
        let reported = arrive_last(&mut self.arriving, latecomers);
        self.commit();
        self.duplicates.retain(|(entity, _)| reported.get(entity).is_none_or(|it| !it.1));
    }

    fn commit(&mut self) {
        for (entity, slot) in self.arriving.drain(..) {
            let Some(Some(Shadow { key, place, .. })) = self.shadow.get_mut(slot) else { continue };
            match self.holders.get_mut(key) {
                None => {
                    _ = self
                        .holders
                        .insert(key.clone(), Holders { first: entity, rest: Vec::new() })
                }
                Some(holders) if holders.first == entity => {}
                Some(holders) if holders.rest.get(*place as usize) == Some(&entity) => {}
                Some(holders) => {
                    if holders.rest.capacity() == 0 {
                        holders.rest = self.spare.pop().unwrap_or_default();
                    }
                    *place = holders.rest.len() as u32;
                    holders.rest.push(entity);
                    self.repeats += 1;
                    self.duplicates.extend(self.refusal.is_some().then_some((entity, slot)));
                }
            }
        }
    }

    fn forget(&mut self, slots: &Slots, entity: Entity) {
        self.commit();
        self.take_out(slots, entity);
    }

    fn validate(
        &self,
        arrivals: &mut dyn Iterator<Item = (Option<Entity>, &T)>,
    ) -> Result<(), Error> {
        let Some(refusal) = &self.refusal else { return Ok(()) };
        let mut keys = arrivals.map(|(entity, value)| (entity, self.key_of(value)));
        let Some(first) = keys.next() else { return Ok(()) };
        let Some(second) = keys.next() else {
            let holder = self.first(&*first.1).filter(|&holder| Some(holder) != first.0);
            return holder.map_or(Ok(()), |holder| Err(refusal(&first.1, Some(holder), first.0)));
        };

        let keys: Vec<_> = [first, second].into_iter().chain(keys).collect();
        // Only the last value of an entity counts, and it frees the key that the entity has now.
        let last: KeyMap<Entity, usize> =
            keys.iter().enumerate().filter_map(|(at, it)| Some((it.0?, at))).collect();
        let mut wanted = KeyMap::<&K, Option<Entity>>::default();
        for (at, (entity, key)) in keys.iter().enumerate() {
            if entity.is_none_or(|entity| last[&entity] == at) {
                let holder = self.first(&**key).filter(|holder| !last.contains_key(holder));
                if let Some(holder) = holder.map(Some).or(wanted.insert(key, *entity)) {
                    return Err(refusal(key, holder, *entity));
                }
            }
        }
        Ok(())
    }

    fn report_duplicates(&mut self, report: &mut dyn FnMut(Error)) {
        let Some(refusal) = &self.refusal else { return };
        self.duplicates.sort_unstable();
        self.duplicates.dedup();
        for (entity, slot) in self.duplicates.drain(..) {
            let Some(Some(Shadow { key, place, .. })) = self.shadow.get(slot) else { continue };
            if let Some(holders) = self
                .holders
                .get(key)
                .filter(|holders| holders.rest.get(*place as usize) == Some(&entity))
            {
                report(refusal(key, Some(holders.first), Some(entity)));
            }
        }
    }
}

/// The entities by their place among their key's holders, each with whether it has been reported.
#[cfg(feature = "serde")]
fn in_order_of_rank(
    mut ranked: Vec<(usize, Entity)>,
    unreported: &[(Entity, usize)],
) -> Latecomers {
    let unreported: KeyMap<Entity, usize> = unreported.iter().copied().collect();
    ranked.sort_unstable();
    ranked.into_iter().map(|(_, entity)| (entity, !unreported.contains_key(&entity))).collect()
}

/// Moves the latecomers to the end, in their order. Gives each one's position, and its flag.
#[cfg(feature = "serde")]
fn arrive_last(
    arriving: &mut Vec<(Entity, usize)>,
    latecomers: &Latecomers,
) -> KeyMap<Entity, (usize, bool)> {
    let known: KeyMap<_, _> =
        (0..).zip(latecomers).map(|(at, &(entity, flag))| (entity, (at, flag))).collect();
    let mut last = vec![None; latecomers.len()];
    arriving.retain(|&it| known.get(&it.0).map(|&(at, _)| last[at] = Some(it)).is_none());
    arriving.extend(last.into_iter().flatten());
    known
}
