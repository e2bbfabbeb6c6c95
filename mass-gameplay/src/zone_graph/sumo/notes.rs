//! What a network says that the graph leaves out, or only comes near to.

use std::collections::BTreeMap;

use super::element::XmlElement;

/// What an element must have to get a note.
#[derive(Clone, Copy)]
enum Has {
    /// Nothing: every such element gets it.
    Any,
    Key(&'static str),
    OneOf(&'static str, &'static [&'static str]),
}

const YES: &[&str] = &["1", "true", "True", "yes", "on", "x"];
const NO: &[&str] = &["0", "false", "False", "no", "off", "-"];

const CHANGES: &str = "vehicles change lanes where `changeLeft` or `changeRight` forbids it";
const CLASSES: &str = "the `allow` and `disallow` of a connection count only on its internal lane";
const RULES: &str = "a program's own switching rules are not run";
const WINDOWS: &str = "`earliestEnd` and `latestEnd` of a phase are not used";

/// The element, what it has, and the note. The doc of `ZoneGraph::notes` lists the same.
const NOTES: &[(&str, Has, &str)] = &[
    ("lane", Has::Key("changeLeft"), CHANGES),
    ("lane", Has::Key("changeRight"), CHANGES),
    ("lane", Has::Key("friction"), "the `friction` of a lane is not used"),
    ("lane", Has::Key("prefer"), "the `prefer` of a lane is not used"),
    ("lane", Has::OneOf("acceleration", YES), "an acceleration lane is an ordinary lane"),
    ("edge", Has::Key("routingType"), "the `routingType` of an edge is not used"),
    ("neigh", Has::Any, "nobody overtakes on the oncoming lane that <neigh> names"),
    ("stopOffset", Has::Any, "<stopOffset> is not used: vehicles wait where they are clear"),
    ("junction", Has::OneOf("type", &["internal"]), "nobody waits inside a junction"),
    (
        "junction",
        Has::OneOf("type", &["priority_stop", "allway_stop"]),
        "a stop sign is a sign to give way",
    ),
    ("junction", Has::OneOf("type", &["zipper"]), "at a zipper, whoever is first goes first"),
    (
        "junction",
        Has::OneOf("type", &["rail_signal", "rail_crossing"]),
        "railway signals and level crossings are always open",
    ),
    (
        "junction",
        Has::OneOf("type", &["unregulated", "traffic_light_unregulated"]),
        "vehicles keep apart at an unregulated junction too",
    ),
    ("connection", Has::OneOf("keepClear", NO), "junctions are kept clear despite `keepClear`"),
    ("connection", Has::OneOf("pass", YES), "vehicles keep apart despite `pass`"),
    ("connection", Has::Key("visibility"), "the `visibility` of a connection is not used"),
    ("connection", Has::Key("allow"), CLASSES),
    ("connection", Has::Key("disallow"), CLASSES),
    ("connection", Has::OneOf("indirect", YES), "an indirect turn is made in one go"),
    ("conflict", Has::Any, "<conflict> is not used: the shapes tell where lanes meet"),
    ("taz", Has::Any, "<taz> is not used: vehicles choose their own destinations"),
    ("tlLogic", Has::OneOf("type", &["delay_based"]), "a delay-based program runs as actuated"),
    (
        "tlLogic",
        Has::OneOf("type", &["NEMA"]),
        "the rings of a NEMA program switch together, and it skips no phase",
    ),
    ("condition", Has::Any, RULES),
    ("assignment", Has::Any, RULES),
    ("phase", Has::Key("earlyTarget"), RULES),
    ("phase", Has::Key("finalTarget"), RULES),
    ("phase", Has::Key("earliestEnd"), WINDOWS),
    ("phase", Has::Key("latestEnd"), WINDOWS),
    ("WAUT", Has::Any, "<WAUT> is not used: the last program of a controller always runs"),
];

/// Each note, with how often the network gave cause for it.
#[derive(Default)]
pub(super) struct Notes(BTreeMap<&'static str, usize>);

impl Notes {
    pub fn add(&mut self, note: &'static str) {
        *self.0.entry(note).or_default() += 1;
    }

    pub fn look_at(&mut self, it: &XmlElement<'_>) {
        for &(_, has, note) in NOTES.iter().filter(|row| row.0 == it.name) {
            let applies = match has {
                Has::Any => true,
                Has::Key(key) => it.get(key).is_some(),
                Has::OneOf(key, values) => it.get(key).is_some_and(|it| values.contains(&it)),
            };
            if applies {
                self.add(note);
            }
        }
    }

    pub fn lines(&self) -> impl Iterator<Item = String> {
        self.0.iter().map(|(note, count)| format!("{note} ({count} in the network)"))
    }
}

/// Whether the attribute is there and true.
pub(super) fn is_set(it: &XmlElement<'_>, key: &str) -> bool {
    it.get(key).is_some_and(|it| YES.contains(&it))
}
