//! Tells the listeners of the toggles that processors have flipped in place.
//!
//! Such flips are taken back and made again as edits, so observers and groups get exactly what a
//! command would have given them. A flip that was undone in place is no change.

use super::World;
use crate::Entity;
use crate::storage::{Batch, KnownEdit, Storage, ToggleId, ToggleSet};

/// The flips of one toggle: those that turned it off, and those that turned it on.
pub(super) struct Flips {
    toggle: ToggleId,
    edits: [KnownEdit; 2],
    entities: [Vec<Entity>; 2],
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
                self.flips.push(Flips { toggle, edits, entities: Default::default() });
            }
        }
    }

    /// The caller finishes the change.
    #[inline]
    pub(crate) fn announce_flips(&mut self) {
        #[inline(never)]
        fn announce(world: &mut World) {
            let lent = world.storage.take_lent_toggles();
            let (flips, storage) = (&mut world.flips, &mut world.storage);
            for Flips { toggle, entities, .. } in flips {
                entities.iter_mut().for_each(Vec::clear);
                let location =
                    |storage: &Storage, it| storage.slots.locate(it).expect("it has a row");
                for entity in
                    lent.has(*toggle).then(|| storage.untold_flips(*toggle)).into_iter().flatten()
                {
                    entities[usize::from(storage.is_on(*toggle, location(storage, entity)))]
                        .push(entity);
                }
                for (was_on, list) in [true, false].into_iter().zip(entities) {
                    list.iter()
                        .for_each(|&it| storage.set_toggle(*toggle, location(storage, it), was_on));
                }
            }
            for (at, side) in (0..world.flips.len()).flat_map(|at| [(at, 0), (at, 1)]) {
                let entities = std::mem::take(&mut world.flips[at].entities[side]);
                world.edit_many(&entities, &mut Batch::without_values(world.flips[at].edits[side]));
                world.flips[at].entities[side] = entities;
            }
        }
        if !self.flips.is_empty() {
            announce(self);
        }
    }
}
