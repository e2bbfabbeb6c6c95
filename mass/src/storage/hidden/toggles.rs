//! Toggles: tags that are a bit for each row, and no part of an archetype.
//!
//! Every chunk has a mask for every toggle, so that any row can gain one at any time. The bits past a
//! chunk's last row are zero. Processors flip bits through a shared borrow, which is why the words are
//! atomic; the scheduler orders them against all readers. Queries keep pointers to the words, so nothing
//! borrows one mutably.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::Leaving;
use crate::Entity;
use crate::meta::TypeInfo;
use crate::storage::{Batch, Chunk, ChunkId, ElementId, Location, Place, Rows, Storage};

pub(crate) const MAX_TOGGLES: usize = u128::BITS as usize;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct ToggleId(u8);

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct ToggleSet(u128);

impl ToggleSet {
    #[inline]
    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    #[inline]
    pub fn has(self, toggle: ToggleId) -> bool {
        self.0 >> toggle.0 & 1 == 1
    }

    /// Those that are in both.
    #[inline]
    pub fn among(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }

    #[inline]
    pub fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    #[inline]
    pub fn iter(self) -> impl Iterator<Item = ToggleId> {
        let rests = std::iter::successors(Some(self.0), |rest| Some(rest & rest.wrapping_sub(1)));
        rests.take_while(|&rest| rest != 0).map(|rest| ToggleId(rest.trailing_zeros() as u8))
    }
}

impl FromIterator<ToggleId> for ToggleSet {
    fn from_iter<I: IntoIterator<Item = ToggleId>>(toggles: I) -> Self {
        Self(toggles.into_iter().fold(0, |set, toggle| set | 1 << toggle.0))
    }
}

/// What an edit does to a row's toggles. One that is in both sets ends up on.
#[derive(Clone, Copy, Default)]
pub(crate) struct ToggleEdit {
    pub on: ToggleSet,
    pub off: ToggleSet,
}

impl ToggleEdit {
    #[inline]
    pub fn touched(self) -> ToggleSet {
        self.on.union(self.off)
    }

    pub fn apply(self, before: ToggleSet) -> ToggleSet {
        ToggleSet(before.0 & !self.off.0 | self.on.0)
    }
}

/// By chunk, a bit for each row.
#[derive(Default)]
struct Masks(Vec<Vec<AtomicU64>>);

impl Masks {
    #[inline]
    fn get(&self, chunk: ChunkId, row: u32) -> bool {
        self.0[chunk.index()][row as usize / 64].load(Relaxed) >> (row % 64) & 1 == 1
    }

    #[inline]
    fn set(&mut self, chunk: ChunkId, row: u32, on: bool) {
        let word = &self.0[chunk.index()][row as usize / 64];
        word.store(word.load(Relaxed) & !(1 << (row % 64)) | u64::from(on) << (row % 64), Relaxed);
    }

    fn carry(&mut self, Leaving { chunk, rows, holes, target }: Leaving<'_>) {
        // Most toggles are rare, and a scan of the mask is quicker than many moves of zeros.
        if rows.len() > 8 && self.0[chunk.index()].iter().all(|word| word.load(Relaxed) == 0) {
            return;
        }
        for (nth, row) in rows.iter().enumerate() {
            if let Some((target, len, _)) = target {
                self.set(target, (len + nth) as u32, self.get(chunk, row));
            }
            self.set(chunk, row, false);
        }
        for &(hole, filler) in holes.pairs() {
            self.set(chunk, hole, self.get(chunk, filler));
            self.set(chunk, filler, false);
        }
    }
}

pub(super) struct ToggleColumn {
    element: ElementId,
    masks: Masks,
    /// If listeners follow it, the bits as they were last told. Only a flip in place differs from it.
    told: Option<Masks>,
    /// The version of all its masks: zero unless one has been lent since the listeners were told.
    /// Boxed, since queries keep its address.
    lent: Box<AtomicU64>,
    /// Whether any processor of the world can flip it.
    has_writer: bool,
}

impl ToggleColumn {
    fn all_masks(&mut self) -> impl Iterator<Item = &mut Masks> {
        std::iter::once(&mut self.masks).chain(&mut self.told)
    }

    pub fn carry(&mut self, leaving: Leaving<'_>) {
        self.all_masks().for_each(|masks| masks.carry(leaving));
    }

    pub fn fit(&mut self, chunk: ChunkId, capacity: usize) {
        for Masks(masks) in self.all_masks() {
            masks.resize_with(masks.len().max(chunk.index() + 1), Vec::new);
            masks[chunk.index()].resize_with(capacity.div_ceil(64), AtomicU64::default);
        }
    }

