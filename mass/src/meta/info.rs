//! A type's description as data, with the erased operations that storage needs.

use std::alloc::Layout;
use std::any::{Any, TypeId, type_name};
use std::fmt::{self, Debug};
use std::marker::PhantomData;

use super::kind::KindOf;
use super::{Element, KeyWriter};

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
}

impl FieldInfo {
    #[doc(hidden)]
    pub const fn __new<F>(
        name: &'static str,
        variant: Option<&'static str>,
        offset: Option<usize>,
    ) -> Self {
        Self { name, variant, type_name: type_name::<F>, size: size_of::<F>(), offset }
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
    pub saving: Saving,
    /// Runs when a world first meets the type.
    pub set_up: Option<fn(&mut crate::world::SetUp<'_>)>,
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
    pub(crate) drop: Option<unsafe fn(*mut u8)>,
    path: fn() -> &'static str,
    pub(crate) erased: &'static dyn Erased,
    #[cfg(feature = "serde")]
    pub(crate) wire: Option<crate::snapshot::Wire>,
}

struct Of<T>(PhantomData<fn() -> T>);

impl<T: Element> Of<T> {
    const INFO: &'static TypeInfo = &TypeInfo {
        id: TypeId::of::<T>(),
        kind: <T::Kind as KindOf<T>>::KIND,
        layout: Layout::new::<T>(),
        declaration: T::DECLARATION,
        drop: TypeInfo::dropper::<T>(),
        path: type_name::<T>,
        erased: &Of::<T>(PhantomData),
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

    /// The error for a type without a trait that the derive looks for.
    pub(crate) fn lacks(&self, what: &str) -> crate::Error {
        let bounds = if self.declaration.generic {
            format!(", and bound its parameters by `{what}`")
        } else {
            String::new()
        };
        crate::Error::Unsuitable {
            name: self.name(),
            reason: format!("has no `{what}`; add `#[derive({what})]` to it{bounds}"),
        }
    }

    /// The function that drops a `T` in place, if there is anything to do.
    pub(crate) const fn dropper<T>() -> Option<unsafe fn(*mut u8)> {
        unsafe fn drop_value<T>(value: *mut u8) {
            // SAFETY: callers pass a valid `T` that they own and never use again.
            unsafe { value.cast::<T>().drop_in_place() }
        }
        if std::mem::needs_drop::<T>() { Some(drop_value::<T>) } else { None }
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

/// Operations on a value of the described type. Every `value` points to a valid one, borrowed as
/// the result is, and every `out` to aligned room for one.
pub(crate) trait Erased: Sync {
    unsafe fn write_key(&self, value: *const u8, key: &mut KeyWriter);
    #[cfg(feature = "serde")]
    fn serialisers(&self) -> crate::snapshot::Serialisers;
    /// Moves the value into a box.
    #[cfg(feature = "serde")]
    unsafe fn boxed(&self, value: *const u8) -> Box<dyn Any>;
    fn has_default(&self) -> bool;
    /// Panics unless [`has_default`](Self::has_default).
    unsafe fn write_default(&self, out: *mut u8);
    fn has_clone(&self) -> bool;
    /// Panics unless [`has_clone`](Self::has_clone).
    unsafe fn write_clone(&self, value: *const u8, out: *mut u8);
    /// Writes `count` clones of the `original`, or without one defaults. After a panic none is left.
    unsafe fn write_many(&self, original: Option<*const u8>, out: *mut u8, count: usize);
    unsafe fn variant(&self, value: *const u8) -> Option<&'static str>;
    unsafe fn debug<'a>(&self, value: *const u8) -> Option<&'a dyn Debug>;
    unsafe fn field<'a>(&self, value: *const u8, index: usize) -> Option<Field<'a>>;
    unsafe fn field_mut<'a>(&self, value: *mut u8, index: usize) -> Option<&'a mut dyn Any>;
}

/// Drops the first values of a column that a panic has left unfinished.
struct Written<T> {
    start: *mut T,
    count: usize,
}

impl<T> Drop for Written<T> {
    fn drop(&mut self) {
        // SAFETY: that many have been written, and nobody else knows of them.
        unsafe { std::ptr::slice_from_raw_parts_mut(self.start, self.count).drop_in_place() }
    }
}

type Field<'a> = (&'a dyn Any, Option<&'a dyn Debug>);

impl<T: Element> Erased for Of<T> {
    unsafe fn write_key(&self, value: *const u8, key: &mut KeyWriter) {
        if let Some(write) = <T::Kind as KindOf<T>>::WRITE_KEY {
            // SAFETY: the trait's contract.
            write(unsafe { &*value.cast() }, key);
        }
    }

    #[cfg(feature = "serde")]
    fn serialisers(&self) -> crate::snapshot::Serialisers {
        T::__serialisers().erase()
    }

    #[cfg(feature = "serde")]
    unsafe fn boxed(&self, value: *const u8) -> Box<dyn Any> {
        let mut boxed = Box::<T>::new_uninit();
        // SAFETY: the trait's contract, and the caller gives the value up.
        unsafe {
            boxed.as_mut_ptr().copy_from_nonoverlapping(value.cast(), 1);
            boxed.assume_init()
        }
    }

    fn has_default(&self) -> bool {
        <T::Kind as KindOf<T>>::START.is_some() || T::__default().is_some()
    }

    unsafe fn write_default(&self, out: *mut u8) {
        let make = match <T::Kind as KindOf<T>>::START {
            Some(make) => make,
            None => T::__default().expect("the type has a default"),
        };
        // SAFETY: the trait's contract.
        unsafe { out.cast::<T>().write(make()) }
    }

    fn has_clone(&self) -> bool {
        T::__clone().is_some()
    }

    unsafe fn write_clone(&self, value: *const u8, out: *mut u8) {
        let clone = T::__clone().expect("the type can be cloned");
        // SAFETY: the trait's contract.
        unsafe { out.cast::<T>().write(clone(&*value.cast())) }
    }

    unsafe fn write_many(&self, original: Option<*const u8>, out: *mut u8, count: usize) {
        let mut written = Written { start: out.cast::<T>(), count: 0 };
        while written.count < count {
            // SAFETY: the trait's contract, for each of the places.
            unsafe {
                let place = written.start.add(written.count).cast();
                match original {
                    Some(original) => self.write_clone(original, place),
                    None => self.write_default(place),
                }
            }
            written.count += 1;
        }
        written.count = 0;
    }

    unsafe fn variant(&self, value: *const u8) -> Option<&'static str> {
        // SAFETY: the trait's contract.
        unsafe { &*value.cast::<T>() }.__variant()
    }

    unsafe fn debug<'a>(&self, value: *const u8) -> Option<&'a dyn Debug> {
        // SAFETY: the trait's contract.
        unsafe { &*value.cast::<T>() }.__debug()
    }

    unsafe fn field<'a>(&self, value: *const u8, index: usize) -> Option<Field<'a>> {
        // SAFETY: the trait's contract.
        unsafe { &*value.cast::<T>() }.__field(index)
    }

    unsafe fn field_mut<'a>(&self, value: *mut u8, index: usize) -> Option<&'a mut dyn Any> {
        // SAFETY: the trait's contract.
        unsafe { &mut *value.cast::<T>() }.__field_mut(index)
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
