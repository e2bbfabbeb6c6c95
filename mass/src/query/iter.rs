//! A query's loop, and its iterators.
#![allow(unsafe_code)]

use std::iter::FusedIterator;
use std::marker::PhantomData;

use super::runs::Piece;
use super::{ChunkIter, Data, Env, Param, Span};
use crate::storage::Tick;

impl ChunkIter<'_> {
    /// Calls `each` for every row, or without `per_row` for every run. If nothing in `P` differs
    /// between the runs of a span, that is only called once.
    ///
    /// # Safety
    /// The state is current and the spans are rows of its entries. It and `env` were bound for `P`
    /// and the filter `F`, and nothing else holds access that conflicts with `P` on these rows.
    #[inline(always)]
    pub(crate) unsafe fn visit<P: Param, F: Param>(
        mut self,
        env: Env,
        per_row: bool,
        mut each: impl FnMut(P::Item<'_>),
    ) {
        let mut runs = None;
        while let Some(piece) = if const { P::ACCESS.shape().runs || F::ACCESS.shape().runs } {
            let differs = const { P::ACCESS.shape().slices || P::ACCESS.shape().has_toggle };
            self.next_of(&mut runs, |runs| match per_row {
                true if !differs => runs.as_mut()?.next_piece(),
                false if !differs => runs.take()?.next().map(Piece::Run),
                _ => runs.as_mut()?.next().map(Piece::Run),
            })
        } else {
            self.next().map(Piece::Run)
        } {
            let (Piece::Run(span) | Piece::Scattered(span, _)) = piece;
            // SAFETY: the cursor is bound for `P`, the span's rows exist, and no item outlives its
            // call, so no two of them overlap.
            unsafe {
                let fetch = P::fetch(&mut self.cursor(span, env));
                if const { P::ACCESS.shape().runs || F::ACCESS.shape().runs }
                    && let Piece::Scattered(_, mut bits) = piece
                {
                    while bits != 0 {
                        each(P::item(fetch, (span.start + bits.trailing_zeros()) as usize, 1));
                        bits &= bits - 1;
                    }
                } else if per_row {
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

/// The rows of a query, one step at a time: a row, or for slices a run.
struct Steps<'s, D: Data> {
    chunks: ChunkIter<'s>,
    rest: Span,
    tick: Tick,
    fetch: Option<D::Fetch>,
    row: usize,
    end: usize,
}

impl<D: Data> Steps<'_, D> {
    const PER_ROW: bool = !D::ACCESS.shape().slices;

    #[inline(always)]
    fn open_next(&mut self) -> Option<()> {
        let span = self.chunks.next_run(&mut self.rest)?;
        self.open(span);
        Some(())
    }

    #[inline(always)]
    fn open(&mut self, span: Span) {
        // SAFETY: the iterators'  constructors require chunks that were bound for `D`.
        self.fetch = Some(unsafe { D::fetch(&mut self.chunks.cursor(span, Env::at(self.tick))) });
        (self.row, self.end) = (span.start as usize, span.end as usize);
    }

    #[inline(always)]
    fn next(&mut self) -> Option<(D::Fetch, usize, usize)> {
        if self.row == self.end {
            self.open_next()?;
        }
        let (row, len) = (self.row, if Self::PER_ROW { 1 } else { self.end - self.row });
        self.row += len;
        // SAFETY: there are rows left only after `open_next`.
        Some((unsafe { self.fetch.unwrap_unchecked() }, row, len))
    }

    /// Two nested loops, which the compiler can vectorise where `next` cannot be.
    #[inline(always)]
    fn fold<B>(mut self, mut state: B, mut step: impl FnMut(B, D::Fetch, usize, usize) -> B) -> B {
        // Unlike `next`, it can keep what it knows of a chunk's rows from one run to the next.
        let mut runs = self.chunks.runs_within(self.rest);
        loop {
            if self.row == self.end {
                let Some(span) = self.chunks.next_run_of(&mut runs) else { break };
                self.open(span);
            }
            let Some((fetch, row, len)) = self.next() else { break };
            state = step(state, fetch, row, len);
            for row in self.row..self.end {
                state = step(state, fetch, row, 1);
            }
            self.row = self.end;
        }
        state
    }

    fn count(mut self) -> usize {
        let steps = |span: Span| if Self::PER_ROW { span.len() } else { 1 };
        let runs = std::iter::from_fn(|| self.chunks.next_run(&mut self.rest));
        self.end - self.row + runs.map(steps).sum::<usize>()
    }
}

macro_rules! iterator {
    ($(#[$doc:meta])* $name:ident<$($life:lifetime),*> = $item:ty, $make:ident) => {
        $(#[$doc])*
        #[must_use = "iterators do nothing unless consumed"]
        pub struct $name<$($life,)* D: Data>(Steps<'s, D>, PhantomData<($(&$life (),)*)>);

        impl<$($life,)* D: Data> $name<$($life,)* D> {
            /// # Safety
            /// The chunks were bound for `D`, and all its items may be alive at once.
            #[inline(always)]
            pub(super) unsafe fn new(chunks: ChunkIter<'s>, tick: Tick) -> Self {
                Self(Steps { chunks, rest: Span::new(0, 0, 0), tick, fetch: None, row: 0, end: 0 }, PhantomData)
            }
        }

        impl<$($life,)* D: Data> Iterator for $name<$($life,)* D> {
            type Item = $item;

            #[inline(always)]
            fn next(&mut self) -> Option<$item> {
                let (fetch, row, len) = self.0.next()?;
                // SAFETY: `new` requires that all items may be alive at once, and each row comes once.
                Some(unsafe { D::$make(fetch, row, len) })
            }

            #[inline]
            fn fold<B, G: FnMut(B, $item) -> B>(self, state: B, mut step: G) -> B {
                // SAFETY: likewise.
                self.0.fold(state, |state, fetch, row, len| step(state, unsafe { D::$make(fetch, row, len) }))
            }

            fn size_hint(&self) -> (usize, Option<usize>) {
                (self.0.end - self.0.row, None)
            }

            fn count(self) -> usize {
                self.0.count()
            }
        }

        impl<$($life,)* D: Data> FusedIterator for $name<$($life,)* D> {}
    };
}

iterator! {
    /// The items of a query, to read. Comes from [`Query::iter`](super::Query::iter).
    Iter<'w, 's> = D::Read<'w, 's>, read
}

iterator! {
    /// The items of a query, to write. Comes from [`Query::iter_mut`](super::Query::iter_mut).
    IterMut<'s> = D::Item<'s>, item
}
