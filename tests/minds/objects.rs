//! Searching, claiming and releasing slots, and what happens when either side goes.

use mass::prelude::*;
use mass_gameplay::prelude::*;
use mass_gameplay::*;

use crate::cast::*;

const BENCH: &str = "
    [smart_object]
    activities = ['sit']
    users.none = ['dog']
    cooldown = 2
    slots = [
        { offset = [0, 1] },
        { offset = [0, -1], heading = 90, activities = ['nap'], users = { all = ['adult'], any = ['old', 'ill'] } },
    ]";

fn town() -> Catalog {
    Catalog::new()
        .config_toml("bench", BENCH)
        .config_toml("stool", "smart_object.activities = ['sit']")
        .config_toml("child", "transform = true\nsmart_object_user = true")
        .config_toml("dog", "parent = 'child'\nsmart_object_user.labels = ['dog']")
        .config_toml(
            "elder",
            "parent = 'child'\nsmart_object_user = { labels = ['adult', 'old'], cooldown = 5 }",
        )
}

fn all(sim: &mut Simulation) -> &mut SmartObjects {
    sim.world_mut().subsystem_mut().unwrap()
}

/// A bench at the origin, its two slots, and a user of each of these configs.
fn scene<const N: usize>(users: [&str; N]) -> (Simulation, [SlotId; 2], [Entity; N]) {
    let mut sim = simulation(town());
    let object = put(&mut sim, "bench", 0.0, 0.0);
    let users = users.map(|config| put(&mut sim, config, 0.0, 0.0));
    (sim, [0, 1].map(|index| SlotId { object, index }), users)
}

#[test]
fn a_search_minds_activity_filters_and_distance() {
    let (mut sim, [left, right], [child, dog, elder]) = scene(["child", "dog", "elder"]);
    let (all, from) = (all(&mut sim), Vec2::new(0.0, -3.0));
    assert_eq!(all.search(elder, "sit", from, 10.0), [right, left]);
    assert_eq!(all.search(elder, "sit", from, 3.0), [right]);
    assert_eq!(all.search(elder, "nap", from, 10.0), [right]);
    assert_eq!(all.search(child, "sit", from, 10.0), [left]);
    assert_eq!(all.search(dog, "sit", from, 10.0), []);
    assert_eq!(all.claim(child, right), Err(ClaimError::Filtered));
    assert!(all.place(right).unwrap().forward.abs_diff_eq(Vec2::Y, 1e-6));
}

#[test]
fn searches_agree_with_looking_at_every_slot() {
    let (mut sim, _, [child]) = scene(["child"]);
    let mut random = Random::new(7);
    let mut point = move || Vec2::new(random.range(-200.0..200.0), random.range(-200.0..200.0));
    for place in std::iter::repeat_with(&mut point).take(300).chain([Vec2::splat(1e18)]) {
        put(&mut sim, "stool", place.x, place.y);
    }
    let all = all(&mut sim);
    for radius in [0.0, 7.0, 16.0, 50.0, 1000.0, f32::MAX, f32::INFINITY, -1.0, f32::NAN].repeat(5)
    {
        let from = point();
        let metres = |&slot: &SlotId| all.place(slot).unwrap().position.truncate().distance(from);
        let mut expected: Vec<_> =
            all.slots().filter(|it| it.index == 0 && metres(it) <= radius).collect();
        expected.sort_by(|a, b| metres(a).total_cmp(&metres(b)));
        assert_eq!(all.search(child, "sit", from, radius), expected);
        assert_eq!(all.nearest(child, "sit", from, radius), expected.first().copied());
    }
    assert_eq!(all.nearest(child, "sit", Vec2::NAN, f32::INFINITY), None);
}

#[test]
fn a_slot_has_one_holder_and_a_user_one_slot() {
    let (mut sim, [left, right], [child, elder]) = scene(["child", "elder"]);
    let all = all(&mut sim);
    assert_eq!(all.begin_use(elder), Err(ClaimError::NoClaim));
    all.claim(elder, left).unwrap();
    all.claim(elder, left).unwrap();
    assert_eq!(all.claim(child, left), Err(ClaimError::Taken(elder)));
    assert_eq!(all.claim(elder, right), Err(ClaimError::HoldsAnother));
    assert_eq!(all.claim(left.object, right), Err(ClaimError::NoUser));
    assert_eq!(all.claim(child, SlotId { index: 2, ..left }), Err(ClaimError::NoSlot));
    assert_eq!((all.release(child), all.status(left)), (None, Some(SlotStatus::Claimed(elder))));
    assert_eq!(all.release(elder), Some(left));
    assert_eq!(all.claim(child, left), Ok(()), "a claim without a use starts no cool-down");
}

#[test]
fn a_use_cools_down_the_slot_and_the_user() {
    let (mut sim, [left, right], [child, elder]) = scene(["child", "elder"]);
    all(&mut sim).claim(elder, left).unwrap();
    all(&mut sim).begin_use(elder).unwrap();
    assert_eq!(all(&mut sim).status(left), Some(SlotStatus::InUse(elder)));
    run(&mut sim, 10.0);
    all(&mut sim).release(elder);
    run(&mut sim, 2.0 - DT);
    assert_eq!(all(&mut sim).claim(child, left), Err(ClaimError::CoolingDown));
    run(&mut sim, DT);
    assert_eq!(all(&mut sim).claim(child, left), Ok(()));
    assert_eq!(all(&mut sim).claim(elder, right), Err(ClaimError::CoolingDown));
    run(&mut sim, 3.0);
    assert_eq!(all(&mut sim).claim(elder, right), Ok(()));
}

type Route = fn(&mut World, Entity);

