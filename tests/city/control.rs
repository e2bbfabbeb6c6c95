//! What a game does to traffic, and why road users say that they stand.

use mass::prelude::*;
use mass::{DebugCanvas, DebugFilter, DebugLayer};
use mass_gameplay::prelude::*;
use mass_gameplay::{
    Driver, LanePoint, Light, NavGoal, TrafficLights, Vehicle, WaitReason, ZoneGraph,
};

use crate::audit::assert_apart;
use crate::streets::*;

fn game(graph: ZoneGraph) -> Simulation {
    let tree = "[[states]]\nname = 'go'\ntasks = [{ drive_to.goal.point = [70, -3] }]
        transitions = [{ on = 'success', to = 'rest' }]\n[[states]]\nname = 'rest'\ntasks = [{ wait = 999 }]";
    let catalog = catalog()
        .config_toml("crate", "obstacle.radius = 0.5")
        .config_toml("player", "movement = true\nsteering = true\navoidance = true")
        .config_toml("taxi", "parent = 'car'\nstate_tree = 'fare'")
        .state_tree_toml("fare", tree);
    simulation(graph, catalog)
}

fn why(sim: &Simulation, entity: Entity) -> Option<WaitReason> {
    WaitReason::of(sim.world(), entity)
}

fn order(sim: &mut Simulation, car: Entity, order: impl FnOnce(&mut Vehicle)) {
    order(sim.world_mut().get_mut::<Vehicle>(car).unwrap());
}

fn set_lights_after(sim: &mut Simulation, name: &str, light: Option<Light>) {
    let next = graph(sim)[lane(sim, name)].next().iter();
    for link in next.map(|&it| graph(sim)[it].light().unwrap()).collect::<Vec<_>>() {
        sim.world_mut().subsystem_mut::<TrafficLights>().unwrap().set(link, light);
    }
}

#[test]
fn vehicles_brake_gently_for_obstacles_and_agents_and_go_on_when_those_have_gone() {
    for config in ["crate", "player"] {
        let mut sim = game(road("one", 400.0));
        let [car, second] = [40.0, 10.0].map(|along| put(&mut sim, "car", "road_0", along));
        let block = put(&mut sim, config, "road_0", 200.0);
        for beside in [Vec3::new(100.0, 2.5, 0.0), Vec3::new(120.0, 0.0, 6.0)] {
            Spawn::of(config).with(Transform::at(beside)).one(sim.world_mut()).unwrap();
        }
        let mut speed = 0.0;
        run(&mut sim, 30, |sim| {
            let now = vehicle(sim, car).speed();
            assert!(std::mem::replace(&mut speed, now) - now < 0.35);
        });
        assert!((195.0..197.0).contains(&position(&sim, car).x), "{}", position(&sim, car));
        assert_eq!(
            [why(&sim, car), why(&sim, second)],
            [WaitReason::Obstacle(block), WaitReason::Behind(car)].map(Some)
        );
        sim.world_mut().despawn(block).unwrap();
        run(&mut sim, 5, |_| {});
        assert!(position(&sim, car).x > 210.0 && why(&sim, car).is_none());
    }
}

#[test]
fn vehicles_pass_an_obstacle_on_the_other_lane() {
    let mut sim = game(road("two", 900.0));
    let cars = [190.0, 60.0, 40.0, 20.0].map(|along| put(&mut sim, "car", "road_0", along));
    put(&mut sim, "crate", "road_0", 200.0);
    run(&mut sim, 35, assert_apart);
    assert!(cars.iter().all(|&it| position(&sim, it).x > 220.0));
}

#[test]
fn an_obstacle_behind_a_junction_keeps_nobody_standing_in_it() {
    let mut sim = game(crossroads(false));
    let block = put(&mut sim, "crate", "east_1", 3.0);
    let car = send(&mut sim, "west_2", 90.0, "east_1");
    run(&mut sim, 10, |sim| assert!(position(sim, car).x < -12.0));
    assert_eq!(why(&sim, car), Some(WaitReason::Obstacle(block)));
}

