//! What the macros say about a processor, an observer or a group, as constants.

use std::any::{TypeId, type_name};
use std::borrow::Cow;

use super::AnyCondition;
use super::signature::Kernel;
use crate::meta::{Barred, Cosmetic, short_name};
use crate::probing::Locals;
use crate::requirement::{Requirements, Setting, Verdict};
use crate::signal::Trigger;
use crate::storage::{Bundle, Part, parts_of};
use crate::{Error, NetMode, Phase};

/// A function with `#[processor]` or `#[observer]`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a processor or an observer",
    note = "add `#[processor]` or `#[observer(..)]` to a function, and name that function here"
)]
pub trait Addable: 'static {
    #[doc(hidden)]
    const __DEFINITION: &'static Definition;
}

/// A function with `#[processor]`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a processor",
    note = "add `#[processor]` to a function, and name that function here"
)]
pub trait Processor: Addable + Orderable {
    /// What it needs. The scheduler builds its graph from this.
    const REQUIREMENTS: Requirements = Self::__DEFINITION.requirements;
}

/// A function with `#[observer]`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an observer",
    note = "add `#[observer(add = T)]` or `#[observer(remove = T)]` to a function, and name that function here"
)]
pub trait Observer: Addable {
    /// What it needs.
    const REQUIREMENTS: Requirements = Self::__DEFINITION.requirements;
}

/// A name for several processors. Comes from `#[derive(ProcessorGroup)]`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a processor group",
    note = "add `#[derive(ProcessorGroup)]` to it"
)]
pub trait ProcessorGroup: Orderable {}

/// A processor or a group: what `before` and `after` can name.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is neither a processor nor a group, so nothing can be ordered against it",
    label = "not a processor or a group",
    note = "name a function with `#[processor]`, or a type with `#[derive(ProcessorGroup)]`"
)]
pub trait Orderable: 'static {
    /// For a group, its own place in the order.
    #[doc(hidden)]
    const __GROUP: Option<&'static Options> = None;
}

/// Names a processor or a group without evaluating its constants, which may name each other.
#[derive(Clone, Copy)]
pub struct Label {
    pub(crate) id: TypeId,
    pub(crate) path: fn() -> &'static str,
    pub(crate) group: fn() -> Option<&'static Options>,
}

#[allow(missing_docs)]
impl Label {
    pub const fn of<T: Orderable>() -> Self {
        Self { group: || T::__GROUP, ..Self::plain::<T>() }
    }

    pub const fn group<T: ProcessorGroup>() -> Self {
        Self::of::<T>()
    }

    pub const fn plain<T: 'static>() -> Self {
        Self { id: TypeId::of::<T>(), path: type_name::<T>, group: || None }
    }

    pub(crate) fn name(&self) -> String {
        short_name((self.path)())
    }
}

/// The types of a bundle.
#[derive(Clone, Copy)]
pub struct Types {
    pub(super) parts: fn() -> Vec<Part>,
    cosmetic: Option<Cosmetic>,
}

impl Types {
    const fn of<B: Bundle>() -> Self {
        Self { parts: parts_of::<B>, cosmetic: Part::cosmetic(B::__COSMETIC) }
    }
}

/// What makes an observer run.
#[derive(Clone, Copy)]
#[allow(missing_docs)]
pub enum Event {
    Add(Types),
    Remove(Types),
    Overwrite(Types),
    Spawn,
    Despawn,
}

#[allow(missing_docs)]
impl Event {
    pub const fn add<B: Bundle>() -> Self {
        Self::Add(Types::of::<B>())
    }

    pub const fn remove<B: Bundle>() -> Self {
        Self::Remove(Types::of::<B>())
    }

    pub const fn overwrite<B: Bundle>() -> Self {
        Self::Overwrite(Types::of::<B>())
    }

