//! The ways in which the values of a type can be saved: by copying, cloning or encoding them.
//!
//! The macros find out by probing. Each ability can only be had from a function whose bounds prove
//! it, so a hand-written impl cannot claim one falsely.
#![allow(missing_docs)]

use std::alloc::Layout;
use std::any::{TypeId, type_name};
use std::marker::PhantomData;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::capture::Purpose;
use super::codec::{Codec, unreadable};
use super::image::Stored;
use super::{SnapshotFormat, corrupt, refusal};
use crate::meta::{Probe, short_name};
use crate::signal::Channels;
use crate::storage::Payloads;
use crate::{Error, Local, Signal, TypeInfo};

/// Consecutive values, and how many.
pub(crate) type RawSlice = (*const u8, usize);

/// The abilities of a type that is `Send`, without the type.
#[derive(Clone, Copy)]
pub struct Serialisers {
    pub(crate) id: TypeId,
    pub(crate) layout: Layout,
    /// Whether the type is `Sync` too.
    pub(crate) shareable: bool,
    /// For a signal, what makes its log.
    pub(crate) open: Option<fn(&mut Channels)>,
    path: fn() -> &'static str,
    copy: bool,
    clone: Option<unsafe fn(&[RawSlice]) -> Payloads>,
    codec: Option<Codec>,
}

/// The abilities of `T` that have been found so far.
pub struct SerialisersOf<T>(Serialisers, PhantomData<fn(T) -> T>);

impl<T: 'static> SerialisersOf<T> {
    pub const NOTHING: Self = {
        let (id, layout, path) = (TypeId::of::<T>(), Layout::new::<T>(), type_name::<T>);
        Self(
            Serialisers {
                id,
                layout,
                path,
                shareable: false,
                open: None,
                copy: false,
                clone: None,
                codec: None,
            },
            PhantomData,
        )
    };

    pub fn erase(self) -> Serialisers {
        self.0
    }
}

/// An entry in the list of the program's types, which lets a snapshot name one that its world has
/// not met.
pub struct DeclaredType(pub &'static TypeInfo);

inventory::collect!(DeclaredType);

/// # Safety
/// The slice holds live values of `T`, which this thread may read for `'a`.
pub(super) unsafe fn typed<'a, T>((start, count): RawSlice) -> &'a [T] {
    // SAFETY: `start` leads to `count` consecutive values of `T`, which nothing writes for `'a`.
    unsafe { std::slice::from_raw_parts(start.cast(), count) }
}

pub(super) fn count(slices: &[RawSlice]) -> usize {
    slices.iter().map(|slice| slice.1).sum()
}

impl<T: Copy + Send + 'static> Probe<T> {
    pub fn __copied(self, found: SerialisersOf<T>) -> SerialisersOf<T> {
        SerialisersOf(Serialisers { copy: true, ..found.0 }, PhantomData)
    }
}

impl<T: Send + Sync + 'static> Probe<T> {
    pub fn __shared(self, found: SerialisersOf<T>) -> SerialisersOf<T> {
        SerialisersOf(Serialisers { shareable: true, ..found.0 }, PhantomData)
    }
}

impl<T: Signal> Probe<T> {
    pub fn __signal(self, found: SerialisersOf<T>) -> SerialisersOf<T> {
        SerialisersOf(
            Serialisers { open: Some(|channels| _ = channels.open::<T>()), ..found.0 },
            PhantomData,
        )
    }
}

impl<T: Clone + Send + 'static> Probe<T> {
    pub fn __cloned(self, found: SerialisersOf<T>) -> SerialisersOf<T> {
        unsafe fn clone<T: Clone + Send + 'static>(slices: &[RawSlice]) -> Payloads {
            let mut clones = Payloads::new::<T>();
            clones.reserve(count(slices));
            for &slice in slices {
                // SAFETY: the table is only used on values of `T`, and the list was made for `T`.
                unsafe { typed::<T>(slice).iter().for_each(|value| clones.push(value.clone())) };
            }
            clones
        }
        SerialisersOf(Serialisers { clone: Some(clone::<T>), ..found.0 }, PhantomData)
    }
}

impl<T: Serialize + DeserializeOwned + Send + 'static> Probe<T> {
    pub fn __encoded(self, found: SerialisersOf<T>) -> SerialisersOf<T> {
        SerialisersOf(Serialisers { codec: Some(Codec::of::<T>()), ..found.0 }, PhantomData)
    }
}

impl<T> Probe<Local<'_, T>> {
    pub fn __state(self) -> Probe<T> {
        Probe::NEW
    }
}

/// What a parameter other than `Local` keeps.
pub enum Stateless {}

pub trait SerialisersFallback<T>: Sized {
    fn __copied(self, found: SerialisersOf<T>) -> SerialisersOf<T> {
        found
    }

