//! The one trait that every derive implements, and the kinds that say where a type lives.
//!
//! A hand-written impl cannot lie about anything that safety rests on: the kinds are sealed and
//! carry the `Send` and `Sync` bounds, and size and drop come from the type itself.

use std::any::Any;
use std::fmt::Debug;

use super::{Declaration, SharedKey};

/// A type that Mass can store. Every derive but `ProcessorGroup` implements it.
#[diagnostic::on_unimplemented(
    message = "`{Self}` lacks its Mass derive",
    label = "not a fragment, tag or subsystem",
    note = "add `#[derive(Fragment)]` to it, or `Tag`, `SharedFragment`, `ChunkFragment` or `Subsystem`"
)]
pub trait Element: Sized + 'static {
    #[doc(hidden)]
    type Kind: kind::KindOf<Self>;

    #[doc(hidden)]
    const DECLARATION: Declaration;

    #[cfg(feature = "serde")]
    #[doc(hidden)]
    const __WIRE: Option<crate::meta::Wire> = None;

    #[doc(hidden)]
    fn __field(&self, _index: usize) -> Option<(&dyn Any, Option<&dyn Debug>)> {
        None
    }

    #[doc(hidden)]
    fn __field_mut(&mut self, _index: usize) -> Option<&mut dyn Any> {
        None
    }

    #[doc(hidden)]
    fn __variant(&self) -> Option<&'static str> {
        None
    }

    #[doc(hidden)]
    fn __debug(&self) -> Option<&dyn Debug> {
        None
    }

    #[doc(hidden)]
    fn __default() -> Option<fn() -> Self> {
        None
    }

    #[cfg(feature = "serde")]
    #[doc(hidden)]
    fn __serialisers() -> crate::meta::SerialisersOf<Self> {
        crate::meta::SerialisersOf::NOTHING
    }

    #[doc(hidden)]
    fn __clone() -> Option<fn(&Self) -> Self> {
        None
    }
}

macro_rules! element_traits {
    ($($(#[$doc:meta])* $name:ident: ($($bound:tt)*), $message:literal, $note:literal;)*) => {$(
        $(#[$doc])*
        #[diagnostic::on_unimplemented(message = $message, note = $note)]
        pub trait $name: $($bound)* {}

        #[diagnostic::do_not_recommend]
        impl<T: $($bound)*> $name for T {}
    )*};
}

element_traits! {
    /// Data with one value per entity. Comes from `#[derive(Fragment)]`.
    Fragment: (Element<Kind = kind::Fragment> + Send + Sync),
        "`{Self}` is not a fragment", "add `#[derive(Fragment)]` to it";
    /// A marker without data. Comes from `#[derive(Tag)]`.
    Tag: (Element<Kind = kind::Tag> + Send + Sync),
        "`{Self}` is not a tag", "add `#[derive(Tag)]` to it";
    /// Data stored once per distinct value. Comes from `#[derive(SharedFragment)]`.
    SharedFragment: (Element<Kind: kind::SharedKind> + SharedKey + Send + Sync),
        "`{Self}` is not a shared fragment", "add `#[derive(SharedFragment)]` to it";
    /// Data stored once per chunk. Comes from `#[derive(ChunkFragment)]`.
    ChunkFragment: (Element<Kind = kind::Chunk> + Default + Send + Sync),
        "`{Self}` is not a chunk fragment", "add `#[derive(ChunkFragment)]` to it";
    /// A type that an entity can have: a fragment, a tag, a shared fragment or a chunk fragment.
    EntityElement: (Element<Kind: kind::OnEntity> + Send + Sync),
        "an entity cannot have `{Self}`",
        "add `#[derive(Fragment)]` to it, or `Tag`, `SharedFragment` or `ChunkFragment`";
    /// Data stored once per world. Comes from `#[derive(Subsystem)]`.
    Subsystem: (Element<Kind: kind::SubsystemKind>),
        "`{Self}` is not a subsystem", "add `#[derive(Subsystem)]` to it";
    /// A message to an entity. Comes from `#[derive(Signal)]`.
    Signal: (Element<Kind = kind::Signal> + Send + Sync),
        "`{Self}` is not a signal", "add `#[derive(Signal)]` to it";
}

/// The only field that a tag may have, which a generic one needs.
#[diagnostic::on_unimplemented(
    message = "a tag cannot have a field",
    label = "a tag stores nothing",
    note = "remove the field, or use `#[derive(Fragment)]` to keep data on each entity; a generic tag may have `PhantomData`"
)]
pub trait TagField {}

#[diagnostic::do_not_recommend]
impl<T: ?Sized> TagField for std::marker::PhantomData<T> {}

#[allow(missing_docs)]
pub const fn tag_field<F: TagField>() {}

/// The kinds as types, so that trait bounds can tell them apart.
#[allow(missing_docs)]
pub mod kind {
    use crate::meta::{KeyWriter, Kind, SharedKey, ThreadSafety};

    mod seal {
        pub trait Sealed {}
    }

    pub trait KindOf<T>: seal::Sealed {
        const KIND: Kind;
        const WRITE_KEY: Option<fn(&T, &mut KeyWriter)> = None;
        const START: Option<fn() -> T> = None;
    }

    /// As `KindOf`. Behind the blanket impl, an error does not quote the table of kinds.
    pub trait Admits<T>: seal::Sealed {
        const KIND: Kind;
        const WRITE_KEY: Option<fn(&T, &mut KeyWriter)> = None;
        const START: Option<fn() -> T> = None;
    }

