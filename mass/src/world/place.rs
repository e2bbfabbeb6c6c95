//! The one place where entities are born.
//!
//! A batch puts all its rows in place first and tells the listeners afterwards, even if user code
//! panics in between.

use std::iter::once;

use super::{Change, Step};
use crate::storage::{
    ArchetypeId, Bundle, ChunkId, EdgeId, EditId, Form, Packs, Rows, Source, Values, reserve,
};
use crate::unwind::FirstPanic;
use crate::{Entity, Error, TypeInfo, World};

/// No more than this is set aside on the word of an iterator's size hint.
const TRUSTED_HINT: usize = 1 << 24;

/// Consecutive new rows of one chunk.
#[derive(Clone, Copy)]
pub(crate) struct Run {
    pub chunk: ChunkId,
    pub start: u32,
    pub len: u32,
}

/// A batch whose rows are being placed.
pub(crate) struct Births<'w> {
    pub world: &'w mut World,
    pub runs: &'w mut Vec<Run>,
    handles: Option<&'w mut Vec<Entity>>,
    edge: EdgeId,
    /// Whether anyone needs the runs. With mixed shared values there is one for each entity.
    pub keeps_runs: bool,
}

impl Births<'_> {
    /// Places the nth bundle, as a new entity or as a `reserved` one.
    ///
    /// # Safety
    /// It is a valid bundle of the batch's edit, and `reserved` is reserved.
    #[inline]
    pub unsafe fn add(
        &mut self,
        values: &mut Values<'_>,
        nth: usize,
        reserved: Option<Entity>,
        more: usize,
    ) -> Result<(), Error> {
        // SAFETY: the caller's promise.
        let (entity, chunk, row) =
            unsafe { self.world.place(self.edge, values, nth, reserved, more) }?;
        match self.runs.last_mut() {
            Some(last) if last.chunk == chunk => last.len += 1,
            Some(last) if !self.keeps_runs => *last = Run { chunk, start: row, len: 1 },
            _ => self.runs.push(Run { chunk, start: row, len: 1 }),
        }
        if let Some(handles) = &mut self.handles {
            handles.push(entity);
        }
        Ok(())
    }

    /// Places `count` bundles. One that is refused is reported as a fault.
    ///
    /// # Safety
    /// They are valid bundles of the batch's edit.
    pub unsafe fn add_all(&mut self, values: &mut Values<'_>, count: usize) {
        let shared = self.world.storage.edit(self.world.storage.edge(self.edge).edit).brings_shared;
        for nth in 0..count {
            let more = if shared { 0 } else { count - nth - 1 };
            // SAFETY: the caller's promise.
            if let Err(error) = unsafe { self.add(values, nth, None, more) } {
                self.world.report(error);
            }
        }
    }

    /// Places `count` entities whose parts are clones or defaults.
    ///
    /// # Safety
    /// The parts are those of the batch's edit, and each source is valid for its part.
    pub unsafe fn add_copies(
        &mut self,
        parts: &[(&'static TypeInfo, Form)],
        sources: &[Source],
        count: usize,
    ) {
        self.expect(count);
        let mut left = count;
        while left > 0 {
            // The first row of each chunk goes the usual way, which opens the chunk.
            let mut pack = Packs::new(parts);
            // SAFETY: the caller's promise, and nothing is moved.
            unsafe {
                pack.push(|nth| sources[nth]);
                self.add(&mut pack.values(), 0, None, left - 1)
                    .expect("only a handle can be refused");
            }
            let (storage, run) =
                (&mut self.world.storage, self.runs.last_mut().expect("a row was added"));
            // SAFETY: the caller's promise, and the chunk is in the edge's target.
            let added = unsafe { storage.fill_copies(self.edge, run.chunk, sources, left - 1) };
            run.len += added as u32;
            if let Some(handles) = &mut self.handles {
                let entities = storage.chunk(run.chunk).entities();
                handles.extend_from_slice(&entities[entities.len() - added..]);
            }
            left -= added + 1;
        }
    }

    fn expect(&mut self, count: usize) {
        self.world.storage.slots.make_room(count.min(TRUSTED_HINT));
        if let Some(handles) = &mut self.handles {
            reserve(handles, count.min(TRUSTED_HINT));
        }
    }

    /// Places every bundle, column by column.
    ///
    /// # Safety
    /// The batch's edit is the one that inserts `B`, and is plain.
    #[inline]
    pub unsafe fn add_plain<B: Bundle>(&mut self, bundles: &mut impl Iterator<Item = B>) {
        self.expect(bundles.size_hint().0);
        // No chunk is opened until there is a bundle for it.
        while let Some(first) = bundles.next() {
            let storage = &mut self.world.storage;
            let partition = storage.only_partition(self.edge);
            let chunk = storage.room(partition, bundles.size_hint().0.min(TRUSTED_HINT) + 1);
            let start = storage.chunk(chunk).len();
            let mut panic = FirstPanic::default();
            // SAFETY: the caller's promise, and the chunk is in the edge's target.
            let ended =
                panic.catch(|| unsafe { storage.fill_chunk(self.edge, chunk, first, bundles) });
            let born = &storage.chunk(chunk).entities()[start..];
            match self.runs.last_mut() {
                // Observers must not see where a chunk has grown, since a load sizes it anew.
                Some(last) if last.chunk == chunk => last.len += born.len() as u32,
                _ if born.is_empty() => {}
                _ => self.runs.push(Run { chunk, start: start as u32, len: born.len() as u32 }),
            }
            if let Some(handles) = &mut self.handles {
                handles.extend_from_slice(born);
            }
            panic.resume();
            if ended == Some(true) {
                break;
            }
        }
    }
}

impl World {
    /// # Safety
    /// The edge starts at an archetype without types, the nth bundle is valid for its edit, and
    /// `reserved` is reserved.
    #[inline(always)]
    unsafe fn place(
        &mut self,
        edge: EdgeId,
        values: &mut Values<'_>,
        nth: usize,
        reserved: Option<Entity>,
        more: usize,
    ) -> Result<(Entity, ChunkId, u32), Error> {
        // SAFETY: the caller's promise. The chunk has room, and its columns are written at once.
        unsafe {
            let partition = self.storage.destination(edge, None, values.peek(nth))?;
            let chunk = self.storage.room(partition, more + 1);
            let (entity, row) = self.storage.add_row(chunk, reserved);
            self.storage.write_rows(edge, chunk, Rows::one(row), values, nth);
            Ok((entity, chunk, row))
        }
    }

    /// [`spawn_one`](Self::spawn_one) of a new entity without a name, the short way if there is one.
    ///
    /// # Safety
    /// The edit is the one that inserts `B`, and `values` has a `B`.
    #[inline(always)]
    pub(super) unsafe fn spawn_unnamed<B: Bundle>(
        &mut self,
        edit: EditId,
        values: &mut Values<'_>,
    ) -> Result<Entity, Error> {
        let edge = self.storage.known_edge(ArchetypeId::EMPTY, edit);
        let edge = edge.filter(|_| self.listeners.is_known_unheard(Step { from: None, edge }));
        // SAFETY: the caller's promise.
        unsafe {
            if let Some(edge) = edge
                && let Some(entity) = self.storage.spawn_quickly::<B>(edge, values)
            {
                return Ok(entity);
            }
            self.spawn_one(ArchetypeId::EMPTY, edit, values, None)
        }
    }

    /// Spawns one entity as a direct call: checked first, and settled afterwards.
    ///
    /// # Safety
    /// `root` has no types, `values` has one valid bundle of the edit, which inserts, and
    /// `reserved` is reserved.
    #[inline(never)]
    pub(crate) unsafe fn spawn_one(
        &mut self,
        root: ArchetypeId,
        edit: EditId,
        values: &mut Values<'_>,
        reserved: Option<Entity>,
    ) -> Result<Entity, Error> {
        if !self.listeners.watchers().is_empty() {
            // SAFETY: the caller's promise.
            unsafe { self.admit(edit, None, values, 1) }?;
        }
        let edge = self.storage.edge_from(root, edit);
        // SAFETY: the caller's promise.
        let (entity, chunk, row) = unsafe { self.place(edge, values, 0, reserved, 0) }?;
        let step = Step { from: None, edge: Some(edge) };
        if let Some(audience) = self.audience(step) {
            self.tell_after(audience, once(Change { step, chunk, rows: Rows::one(row) }));
        }
        self.settle();
        Ok(entity)
    }

    /// Runs `place` for a batch of the edit, and then tells the listeners. The caller settles.
    ///
    /// # Safety
    /// `root` has no types, and the edit inserts. `place` changes the structure only by adding.
    pub(crate) unsafe fn births(
        &mut self,
        root: ArchetypeId,
        edit: EditId,
        handles: Option<&mut Vec<Entity>>,
        place: &mut dyn FnMut(&mut Births<'_>),
    ) {
        let edge = self.storage.edge_from(root, edit);
        let mut runs = std::mem::take(&mut self.runs);
        runs.clear();
        let mut panic = FirstPanic::default();
        let step = Step { from: None, edge: Some(edge) };
        let audience = self.audience(step);
        let keeps_runs = audience.is_some();
        panic.catch(|| {
            place(&mut Births { world: self, runs: &mut runs, handles, edge, keeps_runs })
        });
        if let Some(audience) = audience {
            let change = |&Run { chunk, start, len }: &Run| Change {
                step,
                chunk,
                rows: Rows::Run { start, len },
            };
            panic.catch(|| self.tell_after(audience, runs.iter().map(change)));
        }
        self.runs = runs;
        panic.resume();
    }
}
