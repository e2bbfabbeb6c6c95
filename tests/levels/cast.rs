//! The grounds of these tests, each as a grid and as a mesh, and the agents that walk on them.

use std::sync::LazyLock;

use mass::prelude::*;
use mass_gameplay::glam::{ivec2, vec2, vec3};
use mass_gameplay::prelude::*;
use mass_gameplay::*;

pub const DT: f32 = 0.1;
pub const METHODS: [&str; 2] = ["path", "flow_field"];

pub fn quad([a, b, c, d]: [Vec3; 4]) -> [[Vec3; 3]; 2] {
    [[a, b, c], [a, c, d]]
}

pub fn corners([left, bottom, right, top]: [f32; 4]) -> [Vec2; 4] {
    [vec2(left, bottom), vec2(right, bottom), vec2(right, top), vec2(left, top)]
}

/// A rectangle whose z goes from one height to the other along x.
pub fn ramp(rectangle: [f32; 4], from: f32, to: f32) -> [[Vec3; 3]; 2] {
    let [a, b, c, d] = corners(rectangle);
    quad([a.extend(from), b.extend(to), c.extend(to), d.extend(from)])
}

pub fn bake(level: &LevelGeometry) -> NavMesh {
    NavMesh::bake(level, BakeSettings::default().voxel(0.15)).unwrap()
}

/// Ground of 40 by 30 m, a deck 4 m above its part from (20, 10) to (36, 20), a ramp up to that from
/// (8, 15), and a roof at 9 m that nothing leads to.
pub fn house() -> NavMesh {
    static MESH: LazyLock<NavMesh> = LazyLock::new(|| {
        let mut level = LevelGeometry::default();
        level.add(ramp([0.0, 0.0, 40.0, 30.0], 0.0, 0.0)).add(ramp(
            [20.0, 10.0, 36.0, 20.0],
            4.0,
            4.0,
        ));
        bake(level.add(ramp([8.0, 13.0, 20.0, 17.0], 0.0, 4.0)).add(ramp(
            [28.0, 12.0, 34.0, 18.0],
            9.0,
            9.0,
        )))
    });
    MESH.clone()
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Grid,
    Mesh,
}

pub fn every_way() -> impl Iterator<Item = (Kind, &'static str)> {
    [Kind::Grid, Kind::Mesh].into_iter().flat_map(|kind| METHODS.map(|method| (kind, method)))
}

pub fn walker(method: &str, more: &str) -> String {
    format!("movement.speed = 2\nsteering = true\nnavigation.method = '{method}'\n{more}")
}

/// A simulation on a flat field of 48 by 40 m, with the config `it`.
pub struct Field(pub Simulation, Vec<([f32; 4], VolumeId)>);

impl Field {
    pub fn new(kind: Kind, config: &str) -> Self {
        Self::with(kind, config, Simulation::builder().threads(1))
    }

    pub fn with(kind: Kind, config: &str, builder: SimulationBuilder) -> Self {
        static MESH: LazyLock<NavMesh> = LazyLock::new(|| {
            bake(LevelGeometry::default().add(ramp([0.0, 0.0, 48.0, 40.0], 0.0, 0.0)))
        });
        let builder = builder.plugin(Catalog::new().config_toml("it", config).build().unwrap());
        let builder = match kind {
            Kind::Grid => builder.subsystem(
                NavGrid::new(&GridMap::new(48, vec![Terrain::Ground; 48 * 40]).unwrap(), 1.0)
                    .unwrap(),
            ),
            Kind::Mesh => builder.subsystem(MESH.clone()),
        };
        Self(builder.build().unwrap(), Vec::new())
    }

    fn change(
        &mut self,
        rectangle: [f32; 4],
        cell: impl Fn(&mut NavGrid, glam::IVec2),
        mesh: impl FnOnce(&mut NavMesh) -> Option<VolumeId>,
    ) {
        let [left, bottom, right, top] = rectangle.map(|it| it as i32);
        match self.0.world_mut().subsystem_mut::<NavGrid>() {
            Some(grid) => {
                (left..right).for_each(|x| (bottom..top).for_each(|y| cell(grid, ivec2(x, y))))
            }
            None => self.1.extend(
                mesh(self.0.world_mut().subsystem_mut().unwrap()).map(|id| (rectangle, id)),
            ),
        }
    }

