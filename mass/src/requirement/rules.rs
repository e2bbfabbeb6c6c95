//! The rules that the parameters of one processor must obey.
//!
//! They run twice. `cargo check` evaluates them with the ids that the derives made up, and refuses
//! only what those prove. Building the processor evaluates them with `TypeId`s, and soundness rests
//! on that second run alone.

use super::{Access, Grain, OWN, Presence, Requirement, Requirements, Usage};
use crate::Error;
use crate::meta::{Kind, ThreadSafety, TypeInfo};

/// What the rules need to know of the processor besides its parameters.
#[derive(Clone, Copy)]
pub(crate) struct Setting {
    pub name: &'static str,
    pub parallel: bool,
    pub observer: bool,
    pub on: Option<&'static TypeInfo>,
}

/// A broken rule: the parameter to blame, and a sentence in pieces.
struct Fault {
    parameter: usize,
    pieces: [&'static str; 14],
}

const fn blame(who: &Requirement, said: &[&'static str]) -> Option<Fault> {
    let mut pieces = [""; 14];
    pieces.split_at_mut(said.len()).0.copy_from_slice(said);
    Some(Fault { parameter: who.parameter, pieces })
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
    if matches!(verdict.parameter, Some(blamed) if blamed == parameter)
        && let Ok(message) = std::str::from_utf8(verdict.text.split_at(verdict.len).0)
    {
        panic!("{}", message);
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
            let mut pieces = fault.pieces.as_slice();
            while let [piece, rest @ ..] = pieces {
                let free = verdict.text.split_at_mut(verdict.len).1;
                if piece.len() <= free.len() {
                    free.split_at_mut(piece.len()).0.copy_from_slice(piece.as_bytes());
                    verdict.len += piece.len();
                }
                pieces = rest;
            }
        }
        verdict
    }

    /// The list, once it is known to obey every rule.
    pub(crate) fn checked(&self, setting: Setting) -> Result<Vec<Requirement>, Error> {
        let all = self.resolve();
        // The rules tell signals apart by the ids that the derives made up.
        let received = |r: &Requirement| matches!(*r.source, Access::Received(info) if Some(info) != setting.on);
        let setting = Setting { on: setting.on.filter(|_| !all.iter().any(received)), ..setting };
        match (Rules { all: &all, set: self, setting }).first_fault() {
            None => Ok(all),
            Some(fault) => Err(Error::InvalidAccess {
                message: crate::meta::short_name(&fault.pieces.concat()),
            }),
        }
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
        self.idle_filter()
    }

    const fn name(&self, of: &Requirement) -> &'static str {
        if of.parameter < self.set.names.len() { self.set.names[of.parameter] } else { "_" }
    }

