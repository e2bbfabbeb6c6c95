//! The mesh as one class of agents sees it: each patch in pieces, and which pieces join.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, OnceLock};

use glam::{Vec2, Vec3};

use super::baked::{Baked, WALL};
use super::cut::{Outline, Shape};
use super::{NavMesh, NavVolume};
use crate::WallEdge;
use crate::navigation::AreaId;
use crate::navigation::area::{Filter, Weights};
use crate::navigation::class::{Class, class_key, size_for};
use crate::navigation::link::{Crossings, with_far_ends};
use crate::navigation::pages::{NO_NODE, Node, PAGE};
use crate::navigation::regions::{NO_PART, Regions, TileParts, Tiled};
use crate::navigation::revision::{Change, Edits};

/// A class is this many metres wider in radius for each step of its size.
const SIZE_STEP: f32 = 0.1;

/// Further pieces of one patch are left out, and so cannot be walked on.
const MOST_PIECES: usize = 1000;

/// Two pieces join only along more than this, in metres.
const LEAST_PORTAL: f32 = 0.002;

/// An outline's corners reach this much further than its margin.
const BEVEL: f32 = 1.1;

#[derive(Clone, Copy, Debug)]
pub(super) struct Side {
    pub start: Vec2,
    /// The piece beyond it, or `NO_NODE`.
    pub next: Node,
    /// That of its edge: the position of a patch's side, or a higher number for a cut.
    line: u32,
}

/// A convex polygon, anticlockwise. An edge is as many sides as it has different things beyond it.
#[derive(Clone, Debug)]
pub(super) struct Piece {
    pub sides: Box<[Side]>,
    pub area: AreaId,
}

impl Piece {
    /// Each side with its end.
    #[inline]
    pub fn with_ends(&self) -> impl Iterator<Item = (&Side, Vec2)> {
        self.sides.iter().zip(self.sides[1..].iter().chain(&self.sides[..1]).map(|it| it.start))
    }

    pub fn centre(&self) -> Vec2 {
        let first = self.sides[0].start;
        first + self.sides.iter().map(|it| it.start - first).sum::<Vec2>() / self.sides.len() as f32
    }

    /// Each whole edge, with its line.
    fn edges(&self) -> impl Iterator<Item = (u32, WallEdge)> {
        let mut end = 0;
        self.sides.chunk_by(|a, b| a.line == b.line).map(move |run| {
            end += run.len();
            (run[0].line, WallEdge::new(run[0].start, self.sides[end % self.sides.len()].start))
        })
    }
}

#[derive(Clone, Debug)]
pub(super) struct MeshLayer {
    pub class: Class,
    pub weights: Weights,
    /// The pieces of each patch.
    pieces: Vec<Arc<[Piece]>>,
    /// A node has the patch in this many low bits, and above them the piece.
    shift: u32,
    crossings: OnceLock<Crossings>,
    regions: Regions,
}

impl MeshLayer {
    fn new(mesh: &NavMesh, class: Class) -> Self {
        let (count, size) = (mesh.baked.patches.len(), class.size);
        let is_filtered = class.filter.hash() != 0;
        let mut layer = Self {
            weights: mesh.areas.weights(&class.filter),
            class,
            pieces: vec![Arc::default(); count],
            shift: count.max(PAGE as usize).next_power_of_two().ilog2(),
            crossings: OnceLock::new(),
            regions: Regions::new(count.div_ceil(PAGE as usize)),
        };
        if is_filtered {
            layer.pieces.clone_from(&mesh.view(&Filter::default(), size).layer.pieces);
        } else {
            layer.refresh(
                &mesh.baked,
                &mesh.volumes,
                &[Change { low: Vec2::MIN, high: Vec2::MAX, opens: true }],
            );
        }
        layer
    }

    pub fn forget_links(&mut self) {
        self.crossings.take();
        self.regions.forget([]);
    }

    /// The metres by which its agents are wider in radius than the bake's.
    fn extra(&self) -> f32 {
        f32::from(self.class.size) * SIZE_STEP
    }

    /// The patches that a volume within the box can cut.
    fn patches_under(&self, baked: &Baked, change: &Change) -> impl Iterator<Item = u32> + use<> {
        let change = change.grown(BEVEL * (baked.agent.radius + self.extra()));
        baked.near(change.low, change.high).collect::<BTreeSet<u32>>().into_iter()
    }

