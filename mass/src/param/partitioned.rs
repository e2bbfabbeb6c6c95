//! Look-ups by handle from several threads at once, each in a range of handles of its own.
#![allow(unsafe_code)]

use std::fmt;
use std::marker::PhantomData;

use super::{Item, Params, Threads};
use crate::Entity;
use crate::query::{Cursor, Data, Param, Query};
use crate::requirement::Access;

type Parts<'a, D, P> = (Query<'a, D>, P, Threads<'a>);

/// A parameter for work on a list of entities that is in the order of their handles, such as those that
/// were signalled. It lends each job the data `D` of its own part of the list, and the parameters `P`.
///
/// The jobs run on all threads if `D` writes only what belongs to one entity, and `P` only reads what
/// threads may share. Otherwise they run one after the other, in order.
///
/// ```
/// use mass::{Partitioned, prelude::*};
///
/// #[derive(Fragment)]
/// struct Health(f32);
/// #[derive(Subsystem)]
/// struct Wounded(Vec<Entity>);
///
/// #[processor]
/// fn heal(wounded: &Wounded, mut all: Partitioned<&mut Health, &'static Time>) {
///     let jobs = wounded.0.chunks(256).map(|job| (job[job.len() - 1], job));
///     all.for_each(jobs, |job, own, time| {
///         for &entity in job {
///             own.get_mut(entity).into_iter().for_each(|health| health.0 += time.dt());
///         }
///     });
/// }
///
/// let mut world = World::new();
/// let all = world.spawn_batch([Health(1.0), Health(1.0)]);
/// world.insert_subsystem(Wounded(vec![all[1]]));
/// world.run::<heal>(0.5)?;
/// assert_eq!(world.get::<Health>(all[1]).unwrap().0, 1.5);
/// # Ok::<(), mass::Error>(())
/// ```
pub struct Partitioned<'a, D: Data, P: Params = ()> {
    source: Source<(*mut u8, P::Fetch, *mut u8)>,
    /// It stays on its thread, and neither `D` nor `P` can be turned into another type.
    borrow: PhantomData<(&'a (), *mut (D, P))>,
}

/// What the items are made from, anew for each job.
struct Source<F> {
    fetch: F,
    row: usize,
    len: usize,
}

// SAFETY: `for_each` is the only reader, and reads it on other threads only if the access allows that.
unsafe impl<F> Sync for Source<F> {}

/// The entities that one job of a [`Partitioned`] can reach.
pub struct Partition<'a, D> {
    query: Query<'a, D>,
    after: Option<Entity>,
    last: Entity,
}

impl<D: Data> Partition<'_, D> {
    /// The entity's data; `None` if it lacks that, or belongs to another job.
    #[inline]
    pub fn get_mut(&mut self, entity: Entity) -> Option<D::Item<'_>> {
        let is_own = self.after < Some(entity) && entity <= self.last;
        if is_own { self.query.get_mut(entity) } else { None }
    }
}

impl<D: Data, P: Params> Partitioned<'_, D, P> {
    /// Calls `each` once with every job. A job comes with a handle, and reaches the entities up to that
    /// one that no earlier job does.
    pub fn for_each<J>(
        &mut self,
        jobs: impl IntoIterator<Item = (Entity, J), IntoIter: Send>,
        each: impl Fn(J, &mut Partition<'_, D>, &mut Item<'_, P>) + Sync,
    ) {
        let mut highest = None;
        let jobs = jobs.into_iter().map(|(last, job)| {
            let after = highest;
            highest = highest.max(Some(last));
            (after, last, job)
        });
        let source = &self.source;
        let run = |(after, last, job)| {
            // SAFETY: `&mut self` holds the access, and the items end with this call. Calls overlap
            // only where `P` is read-only and `D` writes single rows, and no two reach the same row.
            let (query, mut params, _) =
                unsafe { Parts::<D, P>::item(source.fetch, source.row, source.len) };
            each(job, &mut Partition { query, after, last }, &mut params);
        };
        if const { D::ACCESS.is_shareable(true) && P::ACCESS.is_shareable(false) } {
            // SAFETY: this is the fetch of `Threads`, which borrows nothing mutably.
            unsafe { Threads::item(source.fetch.2, 0, 0) }.for_each(jobs, run);
        } else {
            jobs.for_each(run);
        }
    }
}

// SAFETY: it fetches as its parts do, and only `for_each` makes their items.
unsafe impl<D: Data, P: Params> Param for Partitioned<'_, D, P> {
    const ACCESS: Access = Parts::<D, P>::ACCESS;
    type Item<'a> = Partitioned<'a, D, P>;
    type Fetch = (*mut u8, P::Fetch, *mut u8);

    #[cfg(feature = "serde")]
    fn locals(visit: &mut dyn FnMut(crate::meta::Serialisers)) {
        P::locals(visit);
    }

    #[inline(always)]
    unsafe fn fetch(cursor: &mut Cursor) -> Self::Fetch {
        // SAFETY: the cursor was bound for the access of the parts.
        unsafe { Parts::<D, P>::fetch(cursor) }
    }

    #[inline(always)]
    unsafe fn item<'a>(fetch: Self::Fetch, row: usize, len: usize) -> Self::Item<'a> {
        Partitioned { source: Source { fetch, row, len }, borrow: PhantomData }
    }
}

impl<D: Data, P: Params> fmt::Debug for Partitioned<'_, D, P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Partitioned").finish_non_exhaustive()
    }
}

impl<D> fmt::Debug for Partition<'_, D> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the entities after {:?}, up to {:?}", self.after, self.last)
    }
}
