//! Raw memory that knows nothing of the values inside: owned blocks, and advice about their pages.

mod block;
pub(crate) mod pages;

pub(crate) use block::Block;
pub(crate) use pages::reserve;
