//! What each type of command is, and how its queue is applied.

use std::any::TypeId;
use std::marker::PhantomData;

use super::Addressee;
use crate::change::LARGE_BUNDLE_BYTES;
use crate::error::BoxedError;
use crate::meta::{AnyVec, TypeInfo, short_name};
use crate::storage::{ArchetypeId, Batch, Bundle, EditSpec, Edits, NewEntity};
use crate::{Entity, Error, World};

/// When in a flush a command is applied: the kinds run in this order.
///
/// The adds, removes, swaps, sets and links of one entity still take effect in the order recorded, and
/// [`Commands::barrier`](crate::Commands::barrier) keeps the order of everything.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum CommandKind {
    /// `spawn` and `build`.
    Create,
    /// `insert` and `insert_if_absent`.
    Add,
    /// `remove`.
    Remove,
    /// `swap_tags`.
    ChangeComposition,
    /// `set`, `set_unique`, and the commands on relations.
    Set,
    /// `despawn`.
    Destroy,
    /// Signals.
    Signal,
    /// `run`.
    Closure,
}

impl CommandKind {
    const ALL: [Self; 8] = [
        Self::Create,
        Self::Add,
        Self::Remove,
        Self::ChangeComposition,
        Self::Set,
        Self::Destroy,
        Self::Signal,
        Self::Closure,
    ];
}

/// A command of your own, all of whose values in a flush are applied in one call.
///
/// ```
/// use mass::prelude::*;
///
/// #[derive(Subsystem, Default)]
/// struct Treasury(u32);
///
/// struct Pay(u32);
///
/// impl BatchedCommand for Pay {
///     const KIND: CommandKind = CommandKind::Set;
///
///     fn apply(batch: impl ExactSizeIterator<Item = Self>, world: &mut World) -> Result<(), mass::BoxedError> {
///         let treasury = world.subsystem_mut::<Treasury>().ok_or("there is no treasury")?;
///         treasury.0 += batch.map(|pay| pay.0).sum::<u32>();
///         Ok(())
///     }
/// }
///
/// let mut world = World::new();
/// world.insert_subsystem(Treasury(0));
/// let mut commands = Commands::new();
/// commands.push(Pay(2));
/// commands.push(Pay(3));
/// world.apply(&mut commands)?;
/// assert_eq!(world.subsystem::<Treasury>().unwrap().0, 5);
/// # Ok::<(), mass::Error>(())
/// ```
pub trait BatchedCommand: Send + Sized + 'static {
    /// It runs after the built-in commands of this kind.
    const KIND: CommandKind;

    /// Applies the commands, which come in the order recorded.
    ///
    /// # Errors
    /// An error comes out of the flush, which goes on.
    fn apply(
        batch: impl ExactSizeIterator<Item = Self>,
        world: &mut World,
    ) -> Result<(), BoxedError>;
}

pub(super) type Closure = Box<dyn FnOnce(&mut World) + Send>;
type Fallible = Box<dyn FnOnce(&mut World) -> Result<(), Error> + Send>;

/// Applies a queue, whose payloads are of the type that its spec says.
type Apply = fn(&mut World, &[Entity], &mut AnyVec);

#[derive(Clone, Copy)]
pub(crate) enum Action {
    /// One target for each command, and one bundle unless that has no size and no drop.
    Edit(&'static EditSpec),
    BuiltIn(Apply),
    /// One addressee for each command.
    Signal(fn(&mut World, &[Addressee], &mut AnyVec)),
    /// Runs after the others of its kind.
    User(Apply),
}

/// A command that is applied by itself. Steps keep their order among each other, and among the edits of
/// the entities that they concern.
pub(crate) enum Step {
    Link {
        source: Entity,
        target: Option<Entity>,
        apply: fn(&mut World, Entity, Option<Entity>),
    },
    /// Concerns the holder of a unique fragment, and every edit that names that type.
    Unique {
        info: &'static TypeInfo,
        holder: fn(&World) -> Option<Entity>,
        apply: Fallible,
    },
}

pub(crate) struct Spec {
    pub key: TypeId,
    pub kind: CommandKind,
    pub action: Action,
    pub payloads: fn() -> AnyVec,
}

/// The specs of the commands whose payload is `T`, and which remove `R`.
pub(crate) struct Specs<T, R = ()>(PhantomData<(T, R)>);

impl<T: Send + 'static, R: 'static> Specs<T, R> {
    /// `Key` tells apart the commands that have the same two types.
    pub const fn spec<Key: 'static>(kind: CommandKind, action: Action) -> Spec {
        Spec { key: TypeId::of::<(Self, Key)>(), kind, action, payloads: AnyVec::new::<T> }
    }
}

