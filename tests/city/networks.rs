//! Networks that are out of the ordinary: far away, left-hand, without heights, or with programs
//! that are no plain list of phases.

use mass_gameplay::prelude::*;
use mass_gameplay::{
    Intersection, LaneDirection::*, LaneProfile, LaneTags, Light, LightTiming, ParkingSpaces,
    Vehicle, VehicleBody, ZoneGraph, ZonePolygon, ZoneShapes,
};

use crate::audit::assert_apart;
use crate::odd::fault;
use crate::streets::*;

const NET: &str = include_str!("fixture.net.xml");

fn read(text: &str) -> ZoneGraph {
    ZoneGraph::read_sumo(text.as_bytes()).unwrap()
}

/// The phases of the fixture with another program, as seconds and lights.
fn cycle(kind: &str, phases: &str) -> Vec<String> {
    let program = format!("<tlLogic id='j' type='{kind}'>{phases}</tlLogic><junction ");
    let graph = read(&NET.replace("<junction ", &program));
    let phases = graph.light_programs()[0].phases.iter();
    phases.map(|it| format!("{}-{} {:?}", it.seconds, it.longest, it.lights)).collect()
}

#[test]
fn phases_run_in_the_order_that_next_gives() {
    let phases = "<phase duration='9' state='Gr' minDur='2' maxDur='30' next='2 1'/>
        <phase duration='600' state='rr' next='0'/><phase duration='7' state='rG' next='0'/>";
    assert_eq!(cycle("static", phases), ["9-9 [Green, Red]", "7-7 [Red, Green]"]);
    let (main, side) = ("2-30 [Green, Red]", "7-7 [Red, Green]");
    assert_eq!(cycle("actuated", phases), [main, side, main, "600-600 [Red, Red]"]);
    assert_eq!(cycle("off", phases), ["60-60 [Off, Off]"]);
    let error = ZoneGraph::read_sumo(NET.replace("\"yr\"", "'yr' next='5'").as_bytes());
    assert_eq!(
        error.unwrap_err().to_string(),
        "line 22: the program of `j` has 2 phases, and `next` is 5"
    );
}

#[test]
fn the_rings_of_a_nema_program_run_together_with_yellow() {
    let phase = |name, state| {
        format!(
            "<phase duration='90' name='{name}' state='{state}' minDur='5' maxDur='50' yellow='4' red='1'/>"
        )
    };
    let params = "<param key='ring1' value='1,2,0,4'/><param key='ring2' value='0,6,0,4'/>
        <param key='barrierPhases' value='4,4'/><param key='barrier2Phases' value='2,6'/>";
    let text = [phase(1, "rr"), phase(2, "rg"), phase(6, "Gr"), phase(4, "rr")].concat() + params;
    assert_eq!(
        cycle("NEMA", &text)[..6],
        [
            "5-50 [Green, Red]",
            "4-4 [Green, Red]",
            "1-1 [Green, Red]",
            "5-50 [Green, Yield]",
            "4-4 [Yellow, Yellow]",
            "1-1 [Red, Red]"
        ]
    );
}

#[test]
fn what_is_not_used_is_noted() {
    assert_eq!(read(NET).notes(), [""; 0]);
    let graph = read(
        &NET.replace("traffic_light", "allway_stop")
            .replace("speed=\"13.89\"", "speed='9' changeLeft='bus'"),
    );
    assert_eq!(
        graph.notes(),
        [
            "a stop sign is a sign to give way (1 in the network)",
            "vehicles change lanes where `changeLeft` or `changeRight` forbids it (2 in the network)",
        ]
    );
}

#[test]
fn far_coordinates_stay_the_files_own() {
    for (x, origin) in [(500_000.0, 0.0), (5_400_300.25, 5_400_000.0)] {
        let lane = format!("<lane id='a_0' speed='9' shape='{x},7 {},7'/>", x + 200.0);
        let graph = read(&format!("<net><edge id='a'>{lane}</edge></net>"));
        let start = graph[graph.lane_named("a_0").unwrap()].at(0.0).position;
        assert_eq!((graph.origin().x, f64::from(start.x) + origin), (origin, x));
        assert_eq!(graph.notes().len(), 1);
        let mut sim = simulation(graph, catalog());
        let car = put(&mut sim, "car", "a_0", 10.0);
        run(&mut sim, 10, |_| {});
        assert!(position(&sim, car).x - start.x > 70.0);
    }
}

