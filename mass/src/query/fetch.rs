//! How a parameter type turns pointers into the value that user code gets.
#![allow(unsafe_code)]

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crate::requirement::Access;
use crate::storage::{Place, Tick};
use crate::{Entity, Time};

/// What is the same for every chunk of a run. Outside a processor only `tick` is set.
#[derive(Clone, Copy)]
pub(crate) struct Env {
    /// What writes count as, or zero when they need not be noted.
    pub tick: Tick,
    pub globals: *const *mut u8,
    pub time: *const Time,
    pub commands: *mut (),
    pub world: *mut (),
}

impl Env {
    #[inline(always)]
    pub fn with<C>(self, commands: &mut C) -> Self {
        Self { commands: std::ptr::from_mut(commands).cast(), ..self }
    }

    #[inline(always)]
    pub fn at(tick: Tick) -> Self {
        let (commands, world) = (std::ptr::null_mut(), std::ptr::null_mut());
        Self { tick, globals: std::ptr::null(), time: std::ptr::null(), commands, world }
    }
}

/// Processors that a toggle keeps apart write one column at once, and the later tick must win.
#[inline]
fn stamp(version: &AtomicU64, tick: Tick) {
    if version.load(Relaxed) < tick {
        version.fetch_max(tick, Relaxed);
    }
}

/// Hands out the pointers of one chunk, in the order of the parameters' access.
pub struct Cursor {
    pub(crate) places: *const Place,
    pub(crate) entities: *const Entity,
    /// The first row of the span.
    pub(crate) row: u32,
    /// See [`Span::nth`](super::Span::nth).
    pub(crate) nth: u32,
    pub(crate) env: Env,
}

impl Cursor {
    #[inline(always)]
    pub(crate) fn outside_chunks(env: Env) -> Self {
        Self { places: std::ptr::null(), entities: std::ptr::null(), row: 0, nth: 0, env }
    }

    /// # Safety
    /// There is a next place.
    #[inline(always)]
    pub(crate) unsafe fn place(&mut self, write: bool) -> *mut u8 {
        // SAFETY: there is a next place, and one that has data to write has a version.
        unsafe {
            let Place { data, version } = *self.places;
            self.places = self.places.add(1);
            if write && self.env.tick != 0 && !data.is_null() {
                stamp(&*version, self.env.tick);
            }
            data
        }
    }

    /// # Safety
    /// There is a next global.
    #[inline(always)]
    pub(crate) unsafe fn global(&mut self) -> *mut u8 {
        // SAFETY: there is a next global, so the pointer stays within their list or just past it.
        unsafe {
            let global = *self.env.globals;
            self.env.globals = self.env.globals.add(1);
            global
        }
    }
}

/// A type that a processor can take.
///
/// # Safety
/// `fetch` takes from the cursor exactly what `ACCESS` declares, in that order, and `item` makes no
/// reference that `ACCESS` does not declare.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be a parameter of a processor",
    label = "lacks its Mass derive, or is not taken in the right way",
    note = "take `&T` or `&mut T`, or a slice or `Option` of one, where `T` has `#[derive(Fragment)]`, `SharedFragment`, `ChunkFragment` or `Subsystem`",
    note = "take `&Time`, `&mut Commands` and `&mut World` just so, and `Entity`, `Query`, `Local`, filters and structs with `#[derive(Params)]` by value"
)]
#[allow(missing_docs)]
pub unsafe trait Param {
    const ACCESS: Access;
    type Item<'a>;
    type Fetch: Copy;

    /// Reports the abilities of the `Local`s inside a parameter struct.
    #[cfg(feature = "serde")]
    fn locals(_visit: &mut dyn FnMut(crate::meta::Serialisers)) {}

    /// # Safety
    /// The cursor was bound for `ACCESS`, which has passed the rules.
    unsafe fn fetch(cursor: &mut Cursor) -> Self::Fetch;

    /// # Safety
    /// The `len` rows from `row` exist, and for `'a` nothing else holds conflicting access.
    unsafe fn item<'a>(fetch: Self::Fetch, row: usize, len: usize) -> Self::Item<'a>;
}

macro_rules! tuple_param {
    ($($T:ident $index:tt)*) => {
        // SAFETY: the members fetch in the order that their access is listed.
        #[allow(clippy::unused_unit, unused_unsafe)]
        unsafe impl<$($T: Param),*> Param for ($($T,)*) {
            const ACCESS: Access = Access::All(&[$($T::ACCESS),*]);
            type Item<'a> = ($($T::Item<'a>,)*);
            type Fetch = ($($T::Fetch,)*);

            #[cfg(feature = "serde")]
            fn locals(_visit: &mut dyn FnMut(crate::meta::Serialisers)) {
                $($T::locals(_visit);)*
            }

            #[inline(always)]
            unsafe fn fetch(_cursor: &mut Cursor) -> Self::Fetch {
                // SAFETY: the cursor was bound for the members' access, in this order.
                unsafe { ($($T::fetch(_cursor),)*) }
            }

            #[inline(always)]
            unsafe fn item<'a>(_fetch: Self::Fetch, _row: usize, _len: usize) -> Self::Item<'a> {
                // SAFETY: each member gets its own fetch, and the rules keep their borrows apart.
                unsafe { ($($T::item(_fetch.$index, _row, _len),)*) }
            }
        }
    };
}

for_tuples!(tuple_param);