    /// Frees the masks of the chunks that have gone.
    pub fn shrink(&mut self, chunks: &[Chunk]) {
        for Masks(masks) in self.all_masks() {
            masks.truncate(chunks.len());
            masks.shrink_to_fit();
            masks
                .iter_mut()
                .zip(chunks)
                .filter(|it| it.1.capacity() == 0)
                .for_each(|it| *it.0 = Vec::new());
        }
    }

    pub fn clear(&mut self) {
        self.all_masks().flat_map(|masks| &mut masks.0).for_each(Vec::clear);
    }

    #[inline]
    fn set(&mut self, chunk: ChunkId, row: u32, on: bool) {
        self.masks.set(chunk, row, on);
        if let Some(told) = &mut self.told {
            told.set(chunk, row, on);
        }
    }
}

/// The positions of the ones.
pub(super) fn ones(words: impl Iterator<Item = u64>) -> impl Iterator<Item = u32> {
    (0..).step_by(64).zip(words).flat_map(|(first, word): (u32, u64)| {
        let rests = std::iter::successors(Some(word), |rest| Some(rest & rest.wrapping_sub(1)));
        rests.take_while(|&rest| rest != 0).map(move |rest| first + rest.trailing_zeros())
    })
}

impl Storage {
    /// There must be room: see [`toggles`](Self::toggles).
    pub(in crate::storage) fn add_toggle(&mut self, element: ElementId) -> ToggleId {
        assert!(self.hidden.toggles.len() < MAX_TOGGLES, "the world has used up its toggles");
        let (masks, lent) = Default::default();
        let mut toggle = ToggleColumn { element, masks, told: None, lent, has_writer: false };
        (0..).zip(&self.chunks).for_each(|(id, chunk)| toggle.fit(ChunkId(id), chunk.capacity()));
        self.hidden.toggles.push(toggle);
        self.hidden.exist = true;
        // A query may have named it before the world knew it.
        self.note_change_of_all();
        ToggleId(self.hidden.toggles.len() as u8 - 1)
    }

    /// Every toggle, with its type.
    pub fn toggles(&self) -> impl ExactSizeIterator<Item = (ToggleId, ElementId)> {
        self.hidden.toggles.iter().enumerate().map(|(at, it)| (ToggleId(at as u8), it.element))
    }

    /// `None` if the type is no toggle.
    #[inline]
    pub fn toggle_of(&self, element: ElementId) -> Option<ToggleId> {
        self.toggle_ids[element.index()]
    }

    /// `None` also if the storage does not know the type.
    #[inline]
    pub fn toggle_for(&self, info: &TypeInfo) -> Option<ToggleId> {
        self.toggle_of(self.element(info.id)?)
    }

    #[inline]
    fn toggle(&self, id: ToggleId) -> &ToggleColumn {
        &self.hidden.toggles[usize::from(id.0)]
    }

    #[inline]
    fn toggle_mut(&mut self, id: ToggleId) -> &mut ToggleColumn {
        &mut self.hidden.toggles[usize::from(id.0)]
    }

    /// The bits of a chunk: that of row 0 is the lowest of the first word.
    #[inline]
    pub fn mask(&self, toggle: ToggleId, chunk: ChunkId) -> &[AtomicU64] {
        &self.toggle(toggle).masks.0[chunk.index()]
    }

    /// The chunk's mask, which has a bit for every row, as the data of a query's term.
    pub fn mask_place(&self, toggle: ToggleId, chunk: ChunkId) -> Place {
        let data = self.mask(toggle, chunk).as_ptr().cast_mut().cast();
        Place { data, version: &*self.toggle(toggle).lent }
    }

    #[inline]
    pub fn is_on(&self, toggle: ToggleId, Location { chunk, row }: Location) -> bool {
        self.toggle(toggle).masks.get(chunk, row)
    }

    /// The rows of a chunk that have all the toggles `on`, and none of those `off`.
    pub fn rows_with(
        &self,
        chunk: ChunkId,
        on: ToggleSet,
        off: ToggleSet,
    ) -> impl Iterator<Item = u32> {
        let len = self.chunk(chunk).len();
        let word = move |at: usize| {
            let bits = |toggle: ToggleId| self.mask(toggle, chunk)[at].load(Relaxed);
            let passing = on.iter().map(bits).chain(off.iter().map(|it| !bits(it)));
            passing.fold(u64::MAX, |all, bits| all & bits)
        };
        ones((0..len.div_ceil(64)).map(word)).take_while(move |&row| (row as usize) < len)
    }

    /// The entities of a chunk that have the toggle.
    #[cfg(feature = "serde")]
    pub fn holders(&self, toggle: ToggleId, chunk: ChunkId) -> impl Iterator<Item = Entity> {
        let rows = ones(self.mask(toggle, chunk).iter().map(|word| word.load(Relaxed)));
        rows.map(move |row| self.chunk(chunk).entities()[row as usize])
    }

