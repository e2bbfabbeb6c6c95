//! The `Query` type: serial loops and look-ups.
#![allow(unsafe_code)]

use std::any::{TypeId, type_name};
use std::fmt;
use std::marker::PhantomData;

use super::chunk_iter::Narrow;
use super::{
    ChunkIter, Cursor, Data, Env, Filter, Iter, IterMut, IterableData, Narrowing, Param,
    QueryState, Span, Unnarrowed,
};
use crate::change::WorldCell;
use crate::meta::{Barred, Element, TypeInfo, kind, short_name};
use crate::requirement::Usage;
use crate::storage::{ChunkId, Storage, Tick, ValueReader};
use crate::workers::{Workers, vectorised};
use crate::{Entity, Error};

/// A query's state that is current, with the right to use the access that it was bound for.
#[derive(Clone, Copy)]
pub(crate) struct View<'w> {
    pub world: WorldCell<'w>,
    pub state: &'w QueryState,
    pub workers: &'w Workers,
    /// What writes count as.
    pub tick: Tick,
    /// What `Changed` compares with.
    pub since: Tick,
    /// Whether others may be using the types that the state does not name.
    pub in_processor: bool,
    /// The cosmetic types that its processor must not filter on.
    pub barred: Barred,
}

impl<'w> View<'w> {
    #[inline(always)]
    fn chunk_iter<'s>(self, narrow: Option<Narrow<'s>>) -> ChunkIter<'s>
    where
        'w: 's,
    {
        // SAFETY: only the watched types are read, and only outside a processor, since the state is
        // frozen in one. There the query is the only writer, and it lends no shared or chunk
        // fragment between its calls.
        let reader = unsafe { ValueReader::new(self.world.storage()) };
        ChunkIter::new(reader, self.state, self.since, narrow)
    }
}

/// A row that a query has found among its own, and the cursor of its chunk.
type Row = (Span, Cursor);

/// The entities that have the data `D` and pass the filter `F`.
///
/// A query is a parameter of a processor, or comes from [`World::query`](crate::World::query) or
/// [`World::query_mut`](crate::World::query_mut).
/// It gives one item per entity, or if `D` has slices, per chunk or run of matching rows. Methods that take `&self` give
/// `&T` where `D` says `&mut T`.
///
/// ```
/// use mass::prelude::*;
///
/// #[derive(Fragment)]
/// struct Health(u32);
/// #[derive(Tag)]
/// struct Resting;
///
/// let mut world = World::new();
/// let sleeper = world.spawn((Health(1), Resting));
/// world.spawn(Health(5));
///
/// world.query_mut::<&mut Health>().filtered::<With<Resting>>().for_each(|health| health.0 += 1);
/// assert_eq!(world.query::<&Health>().get(sleeper).unwrap().0, 2);
/// assert_eq!(world.query::<&Health>().iter().map(|health| health.0).sum::<u32>(), 7);
/// ```
pub struct Query<'w, D, F = (), N = Unnarrowed> {
    pub(super) view: View<'w>,
    pub(super) narrowing: N,
    /// Covariant, so that `Query<'a, &'a T>` can be written. A subtype is another element, though,
    /// so whatever relies on `D` being the state's checks that it is.
    pub(super) types: PhantomData<fn() -> (D, F)>,
    /// The [`Data::Elements`] that it was made with.
    pub(super) elements: TypeId,
    /// Whether its state has runs, which `D` and `F` must still say.
    pub(super) has_runs: bool,
}

impl<'w, D: Data, F: Filter> Query<'w, D, F> {
    /// # Safety
    /// The view's state was bound for `D` and `F`, and for `'w` nothing else holds conflicting access.
    #[inline(always)]
    pub(crate) unsafe fn new(view: View<'w>) -> Self {
        Self {
            view,
            narrowing: Unnarrowed,
            types: PhantomData,
            elements: TypeId::of::<D::Elements>(),
            has_runs: Self::HAS_RUNS,
        }
    }
}

impl<'w, D: Data, F: Filter, N: Narrowing> Query<'w, D, F, N> {
    pub(super) const PER_ROW: bool = !D::ACCESS.shape().slices;
    pub(super) const HAS_RUNS: bool = D::ACCESS.shape().runs || F::ACCESS.shape().runs;

