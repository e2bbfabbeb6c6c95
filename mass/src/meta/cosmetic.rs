//! Types whose values are each player's own, and must not reach the simulation.

use super::TypeInfo;
use crate::Error;

/// Says that a type is cosmetic, or stands for one that is.
#[derive(Clone, Copy)]
pub struct Cosmetic {
    /// The type that a message should name.
    pub(crate) name: &'static str,
    /// Whether its use is always checked, and not only in a lockstep simulation.
    strict: bool,
}

#[allow(missing_docs)]
impl Cosmetic {
    pub const fn when(holds: bool, name: &'static str, strict: bool) -> Option<Self> {
        if holds { Some(Self { name, strict }) } else { None }
    }

    /// The first strict one, or else the first.
    pub const fn among(all: &[Option<Self>]) -> Option<Self> {
        let [first, rest @ ..] = all else { return None };
        let later = Self::among(rest);
        if Self::outranks(later, *first) { later } else { *first }
    }

    pub(crate) const fn outranks(this: Option<Self>, other: Option<Self>) -> bool {
        matches!(
            (this, other),
            (Some(_), None) | (Some(Self { strict: true, .. }), Some(Self { strict: false, .. }))
        )
    }
}

/// Which cosmetic types some code must not look at.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Barred {
    /// It writes nothing of the simulation, or is the host's.
    Nothing,
    /// Those with `#[mass(cosmetic)]`.
    Strict,
    /// Those with `cosmetic_when` too, since the simulation runs in lockstep.
    All,
}

impl Barred {
    #[inline(always)]
    pub const fn includes(self, cosmetic: Option<Cosmetic>) -> bool {
        matches!(
            (self, cosmetic),
            (Self::All, Some(_)) | (Self::Strict, Some(Cosmetic { strict: true, .. }))
        )
    }

    /// For a type that a processor names only while it runs.
    ///
    /// # Panics
    /// If it is barred.
    #[inline(always)]
    #[track_caller]
    pub fn check(self, info: &TypeInfo) {
        if self.includes(info.declaration.cosmetic) {
            let message = format!(
                "`{}` is cosmetic, so it may differ between players, and a processor that changes the simulation cannot look at it",
                info.name()
            );
            Error::InvalidAccess { message }.raise();
        }
    }
}
