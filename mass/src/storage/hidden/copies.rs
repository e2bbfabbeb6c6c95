//! A copy of each value of a tracked fragment, to compare it with.
//!
//! `Clone` is user code, so a new row gets its copy when it is first compared, which is before anything
//! can write it. Until then a chunk has fewer copies than rows.

use std::ops::Range;
use std::sync::Mutex;

use super::{Leaving, of_chunk};
use crate::meta::{AnyVec, Fragment, TypeInfo};
use crate::storage::drop_queue::DropQueue;
use crate::storage::{ChunkId, FragmentReader};
use crate::unwind::{lock, lock_mut};

/// The copies of one type's values.
pub(super) trait AnyCopies: Send + Sync {
    /// Makes a list for a chunk.
    fn fit(&mut self, chunk: ChunkId);
    /// The chunk that they leave has `len` rows. Unless the type `stays`, their copies are dropped.
    fn carry(&mut self, leaving: Leaving<'_>, len: usize, stays: bool, dropped: &mut DropQueue);
    fn clear(&mut self, dropped: &mut DropQueue);
    fn shrink(&mut self, chunks: usize);
    /// Brings the copies of some rows up to date. Those whose value was different are named by a word of
    /// the chunk's mask, and their bits in it.
    fn compare(
        &self,
        values: FragmentReader<'_>,
        chunk: ChunkId,
        rows: Range<usize>,
        differ: &mut dyn FnMut(usize, u64),
    );
}

pub(super) struct Copies<T> {
    /// By chunk, and then by row. Threads compare different chunks at once.
    lists: Vec<Mutex<Vec<T>>>,
    /// Scratch space for the end of a list.
    tail: Vec<Option<T>>,
}

impl<T> Default for Copies<T> {
    fn default() -> Self {
        Self { lists: Vec::new(), tail: Vec::new() }
    }
}

fn queue_drops<T: Fragment>(copies: impl Iterator<Item = T>, dropped: &mut DropQueue) {
    let mut lost = AnyVec::new::<T>();
    copies.filter(|_| std::mem::needs_drop::<T>()).for_each(|it| lost.push(it));
    if lost.len() > 0 {
        dropped.push(lost.take_all(TypeInfo::of::<T>()));
    }
}

/// A bit for each of up to 64 pairs that differs. Going through bytes lets the comparison be vectorised.
#[inline]
fn differences<T: PartialEq>(copies: &[T], values: &[T]) -> u64 {
    /// Gathers the lowest bits of eight bytes in the highest byte.
    const GATHER: u64 = 0x0102_0408_1020_4080;
    let mut flags = [0; 64];
    for (flag, (copy, value)) in flags.iter_mut().zip(copies.iter().zip(values)) {
        *flag = u8::from(copy != value);
    }
    let bytes =
        flags.as_chunks().0.iter().map(|&it| u64::from_le_bytes(it).wrapping_mul(GATHER) >> 56);
    bytes.rev().fold(0, |bits, byte| bits << 8 | byte)
}

impl<T: Fragment + Clone + PartialEq> AnyCopies for Copies<T> {
    fn fit(&mut self, chunk: ChunkId) {
        of_chunk(&mut self.lists, chunk);
    }

    fn carry(&mut self, leaving: Leaving<'_>, len: usize, stays: bool, dropped: &mut DropQueue) {
        let Self { lists, tail } = self;
        let mut source = std::mem::take(lock_mut(of_chunk(lists, leaving.chunk)));
        let target = leaving.target.filter(|_| stays);
        let target = target.map(|(to, len, _)| (lock_mut(of_chunk(lists, to)), len));
        if source.len() < len {
            let first = source.len().min(leaving.rows.get(0) as usize);
            queue_drops(source.drain(first..), dropped);
        } else {
            let remaining = len - leaving.rows.len();
            tail.extend(source.drain(remaining..).map(Some));
            let mut take =
                |row: u32| tail[row as usize - remaining].take().expect("a row is taken once");
            // The holes are the first of the leaving rows, in their order.
            let mut holes = leaving.holes.pairs().iter();
            let copies = leaving.rows.iter().map(|row| match holes.next() {
                Some(&(_, filler)) => std::mem::replace(&mut source[row as usize], take(filler)),
                None => take(row),
            });
            match target {
                Some((target, len)) if target.len() == len => target.extend(copies),
                _ => queue_drops(copies, dropped),
            }
            tail.clear();
        }
        *lock_mut(&mut lists[leaving.chunk.index()]) = source;
    }

    fn clear(&mut self, dropped: &mut DropQueue) {
        queue_drops(self.lists.iter_mut().flat_map(|it| lock_mut(it).drain(..)), dropped);
    }

    fn shrink(&mut self, chunks: usize) {
        self.lists.truncate(chunks);
        self.lists.shrink_to_fit();
        self.lists.iter_mut().for_each(|copies| lock_mut(copies).shrink_to_fit());
        self.tail = Vec::new();
    }

    fn compare(
        &self,
        values: FragmentReader<'_>,
        chunk: ChunkId,
        rows: Range<usize>,
        differ: &mut dyn FnMut(usize, u64),
    ) {
        let Some(mut copies) = self.lists.get(chunk.index()).map(lock) else { return };
        let (values, end) = (values.column::<T>(chunk), rows.end.min(copies.len()));
        let mut start = rows.start;
        while start < end {
            let (word, own) = (start / 64, start..end.min((start | 63) + 1));
            let bits = differences(&copies[own.clone()], &values[own.clone()]) << (start % 64);
            if bits != 0 {
                differ(word, bits);
                rows_of(word, bits).for_each(|row| copies[row].clone_from(&values[row]));
            }
            start = own.end;
        }
        copies.extend_from_slice(&values[end..rows.end]);
    }
}

/// The rows whose bit is set in a word of a chunk's mask.
#[inline]
pub(super) fn rows_of(word: usize, bits: u64) -> impl Iterator<Item = usize> {
    super::toggles::ones(std::iter::once(bits)).map(move |bit| word * 64 + bit as usize)
}
