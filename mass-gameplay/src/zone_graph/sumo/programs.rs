//! From the phases of a `<tlLogic>` to the cycle that they make.

use std::collections::BTreeMap;

use super::element::XmlElement;
use super::notes::Notes;
use crate::fault::clipped;
use crate::limits::LIGHT_PROGRAM_SIZE;
use crate::zone_graph::{Light, LightPhase};

/// The keys of a NEMA program's parameters: its two rings, and the phases that end at a barrier.
const RINGS: [&str; 2] = ["ring1", "ring2"];
const BARRIERS: [&str; 3] = ["barrierPhases", "barrier2Phases", "coordinatePhases"];

/// SUMO lets a phase with only a `minDur` last for ever. Here it may last this many seconds more than
/// that and its `duration`, so that a jam cannot hold the other streets at red.
const OPEN_END: f32 = 60.0;

#[derive(Clone, Copy, PartialEq)]
enum Control {
    Fixed,
    Actuated,
    /// Two rings of phases that run side by side.
    Nema,
    Off,
}

pub(super) struct NetProgram {
    pub offset: usize,
    pub id: String,
    pub start: f32,
    control: Control,
    phases: Vec<NetPhase>,
    /// The lists of phases' names under the keys of [`RINGS`] and [`BARRIERS`].
    lists: BTreeMap<&'static str, Vec<String>>,
}

struct NetPhase {
    phase: LightPhase,
    name: String,
    /// The phases that may follow it. With none, it is the next in the file.
    next: Vec<usize>,
    /// In a NEMA program, the seconds of yellow and of red after it.
    change: [f32; 2],
}

impl NetProgram {
    pub fn new(it: &XmlElement<'_>, offset: usize) -> Result<Self, String> {
        let given = it.get("offset").is_some_and(|it| it != "begin");
        let start = if given { it.number("offset", -1e7..=1e7)? } else { 0.0 };
        let control = match it.get("type") {
            Some("actuated" | "delay_based") => Control::Actuated,
            Some("NEMA") => Control::Nema,
            Some("off") => Control::Off,
            _ => Control::Fixed,
        };
        Ok(Self { offset, id: it.id()?, start, control, phases: vec![], lists: BTreeMap::new() })
    }

    pub fn add_parameter(&mut self, it: &XmlElement<'_>) {
        if let Some(key) = RINGS.into_iter().chain(BARRIERS).find(|&key| it.get("key") == Some(key))
        {
            let names = it.get("value").unwrap_or_default().split(',').take(LIGHT_PROGRAM_SIZE);
            self.lists.insert(key, names.map(|name| name.trim().to_owned()).collect());
        }
    }

    pub fn add_phase(&mut self, it: &XmlElement<'_>) -> Result<(), String> {
        let light = |letter| match letter {
            'G' => Ok(Light::Green),
            'g' | 's' => Ok(Light::Yield),
            'y' | 'Y' => Ok(Light::Yellow),
            'r' | 'u' => Ok(Light::Red),
            'o' | 'O' => Ok(Light::Off),
            _ => Err(it.wrong("state", "made of the letters `GgsyYruoO`")),
        };
        let state = it.text("state")?;
        if state.len() > LIGHT_PROGRAM_SIZE || self.phases.len() >= LIGHT_PROGRAM_SIZE {
            return Err(format!(
                "a program may have at most {LIGHT_PROGRAM_SIZE} phases and as many lights"
            ));
        }
        let lights: Vec<_> = state.chars().map(light).collect::<Result<_, _>>()?;
        let first = self.phases.first().map_or(lights.len(), |it| it.phase.lights.len());
        if first != lights.len() {
            return Err(it.wrong("state", &format!("{first} letters, as in the first phase")));
        }
        let mut phase = LightPhase::fixed(it.number("duration", 0.001..=1e7)?, lights);
        // SUMO takes a negative time as none, and runs a fixed program whatever these say.
        let time = |key: &str| match self.control {
            Control::Actuated | Control::Nema if it.get(key).is_some() => {
                it.number(key, -1e7..=1e7).map(|it| Some(it).filter(|&it| it >= 0.0))
            }
            _ => Ok(None),
        };
        let (least, most) = (time("minDur")?, time("maxDur")?);
        let most = most.unwrap_or(phase.seconds + least.map_or(0.0, |it| it + OPEN_END));
        phase.seconds = least.unwrap_or(phase.seconds).max(0.001);
        phase.longest = most.max(phase.seconds);
        let next = it.list("next", LIGHT_PROGRAM_SIZE)?.filter(|&it| it != "-1").map(str::parse);
        let next = next.collect::<Result<_, _>>();
        self.phases.push(NetPhase {
            phase,
            name: it.get("name").unwrap_or_default().to_owned(),
            next: next.map_err(|_| it.wrong("next", "a list of phases' numbers"))?,
            change: [time("yellow")?.unwrap_or(3.0), time("red")?.unwrap_or(2.0)],
        });
        Ok(())
    }

    /// The phases in the order in which they run.
    pub fn cycle(&self, notes: &mut Notes) -> Result<Vec<LightPhase>, String> {
        let cycle = match (self.control, self.phases.first()) {
            (_, None) => Err("has no <phase>".to_owned()),
            (Control::Off, Some(first)) => {
                Ok(vec![LightPhase::fixed(60.0, vec![Light::Off; first.phase.lights.len()])])
            }
            (Control::Nema, _) => self.pair_rings(),
            _ => self.follow_successors(notes),
        };
        cycle.map_err(|cause| format!("the program of `{}` {cause}", clipped(&self.id)))
    }

