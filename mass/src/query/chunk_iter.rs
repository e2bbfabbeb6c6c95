//! The iterator over a state's chunks and rows that every way of running a query shares.

use super::runs::{Piece, RowFilter, Runs};
use super::{Cursor, Env, QueryState};
use crate::Entity;
use crate::storage::{ChunkId, SharedId, Storage, Tick, ValueReader};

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

/// Chooses among a query's chunks at run time.
pub(crate) trait ChunkTest {
    fn accepts(&self, storage: &Storage, chunk: ChunkId) -> bool;

    /// A value that all the chunks which it accepts share.
    fn shared(&self) -> Option<SharedId>;
}

pub(crate) type Narrow<'a> = &'a (dyn ChunkTest + 'a);

/// Yields the spans of a run: those of a list, or else each chunk that passes the filters.
/// If the state has runs, only [some rows](Self::runs) of each span match.
#[derive(Clone, Copy)]
pub(crate) struct ChunkIter<'a> {
    reader: ValueReader<'a>,
    state: &'a QueryState,
    list: Option<&'a [Span]>,
    narrow: Option<Narrow<'a>>,
    since: Tick,
    filtered: bool,
    has_runs: bool,
    /// One more than the last entry, or the position in the list.
    at: usize,
}

/// The entries of a state, of which a list of spans chooses rows.
#[derive(Clone, Copy)]
pub(crate) struct Chunks<'a>(ValueReader<'a>, &'a QueryState, Tick);

impl<'a> Chunks<'a> {
    /// No value is read through `reader`.
    #[inline(always)]
    pub fn new(reader: ValueReader<'a>, state: &'a QueryState, since: Tick) -> Self {
        Self(reader, state, since)
    }

    #[inline(always)]
    pub fn over(self, list: &'a [Span]) -> ChunkIter<'a> {
        let (Self(reader, state, since), list) = (self, Some(list));
        ChunkIter { list, filtered: false, ..ChunkIter::new(reader, state, since, None) }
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
        Self { reader, state, list: None, narrow, since, filtered, has_runs: state.has_runs, at: 0 }
    }

    /// The same chunks, for threads that each take some spans of them.
    #[inline(always)]
    pub fn to_share(self) -> Chunks<'a> {
        Chunks::new(self.reader, self.state, self.since)
    }

    /// The same, for a state that has no watched terms.
    #[inline(always)]
    pub fn unwatched(self) -> Self {
        Self { filtered: self.narrow.is_some(), ..self }
    }

    /// The same, where the types say whether the state has runs.
    #[inline(always)]
    pub fn with_runs(self, has_runs: bool) -> Self {
        Self { has_runs, ..self }
    }

