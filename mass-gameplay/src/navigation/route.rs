//! Agents that each follow a path of their own, and the queue for those paths under a budget.

use std::cmp::Reverse;
use std::sync::{Mutex, PoisonError};

use glam::{IVec2, Vec2, Vec3};
use mass::{Commands, Entity, Query, Subsystem, Threads, processor};

use super::NavGrid;
use super::agent::supply_walls;
use super::class::Class;
use super::flows::{follow_flows, plan_flows};
use super::footing::Footing;
use super::grid::{GridTarget, NavRoute};
use super::mesh::MeshRoute;
use super::on_mesh::guide_on_mesh;
use super::pages::Node;
use super::planner::{Ground, Planner};
use super::regions::Tiled;
use super::trip::{GridTargets, Guidance, NEARLY_THERE, Travellers, Trip};
use super::trip_end::find_trip_ends;
use super::watch::watch_ground;
use crate::Navigation;

/// The first round of a frame has this many searches. Later ones have as many as look likely to fit.
const FIRST_ROUND: usize = 2;

#[derive(Debug)]
struct Request {
    waited: u32,
    entity: Entity,
    class: Class,
    ends: Ends,
}

#[derive(Clone, Copy, Debug)]
enum Ends {
    Grid(IVec2, IVec2),
    Mesh((Node, Vec2), (Node, Vec3)),
}

/// The paths that agents have asked for in this frame. Those who get none ask again, so it is empty
/// between frames. They are sorted before they are served, so the order of asking never shows.
#[derive(Subsystem, Debug, Default)]
#[mass(thread_safe_read)]
pub(super) struct PathRequests(Mutex<Vec<Request>>);

#[processor(manual, parallel, group = Navigation, after = (watch_ground, find_trip_ends, follow_flows))]
pub(super) fn follow_paths(
    travellers: Travellers,
    routes: &mut [NavRoute],
    on_mesh: (Option<&[Footing]>, Option<&mut [MeshRoute]>),
    planner: &Planner,
    requests: &PathRequests,
    commands: &mut Commands,
) {
    let mut asked: Vec<Request> = Vec::new();
    match (planner.ground(), on_mesh) {
        (Some(Ground::Grid(grid)), _) => {
            follow_on_grid(travellers, routes, grid, planner, &mut asked, commands)
        }
        (Some(Ground::Mesh(mesh)), (Some(footings), Some(routes))) => {
            guide_on_mesh(
                travellers,
                (footings, routes),
                mesh,
                Some(planner),
                commands,
                &mut |entity, route, view, start, end| {
                    if planner.credit.is_none() {
                        return route.plan(view, start, end).1;
                    }
                    route.waited = route.waited.saturating_add(1);
                    asked.push(Request {
                        waited: route.waited.into(),
                        entity,
                        class: view.class().clone(),
                        ends: Ends::Mesh(start, end),
                    });
                    false
                },
            );
        }
        _ => {}
    }
    if !asked.is_empty() {
        requests.0.lock().unwrap_or_else(PoisonError::into_inner).append(&mut asked);
    }
}

