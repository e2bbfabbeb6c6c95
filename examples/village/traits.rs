//! The pieces that the configs in `assets` are made of.

use mass::prelude::*;
use mass_gameplay::prelude::*;
use serde::{Deserialize, Serialize};

/// Every type that the files name.
pub fn catalog() -> Catalog {
    Catalog::new()
        .entity_trait::<Walker>()
        .entity_trait::<Errands>()
        .fragment::<Purse>()
        .fragment::<Crop>()
        .tag::<Armed>()
        .tag::<Well>()
}

#[derive(Fragment, Clone, PartialEq, Serialize, Deserialize)]
struct Purse {
    coins: u32,
}

#[derive(Fragment, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Crop {
    Wheat,
    Barley,
    Flax,
}

#[derive(Tag)]
struct Armed;

#[derive(Tag)]
struct Well;

/// Metres per second.
#[derive(Fragment, Clone, PartialEq, Serialize, Deserialize)]
struct Speed(f32);

#[derive(Fragment, Clone, Default, Serialize, Deserialize)]
struct Goal(Option<Vec3>);

/// Walks straight to its goal.
#[derive(Deserialize)]
struct Walker {
    speed: Draw<f32>,
}

impl EntityTrait for Walker {
    const NAME: &str = "walker";

    fn build(&self, template: &mut TemplateBuilder) {
        template.check().positive("speed", &self.speed);
        template.ensure::<Transform>().ensure::<Goal>().draw(&self.speed, Speed);
        template.processor::<walk>();
    }
}

#[processor(manual, parallel, after = Spawning)]
fn walk(transform: &mut Transform, goal: &mut Goal, speed: &Speed, time: &Time) {
    let Some(target) = goal.0 else { return };
    let way = (target - transform.position).truncate();
    transform.forward = way.normalize_or(transform.forward);
    transform.position = transform.position.move_towards(target, speed.0 * time.dt());
    if transform.position == target {
        goal.0 = None;
    }
}

/// Seconds since the last arrival.
#[derive(Fragment, Clone, Default, Serialize, Deserialize)]
struct Rested(f32);

/// Rests on arriving, then asks a query where to go next. It is its own shared fragment.
#[derive(SharedFragment, Clone, PartialEq, Serialize, Deserialize)]
#[mass(const, key)]
struct Errands {
    query: String,
    /// In seconds.
    rest: f32,
}

impl EntityTrait for Errands {
    const NAME: &str = "errands";

    fn build(&self, template: &mut TemplateBuilder) {
        template.check().query("query", &self.query).non_negative("rest", self.rest);
        template.require::<Goal>().add(self.clone()).ensure::<Rested>().processor::<choose_goal>();
    }
}

#[processor(manual, parallel, after = Spawning, before = walk)]
fn choose_goal(
    (goal, rested): (&mut Goal, &mut Rested),
    transform: &Transform,
    errands: &Errands,
    (queries, landmarks): (&PointQueries, &Landmarks),
    random: Random,
    time: &Time,
) -> Result<(), mass_gameplay::Error> {
    if goal.0.is_none() {
        rested.0 += time.dt();
        if rested.0 >= errands.rest {
            let mut site = Site::among(landmarks, *transform, random);
            let best = queries.get(&errands.query)?.best(&mut site)?;
            (goal.0, rested.0) = (best.map(|point| point.position), 0.0);
        }
    }
    Ok(())
}
