//! Draws the field from above, with north to the right. The bridge lets those beneath it show through.

use std::io::Write;

use anyhow::{Context, Result};
use mass::prelude::*;
use mass_gameplay::prelude::*;
use mass_gameplay::{Halted, Radius, Velocity};
use tiny_skia::{FillRule, Paint, Path, PathBuilder, Pixmap};

use crate::game::level::{DECK, Level, Surface};
use crate::game::{COLOURS, Side};

const WIDTH: f32 = 2000.0;

pub fn draw(out: impl Write, level: &Level, world: &World) -> Result<()> {
    let (corner, scale) = (level.corner(), WIDTH / 2.0 / level.corner().y);
    let mut pixmap = Pixmap::new(WIDTH as u32, (2.0 * corner.x * scale) as u32)
        .context("the field has no size")?;
    let to_pixels =
        tiny_skia::Transform::from_row(0.0, scale, scale, 0.0, WIDTH / 2.0, corner.x * scale);
    let mut fill = |path: Option<Path>, colour: Vec3, alpha: f32| {
        let [red, green, blue, alpha] =
            colour.extend(alpha).to_array().map(|it| (255.0 * it) as u8);
        let mut paint = Paint::default();
        paint.set_color_rgba8(red, green, blue, alpha);
        path.inspect(|it| pixmap.fill_path(it, &paint, FillRule::Winding, to_pixels, None));
    };
    let polygon = |corners: [Vec3; 4]| {
        let mut path = PathBuilder::new();
        path.move_to(corners[0].x, corners[0].y);
        corners[1..].iter().for_each(|it| path.line_to(it.x, it.y));
        path.finish()
    };
    let colour_of =
        |side: &Side| Vec3::from_slice(&COLOURS[usize::from(side.player)]).map(f32::sqrt);

    let is_deck = |corners: &[Vec3; 4]| corners.iter().all(|it| it.z == DECK);
    for is_above in [false, true] {
        for ([a, b, c, d], surface) in
            level.faces().into_iter().filter(|it| is_deck(&it.0) == is_above)
        {
            let light = (c - a).cross(d - b).normalize_or(Vec3::Z).dot(Vec3::new(-0.5, -0.6, 0.9))
                + 0.02 * a.z.min(c.z);
            let colour = match surface {
                Surface::Grass => Vec3::new(0.16, 0.24, 0.14),
                Surface::Road => Vec3::new(0.42, 0.35, 0.24),
                Surface::Stone => Vec3::new(0.5, 0.5, 0.52),
            };
            fill(polygon([a, b, c, d]), colour * light, if is_above { 0.6 } else { 1.0 });
        }
        let units = world.query::<(&Transform, &Side, &Radius, &Velocity, Has<Halted>)>();
        for (at, side, radius, _, stunned) in
            units.iter().filter(|it| (it.0.position.z > DECK - 0.5) == is_above)
        {
            let colour = if stunned.get() { Vec3::new(1.0, 0.9, 0.2) } else { colour_of(side) };
            fill(PathBuilder::from_circle(at.position.x, at.position.y, radius.0), colour, 1.0);
        }
    }
    // What has a side and does not walk is the gate, and what has none is an arrow.
    for side in world.query::<&Side>().filtered::<Without<Velocity>>().iter() {
        let ([a, b], half) = (level.gateway(), Vec3::X * 0.6);
        fill(polygon([a - half, a + half, b + half, b - half]), colour_of(side), 1.0);
    }
    for arrow in world.query::<&Transform>().filtered::<Without<Side>>().iter() {
        let corners = [(0.6, 0.0), (0.0, 0.1), (-0.6, 0.0), (0.0, -0.1)];
        fill(
            polygon(corners.map(|(x, y)| arrow.moved(Vec3::new(x, y, 0.0)).position)),
            Vec3::ONE,
            1.0,
        );
    }

    let mut encoder = png::Encoder::new(out, pixmap.width(), pixmap.height());
    encoder.set_color(png::ColorType::Rgba);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(pixmap.data())?;
    Ok(writer.finish()?)
}
