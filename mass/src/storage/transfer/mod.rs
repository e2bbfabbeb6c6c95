//! The only code that writes rows. Every transfer has three steps.
//!
//! 1. `plan` finds where the rows go, and makes room there. All user code that a change needs (the
//!    keys of shared values, the defaults of chunk fragments) runs here, so a panic changes no row.
//! 2. `copy` moves the values. It touches only the two chunks, and runs no user code.
//! 3. `commit` counts the rows in and out, and updates the entity table and the lists of chunks.
//!
//! The fast paths replace one step each. `cached` keeps the plan of a single row's move from call to
//! call. `fill` copies new rows column by column, from typed bundles, clones or a snapshot. Handing a
//! whole chunk to another archetype is a plan that has nothing to copy. `whole` makes, resizes and
//! empties chunks. `deferred` leaves the copies of a large change to other threads.
#![allow(unsafe_code)]

mod cached;
mod commit;
mod copy;
mod deferred;
mod fill;
mod plan;
mod whole;

pub(super) use cached::CachedMove;
pub(super) use deferred::DeferredCopies;

use super::column::Holes;
use super::hidden::Leaving;
use super::{Batch, Chunk, ChunkId, EdgeId, Location, PartitionId, Rows, Storage};
use crate::meta::{Moved, Value};
use crate::unwind::without_unwinding;
use crate::{Entity, Error};

/// What receives the fragments that rows leave behind. Without it they go to the drop queue.
pub(crate) type Taken<'a> = Option<&'a mut Vec<Value>>;

/// Where rows of a chunk go.
#[derive(Clone, Copy)]
enum Route {
    /// They stay, and only values are overwritten.
    Stay,
    /// Their whole chunk is handed to this partition, which has the same table.
    Relink(PartitionId),
    /// They move to the end of this other chunk, which has room for them.
    Move(ChunkId),
}

/// Tells whether a plan still holds: the storage's id, its epoch and its count of plans and commits.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Revision(u64, u64, u64);

/// The plan of an edit of some rows of one chunk. Listeners may look at the world before it is
/// carried out, but any change of the storage makes it void.
pub(crate) struct Transfer<'r, 'b, 'v> {
    valid_at: Revision,
    pub edge: EdgeId,
    chunk: ChunkId,
    rows: Rows<'r>,
    route: Route,
    batch: &'b mut Batch<'v>,
    /// The position in the batch of the first row's bundle.
    first: usize,
}

impl<'r> Transfer<'r, '_, '_> {
    /// The rows that it covers. Those that do not fit into one chunk need another transfer.
    #[inline(always)]
    pub fn rows(&self) -> Rows<'r> {
        self.rows
    }
}

/// What a spawn gives its new entity, and what it should expect.
#[derive(Clone, Copy)]
pub(crate) struct NewEntity {
    /// The position of its bundle in the batch.
    pub nth: usize,
    /// Its handle, if that was reserved.
    pub reserved: Option<Entity>,
    /// How many more entities are likely to follow it into the same partition.
    pub followers: usize,
}

impl Storage {
    #[inline(always)]
    fn revision(&self) -> Revision {
        Revision(self.id, self.epoch, self.transfers)
    }

