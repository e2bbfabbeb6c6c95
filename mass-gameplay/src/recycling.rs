//! Keeps the memory of a list of borrows from frame to frame.

/// An empty list in the same memory, for items that differ only in their lifetime.
pub(crate) fn recycled<T, U>(list: Vec<T>) -> Vec<U> {
    list.into_iter().filter_map(|_| None).collect()
}
