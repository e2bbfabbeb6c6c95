//! A copy of everything that agents avoid, sorted by place on all threads.
//!
//! The sort has two levels, so that each job works within its cache however large the crowd is. A part,
//! which is a few chunks, orders its own bodies by band, which is a range of buckets. Each band then takes
//! its run from every part, and sorts those into columns. The terms go back the same way. Bodies of one
//! bucket keep the order of their rows, so the threads never show in the result.

use std::ops::Range;

use glam::Vec2;
use mass::Threads;
use mass::prelude::*;

use super::layout::Layout;
use super::pair::{AvoidanceTerms, Senses};
use super::{AvoidanceLayers, search};

const MOST_BANDS: usize = 256;

/// A band has about this many bodies, until there are [`MOST_BANDS`].
const BAND: usize = 1024;

/// The search loads this many bodies at a time, so each column has as many spare values at its end.
pub(super) const WIDTH: usize = 8;

/// What the bodies of one chunk have in common.
#[derive(Clone, Copy, Default)]
pub(super) struct Profile {
    /// Whether they need their terms in this frame.
    pub is_avoiding: bool,
    pub senses: Senses,
    pub weight: f32,
    /// The layer that they are on, and those that they walk through. An obstacle is on none, and every
    /// agent avoids it as its equal.
    pub layer: AvoidanceLayers,
    pub ignores: AvoidanceLayers,
}

/// An agent or an obstacle.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub(super) struct Entry {
    /// The x and y of its position, and of its velocity.
    pub motion: [f32; 4],
    pub radius: f32,
    pub height: f32,
    /// The velocity that it would like.
    pub wanted: Vec2,
    pub profile: u32,
    /// Its bucket's key. Once it is sorted, its position in its band as the parts gave that.
    pub key: u32,
}

/// The bodies in the order of their buckets.
#[derive(Default)]
pub(super) struct Sorted {
    pub entries: Vec<Entry>,
    /// Their x and y again, for loading many at once.
    pub places: [Vec<f32>; 2],
    /// Where each bucket starts, and where the last one ends.
    pub starts: Vec<u32>,
}

/// What the search finds for an agent.
#[derive(Clone, Copy, Default)]
pub(super) struct Sensed {
    pub terms: AvoidanceTerms,
    /// The pressure of large bodies, which is felt from further off.
    pub rim: Vec2,
}

#[derive(Clone)]
pub(super) struct Part {
    pub chunks: Range<usize>,
    first_row: usize,
    rows: usize,
    /// Where its run of each band ends among its entries.
    ends: [u32; MOST_BANDS],
    /// What to add to a position in each run, for that body's position among the sensed.
    shifts: [u32; MOST_BANDS],
}

/// Every agent and obstacle. It is filled anew in each frame before it is read, so snapshots need not
/// hold it.
#[derive(Subsystem, Default)]
#[mass(thread_safe_read)]
pub(super) struct Bodies {
    pub layout: Layout,
    pub profiles: Vec<Profile>,
    pub parts: Vec<Part>,
    /// A key's band is the key without this many of its low bits.
    band_bits: u32,
    /// How many bodies each band has.
    bands: Vec<usize>,
    entries: Vec<Entry>,
    /// For each row, its band in the top byte and its position among its part's entries.
    tickets: Vec<u32>,
    sorted: Sorted,
    sensed: Vec<Sensed>,
}

/// A part's share of the lists, for it to fill.
pub(super) struct Filling<'a> {
    pub part: &'a mut Part,
    pub layout: &'a Layout,
    band_bits: u32,
    entries: &'a mut [Entry],
    /// The keys of its rows, until those are placed.
    pub keys: &'a mut [u32],
}

impl Filling<'_> {
    /// Call it once all keys are set, and before the first [`place`](Self::place).
    #[inline(always)]
    pub fn count(&mut self) {
        let ends = &mut self.part.ends;
        self.keys.iter().for_each(|key| ends[(key >> self.band_bits) as usize % MOST_BANDS] += 1);
        counts_to_starts(ends, 0);
    }

    #[inline(always)]
    pub fn place(&mut self, row: usize, entry: Entry) {
        let key = self.keys[row];
        let band = (key >> self.band_bits) % MOST_BANDS as u32;
        let next = &mut self.part.ends[band as usize];
        self.entries[*next as usize] = Entry { key, ..entry };
        self.keys[row] = band << 24 | *next;
        *next += 1;
    }
}

#[inline(always)]
fn counts_to_starts(counts: &mut [u32], mut start: u32) {
    for count in counts {
        start += std::mem::replace(count, start);
    }
}

/// Takes the next job's share off a list.
pub(super) fn cut<'a, T>(rest: &mut &'a mut [T], len: usize) -> &'a mut [T] {
    rest.split_off_mut(..len).expect("the lists were sized for all jobs")
}

impl Part {
    #[inline(always)]
    fn run<'a>(&self, band: usize, entries: &'a [Entry]) -> &'a [Entry] {
        let start = if band > 0 { self.ends[band - 1] } else { 0 };
        &entries[self.first_row..][start as usize..self.ends[band] as usize]
    }
}

