//! Why a request is not granted.

use hyper::StatusCode;

pub(crate) type Answer<T> = Result<T, Refusal>;

#[derive(Debug)]
pub(crate) struct Refusal {
    pub status: StatusCode,
    pub message: String,
}

impl Refusal {
    pub fn new(status: StatusCode, message: impl ToString) -> Self {
        Self { status, message: message.to_string() }
    }

    pub fn invalid(message: impl ToString) -> Self {
        Self::new(StatusCode::BAD_REQUEST, message)
    }

    pub fn missing(message: impl ToString) -> Self {
        Self::new(StatusCode::NOT_FOUND, message)
    }

    /// The request is sound, but not in this state.
    pub fn conflict(message: impl ToString) -> Self {
        Self::new(StatusCode::CONFLICT, message)
    }
}

impl From<mass::Error> for Refusal {
    fn from(error: mass::Error) -> Self {
        match error {
            mass::Error::Dead { entity, .. } => {
                Self::missing(format!("entity {entity} is not alive"))
            }
            mass::Error::Reserved { .. } | mass::Error::ForeignEntity { .. } => {
                Self::missing(error)
            }
            _ => Self::invalid(error),
        }
    }
}