    #[inline(always)]
    fn row_filter(&self, span: Span) -> RowFilter<'a> {
        let (tests, chunk) = (&self.state.row_tests[..], self.state.chunks[span.entry as usize]);
        RowFilter { storage: self.reader.storage(), tests, chunk, since: self.since }
    }

    /// The rows that match, as runs.
    pub fn runs(self) -> impl Iterator<Item = Span> {
        self.flat_map(move |span| {
            let runs = self.has_runs.then(|| Runs::new(self.row_filter(span), span));
            (!self.has_runs).then_some(span).into_iter().chain(runs.into_iter().flatten())
        })
    }

    /// The next of the [`runs`](Self::runs). `rest` is what the last call has left of its span, at first
    /// nothing. This is for a caller whose state must stay in registers.
    #[inline(always)]
    pub fn next_run(&mut self, rest: &mut Span) -> Option<Span> {
        if !self.has_runs {
            return self.next();
        }
        loop {
            if rest.start < rest.end
                && let Some(run) = self.row_filter(*rest).first_run(*rest)
            {
                rest.start = run.end;
                return Some(run);
            }
            rest.start = rest.end;
            *rest = self.next()?;
        }
    }

    /// The runs of what [`next_run`](Self::next_run) has left.
    #[inline(always)]
    pub(super) fn runs_within(&self, rest: Span) -> Option<Runs<'a>> {
        (self.has_runs && rest.start < rest.end).then(|| Runs::new(self.row_filter(rest), rest))
    }

    /// As [`next_run`](Self::next_run), for a caller that can keep more.
    #[inline(always)]
    pub(super) fn next_run_of(&mut self, runs: &mut Option<Runs<'a>>) -> Option<Span> {
        if !self.has_runs {
            return self.next();
        }
        let (Piece::Run(span) | Piece::Scattered(span, _)) =
            self.next_of(runs, |runs| runs.as_mut()?.next().map(Piece::Run))?;
        Some(span)
    }

    /// The next rows that match, of which `pick` takes some from the runs of a span. It leaves `None` if it
    /// wants no more of those.
    #[inline]
    pub(super) fn next_of(
        &mut self,
        runs: &mut Option<Runs<'a>>,
        pick: impl Fn(&mut Option<Runs<'a>>) -> Option<Piece>,
    ) -> Option<Piece> {
        loop {
            if let Some(piece) = pick(runs) {
                return Some(piece);
            }
            let span = self.next()?;
            match self.row_filter(span).verdict_on_all(span) {
                Some(true) => return Some(Piece::Run(span)),
                Some(false) => {}
                None => *runs = Some(Runs::new(self.row_filter(span), span)),
            }
        }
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
                && narrow.is_none_or(|narrow| narrow.accepts(reader.storage(), state.chunks[entry]))
        }
        !self.filtered || test(self.reader, self.state, entry, self.since, self.narrow)
    }

    /// The entity's row, and a cursor to read it with, if it is among these chunks. The state must be
    /// one that looks up.
    #[inline(always)]
    pub fn find(&self, entity: Entity) -> Option<(Span, Cursor)> {
        let location = self.reader.storage().slots.locate_loosely(entity)?;
        let entry = self.state.entry_of(location.chunk)?;
        let span = Span::new(entry, location.row, 1);
        let passes =
            self.accepts(entry) && (!self.has_runs || self.row_filter(span).passes(span.start));
        passes.then(|| (span, self.cursor(span, Env::at(0))))
    }

    /// Spans that are sorted by entry and row are put in the order of iteration.
    pub fn put_in_order(&self, spans: &mut [Span]) {
        if self.state.is_mended {
            let rank = |span: &Span| {
                self.reader.storage().chunk_rank(self.state.chunks[span.entry as usize])
            };
            spans.sort_unstable_by_key(|span| (rank(span), span.start));
        }
    }

    /// How many rows are left.
    pub fn rows(self) -> usize {
        if self.has_runs { self.runs().map(Span::len).sum() } else { self.map(Span::len).sum() }
    }

    /// The handles of the rows that are left.
    pub fn entities(self) -> Vec<Entity> {
        let mut entities = Vec::new();
        for run in self.runs() {
            let chunk = self.reader.storage().chunk(self.state.chunks[run.entry as usize]);
            entities.extend_from_slice(&chunk.entities()[run.start as usize..run.end as usize]);
        }
        entities
    }

    #[inline(always)]
    pub fn cursor(&self, span: Span, env: Env) -> Cursor {
        let entry = span.entry as usize;
        let chunk =
            self.state.chunks.get(entry).and_then(|&id| self.reader.storage().get_chunk(id));
        Cursor {
            places: self.state.places.as_ptr().wrapping_add(entry * self.state.width()),
            entities: chunk.map_or(std::ptr::null(), |chunk| chunk.start().cast()),
            row: span.start,
            nth: span.nth,
            env,
        }
    }
}

impl Iterator for ChunkIter<'_> {
    type Item = Span;

    #[inline(always)]
    fn next(&mut self) -> Option<Span> {
        loop {
            let mut at = self.at;
            if let Some(list) = self.list {
                self.at += 1;
                return list.get(at).copied();
            }
            if self.state.is_mended || self.narrow.is_some() {
                let sharing = self.narrow.and_then(ChunkTest::shared);
                at = self.state.entry_after(self.reader.storage(), at.checked_sub(1), sharing)?;
            }
            let len = self.reader.storage().chunk(*self.state.chunks.get(at)?).len();
            self.at = at + 1;
            if len > 0 && self.accepts(at) {
                return Some(Span::new(at, 0, len as u32));
            }
        }
    }
}
