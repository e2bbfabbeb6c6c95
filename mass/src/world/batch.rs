//! Changing many entities in one call.

use std::borrow::Cow;

use crate::meta::{AnyVec, KeyMap, Tag};
use crate::storage::{Batch, Bundle, EditSpec, Edits};
use crate::{Entity, Error, World};

/// Each of these skips the handles that are not alive, changes an entity that is named twice only
/// once, and returns how many entities it reached. To reach all that match a query, pass
/// [`Query::entities`](crate::Query::entities): whole chunks then move at once.
///
/// They fail as the call for one entity does, and then change nothing.
impl World {
    /// [`insert`](Self::insert) of a clone of `bundle` for each entity.
    pub fn insert_batch<B: Bundle + Clone>(
        &mut self,
        entities: &[Entity],
        bundle: B,
    ) -> Result<usize, Error> {
        self.clone_to_each(Edits::<B>::INSERT, entities, bundle)
    }

    /// [`insert_if_absent`](Self::insert_if_absent) of a clone of `bundle` for each entity.
    pub fn insert_batch_if_absent<B: Bundle + Clone>(
        &mut self,
        entities: &[Entity],
        bundle: B,
    ) -> Result<usize, Error> {
        self.clone_to_each(Edits::<B>::INSERT_IF_ABSENT, entities, bundle)
    }

    /// [`set`](Self::set) of a clone of `bundle` for each entity.
    pub fn set_batch<B: Bundle + Clone>(
        &mut self,
        entities: &[Entity],
        bundle: B,
    ) -> Result<usize, Error> {
        self.clone_to_each(Edits::<B>::SET, entities, bundle)
    }

    /// Adds the tag `T` to each entity.
    pub fn tag_batch<T: Tag>(&mut self, entities: &[Entity]) -> Result<usize, Error> {
        self.edit_without_values(Edits::<T>::SWAP, entities)
    }

    /// [`remove`](Self::remove) for each entity.
    pub fn remove_batch<B: Bundle>(&mut self, entities: &[Entity]) -> Result<usize, Error> {
        self.edit_without_values(Edits::<(), B>::INSERT, entities)
    }

    /// [`swap_tags`](Self::swap_tags) for each entity.
    pub fn swap_tags_batch<From: Tag, To: Tag>(
        &mut self,
        entities: &[Entity],
    ) -> Result<usize, Error> {
        self.edit_without_values(Edits::<To, From>::SWAP, entities)
    }

    /// [`insert`](Self::insert) of each entity's own bundle. Of two for one entity, the later stays.
    pub fn insert_each<B: Bundle>(
        &mut self,
        pairs: impl IntoIterator<Item = (Entity, B)>,
    ) -> Result<usize, Error> {
        let mut entities = Vec::new();
        let mut bundles = AnyVec::collect(pairs.into_iter().map(|(entity, bundle)| {
            entities.push(entity);
            bundle
        }));
        let reached = self.living(&entities).len();
        let edit = self.edit_for(Edits::<B>::INSERT)?;
        self.edit_each(&entities, Batch::many(edit, &mut bundles))?;
        Ok(reached)
    }

    fn clone_to_each<B: Bundle + Clone>(
        &mut self,
        spec: &EditSpec,
        entities: &[Entity],
        bundle: B,
    ) -> Result<usize, Error> {
        let entities = self.living(entities);
        let mut bundles = AnyVec::collect(std::iter::repeat_n(bundle, entities.len()));
        let edit = self.edit_for(spec)?;
        self.edit_each(&entities, Batch::many(edit, &mut bundles))
    }

    fn edit_without_values(
        &mut self,
        spec: &EditSpec,
        entities: &[Entity],
    ) -> Result<usize, Error> {
        let edit = self.edit_for(spec)?;
        self.edit_each(&self.living(entities), Batch::without_values(edit))
    }

    fn edit_each(&mut self, entities: &[Entity], mut batch: Batch<'_>) -> Result<usize, Error> {
        self.validate(&batch, Some(entities), entities.len())?;
        self.edit_many(entities, &mut batch);
        self.finish_change();
        Ok(entities.len())
    }

    /// The living entities among `entities`, each once, in the order of their first mention.
    fn living<'a>(&self, entities: &'a [Entity]) -> Cow<'a, [Entity]> {
        let slots = &self.storage.slots;
        if entities.is_sorted_by(|a, b| a < b)
            && entities.iter().all(|&entity| self.contains(entity))
        {
            return Cow::Borrowed(entities);
        }
        // 64 slots to a word, so that the cost follows the batch and not the world.
        let mut seen = KeyMap::<usize, u64>::default();
        let is_new = |&entity: &Entity| {
            let position = slots.position(entity);
            let (word, bit) = (seen.entry(position / 64).or_default(), 1 << (position % 64));
            std::mem::replace(word, *word | bit) & bit == 0
        };
        entities.iter().copied().filter(|&entity| self.contains(entity)).filter(is_new).collect()
    }
}
