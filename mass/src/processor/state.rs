//! What a parameter keeps between runs, and how it gets ready for one.

use std::mem::MaybeUninit;

use super::Run;
use crate::World;
use crate::query::{Plan, View};

pub(crate) trait State: Send {
    /// What a snapshot must hold of it.
    #[cfg(feature = "serde")]
    fn kept(&mut self) -> Option<crate::processor::Kept> {
        None
    }

    /// Precedes the first run in each world.
    fn attach(&mut self, _world: &mut World) {}

    /// The parameter's global for this run.
    ///
    /// # Safety
    /// The state is attached to the run's world, and the run holds its parameter's access.
    unsafe fn prepare(&mut self, run: &Run<'_>) -> *mut u8;
}

pub(super) struct QueryState {
    pub plan: Plan,
    view: MaybeUninit<View<'static>>,
}

impl QueryState {
    pub fn new(plan: Plan) -> Self {
        Self { plan, view: MaybeUninit::uninit() }
    }
}

impl State for QueryState {
    fn attach(&mut self, _: &mut World) {
        self.plan.reset();
    }

    unsafe fn prepare(&mut self, run: &Run<'_>) -> *mut u8 {
        let Run { world, workers, tick, since, .. } = *run;
        self.plan.refresh(&world.storage);
        // SAFETY: the run holds the query's access, and has not started to write.
        unsafe { self.plan.freeze(&world.storage, since) };
        let tick = world.storage.stamp(tick);
        let place = self.view.as_mut_ptr().cast::<View<'_>>();
        // SAFETY: room for a view, which is only read during this run.
        unsafe {
            place.write(View { world, plan: &self.plan, workers, tick, since, in_processor: true })
        };
        place.cast()
    }
}

/// The state of a parameter that is a narrow door to the world, with what it does to each world.
pub(crate) struct WorldState(pub fn(&mut World));

impl State for WorldState {
    fn attach(&mut self, world: &mut World) {
        self.0(world);
    }

    unsafe fn prepare(&mut self, run: &Run<'_>) -> *mut u8 {
        std::ptr::from_ref(run.world).cast_mut().cast()
    }
}

/// Makes a parameter of a type that wraps `&World` and uses no more of it than `$uses` declares.
macro_rules! world_param {
    ([$($generics:tt)*] $ty:ty => $item:ty, $name:literal, $shareable:literal, $uses:expr, $make:expr) => {
        $crate::processor::world_param!([$($generics)*] $ty => $item, $name, $shareable, $uses, $make, $crate::processor::WorldState(|_| ()));
    };
    ([$($generics:tt)*] $ty:ty => $item:ty, $name:literal, $shareable:literal, $uses:expr, $make:expr, $state:expr) => {
        // SAFETY: one global, which the state sets to the world.
        #[diagnostic::do_not_recommend]
        unsafe impl<$($generics)*> $crate::query::Param for $ty {
            const ACCESS: Access = Access::All(&[
                Access::State(&$crate::requirement::StateSpec { name: $name, shareable: $shareable, make: || Box::new($state) }),
                $uses,
            ]);
            type Item<'a> = $item;
            type Fetch = *mut u8;

            #[inline(always)]
            unsafe fn fetch(cursor: &mut $crate::query::Cursor) -> *mut u8 {
                // SAFETY: the caller's promise.
                unsafe { cursor.global() }
            }

            #[inline(always)]
            unsafe fn item<'a>(world: *mut u8, _: usize, _: usize) -> Self::Item<'a> {
                // SAFETY: the world outlives the run, and `&mut World` goes with no such parameter.
                $make(unsafe { &*world.cast::<$crate::World>() })
            }
        }
    };
}

pub(crate) use world_param;
