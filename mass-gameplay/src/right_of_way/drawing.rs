//! The lights as debug shapes: a bar across the start of each lane that has one.

use mass::{DebugDraw, World};

use crate::{Light, TrafficLights, ZoneGraph};

pub(super) fn paint_lights(world: &World, draw: DebugDraw<'_>) {
    let graph = world.subsystem::<ZoneGraph>().filter(|it| !it.light_programs().is_empty());
    let Some((graph, lights)) = graph.zip(world.subsystem::<TrafficLights>()) else { return };
    let Some(pen) = draw.pen("lights") else { return };
    for lane in graph.light_programs().iter().flat_map(|it| &it.lanes).map(|&id| &graph[id]) {
        let colour = match lights.at(lane) {
            Light::Off => continue,
            Light::Green => 0x2ecc71,
            Light::Yield => 0x1e8449,
            Light::Yellow => 0xf1c40f,
            Light::Red => 0xe74c3c,
        };
        // The turns from one lane start at one point, so each gets a stroke along its own way too.
        let (start, further) = (lane.start(), lane.at(3.0).position.truncate());
        let (centre, half) = (start.position.truncate(), start.forward.perp() * lane.width() / 2.0);
        let pen = pen.colour(colour).height(start.position.z);
        pen.line(centre - half, centre + half).line(centre, further);
    }
}
