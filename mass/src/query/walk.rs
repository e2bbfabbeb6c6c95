//! The loop over a plan's chunks and rows that every way of running a query shares.

use super::{Cursor, Env, Param, Plan};
use crate::Entity;
use crate::storage::{ChunkId, Storage, Tick};

/// Consecutive rows of one entry of a plan. Never empty.
#[derive(Clone, Copy)]
pub(crate) struct Span {
    pub entry: u32,
    pub start: u32,
    pub end: u32,
    /// Added to a row, wrapping, it gives the row's position among those that were signalled.
    pub nth: u32,
}

impl Span {
    #[inline(always)]
    pub fn new(entry: usize, start: u32, len: u32) -> Self {
        Self { entry: entry as u32, start, end: start + len, nth: 0 }
    }

    #[inline(always)]
    pub fn len(self) -> usize {
        (self.end - self.start) as usize
    }
}

pub(crate) type Narrow<'a> = &'a (dyn Fn(&Storage, ChunkId) -> bool + 'a);

/// Yields the spans of a run: those of a list, or else each chunk that passes the filters.
#[derive(Clone, Copy)]
pub(crate) struct Walk<'a> {
    storage: &'a Storage,
    plan: &'a Plan,
    list: Option<&'a [Span]>,
    narrow: Option<Narrow<'a>>,
    since: Tick,
    filtered: bool,
    at: usize,
}

impl<'a> Walk<'a> {
    /// # Safety
    /// For `'a` the plan is current for the storage, and [`Plan::passes`] may be called.
    #[inline(always)]
    pub unsafe fn new(
        storage: &'a Storage,
        plan: &'a Plan,
        since: Tick,
        narrow: Option<Narrow<'a>>,
    ) -> Self {
        let filtered = plan.is_watching() || narrow.is_some();
        Self { storage, plan, list: None, narrow, since, filtered, at: 0 }
    }

    /// # Safety
    /// For `'a` the plan is current for the storage, and the spans are rows of its entries.
    #[inline(always)]
    pub unsafe fn over(storage: &'a Storage, plan: &'a Plan, list: &'a [Span]) -> Self {
        Self { storage, plan, list: Some(list), narrow: None, since: 0, filtered: false, at: 0 }
    }

    /// The same walk, for a plan that has no watched terms.
    #[inline(always)]
    pub fn unwatched(self) -> Self {
        Self { filtered: self.narrow.is_some(), ..self }
    }

    #[inline(always)]
    pub fn accepts(&self, entry: usize) -> bool {
        fn test(
            storage: &Storage,
            plan: &Plan,
            entry: usize,
            since: Tick,
            narrow: Option<Narrow<'_>>,
        ) -> bool {
            // SAFETY: promised to `new`.
            let passes = unsafe { plan.passes(storage, entry, since) };
            passes && narrow.is_none_or(|narrow| narrow(storage, plan.chunks[entry]))
        }
        !self.filtered || test(self.storage, self.plan, entry, self.since, self.narrow)
    }

    /// The entity's row, and a cursor to read it with, if the walk has it. The plan must be one that looks up.
    #[inline(always)]
    pub fn find(&self, entity: Entity) -> Option<(Span, Cursor)> {
        let location = self.storage.slots.locate_loosely(entity)?;
        let (places, entry) = self.plan.entry_of(location.chunk)?;
        let span = Span::new(entry, location.row, 1);
        self.accepts(entry).then(|| (span, Cursor { places, ..self.cursor(span, Env::at(0)) }))
    }

    /// How many rows are left.
    pub fn rows(self) -> usize {
        self.map(Span::len).sum()
    }

    #[inline(always)]
    pub fn cursor(&self, span: Span, env: Env) -> Cursor {
        let entry = span.entry as usize;
        // SAFETY: a span's entry is one of the plan's, and a current plan's chunks exist.
        let chunk = unsafe { self.storage.chunk_unchecked(*self.plan.chunks.get_unchecked(entry)) };
        Cursor {
            places: self.plan.places.as_ptr().wrapping_add(entry * self.plan.width()),
            entities: chunk.handles(),
            nth: span.nth,
            env,
        }
    }

    /// Calls `each` for every row, or without `per_row` for every span.
    ///
    /// # Safety
    /// The plan and `env` were bound for `P`, and nothing else holds access that conflicts with it
    /// on these rows.
    #[inline(always)]
    pub unsafe fn visit<P: Param>(
        mut self,
        env: Env,
        per_row: bool,
        mut each: impl FnMut(P::Item<'_>),
    ) {
        while let Some(span) = self.next() {
            // SAFETY: the caller's promise; no item outlives its call.
            unsafe {
                let fetch = P::fetch(&mut self.cursor(span, env));
                if per_row {
                    // A `for` loop would cost several calls a row in a debug build.
                    let (mut row, end) = (span.start as usize, span.end as usize);
                    while row < end {
                        each(P::item(fetch, row, 1));
                        row += 1;
                    }
                } else {
                    each(P::item(fetch, span.start as usize, span.len()));
                }
            }
        }
    }
}

impl Iterator for Walk<'_> {
    type Item = Span;

    #[inline(always)]
    fn next(&mut self) -> Option<Span> {
        loop {
            let at = self.at;
            self.at += 1;
            if let Some(list) = self.list {
                return list.get(at).copied();
            }
            // SAFETY: a current plan's chunks exist.
            let len = unsafe { self.storage.chunk_unchecked(*self.plan.chunks.get(at)?) }.len();
            if len > 0 && self.accepts(at) {
                return Some(Span::new(at, 0, len as u32));
            }
        }
    }
}
