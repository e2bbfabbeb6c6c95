//! The replicated configs of a world, and the comparison of two sides' descriptions of them.

use std::collections::BTreeMap;
use std::sync::Arc;

use mass::{TypeInfo, World};

use super::NetError;
use super::config::{Replicated, SendSettings};
use super::error::invalid;
use super::stats::Dropped;
use super::wire::bytes::{Reader, Writer};
use crate::{Error, Scale, Template, Templates, Tilt, fault, limits};

/// A replicated config. Messages name it by its position in the [`Schema`].
#[derive(Debug)]
pub(super) struct ReplicatedConfig {
    pub template: Arc<Template>,
    pub send_settings: SendSettings,
}

/// For each config, the shape of each type that it sends.
type Outline = BTreeMap<String, BTreeMap<String, String>>;

#[derive(Debug)]
pub(super) struct Schema {
    /// The replicated configs, sorted by name.
    pub kinds: Vec<ReplicatedConfig>,
    /// The outline as the handshake sends it.
    pub bytes: Vec<u8>,
    outline: Outline,
}

impl Schema {
    pub fn of(world: &World) -> Result<Self, NetError> {
        let templates = world.subsystem::<Templates>().ok_or(Error::NoContent)?;
        let kind = |template: &Arc<Template>| {
            let mut send_settings = template.value::<Replicated>()?.send_settings.clone();
            // These belong to an entity's pose, so a config need not list them.
            for info in [TypeInfo::of::<Tilt>(), TypeInfo::of::<Scale>()] {
                if template.composition().contains(info) && !send_settings.types.contains(&info) {
                    send_settings.types.push(info);
                }
            }
            send_settings.types.sort_by_cached_key(|info| info.saved_name());
            Some(ReplicatedConfig { template: template.clone(), send_settings })
        };
        let kinds: Vec<ReplicatedConfig> = templates.0.values().filter_map(kind).collect();
        if kinds.is_empty() {
            return Err(invalid("no config has the trait `replication`; add it to one"));
        }
        if let Some(kind) =
            kinds.iter().find(|it| it.send_settings.types.len() > limits::SENT_TYPES)
        {
            let (name, most) = (kind.template.name(), limits::SENT_TYPES);
            return Err(invalid(format!(
                "with its tilt and scale, `{name}` sends more than {most} types"
            )));
        }
        let describe = |kind: &ReplicatedConfig| {
            let types =
                kind.send_settings.types.iter().map(|info| (info.saved_name(), shape(info)));
            (kind.template.name().to_owned(), types.collect())
        };
        let outline: Outline = kinds.iter().map(describe).collect();
        let bytes = encode(&outline);
        if bytes.len() > limits::SCHEMA_BYTES {
            let (size, most) = (bytes.len(), limits::SCHEMA_BYTES);
            return Err(invalid(format!(
                "the replicated configs take {size} bytes to describe; the limit is {most}"
            )));
        }
        Ok(Self { kinds, bytes, outline })
    }

    pub fn position(&self, template: &str) -> Option<u16> {
        let found = self.kinds.binary_search_by(|kind| kind.template.name().cmp(template));
        found.ok().map(|at| at as u16)
    }

    /// The first difference from the other side's `bytes`. `sides` names this side and that one.
    pub fn difference(&self, bytes: &[u8], sides: [&str; 2]) -> Option<String> {
        if bytes == self.bytes {
            return None;
        }
        let theirs = decode(bytes).ok();
        let [us, them] = sides;
        let named = theirs.and_then(|theirs| {
            first_mismatch(&self.outline, &theirs, us, them)
                .or_else(|| first_mismatch(&theirs, &self.outline, them, us))
        });
        Some(named.unwrap_or_else(|| format!("the {them}'s list of types is damaged")))
    }
}

/// Describes the first config or type that side `a` has and side `b` lacks or declares differently.
fn first_mismatch(of_a: &Outline, of_b: &Outline, a: &str, b: &str) -> Option<String> {
    // Half of this is the other side's text, and it may end up in a terminal.
    let shown = |text: &str| fault::clipped(text).replace(char::is_control, "?");
    of_a.iter().find_map(|(config, types)| {
        let (others, config) = (of_b.get(config), shown(config));
        let Some(others) = others else {
            return Some(format!("the {a} replicates the config `{config}`, and the {b} does not"));
        };
        let (name, shape) = types.iter().find(|(name, shape)| others.get(*name) != Some(shape))?;
        let (other, name, shape) =
            (others.get(name).map(|it| shown(it)), shown(name), shown(shape));
        Some(match other {
            None => format!("the {a}'s `{config}` replicates `{name}`, and the {b}'s does not"),
            Some(other) => format!("`{name}` is `{shape}` on the {a}, and `{other}` on the {b}"),
        })
    })
}

/// Describes a type for the handshake, such as `fragment { points: u16, by: Option<Entity> }`.
fn shape(info: &TypeInfo) -> String {
    let field = |field: &mass::FieldInfo| {
        let variant = field.variant().map_or(String::new(), |name| format!("{name}."));
        format!("{variant}{}: {}", field.name(), without_paths(field.type_name()))
    };
    match info.fields().iter().map(field).collect::<Vec<_>>().join(", ") {
        fields if fields.is_empty() => info.kind().to_string(),
        fields => format!("{} {{ {fields} }}", info.kind()),
    }
}

/// Strips the modules from a type's name. A server and a client are different programs, so their
/// modules differ.
fn without_paths(name: &str) -> String {
    let in_path = |c: char| c.is_alphanumeric() || "_{}#".contains(c);
    let (paths, last) = name.rsplit_once("::").unwrap_or(("", name));
    paths.split("::").map(|part| part.trim_end_matches(in_path)).chain([last]).collect()
}

fn encode(outline: &Outline) -> Vec<u8> {
    let mut out = Vec::new();
    for (config, types) in outline {
        out.put_bytes(config.as_bytes());
        out.put_varint(types.len() as u64);
        for (name, shape) in types {
            out.put_bytes(name.as_bytes());
            out.put_bytes(shape.as_bytes());
        }
    }
    out
}

fn decode(bytes: &[u8]) -> Result<Outline, Dropped> {
    let text = |reader: &mut Reader<'_>| Ok(String::from_utf8_lossy(reader.bytes()?).into_owned());
    let (mut reader, mut outline) = (Reader(bytes), Outline::new());
    while !reader.0.is_empty() {
        let types = outline.entry(text(&mut reader)?).or_default();
        for _ in 0..reader.below(limits::SENT_TYPES + 1)? {
            types.insert(text(&mut reader)?, text(&mut reader)?);
        }
    }
    Ok(outline)
}
