//! The side that faces a type. It is compiled for each of hundreds of visitors and seeds, so it
//! must stay small.

use std::fmt;

use serde::de::{
    DeserializeSeed, Deserializer, EnumAccess, MapAccess, SeqAccess, VariantAccess, Visitor,
};

use super::{
    Elements, Entries, Error, Format, Hint, Names, ReadValue, Result, Token, Variant, Visit,
    with_hints,
};

/// The next value of either format.
pub(crate) struct Reader<'a, 'de>(pub(super) &'a mut dyn Format<'de>);

/// A seed or a visitor until it is called, and then its value.
pub(crate) struct Slot<I, O> {
    input: Option<I>,
    output: Option<O>,
}

impl<I, O> Slot<I, O> {
    pub fn new(input: I) -> Self {
        Self { input: Some(input), output: None }
    }

    pub fn finish(self) -> Result<O> {
        match self.output {
            Some(output) => Ok(output),
            None => Err(Error::out_of_turn()),
        }
    }
}

impl<'de, S: DeserializeSeed<'de>> ReadValue<'de> for Slot<S, S::Value> {
    fn read(&mut self, reader: Reader<'_, 'de>) -> Result<()> {
        let Some(seed) = self.input.take() else { return Err(Error::out_of_turn()) };
        self.output = Some(seed.deserialize(reader)?);
        Ok(())
    }
}

impl<'de, V, F> Visit<'de> for Slot<(V, F), V::Value>
where
    V: Visitor<'de>,
    F: FnOnce(V, Token<'_, 'de>) -> Result<V::Value>,
{
    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.input {
            Some((visitor, _)) => visitor.expecting(f),
            None => Ok(()),
        }
    }

    fn visit(&mut self, token: Token<'_, 'de>) -> Result<()> {
        let Some((visitor, dispatch)) = self.input.take() else { return Err(Error::out_of_turn()) };
        self.output = Some(dispatch(visitor, token)?);
        Ok(())
    }
}

/// MessagePack heeds few hints, and hands over whatever comes next.
fn any<'de, V: Visitor<'de>>(visitor: V, token: Token<'_, 'de>) -> Result<V::Value> {
    match token {
        Token::Bool(value) => visitor.visit_bool(value),
        Token::I8(value) => visitor.visit_i8(value),
        Token::I16(value) => visitor.visit_i16(value),
        Token::I32(value) => visitor.visit_i32(value),
        Token::I64(value) => visitor.visit_i64(value),
        Token::U8(value) => visitor.visit_u8(value),
        Token::U16(value) => visitor.visit_u16(value),
        Token::U32(value) => visitor.visit_u32(value),
        Token::U64(value) => visitor.visit_u64(value),
        Token::F32(value) => visitor.visit_f32(value),
        Token::F64(value) => visitor.visit_f64(value),
        Token::Str(value) => visitor.visit_str(value),
        Token::BorrowedStr(value) => visitor.visit_borrowed_str(value),
        Token::Bytes(value) => visitor.visit_bytes(value),
        Token::BorrowedBytes(value) => visitor.visit_borrowed_bytes(value),
        Token::Unit => visitor.visit_unit(),
        Token::Newtype(reader) => visitor.visit_newtype_struct(reader),
        Token::Seq(elements) => visitor.visit_seq(Access(elements)),
        Token::Map(entries) => visitor.visit_map(Access(entries)),
        _ => Err(Error::out_of_turn()),
    }
}

fn wide<'de, V: Visitor<'de>>(visitor: V, token: Token<'_, 'de>) -> Result<V::Value> {
    match token {
        Token::I128(value) => visitor.visit_i128(value),
        Token::U128(value) => visitor.visit_u128(value),
        // MessagePack may hold a list of small numbers as bytes.
        token => any(visitor, token),
    }
}

fn option<'de, V: Visitor<'de>>(visitor: V, token: Token<'_, 'de>) -> Result<V::Value> {
    match token {
        Token::None => visitor.visit_none(),
        Token::Some(reader) => visitor.visit_some(reader),
        _ => Err(Error::out_of_turn()),
    }
}

fn newtype<'de, V: Visitor<'de>>(visitor: V, token: Token<'_, 'de>) -> Result<V::Value> {
    match token {
        Token::Newtype(reader) => visitor.visit_newtype_struct(reader),
        // This is how JSON hands over a `RawValue`.
        Token::Map(entries) => visitor.visit_map(Access(entries)),
        _ => Err(Error::out_of_turn()),
    }
}

fn variant<'de, V: Visitor<'de>>(visitor: V, token: Token<'_, 'de>) -> Result<V::Value> {
    match token {
        Token::Enum(variant) => visitor.visit_enum(Access(variant)),
        _ => Err(Error::out_of_turn()),
    }
}

macro_rules! send_hints {
    ($($method:ident $hint:ident $dispatch:ident($($name:ident: $ty:ty),*);)*) => {$(
        fn $method<V: Visitor<'de>>(self, $($name: $ty,)* visitor: V) -> Result<V::Value> {
            let mut slot = Slot::new((visitor, $dispatch::<V>));
            self.0.read(Hint::$hint($($name),*), &mut slot)?;
            slot.finish()
        }
    )*};
}

impl<'de> Deserializer<'de> for Reader<'_, 'de> {
    type Error = Error;

    with_hints!(send_hints);

    fn is_human_readable(&self) -> bool {
        self.0.is_human_readable()
    }
}

/// Gives a format's list, map or enum the generic methods that a visitor calls.
struct Access<'a, T: ?Sized>(&'a mut T);

impl<'de, T: Elements<'de> + ?Sized> SeqAccess<'de> for Access<'_, T> {
    type Error = Error;

    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>> {
        let mut slot = Slot::new(seed);
        self.0.next(&mut slot)?;
        Ok(slot.output)
    }

    fn size_hint(&self) -> Option<usize> {
        self.0.remaining()
    }
}

impl<'de, T: Entries<'de> + ?Sized> MapAccess<'de> for Access<'_, T> {
    type Error = Error;

    fn next_key_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>> {
        let mut slot = Slot::new(seed);
        self.0.key(&mut slot)?;
        Ok(slot.output)
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value> {
        let mut slot = Slot::new(seed);
        self.0.value(&mut slot)?;
        slot.finish()
    }

    fn size_hint(&self) -> Option<usize> {
        self.0.remaining()
    }
}

impl<'de, T: Variant<'de> + ?Sized> EnumAccess<'de> for Access<'_, T> {
    type Error = Error;
    type Variant = Self;

    fn variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<(S::Value, Self)> {
        let mut slot = Slot::new(seed);
        self.0.name(&mut slot)?;
        Ok((slot.finish()?, self))
    }
}

impl<'de, T: Variant<'de> + ?Sized> VariantAccess<'de> for Access<'_, T> {
    type Error = Error;

    fn unit_variant(self) -> Result<()> {
        self.0.unit()
    }

    fn newtype_variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<S::Value> {
        let mut slot = Slot::new(seed);
        self.0.newtype(&mut slot)?;
        slot.finish()
    }

    fn tuple_variant<V: Visitor<'de>>(self, len: usize, visitor: V) -> Result<V::Value> {
        let mut slot = Slot::new((visitor, any::<V>));
        self.0.tuple(len, &mut slot)?;
        slot.finish()
    }

    fn struct_variant<V: Visitor<'de>>(self, fields: Names, visitor: V) -> Result<V::Value> {
        let mut slot = Slot::new((visitor, any::<V>));
        self.0.fields(fields, &mut slot)?;
        slot.finish()
    }
}
