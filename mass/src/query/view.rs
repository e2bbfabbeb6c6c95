//! The `Query` type: serial loops and look-ups.

use std::any::type_name;
use std::fmt;
use std::marker::PhantomData;

use super::{
    Cursor, Data, Env, Filter, Iter, IterMut, IterableData, Narrowing, Param, Plan, Span,
    Unnarrowed, Walk,
};
use crate::meta::short_name;
use crate::storage::Tick;
use crate::workers::{Workers, vectorised};
use crate::{Entity, Error, World};

/// A plan that is current, with the right to use the access that it was bound for.
#[derive(Clone, Copy)]
pub(crate) struct View<'w> {
    pub world: &'w World,
    pub plan: &'w Plan,
    pub workers: &'w Workers,
    /// What writes count as.
    pub tick: Tick,
    /// What `Changed` compares with.
    pub since: Tick,
    /// Whether others may be using the types that the plan does not name.
    pub in_processor: bool,
}

/// One row of a plan, and the cursor of its chunk.
type Row = (Span, Cursor);

/// The entities that have the data `D` and pass the filter `F`.
///
/// A query is a parameter of a processor, or comes from [`World::query`] or [`World::query_mut`].
/// It gives one item per entity, or per chunk if `D` has slices. Methods that take `&self` give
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
    /// so whatever relies on `D` being the plan's checks that it is.
    pub(super) types: PhantomData<fn() -> (D, F)>,
    pub(super) kinds: u64,
}

impl<'w, D: Data, F> Query<'w, D, F> {
    /// # Safety
    /// The view's plan was bound for `D`, and for `'w` nothing else holds conflicting access.
    #[inline(always)]
    pub(crate) unsafe fn new(view: View<'w>) -> Self {
        Self {
            view,
            narrowing: Unnarrowed,
            types: PhantomData,
            kinds: const { D::ACCESS.kinds(0) },
        }
    }
}

impl<'w, D: Data, F: Filter, N: Narrowing> Query<'w, D, F, N> {
    pub(super) const PER_ROW: bool = !D::ACCESS.shape().slices;

    #[inline(always)]
    fn check_kinds(&self) {
        assert!(self.kinds == const { D::ACCESS.kinds(0) }, "the query has changed its type");
    }

    #[inline(always)]
    pub(super) fn walk(&self) -> Walk<'_> {
        self.check_kinds();
        let View { world, plan, since, .. } = self.view;
        // SAFETY: a view's plan is current. It is frozen in a processor, and outside one the query
        // is the only writer, which lends no shared or chunk fragment between its calls.
        let walk = unsafe { Walk::new(&world.storage, plan, since, self.narrowing.test()) };
        // Knowing this from the types takes every call out of a loop of look-ups.
        if const { D::ACCESS.watches() || F::ACCESS.watches() } { walk } else { walk.unwatched() }
    }

    /// The items, to read.
    #[inline]
    pub fn iter(&self) -> Iter<'w, '_, D> {
        // SAFETY: the query's access, and `&self` keeps its own writes away.
        unsafe { Iter::new(self.walk(), 0) }
    }

    /// The items, to write.
    #[inline]
    pub fn iter_mut(&mut self) -> IterMut<'_, D>
    where
        D: IterableData,
    {
        // SAFETY: the query's access, borrowed exclusively, and no two items overlap.
        unsafe { IterMut::new(self.walk(), self.view.tick) }
    }

    /// Calls `each` with every item, in a loop that is compiled for the CPU's vector
    /// instructions. Mark a long closure `#[inline(always)]` to make sure that it is included.
    #[inline]
    pub fn for_each(&mut self, each: impl FnMut(D::Item<'_>)) {
        let (walk, env) = (self.walk(), Env::at(self.view.tick));
        // SAFETY: the query's access, borrowed exclusively.
        vectorised(
            #[inline(always)]
            move || unsafe { walk.visit::<D>(env, Self::PER_ROW, each) },
        );
    }

    /// How many entities match.
    pub fn count(&self) -> usize {
        self.walk().rows()
    }

    /// Whether no entity matches.
    pub fn is_empty(&self) -> bool {
        self.walk().next().is_none()
    }

    /// Whether `entity` matches.
    #[inline]
    pub fn contains(&self, entity: Entity) -> bool {
        self.find(entity).is_some()
    }

    #[inline(always)]
    fn find(&self, entity: Entity) -> Option<Row> {
        self.walk().find(entity)
    }

    /// # Safety
    /// The row is one of the plan, and no mutable item of it is alive.
    #[inline(always)]
    unsafe fn read<'s>(&self, (span, mut cursor): Row) -> D::Read<'w, 's> {
        // SAFETY: the query's access, and the caller's promise.
        unsafe { D::read(D::fetch(&mut cursor), span.start as usize, 1) }
    }

    /// # Safety
    /// The row is one of the plan, and no item that overlaps it is alive for `'s`.
    #[inline(always)]
    unsafe fn write<'s>(&self, (span, mut cursor): Row) -> <D as Param>::Item<'s> {
        cursor.env.tick = self.view.tick;
        // SAFETY: the query's access, and the caller's promise.
        unsafe { D::item(D::fetch(&mut cursor), span.start as usize, 1) }
    }

    /// The item of `entity`, to read; `None` if it is dead or does not match. Slices have one element.
    #[inline]
    pub fn get(&self, entity: Entity) -> Option<D::Read<'w, '_>> {
        // SAFETY: `&self` keeps mutable items away.
        self.find(entity).map(|row| unsafe { self.read(row) })
    }

    /// The item of `entity`, to write; `None` if it is dead or does not match.
    #[inline]
    pub fn get_mut(&mut self, entity: Entity) -> Option<D::Item<'_>> {
        // SAFETY: `&mut self` keeps other items away.
        self.find(entity).map(|row| unsafe { self.write(row) })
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
        Ok(rows.map(|row| unsafe { self.write(row.expect("each has been found")) }))
    }

    fn only(&self) -> Result<Row, Error> {
        let mut walk = self.walk();
        match (walk.next(), walk.next()) {
            (Some(span), None) if span.len() == 1 => Ok((span, walk.cursor(span, Env::at(0)))),
            _ => Err(Error::NotSingle { query: Self::name(), count: self.count() }),
        }
    }

    /// The item of the only entity that matches, to read.
    ///
    /// # Errors
    /// If none or several match.
    pub fn single(&self) -> Result<D::Read<'w, '_>, Error> {
        // SAFETY: `&self` keeps mutable items away.
        self.only().map(|row| unsafe { self.read(row) })
    }

    /// The item of the only entity that matches, to write.
    ///
    /// # Errors
    /// If none or several match.
    pub fn single_mut(&mut self) -> Result<D::Item<'_>, Error> {
        // SAFETY: `&mut self` keeps other items away.
        self.only().map(|row| unsafe { self.write(row) })
    }

    /// The handles of the entities that match, in the order of iteration; for the batch operations
    /// of [`World`] and [`Commands`](crate::Commands).
    pub fn entities(&self) -> Vec<Entity> {
        let View { world, plan, .. } = self.view;
        let mut entities = Vec::new();
        for span in self.walk() {
            entities.extend_from_slice(
                world.storage.chunk(plan.chunks[span.entry as usize]).entities(),
            );
        }
        entities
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
        self.check_kinds();
        let View { world, plan, since, tick, .. } = self.view;
        // SAFETY: as `iter_mut`, with the query's access handed over for good. What was read for
        // `'w` before is declared as read, so no item writes it.
        unsafe { IterMut::new(Walk::new(&world.storage, plan, since, None), tick) }
    }
}
