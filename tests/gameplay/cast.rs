//! The types and traits that the tests' configs name.

use mass::prelude::*;
use mass_gameplay::prelude::*;
use serde::{Deserialize, Serialize};

#[derive(Fragment, Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Speed(pub f32);

#[derive(Fragment, Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Purse {
    pub coins: u32,
    pub debt: f32,
}

#[derive(Fragment, Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Job {
    Idle,
    Smith { skill: f32 },
    Trader { stock: u32 },
}

#[derive(Fragment, Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Name(pub String);

#[derive(SharedFragment, Clone, Debug, PartialEq, Serialize, Deserialize)]
#[mass(const, key)]
pub struct Team(pub u8);

#[derive(ChunkFragment, Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Alarm(pub u8);

#[derive(Tag)]
pub struct Armed;

#[derive(Tag)]
pub struct Well;

#[derive(Serialize, Deserialize)]
pub struct Walker {
    pub speed: Draw<f32>,
}

impl EntityTrait for Walker {
    const NAME: &str = "walker";

    fn build(&self, template: &mut TemplateBuilder) {
        template.check().non_negative("speed", &self.speed);
        template.ensure::<Transform>().draw(&self.speed, Speed).processor::<walk>();
    }
}

#[processor(manual, parallel, after = Spawning)]
pub fn walk(transform: &mut Transform, speed: &Speed, time: &Time) {
    transform.position += transform.forward.extend(0.0) * speed.0 * time.dt();
}

#[derive(Serialize, Deserialize)]
pub struct Soldier {
    pub team: u8,
    #[serde(default)]
    pub alarm: u8,
}

impl EntityTrait for Soldier {
    const NAME: &str = "soldier";

    fn build(&self, template: &mut TemplateBuilder) {
        template.require::<Speed>().tag::<Armed>().add(Team(self.team)).add(Alarm(self.alarm));
    }
}

pub fn catalog() -> Catalog {
    let traits = Catalog::new().entity_trait::<Walker>().entity_trait::<Soldier>();
    let fragments = traits.fragment::<Speed>().fragment::<Purse>().fragment::<Job>();
    fragments.fragment::<Name>().fragment::<Team>().tag::<Armed>().tag::<Well>()
}

pub fn simulation(catalog: Catalog) -> Simulation {
    Simulation::builder().plugin(catalog.build().unwrap()).threads(1).build().unwrap()
}

/// Each fault as it prints.
pub fn faults(catalog: Catalog) -> Vec<String> {
    catalog.build().unwrap_err().list().iter().map(ToString::to_string).collect()
}

/// The values of `count` entities of the config, in the order of spawning.
pub fn spawned<T: Fragment + Clone>(config: &str, count: usize) -> Vec<T> {
    let mut world = simulation(catalog().config_toml("it", config)).into_world();
    let entities = Spawn::of("it").seed(1).many(&mut world, count).unwrap();
    entities.iter().map(|&entity| world.get::<T>(entity).unwrap().clone()).collect()
}
