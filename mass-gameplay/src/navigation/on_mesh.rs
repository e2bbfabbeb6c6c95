//! Leading agents across a mesh, by paths of their own and by flow fields alike.

use glam::{Vec2, Vec3};
use mass::{Commands, Entity};

use super::NavMesh;
use super::footing::{Footing, MeshViews};
use super::mesh::{MeshRoute, MeshView};
use super::pages::{NO_NODE, Node};
use super::planner::Planner;
use super::regions::Tiled;
use super::trip::{Guidance, Leg, NEARLY_THERE, Travellers, Trip};

/// Gives an agent's route a new way from a start to an end, and says whether it could do so now.
pub(super) type Source<'a> =
    dyn FnMut(Entity, &mut MeshRoute, MeshView<'_>, (Node, Vec2), (Node, Vec3)) -> bool + 'a;

/// `planner` is given for routes that a change can make stale. Those from a field renew themselves.
#[inline(never)]
pub(super) fn guide_on_mesh(
    travellers: Travellers<'_>,
    (footings, routes): (&[Footing], &mut [MeshRoute]),
    mesh: &NavMesh,
    planner: Option<&Planner>,
    commands: &mut Commands,
    source: &mut Source<'_>,
) {
    let mut views = MeshViews::new(mesh, travellers.settings);
    travellers.guide(
        commands,
        #[inline(always)]
        |trip| {
            let (route, is_new) =
                (&mut routes[trip.row], trip.end.as_ref().is_none_or(|it| it.is_new));
            match route.go_on(trip.position, trip.stride).filter(|_| !is_new) {
                Some(leg) => trip.walk(leg),
                None => trip.think(|trip| {
                    let view = views.of(trip.stride.radius).0;
                    look(trip, &footings[trip.row], route, view, planner, source)
                }),
            }
        },
    );
}

fn look(
    trip: &mut Trip<'_>,
    footing: &Footing,
    route: &mut MeshRoute,
    view: MeshView<'_>,
    planner: Option<&Planner>,
    source: &mut Source<'_>,
) -> Guidance {
    let Some(end) = trip.end.as_deref_mut() else { return Guidance::Wait };
    let (start, goal) = ((footing.node, trip.position), (end.node, end.point));
    if footing.node == NO_NODE || end.node == NO_NODE {
        return Guidance::NoWay;
    } else if view.weight(footing.node).is_infinite() {
        let leave = |(_, at): (Node, Vec3)| {
            Guidance::Walk(Leg::to(at.truncate(), at.distance(end.point).max(1.0)))
        };
        return view.way_out(footing.node, footing.place).map_or(Guidance::NoWay, leave);
    }
    let is_untouched = |route: &MeshRoute, planner: &Planner| {
        let touches =
            |change| route.is_touched_by(change, view, trip.position, end.point.truncate());
        planner.changes_since(route.revision).is_some_and(|mut changes| !changes.any(touches))
    };
    if end.is_new
        && view.reaches(start.0, goal.0)
        && route.move_end(goal)
        && planner.is_none_or(|it| is_untouched(route, it))
    {
        (end.is_new, route.revision) = (false, view.revision());
    }
    if !end.is_new && !route.is_spent(trip.position) {
        match route.follow(view, start, trip.stride, false) {
            Some(step) => return step,
            None => route.clear(),
        }
    }
    if !view.reaches(start.0, goal.0) {
        route.clear();
        return Guidance::NoWay;
    }
    if source(trip.entity, route, view, start, goal) {
        end.is_new = false;
        return route.follow(view, start, trip.stride, true).unwrap_or(Guidance::Wait);
    }
    // Until there is a new way, the old one serves if it leads to about the same place.
    let shortfall = route.shortfall(end.point).filter(|&it| it <= NEARLY_THERE || !end.is_new);
    match shortfall.zip(route.follow(view, start, trip.stride, false)) {
        Some((metres, Guidance::Walk(leg))) => {
            Guidance::Walk(Leg::to(leg.point, leg.beyond.max(metres)))
        }
        Some((_, step)) => step,
        None => {
            route.clear();
            Guidance::Wait
        }
    }
}
