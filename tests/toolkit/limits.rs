//! Requests that could never be met end in an error, and not in an abort.

use mass::prelude::*;

use crate::message::assert_names;

#[derive(Fragment, Clone, Default)]
struct Cell(u8);

#[test]
#[cfg(target_pointer_width = "64")]
fn more_entities_than_a_world_can_hold_are_refused_by_every_route() {
    let (mut world, mut commands) = (World::new(), Commands::new());
    let cells = world.add_archetype("cells", &Composition::of::<Cell>(), None).unwrap();
    let endless = || (0..5_000_000_000_u64).map(|it| Cell(it as u8));
    assert_names(world.extend(endless()).unwrap_err(), &[&5_000_000_000_u64]);
    assert_names(world.try_spawn_batch(std::iter::repeat(Cell(0))).unwrap_err(), &[&"endless"]);
    assert_names(world.spawn_in(cells, endless()).unwrap_err(), &[&5_000_000_000_u64]);
    commands.spawn_batch(endless());
    commands.spawn_in(cells, endless());
    assert_names(world.apply(&mut commands).unwrap_err(), &[&"2 faults", &5_000_000_000_u64]);
    assert!(world.is_empty());
}

#[test]
#[cfg(target_pointer_width = "64")]
fn more_entities_than_any_memory_can_hold_are_refused() {
    #[derive(Fragment)]
    struct Slab([u8; 100_000]);
    let mut world = World::new();
    let error = world.extend((0..4_000_000_000_u32).map(|_| Slab([0; 100_000]))).unwrap_err();
    assert_names(error, &[&"memory"]);
    let error = world.extend((0..10_000_000).map(|_| Slab([0; 100_000]))).unwrap_err();
    assert_names(error, &[&"memory"]);
    assert!(world.is_empty());
}

#[test]
fn a_large_cascade_that_ends_may_meet_an_observer_twice() {
    #[derive(Tag)]
    struct Level;
    #[derive(Tag)]
    struct Wave;
    #[derive(Tag, Clone)]
    struct Spark;
    #[observer(add = Cell)]
    fn glow(cells: &[Cell], commands: &mut Commands) {
        commands.spawn_batch(std::iter::repeat_n(Spark, cells.len() * 2200));
    }
    #[observer(add = Level)]
    fn start(commands: &mut Commands) {
        commands.spawn(Wave);
    }
    #[observer(add = Wave)]
    fn fill(commands: &mut Commands) {
        commands.spawn_batch(std::iter::repeat_n(Cell(0), 1000));
    }
    let mut world = World::new();
    world.observe::<glow>();
    world.observe::<start>();
    world.observe::<fill>();
    world.spawn((Cell(0), Level));
    world.flush().unwrap();
    assert_eq!(world.len(), 1002 + 1001 * 2200);
}

#[test]
fn an_observer_that_multiplies_is_stopped_and_named() {
    #[observer(add = Cell)]
    fn divide(cells: &[Cell], commands: &mut Commands) {
        let children =
            cells.iter().filter(|cell| cell.0 != 1).map(|cell| Cell(cell.0.saturating_sub(1)));
        children.for_each(|child| commands.spawn_batch(std::iter::repeat_n(child, 40)));
    }
    let mut world = World::new();
    world.observe::<divide>();
    world.spawn(Cell(0));
    assert_names(world.flush().unwrap_err(), &[&"`divide`", &2_097_152]);
    assert_eq!(world.len(), 1 + 40 + 1600 + 64_000);

    world.clear();
    world.spawn(Cell(3));
    assert!(world.flush().is_ok() && world.len() == 1 + 40 + 1600);
}
