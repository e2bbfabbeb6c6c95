//! The elements of a network that the graph needs. Each keeps its offset in the text, for errors.

use glam::{DVec2, Vec3};
use quick_xml::Reader;
use quick_xml::errors::{Error, SyntaxError};
use quick_xml::events::Event;

use super::ParseError;
use super::element::XmlElement;
use super::notes::{self, Notes};
use super::programs::NetProgram;
use crate::fault::clipped;
use crate::limits::{DEPTH, LANES, LIGHT_PROGRAM_SIZE, NET_POINTS};
use crate::zone_graph::LaneTags;

/// The width that SUMO gives a lane without one, in metres.
const DEFAULT_WIDTH: f32 = 3.2;

#[derive(Default)]
pub(super) struct Net {
    pub edges: Vec<NetEdge>,
    pub junctions: Vec<NetJunction>,
    pub connections: Vec<NetConnection>,
    pub programs: Vec<NetProgram>,
    pub left_hand: bool,
    /// What is taken off each point of the file.
    pub origin: Option<DVec2>,
    pub notes: Notes,
    /// How many lanes the edges have, and how many points all shapes.
    lanes: usize,
    points: usize,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum EdgeFunction {
    Normal,
    Internal,
    Crossing,
    WalkingArea,
}

pub(super) struct NetEdge {
    pub offset: usize,
    pub id: String,
    pub function: EdgeFunction,
    /// The junctions at its start and its end; empty for an edge inside one.
    pub ends: [String; 2],
    pub lanes: Vec<NetLane>,
}

pub(super) struct NetLane {
    pub offset: usize,
    pub id: String,
    pub tags: LaneTags,
    pub speed: f32,
    pub width: f32,
    pub shape: Vec<Vec3>,
}

pub(super) struct NetJunction {
    pub offset: usize,
    pub id: String,
    pub internal: bool,
    pub railway: bool,
    pub incoming: Vec<String>,
    pub shape: Vec<Vec3>,
    /// Each link's index, with the links that it waits for.
    pub responses: Vec<(usize, Vec<u16>)>,
}

pub(super) struct NetConnection {
    pub offset: usize,
    pub from: (String, usize),
    pub to: (String, usize),
    pub via: Option<String>,
    pub light: Option<(String, usize)>,
}

pub(super) fn parse(text: &str) -> Result<Net, ParseError> {
    let mut reader = Reader::from_str(text);
    let (mut net, mut open, mut rooted) = (Net::default(), Vec::<String>::new(), false);
    let mut count = 0;
    loop {
        let offset = reader.buffer_position() as usize;
        let here = ParseError::at(offset);
        let event = reader.read_event().map_err(|cause| {
            let words: String = cause.to_string().chars().take(200).collect();
            ParseError::at(reader.error_position() as usize)(match cause {
                Error::Syntax(cause) if cause != SyntaxError::InvalidBangMarkup => {
                    "this tag never ends: the file is cut short, or lacks a quote or a `>`".into()
                }
                _ => format!("this is not XML: {words}"),
            })
        })?;
        match &event {
            Event::Start(tag) | Event::Empty(tag) => {
                let element = XmlElement::new(tag).map_err(&here)?;
                if open.is_empty()
                    && (element.name != "net" || std::mem::replace(&mut rooted, true))
                {
                    let found = clipped(element.name);
                    return Err(here(format!(
                        "a SUMO network is one <net>, and this is a <{found}>"
                    )));
                }
                count += 1;
                if open.len() >= DEPTH || count > 8 * LANES {
                    let most = 8 * LANES;
                    return Err(here(format!(
                        "the elements nest over {DEPTH} deep, or are over {most}"
                    )));
                }
                net.take(&open, &element, offset).and_then(|()| net.check_size()).map_err(&here)?;
                if matches!(event, Event::Start(_)) {
                    open.push(element.name.to_owned());
                }
            }
            Event::End(_) => drop(open.pop()),
            Event::Eof => {
                let end = ParseError::at(text.trim_end().len());
                return match open.last() {
                    Some(name) => Err(end(format!("the file ends inside <{}>", clipped(name)))),
                    None if !rooted => Err(end("this is no SUMO network: it has no <net>".into())),
                    None if net.edges.is_empty() => Err(end("the network has no <edge>".into())),
                    None => Ok(net),
                };
            }
            _ => {}
        }
    }
}

impl Net {
    /// Checks the limits. It runs after each element, since a few compressed bytes can expand to
    /// gigabytes.
    fn check_size(&self) -> Result<(), String> {
        let counts = [
            (self.edges.len(), LANES, "edges"),
            (self.lanes, LANES, "lanes"),
            (self.junctions.len(), LANES, "junctions"),
            (self.programs.len(), LANES, "signal programs"),
            (self.connections.len(), 2 * LANES, "connections"),
            (self.points, NET_POINTS, "points and incoming lanes"),
        ];
        match counts.into_iter().find(|(count, most, _)| count > most) {
            Some((_, most, what)) => Err(format!("the network has more than {most} {what}")),
            None => Ok(()),
        }
    }

