//! State that is each player's own.

use mass::prelude::*;

use crate::message::{assert_names, panic_of};

#[derive(Fragment, Clone, Copy, serde::Serialize, serde::Deserialize)]
struct Position(u32);
#[derive(Fragment, Clone, Copy, serde::Serialize, serde::Deserialize)]
struct Burning(u32);
#[derive(Tag)]
struct Dead;
/// It cannot be saved, and need not be for a checksum.
#[derive(Fragment)]
#[mass(cosmetic)]
struct Tint(u32);
#[derive(Tag)]
#[mass(cosmetic)]
struct Selected;
#[derive(Subsystem, Clone)]
#[mass(cosmetic, saved, thread_safe_read)]
struct Camera(u32);
#[derive(Signal)]
#[mass(cosmetic)]
struct Flash;
#[derive(Fragment)]
#[mass(cosmetic_when = true)]
struct Detail(u32);

#[processor(parallel)]
fn select(position: &Position, camera: &Camera, mut selected: Toggle<Selected>) {
    selected.set(position.0 % 7 < camera.0);
}

#[observer(add = Selected, remove = Selected)]
fn highlight(tint: &mut Tint) {
    tint.0 += 1;
}

#[processor(on = Flash)]
fn flash(tint: &mut Tint) {
    tint.0 = 0;
}

#[processor(parallel)]
fn churn(entity: Entity, position: &mut Position, mut random: Random, commands: &mut Commands) {
    position.0 += random.below(5) as u32;
    match random.below(20) {
        0 => commands.despawn(entity),
        1 | 2 => commands.insert(entity, Dead),
        3 | 4 => commands.remove::<Dead>(entity),
        _ => {}
    }
}

#[observer(despawn)]
fn replace(positions: &[Position], commands: &mut Commands) {
    commands.spawn_batch(positions.iter().map(|_| (Position(positions.len() as u32), Tint(0))));
}

#[test]
fn players_who_differ_in_all_that_is_cosmetic_stay_in_step() {
    let play = |camera: u32| {
        let world = World::builder().chunk_bytes(1024).build().unwrap();
        let builder = Simulation::builder().world(world).lockstep(true).subsystem(Camera(camera));
        let mut sim = builder
            .add::<select>()
            .add::<highlight>()
            .add::<flash>()
            .add::<churn>()
            .add::<replace>()
            .build()
            .unwrap();
        sim.world_mut().spawn_batch((0..500).map(|it| (Position(it), Tint(camera))));
        let mut sums = Vec::new();
        for frame in 0..30 {
            let mut commands = Commands::new();
            for (nth, entity) in (0..).zip(sim.world().query::<Entity>().entities()).step_by(9) {
                if nth % 7 < camera {
                    commands.insert(entity, Selected);
                    commands.signal(entity, Flash);
                }
                commands.insert(entity, Burning(frame));
            }
            sim.world_mut().apply(&mut commands).unwrap();
            sums.push(sim.world().checksums_with_signals().unwrap());
            sim.tick(0.1).unwrap();
        }
        (sums, sim.world().query::<Entity>().filtered::<With<Selected>>().count())
    };
    let ((blind, none), (seeing, some)) = (play(0), play(3));
    assert!(none == 0 && some > 100);
    assert_eq!(blind, seeing);
    let names = Vec::from_iter(blind[29].iter().map(|it| &*it.0));
    assert_eq!(names, ["(clock)", "(entities)", "Burning", "Dead", "Position"]);
}

#[test]
fn a_generic_processor_is_refused_when_it_is_built() {
    #[processor]
    fn leak<T: Fragment>(position: &mut Position, _: Has<T>) {
        position.0 = 0;
    }
    Simulation::builder().add::<leak<Burning>>().build().unwrap();
    let error = Simulation::builder().add::<leak<Tint>>().build().unwrap_err();
    assert_names(error, &[&"`leak<Tint>`", &"cosmetic `Tint`", &"`Position`"]);
}