    const fn alone(&self, r: &Requirement) -> Option<Fault> {
        let (me, t) = (self.setting.name, r.subject.name);
        let Some(info) = r.info else {
            return match r.source {
                Access::World if self.setting.observer => blame(
                    r,
                    &[
                        "the observer `",
                        me,
                        "` cannot take `&mut World`, for it runs in the middle of a change; take `&mut Commands`, and use `commands.run(|world| ..)`",
                    ],
                ),
                Access::World if self.setting.on.is_some() => blame(
                    r,
                    &[
                        "`",
                        me,
                        "` runs once for each signalled entity, so it cannot take `&mut World`; take `&mut Commands` instead",
                    ],
                ),
                _ => None,
            };
        };
        match (*r.source, info.kind) {
            (Access::Uses(..), _) => None,
            (Access::Received(_), _) => match self.setting.on {
                Some(on) if on.declaration.site == info.declaration.site => None,
                _ => blame(
                    r,
                    &[
                        "`",
                        me,
                        "` takes `Received<",
                        t,
                        ">` but does not run on that signal; write `#[processor(on = ",
                        t,
                        ")]`, or take `Signals<",
                        t,
                        ">`",
                    ],
                ),
            },
            (_, Kind::Signal) => blame(
                r,
                &[
                    "`",
                    t,
                    "` is a signal; write `#[processor(on = ",
                    t,
                    ")]` and take `Received<",
                    t,
                    ">`",
                ],
            ),
            (
                Access::Data { usage: Usage::Concurrent, .. },
                Kind::Subsystem(ThreadSafety::ReadWrite),
            ) => None,
            (Access::Data { usage: Usage::Concurrent, .. }, _) => blame(
                r,
                &[
                    "`Concurrent<",
                    t,
                    ">` needs a subsystem that threads can write together; declare `",
                    t,
                    "` with `#[derive(Subsystem)]` and `#[mass(thread_safe_read, thread_safe_write)]`, or take `&mut ",
                    t,
                    "`",
                ],
            ),
            (Access::Data { .. }, Kind::Tag) => blame(
                r,
                &[
                    "`",
                    t,
                    "` is a tag, which has no data to read; use `With<",
                    t,
                    ">` to require it, or `Has<",
                    t,
                    ">` to test for it",
                ],
            ),
            (Access::Changed(_), Kind::Tag) => blame(
                r,
                &[
                    "`",
                    t,
                    "` is a tag, which has no data to change; use `With<",
                    t,
                    ">`, or `#[observer(add = ",
                    t,
                    ")]`",
                ],
            ),
            (Access::Data { usage: Usage::Write, .. }, Kind::ConstSharedFragment) => blame(
                r,
                &[
                    "`",
                    t,
                    "` is a const shared fragment and cannot be written; take `&",
                    t,
                    "`, or remove its `#[mass(const)]`",
                ],
            ),
            (Access::Data { .. }, Kind::Fragment) => None,
            (Access::Data { slice: true, .. }, kind) => blame(
                r,
                &[
                    "`",
                    t,
                    "` is a ",
                    kind.noun(),
                    ", with no value per entity to make a slice of; take `&",
                    t,
                    "`",
                ],
            ),
            (Access::Data { .. }, Kind::Subsystem(_)) if r.scope == OWN => None,
            (_, Kind::Subsystem(_)) => blame(
                r,
                &[
                    "`",
                    t,
                    "` is a subsystem, which no entity has, so it cannot be in a query or a filter; take `&",
                    t,
                    "` as a parameter of its own",
                ],
            ),
            _ => None,
        }
    }

    const fn in_parallel(&self, r: &Requirement) -> Option<Fault> {
        let (me, t) = (self.setting.name, r.subject.name);
        match *r.source {
            Access::World => blame(
                r,
                &[
                    "`",
                    me,
                    "` takes `&mut World`, which only one thread can hold; remove `parallel`",
                ],
            ),
            Access::State(state) if !state.shareable => blame(
                r,
                &[
                    "`",
                    me,
                    "` is `parallel`, so several threads would use the `",
                    state.name,
                    "` in `",
                    self.name(r),
                    "` at once; remove `parallel`, or run once per frame and call `par_for_each` inside",
                ],
            ),
            Access::Data { usage: Usage::Write, .. } if r.scope != OWN => blame(
                r,
                &[
                    "`",
                    me,
                    "` is `parallel`, so several threads would write `",
                    t,
                    "` through the query `",
                    self.name(r),
                    "`; read it as `&",
                    t,
                    "` and send changes as commands or signals, or remove `parallel`",
                ],
            ),
            Access::Data { info, usage, .. } => match (info.kind, usage) {
                (Kind::SharedFragment, Usage::Write) => blame(
                    r,
                    &[
                        "`",
                        me,
                        "` is `parallel`, so several threads would write one value of the shared fragment `",
                        t,
                        "`; take `&",
                        t,
                        "`, or remove `parallel`",
                    ],
                ),
                (Kind::Subsystem(ThreadSafety::GameThread), _) => blame(
                    r,
                    &[
                        "`",
                        me,
                        "` is `parallel`, but the subsystem `",
                        t,
                        "` is tied to the game thread; remove `parallel`",
                    ],
                ),
                (Kind::Subsystem(_), Usage::Write) => blame(
                    r,
                    &[
                        "`",
                        me,
                        "` is `parallel`, so several threads would write the subsystem `",
                        t,
                        "`; remove `parallel`, or declare it `#[mass(thread_safe_read, thread_safe_write)]` and take `Concurrent<",
                        t,
                        ">`",
                    ],
                ),
                (Kind::Subsystem(ThreadSafety::Exclusive), _) => blame(
                    r,
                    &[
                        "`",
                        me,
                        "` is `parallel`, but only one thread at a time may use the subsystem `",
                        t,
                        "`; add `#[mass(thread_safe_read)]` to it, or remove `parallel`",
                    ],
                ),
                _ => None,
            },
            _ => None,
        }
    }

