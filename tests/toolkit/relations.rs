use mass::Error;
use mass::prelude::*;

use crate::message::assert_names;

struct Follows;
impl Relation for Follows {}

struct OwnedBy;
impl Relation for OwnedBy {
    const CASCADE: bool = true;
}

#[derive(Fragment, Debug, PartialEq)]
struct Depth(usize);

fn entities<const N: usize>() -> (World, [Entity; N]) {
    let mut world = World::new();
    let entities = [(); N].map(|()| world.spawn(Depth(0)));
    (world, entities)
}

/// Each is the parent of the next.
fn chain(world: &mut World, line: &[Entity]) {
    line.windows(2).for_each(|pair| world.set_parent(pair[1], pair[0]).unwrap());
}

#[test]
fn both_sides_stay_in_step() {
    let (mut world, [old, new, a, b, c]) = entities();
    [c, a, b].into_iter().for_each(|child| world.set_parent(child, old).unwrap());
    assert!(world.children(old).eq([c, a, b]));
    world.set_parent(a, new).unwrap();
    assert!(world.children(old).eq([c, b]) && world.children(new).eq([a]));
    assert_eq!(world.unlink::<ChildOf>(c), Some(old));
    world.despawn(b).unwrap();
    assert_eq!(
        (world.children(old).count(), world.parent(c), world.parent(a)),
        (0, None, Some(new))
    );
}

#[test]
fn a_tree_is_walked_up_and_depth_first() {
    let (mut world, [root, left, leaf, right, other]) = entities();
    chain(&mut world, &[root, left, leaf]);
    chain(&mut world, &[root, right, other]);
    let links = world.links::<ChildOf>();
    assert!(links.ancestors(leaf).eq([left, root]));
    assert!(links.descendants(root).eq([left, leaf, right, other]));
    assert!(links.descendants(left).eq([leaf]));
}

#[test]
fn an_entity_cannot_be_its_own_parent_or_its_ancestors() {
    let (mut world, [top, a, b, c]) = entities();
    chain(&mut world, &[top, a, b, c]);
    assert!(matches!(world.set_parent(a, a), Err(Error::RelationCycle { .. })));
    assert_names(world.set_parent(a, c).unwrap_err(), &[&"ChildOf", &a, &c]);
    assert!(world.links::<ChildOf>().ancestors(c).eq([b, a, top]));
}

#[test]
fn a_cycle_made_of_commands_is_a_fault_of_the_flush() {
    let (mut world, [a, b]) = entities();
    let mut commands = Commands::new();
    commands.set_parent(a, b);
    commands.set_parent(b, a);
    assert!(matches!(world.apply(&mut commands), Err(Error::RelationCycle { .. })));
    assert_eq!((world.parent(a), world.parent(b)), (Some(b), None));
}

#[test]
fn destroying_a_parent_destroys_its_descendants_and_tells_their_observers() {
    #[derive(Subsystem, Default)]
    struct Gone(Vec<Entity>);
    #[observer(despawn)]
    fn mourn(entity: Entity, gone: &mut Gone) {
        gone.0.push(entity);
    }
    let (mut world, [root, doomed, child, grandchild, sibling]) = entities();
    world.insert_subsystem(Gone::default());
    world.observe::<mourn>();
    chain(&mut world, &[root, doomed, child, grandchild]);
    world.set_parent(sibling, root).unwrap();
    world.despawn(doomed).unwrap();
    assert_eq!(world.subsystem::<Gone>().unwrap().0, [doomed, child, grandchild]);
    assert!(world.len() == 2 && world.children(root).eq([sibling]));
}

#[test]
fn without_a_cascade_the_sources_are_only_unlinked() {
    let (mut world, [leader, follower]) = entities();
    world.link::<Follows>(follower, leader).unwrap();
    world.despawn(leader).unwrap();
    let heir = world.spawn(());
    assert!(world.contains(follower) && heir.index() == leader.index());
    assert_eq!(world.links::<Follows>().target(follower), None);
    assert_eq!(world.links::<Follows>().sources(heir).count(), 0);
}

#[test]
fn a_cascade_crosses_relations_and_ends_when_they_form_a_ring() {
    let (mut world, [a, b, c, bystander]) = entities();
    world.set_parent(b, a).unwrap();
    world.link::<OwnedBy>(c, b).unwrap();
    world.set_parent(a, c).unwrap();
    world.despawn(a).unwrap();
    assert_eq!(world.query::<Entity>().entities(), [bystander]);
}

#[test]
fn a_cascade_that_alternates_between_relations_is_no_observer_loop() {
    #[observer(despawn)]
    fn leave_a_grave(_: &Depth, commands: &mut Commands) {
        commands.spawn(());
    }
    let mut world = World::new();
    let line = world.spawn_batch((0..3_000).map(Depth));
    for trio in line.windows(3).step_by(2) {
        world.set_parent(trio[1], trio[0]).unwrap();
        world.link::<OwnedBy>(trio[2], trio[1]).unwrap();
    }
    world.observe::<leave_a_grave>();
    world.despawn(line[0]).unwrap();
    world.flush().unwrap();
    assert_eq!(world.query::<&Depth>().entities(), [line[2_999]]);
}

#[test]
fn a_cascade_skips_no_command() {
    let (mut world, [parent, child]) = entities();
    world.set_parent(child, parent).unwrap();
    assert_eq!(world.despawn_batch(&[parent, child]), 2);
    assert_eq!(world.skipped_commands(), 0);
}

#[test]
fn a_closure_command_finds_the_children_of_a_destroyed_parent_gone() {
    let (mut world, [parent, child]) = entities();
    world.set_parent(child, parent).unwrap();
    let mut commands = Commands::new();
    commands.despawn(parent);
    commands.run(move |world| _ = world.spawn(Depth(world.len())));
    world.apply(&mut commands).unwrap();
    assert_eq!(world.query::<&Depth>().single().unwrap(), &Depth(0));
}

#[test]
fn a_chain_a_million_deep_is_destroyed_without_recursion() {
    let mut world = World::new();
    let line = world.spawn_batch(std::iter::repeat_n((), 1_000_000));
    chain(&mut world, &line);
    world.despawn(line[0]).unwrap();
    assert!(world.is_empty());
}

#[test]
fn a_processor_builds_a_child_and_a_parallel_one_reads_the_links() {
    #[processor]
    fn sprout(
        entity: Entity,
        links: Links<ChildOf>,
        mut handles: Reserve,
        commands: &mut Commands,
    ) {
        if links.sources(entity).next().is_none() {
            let child = handles.reserve();
            commands.set_parent(child, entity);
            commands.build(child, Depth(0));
        }
    }
    #[processor(parallel, phase = FrameEnd)]
    fn measure(entity: Entity, depth: &mut Depth, links: Links<ChildOf>) {
        depth.0 = links.ancestors(entity).count();
    }
    let (world, [_]) = entities();
    let mut sim =
        Simulation::builder().world(world).add::<sprout>().add::<measure>().build().unwrap();
    (0..3).for_each(|_| sim.tick(1.0).unwrap());
    assert!(sim.world().query::<&Depth>().iter().map(|depth| depth.0).eq(0..4));
}
