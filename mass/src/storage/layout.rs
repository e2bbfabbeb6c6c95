//! How a chunk's bytes are divided: the handles, the change versions, then each column.
//!
//! A table is the layout of every archetype with the same non-tag types and chunk size, so a
//! change of tags can hand a chunk to another archetype as it is.

use std::alloc::Layout;
use std::cmp::Reverse;
use std::sync::Arc;

use super::ElementId;
use super::pool::{BinId, Pool, SLAB_SLACK};
use super::slots::MAX_ROWS;
use crate::Entity;
use crate::meta::{Kind, TypeInfo};

pub(crate) const DEFAULT_CHUNK_BYTES: usize = 128 << 10;
pub(crate) const CHUNK_BYTES: std::ops::RangeInclusive<usize> = 256..=16 << 20;
const COLUMN_ALIGN: usize = 64;

#[derive(Clone, Copy)]
pub(crate) struct ColumnType {
    pub element: ElementId,
    pub info: &'static TypeInfo,
}

/// Where a column lies in the chunks of one size class.
pub(crate) struct ColumnLayout {
    pub offset: usize,
    /// The bytes of one row; zero unless it is a fragment's.
    pub stride: usize,
    pub info: &'static TypeInfo,
}

/// One of the sizes that a chunk grows through.
pub(crate) struct SizeClass {
    pub capacity: u32,
    pub(super) bin: BinId,
    /// Its position among its table's classes.
    pub(super) index: u8,
    /// That of a chunk's block.
    pub(super) layout: Layout,
    pub(super) columns: Arc<[ColumnLayout]>,
}

pub(crate) struct Table {
    /// Fragments, then chunk fragments, then shared fragments, which have a version but no bytes.
    pub columns: Box<[ColumnType]>,
    pub fragments: usize,
    /// Where the shared fragments start in `columns`.
    pub first_shared: usize,
    /// The fragment columns whose values need a drop.
    pub(super) droppable: Box<[usize]>,
    /// Every fragment column.
    pub(super) all_fragments: Box<[usize]>,
    /// In order of capacity, and never empty.
    pub classes: Box<[SizeClass]>,
    pub full: u32,
}

impl Table {
    pub(super) fn new(mut columns: Vec<ColumnType>, chunk_bytes: usize, pool: &mut Pool) -> Self {
        let rank = |column: &ColumnType| match column.info.kind {
            Kind::Fragment => 0,
            Kind::ChunkFragment => 1,
            _ => 2,
        };
        // How many rows fit must not depend on the order in which a world has registered the types.
        columns.sort_by_key(|it| (rank(it), Reverse(it.info.align()), it.info.size()));
        let stored = || columns.iter().filter(|column| rank(column) < 2);
        let align = stored().map(|column| column.info.align()).fold(COLUMN_ALIGN, usize::max);
        let mut class = |index: usize, capacity: usize, bytes: usize| {
            let layout = Layout::from_size_align(bytes, align).expect("a chunk fits in memory");
            let mut placed = Vec::with_capacity(columns.len());
            place(&columns, capacity, |column| placed.push(column));
            SizeClass {
                capacity: capacity as u32,
                bin: pool.bin(layout),
                index: index as u8,
                layout,
                columns: placed.into(),
            }
        };

        let mut classes: Vec<SizeClass> = Vec::new();
        for bytes in sizes(chunk_bytes) {
            let slack = if bytes == DEFAULT_CHUNK_BYTES { SLAB_SLACK } else { 0 };
            let capacity = rows_that_fit(&columns, bytes - slack);
            if capacity > classes.last().map_or(0, |last| last.capacity as usize) {
                classes.push(class(classes.len(), capacity, bytes));
            }
        }
        if classes.is_empty() {
            classes.push(class(0, 1, place(&columns, 1, |_| ()) + SLAB_SLACK));
        }
        let fragments = columns.iter().filter(|column| rank(column) == 0).count();
        Self {
            fragments,
            droppable: (0..fragments).filter(|&at| columns[at].info.needs_drop()).collect(),
            all_fragments: (0..fragments).collect(),
            first_shared: stored().count(),
            full: classes[classes.len() - 1].capacity,
            classes: classes.into(),
            columns: columns.into(),
        }
    }

    /// The smallest class that holds `rows`, or else the largest.
    pub(super) fn class_for(&self, rows: usize) -> usize {
        let too_small = self.classes.partition_point(|class| (class.capacity as usize) < rows);
        too_small.min(self.classes.len() - 1)
    }

    /// The bytes that each entity takes in a chunk, its handle included.
    pub fn row_bytes(&self) -> usize {
        row_bytes(&self.columns)
    }
}

/// Two sizes to each doubling, so that a chunk that is still growing is at least two thirds full.
fn sizes(largest: usize) -> impl Iterator<Item = usize> {
    let steps = (8..).flat_map(|power| [1 << power, 3 << (power - 1)]);
    steps.take_while(move |&bytes| bytes < largest).chain([largest])
}

fn row_bytes(columns: &[ColumnType]) -> usize {
    let fragments = columns.iter().filter(|column| column.info.kind == Kind::Fragment);
    size_of::<Entity>() + fragments.map(|column| column.info.size()).sum::<usize>()
}

fn rows_that_fit(columns: &[ColumnType], bytes: usize) -> usize {
    let (mut fits, mut too_many) = (0, (bytes / row_bytes(columns)).min(MAX_ROWS) + 1);
    while too_many - fits > 1 {
        let rows = (fits + too_many) / 2;
        if place(columns, rows, |_| ()) <= bytes {
            fits = rows;
        } else {
            too_many = rows;
        }
    }
    fits
}

/// Reports where each column lies in a chunk of `rows` rows, and returns the chunk's size.
fn place(columns: &[ColumnType], rows: usize, mut placed: impl FnMut(ColumnLayout)) -> usize {
    let mut end = rows * size_of::<Entity>() + columns.len() * size_of::<u64>();
    for &ColumnType { info, .. } in columns {
        let (align, bytes) = match info.kind {
            Kind::Fragment => (info.align().max(COLUMN_ALIGN), info.size() * rows),
            Kind::ChunkFragment => (info.align(), info.size()),
            _ => (1, 0),
        };
        end = end.next_multiple_of(align);
        let stride = if info.kind == Kind::Fragment { info.size() } else { 0 };
        placed(ColumnLayout { offset: end, stride, info });
        end += bytes;
    }
    end
}
