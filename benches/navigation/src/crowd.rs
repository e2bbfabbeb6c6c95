//! A crowd with `movement`, `steering`, `avoidance` and `navigation`.

use anyhow::Result;
use harness::median;
use mass::prelude::*;
use mass_gameplay::prelude::*;
use mass_gameplay::{NavBudget, NavGoal, NavStatus};

use crate::milliseconds;

pub const DT: f32 = 1.0 / 30.0;

pub struct Crowd(pub Simulation);

pub struct Setting<'a> {
    pub method: &'a str,
    pub threads: usize,
    pub budget: Option<u32>,
}

impl Crowd {
    /// One agent for each start and goal, on the ground that `builder` has.
    pub fn new(
        builder: SimulationBuilder,
        trips: &[[Vec3; 2]],
        setting: &Setting<'_>,
    ) -> Result<Self> {
        let config = format!(
            "movement.radius = 0.3\nsteering = true\navoidance = true\nnavigation.method = '{}'",
            setting.method
        );
        let builder = builder.plugin(Catalog::new().config_toml("walker", &config).build()?);
        let builder = setting
            .budget
            .map(NavBudget::per_frame)
            .into_iter()
            .fold(builder, SimulationBuilder::subsystem);
        let mut sim = builder.threads(setting.threads).build()?;
        let places: Vec<Transform> = trips.iter().map(|it| Transform::at(it[0])).collect();
        for (agent, trip) in
            Spawn::of("walker").at(sim.world_mut(), &places)?.into_iter().zip(trips)
        {
            sim.world_mut().insert(agent, NavGoal::at(trip[1]))?;
        }
        Ok(Self(sim))
    }

    /// The milliseconds of each of so many frames.
    pub fn frames(&mut self, count: usize) -> Result<Vec<f64>> {
        (0..count).map(|_| milliseconds(|| Ok(self.0.tick(DT)?))).collect()
    }

    pub fn median_frame(&mut self, count: usize) -> Result<f64> {
        Ok(median(&mut self.frames(count)?))
    }

    /// How many are on their way and moving.
    pub fn walking(&self) -> usize {
        let all = self.0.world().query::<(&NavGoal, &mass_gameplay::MoveTarget)>();
        all.iter()
            .filter(|(goal, target)| goal.status() == NavStatus::Walking && target.is_moving())
            .count()
    }
}
