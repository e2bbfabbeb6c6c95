//! Noticing, once in a frame, what the game has changed in its grid or mesh.

use mass::{BoxedError, Threads, processor};

use super::flows::FlowFields;
use super::planner::{Ground, Planner};
use super::{NavBudget, NavGrid, NavMesh};
use crate::Navigation;

/// It alone reports a missing ground, so that the user reads of it once.
#[processor(manual, group = Navigation)]
pub(super) fn watch_ground(
    grid: Option<&NavGrid>,
    mesh: Option<&NavMesh>,
    budget: Option<&NavBudget>,
    planner: &mut Planner,
    mut fields: Option<&mut FlowFields>,
    threads: Threads,
) -> Result<(), BoxedError> {
    planner.begin_frame(budget);
    if let Some((fields, ground)) = fields.as_deref_mut().zip(planner.ground()) {
        fields.restore(ground, threads);
    }
    follow(grid, mesh, planner, fields.unwrap_or(&mut FlowFields::default()))
}

#[inline(never)]
fn follow(
    grid: Option<&NavGrid>,
    mesh: Option<&NavMesh>,
    planner: &mut Planner,
    fields: &mut FlowFields,
) -> Result<(), BoxedError> {
    let revision = match (grid, mesh) {
        (Some(grid), None) => grid.revision(),
        (None, Some(mesh)) => mesh.revision(),
        _ => {
            planner.replace(None);
            fields.clear();
            return Err(match grid {
                None => "the trait `navigation` needs a map; give a `NavGrid` or a `NavMesh` to the builder's `subsystem`",
                Some(_) => "the trait `navigation` needs one map, and the world has both a `NavGrid` and a `NavMesh`; remove one",
            }
            .into());
        }
    };
    let before = planner.ground().map(Ground::revision);
    if before == Some(revision) {
        return Ok(());
    }
    let changes = match (planner.ground(), grid, mesh) {
        (Some(Ground::Grid(own)), Some(grid), _) => own.changes_to(grid),
        (Some(Ground::Mesh(own)), _, Some(mesh)) => own.changes_to(mesh),
        _ => None,
    };
    let (Some(changes), Some(before), Some(ground)) = (changes, before, &mut planner.ground) else {
        planner.replace(
            grid.map(|it| Ground::Grid(it.without_heights())).or(mesh.cloned().map(Ground::Mesh)),
        );
        fields.clear();
        return Ok(());
    };
    fields.follow_change(ground, &changes, |ground| match (ground, grid, mesh) {
        (Ground::Grid(own), Some(grid), _) => own.catch_up(grid, &changes),
        (Ground::Mesh(own), _, Some(mesh)) => own.catch_up(mesh),
        _ => {}
    });
    planner.record(before, changes);
    Ok(())
}
