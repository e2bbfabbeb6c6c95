//! The entities that run the light programs.

use mass::prelude::*;
use serde::{Deserialize, Serialize};

use super::{RightOfWayPlugin, TrafficLights};
use crate::{
    EntityTrait, Error, Generator, Navigation, Points, Site, Spawning, TemplateBuilder, Transform,
    Warnings, ZoneGraph,
};

/// Switches the [`TrafficLights`], before anything moves.
#[derive(ProcessorGroup)]
#[mass(after = Spawning, before = Navigation)]
pub struct LightSwitching;

/// The controller of one of the graph's [light programs](ZoneGraph::light_programs).
#[derive(Fragment, Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Intersection {
    program: Option<u32>,
    phase: u32,
    /// When the phase ends, on the simulated clock.
    until: f64,
}

impl Intersection {
    /// A position among the graph's programs; `None` if each had a controller already.
    pub fn program(&self) -> Option<usize> {
        self.program.map(|it| it as usize)
    }

    /// A position among the program's phases.
    pub fn phase(&self) -> usize {
        self.phase as usize
    }
}

/// The trait `intersection`: the entity runs the nearest light program that no other does, for as
/// long as it lives.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct IntersectionTrait {}

impl EntityTrait for IntersectionTrait {
    const NAME: &str = "intersection";

    fn build(&self, template: &mut TemplateBuilder<'_>) {
        template.ensure::<Transform>().ensure::<Intersection>().plugin(RightOfWayPlugin);
        template.processor::<take_program>().processor::<switch_off>().processor::<switch_lights>();
    }
}

/// The generator `at_lights`: one point for each light program of the graph.
#[derive(Clone, Copy, Debug, Deserialize)]
pub struct AtLights;

impl Generator for AtLights {
    fn generate(&self, site: &mut Site<'_>, points: &mut Points) -> Result<(), Error> {
        let graph = site.world()?.subsystem::<ZoneGraph>().ok_or(Error::NoZoneGraph)?;
        points
            .extend(graph.light_programs().iter().map(|it| Transform::at(it.position.extend(0.0))))
    }
}

fn switch(it: &mut Intersection, graph: &ZoneGraph, lights: &mut TrafficLights, now: f64) {
    let known = it.program().filter(|&number| number < lights.lamps.len());
    if let Some((number, program)) =
        known.and_then(|it| Some((it, graph.light_programs().get(it)?)))
    {
        let (phase, left) = program.phase_at(now);
        (it.phase, it.until) = (phase as u32, now + left);
        lights.show(number, program, phase, it.until);
    }
}

#[observer(manual, add = Intersection)]
fn take_program(
    it: &mut Intersection,
    at: &Transform,
    graph: &ZoneGraph,
    lights: &mut TrafficLights,
    time: &Time,
) {
    lights.lamps.resize(graph.light_programs().len(), Vec::new());
    let free =
        (0..).zip(graph.light_programs()).filter(|(nth, _)| lights.lamps[*nth as usize].is_empty());
    let here = at.position.truncate();
    it.program =
        free.min_by_key(|it| it.1.position.distance_squared(here).to_bits()).map(|it| it.0);
    switch(it, graph, lights, time.elapsed());
}

#[observer(manual, remove = Intersection)]
fn switch_off(it: &Intersection, lights: &mut TrafficLights) {
    it.program().and_then(|number| lights.lamps.get_mut(number)).map(Vec::clear);
}

#[processor(manual, group = LightSwitching)]
fn switch_lights(
    all: &mut [Intersection],
    graph: &ZoneGraph,
    lights: &mut TrafficLights,
    time: &Time,
) {
    for it in all.iter_mut().filter(|it| time.elapsed() >= it.until) {
        switch(it, graph, lights, time.elapsed());
    }
}

#[processor(manual, phase = FrameEnd)]
pub(super) fn check_lights(
    graph: Option<&ZoneGraph>,
    lights: &TrafficLights,
    warnings: Option<&Warnings>,
    time: &Time,
) {
    let Some((warnings, graph)) = Warnings::due(warnings, time).zip(graph) else { return };
    if !graph.light_programs().is_empty() && lights.lamps.iter().all(Vec::is_empty) {
        let message = "the zone graph has traffic lights, and all are off; spawn a config with the trait `intersection` at the generator `at_lights`";
        warnings.give(message.to_owned());
    }
}
