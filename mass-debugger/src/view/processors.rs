//! The processors, the edges between them, and whom they run on.

use mass::{Entity, Fusion, Hindrance, Occasion, ProcessorRef, Simulation};
use serde_json::{Value, json};

use super::Paging;
use super::archetypes::brief;
use crate::refusal::{Answer, Refusal};
use crate::session::Session;

fn occasion(processor: &ProcessorRef<'_>) -> String {
    match processor.occasion() {
        Occasion::Phase(phase) => phase.to_string(),
        Occasion::Startup => "Start-up".to_owned(),
        Occasion::Observer => "Observers".to_owned(),
        _ => "Other modes".to_owned(),
    }
}

/// For each processor of the graph that is fused, the first of its loop.
pub(crate) fn fused_loops(simulation: &Simulation) -> Vec<Option<usize>> {
    let mut loops = vec![None; simulation.graph().processors().count()];
    for at in simulation.graph().fusions().iter().filter(|it| it.is_fused()).map(Fusion::position) {
        loops[at] = Some(*loops[at - 1].get_or_insert(at - 1));
    }
    loops
}

pub(crate) fn list(session: &Session, simulation: &Simulation, paging: Paging) -> Value {
    let (ms, reports) = (session.timeline.processor_ms(), simulation.world().occupancy());
    let loops = fused_loops(simulation);
    paging.page(simulation.processors().enumerate(), |(id, processor)| {
        let fused_loop = loops.get(id).copied().flatten();
        let (edges, fusions) = (simulation.graph().edges(), simulation.graph().fusions());
        let edges = &edges[edges.partition_point(|edge| edge.positions().1 < id)..];
        let edges = edges.iter().take_while(|edge| edge.positions().1 == id);
        let fusion_at = |at: usize| fusions.iter().find(|it| it.position() == at);
        let after = edges.map(|edge| {
            json!({
                "id": edge.positions().0,
                "reasons": edge.reasons().iter().map(ToString::to_string).collect::<Vec<_>>(),
                "ambiguous": edge.is_ambiguous(),
            })
        });
        let matched =
            reports.iter().filter(|report| processor.matches_archetype(&report.composition));
        json!({
            "id": id,
            "name": processor.name(),
            "path": processor.path(),
            "phase": occasion(&processor),
            "in_graph": matches!(processor.occasion(), Occasion::Phase(_)),
            "groups": processor.groups(),
            "grain": format!("{:?}", processor.requirements().grain()).to_lowercase(),
            "parallel": processor.is_parallel(),
            "fused": fused_loop.is_some(),
            "loop": fused_loop,
            "fusion": fusion_at(id).map(ToString::to_string),
            "enabled": processor.is_enabled(),
            "ms": ms.get(id),
            "entities": matched.map(|report| report.entities).sum::<usize>(),
            "after": after.collect::<Vec<_>>(),
        })
    })
}

pub(crate) fn details(
    session: &mut Session,
    simulation: &Simulation,
    id: usize,
    paging: Paging,
) -> Answer<Value> {
    let missing = || Refusal::missing(format!("there is no processor {id}"));
    let processor = simulation.processors().nth(id).ok_or_else(missing)?;
    let all = processor.requirements();
    let requirements = all.iter().map(|requirement| {
        json!({
            "parameter": all.parameter_name(requirement.parameter()),
            "text": requirement.to_string(),
            "usage": format!("{:?}", requirement.usage()).to_lowercase(),
        })
    });
    let reports = simulation.world().occupancy().into_iter();
    let matched = reports.filter(|report| processor.matches_archetype(&report.composition));
    Ok(json!({
        "id": id,
        "name": processor.name(),
        "requirements": requirements.collect::<Vec<_>>(),
        "archetypes": paging.page(matched, |report| brief(&mut session.archetypes, &report)),
    }))
}

pub(crate) fn verdicts(simulation: &Simulation, entity: Entity, paging: Paging) -> Answer<Value> {
    simulation.world().entity(entity)?;
    Ok(paging.page(simulation.processors().enumerate(), |(id, processor)| {
        let why = processor.why_not(entity).unwrap_or_default();
        let verdict = match why.iter().all(Hindrance::is_waiting) {
            true if why.is_empty() => "runs",
            true => "waits",
            false => "skips",
        };
        let reasons: Vec<_> = why.iter().map(ToString::to_string).collect();
        json!({ "id": id, "name": processor.name(), "verdict": verdict, "reasons": reasons })
    }))
}
