//! How the parameters that Mass itself has are fetched from a run's globals.
#![allow(unsafe_code)]

use super::entities::EntitiesState;
use super::local::LocalState;
use super::{
    AnyState, Concurrent, Delivery, Entities, Lent, Local, On, ParamState, Params, Received,
    RunContext, make_state,
};
use crate::meta::{Element, Signal, TypeInfo};
use crate::query::{Cursor, Data, Filter, Param, Query, QueryState, View};
use crate::requirement::{Access, StateSpec, Usage};
use crate::{Commands, Entity, Random, RandomSource, Time, World};

macro_rules! params {
    ($([$($generics:tt)*] $ty:ty => $item:ty: $access:expr, |$cursor:ident| $fetch:expr, |$pointer:ident| $make:expr;)*) => {$(
        // SAFETY: one pointer, which the runner has set for this access.
        unsafe impl<$($generics)*> Param for $ty {
            const ACCESS: Access = $access;
            type Item<'a> = $item;
            type Fetch = *mut u8;

            #[inline(always)]
            #[allow(unused_unsafe)]
            unsafe fn fetch($cursor: &mut Cursor) -> *mut u8 {
                // SAFETY: the cursor was bound for `ACCESS`, so it has the global that this takes.
                unsafe { $fetch }
            }

            #[inline(always)]
            unsafe fn item<'a>($pointer: *mut u8, _: usize, _: usize) -> Self::Item<'a> {
                // SAFETY: the runner has set the pointer to a value of this type, which lasts for the
                // run, and the rules allow no other borrow that conflicts with this one.
                unsafe { $make }
            }
        }
    )*};
}

params! {
    [] &Time => &'a Time: Access::Time, |cursor| cursor.env.time.cast_mut().cast(), |time| &*time.cast();
    [] &mut Commands => &'a mut Commands: Access::Commands, |cursor| cursor.env.commands.cast(), |it| &mut *it.cast();
    [] &mut World => &'a mut World: Access::World, |cursor| cursor.env.world.cast(), |it| &mut *it.cast();
    [T: Default + Send + 'static] Local<'_, T> => Local<'a, T>:
        Access::State(&StateSpec { name: "`Local`", shareable: false, make: make_state::<LocalState<T>> }),
        |cursor| cursor.global(), |it| Local::new(&mut **it.cast::<&mut T>());
    [T: Element] Concurrent<'_, T> => Concurrent<'a, T>:
        Access::Data { info: TypeInfo::of::<T>(), usage: Usage::Concurrent, optional: false, slice: false },
        |cursor| cursor.global(), |it| Concurrent::new(&*it.cast());
    [] Entities<'_> => Entities<'a>:
        Access::All(&[Access::State(&StateSpec { name: "`Entities`", shareable: true, make: make_state::<EntitiesState> }), Access::Entities]),
        |cursor| cursor.global(), |view| *view.cast::<Entities<'a>>();
    [D: Data, F: Filter] Query<'_, D, F> => Query<'a, D, F>:
        Access::Query(&Access::All(&[D::ACCESS, F::ACCESS])),
        |cursor| cursor.global(), |view| Query::new(*view.cast::<View<'a>>());
}

/// The state of a `Query` parameter.
pub(crate) struct QueryParamState(pub QueryState);

impl AnyState for QueryParamState {
    #[cfg(feature = "serde")]
    fn saved(&mut self) -> Option<super::SavedState<'_>> {
        None
    }

    fn attach(&mut self, _: &mut World) {
        self.0.reset();
    }

    fn shrink(&mut self) {
        self.0.shrink();
    }

    fn lend(&mut self, run: &RunContext<'_>, body: &mut dyn FnMut(*mut u8)) {
        let (world, workers, since) = (run.world(), run.workers, run.since);
        self.0.refresh(world.storage());
        self.0.freeze(run.values(), since);
        let tick = world.storage().stamp(run.tick);
        let mut view = View {
            world,
            state: &self.0,
            workers,
            tick,
            since,
            in_processor: true,
            barred: run.barred(),
        };
        body((&raw mut view).cast());
    }
}

// SAFETY: it fetches and borrows exactly as `P` does.
unsafe impl<P: Params> Param for Lent<'_, P> {
    const ACCESS: Access = P::ACCESS;
    type Item<'a> = Lent<'a, P>;
    type Fetch = P::Fetch;

    #[cfg(feature = "serde")]
    fn locals(visit: &mut dyn FnMut(crate::meta::Serialisers)) {
        P::locals(visit);
    }

    #[inline(always)]
    unsafe fn fetch(cursor: &mut Cursor) -> P::Fetch {
        // SAFETY: the cursor was bound for the access of `P`.
        unsafe { P::fetch(cursor) }
    }

    #[inline(always)]
    unsafe fn item<'a>(fetch: P::Fetch, row: usize, len: usize) -> Self::Item<'a> {
        // SAFETY: the fetch and the access are those of `P`.
        Lent(unsafe { P::item(fetch, row, len) })
    }
}

