//! Single values of the types marked `#[mass(replicated)]`, as bytes for another world.
//!
//! serde gives a `Deserialize` impl no context, so handles are translated through a thread-local:
//! one reading collects them, and a second one replaces them in the same order.

use std::cell::Cell;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::DeclaredType;
use super::codec::{check_depth, unpack};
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

    fn codec(&self) -> Result<Codec, Error> {
        let reason = "is not a fragment with `#[mass(replicated)]`";
        self.wire.and_then(|wire| wire.0).ok_or_else(|| self.unsuitable(reason.to_owned()))
    }

    fn unsuitable(&self, reason: String) -> Error {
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
        let decode = info.codec()?.decode;
        let fail = |cause| info.unsuitable(format!("cannot be decoded: {cause}"));
        check_depth(bytes).map_err(fail)?;
        match with_handles(Handles::Collecting(Vec::new()), || decode(bytes)) {
            (Ok(_), Some(Handles::Collecting(met))) if !met.is_empty() => {
                let own: Vec<Entity> = met.into_iter().map(translate).collect();
                with_handles(Handles::Replacing(own.into_iter()), || decode(bytes)).0
            }
            (value, _) => value,
        }
        .map_err(fail)
    }
}
