//! The entities that run the light programs.

use mass::prelude::*;
use serde::{Deserialize, Serialize};

use super::{RightOfWay, RightOfWayPlugin, TrafficLights};
use crate::{
    EntityTrait, Error, Generator, LightPhase, Navigation, Points, Site, Spawning, TemplateBuilder,
    Transform, Warnings, ZoneGraph,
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
    /// The latest to which vehicles can prolong it.
    #[serde(default)]
    latest: f64,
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
        let (mut phase, mut left) = program.phase_at(now);
        // An actuated program starts by the clock, and then keeps its own time.
        if program.is_actuated() && !lights.lamps[number].is_empty() {
            phase = (it.phase() + 1) % program.phases.len();
            left = program.phases[phase].seconds.into();
        }
        let LightPhase { seconds, longest, .. } = program.phases[phase];
        (it.phase, it.until) = (phase as u32, now + left);
        it.latest = it.until + f64::from(longest - seconds);
        lights.show(number, program, phase, it.until);
    }
}

/// Keeps the phase until the vehicles that approach its open lights have passed them.
fn prolong(
    it: &mut Intersection,
    graph: &ZoneGraph,
    lights: &mut TrafficLights,
    calls: &RightOfWay,
) -> Option<()> {
    let number = it.program().filter(|&number| number < lights.lamps.len())?;
    let program = graph.light_programs().get(number)?;
    let shown = &program.phases.get(it.phase())?.lights;
    let open = program.lanes.iter().map(|&id| &graph[id]).filter(|lane| {
        lane.is_driven() && lane.light().is_some_and(|link| shown[link.light as usize].is_open())
    });
    let areas = open.filter_map(|lane| calls.areas.get(lane.conflict_areas.start as usize));
    let wanted = areas.map(|area| area.called).fold(0.0, f64::max).min(it.latest);
    (wanted > it.until).then(|| {
        lights.prolong(number, it.until, wanted);
        it.until = wanted;
    })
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
    calls: &RightOfWay,
    time: &Time,
) {
    for it in all {
        if it.until < it.latest {
            prolong(it, graph, lights, calls);
        }
        if time.elapsed() >= it.until {
            switch(it, graph, lights, time.elapsed());
        }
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
