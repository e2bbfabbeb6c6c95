//! The pipeline for new entities.
//!
//! A batch puts all its rows in place first and tells the listeners afterwards, even if user code
//! panics in between. As in `edit`, the caller finishes the change.

use std::iter::once;

use super::{Change, Transition, World};
use crate::memory::reserve;
use crate::meta::{AnySlice, Source};
use crate::storage::{
    ArchetypeId, Batch, Bundle, DynamicBundles, EdgeId, EditId, KnownEdit, Location, NewEntity,
    RowRange, Rows, Single, Slices, Storage,
};
use crate::unwind::FirstPanic;
use crate::{Entity, Error};

/// A debug build copies a value at every call that it passes through. Larger bundles take the route
/// with the fewest, so that they fit on the stack.
pub(crate) const LARGE_BUNDLE_BYTES: usize = 4096;

/// No more than this is set aside on the word of an iterator's size hint.
const TRUSTED_HINT: usize = 1 << 24;

/// New entities of one edit that are being put in place, and that no listener has seen yet.
pub(crate) struct SpawnBatch<'w> {
    world: &'w mut World,
    edge: EdgeId,
    ranges: &'w mut Vec<RowRange>,
    /// Whether anyone needs the ranges. With mixed shared values there is one for each entity.
    keeps_ranges: bool,
    handles: Option<&'w mut Vec<Entity>>,
}

