//! Queries made straight from a world, and the states that the world keeps for them.
#![allow(unsafe_code)]

use std::any::type_name;
use std::cell::UnsafeCell;
use std::marker::PhantomData;
use std::sync::Mutex;

use super::{
    Chunks, Data, Env, Filter, Narrowing, Query, QueryData, QueryState, ReadOnlyData, Span, View,
};
use crate::change::{WorldCell, Written};
use crate::error::OrRaise;
use crate::meta::{Barred, KeyMap, TypeInfo};
use crate::requirement::{Access, Requirements, Setting, Usage};
use crate::storage::{ArchetypeId, RowRange, Storage, Tick};
use crate::unwind::lock;
use crate::{Error, World};

/// By the address of a query's access, which unlike a `TypeId` needs no `'static`. One type may
/// have several addresses, but one address never means two things.
#[derive(Default)]
pub(crate) struct QueryCache(Mutex<KeyMap<usize, Box<UnsafeCell<QueryState>>>>);

struct Chain<D, F>(PhantomData<(D, F)>);

impl<D: Data, F: Filter> Chain<D, F> {
    /// A list of parameters that has just the query.
    const ACCESS: &'static Access =
        &Access::All(&[Access::All(&[]), Access::Query(&Access::All(&[D::ACCESS, F::ACCESS]))]);
}

impl QueryState {
    /// A state of its own for a query outside a processor.
    pub fn standalone<D: Data, F: Filter>(world: &World) -> Result<Self, Error> {
        Self::checked(world.cell(), Chain::<D, F>::ACCESS, type_name::<D>())
    }

    fn checked(
        world: WorldCell<'_>,
        chain: &'static Access,
        name: &'static str,
    ) -> Result<Self, Error> {
        let set = Requirements { chain, names: &["the query"], triggered: false };
        let requirements = set.checked(Setting {
            name,
            parallel: false,
            observer: false,
            on: None,
            observes: None,
            barred: Barred::Nothing,
        })?;
        requirements
            .iter()
            .filter_map(|it| it.info)
            .try_for_each(|info| world.check_context(info))?;
        Ok(Self::new(&requirements, 1, true))
    }
}

impl QueryCache {
    #[inline]
    fn state<D: Data, F: Filter>(world: WorldCell<'_>) -> Result<&QueryState, Error> {
        Self::current(world, Chain::<D, F>::ACCESS, type_name::<D>())
    }

    fn current<'w>(
        world: WorldCell<'w>,
        chain: &'static Access,
        name: &'static str,
    ) -> Result<&'w QueryState, Error> {
        let cache: &Self = world.extension().expect("every world has one");
        let (storage, mut states) = (world.storage(), lock(&cache.0));
        let key = std::ptr::from_ref(chain).addr();
        let state = match states.get(&key) {
            Some(state) => state.get(),
            None => states
                .entry(key)
                .or_insert(Box::new(UnsafeCell::new(QueryState::checked(world, chain, name)?)))
                .get(),
        };
        // SAFETY: a state is boxed, and only removed under `&mut World`. It goes stale only under `&mut` of the storage,
        // which ends every borrow handed out here, so nobody is reading one that is stale.
        unsafe {
            if !(*state).is_current(storage) {
                (*state).refresh(storage);
            }
            Ok(&*state)
        }
    }
}

/// Remembers up to when a host has seen a world's changes. See [`Query::since`].
///
/// ```
/// use mass::prelude::*;
///
/// #[derive(Fragment)]
/// struct Position(f32);
///
/// fn main() {
///     let mut world = World::new();
///     let all = world.spawn_batch((0..10).map(|_| Position(0.0)));
///     let mut cursor = ChangeCursor::new();
///     let mut changed = |world: &World| {
///         world.query::<&Position>().filtered::<Changed<Position>>().since(&mut cursor).count()
///     };
///
///     assert_eq!(changed(&world), 10); // New values count.
///     assert_eq!(changed(&world), 0);
///     world.get_mut::<Position>(all[3]).unwrap().0 = 1.0;
///     assert_eq!(changed(&world), 10); // One write, and its whole chunk.
/// }
/// ```
#[derive(Clone, Copy, Debug, Default)]
pub struct ChangeCursor {
    world: Option<u64>,
    seen: Tick,
}

