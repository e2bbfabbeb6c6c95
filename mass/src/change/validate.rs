//! The first step of a change: every reason to refuse it, found before anything changes.

use super::World;

use crate::storage::{Batch, EditId, EditSpec, Form, KnownEdit, Mode, PartRef};
use crate::{Entity, Error, ValueRef};

impl World {
    /// The edit that a type describes.
    ///
    /// # Errors
    /// If it names a type twice, or one of another context.
    #[inline(always)]
    pub(crate) fn edit_for(&mut self, spec: &EditSpec) -> Result<KnownEdit, Error> {
        #[cold]
        fn add(world: &mut World, spec: &EditSpec) -> Result<(), Error> {
            spec.types().try_for_each(|info| world.register_type(info))?;
            world.storage.add_edit(spec)
        }
        loop {
            match self.storage.known_edit(spec) {
                Some(edit) => return Ok(edit),
                None => add(self, spec)?,
            }
        }
    }

    /// The bundles, with the edit that inserts them.
    ///
    /// # Errors
    /// As [`edit_for`](Self::edit_for).
    pub(crate) fn insertion<'b>(
        &mut self,
        bundles: &'b mut crate::storage::DynamicBundles,
    ) -> Result<Batch<'b>, Error> {
        bundles.parts().iter().try_for_each(|part| self.register_type(part.info))?;
        bundles.insertion(&mut self.storage)
    }

    /// Whether [`validate`](Self::validate) could refuse bundles of this edit.
    pub(crate) fn may_refuse(&self, edit: EditId) -> bool {
        self.storage.edit(edit).parts.iter().any(|it| {
            it.part.form == Form::Handle
                || self.watchers.of(it.part.info).any(|it| it.watcher.is_strict())
        })
    }

    /// Checks the first `count` bundles, which are meant for `targets`, or without those for new
    /// entities.
    ///
    /// # Errors
    /// If one has a shared handle of another world, or a value that a strict watcher refuses.
    pub(crate) fn validate(
        &self,
        batch: &Batch<'_>,
        targets: Option<&[Entity]>,
        count: usize,
    ) -> Result<(), Error> {
        self.validate_handles(batch, count)?;
        let (storage, edit) = (&self.storage, self.storage.edit(batch.edit()));
        for (at, part) in edit.parts.iter().enumerate() {
            let watch = self.watchers.of(part.part.info).find(|it| it.watcher.is_strict());
            let Some(watch) = watch else { continue };
            let arrival = |nth: usize| {
                let PartRef::Value(value) = batch.part(storage, nth, at) else { return None };
                let Some(targets) = targets else { return Some((None, value)) };
                let has = storage.has_at(storage.slots.locate(targets[nth])?, part.part.info);
                let skipped = edit.mode == if has { Mode::InsertIfAbsent } else { Mode::Set };
                (!skipped).then_some((Some(targets[nth]), value))
            };
            watch.catch_up(self.reader(), None);
            match count {
                1 => watch.watcher.validate(arrival(0).as_slice()),
                _ => watch.watcher.validate(&(0..count).filter_map(arrival).collect::<Vec<_>>()),
            }?;
        }
        Ok(())
    }

    /// As [`validate`](Self::validate), for one value of a new entity.
    pub(crate) fn validate_value(&self, value: ValueRef<'_>) -> Result<(), Error> {
        self.watchers.of(value.info()).filter(|it| it.watcher.is_strict()).try_for_each(|watch| {
            watch.catch_up(self.reader(), None);
            watch.watcher.validate(&[(None, value)])
        })
    }

    /// The part of [`validate`](Self::validate) that refuses shared handles of other worlds.
    pub(crate) fn validate_handles(&self, batch: &Batch<'_>, count: usize) -> Result<(), Error> {
        let parts = self.storage.edit(batch.edit()).parts.iter().enumerate();
        for (at, part) in parts.filter(|(_, it)| it.part.form == Form::Handle) {
            for nth in 0..count {
                if let PartRef::Handle(token) = batch.part(&self.storage, nth, at) {
                    self.storage.shared.redeem(token, part.part.info)?;
                }
            }
        }
        Ok(())
    }

    pub(crate) fn check_reserved(&mut self, entity: Entity) -> Result<(), Error> {
        self.storage.slots.flush_reservations();
        if self.storage.slots.is_reserved(entity) {
            Ok(())
        } else {
            Err(Error::NotReserved { entity })
        }
    }

    /// Fails unless there are handles for `count` more entities, and the system could have memory for
    /// them if their values take `bytes` each.
    pub(crate) fn check_room(&mut self, count: usize, bytes: usize) -> Result<(), Error> {
        if count <= self.storage.slots.available() {
            return check_memory(count, bytes + 2 * size_of::<Entity>());
        }
        let message = format!(
            "the world has too few entity indexes left for {count} more; spawn fewer, and end an endless iterator with `take`"
        );
        Err(Error::InvalidSetting { message })
    }
}

/// A batch of up to this size is spawned without asking.
const TRUSTED_BYTES: usize = 1 << 29;

/// Running out of memory would abort the process, so the system is asked before a very large batch.
pub(crate) fn check_memory(count: usize, bytes: usize) -> Result<(), Error> {
    let fits = |all: usize| {
        all <= TRUSTED_BYTES
            || std::hint::black_box(&mut Vec::<u8>::new()).try_reserve_exact(all).is_ok()
    };
    if u32::try_from(count).is_ok() && count.checked_mul(bytes).is_some_and(fits) {
        return Ok(());
    }
    let message = format!(
        "{count} entities of {bytes} bytes each are more than a world or this system's memory can hold; spawn fewer"
    );
    Err(Error::InvalidSetting { message })
}

/// For an iterator that promises more bundles than there is room for. It may promise more than it has, so
/// it is only refused with `error` once it has yielded some tens of thousands.
pub(crate) fn short_of_its_hint<B>(
    bundles: impl Iterator<Item = B>,
    error: Error,
) -> Result<Vec<B>, Error> {
    let most = bundles.size_hint().0.min(((64 << 20) / size_of::<B>().max(1)).clamp(1, 1 << 16));
    let mut all = Vec::new();
    bundles.take(most).for_each(|bundle| all.push(bundle));
    if all.len() < most { Ok(all) } else { Err(error) }
}
