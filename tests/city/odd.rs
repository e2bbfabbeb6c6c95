//! A search for faults in small networks that nobody would draw.

use std::collections::BTreeMap;
use std::fmt::Write;

use mass::prelude::*;
use mass_gameplay::prelude::*;
use mass_gameplay::{LaneFollower, Trailer, Vehicle, WaitReason, ZoneGraph};

use crate::audit::overlap;
use crate::streets::{graph, populated};

/// One direction of a street.
struct Edge {
    ends: [usize; 2],
    lanes: usize,
}

#[derive(Default)]
struct Network {
    nodes: Vec<Vec2>,
    edges: Vec<Edge>,
}

impl Network {
    fn node(&mut self, at: Vec2) -> usize {
        self.nodes.push(at);
        self.nodes.len() - 1
    }

    fn street(&mut self, a: usize, b: usize, lanes: usize) {
        self.edges.extend([[a, b], [b, a]].map(|ends| Edge { ends, lanes }));
    }

    /// Streets that lead out from a ring of four junctions, of which one may be a roundabout.
    fn new(random: &mut Random) -> Self {
        let mut net = Self::default();
        let half = Vec2::new(random.range(14.0..60.0), random.range(14.0..60.0));
        let corners = [[1.0, 1.0], [-1.0, 1.0], [-1.0, -1.0], [1.0, -1.0]].map(Vec2::from);
        let is_a_roundabout = random.chance(0.3);
        let half = if is_a_roundabout { Vec2::splat(random.range(10.0..25.0)) } else { half };
        net.nodes.extend(corners.map(|it| it * half * random.range(0.8..1.0)));
        for (nth, corner) in corners.into_iter().enumerate() {
            if is_a_roundabout {
                net.edges.push(Edge { ends: [nth, (nth + 1) % 4], lanes: 1 });
            } else if nth > 0 || random.chance(0.7) {
                net.street(nth, (nth + 1) % 4, 1 + usize::from(random.chance(0.25)));
            }
            // Two arms of one junction meet at a sharp angle. A short one is a side street.
            for side in [-1.0, 1.0].into_iter().take(1 + random.below(2)) {
                let way =
                    Vec2::from_angle(side * random.range(0.25..0.7)).rotate(corner.normalize());
                let is_short = nth > 1 && random.chance(0.6);
                let metres = random.range(if is_short { 12.0..25.0 } else { 70.0..140.0 });
                let end = net.node(net.nodes[nth] + way * metres);
                net.street(nth, end, 1 + usize::from(random.chance(0.25)));
            }
        }
        net
    }

    /// With `lanes_end`, only the last of several lanes leads on.
    fn xml(&self, random: &mut Random, lanes_end: bool) -> String {
        let (left_hand, walks) = (random.chance(0.3), random.chance(0.6));
        let mirror = Vec2::new(1.0, if left_hand { -1.0 } else { 1.0 });
        let mut text = format!("<net lefthand='{left_hand}'>");
        for (nth, Edge { ends: [from, to], lanes }) in self.edges.iter().enumerate() {
            let (a, b) = (self.nodes[*from], self.nodes[*to]);
            let (way, cut) = ((b - a).normalize(), (0.4 * a.distance(b)).min(8.0));
            let shape = |right: f32| {
                let [a, b] =
                    [a + way * cut, b - way * cut].map(|it| (it - way.perp() * right) * mirror);
                format!("shape='{},{} {},{}'", a.x, a.y, b.x, b.y)
            };
            _ = write!(text, "<edge id='{nth}' from='{from}' to='{to}'>");
            for lane in 0..*lanes {
                let shape = shape(3.2 * (lanes - lane) as f32 - 1.6);
                _ = write!(text, "<lane id='{nth}_{lane}' speed='13' {shape}/>");
            }
            if walks {
                let shape = shape(3.2 * *lanes as f32 + 1.2);
                _ = write!(
                    text,
                    "<lane id='{nth}_w' speed='2' width='2' allow='pedestrian' {shape}/>"
                );
            }
            text += "</edge>";
        }
        if random.chance(0.3) {
            text += "<edge id='over' from='x' to='y'><lane id='over_0' speed='25' shape='-150,3,7 150,-3,7'/></edge>";
        }
        let turnarounds: Vec<_> = self.nodes.iter().map(|_| random.chance(0.4)).collect();
        for (nth, from) in self.edges.iter().enumerate() {
            let (node, [a, b]) = (from.ends[1], from.ends.map(|it| self.nodes[it]));
            for (other, to) in self.edges.iter().enumerate().filter(|it| it.1.ends[0] == node) {
                let turns_round = to.ends[1] == from.ends[0];
                if turns_round && !turnarounds[node] && (node < 4 || a.distance(b) > 30.0) {
                    continue;
                }
                // Two lanes merge where they lead to one.
                for lane in (if lanes_end { from.lanes - 1 } else { 0 })..from.lanes {
                    let onto = lane.min(to.lanes - 1);
                    _ = write!(
                        text,
                        "<connection from='{nth}' to='{other}' fromLane='{lane}' toLane='{onto}'/>"
                    );
                }
            }
        }
        (0..self.nodes.len()).for_each(|node| _ = write!(text, "<junction id='{node}'/>"));
        text + "</net>"
    }
}

