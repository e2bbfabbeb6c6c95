//! Finding slots by place.

use std::collections::BTreeMap;

use glam::Vec2;

use super::SlotId;

/// The side of a cell, in metres.
pub(super) const SIDE: f32 = 16.0;

/// The slots in each square of the ground that has any, in no particular order.
#[derive(Clone, Debug, Default)]
pub(super) struct Cells(BTreeMap<[i32; 2], Vec<(SlotId, Vec2)>>);

fn cell(point: Vec2) -> [i32; 2] {
    (point / SIDE).floor().as_ivec2().into()
}

impl Cells {
    pub fn insert(&mut self, slot: SlotId, point: Vec2) {
        self.0.entry(cell(point)).or_default().push((slot, point));
    }

    pub fn remove(&mut self, slot: SlotId, point: Vec2) {
        let Some(slots) = self.0.get_mut(&cell(point)) else { return };
        slots.retain(|it| it.0 != slot);
        if slots.is_empty() {
            self.0.remove(&cell(point));
        }
    }

    /// Visits each slot within the radius, with the square of its distance.
    pub fn visit(&self, centre: Vec2, radius: f32, mut each: impl FnMut(SlotId, f32)) {
        let ([left, bottom], [right, top]) = (cell(centre - radius), cell(centre + radius));
        let mut column = Some(left).filter(|_| radius >= 0.0);
        // Each look-up skips the empty columns, so a huge radius costs no more than the cells there are.
        while let Some(x) = column.filter(|&x| x <= right) {
            column = None;
            for (&[at_x, at_y], slots) in self.0.range([x, bottom]..) {
                if at_x > x || at_y > top {
                    column = if at_x > x { Some(at_x) } else { x.checked_add(1) };
                    break;
                }
                let squares = slots.iter().map(|it| (it.0, it.1.distance_squared(centre)));
                squares.filter(|it| it.1 <= radius * radius).for_each(|it| each(it.0, it.1));
            }
        }
    }
}
