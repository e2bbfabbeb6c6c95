//! Joining buffers, such as the lanes that the tasks of a parallel loop have filled.
#![allow(unsafe_code)]

use crossbeam_utils::CachePadded;

use super::Commands;
use super::buffer::{Addressee, RecordedStep, Stretch};
use crate::Entity;
use crate::copier::{Copier, CopyStep};
use crate::query::WorkerState;
use crate::workers::Workers;

/// Buffers with fewer bytes than this are joined before a thread could help.
const WORTH_SHARING_BYTES: usize = 256 << 10;

/// Moves the handles of `from` to the end of `to`, with the copy left to the copier if there is one.
///
/// # Safety
/// With a copier, as [`AnyVec::append_later`](crate::meta::AnyVec::append_later).
unsafe fn append_handles(
    to: &mut Vec<Entity>,
    from: &mut Vec<Entity>,
    copier: Option<&mut Copier>,
) {
    let Some(copier) = copier else { return to.append(from) };
    if from.len() > to.capacity() - to.len() {
        copier.finish();
        to.reserve(from.len());
    }
    let (end, len) = (to.as_mut_ptr().wrapping_add(to.len()), size_of_val(&from[..]));
    // SAFETY: there is room, and the list only grows, and so moves, once the copier has finished. The
    // handles are there before anything reads them.
    unsafe {
        copier.note(CopyStep::Bytes { from: from.as_ptr().cast(), to: end.cast(), len });
        to.set_len(to.len() + from.len());
        from.set_len(0);
    }
}

impl Commands {
    /// Moves the commands of `other` behind these, as if they had been recorded here.
    pub fn append(&mut self, other: &mut Self) {
        other.check_whole();
        for part in &mut other.earlier[..std::mem::take(&mut other.barriers)] {
            self.append_last_part(part);
            self.barrier();
        }
        self.append_last_part(other);
        other.clear();
    }

    /// Appends each in turn. Once they have had many bytes, the workers copy those of the others.
    pub(crate) fn append_all(
        &mut self,
        others: &mut dyn Iterator<Item = &mut Self>,
        workers: &Workers,
    ) {
        let (mut others, mut bytes) = (others.peekable(), 0);
        while let Some(other) = others.next_if(|other| {
            bytes += other.bytes();
            bytes < WORTH_SHARING_BYTES || workers.threads() == 1
        }) {
            self.append(other);
        }
        if others.peek().is_none() {
            return;
        }
        let mut copier = self.copier.take().unwrap_or_default();
        Copier::share(&mut *copier, |it| it, workers, &mut |copier, call_helpers| {
            for other in others.by_ref() {
                if other.barriers > 0 || other.open_lanes > 0 {
                    copier.finish();
                    self.append(other);
                } else {
                    // SAFETY: each buffer comes once and outlives the call. Nothing but such appends
                    // touches this one until the copier has finished.
                    unsafe { self.join_last_part(other, Some(copier)) };
                    call_helpers(copier);
                }
            }
        });
        self.copier = Some(copier);
    }

    fn bytes(&self) -> usize {
        let queues = self.used.iter().map(|&at| &self.queues[at]);
        let bytes = queues.map(|it| size_of_val(&it.targets[..]) + it.payloads.bytes());
        size_of_val(&self.despawns[..]) + bytes.sum::<usize>()
    }

    /// Moves what `other` has recorded since its last barrier.
    pub(super) fn append_last_part(&mut self, other: &mut Self) {
        // SAFETY: there is no copier.
        unsafe { self.join_last_part(other, None) };
    }

    /// # Safety
    /// With a copier, as [`AnyVec::append_later`](crate::meta::AnyVec::append_later) for the lists of both.
    unsafe fn join_last_part(&mut self, other: &mut Self, mut copier: Option<&mut Copier>) {
        let (despawns, mut steps) = (self.despawns.len(), other.steps.drain(..).peekable());
        for nth in 0..=other.stretches.len() {
            while let Some(step) = steps.next_if(|step| step.stretches == nth) {
                let (stretches, despawns) = (self.stretches.len(), despawns + step.despawns);
                self.steps.push(RecordedStep { stretches, despawns, ..step });
            }
            if let Some(stretch) = other.stretches.get(nth) {
                let queue = self.place_of(other.queues[stretch.queue].spec);
                let start = self.queues[queue].targets.len() + stretch.start;
                self.start_stretch(Stretch { queue, start });
            }
        }
        // SAFETY: these are the lists of the two buffers, and each copy has places of its own.
        unsafe {
            for at in other.used.drain(..) {
                let from = &mut other.queues[at];
                let to = self.queue(from.spec);
                append_handles(&mut to.targets, &mut from.targets, copier.as_deref_mut());
                match &mut copier {
                    Some(copier) => to.payloads.append_later(&mut from.payloads, copier),
                    None => to.payloads.append(&mut from.payloads),
                }
                let later =
                    |it: Addressee| Addressee { despawns: it.despawns + despawns as u32, ..it };
                to.addressees.extend(from.addressees.drain(..).map(later));
                from.used = false;
            }
            append_handles(&mut self.despawns, &mut other.despawns, copier.as_deref_mut());
        }
        copier.into_iter().for_each(Copier::cut);
        other.stretches.clear();
        (self.last_edit, other.last_edit) = ((0, 0), (0, 0));
    }
}

// SAFETY: each task has a buffer of its own. A task can replace the buffer that it is given, so the
// one that owns the lanes is only given to a task that is alone.
unsafe impl WorkerState for &mut Commands {
    type Item<'a> = &'a mut Commands;
    type Lanes = *mut Commands;

    fn __open(&mut self, tasks: usize, _: usize) -> *mut Commands {
        self.discard_lanes().resume();
        self.nesting += 1;
        if tasks <= 1 {
            return &raw mut **self;
        }
        self.lanes.resize_with(tasks.max(self.lanes.len()), CachePadded::default);
        self.lanes.iter_mut().for_each(|lane| lane.nesting = 1);
        self.open_lanes = tasks;
        let start = self.lanes.as_mut_ptr();
        let inner = std::ptr::from_ref::<Commands>(&self.lanes[0]).addr();
        start.cast::<Commands>().with_addr(inner)
    }

    #[inline(always)]
    unsafe fn __lane<'a>(lanes: *mut Commands, task: usize, _: usize) -> Self::Item<'a> {
        // SAFETY: there is a lane for each task, that far apart, and this one's is not in use.
        unsafe { &mut *lanes.byte_add(task * size_of::<CachePadded<Commands>>()) }
    }

    fn __close(&mut self, workers: &Workers) {
        let mut lanes = std::mem::take(&mut self.lanes);
        let open = &mut lanes[..std::mem::take(&mut self.open_lanes)];
        open.iter_mut().for_each(|lane| lane.nesting = 0);
        self.append_all(&mut open.iter_mut().map(|lane| &mut **lane), workers);
        self.nesting = self.nesting.saturating_sub(1);
        self.lanes = lanes;
    }
}
