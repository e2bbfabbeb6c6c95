//! Everything that can go wrong, as sentences with a way out.

use std::fmt;
use std::str::FromStr;

use crate::{Entity, Phase};

/// Any error that a processor or a command can return.
pub type BoxedError = Box<dyn std::error::Error + Send + Sync>;

/// A mistake that only shows at run time. Its text names what is at fault.
#[non_exhaustive]
#[allow(missing_docs, reason = "the fields are named for what they hold")]
pub enum Error {
    /// The entity was destroyed, or never existed.
    #[non_exhaustive]
    Dead { entity: Entity },
    /// The handle is reserved, and its entity is not built yet.
    #[non_exhaustive]
    Reserved { entity: Entity },
    /// Only a reserved handle can be built or released.
    #[non_exhaustive]
    NotReserved { entity: Entity },
    /// The handle comes from another context.
    #[non_exhaustive]
    ForeignEntity { entity: Entity, context: u8 },
    /// The handle of a shared value comes from another world.
    #[non_exhaustive]
    ForeignShared { name: String },
    /// A cursor, group or other cached thing was made for another world.
    #[non_exhaustive]
    WrongWorld { what: String },
    /// The type is limited to other contexts.
    #[non_exhaustive]
    WrongContext { name: String, allowed: &'static [&'static str], context: String },
    /// A bundle names one type twice.
    #[non_exhaustive]
    DuplicateInBundle { name: String },
    /// The parameters of a processor or the terms of a query do not go together.
    #[non_exhaustive]
    InvalidAccess { message: String },
    /// A processor needs a subsystem that the world does not have.
    #[non_exhaustive]
    MissingSubsystem { processor: String, subsystem: String },
    /// A game-thread subsystem belongs to another thread.
    #[non_exhaustive]
    WrongThread { subsystem: String },
    /// A processor, observer or plug-in was added twice.
    #[non_exhaustive]
    AddedTwice { name: String },
    /// The simulation has no such processor.
    #[non_exhaustive]
    NotAdded { name: String },
    /// The stated order runs in a circle.
    #[non_exhaustive]
    Cycle { chain: String },
    /// The stated order contradicts the phases.
    #[non_exhaustive]
    PhaseOrder { chain: String, first: (String, Phase), second: (String, Phase) },
    /// A frame was asked for a phase that it has run already.
    #[non_exhaustive]
    PhasePassed { phase: Phase },
    /// A time step or delay is negative, NaN or infinite.
    #[non_exhaustive]
    InvalidDuration { what: &'static str, seconds: f32 },
    /// A setting is out of range, or cannot be honoured.
    #[non_exhaustive]
    InvalidSetting { message: String },
    /// A processor or observer returned an error.
    #[non_exhaustive]
    Failed { processor: String, source: BoxedError },
    /// A run condition takes a subsystem that the world lacks.
    #[non_exhaustive]
    MissingForCondition { processor: String, subsystem: String },
    /// Observers kept triggering each other, or `exceeded` that many commands in one round.
    #[non_exhaustive]
    ObserverLoop { rounds: usize, observers: Vec<String>, exceeded: Option<usize> },
    /// Two entities have one primary key.
    #[non_exhaustive]
    DuplicateKey { index: String, key: String, holder: Option<Entity>, other: Option<Entity> },
    /// Two entities have one unique fragment.
    #[non_exhaustive]
    NotUnique { name: String, holder: Option<Entity>, other: Option<Entity> },
    /// A query that should match one entity matches none or several.
    #[non_exhaustive]
    NotSingle { query: String, count: usize },
    /// The entity does not match the query.
    #[non_exhaustive]
    NoMatch { query: String, entity: Entity },
    /// Mutable access to one entity was asked for twice at once.
    #[non_exhaustive]
    SameEntity { entity: Entity },
    /// The link would make an entity its own ancestor.
    #[non_exhaustive]
    RelationCycle { relation: String, source: Entity, target: Entity },
    /// No type, archetype or processor has this name, or several do.
    #[non_exhaustive]
    Name { message: String },
    /// A type lacks what the call needs of it, such as `Default` or `Clone`.
    #[non_exhaustive]
    Unsuitable { name: String, reason: String },
    /// A snapshot cannot be made, or cannot be loaded.
    #[non_exhaustive]
    Snapshot { message: String },
    /// A file cannot be read or written.
    #[non_exhaustive]
    File { verb: &'static str, path: std::path::PathBuf, source: std::io::Error },
    /// More than one fault, in the order that they arose. `omitted` counts those past the first 64.
    #[non_exhaustive]
    Several { errors: Vec<Error>, omitted: usize },
}

static_assertions::assert_impl_all!(Error: Send, Sync);

impl Error {
    /// For the calls that can only fail through a programmer's mistake.
    #[cold]
    #[track_caller]
    pub(crate) fn raise(self) -> ! {
        panic!("{self}")
    }
}

pub(crate) trait OrRaise<T> {
    fn or_raise(self) -> T;
}

impl<T> OrRaise<T> for Result<T, Error> {
    #[inline(always)]
    #[track_caller]
    fn or_raise(self) -> T {
        match self {
            Ok(value) => value,
            Err(error) => error.raise(),
        }
    }
}

fn who(entity: Option<Entity>) -> String {
    entity.map_or("a new entity".to_owned(), |entity| format!("entity {entity}"))
}

fn who_else(first: Option<Entity>, other: Option<Entity>) -> String {
    if first.or(other).is_none() { "another of its batch".to_owned() } else { who(other) }
}

fn quoted(names: &[impl AsRef<str>]) -> String {
    names.iter().map(|name| format!("`{}`", name.as_ref())).collect::<Vec<_>>().join(", ")
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Dead { entity } => {
                write!(f, "entity {entity} is not alive; check with `contains` first")
            }
            Self::Reserved { entity } => {
                write!(f, "entity {entity} is reserved but not built yet; call `build` first")
            }
            Self::NotReserved { entity } => write!(
                f,
                "entity {entity} is not reserved; get a handle from `reserve`, and build or release it once"
            ),
            Self::ForeignEntity { entity, context } => write!(
                f,
                "entity {entity} belongs to context {}, but this world is context {context}",
                entity.context()
            ),
            Self::ForeignShared { name } => write!(
                f,
                "this `Shared<{name}>` comes from another world; get one from this world's `share`"
            ),
            Self::WrongWorld { what } => {
                write!(f, "this {what} was made for another world; make a new one for this world")
            }
            Self::WrongContext { name, allowed, context } => write!(
                f,
                "`{name}` is limited to {}, and cannot be used in {context}; add that context to its `#[mass(context = ..)]`",
                quoted(allowed)
            ),
            Self::DuplicateInBundle { name } => write!(
                f,
                "the bundle names `{name}` twice; an entity has each type once, so leave one out"
            ),
            Self::InvalidAccess { message }
            | Self::InvalidSetting { message }
            | Self::Snapshot { message }
            | Self::Name { message } => f.write_str(message),
            Self::MissingSubsystem { processor, subsystem } => write!(
                f,
                "`{processor}` needs the subsystem `{subsystem}`; insert it with `insert_subsystem`; a processor of your own can also take an `Option`"
            ),
            Self::MissingForCondition { processor, subsystem } => write!(
                f,
                "the run condition of `{processor}` needs the subsystem `{subsystem}`; insert it with `insert_subsystem`"
            ),
            Self::WrongThread { subsystem } => write!(
                f,
                "the game-thread subsystem `{subsystem}` was inserted on another thread; run the world on that thread"
            ),
            Self::AddedTwice { name } => write!(
                f,
                "`{name}` was added twice; add it once, before any plug-in that requires it, and use `require` where it may be there already"
            ),
            Self::NotAdded { name } => {
                write!(f, "`{name}` is not a processor of this simulation; add it first")
            }
            Self::Cycle { chain } => {
                write!(f, "the stated order is a cycle: {chain}; remove one of these orders")
            }
            Self::PhaseOrder { chain, first, second } => write!(
                f,
                "`{}` is in {} and `{}` in the earlier {}, which contradicts the stated order: {chain}; change a phase or remove that order",
                first.0, first.1, second.0, second.1
            ),
            Self::PhasePassed { phase } => {
                write!(f, "this frame has already run {phase}; run the phases in order, each once")
            }
            Self::InvalidDuration { what, seconds } => write!(
                f,
                "{what} is {seconds}; it must be a finite number of seconds, zero or more"
            ),
            Self::Failed { processor, source } => write!(f, "`{processor}` failed: {source}"),
            Self::ObserverLoop { observers, exceeded: Some(limit), .. } => write!(
                f,
                "observers multiply their commands past the limit of {limit} in one round: {}; give one a condition that ends it sooner, or spread the work over frames",
                quoted(observers)
            ),
            Self::ObserverLoop { rounds, observers, .. } if observers.is_empty() => write!(
                f,
                "observers still flip toggles after {rounds} rounds; they trigger each other for ever, so give one that takes `Toggle` a condition that ends it",
            ),
            Self::ObserverLoop { rounds, observers, .. } => write!(
                f,
                "observers still issue commands after {rounds} rounds: {}; they trigger each other for ever, so give one a condition that ends it",
                quoted(observers)
            ),
            Self::DuplicateKey { index, key, holder, other } => write!(
                f,
                "the primary key {key} of `{index}` is held by {}, so {} cannot have it too; choose another key, or use `#[mass(index)]`",
                who(*holder),
                who_else(*holder, *other)
            ),
            Self::NotUnique { name, holder, other } => write!(
                f,
                "the unique fragment `{name}` is held by {}, so {} cannot have it too; use `set_unique` to replace it",
                who(*holder),
                who_else(*holder, *other)
            ),
            Self::NotSingle { query, count } => write!(
                f,
                "the query `{query}` should match exactly one entity, but matches {count}"
            ),
            Self::NoMatch { query, entity } => {
                write!(f, "entity {entity} does not match the query `{query}`")
            }
            Self::SameEntity { entity } => {
                write!(f, "entity {entity} is named twice, and cannot be borrowed mutably twice")
            }
            Self::RelationCycle { relation, source, target } => write!(
                f,
                "linking entity {source} to entity {target} by `{relation}` would make a cycle; unlink one of them first"
            ),
            Self::Unsuitable { name, reason } => write!(f, "`{name}` {reason}"),
            Self::File { verb, path, source } => {
                write!(f, "cannot {verb} {}: {source}", path.display())
            }
            Self::Several { errors, omitted } => {
                write!(f, "{} faults:", errors.len() + omitted)?;
                errors.iter().try_for_each(|error| write!(f, "\n- {error}"))?;
                if *omitted > 0 {
                    write!(f, "\n- and {omitted} more")?;
                }
                Ok(())
            }
        }
    }
}

