//! Reading the text of panics and errors.

use std::fmt::Display;
use std::panic::{AssertUnwindSafe, catch_unwind};

/// The message with which `step` panics.
#[track_caller]
pub fn panic_text<R>(step: impl FnOnce() -> R) -> String {
    let Err(panic) = catch_unwind(AssertUnwindSafe(step)) else { panic!("it did not panic") };
    match panic.downcast::<String>() {
        Ok(text) => *text,
        Err(panic) => panic.downcast_ref::<&str>().expect("the panic has a text").to_string(),
    }
}

#[track_caller]
pub fn assert_names(text: impl Display, names: &[&str]) {
    let text = text.to_string();
    for name in names {
        assert!(text.contains(name), "{name:?} is missing from: {text}");
    }
}
