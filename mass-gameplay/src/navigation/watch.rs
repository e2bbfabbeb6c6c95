//! Noticing, once in a frame, what the game has changed in its grid or mesh.

use mass::{BoxedError, Entity, Query, Threads, Time, processor};

use super::agent::NavSettings;
use super::flows::FlowFields;
use super::planner::{Ground, Planner};
use super::{NavBudget, NavGrid, NavMesh};
use crate::{Navigation, Warnings};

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

/// A config may name areas that only other levels have, so only a near miss is reported.
#[processor(manual, phase = FrameEnd)]
pub(super) fn check_areas(
    chunks: Query<(&[Entity], &NavSettings)>,
    planner: &Planner,
    warnings: Option<&Warnings>,
    time: &Time,
) {
    let Some((warnings, ground)) = Warnings::due(warnings, time).zip(planner.ground()) else {
        return;
    };
    let mut last = None;
    let filters = chunks.iter().map(|it| &it.1.filter).filter(|&it| last.replace(it) != Some(it));
    for (name, meant) in filters.flat_map(|it| ground.areas().near_misses(it)) {
        warnings.give(format!(
            "`navigation` names the area `{name}`, which the ground lacks; did you mean `{meant}`?"
        ));
    }
}
