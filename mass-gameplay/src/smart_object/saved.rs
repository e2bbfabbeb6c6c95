//! The registry in a snapshot: what cannot be worked out again, checked when it is read.

use serde::{Deserialize, Serialize};

use super::registry::{Object, User};
use super::{SlotId, SmartObjectTrait, SmartObjectUserTrait, SmartObjects};
use mass::Entity;

#[derive(Serialize, Deserialize)]
pub(super) struct Saved {
    now: f64,
    definitions: Vec<SmartObjectTrait>,
    kinds: Vec<SmartObjectUserTrait>,
    objects: Vec<(Entity, Object)>,
    users: Vec<(Entity, User)>,
}

impl From<SmartObjects> for Saved {
    fn from(all: SmartObjects) -> Self {
        let SmartObjects { now, definitions, kinds, objects, users, .. } = all;
        let (objects, users) = (objects.into_iter().collect(), users.into_iter().collect());
        Self { now, definitions, kinds, objects, users }
    }
}

impl TryFrom<Saved> for SmartObjects {
    type Error = String;

    fn try_from(Saved { now, definitions, kinds, objects, users }: Saved) -> Result<Self, String> {
        if let Some((user, _)) = users.iter().find(|it| it.1.kind >= kinds.len()) {
            return Err(format!("the user {user:?} is of no known kind"));
        }
        let users = users.into_iter().collect();
        let mut all = Self { now, definitions, kinds, users, ..Self::default() };
        for (entity, object) in objects {
            let slots = all.definitions.get(object.definition).map(|it| it.slots.len());
            if slots != Some(object.slots.len()) || all.objects.contains_key(&entity) {
                return Err(format!(
                    "the object {entity:?} is there twice, or unlike its definition"
                ));
            }
            for (index, state) in object.slots.iter().enumerate() {
                let Some(holder) = state.holder else { continue };
                match all.users.get_mut(&holder) {
                    Some(User { slot: slot @ None, .. }) => {
                        *slot = Some(SlotId { object: entity, index });
                    }
                    _ => return Err(format!("{holder:?} holds two slots, or is no user")),
                }
            }
            all.attach(entity, object);
        }
        Ok(all)
    }
}