    /// Cuts the patches under these changes again.
    pub fn refresh(&mut self, baked: &Baked, volumes: &Edits<NavVolume>, changes: &[Change]) {
        let patches = changes.iter().flat_map(|it| self.patches_under(baked, it));
        let mut cutting: BTreeMap<u32, Vec<&NavVolume>> =
            patches.map(|patch| (patch, Vec::new())).collect();
        let bounds = cutting.keys().map(|&it| &baked.patches[it as usize]);
        let (low, high) =
            bounds.fold((Vec3::MAX, Vec3::MIN), |all, it| (all.0.min(it.low), all.1.max(it.high)));
        for (_, volume) in volumes.iter() {
            let own = volume.change(true).grown(BEVEL * (baked.agent.radius + self.extra()));
            if own.low.cmple(high.truncate()).all() && own.high.cmpge(low.truncate()).all() {
                for patch in self.patches_under(baked, &volume.change(true)) {
                    cutting.entry(patch).and_modify(|volumes| volumes.push(volume));
                }
            }
        }
        for (&patch, volumes) in &cutting {
            self.pieces[patch as usize] = cut(baked, patch, self.extra(), volumes);
        }
        let joining = with_neighbours(baked, cutting.into_keys());
        joining.iter().for_each(|&patch| self.pieces[patch as usize] = self.joined(baked, patch));
        self.regions.forget(joining.iter().map(|patch| (patch / PAGE) as usize));
        self.crossings.take();
    }

    #[inline]
    fn nodes_of(&self, patch: u32) -> impl Iterator<Item = (Node, &Piece)> {
        (0..)
            .zip(&*self.pieces[patch as usize])
            .map(move |(nth, piece): (u32, _)| (nth << self.shift | patch, piece))
    }

    /// The pieces of a patch, with their edges divided into sides by what lies beyond.
    fn joined(&self, baked: &Baked, patch: u32) -> Arc<[Piece]> {
        let mut edges: Vec<(u32, WallEdge, Node)> = Vec::new();
        for (node, piece) in self.nodes_of(patch) {
            edges.extend(piece.edges().map(|(line, edge)| (line, edge, node)));
        }
        for (line, side) in (baked.patches[patch as usize].sides.start..).zip(baked.sides_of(patch))
        {
            for (node, piece) in Some(side.next)
                .filter(|&it| it != WALL)
                .into_iter()
                .flat_map(|it| self.nodes_of(it))
            {
                edges.extend(
                    piece
                        .edges()
                        .filter(|it| it.0 == side.twin)
                        .map(|(_, edge)| (line, edge, node)),
                );
            }
        }
        edges.sort_by_key(|it| it.0);

        let (mut sides, mut portals) = (Vec::new(), Vec::new());
        let join = |(_, piece): (Node, &Piece)| {
            for (line, WallEdge { start, end }) in piece.edges() {
                let along = (end - start).normalize_or_zero();
                let (metres, length) =
                    (|point: Vec2| (point - start).dot(along), start.distance(end));
                let on_line = edges[edges.partition_point(|it| it.0 < line)..]
                    .iter()
                    .take_while(|it| it.0 == line);
                // A neighbour's edge runs the other way. Both sides take the same points as a portal's ends.
                portals.extend(on_line.map(|&(_, other, node)| {
                    let from = if metres(other.end) > 0.0 { other.end } else { start };
                    (from, if metres(other.start) < length { other.start } else { end }, node)
                }));
                portals.retain(|it| metres(it.1) - metres(it.0) > LEAST_PORTAL);
                portals.sort_by(|a, b| metres(a.0).total_cmp(&metres(b.0)));
                let (first, mut reached) = (sides.len(), start);
                for (from, to, next) in portals.drain(..) {
                    if metres(from) - metres(reached) > LEAST_PORTAL {
                        sides.push(Side { start: reached, next: NO_NODE, line });
                        reached = from;
                    }
                    sides.push(Side { start: std::mem::replace(&mut reached, to), next, line });
                }
                if sides.len() == first || length - metres(reached) > LEAST_PORTAL {
                    sides.push(Side { start: reached, next: NO_NODE, line });
                }
            }
            Piece { sides: sides.drain(..).collect(), area: piece.area }
        };
        self.nodes_of(patch).map(join).collect()
    }
}

fn with_neighbours(baked: &Baked, patches: impl Iterator<Item = u32>) -> BTreeSet<u32> {
    let around = |patch| baked.sides_of(patch).iter().map(|side| side.next).chain([patch]);
    patches.flat_map(around).filter(|&patch| patch != WALL).collect()
}

