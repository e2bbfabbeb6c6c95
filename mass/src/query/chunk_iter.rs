//! The loop over a state's chunks and rows that every way of running a query shares.
#![allow(unsafe_code)]

use super::{Cursor, Env, Param, QueryState};
use crate::Entity;
use crate::storage::{ChunkId, Storage, Tick, ValueReader};

/// Consecutive rows of one entry of a state. Never empty.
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
pub(crate) struct ChunkIter<'a> {
    reader: ValueReader<'a>,
    state: &'a QueryState,
    list: Option<&'a [Span]>,
    narrow: Option<Narrow<'a>>,
    since: Tick,
    filtered: bool,
    at: usize,
}

/// The entries of a state, of which a list of spans chooses rows.
#[derive(Clone, Copy)]
pub(crate) struct Chunks<'a>(ValueReader<'a>, &'a QueryState);

impl<'a> Chunks<'a> {
    /// No value is read through `reader`.
    #[inline(always)]
    pub fn new(reader: ValueReader<'a>, state: &'a QueryState) -> Self {
        Self(reader, state)
    }

    #[inline(always)]
    pub fn over(self, list: &'a [Span]) -> ChunkIter<'a> {
        let (Self(reader, state), list) = (self, Some(list));
        ChunkIter { reader, state, list, narrow: None, since: 0, filtered: false, at: 0 }
    }
}

impl<'a> ChunkIter<'a> {
    /// The state is current. Unless it is frozen, its watched types are read through `reader`.
    #[inline(always)]
    pub fn new(
        reader: ValueReader<'a>,
        state: &'a QueryState,
        since: Tick,
        narrow: Option<Narrow<'a>>,
    ) -> Self {
        let filtered = state.is_watching() || narrow.is_some();
        Self { reader, state, list: None, narrow, since, filtered, at: 0 }
    }

    /// The same chunks, for threads that each take some spans of them.
    #[inline(always)]
    pub fn to_share(self) -> Chunks<'a> {
        Chunks::new(self.reader, self.state)
    }

    /// The same, for a state that has no watched terms.
    #[inline(always)]
    pub fn unwatched(self) -> Self {
        Self { filtered: self.narrow.is_some(), ..self }
    }

    #[inline(always)]
    pub fn accepts(&self, entry: usize) -> bool {
        fn test(
            reader: ValueReader<'_>,
            state: &QueryState,
            entry: usize,
            since: Tick,
            narrow: Option<Narrow<'_>>,
        ) -> bool {
            state.passes(reader, entry, since)
                && narrow.is_none_or(|narrow| narrow(reader.storage(), state.chunks[entry]))
        }
        !self.filtered || test(self.reader, self.state, entry, self.since, self.narrow)
    }

    /// The entity's row, and a cursor to read it with, if it is among these chunks. The state must be
    /// one that looks up.
    #[inline(always)]
    pub fn find(&self, entity: Entity) -> Option<(Span, Cursor)> {
        let location = self.reader.storage().slots.locate_loosely(entity)?;
        let (places, entry) = self.state.entry_of(location.chunk)?;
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
        let chunk =
            self.state.chunks.get(entry).and_then(|&id| self.reader.storage().get_chunk(id));
        Cursor {
            places: self.state.places.as_ptr().wrapping_add(entry * self.state.width()),
            entities: chunk.map_or(std::ptr::null(), |chunk| chunk.start().cast()),
            nth: span.nth,
            env,
        }
    }

    /// Calls `each` for every row, or without `per_row` for every span.
    ///
    /// # Safety
    /// The state is current and the spans are rows of its entries. It and `env` were bound for `P`,
    /// and nothing else holds access that conflicts with `P` on these rows.
    #[inline(always)]
    pub unsafe fn visit<P: Param>(
        mut self,
        env: Env,
        per_row: bool,
        mut each: impl FnMut(P::Item<'_>),
    ) {
        while let Some(span) = self.next() {
            // SAFETY: the cursor is bound for `P`, the span's rows exist, and no item outlives its
            // call, so no two of them overlap.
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

impl Iterator for ChunkIter<'_> {
    type Item = Span;

    #[inline(always)]
    fn next(&mut self) -> Option<Span> {
        loop {
            let at = self.at;
            self.at += 1;
            if let Some(list) = self.list {
                return list.get(at).copied();
            }
            let len = self.reader.storage().chunk(*self.state.chunks.get(at)?).len();
            if len > 0 && self.accepts(at) {
                return Some(Span::new(at, 0, len as u32));
            }
        }
    }
}
