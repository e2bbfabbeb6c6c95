//! Visitors stroll in a park and take turns on its benches, and all watch a dog when it barks.

use mass::{Item, prelude::*};
use mass_gameplay::prelude::*;
use mass_gameplay::{ActiveStates, Evaluator, TreeContext, TreeValue};

const VISITOR: &str = r#"
evaluators.dog = { the_dog = true }
transitions = [{ on = "Bark", to = "watch" }]

[[states]]
name = "rest"
when = [{ chance = 0.5 }]
tasks = [
    { find_smart_object = { activity = "sit", radius = 30 } },
    { claim_smart_object = true },
    { use_smart_object = true },
    { look_at.target = "random" },
]
transitions = [{ on = "success", to = "stroll" }, { on = "failure", to = "stroll" }]

[[states]]
name = "stroll"
tasks = [{ move_to.goal.point.between = [[-12, -12], [12, 12]] }]

[[states]]
name = "watch"
tasks = [{ stand = true }, { look_at.target.value = "dog" }, { wait.between = [3, 5] }]
"#;

const BENCH: &str = r#"
[smart_object]
activities = ["sit"]
slots = [{ offset = [0, -0.6] }, { offset = [0, 0.6] }]
use_time = 8
cooldown = 2
"#;

#[derive(Tag)]
struct Dog;

#[derive(Signal, Clone)]
struct Bark;

#[derive(serde::Deserialize)]
struct TheDog;

impl Evaluator for TheDog {
    const NAME: &str = "the_dog";
    type Data = ();
    type Params = Query<'static, Entity, With<Dog>>;

    fn evaluate(&self, (): (), dogs: &Item<Self::Params>, _: &mut TreeContext) -> TreeValue {
        dogs.iter().next().map_or(TreeValue::Nothing, TreeValue::Entity)
    }
}

fn park() -> anyhow::Result<(Simulation, Vec<Entity>)> {
    let traits = "movement = true\nsteering = true\navoidance = true\nlook_at = true";
    let content = Catalog::new()
        .evaluator::<TheDog>()
        .signal::<Bark>()
        .state_tree_toml("visit", VISITOR)
        .config_toml(
            "visitor",
            &format!("{traits}\nsmart_object_user = true\nstate_tree = 'visit'"),
        )
        .config_toml("bench", BENCH)
        .build()?;
    let mut sim = Simulation::builder().plugin(content).build()?;
    let ring = |count: u8, radius: f32| {
        let turned = |nth| Transform::default().turned(360.0 / f32::from(count) * f32::from(nth));
        (0..count).map(|nth| turned(nth).moved(Vec3::NEG_X * radius)).collect::<Vec<_>>()
    };
    Spawn::of("bench").at(sim.world_mut(), &ring(3, 6.0))?;
    let visitors = Spawn::of("visitor").at(sim.world_mut(), &ring(20, 12.0))?;
    sim.world_mut().spawn((Dog, Transform::at(Vec3::new(20.0, 0.0, 0.0))));
    Ok((sim, visitors))
}

fn count(sim: &Simulation, state: &str) -> usize {
    sim.world().query::<&ActiveStates>().iter().filter(|states| states.is_in(state)).count()
}

fn main() -> anyhow::Result<()> {
    let (mut sim, visitors) = park()?;
    for seconds in (3..=45).step_by(3) {
        if seconds == 30 {
            sim.world_mut().signal_batch(&visitors, Bark)?;
        }
        (0..90).try_for_each(|_| sim.tick(1.0 / 30.0))?;
        let [rest, stroll, watch] = ["rest", "stroll", "watch"].map(|state| count(&sim, state));
        println!("after {seconds} s: {rest} rest, {stroll} stroll, {watch} watch the dog");
    }
    Ok(())
}

#[test]
fn benches_are_used_and_a_bark_turns_every_head() -> anyhow::Result<()> {
    let (mut sim, visitors) = park()?;
    let mut uses = sim.world_mut().signal_reader::<mass_gameplay::SlotUsed>();
    (0..1800).try_for_each(|_| sim.tick(1.0 / 30.0))?;
    let sitters = uses.read(sim.world_mut())?.entities().filter(|it| visitors.contains(it)).count();
    assert!(sitters > 6, "six seats were used {sitters} times");

    sim.world_mut().signal_batch(&visitors, Bark)?;
    (0..60).try_for_each(|_| sim.tick(1.0 / 30.0))?;
    assert_eq!(count(&sim, "watch"), 20);
    for (transform, gaze) in sim.world().query::<(&Transform, &mass_gameplay::Gaze)>().iter() {
        let to_dog = (Vec2::new(20.0, 0.0) - transform.position.truncate()).normalize();
        assert!(gaze.direction().dot(to_dog) > 0.999);
    }
    Ok(())
}
