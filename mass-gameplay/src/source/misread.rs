//! Why a value of the tree does not fit the type that reads it.

use std::fmt::{self, Display};

use serde::de::{self, Expected, Unexpected};

use crate::fault;

/// One pointer wide, since every step of every type's code returns it.
#[derive(Debug)]
pub(super) struct Misread(pub Box<Cause>);

#[derive(Debug)]
pub(super) enum Cause {
    Missing(&'static str),
    Unknown(String, &'static [&'static str]),
    Other(String),
}

impl Cause {
    /// The entry of the table that is at fault.
    pub fn key(&self) -> Option<&str> {
        if let Self::Unknown(key, _) = self { Some(key) } else { None }
    }
}

impl Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Missing(field) => write!(f, "the field `{field}` is missing"),
            Self::Unknown(key, []) => {
                write!(
                    f,
                    "unknown field `{}`; this takes no fields, only `true`",
                    fault::clipped(key)
                )
            }
            Self::Unknown(key, known) => f.write_str(&fault::unknown("field", key, *known)),
            Self::Other(message) => f.write_str(message),
        }
    }
}

impl Display for Misread {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl std::error::Error for Misread {}

impl de::Error for Misread {
    fn custom<T: Display>(message: T) -> Self {
        Self(Box::new(Cause::Other(message.to_string())))
    }

    fn invalid_type(found: Unexpected<'_>, expected: &dyn Expected) -> Self {
        Self::custom(format!("expected {expected}, found {}", fault::clipped(&found.to_string())))
    }

    fn missing_field(field: &'static str) -> Self {
        Self(Box::new(Cause::Missing(field)))
    }

    fn unknown_field(field: &str, known: &'static [&'static str]) -> Self {
        Self(Box::new(Cause::Unknown(field.to_owned(), known)))
    }

    fn unknown_variant(variant: &str, known: &'static [&'static str]) -> Self {
        Self::custom(fault::unknown("choice", variant, known))
    }
}

pub(super) type Result<T> = std::result::Result<T, Misread>;
