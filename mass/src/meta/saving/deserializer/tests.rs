//! Tests of the deserializer that both snapshot formats share.

use std::collections::BTreeMap;
use std::marker::PhantomData;
use std::net::Ipv4Addr;

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::{Seed, Slot};
use crate::SnapshotFormat::{self, Binary, Json};
use crate::meta::saving::codec::{parse, unpack};

#[derive(Serialize, Deserialize, Debug)]
struct Marker;

#[derive(Serialize, Deserialize, Debug)]
struct Metres(f32);

#[derive(Serialize, Deserialize, Debug)]
enum Order {
    Wait,
    Walk(Metres),
    Turn(i8, i64),
    Say { text: String, loud: Option<bool> },
}

#[derive(Serialize, Deserialize, Debug)]
#[serde(untagged)]
enum Either {
    Number(u16),
    Letters(Vec<char>),
}

#[derive(Serialize, Deserialize, Debug)]
struct Sample {
    orders: Vec<Order>,
    wide: (u128, i128),
    by_number: BTreeMap<i16, Marker>,
    either: [Either; 2],
    /// It is text in a readable format, and four numbers in another.
    address: Ipv4Addr,
    #[serde(default)]
    raw: Option<Box<RawValue>>,
    rest: Flattened,
}

#[derive(Serialize, Deserialize, Debug)]
struct Flattened {
    #[serde(flatten)]
    all: BTreeMap<String, f64>,
}

fn sample(raw: Option<Box<RawValue>>) -> Sample {
    let say = Order::Say { text: "a\né".to_owned(), loud: None };
    Sample {
        orders: vec![Order::Wait, Order::Walk(Metres(1.5)), Order::Turn(-3, 1 << 40), say],
        wide: (u128::MAX, -1),
        by_number: [(-300, Marker)].into(),
        either: [Either::Number(700), Either::Letters(vec!['x'])],
        address: Ipv4Addr::LOCALHOST,
        raw,
        rest: Flattened { all: [("far".to_owned(), 1e21)].into() },
    }
}

fn erased(bytes: &[u8], format: SnapshotFormat) -> Result<Sample, String> {
    let mut slot = Slot::new(PhantomData::<Sample>);
    parse(bytes, format, Seed(&mut slot))?;
    Ok(slot.finish().unwrap())
}

fn direct(bytes: &[u8], format: SnapshotFormat) -> Result<Sample, String> {
    match format {
        Binary => unpack(bytes),
        Json => serde_json::from_slice(bytes).map_err(|error| error.to_string()),
    }
}

#[test]
fn values_and_errors_are_those_of_the_format_itself() {
    let raw = RawValue::from_string("[1, {}]".to_owned()).ok();
    let json = serde_json::to_vec_pretty(&sample(raw)).unwrap();
    let binary = rmp_serde::to_vec_named(&sample(None)).unwrap();
    let markers = [0, 1, 0x81, 0x90, 0x92, 0xa1, 0xc0, 0xc3, 0xc4, 0xca, 0xcc, 0xd0, 0xd4, 0xff];
    for (format, sound, others) in [(Json, json, &b"0-e\"[]{}, x"[..]), (Binary, binary, &markers)]
    {
        assert!(erased(&sound, format).is_ok());
        let mut inputs = vec![sound.clone()];
        for at in 0..sound.len() {
            inputs.push(sound[..at].to_vec());
            inputs
                .extend(others.iter().map(|&it| [&sound[..at], &[it], &sound[at + 1..]].concat()));
        }
        if format == Json {
            let text = String::from_utf8(sound).unwrap();
            for value in ["1.5", "700", "\"Wait\"", "\"127.0.0.1\""] {
                inputs.extend(["null", "1e21"].map(|it| text.replace(value, it).into_bytes()));
            }
        }
        for bytes in inputs {
            let [erased, direct] = [erased, direct].map(|it| format!("{:?}", it(&bytes, format)));
            assert_eq!(erased, direct, "{}", bytes.escape_ascii());
        }
    }
}