#[test]
fn roads_without_a_junction_pass_over_each_other_unless_they_run_along() {
    let slowest = |shape: &str| {
        let mut sim = simulation(read(&format!(
            "<net><edge id='a' from='1' to='2'><lane id='a_0' speed='20' shape='-300,0 300,0'/></edge>
            <edge id='b' from='3' to='4'><lane id='b_0' speed='20' shape='{shape}'/></edge></net>"
        )), catalog());
        let cars = ["a_0", "b_0"].map(|lane| put(&mut sim, "car", lane, 20.0));
        run(&mut sim, 12, |_| {});
        let mut slowest = f32::MAX;
        run(&mut sim, 10, |sim| {
            slowest = cars.iter().fold(slowest, |least, &it| least.min(vehicle(sim, it).speed()))
        });
        slowest
    };
    assert!(slowest("0,-300 0,300") > 19.0 && slowest("-290,-80 290,80") < 18.0);
}

#[test]
fn ways_across_a_wide_junction_are_no_flyovers() {
    let edge = |id: &str, ends: &str, shape: &str| {
        format!("<edge id='{id}' {ends}><lane id='{id}_0' speed='9' shape='{shape}'/></edge>")
    };
    let text = [
        edge("w", "from='1' to='j'", "-99,0 -40,0"),
        edge("e", "from='j' to='2'", "40,0 99,0"),
        edge("s", "from='3' to='j'", "0,-99 0,-40"),
        edge("n", "from='j' to='4'", "0,40 0,99"),
    ]
    .concat();
    let links = [["w", "e"], ["s", "n"]]
        .map(|[a, b]| format!("<connection from='{a}' to='{b}' fromLane='0' toLane='0'/>"));
    let mut sim = simulation(read(&format!("<net>{text}{}</net>", links.concat())), catalog());
    let cars = ["w_0", "s_0"].map(|lane| put(&mut sim, "car", lane, 40.0));
    run(&mut sim, 15, assert_apart);
    assert!(cars.iter().any(|&it| position(&sim, it).max_element() > 10.0));
}

#[test]
fn a_car_from_a_turnaround_does_not_meet_its_follower() {
    let Some(graph) = shared_network("small/stub.net.xml") else { return };
    assert_eq!(fault(&mut populated(graph, [25, 0, 0], Vec2::ZERO, 1), 900), None);
}

#[test]
fn cars_take_turns_on_a_single_track() {
    let mut sim = simulation(
        read(
            "<net><edge id='a'><lane id='a_0' speed='14' shape='0,0 200,0'/></edge>
        <edge id='b'><lane id='b_0' speed='14' shape='200,0 0,0'/></edge></net>",
        ),
        catalog(),
    );
    let cars = ["car", "car", "truck"].map(|config| put(&mut sim, config, "a_0", 0.0));
    Spawn::of("trailer").one(sim.world_mut()).unwrap();
    let mut trips = std::collections::BTreeMap::new();
    run(&mut sim, 200, |sim| {
        assert_apart(sim);
        for car in cars.into_iter().filter(|&it| vehicle(sim, it).place().is_some()) {
            trips.insert(vehicle(sim, car).trip(), lane_of(sim, car) == "a_0");
        }
    });
    let eastward = trips.values().filter(|&&it| it).count();
    assert!(eastward >= 3 && trips.len() - eastward >= 3, "{trips:?}");
}

/// A crossroads of streets with two lanes each way, or its mirror image.
fn avenues(left_hand: bool) -> ZoneGraph {
    let profile = [Forward, Forward, Backward, Backward]
        .into_iter()
        .fold(LaneProfile::new(12.0), |it, way| it.lane(3.2, LaneTags::VEHICLES, way));
    let y = if left_hand { -1.0 } else { 1.0 };
    let arms = [("e", Vec2::X), ("n", Vec2::Y * y), ("w", -Vec2::X), ("s", -Vec2::Y * y)];
    let corners = [[10.0, 10.0], [-10.0, 10.0], [-10.0, -10.0], [10.0, -10.0]].map(Vec2::from);
    let shapes = ZoneShapes::default()
        .profile("avenue", profile)
        .polygon(ZonePolygon::new("x", corners).lights(LightTiming::default()));
    let arms =
        arms.map(|(name, way)| spline(name, "avenue", &[10.0, 90.0].map(|it| (way * it).into())));
    let shapes = arms.into_iter().fold(shapes, ZoneShapes::spline);
    if left_hand { shapes.left_hand() } else { shapes }.build().unwrap()
}

