//! Looking at a simulation's processors at run time: what they need, and whom they leave out.

use std::fmt;

use super::node::Node;
use super::registry::Member;
use crate::meta::{Kind, TypeInfo};
use crate::requirement::{Access, OWN};
use crate::unwind::{lock, lock_mut};
use crate::{
    Composition, Entity, EntityRef, Error, Grain, NetMode, Phase, Presence, Requirement,
    Requirements, Simulation,
};

/// When a processor or an observer of a simulation runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Occasion {
    /// In this phase of every frame.
    Phase(Phase),
    /// Once, before the first frame.
    Startup,
    /// At the changes that it observes.
    Observer,
    /// Never, for its `flags` leave out the simulation's mode.
    NotIn(NetMode),
}

/// One thing that keeps a processor from running on an entity. `Display` says it in a sentence.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Hindrance {
    /// It does not run in every frame.
    Occasion(Occasion),
    /// It is switched off.
    Disabled,
    /// Its run condition was false when last asked.
    Condition,
    /// It needs a subsystem that the world lacks.
    MissingSubsystem(&'static TypeInfo),
    /// It has no parameter that visits entities.
    VisitsNone,
    /// The entity fails a requirement.
    #[non_exhaustive]
    Unmet {
        /// The name of the parameter.
        parameter: &'static str,
        /// The requirement; for an `AnyOf`, each of its types.
        requirements: Vec<Requirement>,
    },
    /// It runs on the entity only after this type has changed.
    AwaitsChange(&'static TypeInfo),
    /// It runs on the entity only when that is sent this signal.
    AwaitsSignal(&'static TypeInfo),
}

impl Hindrance {
    /// Whether it only limits the processor to the frames in which something happens.
    pub fn is_waiting(&self) -> bool {
        use Hindrance::{AwaitsChange, AwaitsSignal};
        matches!(self, AwaitsChange(_) | AwaitsSignal(_) | Self::Occasion(Occasion::Observer))
    }
}

impl fmt::Display for Hindrance {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Occasion(Occasion::Phase(phase)) => write!(f, "it runs in {phase}"),
            Self::Occasion(Occasion::Startup) => f.write_str("it runs only at start-up"),
            Self::Occasion(Occasion::Observer) => {
                f.write_str("it runs only at the changes that it observes")
            }
            Self::Occasion(Occasion::NotIn(mode)) => write!(f, "its `flags` leave out {mode:?}"),
            Self::Disabled => f.write_str("it is switched off"),
            Self::Condition => f.write_str("its run condition was false"),
            Self::MissingSubsystem(info) => {
                write!(f, "the world lacks the subsystem {}", info.name())
            }
            Self::VisitsNone => f.write_str("none of its parameters visits entities"),
            Self::Unmet { parameter, requirements } => {
                let types = requirements.iter().filter_map(|it| it.info).map(TypeInfo::name);
                let types = types.collect::<Vec<_>>().join(", ");
                match requirements.first().map(|first| (first.source, first.presence)) {
                    Some((_, Presence::Absent)) => {
                        write!(f, "the entity has {types}, which `{parameter}` excludes")
                    }
                    Some((_, Presence::AnyOf)) => {
                        write!(f, "the entity has none of {types}; `{parameter}` needs one")
                    }
                    Some((Access::Where(..), _)) => {
                        write!(f, "the entity has no {types} that `{parameter}` accepts")
                    }
                    _ => write!(f, "the entity lacks {types}, which `{parameter}` needs"),
                }
            }
            Self::AwaitsChange(info) => write!(f, "it waits for {} to change", info.name()),
            Self::AwaitsSignal(info) => write!(f, "it waits for the signal {}", info.name()),
        }
    }
}

/// One of [`Simulation::processors`].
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
/// let mut sim = Simulation::builder().add::<cool>().build()?;
/// let stone = sim.world_mut().spawn(());
/// let why = sim.processors().next().unwrap().why_not(stone)?;
/// assert_eq!(why[0].to_string(), "the entity lacks Heat, which `heat` needs");
/// # Ok::<(), mass::Error>(())
/// ```
#[derive(Clone, Copy)]
pub struct ProcessorRef<'s> {
    simulation: &'s Simulation,
    member: usize,
    /// Its place among the nodes, followed by those of start-up.
    node: Option<usize>,
}

