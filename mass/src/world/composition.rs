//! Sets of types that are put together at run time.

use std::fmt;

use crate::Error;
use crate::meta::{Kind, TypeInfo};
use crate::storage::{Bundle, Form, parts_of};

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

    /// Adds the types that `parts` lacks, each to come from its default.
    pub(crate) fn complete(&self, parts: &mut Vec<(&'static TypeInfo, Form)>) -> Result<(), Error> {
        for &info in &self.0 {
            match info.kind {
                _ if parts.iter().any(|part| part.0 == info) => {}
                Kind::Tag | Kind::ChunkFragment => parts.push((info, Form::Name)),
                _ if info.erased.has_default() => parts.push((info, Form::Value)),
                _ => return Err(info.lacks("Default")),
            }
        }
        Ok(())
    }

    pub(crate) fn check(&self) -> Result<(), Error> {
        match self.0.iter().find(|info| !info.kind.is_on_entity()) {
            Some(info) => Err(Error::Unsuitable {
                name: info.name(),
                reason: format!("is a {}, which no entity can have", info.kind),
            }),
            None => Ok(()),
        }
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
