//! Who is looking, from where, and at what.

use std::collections::BTreeMap;

use glam::{Vec2, Vec3};
use mass::{Subsystem, Time, processor};
use serde::{Deserialize, Serialize};

use super::LodKind;
use crate::{Error, Warnings};

/// A move of more metres than this, or a turn past this cosine, is a cut to another scene.
const CUT_DISTANCE: f32 = 10.0;
const CUT_COSINE: f32 = 0.866;

/// The pyramid that a camera sees, with its tip at the viewer. It has no far end.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Frustum {
    pub(crate) forward: Vec3,
    /// The outward unit normals of the four sides.
    pub(crate) sides: [Vec3; 4],
}

impl Frustum {
    /// Looks along `forward` with z up, across these full angles in degrees. Looking straight up
    /// or down, the top of the picture is towards y.
    ///
    /// # Errors
    /// As [`with_up`](Self::with_up).
    pub fn new(forward: Vec3, horizontal: f32, vertical: f32) -> Result<Self, Error> {
        let upright = forward.truncate().try_normalize().is_some();
        Self::with_up(forward, if upright { Vec3::Z } else { Vec3::Y }, horizontal, vertical)
    }

    /// As [`new`](Self::new), for a camera that rolls.
    ///
    /// # Errors
    /// If a direction is zero or not finite, the two are parallel, or an angle is not more than 0
    /// and at most 180.
    pub fn with_up(forward: Vec3, up: Vec3, horizontal: f32, vertical: f32) -> Result<Self, Error> {
        let (Some(ahead), Some(right)) =
            (forward.try_normalize(), forward.cross(up).try_normalize())
        else {
            let rule = "must be finite, not zero and not parallel";
            return Err(refusal(format!("a frustum's forward {forward} and up {up} {rule}")));
        };
        let half = |degrees: f32| {
            if !(degrees > 0.0 && degrees <= 180.0) {
                let rule = "must be more than 0 and at most 180 degrees";
                return Err(refusal(format!("a frustum's angle {rule}, not {degrees}")));
            }
            let (sin, cos) = libm::sincos(f64::from(degrees).to_radians() / 2.0);
            Ok(Vec2::new(cos as f32, sin as f32))
        };
        let (wide, tall, up) = (half(horizontal)?, half(vertical)?, right.cross(ahead));
        let sides = [(right, wide), (-right, wide), (up, tall), (-up, tall)];
        Ok(Self { forward: ahead, sides: sides.map(|(out, half)| out * half.x - ahead * half.y) })
    }
}

fn refusal(message: String) -> Error {
    Error::Viewer { message }
}

/// A place that detail gathers round: a camera, a player, a client.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Viewer {
    /// In metres.
    pub position: Vec3,
    /// Without one, the viewer sees all round.
    pub frustum: Option<Frustum>,
}

impl Viewer {
    /// A viewer that sees all round.
    pub const fn at(position: Vec3) -> Self {
        Self { position, frustum: None }
    }

    /// Sees only what is in the frustum.
    #[must_use]
    pub const fn seeing(self, frustum: Frustum) -> Self {
        Self { frustum: Some(frustum), ..self }
    }

    /// Whether the point is in the frustum, with each side moved out by `margin` metres.
    #[inline]
    pub fn sees(&self, point: Vec3, margin: f32) -> bool {
        let offset = point - self.position;
        // No early exit: which side hides a point is too random for the branch predictor.
        let inside = |all, side: &Vec3| all & (side.dot(offset) <= margin);
        self.frustum.as_ref().is_none_or(|frustum| frustum.sides.iter().fold(true, inside))
    }

    fn follows(&self, earlier: &Self) -> bool {
        self.position.distance(earlier.position) <= CUT_DISTANCE
            && match (self.frustum, earlier.frustum) {
                (Some(now), Some(then)) => now.forward.dot(then.forward) >= CUT_COSINE,
                (now, then) => now.is_some() == then.is_some(),
            }
    }
}

/// The viewers of a world, each under a number of the host's choice. Every kind of LOD uses them
/// all, but for those that [`set_for`](Self::set_for) has limited. They are no part of a checksum.
///
/// ```
/// use mass::prelude::*;
/// use mass_gameplay::{Frustum, Viewer, Viewers, prelude::*};
///
/// let content = Catalog::new().config_toml("person", "visual_lod = true").build()?;
/// let mut sim = Simulation::builder().plugin(content).build()?;
/// let camera = Viewer::at(Vec3::Z * 1.7).seeing(Frustum::new(Vec3::X, 90.0, 60.0)?);
/// sim.world_mut().subsystem_mut::<Viewers>().unwrap().set(0, camera)?;
/// # Ok::<(), mass::BoxedError>(())
/// ```
#[derive(Subsystem, Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[mass(thread_safe_read, saved, cosmetic_when = true)]
pub struct Viewers {
    all: BTreeMap<u32, Viewer>,
    /// Counts the changes after which Off entities must be looked at without waiting for their
    /// interval.
    cuts: u32,
    /// For each viewer that is limited, the names of its kinds.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    limits: Vec<(u32, String)>,
    /// By the name of a kind, the cuts of the viewers that are limited to it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    limited_cuts: Vec<(String, u32)>,
}

