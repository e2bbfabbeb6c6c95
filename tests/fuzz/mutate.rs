//! Changes to bytes, numbers, words and lines.

use std::ops::Range;

use mass::Random;

const NUMBERS: &str = "0 1 2 -1 -0.0 0.5 1e-40 1e-7 255 256 4097 65536 1e6 1e30 1e39 -1e30 nan inf \
    2147483648 4294967295 4294967296 9223372036854775807 18446744073709551615";

const TOKENS: [&[u8]; 16] = [
    b"[",
    b"{",
    b"]",
    b"\"",
    b"'",
    b"<",
    b"&",
    b".",
    b",",
    b"\n",
    b"\r",
    b"\t",
    b"\0",
    b"\xff",
    b"\xef\xbb\xbf",
    b"\xdd\xff\xff\xff\xff",
];

/// The first run of such bytes from a random place on, widened to its start.
fn run(bytes: &[u8], random: &mut Random, belongs: fn(&u8) -> bool) -> Range<usize> {
    let from = random.below(bytes.len() + 1);
    let inside = from + bytes[from..].iter().take_while(|it| !belongs(it)).count();
    let before = bytes[..inside].iter().rev().take_while(|it| belongs(it)).count();
    inside - before..inside + bytes[inside..].iter().take_while(|it| belongs(it)).count()
}

pub fn mutate(corpus: &[Vec<u8>], random: &mut Random) -> Vec<u8> {
    let digit: fn(&u8) -> bool = |it| it.is_ascii_digit() || *it == b'.';
    let letter: fn(&u8) -> bool = |it| it.is_ascii_alphanumeric() || *it == b'_';
    let in_line: fn(&u8) -> bool = |it| *it != b'\n';
    let mut bytes = corpus[random.below(corpus.len())].clone();
    for _ in 0..[1, 1, 2, 4][random.below(4)] {
        let other = &corpus[random.below(corpus.len())];
        let at = random.below(bytes.len() + 1);
        let few = at..bytes.len().min(at + 1 + random.below(4));
        let token = TOKENS[random.below(TOKENS.len())];
        let (place, new) = match random.below(13) {
            0..=2 => {
                let mut numbers = NUMBERS.split_whitespace().cycle();
                (run(&bytes, random, digit), numbers.nth(random.below(64)).unwrap().into())
            }
            3 | 4 => (run(&bytes, random, letter), other[run(other, random, letter)].to_vec()),
            5 => (run(&bytes, random, in_line), Vec::new()),
            6 => {
                let end = run(&bytes, random, in_line).end;
                (end..end, [b"\n", &other[run(other, random, in_line)]].concat())
            }
            7 => (few, token.to_vec()),
            8 => (at..at, token.repeat([1, 2, 200][random.below(3)])),
            9 => (
                at..bytes.len(),
                other[random.below(2 * other.len() + 1).min(other.len())..].to_vec(),
            ),
            10 => (few.clone(), few.map(|_| random.u32() as u8).collect()),
            _ => {
                let flipped = bytes.get(at).map(|byte| byte ^ 1 << random.below(8));
                (at..bytes.len().min(at + 1), Vec::from_iter(flipped))
            }
        };
        bytes.splice(place, new);
    }
    bytes
}
