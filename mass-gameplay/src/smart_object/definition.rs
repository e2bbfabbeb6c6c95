//! The traits of objects and of their users.

use glam::Vec3;
use mass::{SharedFragment, SharedKey};
use serde::{Deserialize, Serialize};

use super::upkeep::SmartObjectPlugin;
use crate::setters::{names, setters};
use crate::{Checks, EntityTrait, TemplateBuilder, Transform, limits};

/// The trait `smart_object`: the entity has slots for agents to use. It is also the shared fragment.
#[derive(SharedFragment, Clone, Debug, PartialEq, Serialize, Deserialize)]
#[mass(const, key)]
#[serde(default)]
#[non_exhaustive]
pub struct SmartObjectTrait {
    /// What can be done at each of its slots, such as `sit`.
    pub activities: Vec<String>,
    /// Who may use any of its slots.
    pub users: UserFilter,
    /// By default there is one, at the object itself.
    pub slots: Vec<Slot>,
    /// How long a use lasts, in seconds.
    pub use_time: f32,
    /// The seconds after a use in which nobody can claim that slot.
    pub cooldown: f32,
}

setters!(SmartObjectTrait {
    activities: &[&str] => names,
    users: UserFilter,
    slots: impl Into<Vec<Slot>>,
    use_time: f32,
    cooldown: f32,
});

impl Default for SmartObjectTrait {
    fn default() -> Self {
        Self {
            activities: Vec::new(),
            users: UserFilter::default(),
            slots: vec![Slot::default()],
            use_time: 5.0,
            cooldown: 0.0,
        }
    }
}

/// A place for one user at a smart object.
#[derive(SharedKey, Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Slot {
    /// From the object, in metres: x is ahead, y to the left and z up.
    pub offset: Vec3,
    /// The way that its user faces, in degrees anticlockwise from the object's heading.
    pub heading: f32,
    /// What can be done here, besides the object's activities.
    pub activities: Vec<String>,
    /// Who may use it. A user must pass the object's filter too.
    pub users: UserFilter,
}

setters!(Slot { offset: Vec3, heading: f32, activities: &[&str] => names, users: UserFilter });

/// Which users are let in, by their [labels](SmartObjectUserTrait::labels). The default lets in all.
#[derive(SharedKey, Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct UserFilter {
    /// A user must have each of these.
    pub all: Vec<String>,
    /// If there are any, a user must have at least one.
    pub any: Vec<String>,
    /// A user must have none of these.
    pub none: Vec<String>,
}

setters!(UserFilter { all: &[&str] => names, any: &[&str] => names, none: &[&str] => names });

impl UserFilter {
    fn admits(&self, user: &SmartObjectUserTrait) -> bool {
        let has = |label| user.labels.contains(label);
        self.all.iter().all(has)
            && (self.any.is_empty() || self.any.iter().any(has))
            && !self.none.iter().any(has)
    }

    fn check(&self, checks: &mut Checks<'_>) {
        for (field, labels) in [("all", &self.all), ("any", &self.any), ("none", &self.none)] {
            check_count(checks, &format!("users.{field}"), labels);
            labels.iter().for_each(|it| _ = checks.seeks("users", "label", it));
        }
        let mut required = self.all.iter().take(limits::LABELS);
        if let Some(label) = required.find(|label| self.none.contains(label)) {
            let label = crate::fault::clipped(label);
            checks.fault("users", format!("`{label}` is in `all` and in `none`, so nobody passes"));
        }
    }
}

fn check_count(checks: &mut Checks<'_>, field: &str, names: &[String]) {
    let message = format_args!("must not have more than {} names", limits::LABELS);
    checks.that(names.len() <= limits::LABELS, field, message);
}

impl SmartObjectTrait {
    pub(super) fn offers(&self, slot: usize, activity: &str) -> bool {
        self.activities.iter().chain(&self.slots[slot].activities).any(|it| it == activity)
    }

    pub(super) fn admits(&self, slot: usize, user: &SmartObjectUserTrait) -> bool {
        self.users.admits(user) && self.slots[slot].users.admits(user)
    }

    pub(super) fn place(&self, slot: usize, object: Transform) -> Transform {
        object.moved(self.slots[slot].offset).turned(self.slots[slot].heading)
    }
}

impl EntityTrait for SmartObjectTrait {
    const NAME: &str = "smart_object";

    fn build(&self, template: &mut TemplateBuilder<'_>) {
        let checks = template.check();
        checks.non_negative("use_time", self.use_time).non_negative("cooldown", self.cooldown);
        let message = format_args!("must have from 1 to {} slots", limits::SLOTS);
        checks.that((1..=limits::SLOTS).contains(&self.slots.len()), "slots", message);
        check_count(checks, "activities", &self.activities);
        self.users.check(checks);
        for (nth, slot) in self.slots.iter().enumerate().take(limits::SLOTS) {
            let check = |checks: &mut Checks<'_>| {
                checks.finite("offset", slot.offset).finite("heading", slot.heading);
                check_count(checks, "activities", &slot.activities);
                slot.users.check(checks);
            };
            checks.within("slots", |checks| _ = checks.within(nth, check));
        }
        checks.offers("activity", &self.activities);
        self.slots.iter().for_each(|slot| _ = checks.offers("activity", &slot.activities));
        let is_useless = |slot: &Slot| self.activities.is_empty() && slot.activities.is_empty();
        let message =
            "no search could find a slot without an activity; list one here, or in each slot";
        checks.that(!self.slots.iter().any(is_useless), "activities", message);
        template.ensure::<Transform>().add(self.clone()).plugin(SmartObjectPlugin);
    }
}

/// The trait `smart_object_user`: the entity can claim slots. It is also the shared fragment.
#[derive(SharedFragment, Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[mass(const, key)]
#[serde(default)]
#[non_exhaustive]
pub struct SmartObjectUserTrait {
    /// What a [`UserFilter`] judges it by, such as `adult`.
    pub labels: Vec<String>,
    /// The seconds after a use in which it can claim no slot at all.
    pub cooldown: f32,
}

setters!(SmartObjectUserTrait { labels: &[&str] => names, cooldown: f32 });

impl EntityTrait for SmartObjectUserTrait {
    const NAME: &str = "smart_object_user";

    fn build(&self, template: &mut TemplateBuilder<'_>) {
        check_count(
            template.check().non_negative("cooldown", self.cooldown).offers("label", &self.labels),
            "labels",
            &self.labels,
        );
        template.add(self.clone()).plugin(SmartObjectPlugin);
    }
}