#[test]
fn a_type_that_is_only_checked_in_lockstep_fails_the_build_there() {
    #[processor]
    fn leak(position: &mut Position, detail: &Detail) {
        position.0 = detail.0;
    }
    #[observer(add = Detail)]
    fn react(entity: Entity, commands: &mut Commands) {
        commands.despawn(entity);
    }
    let builder = || Simulation::builder().add::<leak>();
    builder().build().unwrap();
    assert_names(
        builder().lockstep(true).build().unwrap_err(),
        &[&"`leak`", &"`Detail`", &"`Position`"],
    );
    let mut sim = builder().lockstep(true).allow_cosmetic::<leak>().build().unwrap();
    assert_names(sim.add::<react>().unwrap_err(), &[&"`react`", &"`Detail`"]);
    assert_names(sim.world_mut().try_observe::<react>().unwrap_err(), &[&"`react`"]);
}

#[test]
fn what_a_processor_names_only_while_it_runs_is_refused_then() {
    #[processor]
    fn narrow(all: Query<&mut Position>) {
        all.filtered::<With<Selected>>().for_each(|it| it.0 = 0);
    }
    #[processor]
    fn peek(entity: Entity, all: Entities, _: &mut Commands) {
        let view = all.entity(entity).unwrap();
        assert_eq!(view.composition(), Composition::of::<Position>());
        view.get::<Tint>();
    }
    let mut world = World::new();
    world.spawn((Position(1), Tint(0), Selected));
    assert_names(panic_of(|| world.run::<narrow>(0.1)), &[&"`Selected` is cosmetic"]);
    assert_names(panic_of(|| world.run::<peek>(0.1)), &[&"`Tint` is cosmetic"]);
}

#[test]
fn a_cosmetic_command_in_any_place_leaves_the_order_of_rows_alone() {
    #[derive(SharedFragment)]
    #[mass(const, key)]
    struct Team(usize);
    let play = |seed: u64, cosmetic: bool| {
        let (mut world, mut commands) = (World::new(), Commands::new());
        let all = world.spawn_batch((0..6).map(|it| (Position(it), Team(0))));
        let (mut random, mut own) = (Random::new(seed), Random::new(!seed));
        for _ in 0..8 {
            let entity = all[random.below(6)];
            // The first seeds have only the first kind of command.
            match random.below(1 + seed as usize / 40) {
                0 => commands.insert(entity, Team(random.below(3))),
                1 => commands.set_parent(entity, world.spawn(())),
                2 => commands.insert(entity, (Dead, Selected)),
                _ => commands.remove::<Dead>(entity),
            }
            if cosmetic && own.chance(0.3) {
                commands.insert(all[own.below(6)], Selected);
            }
        }
        world.apply(&mut commands).unwrap();
        world.query::<Entity>().entities()
    };
    (0..160).for_each(|seed| assert_eq!(play(seed, false), play(seed, true), "seed {seed}"));
}

#[test]
fn a_command_cannot_swap_a_cosmetic_tag_for_another() {
    let (mut world, mut commands) = (World::new(), Commands::new());
    let entity = world.spawn(Selected);
    commands.swap_tags::<Selected, Dead>(entity);
    assert_names(world.apply(&mut commands).unwrap_err(), &[&"cosmetic `Selected`", &"`Dead`"]);
    assert!(world.has::<Selected>(entity) && !world.has::<Dead>(entity));
}

#[test]
fn a_cosmetic_subsystem_cannot_decide_whether_the_simulation_runs() {
    #[processor(manual)]
    fn advance(position: &mut Position) {
        position.0 += 1;
    }
    let builder =
        || Simulation::builder().add::<advance>().run_when::<advance, Camera>(|it| it.0 > 0);
    assert_names(builder().build().unwrap_err(), &[&"`advance`", &"the cosmetic `Camera`"]);
    assert!(builder().allow_cosmetic::<advance>().build().is_ok());
}
