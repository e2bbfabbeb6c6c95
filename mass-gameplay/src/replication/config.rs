//! The trait `replication`, and what it puts on an entity.

use std::fmt;

use mass::TypeInfo;
use mass::prelude::*;
use serde::{Deserialize, Serialize};

use crate::lod::LodSettings;
use crate::setters::{names, setters};
use crate::source::normalized;
use crate::{EntityTrait, ReplicationLod, TemplateBuilder, Transform, fault, limits};

/// Names one entity on the server and on every client. No later entity gets it again.
#[derive(
    Fragment,
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
)]
pub struct NetId(u64);

impl NetId {
    /// The id of the entity that has this handle on the server.
    pub const fn of(on_server: Entity) -> Self {
        Self(on_server.to_bits())
    }

    /// The entity's handle on the server; `None` for the default, which names no entity.
    pub const fn on_server(self) -> Option<Entity> {
        Entity::from_bits(self.0)
    }
}

impl fmt::Display for NetId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.on_server() {
            Some(entity) => entity.fmt(f),
            None => f.write_str("none"),
        }
    }
}

#[observer(manual, add = NetId, flags = Server | Standalone)]
fn assign_net_ids(entities: &[Entity], ids: &mut [NetId]) {
    ids.iter_mut().zip(entities).for_each(|(id, &entity)| *id = NetId::of(entity));
}

/// The trait `replication`: a server sends the entity to the clients that are near it. It needs the
/// trait `replication_lod`, which says what is near.
///
/// The handshake compares the fields of each sent type. It cannot look into an untagged enum or a
/// flattened struct. When you change one, change the fragment's `#[mass(name = "..")]`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct ReplicationTrait {
    /// The fragments and tags to send besides the [`Transform`] and the config's [`Tilt`](crate::Tilt)
    /// and [`Scale`](crate::Scale). Each is marked `#[mass(replicated)]`.
    pub send: Vec<String>,
    /// The seconds between updates at High, Medium and Low; 0 is every frame.
    pub intervals: [f32; 3],
    /// A client shows a move of more metres than this as a jump.
    pub snap_distance: f32,
}

setters!(ReplicationTrait { send: &[&str] => names, intervals: [f32; 3], snap_distance: f32 });

impl Default for ReplicationTrait {
    fn default() -> Self {
        Self { send: Vec::new(), intervals: [0.05, 0.1, 0.25], snap_distance: 10.0 }
    }
}

/// Says which template an entity is of. Only the name is read from a world; the rest is read from
/// the template, so a snapshot cannot outdate it.
#[derive(SharedFragment, Clone, Debug, PartialEq, Serialize, Deserialize)]
#[mass(const)]
pub(super) struct Replicated {
    #[mass(key)]
    pub template: String,
    #[mass(skip)]
    #[serde(skip)]
    pub send_settings: SendSettings,
}

/// A [`ReplicationTrait`] whose type names have been resolved.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct SendSettings {
    /// The types to send, sorted by their saved names.
    pub types: Vec<&'static TypeInfo>,
    pub intervals: [f32; 3],
    pub snap_distance: f32,
}

/// Finds a replicated type by its name. One that the catalog was given goes before others of that
/// name.
fn find(name: &str, registered: &[&'static TypeInfo]) -> Result<&'static TypeInfo, String> {
    let answers =
        |info: &&TypeInfo| [info.name(), info.saved_name()].iter().any(|it| normalized(it) == name);
    let mut found: Vec<_> = registered.iter().copied().filter(answers).collect();
    if found.is_empty() {
        found.extend(TypeInfo::declared().filter(answers));
    }
    found.sort_by_key(|info| (!info.is_replicated(), info.path()));
    match found[..] {
        [] => {
            let all = TypeInfo::declared().chain(registered.iter().copied());
            let mut known: Vec<_> =
                all.filter(|it| it.is_replicated()).map(TypeInfo::name).collect();
            known.sort();
            known.dedup();
            Err(fault::unknown("replicated type", name, known))
        }
        [first, ..] if !first.is_replicated() => Err(format!(
            "`{name}` has not opted in; only a fragment or a tag with `#[mass(replicated)]` is sent"
        )),
        [first, second, ..] if second.is_replicated() => Err(format!(
            "`{name}` could be `{}` or `{}`; give one to `Catalog::fragment` or `Catalog::tag`",
            first.path(),
            second.path()
        )),
        [first, ..] => Ok(first),
    }
}

impl EntityTrait for ReplicationTrait {
    const NAME: &str = "replication";

    fn build(&self, template: &mut TemplateBuilder<'_>) {
        let (checks, intervals) = (template.check(), self.intervals);
        let rule = format_args!("must each be from 0 to 60 seconds, not {intervals:?}");
        checks.that(intervals.iter().all(|it| (0.0..=60.0).contains(it)), "intervals", rule);
        checks.positive("snap_distance", self.snap_distance);
        let (count, most) = (self.send.len(), limits::SENT_TYPES);
        checks.that(
            count <= most,
            "send",
            format_args!("names {count} types; the limit is {most}"),
        );

        let mut types = Vec::new();
        for (at, name) in self.send.iter().enumerate().take(most) {
            match find(&normalized(name), checks.registered()) {
                _ if name == "Transform" => {}
                Ok(info) if types.contains(&info) => {}
                Ok(info) => types.push(info),
                Err(message) => _ = checks.fault(&format!("send.{at}"), message),
            }
        }
        types.sort_by_cached_key(|info| info.saved_name());
        if let Some(pair) = types.windows(2).find(|it| it[0].saved_name() == it[1].saved_name()) {
            let (name, a, b) = (pair[0].saved_name(), pair[0].path(), pair[1].path());
            checks.fault("send", format_args!("`{a}` and `{b}` would both be sent as `{name}`"));
        }

        let send_settings = SendSettings { types, intervals, snap_distance: self.snap_distance };
        let replicated = Replicated { template: template.name().to_owned(), send_settings };
        template.require::<LodSettings<ReplicationLod>>().ensure::<Transform>().ensure::<NetId>();
        template.add(replicated).processor::<assign_net_ids>();
    }
}
