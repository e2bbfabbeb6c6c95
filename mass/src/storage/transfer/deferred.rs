//! The copies of a large change, left to other threads while this one plans and commits.
//!
//! Handles, slots, lengths and lists change at once and in the usual order, so the result is that of one
//! thread. Only the bytes of fragments lag. Whatever else touches those, or gives up a chunk's block,
//! waits for them first: see [`settle`](Storage::settle).

use super::{Departure, two_chunks};
use crate::copier::{CallHelpers, Copier};
use crate::memory::Block;
use crate::storage::column::Holes;
use crate::storage::edit::Carry;
use crate::storage::pool::BinId;
use crate::storage::{Chunk, ChunkId, EdgeId, Rows, Storage};
use crate::workers::Workers;

/// Noting fewer rows takes as long as copying them.
const FEWEST_ROWS: usize = 16;
/// How many emptied chunks may wait for their copies, and not be used again.
const MOST_HELD: usize = 32;

type AskForHelp<'a> = &'a dyn Fn(&mut Storage);

/// What the steps that have not been made do to a chunk.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Pending {
    #[default]
    Nothing,
    Arrivals,
    Departures,
}

#[derive(Default)]
pub(in crate::storage) struct DeferredCopies {
    /// Whether helpers are at hand.
    pub(super) is_open: bool,
    pub(super) copier: Copier,
    /// By chunk.
    pending: Vec<Pending>,
    /// The chunks that have something pending.
    marked: Vec<ChunkId>,
    /// The source of the steps since the last cut.
    source: Option<ChunkId>,
    held: Vec<(BinId, Block)>,
}

impl DeferredCopies {
    fn pending(&self, chunk: ChunkId) -> Pending {
        self.pending.get(chunk.index()).copied().unwrap_or_default()
    }

    fn mark(&mut self, chunk: ChunkId, pending: Pending) {
        if std::mem::replace(&mut self.pending[chunk.index()], pending) == Pending::Nothing {
            self.marked.push(chunk);
        }
    }

    /// Makes room to mark any of that many chunks.
    fn fit(&mut self, chunks: usize) {
        if self.pending.len() < chunks {
            self.pending.resize(chunks.next_power_of_two(), Pending::Nothing);
            self.marked.reserve(self.pending.len());
            self.held.reserve(MOST_HELD);
        }
    }

    /// Notes that steps of their own will write the first spare rows of a chunk.
    pub(super) fn expect_arrivals(&mut self, chunk: ChunkId) {
        assert!(self.is_open && self.pending(chunk) != Pending::Departures);
        self.fit(chunk.index() + 1);
        self.mark(chunk, Pending::Arrivals);
        self.source = None;
        self.copier.cut();
    }

    /// Notes the steps that carry `rows` to the spare rows of `target`, and that fill their holes.
    ///
    /// # Safety
    /// [`Storage::defers`] has just agreed to this departure, and a commit counts the rows out.
    pub(super) unsafe fn note(
        &mut self,
        chunks: &mut [Chunk],
        (id, fragments): (ChunkId, usize),
        (rows, holes): (Rows<'_>, Holes<'_>),
        target: Option<(ChunkId, &[Carry])>,
    ) {
        self.copier.list(if target.is_some() { rows.listed() } else { &[] }, holes.pairs());
        // SAFETY: the columns have checked each step. Both chunks are marked, so nothing touches these
        // bytes before the storage is settled, but later steps of this source, which no cut parts from
        // these, and steps that write other spare rows.
        let mut note = |step| unsafe { self.copier.note(step) };
        if let Some((to, carried)) = target {
            let [source, target] = two_chunks(chunks, id, to);
            for &Carry { from, to } in carried {
                note(target.column(to).step_from(&source.column(from), rows));
            }
        }
        for at in 0..if holes.pairs().is_empty() { 0 } else { fragments } {
            note(chunks[id.index()].column(at).filling_step(holes));
        }
    }
}

