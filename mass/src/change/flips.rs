//! Tells the listeners of the toggles that processors have flipped in place.
//!
//! Such flips are taken back and made again as edits, so observers and groups get exactly what a
//! command would have given them. A flip that was undone in place is no change.

use super::World;
use crate::Entity;
use crate::storage::{Batch, KnownEdit, ToggleId, ToggleSet};
use crate::unwind::FirstPanic;

pub(super) struct Flips {
    toggle: ToggleId,
    /// The one that turns it off, and the one that turns it on.
    edits: [KnownEdit; 2],
    /// It keeps its memory, so that a steady frame allocates nothing.
    pub entities: Vec<Entity>,
}

impl World {
    /// Has flips in place of these toggles reach the listeners from now on.
    pub(super) fn observe_toggles(&mut self, toggles: ToggleSet) {
        self.storage.observe_toggles(toggles);
        let all: Vec<_> =
            self.storage.toggles().filter(|&(toggle, _)| toggles.has(toggle)).collect();
        for (toggle, element) in all {
            if self.flips.iter().all(|it| it.toggle != toggle) {
                let tag = [self.storage.info(element)];
                let edits = [(&[][..], &tag[..]), (&tag, &[])].map(|(add, remove)| {
                    self.storage.edit_by_names(add, remove).expect("it is one type")
                });
                self.flips.push(Flips { toggle, edits, entities: Vec::new() });
            }
        }
    }

    /// Returns whether there were any. The caller finishes the change.
    #[inline]
    pub(crate) fn announce_flips(&mut self) -> bool {
        #[inline(never)]
        fn announce(world: &mut World) -> bool {
            let (mut any, mut panic) = (false, FirstPanic::default());
            for at in 0..world.flips.len() {
                if world.storage.take_lent(world.flips[at].toggle) {
                    for on in [false, true] {
                        any |= world.announce_flips_to(at, on, &mut panic);
                    }
                }
            }
            panic.resume();
            any
        }
        !self.flips.is_empty() && announce(self)
    }

    /// Only these flips are taken back, so their observers find every other bit as it has been set.
    fn announce_flips_to(&mut self, at: usize, on: bool, panic: &mut FirstPanic) -> bool {
        let Flips { toggle, edits, ref mut entities } = self.flips[at];
        let mut entities = std::mem::take(entities);
        entities.clear();
        entities.extend(self.storage.untold_flips_to(toggle, on));
        let set_all = |world: &mut Self, on: bool| {
            for &entity in &entities {
                let location =
                    world.storage.slots.locate(entity).expect("observers destroy nothing");
                world.storage.set_toggle(toggle, location, on);
            }
        };
        let any = !entities.is_empty();
        if any {
            set_all(self, !on);
            let mut own = FirstPanic::default();
            own.catch(|| {
                _ = self.edit_many(&entities, &mut Batch::without_values(edits[usize::from(on)]))
            });
            if own.happened() {
                set_all(self, on);
            }
            panic.merge(own);
        }
        self.flips[at].entities = entities;
        any
    }
}
