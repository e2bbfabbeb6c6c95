//! Putting an image in the place of a world's contents.
//!
//! What was there goes to the drop queue, so no user code runs until the world is whole again.

use std::collections::VecDeque;

use super::image::{Image, ProcessorImage};
use super::migration::{Dropped, Migration, Migrations};
use super::refusal;
use crate::command::Deferred;
use crate::meta::{AnyVec, KeyMap};
use crate::param::SavedState;
use crate::processor::Runner;
use crate::signal::{Channels, Marks};
use crate::storage::{Batch, LoadedValues, Location, Rows, SharedId, Storage};
use crate::unwind::FirstPanic;
use crate::{Entity, Error, TypeInfo, World};

/// The state that one processor will get. One that the image does not know starts afresh.
struct ProcessorState<'a> {
    image: Option<&'a ProcessorImage>,
    /// Each holds one value.
    locals: Vec<AnyVec>,
}

/// Calls its argument with each of a simulation's processors, and its switch.
pub(super) type Processors<'a> = dyn FnMut(&mut dyn FnMut(&mut Runner, &mut bool) -> Result<(), Error>) -> Result<(), Error>
    + 'a;

impl<'a> ProcessorState<'a> {
    fn prepare(
        world: &World,
        runner: &mut Runner,
        image: Option<&'a ProcessorImage>,
        migration: &mut Migration<'_>,
    ) -> Result<Self, Error> {
        let definition = runner.definition;
        let types = runner.saved_states(world).into_iter().filter_map(|state| match state {
            SavedState::Local(local) => {
                Some(definition.local_serialisers(local.bare_serialisers()))
            }
            SavedState::Position(..) => None,
        });
        let stored = image.into_iter().flat_map(|image| &image.locals);
        let locals = types
            .zip(stored)
            .map(|(serialisers, stored)| {
                stored.load((&serialisers.name(), &serialisers), 1, migration)
            })
            .map(|loaded| Ok(loaded?.into_owned().expect("it has one value")))
            .collect::<Result<_, _>>();
        let named = |error: Error| {
            refusal(format!("in a `Local` of `{}`, {error}", runner.definition.label.name()))
        };
        Ok(Self { image, locals: locals.map_err(named)? })
    }

    fn apply(self, world: &World, runner: &mut Runner, panic: &mut FirstPanic) {
        runner
            .set_last_run(world.storage.first_tick + self.image.map_or(0, |image| image.last_run));
        let (mut locals, mut unread) =
            (self.locals.into_iter(), self.image.into_iter().flat_map(|image| &image.unread));
        for state in runner.saved_states(world) {
            match state {
                SavedState::Position(info, position) => {
                    Channels::set_unread(world, info, position, unread.next().copied());
                }
                SavedState::Local(local) => {
                    _ = panic.catch(|| local.replace(locals.next().as_mut()))
                }
            }
        }
    }
}

