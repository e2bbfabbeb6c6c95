//! From the elements of a network to linked lanes.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use glam::{Vec2, Vec3};

use super::ParseError;
use super::net::{EdgeFunction, Net, NetConnection, NetEdge, NetJunction, NetLane};
use super::notes::Notes;
use crate::fault::clipped;
use crate::limits::{ARMS, LIGHT_PROGRAM_SIZE, NET_FILE_BYTES, NET_POINTS};
use crate::zone_graph::builder::GraphBuilder;
use crate::zone_graph::conflicts::LaneEnds;
use crate::zone_graph::{Lane, LaneId, LaneTags, LightLink, LightProgram, ZoneArea};

/// What a `<lane>` element has become in the graph.
#[derive(Clone, Copy)]
enum Imported {
    Lane(LaneId),
    /// A position among the builder's areas.
    ZoneArea(usize),
}

#[derive(Default)]
struct Importer<'a> {
    builder: GraphBuilder,
    edges: BTreeMap<&'a str, &'a NetEdge>,
    imported: BTreeMap<&'a str, Imported>,
    programs: BTreeMap<&'a str, usize>,
    /// Rail signals and level crossings, whose programs are in SUMO itself.
    railways: BTreeSet<&'a str>,
    /// The lanes that end at each walking area, with the offset of its element.
    arriving: Vec<(usize, Vec<LaneId>)>,
    /// For each incoming lane, the first lane across the junction of each of its connections.
    links: BTreeMap<&'a str, Vec<Option<LaneId>>>,
    /// How many pairs of lanes the junctions have given a right of way.
    yields: usize,
}

pub(super) fn import(mut net: Net) -> Result<GraphBuilder, ParseError> {
    let (mut notes, net) = (std::mem::take(&mut net.notes), &net);
    let mut importer = Importer::default();
    importer.builder.left_hand = net.left_hand;
    importer.builder.origin = net.origin.unwrap_or_default();
    importer.add_programs(net, &mut notes)?;
    net.edges.iter().try_for_each(|edge| importer.add_edge(edge))?;
    for connection in &net.connections {
        importer.connect(connection).map_err(ParseError::at(connection.offset))?;
    }
    importer.orient_points();
    for (nth, (offset, arriving)) in importer.arriving.iter().enumerate() {
        let ZoneArea { name, outline, .. } = importer.builder.areas[nth].clone();
        importer
            .builder
            .add_passages(&name, &outline, arriving)
            .map_err(ParseError::at(*offset))?;
    }
    if importer.arriving.is_empty() {
        importer.join_sidewalks(net)?;
    }
    for junction in net.junctions.iter().filter(|it| !it.internal) {
        importer.add_junction(junction).map_err(ParseError::at(junction.offset))?;
    }
    importer.builder.lane_ends = importer.lane_ends(net);
    importer.builder.notes.extend(notes.lines());
    Ok(importer.builder)
}

fn flat(shape: &[Vec3]) -> Vec<Vec2> {
    shape.iter().map(|it| it.truncate()).collect()
}

impl<'a> Importer<'a> {
    /// As in SUMO, the last program of a controller is the one that runs.
    fn add_programs(&mut self, net: &'a Net, notes: &mut Notes) -> Result<(), ParseError> {
        let mut states = 0;
        for program in &net.programs {
            let phases = program.cycle(notes).map_err(ParseError::at(program.offset))?;
            // A few bytes of `next` can make a long cycle. A phase takes the memory of 32 lights.
            states += phases.iter().map(|it| 32 + it.lights.len()).sum::<usize>();
            if states > NET_FILE_BYTES {
                let message = "the cycles of the programs are too long in all".to_owned();
                return Err(ParseError::at(program.offset)(message));
            }
            let imported = LightProgram::new(program.id.clone(), program.start, phases);
            let programs = &mut self.builder.programs;
            let nth = *self.programs.entry(&program.id).or_insert(programs.len());
            match programs.get_mut(nth) {
                Some(earlier) => *earlier = imported,
                None => programs.push(imported),
            }
        }
        self.railways.extend(net.junctions.iter().filter(|it| it.railway).map(|it| it.id.as_str()));
        Ok(())
    }

