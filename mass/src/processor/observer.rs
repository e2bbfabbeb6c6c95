//! Observers: processors that listen to structural changes.

use std::any::TypeId;
use std::sync::{Arc, Mutex};

use super::{Definition, Event, Observer, Runner};
use crate::storage::{ElementId, Storage};
use crate::unwind::{FirstPanic, lock};
use crate::world::{Change, Held, Interest, Listener, Role, Step};
use crate::{Error, World};

pub(super) struct Observing {
    pub runner: Mutex<Runner>,
    added: Vec<ElementId>,
    removed: Vec<ElementId>,
    spawn: bool,
    despawn: bool,
}

impl Observing {
    fn run(&self, world: Held<'_>, change: Change<'_>) {
        let mut runner = lock(&self.runner);
        if !runner.definition.options.runs_in(world.mode) {
            return;
        }
        let mut panic = FirstPanic::default();
        if let Some(Err(error)) = panic.catch(|| runner.run_on(world, change.chunk, change.rows)) {
            world.report(error);
        }
        if panic.happened() {
            panic.merge(runner.commands.discard());
        } else if runner.commands.has_any() {
            world.deferred.answer((runner.definition.label.path)(), &mut runner.commands);
        }
        panic.resume();
    }
}

impl Listener for Observing {
    fn interest(&self, storage: &Storage, step: Step) -> Interest {
        Interest {
            before: self.despawn && step.edge.is_none()
                || self.removed.iter().any(|&it| step.removes(storage, it)),
            after: self.spawn && step.from.is_none()
                || self.added.iter().any(|&it| step.adds(storage, it)),
        }
    }

    fn before(&self, world: Held<'_>, change: Change<'_>) {
        self.run(world, change);
    }

    fn after(&self, world: Held<'_>, change: Change<'_>) {
        self.run(world, change);
    }
}

/// The observers that a world has.
#[derive(Default)]
pub(super) struct Installed(pub Vec<(TypeId, Arc<Observing>)>);

impl World {
    /// Installs an observer, unless the world has it already. If it cannot be installed, that is
    /// kept as a fault for the next `tick`, `run` or `flush`.
    pub fn observe<O: Observer>(&mut self) {
        if let Err(error) = self.try_observe::<O>() {
            self.report(error);
        }
    }

    /// As [`observe`](Self::observe), returning the error.
    ///
    /// # Errors
    /// If its parameters conflict through generics, or it uses a type of another context.
    pub fn try_observe<O: Observer>(&mut self) -> Result<(), Error> {
        self.install(O::__DEFINITION)
    }

    pub(crate) fn install(&mut self, definition: &'static Definition) -> Result<(), Error> {
        if self
            .extension_or(|_| Installed::default())
            .0
            .iter()
            .any(|(id, _)| *id == definition.label.id)
        {
            return Ok(());
        }
        let mut runner = Runner::new(definition)?;
        if !definition.is_observer() || definition.trigger.is_some() {
            return Err(Error::Unsuitable {
                name: definition.label.name(),
                reason: "is not an observer".to_owned(),
            });
        }
        let (mut added, mut removed, mut spawn, mut despawn) =
            (Vec::new(), Vec::new(), false, false);
        for event in definition.options.events {
            match *event {
                Event::Spawn => spawn = true,
                Event::Despawn => despawn = true,
                Event::Add(parts) | Event::Remove(parts) => {
                    let list =
                        if matches!(event, Event::Add(_)) { &mut added } else { &mut removed };
                    for part in parts() {
                        self.meet(part.info)?;
                        list.push(self.storage.register(part.info));
                    }
                }
            }
        }
        runner.attach(self)?;
        let runner = Mutex::new(runner);
        let observer = Arc::new(Observing { runner, added, removed, spawn, despawn });
        self.listeners.add(Role::Observer, observer.clone());
        self.extension_or(|_| Installed::default()).0.push((definition.label.id, observer));
        Ok(())
    }
}
