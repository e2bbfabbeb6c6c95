//! A tree of access, flattened to the list that rules, queries and users read.

use std::any::TypeId;
use std::fmt;

use super::Access;
use crate::meta::{Element, Kind, TypeInfo};

/// What a processor does with a type's data.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Usage {
    /// Nothing: only its presence matters.
    None,
    /// Reads it before the run starts, as `Changed` does; the run itself may write it.
    Watch,
    /// Reads it.
    Read,
    /// Writes it through `Concurrent`.
    Concurrent,
    /// Reads and writes it.
    Write,
}

/// Whether an entity must have a type to match.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Presence {
    /// It must.
    Required,
    /// It must have one of the types in the same `AnyOf`.
    AnyOf,
    /// It may.
    Optional,
    /// It must not.
    Absent,
}

/// How often a processor's function is called in a frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Grain {
    /// Once.
    Frame,
    /// Once per distinct shared value, or combination of them.
    Shared,
    /// Once per chunk.
    Chunk,
    /// Once per entity.
    Entity,
}

/// The scope of the processor's own entities. Its queries are numbered from 1.
pub(crate) const OWN: u16 = 0;
/// The scope of what no filter narrows.
const EVERYWHERE: u16 = u16::MAX;

/// One thing that a processor needs.
#[derive(Clone, Copy)]
pub struct Requirement {
    pub(crate) source: &'static Access,
    pub(crate) info: Option<&'static TypeInfo>,
    pub(crate) usage: Usage,
    pub(crate) presence: Presence,
    pub(crate) parameter: usize,
    pub(crate) scope: u16,
    /// Tells one `AnyOf` from the next.
    pub(crate) any_of: u16,
    pub(crate) subject: Subject,
}

/// Which type a requirement is about, as well as that is known.
#[derive(Clone, Copy)]
pub(crate) struct Subject {
    pub name: &'static str,
    pub id: u64,
    /// False at compile time for a generic type, all of whose instances have one id.
    pub exact: bool,
}

impl Requirement {
    pub(super) const BLANK: Self = Self {
        source: &Access::Time,
        info: None,
        usage: Usage::None,
        presence: Presence::Optional,
        parameter: 0,
        scope: OWN,
        any_of: 0,
        subject: Subject { name: "", id: 0, exact: false },
    };

    /// The type that it is about; `None` for the handle, the clock, commands and the like.
    pub const fn info(&self) -> Option<&'static TypeInfo> {
        self.info
    }

    /// What is done with the data.
    pub const fn usage(&self) -> Usage {
        self.usage
    }

    /// Whether an entity must have the type.
    pub const fn presence(&self) -> Presence {
        self.presence
    }

    /// The position of the parameter that it comes from.
    pub const fn parameter(&self) -> usize {
        self.parameter
    }

    /// The position, among the processor's queries, of the one that it belongs to.
    pub const fn query(&self) -> Option<usize> {
        match self.scope {
            OWN | EVERYWHERE => None,
            scope => Some(scope as usize - 1),
        }
    }

    /// Whether it can change anything but a cosmetic type.
    pub(crate) const fn changes_simulation(&self) -> bool {
        match (self.source, self.info, self.usage) {
            (Access::Commands | Access::World, ..) => true,
            // Running on a signal only sorts its log.
            (_, Some(TypeInfo { kind: Kind::Signal, .. }), _) => false,
            (_, Some(info), Usage::Write | Usage::Concurrent) => !info.is_cosmetic(),
            _ => false,
        }
    }

    pub(crate) const fn grain(&self) -> Grain {
        let shape = self.source.shape();
        match (self.source, self.info) {
            _ if shape.rows => Grain::Entity,
            _ if shape.slices => Grain::Chunk,
            (Access::Data { .. }, Some(TypeInfo { kind: Kind::ChunkFragment, .. })) => Grain::Chunk,
            (Access::Data { .. }, Some(info)) if info.kind.is_shared() => Grain::Shared,
            _ => Grain::Frame,
        }
    }
}