    const fn pair(&self, a: &Requirement, b: &Requirement) -> Option<Fault> {
        let (me, first, second) = (self.setting.name, self.name(a), self.name(b));
        match (a.source, b.source) {
            (Access::Time | Access::State(_), _) | (_, Access::Time | Access::State(_)) => {
                return None;
            }
            (Access::World, _) | (_, Access::World) => {
                let other = if matches!(a.source, Access::World) { second } else { first };
                return blame(
                    b,
                    &[
                        "`",
                        me,
                        "` takes `&mut World`, which already reaches everything; remove `",
                        other,
                        "`, and go through the world instead",
                    ],
                );
            }
            (Access::Commands, Access::Commands) => {
                return blame(
                    b,
                    &["`", me, "` takes `&mut Commands` twice; remove `", second, "`"],
                );
            }
            _ => {}
        }
        if a.scope == b.scope {
            if is_same(a, b) && contradict(a, b) {
                return blame(
                    b,
                    &[
                        "`",
                        me,
                        "` both requires and excludes `",
                        a.subject.name,
                        "`, so nothing can match; remove `Without<",
                        a.subject.name,
                        ">` or what requires it",
                    ],
                );
            }
            let (this, that) = (a.source.shape(), b.source.shape());
            if this.rows && that.slices || this.slices && that.rows {
                let (single, slice) = if this.rows { (first, second) } else { (second, first) };
                return blame(
                    b,
                    &[
                        "`",
                        me,
                        "` mixes one entity's data in `",
                        single,
                        "` with a whole chunk's slice in `",
                        slice,
                        "`; take only references to run per entity, or only slices to run per chunk",
                    ],
                );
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
        let (me, t) = (self.setting.name, a.subject.name);
        let way_out = if matches!(kind, Kind::Signal) {
            return blame(b, &["`", me, "` receives `", t, "` twice; remove `", self.name(b), "`"]);
        } else if a.scope == b.scope {
            "keep only one `&mut`, which can read too"
        } else if !is_per_archetype(*kind) {
            "no filter keeps two uses of one shared value apart, so use it in only one of them"
        } else if self.may_be_disjoint(a.scope, b.scope) {
            return None;
        } else {
            "keep the two apart with `With<..>` on one and `Without<..>` on the other, or read a copy"
        };
        let verb = if matches!(other.usage, Usage::Read) { "reads" } else { "writes" };
        if a.parameter == b.parameter {
            return blame(
                b,
                &["`", me, "` writes `", t, "` and also ", verb, " it in one query; ", way_out],
            );
        }
        blame(
            b,
            &[
                "`",
                me,
                "` writes `",
                t,
                "` through `",
                self.name(writer),
                "` and ",
                verb,
                " it through `",
                self.name(other),
                "`; ",
                way_out,
            ],
        )
    }

    const fn may_be_disjoint(&self, one: u16, other: u16) -> bool {
        let mut left = self.all;
        while let [a, more @ ..] = left {
            let mut right = if a.scope == one { self.all } else { &[] };
            while let [b, more @ ..] = right {
                if b.scope == other && may_be_same(a, b) && contradict(a, b) {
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
                &[
                    "`",
                    self.setting.name,
                    "` filters on `",
                    r.subject.name,
                    "` but takes nothing from any entity; add a parameter such as `Entity`, or move the filter into a `Query`",
                ],
            ),
            _ => None,
        }
    }
}
