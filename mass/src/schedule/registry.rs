//! What has been added to a simulation, and what the caller has said about it.

use std::any::TypeId;
use std::borrow::Cow;
use std::sync::Arc;

use crate::error::Faults;
use crate::processor::{AnyCondition, Definition, Label};
use crate::{Error, NetMode, Phase, World};

/// A stated order. With `flush`, commands are flushed between the two.
#[derive(Clone, Copy)]
pub(super) struct Order {
    pub first: Label,
    pub then: Label,
    pub flush: bool,
}

#[derive(Clone)]
pub(super) enum Adjustment {
    Enabled(bool),
    Phase(Phase),
    Group(Label),
    RunIf(Arc<dyn AnyCondition>),
    AllowCosmetic,
    Replace(&'static Definition),
}

pub(super) struct Member {
    /// What was added. It keeps deciding the place in the order when something else runs there.
    pub added: &'static Definition,
    pub runs: &'static Definition,
    /// Whether it is only there because something required it.
    pub required: bool,
    /// Whether it runs once, before the first frame, instead of in its phase.
    pub startup: bool,
    pub enabled: bool,
    /// Whether a lockstep simulation takes its use of cosmetic types on trust.
    pub allows_cosmetic: bool,
    pub phase: Phase,
    pub group: Option<Label>,
    conditions: Vec<Arc<dyn AnyCondition>>,
    /// The names of what runs.
    pub name: String,
    stable_name: Cow<'static, str>,
}

impl Member {
    pub fn is(&self, id: TypeId) -> bool {
        self.added.label.id == id || self.runs.label.id == id
    }

    /// Its group, that group's group, and so on. A cycle among them ends the list.
    pub fn groups(&self) -> Vec<Label> {
        let (mut groups, mut next): (Vec<Label>, _) = (Vec::new(), self.group);
        while let Some(group) = next.filter(|group| groups.iter().all(|seen| seen.id != group.id)) {
            groups.push(group);
            next = (group.group)().and_then(|options| options.group);
        }
        groups
    }

    pub fn conditions(&self) -> impl Iterator<Item = &dyn AnyCondition> {
        self.runs.options.run_if.into_iter().chain(self.conditions.iter().map(|it| &**it))
    }

    /// A condition whose subsystem is missing is false, and a fault.
    pub fn may_run(&self, world: &World) -> bool {
        self.conditions().all(|condition| {
            condition.holds(world).unwrap_or_else(|missing| {
                let (processor, subsystem) = (self.name.clone(), missing.name());
                world.report(Error::MissingForCondition { processor, subsystem });
                false
            })
        })
    }

    pub fn is_or_is_in(&self, label: Label) -> bool {
        match (label.group)() {
            None => self.is(label.id),
            Some(_) => self.groups().iter().any(|group| group.id == label.id),
        }
    }
}

#[derive(Default)]
pub(super) struct Registry {
    /// Processors and observers, in the order of adding.
    pub members: Vec<Member>,
    pub orders: Vec<Order>,
    /// What has been said so far, which holds for later members of a group too.
    adjustments: Vec<(Label, Adjustment)>,
}

impl Registry {
    pub fn add(&mut self, definition: &'static Definition, required: bool) -> Result<(), Error> {
        match self.members.iter_mut().find(|member| member.is(definition.label.id)) {
            Some(member) if required || member.required => member.required &= required,
            Some(_) => return Err(Error::AddedTwice { name: definition.label.name() }),
            None => {
                self.members.push(Member {
                    enabled: true,
                    allows_cosmetic: false,
                    added: definition,
                    runs: definition,
                    required,
                    startup: false,
                    phase: definition.options.phase,
                    group: definition.options.group,
                    conditions: Vec::new(),
                    name: definition.label.name(),
                    stable_name: definition.stable_name(),
                });
                let at = self.members.len() - 1;
                for (label, adjustment) in self.adjustments.clone() {
                    if self.members[at].is_or_is_in(label) {
                        self.adjust_member(at, &adjustment)?;
                    }
                }
            }
        }
        Ok(())
    }

    /// Refuses a `name` option that is the stable name of another member, since the two would draw
    /// the same random numbers. Paths alone may repeat, as in two blocks of one function. Those before
    /// `from` have been checked.
    pub fn check_names(&self, from: usize) -> Result<(), Error> {
        let is_named = |member: &Member| member.runs.options.name.is_some();
        for (at, second) in self.members.iter().enumerate().skip(from) {
            let clashes = |first: &&Member| {
                (is_named(first) || is_named(second)) && first.stable_name == second.stable_name
            };
            if let Some(first) = self.members[..at].iter().find(clashes) {
                let [first_path, second_path] = [first, second].map(|it| (it.runs.label.path)());
                let message = format!(
                    "`{first_path}` and `{second_path}` both have the stable name `{}`; give one of them another `name`",
                    second.stable_name
                );
                return Err(Error::Name { message });
            }
        }
        Ok(())
    }

    /// Refuses the members from that position on that could let a cosmetic type reach the simulation in that mode.
    pub fn check_lockstep(&self, from: usize, mode: NetMode) -> Result<(), Error> {
        let mut faults = Faults::default();
        for member in self.members[from..]
            .iter()
            .filter(|it| !it.allows_cosmetic && it.runs.options.runs_in(mode))
        {
            member.runs.check_lockstep().unwrap_or_else(|error| faults.push(error));
        }
        faults.take()
    }

    /// The members that `label` names: one processor, or all in a group.
    pub fn named(&self, label: Label) -> Result<Vec<usize>, Error> {
        let named: Vec<usize> =
            (0..self.members.len()).filter(|&at| self.members[at].is_or_is_in(label)).collect();
        if named.is_empty() && (label.group)().is_none() {
            return Err(Error::NotAdded { name: label.name() });
        }
        Ok(named)
    }

    pub fn adjust(&mut self, label: Label, adjustment: &Adjustment) -> Result<(), Error> {
        self.named(label)?.into_iter().try_for_each(|at| self.adjust_member(at, adjustment))?;
        let is_switch = |adjustment: &Adjustment| matches!(adjustment, Adjustment::Enabled(_));
        self.adjustments.retain(|(other, earlier)| {
            !(other.id == label.id && is_switch(earlier) && is_switch(adjustment))
        });
        self.adjustments.push((label, adjustment.clone()));
        Ok(())
    }

    fn adjust_member(&mut self, at: usize, adjustment: &Adjustment) -> Result<(), Error> {
        match adjustment {
            Adjustment::Enabled(enabled) => self.members[at].enabled = *enabled,
            Adjustment::AllowCosmetic => self.members[at].allows_cosmetic = true,
            Adjustment::Phase(phase) => self.members[at].phase = *phase,
            Adjustment::Group(group) => self.members[at].group = Some(*group),
            Adjustment::RunIf(condition) => self.members[at].conditions.push(Arc::clone(condition)),
            Adjustment::Replace(new)
                if self.members.iter().any(|member| member.is(new.label.id)) =>
            {
                return Err(Error::AddedTwice { name: new.label.name() });
            }
            Adjustment::Replace(new) => {
                let member = &mut self.members[at];
                (member.runs, member.name, member.stable_name) =
                    (new, new.label.name(), new.stable_name());
            }
        }
        Ok(())
    }
}
