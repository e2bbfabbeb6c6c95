//! Single values as bytes for another world.
//!
//! serde gives a `Deserialize` impl no context, so handles are translated through a thread-local:
//! one reading collects them, and a second one replaces them in the same order.

use std::any::type_name;
use std::cell::Cell;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::DeclaredType;
use super::codec::{check_depth, unpack};
use super::deserializer::layout;
use crate::meta::short_name;
use crate::{Entity, Error, Fragment, Tag, TypeInfo, Value, ValueRef};

/// What `#[mass(replicated)]` asks of a fragment.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is marked `replicated`, but its values cannot be sent",
    label = "needs `Clone`, `Serialize` and `Deserialize`",
    note = "derive all three; a generic type must bound its parameters by them too"
)]
pub trait Sendable: Clone + Serialize + DeserializeOwned {}

#[diagnostic::do_not_recommend]
impl<T: Clone + Serialize + DeserializeOwned> Sendable for T {}

#[derive(Clone, Copy)]
struct Codec {
    encode: fn(ValueRef<'_>, &mut Vec<u8>) -> Result<(), String>,
    decode: fn(&[u8]) -> Result<Value, String>,
    layout: fn() -> String,
}

/// Says that a type is replicated, and how unless it is a tag.
#[derive(Clone, Copy)]
pub struct Wire(Option<Codec>);

#[allow(missing_docs)]
impl Wire {
    pub const fn tag<T: Tag>() -> Self {
        Self(None)
    }

    pub const fn fragment<T: Fragment + Sendable>() -> Self {
        Self(Some(Codec {
            encode: |value, out| {
                let value = value.downcast::<T>().ok_or("it is of another type")?;
                rmp_serde::encode::write(out, value).map_err(|error| error.to_string())
            },
            decode: |bytes| unpack::<T>(bytes).map(Value::new),
            layout: encoded_layout::<T>,
        }))
    }
}

enum Handles {
    Collecting(Vec<Entity>),
    Replacing(std::vec::IntoIter<Entity>),
}

thread_local! {
    static HANDLES: Cell<Option<Handles>> = const { Cell::new(None) };
}

/// What a handle that has just been deserialized stands for.
pub(super) fn translated(mut entity: Entity) -> Entity {
    // The thread may be ending, and then nothing is being decoded.
    _ = HANDLES.try_with(|cell| {
        let mut handles = cell.take();
        match &mut handles {
            Some(Handles::Collecting(met)) => met.push(entity),
            Some(Handles::Replacing(own)) => entity = own.next().unwrap_or(entity),
            None => {}
        }
        cell.set(handles);
    });
    entity
}

fn with_handles<R>(handles: Handles, read: impl FnOnce() -> R) -> (R, Option<Handles>) {
    struct Restore(Option<Handles>);

    impl Drop for Restore {
        fn drop(&mut self) {
            HANDLES.set(self.0.take());
        }
    }

    let _restore = Restore(HANDLES.replace(Some(handles)));
    (read(), HANDLES.take())
}

fn decode_translated<T>(
    bytes: &[u8],
    decode: fn(&[u8]) -> Result<T, String>,
    translate: impl FnMut(Entity) -> Entity,
) -> Result<T, String> {
    check_depth(bytes)?;
    match with_handles(Handles::Collecting(Vec::new()), || decode(bytes)) {
        (Ok(_), Some(Handles::Collecting(met))) if !met.is_empty() => {
            let own: Vec<Entity> = met.into_iter().map(translate).collect();
            with_handles(Handles::Replacing(own.into_iter()), || decode(bytes)).0
        }
        (value, _) => value,
    }
}

fn unsuitable<T>(reason: String) -> Error {
    Error::Unsuitable { name: short_name(type_name::<T>()), reason }
}

/// Any value as [`ValueRef::encode`] writes a fragment, for a network.
///
/// # Errors
/// If its `Serialize` fails.
pub fn encode<T: Serialize>(value: &T) -> Result<Vec<u8>, Error> {
    rmp_serde::to_vec(value).map_err(|cause| unsuitable::<T>(format!("cannot be encoded: {cause}")))
}

/// The inverse of [`encode`]. Each handle in the value, however deep, is replaced by what `translate`
/// makes of it.
///
/// # Errors
/// If the bytes are no value of the type, or nest 128 levels deep.
pub fn decode<T: DeserializeOwned>(
    bytes: &[u8],
    translate: impl FnMut(Entity) -> Entity,
) -> Result<T, Error> {
    decode_translated(bytes, unpack::<T>, translate)
        .map_err(|cause| unsuitable::<T>(format!("cannot be decoded: {cause}")))
}

/// What [`decode`] reads for the type, to any depth. Two programs compare this to find out whether
/// they mean the same by it. It does not look into untagged enums and flattened structs, shows a type
/// within itself only once more, and ends after 4,096 parts.
///
/// ```
/// #[derive(serde::Deserialize)]
/// enum Order { Rest, Follow { leader: Option<mass::Entity>, gap: f32 } }
///
/// let layout = mass::encoded_layout::<Vec<Order>>();
/// assert_eq!(layout, "[enum { Rest: (), Follow: { leader: Option<Entity>, gap: f32 } }]");
/// ```
pub fn encoded_layout<T: DeserializeOwned>() -> String {
    layout::describe(|reader| T::deserialize(reader).map(drop))
}

impl TypeInfo {
    /// The program's derived types that are not generic, in no fixed order.
    pub fn declared() -> impl Iterator<Item = &'static Self> {
        inventory::iter::<DeclaredType>().map(|known| known.0)
    }