    fn __shared(self, found: SerialisersOf<T>) -> SerialisersOf<T> {
        found
    }

    fn __cloned(self, found: SerialisersOf<T>) -> SerialisersOf<T> {
        found
    }

    fn __encoded(self, found: SerialisersOf<T>) -> SerialisersOf<T> {
        found
    }

    fn __signal(self, found: SerialisersOf<T>) -> SerialisersOf<T> {
        found
    }

    fn __state(self) -> Probe<Stateless> {
        Probe::NEW
    }
}

impl<T> SerialisersFallback<T> for Probe<T> {}

/// Values that are ready to move into a world.
pub(crate) enum Loaded<'a> {
    /// Of a type that is `Copy`.
    Lent(&'a Payloads),
    Owned(Payloads),
}

impl Loaded<'_> {
    /// Where the values start. From now on they are the caller's, to move each out once.
    pub fn give_up(&mut self) -> *const u8 {
        match self {
            Self::Lent(values) => values.start(),
            Self::Owned(values) => values.forget(),
        }
    }

    pub fn start(&self) -> *const u8 {
        match self {
            Self::Lent(values) => values.start(),
            Self::Owned(values) => values.start(),
        }
    }
}

impl Serialisers {
    fn name(&self) -> String {
        short_name((self.path)())
    }

    pub(crate) fn can_clone(&self) -> bool {
        self.clone.is_some()
    }

    /// Saves the values. `way_out` says how to leave the type out.
    ///
    /// # Safety
    /// The slices are valid values of the type, which this thread may read.
    pub(super) unsafe fn store(
        &self,
        slices: &[RawSlice],
        purpose: Purpose,
        way_out: &str,
    ) -> Result<Stored, Error> {
        let format = purpose.format();
        // SAFETY: the slices hold this table's type, and `copy`, `clone` and `codec` were all made
        // for that type, by functions whose bounds prove the ability.
        unsafe {
            match (format, self.clone, self.codec) {
                _ if count(slices) == 0 => Ok(Stored::Nothing),
                (None, ..) if self.copy => {
                    Ok(Stored::Values(self.id, Payloads::copied(self.layout, slices)))
                }
                (None, Some(clone), _) => Ok(Stored::Values(self.id, clone(slices))),
                (_, _, Some(codec)) => {
                    let format = format.unwrap_or(SnapshotFormat::Binary);
                    let failed =
                        |cause| refusal(format!("`{}` cannot be saved: {cause}", self.name()));
                    let bytes = codec.encode(slices, format).map_err(failed)?;
                    // JSON has been read back already, and a checksum never is.
                    if format == SnapshotFormat::Binary && purpose != Purpose::Checksum {
                        codec.decode(&bytes, format).map_err(|cause| failed(unreadable(cause)))?;
                    }
                    Ok(Stored::Encoded(format, bytes))
                }
                (None, ..) => Err(refusal(format!(
                    "`{}` cannot be kept in a checkpoint; derive `Clone` for it, or {way_out}",
                    self.name()
                ))),
                (Some(_), ..) => Err(refusal(format!(
                    "`{}` cannot be saved; derive `Serialize` and `Deserialize` for it, or {way_out}",
                    self.name()
                ))),
            }
        }
    }

    /// Exactly `count` values of the type.
    pub(super) fn deserialise<'a>(
        &self,
        stored: &'a Stored,
        count: usize,
    ) -> Result<Loaded<'a>, Error> {
        let loaded = match (stored, self.clone, self.codec) {
            (Stored::Nothing, ..) => Loaded::Owned(Payloads::erased(self.layout, None)),
            (Stored::Values(id, values), ..) if *id == self.id && self.copy => Loaded::Lent(values),
            (Stored::Values(id, values), Some(clone), _) if *id == self.id => {
                // SAFETY: the guard has compared the list's type with the one that `clone` is for.
                Loaded::Owned(unsafe { clone(&[(values.start(), values.len())]) })
            }
            (Stored::Encoded(format, bytes), _, Some(codec)) => {
                let failed = |cause| {
                    refusal(format!(
                        "the saved values of `{}` do not fit the type: {cause}; give a new field `#[serde(default)]`, and a renamed one `#[serde(alias = \"..\")]`",
                        self.name()
                    ))
                };
                Loaded::Owned(codec.decode(bytes, *format).map_err(failed)?)
            }
            _ => {
                return Err(refusal(format!(
                    "`{}` cannot be loaded; derive `Serialize` and `Deserialize` for it",
                    self.name()
                )));
            }
        };
        let len = match &loaded {
            Loaded::Lent(values) => values.len(),
            Loaded::Owned(values) => values.len(),
        };
        if len == count {
            Ok(loaded)
        } else {
            Err(corrupt(format!("`{}` has {len} values where {count} belong", self.name())))
        }
    }
}
