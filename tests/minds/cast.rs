//! The parts and the stage that the tests' trees use.

use mass::prelude::*;
use mass_gameplay::prelude::*;
use mass_gameplay::{
    ActiveStates, Condition, Evaluator, Task, TaskContext, TaskStatus, TreeContext, TreeValue,
};
use serde::{Deserialize, Serialize};

/// A step that sums without rounding.
pub const DT: f32 = 0.125;
pub const WALKER: &str = "movement.speed = 1.5\nsteering = true";

#[derive(Signal, Clone, Serialize, Deserialize)]
pub struct Bell;

#[derive(Fragment, Clone, Default, Serialize, Deserialize)]
pub struct Diary(pub Vec<String>);

#[derive(Fragment, Clone, Default, Serialize, Deserialize)]
pub struct Hunger(pub f32);

#[derive(Fragment, Clone, Default, Serialize, Deserialize)]
pub struct Friend(pub Option<Entity>);

/// Writes down its calls: `+` for enter, `.` for tick and `-` for exit.
#[derive(Deserialize)]
pub struct Note(pub String);

impl Task for Note {
    const NAME: &str = "note";
    type Data = &'static mut Diary;
    type Params = ();
    const PARALLEL: bool = true;

    fn enter(&self, diary: &mut Diary, _: &mut (), _: &mut TaskContext) -> TaskStatus {
        diary.0.push(format!("+{}", self.0));
        TaskStatus::Ongoing
    }

    fn tick(&self, diary: &mut Diary, _: &mut (), _: &mut TaskContext) -> TaskStatus {
        diary.0.push(format!(".{}", self.0));
        TaskStatus::Ongoing
    }

    fn exit(&self, diary: &mut Diary, _: &mut (), _: &mut TaskContext) {
        diary.0.push(format!("-{}", self.0));
    }

    fn build(&self, template: &mut TemplateBuilder) {
        template.ensure::<Diary>();
    }
}

/// Fails after that many seconds, or with zero at once.
#[derive(Deserialize)]
pub struct Fail(pub f32);

impl Task for Fail {
    const NAME: &str = "fail";
    type Data = ();
    type Params = ();

    fn enter(&self, _: (), _: &mut (), task: &mut TaskContext) -> TaskStatus {
        if self.0 == 0.0 {
            return TaskStatus::Failed;
        }
        task.wake_after(self.0);
        TaskStatus::Running
    }

    fn tick(&self, _: (), _: &mut (), task: &mut TaskContext) -> TaskStatus {
        if task.is_due() { TaskStatus::Failed } else { TaskStatus::Running }
    }
}

#[derive(Deserialize)]
pub struct Hungry;

impl Condition for Hungry {
    const NAME: &str = "hungry";
    type Data = &'static Hunger;
    type Params = ();

    fn holds(&self, hunger: &Hunger, _: &(), _: &mut TreeContext) -> bool {
        hunger.0 > 0.5
    }

    fn build(&self, template: &mut TemplateBuilder) {
        template.ensure::<Hunger>();
    }
}

#[derive(Deserialize)]
pub struct MyFriend;

impl Evaluator for MyFriend {
    const NAME: &str = "my_friend";
    type Data = &'static Friend;
    type Params = ();

    fn evaluate(&self, friend: &Friend, _: &(), _: &mut TreeContext) -> TreeValue {
        friend.0.map_or(TreeValue::Nothing, TreeValue::Entity)
    }

    fn build(&self, template: &mut TemplateBuilder) {
        template.ensure::<Friend>();
    }
}

pub fn catalog() -> Catalog {
    let tasks = Catalog::new().task::<Note>().task::<Fail>();
    tasks.condition::<Hungry>().evaluator::<MyFriend>().signal::<Bell>()
}

/// A catalog whose config `agent` has these traits and this tree.
pub fn agents(traits: &str, tree: &str) -> Catalog {
    let config = format!("state_tree = 'mind'\n{traits}");
    catalog().state_tree_toml("mind", tree).config_toml("agent", &config)
}

pub fn simulation(catalog: Catalog) -> Simulation {
    Simulation::builder().plugin(catalog.build().unwrap()).threads(1).build().unwrap()
}

/// One agent at the origin, before its first frame.
pub fn one_agent(traits: &str, tree: &str) -> (Simulation, Entity) {
    let mut sim = simulation(agents(traits, tree));
    let agent = Spawn::of("agent").one(sim.world_mut()).unwrap();
    (sim, agent)
}

pub fn put(sim: &mut Simulation, config: &str, x: f32, y: f32) -> Entity {
    Spawn::of(config).at(sim.world_mut(), &[Transform::at(Vec3::new(x, y, 0.0))]).unwrap()[0]
}

pub fn run(sim: &mut Simulation, seconds: f32) {
    (0..(seconds / DT) as u32).for_each(|_| sim.tick(DT).unwrap());
}

/// Runs one frame, and gives the states after it.
pub fn step(sim: &mut Simulation, agent: Entity) -> String {
    sim.tick(DT).unwrap();
    path(sim, agent)
}

/// Runs until the state is active, and gives the seconds that it took.
pub fn until(sim: &mut Simulation, agent: Entity, state: &str) -> f32 {
    let frames = (1..2000).find(|_| step(sim, agent) == state);
    frames.unwrap_or_else(|| panic!("it is in `{}`, not `{state}`", path(sim, agent))) as f32 * DT
}

pub fn path(sim: &Simulation, agent: Entity) -> String {
    sim.world().get::<ActiveStates>(agent).unwrap().path().to_owned()
}

pub fn position(sim: &Simulation, entity: Entity) -> Vec2 {
    sim.world().get::<Transform>(entity).unwrap().position.truncate()
}

/// The notes since the last call.
pub fn notes(sim: &mut Simulation, agent: Entity) -> String {
    std::mem::take(&mut sim.world_mut().get_mut::<Diary>(agent).unwrap().0).join(" ")
}

/// A tree that does these tasks, and then stays in `done` or in `failed`.
pub fn errand(tasks: &str) -> String {
    format!(
        "transitions = [{{ on = 'Bell', to = 'called' }}]
        [[states]]
        name = 'busy'
        tasks = [{tasks}]
        transitions = [{{ on = 'success', to = 'done' }}, {{ on = 'failure', to = 'failed' }}]
        [[states]]
        name = 'done'
        [[states]]
        name = 'failed'
        [[states]]
        name = 'called'"
    )
}

/// Each fault as it prints.
pub fn faults(catalog: Catalog) -> Vec<String> {
    catalog.build().unwrap_err().list().iter().map(ToString::to_string).collect()
}