    pub fn block(&mut self, rectangle: [f32; 4]) {
        let volume = NavVolume::blocked(corners(rectangle), 0.0..=3.0);
        self.change(
            rectangle,
            |grid, cell| grid.set_walkable(cell, false).unwrap(),
            |mesh| Some(mesh.add_volume(volume).unwrap()),
        );
    }

    pub fn free(&mut self, rectangle: [f32; 4]) {
        let volume = self.1.iter().rfind(|it| it.0 == rectangle).map(|it| it.1);
        self.change(
            rectangle,
            |grid, cell| grid.set_walkable(cell, true).unwrap(),
            |mesh| mesh.remove_volume(volume?).and(None),
        );
    }

    pub fn area(&mut self, area: NavArea) -> AreaId {
        match self.0.world_mut().subsystem_mut::<NavGrid>() {
            Some(grid) => grid.add_area(area).unwrap(),
            None => self.0.world_mut().subsystem_mut::<NavMesh>().unwrap().add_area(area).unwrap(),
        }
    }

    pub fn paint(&mut self, rectangle: [f32; 4], area: NavArea) {
        let area = self.area(area);
        let volume = NavVolume::area(corners(rectangle), 0.0..=3.0, area);
        self.change(
            rectangle,
            |grid, cell| grid.set_area(cell, area).unwrap(),
            |mesh| Some(mesh.add_volume(volume).unwrap()),
        );
    }

    pub fn link(&mut self, link: NavLink) -> LinkId {
        match self.0.world_mut().subsystem_mut::<NavGrid>() {
            Some(grid) => grid.add_link(link).unwrap(),
            None => self.0.world_mut().subsystem_mut::<NavMesh>().unwrap().add_link(link).unwrap(),
        }
    }

    pub fn unlink(&mut self, link: LinkId) {
        let from_grid =
            self.0.world_mut().subsystem_mut::<NavGrid>().map(|grid| grid.remove_link(link));
        assert!(
            from_grid
                .unwrap_or_else(|| self
                    .0
                    .world_mut()
                    .subsystem_mut::<NavMesh>()
                    .unwrap()
                    .remove_link(link))
                .is_some()
        );
    }

    pub fn send(&mut self, [x, y]: [f32; 2], goal: [f32; 2]) -> Entity {
        send(&mut self.0, vec3(x, y, 0.0), NavGoal::to(goal.into()))
    }
}

pub fn on(mesh: NavMesh, catalog: Catalog) -> Simulation {
    Simulation::builder()
        .plugin(catalog.build().unwrap())
        .subsystem(mesh)
        .threads(1)
        .build()
        .unwrap()
}

pub fn send(sim: &mut Simulation, start: Vec3, goal: NavGoal) -> Entity {
    Spawn::of("it").with(Transform::at(start)).with(goal).one(sim.world_mut()).unwrap()
}

pub fn put(sim: &mut Simulation, config: &str, place: Vec3) -> Entity {
    Spawn::of(config).with(Transform::at(place)).one(sim.world_mut()).unwrap()
}

pub fn place(sim: &Simulation, agent: Entity) -> Vec3 {
    sim.world().get::<Transform>(agent).unwrap().position
}

pub fn status(sim: &Simulation, agent: Entity) -> NavStatus {
    sim.world().get::<NavGoal>(agent).unwrap().status()
}

pub fn run(sim: &mut Simulation, frames: usize) {
    (0..frames).for_each(|_| sim.tick(DT).unwrap());
}

/// Its places frame by frame, until it has arrived.
#[track_caller]
pub fn walk(sim: &mut Simulation, agent: Entity) -> Vec<Vec3> {
    let mut way = vec![place(sim, agent)];
    while status(sim, agent) != NavStatus::Arrived {
        run(sim, 1);
        way.push(place(sim, agent));
        assert!(way.len() < 900, "{:?} at {}", status(sim, agent), place(sim, agent));
    }
    way
}

pub fn length(way: &[Vec3]) -> f32 {
    way.windows(2).map(|it| it[0].truncate().distance(it[1].truncate())).sum()
}

pub fn is_in([left, bottom, right, top]: [f32; 4], point: &Vec3) -> bool {
    (left..right).contains(&point.x) && (bottom..top).contains(&point.y)
}
