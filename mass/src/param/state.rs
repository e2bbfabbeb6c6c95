//! What a parameter keeps between runs, and what it lends for one.
#![allow(unsafe_code)]

use std::any::Any;
use std::borrow::Cow;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;

use crate::World;
use crate::change::WorldCell;
use crate::meta::Barred;
use crate::storage::{Tick, ValueReader};
use crate::workers::Workers;

/// What is the same for all parameters in one run of a processor.
pub(crate) struct RunContext<'w> {
    world: WorldCell<'w>,
    /// Whether the processor gets `&mut World`, so that no view may keep a borrow of the world.
    exclusive: bool,
    changes_simulation: bool,
    pub workers: &'w Workers,
    /// What its writes count as.
    pub tick: Tick,
    /// The tick of the last run, or zero.
    pub since: Tick,
    /// What identifies the processor from one build of the program to the next.
    pub stable_name: &'w (dyn Fn() -> Cow<'static, str> + Sync),
}

impl<'w> RunContext<'w> {
    /// # Safety
    /// While it lasts, the run holds all its processor's access. Whoever is given the context reads
    /// through [`values`](Self::values) only what that access covers, and only until the run writes it.
    #[inline(always)]
    pub unsafe fn new(
        (world, exclusive, changes_simulation): (WorldCell<'w>, bool, bool),
        workers: &'w Workers,
        (tick, since): (Tick, Tick),
        stable_name: &'w (dyn Fn() -> Cow<'static, str> + Sync),
    ) -> Self {
        Self { world, exclusive, changes_simulation, workers, tick, since, stable_name }
    }

    /// The world, for as long as the run lasts.
    ///
    /// # Panics
    /// If the processor takes `&mut World`. The rules refuse that beside a parameter that uses a type.
    #[inline(always)]
    pub fn world(&self) -> WorldCell<'w> {
        assert!(!self.exclusive, "a parameter borrows the world beside `&mut World`");
        self.world
    }

    /// The values that the run may read: see [`new`](Self::new).
    #[inline(always)]
    pub fn values(&self) -> ValueReader<'w> {
        // SAFETY: no other run writes what this one holds, and nothing else is read.
        unsafe { ValueReader::new(self.world().storage()) }
    }

    /// The cosmetic types that the processor must not look at.
    #[inline(always)]
    pub fn barred(&self) -> Barred {
        if self.changes_simulation { self.world.barred() } else { Barred::Nothing }
    }

    /// Copies something out of the world, which every parameter may do.
    #[inline(always)]
    pub fn peek<R>(&self, copy: impl FnOnce(WorldCell<'_>) -> R) -> R {
        copy(self.world)
    }
}

/// How many signals of its log a receiver has read. The log forgets one that only it still holds.
pub(crate) type ReadPosition = Arc<AtomicU64>;

/// What a snapshot holds of a parameter.
#[cfg(feature = "serde")]
pub(crate) enum SavedState<'a> {
    /// A place in the log of that type of signal.
    Position(&'static crate::TypeInfo, &'a ReadPosition),
    Local(&'a mut dyn SavedLocal),
}

#[cfg(feature = "serde")]
pub(crate) trait SavedLocal {
    /// Only the type's identity. The processor's definition knows how it can be saved.
    fn bare_serialisers(&self) -> crate::meta::Serialisers;
    /// The value, as a slice of one.
    fn value(&mut self) -> crate::meta::AnySlice<'_>;
    /// Takes the first of the values, or without any the default.
    fn replace(&mut self, values: Option<&mut crate::meta::AnyVec>);
}

pub(crate) trait ParamState: Send + 'static {
    /// What the parameter is made from during one run. It is dropped when the run ends.
    type View<'a>;

    #[cfg(feature = "serde")]
    fn saved(&mut self) -> Option<SavedState<'_>> {
        None
    }

    /// Makes the signals that wait for it count as read.
    fn skip_signals(&mut self, _world: WorldCell<'_>) {}

    /// Precedes the first run in each world.
    fn attach(&mut self, _world: &mut World) {}

    fn prepare<'a>(&'a mut self, run: &RunContext<'a>) -> Self::View<'a>;
}

/// A [`ParamState`] without its type.
pub(crate) trait AnyState: Send {
    #[cfg(feature = "serde")]
    fn saved(&mut self) -> Option<SavedState<'_>>;

    fn skip_signals(&mut self, _world: WorldCell<'_>) {}

    /// Frees what it only caches.
    fn shrink(&mut self) {}

    fn attach(&mut self, world: &mut World);

    /// Calls `body` with the parameter's global: the address of its view.
    /// The state is attached to the run's world.
    fn lend(&mut self, run: &RunContext<'_>, body: &mut dyn FnMut(*mut u8));
}

impl<S: ParamState> AnyState for S {
    #[cfg(feature = "serde")]
    fn saved(&mut self) -> Option<SavedState<'_>> {
        ParamState::saved(self)
    }

    fn skip_signals(&mut self, world: WorldCell<'_>) {
        ParamState::skip_signals(self, world);
    }

    fn attach(&mut self, world: &mut World) {
        ParamState::attach(self, world);
    }

    fn lend(&mut self, run: &RunContext<'_>, body: &mut dyn FnMut(*mut u8)) {
        let mut view = self.prepare(run);
        body((&raw mut view).cast());
    }
}

/// The [`make`](crate::requirement::StateSpec) of a state. The box holds a `Box<dyn AnyState>`.
pub(crate) fn make_state<S: ParamState + Default>() -> Box<dyn Any> {
    Box::new(Box::new(S::default()) as Box<dyn AnyState>)
}

/// Makes a parameter of a type that is built from a shared borrow of its state's view.
///
/// `uses` is the type that stands for it in the scheduler's graph. Only a parameter with one may keep
/// a borrow of the world in its view, since the rules let the others go with `&mut World`.
macro_rules! state_param {
    (
        [$($generics:tt)*] $ty:ty => $item:ty, $state:ty, |$view:pat_param| $make:expr,
        name: $name:literal, shareable: $shareable:literal $(, uses: $used:ty as $usage:expr)?
    ) => {
        // SAFETY: it takes one global, which is the view of the state that it declares.
        #[allow(unsafe_code)]
        #[diagnostic::do_not_recommend]
        unsafe impl<$($generics)*> $crate::query::Param for $ty {
            const ACCESS: $crate::requirement::Access = $crate::requirement::Access::All(&[
                $crate::requirement::Access::State(&$crate::requirement::StateSpec {
                    name: $name,
                    shareable: $shareable,
                    make: $crate::param::make_state::<$state>,
                }),
                $($crate::requirement::Access::Uses($crate::TypeInfo::of::<$used>(), $usage),)?
            ]);
            type Item<'a> = $item;
            type Fetch = *mut u8;

            #[inline(always)]
            unsafe fn fetch(cursor: &mut $crate::query::Cursor) -> *mut u8 {
                // SAFETY: the cursor was bound for `ACCESS`, which declares this one global.
                unsafe { cursor.global() }
            }

            #[inline(always)]
            unsafe fn item<'a>(view: *mut u8, _: usize, _: usize) -> Self::Item<'a> {
                // The threads of a parallel run share the view.
                fn shared<V: Sync>(view: &V) -> &V {
                    view
                }
                let view = view.cast::<<$state as $crate::param::ParamState>::View<'a>>();
                // SAFETY: the view stays in place until the run ends, and nothing writes it.
                let $view = shared(unsafe { &*view });
                $make
            }
        }
    };
}

pub(crate) use state_param;