#[inline(never)]
fn follow_on_grid(
    travellers: Travellers<'_>,
    routes: &mut [NavRoute],
    grid: &NavGrid,
    planner: &Planner,
    asked: &mut Vec<Request>,
    commands: &mut Commands,
) {
    let (mut targets, revision) = (GridTargets::new(grid, travellers.settings), grid.revision());
    let mut next = |trip: &Trip<'_>| {
        let Some(target) = targets.of(trip.goal(), trip.stride.radius, trip.end.as_deref()) else {
            return targets.without_target(trip.position);
        };
        let (route, &GridTarget { view, cell: goal, .. }) = (&mut routes[trip.row], target);
        let (cell, position) = match view.start(trip.position, target.point) {
            Ok(start) => start,
            Err(step) => return step,
        };
        let touches = |change| route.is_touched_by(change, target, position);
        let is_untouched =
            || planner.changes_since(route.revision).is_some_and(|mut it| !it.any(touches));
        if route.last_cell() == Some(goal) && (route.revision == revision || is_untouched()) {
            route.revision = revision;
            if let Some(step) = route.follow(target, cell, position, trip.stride) {
                return step;
            }
        }
        if !view.reaches(view.node(cell), view.node(goal)) {
            return Guidance::NoWay;
        }
        if planner.credit.is_none() {
            *route = NavRoute::plan(view, cell, goal).0.unwrap_or_default();
        } else {
            route.waited = route.waited.saturating_add(1);
            asked.push(Request {
                waited: route.waited,
                entity: trip.entity,
                class: view.class().clone(),
                ends: Ends::Grid(cell, goal),
            });
        }
        let is_near =
            |last| last == goal || view.centre(last).distance(target.point) <= NEARLY_THERE;
        let step = route
            .last_cell()
            .is_some_and(is_near)
            .then(|| route.follow(target, cell, position, trip.stride));
        step.flatten().unwrap_or(Guidance::Wait)
    };
    travellers.guide(commands, |trip| trip.think(|trip| next(trip)));
}

enum Found {
    Grid(Option<NavRoute>),
    Mesh(Option<MeshRoute>),
}

impl Request {
    fn serve(&self, ground: &Ground) -> (Found, u64) {
        let Class { filter, size, swims } = &self.class;
        match (ground, self.ends) {
            (Ground::Grid(grid), Ends::Grid(start, goal)) => {
                let (route, steps) = NavRoute::plan(grid.view(filter, *size, *swims), start, goal);
                (Found::Grid(route), steps)
            }
            (Ground::Mesh(mesh), Ends::Mesh(start, end)) => {
                let mut route = MeshRoute::of(self.entity);
                let (steps, is_found) = route.plan(mesh.view(filter, *size), start, end);
                (Found::Mesh(is_found.then_some(route)), steps)
            }
            _ => (Found::Grid(None), 1),
        }
    }
}

/// Searches for the paths of those who have waited longest, while the budget lasts.
#[processor(manual, group = Navigation, after = (supply_walls, plan_flows, follow_paths))]
pub(super) fn plan_paths(
    mut routes: Query<(&mut NavRoute, Option<&mut MeshRoute>)>,
    requests: &mut PathRequests,
    planner: &mut Planner,
    threads: Threads,
) {
    let requests = requests.0.get_mut().unwrap_or_else(PoisonError::into_inner);
    requests.sort_unstable_by_key(|it| (Reverse(it.waited), it.entity));
    let (mut served, mut spent) = (0, 0);
    while let Some((ground, credit)) =
        planner.ground().zip(planner.credit.filter(|&it| it > 0 && served < requests.len()))
    {
        // A round at most doubles what has been served, so a few cheap searches cannot let many costly ones in.
        let fitting = (credit as u64 * served as u64 / (2 * spent + 1)).min(served as u64) as usize;
        let mut round: Vec<_> = requests[served..]
            .iter()
            .take(fitting.max(FIRST_ROUND))
            .map(|it| (it, (Found::Grid(None), 0)))
            .collect();
        threads.for_each(&mut round, |(request, result)| *result = request.serve(ground));
        let steps: u64 = round.iter().map(|it| it.1.1).sum();
        (served, spent) = (served + round.len(), spent + steps);
        for (request, (found, _)) in round {
            match (routes.get_mut(request.entity), found) {
                (Some((route, _)), Found::Grid(found)) => *route = found.unwrap_or_default(),
                (Some((_, Some(route))), Found::Mesh(found)) => {
                    *route = found.unwrap_or_else(|| MeshRoute::of(request.entity))
                }
                _ => {}
            }
        }
        planner.spend(steps);
    }
    planner.paths_wait = served < requests.len();
    requests.clear();
}
