//! The least that has handles and one tag: two tables, and a slot per entity that says where it is.

use crate::{Columns, Position};

#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Handle {
    index: u32,
    serial: u32,
}

struct Slot {
    serial: u16,
    table: u16,
    row: u32,
}

pub(crate) struct Table {
    pub(crate) columns: Columns,
    pub(crate) handles: Vec<Handle>,
}

pub(crate) struct Store {
    slots: Vec<Slot>,
    tables: [Table; 2],
    /// Whether the first table is the tagged one.
    flipped: bool,
}

impl Store {
    pub(crate) fn new(columns: &Columns) -> Self {
        let rows = 0..columns.ids.len() as u32;
        let handles = rows.clone().map(|index| Handle { index, serial: 1 }).collect();
        Self {
            slots: rows.map(|row| Slot { serial: 1, table: 0, row }).collect(),
            tables: [
                Table { columns: columns.clone(), handles },
                Table { columns: Columns::starting(0), handles: Vec::new() },
            ],
            flipped: false,
        }
    }

    pub(crate) fn table(&self, tagged: bool) -> &Table {
        &self.tables[usize::from(tagged != self.flipped)]
    }

    #[inline]
    pub(crate) fn position(&self, handle: Handle) -> Option<&Position> {
        let slot = self.slots.get(handle.index as usize)?;
        let positions = &self.tables[usize::from(slot.table)].columns.positions;
        positions.get(slot.row as usize).filter(|_| u32::from(slot.serial) == handle.serial)
    }

    /// Gives or takes the tag. The handles are alive, and none of them is in that state yet.
    pub(crate) fn set_tag(&mut self, handles: &[Handle], tagged: bool) {
        if self.table(tagged).handles.is_empty() && self.table(!tagged).handles == handles {
            self.flipped = !self.flipped;
            return;
        }
        let table = u16::from(tagged != self.flipped);
        let [first, second] = &mut self.tables;
        let (from, to) = if table == 1 { (first, second) } else { (second, first) };
        for &handle in handles.iter().rev() {
            let slot = &mut self.slots[handle.index as usize];
            let row = slot.row as usize;
            (slot.table, slot.row) = (table, to.handles.len() as u32);
            to.handles.push(from.handles.swap_remove(row));
            to.columns.positions.push(from.columns.positions.swap_remove(row));
            to.columns.velocities.push(from.columns.velocities.swap_remove(row));
            to.columns.ids.push(from.columns.ids.swap_remove(row));
            if let Some(moved) = from.handles.get(row) {
                self.slots[moved.index as usize].row = row as u32;
            }
        }
    }

    /// Covers the entities without the tag.
    pub(crate) fn checksum(&self) -> u64 {
        self.table(false).columns.checksum()
    }
}
