//! The values of one type as bytes in either format, and back.
//!
//! Only the functions of a [`Codec`] are compiled for each saved type. Whatever is added to
//! them adds seconds to a user's build, so everything else works without the type.

use std::fmt;
use std::sync::Arc;

use serde::de::{DeserializeOwned, DeserializeSeed, IgnoredAny, SeqAccess, Visitor};
use serde::ser::SerializeSeq;
use serde::{Deserializer, Serialize, Serializer};

use super::SnapshotFormat;
use super::deserializer::{self, ReadValue, Reader, Seed, finding_ignored};
use super::survey::Survey;
use crate::meta::{AnySlice, AnyVec};

/// As in JSON. Deeper data could overflow the stack.
const MAX_DEPTH: usize = 128;

type Unpacker<'a> = rmp_serde::Deserializer<rmp_serde::decode::ReadRefReader<'a, [u8]>>;

fn unpacker(bytes: &[u8]) -> Unpacker<'_> {
    let mut deserializer = rmp_serde::Deserializer::from_read_ref(bytes);
    deserializer.set_max_depth(MAX_DEPTH);
    deserializer
}

fn too_deep() -> String {
    format!("a value is nested past the depth limit of {MAX_DEPTH} levels; keep a chain in a `Vec`")
}

fn describe(error: rmp_serde::decode::Error) -> String {
    match error {
        rmp_serde::decode::Error::DepthLimitExceeded => too_deep(),
        other => other.to_string(),
    }
}

/// Reads MessagePack with a parser that is compiled for `T`: quick to run, and slow to build.
pub(super) fn unpack<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, String> {
    T::deserialize(&mut unpacker(bytes)).map_err(describe)
}

/// The parser does not count an enum towards its limit of depth, unless it skips it.
pub(super) fn check_depth(bytes: &[u8]) -> Result<(), String> {
    unpack::<IgnoredAny>(bytes).map(drop)
}

/// Reads all of `bytes` with a seed, and gives the parser's message on failure.
pub(crate) fn parse<'de>(
    bytes: &'de [u8],
    format: SnapshotFormat,
    seed: impl DeserializeSeed<'de, Value = ()>,
) -> Result<(), String> {
    match format {
        SnapshotFormat::Binary => seed.deserialize(&mut unpacker(bytes)).map_err(describe),
        SnapshotFormat::Json => {
            let mut json = serde_json::Deserializer::from_slice(bytes);
            seed.deserialize(&mut json).and_then(|()| json.end()).map_err(|error| error.to_string())
        }
    }
}

/// How to write and read the values of one type.
#[derive(Clone, Copy)]
pub(crate) struct Codec {
    /// Makes an empty list of the type.
    empty: fn() -> AnyVec,
    /// Writes a MessagePack array of all the values. Checksums hash it, so it must stay quick.
    pack: fn(&[AnySlice<'_>], &mut Vec<u8>) -> Result<(), rmp_serde::encode::Error>,
    /// Writes the nth value of the slice.
    write_json: fn(AnySlice<'_>, usize, &mut Vec<u8>) -> serde_json::Result<()>,
    survey: fn(AnySlice<'_>, &mut Survey),
    /// Adds one value to a list of the type.
    read: fn(Reader<'_, '_>, &mut AnyVec) -> Result<(), deserializer::Error>,
}

fn pack<T: Serialize + 'static>(
    slices: &[AnySlice<'_>],
    out: &mut Vec<u8>,
) -> Result<(), rmp_serde::encode::Error> {
    let mut serializer = rmp_serde::Serializer::new(out).with_struct_map();
    let mut array = serializer.serialize_seq(Some(AnySlice::total_len(slices)))?;
    for &slice in slices {
        for value in slice.typed::<T>() {
            array.serialize_element(value)?;
        }
    }
    array.end()
}

fn write_json<T: Serialize + 'static>(
    slice: AnySlice<'_>,
    nth: usize,
    out: &mut Vec<u8>,
) -> serde_json::Result<()> {
    serde_json::to_writer(out, &slice.typed::<T>()[nth])
}

fn survey<T: Serialize + 'static>(slice: AnySlice<'_>, survey: &mut Survey) {
    for value in slice.typed::<T>() {
        _ = value.serialize(survey.walk());
    }
}

fn read<T: DeserializeOwned + 'static>(
    reader: Reader<'_, '_>,
    values: &mut AnyVec,
) -> Result<(), deserializer::Error> {
    let value = T::deserialize(reader)?;
    values.push(value);
    Ok(())
}

pub(crate) fn unreadable(cause: String) -> String {
    format!("its values would not load again: {cause}")
}

impl Codec {
    pub const fn of<T: Serialize + DeserializeOwned + Send + 'static>() -> Self {
        Self {
            empty: AnyVec::new::<T>,
            pack: pack::<T>,
            write_json: write_json::<T>,
            survey: survey::<T>,
            read: read::<T>,
        }
    }

