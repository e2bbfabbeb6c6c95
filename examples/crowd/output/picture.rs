//! Draws the crowd: the whole map, and beside it two close-ups of busy places.
//!
//! The picture has a palette, which keeps a hundred thousand dots to a few hundred kilobytes.

use std::io::Write;

use mass_gameplay::glam::{Vec2, Vec3};

use crate::crowd::Sighting;
use crate::goals::DESTINATIONS;
use crate::ground::{Map, Terrain};

/// The most pixels that the whole map takes.
const MAP_SIZE: [f32; 2] = [2000.0, 1250.0];
const HEIGHT: usize = 1250;
const GUTTER: usize = 8;
const CLOSE_UP: usize = (HEIGHT - GUTTER) / 2;
/// The side of a close-up, in metres.
const CLOSE_UP_SPAN: f32 = 48.0;
/// The radius that an agent is drawn with, in metres.
const BODY: f32 = 0.24;

const BACKDROP: u8 = 0;
const STREET: u8 = 1;
const LAWN: u8 = 2;
const TREE: u8 = 3;
const WATER: u8 = 4;
const EAVES: u8 = 5;
const FRAME: u8 = 6;
const ROOFS: u8 = 7;
const SCENERY: [u32; 12] = [
    0x05070a, 0x0d1017, 0x10201a, 0x214232, 0x163a5c, 0x566072, 0xe8ecf2, 0x363d4b, 0x3e4555,
    0x2f3542, 0x464551, 0x40393f,
];
pub const DESTINATION_COLOURS: [u32; DESTINATIONS as usize] =
    [0xff5a5f, 0xffa033, 0xffe94d, 0x6fe85c, 0x2ee6d6, 0x55a4ff, 0xb78aff, 0xff85d0];
/// Each destination's colour comes in this many strengths, for soft edges.
const SHADES: u8 = 4;

/// `goals` holds the centre of each destination, in metres.
pub fn draw(
    out: impl Write,
    map: &Map,
    cell_size: f32,
    crowd: &[Sighting],
    goals: &[Vec3],
) -> Result<(), png::EncodingError> {
    let cells = Vec2::new(map.width() as f32, map.height() as f32);
    let pixels_per_cell = (MAP_SIZE[0] / cells.x).min(MAP_SIZE[1] / cells.y);
    let size = [cells.x, cells.y].map(|cells| ((cells * pixels_per_cell) as usize).max(1));
    let mut whole = View::new(size, Vec2::ZERO, pixels_per_cell / cell_size);
    whole.paint(map, cell_size, crowd);
    for (destination, goal) in (0..).zip(goals.iter().map(|it| it.truncate())) {
        for (radius, colour) in [(17.0, BACKDROP), (14.0, FRAME), (11.0, BACKDROP)] {
            whole.disc(whole.project(goal), radius, |_, _| colour);
        }
        whole.dot(whole.project(goal), 8.5, destination, 1.0);
    }

    let width = size[0] + GUTTER + CLOSE_UP;
    let mut pixels = vec![BACKDROP; width * HEIGHT];
    let extent = cells * cell_size;
    let span = CLOSE_UP_SPAN.min(extent.x.min(extent.y) / 2.0);
    for (index, corner) in busy_squares(crowd, extent, span).into_iter().enumerate() {
        let mut close_up = View::new([CLOSE_UP; 2], corner, CLOSE_UP as f32 / span);
        close_up.paint(map, cell_size, crowd);
        close_up.frame(corner, span);
        close_up.copy_to(&mut pixels, width, [size[0] + GUTTER, index * (CLOSE_UP + GUTTER)]);
        whole.frame(corner, span);
    }
    whole.copy_to(&mut pixels, width, [0, (HEIGHT - size[1]) / 2]);

    let mut encoder = png::Encoder::new(out, width as u32, HEIGHT as u32);
    encoder.set_color(png::ColorType::Indexed);
    encoder.set_palette(palette());
    encoder.set_filter(png::Filter::NoFilter);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(&pixels)?;
    writer.finish()
}

fn palette() -> Vec<u8> {
    let channels = |colour: u32| [16, 8, 0].map(|shift| (colour >> shift) as u8);
    let mut palette: Vec<u8> = SCENERY.into_iter().flat_map(channels).collect();
    for colour in DESTINATION_COLOURS {
        for shade in 1..=SHADES {
            let strength = f32::from(shade) / f32::from(SHADES);
            let pairs = channels(colour).into_iter().zip(channels(SCENERY[STREET as usize]));
            palette.extend(pairs.map(|(over, under)| {
                (f32::from(over) * strength + f32::from(under) * (1.0 - strength)) as u8
            }));
        }
    }
    palette
}

/// The corners of two squares where many agents walk, the upper one first.
fn busy_squares(crowd: &[Sighting], extent: Vec2, span: f32) -> Vec<Vec2> {
    let mut traffic = std::collections::BTreeMap::<_, f32>::new();
    for agent in crowd {
        let square = agent.position * (1.0 / span);
        *traffic.entry((square.y as u32, square.x as u32)).or_default() += agent.velocity.length();
    }
    let mut corners = Vec::new();
    for _ in 0..2 {
        let Some((&(row, column), _)) = traffic.iter().max_by(|a, b| a.1.total_cmp(b.1)) else {
            break;
        };
        traffic.retain(|&(y, x), _| {
            y.abs_diff(row).max(x.abs_diff(column)) as f32 * span > extent.y / 4.0
        });
        let inside = |square: u32, extent: f32| (square as f32 * span).min(extent - span);
        corners.push(Vec2::new(inside(column, extent.x), inside(row, extent.y)));
    }
    corners.sort_by(|a, b| a.y.total_cmp(&b.y));
    corners
}

