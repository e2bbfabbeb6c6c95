//! The level: houses on both banks of a river that runs along x, and a bridge for every second street.

use std::f32::consts::PI;

use bevy::prelude::*;
use mass_bevy::prelude::*;

use crate::shapes::Shapes;

/// From one street to the next, in metres.
const PITCH: f32 = 32.0;

/// From the middle of the river to its banks, and to the first houses.
const BANK: f32 = 11.0;
const QUAY: f32 = 22.0;

const PAVING: Color = Color::srgb(0.66, 0.63, 0.58);
const STONE: Color = Color::srgb(0.8, 0.74, 0.64);
const WATER: Color = Color::srgb(0.2, 0.42, 0.52);
const GRASS: Color = Color::srgb(0.42, 0.54, 0.3);
const GLASS: Color = Color::srgb(0.2, 0.26, 0.33);

#[derive(Resource)]
pub struct Town {
    /// The blocks from the middle to each edge.
    blocks: i32,
}

impl Town {
    /// With about three square metres of street for each.
    pub fn for_people(count: u32) -> Self {
        Self { blocks: ((count as f32).sqrt() / PITCH).round().max(2.0) as i32 }
    }

    pub fn side(&self) -> f32 {
        2.0 * self.blocks as f32 * PITCH
    }

    /// Sixteen crossings, all over the town.
    pub fn squares(&self) -> Vec<Vec3> {
        let street = |share: f32| (share * self.blocks as f32).trunc() * PITCH;
        let row = |z: f32| {
            [-0.95, -0.35, 0.35, 0.95]
                .map(|x| vec3(street(x), 0.0, street(z) + (QUAY - 6.0).copysign(z)))
        };
        [-0.95, -0.35, 0.35, 0.95].into_iter().flat_map(row).collect()
    }
}

fn house(solid: &mut Shapes, trim: &mut Shapes, area: Rect, random: &mut Random) {
    let storeys = 2 + random.below(3);
    let eaves = 0.8 + 3.0 * storeys as f32;
    let plaster =
        Color::hsl(random.range(15.0..55.0), random.range(0.25..0.55), random.range(0.68..0.86));
    let tiles =
        Color::hsl(random.range(8.0..24.0), random.range(0.35..0.55), random.range(0.33..0.45));
    solid.walls(Shapes::corners(area, [0.0; 2]), Shapes::corners(area, [eaves; 2]), plaster);
    let ridge = area.inflate(-area.half_size().min_element());
    trim.walls(
        Shapes::corners(area.inflate(0.5), [eaves - 0.2; 2]),
        Shapes::corners(ridge, [eaves + 4.0; 2]),
        tiles,
    );
    let corners = Shapes::corners(area.inflate(0.04), [0.0; 2]);
    for (from, to) in (0..4).map(|nth| (corners[nth], corners[(nth + 1) % 4])) {
        let (count, half) = ((from.distance(to) / 2.8) as usize, (to - from).normalize() * 0.55);
        for nth in 0..count * storeys {
            let sill = from.lerp(to, ((nth % count) as f32 + 0.5) / count as f32)
                + Vec3::Y * (1.2 + 3.0 * (nth / count) as f32);
            trim.face(
                &[
                    sill - half,
                    sill + half,
                    sill + half + Vec3::Y * 1.5,
                    sill - half + Vec3::Y * 1.5,
                ],
                GLASS,
            );
        }
    }
}

fn bridge(solid: &mut Shapes, x: f32) {
    let (steps, half) = (16, BANK + 1.0);
    let along = |nth: i32| half * (2.0 * nth as f32 / steps as f32 - 1.0);
    for z in (0..steps).map(|nth| [along(nth), along(nth + 1)]) {
        let deck = z.map(|z| 2.4 * (0.5 * PI * z / half).cos());
        let arch = z.map(|z| 4.4 * (1.0 - (z / (BANK - 1.0)).powi(2)).max(0.0).sqrt() - 2.6);
        solid.block(Rect::new(x - 6.0, z[0], x + 6.0, z[1]), arch, deck, PAVING);
        for side in [x - 6.2, x + 6.2] {
            solid.block(
                Rect::new(side - 0.2, z[0], side + 0.2, z[1]),
                arch,
                deck.map(|it| it + 0.9),
                STONE,
            );
        }
    }
}

pub fn build(
    town: Res<Town>,
    mut commands: Commands,
    mut meshes: ResMut<Assets<Mesh>>,
    mut materials: ResMut<Assets<StandardMaterial>>,
) {
    let (mut solid, mut trim, mut random) = (Shapes::default(), Shapes::default(), Random::new(1));
    let (edge, far) = (town.side() / 2.0, 3000.0);
    trim.floor(Rect::new(-far, -BANK, far, BANK), -2.2, WATER);
    for bank in [-1.0, 1.0] {
        solid.block(
            Rect::new(-edge, BANK * bank, edge, (edge + QUAY - 6.0) * bank),
            [-2.6; 2],
            [0.0; 2],
            PAVING,
        );
        trim.block(
            Rect::new(-far, (BANK + 0.2) * bank, far, far * bank),
            [-2.6; 2],
            [-0.4; 2],
            GRASS,
        );
        for column in -town.blocks..town.blocks {
            let x = column as f32 * PITCH;
            let [from, to] =
                if column % 2 == 0 { [x + 6.4, x + PITCH] } else { [x, x + PITCH - 6.4] };
            solid.block(
                Rect::new(from, (BANK - 0.1) * bank, to, (BANK + 0.3) * bank),
                [-2.6; 2],
                [0.9; 2],
                STONE,
            );
            // The camera looks out from an open square.
            for row in i32::from(column == 0 && bank > 0.0)..town.blocks {
                let middle = vec2(x + PITCH / 2.0, (QUAY + 10.0 + row as f32 * PITCH) * bank);
                let size = vec2(random.range(12.0..19.0), random.range(12.0..19.0));
                if random.chance(0.88) {
                    house(&mut solid, &mut trim, Rect::from_center_size(middle, size), &mut random);
                }
            }
        }
    }
    (1 - town.blocks..town.blocks)
        .filter(|it| it % 2 == 0)
        .for_each(|it| bridge(&mut solid, it as f32 * PITCH));

    let material = MeshMaterial3d(materials.add(StandardMaterial {
        perceptual_roughness: 1.0,
        reflectance: 0.1,
        ..default()
    }));
    commands.spawn((Mesh3d(meshes.add(solid.mesh())), material.clone(), LevelMesh::default()));
    commands.spawn((Mesh3d(meshes.add(trim.mesh())), material));
}
