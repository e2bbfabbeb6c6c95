//! Spawning many entities from one set of values, column by column.

use std::fmt;

use super::value::check_clone;
use super::{ValueMut, ValueRef};
use crate::meta::{Fragment, Kind, TypeInfo};
use crate::storage::{Form, Location, Mode, Packs, Source, Storage};
use crate::world::Run;
use crate::{Archetype, Entity, Error, World};

/// Consecutive new entities of [`World::spawn_copies`], which no observer has seen yet.
pub struct NewRows<'a> {
    /// Borrowed exclusively.
    storage: &'a Storage,
    run: Run,
    first: usize,
}

impl NewRows<'_> {
    /// The position of the first of them in the batch.
    pub fn first(&self) -> usize {
        self.first
    }

    /// Their handles.
    pub fn entities(&self) -> &[Entity] {
        &self.storage.chunk(self.run.chunk).entities()[self.run.start as usize..]
            [..self.run.len as usize]
    }

    fn fragment(&self, row: usize, info: &TypeInfo) -> Option<*mut u8> {
        let row = (row < self.run.len as usize && info.kind == Kind::Fragment)
            .then(|| self.run.start + row as u32)?;
        Some(self.storage.value_at(Location { chunk: self.run.chunk, row }, info)?.data)
    }

    /// Their values of the fragment `T`, if they have it.
    pub fn column_mut<T: Fragment>(&mut self) -> Option<&mut [T]> {
        let start = self.fragment(0, TypeInfo::of::<T>())?;
        // SAFETY: that many live values, and the storage is borrowed exclusively.
        Some(unsafe { std::slice::from_raw_parts_mut(start.cast(), self.run.len as usize) })
    }

    /// One fragment of the nth of them.
    pub fn value_mut(&mut self, row: usize, info: &'static TypeInfo) -> Option<ValueMut<'_>> {
        // SAFETY: a live value of that type, and the storage is borrowed exclusively.
        self.fragment(row, info).map(|data| unsafe { ValueMut::from_raw(info, data) })
    }
}

impl fmt::Debug for NewRows<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("NewRows").field("first", &self.first).field("len", &self.run.len).finish()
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

    fn copy_rows(
        &mut self,
        archetype: Archetype,
        values: &[ValueRef<'_>],
        count: usize,
        fill: &mut dyn FnMut(NewRows<'_>),
    ) -> Result<Vec<Entity>, Error> {
        let id = archetype.id_in(self)?;
        self.check_room(count)?;
        let (mut parts, mut sources) = (Vec::new(), Vec::new());
        for value in values {
            let form = if value.info().kind == Kind::Tag {
                Form::Name
            } else {
                check_clone(value.info()).map(|()| Form::Value)?
            };
            parts.push((value.info(), form));
            sources.push(Source::Clone(value.data()));
        }
        self.composition(id).complete(&mut parts)?;
        sources.resize(parts.len(), Source::Default);
        let edit = self.edit_of(Mode::Insert, Packs::new(&parts).parts(), &[])?;
        let root = self.storage.root_of(id);

        let mut entities = Vec::new();
        // SAFETY: the sources are those of the edit's parts, and are borrowed for the whole call.
        unsafe {
            self.births(root, edit, Some(&mut entities), &mut |births| {
                births.keeps_runs = true;
                births.add_copies(&parts, &sources, count);
                let mut first = 0;
                for &run in births.runs.iter() {
                    fill(NewRows { storage: &births.world.storage, run, first });
                    first += run.len as usize;
                }
            });
        }
        self.settle();
        Ok(entities)
    }
}
