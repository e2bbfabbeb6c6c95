//! Queries made straight from a world, and the plans that the world keeps for them.

use std::any::type_name;
use std::cell::UnsafeCell;
use std::marker::PhantomData;
use std::sync::Mutex;

use super::{Data, Filter, Narrowing, Plan, Query, QueryData, ReadOnlyData, View};
use crate::error::OrRaise;
use crate::meta::KeyMap;
use crate::requirement::{Access, Requirements, Setting, Usage};
use crate::storage::Tick;
use crate::unwind::lock;
use crate::{Error, World};

/// By the address of a query's access, which unlike a `TypeId` needs no `'static`. One type may
/// have several addresses, but one address never means two things.
#[derive(Default)]
pub(crate) struct Plans(Mutex<KeyMap<usize, Box<UnsafeCell<Plan>>>>);

struct Chain<D, F>(PhantomData<(D, F)>);

impl<D: Data, F: Filter> Chain<D, F> {
    /// A list of parameters that has just the query.
    const ACCESS: &'static Access =
        &Access::All(&[Access::All(&[]), Access::Query(&Access::All(&[D::ACCESS, F::ACCESS]))]);
}

impl Plan {
    /// A plan of its own for a query outside a processor.
    pub fn standing_alone<D: Data, F: Filter>(world: &World) -> Result<Self, Error> {
        Self::checked(world, Chain::<D, F>::ACCESS, type_name::<D>())
    }

    fn checked(world: &World, chain: &'static Access, name: &'static str) -> Result<Self, Error> {
        let set = Requirements { chain, names: &["the query"], triggered: false };
        let requirements =
            set.checked(Setting { name, parallel: false, observer: false, on: None })?;
        requirements
            .iter()
            .filter_map(|it| it.info)
            .try_for_each(|info| world.check_context(info))?;
        Ok(Self::new(&requirements, 1, true))
    }
}

impl Plans {
    fn current<'w>(
        &'w self,
        world: &'w World,
        chain: &'static Access,
        name: &'static str,
    ) -> Result<&'w Plan, Error> {
        let (storage, mut plans) = (&world.storage, lock(&self.0));
        let key = std::ptr::from_ref(chain).addr();
        let plan = match plans.get(&key) {
            Some(plan) => plan.get(),
            None => plans
                .entry(key)
                .or_insert(Box::new(UnsafeCell::new(Plan::checked(world, chain, name)?)))
                .get(),
        };
        // SAFETY: a plan is boxed and never removed. It goes stale only under `&mut` of the storage,
        // which ends every borrow handed out here, so nobody is reading one that is stale.
        unsafe {
            if !(*plan).is_current(storage) {
                (*plan).refresh(storage);
            }
            Ok(&*plan)
        }
    }
}

/// Remembers up to when a host has seen a world's changes. See [`Query::since`].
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

impl World {
    fn view<D: Data, F: Filter>(&self) -> Result<View<'_>, Error> {
        let plan = self.plans.current(self, Chain::<D, F>::ACCESS, type_name::<D>())?;
        Ok(View {
            world: self,
            plan,
            workers: &self.workers,
            tick: self.storage.stamp(self.storage.now()),
            since: 0,
            in_processor: false,
        })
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
        // SAFETY: bound for `D`, which only reads, and nothing writes while a user holds `&World`.
        self.view::<D, ()>().map(|view| unsafe { Query::new(view) })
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
        let mut view = self.view::<D, ()>()?;
        for (info, _) in view.plan.usages().filter(|(_, usage)| *usage == Usage::Write) {
            if let Some(watcher) = self.listeners.watcher(info) {
                // SAFETY: the world is borrowed exclusively, and nothing has been lent yet.
                unsafe { watcher.settle(self, &|| self.storage.take_ticks(1)) };
                watcher.will_write();
                view.tick = self.storage.stamp(self.storage.now());
            }
        }
        // SAFETY: bound for `D`, and the world is borrowed exclusively.
        Ok(unsafe { Query::new(view) })
    }
}

impl<'w, D: Data, F: Filter, N: Narrowing> Query<'w, D, F, N> {
    /// Keeps the entities that also pass the filter `G`.
    ///
    /// # Panics
    /// If `G` excludes a type that the query requires. In a processor, also if the query or `G` has
    /// `Changed` or `Where`, which belong in the parameter's type.
    #[track_caller]
    pub fn filtered<G: Filter>(self) -> Query<'w, D, F::And<G>, N> {
        let plan = self.view.world.view::<D, (F, G)>().or_raise().plan;
        let same = self.view.plan.usages().eq(plan.usages().take(self.view.plan.usages().count()));
        assert!(same, "the query has changed its type");
        if self.view.in_processor && plan.is_watching() {
            let message = format!(
                "`{}` is a parameter, so `filtered` cannot be combined with `Changed` or `Where`; name every filter in its type",
                Self::name()
            );
            Error::InvalidAccess { message }.raise();
        }
        Query {
            view: View { plan, ..self.view },
            narrowing: self.narrowing,
            types: PhantomData,
            kinds: self.kinds,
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
        world.storage.watch();
        self.view.tick = world.storage.take_ticks(1);
        self.view.since = std::mem::replace(&mut cursor.seen, self.view.tick);
        self
    }
}
