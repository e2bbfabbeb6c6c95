//! The parts of a grid or a mesh that are cut off from each other. They answer "is there a way?"
//! without a search.
//!
//! Each tile is labelled on its own, and the tiles' parts are then joined. So a change labels only
//! its own tiles again.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use glam::{Vec2, Vec3};

use super::link::Crossings;
use super::pages::Node;
use crate::union_find::root;

pub(super) const NO_PART: u16 = u16::MAX;

/// The parts of one tile that are not joined within it.
#[derive(Debug, Default)]
pub(super) struct TileParts {
    /// The part of each of the tile's nodes.
    pub labels: Vec<u16>,
    pub count: u16,
    /// Parts, each with a node of another tile that it is joined to.
    pub exits: Vec<(u16, Node)>,
}

/// A grid or a mesh, for one class of agents.
pub(super) trait Tiled {
    fn regions(&self) -> &Regions;

    fn crossings(&self) -> &Crossings;

    fn label(&self, tile: usize) -> TileParts;

    /// A node's tile, and its position among that tile's labels.
    fn tile_of(&self, node: Node) -> (usize, usize);

    /// The lowest and the highest corner of a tile.
    fn tile_bounds(&self, tile: usize) -> [Vec2; 2];

    /// For the node at that position among a tile's labels: the node, its point that is nearest to the
    /// goal, and the square of the distance by which that ranks.
    fn nearest_in(&self, tile: usize, position: usize, goal: Vec3) -> (Node, Vec3, f32);

    /// `None` for a node that cannot be walked on.
    fn region(&self, node: Node) -> Option<u32> {
        let (tile, part) = part_of(self, node)?;
        let joined = joined(self);
        Some(joined.regions[joined.firsts[tile] + part])
    }

    /// Whether some way leads from one node to the other.
    fn reaches(&self, start: Node, goal: Node) -> bool {
        let Some((from, to)) = self.region(start).zip(self.region(goal)) else { return false };
        from == to
            || (!joined(self).one_way.is_empty() && joined(self).reachable(from).contains(&to))
    }

    /// The point nearest to the goal among those that can be reached from the node, with its node.
    fn approach(&self, start: Node, goal: Vec3) -> Option<(Node, Vec3)> {
        let (region, joined) = (self.region(start)?, joined(self));
        let key = (region, goal.to_array().map(f32::to_bits));
        let known = || joined.approaches.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(&found) = known().get(&key) {
            return found;
        }
        let found = nearest_reachable(self, &joined.reachable(region), goal);
        let mut known = known();
        if known.len() >= MOST_APPROACHES {
            known.clear();
        }
        known.insert(key, found);
        found
    }
}

/// How many answers of [`Tiled::approach`] are remembered, since a whole army asks the same.
const MOST_APPROACHES: usize = 4096;

type Approaches = BTreeMap<(u32, [u32; 3]), Option<(Node, Vec3)>>;

/// What has been worked out so far. Each part is made when it is first needed.
#[derive(Clone, Debug)]
pub(super) struct Regions {
    tiles: Vec<OnceLock<Arc<TileParts>>>,
    joined: OnceLock<Arc<Joined>>,
}

#[derive(Debug)]
struct Joined {
    /// Where each tile's parts start in `regions`.
    firsts: Vec<usize>,
    regions: Vec<u32>,
    /// The pairs of regions that a link leads between in one direction, in order.
    one_way: Vec<(u32, u32)>,
    approaches: Mutex<Approaches>,
}

impl Regions {
    pub fn new(tiles: usize) -> Self {
        Self { tiles: vec![OnceLock::new(); tiles], joined: OnceLock::new() }
    }

    /// Forgets what it knew of these tiles, and of the links.
    pub fn forget(&mut self, tiles: impl IntoIterator<Item = usize>) {
        tiles.into_iter().for_each(|tile| _ = self.tiles[tile].take());
        self.joined.take();
    }
}

fn parts<G: Tiled + ?Sized>(graph: &G, tile: usize) -> Option<&TileParts> {
    Some(graph.regions().tiles.get(tile)?.get_or_init(|| Arc::new(graph.label(tile))))
}

