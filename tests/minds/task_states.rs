//! What tasks remember of each entity.

use mass::SnapshotFormat;
use mass_gameplay::prelude::*;
use mass_gameplay::{Task, TaskContext, TaskState, TaskStatus, WakeTree};

use crate::cast::*;

/// Adds its number on entering and in each tick, and writes down the sum when it exits.
#[derive(serde::Deserialize)]
struct Count(u32);

type Data<'a> = (&'a mut TaskState<u32>, &'a mut Diary);

impl Task for Count {
    const NAME: &str = "count";
    type Data = Data<'static>;
    type Params = ();

    fn enter(&self, data: Data, params: &mut (), task: &mut TaskContext) -> TaskStatus {
        self.tick(data, params, task)
    }

    fn tick(&self, (state, _): Data, _: &mut (), task: &mut TaskContext) -> TaskStatus {
        *state.of(task) += self.0;
        TaskStatus::Ongoing
    }

    fn exit(&self, (state, diary): Data, _: &mut (), task: &mut TaskContext) {
        diary.0.push(state.of(task).to_string());
    }

    fn build(&self, template: &mut TemplateBuilder) {
        template.ensure::<TaskState<u32>>().ensure::<Diary>();
    }
}

#[test]
fn each_task_has_a_value_for_each_entity_from_its_start_to_its_exit() {
    let tree = "[[states]]
        name = 'counting'
        tasks = [{ count = 1 }, { count = 100 }]
        transitions = [{ on = 'Bell', to = 'counting' }]";
    let new = || simulation(agents("", tree).task::<Count>());
    let mut sim = new();
    let [busy, idle] = [(); 2].map(|_| Spawn::of("agent").one(sim.world_mut()).unwrap());
    sim.tick(DT).unwrap();
    sim.world_mut().signal(busy, WakeTree).unwrap();
    sim.tick(DT).unwrap();
    let bytes = sim.to_bytes(SnapshotFormat::Json).unwrap();
    let mut sim = new();
    sim.load_bytes(&bytes).unwrap();
    for _ in 0..2 {
        [busy, idle].iter().for_each(|&it| sim.world_mut().signal(it, Bell).unwrap());
        sim.tick(DT).unwrap();
    }
    assert_eq!(sim.world().get::<Diary>(busy).unwrap().0, ["300", "3", "200", "2"]);
    assert_eq!(sim.world().get::<Diary>(idle).unwrap().0, ["200", "2", "200", "2"]);
}