    fn add_edge(&mut self, edge: &'a NetEdge) -> Result<(), ParseError> {
        let (here, id) = (ParseError::at(edge.offset), clipped(&edge.id));
        if self.edges.insert(&edge.id, edge).is_some() {
            return Err(here(format!("there is an edge `{id}` already")));
        }
        if !(1..=ARMS).contains(&edge.lanes.len()) {
            return Err(here(format!("the edge `{id}` must have 1 to {ARMS} lanes")));
        }
        let mut outer = None;
        // As in SUMO, their order numbers the lanes. Real files have internal ones with a wrong `index`.
        for lane in &edge.lanes {
            let here = ParseError::at(lane.offset);
            let imported = self.add_lane(edge.function, lane).map_err(&here)?;
            if self.imported.insert(&lane.id, imported).is_some() {
                return Err(here(format!("there is a lane `{}` already", clipped(&lane.id))));
            }
            if let (Imported::Lane(inner), EdgeFunction::Normal) = (imported, edge.function)
                && let Some(outer) = outer.replace(inner)
            {
                let (left, right) =
                    if self.builder.left_hand { (outer, inner) } else { (inner, outer) };
                self.builder.lane(right).left = Some(left);
                self.builder.lane(left).right = Some(right);
            }
        }
        Ok(())
    }

    fn add_lane(&mut self, function: EdgeFunction, lane: &NetLane) -> Result<Imported, String> {
        let tags = match function {
            EdgeFunction::Normal => lane.tags,
            EdgeFunction::Internal => (lane.tags - LaneTags::PEDESTRIAN) | LaneTags::JUNCTION,
            EdgeFunction::Crossing => LaneTags::PEDESTRIAN | LaneTags::CROSSING,
            EdgeFunction::WalkingArea => {
                let (name, outline) = (lane.id.clone(), flat(&lane.shape));
                self.builder.areas.push(ZoneArea { name, outline, tags: LaneTags::PEDESTRIAN });
                self.arriving.push((lane.offset, Vec::new()));
                return Ok(Imported::ZoneArea(self.arriving.len() - 1));
            }
        };
        let imported =
            Lane::new(lane.id.as_str().into(), &lane.shape, Vec2::X, lane.width, lane.speed, tags);
        Ok(Imported::Lane(if imported.is_walked() {
            self.builder.add_two_way(imported)?[0]
        } else {
            self.builder.add(imported)?
        }))
    }

    fn named(&self, id: &str) -> Result<Imported, String> {
        self.imported.get(id).copied().ok_or_else(|| format!("there is no lane `{}`", clipped(id)))
    }

    fn lane_of(
        &self,
        (edge, index): &(String, usize),
    ) -> Result<(&'a str, EdgeFunction, Imported), String> {
        let name = clipped(edge);
        let edge = *self.edges.get(edge.as_str()).ok_or(format!("there is no edge `{name}`"))?;
        let lane =
            edge.lanes.get(*index).ok_or(format!("the edge `{name}` has no lane {index}"))?;
        Ok((&lane.id, edge.function, self.named(&lane.id)?))
    }

    fn light(&self, connection: &NetConnection, used: bool) -> Result<Option<LightLink>, String> {
        let Some((id, light)) = connection.light.as_ref().filter(|_| used) else { return Ok(None) };
        let Some(&program) = self.programs.get(id.as_str()) else {
            let missing = format!("there is no <tlLogic> `{}`", clipped(id));
            return if self.railways.contains(id.as_str()) { Ok(None) } else { Err(missing) };
        };
        let lights = self.builder.programs[program].phases[0].lights.len();
        if *light >= lights {
            return Err(format!(
                "`linkIndex` is {light}, and `{}` has {lights} lights",
                clipped(id)
            ));
        }
        Ok(Some(LightLink { program: program as u32, light: *light as u32 }))
    }

    fn attach(&mut self, area: usize, lane: Option<LaneId>) -> Result<(), String> {
        let arriving = &mut self.arriving[area].1;
        arriving.extend(lane.filter(|lane| !arriving.contains(lane)));
        if arriving.len() > ARMS {
            return Err(format!("more than {ARMS} lanes meet in one walking area"));
        }
        Ok(())
    }

    fn connect(&mut self, connection: &NetConnection) -> Result<(), String> {
        let (source, function, from) = self.lane_of(&connection.from)?;
        let (_, onto, to) = self.lane_of(&connection.to)?;
        let via = connection.via.as_deref().map(|id| self.named(id)).transpose()?;
        match (from, to) {
            (Imported::ZoneArea(area), Imported::Lane(to)) => {
                let back = self.builder.lane(to).opposite;
                if onto == EdgeFunction::Crossing {
                    let light = self.light(connection, true)?;
                    self.builder.lane(to).light = light;
                    back.into_iter().for_each(|it| {
                        self.builder.lane(it).light = self.builder.lane(it).light.or(light)
                    });
                    self.links.entry(source).or_default().push(None);
                }
                self.attach(area, back)
            }
            (Imported::Lane(from), Imported::ZoneArea(area)) => {
                let back = self.builder.lane(from).opposite;
                // A crossing may have a light of its own for the other direction.
                if let Some((back, light)) =
                    back.zip(self.light(connection, function == EdgeFunction::Crossing)?)
                {
                    self.builder.lane(back).light = Some(light);
                }
                self.attach(area, back.and(Some(from)))
            }
            (Imported::Lane(from), Imported::Lane(to)) => {
                let shared = self.builder.lane(from).tags & self.builder.lane(to).tags;
                let first = match via {
                    _ if !shared.intersects(LaneTags::VEHICLES) => None,
                    Some(Imported::Lane(via)) => Some(via),
                    _ if function == EdgeFunction::Internal => Some(to),
                    // A network may be made without lanes across its junctions.
                    _ => {
                        let name = Arc::clone(&self.builder.lane(from).name);
                        Some(self.builder.connect(name, from, to)?)
                    }
                };
                if let Some(first) = first {
                    self.builder.link(from, first);
                    if let Some(light) = self.light(connection, first != to)? {
                        self.builder.lane(first).light = Some(light);
                    }
                }
                let links = self.links.entry(source).or_default();
                links.push(first);
                if links.len() > ARMS {
                    return Err(format!(
                        "the lane `{}` has more than {ARMS} connections",
                        clipped(source)
                    ));
                }
                Ok(())
            }
            (Imported::ZoneArea(_), Imported::ZoneArea(_)) => Ok(()),
        }
    }

