//! An error on its way between a type and a format.

use std::fmt::{self, Display};

use serde::de::{self, Expected, Unexpected};

/// One pointer wide, since every step of every type's code returns it.
#[derive(Debug)]
pub(crate) struct Error(Box<Cause>);

#[derive(Debug)]
enum Cause {
    Message(String),
    InvalidType(Unexpected<'static>, String),
    InvalidValue(Unexpected<'static>, String),
}

impl Error {
    #[cold]
    fn message(message: &dyn Display) -> Self {
        Self(Box::new(Cause::Message(message.to_string())))
    }

    /// For a call that serde's traits, or the two formats, never make.
    #[cold]
    pub(super) fn out_of_turn() -> Self {
        Self::message(&"the format and the type disagree on what comes next")
    }

    /// JSON has its own spelling of a unit and of a float, so those are left to the format.
    fn spelled_by_format(found: Unexpected<'_>) -> Option<Unexpected<'static>> {
        match found {
            Unexpected::Unit => Some(Unexpected::Unit),
            Unexpected::Float(number) => Some(Unexpected::Float(number)),
            _ => None,
        }
    }

    /// The format's own error. `serde_json` reads a position back from the text.
    #[cold]
    pub(super) fn into_format<E: de::Error>(self) -> E {
        match *self.0 {
            Cause::Message(message) => E::custom(message),
            Cause::InvalidType(found, expected) => E::invalid_type(found, &expected.as_str()),
            Cause::InvalidValue(found, expected) => E::invalid_value(found, &expected.as_str()),
        }
    }
}

impl Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &*self.0 {
            Cause::Message(message) => f.write_str(message),
            Cause::InvalidType(found, it) => write!(f, "invalid type: {found}, expected {it}"),
            Cause::InvalidValue(found, it) => write!(f, "invalid value: {found}, expected {it}"),
        }
    }
}

impl std::error::Error for Error {}

impl de::Error for Error {
    fn custom<T: Display>(message: T) -> Self {
        Self::message(&message)
    }

    #[cold]
    fn invalid_type(found: Unexpected<'_>, expected: &dyn Expected) -> Self {
        match Self::spelled_by_format(found) {
            Some(found) => Self(Box::new(Cause::InvalidType(found, expected.to_string()))),
            None => Self::message(&de::value::Error::invalid_type(found, expected)),
        }
    }

    #[cold]
    fn invalid_value(found: Unexpected<'_>, expected: &dyn Expected) -> Self {
        match Self::spelled_by_format(found) {
            Some(found) => Self(Box::new(Cause::InvalidValue(found, expected.to_string()))),
            None => Self::message(&de::value::Error::invalid_value(found, expected)),
        }
    }
}