impl ChangeCursor {
    /// A cursor that has seen nothing.
    pub fn new() -> Self {
        Self::default()
    }
}

/// Visits chosen rows with the data `D`, under `&mut Storage`.
pub(crate) struct RowVisitor<D> {
    state: QueryState,
    world: u64,
    data: PhantomData<fn(D) -> D>,
}

impl<D: QueryData> RowVisitor<D> {
    pub fn new(world: &mut World) -> Result<Self, Error> {
        world.register_toggles(&D::ACCESS)?;
        let state = QueryState::standalone::<D, ()>(world)?;
        Ok(Self { state, world: world.id(), data: PhantomData })
    }

    /// The types that `D` names.
    pub fn types(&self) -> impl Iterator<Item = &'static TypeInfo> {
        self.state.usages().map(|(info, _)| info)
    }

    pub fn matches(&mut self, storage: &Storage, archetype: ArchetypeId) -> bool {
        assert!(storage.id() == self.world);
        self.state.matches(storage, archetype)
    }

    /// Does nothing if the chunk does not match.
    pub fn visit(&mut self, storage: &mut Storage, rows: RowRange, each: impl FnMut(D::Item<'_>)) {
        assert!(
            storage.id() == self.world && rows.positions().end <= storage.chunk(rows.chunk).len()
        );
        if rows.len > 0 && self.state.focus(storage, rows.chunk) {
            let (span, env) = ([Span::new(0, rows.start, rows.len)], Env::at(storage.now()));
            let chunks = Chunks::new(storage.reader(), &self.state, 0).over(&span);
            // SAFETY: the state is bound for `D`, the span lies in its one chunk, and the storage is
            // borrowed exclusively.
            unsafe { chunks.visit::<D, ()>(env, !D::ACCESS.shape().slices, each) };
        }
    }
}

impl<'w> View<'w> {
    fn standalone(world: WorldCell<'w>, state: &'w QueryState) -> Self {
        let tick = world.storage().stamp(world.storage().now());
        Self {
            world,
            state,
            workers: world.workers(),
            tick,
            since: 0,
            in_processor: false,
            barred: Barred::Nothing,
        }
    }

    /// Refuses the types of a narrower state that neither the rules nor the scheduler have seen, if
    /// they should have.
    #[track_caller]
    fn check_undeclared(self, narrower: &QueryState) {
        let storage = self.world.storage();
        for (info, _) in narrower.usages() {
            if self.state.usages().all(|(declared, _)| declared != info) {
                self.barred.check(info);
                if storage.toggle_for(info).is_some_and(|it| storage.has_toggle_writer(it)) {
                    let message = format!(
                        "a processor flips `{}`, so the scheduler must know who reads it; name it in the type of the `Query` parameter, not in `filtered`",
                        info.name()
                    );
                    Error::InvalidAccess { message }.raise();
                }
            }
        }
    }
}

impl World {
    /// Gives every chunk a mask for the toggles that a query is about to write.
    fn register_toggles(&mut self, access: &Access) -> Result<(), Error> {
        match access {
            Access::Toggle(info) => self.register_type(info),
            Access::All(all) => all.iter().try_for_each(|it| self.register_toggles(it)),
            _ => Ok(()),
        }
    }

