//! A type's description as data.

use std::alloc::Layout;
use std::any::{Any, TypeId, type_name};
use std::fmt::{self, Debug};
use std::marker::PhantomData;

use super::erased::{DropFn, Erased, Operations, drop_fn};
use super::kind::KindOf;
use super::{Cosmetic, Element};
use crate::Error;

/// Where the values of a type live.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Kind {
    /// One value per entity.
    Fragment,
    /// No value.
    Tag,
    /// One mutable value for all entities with equal keys.
    SharedFragment,
    /// One immutable value for all entities with equal keys.
    ConstSharedFragment,
    /// One value per chunk.
    ChunkFragment,
    /// One value per world.
    Subsystem(ThreadSafety),
    /// A message.
    Signal,
}

impl Kind {
    /// Whether this is a shared fragment, mutable or const.
    pub const fn is_shared(self) -> bool {
        matches!(self, Self::SharedFragment | Self::ConstSharedFragment)
    }

    /// Whether an entity can have a type of this kind.
    pub const fn is_on_entity(self) -> bool {
        !matches!(self, Self::Subsystem(_) | Self::Signal)
    }

    pub(crate) const fn noun(self) -> &'static str {
        match self {
            Self::Fragment => "fragment",
            Self::Tag => "tag",
            Self::SharedFragment => "shared fragment",
            Self::ConstSharedFragment => "const shared fragment",
            Self::ChunkFragment => "chunk fragment",
            Self::Subsystem(_) => "subsystem",
            Self::Signal => "signal",
        }
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.noun())
    }
}

/// Which threads may use a subsystem, and how many at once.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ThreadSafety {
    /// One processor at a time, on any thread.
    Exclusive,
    /// `thread_safe_read`: many readers at once.
    Read,
    /// `thread_safe_write`: also many `Concurrent` writers at once.
    ReadWrite,
    /// `game_thread`: only the thread that inserted it.
    GameThread,
}

/// One field of a derived type.
#[derive(Clone, Copy, Debug)]
pub struct FieldInfo {
    name: &'static str,
    variant: Option<&'static str>,
    type_name: fn() -> &'static str,
    size: usize,
    offset: Option<usize>,
    opaque: bool,
}

impl FieldInfo {
    #[doc(hidden)]
    pub const fn __new<F>(
        name: &'static str,
        variant: Option<&'static str>,
        offset: Option<usize>,
        opaque: bool,
    ) -> Self {
        Self { name, variant, type_name: type_name::<F>, size: size_of::<F>(), offset, opaque }
    }

    /// The field's name, or its position in a tuple struct or variant.
    pub const fn name(&self) -> &'static str {
        self.name
    }

    /// In an enum, the variant that has the field.
    pub const fn variant(&self) -> Option<&'static str> {
        self.variant
    }

    /// The field's type, with its path.
    pub fn type_name(&self) -> &'static str {
        (self.type_name)()
    }

    /// The field's size in bytes.
    pub const fn size(&self) -> usize {
        self.size
    }

    /// The field's offset in bytes; `None` in an enum.
    pub const fn offset(&self) -> Option<usize> {
        self.offset
    }

    /// Whether it or its type is marked `#[mass(opaque)]`, so that reflection does not lend it.
    pub const fn is_opaque(&self) -> bool {
        self.opaque
    }
}

/// What a derive says about its type's place in snapshots.
#[derive(Clone, Copy)]
#[allow(missing_docs)]
pub struct Saving {
    pub name: Option<&'static str>,
    pub aliases: &'static [&'static str],
    pub transient: bool,
    /// For a subsystem, whether it is saved at all.
    pub opted_in: bool,
}

/// The world that a type's set-up runs on, which only Mass can open. A user's hook must not get
/// `&mut World`, since it could replace the world while the caller holds ids of it.
pub struct SetUp<'w>(pub(crate) &'w mut dyn Any);

/// What a derive says about its type. Safety never rests on any of it.
#[derive(Clone, Copy)]
#[allow(missing_docs)]
pub struct Declaration {
    pub name: &'static str,
    /// A hash of where the type is defined, which stands in for `TypeId` at compile time.
    pub site: u64,
    pub generic: bool,
    pub fields: &'static [FieldInfo],
    /// The names of the contexts that the type is limited to, if any.
    pub contexts: &'static [&'static str],
    /// Whether it has a primary index, so that the order of its writers decides who holds a key.
    pub has_primary: bool,
    pub toggle: bool,
    pub tracked: bool,
    pub cosmetic: Option<Cosmetic>,
    pub saving: Saving,
    /// Runs when a world registers the type.
    pub set_up: Option<fn(&mut SetUp<'_>)>,
}

#[allow(missing_docs)]
impl Declaration {
    /// `site` is the module path, name, line and column.
    pub const fn new(name: &'static str, site: &'static str) -> Self {
        let (bytes, mut at) = (site.as_bytes(), 0);
        let mut hash = 0xcbf2_9ce4_8422_2325_u64;
        while at < bytes.len() {
            hash = (hash ^ bytes[at] as u64).wrapping_mul(0x100_0000_01b3);
            at += 1;
        }
        Self {
            name,
            site: hash,
            generic: false,
            fields: &[],
            contexts: &[],
            has_primary: false,
            toggle: false,
            tracked: false,
            cosmetic: None,
            saving: Saving { name: None, aliases: &[], transient: false, opted_in: false },
            set_up: None,
        }
    }
}

