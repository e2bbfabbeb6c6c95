//! The mesh, the areas, the links and the way that an agent has yet to go, as debug shapes.

use glam::{IVec2, Vec2};
use mass::{DebugDraw, DebugPen, EntityRef, World};

use super::agent::NavSettings;
use super::flows::{FlowFields, FlowFollower};
use super::grid::NavRoute;
use super::mesh::MeshRoute;
use super::planner::{Ground, Planner};
use super::trip::Stride;
use super::trip::{GridTargets, Guidance};
use super::trip_end::TripEnd;
use super::{AreaId, LinkCrossing, NavGrid, NavLink, NavMesh};
use crate::debug_draw::for_each_wanted;
use crate::{NavGoal, NavStatus, Radius};

const MOST_AGENTS: usize = 200;
const MOST_POINTS: usize = 2000;

const INNER_SIDE: u32 = 0x3a_4a_5c;
const AREA_COLOURS: [u32; 6] =
    [0xd9_a4_41, 0x4f_a3_d9, 0x7f_c9_6b, 0xd9_6b_9e, 0xa5_8b_e0, 0x5c_c9_bd];

fn colour(area: AreaId) -> u32 {
    AREA_COLOURS[usize::from(area.0) % AREA_COLOURS.len()]
}

pub(super) fn paint_ground(world: &World, draw: DebugDraw<'_>) {
    let (grid, mesh) = (world.subsystem::<NavGrid>(), world.subsystem::<NavMesh>());
    if let Some((mesh, pen)) = mesh.and_then(|mesh| Some((mesh, draw.pen("navigation mesh")?))) {
        mesh.visit_sides(
            |low, high| pen.sees(low, high),
            |[start, end], height, is_border, area| {
                let inner = if area == AreaId::GROUND { INNER_SIDE } else { colour(area) };
                if is_border { pen } else { pen.colour(inner) }.height(height).line(start, end);
            },
        );
    }
    if let Some((grid, pen)) =
        grid.filter(|it| it.has_areas()).and_then(|grid| Some((grid, draw.pen("areas")?)))
    {
        paint_areas(grid, pen);
    }
    let links =
        grid.into_iter().flat_map(NavGrid::links).chain(mesh.into_iter().flat_map(NavMesh::links));
    let links: Vec<&NavLink> = links.map(|it| it.1).collect();
    let Some(pen) = (!links.is_empty()).then(|| draw.pen("links")).flatten() else { return };
    for link in links {
        let [start, end] = link.ends();
        let [from, to] = [start, end].map(|it| it.truncate());
        pen.height(start.z).circle(from, 0.3).arrow(from, to);
        if link.is_two_way() {
            pen.height(end.z).circle(to, 0.3).arrow(to, from);
        }
    }
}

/// One box for each run of cells in a row that have an area.
fn paint_areas(grid: &NavGrid, pen: DebugPen<'_>) {
    let corner = |x, y| grid.corner_of(IVec2::new(x, y));
    for y in (0..grid.size().y).filter(|&y| pen.sees(corner(0, y), corner(grid.size().x, y + 1))) {
        let (area, mut start) = (|x| grid.area(IVec2::new(x, y)), 0);
        for end in (1..=grid.size().x).filter(|&x| area(x) != area(x - 1)) {
            if let Some(area) = area(start).filter(|&it| it != AreaId::GROUND) {
                pen.colour(colour(area)).rect(corner(start, y), corner(end, y + 1));
            }
            start = end;
        }
    }
}

pub(super) fn paint_routes(world: &World, draw: DebugDraw<'_>) {
    let Some(ground) = world.subsystem().map(Planner::ground) else { return };
    for_each_wanted(world, draw, ("routes", MOST_AGENTS), |pen, at, goal: &NavGoal, agent| {
        let Some(end) = goal.point() else { return };
        let height = goal.height().map_or(String::new(), |z| format!(", {z:.1}"));
        pen.circle(end, 0.5)
            .note(format_args!("{:?} ({:.1}, {:.1}{height})", goal.status, end.x, end.y));
        if let Some(crossing) = agent.get::<LinkCrossing>() {
            pen.note(format_args!("{:.0}% across a link", 100.0 * crossing.progress));
        }
        match (ground, agent.get::<MeshRoute>()) {
            _ if goal.status != NavStatus::Walking => {}
            (Some(Ground::Grid(grid)), _) => {
                _ = paint_way_on_grid(world, grid, pen, (at, end), agent)
            }
            (_, Some(route)) => join(pen, at, route.points_ahead()),
            _ => {}
        }
    });
}

fn paint_way_on_grid(
    world: &World,
    grid: &NavGrid,
    pen: DebugPen<'_>,
    (at, end): (Vec2, Vec2),
    agent: EntityRef<'_>,
) -> Option<()> {
    let radius = agent.get::<Radius>()?.0;
    let target = *GridTargets::new(grid, agent.get::<NavSettings>()).of(
        end,
        radius,
        agent.get::<TripEnd>(),
    )?;
    let view = target.view;
    if let Some(route) = agent.get::<NavRoute>() {
        join(pen, at, route.cells_ahead().map(|cell| view.centre(cell)));
        return Some(());
    }
    let avoid_jams = agent.get::<FlowFollower>()?.avoid_jams;
    let field =
        world.subsystem::<FlowFields>()?.field(view.class(), view.node(target.cell), avoid_jams)?;
    let onward = |&position: &Vec2| {
        let cell = view.start_cell(position).filter(|_| position != target.point)?;
        match target.follow(field, cell, position, Stride::default())? {
            Guidance::Walk(leg) => Some(leg.point),
            Guidance::Cross(crossing) => Some(crossing.to.truncate()),
            Guidance::Wait | Guidance::NoWay => None,
        }
    };
    join(pen, at, std::iter::successors(onward(&at), onward));
    Some(())
}

/// Draws a line through the points, with one stroke for those that lie nearly straight.
fn join(pen: DebugPen<'_>, start: Vec2, points: impl Iterator<Item = Vec2>) {
    let (mut from, mut to) = (start, start);
    for point in points.take(MOST_POINTS) {
        if to != from && (to - from).normalize().dot((point - to).normalize_or_zero()) < 0.995 {
            pen.line(from, to);
            from = to;
        }
        to = point;
    }
    pen.arrow(from, to);
}
