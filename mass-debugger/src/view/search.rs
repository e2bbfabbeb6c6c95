//! Finding entities by their types, by the name of their archetype, or by handle.

use mass::{Archetype, ArchetypeReport, Entity, TypeInfo, World};
use serde::Deserialize;
use serde_json::{Value, json};

use super::Paging;
use super::archetypes::{ArchetypeIds, brief};
use crate::refusal::{Answer, Refusal};
use crate::session::Session;

/// Each is held against every entity, between two frames.
const MAX_TERMS: usize = 32;

#[derive(Deserialize)]
pub(crate) struct Search {
    #[serde(default)]
    q: String,
    archetype: Option<usize>,
}

enum Term {
    Type {
        info: &'static TypeInfo,
        wanted: bool,
    },
    /// A word of an archetype's name, in lower case.
    Named {
        word: String,

        wanted: bool,
    },
    Archetype(Archetype),
    Handle(Entity),
    Index(u32),
}

/// Spaces and commas separate terms, except inside a type's generic arguments.
fn words(text: &str) -> impl Iterator<Item = &str> {
    let mut depth = 0_usize;
    let separates = move |c: char| {
        depth = match c {
            '<' => depth + 1,
            '>' => depth.saturating_sub(1),
            _ => depth,
        };
        depth == 0 && (c.is_whitespace() || c == ',' || c == '·')
    };
    text.split(separates).filter(|word| !word.is_empty())
}

fn is_named(report: &ArchetypeReport, word: &str) -> bool {
    report.name.as_deref().is_some_and(|name| words(name).any(|it| it.to_lowercase() == word))
}

/// The terms of a search. An archetype without a name is shown and found as `Archetype 3`.
fn terms(
    ids: &ArchetypeIds,
    world: &World,
    reports: &[ArchetypeReport],
    text: &str,
) -> Answer<Vec<Term>> {
    let (mut words, mut terms) = (words(text).peekable(), Vec::new());
    while let Some(word) = words.next() {
        let id = words
            .peek()
            .filter(|_| word.eq_ignore_ascii_case("archetype"))
            .and_then(|it| it.parse().ok());
        terms.push(match id {
            Some(id) => ids.get(id).map(Term::Archetype).inspect(|_| _ = words.next())?,
            None => term(world, reports, word)?,
        });
    }
    Ok(terms)
}

fn term(world: &World, reports: &[ArchetypeReport], word: &str) -> Answer<Term> {
    if word.starts_with(|c: char| c.is_ascii_digit()) {
        return Ok(word.parse().map(Term::Index).or_else(|_| word.parse().map(Term::Handle))?);
    }
    let name = word.trim_start_matches(['-', '!']);
    let loose = |name: &str| name.replace(' ', "").to_lowercase();
    let alike: Vec<_> = world.types().filter(|info| loose(&info.name()) == loose(name)).collect();
    let (lower, wanted) = (name.to_lowercase(), name.len() == word.len());
    let info = match (world.type_named(name), &alike[..]) {
        (Ok(info), _) | (_, &[info]) => info,
        (Err(_), [])
            if world.archetype_named(name).is_some()
                || reports.iter().any(|it| is_named(it, &lower)) =>
        {
            return Ok(Term::Named { word: lower, wanted });
        }
        (Err(_), []) => {
            return Err(Refusal::invalid(format!("no type is named {name:?}, and no archetype")));
        }
        (Err(ambiguous), _) => return Err(ambiguous.into()),
    };
    Ok(Term::Type { info, wanted })
}

pub(crate) fn search(
    session: &mut Session,
    world: &World,
    search: &Search,
    paging: Paging,
) -> Answer<Value> {
    if words(&search.q).count() > MAX_TERMS {
        return Err(Refusal::invalid(format!("a search takes at most {MAX_TERMS} terms")));
    }
    let reports = world.occupancy();
    let terms = terms(&session.archetypes, world, &reports, &search.q)?;
    let only = search.archetype.map(|id| session.archetypes.get(id)).transpose()?;
    let suits = |report: &&ArchetypeReport| {
        let holds = |term: &Term| match *term {
            Term::Type { info, wanted } => {
                info.is_toggle() || report.composition.contains(info) == wanted
            }
            Term::Named { ref word, wanted } => is_named(report, word) == wanted,
            Term::Archetype(archetype) => archetype == report.archetype,
            Term::Handle(_) | Term::Index(_) => true,
        };
        only.is_none_or(|only| only == report.archetype) && terms.iter().all(holds)
    };
    let named: Vec<_> =
        terms.iter().filter(|term| matches!(term, Term::Handle(_) | Term::Index(_))).collect();
    let is_listed = |entity: Entity| {
        named.iter().any(|term| match **term {
            Term::Handle(handle) => handle == entity,
            Term::Index(index) => index == entity.index(),
            _ => false,
        })
    };

    let has_toggles = |entity: Entity| {
        terms.iter().all(|term| match *term {
            Term::Type { info, wanted } if info.is_toggle() => {
                world.entity(entity).is_ok_and(|it| it.has_type(info) == wanted)
            }
            _ => true,
        })
    };
    let passes = |entity: Entity| (named.is_empty() || is_listed(entity)) && has_toggles(entity);

    let mut found = Vec::new();
    for report in reports.iter().filter(suits) {
        let all = world.chunks_of(report.archetype)?.flat_map(|chunk| chunk.entities());
        found.extend(all.filter(|&&it| passes(it)).map(|&it| (it, report)));
    }
    // Rows move from frame to frame. In the order of their handles, a page keeps its entities.
    let (total, end) = (found.len(), paging.offset.saturating_add(paging.limit));
    if end < total {
        found.select_nth_unstable_by_key(end, |it| it.0);
        found.truncate(end);
    }
    found.sort_unstable_by_key(|it| it.0);
    let items = found.into_iter().skip(paging.offset).map(|(entity, report)| {
        json!({
            "entity": entity.to_string(),
            "archetype": brief(&mut session.archetypes, report),
            "position": world.entity(entity).ok().and_then(|view| session.positions.of(view)).map(|[x, y, _]| [x, y]),
        })
    });
    Ok(paging.of(total, items.collect()))
}