impl fmt::Display for Requirement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let is_filter =
            matches!(self.source, Access::With(_) | Access::Without(_) | Access::Has(_));
        let usage = if is_filter { Usage::None } else { self.usage };
        let verb = match (self.source, usage, self.presence) {
            (Access::Entity { .. }, ..) => return f.write_str("the entity's handle"),
            (Access::Time, ..) => return f.write_str("the clock"),
            (Access::Commands, ..) => return f.write_str("commands"),
            (Access::World, ..) => return f.write_str("the whole world"),
            (Access::Entities, ..) => return f.write_str("every entity, to read"),
            (Access::Query(_), ..) => return f.write_str("a query"),
            (Access::State(state), ..) => return f.write_str(state.name),
            (Access::Received(_), ..) => "receives",
            (Access::Uses(TypeInfo { kind: Kind::Signal, .. }, _), Usage::Write, _) => "runs on",
            (_, Usage::Watch, _) => "watches",
            (_, Usage::Read, _) => "reads",
            (_, Usage::Concurrent, _) => "concurrently writes",
            (_, Usage::Write, _) => "writes",
            (_, Usage::None, Presence::Required) => "with",
            (_, Usage::None, Presence::AnyOf) => "with, among others,",
            (_, Usage::None, Presence::Optional) => "asks for",
            (_, Usage::None, Presence::Absent) => "without",
        };
        write!(f, "{verb} {}", self.info.map(TypeInfo::name).unwrap_or_default())?;
        if matches!(self.source, Access::Data { optional: true, .. }) {
            f.write_str(" if present")?;
        }
        Ok(())
    }
}

impl fmt::Debug for Requirement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// All that a processor needs. It is a constant, `REQUIREMENTS`, of the processor's type.
///
/// ```
/// use mass::prelude::*;
///
/// #[derive(Fragment)]
/// struct Heat(f32);
///
/// #[processor]
/// fn cool(heat: &mut Heat) { heat.0 *= 0.5; }
///
/// const _: () = assert!(cool::REQUIREMENTS.len() == 1);
/// assert!(cool::REQUIREMENTS.writes::<Heat>());
/// assert_eq!(cool::REQUIREMENTS.to_string(), "heat: writes Heat\n");
/// ```
#[derive(Clone, Copy)]
pub struct Requirements {
    /// `All` of the parameters before the last, and the last; or `All` of nothing.
    pub(crate) chain: &'static Access,
    pub(crate) names: &'static [&'static str],
    /// Whether it runs for entities that were signalled or changed, whatever it takes.
    pub(crate) triggered: bool,
}

impl Requirements {
    /// How many requirements there are.
    pub const fn len(&self) -> usize {
        self.flatten(0, &mut [])
    }

    /// Whether the processor has no parameters.
    pub const fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The requirement at `index`, in the order of the parameters.
    pub const fn get(&self, index: usize) -> Option<Requirement> {
        let mut one = [Requirement::BLANK];
        if self.flatten(index, &mut one) > index { Some(one[0]) } else { None }
    }

    /// Each requirement, in the order of the parameters.
    pub fn iter(&self) -> impl Iterator<Item = Requirement> + use<> {
        self.resolve().into_iter()
    }

