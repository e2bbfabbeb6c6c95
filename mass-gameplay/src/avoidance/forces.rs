//! The processors: one finds where the bodies are, and one sorts them and adds to each agent's force.

use mass::Threads;
use mass::prelude::*;

use super::bodies::{Bodies, cut};
use super::chunk::{BodyChunk, Chunk, SeenData, Steered};
use super::drawing::ForceSketch;
use super::layout::Layout;
use super::{AvoidanceTrait, Obstacle};
use crate::recycling::recycled;
use crate::{Avoidance, Navigation, Walls};

type AnyBody = AnyOf<(AvoidanceTrait, Obstacle)>;

/// The memory of the lists of chunks, which are empty between frames.
#[derive(Subsystem, Default)]
#[mass(thread_safe_read)]
pub(super) struct ChunkLists {
    seen: Vec<BodyChunk<'static>>,
    chunks: Vec<Chunk<'static>>,
}

/// This is not in the group `Avoidance`, so that it can run beside steering.
#[processor(manual, after = Navigation)]
pub(super) fn gather_bodies(
    all: Query<SeenData, AnyBody>,
    bodies: &mut Bodies,
    lists: &mut ChunkLists,
    threads: Threads,
) {
    let mut chunks: Vec<BodyChunk<'_>> = std::mem::take(&mut lists.seen);
    chunks.extend(all.iter().filter_map(BodyChunk::of));
    bodies.layout = Layout::of(
        chunks.iter().map(|it| (it.transforms, it.radii, it.sight, it.weight() != 1.0)),
        threads,
    );
    lists.seen = recycled(chunks);
}

#[processor(manual, group = Avoidance, after = gather_bodies)]
pub(super) fn avoid(
    mut all: Query<(SeenData, Steered), AnyBody>,
    (bodies, lists): (&mut Bodies, &mut ChunkLists),
    walls: &Walls,
    time: &Time,
    threads: Threads,
    draw: DebugDraw,
) {
    let (mut chunks, mut sketch): (Vec<Chunk<'_>>, _) =
        (std::mem::take(&mut lists.chunks), ForceSketch::new(draw));
    chunks.extend(all.iter_mut().filter_map(|it| Chunk::of(it, time)));
    chunks.iter().for_each(|it| sketch.note(it.seen.entities, it.forces()));
    bodies.begin(chunks.iter().map(|it| (it.len(), it.profile())));
    fill(bodies, &chunks, threads);
    bodies.search(threads);
    respond(bodies, &mut chunks, walls, threads);
    lists.chunks = recycled(chunks);
    sketch.finish(|entity| {
        let (((_, transforms, ..), ..), (forces, ..)) = all.get(entity)?;
        Some((transforms[0].position.truncate(), forces?[0]))
    });
}

#[inline(never)]
fn fill(bodies: &mut Bodies, chunks: &[Chunk<'_>], threads: Threads<'_>) {
    threads.for_each(
        bodies.fillings(),
        #[inline(always)]
        |mut filling| {
            let (own, mut first) = (filling.part.chunks.clone(), 0);
            for chunk in &chunks[own.clone()] {
                chunk.write_keys(filling.layout, &mut filling.keys[first..]);
                first += chunk.len();
            }
            filling.count();
            first = 0;
            for nth in own {
                chunks[nth].place(&mut filling, first, nth);
                first += chunks[nth].len();
            }
        },
    );
}

#[inline(never)]
fn respond(bodies: &Bodies, mut chunks: &mut [Chunk<'_>], walls: &Walls, threads: Threads<'_>) {
    threads.for_each(
        bodies.parts.iter().map(|part| (part, cut(&mut chunks, part.chunks.len()))),
        #[inline(always)]
        |(part, chunks)| {
            let mut first = 0;
            for (chunk, profile) in chunks.iter_mut().zip(&bodies.profiles[part.chunks.clone()]) {
                chunk.respond(bodies, (part, first), profile.senses, walls);
                first += chunk.len();
            }
        },
    );
}
