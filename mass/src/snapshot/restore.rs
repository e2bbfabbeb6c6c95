//! Putting an image in the place of a world's contents.
//!
//! What was there goes to the graveyard, so no user code runs until the world is whole again.

use std::collections::VecDeque;

use super::capture::local_serialisers;
use super::image::{Image, ProcessorImage};
use super::{Loaded, refusal};
use crate::meta::KeyMap;
use crate::processor::{Kept, Runner};
use crate::storage::Arrival;
use crate::unwind::FirstPanic;
use crate::{Error, World};

/// The state that one processor will get. One that the image does not know starts afresh.
struct Revival<'a> {
    image: Option<&'a ProcessorImage>,
    locals: Vec<Loaded<'a>>,
}

/// Calls its argument with each of a simulation's processors, and its switch.
pub(super) type Processors<'a> = dyn FnMut(&mut dyn FnMut(&mut Runner, &mut bool) -> Result<(), Error>) -> Result<(), Error>
    + 'a;

impl<'a> Revival<'a> {
    fn prepare(
        world: &World,
        runner: &mut Runner,
        image: Option<&'a ProcessorImage>,
    ) -> Result<Self, Error> {
        let bare = runner
            .kept(world)
            .into_iter()
            .filter_map(|kept| if let Kept::Local { bare, .. } = kept { Some(bare) } else { None });
        let stored = image.into_iter().flat_map(|image| &image.locals);
        let locals = bare
            .zip(stored)
            .map(|(bare, stored)| local_serialisers(runner, bare).deserialise(stored, 1))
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
        for kept in runner.kept(world) {
            match kept {
                Kept::Cursor(info, cursor) => world.channels.set_unread(
                    info,
                    &cursor,
                    unread.next().copied().unwrap_or(u64::MAX),
                ),
                Kept::Local { value, replace, .. } => {
                    let new = locals.next().map(|mut new| (new.give_up(), new));
                    // SAFETY: the runner's own value, and the new one was deserialised as its type.
                    panic.catch(|| unsafe { replace(value, new.as_ref().map(|new| new.0)) });
                }
            }
        }
    }
}

impl World {
    /// With `whole`, saved subsystems that the image lacks are removed. If it fails, nothing has
    /// changed but which types the world has met.
    pub(super) fn restore_image(
        &mut self,
        image: &Image,
        whole: bool,
        processors: &mut Processors<'_>,
    ) -> Result<(), Error> {
        let mut prepared = self.prepare(image)?;
        let mut by_name = KeyMap::<&str, VecDeque<&ProcessorImage>>::default();
        image.processors.iter().for_each(|it| by_name.entry(&it.name).or_default().push_back(it));
        let mut revivals = VecDeque::new();
        let mut prepare = |runner: &mut Runner| {
            let image = by_name
                .get_mut(runner.definition.saved_name().as_str())
                .and_then(VecDeque::pop_front);
            Revival::prepare(self, runner, image)
                .map(|revival| revivals.push_back((runner.definition.label.id, revival)))
        };
        self.each_runner(&mut prepare)?;
        processors(&mut |runner, _| prepare(runner))?;

        let arrivals = prepared
            .types
            .iter_mut()
            .zip(&image.types)
            .zip(prepared.elements.iter().zip(&mut prepared.spares))
            .map(|((column, image), (&element, spares))| {
                let shared = std::mem::take(&mut column.keys)
                    .into_iter()
                    .zip(image.shared.iter().map(|it| it.version))
                    .collect();
                Arrival {
                    element,
                    values: column.values.give_up(),
                    spares: spares.give_up(),
                    shared,
                }
            });
        let families =
            image.families.iter().map(|family| (family.name.clone(), family.chunk_bytes)).collect();
        // SAFETY: `prepare` has checked the archetypes, planned the slots for them, and made as many
        // values of each type as they need.
        unsafe {
            self.storage.replace(
                prepared.slots,
                families,
                &image.archetypes,
                arrivals.collect(),
                image.tick,
            )
        };
        (self.time, self.seed, self.skipped) = (prepared.time, image.seed, image.skipped_commands);
        self.listeners.forget_steps();
        let links = prepared
            .relations
            .iter()
            .zip(&image.relations)
            .map(|(&at, relation)| (at, &relation.links[..]));
        self.replace_links(links);

        // From here on user code runs: `Drop` and `Default`.
        let mut panic = self.channels.clear();
        for (mut column, signals) in prepared.signals.into_iter().zip(&image.signals) {
            // SAFETY: a signal, with a value for each target.
            unsafe {
                self.channels.fill(
                    column.info,
                    column.values.give_up(),
                    &signals.targets,
                    &signals.due,
                    signals.old,
                )
            };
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
        for mut column in prepared.subsystems {
            // SAFETY: one value of that subsystem.
            panic.catch(|| unsafe {
                self.subsystems
                    .insert(column.info, column.info.erased.boxed(column.values.give_up()))
            });
        }
        let mut revive = |runner: &mut Runner, enabled: &mut bool| {
            // The types of the values were those of this very processor.
            if let Some((_, revival)) =
                revivals.pop_front().filter(|(id, _)| *id == runner.definition.label.id)
            {
                *enabled = revival.image.is_none_or(|image| image.enabled);
                revival.apply(self, runner, &mut panic);
            }
            Ok(())
        };
        self.each_runner(&mut |runner| revive(runner, &mut true))?;
        processors(&mut revive)?;
        panic.merge(self.deferred.discard());
        panic.catch(|| drop(self.faults().take()));
        panic.merge(self.reload_watchers());
        panic.merge(self.storage.graveyard.bury_each());
        panic.resume();
        Ok(())
    }
}
