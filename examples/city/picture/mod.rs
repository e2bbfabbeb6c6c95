//! The picture: the whole network, and two junctions up close.

mod ground;
mod view;

use std::io::Write;

use anyhow::{Context, Result};
use mass_gameplay::TrafficLights;
use mass_gameplay::prelude::*;
use tiny_skia::{Color, Pixmap, PixmapPaint};

use crate::city::{City, Kind, Sighting};
use ground::{CLOSE, GROUND};
use view::{Colour, View, corners};

/// In pixels.
const WHOLE: (u32, u32) = (1400, 1130);
const DETAIL: (u32, u32) = (680, 560);
const GUTTER: u32 = 10;

/// Pixels to a metre.
const DETAIL_SCALE: f32 = 7.0;

const INK: Colour = [28, 32, 44];

fn draw_one(view: &mut View, it: &Sighting) {
    let (close, pixel) = (view.scale >= CLOSE, view.scale.recip());
    let Sighting { position, forward, size, colour, .. } = *it;
    match it.kind {
        Kind::Pedestrian if close => {
            view.disc(position, 0.52, [255; 3]);
            view.disc(position, 0.38, colour);
        }
        Kind::Pedestrian => view.disc(position, (1.3 * pixel).min(2.0), colour),
        Kind::Parked if !close => view.rectangle(position, forward, size, colour),
        _ if !close => {
            let least = (Vec2::new(4.0, 2.4) * pixel).min(2.0 * size);
            view.rectangle(position, forward, size.max(least), colour);
        }
        kind => {
            if kind == Kind::Trailer {
                view.line([position, position + forward * (size.x / 2.0 + 2.3)], 0.3, None, INK);
            }
            view.rectangle(position, forward, size, INK);
            view.rectangle(position, forward, size - 0.2, colour);
            for (place, length) in
                [(0.18, 0.7), (-0.32, 0.4)].into_iter().filter(|_| kind != Kind::Trailer)
            {
                let window = Vec2::new(length, size.y - 0.5);
                view.rectangle(
                    position + forward * (place * size.x),
                    forward,
                    window,
                    [44, 56, 76],
                );
            }
        }
    }
}

fn scene(mut view: View, city: &City, blocks: &[[Vec2; 2]], all: &[Sighting]) -> View {
    let dark = TrafficLights::default();
    ground::draw_blocks(&mut view, city.graph(), blocks);
    ground::draw_streets(
        &mut view,
        city.graph(),
        city.simulation.world().subsystem().unwrap_or(&dark),
    );
    all.iter().rev().for_each(|it| draw_one(&mut view, it));
    view
}

/// The viewer's place, and the junction away from it that has most going on.
fn spots(city: &City, all: &[Sighting]) -> [Vec2; 2] {
    let graph = city.graph();
    let lights = graph.light_programs().iter().map(|program| program.position);
    let others = graph.areas().iter().filter_map(|area| area.outline.first().copied());
    let places = lights.chain(others.filter(|_| graph.light_programs().len() < 2));
    let bustle = |place: &Vec2| {
        all.iter()
            .filter(|it| it.kind != Kind::Parked && it.position.distance(*place) < 40.0)
            .count()
    };
    let busiest = places.filter(|it| it.distance(city.viewer) > 100.0).take(300).max_by_key(bustle);
    [city.viewer, busiest.or(all.first().map(|it| it.position)).unwrap_or(city.viewer)]
}

pub fn draw(out: impl Write, city: &City, blocks: &[[Vec2; 2]], all: &[Sighting]) -> Result<()> {
    let points = city.graph().lanes().flat_map(|(_, lane)| lane.shape()).map(Vec3::truncate);
    let (low, high) =
        points.fold((city.viewer, city.viewer), |(low, high), it| (low.min(it), high.max(it)));
    let scale = (Vec2::new(WHOLE.0 as f32, WHOLE.1 as f32) / (high - low + 40.0)).min_element();
    let mut whole =
        scene(View::new(WHOLE.0, WHOLE.1, low.midpoint(high), scale, GROUND), city, blocks, all);

    let (width, height) = (WHOLE.0 + GUTTER + DETAIL.0, WHOLE.1);
    let mut picture = Pixmap::new(width, height).context("the picture has no size")?;
    picture.fill(Color::WHITE);
    let mut paste = |x: u32, y: u32, view: &View| {
        let (paint, unmoved) = (PixmapPaint::default(), tiny_skia::Transform::identity());
        picture.draw_pixmap(x as i32, y as i32, view.pixels.as_ref(), &paint, unmoved, None);
    };
    for (row, spot) in (0..).zip(spots(city, all)) {
        let detail =
            scene(View::new(DETAIL.0, DETAIL.1, spot, DETAIL_SCALE, GROUND), city, blocks, all);
        paste(WHOLE.0 + GUTTER, row * (DETAIL.1 + GUTTER), &detail);
        let frame = corners(detail.half()).into_iter().cycle().take(6).map(|corner| spot + corner);
        whole.line(frame, 2.0 / scale, None, [20, 90, 200]);
    }
    paste(0, 0, &whole);

    let mut encoder = png::Encoder::new(out, width, height);
    encoder.set_color(png::ColorType::Rgb);
    let colours: Vec<_> =
        picture.data().as_chunks().0.iter().flat_map(|&[r, g, b, _]| [r, g, b]).collect();
    let mut writer = encoder.write_header()?;
    writer.write_image_data(&colours)?;
    Ok(writer.finish()?)
}
