//! What a run leaves behind: the picture, the trace and the report.

mod file;
pub mod picture;
mod report;
pub mod trace;

pub use file::OutputFile;
pub use report::Report;