fn part_of<G: Tiled + ?Sized>(graph: &G, node: Node) -> Option<(usize, usize)> {
    let (tile, position) = graph.tile_of(node);
    let part = *parts(graph, tile)?.labels.get(position)?;
    (part != NO_PART).then_some((tile, part.into()))
}

fn joined<G: Tiled + ?Sized>(graph: &G) -> &Joined {
    graph.regions().joined.get_or_init(|| Arc::new(Joined::of(graph)))
}

impl Joined {
    fn of<G: Tiled + ?Sized>(graph: &G) -> Self {
        let tiles: Vec<&TileParts> = (0..).map_while(|tile| parts(graph, tile)).collect();
        let mut firsts = vec![0];
        tiles.iter().for_each(|it| firsts.push(firsts[firsts.len() - 1] + usize::from(it.count)));
        let number = |node| part_of(graph, node).map(|(tile, part)| (firsts[tile] + part) as u32);
        let mut regions: Vec<u32> = (0..firsts[tiles.len()] as u32).collect();
        let mut join = |a, b| {
            let (a, b) = (root(&mut regions, a), root(&mut regions, b));
            regions[a.max(b) as usize] = a.min(b);
        };
        for (tile, &first) in tiles.iter().zip(&firsts) {
            for &(part, node) in &tile.exits {
                number(node)
                    .into_iter()
                    .for_each(|other| join(first as u32 + u32::from(part), other));
            }
        }
        let mut one_way = Vec::new();
        for crossing in graph.crossings().all() {
            match number(crossing.start).zip(number(crossing.end)) {
                Some((a, b)) if crossing.link.is_two_way() => join(a, b),
                ends => one_way.extend(ends),
            }
        }
        (0..regions.len()).for_each(|at| regions[at] = regions[regions[at] as usize]);
        one_way.iter_mut().for_each(|it| *it = (regions[it.0 as usize], regions[it.1 as usize]));
        one_way.retain(|(a, b)| a != b);
        one_way.sort_unstable();
        one_way.dedup();
        Self { firsts, regions, one_way, approaches: Mutex::default() }
    }

    /// The region, and those that links lead to from it.
    fn reachable(&self, from: u32) -> Vec<u32> {
        let (mut found, mut next) = (vec![from], 0);
        while let Some(&region) = found.get(next) {
            let onward = &self.one_way[self.one_way.partition_point(|it| it.0 < region)..];
            for &(_, to) in onward.iter().take_while(|it| it.0 == region) {
                found.extend((!found.contains(&to)).then_some(to));
            }
            next += 1;
        }
        found
    }
}

/// Looks through the tiles that have a part of those regions, nearest first.
fn nearest_reachable<G: Tiled + ?Sized>(
    graph: &G,
    regions: &[u32],
    goal: Vec3,
) -> Option<(Node, Vec3)> {
    let joined = joined(graph);
    let regions_of = |tile: usize| &joined.regions[joined.firsts[tile]..joined.firsts[tile + 1]];
    let gap = |tile| {
        let [low, high] = graph.tile_bounds(tile);
        (goal.truncate().max(low).min(high).distance_squared(goal.truncate()).to_bits(), tile)
    };
    let tiles = (0..joined.firsts.len() - 1)
        .filter(|&it| regions_of(it).iter().any(|it| regions.contains(it)));
    let mut tiles: Vec<(u32, usize)> = tiles.map(gap).collect();
    tiles.sort_unstable();
    let (mut best, mut least) = (None, f32::INFINITY);
    for (gap, tile) in tiles {
        if f32::from_bits(gap) >= least {
            break;
        }
        for (position, &part) in parts(graph, tile)?.labels.iter().enumerate() {
            if regions_of(tile).get(usize::from(part)).is_some_and(|it| regions.contains(it)) {
                let (node, point, squared) = graph.nearest_in(tile, position, goal);
                if squared < least {
                    (best, least) = (Some((node, point)), squared);
                }
            }
        }
    }
    best
}
