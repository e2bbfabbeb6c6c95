//! Building the traits of one config into a template, and the faults that only show between traits.

use std::any::TypeId;
use std::collections::BTreeMap;

use mass::TypeInfo;

use super::inherit::Resolved;
use super::traits::{Contribution, Initial};
use super::{ElementType, EntityTrait, Install, Template, TemplateBuilder, assorted};
use crate::Checks;
use crate::checks::Names;
use crate::fault::{self, Faults, Place};
use crate::source::{Item, Node, Reading};

/// A registered trait.
#[derive(Clone, Copy)]
pub(crate) struct TraitType {
    pub name: &'static str,
    pub id: TypeId,
    build: fn(&str, Node, &mut Reading<'_>, &Names) -> Option<Contribution>,
}

impl TraitType {
    /// The keys of a config that no registered trait can have.
    pub const RESERVED: [&str; 3] = ["parent", "abstract", assorted::NAME];

    pub fn of<T: EntityTrait>() -> Self {
        let build = |config: &str, mut node: Node, reading: &mut Reading<'_>, names: &Names| {
            let value: T = reading.read(&mut node)?;
            let checks = Checks::new(&node, T::NAME, Some(names), reading.faults);
            let mut builder =
                TemplateBuilder { name: config, checks, contribution: Contribution::default() };
            value.build(&mut builder);
            Some(builder.contribution)
        };
        Self { name: T::NAME, id: TypeId::of::<T>(), build }
    }
}

/// A type of the template, and the trait that it comes from.
struct Supply<'a> {
    info: &'static TypeInfo,
    initial: Initial,
    by: &'a str,
    at: Place,
}

pub(crate) struct Assembler<'a> {
    pub traits: &'a BTreeMap<&'static str, TraitType>,
    pub elements: &'a BTreeMap<String, ElementType>,
    pub names: &'a Names,
}

impl Assembler<'_> {
    /// The template, unless the config is abstract or too broken to say what it has.
    pub fn assemble(
        &self,
        config: &Resolved<'_>,
        installs: &mut Vec<Install>,
        faults: &mut Faults,
    ) -> Option<Template> {
        let partial = config.is_abstract || config.orphaned;
        let (mut supplies, mut requires, mut complete) = (Vec::new(), Vec::new(), !partial);
        for (by, node) in &config.traits {
            let (contribution, whole) = self.contribution(config.name, by, node, partial, faults);
            complete &= whole;
            for (info, initial, at) in contribution.supplies {
                let at = at.unwrap_or_else(|| node.at.clone());
                // A child of an abstract config may still settle a clash.
                combine(&mut supplies, Supply { info, initial, by, at }, |at, message| {
                    if !partial {
                        faults.push(at, format!("in `{}`, {message}", config.name));
                    }
                });
            }
            let expects = contribution.expects.into_iter().map(|(info, it)| (info, Some(it)));
            let needs = contribution.requires.into_iter().map(|info| (info, None)).chain(expects);
            requires.extend(needs.map(|(info, otherwise)| (info, otherwise, by, &node.at)));
            installs.extend(contribution.installs.into_iter().filter(|_| !partial));
        }
        if !complete {
            return None;
        }
        for (info, otherwise, by, at) in requires {
            if supplies.iter().all(|supply| supply.info != info) {
                let (name, needed, hint) = (config.name, info.name(), self.suppliers(info));
                let at = if at.file == config.at.file { at } else { &config.at };
                match otherwise {
                    Some(then) => faults.1.warn(
                        at,
                        format!("`{name}` has `{by}` and no `{needed}`, so {then}; {hint}"),
                    ),
                    None => faults.push(
                        at,
                        format!("`{by}` requires `{needed}`, which `{name}` lacks; {hint}"),
                    ),
                }
            }
        }
        Some(Template::new(config.name, supplies.into_iter().map(|it| (it.info, it.initial))))
    }

    /// What the trait adds and requires, and whether it could be read well enough for that to be
    /// complete.
    fn contribution(
        &self,
        config: &str,
        name: &str,
        node: &Node,
        partial: bool,
        faults: &mut Faults,
    ) -> (Contribution, bool) {
        let is_known = name == assorted::NAME || self.traits.contains_key(name);
        if is_known && matches!(node.item, Item::Bool(false)) {
            return (Contribution::default(), true);
        }
        let top_keys: Vec<_> = self.traits.keys().copied().chain(TraitType::RESERVED).collect();
        if name == assorted::NAME {
            return assorted::build(node, self.elements, &top_keys, partial, faults);
        }
        let Some(known) = self.traits.get(name) else {
            if let Some(element) = self.elements.get(name) {
                let kind = element.info.kind();
                let mut message =
                    format!("`{name}` is a {kind}, not a trait; put it under `[assorted]`");
                // The name is right as it stands, so only a trait that differs in case is as likely.
                if let Some(meant) = top_keys.iter().find(|it| it.eq_ignore_ascii_case(name)) {
                    message = format!("{message}, or did you mean `{meant}`?");
                }
                faults.push(&node.at, message);
            } else if !faults.is_full() {
                faults.push(&node.at, fault::unknown("trait", name, &top_keys));
            }
            return (Contribution::default(), false);
        };
        let mut reading = Reading { partial, top_keys: &top_keys, ..Reading::new(&[name], faults) };
        let Some(mut contribution) = (known.build)(config, node.clone(), &mut reading, self.names)
        else {
            return (Contribution::default(), false);
        };
        if reading.mended {
            // Made-up values must not clash with real ones.
            contribution.supplies.iter_mut().for_each(|supply| supply.1 = Initial::Unset);
        }
        (contribution, true)
    }

    /// Says which traits would add the type, which it learns by building each from made-up values.
    fn suppliers(&self, info: &'static TypeInfo) -> String {
        let supplies = |known: &&TraitType| {
            let node = Node { at: Place::whole(""), item: Item::StandIn };
            let built =
                (known.build)("", node, &mut Reading::new(&[], &mut Faults::default()), self.names);
            built.is_some_and(|it| it.supplies.iter().any(|supply| supply.0 == info))
        };
        let traits = self.traits.values().filter(supplies);
        let mut ways: Vec<_> = traits.map(|it| format!("the trait `{}`", it.name)).collect();
        let element = self.elements.iter().find(|(_, it)| it.info == info);
        ways.extend(element.map(|(name, _)| format!("`{}.{name}`", assorted::NAME)));
        if ways.is_empty() {
            return "no registered trait is known to add it".to_owned();
        }
        format!("add {}", ways.join(" or "))
    }
}

fn combine<'a>(
    supplies: &mut Vec<Supply<'a>>,
    new: Supply<'a>,
    clash: impl FnOnce(&Place, String),
) {
    let Some(old) = supplies.iter_mut().find(|old| old.info == new.info) else {
        return supplies.push(new);
    };
    match (&old.initial, &new.initial) {
        (_, Initial::Unset) => {}
        (Initial::Unset, _) => *old = new,
        (Initial::Set(a, equal), Initial::Set(b, _)) if equal(a, b) => {}
        (a, b) => {
            let describe = |initial: &Initial| match initial {
                Initial::Set(value, _) => fault::clipped(&format!("{value:?}")),
                _ => "a drawn value".to_owned(),
            };
            let (name, a, b) = (new.info.name(), describe(a), describe(b));
            let message = format!(
                "`{}` sets `{name}` to {b}, but `{}` ({}) sets it to {a}; leave it to one of them",
                new.by, old.by, old.at
            );
            clash(&new.at, message);
        }
    }
}
