//! Trees that tick on several threads.

use mass::prelude::*;
use mass_gameplay::prelude::*;
use mass_gameplay::{Task, TaskContext, TaskStatus};

use crate::cast::*;
use crate::object_tasks::{SIT, STOOL};

#[test]
fn thousands_of_trees_end_the_same_on_any_number_of_threads() {
    let tree = format!(
        "[[states]]
        name = 'sit'
        when = [{{ chance = 0.1 }}]
        tasks = [{SIT}]
        transitions = [{{ on = 'failure', to = 'rest' }}]
        [[states]]
        name = 'rest'
        tasks = [{{ note = 'rest' }}, {{ wait.between = [0.1, 0.3] }}]"
    );
    let end = |threads| {
        let catalog = agents(&format!("{WALKER}\nsmart_object_user = true"), &tree);
        let content = catalog.config_toml("stool", STOOL).build().unwrap();
        let mut sim = Simulation::builder().plugin(content).threads(threads).build().unwrap();
        (0..20_u8).for_each(|x| _ = put(&mut sim, "stool", x.into(), 1.0));
        let all = Spawn::of("agent").many(sim.world_mut(), 2500).unwrap();
        run(&mut sim, 1.5);
        let story = |&it| (path(&sim, it), position(&sim, it), notes(&mut sim, it));
        all.iter().map(story).collect::<Vec<_>>()
    };
    let alone = end(1);
    assert_eq!(alone.iter().filter(|it| it.0 == "sit" && it.1 != Vec2::ZERO).count(), 20);
    assert!(alone[2499].2.starts_with("+rest"));
    assert!(end(2) == alone && end(5) == alone);
}

#[test]
fn a_task_that_is_not_parallel_has_its_turns_in_the_order_of_the_handles() {
    #[derive(Subsystem, Default)]
    #[mass(thread_safe_read)]
    struct Queue(std::sync::Mutex<Vec<Entity>>);
    #[derive(serde::Deserialize)]
    struct Join;

    impl Task for Join {
        const NAME: &str = "join";
        type Data = ();
        type Params = &'static Queue;

        fn enter(&self, _: (), queue: &mut &Queue, task: &mut TaskContext) -> TaskStatus {
            queue.0.lock().unwrap().push(task.entity());
            TaskStatus::Ongoing
        }
    }

    let content = agents("", "tasks = [{ join = true }]").task::<Join>().build().unwrap();
    let builder = Simulation::builder().plugin(content).subsystem(Queue::default());
    let mut sim = builder.threads(4).build().unwrap();
    let all = Spawn::of("agent").many(sim.world_mut(), 5000).unwrap();
    run(&mut sim, DT);
    assert!(*sim.world().subsystem::<Queue>().unwrap().0.lock().unwrap() == all);
}
