//! Narrowing a query at run time, chunk by chunk.

use std::marker::PhantomData;

use super::chunk_iter::{ChunkTest, Narrow};
use super::{Data, Filter, Query};
use crate::Shared;
use crate::meta::{Element, SharedFragment, kind};
use crate::storage::{ChunkId, SharedId, Storage};

/// Which of its chunks a query visits: all, or those chosen by [`Query::filter_chunks`] and
/// [`Query::sharing`].
#[expect(private_bounds, reason = "sealed")]
pub trait Narrowing: Tested {}

impl<N: Tested> Narrowing for N {}

pub(super) trait Tested {
    fn test(&self) -> Option<Narrow<'_>>;
}

/// The [`Narrowing`] that keeps every chunk.
#[derive(Clone, Copy, Debug)]
pub struct Unnarrowed;

impl Tested for Unnarrowed {
    #[inline(always)]
    fn test(&self) -> Option<Narrow<'_>> {
        None
    }
}

struct Narrowed<T>(T, Option<SharedId>);

impl<T: Fn(&Storage, ChunkId) -> bool> ChunkTest for Narrowed<T> {
    fn accepts(&self, storage: &Storage, chunk: ChunkId) -> bool {
        self.0(storage, chunk)
    }

    fn shared(&self) -> Option<SharedId> {
        self.1
    }
}

impl<T: Fn(&Storage, ChunkId) -> bool> Tested for Narrowed<T> {
    fn test(&self) -> Option<Narrow<'_>> {
        Some(self)
    }
}

impl<'w, D: Data, F: Filter, N: Narrowing> Query<'w, D, F, N> {
    fn narrow<T: Fn(&Storage, ChunkId) -> bool>(
        self,
        test: T,
        shared: Option<SharedId>,
    ) -> Query<'w, D, F, impl Narrowing> {
        let Self { view, narrowing: earlier, elements, has_runs, .. } = self;
        let known = earlier.test().and_then(ChunkTest::shared).into_iter().chain(shared);
        let shared = known.min_by_key(|&value| view.world.storage().partitions_sharing(value));
        let both = move |storage: &Storage, chunk: ChunkId| {
            earlier.test().is_none_or(|earlier| earlier.accepts(storage, chunk))
                && test(storage, chunk)
        };
        Query { view, narrowing: Narrowed(both, shared), types: PhantomData, elements, has_runs }
    }

    /// The same query for a while, to narrow it and still have the whole one afterwards.
    pub fn reborrow(&mut self) -> Query<'_, D, F, impl Narrowing> {
        let test = self.narrowing.test();
        let accepts =
            move |storage: &Storage, chunk| test.is_none_or(|test| test.accepts(storage, chunk));
        let narrowing = Narrowed(accepts, test.and_then(ChunkTest::shared));
        Query {
            view: self.view,
            narrowing,
            types: PhantomData,
            elements: self.elements,
            has_runs: self.has_runs,
        }
    }

    /// Keeps the chunks whose shared or chunk fragment `T` passes `test`.
    ///
    /// # Panics
    /// In a processor, unless `D` fetches `T`: the scheduler must know that it is read.
    #[track_caller]
    pub fn filter_chunks<T: Element<Kind: kind::PerChunk>>(
        self,
        test: impl Fn(&T) -> bool,
    ) -> Query<'w, D, F, impl Narrowing> {
        let test = self.chunk_test(test);
        self.narrow(test, None)
    }

    /// Keeps the entities that share this value. A loop then costs what those do, however many others
    /// there are.
    ///
    /// # Panics
    /// If the handle comes from another world.
    #[track_caller]
    pub fn sharing<T: SharedFragment>(
        self,
        value: &Shared<T>,
    ) -> Query<'w, D, F, impl Narrowing + use<'w, D, F, N, T>> {
        let storage = self.view.world.storage();
        let id = crate::error::OrRaise::or_raise(value.id_in(storage));
        let element = storage.shared.get(id).element;
        self.narrow(
            move |storage, chunk| storage.shared_in(storage.chunk(chunk), element) == Some(id),
            Some(id),
        )
    }
}
