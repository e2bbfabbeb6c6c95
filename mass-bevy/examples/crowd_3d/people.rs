//! The simulation: people who walk from one square of the town to another.

use bevy::prelude::*;
use mass_bevy::prelude::*;
use mass_gameplay::{BakeSettings, CustomData, GoalReached, NavGoal, NavMesh};

use crate::Flags;
use crate::town::Town;

const PERSON: &str = r#"
movement.radius = 0.25
steering = true
avoidance = true
navigation.method = "flow_field"
assorted.CustomData = true
animation.clips = [
    { name = "idle", length = 3, from_speed = 0 },
    { name = "walk", length = 1, from_speed = 0.2, made_for_speed = 1.3 },
    { name = "wave", length = 2 },
]

[visual_lod]
seen_distances = [0, 20, 20, 4000]
# Those just out of view still cast their shadows into it.
distances = [0, 0, 0, 15]
frustum_margin = 8
max_counts.high = 100
off_interval = 0

[representation]
high_detail = "person"
meshes = [{ name = "person" }]
"#;

const PLAYER: &str = r#"
obstacle.radius = 0.8
sync_transform.direction = "to_entity"
sync_velocity.direction = "to_entity"
"#;

#[derive(Subsystem)]
#[mass(thread_safe_read)]
struct Squares(Vec<MassVec3>);

impl Squares {
    fn any(&self, random: &mut Random) -> NavGoal {
        NavGoal::at(self.0[random.below(self.0.len())]).within(random.range(4.0..30.0))
    }
}

#[processor(on = GoalReached)]
fn walk_on(goal: &mut NavGoal, squares: &Squares, mut random: Random) {
    *goal = squares.any(&mut random);
}

pub fn simulation() -> Result<SimulationBuilder> {
    let content =
        Catalog::new().config_toml("person", PERSON).config_toml("player", PLAYER).build()?;
    Ok(Simulation::builder().plugin(content).add::<walk_on>())
}

pub fn populate(mut mass: Mass, level: LevelMeshes, town: Res<Town>, flags: Res<Flags>) -> Result {
    let mesh = NavMesh::bake(&level.geometry()?, BakeSettings::default().voxel(0.3))?;
    let (squares, mut random) =
        (Squares(town.squares().iter().map(Vec3::to_mass).collect()), Random::new(1));
    // The mesh also has ground inside the houses.
    let points = std::iter::from_fn(|| mesh.random_point(&mut random))
        .filter(|&it| mesh.connects(it, squares.0[0]));
    let places: Vec<_> = points.take(flags.agents as usize).map(MassTransform::at).collect();
    for person in MassSpawn::of("person").at(&mut mass, &places)? {
        let colour =
            Color::hsl(random.range(0.0..360.0), random.range(0.15..0.75), random.range(0.3..0.75));
        mass.insert(
            person,
            (squares.any(&mut random), CustomData(colour.to_linear().to_f32_array())),
        )?;
    }
    mass.insert_subsystem(mesh);
    mass.insert_subsystem(squares);
    Ok((0..flags.skip).try_for_each(|_| mass.simulation().tick(1.0 / 30.0))?)
}
