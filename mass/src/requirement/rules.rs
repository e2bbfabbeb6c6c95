//! The rules that the parameters of one processor must obey.
//!
//! They run twice. `cargo check` evaluates them with the ids that the derives made up, and refuses
//! only what those prove. Building the processor evaluates them with `TypeId`s, and soundness rests
//! on that second run alone.

use super::{Access, Grain, OWN, Presence, Requirement, Requirements, Usage};
use crate::Error;
use crate::meta::{Barred, Cosmetic, Kind, ThreadSafety, TypeInfo, short_name};

/// What the rules need to know of the processor besides its parameters.
#[derive(Clone, Copy)]
pub(crate) struct Setting {
    pub name: &'static str,
    pub parallel: bool,
    pub observer: bool,
    pub on: Option<&'static TypeInfo>,
    /// A cosmetic type among those that an observer's events name.
    pub observes: Option<Cosmetic>,
    /// What it must not name if it changes the simulation.
    pub barred: Barred,
}

/// A broken rule: the parameter to blame, and what to say about it.
///
/// A constant cannot call `format!`, so the text has placeholders: `{me}` for the processor, `{t}`
/// for the type, and `{a}` and `{b}` for the two names in `about`.
struct Fault {
    parameter: usize,
    subject: &'static str,
    text: [&'static str; 2],
    about: [&'static str; 2],
}

const fn blame(who: &Requirement, text: &'static str) -> Option<Fault> {
    blame_with(who, [text, ""], ["", ""])
}

const fn blame_with(
    who: &Requirement,
    text: [&'static str; 2],
    about: [&'static str; 2],
) -> Option<Fault> {
    Some(Fault { parameter: who.parameter, subject: who.subject.name, text, about })
}

impl Fault {
    /// Writes as much of the sentence as fits, and returns its whole length.
    const fn write(&self, processor: &str, out: &mut [u8]) -> usize {
        let ([mut text, mut next], mut len) =
            ([self.text[0].as_bytes(), self.text[1].as_bytes()], 0);
        loop {
            let (mut piece, rest) = match text {
                [b'{', b'm', b'e', b'}', rest @ ..] => (processor.as_bytes(), rest),
                [b'{', b't', b'}', rest @ ..] => (self.subject.as_bytes(), rest),
                [b'{', b'a', b'}', rest @ ..] => (self.about[0].as_bytes(), rest),
                [b'{', b'b', b'}', rest @ ..] => (self.about[1].as_bytes(), rest),
                [_, ..] => text.split_at(1),
                [] if next.is_empty() => return len,
                [] => {
                    (text, next) = (next, &[]);
                    continue;
                }
            };
            while let [byte, more @ ..] = piece {
                if len < out.len() {
                    out[len] = *byte;
                }
                (piece, len) = (more, len + 1);
            }
            text = rest;
        }
    }
}

/// The outcome of the rules at compile time.
pub struct Verdict {
    parameter: Option<usize>,
    text: [u8; 600],
    len: usize,
}

/// Stops the build, at the place of the call, if the verdict blames that parameter.
#[track_caller]
pub const fn check(verdict: &Verdict, parameter: usize) {
    if matches!(verdict.parameter, Some(blamed) if blamed == parameter) {
        // A long text may have been cut inside a character.
        let mut text = verdict.text.split_at(verdict.len).0;
        while let [shorter @ .., _] = text {
            if let Ok(message) = std::str::from_utf8(text) {
                panic!("{}", message);
            }
            text = shorter;
        }
    }
}

impl Requirements {
    pub(crate) const fn verdict(&self, setting: Setting) -> Verdict {
        let mut verdict = Verdict { parameter: None, text: [0; 600], len: 0 };
        // A longer list is left to the check at run time.
        let mut all = [Requirement::BLANK; 96];
        let count = self.flatten(0, &mut all);
        if count > all.len() {
            return verdict;
        }
        let rules = Rules { all: all.split_at(count).0, set: self, setting };
        if let Some(fault) = rules.first_fault() {
            verdict.parameter = Some(fault.parameter);
            let len = fault.write(setting.name, &mut verdict.text);
            verdict.len = if len < verdict.text.len() { len } else { verdict.text.len() };
        }
        verdict
    }

    /// The list, once it is known to obey every rule.
    pub(crate) fn checked(&self, setting: Setting) -> Result<Vec<Requirement>, Error> {
        let all = self.resolve();
        // The rules tell signals apart by the ids that the derives made up.
        let received = |r: &Requirement| matches!(*r.source, Access::Received(info) if Some(info) != setting.on);
        let setting = Setting { on: setting.on.filter(|_| !all.iter().any(received)), ..setting };
        let Some(fault) = (Rules { all: &all, set: self, setting }).first_fault() else {
            return Ok(all);
        };
        let mut text = vec![0; fault.write(setting.name, &mut [])];
        fault.write(setting.name, &mut text);
        Err(Error::InvalidAccess { message: short_name(&String::from_utf8_lossy(&text)) })
    }
}

struct Rules<'a> {
    all: &'a [Requirement],
    set: &'a Requirements,
    setting: Setting,
}

const fn may_be_same(a: &Requirement, b: &Requirement) -> bool {
    a.info.is_some() && b.info.is_some() && a.subject.id == b.subject.id
}

const fn is_same(a: &Requirement, b: &Requirement) -> bool {
    may_be_same(a, b) && a.subject.exact && b.subject.exact
}

pub(super) const fn contradict(a: &Requirement, b: &Requirement) -> bool {
    matches!(
        (a.presence, b.presence),
        (Presence::Required, Presence::Absent) | (Presence::Absent, Presence::Required)
    )
}

/// Whether filters can keep two borrows of such a type apart: one value belongs to one archetype.
pub(super) const fn is_per_archetype(kind: Kind) -> bool {
    matches!(kind, Kind::Fragment | Kind::ChunkFragment)
}

/// Whether contradicting filters keep two borrows of that kind apart. A toggle parts the rows of a
/// chunk, and they have its chunk fragments in common.
pub(super) const fn separates(filter: &Requirement, kind: Kind) -> bool {
    matches!(kind, Kind::Fragment) || !matches!(filter.info, Some(info) if info.is_toggle())
}

impl Rules<'_> {
    const fn first_fault(&self) -> Option<Fault> {
        let mut at = 0;
        while at < self.all.len() {
            let later = &self.all[at];
            let mut fault = self.alone(later);
            if fault.is_none() && self.setting.parallel {
                fault = self.in_parallel(later);
            }
            let mut earlier = 0;
            while fault.is_none() && earlier < at {
                fault = self.pair(&self.all[earlier], later);
                earlier += 1;
            }
            if fault.is_some() {
                return fault;
            }
            at += 1;
        }
        match self.idle_filter() {
            None => self.cosmetic_leak(),
            fault => fault,
        }
    }

    /// Blames the first parameter that could carry a cosmetic value into the simulation.
    const fn cosmetic_leak(&self) -> Option<Fault> {
        let (mut named, mut writer, mut rest) = (self.setting.observes, None, self.all);
        while let [r, more @ ..] = rest {
            if let Some(info) = r.info {
                named = Cosmetic::among(&[named, info.declaration.cosmetic]);
            }
            if writer.is_none() && r.changes_simulation() {
                writer = Some(r);
            }
            rest = more;
        }
        let (Some(cosmetic), Some(writer), true) =
            (named, writer, self.setting.barred.includes(named))
        else {
            return None;
        };
        let text = match writer.source {
            Access::Commands => {
                "and could change the simulation through the commands in `{a}`; flip a cosmetic tag with `Toggle<..>`, and give commands in a processor that names nothing cosmetic"
            }
            Access::Uses(..) => {
                "and reserves handles through `{a}`; reserve them in a processor that names nothing cosmetic"
            }
            _ => {
                "and writes `{t}` through `{a}`; split it in two, or mark `{t}` `#[mass(cosmetic)]` if it is only for show"
            }
        };
        let start = "`{me}` uses the cosmetic `{b}`, which may differ between players, ";
        blame_with(writer, [start, text], [self.name(writer), cosmetic.name])
    }

    const fn name(&self, of: &Requirement) -> &'static str {
        if of.parameter < self.set.names.len() { self.set.names[of.parameter] } else { "_" }
    }

    const fn alone(&self, r: &Requirement) -> Option<Fault> {
        let Some(info) = r.info else {
            return blame(
                r,
                match r.source {
                    Access::World if self.setting.observer => {
                        "the observer `{me}` cannot take `&mut World`, for it runs in the middle of a change; take `&mut Commands`, and use `commands.run(|world| ..)`"
                    }
                    Access::World if self.setting.on.is_some() => {
                        "`{me}` runs once for each signalled entity, so it cannot take `&mut World`; take `&mut Commands` instead"
                    }
                    _ => return None,
                },
            );
        };
        let text = match (*r.source, info.kind) {
            (Access::Uses(..), _) => return None,
            (Access::Received(_), Kind::Signal) => match self.setting.on {
                Some(on) if on.declaration.site == info.declaration.site => return None,
                _ => {
                    "`{me}` takes `Received<{t}>` but does not run on that signal; write `#[processor(on = {t})]`, or take `Signals<{t}>`"
                }
            },
            (Access::Received(_), _) => {
                "`{t}` is a {a}, and only a signal can be received; declare the message with `#[derive(Signal)]`"
            }
            (_, Kind::Signal) => {
                "`{t}` is a signal; write `#[processor(on = {t})]` and take `Received<{t}>`"
            }
            (
                Access::Data { usage: Usage::Concurrent, .. },
                Kind::Subsystem(ThreadSafety::ReadWrite),
            ) => return None,
            (Access::Data { usage: Usage::Concurrent, .. }, _) => {
                "`Concurrent<{t}>` needs a subsystem that threads can write together; declare `{t}` with `#[derive(Subsystem)]` and `#[mass(thread_safe_read, thread_safe_write)]`, or take `&mut {t}`"
            }
            (Access::Toggle(_), _) if !info.is_toggle() => {
                "`Toggle<{t}>` needs a tag that is a bit for each entity; declare `{t}` with `#[derive(Tag)]` and `#[mass(toggle)]`, or add and remove it through `&mut Commands`"
            }
            (Access::Added(_), Kind::Fragment) if !info.is_tracked() => {
                "`Added<{t}>` needs a fragment whose changes are exact; add `#[mass(tracked)]` to `{t}`, or use `#[observer(add = {t})]`"
            }
            (Access::Added(_), _) if !info.is_tracked() => {
                "`{t}` is a {a}, and `Added` needs a fragment with `#[mass(tracked)]`; use `#[observer(add = {t})]`, or `#[processor(on = Entered<With<{t}>>)]`"
            }
            (Access::Data { .. }, Kind::Tag) => {
                "`{t}` is a tag, which has no data to read; use `With<{t}>` to require it, or `Has<{t}>` to test for it"
            }
            (Access::Changed(_), Kind::Tag) => {
                "`{t}` is a tag, which has no data to change; use `With<{t}>`, or `#[observer(add = {t})]`"
            }
            (Access::Data { usage: Usage::Write, .. }, Kind::ConstSharedFragment) => {
                "`{t}` is a const shared fragment and cannot be written; take `&{t}`, or remove its `#[mass(const)]`"
            }
            (Access::Data { .. }, Kind::Fragment) => return None,
            (Access::Data { slice: true, .. }, _) => {
                "`{t}` is a {a}, with no value per entity to make a slice of; take `&{t}`"
            }
            (Access::Data { .. }, Kind::Subsystem(_)) if r.scope == OWN => return None,
            (_, Kind::Subsystem(_)) => {
                "`{t}` is a subsystem, which no entity has, so it cannot be in a query or a filter; take `&{t}` as a parameter of its own"
            }
            _ => return None,
        };
        blame_with(r, [text, ""], [info.kind.noun(), ""])
    }

    const fn in_parallel(&self, r: &Requirement) -> Option<Fault> {
        let mut what = "";
        let text = match *r.source {
            Access::World => {
                return blame(
                    r,
                    "`{me}` takes `&mut World`, which only one thread can hold; remove `parallel`",
                );
            }
            Access::State(state) if !state.shareable => {
                what = state.name;
                "so several threads would use the {b} in `{a}` at once; remove `parallel`, or run once per frame and call `par_for_each` inside"
            }
            Access::Toggle(_) if r.scope != OWN => {
                "so several threads would flip `{t}` through the query `{a}`; take `Toggle<{t}>` for the entity itself, or remove `parallel`"
            }
            Access::Data { usage: Usage::Write, .. } if r.scope != OWN => {
                "so several threads would write `{t}` through the query `{a}`; read it as `&{t}` and send changes as commands or signals, or remove `parallel`"
            }
            Access::Data { info, usage, .. } => match (info.kind, usage) {
                (Kind::SharedFragment, Usage::Write) => {
                    "so several threads would write one value of the shared fragment `{t}`; take `&{t}`, or remove `parallel`"
                }
                (Kind::Subsystem(ThreadSafety::GameThread), _) => {
                    "but the subsystem `{t}` is tied to the game thread; remove `parallel`"
                }
                (Kind::Subsystem(_), Usage::Write) => {
                    "so several threads would write the subsystem `{t}`; remove `parallel`, or declare it `#[mass(thread_safe_read, thread_safe_write)]` and take `Concurrent<{t}>`"
                }
                (Kind::Subsystem(ThreadSafety::Exclusive), _) => {
                    "but only one thread at a time may use the subsystem `{t}`; add `#[mass(thread_safe_read)]` to it, or remove `parallel`"
                }
                _ => return None,
            },
            _ => return None,
        };
        blame_with(r, ["`{me}` is `parallel`, ", text], [self.name(r), what])
    }

    const fn pair(&self, a: &Requirement, b: &Requirement) -> Option<Fault> {
        let (first, second) = (self.name(a), self.name(b));
        match (a.source, b.source) {
            (Access::Time | Access::State(_), _) | (_, Access::Time | Access::State(_)) => {
                return None;
            }
            (Access::World, _) | (_, Access::World) => {
                let other = if matches!(a.source, Access::World) { second } else { first };
                let text = "`{me}` takes `&mut World`, which already reaches everything; remove `{a}`, and go through the world instead";
                return blame_with(b, [text, ""], [other, ""]);
            }
            (Access::Entities, _) | (_, Access::Entities) => {
                let (all, other) =
                    if matches!(a.source, Access::Entities) { (a, b) } else { (b, a) };
                if let (Some(info), Usage::Write) = (other.info, other.usage)
                    && info.kind.is_on_entity()
                {
                    let text = "`{me}` writes `{t}` through `{a}`, and can read it on any entity through `{b}`; change it through `&mut Commands`, or read what you need through a `Query`";
                    return blame_with(other, [text, ""], [self.name(other), self.name(all)]);
                }
            }
            (Access::Commands, Access::Commands) => {
                let text = "`{me}` takes `&mut Commands` twice; remove `{a}`";
                return blame_with(b, [text, ""], [second, ""]);
            }
            _ => {}
        }
        if a.scope == b.scope {
            if is_same(a, b) && contradict(a, b) {
                return blame(
                    b,
                    "`{me}` both requires and excludes `{t}`, so nothing can match; remove `Without<{t}>` or what requires it",
                );
            }
            let (this, that) = (a.source.shape(), b.source.shape());
            if this.rows && that.slices || this.slices && that.rows {
                let text = match a.parameter == b.parameter {
                    true => "`{me}` mixes one entity's data with a whole chunk's slice in `{a}`",
                    false => {
                        "`{me}` mixes one entity's data in `{a}` with a whole chunk's slice in `{b}`"
                    }
                };
                let way_out =
                    "; take only references to run per entity, or only slices to run per chunk";
                let about = if this.rows { [first, second] } else { [second, first] };
                return blame_with(b, [text, way_out], about);
            }
        }
        if is_same(a, b) { self.aliasing(a, b) } else { None }
    }

    const fn aliasing(&self, a: &Requirement, b: &Requirement) -> Option<Fault> {
        let (writer, other) = match (a.usage, b.usage) {
            (Usage::Write, Usage::Read | Usage::Concurrent | Usage::Write) => (a, b),
            (Usage::Read | Usage::Concurrent, Usage::Write) => (b, a),
            _ => return None,
        };
        let Some(TypeInfo { kind, .. }) = a.info else { return None };
        let way_out = if matches!(kind, Kind::Signal) {
            return blame_with(
                b,
                ["`{me}` receives `{t}` twice; remove `{a}`", ""],
                [self.name(b), ""],
            );
        } else if matches!(kind, Kind::Tag) && a.scope != b.scope {
            "a flip would change what the other one finds, so add or remove the tag through `&mut Commands`"
        } else if matches!(kind, Kind::Tag) {
            // An entity is tested before it is visited, and only its own visit flips its bit.
            if matches!(other.usage, Usage::Read) {
                return None;
            }
            "keep only one `Toggle`"
        } else if a.scope == b.scope {
            "keep only one `&mut`, which can read too"
        } else if !is_per_archetype(*kind) {
            "no filter keeps two uses of one shared value apart, so use it in only one of them"
        } else if self.may_be_disjoint(a.scope, b.scope, *kind) {
            return None;
        } else if self.may_be_disjoint(a.scope, b.scope, Kind::Fragment) {
            "entities with and without a toggle share their chunk's value, so use it in only one of them"
        } else {
            "keep the two apart with `With<..>` on one and `Without<..>` on the other, or read a copy"
        };
        let text = match (a.parameter == b.parameter, other.usage) {
            (true, Usage::Read) => "`{me}` writes `{t}` and also reads it in `{a}`; ",
            (true, _) => "`{me}` writes `{t}` twice in `{a}`; ",
            (false, Usage::Read) => {
                "`{me}` writes `{t}` through `{a}` and reads it through `{b}`; "
            }
            (false, _) => "`{me}` writes `{t}` through `{a}` and writes it through `{b}`; ",
        };
        blame_with(b, [text, way_out], [self.name(writer), self.name(other)])
    }

    const fn may_be_disjoint(&self, one: u16, other: u16, kind: Kind) -> bool {
        let mut left = self.all;
        while let [a, more @ ..] = left {
            let mut right = if a.scope == one { self.all } else { &[] };
            while let [b, more @ ..] = right {
                if b.scope == other && may_be_same(a, b) && contradict(a, b) && separates(a, kind) {
                    return true;
                }
                right = more;
            }
            left = more;
        }
        false
    }

    const fn idle_filter(&self) -> Option<Fault> {
        let (mut filter, mut rest) = (None, self.all);
        while let [r, more @ ..] = rest {
            if r.scope == OWN {
                if !matches!(r.grain(), Grain::Frame) {
                    return None;
                }
                if filter.is_none() && matches!(r.info, Some(info) if info.kind.is_on_entity()) {
                    filter = Some(r);
                }
            }
            rest = more;
        }
        match filter {
            Some(r) if !self.set.triggered => blame(
                r,
                "`{me}` filters on `{t}` but takes nothing from any entity; add a parameter such as `Entity`, or move the filter into a `Query`",
            ),
            _ => None,
        }
    }
}