    /// Carries out an edit, and returns where its rows are now.
    #[inline(always)]
    pub fn transfer<'r>(
        &mut self,
        transfer: Transfer<'r, '_, '_>,
        taken: Taken<'_>,
    ) -> (ChunkId, Rows<'r>) {
        let Transfer { valid_at, edge, chunk, rows, route, batch, first } = transfer;
        assert!(valid_at == self.revision(), "the storage has changed since the plan was made");
        let (chunk, rows) = without_unwinding(
            #[inline(always)]
            || match route {
                Route::Stay | Route::Relink(_) => {
                    if self.edge(edge).has_writes {
                        self.settle();
                    }
                    // SAFETY: the rows are live, and the edge starts and ends in their table.
                    unsafe { self.copy_bundles(edge, chunk, rows, batch, first) };
                    if let Route::Relink(partition) = route {
                        self.commit_relink(chunk, partition);
                    }
                    (chunk, rows)
                }
                Route::Move(target) => {
                    let arrived = Rows::range(self.chunk(target).len() as u32, rows.len() as u32);
                    let departure = Departure::Along(edge, target);
                    let defers = self.defers(chunk, rows.len(), departure, taken.is_some());
                    if !defers {
                        let [source, to] = two_chunks(&mut self.chunks, chunk, target);
                        copy::carry(
                            source,
                            rows,
                            to,
                            self.edges[edge.index()].carried.iter().copied(),
                        );
                    }
                    // SAFETY: the edge ends in the target's table. Its columns have been carried, or else it
                    // overwrites none of them.
                    unsafe { self.copy_bundles(edge, target, arrived, batch, first) };
                    // SAFETY: what an edge carries and what its bundles bring are all of a new row.
                    unsafe { self.vacate(chunk, rows, (departure, defers), taken) };
                    (target, arrived)
                }
            },
        );
        self.commit_hidden(edge, chunk, rows);
        (chunk, rows)
    }

    /// Spawns one entity along an edge of the batch's edit that starts without types.
    ///
    /// # Errors
    /// If its bundle has a shared handle of another world.
    #[inline(always)]
    pub fn spawn(
        &mut self,
        edge: EdgeId,
        batch: &mut Batch<'_>,
        new: NewEntity,
    ) -> Result<(Entity, Location), Error> {
        let chunk = self.plan_spawn(edge, batch, new)?;
        let row = self.chunk(chunk).len() as u32;
        let entity = without_unwinding(
            #[inline(always)]
            || {
                // SAFETY: the edge ends in the chunk's table, and starts without columns to carry.
                unsafe { self.copy_bundles(edge, chunk, Rows::one(row), batch, new.nth) };
                // SAFETY: so the bundle has brought every fragment of the row.
                unsafe { self.commit_row(chunk, new.reserved) }
            },
        );
        self.list_after_arrival(chunk);
        self.commit_hidden(edge, chunk, Rows::one(row));
        Ok((entity, Location { chunk, row }))
    }

    /// Destroys the entities in `rows`.
    #[inline(always)]
    pub fn despawn(&mut self, chunk: ChunkId, rows: Rows<'_>, taken: Taken<'_>) {
        let defers = self.defers(chunk, rows.len(), Departure::Despawn, taken.is_some());
        // SAFETY: the rows go nowhere, so nothing needs to have been copied.
        unsafe { self.vacate(chunk, rows, (Departure::Despawn, defers), taken) };
    }

    /// Moves the last `count` rows of `from` to the end of `to`, in the same partition.
    pub(super) fn merge_rows(&mut self, from: ChunkId, count: usize, to: ChunkId) {
        let [source, target] = two_chunks(&mut self.chunks, from, to);
        assert!(source.partition() == target.partition() && count <= source.len());
        let rows = Rows::range((source.len() - count) as u32, count as u32);
        copy::carry_all(source, rows, target);
        // SAFETY: chunks of one partition have one table, and all its columns have been carried.
        unsafe { self.vacate(from, rows, (Departure::Merge(to), false), None) };
    }

    /// The end of every transfer that takes rows out of a chunk: the copy that closes their holes,
    /// and the commit.
    ///
    /// # Safety
    /// If the rows go to a chunk, that many of its spare rows are whole, and hold every value of
    /// `rows` except those that an edge leaves behind. If [`defers`](Self::defers) has just agreed, they
    /// need only hold those that the edge adds.
    #[inline(always)]
    unsafe fn vacate(
        &mut self,
        id: ChunkId,
        rows: Rows<'_>,
        (departure, defers): (Departure, bool),
        taken: Taken<'_>,
    ) {
        let Self {
            chunks,
            archetypes,
            tables,
            edges,
            slots,
            dropped,
            holes,
            hidden,
            tick,
            copies,
            ..
        } = self;
        let source = &chunks[id.index()];
        let table = &tables[archetypes[source.archetype().index()].table.index()];
        let holes = Holes::new(rows, source.len(), holes);
        let (left_behind, target) = match (departure, taken.is_some()) {
            (Departure::Despawn, false) => (&table.droppable[..], None),
            (Departure::Despawn, true) => (&table.all_fragments[..], None),
            (Departure::Along(edge, to), false) => (&edges[edge.index()].dropped[..], Some(to)),
            (Departure::Along(edge, to), true) => (&edges[edge.index()].left_columns[..], Some(to)),
            (Departure::Merge(to), _) => (&[][..], Some(to)),
        };
        without_unwinding(
            #[inline(always)]
            || {
                if hidden.exist {
                    let describe = |to: ChunkId| {
                        let chunk = &chunks[to.index()];
                        (to, chunk.len(), &archetypes[chunk.archetype().index()])
                    };
                    let leaving = Leaving { chunk: id, rows, holes, target: target.map(describe) };
                    hidden.carry(leaving, *tick.get_mut(), dropped);
                }
                let mut taken = taken;
                let sink = |value: Moved<'_>| match &mut taken {
                    Some(taken) => taken.push(Value::from_moved(value)),
                    None => dropped.push(value),
                };
                // SAFETY: the other values have moved, are about to, or need no drop, and the commit follows.
                unsafe {
                    if defers {
                        let target = match departure {
                            Departure::Along(edge, to) => {
                                Some((to, &edges[edge.index()].carried[..]))
                            }
                            _ => None,
                        };
                        copies.note(chunks, (id, table.fragments), (rows, holes), target);
                    } else {
                        copy::close_holes(
                            &mut chunks[id.index()],
                            table,
                            (rows, holes),
                            left_behind,
                            sink,
                        );
                    }
                }
                // SAFETY: the holes are filled and the target's spare rows whole. Or the copies are
                // deferred, and whatever reads those rows settles the storage first.
                unsafe { commit::departure(chunks, slots, id, (rows, holes), target) };
            },
        );
        target.into_iter().for_each(|target| self.list_after_arrival(target));
        self.list_after_departure(id);
    }
}

/// Why rows leave a chunk, and for which other one.
#[derive(Clone, Copy)]
enum Departure {
    Despawn,
    Along(EdgeId, ChunkId),
    Merge(ChunkId),
}

#[inline(always)]
fn two_chunks(chunks: &mut [Chunk], first: ChunkId, second: ChunkId) -> [&mut Chunk; 2] {
    chunks.get_disjoint_mut([first.index(), second.index()]).expect("they are two chunks")
}
