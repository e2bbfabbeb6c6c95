//! Sorts the entities of one archetype by their toggles, so that each group has one list of tags.

use mass::{ChunkRef, TypeInfo};

/// For each entity so far, the position of its group.
#[derive(Default)]
pub(super) struct Toggled {
    members: Vec<usize>,
    /// A bit for each toggle that the group has, and how many entities.
    groups: Vec<(u128, usize)>,
    positions: std::collections::HashMap<u128, usize>,
}

impl Toggled {
    /// `toggles` are all those of the world.
    pub fn add(&mut self, chunk: ChunkRef<'_>, toggles: &[&TypeInfo]) {
        let mut rows = vec![0_u128; chunk.entities().len()];
        for (at, info) in toggles.iter().enumerate() {
            chunk.toggled(info).for_each(|row| rows[row] |= 1 << at);
        }
        for run in rows.chunk_by(u128::eq) {
            let group = *self.positions.entry(run[0]).or_insert(self.groups.len());
            if group == self.groups.len() {
                self.groups.push((run[0], 0));
            }
            self.groups[group].1 += run.len();
            self.members.extend(std::iter::repeat_n(group, run.len()));
        }
    }

    pub fn groups(&self) -> &[(u128, usize)] {
        &self.groups
    }

    /// Puts a list that has an item for each entity, or none at all, in the order of the groups.
    pub fn sort<T: Copy>(&self, items: &mut [T]) {
        if self.groups.len() > 1 {
            let starts =
                self.groups.iter().scan(0, |end, it| Some(std::mem::replace(end, *end + it.1)));
            let (mut next, unsorted): (Vec<usize>, _) = (starts.collect(), items.to_vec());
            for (item, &group) in unsorted.into_iter().zip(&self.members) {
                items[next[group]] = item;
                next[group] += 1;
            }
        }
    }
}
