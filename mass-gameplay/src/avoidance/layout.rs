//! Where the bodies of a frame are, and the cells that they are sorted by.
//!
//! Each class of size has cells of its own, so that one large body does not widen every search.

use std::sync::Mutex;

use glam::{Vec2, Vec3};
use mass::Threads;

use super::pair::{SIGHT, at_least, at_most};
use crate::floors::FLOOR_HEIGHT;
use crate::spatial::Cells;
use crate::{Radius, Transform};

/// The largest radius of each class. Agents walk along the bodies of all but the first.
const RADII: [f32; 4] = [0.5, 2.0, 8.0, MOST];

/// A body is ignored past so many metres, or metres a second. No term can overflow then.
const MOST: f32 = 1e8;
const FASTEST: f32 = 1e5;

/// The bodies of one class.
#[derive(Clone, Copy)]
struct Extent {
    count: usize,
    min: Vec3,
    max: Vec3,
    widest: f32,
    sight: f32,
    has_weights: bool,
}

impl Extent {
    const EMPTY: Self = Self {
        count: 0,
        min: Vec3::MAX,
        max: Vec3::MIN,
        widest: 0.0,
        sight: 0.0,
        has_weights: false,
    };

    #[inline(always)]
    fn with(self, other: Self) -> Self {
        let each = |a: Vec3, b: Vec3, pick: fn(f32, f32) -> f32| {
            Vec3::new(pick(a.x, b.x), pick(a.y, b.y), pick(a.z, b.z))
        };
        Self {
            count: self.count + other.count,
            min: each(self.min, other.min, at_most),
            max: each(self.max, other.max, at_least),
            widest: at_least(self.widest, other.widest),
            sight: at_least(self.sight, other.sight),
            has_weights: self.has_weights | other.has_weights,
        }
    }
}

#[derive(Clone, Copy, Default)]
pub(super) struct SizeClass {
    pub cells: Cells,
    /// The key of its first bucket.
    pub first_key: u32,
    /// The box that its bodies cover.
    pub low: Vec2,
    pub high: Vec2,
    pub widest: f32,
    pub is_large: bool,
    /// Whether any of its bodies has another weight than 1.
    pub has_weights: bool,
}

#[derive(Default)]
pub(super) struct Layout {
    classes: [Option<SizeClass>; RADII.len()],
    /// The number of buckets. It is also the key of the bodies that are ignored.
    pub keys: u32,
    /// The most buckets that so many bodies could need.
    pub most_keys: usize,
    /// Whether some bodies are on different floors.
    pub is_uneven: bool,
}

#[inline(always)]
fn class_of(place: Vec3, radius: f32) -> usize {
    let is_sound = (place.abs().element_sum() < MOST) & (radius > -MOST);
    if is_sound & (radius <= RADII[0]) {
        return 0;
    }
    RADII.iter().position(|&most| is_sound && radius <= most).unwrap_or(RADII.len())
}

impl Layout {
    /// For chunks of bodies, each with how far they see and whether they have another weight than 1.
    pub fn of<'a>(
        chunks: impl Iterator<Item = (&'a [Transform], &'a [Radius], f32, bool)> + Send,
        threads: Threads<'_>,
    ) -> Self {
        let all = Mutex::new([Extent::EMPTY; RADII.len()]);
        threads.for_each(chunks, |(transforms, radii, sight, has_weights)| {
            let (mut small, mut own) = (Extent::EMPTY, [Extent::EMPTY; RADII.len() + 1]);
            for (transform, &Radius(widest)) in transforms.iter().zip(radii) {
                let place = transform.position;
                let body = Extent { count: 1, min: place, max: place, widest, sight, has_weights };
                match class_of(place, widest) {
                    0 => small = small.with(body),
                    class => own[class] = own[class].with(body),
                }
            }
            own[0] = small;
            let mut all = all.lock().expect("nothing panics under the lock");
            all.iter_mut().zip(own).for_each(|(all, own)| *all = all.with(own));
        });
        Self::of_extents(all.into_inner().expect("nothing panics under the lock"))
    }

    fn of_extents(extents: [Extent; RADII.len()]) -> Self {
        let whole = extents.into_iter().fold(Extent::EMPTY, Extent::with);
        let mut layout =
            Self { is_uneven: whole.max.z - whole.min.z >= FLOOR_HEIGHT, ..Self::default() };
        for (nth, extent) in extents.into_iter().enumerate().filter(|it| it.1.count > 0) {
            let Extent { count, min, max, widest, sight, has_weights } = extent;
            // With cells of this height, three rows hold every body in sight. Narrow cells trim each
            // row to what is needed.
            let height = if nth > 0 { SIGHT } else { sight } + 2.0 * widest;
            let (min, max) = (min.truncate(), max.truncate());
            let cells = Cells::new(Vec2::new(height / 2.0, height), [min, max], count);
            let (low, high, first_key) = (min - widest, max + widest, layout.keys);
            layout.classes[nth] = Some(SizeClass {
                cells,
                first_key,
                low,
                high,
                widest,
                is_large: nth > 0,
                has_weights,
            });
            layout.keys += cells.buckets() as u32;
            layout.most_keys += Cells::most_buckets(count);
        }
        layout
    }

    #[inline(always)]
    pub fn classes(&self) -> impl Iterator<Item = &SizeClass> {
        self.classes.iter().flatten()
    }

    /// The bucket of a body, among those of all classes.
    #[inline(always)]
    pub fn key(&self, place: Vec3, velocity: Vec2, radius: f32) -> u32 {
        match self.classes.get(class_of(place, radius)) {
            Some(Some(SizeClass { cells, first_key, .. }))
                if velocity.abs().element_sum() < FASTEST =>
            {
                first_key + cells.bucket(cells.cell(place.truncate()))
            }
            _ => self.keys,
        }
    }
}
