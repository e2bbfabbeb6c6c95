//! A simulation of people among walls, and the counts that every scene shares.

use anyhow::{Result, ensure};
use mass::prelude::*;
use mass_gameplay::prelude::*;
use mass_gameplay::{MoveTarget, PreferredSpeed, Radius, WallEdge, Walls};

/// The seconds of a frame.
pub const DT: f32 = 1.0 / 30.0;

/// What one run of a scene starts from.
#[derive(Clone, Copy)]
pub struct Setup<'a> {
    pub seed: u64,
    /// Lines of a config that override the default parameters.
    pub settings: &'a str,
}

pub struct Person {
    pub entity: Entity,
    pub start: Vec2,
    pub at: Vec2,
    pub speed: f32,
    pub radius: f32,
}

pub struct Stage {
    pub sim: Simulation,
    /// Those who have not left.
    pub people: Vec<Person>,
    pub wall_crossings: usize,
    random: Random,
}

/// People a second over the middle 80% of them, from the times at which they passed, in order.
pub fn flow(times: &[f32]) -> f32 {
    let (first, last) = (times.len() / 10, times.len() - times.len() / 10);
    (last - first) as f32 / (times[last] - times[first])
}

impl Stage {
    /// Each wall is a line through its points.
    pub fn new(setup: Setup, walls: &[Vec<Vec2>]) -> Result<Self> {
        let content = Catalog::new()
            .config_toml("default", "movement = true\nsteering = true\navoidance = true")
            .config_toml("person", &format!("parent = 'default'\n{}", setup.settings))
            .config_toml("ghost", "obstacle = true")
            .build()?;
        let mut all = Walls::default();
        for ends in walls.iter().flat_map(|line| line.windows(2)) {
            all.add_edge(WallEdge::new(ends[0], ends[1]));
        }
        let sim = Simulation::builder().plugin(content).subsystem(all).threads(1).build()?;
        Ok(Self { sim, people: Vec::new(), wall_crossings: 0, random: Random::new(setup.seed) })
    }

    pub fn add(&mut self, at: Vec2) -> Result<Entity> {
        let world = self.sim.world_mut();
        let spawn = Spawn::of("person").seed(self.random.u64());
        let entity = spawn.with(Transform::at(at.extend(0.0))).one(world)?;
        let (speed, radius) = (self.get::<PreferredSpeed>(entity).0, self.get::<Radius>(entity).0);
        self.people.push(Person { entity, start: at, at, speed, radius });
        Ok(entity)
    }

    /// Puts people at random into a box, clear of its sides and of each other.
    pub fn scatter(&mut self, count: usize, min: Vec2, max: Vec2) -> Result<()> {
        let radius = Radius::default().0;
        let (min, max, wanted) = (min + radius, max - radius, self.people.len() + count);
        for _ in 0..1000 * count {
            let at = Vec2::new(self.random.range(min.x..max.x), self.random.range(min.y..max.y));
            if self.people.len() == wanted {
                break;
            } else if self.people.iter().all(|other| other.at.distance(at) >= 2.0 * radius) {
                self.add(at)?;
            }
        }
        ensure!(self.people.len() == wanted, "{count} people do not fit between {min} and {max}");
        Ok(())
    }

    /// Makes everyone so many times as fast.
    pub fn hurry(&mut self, pace: f32) {
        for nth in 0..self.people.len() {
            self.people[nth].speed *= pace;
            self.set(self.people[nth].entity, PreferredSpeed(self.people[nth].speed));
        }
    }

    pub fn get<T: Fragment + Copy>(&self, entity: Entity) -> T {
        *self.sim.world().get(entity).expect("everyone on the stage has the movement fragments")
    }

    pub fn set<T: Fragment>(&mut self, entity: Entity, value: T) {
        let fragment = self.sim.world_mut().get_mut(entity);
        *fragment.expect("everyone on the stage has the movement fragments") = value;
    }

    pub fn seconds(&self) -> f32 {
        self.sim.world().time().elapsed() as f32
    }

    /// Sends everyone towards a point of their way, or with `None` off the stage, and runs a frame.
    pub fn lead(&mut self, mut way: impl FnMut(&Person) -> Option<Vec2>) -> Result<()> {
        for person in std::mem::take(&mut self.people) {
            if let Some(point) = way(&person) {
                self.set(person.entity, MoveTarget::via(point, 100.0));
                self.people.push(person);
            } else {
                self.sim.world_mut().despawn(person.entity)?;
            }
        }
        self.tick()
    }

    pub fn tick(&mut self) -> Result<()> {
        self.sim.tick(DT)?;
        let world = self.sim.world();
        let walls = world.subsystem::<Walls>().map_or(&[][..], Walls::edges);
        for person in &mut self.people {
            let at = world
                .get::<Transform>(person.entity)
                .map_or(Vec2::NAN, |it| it.position.truncate());
            ensure!(at.is_finite(), "{:?} is nowhere", person.entity);
            self.wall_crossings += walls.iter().filter(|it| it.is_crossed(person.at, at)).count();
            person.at = at;
        }
        Ok(())
    }

    /// Whether anyone overlaps the person by more than a fifth of a radius.
    pub fn is_overlapped(&self, person: &Person) -> bool {
        self.people.iter().any(|other| {
            let least = other.radius + 0.8 * person.radius;
            other.at.distance_squared(person.at) < least * least && other.entity != person.entity
        })
    }
}
