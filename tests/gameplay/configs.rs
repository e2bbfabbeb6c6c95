//! What a config puts on its entities.

use mass::prelude::*;
use mass_gameplay::prelude::*;

use crate::cast::*;

fn one(catalog: Catalog, config: &str) -> (World, Entity) {
    let mut world = simulation(catalog).into_world();
    let entity = Spawn::of(config).one(&mut world).unwrap();
    (world, entity)
}

#[test]
fn traits_add_fragments_tags_shared_and_chunk_values_in_a_named_archetype() {
    let config = "walker.speed = 2\nsoldier = { team = 3, alarm = 4 }";
    let (world, guard) = one(catalog().config_toml("guard", config), "guard");
    assert_eq!(world.get(guard), Some(&Speed(2.0)));
    assert_eq!(world.get(guard), Some(&Team(3)));
    assert_eq!(world.get(guard), Some(&Alarm(4)));
    assert!(world.has::<Armed>(guard));
    assert_eq!(world.archetype_of(guard), world.archetype_named("guard"));
}

#[test]
fn a_trait_brings_its_processor_once_and_only_if_a_config_uses_it() {
    let both = catalog().config_toml("a", "walker.speed = 2").config_toml("b", "walker.speed = 3");
    let mut sim = simulation(both);
    let walker = Spawn::of("a").one(sim.world_mut()).unwrap();
    sim.tick(1.0).unwrap();
    assert_eq!(sim.world().get::<Transform>(walker).unwrap().position.x, 2.0);
    assert!(!simulation(catalog().config_toml("a", "transform = true")).is_enabled::<walk>());
}

#[test]
fn a_child_overrides_its_ancestors_field_by_field() {
    let family = catalog()
        .config_toml(
            "old",
            "walker.speed = 1\nsoldier = { team = 1, alarm = 1 }\nassorted.Purse.debt = 5",
        )
        .config_toml("middle", "parent = 'old'\nsoldier.team = 2")
        .config_toml("young", "parent = 'middle'\nassorted.Purse.coins = 7");
    let (world, young) = one(family, "young");
    assert_eq!((world.get(young), world.get(young)), (Some(&Team(2)), Some(&Alarm(1))));
    assert_eq!(world.get(young), Some(&Purse { coins: 7, debt: 5.0 }));
}

#[test]
fn a_child_can_drop_a_trait_or_a_tag() {
    let family = catalog()
        .config_toml("old", "walker.speed = 1\nassorted = { Well = true, Armed = true }")
        .config_toml("young", "parent = 'old'\nwalker = false\nassorted.Well = false");
    let (world, young) = one(family, "young");
    assert!(!world.has::<Speed>(young) && !world.has::<Well>(young) && world.has::<Armed>(young));
}

#[test]
fn naming_an_inherited_trait_again_keeps_its_fields() {
    let family = catalog()
        .config_toml("old", "walker.speed = 3")
        .config_toml("young", "parent = 'old'\nwalker = true");
    let (world, young) = one(family, "young");
    assert_eq!(world.get(young), Some(&Speed(3.0)));
}

#[test]
fn a_child_replaces_a_draw_or_a_variant_whole() {
    let family = catalog()
        .config_toml("old", "walker.speed.between = [1, 2]\nassorted.Job.smith.skill = 1")
        .config_toml(
            "young",
            "parent = 'old'\nwalker.speed.one_of = [{ value = 9 }]\nassorted.Job.trader.stock = 4",
        );
    let (world, young) = one(family, "young");
    assert_eq!(world.get(young), Some(&Speed(9.0)));
    assert_eq!(world.get(young), Some(&Job::Trader { stock: 4 }));
}

#[test]
fn configs_in_rust_and_in_files_inherit_from_each_other() {
    let old = EntityConfig::new("old").with(Walker { speed: 0.1.into() });
    let family = Catalog::new()
        .config(old.with(Soldier { team: 1, alarm: 1 }))
        .config_toml("middle", "parent = 'old'\nsoldier.team = 2")
        .config(EntityConfig::new("young").parent("middle").set("soldier.alarm", 3));
    let (world, young) = one(family, "young");
    assert_eq!(world.get(young), Some(&Speed(0.1)));
    assert_eq!((world.get(young), world.get(young)), (Some(&Team(2)), Some(&Alarm(3))));
}