impl SpawnBatch<'_> {
    /// Has it remember the rows that it adds from now on, for [`rows`](Self::rows).
    pub fn keep_rows(&mut self) {
        self.keeps_ranges = true;
    }

    /// The new rows, and the storage to write their values in.
    pub fn rows(&mut self) -> (&[RowRange], &mut Storage) {
        (self.ranges, &mut self.world.storage)
    }

    /// Places one bundle. One that is refused is reported as a fault.
    #[inline]
    pub fn add(&mut self, batch: &mut Batch<'_>, new: NewEntity) {
        let checked = new.reserved.map_or(Ok(()), |handle| self.world.check_reserved(handle));
        match checked.and_then(|()| self.world.storage.spawn(self.edge, batch, new)) {
            Ok((_, Location { chunk, row })) => self.note(RowRange { chunk, start: row, len: 1 }),
            Err(error) => self.world.report(error),
        }
    }

    /// Places the first `count` bundles.
    pub fn add_all(&mut self, batch: &mut Batch<'_>, count: usize) {
        let shared = self.world.storage.edit(batch.edit()).brings_shared;
        for nth in 0..count {
            let followers = if shared { 0 } else { count - nth - 1 };
            self.add(batch, NewEntity { nth, reserved: None, followers });
        }
    }

    /// Places `count` entities whose parts are clones or defaults.
    pub fn add_copies(&mut self, sources: &[Source<'_>], count: usize) {
        self.expect(count);
        let mut left = count;
        while left > 0 {
            // The first row of each chunk goes the usual way, which opens the chunk.
            let mut first = DynamicBundles::from_bundles(once(()), sources);
            let mut batch = first.insertion(&mut self.world.storage).expect("the edit exists");
            self.add(&mut batch, NewEntity { nth: 0, reserved: None, followers: left - 1 });
            let chunk = self.ranges.last().expect("only a handle can be refused").chunk;
            let added = self.world.storage.fill_copies(self.edge, chunk, sources, left - 1);
            self.note(added);
            left -= added.len as usize + 1;
        }
    }

    /// Places every bundle of the edit that inserts `B`.
    #[inline]
    pub fn add_typed<B: Bundle>(&mut self, edit: KnownEdit, bundles: &mut impl Iterator<Item = B>) {
        if !self.world.storage.edit(edit.id()).plain {
            for bundle in bundles {
                let new = NewEntity { nth: 0, reserved: None, followers: 0 };
                self.add(&mut Batch::one(edit, &mut Single::new(bundle)), new);
                // Equal shared values would pile up otherwise.
                self.world.storage.dropped.drop_all();
            }
            return;
        }
        self.expect(bundles.size_hint().0);
        // No chunk is opened until there is a bundle for it.
        while let Some(first) = bundles.next() {
            let (wanted, mut panic) =
                (bundles.size_hint().0.min(TRUSTED_HINT) + 1, FirstPanic::default());
            let (added, ended) =
                self.world.storage.fill_typed(edit, (first, bundles), wanted, &mut panic);
            self.note(added);
            panic.resume();
            if ended {
                break;
            }
        }
    }

    /// Places `count` rows of the columns, whose edit is plain. `fragments` are [theirs](Slices::fragments).
    pub fn add_columns<C: Slices>(
        &mut self,
        edit: KnownEdit,
        fragments: &[AnySlice<'_>],
        count: usize,
    ) {
        self.world.storage.slots.make_room(count);
        self.world.fill_columns::<C>(edit, (fragments, count), self.ranges);
    }

    fn expect(&mut self, count: usize) {
        self.world.storage.slots.make_room(count.min(TRUSTED_HINT));
        if let Some(handles) = &mut self.handles {
            reserve(handles, count.min(TRUSTED_HINT));
        }
    }

    #[inline]
    fn note(&mut self, added: RowRange) {
        match self.ranges.last_mut() {
            // Observers must not see where a chunk has grown, since a load sizes it anew.
            Some(last) if last.chunk == added.chunk => last.len += added.len,
            _ if added.len == 0 => {}
            Some(last) if !self.keeps_ranges => *last = added,
            _ => self.ranges.push(added),
        }
        if let Some(handles) = &mut self.handles {
            match &self.world.storage.chunk(added.chunk).entities()[added.positions()] {
                &[one] => handles.push(one),
                many => handles.extend_from_slice(many),
            }
        }
    }
}

impl World {
    /// The whole of [`spawn_one`](Self::spawn_one) for a bundle that needs no validation, no listener
    /// and no finishing. `None` if it is not one.
    #[inline(always)]
    pub(crate) fn try_spawn_plain<B: Bundle>(
        &mut self,
        edit: KnownEdit,
        bundle: &mut Single<B>,
    ) -> Option<Entity> {
        let listeners = &self.listeners;
        self.storage.try_spawn_plain(edit, bundle, |edge| {
            listeners.is_known_unobserved(Transition::new(None, Some(edge)))
        })
    }

    /// Validates the batch's one bundle, and spawns it from `root`, an archetype without types.
    /// `complete` runs before any listener is told, and must make no structural change.
    #[inline(always)]
    pub(crate) fn spawn_one(
        &mut self,
        root: ArchetypeId,
        batch: &mut Batch<'_>,
        reserved: Option<Entity>,
        complete: impl FnOnce(&mut Self, Entity),
    ) -> Result<Entity, Error> {
        reserved.map_or(Ok(()), |handle| self.check_reserved(handle))?;
        if !self.watchers.is_empty() {
            self.validate(batch, None, 1)?;
        }
        let edge = self.storage.edge_from(root, batch.edit());
        let new = NewEntity { nth: 0, reserved, followers: 0 };
        let (entity, Location { chunk, row }) = self.storage.spawn(edge, batch, new)?;
        complete(self, entity);
        let transition = Transition::new(None, Some(edge));
        if let Some(subscribers) = self.subscribers(transition) {
            self.notify_after(
                subscribers,
                once(Change { transition, chunk, rows: Rows::one(row) }),
            );
        }
        Ok(entity)
    }

    /// Has `place` add entities of the edit from `root`, an archetype without types, and then tells
    /// the listeners. It does not validate. The new handles are added to `handles`.
    pub(crate) fn spawn_many(
        &mut self,
        root: ArchetypeId,
        edit: EditId,
        handles: Option<&mut Vec<Entity>>,
        place: &mut dyn FnMut(&mut SpawnBatch<'_>),
    ) {
        let edge = self.storage.edge_from(root, edit);
        let mut ranges = std::mem::take(&mut self.ranges);
        ranges.clear();
        let transition = Transition::new(None, Some(edge));
        let subscribers = self.subscribers(transition);
        let (keeps_ranges, mut panic) = (subscribers.is_some(), FirstPanic::default());
        panic.catch(|| {
            place(&mut SpawnBatch { world: self, edge, ranges: &mut ranges, keeps_ranges, handles })
        });
        if let Some(subscribers) = subscribers {
            let change = |it: &RowRange| Change { transition, chunk: it.chunk, rows: it.rows() };
            panic.catch(|| self.notify_after(subscribers, ranges.iter().map(change)));
        }
        self.ranges = ranges;
        panic.resume();
    }
}