/// The walls within so many metres of a patch's box, by a way over the mesh, each with its heights.
fn walls_near(baked: &Baked, patch: u32, metres: f32) -> Vec<([Vec2; 2], [f32; 2])> {
    let own = &baked.patches[patch as usize];
    let near =
        Change { low: own.low.truncate(), high: own.high.truncate(), opens: false }.grown(metres);
    let (mut walls, mut patches, mut next) = (Vec::new(), vec![patch], 0);
    while let Some(&patch) = patches.get(next) {
        for side in
            baked.sides_of(patch).iter().filter(|side| near.is_crossed(side.start, side.end))
        {
            if side.next == WALL {
                let [a, b] = [side.start, side.end].map(|it| baked.height(patch, it, &mut 0));
                let slack = 0.5 * (baked.agent.height + metres);
                walls.push(([side.start, side.end], [a.min(b) - slack, a.max(b) + slack]));
            } else if !patches.contains(&side.next) {
                patches.push(side.next);
            }
        }
        next += 1;
    }
    walls
}

/// The pieces of a patch for agents that are `extra` metres wider than the bake's, not yet joined.
fn cut(baked: &Baked, patch: u32, extra: f32, volumes: &[&NavVolume]) -> Arc<[Piece]> {
    let own = &baked.patches[patch as usize];
    let corners =
        baked.sides_of(patch).iter().map(|side| side.start).zip(own.sides.clone()).collect();
    let (mut shapes, mut outside) = (vec![Shape { corners, area: own.area }], Vec::new());
    let mut lines = baked.sides.len() as u32;
    let mut apply = |points: &[Vec2], margin: f32, [low, high]: [f32; 2], area: Option<AreaId>| {
        if low > own.high.z || high < own.low.z {
            return;
        }
        let outline = Outline::new(points, margin);
        let is_at_height = |shape: &Shape| {
            let heights = || shape.corners.iter().map(|it| baked.height(patch, it.0, &mut 0));
            heights().any(|it| it >= low) && heights().any(|it| it <= high)
        };
        for shape in std::mem::take(&mut shapes).into_iter().take(2 * MOST_PIECES) {
            match outline.divide(&shape, &mut lines, &mut outside).filter(is_at_height) {
                Some(inside) if area != Some(shape.area) => {
                    shapes.append(&mut outside);
                    shapes.extend(area.map(|area| Shape { area, ..inside }));
                }
                _ => shapes.push(shape),
            }
        }
    };
    if extra > 0.0 {
        walls_near(baked, patch, BEVEL * extra)
            .iter()
            .for_each(|(ends, heights)| apply(ends, extra, *heights, None));
    }
    for volume in volumes {
        let (margin, [low, high]) =
            (if volume.area.is_some() { 0.0 } else { baked.agent.radius + extra }, volume.heights);
        // The bake puts the ground up to a voxel too high.
        apply(
            volume.points(),
            margin,
            [low - baked.agent.step, high + 0.5 * baked.agent.radius],
            volume.area,
        );
    }
    let side = |&(start, line): &(Vec2, u32)| Side { start, next: NO_NODE, line };
    let piece =
        |shape: &Shape| Piece { sides: shape.corners.iter().map(side).collect(), area: shape.area };
    shapes.iter().take(MOST_PIECES).map(piece).collect()
}

/// A mesh with one of its layers.
#[derive(Clone, Copy)]
pub(in crate::navigation) struct MeshView<'a> {
    pub(super) mesh: &'a NavMesh,
    layer: &'a MeshLayer,
}

impl NavMesh {
    /// The size of the class that an agent of this radius is in.
    #[inline]
    pub(in crate::navigation) fn size_of(&self, radius: f32) -> u8 {
        size_for((radius - self.radius()) * SIZE_STEP.recip() - 0.2)
    }

    #[inline]
    pub(in crate::navigation) fn view(&self, filter: &Filter, size: u8) -> MeshView<'_> {
        let new = || MeshLayer::new(self, Class { filter: filter.clone(), size, swims: false });
        MeshView { mesh: self, layer: self.layers.get(class_key(filter, size, false), new) }
    }
}