/// The description of a derived type: name, kind, size, alignment, drop and fields.
///
/// ```
/// use mass::{Fragment, TypeInfo};
///
/// #[derive(Fragment)]
/// struct Position { x: f32, y: f32 }
///
/// let info = TypeInfo::of::<Position>();
/// assert_eq!((info.name().as_str(), info.size()), ("Position", 8));
/// assert_eq!(info.fields()[1].name(), "y");
/// ```
pub struct TypeInfo {
    pub(crate) id: TypeId,
    pub(crate) kind: Kind,
    pub(crate) layout: Layout,
    pub(crate) declaration: Declaration,
    pub(crate) drop: Option<DropFn>,
    path: fn() -> &'static str,
    pub(crate) erased: &'static dyn Erased,
    #[cfg(feature = "serde")]
    pub(crate) wire: Option<super::Wire>,
}

struct Of<T>(PhantomData<fn() -> T>);

impl<T: Element> Of<T> {
    const INFO: &'static TypeInfo = &TypeInfo {
        id: TypeId::of::<T>(),
        kind: <T::Kind as KindOf<T>>::KIND,
        layout: Layout::new::<T>(),
        declaration: T::DECLARATION,
        drop: drop_fn::<T>(),
        path: type_name::<T>,
        erased: &Operations::<T>(PhantomData),
        #[cfg(feature = "serde")]
        wire: T::__WIRE,
    };
}

impl TypeInfo {
    /// The description of `T`.
    #[inline(always)]
    pub const fn of<T: Element>() -> &'static Self {
        Of::<T>::INFO
    }

    /// The name without module paths, such as `Wrapper<Position>`.
    pub fn name(&self) -> String {
        short_name(self.path())
    }

    /// The name with module paths.
    pub fn path(&self) -> &'static str {
        (self.path)()
    }

    /// The type's [`TypeId`].
    pub const fn id(&self) -> TypeId {
        self.id
    }

    /// Where its values live.
    pub const fn kind(&self) -> Kind {
        self.kind
    }

    /// The size of a value in bytes.
    pub const fn size(&self) -> usize {
        self.layout.size()
    }

    /// The alignment of a value in bytes.
    pub const fn align(&self) -> usize {
        self.layout.align()
    }

    /// Whether dropping a value runs code.
    pub const fn needs_drop(&self) -> bool {
        self.drop.is_some()
    }

    /// The fields in the order declared; for an enum, those of every variant.
    pub const fn fields(&self) -> &'static [FieldInfo] {
        self.declaration.fields
    }

    /// Whether it is a tag that is a bit for each entity, and no part of an archetype: one with
    /// `#[mass(toggle)]`, or a cosmetic one.
    #[inline(always)]
    pub const fn is_toggle(&self) -> bool {
        matches!(self.kind, Kind::Tag) && (self.declaration.toggle || self.is_cosmetic())
    }

    /// Whether it is a fragment with `#[mass(tracked)]`.
    #[inline(always)]
    pub const fn is_tracked(&self) -> bool {
        matches!(self.kind, Kind::Fragment) && self.declaration.tracked
    }

    /// Whether it is cosmetic, and so no part of a checksum.
    #[inline(always)]
    pub const fn is_cosmetic(&self) -> bool {
        self.declaration.cosmetic.is_some()
    }

    /// Whether its values are compared, on every entity, before and after a processor writes some.
    pub(crate) const fn is_compared(&self) -> bool {
        self.declaration.has_primary || self.is_tracked()
    }

    /// The error for a type without a trait that the derive looks for.
    fn lacks(&self, what: &str) -> Error {
        let bounds = if self.declaration.generic {
            format!(", and bound its parameters by `{what}`")
        } else {
            String::new()
        };
        Error::Unsuitable {
            name: self.name(),
            reason: format!("has no `{what}`; add `#[derive({what})]` to it{bounds}"),
        }
    }

    /// Fails unless an entity can have the type.
    pub(crate) fn check_on_entity(&self) -> Result<(), Error> {
        if self.kind.is_on_entity() {
            return Ok(());
        }
        let reason = format!("is a {}, which no entity can have", self.kind);
        Err(Error::Unsuitable { name: self.name(), reason })
    }

    pub(crate) fn check_clone(&self) -> Result<(), Error> {
        if self.erased.has_clone() { Ok(()) } else { Err(self.lacks("Clone")) }
    }

    pub(crate) fn check_default(&self) -> Result<(), Error> {
        if self.erased.has_default() { Ok(()) } else { Err(self.lacks("Default")) }
    }
}

impl PartialEq for TypeInfo {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
    }
}

impl Eq for TypeInfo {}

impl Debug for TypeInfo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.kind, self.name())
    }
}

/// Strips the module paths from a type's name, in its generic arguments too.
pub(crate) fn short_name(path: &str) -> String {
    let mut name = String::with_capacity(path.len());
    let mut segments = path.split("::").peekable();
    while let Some(segment) = segments.next() {
        name.push_str(match segments.peek() {
            Some(_) => {
                segment.trim_end_matches(|c: char| c.is_alphanumeric() || "_{}#".contains(c))
            }
            None => segment,
        });
    }
    name
}

#[cfg(test)]
mod tests {
    #[test]
    fn short_names_lose_every_module_path() {
        let name = super::short_name("a::main::{{closure}}::W<b::X, (c::é::Y, [u8; 3])>");
        assert_eq!(name, "W<X, (Y, [u8; 3])>");
    }
}
