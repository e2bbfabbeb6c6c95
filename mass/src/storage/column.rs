//! One column of a chunk that is borrowed exclusively: copying, replacing, taking out and stamping.
//!
//! Every call checks types and bounds. What it cannot check is which rows count as live, so the
//! calls that move a live value out are `unsafe`. Writing the spare rows past the chunk's end is safe,
//! since nothing reads those until a commit counts them in.
#![allow(unsafe_code)]

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::drop_queue::DropQueue;
use super::rows::RowsRepr;
use super::{Chunk, Rows, Tick};
use crate::copier::{CopyStep, copy_value};
use crate::meta::{Kind, Moved, Source, TypeInfo};

/// The holes that leaving rows make in a chunk, each with the row from its end that will fill it.
#[derive(Clone, Copy)]
pub(super) struct Holes<'a> {
    /// Pairs of a hole and its filler. The hole lies below the filler, and that below `len`.
    pairs: &'a [(u32, u32)],
    len: usize,
}

/// Keeps the memory of [`Holes`] from one transfer to the next.
#[derive(Default)]
pub(super) struct HoleScratch {
    one: [(u32, u32); 1],
    many: Vec<(u32, u32)>,
}

impl<'a> Holes<'a> {
    /// The holes that `rows` leave in a chunk of `len` rows.
    #[inline(always)]
    pub fn new(rows: Rows<'_>, len: usize, scratch: &'a mut HoleScratch) -> Self {
        assert!(rows.len() > 0 && rows.end() <= len as u64, "the rows are not in the chunk");
        let remaining = (len - rows.len()) as u32;
        let pairs = if rows.get(0) >= remaining {
            &[][..]
        } else if rows.len() == 1 {
            scratch.one = [(rows.get(0), remaining)];
            &scratch.one
        } else {
            pair_holes(rows, remaining, len as u32, &mut scratch.many);
            &scratch.many[..]
        };
        Self { pairs, len }
    }

    #[inline(always)]
    pub fn pairs(self) -> &'a [(u32, u32)] {
        self.pairs
    }
}

/// Pairs each of `rows` below `remaining` with a row from `remaining..len` that is not among them.
fn pair_holes(rows: Rows<'_>, remaining: u32, len: u32, pairs: &mut Vec<(u32, u32)>) {
    pairs.clear();
    pairs.reserve(len as usize / 2);
    let mut leaving = rows.iter().take_while(|&row| row < remaining).count();
    for row in remaining..len {
        if leaving < rows.len() && rows.get(leaving) == row {
            leaving += 1;
        } else {
            pairs.push((rows.get(pairs.len()), row));
        }
    }
}

pub(super) struct Column<'c> {
    start: *mut u8,
    info: &'static TypeInfo,
    /// The bytes of one row; zero unless it is a fragment's.
    stride: usize,
    len: usize,
    capacity: usize,
    version: &'c AtomicU64,
}

impl Chunk {
    #[inline(always)]
    pub(super) fn column(&mut self, at: usize) -> Column<'_> {
        let layout = &self.columns()[at];
        Column {
            start: self.start().wrapping_add(layout.offset),
            info: layout.info,
            stride: layout.stride,
            len: self.len(),
            capacity: self.capacity(),
            version: &self.versions()[at],
        }
    }
}