// SAFETY: one global, which the rules make the delivery of `S`.
#[diagnostic::do_not_recommend]
unsafe impl<S: Element> Param for Received<'_, S> {
    const ACCESS: Access = Access::Received(TypeInfo::of::<S>());
    type Item<'a> = Received<'a, S>;
    type Fetch = (&'static [S], &'static [usize], u32);

    #[inline(always)]
    unsafe fn fetch(cursor: &mut Cursor) -> Self::Fetch {
        // SAFETY: the next global is the delivery, which lasts for the run. `item` shortens the
        // borrows to one call.
        let delivery = unsafe { &*cursor.global().cast::<Delivery<'_, S>>() };
        (delivery.values, delivery.bounds, cursor.nth)
    }

    #[inline(always)]
    unsafe fn item<'a>((values, bounds, nth): Self::Fetch, row: usize, _: usize) -> Self::Item<'a> {
        let nth = nth.wrapping_add(row as u32) as usize;
        Received::new(&values[bounds[nth]..bounds[nth + 1]])
    }
}

// SAFETY: it fetches nothing.
unsafe impl<S: Signal> Param for On<S> {
    const ACCESS: Access = Access::Uses(TypeInfo::of::<S>(), Usage::Write);
    type Item<'a> = ();
    type Fetch = ();

    #[inline(always)]
    unsafe fn fetch(_: &mut Cursor) {}

    #[inline(always)]
    unsafe fn item<'a>((): (), _: usize, _: usize) -> Self::Item<'a> {}
}

/// A hash of the processor's stable name, once it has run.
#[derive(Default)]
struct RandomState(Option<u64>);

impl ParamState for RandomState {
    type View<'a> = RandomSource;

    fn prepare<'a>(&'a mut self, run: &RunContext<'a>) -> RandomSource {
        let salt = *self.0.get_or_insert_with(|| RandomSource::salt_of(&(run.stable_name)()));
        run.peek(RandomSource::of_frame).salted(salt)
    }
}

// SAFETY: one global, which is the view of its state.
#[diagnostic::do_not_recommend]
unsafe impl Param for RandomSource {
    const ACCESS: Access = Access::State(&StateSpec {
        name: "random numbers",
        shareable: true,
        make: make_state::<RandomState>,
    });
    type Item<'a> = Self;
    type Fetch = Self;

    #[inline(always)]
    unsafe fn fetch(cursor: &mut Cursor) -> Self {
        // SAFETY: the next global is the view of a `RandomState`.
        unsafe { *cursor.global().cast() }
    }

    #[inline(always)]
    unsafe fn item<'a>(source: Self, _: usize, _: usize) -> Self::Item<'a> {
        source
    }
}

type RandomParts = (RandomSource, Entity);

// SAFETY: it fetches and borrows exactly as its parts do.
#[diagnostic::do_not_recommend]
unsafe impl Param for Random {
    const ACCESS: Access = RandomParts::ACCESS;
    type Item<'a> = Self;
    type Fetch = <RandomParts as Param>::Fetch;

    #[inline(always)]
    unsafe fn fetch(cursor: &mut Cursor) -> Self::Fetch {
        // SAFETY: the cursor was bound for the access of the parts.
        unsafe { RandomParts::fetch(cursor) }
    }

    #[inline(always)]
    unsafe fn item<'a>(fetch: Self::Fetch, row: usize, len: usize) -> Self::Item<'a> {
        // SAFETY: the fetch and the access are those of the parts.
        let (source, entity) = unsafe { RandomParts::item(fetch, row, len) };
        source.of(entity)
    }
}