/// Each way for an entity to go, or to lose `T`.
fn routes<T: mass::Bundle>() -> [Route; 5] {
    [
        |world, entity| world.despawn(entity).unwrap(),
        |world, entity| _ = world.despawn_batch(&[entity, entity]),
        |world, entity| world.remove::<T>(entity).unwrap(),
        |world, entity| _ = world.remove_batch::<T>(&[entity]).unwrap(),
        |world, entity| {
            let mut commands = Commands::new();
            commands.despawn(entity);
            world.apply(&mut commands).unwrap();
        },
    ]
}

#[test]
fn a_slot_is_freed_however_its_user_goes() {
    for route in routes::<SmartObjectUserTrait>() {
        let (mut sim, [left, _], [user]) = scene(["child"]);
        all(&mut sim).claim(user, left).unwrap();
        route(sim.world_mut(), user);
        let heir = put(&mut sim, "child", 0.0, 0.0);
        assert_eq!(all(&mut sim).slot_of(heir), None);
        assert_eq!(all(&mut sim).claim(user, left), Err(ClaimError::NoUser));
        assert_eq!(all(&mut sim).claim(heir, left), Ok(()));
    }
}

#[test]
fn a_user_is_freed_and_told_however_its_object_goes() {
    for route in routes::<SmartObjectTrait>() {
        let (mut sim, [left, _], [user]) = scene(["child"]);
        let mut lost = sim.world_mut().signal_reader::<SlotLost>();
        all(&mut sim).claim(user, left).unwrap();
        route(sim.world_mut(), left.object);
        let heir = put(&mut sim, "stool", 0.0, 0.0);
        let told: Vec<_> =
            lost.read(sim.world_mut()).unwrap().iter().map(|it| (it.0, it.1.slot)).collect();
        assert_eq!(told, [(Some(user), left)]);
        assert_eq!((all(&mut sim).slot_of(user), all(&mut sim).status(left)), (None, None));
        let found = all(&mut sim).search(user, "sit", Vec2::ZERO, 9.0);
        assert_eq!(found, [SlotId { object: heir, index: 0 }]);
    }
}

#[test]
fn an_object_and_its_user_can_go_together() {
    let (mut sim, [left, _], [user]) = scene(["child"]);
    all(&mut sim).claim(user, left).unwrap();
    sim.world_mut().clear();
    run(&mut sim, DT);
    assert_eq!((all(&mut sim).slots().count(), all(&mut sim).slot_of(user)), (0, None));
}

#[test]
fn a_moved_object_takes_its_slots_and_claims_along() {
    let (mut sim, [left, right], [child, elder]) = scene(["child", "elder"]);
    run(&mut sim, 1.0);
    all(&mut sim).claim(child, left).unwrap();
    sim.world_mut().get_mut::<Transform>(left.object).unwrap().position.x = 100.0;
    run(&mut sim, DT);
    let all = all(&mut sim);
    assert_eq!(all.search(elder, "sit", Vec2::ZERO, 50.0), []);
    assert_eq!(all.search(elder, "sit", Vec2::new(100.0, 0.0), 5.0), [right]);
    assert_eq!(all.status(left), Some(SlotStatus::Claimed(child)));
}

#[test]
fn new_labels_and_definitions_count_from_the_next_frame() {
    let (mut sim, [left, right], [child, elder]) = scene(["child", "elder"]);
    run(&mut sim, 1.0);
    all(&mut sim).claim(elder, right).unwrap();
    let tree = SmartObjectTrait::default().activities(&["fla\u{302}ner"]);
    sim.world_mut().insert(child, SmartObjectUserTrait::default().labels(&["dog"])).unwrap();
    run(&mut sim, DT);
    assert_eq!(all(&mut sim).claim(child, left), Err(ClaimError::Filtered));
    sim.world_mut().insert(left.object, tree).unwrap();
    run(&mut sim, DT);
    for spelling in ["fla\u{302}ner", "fl\u{e2}ner"] {
        assert_eq!(all(&mut sim).search(child, spelling, Vec2::ZERO, 1.0), [left]);
        assert_eq!(all(&mut sim).nearest(child, spelling, Vec2::ZERO, 1.0), Some(left));
    }
    assert_eq!(all(&mut sim).slot_of(elder), None);
}

#[test]
fn the_generator_puts_agents_at_the_slots_of_an_activity() {
    let benches = "count = 2\nconfigs.bench = 1\ngenerators = [{ places = [[0, 0], [10, 0]] }]";
    let sleepers =
        "count = 2\nconfigs.elder = 1\ngenerators = [{ at_smart_objects.activity = 'nap' }]";
    let mut sim =
        simulation(town().spawner_toml("benches", benches).spawner_toml("sleepers", sleepers));
    run(&mut sim, DT);
    let users = sim.world().query::<&Transform>().filtered::<With<SmartObjectUserTrait>>();
    let mut places: Vec<_> =
        users.iter().map(|it| (it.position.x, it.position.y, it.forward.y)).collect();
    places.sort_by(|a, b| a.0.total_cmp(&b.0));
    assert_eq!(places, [(0.0, -1.0, 1.0), (10.0, -1.0, 1.0)]);
}

#[test]
fn a_definition_that_nobody_could_use_is_a_fault() {
    for (fields, expected) in [
        ("use_time = 1", "without an activity"),
        ("activities = ['a']\nslots = []", "from 1 to 1024 slots"),
        ("activities = ['a']\ncooldown = -1", "must be zero or more"),
        (
            "activities = ['a']\nusers = { all = ['x'], none = ['x'] }",
            "`x` is in `all` and in `none`",
        ),
    ] {
        let faults = faults(Catalog::new().config_toml("it", &format!("[smart_object]\n{fields}")));
        assert!(faults.len() == 1 && faults[0].contains(expected), "{faults:?}");
    }
}
