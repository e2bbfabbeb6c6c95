//! What a run leaves behind: the picture, the trace and the report.

pub mod floors;
pub mod picture;
mod report;
pub mod trace;

pub use report::Report;
