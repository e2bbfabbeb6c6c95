//! A type's values on their way into an image, and back out of it.

use super::capture::Purpose;
use super::image::Stored;
use super::migration::Migration;
use super::{corrupt, refusal};
use crate::meta::saving::unreadable;
use crate::meta::{AnySlice, AnyVec, Moved, Serialisers, TypeInfo};
use crate::{Error, SnapshotFormat};

/// Values that are ready to move into a world.
pub(super) enum Loaded<'a> {
    Nothing,
    /// A checkpoint's own values, of a type that is `Copy`.
    Copies(&'a AnyVec),
    Owned(AnyVec),
}

impl Loaded<'_> {
    fn list(&self) -> Option<&AnyVec> {
        match self {
            Self::Nothing => None,
            Self::Copies(values) => Some(values),
            Self::Owned(values) => Some(values),
        }
    }

    pub fn as_slice(&self) -> Option<AnySlice<'_>> {
        self.list().map(AnyVec::as_slice)
    }

    /// Gives up the values, which are of a type that an entity can have.
    pub fn take_all(&mut self, info: &'static TypeInfo) -> Moved<'_> {
        match self {
            Self::Nothing => Moved::none(info),
            Self::Copies(values) => values.copy_all(info),
            Self::Owned(values) => values.take_all(info),
        }
    }

    /// The values as a list of their own; `None` if there are none.
    pub fn into_owned(self) -> Option<AnyVec> {
        match self {
            Self::Nothing => None,
            Self::Copies(values) => Some(values.copied_again()),
            Self::Owned(values) => Some(values),
        }
    }
}

impl Stored {
    /// Saves the values. `way_out` says how to leave their type out.
    pub fn of(
        serialisers: &Serialisers,
        slices: &[AnySlice<'_>],
        purpose: Purpose,
        way_out: &str,
    ) -> Result<Self, Error> {
        let name = || serialisers.name();
        match (purpose.format(), serialisers.copy, serialisers.clone, serialisers.codec) {
            _ if AnySlice::total_len(slices) == 0 => Ok(Self::Nothing),
            (None, Some(copy), ..) => Ok(Self::Values(AnyVec::copied(copy, slices))),
            (None, _, Some(clone), _) => Ok(Self::Values(clone(slices))),
            (format, .., Some(codec)) => {
                let format = format.unwrap_or(SnapshotFormat::Binary);
                let failed = |cause| refusal(format!("`{}` cannot be saved: {cause}", name()));
                let hidden = codec.survey(slices, format).map_err(failed)?;
                let mut bytes = codec.encode(slices, format).map_err(failed)?;
                if purpose.is_checksum() {
                    bytes.extend(hidden.iter().flatten().flat_map(|it| it.to_le_bytes()));
                } else if !hidden.is_empty() {
                    return Err(failed("it has a `Some` of nothing, such as `Some(None)` or `Some(())`, which would load as `None`; use an enum of your own or a `bool` there".to_owned()));
                } else if format == SnapshotFormat::Binary {
                    // JSON has been read back already.
                    codec.decode(&bytes, format).map_err(|cause| failed(unreadable(cause)))?;
                }
                Ok(Self::Encoded(format, bytes))
            }
            (None, ..) => Err(refusal(format!(
                "`{}` cannot be kept in a checkpoint; derive `Clone` for it, or {way_out}",
                name()
            ))),
            (Some(_), ..) => Err(refusal(format!(
                "`{}` cannot be saved; derive `Serialize` and `Deserialize` for it, or {way_out}",
                name()
            ))),
        }
    }

    /// Exactly `count` values of the type, which was saved under that name.
    pub fn load(
        &self,
        (saved_name, serialisers): (&str, &Serialisers),
        count: usize,
        migration: &mut Migration<'_>,
    ) -> Result<Loaded<'_>, Error> {
        let name = || serialisers.name();
        let fits = |values: &AnyVec| values.item_type() == serialisers.id();
        let loaded = match (self, serialisers.clone) {
            (Self::Nothing, ..) => Loaded::Nothing,
            (Self::Values(values), ..) if fits(values) && values.is_copy() => {
                Loaded::Copies(values)
            }
            (Self::Values(values), Some(clone)) if fits(values) => {
                Loaded::Owned(clone(&[values.as_slice()]))
            }
            (Self::Encoded(format, bytes), _) => {
                Loaded::Owned(migration.decode(saved_name, serialisers, (bytes, *format))?)
            }
            _ => {
                return Err(refusal(format!(
                    "`{}` cannot be restored; derive `Clone` for it",
                    name()
                )));
            }
        };
        match loaded.list().map_or(0, AnyVec::len) {
            len if len == count => Ok(loaded),
            len => Err(corrupt(format!("`{}` has {len} values where {count} belong", name()))),
        }
    }
}
