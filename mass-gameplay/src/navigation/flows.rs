//! Agents that share one flow field for each goal: which fields are wanted, and following them.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use glam::{IVec2, Vec2};
use mass::{Commands, Query, SharedFragment, Subsystem, Threads, processor};
use serde::{Deserialize, Serialize};

use super::NavGrid;
use super::agent::{NavSettings, supply_walls};
use super::class::Class;
use super::field::Field;
use super::footing::{Footing, MeshViews};
use super::grid::{GridTarget, READ_AHEAD};
use super::mesh::MeshRoute;
use super::on_mesh::guide_on_mesh;
use super::pages::{NO_NODE, Node};
use super::planner::{Ground, Planner};
use super::regions::Tiled;
use super::revision::Change;
use super::shared_field::{FieldKey, SharedField};
use super::trip::{GridTargets, Guidance, Leg, Stride, Travellers};
use super::trip_end::{TripEnd, find_trip_ends};
use super::watch::watch_ground;
use crate::{NavGoal, Navigation, Radius, Transform, Velocity};

/// The frames for which a field that nobody follows is kept.
const IDLE_FRAMES: u32 = 300;

/// A field that a change touches in more nodes is started again.
const MOST_TOUCHED: usize = 1 << 16;

/// A budget is shared among only so many fields that each gets this many steps.
const LEAST_SLICE: u64 = 1024;

#[derive(SharedFragment, Clone, Debug, PartialEq, Serialize, Deserialize)]
#[mass(const, key)]
pub(super) struct FlowFollower {
    pub avoid_jams: bool,
}

/// A field as the first release saved it.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct RankedField {
    goal: IVec2,
    avoid_jams: bool,
    revision: u64,
    idle: u32,
    claim: u64,
    /// The congestion cost of each cell of the goal's region, row by row.
    #[serde(rename = "tolls")]
    congestion_costs: Vec<f32>,
}

#[derive(Subsystem, Clone, Debug, Default, Serialize, Deserialize)]
#[mass(thread_safe_read, saved)]
pub(super) struct FlowFields {
    /// In the order of their keys.
    #[serde(default)]
    shared: Vec<SharedField>,
    /// Frames since any congestion costs were set.
    #[serde(rename = "calm")]
    frames_since_update: usize,
    /// Empty from the first frame after a load on.
    #[serde(rename = "fields")]
    ranked: BTreeMap<u32, RankedField>,
}

impl FlowFields {
    #[inline]
    pub fn field(&self, class: &Class, goal: Node, avoid_jams: bool) -> Option<&Field> {
        let position =
            self.shared.binary_search_by_key(&(class.key(), goal, avoid_jams), SharedField::key);
        self.shared[position.ok()?].field.as_deref()
    }

    fn entry(&mut self, class: &Class, goal: Node, avoid_jams: bool) -> &mut SharedField {
        let key: FieldKey = (class.key(), goal, avoid_jams);
        let position =
            self.shared.binary_search_by_key(&key, SharedField::key).unwrap_or_else(|position| {
                self.shared.insert(position, SharedField::new(class.clone(), goal, avoid_jams));
                position
            });
        &mut self.shared[position]
    }

    pub fn clear(&mut self) {
        self.shared.clear();
    }

    /// Makes the fields again that a snapshot has left out. That is no part of any budget, since the run
    /// that was saved had them already.
    pub fn restore(&mut self, ground: &Ground, threads: Threads<'_>) {
        let mut missing: Vec<_> = self.shared.iter_mut().filter(|it| it.field.is_none()).collect();
        threads.for_each(&mut missing, |it| _ = it.advance(ground, u64::MAX));
    }

    /// Has the ground changed by `apply`, and tells the fields which of their nodes that has touched.
    pub fn follow_change(
        &mut self,
        ground: &mut Ground,
        changes: &[Change],
        apply: impl FnOnce(&mut Ground),
    ) {
        self.shared.retain(|it| it.idle == 0);
        let touched = |ground: &Ground, fields: &[SharedField], nodes: &mut Vec<Node>| {
            ground.touched(&fields[0].class, changes, nodes)
        };
        let same_class = |a: &SharedField, b: &SharedField| a.class.key() == b.class.key();
        // On a mesh, a change takes some nodes away and makes others.
        let mut by_class: Vec<Vec<Node>> =
            self.shared.chunk_by(same_class).map(|_| Vec::new()).collect();
        if matches!(ground, Ground::Mesh(_)) {
            self.shared
                .chunk_by(same_class)
                .zip(&mut by_class)
                .for_each(|(fields, nodes)| touched(ground, fields, nodes));
        }
        apply(ground);
        for (fields, mut nodes) in self.shared.chunk_by_mut(same_class).zip(by_class) {
            touched(ground, fields, &mut nodes);
            nodes.sort_unstable();
            nodes.dedup();
            for SharedField { field, goal, .. } in fields {
                match field.as_mut().map(Arc::make_mut) {
                    Some(field) if nodes.len() > MOST_TOUCHED => field.restart(*goal),
                    Some(field) => field.touch(&nodes),
                    None => {}
                }
            }
        }
    }

