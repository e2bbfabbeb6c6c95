//! Pixels, drawn on in the world's metres.

use mass_gameplay::prelude::*;

pub const WIDTH: usize = 1100;
pub const HEIGHT: usize = 800;
const PIXELS_PER_METRE: f32 = 8.0;
/// The ground is a chessboard of squares this many metres wide, which shows the camera's motion.
const SQUARE: f32 = 10.0;

pub struct Canvas {
    pixels: Vec<u32>,
    /// The point of the world in the top left corner.
    corner: Vec2,
}

impl Canvas {
    pub fn new() -> Self {
        Self { pixels: vec![0; WIDTH * HEIGHT], corner: Vec2::ZERO }
    }

    pub fn pixels(&self) -> &[u32] {
        &self.pixels
    }

    /// Starts a picture with the ground round that point.
    pub fn begin(&mut self, centre: Vec2) {
        self.corner = centre + Vec2::new(-(WIDTH as f32), HEIGHT as f32) / (2.0 * PIXELS_PER_METRE);
        let square =
            |edge: f32, pixels: f32| ((edge + pixels / PIXELS_PER_METRE) / SQUARE).floor() as i32;
        let columns: Vec<_> = (0..WIDTH).map(|x| square(self.corner.x, x as f32)).collect();
        for (y, pixels) in self.pixels.chunks_mut(WIDTH).enumerate() {
            let row = square(self.corner.y, -(y as f32));
            for (pixel, column) in pixels.iter_mut().zip(&columns) {
                *pixel = if (row + column) & 1 == 0 { 0x14_171c } else { 0x19_1d24 };
            }
        }
    }

    pub fn disc(&mut self, centre: Vec2, radius: f32, colour: u32) {
        let centre = (centre - self.corner) * Vec2::new(1.0, -1.0) * PIXELS_PER_METRE;
        let radius = radius * PIXELS_PER_METRE;
        let span =
            |at: f32, end: usize| (at - radius) as usize..end.min((at + radius + 1.0) as usize);
        for y in span(centre.y, HEIGHT) {
            for x in span(centre.x, WIDTH) {
                if centre.distance(Vec2::new(x as f32, y as f32)) <= radius {
                    self.pixels[y * WIDTH + x] = colour;
                }
            }
        }
    }

    /// A line with round ends.
    pub fn stroke(&mut self, from: Vec2, to: Vec2, radius: f32, colour: u32) {
        let steps = (from.distance(to) * PIXELS_PER_METRE).ceil().max(1.0);
        for step in 0..=steps as u32 {
            self.disc(from.lerp(to, step as f32 / steps), radius, colour);
        }
    }
}