impl World {
    /// A checkpoint removes the saved subsystems that it lacks. If it fails, nothing has
    /// changed but which types the world has registered.
    pub(super) fn restore_image(
        &mut self,
        image: &Image,
        processors: &mut Processors<'_>,
    ) -> Result<(), Error> {
        let whole = image.is_checkpoint;
        let rollback = whole && image.slots.first_index == self.storage.slots.first_index();
        let migrations = self.extension::<Migrations>().cloned().unwrap_or_default();
        let mut migration = migrations.start();
        let mut prepared = self.prepare(image, &mut migration)?;
        let mut by_name = KeyMap::<&str, VecDeque<&ProcessorImage>>::default();
        image.processors.iter().for_each(|it| by_name.entry(&it.name).or_default().push_back(it));
        let mut states = VecDeque::new();
        let mut prepare = |runner: &mut Runner, _: &mut bool| {
            let image = by_name
                .get_mut(runner.definition.saved_name().as_str())
                .and_then(VecDeque::pop_front);
            ProcessorState::prepare(self, runner, image, &mut migration)
                .map(|state| states.push_back((runner.definition.label.id, state)))
        };
        self.each_runner(&mut prepare)?;
        processors(&mut prepare)?;

        let types = prepared.types.iter_mut().zip(&image.types).zip(&mut prepared.spares);
        let values = types.map(|((own, image), spares)| {
            own.as_mut().map(|own| LoadedValues {
                shared: Box::new(image.shared.iter().enumerate().map(
                    |(nth, it)| match &it.interned {
                        Some((key, id)) => (&key[..], *id, it.version),
                        None => (&own.keys[nth][..], SharedId::default(), it.version),
                    },
                )),
                values: own.values.take_all(own.info),
                spares: spares.take_all(own.info),
            })
        });
        self.storage.load(prepared.plan, values.collect(), image.tick);
        (self.time, self.seed, self.skipped) = (prepared.time, image.seed, image.skipped_commands);
        self.forget_old_entities();
        let infos: Vec<_> =
            prepared.types.iter().map(|own| own.as_ref().map(|it| it.info)).collect();
        let known = || infos.iter().enumerate().filter_map(|(at, info)| Some((at, (*info)?)));
        known().for_each(|(at, info)| self.load_hidden(image, at, info));
        if !whole {
            *self.extension_or(|_| Dropped::default()) = Dropped(migration.dropped);
        }
        let links =
            prepared.relations.iter().zip(&image.relations).filter_map(|(&at, relation)| {
                Some((at?, &relation.links[..], relation.nodes.as_ref()))
            });
        self.replace_links(links);

        // From here on user code runs: `Drop` and `Default`.
        let mut panic = Channels::clear(self);
        for (at, info) in
            known().filter(|(at, info)| !info.is_toggle() && !image.types[*at].holders.is_empty())
        {
            panic.catch(|| self.load_as_plain_tag(info, &image.types[at].holders));
        }
        for (own, saved) in prepared.signals.into_iter().zip(&image.signals) {
            if let Some((info, mut values)) =
                own.and_then(|own| Some((own.info, own.values.into_owned()?)))
            {
                let marks = Marks { old: saved.old, older: saved.older, read: saved.read };
                Channels::fill(self, (info, &mut values), &saved.targets, &saved.due, marks);
            }
        }
        let stale: Vec<_> = self
            .subsystems
            .types()
            .filter(|info| whole && info.declaration.saving.opted_in)
            .collect();
        for info in stale
            .into_iter()
            .filter(|&info| prepared.subsystems.iter().all(|column| column.info != info))
        {
            panic.catch(|| self.subsystems.discard(info));
        }
        for own in prepared.subsystems {
            let value =
                own.values.into_owned().and_then(|mut it| own.info.erased.take_subsystem(&mut it));
            panic.catch(|| self.subsystems.insert(own.info, value.expect("it has one value")));
        }
        let mut apply_state = |runner: &mut Runner, enabled: &mut bool| {
            // The types of the values were those of this very processor.
            if let Some((_, state)) =
                states.pop_front().filter(|(id, _)| *id == runner.definition.label.id)
            {
                *enabled = state.image.is_none_or(|image| image.enabled);
                state.apply(self, runner, &mut panic);
            }
            Ok(())
        };
        self.each_runner(&mut apply_state)?;
        processors(&mut apply_state)?;
        panic.merge(Deferred::of(self).discard());
        panic.catch(|| drop(self.faults().take()));
        for watch in self.watchers.iter() {
            let saved = known().find(|&(_, info)| info == self.storage.info(watch.element));
            let latecomers = saved.map_or(&[][..], |(at, _)| &image.types[at].latecomers);
            panic.catch(|| {
                watch.watcher.reload(self.reader().only(watch.element, None), latecomers, rollback)
            });
        }
        panic.merge(self.storage.dropped.try_drop_all());
        panic.resume();
        Ok(())
    }

    /// Gives the entities that have just been loaded the bits or the ticks of one of the image's types.
    fn load_hidden(&mut self, image: &Image, at: usize, info: &'static TypeInfo) {
        let (saved, storage) = (&image.types[at], &mut self.storage);
        let location =
            |storage: &Storage, entity| storage.slots.locate(entity).expect("it has been checked");
        if let Some(toggle) = storage.toggle_for(info) {
            for entity in saved.holders.iter().copied().chain(image.rows_with(at).map(|it| it.0)) {
                storage.set_toggle(toggle, location(storage, entity), true);
            }
            saved.flipped.iter().for_each(|&it| storage.mark_untold(toggle, location(storage, it)));
        } else if info.is_tracked() {
            // Saved before it was tracked, a value counts as new when its chunk was last written.
            let (mut exact, first_tick) =
                (saved.ticks.as_chunks().0.iter().copied(), storage.first_tick);
            let ticks = image.rows_with(at).map(|(entity, version)| {
                (
                    entity,
                    exact
                        .next()
                        .unwrap_or([version; 2])
                        .map(|it| first_tick + it.min(version).max(1)),
                )
            });
            let element = storage.register(info);
            storage.set_ticks(element, ticks);
        }
    }

    /// Moves the holders of what was saved as a toggle to archetypes with that tag. No listener is told.
    fn load_as_plain_tag(&mut self, info: &'static TypeInfo, holders: &[Entity]) {
        let edit = self.storage.edit_by_names(&[info], &[]).expect("it is one type");
        let mut batch = Batch::without_values(edit);
        for &entity in holders {
            let Location { chunk, row } = self.locate(entity).expect("it has been checked");
            let plan = self
                .storage
                .plan_edit(chunk, Rows::one(row), &mut batch, 0)
                .expect("a tag has no handle");
            self.storage.transfer(plan, None);
        }
    }
}
