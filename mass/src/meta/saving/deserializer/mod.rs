//! One deserializer in front of both snapshot formats. So a saved type's `Deserialize` is compiled
//! once, and a format's parser is compiled here and not again for every type.
//!
//! A request travels to the format as a [`Hint`], and what the format finds comes back as a
//! [`Token`]. A type's visitor gets the calls that it would get from the format itself, from inside
//! the format's own method, so errors keep their text and their position.

mod error;
mod format;
mod ignored;
pub(super) mod layout;
mod reader;
#[cfg(test)]
mod tests;

use std::fmt;

pub(super) use error::Error;
pub(crate) use format::Seed;
pub(super) use ignored::finding_ignored;
pub(super) use reader::Reader;
pub(crate) use reader::Slot;

type Result<T> = std::result::Result<T, Error>;
type Names = &'static [&'static str];

/// Calls the macro with each method of `Deserializer`: its hint, the function in `reader` that
/// hands over the tokens which it can yield, and its arguments.
macro_rules! with_hints {
    ($then:ident) => {
        $then! {
            deserialize_any Any any();
            deserialize_bool Bool any();
            deserialize_i8 I8 any();
            deserialize_i16 I16 any();
            deserialize_i32 I32 any();
            deserialize_i64 I64 any();
            deserialize_i128 I128 wide();
            deserialize_u8 U8 any();
            deserialize_u16 U16 any();
            deserialize_u32 U32 any();
            deserialize_u64 U64 any();
            deserialize_u128 U128 wide();
            deserialize_f32 F32 any();
            deserialize_f64 F64 any();
            deserialize_char Char any();
            deserialize_str Str any();
            deserialize_string String any();
            deserialize_bytes Bytes any();
            deserialize_byte_buf ByteBuf any();
            deserialize_option Option option();
            deserialize_unit Unit any();
            deserialize_unit_struct UnitStruct any(name: &'static str);
            deserialize_newtype_struct NewtypeStruct newtype(name: &'static str);
            deserialize_seq Seq any();
            deserialize_tuple Tuple any(len: usize);
            deserialize_tuple_struct TupleStruct any(name: &'static str, len: usize);
            deserialize_map Map any();
            deserialize_struct Struct any(name: &'static str, fields: Names);
            deserialize_enum Enum variant(name: &'static str, variants: Names);
            deserialize_identifier Identifier any();
            deserialize_ignored_any IgnoredAny any();
        }
    };
}

use with_hints;

macro_rules! hints {
    ($($method:ident $hint:ident $dispatch:ident($($name:ident: $ty:ty),*);)*) => {
        /// The method of `Deserializer` that a type has called.
        enum Hint {
            $($hint($($ty),*),)*
        }
    };
}

with_hints!(hints);

/// The method of `Visitor` that a format has called. Both read from a slice, so they own no text.
enum Token<'a, 'de> {
    Bool(bool),
    I8(i8),
    I16(i16),
    I32(i32),
    I64(i64),
    I128(i128),
    U8(u8),
    U16(u16),
    U32(u32),
    U64(u64),
    U128(u128),
    F32(f32),
    F64(f64),
    Str(&'a str),
    BorrowedStr(&'de str),
    Bytes(&'a [u8]),
    BorrowedBytes(&'de [u8]),
    Unit,
    None,
    Some(Reader<'a, 'de>),
    Newtype(Reader<'a, 'de>),
    Seq(&'a mut dyn Elements<'de>),
    Map(&'a mut dyn Entries<'de>),
    Enum(&'a mut dyn Variant<'de>),
}

/// A `DeserializeSeed` that keeps its value.
pub(crate) trait ReadValue<'de> {
    fn read(&mut self, reader: Reader<'_, 'de>) -> Result<()>;
}

/// A `Visitor` that keeps its value.
trait Visit<'de> {
    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result;
    fn visit(&mut self, token: Token<'_, 'de>) -> Result<()>;
}

/// A `Deserializer`.
trait Format<'de> {
    fn read(&mut self, hint: Hint, visitor: &mut dyn Visit<'de>) -> Result<()>;
    fn is_human_readable(&self) -> bool;
}

/// A `SeqAccess`. At its end the seed is left unused.
trait Elements<'de> {
    fn next(&mut self, seed: &mut dyn ReadValue<'de>) -> Result<()>;
    fn remaining(&self) -> Option<usize>;
}

/// A `MapAccess`. At its end the key's seed is left unused.
trait Entries<'de> {
    fn key(&mut self, seed: &mut dyn ReadValue<'de>) -> Result<()>;
    fn value(&mut self, seed: &mut dyn ReadValue<'de>) -> Result<()>;
    fn remaining(&self) -> Option<usize>;
}

/// An `EnumAccess`, and once the name has been read, its `VariantAccess`.
trait Variant<'de> {
    fn name(&mut self, seed: &mut dyn ReadValue<'de>) -> Result<()>;
    fn unit(&mut self) -> Result<()>;
    fn newtype(&mut self, seed: &mut dyn ReadValue<'de>) -> Result<()>;
    fn tuple(&mut self, len: usize, visitor: &mut dyn Visit<'de>) -> Result<()>;
    fn fields(&mut self, fields: Names, visitor: &mut dyn Visit<'de>) -> Result<()>;
}
