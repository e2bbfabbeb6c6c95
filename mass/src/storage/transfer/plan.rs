//! The first step of a transfer: the partition that rows go to, and a chunk with room in it.

use super::{NewEntity, Route, Transfer};
use crate::Error;
use crate::storage::batch::PartRef;
use crate::storage::edit::{ArchetypeEdge, SharedSource};
use crate::storage::slots::NO_INDEXES;
use crate::storage::{
    ArchetypeId, Batch, Chunk, ChunkId, EdgeId, EditId, PartitionId, Rows, SharedId, Storage,
};

impl Storage {
    /// Plans the batch's edit for `rows`, or for as many of the first as go to one chunk. Their
    /// bundles start at `first`.
    ///
    /// # Errors
    /// If the bundle has a shared handle of another world.
    #[inline(always)]
    pub fn plan_edit<'r, 'b, 'v>(
        &mut self,
        chunk: ChunkId,
        mut rows: Rows<'r>,
        batch: &'b mut Batch<'v>,
        first: usize,
    ) -> Result<Transfer<'r, 'b, 'v>, Error> {
        assert!(rows.len() > 0 && rows.end() <= self.chunk(chunk).len() as u64);
        if batch.edit_in(self.id, &self.edits).goes_singly {
            rows = rows.first(1);
        }
        let edge = self.edge_from(self.chunk(chunk).archetype(), batch.edit());
        let partition = self.destination(edge, Some(chunk), batch, first)?;
        let route = if self.chunk(chunk).partition() == partition {
            Route::Stay
        } else if self.is_worth_relinking(chunk, rows.len(), edge, partition) {
            Route::Relink(partition)
        } else {
            let target = self.room(partition, rows.len());
            rows = rows.first(self.chunk(target).room());
            Route::Move(target)
        };
        Ok(Transfer { valid_at: self.revision(), edge, chunk, rows, route, batch, first })
    }

    /// The chunk that a new entity goes to, which has room for it.
    #[inline(always)]
    pub(super) fn plan_spawn(
        &mut self,
        edge: EdgeId,
        batch: &Batch<'_>,
        new: NewEntity,
    ) -> Result<ChunkId, Error> {
        batch.edit_in(self.id, &self.edits);
        assert!(self.edge(edge).is_spawn && self.edge(edge).edit == batch.edit());
        match new.reserved {
            Some(handle) => assert!(self.slots.is_reserved(handle)),
            None => assert!(self.slots.available() > 0, "{NO_INDEXES}"),
        }
        let partition = self.destination(edge, None, batch, new.nth)?;
        Ok(self.room(partition, new.followers + 1))
    }

    /// A chunk for new rows of a plain edit, and how many it can take, at least one. Stamps their
    /// columns, and notes in `offsets` where in the block the spare rows of each start.
    pub(super) fn plan_typed(
        &mut self,
        (storage, edit): (u64, EditId),
        wanted: usize,
    ) -> (ChunkId, usize) {
        assert!(storage == self.id && self.edit(edit).plain);
        let (edge, handles) = (self.edge_from(ArchetypeId::EMPTY, edit), self.slots.available());
        assert!(handles > 0, "{NO_INDEXES}");
        let id = self.room(self.archetype(self.edge(edge).to).partitions[0], wanted);
        let (now, edge) = (self.now(), &self.edges[edge.index()]);
        let (chunk, parts) = (&mut self.chunks[id.index()], &self.edits[edit.index()].parts);
        let fragments = parts.iter().filter(|it| it.part.info.kind == crate::Kind::Fragment);
        assert!(fragments.count() == edge.new_columns.len(), "the edit does not insert");
        let (block, room) = (chunk.start().addr(), handles.min(chunk.room()));
        self.offsets.clear();
        for new in &edge.new_columns {
            let mut column = chunk.column(new.column);
            column.stamp(now);
            self.offsets.push(column.spare(0, room).addr() - block);
        }
        (id, room)
    }

    /// The edge, if it is plain, and the chunk that its next row goes to, if that keeps some room.
    /// Such a row changes none of the lists of chunks.
    #[inline(always)]
    pub(super) fn plain_target(&self, edge: EdgeId) -> Option<(&ArchetypeEdge, ChunkId, &Chunk)> {
        let edge = self.edges.get(edge.index())?;
        let &id = self.partitions.get(edge.plain_target?.index())?.open.last()?;
        let chunk = self.chunks.get(id.index())?;
        (chunk.room() > 1).then_some((edge, id, chunk))
    }

    /// Whether `rows` are a whole chunk that is better handed over than copied.
    #[inline(always)]
    fn is_worth_relinking(&self, id: ChunkId, rows: usize, edge: EdgeId, to: PartitionId) -> bool {
        let chunk = self.chunk(id);
        rows == chunk.len() && self.edge(edge).same_table && {
            let alone = self.partitions[to.index()].chunks.is_empty();
            alone || rows * 2 >= self.table(chunk.archetype()).full as usize
        }
    }

    /// The partition that an entity of `from`, or a new one, reaches along `edge` with the nth bundle.
    #[inline(always)]
    fn destination(
        &mut self,
        edge: EdgeId,
        from: Option<ChunkId>,
        batch: &Batch<'_>,
        nth: usize,
    ) -> Result<PartitionId, Error> {
        self.transfers += 1;
        let to = self.archetype(self.edge(edge).to);
        if to.has_shared {
            self.shared_destination(edge, from, batch, nth)
        } else {
            Ok(to.partitions[0])
        }
    }

    /// Also notes in `brought` the place of each shared value that the bundle brings.
    fn shared_destination(
        &mut self,
        edge: EdgeId,
        from: Option<ChunkId>,
        batch: &Batch<'_>,
        nth: usize,
    ) -> Result<PartitionId, Error> {
        self.brought.resize(self.edit(batch.edit()).parts.len(), SharedId(0));
        self.partition_key.clear();
        self.partition_key.push(self.edge(edge).to.0);
        for at in 0..self.edge(edge).shared.len() {
            let value = match self.edge(edge).shared[at] {
                SharedSource::Kept(kept) => {
                    let from = self.chunk(from.expect("a new entity keeps nothing"));
                    self.partitions[from.partition().index()].shared[kept]
                }
                SharedSource::Brought(part) => {
                    let element = self.edit(batch.edit()).parts[part].element;
                    self.brought[part] = match batch.part(self, nth, part) {
                        PartRef::Value(value) => self.shared.place_for(element, value),
                        PartRef::Handle(token) => self.shared.redeem(token, self.info(element))?,
                        PartRef::Name => unreachable!("a shared fragment needs a value"),
                    };
                    self.brought[part]
                }
            };
            self.partition_key.push(value.0);
        }
        Ok(self.keyed_partition())
    }
}