impl<'a> MeshView<'a> {
    #[inline]
    pub fn class(self) -> &'a Class {
        &self.layer.class
    }

    pub fn weights(self) -> &'a Weights {
        &self.layer.weights
    }

    pub fn revision(self) -> u64 {
        self.mesh.revision()
    }

    /// Tells one class, and one state of the mesh, from another.
    #[inline]
    pub fn stamp(self) -> u64 {
        self.mesh.revision() ^ self.class().key()
    }

    /// How far its border is from the walls, in metres.
    pub fn radius(self) -> f32 {
        self.mesh.radius() + self.layer.extra()
    }

    /// How far from a change a route can be, and yet be touched by it.
    pub fn reach(self) -> f32 {
        BEVEL * self.radius() + 1.0
    }

    #[inline]
    pub fn patch_of(self, node: Node) -> u32 {
        node & ((1 << self.layer.shift) - 1)
    }

    /// `None` for a node that a change has taken away, and for `NO_NODE`.
    #[inline]
    pub(super) fn piece(self, node: Node) -> Option<&'a Piece> {
        self.layer
            .pieces
            .get(self.patch_of(node) as usize)?
            .get((node >> self.layer.shift) as usize)
    }

    #[inline]
    pub fn has(self, node: Node) -> bool {
        self.piece(node).is_some()
    }

    /// Nothing for a patch that the mesh lacks.
    #[inline]
    pub(super) fn nodes_of(self, patch: u32) -> impl Iterator<Item = (Node, &'a Piece)> {
        let is_known = (patch as usize) < self.layer.pieces.len();
        is_known.then(|| self.layer.nodes_of(patch)).into_iter().flatten()
    }

    /// Infinite where its agents may not walk.
    #[inline]
    pub fn weight(self, node: Node) -> f32 {
        self.piece(node).map_or(f32::INFINITY, |piece| self.layer.weights.of(piece.area))
    }

    /// Lists the nodes whose costs or flows the changes bear on directly.
    pub fn touched(self, changes: &[Change], found: &mut Vec<Node>) {
        let baked = &*self.mesh.baked;
        let cut: Vec<u32> =
            changes.iter().flat_map(|it| self.layer.patches_under(baked, it)).collect();
        let bounds = |&patch: &u32| {
            let patch = &baked.patches[patch as usize];
            Change { low: patch.low.truncate(), high: patch.high.truncate(), opens: true }
        };
        // Every piece of a patch that is cut again may have another number, also where a link ends.
        let whole: Vec<Change> = cut.iter().map(bounds).chain(changes.iter().copied()).collect();
        let ends = with_far_ends(&self.mesh.links, &whole, self.reach()).split_off(cut.len());
        let ends = ends.into_iter().map(|it| it.grown(self.reach()));
        let patches = with_neighbours(baked, cut.iter().copied())
            .into_iter()
            .chain(ends.flat_map(|it| baked.near(it.low, it.high)));
        found.extend(patches.flat_map(|patch| self.nodes_of(patch)).map(|it| it.0));
    }

    /// A tile is a page of patches. A position among its labels is the piece and the patch within that page.
    fn node_at(self, tile: usize, position: usize) -> Node {
        (position as u32 / PAGE) << self.layer.shift | (tile as u32 * PAGE + position as u32 % PAGE)
    }
}

impl Tiled for MeshView<'_> {
    fn regions(&self) -> &Regions {
        &self.layer.regions
    }

    #[inline]
    fn crossings(&self) -> &Crossings {
        let locate = |end| self.beside(end);
        self.layer.crossings.get_or_init(|| Crossings::of(&self.mesh.links, self.weights(), locate))
    }

    fn label(&self, tile: usize) -> TileParts {
        let patches = self.layer.pieces[tile * PAGE as usize..].iter().take(PAGE as usize);
        let count = PAGE as usize * patches.map(|it| it.len()).max().unwrap_or(0);
        let (mut parts, mut open) =
            (TileParts { labels: vec![NO_PART; count], ..TileParts::default() }, Vec::new());
        for first in (0..count).map(|position| self.node_at(tile, position)) {
            let (part, mut is_used) = (parts.count, false);
            open.push(first);
            while let Some(node) = open.pop() {
                let Some(piece) = self.piece(node).filter(|_| self.weight(node).is_finite()) else {
                    continue;
                };
                match self.tile_of(node) {
                    (other, _) if other != tile => parts.exits.push((part, node)),
                    (_, position) if parts.labels[position] == NO_PART => {
                        (parts.labels[position], is_used) = (part, true);
                        open.extend(piece.sides.iter().map(|side| side.next));
                    }
                    _ => {}
                }
            }
            parts.count += u16::from(is_used);
        }
        parts
    }

    #[inline]
    fn tile_of(&self, node: Node) -> (usize, usize) {
        let (patch, piece) = (self.patch_of(node), node >> self.layer.shift);
        ((patch / PAGE) as usize, piece as usize * PAGE as usize + (patch % PAGE) as usize)
    }

    fn tile_bounds(&self, tile: usize) -> [Vec2; 2] {
        let patches = self.mesh.baked.patches[tile * PAGE as usize..].iter().take(PAGE as usize);
        patches.fold([Vec2::MAX, Vec2::MIN], |[low, high], it| {
            [low.min(it.low.truncate()), high.max(it.high.truncate())]
        })
    }

    fn nearest_in(&self, tile: usize, position: usize, goal: Vec3) -> (Node, Vec3, f32) {
        let node = self.node_at(tile, position);
        let point = self.point_in(node, goal.truncate());
        (
            node,
            point,
            point.distance_squared(if goal.z.is_nan() { goal.with_z(point.z) } else { goal }),
        )
    }
}
