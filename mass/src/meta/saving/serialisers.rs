//! The ways in which the values of a type can be saved: by copying, cloning or encoding them.
//!
//! The macros find out by probing. Each ability can only be had from a function whose bounds prove
//! it, so a hand-written impl cannot claim one falsely.
#![allow(missing_docs)]

use std::any::{TypeId, type_name};
use std::marker::PhantomData;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::codec::Codec;
use crate::meta::{AnySlice, AnyVec, CopyType, Probe, SetUp, TypeInfo, short_name};

/// The abilities of a type, without the type.
#[derive(Clone, Copy)]
pub struct Serialisers {
    id: TypeId,
    path: fn() -> &'static str,
    /// Whether the type is `Send + Sync`.
    sync: bool,
    /// For a signal, what makes its log.
    open_log: Option<fn(&mut SetUp<'_>)>,
    pub(crate) copy: Option<CopyType>,
    pub(crate) clone: Option<fn(&[AnySlice<'_>]) -> AnyVec>,
    pub(crate) codec: Option<Codec>,
}

/// The abilities of `T` that have been found so far.
pub struct SerialisersOf<T>(Serialisers, PhantomData<fn(T) -> T>);

impl<T: 'static> SerialisersOf<T> {
    pub const NOTHING: Self = {
        let (id, path) = (TypeId::of::<T>(), type_name::<T>);
        let nothing = Serialisers {
            id,
            path,
            sync: false,
            open_log: None,
            copy: None,
            clone: None,
            codec: None,
        };
        Self(nothing, PhantomData)
    };

    pub(crate) fn with_log(self, open: fn(&mut SetUp<'_>)) -> Self {
        Self(Serialisers { open_log: Some(open), ..self.0 }, PhantomData)
    }

    pub fn erase(self) -> Serialisers {
        self.0
    }
}

/// An entry in the list of the program's types, which lets a snapshot name one that its world has
/// not registered.
pub struct DeclaredType(pub &'static TypeInfo);

inventory::collect!(DeclaredType);

impl<T: Copy + Send + 'static> Probe<T> {
    pub fn __copied(self, found: SerialisersOf<T>) -> SerialisersOf<T> {
        SerialisersOf(Serialisers { copy: Some(CopyType::of::<T>()), ..found.0 }, PhantomData)
    }
}

impl<T: Send + Sync + 'static> Probe<T> {
    pub fn __shared(self, found: SerialisersOf<T>) -> SerialisersOf<T> {
        SerialisersOf(Serialisers { sync: true, ..found.0 }, PhantomData)
    }
}

impl<T: Clone + Send + 'static> Probe<T> {
    pub fn __cloned(self, found: SerialisersOf<T>) -> SerialisersOf<T> {
        fn clone<T: Clone + Send + 'static>(slices: &[AnySlice<'_>]) -> AnyVec {
            let mut clones = AnyVec::new::<T>();
            clones.reserve(AnySlice::total_len(slices));
            for slice in slices {
                for value in slice.typed::<T>() {
                    clones.push(value.clone());
                }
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

impl Serialisers {
    pub(crate) fn id(&self) -> TypeId {
        self.id
    }

    pub(crate) fn name(&self) -> String {
        short_name((self.path)())
    }

    /// Whether they prove that the type `info` is `Send + Sync`.
    pub(crate) fn is_sync_for(&self, info: &TypeInfo) -> bool {
        self.sync && self.id == info.id
    }

    /// Makes the world's log of a signal.
    pub(crate) fn open_log(&self, world: &mut SetUp<'_>) {
        self.open_log.inspect(|open| open(world));
    }
}
