//! The crowd in Mass, from the built-in traits at their defaults.

use anyhow::{Context, Result};
use mass::prelude::*;
use mass_gameplay::prelude::*;
use mass_gameplay::{Frustum, MoveTarget, PreferredSpeed, Viewer, Viewers};

use crate::{DT, THREADS, scene};

const WALKER: &str = "movement = true\nsteering = true\navoidance = true";

const TANK: &str = "parent = 'walker'\nmovement.radius = 2\navoidance.weight = 20";

const WITH_LOD: &str = "parent = 'walker'
simulation_lod = true
visual_lod.preset = 'crowd'
representation.meshes = [{ name = 'body' }]";

/// People at 0.5 to the square metre who cross a square, on two threads.
pub struct Crowd {
    sim: Simulation,
    /// Where the viewer is, if there is LOD.
    camera: Option<Vec3>,
}

impl Crowd {
    /// Everyone steers, avoids and moves in every frame.
    pub fn new(count: usize) -> Result<Self> {
        Self::of("walker", count)
    }

    /// With simulation and visual LOD and instances, and a viewer who walks on from the middle.
    pub fn with_lod(count: usize) -> Result<Self> {
        let middle = Vec2::splat(scene::side(count) / 2.0);
        Ok(Self { camera: Some(middle.extend(1.7)), ..Self::of("with_lod", count)? })
    }

    /// Puts a body ten times as wide and twenty times as heavy in the middle.
    pub(crate) fn with_tank(count: usize) -> Result<Self> {
        let mut crowd = Self::new(count)?;
        let middle = Transform::at(Vec2::splat(scene::side(count) / 2.0).extend(0.0));
        Spawn::of("tank").with(middle).one(crowd.sim.world_mut())?;
        Ok(crowd)
    }

    fn of(config: &str, count: usize) -> Result<Self> {
        let mut catalog = Catalog::new().config_toml("walker", WALKER).config_toml("tank", TANK);
        if config != "walker" {
            catalog = catalog.config_toml(config, WITH_LOD);
        }
        let mut sim = Simulation::builder().plugin(catalog.build()?).threads(THREADS).build()?;
        let (world, people) = (sim.world_mut(), scene::people(count));
        let places: Vec<_> = people.iter().map(|it| Transform::at(it.start.extend(0.0))).collect();
        for (entity, person) in Spawn::of(config).at(world, &places)?.into_iter().zip(people) {
            world.insert(entity, (MoveTarget::to(person.goal), PreferredSpeed(person.speed)))?;
        }
        Ok(Self { sim, camera: None })
    }

    /// One frame of 1/30 s.
    pub fn tick(&mut self) -> Result<()> {
        if let Some(camera) = &mut self.camera {
            camera.x += 1.4 * DT;
            let viewer = Viewer::at(*camera).seeing(Frustum::new(Vec3::X, 90.0, 60.0)?);
            self.sim
                .world_mut()
                .subsystem_mut::<Viewers>()
                .context("no viewers")?
                .set(0, viewer)?;
        }
        Ok(self.sim.tick(DT)?)
    }

    pub(crate) fn positions(&self) -> Vec<Vec2> {
        self.sim.world().query::<&Transform>().iter().map(|it| it.position.truncate()).collect()
    }
}
