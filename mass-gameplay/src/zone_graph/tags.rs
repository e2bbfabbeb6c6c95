//! What a lane is for, and filters over that.

use std::fmt;
use std::ops::{BitAnd, BitOr, Sub};

use mass::SharedKey;
use serde::{Deserialize, Serialize};

use crate::fault;

const NAMES: [&str; 9] =
    ["pedestrian", "car", "bus", "truck", "parking", "junction", "crossing", "closed", "dangerous"];

/// The bit of the first custom tag.
const CUSTOM: u32 = 16;

/// A set of tags. In a file it is a list of their names in lower case, such as
/// `["car", "bus", "custom3"]`.
#[derive(SharedKey, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(try_from = "Vec<String>", into = "Vec<String>")]
pub struct LaneTags(u32);

impl LaneTags {
    /// The empty set.
    pub const NONE: Self = Self(0);
    /// People walk there.
    pub const PEDESTRIAN: Self = Self(1);
    /// Cars drive there.
    pub const CAR: Self = Self(1 << 1);
    /// Buses drive there.
    pub const BUS: Self = Self(1 << 2);
    /// Trucks drive there.
    pub const TRUCK: Self = Self(1 << 3);
    /// Cars, buses and trucks.
    pub const VEHICLES: Self = Self(0b1110);
    /// A strip for parked vehicles.
    pub const PARKING: Self = Self(1 << 4);
    /// It joins two lanes, across a junction or a walking area.
    pub const JUNCTION: Self = Self(1 << 5);
    /// People cross a road there.
    pub const CROSSING: Self = Self(1 << 6);
    /// No route enters it.
    pub const CLOSED: Self = Self(1 << 7);
    /// Routes go round it if they can, and people on it hurry.
    pub const DANGEROUS: Self = Self(1 << 8);

    /// One of the 16 tags that mean what you want them to.
    ///
    /// # Panics
    /// If the number is above 15.
    pub const fn custom(number: u32) -> Self {
        assert!(number < 32 - CUSTOM, "the custom tags are numbered from 0 to 15");
        Self(1 << (CUSTOM + number))
    }

    /// Whether it has all of those.
    #[inline]
    pub const fn contains(self, other: Self) -> bool {
        self.0 & other.0 == other.0
    }

    /// Whether it has any of those.
    #[inline]
    pub const fn intersects(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    fn named() -> impl Iterator<Item = (String, Self)> {
        let built_in = (0..).zip(NAMES).map(|(bit, name)| (name.to_owned(), Self(1 << bit)));
        built_in.chain((0..32 - CUSTOM).map(|it| (format!("custom{it}"), Self::custom(it))))
    }
}

impl BitOr for LaneTags {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitAnd for LaneTags {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl Sub for LaneTags {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }
}

impl From<LaneTags> for Vec<String> {
    fn from(tags: LaneTags) -> Self {
        LaneTags::named().filter(|(_, tag)| tags.contains(*tag)).map(|(name, _)| name).collect()
    }
}

impl TryFrom<Vec<String>> for LaneTags {
    type Error = String;

    fn try_from(names: Vec<String>) -> Result<Self, String> {
        names.iter().try_fold(Self::NONE, |tags, name| {
            let found = Self::named().find(|(known, _)| known == name);
            let unknown = || fault::unknown("lane tag", name, Self::named().map(|it| it.0));
            Ok(tags | found.ok_or_else(unknown)?.1)
        })
    }
}

impl fmt::Debug for LaneTags {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Vec::from(*self).fmt(f)
    }
}

/// A test of a lane's tags. The default passes every lane.
#[derive(SharedKey, Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct TagFilter {
    /// It must have one of these, unless there are none.
    pub any: LaneTags,
    /// It must have all of these.
    pub all: LaneTags,
    /// It must have none of these.
    pub none: LaneTags,
}

impl TagFilter {
    /// Passes the lanes that have one of those tags.
    pub const fn any(tags: LaneTags) -> Self {
        Self { any: tags, all: LaneTags::NONE, none: LaneTags::NONE }
    }

    /// Also refuses the lanes that have one of those tags.
    #[must_use]
    pub fn without(self, tags: LaneTags) -> Self {
        Self { none: self.none | tags, ..self }
    }

    /// Whether a lane with those tags passes.
    #[inline]
    pub fn passes(&self, tags: LaneTags) -> bool {
        (self.any == LaneTags::NONE || tags.intersects(self.any))
            && tags.contains(self.all)
            && !tags.intersects(self.none)
    }
}
