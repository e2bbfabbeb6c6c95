//! Jumps, ladders and lifts.

use mass_gameplay::glam::vec3;
use mass_gameplay::prelude::*;
use mass_gameplay::*;

use crate::cast::*;

fn divided(kind: Kind, config: &str) -> Field {
    let mut field = Field::new(kind, config);
    field.block([22.0, 0.0, 26.0, 40.0]);
    field
}

fn jump() -> NavLink {
    NavLink::one_way(vec3(20.5, 30.5, 0.0), vec3(27.5, 30.5, 0.0)).seconds(1.0).arc(2.0)
}

#[test]
fn a_one_way_link_is_taken_one_way_with_a_signal_at_each_end() {
    for (kind, method) in every_way() {
        let mut field = divided(kind, &walker(method, ""));
        let link = field.link(jump());
        let (there, back) =
            (field.send([10.0, 20.0], [38.0, 20.0]), field.send([38.0, 20.0], [10.0, 20.0]));
        let sim = &mut field.0;
        let (mut entered, mut left) = (
            sim.world_mut().signal_reader::<LinkEntered>(),
            sim.world_mut().signal_reader::<LinkLeft>(),
        );
        let (mut events, mut highest) = (Vec::new(), 0.0_f32);
        for frame in 0..250 {
            run(sim, 1);
            events.extend(
                entered.read(sim.world_mut()).unwrap().iter().map(|(_, it)| (frame, it.link)),
            );
            events
                .extend(left.read(sim.world_mut()).unwrap().iter().map(|(_, it)| (frame, it.link)));
            highest = highest.max(place(sim, there).z);
        }
        let [(start, first), (end, second)] = events[..] else {
            panic!("{kind:?}, {method}: {events:?}")
        };
        assert!((10..=11).contains(&(end - start)) && [first, second] == [link; 2], "{events:?}");
        assert!((1.9..2.1).contains(&highest) && place(sim, there).z.abs() < 0.05);
        assert_eq!(
            [there, back].map(|it| status(sim, it)),
            [NavStatus::Arrived, NavStatus::Unreachable]
        );
    }
}

#[test]
fn a_link_is_taken_only_while_it_is_there_allowed_and_cheaper() {
    for (kind, method) in every_way() {
        for (settings, extra, is_taken) in
            [("", 0.0, true), ("", 200.0, false), ("navigation.forbid = ['ladder']", 0.0, false)]
        {
            let mut field = Field::new(kind, &walker(method, settings));
            field.block([22.0, 4.0, 26.0, 40.0]);
            let ladder = field.area(NavArea::new("ladder"));
            let agent = field.send([30.0, 32.0], [18.0, 32.0]);
            run(&mut field.0, 5);
            let [from, to] = jump().ends();
            let link = field.link(NavLink::two_way(from, to).area(ladder).extra_cost(extra));
            assert_eq!(
                length(&walk(&mut field.0, agent)) < 25.0,
                is_taken,
                "{kind:?}, {method}, {settings}"
            );

            let agent = field.send([35.0, 32.0], [18.0, 32.0]);
            run(&mut field.0, 5);
            field.unlink(link);
            assert!(length(&walk(&mut field.0, agent)) > 50.0, "{kind:?}, {method}, {settings}");
        }
    }
}

#[test]
fn a_lift_leads_to_a_roof_and_waits_while_the_game_holds_it() {
    for method in METHODS {
        let mut mesh = house();
        let (ground, roof) = (vec3(31.0, 15.0, 0.0), vec3(31.0, 15.0, 9.0));
        assert!(!mesh.connects(ground, roof));
        mesh.add_link(NavLink::two_way(ground, roof).seconds(3.0)).unwrap();
        assert!(
            mesh.path(vec3(31.0, 2.0, 0.0), roof)
                .unwrap()
                .points()
                .iter()
                .any(|it| it.distance(ground) < 0.1)
        );

        let mut sim = on(mesh, Catalog::new().config_toml("it", &walker(method, "")));
        let agent = send(&mut sim, vec3(31.0, 9.0, 0.0), NavGoal::at(vec3(33.0, 13.0, 9.0)));
        run(&mut sim, 45);
        sim.world_mut().get_mut::<LinkCrossing>(agent).unwrap().held = true;
        let held = place(&sim, agent);
        run(&mut sim, 40);
        assert!(place(&sim, agent) == held && (1.0..8.0).contains(&held.z), "{method}: {held}");
        sim.world_mut().get_mut::<LinkCrossing>(agent).unwrap().held = false;
        assert!((walk(&mut sim, agent).last().unwrap().z - 9.0).abs() < 0.1);
    }
}

#[test]
fn a_link_that_makes_no_sense_is_refused() {
    let (mut mesh, mut other) = (house(), house());
    let foreign = other.add_area(NavArea::new("ladder")).unwrap();
    assert_eq!(mesh.add_link(jump().area(foreign)), Err(NavError::UnknownArea));
    for link in
        [jump().seconds(-1.0), jump().arc(f32::NAN), NavLink::one_way(Vec3::ZERO, Vec3::INFINITY)]
    {
        assert!(mesh.add_link(link).unwrap_err().to_string().starts_with("a link's"));
    }
    assert_eq!(mesh.links().count(), 0);
}

#[test]
fn an_agent_with_long_ticks_does_not_step_over_a_link() {
    for (kind, method) in every_way() {
        for start in [10.0, 10.7, 11.4, 12.1] {
            let mut field = divided(kind, &walker(method, ""));
            field.link(NavLink::one_way(vec3(15.5, 25.5, 0.0), vec3(27.5, 30.5, 0.0)).seconds(1.0));
            let agent = field.send([start, 10.0], [38.0, 20.0]);
            (0..30).for_each(|_| field.0.tick(1.5).unwrap());
            assert_eq!(status(&field.0, agent), NavStatus::Arrived, "{kind:?}, {method}, {start}");
        }
    }
}

#[test]
fn the_dearest_link_is_taken_where_it_is_the_only_way() {
    for (kind, method) in every_way() {
        let mut field = divided(kind, &walker(method, ""));
        let area = field.area(NavArea::new("lift").cost(1000.0));
        field.link(jump().area(area).extra_cost(20_000.0));
        let agent = field.send([10.0, 20.0], [38.0, 20.0]);
        assert!(walk(&mut field.0, agent).iter().any(|it| it.z > 1.5));
    }
}
