//! Putting an image in the place of a world's contents.
//!
//! What was there goes to the drop queue, so no user code runs until the world is whole again.

use std::collections::VecDeque;

use super::image::{Image, ProcessorImage};
use super::refusal;
use crate::command::Deferred;
use crate::meta::{AnyVec, KeyMap};
use crate::param::SavedState;
use crate::processor::Runner;
use crate::signal::Channels;
use crate::storage::LoadedValues;
use crate::unwind::FirstPanic;
use crate::{Error, World};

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
            .map(|(serialisers, stored)| stored.load(&serialisers, 1))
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
                    let unread = unread.next().copied().unwrap_or(u64::MAX);
                    Channels::set_unread(world, info, position, unread);
                }
                SavedState::Local(local) => {
                    _ = panic.catch(|| local.replace(locals.next().as_mut()))
                }
            }
        }
    }
}

impl World {
    /// With `whole`, saved subsystems that the image lacks are removed. If it fails, nothing has
    /// changed but which types the world has registered.
    pub(super) fn restore_image(
        &mut self,
        image: &Image,
        whole: bool,
        processors: &mut Processors<'_>,
    ) -> Result<(), Error> {
        let mut prepared = self.prepare(image)?;
        let mut by_name = KeyMap::<&str, VecDeque<&ProcessorImage>>::default();
        image.processors.iter().for_each(|it| by_name.entry(&it.name).or_default().push_back(it));
        let mut states = VecDeque::new();
        let mut prepare = |runner: &mut Runner| {
            let image = by_name
                .get_mut(runner.definition.saved_name().as_str())
                .and_then(VecDeque::pop_front);
            ProcessorState::prepare(self, runner, image)
                .map(|state| states.push_back((runner.definition.label.id, state)))
        };
        self.each_runner(&mut prepare)?;
        processors(&mut |runner, _| prepare(runner))?;

        let types = prepared.types.iter_mut().zip(&image.types).zip(&mut prepared.spares);
        let values = types.map(|((own, image), spares)| LoadedValues {
            shared: own.keys.drain(..).zip(image.shared.iter().map(|it| it.version)).collect(),
            values: own.values.take_all(own.info),
            spares: spares.take_all(own.info),
        });
        self.storage.load(prepared.plan, values.collect(), image.tick);
        (self.time, self.seed, self.skipped) = (prepared.time, image.seed, image.skipped_commands);
        self.forget_old_entities();
        let links = prepared
            .relations
            .iter()
            .zip(&image.relations)
            .map(|(&at, relation)| (at, &relation.links[..]));
        self.replace_links(links);

        // From here on user code runs: `Drop` and `Default`.
        let mut panic = Channels::clear(self);
        for (own, saved) in prepared.signals.into_iter().zip(&image.signals) {
            if let Some(mut values) = own.values.into_owned() {
                Channels::fill(
                    self,
                    (own.info, &mut values),
                    &saved.targets,
                    &saved.due,
                    saved.old,
                );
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
        self.each_runner(&mut |runner| apply_state(runner, &mut true))?;
        processors(&mut apply_state)?;
        panic.merge(Deferred::of(self).discard());
        panic.catch(|| drop(self.faults().take()));
        self.watchers.iter().for_each(|watch| _ = panic.catch(|| watch.watcher.reload()));
        panic.merge(self.storage.dropped.try_drop_all());
        panic.resume();
        Ok(())
    }
}
