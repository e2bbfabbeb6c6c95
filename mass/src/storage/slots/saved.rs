//! The entity table to and from its image.

use super::{MAX_CHUNKS, RESERVED, Slot, Slots, VACANT};
use crate::Entity;
use crate::storage::SlotsImage;

impl Slots {
    pub fn image(&self) -> SlotsImage {
        // No guard comes along into the image, so the slots that guards keep are free there.
        let pinned =
            self.pinned.iter().filter(|(_, vacant)| **vacant).map(|(position, _)| position);
        let free: Vec<u32> = pinned.chain(&self.free).copied().collect();
        let unaccounted = self.slots.len() - self.living - free.len();
        let reserved =
            (0..).zip(&self.slots).filter(|(_, slot)| slot.chunk() == RESERVED).take(unaccounted);
        SlotsImage {
            context: self.context,
            first_index: self.first_index,
            serials: self.slots.iter().map(|slot| slot.serial()).collect(),
            reserved: reserved.map(|(position, _)| position).collect(),
            free,
        }
    }

    /// The table in which the nth chunk has the nth list of entities.
    pub(in crate::storage) fn from_image(
        image: &SlotsImage,
        chunks: &[&[Entity]],
    ) -> Result<Self, String> {
        let sound = image
            .serials
            .iter()
            .fold(true, |sound, serial| sound & (1..=Entity::MAX_SERIAL).contains(serial));
        if !sound
            || image.serials.len() as u64 + u64::from(image.first_index) > 1 << 32
            || chunks.len() > MAX_CHUNKS
        {
            return Err("a slot's serial or index is out of range".to_owned());
        }
        let mut table = Self::new(image.context, image.first_index);
        table.slots = image.serials.iter().map(|&serial| Slot::new(serial, VACANT, 0)).collect();
        // The free ones count as reserved for now, so that no entity can claim one.
        for &position in image.free.iter().chain(&image.reserved) {
            match table.slots.get_mut(position as usize) {
                Some(slot) if slot.chunk() == VACANT => {
                    *slot = Slot::new(slot.serial(), RESERVED, 0)
                }
                _ => {
                    return Err(format!(
                        "the free or reserved slot {position} appears twice, or is not there"
                    ));
                }
            }
        }
        for (chunk, entities) in (0..).zip(chunks) {
            for (row, &entity) in (0..).zip(*entities) {
                let position = table.position(entity);
                match table.slots.get_mut(position) {
                    Some(slot)
                        if *slot == Slot::new(entity.serial(), VACANT, 0)
                            && entity.context() == image.context =>
                    {
                        *slot = Slot::new(entity.serial(), chunk, row);
                    }
                    _ => {
                        return Err(format!(
                            "entity {entity} appears twice, or does not match its slot"
                        ));
                    }
                }
            }
            table.living += entities.len();
        }
        for &position in &image.free {
            let slot = &mut table.slots[position as usize];
            *slot = Slot::new(slot.serial(), VACANT, 0);
        }
        table.free.clone_from(&image.free);
        Ok(table)
    }

    /// Takes over the slots that guards hold in the table that this one replaces.
    pub(in crate::storage) fn inherit_pins(&mut self, old: &mut Self) {
        self.pinned =
            std::mem::take(&mut old.pinned).into_keys().map(|position| (position, false)).collect();
        if !self.pinned.is_empty() {
            self.free.retain(|position| {
                self.pinned.get_mut(position).map(|vacant| *vacant = true).is_none()
            });
        }
    }
}
