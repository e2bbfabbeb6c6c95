//! The rows of a chunk that a query visits, where toggles or tracked fragments tell them apart.
//!
//! They come as runs of consecutive rows, so a loop over one is as plain as a loop over a chunk.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::Span;
use crate::storage::{Archetype, ChunkId, ElementId, RowTicks, Storage, Tick, ToggleId, ToggleSet};

/// How many words are tested at once, to spread the cost of finding each test's data.
const BLOCK: usize = 8;

pub(super) enum RowTest {
    With(ToggleId),
    Without(ToggleId),
    /// The archetype has one of the types, or the row one of the toggles.
    AnyOf(Vec<ElementId>, ToggleSet),
    /// Passes every row, but ends a run where the toggle changes.
    Has(ToggleId),
    Changed(ElementId),
    Added(ElementId),
    /// The query requires a toggle that the world has never met.
    Never,
}

impl RowTest {
    /// Whether a row of that archetype with these toggles passes. Changes do not count.
    pub fn passes(&self, archetype: &Archetype, toggles: ToggleSet) -> bool {
        match self {
            Self::With(toggle) => toggles.has(*toggle),
            Self::Without(toggle) => !toggles.has(*toggle),
            Self::AnyOf(types, any) => {
                types.iter().any(|&it| archetype.has(it)) || !toggles.among(*any).is_empty()
            }
            Self::Never => false,
            Self::Has(_) | Self::Changed(_) | Self::Added(_) => true,
        }
    }
}

/// All that decides which rows of one chunk pass.
#[derive(Clone, Copy)]
pub(super) struct RowFilter<'a> {
    pub storage: &'a Storage,
    pub tests: &'a [RowTest],
    pub chunk: ChunkId,
    pub since: Tick,
}

impl RowFilter<'_> {
    #[inline(never)]
    pub fn passes(self, row: u32) -> bool {
        let mut passing = [0];
        self.test(row..row + 1, &mut passing, &mut [0]);
        passing[0] >> (row % 64) & 1 == 1
    }

    /// The first run within the span.
    #[inline(never)]
    pub fn first_run(self, span: Span) -> Option<Span> {
        match self.verdict_on_all(span) {
            Some(passes) => passes.then_some(span),
            None => Runs::new(self, span).next(),
        }
    }

    /// Whether the rows pass, if it is plain that they are all alike. In most chunks of a large world,
    /// a toggle is on for all rows or for none.
    #[inline]
    pub fn verdict_on_all(self, span: Span) -> Option<bool> {
        let [RowTest::With(toggle) | RowTest::Without(toggle) | RowTest::Has(toggle)] = *self.tests
        else {
            return None;
        };
        let (first, last) = (span.start as usize / 64, (span.end as usize - 1) / 64);
        let words = &self.storage.mask(toggle, self.chunk)[first..=last];
        let is_on = words[0].load(Relaxed) >> (span.start % 64) & 1 == 1;
        let (expected, mut wanted) =
            (u64::from(is_on).wrapping_neg(), u64::MAX << (span.start % 64));
        let (end, others) = words.split_last()?;
        let differs = |word: &AtomicU64, rows: u64| (word.load(Relaxed) ^ expected) & rows != 0;
        if others.iter().any(|word| differs(word, std::mem::replace(&mut wanted, u64::MAX)))
            || differs(end, wanted & u64::MAX >> (span.end.wrapping_neg() % 64))
        {
            return None;
        }
        Some(match self.tests[0] {
            RowTest::With(_) => is_on,
            RowTest::Without(_) => !is_on,
            _ => true,
        })
    }

    /// Fills the words that hold `rows`: which pass, and which differ from the row before in a toggle
    /// that `Has` asks for. The bits of other rows mean nothing.
    fn test(self, rows: std::ops::Range<u32>, passing: &mut [u64], breaks: &mut [u64]) {
        let Self { storage, chunk, since, .. } = self;
        let (first, count) = (rows.start as usize / 64, passing.len());
        let words = |toggle: ToggleId| {
            storage.mask(toggle, chunk)[first..first + count].iter().map(|it| it.load(Relaxed))
        };
        let later = |element: ElementId, tick: fn(&RowTicks) -> Tick, passing: &mut [u64]| {
            let ticks = storage.tracker(element).map_or(&[][..], |it| it.ticks_after(chunk, since));
            for (word, passing) in (first..).zip(passing) {
                let own =
                    (word * 64).max(rows.start as usize)..(word * 64 + 64).min(rows.end as usize);
                let ticks = own.clone().zip(ticks.get(own).unwrap_or_default());
                *passing &= ticks
                    .fold(0, |bits, (row, it)| bits | u64::from(tick(it) > since) << (row % 64));
            }
        };
        passing.fill(u64::MAX);
        breaks.fill(0);
        for test in self.tests {
            match *test {
                RowTest::With(toggle) => {
                    passing.iter_mut().zip(words(toggle)).for_each(|(it, bits)| *it &= bits)
                }
                RowTest::Without(toggle) => {
                    passing.iter_mut().zip(words(toggle)).for_each(|(it, bits)| *it &= !bits)
                }
                RowTest::AnyOf(_, toggles) => {
                    if !test.passes(
                        storage.archetype(storage.chunk(chunk).archetype()),
                        ToggleSet::default(),
                    ) {
                        let any = |word: usize| {
                            toggles.iter().fold(0, |bits, it| {
                                bits | storage.mask(it, chunk)[word].load(Relaxed)
                            })
                        };
                        (first..).zip(&mut *passing).for_each(|(word, it)| *it &= any(word));
                    }
                }
                RowTest::Has(toggle) => {
                    let mut earlier =
                        storage.mask(toggle, chunk)[first.saturating_sub(1)].load(Relaxed);
                    for (it, bits) in breaks.iter_mut().zip(words(toggle)) {
                        *it |= bits ^ (bits << 1 | std::mem::replace(&mut earlier, bits) >> 63);
                    }
                }
                RowTest::Changed(element) => {
                    match storage.tracker(element).and_then(|it| it.mask_after(chunk, since)) {
                        Some(mask) => passing
                            .iter_mut()
                            .zip(&mask[first..])
                            .for_each(|(it, bits)| *it &= bits.load(Relaxed)),
                        None => later(element, RowTicks::changed, passing),
                    }
                }
                RowTest::Added(element) => later(element, |it| it.added, passing),
                RowTest::Never => passing.fill(0),
            }
        }
    }
}