#[test]
fn an_abstract_parent_may_be_incomplete_and_has_no_template() {
    let family = catalog()
        .config_toml("base", "abstract = true\nsoldier.alarm = 2")
        .config_toml("guard", "parent = 'base'\nsoldier.team = 1\nwalker.speed = 1");
    let (mut world, guard) = one(family, "guard");
    assert_eq!(world.get(guard), Some(&Alarm(2)));
    assert!(Spawn::of("base").one(&mut world).is_err());
}

#[test]
fn whole_and_decimal_spellings_are_one_number() {
    let config = "walker.speed = 1\nassorted = { Speed = 1.0, Purse = { coins = 2.0, debt = 3 } }";
    assert_eq!(spawned::<Purse>(config, 1), [Purse { coins: 2, debt: 3.0 }]);
}

#[test]
fn a_set_value_wins_over_a_default() {
    let config = "walker.speed = 0\nassorted = { Transform.position = [1, 2], Purse = true }";
    assert_eq!(spawned::<Transform>(config, 1), [Transform::at(Vec3::new(1.0, 2.0, 0.0))]);
    assert_eq!(spawned::<Purse>(config, 1), [Purse::default()]);
}

#[test]
fn true_and_false_are_values_of_a_fragment_that_wraps_a_bool() {
    #[derive(Fragment, Clone, Debug, Default, PartialEq, serde::Deserialize)]
    struct Awake(bool);
    for awake in [true, false] {
        let config = format!("assorted.Awake = {awake}");
        let (world, it) = one(catalog().fragment::<Awake>().config_toml("it", &config), "it");
        assert_eq!(world.get(it), Some(&Awake(awake)));
    }
}

#[test]
fn a_range_is_drawn_evenly() {
    for config in ["walker.speed.between = [1, 3]", "assorted.Speed.between = [1, 3]"] {
        let mut quarters = [0; 4];
        for Speed(speed) in spawned(config, 8000) {
            assert!((1.0..=3.0).contains(&speed));
            quarters[(((speed - 1.0) * 2.0) as usize).min(3)] += 1;
        }
        assert!(quarters.iter().all(|count| (1850..2150).contains(count)), "{quarters:?}");
    }
}

#[test]
fn a_range_of_whole_numbers_includes_both_ends() {
    let mut counts = [0; 3];
    for purse in spawned::<Purse>("assorted.Purse.coins.between = [4, 6]", 3000) {
        counts[purse.coins as usize - 4] += 1;
    }
    assert!(counts.iter().all(|count| (900..1100).contains(count)), "{counts:?}");
    let mut random = Random::new(1);
    let drawn: Vec<i8> = (0..9000).map(|_| Draw::Between(-128, 127).sample(&mut random)).collect();
    assert!(drawn.contains(&-128) && drawn.contains(&127));
}

#[test]
fn a_table_is_drawn_by_weight() {
    let table = "one_of = [{ value = 1, weight = 3 }, { value = 2 }, { value = 3, weight = 0 }]";
    for field in ["walker.speed", "assorted.Speed"] {
        let speeds = spawned::<Speed>(&format!("{field}.{table}"), 4000);
        let count = |speed| speeds.iter().filter(|it| it.0 == speed).count();
        assert!((2900..3100).contains(&count(1.0)), "{}", count(1.0));
        assert_eq!(count(1.0) + count(2.0), 4000);
    }
}

#[test]
fn another_drawn_fragment_leaves_a_draw_alone_and_is_independent_of_it() {
    let alone = "walker.speed.between = [0, 1]";
    let both = format!("{alone}\nassorted.Purse.debt.between = [0, 1]");
    let (speeds, purses) = (spawned::<Speed>(&both, 4000), spawned::<Purse>(&both, 4000));
    assert_eq!(spawned::<Speed>(alone, 4000), speeds);
    let agree = speeds.iter().zip(&purses).filter(|(a, b)| (a.0 < 0.5) == (b.debt < 0.5)).count();
    assert!((1880..2120).contains(&agree), "{agree}");
}

#[test]
fn naming_an_inherited_variant_again_keeps_its_fields() {
    let family = catalog()
        .config_toml("old", "assorted.Job.smith.skill = 3")
        .config_toml("middle", "parent = 'old'\nassorted.Job.smith = true")
        .config_toml("young", "parent = 'middle'\nassorted.Job = true");
    let (world, young) = one(family, "young");
    assert_eq!(world.get(young), Some(&Job::Smith { skill: 3.0 }));
}
