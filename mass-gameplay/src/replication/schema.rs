//! The replicated configs and the messages of a world, and the comparison of two sides' descriptions of them.

use std::any::{TypeId, type_name};
use std::collections::BTreeMap;
use std::sync::Arc;

use mass::{TypeInfo, World};
use serde::Serialize;

use super::NetError;
use super::config::{Replicated, SendSettings};
use super::error::invalid;
use super::messages::{MessageType, MessageTypes, Role};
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

/// For each sent fragment and each message, what its bytes hold to any depth.
type Layouts = BTreeMap<String, String>;

/// The most bytes of the outline and the layouts together.
pub(super) const WHOLE_BYTES: usize = 4 * limits::SCHEMA_BYTES;

#[derive(Debug)]
pub(super) struct Schema {
    /// The replicated configs, sorted by name.
    pub kinds: Vec<ReplicatedConfig>,
    /// Sorted by name.
    pub messages: Vec<MessageType>,
    /// The outline and the layouts as the handshake sends them.
    pub bytes: Vec<u8>,
    outline: Outline,
    layouts: Layouts,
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
        let outlined = encode(&outline);
        if outlined.len() > limits::SCHEMA_BYTES {
            let (size, most) = (outlined.len(), limits::SCHEMA_BYTES);
            return Err(invalid(format!(
                "the replicated configs take {size} bytes to describe; the limit is {most}"
            )));
        }
        let messages = world.subsystem::<MessageTypes>().map_or(Vec::new(), |it| it.all.clone());
        let mut layouts = Layouts::new();
        for info in kinds.iter().flat_map(|it| &it.send_settings.types) {
            layouts
                .entry(info.saved_name())
                .or_insert_with(|| info.encoded_layout().unwrap_or_default());
        }
        for it in &messages {
            layouts.insert(format!("{}, {},", it.name, it.purpose()), (it.layout)());
        }
        let mut bytes = Vec::new();
        bytes.put_bytes(&outlined);
        layouts.iter().flat_map(|it| [it.0, it.1]).for_each(|it| bytes.put_bytes(it.as_bytes()));
        if bytes.len() > WHOLE_BYTES {
            return Err(invalid(format!(
                "the replicated types and the messages take {} bytes to describe; the limit is {WHOLE_BYTES}",
                bytes.len()
            )));
        }
        Ok(Self { kinds, messages, bytes, outline, layouts })
    }

    /// The position of `T` among the messages, or among the inputs.
    pub fn kind_of<T: 'static>(&self, is_input: bool) -> Result<usize, NetError> {
        let fits = |it: &MessageType| match it.role {
            Role::Message => !is_input,
            Role::Input(_) => is_input,
            Role::Signal(_) => false,
        };
        let found = self.messages.iter().position(|it| it.id == TypeId::of::<T>() && fits(it));
        found.ok_or_else(|| {
            let (name, call) =
                (without_paths(type_name::<T>()), if is_input { "input" } else { "message" });
            invalid(format!(
                "`{name}` is no {call} of this game; give it to `Catalog::{call}` on both sides"
            ))
        })
    }

    /// The value's bytes, if they are at most `limit`.
    pub fn encode(
        &self,
        kind: usize,
        value: &impl Serialize,
        limit: usize,
    ) -> Result<Vec<u8>, NetError> {
        self.within(kind, mass::encode(value).map_err(Error::from)?, limit)
    }

    pub fn within(&self, kind: usize, bytes: Vec<u8>, limit: usize) -> Result<Vec<u8>, NetError> {
        if bytes.len() <= limit {
            return Ok(bytes);
        }
        let (name, size) = (&self.messages[kind].name, bytes.len());
        Err(invalid(format!("this `{name}` takes {size} bytes; the limit is {limit}")))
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
        let named = theirs.and_then(|(theirs, layouts)| {
            first_mismatch(&self.outline, &theirs, us, them)
                .or_else(|| first_mismatch(&theirs, &self.outline, them, us))
                .or_else(|| inner_mismatch(&self.layouts, &layouts, us, them))
                .or_else(|| inner_mismatch(&layouts, &self.layouts, them, us))
        });
        Some(named.unwrap_or_else(|| format!("the {them}'s list of types is damaged")))
    }
}

/// Half of a difference is the other side's text, and it may end up in a terminal.
fn shown(text: &str) -> String {
    fault::clipped(text).replace(char::is_control, "?")
}

/// Describes the first layout that side `b` lacks or has differently, from just before the difference.
fn inner_mismatch(of_a: &Layouts, of_b: &Layouts, a: &str, b: &str) -> Option<String> {
    let (key, layout) = of_a.iter().find(|(key, layout)| of_b.get(*key) != Some(layout))?;
    let name = shown(key);
    let name =
        name.split_once(", ").map_or(format!("`{name}`"), |it| format!("`{}`, {}", it.0, it.1));
    let Some(other) = of_b.get(key) else {
        return Some(format!("the {a} has {name} and the {b} does not"));
    };
    let skipped =
        layout.chars().zip(other.chars()).take_while(|it| it.0 == it.1).count().saturating_sub(30);
    let [ours, theirs] = [layout, other].map(|it| {
        let rest: String = it.chars().skip(skipped).collect();
        format!("{}{}", if skipped > 0 { ".." } else { "" }, shown(&rest))
    });
    Some(format!("{name} holds `{ours}` on the {a}, and `{theirs}` on the {b}"))
}

/// Describes the first config or type that side `a` has and side `b` lacks or declares differently.
fn first_mismatch(of_a: &Outline, of_b: &Outline, a: &str, b: &str) -> Option<String> {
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
pub(super) fn without_paths(name: &str) -> String {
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

fn decode(bytes: &[u8]) -> Result<(Outline, Layouts), Dropped> {
    let text = |reader: &mut Reader<'_>| Ok(String::from_utf8_lossy(reader.bytes()?).into_owned());
    let (mut rest, mut outline, mut layouts) = (Reader(bytes), Outline::new(), Layouts::new());
    let mut reader = Reader(rest.bytes()?);
    while !reader.0.is_empty() {
        let types = outline.entry(text(&mut reader)?).or_default();
        for _ in 0..reader.below(limits::SENT_TYPES + 1)? {
            types.insert(text(&mut reader)?, text(&mut reader)?);
        }
    }
    while !rest.0.is_empty() {
        layouts.insert(text(&mut rest)?, text(&mut rest)?);
    }
    Ok((outline, layouts))
}