impl<'s> ProcessorRef<'s> {
    fn member(&self) -> &'s Member {
        &self.simulation.schedule.registry.members[self.member]
    }

    fn node<R>(&self, read: impl FnOnce(&Node) -> R) -> Option<R> {
        let schedule = &self.simulation.schedule;
        schedule.nodes.iter().chain(&schedule.startup).nth(self.node?).map(|node| read(&lock(node)))
    }

    /// Its name without module paths.
    pub fn name(&self) -> String {
        self.member().name.clone()
    }

    /// Its name with module paths.
    pub fn path(&self) -> &'static str {
        (self.member().runs.label.path)()
    }

    /// What its random numbers and its place in `add_registered` depend on: its `name` option with
    /// its generic arguments, or else its [`path`](Self::path). A snapshot holds this without the
    /// module paths.
    pub fn stable_name(&self) -> String {
        self.member().runs.stable_name().into_owned()
    }

    /// The name of its group, of that group's group, and so on.
    pub fn groups(&self) -> Vec<String> {
        self.member().groups().iter().map(|group| group.name()).collect()
    }

    /// When it runs.
    pub fn occasion(&self) -> Occasion {
        let (member, mode) = (self.member(), self.simulation.schedule.mode);
        match member {
            _ if !member.runs.options.runs_in(mode) => Occasion::NotIn(mode),
            _ if member.runs.is_observer() => Occasion::Observer,
            _ if member.startup => Occasion::Startup,
            _ => Occasion::Phase(member.phase),
        }
    }

    /// Whether it is switched on.
    pub fn is_enabled(&self) -> bool {
        let observer = || self.simulation.world.is_observer_enabled(self.member().runs);
        self.node(|node| node.enabled).or_else(observer).unwrap_or(true)
    }

    /// Whether it is declared `parallel`.
    pub fn is_parallel(&self) -> bool {
        self.member().runs.options.parallel
    }

    /// What it needs.
    pub fn requirements(&self) -> Requirements {
        self.member().runs.requirements
    }

    /// The ways in which it visits entities: its own loop, or without one each of its queries.
    fn loops(&self) -> Vec<Vec<Requirement>> {
        let all = self.requirements().resolve();
        if all.iter().any(|it| matches!(it.source, Access::World)) {
            // Nothing keeps it from any entity.
            return vec![Vec::new()];
        }
        let mut scopes = vec![OWN];
        if self.requirements().grain() == Grain::Frame && !self.member().runs.is_observer() {
            let queries = all.iter().filter(|it| matches!(it.source, Access::Query(_)));
            scopes = queries.map(|it| it.scope).collect();
        }
        let terms = |scope: u16| {
            let on_entity = |it: &&Requirement| it.info.is_some_and(|it| it.kind.is_on_entity());
            all.iter().filter(on_entity).filter(|it| it.scope == scope).copied().collect()
        };
        scopes.into_iter().map(terms).collect()
    }

    /// Whether its loop, or without one any of its queries, matches entities of these types.
    pub fn matches(&self, types: &Composition) -> bool {
        self.loops().iter().any(|terms| unmet(terms, types).is_empty())
    }

    /// As [`matches`](Self::matches), for the types of an archetype, whose entities may have any toggles.
    pub fn matches_archetype(&self, types: &Composition) -> bool {
        let is_toggle = |it: &Requirement| it.info.is_some_and(TypeInfo::is_toggle);
        self.loops()
            .iter()
            .any(|terms| unmet(terms, types).iter().all(|group| group.iter().any(is_toggle)))
    }

    /// All that keeps it from running on the entity in every frame; empty if nothing does.
    ///
    /// # Errors
    /// If the entity is not alive.
    pub fn why_not(&self, entity: Entity) -> Result<Vec<Hindrance>, Error> {
        let (world, mut found) = (&self.simulation.world, Vec::new());
        let view = world.entity(entity)?;
        if !matches!(self.occasion(), Occasion::Phase(_)) {
            found.push(Hindrance::Occasion(self.occasion()));
        }
        match self.node(|node| (node.enabled, node.allowed)) {
            Some((false, _)) => found.push(Hindrance::Disabled),
            Some((_, false)) => found.push(Hindrance::Condition),
            _ => {}
        }
        found.extend(self.requirements().iter().filter_map(|it| match *it.source {
            Access::Data { info, optional: false, .. } if !info.kind.is_on_entity() => {
                let missing = world.subsystems.find(info).is_ok_and(<*mut u8>::is_null);
                missing.then_some(Hindrance::MissingSubsystem(info))
            }
            Access::Uses(info, crate::Usage::Write) if info.kind == Kind::Signal => {
                Some(Hindrance::AwaitsSignal(info))
            }
            _ => None,
        }));
        let each: Vec<_> = self.loops().iter().map(|terms| self.in_loop(terms, view)).collect();
        let passing = each.iter().filter(|it| it.iter().all(Hindrance::is_waiting));
        match passing.min_by_key(|it| it.len()) {
            Some(best) => found.extend_from_slice(best),
            None if each.is_empty() => found.push(Hindrance::VisitsNone),
            None => found.extend(each.concat()),
        }
        found.sort_by_key(Hindrance::is_waiting);
        Ok(found)
    }

    fn in_loop(&self, terms: &[Requirement], view: EntityRef<'_>) -> Vec<Hindrance> {
        let (mut failed, mut waits) = (unmet(terms, &view.composition()), Vec::new());
        for &term in terms {
            match *term.source {
                Access::Changed(info) | Access::Added(info) => {
                    waits.push(Hindrance::AwaitsChange(info))
                }
                Access::Where(info, accepts)
                    if view.value(info).is_some_and(|value| !accepts(value)) =>
                {
                    failed.push(vec![term])
                }
                _ => {}
            }
        }
        let hindrance = |requirements: Vec<Requirement>| Hindrance::Unmet {
            parameter: self.requirements().parameter_name(requirements[0].parameter),
            requirements,
        };
        failed.into_iter().map(hindrance).chain(waits).collect()
    }
}

