//! Delivery to a processor that runs `on` a signal.
//!
//! Each entity's signals must lie side by side, and a signal need not be `Clone`. So they are moved
//! out of the log for the run, sorted by entity, and moved back afterwards. That is why receivers
//! of one type of signal do not run at the same time.

use std::fmt;
use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::ops::Deref;

use super::channel;
use crate::World;
use crate::meta::{Element, Signal, TypeInfo};
use crate::query::{Cursor, Param, Span, Walk};
use crate::requirement::{Access, Usage};

#[derive(Clone, Copy)]
pub(crate) struct Trigger {
    pub info: &'static TypeInfo,
    pub make: fn() -> Box<dyn Inbox>,
}

impl Trigger {
    pub const fn of<S: Signal>() -> Self {
        let make = || -> Box<dyn Inbox> {
            let delivery = Delivery { values: std::ptr::null(), bounds: std::ptr::null() };
            let (order, sorted, bounds) = (Vec::new(), Vec::new(), Vec::new());
            Box::new(Sorted::<S> {
                cursor: None,
                order,
                sorted,
                bounds,
                log: std::ptr::null_mut(),
                delivery,
            })
        };
        Self { info: TypeInfo::of::<S>(), make }
    }
}

pub(crate) trait Inbox: Send {
    #[cfg(feature = "serde")]
    fn kept(&mut self) -> Option<crate::processor::Kept>;

    fn attach(&mut self, world: &mut World);

    /// Sets `spans` to the signalled rows that `walk` would visit, and returns the global of
    /// [`Received`].
    ///
    /// # Safety
    /// It is attached to the world, and nothing else uses the log until [`close`](Self::close).
    unsafe fn open(&mut self, world: &World, walk: &Walk<'_>, spans: &mut Vec<Span>) -> *mut u8;

    /// # Safety
    /// It is open, and no `Received` is alive.
    unsafe fn close(&mut self);
}

#[derive(Clone, Copy)]
struct Delivery<S> {
    values: *const S,
    /// The signals of the nth signalled row lie from the nth bound to the next.
    bounds: *const usize,
}

struct Sorted<S> {
    cursor: Option<channel::Cursor>,
    /// The entry and the row of each signal's target, and its position in the log.
    order: Vec<(u64, usize)>,
    sorted: Vec<MaybeUninit<S>>,
    bounds: Vec<usize>,
    log: *mut S,
    delivery: Delivery<S>,
}

// SAFETY: the pointers are only followed while it is open, and signals are `Send + Sync`.
unsafe impl<S: Signal> Send for Sorted<S> {}

impl<S: Signal> Inbox for Sorted<S> {
    #[cfg(feature = "serde")]
    fn kept(&mut self) -> Option<crate::processor::Kept> {
        self.cursor
            .clone()
            .map(|cursor| crate::processor::Kept::Cursor(TypeInfo::of::<S>(), cursor))
    }

    fn attach(&mut self, world: &mut World) {
        self.cursor = Some(world.channels.open::<S>().subscribe());
    }

    unsafe fn open(&mut self, world: &World, walk: &Walk<'_>, spans: &mut Vec<Span>) -> *mut u8 {
        let mut log = world.channels.log::<S>();
        self.order.clear();
        for at in log.unread(self.cursor.as_ref().expect("it is attached")) {
            if let Some((span, _)) = log.targets[at].and_then(|target| walk.find(target)) {
                self.order.push((u64::from(span.entry) << 32 | u64::from(span.start), at));
            }
        }
        self.order.sort_unstable();

        spans.clear();
        self.bounds.clear();
        self.bounds.push(0);
        for (nth, signals) in self.order.chunk_by(|a, b| a.0 == b.0).enumerate() {
            let (entry, row) = ((signals[0].0 >> 32) as u32, signals[0].0 as u32);
            match spans.last_mut() {
                Some(last) if (last.entry, last.end) == (entry, row) => last.end += 1,
                _ => spans.push(Span {
                    entry,
                    start: row,
                    end: row + 1,
                    nth: (nth as u32).wrapping_sub(row),
                }),
            }
            self.bounds.push(self.bounds[nth] + signals.len());
        }

        self.log = log.values.as_mut_ptr();
        self.sorted.clear();
        // SAFETY: positions in the log, each once; nothing looks at them there until they are back.
        let take =
            |&(_, at): &(u64, usize)| unsafe { self.log.add(at).cast::<MaybeUninit<S>>().read() };
        self.sorted.extend(self.order.iter().map(take));
        self.delivery =
            Delivery { values: self.sorted.as_mut_ptr().cast(), bounds: self.bounds.as_ptr() };
        (&raw mut self.delivery).cast()
    }

