//! Unpacking and decoding.

use std::io::Read;

use flate2::read::MultiGzDecoder;

use crate::limits::NET_FILE_BYTES;
use crate::text::{NOT_UTF_8, decode, line_at};
use crate::zone_graph::ZoneError;

fn limited(source: impl Read, bytes: &mut Vec<u8>) -> Result<(), ZoneError> {
    source.take(NET_FILE_BYTES as u64 + 1).read_to_end(bytes)?;
    if bytes.len() > NET_FILE_BYTES {
        let limit = NET_FILE_BYTES >> 20;
        return Err(ZoneError::invalid(format!(
            "the network is larger than the limit of {limit} MiB"
        )));
    }
    Ok(())
}

pub(super) fn read(source: impl Read) -> Result<String, ZoneError> {
    let mut bytes = Vec::new();
    limited(source, &mut bytes)?;
    if bytes.starts_with(&[0x1f, 0x8b]) {
        let packed = std::mem::take(&mut bytes);
        limited(MultiGzDecoder::new(&packed[..]), &mut bytes).map_err(|error| match error {
            ZoneError::Io(cause) => ZoneError::Text {
                line: line_at(&bytes, bytes.len()),
                message: format!("the gzip data is damaged or cut short: {cause}"),
            },
            other => other,
        })?;
    }
    let decoded = decode(&bytes);
    match decoded.malformed_line().filter(|_| !decoded.is_utf_16) {
        None => Ok(decoded.text.into_owned()),
        Some(_) if declares_latin_1(&bytes) => Ok(encoding_rs::mem::decode_latin1(&bytes).into()),
        Some(line) => Err(ZoneError::Text { line, message: NOT_UTF_8.to_owned() }),
    }
}

/// Old versions of SUMO wrote Latin-1. An editor that saves such a file as UTF-8 leaves the
/// declaration as it is, so it only counts for a file that is not UTF-8.
fn declares_latin_1(bytes: &[u8]) -> bool {
    const LABEL: &[u8] = b"iso-8859-1";
    bytes[..bytes.len().min(100)].windows(LABEL.len()).any(|it| it.eq_ignore_ascii_case(LABEL))
}
