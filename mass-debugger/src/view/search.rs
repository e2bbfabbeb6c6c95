//! Finding entities by their types, or by handle.

use mass::{ArchetypeReport, Entity, TypeInfo, World};
use serde::Deserialize;
use serde_json::{Value, json};

use super::Paging;
use super::archetypes::brief;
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
    Type { info: &'static TypeInfo, wanted: bool },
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
        depth == 0 && (c.is_whitespace() || c == ',')
    };
    text.split(separates).filter(|word| !word.is_empty())
}

fn term(world: &World, word: &str) -> Answer<Term> {
    if word.starts_with(|c: char| c.is_ascii_digit()) {
        return Ok(word.parse().map(Term::Index).or_else(|_| word.parse().map(Term::Handle))?);
    }
    let name = word.trim_start_matches(['-', '!']);
    let loose = |name: &str| name.replace(' ', "").to_lowercase();
    let alike: Vec<_> = world.types().filter(|info| loose(&info.name()) == loose(name)).collect();
    let info = match (world.type_named(name), &alike[..]) {
        (Ok(info), _) | (_, &[info]) => info,
        (Err(_), []) => return Err(Refusal::invalid(format!("no type is named {name:?}"))),
        (Err(ambiguous), _) => return Err(ambiguous.into()),
    };
    Ok(Term::Type { info, wanted: name.len() == word.len() })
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
    let terms: Vec<Term> = words(&search.q).map(|word| term(world, word)).collect::<Answer<_>>()?;
    let only = search.archetype.map(|id| session.archetypes.get(id)).transpose()?;
    let suits = |report: &&ArchetypeReport| {
        let holds = |term: &Term| match *term {
            Term::Type { info, wanted } => {
                info.is_toggle() || report.composition.contains(info) == wanted
            }
            _ => true,
        };
        only.is_none_or(|only| only == report.archetype) && terms.iter().all(holds)
    };
    let named: Vec<_> = terms.iter().filter(|term| !matches!(term, Term::Type { .. })).collect();
    let is_named = |entity: Entity| {
        named.iter().any(|term| match **term {
            Term::Handle(handle) => handle == entity,
            Term::Index(index) => index == entity.index(),
            Term::Type { .. } => false,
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
    let passes = |entity: Entity| (named.is_empty() || is_named(entity)) && has_toggles(entity);

    let (reports, mut found) = (world.occupancy(), Vec::new());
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
            "position": world.entity(entity).ok().and_then(|view| session.positions.of(view)),
        })
    });
    Ok(paging.of(total, items.collect()))
}
