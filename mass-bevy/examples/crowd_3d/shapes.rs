//! A mesh of flat, coloured faces.

use bevy::asset::RenderAssetUsages;
use bevy::mesh::PrimitiveTopology;
use bevy::prelude::*;

#[derive(Default)]
pub struct Shapes {
    positions: Vec<Vec3>,
    colours: Vec<[f32; 4]>,
}

impl Shapes {
    /// A convex face, whose corners go anticlockwise.
    pub fn face(&mut self, corners: &[Vec3], colour: Color) {
        self.positions.extend(corners[1..].windows(2).flat_map(|it| [corners[0], it[0], it[1]]));
        self.colours.resize(self.positions.len(), colour.to_linear().to_f32_array());
    }

    /// The corners of a rectangle of x and z, anticlockwise from above, with a height for its low z and its high z.
    pub fn corners(area: Rect, [far, near]: [f32; 2]) -> [Vec3; 4] {
        let Rect { min, max } = area;
        [
            vec3(min.x, near, max.y),
            vec3(max.x, near, max.y),
            vec3(max.x, far, min.y),
            vec3(min.x, far, min.y),
        ]
    }

    pub fn floor(&mut self, area: Rect, height: f32, colour: Color) {
        self.face(&Self::corners(area, [height; 2]), colour);
    }

    /// The walls between two sets of corners.
    pub fn walls(&mut self, low: [Vec3; 4], high: [Vec3; 4], colour: Color) {
        for (a, b) in [(0, 1), (1, 2), (2, 3), (3, 0)] {
            self.face(&[low[a], low[b], high[b], high[a]], colour);
        }
    }

    /// A box that may slope along z.
    pub fn block(&mut self, area: Rect, low: [f32; 2], high: [f32; 2], colour: Color) {
        self.walls(Self::corners(area, low), Self::corners(area, high), colour);
        self.face(&Self::corners(area, high), colour);
    }

    pub fn mesh(self) -> Mesh {
        Mesh::new(PrimitiveTopology::TriangleList, RenderAssetUsages::default())
            .with_inserted_attribute(Mesh::ATTRIBUTE_POSITION, self.positions)
            .with_inserted_attribute(Mesh::ATTRIBUTE_COLOR, self.colours)
            .with_computed_flat_normals()
    }
}
