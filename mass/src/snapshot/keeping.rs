//! What can be done to keep the values of a type: copy, clone, or encode them.
//!
//! The macros find out by probing. Each ability can only be had from a function whose bounds prove
//! it, so a hand-written impl cannot claim one falsely.
#![allow(missing_docs)]

use std::alloc::Layout;
use std::any::{TypeId, type_name};
use std::marker::PhantomData;

use serde::de::{DeserializeOwned, IgnoredAny};
use serde::{Serialize, Serializer};

use super::capture::Purpose;
use super::file::unpack;
use super::image::Stored;
use super::{SnapshotFormat, corrupt, refusal};
use crate::meta::{Probe, short_name};
use crate::signal::Channels;
use crate::storage::Payloads;
use crate::{Error, Local, Signal, TypeInfo};

/// Consecutive values, and how many.
pub(crate) type Run = (*const u8, usize);

#[derive(Clone, Copy)]
struct Codec {
    encode: unsafe fn(&[Run], SnapshotFormat) -> Result<Vec<u8>, String>,
    decode: fn(&[u8], SnapshotFormat) -> Result<Payloads, String>,
}

/// The abilities of a type that is `Send`, without the type.
#[derive(Clone, Copy)]
pub struct Keeping {
    pub(crate) id: TypeId,
    pub(crate) layout: Layout,
    /// Whether the type is `Sync` too.
    pub(crate) shareable: bool,
    /// For a signal, what makes its log.
    pub(crate) open: Option<fn(&mut Channels)>,
    path: fn() -> &'static str,
    copy: bool,
    clone: Option<unsafe fn(&[Run]) -> Payloads>,
    codec: Option<Codec>,
}

/// The abilities of `T` that have been found so far.
pub struct Keep<T>(Keeping, PhantomData<fn(T) -> T>);

impl<T: 'static> Keep<T> {
    pub const NOTHING: Self = {
        let (id, layout, path) = (TypeId::of::<T>(), Layout::new::<T>(), type_name::<T>);
        Self(
            Keeping {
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

    pub fn erase(self) -> Keeping {
        self.0
    }
}

/// An entry in the list of the program's types, which lets a snapshot name one that its world has
/// not met.
pub struct Known(pub &'static TypeInfo);

inventory::collect!(Known);

/// # Safety
/// The runs are valid values of `T`.
unsafe fn slices<T: 'static>(runs: &[Run]) -> impl Iterator<Item = &[T]> {
    // SAFETY: the caller's promise.
    runs.iter().map(|&(start, count)| unsafe { std::slice::from_raw_parts(start.cast(), count) })
}

fn count(runs: &[Run]) -> usize {
    runs.iter().map(|run| run.1).sum()
}

impl<T: Copy + Send + 'static> Probe<T> {
    pub fn __copied(self, keep: Keep<T>) -> Keep<T> {
        Keep(Keeping { copy: true, ..keep.0 }, PhantomData)
    }
}

impl<T: Send + Sync + 'static> Probe<T> {
    pub fn __shared(self, keep: Keep<T>) -> Keep<T> {
        Keep(Keeping { shareable: true, ..keep.0 }, PhantomData)
    }
}

impl<T: Signal> Probe<T> {
    pub fn __signal(self, keep: Keep<T>) -> Keep<T> {
        Keep(Keeping { open: Some(|channels| _ = channels.open::<T>()), ..keep.0 }, PhantomData)
    }
}

impl<T: Clone + Send + 'static> Probe<T> {
    pub fn __cloned(self, keep: Keep<T>) -> Keep<T> {
        unsafe fn clone<T: Clone + Send + 'static>(runs: &[Run]) -> Payloads {
            let mut clones = Payloads::new::<T>();
            clones.reserve(count(runs));
            // SAFETY: the caller passes values of `T`, which the payloads are made for.
            unsafe { slices::<T>(runs).flatten().for_each(|value| clones.push(value.clone())) };
            clones
        }
        Keep(Keeping { clone: Some(clone::<T>), ..keep.0 }, PhantomData)
    }
}

/// What follows is compiled for every saved type. So it has plain loops, and gives each format's
/// library one type to write and one reader; each further one adds seconds to a user's build.
struct Sequence<'a, T>(&'a [&'a [T]]);

impl<T: Serialize> Serialize for Sequence<'_, T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        use serde::ser::SerializeSeq;
        let mut count = 0;
        for run in self.0 {
            count += run.len();
        }
        let mut sequence = serializer.serialize_seq(Some(count))?;
        for run in self.0 {
            for value in *run {
                sequence.serialize_element(value)?;
            }
        }
        sequence.end()
    }
}

unsafe fn encode<T: Serialize + DeserializeOwned + Send + 'static>(
    runs: &[Run],
    format: SnapshotFormat,
) -> Result<Vec<u8>, String> {
    let mut values = Vec::with_capacity(runs.len());
    // SAFETY: the caller passes values of `T`.
    for run in unsafe { slices::<T>(runs) } {
        values.push(run);
    }
    let binary = rmp_serde::to_vec_named(&Sequence(&values)).map_err(|error| error.to_string())?;
    if format == SnapshotFormat::Binary {
        return Ok(binary);
    }
    let mut text = b"[".to_vec();
    for run in values {
        for value in run {
            text.extend_from_slice(if text.len() == 1 { b"\n" } else { b",\n" });
            serde_json::to_writer(&mut text, value)
                .map_err(|error| format!("{error}; use the binary format"))?;
        }
    }
    text.extend_from_slice(b"\n]");
    // JSON writes NaN and the infinities as `null`, which reads back as an error or as `None`.
    if let Ok(again) = serde_json::from_slice::<Vec<T>>(&text)
        && let Ok(again) = rmp_serde::to_vec_named(&Sequence(&[&again]))
        && again.len() == binary.len()
    {
        return Ok(text);
    }
    decode::<T>(&binary, SnapshotFormat::Binary).map_err(unreadable)?;
    Err("JSON cannot hold one of its values, such as NaN or an infinity; use the binary format"
        .to_owned())
}