    #[cold]
    fn adopt_ranked(&mut self, grid: &NavGrid) {
        let view = grid.view(&super::area::Filter::default(), 0, false);
        let regions: Vec<Vec<IVec2>> = grid.regions().map(Iterator::collect).collect();
        for old in std::mem::take(&mut self.ranked)
            .into_values()
            .filter(|it| it.revision == grid.revision())
        {
            let is_joined = |cells: &&Vec<IVec2>| grid.connects(cells[0], old.goal);
            let Some(cells) = regions.iter().find(is_joined) else { continue };
            let new = self.entry(view.class(), view.node(old.goal), old.avoid_jams);
            (new.idle, new.congestion_priority) = (old.idle, old.claim);
            let congestion = Arc::make_mut(&mut new.congestion);
            cells
                .iter()
                .zip(old.congestion_costs)
                .for_each(|(&cell, cost)| congestion.add(view.node(cell), cost));
        }
    }

    /// Makes the fields that a chunk of agents wants, and counts their followers.
    #[inline(never)]
    fn want(&mut self, ground: &Ground, (goals, radii, ends, settings, follower): Followers<'_>) {
        let end = |row: usize| ends.map(|all| &all[row]);
        // Neighbours in a chunk often want the same field, and are then counted together.
        let wish = |row: usize| {
            (
                goals[row].is_open(),
                ground.size_of(radii[row].0),
                end(row).map_or(goals[row].point, |it| it.point.truncate()),
                end(row).map(|it| it.node),
            )
        };
        let mut next = 0;
        while next < goals.len() {
            let (row, first) = (next, wish(next));
            // Most are alike in their very bits, which is quicker to see.
            let is_alike = |other: usize| {
                let (own, theirs) = (&goals[row], &goals[other]);
                ends.is_none()
                    & (own.point == theirs.point)
                    & (own.status == theirs.status)
                    & (radii[row] == radii[other])
            };
            next += 1;
            while next < goals.len() && (is_alike(next) || wish(next) == first) {
                next += 1;
            }
            let target = match ground {
                _ if !goals[row].is_open() => None,
                Ground::Grid(grid) => GridTargets::new(grid, settings)
                    .of(goals[row].point, radii[row].0, end(row))
                    .map(|it| (it.view.class(), it.view.node(it.cell))),
                Ground::Mesh(mesh) => end(row)
                    .filter(|it| it.node != NO_NODE)
                    .map(|it| (MeshViews::new(mesh, settings).of(radii[row].0).0.class(), it.node)),
            };
            let Some((class, goal)) = target else { continue };
            let (count, field) =
                ((next - row) as u64, self.entry(class, goal, follower.avoid_jams));
            field.idle = 0;
            field.congestion_priority = field.congestion_priority.saturating_add(count);
            field.work_priority = field.work_priority.saturating_add(count);
        }
    }

    /// Works on the fields that are wanted, those first whose followers have waited longest, and returns
    /// the steps taken.
    fn advance(&mut self, ground: &Ground, budget: Option<u64>, threads: Threads<'_>) -> u64 {
        let mut open: Vec<(&mut SharedField, u64)> = Vec::new();
        for field in self.shared.iter_mut().filter(|it| it.idle == 0) {
            if field.is_complete() {
                field.work_priority = 0;
            } else {
                open.push((field, 0));
            }
        }
        open.sort_by_key(|it| Reverse(it.0.work_priority));
        let (budget, mut taken) = (budget.unwrap_or(u64::MAX), 0);
        while taken < budget && !open.is_empty() {
            let count = ((budget - taken) / LEAST_SLICE).clamp(1, open.len() as u64);
            let (slice, round) = ((budget - taken) / count, &mut open[..count as usize]);
            threads.for_each(&mut *round, |(field, steps)| {
                (*steps, field.work_priority) = (field.advance(ground, slice), 0)
            });
            taken += round.iter().map(|it| it.1).sum::<u64>();
            open.retain(|it| !it.0.is_complete());
        }
        taken
    }
}

