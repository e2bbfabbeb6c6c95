//! A serde format that makes up a plain value of any type: ones, empty lists, first variants.
//!
//! A file could give each of these too, so code that is sound for files is sound for them.

use std::iter;

use serde::de::value::{MapDeserializer, SeqDeserializer, StrDeserializer};
use serde::de::{self, DeserializeSeed, Deserializer, IntoDeserializer, Visitor};

use super::deserializer::Misread;

type Result<T> = std::result::Result<T, Misread>;
type Names = &'static [&'static str];

#[derive(Clone, Copy)]
pub(super) struct StandIn {
    /// An enum whose first variant holds the enum would never end.
    enums_left: u8,
}

impl StandIn {
    pub const NEW: Self = Self { enums_left: 16 };
}

macro_rules! methods {
    ($($($method:ident($($ty:ty),*))+ => |$this:pat, $visitor:ident| $body:expr;)*) => {$($(
        fn $method<V: Visitor<'de>>(self, $(_: $ty,)* $visitor: V) -> Result<V::Value> {
            let $this = self;
            $body
        }
    )+)*};
}

impl<'de> Deserializer<'de> for StandIn {
    type Error = Misread;

    serde::forward_to_deserialize_any! {
        u8 u16 u32 u64 u128 i8 i16 i32 i64 i128 f32 f64 identifier ignored_any
    }

    methods! {
        deserialize_any() => |_, visitor| visitor.visit_u64(1);
        deserialize_bool() => |_, visitor| visitor.visit_bool(false);
        deserialize_char() deserialize_str() deserialize_string() deserialize_bytes()
            deserialize_byte_buf() => |_, visitor| visitor.visit_str("?");
        deserialize_option() => |_, visitor| visitor.visit_none();
        deserialize_unit() deserialize_unit_struct(&'static str) => |_, visitor| visitor.visit_unit();
        deserialize_newtype_struct(&'static str) => |this, visitor| visitor.visit_newtype_struct(this);
        deserialize_seq() => |_, visitor| visitor.visit_seq(SeqDeserializer::new(iter::empty::<Self>()));
        deserialize_map() => |_, visitor| visitor.visit_map(MapDeserializer::new(iter::empty::<(Self, Self)>()));
        deserialize_tuple(usize) deserialize_tuple_struct(&'static str, usize)
            deserialize_struct(&'static str, Names)
            => |this, visitor| visitor.visit_seq(SeqDeserializer::new(iter::repeat(this)));
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &'static str,
        variants: Names,
        visitor: V,
    ) -> Result<V::Value> {
        match (variants.first(), self.enums_left.checked_sub(1)) {
            (Some(name), Some(enums_left)) => visitor.visit_enum(First(name, Self { enums_left })),
            _ => Err(de::Error::custom("the type has no plain value")),
        }
    }
}

impl IntoDeserializer<'_, Misread> for StandIn {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

struct First(&'static str, StandIn);

impl<'de> de::EnumAccess<'de> for First {
    type Error = Misread;
    type Variant = StandIn;

    fn variant_seed<V: DeserializeSeed<'de>>(self, seed: V) -> Result<(V::Value, StandIn)> {
        Ok((seed.deserialize(StrDeserializer::<Misread>::new(self.0))?, self.1))
    }
}

impl<'de> de::VariantAccess<'de> for StandIn {
    type Error = Misread;

    fn unit_variant(self) -> Result<()> {
        Ok(())
    }

    fn newtype_variant_seed<T: DeserializeSeed<'de>>(self, seed: T) -> Result<T::Value> {
        seed.deserialize(self)
    }

    fn tuple_variant<V: Visitor<'de>>(self, len: usize, visitor: V) -> Result<V::Value> {
        self.deserialize_tuple(len, visitor)
    }

    fn struct_variant<V: Visitor<'de>>(self, fields: Names, visitor: V) -> Result<V::Value> {
        self.deserialize_struct("", fields, visitor)
    }
}