    /// Goes from the first phase until it would repeat itself. Where a phase of an actuated program
    /// has a choice, its successors take turns, so that each is served.
    fn follow_successors(&self, notes: &mut Notes) -> Result<Vec<LightPhase>, String> {
        let count = self.phases.len();
        if let Some(next) = self.phases.iter().flat_map(|it| &it.next).find(|&&it| it >= count) {
            return Err(format!("has {count} phases, and `next` is {next}"));
        }
        let choices =
            |it: &NetPhase| if self.control == Control::Fixed { 1 } else { it.next.len() };
        if self.phases.iter().any(|it| choices(it) > 1) {
            notes.add("where `next` gives a choice, the phases take turns whoever waits");
        }
        let (mut order, mut turns) = (Vec::new(), vec![0; count]);
        let (mut seen, mut nth) = (BTreeMap::new(), 0);
        // The state of the walk is its phase and a hash of whose turn it is everywhere.
        let (mut state, key) =
            (0, |nth: usize, turn| mass::Random::new((nth << 16 | turn) as u64).u64());
        let first = loop {
            if let Some(first) = seen.insert((nth, state), order.len()) {
                break first;
            }
            if order.len() == LIGHT_PROGRAM_SIZE {
                // The turns take too long to repeat. Closing the cycle at this phase's first visit keeps
                // every change one that the program allows.
                break order.iter().position(|&it| it == nth).unwrap_or(0);
            }
            order.push(nth);
            let (phase, turn) = (&self.phases[nth], turns[nth]);
            turns[nth] = (turn + 1) % choices(phase).max(1);
            state ^= key(nth, turn) ^ key(nth, turns[nth]);
            nth = phase.next.get(turn).copied().unwrap_or((nth + 1) % count);
        };
        if first > 0 {
            notes.add("phases that run only once, before a program's cycle, are left out");
        }
        Ok(order[first..].iter().map(|&nth| self.phases[nth].phase.clone()).collect())
    }

    /// The phases of a ring, in the groups that its barriers part.
    fn ring(&self, key: &str) -> Result<Vec<Vec<&NetPhase>>, String> {
        let names = self.lists.get(key).ok_or(format!("lacks the <param> `{key}`"))?;
        let barriers = || BARRIERS.iter().filter_map(|key| self.lists.get(key)).flatten();
        let mut groups = vec![Vec::new()];
        for name in names.iter().filter(|&name| name != "0") {
            let phase = self.phases.iter().find(|it| it.name == *name);
            let phase = phase.ok_or(format!("has no phase `{}` for `{key}`", clipped(name)))?;
            groups.last_mut().into_iter().for_each(|group| group.push(phase));
            if barriers().any(|it| it == name) {
                groups.push(Vec::new());
            }
        }
        groups.retain(|it| !it.is_empty());
        Ok(groups)
    }

    /// Runs the two rings in step. Where one has fewer phases before a barrier, its last stays on.
    fn pair_rings(&self) -> Result<Vec<LightPhase>, String> {
        let rings = [self.ring(RINGS[0])?, self.ring(RINGS[1])?];
        let mut stages: Vec<Vec<&NetPhase>> = Vec::new();
        for side in 0..rings[0].len().max(rings[1].len()) {
            let groups = || rings.iter().filter_map(|ring| ring.get(side));
            for nth in 0..groups().map(Vec::len).max().unwrap_or(0) {
                stages.push(groups().map(|it| it[nth.min(it.len() - 1)]).collect());
            }
        }
        if stages.is_empty() || 3 * stages.len() > LIGHT_PROGRAM_SIZE {
            return Err(format!("must have 1 to {} phases in a ring", LIGHT_PROGRAM_SIZE / 3));
        }
        let count = self.phases[0].phase.lights.len();
        let shown = |stage: &[&NetPhase], nth: usize| {
            let any = |light: &Light| stage.iter().any(|it| it.phase.lights[nth] == *light);
            [Light::Green, Light::Yield, Light::Off].into_iter().find(any).unwrap_or(Light::Red)
        };
        let mut phases = Vec::new();
        for (stage, next) in stages.iter().zip(stages.iter().cycle().skip(1)) {
            let most = |of: fn(&NetPhase) -> f32| stage.iter().map(|it| of(it)).fold(0.0, f32::max);
            let lights = |ending: Option<Light>| {
                let light = |nth: usize| match (shown(stage, nth), ending) {
                    (Light::Red, _) => Light::Red,
                    (_, Some(ending)) if shown(next, nth) == Light::Red => ending,
                    (light, _) => light,
                };
                (0..count).map(light).collect()
            };
            let green = LightPhase::fixed(most(|it| it.phase.seconds), lights(None));
            phases.extend([
                LightPhase { longest: most(|it| it.phase.longest), ..green },
                LightPhase::fixed(most(|it| it.change[0]), lights(Some(Light::Yellow))),
                LightPhase::fixed(most(|it| it.change[1]), lights(Some(Light::Red))),
            ]);
        }
        phases.retain(|it| it.seconds > 0.0);
        Ok(phases)
    }
}