impl Column<'_> {
    /// Notes that the column was written at `tick`.
    #[inline(always)]
    pub fn stamp(&mut self, tick: Tick) {
        self.version.store(tick, Relaxed);
    }

    /// Makes the column count as written no earlier than the one that rows have come from.
    #[inline(always)]
    pub fn inherit_version(&mut self, source: &Column<'_>) {
        self.stamp(self.version.load(Relaxed).max(source.version.load(Relaxed)));
    }

    #[inline(always)]
    fn check_type(&self, info: &TypeInfo) {
        assert!(std::ptr::eq(self.info, info) || self.info == info, "the column has another type");
    }

    /// Where `count` spare rows start, the first of them `skip` rows past the chunk's end.
    #[inline(always)]
    pub fn spare(&mut self, skip: usize, count: usize) -> *mut u8 {
        let room = self.capacity - self.len;
        assert!(skip <= room && count <= room - skip, "the chunk has no room");
        self.start.wrapping_add((self.len + skip) * self.stride)
    }

    /// Inherits the version of `source`, and returns the step that copies its `rows` to the first spare
    /// rows.
    #[inline(always)]
    pub fn step_from(&mut self, source: &Column<'_>, rows: Rows<'_>) -> CopyStep {
        self.check_type(source.info);
        assert!(rows.end() <= source.len as u64, "the rows are not in the chunk");
        self.inherit_version(source);
        let (from, to, size) = (source.start.cast_const(), self.spare(0, rows.len()), self.stride);
        match rows.repr() {
            RowsRepr::Range { start, len } => CopyStep::Bytes {
                from: from.wrapping_add(start as usize * size),
                to,
                len: len as usize * size,
            },
            RowsRepr::List(_) => CopyStep::Gather { from, to, size },
        }
    }

    /// Makes that step.
    #[inline(always)]
    pub fn copy_from(&mut self, source: &Column<'_>, rows: Rows<'_>) {
        // SAFETY: both columns have one type, and so one stride. The rows are in the source and fit
        // into the spare rows, and two exclusive borrows cannot overlap.
        unsafe { self.step_from(source, rows).make(rows.listed(), &[]) };
    }

    /// Moves fragments into the spare rows, from `skip` rows past the chunk's end on.
    #[inline(always)]
    pub fn write_spare(&mut self, skip: usize, values: Moved<'_>) {
        self.check_type(values.info());
        let (to, bytes) = (self.spare(skip, values.len()), values.len() * self.stride);
        // SAFETY: the spare rows have room for these values, which lie outside this column since it
        // is borrowed exclusively.
        unsafe { copy_value(values.into_raw(), to, bytes) };
    }

    /// Makes `count` fragments in the first spare rows. Runs user code, and after a panic none is left.
    pub fn make_spare(&mut self, source: Source<'_>, count: usize) {
        self.check_type(source.info());
        assert!(self.info.kind == Kind::Fragment);
        let to = self.spare(0, count);
        // SAFETY: the spare rows of a fragment's column are aligned room for that many values.
        unsafe { source.write(to, count) };
    }

    /// Overwrites the fragment of a row, or a chunk fragment whatever the row. The old value goes to
    /// the drop queue.
    ///
    /// # Safety
    /// There is an old value that the column owns: the row is live, or has just been copied in.
    #[inline(always)]
    pub unsafe fn replace(&mut self, row: usize, value: Moved<'_>, dropped: &mut DropQueue) {
        self.check_type(value.info());
        assert!(row < self.capacity && value.len() == 1 && !self.info.kind.is_shared());
        // SAFETY: the place holds a value, and is refilled with one of the same type at once.
        unsafe {
            let place = self.start.add(row * self.stride);
            dropped.push(Moved::new(self.info, place, 1));
            copy_value(value.into_raw(), place, self.info.size());
        }
    }

    /// Gives a chunk that no partition lists yet its chunk fragment.
    pub fn init_chunk_value(&mut self, value: Moved<'_>) {
        self.check_type(value.info());
        assert!(self.info.kind == Kind::ChunkFragment && value.len() == 1);
        // SAFETY: the column is room for one value of this type. One that was there is only leaked.
        unsafe { copy_value(value.into_raw(), self.start, self.info.size()) };
    }

    /// As [`init_chunk_value`](Self::init_chunk_value), with the default. Runs user code.
    pub fn init_chunk_default(&mut self) {
        assert!(self.info.kind == Kind::ChunkFragment);
        // SAFETY: a chunk fragment's column is aligned room for one value.
        unsafe { Source::Default(self.info).write(self.start, 1) };
    }

    /// Sends the fragments of `rows` to `sink`, one by one.
    ///
    /// # Safety
    /// The rows are overwritten or counted out before anything else uses the chunk.
    #[inline(always)]
    pub unsafe fn take_rows(&mut self, rows: Rows<'_>, mut sink: impl FnMut(Moved<'_>)) {
        assert!(self.info.kind == Kind::Fragment && rows.end() <= self.len as u64);
        for row in rows.iter().map(|row| row as usize) {
            // SAFETY: the row is live, comes up once, and is not read again.
            sink(unsafe { Moved::new(self.info, self.start.add(row * self.stride), 1) });
        }
    }

    /// The step that copies each filler into its hole. `Holes` pairs two different rows below the
    /// chunk's length. Afterwards two rows own each of those values, until the fillers are counted out.
    #[inline(always)]
    pub fn filling_step(&mut self, holes: Holes<'_>) -> CopyStep {
        assert!(holes.len == self.len, "the holes are another chunk's");
        CopyStep::Fill { start: self.start, size: self.stride }
    }

    /// Gives up all live values: the fragments, or the one chunk fragment.
    ///
    /// # Safety
    /// They are initialised, and the chunk's block is given up before anything else uses the chunk.
    pub unsafe fn take_all(&mut self) -> Moved<'_> {
        let count = match self.info.kind {
            Kind::Fragment => self.len,
            Kind::ChunkFragment => 1,
            _ => 0,
        };
        // SAFETY: that many values of the column's type start there, and nothing reads them again.
        unsafe { Moved::new(self.info, self.start, count) }
    }

    /// Takes back fragments from the first spare rows.
    ///
    /// # Safety
    /// That many have been written there, and they will not be counted in.
    pub unsafe fn take_spare(&mut self, count: usize) -> Moved<'_> {
        // SAFETY: the values are live, and nothing else knows of them.
        unsafe { Moved::new(self.info, self.spare(0, count), count) }
    }
}