/// A rectangle of the map, as palette indexes.
struct View {
    size: [usize; 2],
    /// The top left corner, in metres.
    corner: Vec2,
    pixels_per_metre: f32,
    pixels: Vec<u8>,
}

impl View {
    fn new(size: [usize; 2], corner: Vec2, pixels_per_metre: f32) -> Self {
        let pixels = vec![BACKDROP; size[0] * size[1]];
        Self { size, corner, pixels_per_metre, pixels }
    }

    fn project(&self, metres: Vec2) -> Vec2 {
        (metres - self.corner) * self.pixels_per_metre
    }

    fn paint(&mut self, map: &Map, cell_size: f32, crowd: &[Sighting]) {
        let pixel = 1.0 / (self.pixels_per_metre * cell_size);
        for (index, colour) in self.pixels.iter_mut().enumerate() {
            let (x, y) = ((index % self.size[0]) as f32, (index / self.size[0]) as f32);
            let at = self.corner * (1.0 / cell_size) + Vec2::new(x + 0.5, y + 0.5) * pixel;
            *colour = scenery(map, at, pixel.max(0.12));
        }
        // In a sparse crowd the dots are drawn larger than life, so that they can be seen.
        let smallest = if crowd.len() < 10_000 { 2.0 } else { 1.05 };
        let radius = (BODY * self.pixels_per_metre).clamp(smallest, 12.0);
        for agent in crowd {
            let centre = self.project(agent.position);
            if radius > 2.0 {
                for step in 1..=6 {
                    let behind = agent.velocity * (radius * 0.4 * step as f32);
                    self.dot(
                        centre - behind,
                        radius * (0.8 - 0.08 * step as f32),
                        agent.destination,
                        0.4,
                    );
                }
            }
            self.dot(centre, radius, agent.destination, 1.0);
        }
    }

    /// A soft-edged dot, which leaves stronger ones as they are.
    fn dot(&mut self, centre: Vec2, radius: f32, destination: u8, strength: f32) {
        let first = SCENERY.len() as u8;
        self.disc(centre, radius + 0.5, |under, inside| {
            let shade = (inside.min(1.0) * strength * f32::from(SHADES)).round() as u8;
            let present = under.checked_sub(first).map_or(0, |index| index % SHADES + 1);
            if shade > present { first + destination * SHADES + shade - 1 } else { under }
        });
    }

    /// `colour` gets each pixel's present colour, and how many pixels it lies inside the rim.
    fn disc(&mut self, centre: Vec2, radius: f32, colour: impl Fn(u8, f32) -> u8) {
        let span = |centre: f32, size: usize| {
            (centre - radius) as usize..((centre + radius + 1.0) as usize).min(size)
        };
        for y in span(centre.y, self.size[1]) {
            for x in span(centre.x, self.size[0]) {
                let inside = radius - (Vec2::new(x as f32 + 0.5, y as f32 + 0.5) - centre).length();
                if inside > 0.0 {
                    let pixel = &mut self.pixels[y * self.size[0] + x];
                    *pixel = colour(*pixel, inside);
                }
            }
        }
    }

    /// Outlines a square given in metres.
    fn frame(&mut self, corner: Vec2, span: f32) {
        let (low, side) = (self.project(corner), (span * self.pixels_per_metre).round() as usize);
        let (left, top) = (low.x as usize, low.y as usize);
        for y in top..(top + side).min(self.size[1]) {
            for x in left..(left + side).min(self.size[0]) {
                if (x - left).min(y - top).min(left + side - 1 - x).min(top + side - 1 - y) < 2 {
                    self.pixels[y * self.size[0] + x] = FRAME;
                }
            }
        }
    }

    fn copy_to(&self, pixels: &mut [u8], width: usize, [left, top]: [usize; 2]) {
        for (y, row) in self.pixels.chunks(self.size[0]).enumerate() {
            pixels[(top + y) * width + left..][..row.len()].copy_from_slice(row);
        }
    }
}

/// The colour at a point given in cells. Buildings get an outline that is `eaves` cells wide.
fn scenery(map: &Map, at: Vec2, eaves: f32) -> u8 {
    let terrain = |right, down| smoothed(map, at + Vec2::new(right, down));
    match terrain(0.0, 0.0) {
        None => BACKDROP,
        Some(Terrain::Street) => STREET,
        Some(Terrain::Lawn) => LAWN,
        Some(Terrain::Tree) => TREE,
        Some(Terrain::Water) => WATER,
        Some(Terrain::Building { roof }) => {
            let on_edge = [(-eaves, 0.0), (eaves, 0.0), (0.0, -eaves), (0.0, eaves)]
                .into_iter()
                .any(|(right, down)| terrain(right, down).is_some_and(Terrain::is_walkable));
            if on_edge { EAVES } else { ROOFS + roof % (SCENERY.len() as u8 - ROOFS) }
        }
    }
}

/// The terrain at a point, with the steps of a slanting wall cut to a slope. Walls only shrink, so
/// no agent is drawn inside one.
fn smoothed(map: &Map, at: Vec2) -> Option<Terrain> {
    let (column, row) = (at.x as i32, at.y as i32);
    let here = map.terrain(column, row)?;
    let (x, y) = (at.x - column as f32 - 0.5, at.y - row as f32 - 0.5);
    if here.is_walkable() {
        return Some(here);
    }
    let is_free = |right, down| map.is_walkable(column + right, row + down);
    for (right, down) in [(-1, -1), (1, -1), (-1, 1), (1, 1)] {
        let is_step = || {
            is_free(right, 0)
                && is_free(0, down)
                && !(is_free(right, -down) && is_free(-right, down))
        };
        if x * right as f32 + y * down as f32 > 0.0 && is_step() {
            return map.terrain(column + right, row);
        }
    }
    Some(here)
}
