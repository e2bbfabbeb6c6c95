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
    /// # What becomes of each element
    ///
    /// | in the file | in the graph |
    /// |---|---|
    /// | `<lane>` | a lane; its length is that of its `shape`, not its `length` |
    /// | `allow`, `disallow` | `passenger`, `bus` and `truck` become the tags `car`, `bus` and `truck`; other classes are left out |
    /// | a lane for `pedestrian` and none of those three | a sidewalk: two lanes with one name. A road that also allows people is only a road |
    /// | an internal lane | a lane with the tag `junction`. A connection without one gets a curve that is named after the lane before it |
    /// | a crossing | two lanes with the tag `crossing` |
    /// | a walking area | a `ZoneArea`, and lanes named after it that join every pair of lanes ending there. In a network without walking areas, all sidewalks of a junction are joined |
    /// | `response` of a `<request>` | `yields_to` |
    /// | `lefthand` of the `<net>` | traffic that keeps to the left; `left()` and `right()` are the driver's |
    /// | `<tlLogic>` | a `LightProgram`; as in SUMO, the last one of a controller runs. Its phases are in the order that `next` gives |
    /// | `minDur`, `maxDur` in a program that is not `static` | `seconds` and `longest` of an actuated phase. Without `maxDur`, `longest` is the greatest of `minDur`, `duration` and 60 s |
    /// | a `NEMA` program | a phase for each pair from its two rings, followed by its `yellow` and its `red` |
    /// | `G`, `g` or `s`, `y`, `r` or `u`, `o` or `O` | `Green`, `Yield`, `Yellow`, `Red`, `Off` |
    ///
    /// `named_lanes()` is the number of `<lane>` elements.
    ///
    /// # Limits
    ///
    /// | what | at most |
    /// |---|---|
    /// | a file, unpacked | 256 MiB |
    /// | elements | 8,000,000, nested 64 deep, each with 64 attributes |
    /// | an id | 4,096 bytes |
    /// | points of a shape | 50,000 |
    /// | incoming lanes of a junction | 1,024 |
    /// | edges, junctions, programs | 1,000,000 each |
    /// | connections | 2,000,000 |
    /// | points and incoming lanes in all | 8,000,000 |
    /// | the cycles of all programs, at a byte for a light and 32 for a phase | 256 MiB |
    /// | pairs of lanes with a right of way | 8,000,000 |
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
