//! Finds the fields of a saved value that its type passes over.
//!
//! serde gives a deserializer no context, so the names are collected in a thread-local.

use std::cell::Cell;

#[derive(Default)]
struct Fields {
    /// The last name of a field or a variant that was read.
    last: String,
    ignored: Vec<String>,
}

thread_local! {
    static FIELDS: Cell<Option<Box<Fields>>> = const { Cell::new(None) };
}

fn with_fields(change: impl FnOnce(&mut Fields)) {
    // The thread may be ending, and then nothing is being loaded.
    _ = FIELDS.try_with(|cell| {
        let mut fields = cell.take();
        fields.as_deref_mut().map(change);
        cell.set(fields);
    });
}

pub(super) fn note_name(name: &str) {
    with_fields(|fields| name.clone_into(&mut fields.last));
}

/// The value of the field that was last named is passed over.
pub(super) fn note_ignored() {
    /// A damaged file could have any number.
    const MOST: usize = 64;
    with_fields(|Fields { last, ignored }| {
        if ignored.len() < MOST && !ignored.contains(last) {
            ignored.push(last.clone());
        }
    });
}

/// Runs `read`, and also gives the names of the fields that it passed over, each once.
pub(crate) fn finding_ignored<R>(read: impl FnOnce() -> R) -> (R, Vec<String>) {
    struct Restore(Option<Box<Fields>>);

    impl Drop for Restore {
        fn drop(&mut self) {
            FIELDS.set(self.0.take());
        }
    }

    let _restore = Restore(FIELDS.replace(Some(Box::default())));
    (read(), FIELDS.take().map_or_else(Vec::new, |fields| fields.ignored))
}