    /// Tells where the values have a `Some` that the format writes as `None`, and how deep it is. It
    /// must precede [`encode`](Self::encode), since it refuses a value that would overflow the stack there.
    pub fn survey(
        &self,
        slices: &[AnySlice<'_>],
        format: SnapshotFormat,
    ) -> Result<Vec<[u64; 2]>, String> {
        let mut survey = Survey::default();
        survey.nulls_unit_structs = format == SnapshotFormat::Json;
        slices.iter().for_each(|&slice| (self.survey)(slice, &mut survey));
        if survey.is_too_deep {
            return Err(too_deep());
        }
        Ok(survey.hidden)
    }

    /// A hash of the values that is the same on every platform.
    pub fn digest(&self, slices: &[AnySlice<'_>]) -> u64 {
        let mut survey = Survey::default();
        slices.iter().for_each(|&slice| (self.survey)(slice, &mut survey));
        survey.digest
    }

    /// The slices hold values of the codec's type.
    pub fn encode(
        &self,
        slices: &[AnySlice<'_>],
        format: SnapshotFormat,
    ) -> Result<Vec<u8>, String> {
        let pack = |slices: &[AnySlice<'_>]| {
            let mut bytes = Vec::new();
            let packed = (self.pack)(slices, &mut bytes);
            packed.map(|()| bytes).map_err(|error| error.to_string())
        };
        let binary = pack(slices)?;
        if format == SnapshotFormat::Binary {
            return Ok(binary);
        }
        let mut text = b"[".to_vec();
        for &slice in slices {
            for nth in 0..slice.len() {
                text.extend_from_slice(if text.len() == 1 { b"\n" } else { b",\n" });
                (self.write_json)(slice, nth, &mut text)
                    .map_err(|error| format!("{error}; use the binary format"))?;
            }
        }
        text.extend_from_slice(b"\n]");
        // JSON writes NaN and the infinities as `null`, which reads back as an error or as `None`.
        if let Ok(again) = self.decode(&text, SnapshotFormat::Json)
            && let Ok(again) = pack(&[again.as_slice()])
            && again.len() == binary.len()
        {
            return Ok(text);
        }
        self.decode(&binary, SnapshotFormat::Binary).map_err(unreadable)?;
        Err("JSON cannot hold one of its values, such as NaN or an infinity; use the binary format"
            .to_owned())
    }

    pub fn decode(&self, bytes: &[u8], format: SnapshotFormat) -> Result<AnyVec, String> {
        decode(List { read: &self.read, values: (self.empty)() }, bytes, format)
    }

    /// A list of the one value that the text holds.
    pub fn read_json(&self, text: &str) -> Result<AnyVec, String> {
        let mut list = List { read: &self.read, values: (self.empty)() };
        let (read, ignored) =
            finding_ignored(|| parse(text.as_bytes(), SnapshotFormat::Json, Seed(&mut list)));
        read?;
        ignored.first().map_or(Ok(list.values), |name| Err(format!("unknown field `{name}`")))
    }

    pub fn decoder(&self) -> Decoder {
        Decoder { empty: self.empty, read: Arc::new(self.read) }
    }
}

type Read = dyn Fn(Reader<'_, '_>, &mut AnyVec) -> Result<(), deserializer::Error> + Send + Sync;

/// Makes the values of one type from those that were saved, of that type or of an older form.
#[derive(Clone)]
pub(crate) struct Decoder {
    empty: fn() -> AnyVec,
    read: Arc<Read>,
}

impl Decoder {
    pub fn converting<Old: DeserializeOwned, New: Send + 'static>(
        convert: impl Fn(Old) -> New + Send + Sync + 'static,
    ) -> Self {
        let read = move |reader: Reader<'_, '_>, values: &mut AnyVec| {
            Old::deserialize(reader).map(|old| values.push(convert(old)))
        };
        Self { empty: AnyVec::new::<New>, read: Arc::new(read) }
    }

    /// The values, and the names of the saved fields that none of them has.
    pub fn decode(
        &self,
        bytes: &[u8],
        format: SnapshotFormat,
    ) -> Result<(AnyVec, Vec<String>), String> {
        let list = List { read: &*self.read, values: (self.empty)() };
        let (values, ignored) = finding_ignored(|| decode(list, bytes, format));
        Ok((values?, ignored))
    }
}

fn decode(mut list: List<'_>, bytes: &[u8], format: SnapshotFormat) -> Result<AnyVec, String> {
    match format {
        SnapshotFormat::Binary => {
            check_depth(bytes)?;
            parse(bytes, format, &mut list)?;
        }
        SnapshotFormat::Json => {
            parse(bytes, format, &mut list).map_err(|error| format!("{error} of its values"))?
        }
    }
    Ok(list.values)
}

/// Reads a sequence as a `Vec` of one type would.
struct List<'a> {
    read: &'a Read,
    values: AnyVec,
}

impl<'de> DeserializeSeed<'de> for &mut List<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_seq(self)
    }
}

impl<'de> Visitor<'de> for &mut List<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a sequence")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut elements: A) -> Result<(), A::Error> {
        while elements.next_element_seed(Seed(self))?.is_some() {}
        Ok(())
    }
}

impl<'de> ReadValue<'de> for List<'_> {
    fn read(&mut self, reader: Reader<'_, 'de>) -> Result<(), deserializer::Error> {
        (self.read)(reader, &mut self.values)
    }
}