    unsafe fn close(&mut self) {
        for (&(_, at), value) in self.order.iter().zip(&self.sorted) {
            // SAFETY: back to where it came from, with what a receiver did to it through a lock.
            unsafe { self.log.add(at).copy_from_nonoverlapping(value.as_ptr(), 1) };
        }
    }
}

/// The signals that one entity has received since the processor last ran, in the order sent.
///
/// ```
/// use mass::prelude::*;
///
/// #[derive(Fragment)]
/// struct Health(f32);
/// #[derive(Signal)]
/// struct Hit { damage: f32 }
///
/// #[processor(on = Hit)]
/// fn hurt(health: &mut Health, hits: Received<Hit>) {
///     health.0 -= hits.iter().map(|hit| hit.damage).sum::<f32>();
/// }
///
/// let mut world = World::new();
/// let target = world.spawn(Health(10.0));
/// world.signal(target, Hit { damage: 1.0 })?;
/// world.signal(target, Hit { damage: 2.0 })?;
/// world.run::<hurt>(0.1)?;
/// assert_eq!(world.get::<Health>(target).unwrap().0, 7.0);
/// # Ok::<(), mass::Error>(())
/// ```
pub struct Received<'a, S>(&'a [S]);

impl<'a, S> Received<'a, S> {
    /// Wraps signals, to call a processor's function by hand.
    pub fn new(signals: &'a [S]) -> Self {
        Self(signals)
    }
}

impl<S> Deref for Received<'_, S> {
    type Target = [S];

    #[inline(always)]
    fn deref(&self) -> &[S] {
        self.0
    }
}

impl<S> Clone for Received<'_, S> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<S> Copy for Received<'_, S> {}

impl<'a, S> IntoIterator for Received<'a, S> {
    type Item = &'a S;
    type IntoIter = std::slice::Iter<'a, S>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.iter()
    }
}

impl<'a, S> IntoIterator for &Received<'a, S> {
    type Item = &'a S;
    type IntoIter = std::slice::Iter<'a, S>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.iter()
    }
}

impl<S: fmt::Debug> fmt::Debug for Received<'_, S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

// SAFETY: one global, which the rules make the delivery of `S`.
#[diagnostic::do_not_recommend]
unsafe impl<S: Element> Param for Received<'_, S> {
    const ACCESS: Access = Access::Received(TypeInfo::of::<S>());
    type Item<'a> = Received<'a, S>;
    type Fetch = (*const S, *const usize, u32);

    #[inline(always)]
    unsafe fn fetch(cursor: &mut Cursor) -> Self::Fetch {
        // SAFETY: the caller's promise.
        let delivery = unsafe { &*cursor.global().cast::<Delivery<S>>() };
        (delivery.values, delivery.bounds, cursor.nth)
    }

    #[inline(always)]
    unsafe fn item<'a>((values, bounds, nth): Self::Fetch, row: usize, _: usize) -> Self::Item<'a> {
        // SAFETY: the row is one of those signalled, so it has two bounds within the values.
        unsafe {
            let bound = bounds.add(nth.wrapping_add(row as u32) as usize);
            Received(std::slice::from_raw_parts(values.add(*bound), *bound.add(1) - *bound))
        }
    }
}

/// What `on = S` adds to a processor's parameters: the log of `S`, to itself.
pub struct On<S>(PhantomData<S>);

/// Refuses an `on = S` whose `S` is no signal.
pub const fn signal<S: Signal>() {}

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