impl Storage {
    /// Runs `body` on the storage's owner, and lets the workers make the copies of its transfers. It
    /// must [`settle`](Self::settle) the storage before anything but a transfer touches a value. The
    /// function that it is given asks for helpers, and should be called after each transfer.
    ///
    /// # Safety
    /// `body` does so, and does not replace the storage.
    pub unsafe fn deferring_copies<T>(
        owner: &mut T,
        storage: fn(&mut T) -> &mut Self,
        workers: &Workers,
        body: &mut dyn FnMut(&mut T, AskForHelp<'_>),
    ) {
        struct Open<'a, T>(&'a mut T, fn(&mut T) -> &mut Storage);
        impl<T> Drop for Open<'_, T> {
            fn drop(&mut self) {
                let storage = self.1(self.0);
                storage.settle();
                storage.copies.is_open = false;
            }
        }
        storage(owner).copies.is_open = true;
        let run = &mut |open: &mut Open<'_, T>, call: CallHelpers<'_>| {
            body(open.0, &|storage| call(&mut storage.copies.copier));
        };
        Copier::share(&mut Open(owner, storage), |it| &mut it.1(it.0).copies.copier, workers, run);
    }

    /// Waits until every value is where its row says.
    #[inline(always)]
    pub fn settle(&mut self) {
        #[inline(never)]
        fn settle(Storage { copies, pool, .. }: &mut Storage) {
            copies.copier.finish();
            copies.marked.drain(..).for_each(|id| copies.pending[id.index()] = Pending::Nothing);
            copies.held.drain(..).for_each(|(bin, block)| pool.give(bin, block));
            copies.source = None;
        }
        if !self.copies.marked.is_empty() {
            settle(self);
        }
    }

    /// Gives the block of a chunk that is released to the pool, once no step reads it.
    pub(in crate::storage) fn give_block(&mut self, id: ChunkId, bin: BinId, block: Block) {
        if self.copies.pending(id) == Pending::Nothing {
            return self.pool.give(bin, block);
        }
        // The id may go to a new chunk now.
        (self.copies.pending[id.index()], self.copies.source) = (Pending::Nothing, None);
        self.copies.held.push((bin, block));
        if self.copies.held.len() == MOST_HELD {
            self.settle();
        }
    }

    /// Whether the copies of this departure are to be noted. If not, it can be carried out at once.
    #[inline(always)]
    pub(super) fn defers(
        &mut self,
        id: ChunkId,
        rows: usize,
        departure: Departure,
        takes: bool,
    ) -> bool {
        #[inline(never)]
        fn decide(
            storage: &mut Storage,
            id: ChunkId,
            rows: usize,
            along: Option<(EdgeId, ChunkId)>,
            takes: bool,
        ) -> bool {
            let (chunk, target) = (storage.chunk(id), along.map(|(_, target)| target));
            let only_moves_bytes = match along {
                Some((edge, _)) => storage.edge(edge).only_moves_bytes,
                None => storage.table(chunk.archetype()).droppable.is_empty(),
            };
            let has_copies = target.is_some() || rows < chunk.len();
            let (copies, can_wait) = (&storage.copies, only_moves_bytes && !takes);
            let is_busy = copies.pending(id) != Pending::Nothing && copies.source != Some(id)
                || target.is_some_and(|it| copies.pending(it) == Pending::Departures);
            if is_busy || !can_wait {
                storage.settle();
            }
            let copies = &mut storage.copies;
            if copies.source != Some(id) {
                if !(can_wait && has_copies && rows >= FEWEST_ROWS) {
                    return false;
                }
                copies.copier.cut();
            }
            copies.fit(storage.chunks.len());
            copies.source = Some(id);
            copies.mark(id, Pending::Departures);
            target.into_iter().for_each(|target| copies.mark(target, Pending::Arrivals));
            true
        }
        self.copies.is_open
            && match departure {
                Departure::Along(edge, target) => {
                    decide(self, id, rows, Some((edge, target)), takes)
                }
                Departure::Despawn => decide(self, id, rows, None, takes),
                Departure::Merge(_) => unreachable!("a tidy-up is no part of a change"),
            }
    }
}
