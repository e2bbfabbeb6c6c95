//! The players' inputs: as a game sees them, and as they travel.

use std::any::{TypeId, type_name};
use std::collections::VecDeque;

use mass::{Subsystem, World};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::SessionError;
use super::error::invalid;
use crate::limits;

/// This frame's input of each player. A [`Session`](crate::Session) sets this subsystem before each tick.
#[derive(Subsystem, Debug)]
#[mass(thread_safe_read)]
pub struct Inputs<I: Send + Sync + 'static>(Vec<I>);

impl<I: Send + Sync + 'static> Inputs<I> {
    /// One input for each player, to run a game's processors without a session, as in a test.
    pub fn new(inputs: impl IntoIterator<Item = I>) -> Self {
        Self(inputs.into_iter().collect())
    }

    /// The input of that player.
    ///
    /// # Panics
    /// If the session has no such player.
    pub fn of(&self, player: usize) -> &I {
        &self.0[player]
    }

    /// Each player with their input, in order.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (usize, &I)> {
        self.0.iter().enumerate()
    }
}

/// An input as its length, whether it is held, and its bytes. All zeros is the game's default. ggrs
/// needs every player's input to be equally long, and sends the zeros at almost no cost.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Packed([[u8; 32]; (limits::INPUT_BYTES + 2) / 32]);

impl Packed {
    pub fn new(bytes: &[u8], is_held: bool) -> Option<Self> {
        let mut packed = Self::default();
        let (head, rest) = packed.0.as_flattened_mut().split_at_mut(2);
        rest.get_mut(..bytes.len())?.copy_from_slice(bytes);
        head.copy_from_slice(&[bytes.len() as u8, u8::from(is_held && !bytes.is_empty())]);
        Some(packed)
    }

    pub fn bytes(&self) -> &[u8] {
        self.0.as_flattened()[2..].get(..self.0[0][0].into()).unwrap_or_default()
    }

    /// The guess for the frames after it.
    pub fn next(self) -> Self {
        if self.0[0][1] == 1 { self } else { Self::default() }
    }
}

/// A game's type of input, without the type.
#[derive(Clone, Debug)]
pub(super) struct InputType {
    id: TypeId,
    name: &'static str,
    default: fn() -> Result<Vec<u8>, mass::Error>,
    check: fn(&[u8]) -> Result<(), mass::Error>,
    pub layout: String,
    pub put: fn(&mut World, &[Packed]),
}

impl InputType {
    pub fn of<I: Default + Serialize + DeserializeOwned + Send + Sync + 'static>() -> Self {
        Self {
            id: TypeId::of::<I>(),
            name: type_name::<I>(),
            default: || mass::encode(&I::default()),
            check: |bytes| mass::decode::<I>(bytes, |it| it).map(drop),
            layout: mass::encoded_layout::<I>(),
            // Bytes that are no input count as the default, on every peer alike.
            put: |world, inputs| {
                let read = |it: &Packed| mass::decode::<I>(it.bytes(), |it| it).unwrap_or_default();
                world.insert_subsystem(Inputs::new(inputs.iter().map(read)));
            },
        }
    }

    pub fn pack<I: Serialize + 'static>(
        &self,
        input: &I,
        is_held: bool,
    ) -> Result<Packed, SessionError> {
        let name = self.name;
        if TypeId::of::<I>() != self.id {
            return Err(invalid(format!(
                "this session's input is `{name}`, not `{}`",
                type_name::<I>()
            )));
        }
        let bytes = mass::encode(input)?;
        if bytes == (self.default)()? {
            return Ok(Packed::default());
        }
        (self.check)(&bytes)?;
        Packed::new(&bytes, is_held).ok_or_else(|| {
            invalid(format!(
                "this `{name}` takes {} bytes; the limit is {}",
                bytes.len(),
                limits::INPUT_BYTES
            ))
        })
    }
}

/// What one of this peer's players is yet to give.
#[derive(Debug, Default)]
pub(super) struct LocalInput {
    pub queued: VecDeque<Packed>,
    pub held: Packed,
}

impl LocalInput {
    pub fn take(&mut self) -> Packed {
        self.queued.pop_front().unwrap_or(self.held)
    }
}