    fn take(&mut self, open: &[String], it: &XmlElement<'_>, offset: usize) -> Result<(), String> {
        let parent = open.last().filter(|_| open.len() <= 2).map_or("", String::as_str);
        self.notes.look_at(it);
        match (parent, it.name) {
            ("", "net") if open.is_empty() => self.left_hand = notes::is_set(it, "lefthand"),
            ("net", "edge") => {
                let function = match it.get("function").unwrap_or("normal") {
                    "normal" | "connector" => EdgeFunction::Normal,
                    "internal" => EdgeFunction::Internal,
                    "crossing" => EdgeFunction::Crossing,
                    "walkingarea" => EdgeFunction::WalkingArea,
                    _ => {
                        return Err(it.wrong(
                            "function",
                            "normal, connector, internal, crossing or walkingarea",
                        ));
                    }
                };
                let ends = ["from", "to"].map(|key| it.get(key).unwrap_or_default().to_owned());
                self.edges.push(NetEdge {
                    offset,
                    id: it.id()?,
                    function,
                    ends,
                    lanes: Vec::new(),
                });
            }
            ("edge", "lane") => {
                if let Some(edge) = self.edges.last_mut() {
                    let lane = lane(it, offset, &mut self.origin)?;
                    if edge.function == EdgeFunction::Normal {
                        note_lane(it, &lane, &mut self.notes);
                    }
                    (self.lanes, self.points) = (self.lanes + 1, self.points + lane.shape.len());
                    edge.lanes.push(lane);
                }
            }
            ("net", "junction") => {
                let junction = NetJunction {
                    offset,
                    id: it.id()?,
                    internal: it.get("type") == Some("internal"),
                    railway: matches!(it.get("type"), Some("rail_signal" | "rail_crossing")),
                    incoming: it.list("incLanes", LIGHT_PROGRAM_SIZE)?.map(str::to_owned).collect(),
                    shape: it.shape(&mut self.origin)?,
                    responses: Vec::new(),
                };
                self.points += junction.shape.len() + junction.incoming.len();
                self.junctions.push(junction);
            }
            ("junction", "request") => {
                let bits = it.text("response")?;
                if bits.len() > LIGHT_PROGRAM_SIZE
                    || bits.bytes().any(|bit| !matches!(bit, b'0' | b'1'))
                {
                    return Err(it.wrong(
                        "response",
                        &format!("at most {LIGHT_PROGRAM_SIZE} of `0` and `1`"),
                    ));
                }
                // The last character is for link 0.
                let set = (0..).zip(bits.bytes().rev()).filter(|it| it.1 == b'1').map(|it| it.0);
                if let Some(junction) = self.junctions.last_mut() {
                    junction.responses.push((it.index("index")?, set.collect()));
                }
            }
            ("net", "connection") => self.connections.push(NetConnection {
                offset,
                from: (it.text("from")?.to_owned(), it.index("fromLane")?),
                to: (it.text("to")?.to_owned(), it.index("toLane")?),
                via: it.get("via").filter(|via| !via.is_empty()).map(str::to_owned),
                light: match it
                    .get("tl")
                    .filter(|id| !id.is_empty() && it.get("linkIndex") != Some("-1"))
                {
                    Some(id) => Some((id.to_owned(), it.index("linkIndex")?)),
                    None => None,
                },
            }),
            ("net", "tlLogic") => self.programs.push(NetProgram::new(it, offset)?),
            ("tlLogic", "phase") => {
                self.programs.last_mut().map_or(Ok(()), |last| last.add_phase(it))?
            }
            ("tlLogic", "param") => {
                self.programs.last_mut().map_or((), |last| last.add_parameter(it))
            }
            ("net", "lane") => return Err("a <lane> must be inside an <edge>".to_owned()),
            _ => {}
        }
        Ok(())
    }
}

fn lane(it: &XmlElement<'_>, offset: usize, origin: &mut Option<DVec2>) -> Result<NetLane, String> {
    let lists = |key: &str, class: &str| {
        let list = it.get(key).filter(|list| !list.is_empty());
        list.map(|list| list.split_whitespace().any(|it| it == class || it == "all"))
    };
    let allows =
        |class: &str| lists("allow", class).unwrap_or(lists("disallow", class) != Some(true));
    let classes =
        [("passenger", LaneTags::CAR), ("bus", LaneTags::BUS), ("truck", LaneTags::TRUCK)];
    let mut tags =
        classes.iter().filter(|it| allows(it.0)).fold(LaneTags::NONE, |tags, it| tags | it.1);
    // People may walk on a road that allows everyone, but that makes it no sidewalk.
    if tags == LaneTags::NONE && allows("pedestrian") {
        tags = LaneTags::PEDESTRIAN;
    }
    let width = match it.get("width").map(str::parse::<f32>) {
        None | Some(Ok(-1.0)) => DEFAULT_WIDTH,
        Some(_) => it.number("width", 0.0..=1000.0)?.max(0.1),
    };
    let shape = it.text("shape").and_then(|_| it.shape(origin))?;
    if shape.is_empty() {
        return Err(it.wrong("shape", "a list of points"));
    }
    if it.get("length").is_some() {
        it.number("length", 0.0..=1e7)?;
    }
    let (id, speed) = (it.id()?, it.number("speed", 0.0..=1e4)?.max(0.1));
    Ok(NetLane { offset, id, tags, speed, width, shape })
}

fn note_lane(it: &XmlElement<'_>, lane: &NetLane, notes: &mut Notes) {
    if lane.tags == LaneTags::NONE {
        notes.add("a lane for neither cars, buses, trucks nor pedestrians stays empty");
    }
    let drawn: f32 = lane.shape.array_windows().map(|[a, b]| a.distance(*b)).sum();
    let given = it.number("length", 0.0..=1e7).unwrap_or(drawn);
    if (given - drawn).abs() > 5.0 + 0.1 * drawn {
        notes.add("a lane is as long as its `shape`, though its `length` is far from that");
    }
}
