//! A 3D level, baked, and the part of it in which a crowd without routes walks.

use anyhow::Result;
use mass::Random;
use mass_gameplay::glam::Vec3;
use mass_gameplay::{BakeSettings, LevelGeometry, NavMesh};

/// How many points are drawn to find the largest part.
const SAMPLES: usize = 400;

pub struct Level {
    pub mesh: NavMesh,
    /// A point of the largest part. Roofs and table tops are parts too.
    middle: Vec3,
    /// That part's square metres.
    pub area: f64,
}

impl Level {
    pub fn bake(geometry: &LevelGeometry) -> Result<Self> {
        let settings = BakeSettings::default().radius(0.3).height(1.8).step(0.5).slope(45.0);
        let (mesh, random) = (NavMesh::bake(geometry, settings)?, &mut Random::new(0));
        let points: Vec<Vec3> = (0..SAMPLES).filter_map(|_| mesh.random_point(random)).collect();
        let reached = |from: &Vec3| points.iter().filter(|&&to| mesh.connects(*from, to)).count();
        let middle = points.iter().step_by(10).copied().max_by_key(reached).unwrap_or_default();
        let mut level = Self { mesh, middle, area: 0.0 };
        let area = |corners: Vec<Vec3>| {
            let fan =
                corners.array_windows().map(|&[a, b]| (a - corners[0]).cross(b - corners[0]).z);
            f64::from(fan.sum::<f32>()) / 2.0
        };
        level.area = level
            .mesh
            .polygons()
            .map(|it| it.0)
            .filter(|it| level.reaches(middle, it))
            .map(area)
            .sum();
        Ok(level)
    }

    /// Whether a way leads from the place to a polygon.
    pub fn reaches(&self, place: Vec3, corners: &[Vec3]) -> bool {
        self.mesh.connects(place, corners.iter().sum::<Vec3>() / corners.len() as f32)
    }

    /// A point of the largest part.
    pub fn random_point(&self, random: &mut Random) -> Vec3 {
        let mut points = (0..10 * SAMPLES).filter_map(|_| self.mesh.random_point(random));
        points.find(|&point| self.mesh.connects(self.middle, point)).unwrap_or(self.middle)
    }
}