impl Viewers {
    /// Adds a viewer, or moves it. If it is new, moves over 10 m or turns over 30 degrees, the next
    /// frame looks at every entity. One that is limited to some kinds stays so.
    ///
    /// # Errors
    /// If its position is not finite. Nothing changes then.
    pub fn set(&mut self, id: u32, viewer: Viewer) -> Result<(), Error> {
        self.place(id, viewer, None)
    }

    /// As [`set`](Self::set), and limits the viewer to the kind `K` and those of earlier such calls. A
    /// camera that only one player has must be limited to cosmetic kinds, such as
    /// [`VisualLod`](crate::VisualLod).
    ///
    /// A load or a rollback also restores which kinds each viewer serves, so always move such a
    /// viewer with `set_for`, not `set`.
    ///
    /// # Errors
    /// As [`set`](Self::set).
    pub fn set_for<K: LodKind>(&mut self, id: u32, viewer: Viewer) -> Result<(), Error> {
        self.place(id, viewer, Some(K::NAME))
    }

    fn kinds(&self, id: u32) -> impl Iterator<Item = &str> {
        self.limits.iter().filter(move |it| it.0 == id).map(|it| &*it.1)
    }

    fn serves(&self, id: u32, kind: &str) -> bool {
        self.kinds(id).next().is_none() || self.kinds(id).any(|it| it == kind)
    }

    /// The viewers that the kind `K` uses.
    pub(super) fn of<K: LodKind>(&self) -> impl Iterator<Item = &Viewer> {
        self.iter().filter(|&(id, _)| self.serves(id, K::NAME)).map(|(_, viewer)| viewer)
    }

    /// Changes whenever Off entities of the kind `K` must be looked at without waiting.
    pub(super) fn cuts_of<K: LodKind>(&self) -> u32 {
        let own = self.limited_cuts.iter().find(|it| it.0 == K::NAME);
        self.cuts.wrapping_add(own.map_or(0, |it| it.1))
    }

    fn place(&mut self, id: u32, viewer: Viewer, kind: Option<&str>) -> Result<(), Error> {
        if !viewer.position.is_finite() {
            let position = viewer.position;
            return Err(refusal(format!(
                "viewer {id} must have a finite position, not {position}"
            )));
        }
        let new_kind = kind.filter(|&kind| self.kinds(id).all(|it| it != kind));
        if let Some(kind) = new_kind {
            self.limits.push((id, kind.to_owned()));
            if self.limited_cuts.iter().all(|it| it.0 != kind) {
                self.limited_cuts.push((kind.to_owned(), 0));
            }
        }
        let follows = self.all.insert(id, viewer).is_some_and(|earlier| viewer.follows(&earlier));
        if !follows || new_kind.is_some() {
            let serves_all = self.kinds(id).next().is_none();
            self.cuts = self.cuts.wrapping_add(serves_all.into());
            for (kind, cuts) in &mut self.limited_cuts {
                *cuts = cuts
                    .wrapping_add(self.limits.iter().any(|it| it.0 == id && it.1 == *kind).into());
            }
        }
        Ok(())
    }

    /// Makes the viewers that serve only visual LOD those of `latest`, so that a rollback leaves the
    /// player's camera where it is.
    #[cfg(feature = "rollback")]
    pub(crate) fn take_cameras_of(&mut self, latest: &Self) {
        let cameras = |viewers: &Self| -> Vec<u32> {
            viewers
                .all
                .keys()
                .copied()
                .filter(|&id| viewers.kinds(id).eq([super::VisualLod::NAME]))
                .collect()
        };
        let new = cameras(latest);
        cameras(self).into_iter().filter(|id| !new.contains(id)).for_each(|id| _ = self.remove(id));
        new.into_iter().for_each(|id| _ = self.set_for::<super::VisualLod>(id, latest.all[&id]));
    }

    /// Takes a viewer away.
    pub fn remove(&mut self, id: u32) -> Option<Viewer> {
        self.limits.retain(|it| it.0 != id);
        self.all.remove(&id)
    }

    /// The viewer of that number.
    pub fn get(&self, id: u32) -> Option<&Viewer> {
        self.all.get(&id)
    }

    /// All viewers, by number.
    pub fn iter(&self) -> impl Iterator<Item = (u32, &Viewer)> {
        self.all.iter().map(|(&id, viewer)| (id, viewer))
    }
}

#[processor(manual, phase = FrameEnd)]
pub(super) fn check_viewers(viewers: &Viewers, warnings: Option<&Warnings>, time: &Time) {
    if let Some(warnings) =
        Warnings::due(warnings, time).filter(|_| viewers.iter().next().is_none())
    {
        let message = "there is no viewer, so every entity with LOD is Off; call `Viewers::set`";
        warnings.give(message.to_owned());
    }
}
