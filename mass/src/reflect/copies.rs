//! Spawning many entities from one set of values, column by column.

use std::fmt;

use crate::meta::{Fragment, Kind, Source, TypeInfo, ValueMut, ValueRef};
use crate::storage::{DynamicBundles, Location, RowRange, Storage};
use crate::{Archetype, Entity, Error, World};

/// Consecutive new entities of [`World::spawn_copies`], which no observer has seen yet.
pub struct NewRows<'a> {
    storage: &'a mut Storage,
    rows: RowRange,
    first: usize,
}

impl NewRows<'_> {
    /// The position of the first of them in the batch.
    pub fn first(&self) -> usize {
        self.first
    }

    /// Their handles.
    pub fn entities(&self) -> &[Entity] {
        &self.storage.chunk(self.rows.chunk).entities()[self.rows.positions()]
    }

    /// Their values of the fragment `T`, if they have it.
    pub fn column_mut<T: Fragment>(&mut self) -> Option<&mut [T]> {
        self.storage.rows_mut(self.rows)
    }

    /// One fragment of the nth of them.
    pub fn value_mut(&mut self, row: usize, info: &'static TypeInfo) -> Option<ValueMut<'_>> {
        let row = (row < self.rows.len as usize && info.kind == Kind::Fragment)
            .then(|| self.rows.start + row as u32)?;
        self.storage.value_mut(Location { chunk: self.rows.chunk, row }, info)
    }
}

impl fmt::Debug for NewRows<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("NewRows").field("first", &self.first).field("len", &self.rows.len).finish()
    }
}

impl World {
    /// Spawns `count` entities of the archetype from clones of `values`, and the defaults of its
    /// other types. Then `fill` can write them, a run at a time, before any observer runs.
    ///
    /// # Errors
    /// If a value has no `Clone`, another type has no `Default`, or the archetype is another
    /// world's. Nothing changes then. A primary key that is repeated after `fill` is a fault of the
    /// next flush.
    pub fn spawn_copies(
        &mut self,
        archetype: Archetype,
        values: &[ValueRef<'_>],
        count: usize,
        mut fill: impl FnMut(NewRows<'_>),
    ) -> Result<Vec<Entity>, Error> {
        self.copy_rows(archetype, values, count, &mut fill)
    }

    fn copy_rows<'v>(
        &mut self,
        archetype: Archetype,
        values: &[ValueRef<'v>],
        count: usize,
        fill: &mut dyn FnMut(NewRows<'_>),
    ) -> Result<Vec<Entity>, Error> {
        let id = archetype.id_in(self)?;
        self.check_room(count, self.storage.table(id).row_bytes())?;
        let source = |&value: &ValueRef<'v>| match value.info().kind {
            Kind::Tag => Ok(Source::Name(value.info())),
            _ => value.info().check_clone().map(|()| Source::Clone(value)),
        };
        let mut sources: Vec<Source<'v>> = values.iter().map(source).collect::<Result<_, _>>()?;
        let given: Vec<&TypeInfo> = values.iter().map(|value| value.info()).collect();
        sources.extend(self.composition(id).defaults_beside(&given)?);
        let edit = self.insertion(&mut DynamicBundles::described_by(&sources))?.edit();
        let (root, mut entities) = (self.storage.root_of(id), Vec::new());
        self.spawn_many(root, edit, Some(&mut entities), &mut |new| {
            new.keep_rows();
            new.add_copies(&sources, count);
            let ((ranges, storage), mut first) = (new.rows(), 0);
            for &rows in ranges {
                fill(NewRows { storage, rows, first });
                first += rows.len as usize;
            }
        });
        self.finish_change();
        Ok(entities)
    }
}