    /// The name of the parameter at that [position](Requirement::parameter), or `_`.
    pub fn parameter_name(&self, position: usize) -> &'static str {
        self.names.get(position).unwrap_or(&"_")
    }

    /// How often the function is called.
    pub const fn grain(&self) -> Grain {
        if self.triggered {
            return if self.chain.shape().slices { Grain::Chunk } else { Grain::Entity };
        }
        let (mut grain, mut index) = (Grain::Frame, 0);
        while let Some(requirement) = self.get(index) {
            if requirement.scope == OWN && requirement.grain() as u8 > grain as u8 {
                grain = requirement.grain();
            }
            index += 1;
        }
        grain
    }

    /// Whether it looks at the data of `T`, as a writer does too.
    pub fn reads<T: Element>(&self) -> bool {
        self.about::<T>().any(|usage| usage != Usage::None)
    }

    /// Whether it changes the data of `T`, other than through commands or `&mut World`.
    pub fn writes<T: Element>(&self) -> bool {
        self.about::<T>().any(|usage| matches!(usage, Usage::Write | Usage::Concurrent))
    }

    fn about<T: Element>(&self) -> impl Iterator<Item = Usage> {
        let about = |r: &Requirement| r.info.is_some_and(|info| info.id == TypeId::of::<T>());
        self.iter().filter(about).map(|requirement| requirement.usage)
    }

    /// The list, with every type told apart by its `TypeId`.
    pub(crate) fn resolve(&self) -> Vec<Requirement> {
        let mut all = vec![Requirement::BLANK; self.len()];
        self.flatten(0, &mut all);
        for at in 0..all.len() {
            let Some(info) = all[at].info else { continue };
            let id = all.iter().position(|other| other.info == Some(info)).unwrap_or(at) as u64;
            let name = if info.declaration.generic { info.path() } else { info.declaration.name };
            all[at].subject = Subject { name, id, exact: true };
        }
        all
    }

    /// Fills `out` with the requirements from `skip` on, and returns how many there are in all.
    pub(super) const fn flatten(&self, skip: usize, out: &mut [Requirement]) -> usize {
        let mut walk = Flatten { out, skip, count: 0, parameter: 0, queries: 0, any_ofs: 0 };
        walk.chain(self.chain);
        walk.count
    }
}

impl fmt::Display for Requirements {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.iter().try_for_each(|r| writeln!(f, "{}: {r}", self.parameter_name(r.parameter)))
    }
}

impl fmt::Debug for Requirements {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.iter()).finish()
    }
}

/// What testing for a type does to it. A toggle can be flipped while others run, so it is read.
const fn testing(info: &TypeInfo) -> Usage {
    if info.is_toggle() { Usage::Read } else { Usage::None }
}

struct Flatten<'a> {
    out: &'a mut [Requirement],
    skip: usize,
    count: usize,
    parameter: usize,
    queries: u16,
    any_ofs: u16,
}

impl Flatten<'_> {
    const fn chain(&mut self, chain: &'static Access) {
        if let Access::All([earlier, last]) = chain {
            self.chain(earlier);
            self.visit(last, OWN, 0);
            self.parameter += 1;
        }
    }

    const fn visit(&mut self, source: &'static Access, mut scope: u16, any_of: u16) {
        let (info, usage, presence) = match *source {
            Access::All(mut all) => {
                while let [first, rest @ ..] = all {
                    self.visit(first, scope, any_of);
                    all = rest;
                }
                return;
            }
            Access::AnyOf(inner) => {
                self.any_ofs += 1;
                return self.visit(inner, scope, self.any_ofs);
            }
            Access::Data { info, usage, optional: true, .. } => {
                (Some(info), usage, Presence::Optional)
            }
            Access::Data { info, usage, .. } => (Some(info), usage, Presence::Required),
            Access::With(info) if any_of != 0 => (Some(info), testing(info), Presence::AnyOf),
            Access::With(info) => (Some(info), testing(info), Presence::Required),
            Access::Without(info) => (Some(info), testing(info), Presence::Absent),
            Access::Has(info) | Access::Received(info) => {
                (Some(info), testing(info), Presence::Optional)
            }
            Access::Toggle(info) => (Some(info), Usage::Write, Presence::Optional),
            Access::Changed(info) | Access::Added(info) | Access::Where(info, _) => {
                (Some(info), Usage::Watch, Presence::Required)
            }
            Access::Uses(info, usage) => {
                scope = EVERYWHERE;
                (Some(info), usage, Presence::Optional)
            }
            Access::Query(_) => {
                self.queries += 1;
                scope = self.queries;
                (None, Usage::None, Presence::Optional)
            }
            _ => (None, Usage::None, Presence::Optional),
        };
        if self.count >= self.skip && self.count - self.skip < self.out.len() {
            let subject = match info {
                Some(TypeInfo { declaration: d, .. }) => {
                    Subject { name: d.name, id: d.site, exact: !d.generic }
                }
                None => Requirement::BLANK.subject,
            };
            let parameter = self.parameter;
            self.out[self.count - self.skip] =
                Requirement { source, info, usage, presence, parameter, scope, any_of, subject };
        }
        self.count += 1;
        if let Access::Query(inner) = source {
            self.visit(inner, scope, 0);
        }
    }
}
