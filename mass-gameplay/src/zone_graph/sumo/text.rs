//! Unpacking and decoding.

use std::io::Read;

use flate2::read::MultiGzDecoder;

use crate::limits::NET_FILE_BYTES;
use crate::zone_graph::ZoneError;

/// Counted from 1, with any of the three kinds of line end.
pub(super) fn line_at(text: &[u8], offset: usize) -> usize {
    let ends = |&nth: &usize| {
        text[nth] == b'\n' || (text[nth] == b'\r' && text.get(nth + 1) != Some(&b'\n'))
    };
    (0..offset.min(text.len())).filter(ends).count() + 1
}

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
    let utf16 = |bytes: &[u8], unit: fn([u8; 2]) -> u16| {
        String::from_utf16_lossy(&bytes.as_chunks().0.iter().copied().map(unit).collect::<Vec<_>>())
    };
    match &bytes[..] {
        [0xff, 0xfe, rest @ ..] => return Ok(utf16(rest, u16::from_le_bytes)),
        [0xfe, 0xff, rest @ ..] => return Ok(utf16(rest, u16::from_be_bytes)),
        [0xef, 0xbb, 0xbf, ..] => drop(bytes.drain(..3)),
        _ => {}
    }
    String::from_utf8(bytes).or_else(|error| {
        let bytes = error.as_bytes();
        let head = String::from_utf8_lossy(&bytes[..bytes.len().min(100)]).to_lowercase();
        // Old versions of SUMO wrote Latin-1.
        if head.contains("iso-8859-1") {
            return Ok(bytes.iter().copied().map(char::from).collect());
        }
        let line = line_at(bytes, error.utf8_error().valid_up_to());
        let message = "this line is not UTF-8; save the file as UTF-8".to_owned();
        Err(ZoneError::Text { line, message })
    })
}
