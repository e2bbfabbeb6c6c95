//! The walls as debug shapes.

use glam::IVec2;
use mass::{DebugDraw, World};

use super::Walls;

pub(crate) fn paint_walls(world: &World, draw: DebugDraw<'_>) {
    let Some(walls) = world.subsystem::<Walls>().filter(|walls| !walls.is_empty()) else { return };
    let Some(pen) = draw.pen("walls") else { return };
    walls.edges().iter().for_each(|edge| _ = pen.line(edge.start, edge.end));

    // Runs of blocked cells, each joined to an equal run in the row below.
    let cells = &walls.cells;
    let corner =
        |x: usize, y: usize| cells.origin + IVec2::new(x as i32, y as i32).as_vec2() * cells.side;
    let (mut open, mut next) = (Vec::<(usize, usize, usize)>::new(), Vec::new());
    let rows = cells.blocked.chunks(cells.size.x.max(1) as usize).chain([&[][..]]);
    for (y, row) in rows.enumerate() {
        let row = if pen.sees(corner(0, y), corner(row.len(), y + 1)) { row } else { &[] };
        let mut end = 0;
        for run in row.chunk_by(|a, b| a == b) {
            end += run.len();
            next.extend(run[0].then_some((end - run.len(), end, y)));
        }
        for &(start, end, bottom) in &open {
            match next.binary_search_by_key(&(start, end), |run| (run.0, run.1)) {
                Ok(at) => next[at].2 = bottom,
                Err(_) => _ = pen.rect(corner(start, bottom), corner(end, y)),
            }
        }
        std::mem::swap(&mut open, &mut next);
        next.clear();
    }
}