#[test]
fn a_vehicle_leaves_the_traffic_is_braked_for_and_comes_back() {
    let mut sim = game(road("one", 900.0));
    let [wreck, car] = [80.0, 10.0].map(|along| put(&mut sim, "car", "road_0", along));
    order(&mut sim, wreck, Vehicle::leave_traffic);
    let askew = Transform::at(Vec3::new(150.0, 2.5, 0.0)).turned(60.0);
    *sim.world_mut().get_mut::<Transform>(wreck).unwrap() = askew;
    run(&mut sim, 25, assert_apart);
    assert_eq!((sim.world().get(wreck), vehicle(&sim, wreck).place()), (Some(&askew), None));
    assert_eq!(why(&sim, car), Some(WaitReason::Obstacle(wreck)));

    // Facing the wrong way, it has no lane to return to.
    *sim.world_mut().get_mut::<Transform>(wreck).unwrap() =
        Transform::at(Vec3::X * 170.0).turned(180.0);
    order(&mut sim, wreck, Vehicle::rejoin_traffic);
    run(&mut sim, 1, |sim| assert!(!vehicle(sim, wreck).is_in_traffic()));
    *sim.world_mut().get_mut::<Transform>(wreck).unwrap() = Transform::at(Vec3::X * 170.0);
    run(&mut sim, 10, assert_apart);
    assert!(vehicle(&sim, wreck).is_in_traffic() && position(&sim, car).x > 200.0);
}

#[test]
fn a_vehicle_comes_back_in_place_with_a_queue_behind_it() {
    for config in ["car", "truck"] {
        let mut sim = game(road("one", 900.0));
        let (wreck, car) =
            (put(&mut sim, config, "road_0", 80.0), put(&mut sim, "car", "road_0", 10.0));
        order(&mut sim, wreck, Vehicle::leave_traffic);
        run(&mut sim, 20, assert_apart);
        order(&mut sim, wreck, Vehicle::rejoin_traffic);
        run(&mut sim, 10, assert_apart);
        assert!(position(&sim, car).x > 100.0, "{config}");
    }
}

#[test]
fn a_stop_behind_a_crossing_on_the_same_lane_is_reached() {
    let road = spline("road", "one", &[[0.0, 0.0], [300.0, 0.0]]);
    let path = spline("path", "path", &[[100.0, -20.0], [100.0, 20.0]]);
    let mut sim = game(shapes().spline(road).spline(path).build().unwrap());
    let (car, lane) = (put(&mut sim, "car", "road_0", 10.0), lane(&sim, "road_0"));
    order(&mut sim, car, |it| it.stop_at(LanePoint { lane, along: 170.0 }));
    run(&mut sim, 30, |_| {});
    assert!(vehicle(&sim, car).has_stopped() && (position(&sim, car).x - 170.0).abs() < 0.5);
}

#[test]
fn a_task_drives_a_vehicle_to_a_place_where_it_stays() {
    let mut sim = game(crossroads(false));
    let taxi = put(&mut sim, "taxi", "north_2", 20.0);
    run(&mut sim, 50, |_| {});
    assert!(position(&sim, taxi).distance(Vec2::new(70.0, -1.6)) < 0.5);
    assert!(vehicle(&sim, taxi).has_stopped() && why(&sim, taxi) == Some(WaitReason::Told));
    order(&mut sim, taxi, Vehicle::drive_on);
    run(&mut sim, 4, |_| {});
    assert!(position(&sim, taxi).x > 80.0);

    // No way leads back to what it has passed.
    let behind = LanePoint { lane: lane(&sim, "east_1"), along: 20.0 };
    order(&mut sim, taxi, |it| it.stop_at(behind));
    sim.tick(0.1).unwrap();
    assert!(vehicle(&sim, taxi).goal().is_none() && !vehicle(&sim, taxi).has_stopped());
}

