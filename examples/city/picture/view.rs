//! A rectangle of pixels that is drawn on in metres.

use mass_gameplay::prelude::Vec2;
use tiny_skia::{
    Color, FillRule, LineJoin, Paint, Path, PathBuilder, Pixmap, Stroke, StrokeDash, Transform,
};

pub type Colour = [u8; 3];

pub struct View {
    pub pixels: Pixmap,
    centre: Vec2,
    /// Pixels to a metre.
    pub scale: f32,
}

fn paint([red, green, blue]: Colour) -> Paint<'static> {
    let mut paint = Paint::default();
    paint.set_color_rgba8(red, green, blue, 255);
    paint
}

impl View {
    pub fn new(width: u32, height: u32, centre: Vec2, scale: f32, ground: Colour) -> Self {
        let mut pixels = Pixmap::new(width, height).expect("the picture has a fixed size");
        pixels.fill(Color::from_rgba8(ground[0], ground[1], ground[2], 255));
        Self { pixels, centre, scale }
    }

    fn size(&self) -> Vec2 {
        Vec2::new(self.pixels.width() as f32, self.pixels.height() as f32)
    }

    /// From the centre to the top right corner, in metres.
    pub fn half(&self) -> Vec2 {
        self.size() / (2.0 * self.scale)
    }

    /// North is up.
    fn pixel(&self, point: Vec2) -> Vec2 {
        self.size() / 2.0 + (point - self.centre) * Vec2::new(self.scale, -self.scale)
    }

    /// `None` if it is empty or well out of sight.
    fn path(&self, points: impl IntoIterator<Item = Vec2>, closed: bool) -> Option<Path> {
        let mut path = PathBuilder::new();
        for Vec2 { x, y } in points.into_iter().map(|point| self.pixel(point)) {
            if path.is_empty() { path.move_to(x, y) } else { path.line_to(x, y) }
        }
        if closed {
            path.close();
        }
        let (margin, size) = (10.0 * self.scale, self.size());
        path.finish().filter(|path| {
            let it = path.bounds();
            it.right() > -margin
                && it.bottom() > -margin
                && it.left() < size.x + margin
                && it.top() < size.y + margin
        })
    }

    fn fill_path(&mut self, path: &Path, colour: Colour) {
        self.pixels.fill_path(path, &paint(colour), FillRule::Winding, Transform::identity(), None);
    }

    pub fn fill(&mut self, corners: impl IntoIterator<Item = Vec2>, colour: Colour) {
        if let Some(path) = self.path(corners, true) {
            self.fill_path(&path, colour);
        }
    }

    /// `dashes` are the metres of a dash and of a gap.
    pub fn line(
        &mut self,
        points: impl IntoIterator<Item = Vec2>,
        width: f32,
        dashes: Option<[f32; 2]>,
        colour: Colour,
    ) {
        let dash =
            dashes.and_then(|it| StrokeDash::new(it.map(|it| it * self.scale).to_vec(), 0.0));
        let stroke = Stroke {
            width: width * self.scale,
            line_join: LineJoin::Round,
            dash,
            ..Stroke::default()
        };
        if let Some(path) = self.path(points, false) {
            self.pixels.stroke_path(&path, &paint(colour), &stroke, Transform::identity(), None);
        }
    }

    pub fn disc(&mut self, centre: Vec2, radius: f32, colour: Colour) {
        let Vec2 { x, y } = self.pixel(centre);
        if let Some(path) = PathBuilder::from_circle(x, y, radius * self.scale) {
            self.fill_path(&path, colour);
        }
    }

    pub fn rectangle(&mut self, centre: Vec2, forward: Vec2, size: Vec2, colour: Colour) {
        self.fill(corners(size / 2.0).map(|corner| centre + forward.rotate(corner)), colour);
    }
}

/// Of an upright rectangle round the origin.
pub fn corners(half: Vec2) -> [Vec2; 4] {
    [Vec2::ONE, Vec2::ONE.perp(), Vec2::NEG_ONE, Vec2::NEG_ONE.perp()].map(|sign| half * sign)
}