    pub(super) fn apply_toggles(&mut self, edit: ToggleEdit, chunk: ChunkId, rows: Rows<'_>) {
        for id in edit.touched().iter() {
            let (toggle, on) = (self.toggle_mut(id), edit.on.has(id));
            rows.iter().for_each(|row| toggle.set(chunk, row, on));
        }
    }

    /// Whether the row has the toggles that the batch's edit would swap for others.
    #[inline]
    pub fn has_swapped_toggles(&self, batch: &Batch<'_>, at: Location) -> bool {
        self.edit(batch.edit()).needs.iter().all(|toggle| self.is_on(toggle, at))
    }

    /// The whole transfer of an edit that has nothing but toggles, which no listener follows. Returns
    /// how many of the targets were not alive, or `None` if it is not such an edit.
    #[inline]
    pub fn try_toggle(&mut self, targets: &[Entity], batch: &Batch<'_>) -> Option<usize> {
        let edit = batch.edit_in(self.id, &self.edits).only_toggles?;
        if !edit.touched().among(self.hidden.observed).is_empty() {
            return None;
        }
        let mut missing = 0;
        for &entity in targets {
            match self.slots.locate(entity) {
                Some(at) if self.has_swapped_toggles(batch, at) => {
                    self.apply_toggles(edit, at.chunk, Rows::one(at.row));
                }
                at => missing += usize::from(at.is_none()),
            }
        }
        Some(missing)
    }

    pub fn note_toggle_writer(&mut self, toggle: ToggleId) {
        self.toggle_mut(toggle).has_writer = true;
    }

    pub fn has_toggle_writer(&self, toggle: ToggleId) -> bool {
        self.toggle(toggle).has_writer
    }

    /// Starts to note the flips in place of these toggles, for a listener.
    pub fn observe_toggles(&mut self, toggles: ToggleSet) {
        for id in toggles.iter() {
            self.watch();
            let ToggleColumn { masks, told, .. } = self.toggle_mut(id);
            let copy =
                |mask: &Vec<AtomicU64>| mask.iter().map(|it| it.load(Relaxed).into()).collect();
            told.get_or_insert_with(|| Masks(masks.0.iter().map(copy).collect()));
        }
        self.hidden.observed = self.hidden.observed.union(toggles);
    }

    /// Those of the observed toggles that the listeners know the row to have.
    pub fn told_toggles(&self, chunk: ChunkId, row: u32) -> ToggleSet {
        let is_on =
            |&id: &ToggleId| self.toggle(id).told.as_ref().is_some_and(|it| it.get(chunk, row));
        self.hidden.observed.iter().filter(is_on).collect()
    }

    /// Whether an observed toggle may have been flipped in place since the last call.
    #[inline]
    pub fn take_lent(&mut self, id: ToggleId) -> bool {
        self.toggle(id).lent.swap(0, Relaxed) != 0
    }

    /// The entities whose toggle has been flipped in place, unknown to the listeners, in the order of
    /// iteration.
    #[cfg(feature = "serde")]
    pub fn untold_flips(&self, id: ToggleId) -> impl Iterator<Item = Entity> {
        self.untold(id, |now, told| now ^ told)
    }

    /// Those of them whose toggle is now as `on` says.
    pub fn untold_flips_to(&self, id: ToggleId, on: bool) -> impl Iterator<Item = Entity> {
        self.untold(id, move |now, told| if on { now & !told } else { told & !now })
    }

    fn untold(
        &self,
        id: ToggleId,
        pick: impl Fn(u64, u64) -> u64 + Copy,
    ) -> impl Iterator<Item = Entity> {
        self.toggle(id).told.iter().flat_map(move |told| {
            self.all_chunks().flat_map(move |chunk| {
                let words = self.mask(id, chunk).iter().zip(&told.0[chunk.index()]);
                let rows =
                    ones(words.map(move |(now, told)| pick(now.load(Relaxed), told.load(Relaxed))));
                rows.map(move |row| self.chunk(chunk).entities()[row as usize])
            })
        })
    }

    /// Sets the bit of a living entity without a transfer: to load it, or to take a flip back.
    pub fn set_toggle(&mut self, id: ToggleId, Location { chunk, row }: Location, on: bool) {
        self.toggle_mut(id).set(chunk, row, on);
    }

    /// Makes the bit of a living entity count as flipped in place.
    #[cfg(feature = "serde")]
    pub fn mark_untold(&mut self, id: ToggleId, Location { chunk, row }: Location) {
        let ToggleColumn { masks, told, lent, .. } = self.toggle_mut(id);
        told.iter_mut().for_each(|told| told.set(chunk, row, !masks.get(chunk, row)));
        lent.store(1, Relaxed);
    }
}
