//! The mistakes of set-up that are no errors.

use mass::prelude::*;
use mass_gameplay::prelude::*;
use mass_gameplay::{NavArea, Viewer, Viewers, Warnings};

use crate::cast::*;
use crate::object_tasks::{SIT, STOOL};

fn warnings(catalog: Catalog, prepare: impl FnOnce(&mut World)) -> String {
    let mut sim = Simulation::builder().plugin(catalog.build().unwrap().quiet()).build().unwrap();
    prepare(sim.world_mut());
    Spawn::of("agent").one(sim.world_mut()).unwrap();
    run(&mut sim, 5.0);
    sim.world().subsystem::<Warnings>().unwrap().list().join("\n")
}

fn of(config: &str) -> Catalog {
    Catalog::new().config_toml("agent", config)
}

#[test]
fn a_misspelt_activity_is_named_with_the_right_one() {
    let sitter = |tasks: &str| {
        let catalog = agents(&format!("{WALKER}\nsmart_object_user = true"), &errand(tasks));
        warnings(catalog.config_toml("stool", STOOL), |_| ())
    };
    assert_eq!(sitter(SIT), "");
    let given = sitter(&SIT.replace("'sit'", "'sitt'"));
    assert!(given.contains("`sitt`") && given.contains("did you mean `sit`?"), "{given}");
}

#[test]
fn navigation_without_steering_and_a_misspelt_area_are_named() {
    let on_mud = |config: &str| {
        let mut grid = crate::walking::grid();
        grid.add_area(NavArea::new("swamp")).unwrap();
        warnings(of(config), |world| world.insert_subsystem(grid))
    };
    assert!(on_mud("movement = true\nnavigation = true").contains("add the trait `steering`"));
    let forbidding = |area| on_mud(&format!("{WALKER}\nnavigation.forbid = ['{area}']"));
    assert!(forbidding("swmap").contains("did you mean `swamp`?"));
    assert_eq!([forbidding("swamp"), forbidding("glacier")], ["", ""]);
}

#[test]
fn visual_lod_without_a_viewer_is_named_once() {
    let given = warnings(of("visual_lod = true"), |_| ());
    assert_eq!(given.matches("`Viewers::set`").count(), 1);
    let watch = |world: &mut World| {
        world.subsystem_mut::<Viewers>().unwrap().set(0, Viewer::at(Vec3::ZERO)).unwrap();
    };
    assert_eq!(warnings(of("visual_lod = true"), watch), "");
}
