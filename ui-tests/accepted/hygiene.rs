//! The expansions rely on no name in the user's scope.

mod hostile {
    #![no_implicit_prelude]

    macro_rules! shadow {
        ($($name:ident)*) => {$(
            #[allow(dead_code, non_camel_case_types)]
            struct $name;
        )*};
    }
    shadow!(Result Option Some None Ok Err Vec Box Send Sync Default Clone Copy Drop usize bool);
    mod core {}
    mod std {}
    mod mass {}

    #[derive(::mass::Fragment)]
    #[mass(unique)]
    pub struct Count(#[mass(index)] pub u8, #[mass(primary_index)] pub u8);
    #[derive(::mass::Tag)]
    pub struct Marked;
    #[derive(::mass::SharedKey)]
    pub struct Size(pub u8);
    #[derive(::mass::SharedFragment)]
    #[mass(const, key)]
    pub struct Step(pub Size);
    #[derive(::mass::ChunkFragment, ::core::default::Default)]
    pub struct Bonus(pub u8);
    #[derive(::mass::Subsystem)]
    pub struct Total(pub u8);
    #[derive(::mass::Signal)]
    pub struct Poke;
    #[derive(::mass::ProcessorGroup)]
    pub struct Early;
    #[derive(::mass::Bundle)]
    pub struct All(pub Count, pub Marked, pub Step, pub Bonus);
    #[derive(::mass::Params)]
    pub struct Steps<'a>(&'a Step, &'a Bonus);

    #[::mass::observer(add = Marked)]
    pub fn poke(entity: ::mass::Entity, commands: &mut ::mass::Commands) {
        commands.signal(entity, Poke);
    }

    #[::mass::processor(on = Poke, group = Early, phase = FrameEnd, run_if = |_| true)]
    pub fn add(chunk: &Count, i: Steps<'_>, world: &mut Total) {
        world.0 += chunk.0 + i.0.0.0 + i.1.0;
    }
}

#[test]
fn every_macro_works_without_a_prelude_and_with_its_names_taken() {
    use hostile::{All, Bonus, Count, Marked, Size, Step, Total, add, poke};

    let mut sim = mass::Simulation::builder().add::<poke>().add::<add>().build().unwrap();
    sim.world_mut().insert_subsystem(Total(0));
    let entity = sim.world_mut().spawn(All(Count(1, 2), Marked, Step(Size(4)), Bonus(0)));
    sim.tick(1.0).unwrap();
    assert_eq!(sim.world().subsystem::<Total>().unwrap().0, 5);
    assert_eq!(Count::by_1(sim.world(), &2), Some(entity));
}