/// The terms that entities of these types fail, with those of one `AnyOf` together.
fn unmet(terms: &[Requirement], types: &Composition) -> Vec<Vec<Requirement>> {
    let has = |term: &Requirement| term.info.is_some_and(|info| types.contains(info));
    let fails = |group: &&[Requirement]| match group[0].presence {
        Presence::Required | Presence::AnyOf => !group.iter().any(has),
        Presence::Absent => has(&group[0]),
        Presence::Optional => false,
    };
    let groups = terms.chunk_by(|a, b| a.presence == Presence::AnyOf && a.any_of == b.any_of);
    groups.filter(fails).map(<[_]>::to_vec).collect()
}

impl fmt::Debug for ProcessorRef<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("ProcessorRef").field(&self.name()).finish()
    }
}

impl Simulation {
    /// Every processor and observer that was added: first those of the [`graph`](Self::graph), in
    /// its order.
    pub fn processors(&self) -> impl Iterator<Item = ProcessorRef<'_>> {
        let (in_graph, startup) = (&self.schedule.nodes, &self.schedule.startup);
        let mut members: Vec<usize> =
            in_graph.iter().chain(startup).map(|it| lock(it).member).collect();
        let mut nodes = vec![None; self.schedule.registry.members.len()];
        members.iter().enumerate().for_each(|(at, &member)| nodes[member] = Some(at));
        members.truncate(in_graph.len());
        members
            .extend((0..nodes.len()).filter(|&it| nodes[it].is_none_or(|at| at >= in_graph.len())));
        members.into_iter().map(move |member| ProcessorRef {
            simulation: self,
            member,
            node: nodes[member],
        })
    }

    /// As [`set_enabled`](Self::set_enabled), for the processor at a position of the graph.
    ///
    /// # Errors
    /// If the graph has none there.
    pub fn set_enabled_at(&mut self, position: usize, enabled: bool) -> Result<(), Error> {
        let Some(node) = self.schedule.nodes.get_mut(position).map(lock_mut) else {
            let message = format!("the graph has no processor at position {position}");
            return Err(Error::InvalidSetting { message });
        };
        if !std::mem::replace(&mut node.enabled, enabled) {
            node.runner.miss_signals(&self.world);
        }
        self.schedule.registry.members[node.member].enabled = enabled;
        Ok(())
    }
}
