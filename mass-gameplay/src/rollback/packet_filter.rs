//! Keeps from ggrs the messages that no peer of ours would send.
//!
//! ggrs trusts its input: it panics on a broken run length or on too many frames, and allocates what a
//! length asks for. Its message has private fields, so this reads a twin with the same form. That is
//! why the manifest names one exact version.

use std::time::{SystemTime, UNIX_EPOCH};

use serde::Deserialize;

use super::inputs::Packed;

/// How far a peer's inputs can lie ahead of our frame: our delay, its prediction and its delay, of at
/// most 30 each. With the 30 that we may roll back, they fit ggrs's queue of 128.
const MOST_AHEAD: i64 = 92;

/// The most inputs that ggrs repeats in one message.
const MOST_REPEATED: u64 = 130;

/// Each input follows its length, of two bytes.
const INPUT_BYTES: u64 = size_of::<Packed>() as u64 + 2;

/// ggrs turns a round trip into frames without a check for overflow.
const LONGEST_TRIP_MILLIS: u128 = 60_000;

#[derive(Deserialize)]
#[allow(dead_code, reason = "the fields are there for the form")]
enum Body {
    SyncRequest((u32,)),
    SyncReply((u32,)),
    Input { statuses: Vec<(bool, i32)>, disconnects: bool, start: i32, ack: i32, runs: Vec<u8> },
    InputAck((i32,)),
    QualityReport((i16, u128)),
    QualityReply((u128,)),
    KeepAlive,
}

/// Whether ggrs can be given the message while it is at that frame.
pub(super) fn admits(message: &ggrs::Message, frame: i32) -> bool {
    let twin = mass::encode(message).and_then(|it| mass::decode::<((u16,), Body)>(&it, |it| it));
    twin.is_ok_and(|(_, body)| match body {
        Body::Input { statuses, disconnects, start, runs, .. } => {
            let inputs = decoded_length(&runs).map(|bytes| bytes / INPUT_BYTES);
            let fits = |it| {
                it <= MOST_REPEATED && i64::from(start) + it as i64 <= i64::from(frame) + MOST_AHEAD
            };
            inputs.is_some_and(fits) && !disconnects && statuses.iter().all(|it| !it.0)
        }
        Body::QualityReply((sent,)) => {
            let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default();
            now.as_millis().saturating_sub(sent) <= LONGEST_TRIP_MILLIS
        }
        _ => true,
    })
}

/// How many bytes the runs stand for, if they are whole. Each starts with a number of seven bits a byte.
/// An odd one is a quarter as many equal bytes, and an even one is followed by half as many.
fn decoded_length(mut runs: &[u8]) -> Option<u64> {
    let mut length = 0;
    while !runs.is_empty() {
        let (digits, rest) = runs.split_at(1 + runs.iter().take(4).position(|&it| it < 128)?);
        let head = digits.iter().rev().fold(0, |sum, &it| sum << 7 | usize::from(it & 127));
        let (bytes, given) = if head % 2 == 1 { (head / 4, 0) } else { (head / 2, head / 2) };
        length += bytes as u64;
        runs = rest.get(given..)?;
    }
    Some(length)
}
