//! A user's own tasks and navigation, made of the parts that the built-in ones use.

use mass::Item;
use mass::prelude::*;
use mass_gameplay::goal::{GoalReached, NavGoal, NavStatus};
use mass_gameplay::prelude::*;
use mass_gameplay::state_tree::{
    Destination, DestinationParams, Locomotion, LocomotionData, Task, TaskContext, TaskStatus,
};
use mass_gameplay::{Checks, MoveTarget, Navigation};
use serde::Deserialize;

use crate::cast::*;
use crate::walking::grid;

/// Walks to within a metre of a place, and has failed if that takes longer than its patience.
#[derive(Deserialize)]
struct Visit {
    place: Destination,
    patience: Draw<f32>,
}

impl Task for Visit {
    const NAME: &str = "visit";
    type Data = LocomotionData;
    type Params = DestinationParams<'static>;

    fn enter(
        &self,
        data: Item<Self::Data>,
        params: &mut Item<Self::Params>,
        task: &mut TaskContext,
    ) -> TaskStatus {
        let mut agent = Locomotion::new(data);
        let Some(goal) = self.place.goal(*agent.transform, params, task) else {
            return TaskStatus::Failed;
        };
        agent.walk(goal.within(1.0), 0.0, task);
        let seconds = self.patience.sample(task.random());
        task.wake_after(seconds);
        TaskStatus::Running
    }

    fn tick(
        &self,
        data: Item<Self::Data>,
        _: &mut Item<Self::Params>,
        task: &mut TaskContext,
    ) -> TaskStatus {
        if task.is_due() { TaskStatus::Failed } else { Locomotion::new(data).progress(1.0, task) }
    }

    fn exit(&self, data: Item<Self::Data>, _: &mut Item<Self::Params>, _: &mut TaskContext) {
        Locomotion::new(data).stop();
    }

    fn check(&self, checks: &mut Checks) {
        checks.within("place", |checks| self.place.check(checks)).delay("patience", &self.patience);
    }

    fn build(&self, template: &mut TemplateBuilder) {
        Locomotion::build(template);
    }
}

fn visitors(traits: &str, fields: &str) -> Catalog {
    let tree = errand(&format!("{{ visit = {{ {fields} }} }}"));
    agents(&format!("{WALKER}\n{traits}"), &tree).task::<Visit>()
}

fn visitor(traits: &str, fields: &str) -> (Simulation, Entity) {
    let mut sim = simulation(visitors(traits, fields));
    sim.world_mut().insert_subsystem(grid());
    let agent = put(&mut sim, "agent", 1.5, 1.5);
    (sim, agent)
}

#[test]
fn an_own_task_walks_straight_or_by_navigation() {
    let [straight, round_the_wall] = ["", "navigation = true"].map(|traits| {
        let (mut sim, agent) = visitor(traits, "place.point = [8.5, 1.5], patience = 30");
        let seconds = until(&mut sim, agent, "done");
        assert!(position(&sim, agent).distance(Vec2::new(8.5, 1.5)) <= 1.0);
        seconds
    });
    assert!(round_the_wall > straight + 1.5, "{round_the_wall} s against {straight} s");
}

#[test]
fn an_own_task_fails_without_a_way_and_stops_the_agent_when_it_gives_up() {
    let (mut sim, agent) = visitor("navigation = true", "place.point = [13.5, 1.5], patience = 30");
    assert!(until(&mut sim, agent, "failed") < 0.5);

    let (mut sim, agent) = visitor("", "place.point = [100, 1.5], patience = 2");
    assert!((2.0..2.5).contains(&until(&mut sim, agent, "failed")));
    assert!(!sim.world().get::<MoveTarget>(agent).unwrap().is_moving());
}

#[test]
fn an_own_task_reports_the_faults_of_its_destination_and_its_delay() {
    let faults =
        visitors("", "place.query = 'inn', patience = -1").build().unwrap_err().to_string();
    assert!(faults.contains("place.query") && faults.contains("`inn`"), "{faults}");
    assert!(faults.contains("patience") && faults.contains("zero or more"), "{faults}");
}

#[test]
fn a_built_in_task_walks_by_an_own_navigation() {
    #[processor(manual, group = Navigation)]
    fn beeline(
        entity: Entity,
        at: &Transform,
        goal: &mut NavGoal,
        target: &mut MoveTarget,
        commands: &mut Commands,
    ) {
        let Some(point) = goal.point().filter(|_| goal.status() == NavStatus::Walking) else {
            return;
        };
        *target = MoveTarget::to(point);
        if at.position.truncate().distance(point) <= goal.arrival_distance() {
            goal.set_status(NavStatus::Arrived);
            commands.signal(entity, GoalReached);
        }
    }

    let tree = errand("{ move_to = { goal.point = [10, 0], within = 3 } }");
    let mut sim = simulation(agents(WALKER, &tree));
    sim.add::<beeline>().unwrap();
    let agent = put(&mut sim, "agent", 0.0, 0.0);
    sim.world_mut().insert(agent, NavGoal::default()).unwrap();
    until(&mut sim, agent, "done");
    assert!((7.0..7.5).contains(&position(&sim, agent).x), "{}", position(&sim, agent));
}
