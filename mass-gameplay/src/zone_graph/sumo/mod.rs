//! SUMO's `.net.xml`: from bytes to text, to the elements that matter, to a graph.

mod assemble;
mod element;
mod net;
mod notes;
mod programs;
mod text;

use std::io::Read;

use super::{VehicleSize, ZoneError, ZoneGraph};

impl ZoneGraph {
    /// Reads a SUMO network, plain or gzipped, for vehicles up to the default [`VehicleSize`].
    ///
    /// # Errors
    /// If the source fails, or the file is broken or past a [limit](crate::limits). The error has
    /// the line and the cause.
    pub fn read_sumo(source: impl Read) -> Result<Self, ZoneError> {
        Self::read_sumo_for(source, VehicleSize::default())
    }

    /// As [`read_sumo`](Self::read_sumo), with room for another size of vehicle.
    ///
    /// # Errors
    /// The same, or if the size makes no sense.
    pub fn read_sumo_for(source: impl Read, largest: VehicleSize) -> Result<Self, ZoneError> {
        let text = text::read(source)?;
        let builder = net::parse(&text).and_then(assemble::import);
        let located = |ParseError { offset, message }| ZoneError::Text {
            line: crate::text::line_at(text.as_bytes(), offset),
            message,
        };
        builder.map_err(located)?.finish(largest)
    }
}

/// What is wrong, and at which byte of the text.
struct ParseError {
    offset: usize,
    message: String,
}

impl ParseError {
    fn at(offset: usize) -> impl Fn(String) -> Self {
        move |message| Self { offset, message }
    }
}
