//! A config once it is built, and the registry of them.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::{Arc, Mutex, PoisonError};

use mass::{Archetype, Composition, Entity, NewRows, Subsystem, TypeInfo, Value, ValueRef, World};

use super::traits::{Fill, Initial};
use crate::draw::Streams;
use crate::source::normalized;
use crate::{Error, limits};

/// A built config: the types of an archetype that has its name, and their initial values.
pub struct Template {
    name: String,
    composition: Composition,
    values: Vec<Value>,
    draws: Vec<(&'static TypeInfo, Fill)>,
    /// The archetype that was last found to have its types, since finding out visits every chunk.
    fitting: Mutex<Option<Archetype>>,
}

impl Template {
    pub(super) fn new(
        name: &str,
        types: impl Iterator<Item = (&'static TypeInfo, Initial)>,
    ) -> Self {
        let (mut composition, mut values, mut draws) = (Composition::new(), Vec::new(), Vec::new());
        for (info, initial) in types {
            composition = composition.with(info);
            match initial {
                Initial::Unset => {}
                Initial::Set(value, _) => values.push(value),
                Initial::Drawn(value, fill) => {
                    values.push(value);
                    draws.push((info, fill));
                }
            }
        }
        Self { name: name.to_owned(), composition, values, draws, fitting: Mutex::new(None) }
    }

    /// The name of the config, and of the archetype.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The types that its entities start with.
    pub fn composition(&self) -> &Composition {
        &self.composition
    }

    pub(crate) fn value<T: mass::Element>(&self) -> Option<&T> {
        self.values.iter().find_map(|value| value.as_ref().downcast())
    }

    /// The template's archetype. It is looked up by name each time, since a handle would not
    /// survive loading a snapshot. If a snapshot from before a change of the config has an
    /// archetype of that name with other types, the name gets a number.
    pub(crate) fn archetype(&self, world: &mut World) -> Result<Archetype, mass::Error> {
        let mut fitting = self.fitting.lock().unwrap_or_else(PoisonError::into_inner);
        let (mut name, mut number) = (self.name.clone(), 1);
        while let Some(archetype) = world.archetype_named(&name) {
            if *fitting == Some(archetype)
                || world.archetype_report(archetype)?.composition == self.composition
            {
                return Ok(*fitting.insert(archetype));
            }
            number += 1;
            name = archetype_name(&self.name, number);
        }
        world.add_archetype(&name, &self.composition, None)
    }

    /// Spawns `count` entities. `streams` is the source of drawn values, with the number of
    /// entities that have used it so far. Without it, the draws depend on the world's seed, the
    /// frame and the new handles.
    pub(crate) fn spawn(
        &self,
        world: &mut World,
        count: usize,
        overrides: &[Value],
        streams: Option<(Streams, u64)>,
        mut fill: impl FnMut(&mut NewRows<'_>),
    ) -> Result<Vec<Entity>, Error> {
        if count > limits::ENTITIES {
            return Err(Error::Count { count: count as f64 });
        }
        overrides.iter().try_for_each(|value| self.expect(value.info()))?;
        let kept = |info| overrides.iter().all(|value| value.info() != info);
        let values = self.values.iter().filter(|value| kept(value.info())).chain(overrides);
        let values: Vec<ValueRef<'_>> = values.map(Value::as_ref).collect();
        let draws = self.draws.iter().filter(|(info, _)| kept(info));
        // Each type has streams of its own, so a new trait leaves the draws of the others alone.
        let draws: Vec<_> = draws.map(|(info, fill)| (info.name(), fill)).collect();
        let (archetype, source) = (self.archetype(world)?, world.random_source());
        Ok(world.spawn_copies(archetype, &values, count, |mut rows| {
            let Some(&first) = rows.entities().first() else { return };
            let (streams, skipped) = match streams {
                Some((streams, before)) => (streams, before + rows.first() as u64),
                None => (Streams::new(source.of(first).u64()), 0),
            };
            draws
                .iter()
                .for_each(|(name, draw)| draw(&mut rows, streams.named(name).skip(skipped)));
            fill(&mut rows);
        })?)
    }

    pub(crate) fn expect(&self, info: &TypeInfo) -> Result<(), Error> {
        let lacking = || Error::NotInTemplate { template: self.name.clone(), name: info.name() };
        self.composition.contains(info).then_some(()).ok_or_else(lacking)
    }
}

/// The name of a template's first archetype, of its second, and so on.
pub(super) fn archetype_name(template: &str, number: usize) -> String {
    if number == 1 { template.to_owned() } else { format!("{template} ({number})") }
}

impl fmt::Debug for Template {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.name, self.composition)
    }
}

/// The template of every config that is not abstract. [`Spawn`](crate::Spawn) makes entities of them.
#[derive(Subsystem, Clone, Debug, Default)]
#[mass(thread_safe_read)]
pub struct Templates(
    pub(crate) BTreeMap<String, Arc<Template>>,
    /// Why there is no template, for each name that looks as if it had one.
    pub(crate) BTreeMap<String, String>,
);

impl Templates {
    /// The template of that name.
    ///
    /// # Errors
    /// If there is none. The error offers the nearest name.
    pub fn get(&self, name: &str) -> Result<&Arc<Template>, Error> {
        let key = normalized(name);
        self.0.get(&key).ok_or_else(|| match self.1.get(&key) {
            Some(reason) => Error::Unknown { message: reason.clone() },
            None => Error::unknown("template", name, self.0.keys()),
        })
    }

    /// All templates, by name.
    pub fn iter(&self) -> impl Iterator<Item = &Template> {
        self.0.values().map(|template| &**template)
    }

    pub(crate) fn find(world: &World, name: &str) -> Result<Arc<Template>, Error> {
        world.subsystem::<Self>().ok_or(Error::NoContent)?.get(name).cloned()
    }
}
