//! The field: a hill in the north, a bridge over a road in the middle, and a rampart with a gateway in
//! the south. The armies start in the west and the east.

use mass::{BoxedError, Subsystem};
use mass_gameplay::prelude::*;
use mass_gameplay::{BakeSettings, LevelGeometry, NavArea, NavMesh};

use super::Side;

/// The heights of the bridge and the rampart, and half the rampart's thickness, in metres.
pub const DECK: f32 = 4.0;
const RAMPART: f32 = 3.0;

#[derive(Clone, Copy, PartialEq)]
pub enum Surface {
    Grass,
    Road,
    Stone,
}

/// The field grows with the armies.
#[derive(Subsystem, Clone, Copy)]
#[mass(thread_safe_read)]
pub struct Level {
    scale: f32,
}

impl Level {
    pub fn for_units(units: u32) -> Self {
        Self { scale: (units as f32 / 20_000.0).sqrt().max(0.3) }
    }

    /// A place on the plan, which is in the metres of a battle of 20,000.
    pub fn at(&self, x: f32, y: f32) -> Vec3 {
        Vec3::new(x, y, 0.0) * self.scale
    }

    /// The corner in the north-east; the field's middle is the origin.
    pub fn corner(&self) -> Vec3 {
        self.at(115.0, 150.0)
    }

    pub fn camp(&self, side: Side) -> Vec3 {
        let (row, file) = (f32::from(side.squad / 8), f32::from(side.squad % 8));
        self.at((56.0 + 36.0 * row) * [-1.0, 1.0][usize::from(side.player)], 36.0 * (file - 3.5))
    }

    pub fn camp_width(&self) -> f32 {
        36.0 * self.scale
    }

    pub fn hilltop(&self) -> Vec3 {
        self.at(0.0, 100.0).with_z(9.0 * self.scale)
    }

    /// The two posts of the gateway.
    pub fn gateway(&self) -> [Vec3; 2] {
        [self.at(0.0, -115.0), self.at(0.0, -100.0)]
    }

    /// Every face, with its corners anticlockwise.
    pub fn faces(&self) -> Vec<([Vec3; 4], Surface)> {
        let rectangle = |a: Vec3, b: Vec3| [a, b.with_y(a.y), b, a.with_y(b.y)];
        let (corner, [south, north]) = (self.corner(), self.gateway());
        let mut faces = vec![(rectangle(-corner, corner), Surface::Grass)];
        faces.push((
            rectangle(self.at(-6.0, -55.0), self.at(6.0, 62.0)).map(|it| it.with_z(0.02)),
            Surface::Road,
        ));
        let deck = rectangle(self.at(-10.0, -15.0), self.at(10.0, 15.0));
        faces.push((deck.map(|it| it.with_z(DECK)), Surface::Stone));

        // A top, and the sides from it down to a foot.
        let mut solid = |top: [Vec3; 4], foot: [Vec3; 4], surface| {
            faces.push((top, surface));
            faces.extend(
                [(0, 1), (1, 2), (2, 3), (3, 0)]
                    .map(|(a, b)| ([foot[a], foot[b], top[b], top[a]], surface)),
            );
        };
        let around = |middle: Vec3, reach| {
            rectangle(middle - self.at(reach, reach), middle + self.at(reach, reach))
        };
        solid(
            around(self.hilltop(), 9.0),
            around(self.hilltop().with_z(0.0), 32.0),
            Surface::Grass,
        );
        let ramps = [
            rectangle(self.at(-32.0, -15.0), self.at(-10.0, 15.0).with_z(DECK)),
            rectangle(self.at(10.0, -15.0).with_z(DECK), self.at(32.0, 15.0)),
        ];
        let ends = [(self.at(0.0, -150.0), south), (north, self.at(0.0, -62.0))];
        let ramparts = ends.map(|(a, b)| {
            rectangle(a - Vec3::X * RAMPART, b + Vec3::X * RAMPART).map(|it| it.with_z(RAMPART))
        });
        for top in ramps.into_iter().chain(ramparts) {
            solid(top, top.map(|it| it.with_z(0.0)), Surface::Stone);
        }
        faces
    }

    pub fn bake(&self) -> Result<NavMesh, BoxedError> {
        let mut geometry = LevelGeometry::default();
        for ([a, b, c, d], surface) in self.faces() {
            let triangles = [[a, b, c], [a, c, d]];
            if surface == Surface::Road {
                geometry.add_with_area(triangles, NavArea::new("road").cost(0.7))?;
            } else {
                geometry.add(triangles);
            }
        }
        Ok(NavMesh::bake(&geometry, BakeSettings::default().voxel(0.3))?)
    }
}