    impl<T, K: Admits<T>> KindOf<T> for K {
        const KIND: Kind = K::KIND;
        const WRITE_KEY: Option<fn(&T, &mut KeyWriter)> = K::WRITE_KEY;
        const START: Option<fn() -> T> = K::START;
    }

    #[diagnostic::on_unimplemented(
        message = "`{Self}` is not `Send + Sync`, so processors on several threads cannot use it",
        label = "must be `Send + Sync`",
        note = "use `Arc` for `Rc`, and a `Mutex` or an atomic for a `Cell` or `RefCell`; or keep the data in a `#[mass(game_thread)]` subsystem"
    )]
    pub trait ThreadSafe {}
    #[diagnostic::do_not_recommend]
    impl<T: Send + Sync> ThreadSafe for T {}

    #[diagnostic::on_unimplemented(
        message = "`{Self}` is declared `thread_safe_read`, but it is not `Send + Sync`",
        label = "must be `Send + Sync`",
        note = "remove `thread_safe_read`, or use a `Mutex` or an atomic for a `Cell` or `RefCell`, and `Arc` for `Rc`"
    )]
    pub trait ThreadSafeRead {}
    #[diagnostic::do_not_recommend]
    impl<T: Send + Sync> ThreadSafeRead for T {}

    #[diagnostic::on_unimplemented(
        message = "the subsystem `{Self}` is not `Send`",
        label = "cannot move between threads",
        note = "add `#[mass(game_thread)]` to keep it on the thread that inserts it"
    )]
    pub trait Movable {}
    #[diagnostic::do_not_recommend]
    impl<T: Send> Movable for T {}

    #[diagnostic::on_unimplemented(
        message = "the chunk fragment `{Self}` has no `Default`",
        label = "each new chunk starts from the default",
        note = "add `#[derive(Default)]` to it"
    )]
    pub trait Startable {
        fn start() -> Self;
    }
    #[diagnostic::do_not_recommend]
    impl<T: Default> Startable for T {
        fn start() -> Self {
            T::default()
        }
    }

    macro_rules! kinds {
        ($($name:ident($($bound:tt)*) = $kind:expr, { $($item:item)* })*) => {$(
            pub enum $name {}
            impl seal::Sealed for $name {}
            impl<T: $($bound)*> Admits<T> for $name {
                const KIND: Kind = $kind;
                $($item)*
            }
        )*};
    }

    kinds! {
        Fragment(ThreadSafe) = Kind::Fragment, {}
        Tag(ThreadSafe) = Kind::Tag, {}
        Shared(ThreadSafe + SharedKey) = Kind::SharedFragment, {
            const WRITE_KEY: Option<fn(&T, &mut KeyWriter)> = Some(T::write_key);
        }
        ConstShared(ThreadSafe + SharedKey) = Kind::ConstSharedFragment, {
            const WRITE_KEY: Option<fn(&T, &mut KeyWriter)> = Some(T::write_key);
        }
        Chunk(ThreadSafe + Startable) = Kind::ChunkFragment, {
            const START: Option<fn() -> T> = Some(T::start);
        }
        Signal(ThreadSafe) = Kind::Signal, {}
        Subsystem(Movable) = Kind::Subsystem(ThreadSafety::Exclusive), {}
        ReadSubsystem(ThreadSafeRead) = Kind::Subsystem(ThreadSafety::Read), {}
        WriteSubsystem(ThreadSafeRead) = Kind::Subsystem(ThreadSafety::ReadWrite), {}
        GameThreadSubsystem(Sized) = Kind::Subsystem(ThreadSafety::GameThread), {}
    }

    macro_rules! families {
        ($($name:ident $(: $($implied:ident),+)? = $($kind:ident)|+, $message:literal, $note:literal;)*) => {$(
            #[diagnostic::on_unimplemented(message = $message, note = $note)]
            pub trait $name: seal::Sealed $($(+ $implied)+)? {}
            $(
                #[diagnostic::do_not_recommend]
                impl $name for $kind {}
            )+
        )*};
    }

    families! {
        SharedKind: OnEntity, Readable, PerChunk = Shared | ConstShared,
            "this type is not a shared fragment", "add `#[derive(SharedFragment)]` to it";
        SubsystemKind = Subsystem | ReadSubsystem | WriteSubsystem | GameThreadSubsystem,
            "this type is not a subsystem", "add `#[derive(Subsystem)]` to it";
        OnEntity = Fragment | Tag | Shared | ConstShared | Chunk,
            "an entity cannot have a subsystem or a signal",
            "use `insert_subsystem` or `signal`, or derive `Fragment` instead";
        Readable = Fragment | Shared | ConstShared | Chunk,
            "this type has no value on an entity",
            "test for a tag with `has`, `Has<T>` or `With<T>`; reach a subsystem with `subsystem`";
        Writable = Fragment | Shared | Chunk,
            "this type has no value that an entity can change",
            "a tag has no data, and a `#[mass(const)]` shared fragment is replaced with `insert`";
        PerChunk = Shared | ConstShared | Chunk,
            "only a shared or chunk fragment has one value for a whole chunk",
            "test a fragment inside the loop instead";
        OwnedByRow = Fragment | Tag | ConstShared,
            "several entities have the same value of this type, so it cannot be borrowed mutably for each",
            "use `for_each`, which lends it for one call";
        OwnedByChunk = Fragment | Tag | ConstShared | Chunk,
            "several chunks have the same value of this type, so threads cannot write it",
            "use `for_each`";
    }
}
