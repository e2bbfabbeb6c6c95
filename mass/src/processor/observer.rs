//! Observers: processors that listen to structural changes.

use std::any::TypeId;
use std::sync::{Arc, Mutex};

use super::{Definition, Event, Observer, Runner};
use crate::change::{Change, ExclusiveCell, Interest, Listener, Role, Transition};
use crate::command::Deferred;
use crate::storage::{ElementId, Storage};
use crate::unwind::{FirstPanic, lock};
use crate::{Error, World};

pub(super) struct InstalledObserver {
    pub runner: Mutex<Runner>,
    added: Vec<ElementId>,
    removed: Vec<ElementId>,
    spawn: bool,
    despawn: bool,
}

impl InstalledObserver {
    fn run(&self, world: &mut ExclusiveCell<'_>, change: Change<'_>) {
        let mut runner = lock(&self.runner);
        if !runner.definition.options.runs_in(world.mode()) {
            return;
        }
        let mut panic = FirstPanic::default();
        if let Some(Err(error)) = panic.catch(|| runner.run_on(world, change.chunk, change.rows)) {
            world.report(error);
        }
        if panic.happened() {
            panic.merge(runner.commands.discard());
        } else if runner.commands.has_any() {
            Deferred::push(**world, (runner.definition.label.path)(), &mut runner.commands);
        }
        panic.resume();
    }
}

impl Listener for InstalledObserver {
    fn interest(&self, storage: &Storage, transition: Transition) -> Interest {
        Interest {
            before: self.despawn && transition.edge.is_none()
                || self.removed.iter().any(|&it| transition.removes(storage, it)),
            after: self.spawn && transition.from.is_none()
                || self.added.iter().any(|&it| transition.adds(storage, it)),
        }
    }

    fn before(&self, world: &mut ExclusiveCell<'_>, change: Change<'_>) {
        self.run(world, change);
    }

    fn after(&self, world: &mut ExclusiveCell<'_>, change: Change<'_>) {
        self.run(world, change);
    }
}

/// The observers that a world has.
#[derive(Default)]
pub(super) struct InstalledObservers(pub Vec<(TypeId, Arc<InstalledObserver>)>);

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
            .extension_or(|_| InstalledObservers::default())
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
                        self.register_type(part.info)?;
                        list.push(self.storage.register(part.info));
                    }
                }
            }
        }
        runner.attach(self)?;
        Deferred::of(self);
        let runner = Mutex::new(runner);
        let observer = Arc::new(InstalledObserver { runner, added, removed, spawn, despawn });
        self.listeners.add(Role::Observer, observer.clone());
        self.extension_or(|_| InstalledObservers::default())
            .0
            .push((definition.label.id, observer));
        Ok(())
    }
}