    #[inline(always)]
    fn check_elements(&self) {
        let is_same =
            self.elements == TypeId::of::<D::Elements>() && self.has_runs == Self::HAS_RUNS;
        assert!(is_same, "the query has changed its type");
    }

    #[inline(always)]
    pub(super) fn chunk_iter(&self) -> ChunkIter<'_> {
        self.check_elements();
        let chunks = self.view.chunk_iter(self.narrowing.test()).with_runs(Self::HAS_RUNS);
        // Knowing this from the types takes every call out of a loop of look-ups.
        if const { D::ACCESS.watches() || F::ACCESS.watches() } {
            chunks
        } else {
            chunks.unwatched()
        }
    }

    /// A test of a chunk by its shared or chunk fragment `T`.
    ///
    /// # Panics
    /// In a processor, unless `D` fetches `T`.
    #[track_caller]
    pub(super) fn chunk_test<T: Element<Kind: kind::PerChunk>, G: Fn(&T) -> bool>(
        &self,
        test: G,
    ) -> impl Fn(&Storage, ChunkId) -> bool + use<T, G, D, F, N> {
        let info = TypeInfo::of::<T>();
        let fetched = |(other, usage)| other == info && matches!(usage, Usage::Read | Usage::Write);
        if self.view.in_processor && !self.view.state.usages().any(fetched) {
            let (query, name) = (Self::name(), info.name());
            let message = format!(
                "`{query}` tests its chunks by `{name}` without declaring it; add `&{name}` to its data"
            );
            Error::InvalidAccess { message }.raise();
        }
        let element = self.view.world.storage().element(info.id);
        move |storage, chunk| {
            // SAFETY: only `T` is read, in the query's own chunks. The query may read it, and lends
            // it mutably only between tests.
            let reader = unsafe { ValueReader::new(storage) };
            let value = element.and_then(|element| reader.column(chunk, element));
            value.is_some_and(|value| test(&value.typed()[0]))
        }
    }

    /// The items, to read.
    #[inline]
    pub fn iter(&self) -> Iter<'w, '_, D> {
        // SAFETY: the query's access, and `&self` keeps its own writes away.
        unsafe { Iter::new(self.chunk_iter(), 0) }
    }

    /// The items, to write.
    #[inline]
    pub fn iter_mut(&mut self) -> IterMut<'_, D>
    where
        D: IterableData,
    {
        // SAFETY: the query's access, borrowed exclusively, and no two items overlap.
        unsafe { IterMut::new(self.chunk_iter(), self.view.tick) }
    }

    /// Calls `each` with every item, in a loop that is compiled for the CPU's vector
    /// instructions. Mark a long closure `#[inline(always)]` to make sure that it is included.
    #[inline]
    pub fn for_each(&mut self, each: impl FnMut(D::Item<'_>)) {
        let (chunks, env) = (self.chunk_iter(), Env::at(self.view.tick));
        // SAFETY: the query's access, borrowed exclusively.
        vectorised(
            #[inline(always)]
            move || unsafe { chunks.visit::<D, F>(env, Self::PER_ROW, each) },
        );
    }

    /// How many entities match.
    pub fn count(&self) -> usize {
        self.chunk_iter().rows()
    }

    /// Whether no entity matches.
    pub fn is_empty(&self) -> bool {
        self.chunk_iter().next_run(&mut Span::new(0, 0, 0)).is_none()
    }

    /// Whether `entity` matches.
    #[inline]
    pub fn contains(&self, entity: Entity) -> bool {
        self.find(entity).is_some()
    }

    #[inline(always)]
    fn find(&self, entity: Entity) -> Option<Row> {
        self.chunk_iter().find(entity)
    }

    #[inline(always)]
    fn read(&self, (span, mut cursor): Row) -> D::Read<'w, '_> {
        // SAFETY: the cursor is bound for `D`, and `&self` keeps the query's mutable items away.
        unsafe { D::read(D::fetch(&mut cursor), span.start as usize, 1) }
    }

    /// # Safety
    /// No item that overlaps it is alive for `'s`.
    #[inline(always)]
    unsafe fn write_shared<'s>(&self, (span, mut cursor): Row) -> <D as Param>::Item<'s> {
        cursor.env.tick = self.view.tick;
        // SAFETY: the cursor is that of the row's chunk, bound for `D`, and nothing else borrows the row.
        unsafe { D::item(D::fetch(&mut cursor), span.start as usize, 1) }
    }

    #[inline(always)]
    fn write(&mut self, row: Row) -> D::Item<'_> {
        // SAFETY: `&mut self` keeps the query's other items away.
        unsafe { self.write_shared(row) }
    }

    /// The item of `entity`, to read; `None` if it is dead or does not match. Slices have one element.
    #[inline]
    pub fn get(&self, entity: Entity) -> Option<D::Read<'w, '_>> {
        self.find(entity).map(|row| self.read(row))
    }

    /// The item of `entity`, to write; `None` if it is dead or does not match.
    #[inline]
    pub fn get_mut(&mut self, entity: Entity) -> Option<D::Item<'_>> {
        self.find(entity).map(|row| self.write(row))
    }

    /// The items of several entities at once, to write.
    ///
    /// # Errors
    /// If an entity is named twice, is dead, or does not match.
    pub fn get_many_mut<const K: usize>(
        &mut self,
        entities: [Entity; K],
    ) -> Result<[D::Item<'_>; K], Error>
    where
        D: IterableData,
    {
        let mut rows = [const { None }; K];
        for (at, &entity) in entities.iter().enumerate() {
            if entities[..at].contains(&entity) {
                return Err(Error::SameEntity { entity });
            }
            self.view.world.locate(entity)?;
            rows[at] = Some(
                self.find(entity).ok_or_else(|| Error::NoMatch { query: Self::name(), entity })?,
            );
        }
        // SAFETY: different rows, of data whose items do not overlap.
        Ok(rows.map(|row| unsafe { self.write_shared(row.expect("each has been found")) }))
    }

    fn only(&self) -> Result<Row, Error> {
        let (mut chunks, mut rest) = (self.chunk_iter(), Span::new(0, 0, 0));
        match (chunks.next_run(&mut rest), chunks.next_run(&mut rest)) {
            (Some(span), None) if span.len() == 1 => Ok((span, chunks.cursor(span, Env::at(0)))),
            _ => Err(Error::NotSingle { query: Self::name(), count: self.count() }),
        }
    }

    /// The item of the only entity that matches, to read.
    ///
    /// # Errors
    /// If none or several match.
    pub fn single(&self) -> Result<D::Read<'w, '_>, Error> {
        self.only().map(|row| self.read(row))
    }

    /// The item of the only entity that matches, to write.
    ///
    /// # Errors
    /// If none or several match.
    pub fn single_mut(&mut self) -> Result<D::Item<'_>, Error> {
        self.only().map(|row| self.write(row))
    }

    /// The handles of the entities that match, in the order of iteration; for the batch operations
    /// of [`World`](crate::World) and [`Commands`](crate::Commands).
    pub fn entities(&self) -> Vec<Entity> {
        self.chunk_iter().entities()
    }

    pub(super) fn name() -> String {
        short_name(&format!("Query<{}, {}>", type_name::<D>(), type_name::<F>()))
            .replace(", ()>", ">")
    }
}

impl<D: Data, F: Filter, N: Narrowing> fmt::Debug for Query<'_, D, F, N> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} with {} entities", Self::name(), self.count())
    }
}

impl<'w, 's, D: Data, F: Filter, N: Narrowing> IntoIterator for &'s Query<'w, D, F, N> {
    type Item = D::Read<'w, 's>;
    type IntoIter = Iter<'w, 's, D>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

impl<'s, D: IterableData, F: Filter, N: Narrowing> IntoIterator for &'s mut Query<'_, D, F, N> {
    type Item = D::Item<'s>;
    type IntoIter = IterMut<'s, D>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter_mut()
    }
}

impl<'w, D: IterableData, F: Filter> IntoIterator for Query<'w, D, F> {
    type Item = D::Item<'w>;
    type IntoIter = IterMut<'w, D>;

    fn into_iter(self) -> Self::IntoIter {
        self.check_elements();
        // SAFETY: as `iter_mut`, with the query's access handed over for good. What was read for
        // `'w` before is declared as read, so no item writes it.
        unsafe {
            IterMut::new(self.view.chunk_iter(None).with_runs(Self::HAS_RUNS), self.view.tick)
        }
    }
}