/// The same text, since that is what `unwrap` and a `main` that fails print.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        match self {
            Self::Failed { source, .. } => Some(&**source),
            Self::File { source, .. } => Some(source),
            _ => None,
        }
    }
}

/// Reads what `Display` writes.
impl FromStr for Entity {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let read = || {
            let (slot, context) = text.split_once('@').unwrap_or((text, "0"));
            let (index, serial) = slot.split_once('v')?;
            let serial = serial.parse().ok().filter(|it| (1..=Self::MAX_SERIAL).contains(it))?;
            Some(Self::new(index.parse().ok()?, context.parse().ok()?, serial))
        };
        read().ok_or_else(|| Error::Name {
            message: format!("{text:?} is not a handle; write its index and serial, as in `12v1`"),
        })
    }
}

/// Faults that wait to be returned. A world that nobody asks keeps a bounded number.
#[derive(Default)]
pub(crate) struct Faults {
    errors: Vec<Error>,
    omitted: usize,
}

impl Faults {
    const KEPT: usize = 64;

    pub fn push(&mut self, error: Error) {
        if self.errors.len() < Self::KEPT {
            self.errors.push(error);
        } else {
            self.omitted += 1;
        }
    }

    /// Moves the faults of `later` behind these.
    #[inline]
    pub fn append(&mut self, later: &mut Self) {
        if !later.errors.is_empty() {
            later.errors.drain(..).for_each(|error| self.push(error));
            self.omitted += std::mem::take(&mut later.omitted);
        }
    }

    #[inline]
    pub fn take(&mut self) -> Result<(), Error> {
        match self.errors.len() {
            0 => Ok(()),
            1 => Err(self.errors.remove(0)),
            _ => {
                let Self { errors, omitted } = std::mem::take(self);
                Err(Error::Several { errors, omitted })
            }
        }
    }
}
