//! Delivery to a processor that runs `on` a signal.
//!
//! Each entity's signals must lie side by side, and a signal need not be `Clone`. So the log is sorted
//! in place for the run, and put back in order afterwards. That is why receivers of one type of
//! signal do not run at the same time.

use std::marker::PhantomData;
use std::sync::atomic::Ordering::Relaxed;

use super::Channels;
use crate::World;
use crate::change::WorldCell;
use crate::meta::{Signal, TypeInfo};
use crate::param::{Delivery, ReadPosition};
use crate::query::{ChunkIter, Span};
use crate::unwind::{read, write};

/// The signal that a processor runs on.
#[derive(Clone, Copy)]
pub(crate) struct Trigger {
    pub info: &'static TypeInfo,
    pub make: fn() -> Box<dyn Inbox>,
}

impl Trigger {
    pub const fn of<S: Signal>() -> Self {
        let make = || -> Box<dyn Inbox> {
            Box::new(InboxOf::<S> {
                position: None,
                sorter: Sorter::default(),
                signal: PhantomData,
            })
        };
        Self { info: TypeInfo::of::<S>(), make }
    }
}

pub(crate) trait Inbox: Send {
    #[cfg(feature = "serde")]
    fn saved(&mut self) -> Option<crate::param::SavedState<'_>>;

    fn attach(&mut self, world: &mut World);

    /// Makes the signals that wait for it count as read.
    fn skip_signals(&mut self, world: WorldCell<'_>);

    fn has_unread(&self, world: WorldCell<'_>) -> bool;

    fn shrink(&mut self);

    /// Calls `body` with the rows among `chunks` that have unread signals, and with the address of
    /// their [`Delivery`]. The signals count as read.
    fn deliver(
        &mut self,
        world: WorldCell<'_>,
        chunks: &ChunkIter<'_>,
        body: &mut dyn FnMut(&[Span], *mut u8),
    );
}

struct InboxOf<S> {
    position: Option<ReadPosition>,
    sorter: Sorter,
    signal: PhantomData<fn(S) -> S>,
}

/// The part of a delivery that does not depend on the type of signal. It keeps its memory.
#[derive(Default)]
struct Sorter {
    /// For each signal to deliver: the entry and the row of its target, and its position among the
    /// unread ones.
    order: Vec<(u64, usize)>,
    /// Swapping the nth unread signal with the one at `swaps[nth]`, in turn, sorts them.
    swaps: Vec<usize>,
    spans: Vec<Span>,
    bounds: Vec<usize>,
}

impl Sorter {
    fn sort(&mut self, targets: &[Option<crate::Entity>], chunks: &ChunkIter<'_>) {
        self.order.clear();
        for (at, target) in targets.iter().enumerate() {
            if let Some((span, _)) = target.and_then(|target| chunks.find(target)) {
                self.order.push((u64::from(span.entry) << 32 | u64::from(span.start), at));
            }
        }
        self.order.sort_unstable();

        self.spans.clear();
        self.bounds.clear();
        self.bounds.push(0);
        for (nth, signals) in self.order.chunk_by(|a, b| a.0 == b.0).enumerate() {
            let (entry, row) = ((signals[0].0 >> 32) as u32, signals[0].0 as u32);
            match self.spans.last_mut() {
                Some(last) if (last.entry, last.end) == (entry, row) => last.end += 1,
                _ => {
                    let nth = (nth as u32).wrapping_sub(row);
                    self.spans.push(Span { entry, start: row, end: row + 1, nth });
                }
            }
            self.bounds.push(self.bounds[nth] + signals.len());
        }

        chunks.put_in_order(&mut self.spans);
        self.swaps.clear();
        for &(_, mut at) in &self.order {
            // An earlier swap may have moved the signal away. Each swap moves one, so over the whole
            // loop no more are followed than there are signals.
            while let Some(&moved_to) = self.swaps.get(at) {
                at = moved_to;
            }
            self.swaps.push(at);
        }
    }
}

/// Signals that are sorted until it is dropped.
struct Sorted<'a, S> {
    values: &'a mut [S],
    swaps: &'a [usize],
}

impl<'a, S> Sorted<'a, S> {
    fn new(values: &'a mut [S], swaps: &'a [usize]) -> Self {
        swaps.iter().enumerate().for_each(|(nth, &other)| values.swap(nth, other));
        Self { values, swaps }
    }
}

impl<S> Drop for Sorted<'_, S> {
    fn drop(&mut self) {
        self.swaps.iter().enumerate().rev().for_each(|(nth, &other)| self.values.swap(nth, other));
    }
}

impl<S: Signal> Inbox for InboxOf<S> {
    #[cfg(feature = "serde")]
    fn saved(&mut self) -> Option<crate::param::SavedState<'_>> {
        Some(crate::param::SavedState::Position(TypeInfo::of::<S>(), self.position.as_ref()?))
    }

    fn attach(&mut self, world: &mut World) {
        self.position = Some(Channels::open::<S>(world).subscribe(false));
    }

    fn skip_signals(&mut self, world: WorldCell<'_>) {
        read(Channels::log::<S>(world)).unread(self.position.as_ref().expect("it is attached"));
    }

    fn has_unread(&self, world: WorldCell<'_>) -> bool {
        let sent = read(Channels::log::<S>(world)).sent();
        self.position.as_ref().is_some_and(|position| position.load(Relaxed) < sent)
    }

    fn shrink(&mut self) {
        self.sorter = Sorter::default();
    }

    fn deliver(
        &mut self,
        world: WorldCell<'_>,
        chunks: &ChunkIter<'_>,
        body: &mut dyn FnMut(&[Span], *mut u8),
    ) {
        let log = &mut *write(Channels::log::<S>(world));
        let unread = log.unread(self.position.as_ref().expect("it is attached"));
        self.sorter.sort(&log.targets[unread.clone()], chunks);
        let sorted = Sorted::new(&mut log.values[unread], &self.sorter.swaps);
        let mut delivery = Delivery { values: &*sorted.values, bounds: &self.sorter.bounds };
        body(&self.sorter.spans, (&raw mut delivery).cast());
    }
}
