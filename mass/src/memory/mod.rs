//! Raw memory that knows nothing of the values inside: owned blocks, sparse tables, and advice about
//! the system's pages.

mod block;
mod paged;
pub(crate) mod pages;

pub(crate) use block::Block;
#[cfg(feature = "serde")]
pub(crate) use block::{AHEAD, prefetch};
pub(crate) use paged::Paged;
pub(crate) use pages::reserve;