/// The runs within a span.
///
/// It reads a row's bits before that row is visited, and only a row's own visit flips them, so a loop's
/// flips do not change what it finds.
pub(super) struct Runs<'a> {
    filter: RowFilter<'a>,
    /// The rows after the last run.
    rest: Span,
    /// The positions in the chunk's masks of the words that are at hand.
    loaded: std::ops::Range<usize>,
    passing: [u64; BLOCK],
    breaks: [u64; BLOCK],
}

impl<'a> Runs<'a> {
    #[inline]
    pub fn new(filter: RowFilter<'a>, span: Span) -> Self {
        Self { filter, rest: span, loaded: 0..0, passing: [0; BLOCK], breaks: [0; BLOCK] }
    }

    #[inline(never)]
    fn load(&mut self, row: u32) {
        // Whoever wants only the first run often finds it in the first word.
        let (first, most) = (row as usize / 64, if self.loaded.is_empty() { 1 } else { BLOCK });
        let end = self.rest.end.min(((first + most) * 64) as u32);
        self.loaded = first..(end as usize).div_ceil(64);
        let count = self.loaded.len();
        self.filter.test(row..end, &mut self.passing[..count], &mut self.breaks[..count]);
    }

    /// The first row from `row` on whose bit is set in what `pick` makes of the two words; or the end.
    #[inline(always)]
    fn seek(&mut self, mut row: u32, pick: impl Fn(u64, u64) -> u64) -> u32 {
        while row < self.rest.end {
            if row as usize / 64 >= self.loaded.end {
                self.load(row);
            }
            let nth = (row as usize / 64 - self.loaded.start) % BLOCK;
            match pick(self.passing[nth], self.breaks[nth]) >> (row % 64) {
                0 => row = (row | 63) + 1,
                bits => return self.rest.end.min(row + bits.trailing_zeros()),
            }
        }
        self.rest.end
    }
}

/// Some rows of a span, for a loop that goes row by row.
pub(super) enum Piece {
    Run(Span),
    /// Those from the span's start on whose bit is set. Finding each of their short runs would cost more
    /// than visiting it.
    Scattered(Span, u64),
}

impl Runs<'_> {
    /// As `next`, for a query that does not ask `Has` of a toggle.
    #[inline]
    pub fn next_piece(&mut self) -> Option<Piece> {
        let start = self.seek(self.rest.start, |passing, _| passing);
        self.rest.start = start;
        let end = self.rest.end.min((start | 63) + 1);
        let rows = u64::MAX.checked_shr(64 - end.checked_sub(start)?)?;
        let bits =
            self.passing[(start as usize / 64 - self.loaded.start) % BLOCK] >> (start % 64) & rows;
        if bits == rows {
            return self.next().map(Piece::Run);
        }
        self.rest.start = end;
        Some(Piece::Scattered(Span { start, end, ..self.rest }, bits))
    }
}

impl Iterator for Runs<'_> {
    type Item = Span;

    #[inline]
    fn next(&mut self) -> Option<Span> {
        let start = self.seek(self.rest.start, |passing, _| passing);
        self.rest.start = self.seek(start + 1, |passing, breaks| !passing | breaks);
        (start < self.rest.end).then_some(Span { start, end: self.rest.start, ..self.rest })
    }
}
