//! The places of the entities with one tag, and the nearest of them to a point.

use std::sync::OnceLock;

use glam::Vec3;
use mass::{Composition, World};
use serde::{Deserialize, Serialize};

use crate::{Error, Transform};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(transparent)]
pub(super) struct TaggedPlaces {
    places: Vec<Transform>,
    /// A k-d tree of the positions. It is built when a distance is first asked for, which a
    /// generator never does. Unlike a grid, it finds the nearest quickly however the places are
    /// clustered.
    #[serde(skip)]
    tree: OnceLock<Vec<Vec3>>,
}

impl TaggedPlaces {
    /// Takes the places from the world. The tree is kept for as long as none of them changes.
    pub fn refresh(&mut self, world: &World, tag: &str) -> Result<(), Error> {
        let all = Composition::of::<Transform>().with(world.type_named(tag)?);
        let found = world.query_dynamic(&all, &Composition::new());
        let places = found.filter_map(|entity| entity.get::<Transform>().copied());
        let places = places.filter(Transform::is_finite).collect();
        if std::mem::replace(&mut self.places, places) != self.places {
            self.tree = OnceLock::new();
        }
        Ok(())
    }

    pub fn places(&self) -> &[Transform] {
        &self.places
    }

    /// The metres to the nearest; infinite if there is none.
    pub fn distance(&self, point: Vec3) -> f32 {
        let tree = self.tree.get_or_init(|| {
            let mut tree: Vec<Vec3> = self.places.iter().map(|place| place.position).collect();
            arrange(&mut tree, 0);
            tree
        });
        nearest(tree, 0, point, f32::INFINITY).sqrt()
    }
}

/// Orders the positions as a k-d tree on x and y, each root in the middle of its slice.
fn arrange(positions: &mut [Vec3], axis: usize) {
    if positions.len() > 1 {
        let order = |a: &Vec3, b: &Vec3| a[axis].total_cmp(&b[axis]);
        let (below, _, above) = positions.select_nth_unstable_by(positions.len() / 2, order);
        arrange(below, 1 - axis);
        arrange(above, 1 - axis);
    }
}

/// The least squared distance to one of the positions, or `best` if that is less.
fn nearest(positions: &[Vec3], axis: usize, point: Vec3, best: f32) -> f32 {
    let (below, [root, above @ ..]) = positions.split_at(positions.len() / 2) else { return best };
    let gap = point[axis] - root[axis];
    let (near, far) = if gap < 0.0 { (below, above) } else { (above, below) };
    let best = nearest(near, 1 - axis, point, best.min(point.distance_squared(*root)));
    if gap * gap < best { nearest(far, 1 - axis, point, best) } else { best }
}
