//! Every object and user, and who holds which slot.

use std::collections::BTreeMap;

use glam::{Vec2, Vec3};
use mass::{Entity, Subsystem};
use serde::{Deserialize, Serialize};

use super::saved::Saved;
use super::{SmartObjectTrait, SmartObjectUserTrait};
use crate::Transform;
use crate::floors::ranking_distance_squared;
use crate::source::composed;
use crate::sparse_grid::SparseGrid;

/// The side of a cell of the index of slots, in metres.
const CELL: f32 = 16.0;

/// One slot of one object.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct SlotId {
    /// The smart object.
    pub object: Entity,
    /// The position in its [`slots`](SmartObjectTrait::slots).
    pub index: usize,
}

/// The status of a slot.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum SlotStatus {
    /// It can be claimed.
    Free,
    /// This user holds it, and has not begun to use it.
    Claimed(Entity),
    /// This user holds it, and is using it.
    InUse(Entity),
    /// It has been used, and cannot be claimed yet.
    CoolingDown,
}

/// Why a claim or a use was refused. Nothing has changed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ClaimError {
    /// The entity is dead, or lacks [`SmartObjectUserTrait`].
    #[error("the entity is dead, or lacks the trait `smart_object_user`")]
    NoUser,
    /// The object is dead, or has no such slot.
    #[error("there is no such slot; its object may have been destroyed")]
    NoSlot,
    /// Someone holds the slot.
    #[error("the slot is held by {0:?}")]
    Taken(Entity),
    /// The slot or the user is cooling down.
    #[error("the slot or the user is cooling down")]
    CoolingDown,
    /// The user does not pass the filters.
    #[error("the user's labels do not pass the slot's filters")]
    Filtered,
    /// The user holds another slot.
    #[error("the user holds a slot already; release that first")]
    HoldsAnother,
    /// The user holds no slot to use.
    #[error("the user holds no slot; claim one first")]
    NoClaim,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Object {
    /// Its position in [`SmartObjects::definitions`].
    pub definition: usize,
    pub transform: Transform,
    pub slots: Vec<SlotState>,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(super) struct SlotState {
    pub holder: Option<Entity>,
    pub in_use: bool,
    /// The `elapsed` at which its cool-down ends.
    pub ready: f64,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(super) struct User {
    /// Its position in [`SmartObjects::kinds`].
    pub kind: usize,
    /// As [`SlotState::ready`].
    pub ready: f64,
    /// The slot that it holds. The objects record the same, so it is not saved.
    #[serde(skip)]
    pub slot: Option<SlotId>,
}

/// The slots of all smart objects. A user holds at most one, and each has at most one holder.
///
/// Entities with the traits [`SmartObjectTrait`] and [`SmartObjectUserTrait`] come and go by themselves.
#[derive(Subsystem, Clone, Debug, Serialize, Deserialize)]
#[mass(thread_safe_read, saved)]
#[serde(try_from = "Saved", into = "Saved")]
pub struct SmartObjects {
    /// The `elapsed` of this frame.
    pub(super) now: f64,
    /// Each distinct definition that an object has had, and below, each that a user has had.
    pub(super) definitions: Vec<SmartObjectTrait>,
    pub(super) kinds: Vec<SmartObjectUserTrait>,
    pub(super) objects: BTreeMap<Entity, Object>,
    pub(super) users: BTreeMap<Entity, User>,
    /// Every slot, with its position.
    pub(super) cells: SparseGrid<(SlotId, Vec3)>,
}

impl Default for SmartObjects {
    fn default() -> Self {
        let (definitions, kinds, objects, users) = Default::default();
        Self { now: 0.0, definitions, kinds, objects, users, cells: SparseGrid::new(CELL) }
    }
}

impl SmartObjects {
    /// The slots with that activity which the user could claim now, within `radius` metres of a
    /// point on the ground, nearest first, whatever their floor.
    pub fn search(&self, user: Entity, activity: &str, from: Vec2, radius: f32) -> Vec<SlotId> {
        self.search_from(user, activity, from.extend(f32::NAN), radius)
    }

    /// As [`search`](Self::search), from a place on one floor. A slot on another floor comes as late
    /// as if each metre of height were ten on the ground.
    pub fn search_from(
        &self,
        user: Entity,
        activity: &str,
        from: Vec3,
        radius: f32,
    ) -> Vec<SlotId> {
        let Ok(user) = self.ready_user(user) else { return Vec::new() };
        let (activity, mut found) = (&*composed(activity), Vec::new());
        self.visit_within(from, radius, |slot, square| {
            found.extend(self.suits(slot, user, activity).then_some((square, slot)));
        });
        found.sort_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
        found.into_iter().map(|it| it.1).collect()
    }

    /// The first of what [`search`](Self::search) gives, at less cost.
    pub fn nearest(&self, user: Entity, activity: &str, from: Vec2, radius: f32) -> Option<SlotId> {
        self.nearest_from(user, activity, from.extend(f32::NAN), radius)
    }

    /// The first of what [`search_from`](Self::search_from) gives, at less cost.
    pub fn nearest_from(
        &self,
        user: Entity,
        activity: &str,
        from: Vec3,
        radius: f32,
    ) -> Option<SlotId> {
        let user = self.ready_user(user).ok().filter(|_| radius >= 0.0)?;
        let (activity, mut reach, mut best) = (&*composed(activity), CELL / 2.0, None);
        loop {
            self.visit_within(from, reach.min(radius), |slot, square| {
                let is_nearer = best.is_none_or(|best| (square, slot) < best);
                if is_nearer && self.suits(slot, user, activity) {
                    best = Some((square, slot));
                }
            });
            if best.is_some_and(|it| it.0 <= reach * reach) || reach >= radius {
                return best.map(|it| it.1);
            }
            // Once the search is wider than any town, it covers the whole radius at once.
            reach = if reach < 4096.0 { reach * 4.0 } else { radius };
        }
    }

    /// Makes the slot the user's, until it is released. Claiming one's own slot again does nothing.
    ///
    /// # Errors
    /// If the slot is not free, or not for this user now.
    pub fn claim(&mut self, user: Entity, slot: SlotId) -> Result<(), ClaimError> {
        match self.slot_of(user) {
            Some(held) if held == slot => return Ok(()),
            Some(_) => return Err(ClaimError::HoldsAnother),
            None => self.admit(slot, self.ready_user(user)?)?,
        };
        self.state_mut(slot).ok_or(ClaimError::NoSlot)?.holder = Some(user);
        self.users.entry(user).and_modify(|user| user.slot = Some(slot));
        Ok(())
    }

    /// Marks the user's slot as in use, so that releasing it starts the cool-downs.
    ///
    /// # Errors
    /// If the user holds none.
    pub fn begin_use(&mut self, user: Entity) -> Result<SlotId, ClaimError> {
        let slot = self.slot_of(user).ok_or(ClaimError::NoClaim)?;
        self.state_mut(slot).ok_or(ClaimError::NoSlot)?.in_use = true;
        Ok(slot)
    }

    /// Frees the user's slot, and returns it, if there is one.
    pub fn release(&mut self, user: Entity) -> Option<SlotId> {
        let user = self.users.get_mut(&user)?;
        let slot = user.slot.take()?;
        let object = self.objects.get_mut(&slot.object)?;
        let state = &mut object.slots[slot.index];
        state.holder = None;
        if std::mem::take(&mut state.in_use) {
            state.ready = self.now + f64::from(self.definitions[object.definition].cooldown);
            user.ready = self.now + f64::from(self.kinds[user.kind].cooldown);
        }
        Some(slot)
    }

    /// The slot that the user holds.
    pub fn slot_of(&self, user: Entity) -> Option<SlotId> {
        self.users.get(&user)?.slot
    }

    /// The slot's status; `None` if there is no such slot.
    pub fn status(&self, slot: SlotId) -> Option<SlotStatus> {
        Some(self.status_of(self.objects.get(&slot.object)?.slots.get(slot.index)?))
    }

    /// Where the slot's user stands, and which way it faces.
    pub fn place(&self, slot: SlotId) -> Option<Transform> {
        let object = self.objects.get(&slot.object).filter(|it| slot.index < it.slots.len())?;
        Some(self.definitions[object.definition].place(slot.index, object.transform))
    }

    /// The definition of a smart object.
    pub fn definition(&self, object: Entity) -> Option<&SmartObjectTrait> {
        Some(&self.definitions[self.objects.get(&object)?.definition])
    }

    /// Every slot, in the order of the objects' handles.
    pub fn slots(&self) -> impl Iterator<Item = SlotId> {
        self.objects.iter().flat_map(|(&object, it)| {
            (0..it.slots.len()).map(move |index| SlotId { object, index })
        })
    }

    /// Visits each slot within the radius, with the square of the distance that ranks it. From a
    /// height that is not a number, no floor is another.
    fn visit_within(&self, from: Vec3, radius: f32, mut each: impl FnMut(SlotId, f32)) {
        let centre = from.truncate();
        for &(slot, position) in self.cells.near(centre - radius, centre + radius) {
            let offset = position - from;
            if radius >= 0.0 && offset.truncate().length_squared() <= radius * radius {
                each(slot, ranking_distance_squared(offset.truncate(), offset.z));
            }
        }
    }

    fn status_of(&self, state: &SlotState) -> SlotStatus {
        match state.holder {
            Some(user) if state.in_use => SlotStatus::InUse(user),
            Some(user) => SlotStatus::Claimed(user),
            None if state.ready > self.now => SlotStatus::CoolingDown,
            None => SlotStatus::Free,
        }
    }

    fn state_mut(&mut self, slot: SlotId) -> Option<&mut SlotState> {
        self.objects.get_mut(&slot.object)?.slots.get_mut(slot.index)
    }

    fn ready_user(&self, user: Entity) -> Result<&SmartObjectUserTrait, ClaimError> {
        let user = self.users.get(&user).ok_or(ClaimError::NoUser)?;
        if user.ready > self.now {
            Err(ClaimError::CoolingDown)
        } else {
            Ok(&self.kinds[user.kind])
        }
    }

    fn admit(
        &self,
        slot: SlotId,
        user: &SmartObjectUserTrait,
    ) -> Result<&SmartObjectTrait, ClaimError> {
        let object = self.objects.get(&slot.object).ok_or(ClaimError::NoSlot)?;
        let definition = &self.definitions[object.definition];
        match self.status_of(object.slots.get(slot.index).ok_or(ClaimError::NoSlot)?) {
            SlotStatus::Claimed(holder) | SlotStatus::InUse(holder) => {
                Err(ClaimError::Taken(holder))
            }
            SlotStatus::CoolingDown => Err(ClaimError::CoolingDown),
            SlotStatus::Free if definition.admits(slot.index, user) => Ok(definition),
            SlotStatus::Free => Err(ClaimError::Filtered),
        }
    }

    fn suits(&self, slot: SlotId, user: &SmartObjectUserTrait, activity: &str) -> bool {
        self.admit(slot, user).is_ok_and(|definition| definition.offers(slot.index, activity))
    }
}
