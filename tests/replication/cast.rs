//! The types and configs that the tests replicate.

use mass::prelude::*;
use mass_gameplay::prelude::*;
use serde::{Deserialize, Serialize};

#[derive(Fragment, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[mass(replicated)]
pub struct Health(pub u32);

#[derive(Tag)]
#[mass(replicated)]
pub struct Armed;

#[derive(Fragment, Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[mass(replicated)]
pub struct Label(pub String);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Order {
    Follow { leader: Entity },
    Wait(u64),
}

#[derive(Fragment, Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[mass(replicated)]
pub struct Orders(pub Vec<Order>);

/// It has not opted in.
#[derive(Fragment, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Secret(pub u32);

pub const PERSON: &str = "replication.send = ['Health', 'Armed', 'Label', 'Orders']
    assorted = { Health = 100, Secret = 1 }";

pub fn catalog() -> Catalog {
    Catalog::new().fragment::<Health>().fragment::<Secret>().tag::<Armed>()
}

/// The configs `person` and `cart`, whose `replication_lod` has those fields.
pub fn town(lod: &str) -> Catalog {
    catalog()
        .config_toml("person", &format!("{PERSON}\nreplication_lod = {{ {lod} }}"))
        .config_toml("cart", &format!("replication = true\nreplication_lod = {{ {lod} }}"))
}

pub fn builder(catalog: Catalog, mode: NetMode) -> SimulationBuilder {
    Simulation::builder().threads(1).mode(mode).plugin(catalog.build().unwrap())
}

pub fn simulation(catalog: Catalog, mode: NetMode) -> Simulation {
    builder(catalog, mode).build().unwrap()
}

pub fn spawn(world: &mut World, config: &str, x: f32, y: f32) -> Entity {
    Spawn::of(config).with(Transform::at(Vec3::new(x, y, 0.0))).one(world).unwrap()
}

pub fn position(world: &World, entity: Entity) -> Vec3 {
    world.get::<Transform>(entity).unwrap().position
}

pub fn shift(world: &mut World, entity: Entity, by: Vec3) {
    world.get_mut::<Transform>(entity).unwrap().position += by;
}

pub fn shift_all(world: &mut World, by: Vec3) {
    world.query_mut::<&mut Transform>().for_each(|it| it.position += by);
}