fn unreadable(cause: String) -> String {
    format!("its values would not load again: {cause}")
}

fn decode<T: DeserializeOwned + Send>(
    bytes: &[u8],
    format: SnapshotFormat,
) -> Result<Payloads, String> {
    let values: Vec<T> = match format {
        SnapshotFormat::Binary => {
            // The decoder does not count an enum towards its limit of depth, unless it skips it.
            unpack::<IgnoredAny>(bytes)?;
            unpack(bytes)?
        }
        SnapshotFormat::Json => {
            serde_json::from_slice(bytes).map_err(|error| format!("{error} of its values"))?
        }
    };
    Ok(Payloads::collect(values.into_iter()))
}

impl<T: Serialize + DeserializeOwned + Send + 'static> Probe<T> {
    pub fn __encoded(self, keep: Keep<T>) -> Keep<T> {
        Keep(
            Keeping { codec: Some(Codec { encode: encode::<T>, decode: decode::<T> }), ..keep.0 },
            PhantomData,
        )
    }
}

impl<T> Probe<Local<'_, T>> {
    pub fn __state(self) -> Probe<T> {
        Probe::NEW
    }
}

/// What a parameter other than `Local` keeps.
pub enum Stateless {}

pub trait KeepFallback<T>: Sized {
    fn __copied(self, keep: Keep<T>) -> Keep<T> {
        keep
    }

    fn __shared(self, keep: Keep<T>) -> Keep<T> {
        keep
    }

    fn __cloned(self, keep: Keep<T>) -> Keep<T> {
        keep
    }

    fn __encoded(self, keep: Keep<T>) -> Keep<T> {
        keep
    }

    fn __signal(self, keep: Keep<T>) -> Keep<T> {
        keep
    }

    fn __state(self) -> Probe<Stateless> {
        Probe::NEW
    }
}

impl<T> KeepFallback<T> for Probe<T> {}

/// Values that are ready to move into a world.
pub(crate) enum Thawed<'a> {
    /// Of a type that is `Copy`.
    Lent(&'a Payloads),
    Owned(Payloads),
}

impl Thawed<'_> {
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

impl Keeping {
    fn name(&self) -> String {
        short_name((self.path)())
    }

    pub(crate) fn can_clone(&self) -> bool {
        self.clone.is_some()
    }

    /// Keeps the values. `way_out` says how to leave the type out.
    ///
    /// # Safety
    /// The runs are valid values of the type, which this thread may read.
    pub(super) unsafe fn store(
        &self,
        runs: &[Run],
        purpose: Purpose,
        way_out: &str,
    ) -> Result<Stored, Error> {
        let format = purpose.format();
        // SAFETY: the caller's promise, and each ability is that of the type.
        unsafe {
            match (format, self.clone, self.codec) {
                _ if count(runs) == 0 => Ok(Stored::Nothing),
                (None, ..) if self.copy => {
                    Ok(Stored::Values(self.id, Payloads::copied(self.layout, runs)))
                }
                (None, Some(clone), _) => Ok(Stored::Values(self.id, clone(runs))),
                (_, _, Some(codec)) => {
                    let format = format.unwrap_or(SnapshotFormat::Binary);
                    let failed =
                        |cause| refusal(format!("`{}` cannot be saved: {cause}", self.name()));
                    let bytes = (codec.encode)(runs, format).map_err(failed)?;
                    // JSON has been read back already, and a checksum never is.
                    if format == SnapshotFormat::Binary && purpose != Purpose::Checksum {
                        (codec.decode)(&bytes, format)
                            .map_err(|cause| failed(unreadable(cause)))?;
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
    pub(super) fn thaw<'a>(&self, stored: &'a Stored, count: usize) -> Result<Thawed<'a>, Error> {
        let thawed = match (stored, self.clone, self.codec) {
            (Stored::Nothing, ..) => Thawed::Owned(Payloads::erased(self.layout, None)),
            (Stored::Values(id, values), ..) if *id == self.id && self.copy => Thawed::Lent(values),
            (Stored::Values(id, values), Some(clone), _) if *id == self.id => {
                // SAFETY: values of this type.
                Thawed::Owned(unsafe { clone(&[(values.start(), values.len())]) })
            }
            (Stored::Encoded(format, bytes), _, Some(codec)) => {
                let failed = |cause| {
                    refusal(format!(
                        "the saved values of `{}` do not fit the type: {cause}; give a new field `#[serde(default)]`, and a renamed one `#[serde(alias = \"..\")]`",
                        self.name()
                    ))
                };
                Thawed::Owned((codec.decode)(bytes, *format).map_err(failed)?)
            }
            _ => {
                return Err(refusal(format!(
                    "`{}` cannot be loaded; derive `Serialize` and `Deserialize` for it",
                    self.name()
                )));
            }
        };
        let found = match &thawed {
            Thawed::Lent(values) => values.len(),
            Thawed::Owned(values) => values.len(),
        };
        if found == count {
            Ok(thawed)
        } else {
            Err(corrupt(format!("`{}` has {found} values where {count} belong", self.name())))
        }
    }
}
