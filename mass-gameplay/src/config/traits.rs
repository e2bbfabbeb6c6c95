//! What a trait is, and what it can add to a template.

use mass::{
    Addable, Element, EntityElement, Fragment, NewRows, Plugin, Random, SimulationBuilder, Tag,
    TypeInfo, Value,
};
use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::draw::Streams;
use crate::fault::Place;
use crate::{Checks, Draw, Transform};

/// A reusable piece of an entity. Its fields are its parameters in a config.
///
/// ```
/// use mass::prelude::*;
/// use mass_gameplay::prelude::*;
///
/// #[derive(Fragment, Clone, PartialEq)]
/// struct Health(f32);
///
/// #[derive(serde::Deserialize)]
/// struct Mortal { health: f32 }
///
/// impl EntityTrait for Mortal {
///     const NAME: &str = "mortal";
///
///     fn build(&self, template: &mut TemplateBuilder) {
///         template.check().positive("health", self.health);
///         template.add(Health(self.health));
///     }
/// }
/// ```
pub trait EntityTrait: DeserializeOwned + 'static {
    /// The name of its table in a config.
    const NAME: &'static str;

    /// Says what the trait adds and needs.
    ///
    /// It must have no other effect, and must not panic on any values: to find further faults, it
    /// is also called with made-up values in place of faulty ones.
    fn build(&self, template: &mut TemplateBuilder<'_>);
}

pub(crate) type Install = Box<dyn FnOnce(SimulationBuilder) -> SimulationBuilder>;

/// Writes one column of new rows, from the streams of those rows.
pub(crate) type Fill = Box<dyn Fn(&mut NewRows<'_>, Streams) + Send + Sync>;

/// The value that a trait gives a type.
pub(crate) enum Initial {
    /// The trait gives no value: the type is a tag, or has its default unless another trait sets
    /// it.
    Unset,
    Set(Value, fn(&Value, &Value) -> bool),
    /// A value that is drawn for each entity. The rows hold the placeholder until they are filled.
    Drawn(Value, Fill),
}

impl Initial {
    pub fn set<T: EntityElement + Clone + PartialEq>(value: T) -> Self {
        Self::Set(Value::new(value), |a, b| a.as_ref().downcast::<T>() == b.as_ref().downcast())
    }
}

/// All that one trait of one config asks for.
#[derive(Default)]
pub(crate) struct Contribution {
    /// The types that it adds, each with the place of its value where that is more exact than the
    /// trait's.
    pub supplies: Vec<(&'static TypeInfo, Initial, Option<Place>)>,
    pub requires: Vec<&'static TypeInfo>,
    /// The types that it is of little use without, each with what happens then.
    pub expects: Vec<(&'static TypeInfo, &'static str)>,
    pub installs: Vec<Install>,
}

/// Collects what an [`EntityTrait`] adds to a template and what it needs.
pub struct TemplateBuilder<'a> {
    pub(super) name: &'a str,
    pub(super) checks: Checks<'a>,
    pub(super) contribution: Contribution,
}

impl<'a> TemplateBuilder<'a> {
    fn supply<T: Element>(&mut self, initial: Initial) -> &mut Self {
        self.contribution.supplies.push((TypeInfo::of::<T>(), initial, None));
        self
    }

    /// The name of the config that is being built.
    pub fn name(&self) -> &'a str {
        self.name
    }

    /// Reports faults in the trait's fields.
    pub fn check(&mut self) -> &mut Checks<'a> {
        &mut self.checks
    }

    /// Adds a fragment, shared fragment or chunk fragment. Another trait may add it too, with an
    /// equal value.
    pub fn add<T: EntityElement + Clone + PartialEq>(&mut self, value: T) -> &mut Self {
        self.supply::<T>(Initial::set(value))
    }

    /// Adds a type with its default value, unless another trait sets it.
    pub fn ensure<T: EntityElement + Default>(&mut self) -> &mut Self {
        self.supply::<T>(Initial::Unset)
    }

    /// Adds a tag.
    pub fn tag<T: Tag>(&mut self) -> &mut Self {
        self.supply::<T>(Initial::Unset)
    }

    /// Adds a fragment that is made from a value drawn for each entity.
    pub fn draw<T: Clone + Send + Sync + 'static, F: Fragment + Clone + PartialEq>(
        &mut self,
        draw: &Draw<T>,
        make: impl Fn(T) -> F + Send + Sync + 'static,
    ) -> &mut Self {
        match (draw.check(), draw.clone()) {
            (Err(message), _) => {
                self.checks.fault("", message);
                self.supply::<F>(Initial::Unset)
            }
            (_, Draw::Exactly(value)) => self.add(make(value)),
            (_, draw) => self.draw_with(move |random| make(draw.sample(random))),
        }
    }

    /// Adds a fragment that is made for each entity from that entity's own random numbers.
    pub fn draw_with<F: Fragment + Clone>(
        &mut self,
        make: impl Fn(&mut Random) -> F + Send + Sync + 'static,
    ) -> &mut Self {
        let any = Value::new(make(&mut Random::new(0)));
        let fill = move |rows: &mut NewRows<'_>, streams: Streams| {
            for (row, value) in rows.column_mut::<F>().into_iter().flatten().enumerate() {
                *value = make(&mut streams.nth(row as u64));
            }
        };
        self.supply::<F>(Initial::Drawn(any, Box::new(fill)))
    }

    /// Another trait of the config must add this type.
    pub fn require<T: EntityElement>(&mut self) -> &mut Self {
        self.contribution.requires.push(TypeInfo::of::<T>());
        self
    }

    /// As [`require`](Self::require), but a config without the type only gets a
    /// [warning](crate::Warnings), which says what happens `otherwise`.
    pub fn expect<T: EntityElement>(&mut self, otherwise: &'static str) -> &mut Self {
        self.contribution.expects.push((TypeInfo::of::<T>(), otherwise));
        self
    }

    /// Brings a processor or an observer into the simulation, once however many traits do.
    pub fn processor<P: Addable>(&mut self) -> &mut Self {
        self.contribution.installs.push(Box::new(|builder| builder.require::<P>()));
        self
    }

    /// Brings a plug-in into the simulation, unless one of its type is there by then.
    pub fn plugin(&mut self, plugin: impl Plugin) -> &mut Self {
        self.contribution.installs.push(Box::new(|builder| builder.require_plugin(plugin)));
        self
    }
}

/// Adds a [`Transform`], for a config whose other traits do not.
#[derive(Deserialize)]
pub(crate) struct TransformTrait {}

impl EntityTrait for TransformTrait {
    const NAME: &str = "transform";

    fn build(&self, template: &mut TemplateBuilder<'_>) {
        template.ensure::<Transform>();
    }
}
