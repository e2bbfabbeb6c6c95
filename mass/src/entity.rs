//! The handle that names an entity.

use std::fmt;
use std::num::NonZeroU64;

/// A handle to an entity: a slot index, the serial of that slot's use, and the id of its context.
///
/// A handle outlives its entity harmlessly: it never names another one. Handles order by index.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[repr(transparent)]
pub struct Entity(NonZeroU64);

static_assertions::assert_eq_size!(Entity, Option<Entity>, u64);

impl Entity {
    pub(crate) const SERIAL_BITS: u32 = 24;
    pub(crate) const MAX_SERIAL: u32 = (1 << Self::SERIAL_BITS) - 1;

    #[inline]
    pub(crate) fn new(index: u32, context: u8, serial: u32) -> Self {
        let low = u32::from(context) << Self::SERIAL_BITS | serial;
        let bits = u64::from(index) << 32 | u64::from(low);
        Self(NonZeroU64::new(bits).expect("serials start at 1"))
    }

    /// The handle as one number, equal in equal runs.
    #[inline]
    pub const fn to_bits(self) -> u64 {
        self.0.get()
    }

    /// The inverse of [`to_bits`](Self::to_bits); `None` for a number that no handle gives.
    #[inline]
    pub const fn from_bits(bits: u64) -> Option<Self> {
        match NonZeroU64::new(bits) {
            Some(bits) if Self(bits).serial() != 0 => Some(Self(bits)),
            _ => None,
        }
    }

    /// The slot, unique among the living entities of one world and reused after a despawn.
    #[inline]
    pub const fn index(self) -> u32 {
        (self.0.get() >> 32) as u32
    }

    /// Which use of the slot this is, from 1.
    #[inline]
    pub const fn serial(self) -> u32 {
        self.0.get() as u32 & Self::MAX_SERIAL
    }

    /// The id of the context that made the handle; 0 unless one was chosen.
    #[inline]
    pub const fn context(self) -> u8 {
        (self.0.get() >> Self::SERIAL_BITS) as u8
    }
}

impl fmt::Display for Entity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}v{}", self.index(), self.serial())?;
        match self.context() {
            0 => Ok(()),
            context => write!(f, "@{context}"),
        }
    }
}

impl fmt::Debug for Entity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