    fn lane_ends(&self, net: &'a Net) -> LaneEnds {
        let (mut numbers, mut ends) = (BTreeMap::new(), vec![None; self.builder.lanes.len()]);
        for edge in net.edges.iter().filter(|edge| edge.ends.iter().all(|it| !it.is_empty())) {
            let junctions = edge.ends.each_ref().map(|id| {
                let next = numbers.len() as u32;
                *numbers.entry(id).or_insert(next)
            });
            for lane in &edge.lanes {
                if let Ok(Imported::Lane(id)) = self.named(&lane.id) {
                    ends[id.index()] = Some(junctions);
                }
            }
        }
        LaneEnds::new(ends, &self.builder.lanes)
    }

    /// A lane without a length faces as the one before it does.
    fn orient_points(&mut self) {
        for nth in 0..self.builder.lanes.len() {
            let lane = &self.builder.lanes[nth];
            if let Some(before) = lane.previous.first() {
                let heading = self.builder.lanes[before.index()].end().forward;
                self.builder.lanes[nth].orient_if_a_point(heading);
            }
        }
    }

    /// Without walking areas, SUMO lets people go from any sidewalk of a junction to any other.
    fn join_sidewalks(&mut self, net: &Net) -> Result<(), ParseError> {
        let mut meeting = BTreeMap::<&str, Vec<LaneId>>::new();
        for edge in net.edges.iter().filter(|edge| edge.function == EdgeFunction::Normal) {
            for lane in &edge.lanes {
                if let Ok(Imported::Lane(there)) = self.named(&lane.id)
                    && let Some(back) = self.builder.lane(there).opposite
                {
                    meeting.entry(&edge.ends[0]).or_default().push(back);
                    meeting.entry(&edge.ends[1]).or_default().push(there);
                }
            }
        }
        for junction in &net.junctions {
            if let Some(arriving) = meeting.remove(junction.id.as_str()) {
                let name = self.builder.lane(arriving[0]).name.clone();
                self.builder
                    .add_passages(&name, &[], &arriving)
                    .map_err(ParseError::at(junction.offset))?;
            }
        }
        Ok(())
    }

    fn add_junction(&mut self, junction: &NetJunction) -> Result<(), String> {
        // Links are numbered in the order of the incoming lanes, and then of their connections.
        let mut links: Vec<Vec<LaneId>> = Vec::new();
        for id in junction.incoming.iter() {
            self.named(id)?;
            for first in self.links.remove(id.as_str()).into_iter().flatten() {
                let inner = |lane: &LaneId| {
                    self.builder.lanes[lane.index()].tags.contains(LaneTags::JUNCTION)
                };
                let next = |lane: &LaneId| self.builder.lanes[lane.index()].next.first().copied();
                links.push(std::iter::successors(first, next).take_while(inner).take(4).collect());
            }
            if links.len() > LIGHT_PROGRAM_SIZE {
                return Err(format!("the junction has more than {LIGHT_PROGRAM_SIZE} connections"));
            }
        }
        for (index, waits_for) in &junction.responses {
            let over = waits_for.iter().filter_map(|&other| links.get(usize::from(other)));
            let over: Vec<_> = over.flatten().copied().collect();
            let own = links.get(*index).map_or(&[][..], Vec::as_slice);
            self.yields += over.len() * own.len().max(1);
            if self.yields > NET_POINTS {
                return Err(format!(
                    "more than {NET_POINTS} pairs of lanes give way to each other"
                ));
            }
            for &lane in own {
                self.builder.lane(lane).yields_to.clone_from(&over);
            }
        }
        let (name, outline) = (junction.id.clone(), flat(&junction.shape));
        self.builder.areas.push(ZoneArea { name, outline, tags: LaneTags::JUNCTION });
        Ok(())
    }
}
