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

/// How far a peer's inputs can lie ahead of the last of ours that it acknowledges: its prediction and its
/// delay. ggrs gives up on a peer that leaves 128 unacknowledged.
const MOST_PAST_ACK: i64 = 64;

/// The most inputs that ggrs repeats in one message.
const MOST_REPEATED: usize = 130;

/// Each input follows its length.
const LENGTH: [u8; 2] = (size_of::<Packed>() as u16).to_le_bytes();
const INPUT_BYTES: usize = LENGTH.len() + size_of::<Packed>();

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
        Body::Input { statuses, disconnects, start, ack, runs } => {
            let end = count_inputs(&runs).map(|count| i64::from(start) + count as i64);
            let latest = (i64::from(frame) + MOST_AHEAD).min(i64::from(ack) + MOST_PAST_ACK);
            end.is_some_and(|it| it <= latest) && !disconnects && statuses.iter().all(|it| !it.0)
        }
        Body::QualityReply((sent,)) => {
            let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default();
            now.as_millis().saturating_sub(sent) <= LONGEST_TRIP_MILLIS
        }
        _ => true,
    })
}

/// How many inputs the runs hold, if all are whole.
///
/// A run starts with a number of seven bits a byte. An even one is followed by half as many bytes. An odd
/// one stands for a quarter as many equal bytes: of ones if its second bit is set, and else of zeros.
fn count_inputs(mut runs: &[u8]) -> Option<usize> {
    let mut bytes = Vec::new();
    while !runs.is_empty() && bytes.len() <= MOST_REPEATED * INPUT_BYTES {
        let (digits, rest) = runs.split_at(1 + runs.iter().take(3).position(|&it| it < 128)?);
        let head = digits.iter().rev().fold(0, |sum, &it| sum << 7 | usize::from(it & 127));
        let (given, equal) = if head % 2 == 0 { (head / 2, 0) } else { (0, head / 4) };
        bytes.extend(rest.get(..given)?);
        bytes.resize(bytes.len() + equal, if head & 2 == 0 { 0 } else { 255 });
        runs = &rest[given..];
    }
    let (inputs, rest) = bytes.as_chunks::<INPUT_BYTES>();
    let are_whole = rest.is_empty() && inputs.iter().all(|it| it.starts_with(&LENGTH));
    (are_whole && inputs.len() <= MOST_REPEATED).then_some(inputs.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A message of that many inputs of zeros, after that many without any bytes.
    fn inputs(start: i32, ack: i32, empty: usize, whole: usize) -> ggrs::Message {
        #[derive(serde::Serialize)]
        enum Body {
            Input(Vec<(bool, i32)>, bool, i32, i32, Vec<u8>),
        }

        let runs = [[9].repeat(empty), [4, 128, 0, 0x81, 4].repeat(whole)].concat();
        let twin = ((0,), Body::Input(vec![(false, 0)], false, start, ack, runs));
        mass::decode(&mass::encode(&twin).unwrap(), |it| it).unwrap()
    }

    #[test]
    fn inputs_pass_only_if_whole_and_near_both_our_frame_and_their_acknowledgement() {
        assert!(admits(&inputs(130, 130, 0, 60), 100));
        assert!(!admits(&inputs(130, 130, 65, 59), 100));
        assert!(!admits(&inputs(130, 130, 0, 60), 90));
        assert!(!admits(&inputs(130, 120, 0, 60), 100));
    }
}
