//! An image as bytes, and those as a file.
//!
//! The binary form is a header and then the image as MessagePack, compressed with DEFLATE. Names
//! of fields are kept, so that types can change, and compression takes their cost away.

use std::fs::File;
use std::io::{self, Read};
use std::marker::PhantomData;
use std::path::Path;

use serde::Deserialize;
use xxhash_rust::xxh3::xxh3_64;

use super::image::Image;
use super::{corrupt, refusal};
use crate::meta::saving::{Seed, Slot, parse};
use crate::{Error, SnapshotFormat};

pub(super) const VERSION: u32 = 2;
const MAGIC: [u8; 8] = *b"MASSSNAP";
/// The magic, the version, the length of the body, and its checksum.
const HEADER_BYTES: usize = 8 + 4 + 8 + 8;
/// Of a file, and of its body once it is inflated. MessagePack holds no longer list of bytes.
const MAX_BYTES: usize = u32::MAX as usize;

fn too_large() -> Error {
    refusal("the snapshot is larger than the limit of 4 GiB")
}

pub(super) fn encode(image: &Image, format: SnapshotFormat) -> Result<Vec<u8>, Error> {
    let written = match format {
        SnapshotFormat::Binary => rmp_serde::to_vec_named(image).map_err(|error| error.to_string()),
        SnapshotFormat::Json => serde_json::to_vec_pretty(image).map_err(|error| error.to_string()),
    };
    let plain = written.map_err(refusal)?;
    if plain.len() > MAX_BYTES {
        return Err(too_large());
    }
    if format == SnapshotFormat::Json {
        return Ok(plain);
    }
    let body = miniz_oxide::deflate::compress_to_vec(&plain, 1);
    Ok([
        &MAGIC[..],
        &VERSION.to_le_bytes(),
        &(body.len() as u64).to_le_bytes(),
        &xxh3_64(&body).to_le_bytes(),
        &body,
    ]
    .concat())
}

fn check_version(version: u32) -> Result<(), Error> {
    match version {
        // Version 2 has only added fields, which all have defaults.
        1..=VERSION => Ok(()),
        0 => Err(corrupt("its version is 0")),
        _ => Err(refusal(format!(
            "the snapshot has version {version}, and this program reads up to {VERSION}; update Mass"
        ))),
    }
}

pub(super) fn decode(bytes: &[u8]) -> Result<Image, Error> {
    if bytes.len() > MAX_BYTES {
        return Err(too_large());
    }
    if !MAGIC.starts_with(&bytes[..bytes.len().min(MAGIC.len())]) {
        return decode_json(bytes);
    }
    let Some((header, body)) = bytes.split_at_checked(HEADER_BYTES) else {
        return Err(refusal(format!(
            "the snapshot is cut short: it has only {} bytes",
            bytes.len()
        )));
    };
    let number = |at: std::ops::Range<usize>| {
        header[at].iter().rev().fold(0, |sum, &byte| sum << 8 | u64::from(byte))
    };
    check_version(number(8..12) as u32)?;
    let (expected, found) = (number(12..20), body.len() as u64);
    if found < expected {
        return Err(refusal(format!(
            "the snapshot is cut short: it has {found} of its {expected} bytes"
        )));
    }
    if found > expected || xxh3_64(body) != number(20..28) {
        return Err(corrupt("its checksum does not match"));
    }
    let plain =
        miniz_oxide::inflate::decompress_to_vec_with_limit(body, MAX_BYTES).map_err(corrupt)?;
    parse_image(&plain, SnapshotFormat::Binary)
}

fn parse_image(bytes: &[u8], format: SnapshotFormat) -> Result<Image, Error> {
    let mut image = Slot::new(PhantomData::<Image>);
    parse(bytes, format, Seed(&mut image)).map_err(corrupt)?;
    image.finish().map_err(corrupt)
}

fn decode_json(bytes: &[u8]) -> Result<Image, Error> {
    #[derive(Deserialize)]
    struct Versioned {
        mass_snapshot: Option<u32>,
    }

    let utf16 = |rest: &[u8], unit: fn([u8; 2]) -> u16| {
        let units: Vec<u16> = rest.as_chunks().0.iter().copied().map(unit).collect();
        decode_json(String::from_utf16(&units).map_err(corrupt)?.as_bytes())
    };
    let text = match bytes {
        [0xff, 0xfe, rest @ ..] => return utf16(rest, u16::from_le_bytes),
        [0xfe, 0xff, rest @ ..] => return utf16(rest, u16::from_be_bytes),
        [0xef, 0xbb, 0xbf, text @ ..] | text => text,
    };
    let foreign = |why| refusal(format!("this is not a Mass snapshot: {why}"));
    if !text.trim_ascii_start().starts_with(b"{") {
        return Err(foreign("it starts with neither `MASSSNAP` nor `{`"));
    }
    let broken = |error: serde_json::Error| {
        // A number that is cut short is reported as an invalid one.
        if error.is_eof() || text.last().is_some_and(|last| b".eE+-".contains(last)) {
            refusal(format!("the snapshot is cut short: {error}"))
        } else {
            corrupt(error)
        }
    };
    check_version(
        serde_json::from_slice::<Versioned>(text)
            .map_err(broken)?
            .mass_snapshot
            .ok_or_else(|| foreign("it has no field `mass_snapshot`"))?,
    )?;
    // The syntax is sound, or reading the version would have failed.
    parse_image(text, SnapshotFormat::Json)
}

pub(super) fn failed(verb: &'static str, path: &Path) -> impl FnOnce(io::Error) -> Error {
    move |source| Error::File { verb, path: path.to_owned(), source }
}

/// Runs `load` on the file's image, and names the file in its errors.
pub(super) fn read(
    path: &Path,
    load: impl FnOnce(&Image) -> Result<(), Error>,
) -> Result<(), Error> {
    let mut bytes = Vec::new();
    let mut file = File::open(path).map_err(failed("read", path))?;
    let loaded = if file.metadata().is_ok_and(|it| it.len() > MAX_BYTES as u64) {
        Err(too_large())
    } else {
        // A device may never end, so what is no snapshot must show at its start.
        (&mut file)
            .take(MAGIC.len() as u64)
            .read_to_end(&mut bytes)
            .map_err(failed("read", path))?;
        if bytes
            .first()
            .is_some_and(|&first| first.is_ascii_whitespace() || b"M{\xef\xfe\xff".contains(&first))
        {
            file.take(MAX_BYTES as u64).read_to_end(&mut bytes).map_err(failed("read", path))?;
        }
        decode(&bytes).and_then(|image| load(&image))
    };
    loaded.map_err(|error| match error {
        Error::Snapshot { message } => refusal(format!("{}: {message}", path.display())),
        other => other,
    })
}
