//! Checking what an error or a panic says.

use std::fmt::Display;
use std::panic::{AssertUnwindSafe, catch_unwind};

#[track_caller]
pub fn assert_names(message: impl Display, words: &[&dyn Display]) {
    let message = message.to_string();
    for word in words {
        assert!(message.contains(&word.to_string()), "`{word}` is missing from: {message}");
    }
}

#[track_caller]
pub fn panic_of<R>(call: impl FnOnce() -> R) -> String {
    let payload = catch_unwind(AssertUnwindSafe(call)).err().expect("it should panic");
    let literal = payload.downcast_ref::<&str>().map(|text| text.to_string());
    literal.or_else(|| payload.downcast_ref::<String>().cloned()).expect("it should be a text")
}