fn bodies_near(sim: &Simulation, point: Vec3) -> String {
    let all = sim
        .world()
        .query::<(&Transform, Option<&Vehicle>, Option<&Trailer>, Option<&LaneFollower>)>();
    let near = all.iter().filter(|it| it.0.position.distance(point) < 7.0);
    let described = near.filter_map(|(at, vehicle, trailer, follower)| {
        let vehicle = vehicle.map(|it| ("a vehicle", it.place()));
        let other = trailer
            .map(|it| ("a trailer", it.place()))
            .or(follower.map(|it| ("someone", it.place())));
        let (kind, place) = vehicle.or(other)?;
        let lane =
            place.map(|it| (graph(sim)[it.lane].name(), it.along, graph(sim)[it.lane].length()));
        Some(format!("\n  {kind} at {:.2} facing {:.2}, on {lane:.2?}", at.position, at.forward))
    });
    described.collect()
}

/// Runs it, and tells of the first overlap or of anyone who has stood for over 300 s.
pub fn fault(sim: &mut Simulation, seconds: u32) -> Option<String> {
    let mut last_moves = BTreeMap::new();
    for step in 0..5 * seconds {
        sim.tick(0.2).unwrap();
        let world = sim.world();
        if let Some(at) = overlap(world) {
            return Some(format!(
                "an overlap after {} s, among {}",
                step / 5,
                bodies_near(sim, at)
            ));
        }
        let all = world.query::<(Entity, &Transform, Option<&Vehicle>, Option<&LaneFollower>)>();
        for (entity, at, vehicle, follower) in all.iter().filter(|_| step % 5 == 0) {
            let is_present = vehicle.is_some_and(|it| it.place().is_some()) || follower.is_some();
            let (from, since) = last_moves.entry(entity).or_insert((at.position, step / 5));
            if !is_present || from.distance(at.position) > 0.5 {
                (*from, *since) = (at.position, step / 5);
            }
            if step / 5 - *since > 300 {
                let why = WaitReason::of(world, entity);
                return Some(format!("{entity} stands at {from} since {since} s: {why:?}"));
            }
        }
    }
    None
}

fn faults(seeds: std::ops::Range<u64>, seconds: u32) -> Vec<String> {
    let run = |seed| {
        let mut random = Random::new(seed);
        let text = Network::new(&mut random).xml(&mut random, seed % 3 == 2);
        let graph = ZoneGraph::read_sumo(text.as_bytes()).unwrap();
        let people = if text.contains("pedestrian") { 12 } else { 0 };
        let mut sim = populated(graph, [4 + random.below(10), 2, people], Vec2::ZERO, 1);
        let fault = fault(&mut sim, seconds);
        assert!(sim.world().query::<&Vehicle>().iter().any(|it| it.trip() > 0), "seed {seed}");
        fault.map(|fault| format!("seed {seed}: {fault}")).inspect(|it| println!("{it}"))
    };
    seeds.filter_map(run).collect()
}

#[test]
fn nobody_overlaps_or_stands_for_good_in_odd_networks() {
    assert_eq!(faults(1..3, 330), [""; 0]);
    // A car's tail swings over the next lane in a turn of little more than a metre.
    assert_eq!(faults(274..275, 90), [""; 0]);
    // A car merges just ahead of one that waits.
    assert_eq!(faults(735..736, 130), [""; 0]);
}

#[test]
#[ignore = "takes minutes"]
fn nor_in_a_thousand_of_them() {
    let faults =
        faults(0..std::env::var("MASS_NETWORKS").map_or(1000, |it| it.parse().unwrap()), 600);
    assert_eq!(faults.len(), 0);
}
