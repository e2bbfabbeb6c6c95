//! Joining the holes of a region to its outline.
//!
//! A region round a pillar has one contour for its outline and one, the other way round, for the pillar.
//! `rerecast` triangulates each on its own, and so fails, or fills the hole. A cut from the outline to the
//! hole and back makes one contour of the two.

use glam::IVec2;
use rerecast::Contour;

/// Seen from above, in voxels. An outline is anticlockwise.
fn corners(contour: &Contour) -> Vec<IVec2> {
    contour.vertices.iter().map(|(at, _)| IVec2::new(at.x.into(), -i32::from(at.z))).collect()
}

fn edges(corners: &[IVec2]) -> impl Iterator<Item = [IVec2; 2]> {
    corners.iter().zip(corners.iter().cycle().skip(1)).map(|(&a, &b)| [a, b])
}

fn is_hole(contour: &Contour) -> bool {
    edges(&corners(contour)).map(|[a, b]| a.perp_dot(b)).sum::<i32>() < 0
}

/// Whether the line from a corner to the point starts into the region, which is left of the contour.
fn starts_inwards(corners: &[IVec2], nth: usize, to: IVec2) -> bool {
    let count = corners.len();
    let [before, at, after] = [count - 1, 0, 1].map(|step| corners[(nth + step) % count]);
    let [left_of_last, left_of_next] =
        [(at - before).perp_dot(to - at) > 0, (after - at).perp_dot(to - at) > 0];
    if (at - before).perp_dot(after - at) >= 0 {
        left_of_last && left_of_next
    } else {
        left_of_last || left_of_next
    }
}

/// Whether a cut meets an edge anywhere but at an end that the two share.
fn meets([a, b]: [IVec2; 2], [c, d]: [IVec2; 2]) -> bool {
    let side = |from: IVec2, to: IVec2, point: IVec2| (to - from).perp_dot(point - from).signum();
    let is_on = |from: IVec2, to: IVec2, point: IVec2| {
        side(from, to, point) == 0 && (point - from).dot(point - to) < 0
    };
    (side(a, b, c) * side(a, b, d) < 0 && side(c, d, a) * side(c, d, b) < 0)
        || [is_on(a, b, c), is_on(a, b, d), is_on(c, d, a), is_on(c, d, b)].contains(&true)
}

/// The shortest cut from a hole to an outline of its region: the positions of the hole and its corner, and
/// of the outline and its corner.
fn shortest_cut(contours: &[Contour]) -> Option<[usize; 4]> {
    let (all, holes): (Vec<Vec<IVec2>>, Vec<bool>) =
        contours.iter().map(|it| (corners(it), is_hole(it))).unzip();
    let of_region = |hole: usize| {
        (0..all.len()).filter(move |&it| contours[it].region == contours[hole].region)
    };
    let mut cuts: Vec<(i32, [usize; 4])> = Vec::new();
    for hole in (0..all.len()).filter(|&it| holes[it]) {
        for outline in of_region(hole).filter(|&it| !holes[it]) {
            for (inner, outer) in
                (0..all[hole].len()).flat_map(|a| (0..all[outline].len()).map(move |b| (a, b)))
            {
                cuts.push((
                    all[hole][inner].distance_squared(all[outline][outer]),
                    [hole, inner, outline, outer],
                ));
            }
        }
    }
    cuts.sort_unstable();
    cuts.into_iter().map(|it| it.1).find(|&[hole, inner, outline, outer]| {
        let cut @ [from, to] = [all[hole][inner], all[outline][outer]];
        starts_inwards(&all[hole], inner, to)
            && starts_inwards(&all[outline], outer, from)
            && of_region(hole).flat_map(|it| edges(&all[it])).all(|edge| !meets(cut, edge))
    })
}

/// `None` if some hole cannot be joined.
pub(super) fn join_holes(contours: &mut Vec<Contour>) -> Option<()> {
    while contours.iter().any(is_hole) {
        let [hole, inner, outline, outer] = shortest_cut(contours)?;
        let round = std::mem::take(&mut contours[hole].vertices);
        let vertices = &mut contours[outline].vertices;
        let there_and_back = [&round[inner..], &round[..=inner], &[vertices[outer]]].concat();
        vertices.splice(outer + 1..outer + 1, there_and_back);
        contours.remove(hole);
    }
    Some(())
}
