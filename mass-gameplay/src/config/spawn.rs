//! Making entities from a template, at once or through a command.

use mass::{
    BatchedCommand, BoxedError, CommandKind, Entity, EntityElement, NewRows, TypeInfo, Value, World,
};

use super::Templates;
use crate::draw::Streams;
use crate::{Error, Transform};

/// An order for entities of one template. Observers see their final values.
///
/// As a command, `commands.push(Spawn::of("guard").with(..))`, it makes one entity.
///
/// ```
/// use mass::prelude::*;
/// use mass_gameplay::prelude::*;
///
/// let content = Catalog::new().config_toml("guard", "movement = true").build()?;
/// let mut sim = Simulation::builder().plugin(content).build()?;
/// let gate = Transform::at(Vec3::X * 20.0);
/// let guard = Spawn::of("guard").with(gate).one(sim.world_mut())?;
/// assert_eq!(sim.world().get(guard), Some(&gate));
/// # Ok::<(), mass::BoxedError>(())
/// ```
#[derive(Debug)]
#[must_use]
pub struct Spawn {
    template: String,
    overrides: Vec<Value>,
    seed: Option<u64>,
}

impl Spawn {
    /// Entities as the config of that name describes them.
    pub fn of(template: &str) -> Self {
        Self { template: template.to_owned(), overrides: Vec::new(), seed: None }
    }

    /// Uses this value in place of the template's.
    pub fn with(mut self, value: impl EntityElement + Clone) -> Self {
        let value = Value::new(value);
        self.overrides.retain(|earlier| earlier.info() != value.info());
        self.overrides.push(value);
        self
    }

    /// Decides the drawn values. Without it they come from the world's seed, the frame and the new
    /// handles.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed: Some(seed), ..self }
    }

    /// Makes one entity.
    ///
    /// # Errors
    /// As [`many`](Self::many).
    pub fn one(&self, world: &mut World) -> Result<Entity, Error> {
        Ok(self.many(world, 1)?[0])
    }

    /// Makes `count` entities in one batch.
    ///
    /// # Errors
    /// If there is no such template, it lacks a type to override, the count is past
    /// [`limits::ENTITIES`](crate::limits::ENTITIES), or the world refuses. Nothing is spawned then.
    pub fn many(&self, world: &mut World, count: usize) -> Result<Vec<Entity>, Error> {
        self.filled(world, count, |_| {})
    }

    /// Makes an entity at each of the places, in one batch.
    ///
    /// # Errors
    /// As [`many`](Self::many), or if the template has no [`Transform`].
    pub fn at(&self, world: &mut World, places: &[Transform]) -> Result<Vec<Entity>, Error> {
        Templates::find(world, &self.template)?.expect(TypeInfo::of::<Transform>())?;
        self.filled(world, places.len(), |rows| place(rows, places))
    }

    /// Makes `count` entities, and has `fill` write each run of them before any observer runs.
    ///
    /// # Errors
    /// As [`many`](Self::many).
    pub fn filled(
        &self,
        world: &mut World,
        count: usize,
        fill: impl FnMut(&mut NewRows<'_>),
    ) -> Result<Vec<Entity>, Error> {
        let streams = self.seed.map(|seed| (Streams::new(seed), 0));
        Templates::find(world, &self.template)?.spawn(world, count, &self.overrides, streams, fill)
    }
}

/// Gives the rows their part of the batch's places.
pub(crate) fn place(rows: &mut NewRows<'_>, places: &[Transform]) {
    let first = rows.first();
    if let Some(column) = rows.column_mut::<Transform>() {
        column.copy_from_slice(&places[first..first + column.len()]);
    }
}

impl BatchedCommand for Spawn {
    const KIND: CommandKind = CommandKind::Create;

    fn apply(
        batch: impl ExactSizeIterator<Item = Self>,
        world: &mut World,
    ) -> Result<(), BoxedError> {
        // One that fails does not stop the others.
        Ok(batch.map(|spawn| spawn.one(world).map(drop)).fold(Ok(()), Result::and)?)
    }
}