#[test]
fn a_light_that_the_game_sets_holds_until_it_is_given_back() {
    let mut sim = game(crossroads(true));
    Spawn::of("lights").one(sim.world_mut()).unwrap();
    let [held, waved] =
        [("south_2", "north_1"), ("west_2", "east_1")].map(|it| send(&mut sim, it.0, 90.0, it.1));
    set_lights_after(&mut sim, "south_2", Some(Light::Red));
    set_lights_after(&mut sim, "west_2", Some(Light::Green));
    run(&mut sim, 12, assert_apart);
    assert_eq!([lane_of(&sim, held), lane_of(&sim, waved)], ["south_2", "east_1"]);
    let Some(WaitReason::Light(lit)) = why(&sim, held) else { panic!("{:?}", why(&sim, held)) };
    assert_eq!(graph(&sim)[lit].previous(), [lane(&sim, "south_2")]);

    let mut filter = DebugFilter::default();
    filter.followed.push(held);
    let canvas = DebugCanvas::new(filter);
    sim.world().debug_paint(DebugLayer::Overlay, &canvas);
    let shapes = format!("{:?}", canvas.take());
    assert!(
        ["waits for the light", "stands on lane", "\"lights\"", "\"bodies\""]
            .iter()
            .all(|it| shapes.contains(it))
    );

    set_lights_after(&mut sim, "south_2", None);
    run(&mut sim, 8, assert_apart);
    assert_eq!(lane_of(&sim, held), "north_1");
}

#[test]
fn a_sudden_red_makes_nobody_brake_hard_or_stand_in_the_junction() {
    for steps in (60..100).step_by(3) {
        let mut sim = game(crossroads(true));
        Spawn::of("lights").one(sim.world_mut()).unwrap();
        let car = send(&mut sim, "south_2", 40.0, "north_1");
        (0..steps).for_each(|_| sim.tick(0.1).unwrap());
        set_lights_after(&mut sim, "south_2", Some(Light::Red));
        let mut speed = 0.0;
        run(&mut sim, 7, |sim| {
            let now = vehicle(sim, car).speed();
            assert!(std::mem::replace(&mut speed, now) - now < 0.6, "after {steps} steps");
        });
        assert!(position(&sim, car).y.abs() > 12.0);
    }
}

#[test]
fn a_vehicle_names_whom_it_gives_way_to_and_the_lane_that_is_full() {
    let mut sim = game(crossroads(false));
    let [car, other] =
        [("west_2", "east_1"), ("south_2", "north_1")].map(|it| send(&mut sim, it.0, 117.0, it.1));
    let mut reasons = Vec::new();
    run(&mut sim, 2, |sim| reasons.extend([why(sim, car), why(sim, other)].into_iter().flatten()));
    reasons.dedup();
    assert_eq!(reasons, [WaitReason::GivesWay(Some(car))]);

    let mut sim = game(crossroads(false));
    let queue: Vec<_> =
        (0..16).map(|nth| put(&mut sim, "car", "east_1", 115.0 - 7.2 * nth as f32)).collect();
    queue.iter().for_each(|&it| sim.world_mut().get_mut::<Driver>(it).unwrap().desired_speed = 0.0);
    let car = send(&mut sim, "west_2", 110.0, "east_1");
    run(&mut sim, 8, assert_apart);
    assert_eq!(why(&sim, queue[0]), Some(WaitReason::Told));
    assert_eq!(why(&sim, car), Some(WaitReason::LaneFull(lane(&sim, "east_1"))));
}

#[test]
fn a_pedestrian_names_the_light() {
    let mut sim = game(crossroads(true));
    Spawn::of("lights").one(sim.world_mut()).unwrap();
    let walker = put(&mut sim, "walker", "south_0", 3.0);
    let goal = NavGoal::to(position(&sim, walker) * Vec2::new(-1.0, 1.0));
    *sim.world_mut().get_mut::<NavGoal>(walker).unwrap() = goal;
    run(&mut sim, 12, |_| {});
    let Some(WaitReason::Light(lit)) = why(&sim, walker) else { panic!("{:?}", why(&sim, walker)) };
    assert!(graph(&sim)[lit].name().starts_with("x_c"));
}

#[test]
fn a_copied_vehicle_fragment_does_not_stop_its_original() {
    let mut sim = simulation(crossroads(false), catalog());
    let lane = graph(&sim)
        .lanes()
        .find(|it| it.1.length() > 80.0 && it.1.tags().contains(mass_gameplay::LaneTags::CAR));
    let name = lane.unwrap().1.name().to_owned();
    let [copy, original] = [10.0, 30.0].map(|along| put(&mut sim, "car", &name, along));
    *sim.world_mut().get_mut::<Vehicle>(copy).unwrap() = vehicle(&sim, original);
    run(&mut sim, 2, |_| {});
    assert!(vehicle(&sim, original).speed() > 2.0);
}
