//! Packing a group round its goal.
//!
//! The places are the free points of a lattice that are nearest to the goal. They are dealt out so that
//! the members keep their order along both axes: those who come first take the far side, and nobody has
//! to get through those who stand.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, BinaryHeap};

use glam::{IVec2, Vec2, Vec3, Vec3Swizzles};

use super::Order;
use super::review::{Group, Member};
use super::survey::Survey;

/// The six neighbours in a lattice of triangles, whose second axis is at 60 degrees to the first.
const AROUND: [[i32; 2]; 6] = [[1, 0], [0, 1], [-1, 1], [-1, 0], [0, -1], [1, -1]];
const ROW_HEIGHT: f32 = 0.866;

/// No member counts as more places than this, which bounds the work for a giant among dwarfs.
const MOST_PLACES: f32 = 400.0;

struct Lattice {
    origin: Vec2,
    spacing: f32,
    /// The points that those who have arrived cover, each with the place of one of them.
    taken: BTreeMap<[i32; 2], Vec3>,
}

/// From the origin of a lattice, in its spacings.
fn offset_of(cell: IVec2) -> Vec2 {
    let cell = cell.as_vec2();
    Vec2::new(cell.x + 0.5 * cell.y, ROW_HEIGHT * cell.y)
}

impl Lattice {
    fn position(&self, cell: IVec2) -> Vec2 {
        self.origin + offset_of(cell) * self.spacing
    }

    /// The points within so many metres of a position, and at least one.
    fn covered(&self, position: Vec2, metres: f32) -> impl Iterator<Item = IVec2> + use<> {
        let limit = Vec2::splat(1e9);
        let offset = ((position - self.origin) / self.spacing).clamp(-limit, limit);
        let row = (offset.y / ROW_HEIGHT).round();
        let nearest = IVec2::new((offset.x - 0.5 * row).round() as i32, row as i32);
        let radius = (metres / self.spacing).min(MOST_PLACES.sqrt());
        let rings = (radius / ROW_HEIGHT + 0.5) as i32;
        let cells = (-rings..=rings)
            .flat_map(move |y| (-rings..=rings).map(move |x| nearest + IVec2::new(x, y)));
        cells.filter(move |&cell| cell == nearest || offset_of(cell).distance(offset) <= radius)
    }

    /// So many free places, spreading from the goal over the ground that can be walked on.
    fn flood(&self, survey: Survey<'_>, height: f32, count: usize) -> Vec<Vec3> {
        let mut front = BinaryHeap::from([Reverse((0, [0, 0], height.to_bits()))]);
        let mut places = Vec::with_capacity(count);
        let mut visited = BTreeSet::from([[0, 0]]);
        while let Some(Reverse((_, cell, height))) = front.pop().filter(|_| places.len() < count) {
            let cell = IVec2::from(cell);
            let place = self.position(cell).extend(f32::from_bits(height));
            let has_room = cell != IVec2::ZERO || survey.walk(place, place.xy()).is_some();
            places
                .extend((has_room && !self.taken.contains_key(&cell.to_array())).then_some(place));
            for next in AROUND.map(|step| cell + IVec2::from(step)) {
                let position = self.position(next);
                if !visited.contains(&next.to_array())
                    && let Some(end) = survey.walk(place, position)
                {
                    visited.insert(next.to_array());
                    let square = i64::from(next.x).pow(2)
                        + i64::from(next.x) * i64::from(next.y)
                        + i64::from(next.y).pow(2);
                    front.push(Reverse((square, next.to_array(), end.z.to_bits())));
                }
            }
        }
        places
    }
}

pub(super) fn review(Group { formation, goal, members }: &mut Group<'_>) {
    let Some(survey) = members.iter().map(|it| it.survey).min_by_key(|it| it.radius.to_bits())
    else {
        return;
    };
    // The lattice fits the smallest member, but has at most about sixteen places for each.
    let squares: f32 = members.iter().map(|it| it.survey.radius * it.survey.radius).sum();
    let radius = survey.radius.max(0.25 * (squares / members.len() as f32).sqrt());
    let (gap, spacing) = (formation.gap, 2.0 * radius + formation.gap);
    let size = |it: &Member<'_>| {
        let width = (2.0 * it.survey.radius + gap) / spacing;
        (width * width).clamp(1.0, MOST_PLACES).round() as usize
    };
    let across = (members.iter().map(size).sum::<usize>() as f32).sqrt();
    let mut lattice = Lattice { origin: goal.xy(), spacing, taken: BTreeMap::new() };
    let mut extent = 3.0 * across * spacing;
    for member in members.iter().filter(|it| it.has_arrived) {
        let covered = lattice.covered(member.position(), member.survey.radius + 0.5 * gap);
        lattice.taken.extend(covered.map(|cell| (cell.to_array(), member.place)));
        // In a corridor the gathering is far longer than it is wide.
        extent = if member.post.left < f32::MAX { extent.max(member.post.left) } else { extent };
    }

    // Those who are further off would only keep places empty.
    let range = extent + 20.0;
    let mut walkers: Vec<(usize, &mut Member<'_>)> = Vec::new();
    let is_filling = members.iter().any(|it| !it.has_arrived && it.post.left <= range);
    for member in members.iter_mut() {
        if member.has_arrived {
            // It stays where latecomers push it, or it would drift back long after the last has come.
            member.post.order = if is_filling { Order::Settle } else { Order::Navigate };
            continue;
        }
        let (touch, is_stuck) =
            (member.survey.radius + spacing, member.post.is_stuck() && member.post.left <= range);
        let is_at_end = member.post.left <= touch
            || matches!(member.post.order, Order::Take(place) if place.distance(member.position()) <= touch);
        let mut around = lattice
            .covered(member.position(), touch + spacing)
            .filter_map(|cell| lattice.taken.get(&cell.to_array()));
        if is_stuck && (is_at_end || around.any(|&other| survey.leads_to(member.place, other))) {
            member.post.order = Order::Settle;
        } else {
            (member.post.order, member.post.heading) = (Order::Navigate, formation.facing);
            walkers.extend((member.post.left <= range).then(|| (size(member), member)));
        }
    }
    let mut places = lattice.flood(survey, goal.z, walkers.iter().map(|it| it.0).sum());
    deal(&mut walkers, &mut places);
}

/// Halves the members and the places along one axis, again and again. A member comes with its size.
fn deal(members: &mut [(usize, &mut Member<'_>)], places: &mut [Vec3]) {
    let Some((low, high)) =
        places.iter().map(|&it| (it, it)).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))
    else {
        return;
    };
    if members.len() <= 1 || places.len() == 1 {
        return members.iter_mut().for_each(|it| it.1.send_to(low.midpoint(high)));
    }
    let (axis, half) = (usize::from(high.y - low.y > high.x - low.x), members.len() / 2);
    let order =
        |a: Vec3, b: Vec3| a[axis].total_cmp(&b[axis]).then(a[1 - axis].total_cmp(&b[1 - axis]));
    members.select_nth_unstable_by(half, |a, b| {
        order(a.1.place, b.1.place).then(a.1.entity.cmp(&b.1.entity))
    });
    let (first, second) = members.split_at_mut(half);
    let [size, other_size] =
        [&*first, &*second].map(|it| it.iter().map(|it| it.0 as u64).sum::<u64>());
    let count =
        ((places.len() as u64 * size / (size + other_size)) as usize).clamp(1, places.len() - 1);
    places.select_nth_unstable_by(count, |&a, &b| order(a, b));
    let (first_places, second_places) = places.split_at_mut(count);
    deal(first, first_places);
    deal(second, second_places);
}