    /// A query that only reads.
    ///
    /// # Panics
    /// If `D` mixes slices with references to single fragments.
    #[track_caller]
    pub fn query<D: ReadOnlyData>(&self) -> Query<'_, D> {
        self.try_query().or_raise()
    }

    /// As [`query`](Self::query), returning the error.
    ///
    /// # Errors
    /// If `D` mixes slices with references to single fragments.
    pub fn try_query<D: ReadOnlyData>(&self) -> Result<Query<'_, D>, Error> {
        let state = QueryCache::state::<D, ()>(self.cell())?;
        self.watchers.find_changes(self.reader(), || None);
        // SAFETY: the state is bound for `D`, which only reads, and nothing writes under `&World`.
        Ok(unsafe { Query::new(View::standalone(self.cell(), state)) })
    }

    /// A query that may write.
    ///
    /// # Panics
    /// If `D` writes a type that it also fetches elsewhere, or mixes slices with references.
    #[track_caller]
    pub fn query_mut<D: QueryData>(&mut self) -> Query<'_, D> {
        self.try_query_mut().or_raise()
    }

    /// As [`query_mut`](Self::query_mut), returning the error.
    ///
    /// # Errors
    /// If `D` writes a type that it also fetches elsewhere, or mixes slices with references.
    pub fn try_query_mut<D: QueryData>(&mut self) -> Result<Query<'_, D>, Error> {
        self.register_toggles(&D::ACCESS)?;
        let world = self.exclusive();
        let state = QueryCache::state::<D, ()>(*world)?;
        world.watchers().find_changes(world.reader(), || Some(world.storage().take_ticks(1)));
        for (info, _) in state.usages().filter(|(_, usage)| *usage == Usage::Write) {
            world.watchers().about_to_write(info, Written::Columns, Some((world.reader(), None)));
        }
        // SAFETY: the state is bound for `D`, and the query takes over the exclusive borrow.
        Ok(unsafe { Query::new(View::standalone(*world, state)) })
    }
}

impl<'w, D: Data, F: Filter, N: Narrowing> Query<'w, D, F, N> {
    /// Keeps the entities that also pass the filter `G`.
    ///
    /// # Panics
    /// If `G` excludes a type that the query requires. In a processor, also if the query or `G` has
    /// `Changed`, `Added` or `Where`, or `G` names a cosmetic type or a toggle that processors flip.
    /// All those belong in the parameter's type.
    #[track_caller]
    pub fn filtered<G: Filter>(self) -> Query<'w, D, F::And<G>, N> {
        let state = QueryCache::state::<D, (F, G)>(self.view.world).or_raise();
        let same =
            self.view.state.usages().eq(state.usages().take(self.view.state.usages().count()));
        assert!(same, "the query has changed its type");
        if self.view.in_processor && state.is_watching() {
            let message = format!(
                "`{}` is a parameter, so `filtered` cannot be combined with `Changed` or `Where`; name every filter in its type",
                Self::name()
            );
            Error::InvalidAccess { message }.raise();
        }
        if self.view.in_processor {
            self.view.check_undeclared(state);
        }
        Query {
            view: View { state, ..self.view },
            narrowing: self.narrowing,
            types: PhantomData,
            elements: self.elements,
            has_runs: state.has_runs,
        }
    }

    /// Makes `Changed` mean "since `cursor` was last used", and moves the cursor to now.
    ///
    /// # Panics
    /// If the cursor has been used with another world, or the query is a processor's parameter.
    #[track_caller]
    pub fn since(mut self, cursor: &mut ChangeCursor) -> Self {
        let world = self.view.world;
        if self.view.in_processor {
            let message = format!(
                "`{}` is a parameter, whose `Changed` already counts from the last run; remove `since`",
                Self::name()
            );
            Error::InvalidAccess { message }.raise();
        }
        if *cursor.world.get_or_insert(world.id()) != world.id() {
            Error::WrongWorld { what: "`ChangeCursor`".to_owned() }.raise();
        }
        world.storage().watch();
        self.view.tick = world.storage().take_ticks(1);
        self.view.since = std::mem::replace(&mut cursor.seen, self.view.tick);
        self
    }
}