type Followers<'a> =
    (&'a [NavGoal], &'a [Radius], Option<&'a [TripEnd]>, Option<&'a NavSettings>, &'a FlowFollower);

/// Makes the fields that are wanted, drops the others, and now and then updates the congestion
/// costs of one.
#[processor(manual, group = Navigation, after = (watch_ground, supply_walls, find_trip_ends))]
pub(super) fn plan_flows(
    followers: Query<Followers<'_>>,
    crowd: Query<(&Transform, &Velocity, Option<&Footing>)>,
    fields: &mut FlowFields,
    planner: &mut Planner,
    threads: Threads,
) {
    let Some(ground) = planner.ground() else { return };
    fields.shared.iter_mut().for_each(|field| field.idle = field.idle.saturating_add(1));
    if let (Ground::Grid(grid), false) = (ground, fields.ranked.is_empty()) {
        fields.adopt_ranked(grid);
    }
    followers.iter().for_each(|chunk| fields.want(ground, chunk));
    fields.shared.retain(|field| field.idle <= IDLE_FRAMES);

    fields.frames_since_update = fields.frames_since_update.saturating_add(1);
    let wanted =
        fields.shared.iter_mut().filter(|it| it.idle == 0 && it.avoid_jams && it.is_complete());
    // Updating a field costs time for every node, so a thin crowd on a large map gets little of it.
    if let Some(due) = wanted.max_by_key(|field| field.congestion_priority)
        && fields.frames_since_update
            >= (20 * due.field.as_deref().map_or(0, Field::size) / crowd.count().max(1)).max(15)
    {
        fields.frames_since_update = 0;
        let walkers = crowd.iter().map(|(at, velocity, footing)| {
            (at.position.truncate(), velocity.0, footing.map(|it| it.node))
        });
        due.update_congestion(ground, walkers);
    }

    let share = |credit: i64| credit.max(0) as u64 / if planner.paths_wait { 2 } else { 1 };
    let steps = fields.advance(ground, planner.credit.map(share), threads);
    planner.spend(steps);
}

#[processor(manual, parallel, group = Navigation, after = plan_flows)]
pub(super) fn follow_flows(
    travellers: Travellers,
    on_mesh: (Option<&[Footing]>, Option<&mut [MeshRoute]>),
    follower: &FlowFollower,
    fields: &FlowFields,
    planner: &Planner,
    commands: &mut Commands,
) {
    match (planner.ground(), on_mesh) {
        (Some(Ground::Grid(grid)), _) => {
            follow_on_grid(travellers, grid, fields, follower.avoid_jams, commands)
        }
        (Some(Ground::Mesh(mesh)), (Some(footings), Some(routes))) => {
            guide_on_mesh(
                travellers,
                (footings, routes),
                mesh,
                None,
                commands,
                &mut |_, route, view, start, end| {
                    let field = fields.field(view.class(), end.0, follower.avoid_jams);
                    field.is_some_and(|field| route.read(view, field, start, end))
                },
            );
        }
        _ => {}
    }
}

/// The legs of some rows of a chunk, as if all had the wish of the first. Most chunks have one wish.
struct LegsAhead {
    wish: (Vec2, f32),
    rows: Range<usize>,
    legs: [Option<Leg>; READ_AHEAD],
}

#[inline(never)]
fn follow_on_grid(
    mut travellers: Travellers<'_>,
    grid: &NavGrid,
    fields: &FlowFields,
    avoid_jams: bool,
    commands: &mut Commands,
) {
    let (mut targets, places) =
        (GridTargets::new(grid, travellers.settings), travellers.transforms);
    let field_of =
        |it: &GridTarget<'_>| fields.field(it.view.class(), it.view.node(it.cell), avoid_jams);
    let mut ahead = LegsAhead { wish: (Vec2::NAN, 0.0), rows: 0..0, legs: [None; _] };
    let mut first = 0;
    while let Some(trip) = travellers.walk_on(
        first,
        commands,
        #[inline(always)]
        |row, goal, stride, end| {
            let is_same = end.is_none() && ahead.wish == (goal, stride.radius);
            if !is_same || row >= ahead.rows.end {
                let count = if is_same { (8 * ahead.rows.len()).min(READ_AHEAD) } else { 1 };
                let target = targets.of(goal, stride.radius, end)?;
                target.plain_legs(
                    field_of(target)?,
                    &places[row..places.len().min(row + count)],
                    &mut ahead.legs,
                );
                (ahead.wish, ahead.rows) = ((goal, stride.radius), row..row + count);
            }
            ahead.legs[row - ahead.rows.start].filter(|_| !grid.looks_for_links(stride))
        },
    ) {
        first = trip.row + 1;
        trip.think(|trip| match targets.of(trip.goal(), trip.stride.radius, trip.end.as_deref()) {
            Some(target) => next_step(target, field_of(target), trip.position, trip.stride),
            None => targets.without_target(trip.position),
        });
    }
}

fn next_step(
    target: &GridTarget<'_>,
    field: Option<&Field>,
    position: Vec2,
    stride: Stride,
) -> Guidance {
    let view = target.view;
    if let Some(step) =
        field.and_then(|it| target.follow(it, view.cell_at(position), position, stride))
    {
        return step;
    }
    match view.start(position, target.point) {
        Ok((cell, position)) => field
            .and_then(|field| target.follow(field, cell, position, stride))
            .unwrap_or_else(|| {
                if field.is_none_or(|it| !it.is_complete())
                    && view.reaches(view.node(cell), view.node(target.cell))
                {
                    Guidance::Wait
                } else {
                    Guidance::NoWay
                }
            }),
        Err(step) => step,
    }
}