impl<B: Bundle> Specs<B> {
    pub const SPAWN: &'static Spec =
        &Self::spec::<[(); 0]>(CommandKind::Create, Action::BuiltIn(spawn::<B>));
    pub const BUILD: &'static Spec =
        &Self::spec::<[(); 1]>(CommandKind::Create, Action::BuiltIn(build::<B>));
    pub const INSERT: &'static Spec =
        &Self::spec::<[(); 2]>(CommandKind::Add, Action::Edit(Edits::<B>::INSERT));
    pub const INSERT_IF_ABSENT: &'static Spec =
        &Self::spec::<[(); 3]>(CommandKind::Add, Action::Edit(Edits::<B>::INSERT_IF_ABSENT));
    pub const SET: &'static Spec =
        &Self::spec::<[(); 4]>(CommandKind::Set, Action::Edit(Edits::<B>::SET));
}

impl<R: Bundle> Specs<(), R> {
    pub const REMOVE: &'static Spec =
        &Self::spec::<[(); 5]>(CommandKind::Remove, Action::Edit(Edits::<(), R>::INSERT));
    /// `R` must be tags.
    pub const TAG: &'static Spec =
        &Self::spec::<[(); 6]>(CommandKind::Add, Action::Edit(Edits::<R>::SWAP));
}

impl<From: Bundle, To: Bundle> Specs<(), (From, To)> {
    /// `To` must be tags.
    pub const SWAP: &'static Spec = &Self::spec::<[(); 7]>(
        CommandKind::ChangeComposition,
        Action::Edit(Edits::<To, From>::SWAP),
    );
}

impl<C: BatchedCommand> Specs<C> {
    pub const BATCHED: &'static Spec = &Self::spec::<[(); 9]>(C::KIND, Action::User(batched::<C>));
}

impl Specs<Closure> {
    /// By kind.
    pub const CLOSURES: &'static [Spec; 8] = &[
        Self::closures::<0>(),
        Self::closures::<1>(),
        Self::closures::<2>(),
        Self::closures::<3>(),
        Self::closures::<4>(),
        Self::closures::<5>(),
        Self::closures::<6>(),
        Self::closures::<7>(),
    ];

    const fn closures<const KIND: usize>() -> Spec {
        Self::spec::<[Closure; KIND]>(CommandKind::ALL[KIND], Action::User(closures))
    }
}

fn spawn<B: Bundle>(world: &mut World, _: &[Entity], bundles: &mut AnyVec) {
    let edit = match world.edit_for(Edits::<B>::INSERT) {
        Ok(edit) => edit,
        Err(error) => return world.report(error),
    };
    world.spawn_many(ArchetypeId::EMPTY, edit.id(), None, &mut |new| {
        if size_of::<B>() > LARGE_BUNDLE_BYTES {
            let count = bundles.len();
            new.add_all(&mut Batch::many(edit, bundles), count);
        } else {
            new.add_typed(edit, &mut bundles.drain::<B>());
        }
    });
}

fn build<B: Bundle>(world: &mut World, targets: &[Entity], bundles: &mut AnyVec) {
    fn build_all(world: &mut World, spec: &EditSpec, targets: &[Entity], bundles: &mut AnyVec) {
        let mut batch = match world.edit_for(spec) {
            Ok(edit) => Batch::many(edit, bundles),
            Err(error) => return world.report(error),
        };
        world.spawn_many(ArchetypeId::EMPTY, batch.edit(), None, &mut |new| {
            for (nth, &entity) in targets.iter().enumerate() {
                new.add(&mut batch, NewEntity { nth, reserved: Some(entity), followers: 0 });
            }
        });
    }
    build_all(world, Edits::<B>::INSERT, targets, bundles);
}

fn batched<C: BatchedCommand>(world: &mut World, _: &[Entity], commands: &mut AnyVec) {
    if let Err(source) = C::apply(commands.drain::<C>(), world) {
        world.report(Error::Failed { processor: short_name(std::any::type_name::<C>()), source });
    }
}

fn closures(world: &mut World, _: &[Entity], closures: &mut AnyVec) {
    closures.drain::<Closure>().for_each(|closure| closure(world));
}
