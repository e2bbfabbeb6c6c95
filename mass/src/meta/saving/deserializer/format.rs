//! The side that faces a format. It is compiled once for each.

use std::fmt;

use serde::de::{
    self, DeserializeSeed, Deserializer, EnumAccess, Error as _, MapAccess, SeqAccess,
    VariantAccess, Visitor,
};

use super::{
    Elements, Entries, Error, Format, Hint, Names, ReadValue, Reader, Result, Token, Variant,
    Visit, ignored, with_hints,
};

/// Hands a format's deserializer to a type, as a [`Reader`].
pub(crate) struct Seed<'a, 'de>(pub &'a mut dyn ReadValue<'de>);

impl<'de> DeserializeSeed<'de> for Seed<'_, 'de> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, format: D) -> std::result::Result<(), D::Error> {
        self.0.read(Reader(&mut Some(format))).map_err(Error::into_format)
    }
}

macro_rules! forward_hints {
    ($($method:ident $hint:ident $dispatch:ident($($name:ident: $ty:ty),*);)*) => {
        fn read(&mut self, hint: Hint, visitor: &mut dyn Visit<'de>) -> Result<()> {
            let format = self.take().ok_or_else(Error::out_of_turn)?;
            let mut naming;
            let visitor: &mut dyn Visit<'de> = match hint {
                Hint::Identifier() => {
                    naming = Naming(visitor);
                    &mut naming
                }
                Hint::IgnoredAny() => {
                    ignored::note_ignored();
                    visitor
                }
                _ => visitor,
            };
            match hint {
                $(Hint::$hint($($name),*) => format.$method($($name,)* Relay(visitor)),)*
            }
            .map_err(Error::custom)
        }
    };
}

impl<'de, D: Deserializer<'de>> Format<'de> for Option<D> {
    with_hints!(forward_hints);

    fn is_human_readable(&self) -> bool {
        self.as_ref().is_some_and(D::is_human_readable)
    }
}

/// Notes the name of a field on its way to the type.
struct Naming<'a, 'de>(&'a mut dyn Visit<'de>);

impl<'de> Visit<'de> for Naming<'_, 'de> {
    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.expecting(f)
    }

    fn visit(&mut self, token: Token<'_, 'de>) -> Result<()> {
        if let Token::Str(name) | Token::BorrowedStr(name) = token {
            ignored::note_name(name);
        }
        self.0.visit(token)
    }
}

/// The only visitor that the formats see.
struct Relay<'a, 'de>(&'a mut dyn Visit<'de>);

impl<'de> Relay<'_, 'de> {
    fn pass<E: de::Error>(self, token: Token<'_, 'de>) -> std::result::Result<(), E> {
        self.0.visit(token).map_err(Error::into_format)
    }
}

macro_rules! relay {
    ($($method:ident $token:ident $(($value:ident: $ty:ty))?;)*) => {$(
        fn $method<E: de::Error>(self $(, $value: $ty)?) -> std::result::Result<(), E> {
            self.pass(Token::$token $(($value))?)
        }
    )*};
}

impl<'de> Visitor<'de> for Relay<'_, 'de> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.expecting(f)
    }

    relay! {
        visit_bool Bool(value: bool);
        visit_i8 I8(value: i8);
        visit_i16 I16(value: i16);
        visit_i32 I32(value: i32);
        visit_i64 I64(value: i64);
        visit_i128 I128(value: i128);
        visit_u8 U8(value: u8);
        visit_u16 U16(value: u16);
        visit_u32 U32(value: u32);
        visit_u64 U64(value: u64);
        visit_u128 U128(value: u128);
        visit_f32 F32(value: f32);
        visit_f64 F64(value: f64);
        visit_str Str(value: &str);
        visit_borrowed_str BorrowedStr(value: &'de str);
        visit_bytes Bytes(value: &[u8]);
        visit_borrowed_bytes BorrowedBytes(value: &'de [u8]);
        visit_unit Unit;
        visit_none None;
    }

    fn visit_some<D: Deserializer<'de>>(self, format: D) -> std::result::Result<(), D::Error> {
        self.pass(Token::Some(Reader(&mut Some(format))))
    }

    fn visit_newtype_struct<D: Deserializer<'de>>(
        self,
        format: D,
    ) -> std::result::Result<(), D::Error> {
        self.pass(Token::Newtype(Reader(&mut Some(format))))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut access: A) -> std::result::Result<(), A::Error> {
        self.pass(Token::Seq(&mut access))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut access: A) -> std::result::Result<(), A::Error> {
        self.pass(Token::Map(&mut access))
    }

    fn visit_enum<A: EnumAccess<'de>>(self, access: A) -> std::result::Result<(), A::Error> {
        self.pass(Token::Enum(&mut Enum { name: Some(access), content: None }))
    }
}

impl<'de, A: SeqAccess<'de>> Elements<'de> for A {
    fn next(&mut self, seed: &mut dyn ReadValue<'de>) -> Result<()> {
        self.next_element_seed(Seed(seed)).map(drop).map_err(Error::custom)
    }

    fn remaining(&self) -> Option<usize> {
        self.size_hint()
    }
}

impl<'de, A: MapAccess<'de>> Entries<'de> for A {
    fn key(&mut self, seed: &mut dyn ReadValue<'de>) -> Result<()> {
        self.next_key_seed(Seed(seed)).map(drop).map_err(Error::custom)
    }

    fn value(&mut self, seed: &mut dyn ReadValue<'de>) -> Result<()> {
        self.next_value_seed(Seed(seed)).map_err(Error::custom)
    }

    fn remaining(&self) -> Option<usize> {
        self.size_hint()
    }
}

/// The parts of an enum that are yet to be read.
struct Enum<'de, A: EnumAccess<'de>> {
    name: Option<A>,
    content: Option<A::Variant>,
}

impl<'de, A: EnumAccess<'de>> Enum<'de, A> {
    fn content(&mut self) -> Result<A::Variant> {
        self.content.take().ok_or_else(Error::out_of_turn)
    }
}

impl<'de, A: EnumAccess<'de>> Variant<'de> for Enum<'de, A> {
    fn name(&mut self, seed: &mut dyn ReadValue<'de>) -> Result<()> {
        let access = self.name.take().ok_or_else(Error::out_of_turn)?;
        self.content = Some(access.variant_seed(Seed(seed)).map_err(Error::custom)?.1);
        Ok(())
    }

    fn unit(&mut self) -> Result<()> {
        self.content()?.unit_variant().map_err(Error::custom)
    }

    fn newtype(&mut self, seed: &mut dyn ReadValue<'de>) -> Result<()> {
        self.content()?.newtype_variant_seed(Seed(seed)).map_err(Error::custom)
    }

    fn tuple(&mut self, len: usize, visitor: &mut dyn Visit<'de>) -> Result<()> {
        self.content()?.tuple_variant(len, Relay(visitor)).map_err(Error::custom)
    }

    fn fields(&mut self, fields: Names, visitor: &mut dyn Visit<'de>) -> Result<()> {
        self.content()?.struct_variant(fields, Relay(visitor)).map_err(Error::custom)
    }
}