impl Bodies {
    /// Begins a frame with chunks of those lengths.
    pub fn begin(&mut self, chunks: impl Iterator<Item = (usize, Profile)>) {
        self.profiles.clear();
        self.parts.clear();
        let (mut count, least) = (0, (self.entries.len() / 64).clamp(256, 4 * BAND));
        for (nth, (rows, profile)) in chunks.enumerate() {
            if self.parts.last().is_none_or(|it| it.rows >= least) {
                let (ends, shifts) = ([0; _], [0; _]);
                self.parts.push(Part { chunks: nth..nth, first_row: count, rows: 0, ends, shifts });
            }
            let part = self.parts.last_mut().expect("there is one by now");
            (part.chunks.end, part.rows, count) = (nth + 1, part.rows + rows, count + rows);
            self.profiles.push(profile);
        }
        let (keys, bands) =
            (self.layout.keys as usize + 1, count.div_ceil(BAND).clamp(1, MOST_BANDS));
        self.band_bits = keys.div_ceil(bands).next_power_of_two().ilog2();
        self.bands.clear();
        self.bands.reserve(MOST_BANDS);
        self.bands.resize(keys.div_ceil(1 << self.band_bits), 0);

        let Sorted { entries, places, starts } = &mut self.sorted;
        entries.resize(count, Entry::default());
        places.iter_mut().for_each(|column| column.resize(count + WIDTH, 0.0));
        starts.reserve((self.layout.most_keys + 1).saturating_sub(starts.len()));
        starts.resize(keys, 0);
        self.entries.resize(count, Entry::default());
        self.tickets.resize(count, 0);
        self.sensed.resize(count, Sensed::default());
    }

    pub fn fillings(&mut self) -> impl Iterator<Item = Filling<'_>> + Send {
        let (layout, band_bits) = (&self.layout, self.band_bits);
        let (mut entries, mut tickets) = (&mut self.entries[..], &mut self.tickets[..]);
        self.parts.iter_mut().map(move |part| {
            let (entries, keys) = (cut(&mut entries, part.rows), cut(&mut tickets, part.rows));
            Filling { part, layout, band_bits, entries, keys }
        })
    }

    /// Sorts what the parts were filled with, and finds the terms of each agent.
    pub fn search(&mut self, threads: Threads<'_>) {
        self.count_bands();
        self.sort(threads);
        let Self { layout, profiles, bands, sorted, sensed, .. } = self;
        let scene = search::Scene { layout, profiles, sorted };
        let (mut first, mut rest) = (0, &mut sensed[..]);
        let jobs = bands.iter().map(|&len| {
            first += len;
            (first - len, cut(&mut rest, len))
        });
        threads.for_each(
            jobs,
            #[inline(always)]
            |(first, sensed)| scene.sense(first, sensed),
        );
    }

    fn count_bands(&mut self) {
        let mut next = 0_u32;
        for (band, len) in self.bands.iter_mut().enumerate() {
            for part in &mut self.parts {
                let count = part.run(band, &self.entries).len();
                next += count as u32;
                part.shifts[band] = next.wrapping_sub(part.ends[band]);
                *len += count;
            }
        }
    }

    fn sort(&mut self, threads: Threads<'_>) {
        let Self {
            parts,
            entries,
            bands,
            band_bits,
            sorted: Sorted { entries: sorted, places: [x, y], starts },
            ..
        } = self;
        let (mut sorted, mut x, mut y, mut next) = (&mut sorted[..], &mut x[..], &mut y[..], 0);
        let jobs = starts.chunks_mut(1 << *band_bits).zip(&*bands).map(|(starts, &len)| {
            next += len as u32;
            (next - len as u32, starts, cut(&mut sorted, len), cut(&mut x, len), cut(&mut y, len))
        });
        let mask = (1 << *band_bits) - 1;
        threads.for_each(jobs.enumerate(), |(band, (first, starts, sorted, x, y))| {
            starts.fill(0);
            for part in &*parts {
                for entry in part.run(band, entries) {
                    starts[(entry.key & mask) as usize] += 1;
                }
            }
            // Each start is first its bucket's end, and is counted down as the bucket fills from the back.
            let mut end = first;
            for start in &mut *starts {
                end += *start;
                *start = end;
            }
            let mut key = sorted.len() as u32;
            for part in parts.iter().rev() {
                for entry in part.run(band, entries).iter().rev() {
                    let start = &mut starts[(entry.key & mask) as usize];
                    (*start, key) = (*start - 1, key - 1);
                    let slot = (*start - first) as usize;
                    (sorted[slot], x[slot], y[slot]) =
                        (Entry { key, ..*entry }, entry.motion[0], entry.motion[1]);
                }
            }
        });
    }

    /// What the search has found for some rows of a part.
    #[inline(always)]
    pub fn read(&self, part: &Part, first_row: usize, into: &mut [Sensed]) {
        for (into, ticket) in into.iter_mut().zip(&self.tickets[part.first_row + first_row..]) {
            let position = (ticket & 0xff_ffff).wrapping_add(part.shifts[(ticket >> 24) as usize]);
            *into = self.sensed[position as usize];
        }
    }
}
