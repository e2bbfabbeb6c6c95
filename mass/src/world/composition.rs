//! Sets of types that are put together at run time.

use std::fmt;

use crate::Error;
use crate::meta::{Kind, Source, TypeInfo};
use crate::storage::{Bundle, parts_of};

/// A set of types, chosen at run time or from a bundle's type.
#[derive(Clone, Debug, Default)]
pub struct Composition(Vec<&'static TypeInfo>);

impl Composition {
    /// The empty set.
    pub fn new() -> Self {
        Self::default()
    }

    /// The types of the bundle `B`.
    pub fn of<B: Bundle>() -> Self {
        parts_of::<B>().iter().map(|part| part.info).collect()
    }

    /// The set with one more type.
    #[must_use]
    pub fn with(mut self, info: &'static TypeInfo) -> Self {
        if !self.contains(info) {
            self.0.push(info);
        }
        self
    }

    /// Whether it has the type.
    pub fn contains(&self, info: &TypeInfo) -> bool {
        self.0.contains(&info)
    }

    /// The types, in the order of adding.
    pub fn types(&self) -> &[&'static TypeInfo] {
        &self.0
    }

    /// How to make the types that are not among the `given` ones: each from its default.
    pub(crate) fn defaults_beside(
        &self,
        given: &[&TypeInfo],
    ) -> Result<Vec<Source<'static>>, Error> {
        let source = |&info: &&'static TypeInfo| match info.kind {
            Kind::Tag | Kind::ChunkFragment => Ok(Source::Name(info)),
            _ => info.check_default().map(|()| Source::Default(info)),
        };
        self.0.iter().filter(|info| !given.contains(info)).map(source).collect()
    }

    /// Fails unless an entity can have every type.
    pub(crate) fn check(&self) -> Result<(), Error> {
        self.0.iter().try_for_each(|info| info.check_on_entity())
    }
}

impl FromIterator<&'static TypeInfo> for Composition {
    fn from_iter<I: IntoIterator<Item = &'static TypeInfo>>(types: I) -> Self {
        types.into_iter().fold(Self::new(), Self::with)
    }
}

impl PartialEq for Composition {
    fn eq(&self, other: &Self) -> bool {
        self.0.len() == other.0.len() && self.0.iter().all(|info| other.contains(info))
    }
}

impl Eq for Composition {}

impl fmt::Display for Composition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "({})", self.0.iter().map(|info| info.name()).collect::<Vec<_>>().join(", "))
    }
}