    /// Its name in snapshots and on a network: that of `#[mass(name = "..")]`, or else its own.
    pub fn saved_name(&self) -> String {
        self.saved_names().next().unwrap_or_default()
    }

    /// Whether the type is marked `#[mass(replicated)]`.
    pub const fn is_replicated(&self) -> bool {
        self.wire.is_some()
    }

    /// The [`encoded_layout`] of a fragment that is marked `#[mass(replicated)]`.
    pub fn encoded_layout(&self) -> Option<String> {
        Some((self.wire?.0?.layout)())
    }

    fn codec(&self) -> Result<Codec, Error> {
        let reason = "is not a fragment with `#[mass(replicated)]`";
        self.wire.and_then(|wire| wire.0).ok_or_else(|| self.unsuitable(reason.to_owned()))
    }

    pub(super) fn unsuitable(&self, reason: String) -> Error {
        Error::Unsuitable { name: self.name(), reason }
    }
}

impl ValueRef<'_> {
    /// Appends the value to `out` as MessagePack, with structs as arrays.
    ///
    /// # Errors
    /// If it is not a fragment with `#[mass(replicated)]`, or its `Serialize` fails. `out` is then
    /// as it was.
    pub fn encode(self, out: &mut Vec<u8>) -> Result<(), Error> {
        let (info, before) = (self.info(), out.len());
        (info.codec()?.encode)(self, out).map_err(|cause| {
            out.truncate(before);
            info.unsuitable(format!("cannot be encoded: {cause}"))
        })
    }
}

impl Value {
    /// The inverse of [`ValueRef::encode`]. Each handle in the value, however deep, is replaced by
    /// what `translate` makes of it.
    ///
    /// # Errors
    /// If the type is not a fragment with `#[mass(replicated)]`, or the bytes are no value of it.
    pub fn decode(
        info: &'static TypeInfo,
        bytes: &[u8],
        translate: impl FnMut(Entity) -> Entity,
    ) -> Result<Self, Error> {
        decode_translated(bytes, info.codec()?.decode, translate)
            .map_err(|cause| info.unsuitable(format!("cannot be decoded: {cause}")))
    }
}
