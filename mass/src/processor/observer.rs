//! Observers: processors that listen to structural changes.

use std::any::TypeId;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use super::{Definition, Event, Observer, Runner};
use crate::change::{Change, ExclusiveCell, Interest, Listener, Role, Transition};
use crate::command::Deferred;
use crate::storage::{ElementId, Storage, ToggleSet};
use crate::unwind::{FirstPanic, lock};
use crate::{Error, World};

pub(super) struct InstalledObserver {
    pub runner: Mutex<Runner>,
    pub enabled: AtomicBool,
    added: Vec<ElementId>,
    removed: Vec<ElementId>,
    overwritten: Vec<ElementId>,
    toggles: ToggleSet,
    spawn: bool,
    despawn: bool,
}

impl InstalledObserver {
    fn run(&self, world: &mut ExclusiveCell<'_>, change: Change<'_>) {
        let mut runner = lock(&self.runner);
        if !self.enabled.load(Relaxed) || !runner.definition.options.runs_in(world.mode()) {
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
    fn toggles(&self) -> ToggleSet {
        self.toggles
    }

    fn interest(&self, storage: &Storage, transition: Transition) -> Interest {
        Interest {
            before: self.despawn && transition.edge.is_none()
                || self.removed.iter().any(|&it| transition.removes(storage, it))
                || self.overwritten.iter().any(|&it| transition.overwrites(storage, it)),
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
    /// If its parameters conflict through generics, it uses a type of another context, or it lets a
    /// cosmetic type reach a [lockstep](crate::SimulationBuilder::lockstep) simulation.
    pub fn try_observe<O: Observer>(&mut self) -> Result<(), Error> {
        if self.lockstep && self.installed(O::__DEFINITION).is_none() {
            O::__DEFINITION.check_lockstep()?;
        }
        self.install(O::__DEFINITION)
    }

    /// Turns an observer on or off. It never learns of the changes that happen while it is off.
    ///
    /// # Errors
    /// If it has not been installed.
    pub fn set_observer_enabled<O: Observer>(&mut self, enabled: bool) -> Result<(), Error> {
        let missing = || {
            let name = O::__DEFINITION.label.name();
            let message = format!(
                "the observer `{name}` is not installed in this world; call `observe` first"
            );
            Error::InvalidSetting { message }
        };
        self.installed(O::__DEFINITION).ok_or_else(missing)?.enabled.store(enabled, Relaxed);
        Ok(())
    }

    pub(crate) fn is_observer_enabled(&self, definition: &Definition) -> Option<bool> {
        self.installed(definition).map(|observer| observer.enabled.load(Relaxed))
    }

    fn installed(&self, definition: &Definition) -> Option<&InstalledObserver> {
        let all = &self.extension::<InstalledObservers>()?.0;
        all.iter().find(|(id, _)| *id == definition.label.id).map(|(_, observer)| &**observer)
    }

    pub(crate) fn install(&mut self, definition: &'static Definition) -> Result<(), Error> {
        if self.installed(definition).is_some() {
            return Ok(());
        }
        let mut runner = Runner::new(definition)?;
        if !definition.is_observer() || definition.trigger.is_some() {
            return Err(Error::Unsuitable {
                name: definition.label.name(),
                reason: "is not an observer".to_owned(),
            });
        }
        let [mut added, mut removed, mut overwritten] = [const { Vec::new() }; 3];
        let events = definition.options.events;
        for event in events {
            let (list, types) = match event {
                Event::Spawn | Event::Despawn => continue,
                Event::Add(types) => (&mut added, types),
                Event::Remove(types) => (&mut removed, types),
                Event::Overwrite(types) => (&mut overwritten, types),
            };
            for part in (types.parts)() {
                self.register_type(part.info)?;
                list.push(self.storage.register(part.info));
            }
        }
        runner.attach(self)?;
        Deferred::of(self);
        let observer = Arc::new(InstalledObserver {
            runner: Mutex::new(runner),
            enabled: AtomicBool::new(true),
            toggles: added
                .iter()
                .chain(&removed)
                .filter_map(|&it| self.storage.toggle_of(it))
                .collect(),
            added,
            removed,
            overwritten,
            spawn: events.iter().any(|event| matches!(event, Event::Spawn)),
            despawn: events.iter().any(|event| matches!(event, Event::Despawn)),
        });
        self.listen(Role::Observer, observer.clone());
        self.extension_or(|_| InstalledObservers::default())
            .0
            .push((definition.label.id, observer));
        Ok(())
    }
}