    const fn cosmetic_among(events: &[Self]) -> Option<Cosmetic> {
        match events {
            [] => None,
            [Self::Spawn | Self::Despawn, rest @ ..] => Self::cosmetic_among(rest),
            [Self::Add(types) | Self::Remove(types) | Self::Overwrite(types), rest @ ..] => {
                Cosmetic::among(&[types.cosmetic, Self::cosmetic_among(rest)])
            }
        }
    }
}

/// The options of an attribute.
#[derive(Clone, Copy)]
#[allow(missing_docs)]
pub struct Options {
    /// Stands for the path in its stable name.
    pub name: Option<&'static str>,
    pub phase: Phase,
    pub group: Option<Label>,
    pub before: &'static [Label],
    pub after: &'static [Label],
    pub after_flush: &'static [Label],
    pub parallel: bool,
    pub game_thread: bool,
    pub drop_missed: bool,
    /// Empty for all.
    pub modes: &'static [NetMode],
    pub run_if: Option<&'static dyn AnyCondition>,
    /// Empty unless it is an observer.
    pub events: &'static [Event],
    pub locals: Locals,
}

#[allow(missing_docs)]
impl Options {
    pub const DEFAULT: Self = Self {
        name: None,
        phase: Phase::PrePhysics,
        group: None,
        before: &[],
        after: &[],
        after_flush: &[],
        parallel: false,
        game_thread: false,
        drop_missed: false,
        modes: &[],
        run_if: None,
        events: &[],
        locals: crate::__saving!(locals),
    };

    pub(crate) fn runs_in(&self, mode: NetMode) -> bool {
        self.modes.is_empty() || self.modes.contains(&mode)
    }
}

/// A processor or an observer. Only [`Signature`](super::Signature) makes one, so its kernel fetches
/// exactly what its requirements declare.
pub struct Definition {
    pub(crate) label: Label,
    pub(crate) name: &'static str,
    pub(crate) requirements: Requirements,
    pub(crate) options: Options,
    pub(super) trigger: Option<Trigger>,
    pub(super) kernel: Kernel,
    /// Those inside parameter structs.
    #[cfg(feature = "serde")]
    pub(crate) locals: Locals,
}

#[allow(missing_docs)]
impl Definition {
    pub const fn verdict(&self) -> Verdict {
        self.requirements.verdict(self.setting(self.name))
    }

    /// What identifies it from one build of the program to the next: its `name` option with its
    /// generic arguments, or else its path.
    pub(crate) fn stable_name(&self) -> Cow<'static, str> {
        let path = (self.label.path)();
        let Some(name) = self.options.name else { return path.into() };
        // A function inside an `impl` has a `<` earlier in its path, so look for its own name.
        match path.split_once(&format!("{}<", self.name)).filter(|_| path.ends_with('>')) {
            Some((_, arguments)) => format!("{name}<{arguments}").into(),
            None => name.into(),
        }
    }

    /// What a snapshot calls it.
    #[cfg(feature = "serde")]
    pub(crate) fn saved_name(&self) -> String {
        short_name(&self.stable_name())
    }

    pub(crate) const fn is_observer(&self) -> bool {
        !self.options.events.is_empty()
    }

    pub(super) const fn setting(&self, name: &'static str) -> Setting {
        let on = match self.trigger {
            Some(trigger) => Some(trigger.info),
            None => None,
        };
        let (observes, barred) = (Event::cosmetic_among(self.options.events), Barred::Strict);
        Setting {
            name,
            parallel: self.options.parallel,
            observer: self.is_observer(),
            on,
            observes,
            barred,
        }
    }

    /// Holds it to the rule of cosmetic types for those too that only a lockstep simulation checks.
    pub(crate) fn check_lockstep(&self) -> Result<(), Error> {
        let setting = Setting { barred: Barred::All, ..self.setting((self.label.path)()) };
        self.requirements.checked(setting).map(drop)
    }
}

/// An entry in the list that `add_registered` reads.
pub struct Registration(pub &'static Definition);

inventory::collect!(Registration);