#[test]
fn drawn_left_hand_traffic_is_the_mirror_image() {
    let describe = |left_hand: bool| {
        let (graph, y) = (avenues(left_hand), if left_hand { -1.0 } else { 1.0 });
        let cell = |at: Transform| {
            (at.position.truncate() * Vec2::new(1.0, y)).round().as_ivec2().to_array()
        };
        let ends = |id| [0.0, 1e3].map(|along| cell(graph[id].at(along)));
        let lanes = graph.lanes().map(|(id, lane)| {
            let mut over: Vec<_> = lane.yields_to().iter().map(|&it| ends(it)).collect();
            over.sort();
            let phases = graph.light_programs()[0].phases.iter();
            let yields = lane.light().is_some_and(|link| {
                phases.clone().any(|it| it.lights[link.light as usize] == Light::Yield)
            });
            (ends(id), over, yields, if left_hand { lane.right() } else { lane.left() }.map(ends))
        });
        let body = VehicleBody { length: 4.5, width: 1.8 };
        let spaces = ParkingSpaces::beside(&graph, &[("car", body)]).0;
        let spaces: std::collections::BTreeSet<_> =
            spaces.iter().map(|it| cell(it.place)).collect();
        (lanes.collect::<std::collections::BTreeSet<_>>(), spaces)
    };
    assert!(describe(false).1.len() > 50);
    assert_eq!(describe(true), describe(false));
}

#[test]
fn an_imported_left_hand_network_is_the_mirror_image() {
    let [Some(left), Some(right)] =
        ["left", "right"].map(|it| shared_network(&format!("small/{it}hand.net.xml")))
    else {
        return;
    };
    let spaces = |graph: &ZoneGraph, y: f32| {
        let spaces =
            ParkingSpaces::beside(graph, &[("car", VehicleBody { length: 4.5, width: 1.8 })]);
        spaces.0.iter().map(|it| it.place.position * Vec3::new(1.0, y, 1.0)).collect::<Vec<_>>()
    };
    assert!(left.is_left_hand() && !spaces(&left, 1.0).is_empty());
    assert_eq!(spaces(&left, -1.0), spaces(&right, 1.0));
    assert!(left.lanes().all(|(id, lane)| lane.right() == right[id].left()));
}

#[test]
fn an_actuated_green_lasts_while_cars_come_and_no_longer_than_its_most() {
    let green_seconds = |cars: usize| {
        let program = "<tlLogic id='j' type='actuated'><phase duration='9' state='Gr' minDur='5' maxDur='16'/>
            <phase duration='3' state='yr'/><phase duration='99' state='rG'/></tlLogic><junction ";
        let mut sim = simulation(read(&NET.replace("<junction ", program)), catalog());
        let lights = Spawn::of("lights").one(sim.world_mut()).unwrap();
        (0..cars).for_each(|nth| _ = put(&mut sim, "car", "west_0", 90.0 - 8.0 * nth as f32));
        let mut steps = 0;
        run(&mut sim, 25, |sim| {
            steps += u32::from(sim.world().get::<Intersection>(lights).unwrap().phase() == 0)
        });
        assert!(cars == 0 || sim.world().query::<&Vehicle>().iter().any(|it| it.trip() > 0));
        (steps as f32 / 10.0).round()
    };
    assert_eq!([green_seconds(0), green_seconds(11)], [5.0, 16.0]);
    assert!((7.0..14.0).contains(&green_seconds(3)), "{}", green_seconds(3));
}

#[test]
fn nobody_is_stranded_two_lanes_from_the_only_way_on() {
    let lanes = |edge: &str, from: f32, to: f32| -> String {
        let lane = |nth: u8| {
            let y = 3.1 * f32::from(nth);
            format!("<lane id='{edge}_{nth}' speed='14' width='3.1' shape='{from},{y} {to},{y}'/>")
        };
        (0..3).map(lane).collect()
    };
    let links =
        [0, 1, 2].map(|it| format!("<connection from='a' to='b' fromLane='{it}' toLane='{it}'/>"));
    // The turnaround swings over the end of the middle lane, whose stretch thus ends first.
    let text = format!(
        "<net><edge id='a' from='1' to='2'>{}</edge><edge id='b' from='2' to='3'>{}</edge>
        <edge id='c' from='3' to='1'><lane id='c_0' speed='14' shape='45,11.7 -80,11.7'/></edge>
        <edge id=':t' function='internal'><lane id=':t_0' speed='4' shape='45,6.2 47.1,7.6 47.8,9 47.1,10.4 45,11.7'/></edge>
        {}<connection from='b' to='c' fromLane='2' toLane='0' via=':t_0'/>
        <connection from=':t' to='c' fromLane='0' toLane='0'/></net>",
        lanes("a", -80.0, -5.0),
        lanes("b", 0.0, 45.0),
        links.concat()
    );
    let mut sim = populated(read(&text), [24, 0, 0], Vec2::splat(900.0), 1);
    for (lane, along) in [("b_0", 42.0), ("b_0", 30.0), ("b_1", 36.0)] {
        put(&mut sim, "car", lane, along);
    }
    (0..20).for_each(|_| sim.tick(6.0).unwrap());
    assert_eq!(fault(&mut sim, 330), None);
}
