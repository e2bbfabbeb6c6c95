//! The tree as a serde format. It refuses unknown fields and numbers that are not finite.

use std::fmt::{self, Display};

use serde::de::value::StrDeserializer;
use serde::de::{self, DeserializeSeed, Deserializer, Expected, Unexpected, Visitor};

use super::stand_in::StandIn;
use super::{Item, Node, Table};
use crate::draw::{Draw, real_between, whole_between};
use crate::fault;

#[derive(Debug)]
pub(crate) struct Misread {
    /// The way to the value, innermost step first.
    pub path: Vec<String>,
    pub cause: Cause,
}

#[derive(Debug)]
pub(crate) enum Cause {
    Missing(&'static str),
    Unknown(String, &'static [&'static str]),
    Other(String),
}

impl Cause {
    /// The entry of the table that is at fault.
    pub fn key(&self) -> Option<&str> {
        if let Self::Unknown(key, _) = self { Some(key) } else { None }
    }
}

impl Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Missing(field) => write!(f, "the field `{field}` is missing"),
            Self::Unknown(key, []) => {
                write!(
                    f,
                    "unknown field `{}`; this takes no fields, only `true`",
                    fault::clipped(key)
                )
            }
            Self::Unknown(key, known) => f.write_str(&fault::unknown("field", key, *known)),
            Self::Other(message) => f.write_str(message),
        }
    }
}

impl Display for Misread {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.cause.fmt(f)
    }
}

impl std::error::Error for Misread {}

impl de::Error for Misread {
    fn custom<T: Display>(message: T) -> Self {
        Self { path: Vec::new(), cause: Cause::Other(message.to_string()) }
    }

    fn invalid_type(found: Unexpected<'_>, expected: &dyn Expected) -> Self {
        Self::custom(format!("expected {expected}, found {}", fault::clipped(&found.to_string())))
    }

    fn missing_field(field: &'static str) -> Self {
        Self { path: Vec::new(), cause: Cause::Missing(field) }
    }

    fn unknown_field(field: &str, known: &'static [&'static str]) -> Self {
        Self { path: Vec::new(), cause: Cause::Unknown(field.to_owned(), known) }
    }

    fn unknown_variant(variant: &str, known: &'static [&'static str]) -> Self {
        Self::custom(fault::unknown("choice", variant, known))
    }
}

type Result<T> = std::result::Result<T, Misread>;

fn under<T>(step: impl Display, result: Result<T>) -> Result<T> {
    result.map_err(|mut misread| {
        misread.path.push(step.to_string());
        misread
    })
}

const RANGE: &str = "a range is written `{ between = [1, 2] }`";

static EMPTY: Table = Table::new();

impl Node {
    fn expected<T>(&self, what: impl Display) -> Result<T> {
        let found = match self.as_draw() {
            Some(_) => "a draw, which cannot be used here".to_owned(),
            None if self.get("min").and(self.get("max")).is_some() => {
                format!("a table; {RANGE}")
            }
            None => self.item.describe(),
        };
        Err(de::Error::custom(format!("expected {what}, found {found}")))
    }

    /// Two numbers in the place of one are likely meant as a range.
    fn expected_number<T>(&self, what: &str) -> Result<T> {
        match self.list() {
            Some([low, high]) if low.item.as_number().and(high.item.as_number()).is_some() => {
                Err(de::Error::custom(format!("expected {what}, found a list of 2; {RANGE}")))
            }
            _ => self.expected(what),
        }
    }

    fn real(&self, largest: f64) -> Result<f64> {
        let number = match self.item {
            Item::Between { low, high, share } => real_between(low, high, share),
            Item::StandIn => 1.0,
            ref item => item.as_number().map_or_else(|| self.expected_number("a number"), Ok)?,
        };
        match number {
            _ if number.abs() <= largest => Ok(number),
            _ if number.is_finite() => self.expected(format!("a number within {largest:.1e}")),
            _ => self.expected("a finite number"),
        }
    }

    fn whole<T: TryFrom<i128> + Display>(&self, least: T, most: T) -> Result<T> {
        let number = match self.item {
            Item::Whole(number) => Some(number),
            Item::Between { low, high, share } => {
                Some(whole_between(low as i128, high as i128, share))
            }
            Item::StandIn => Some(1),
            _ => None,
        };
        match number.map(T::try_from) {
            Some(Ok(number)) => Ok(number),
            Some(Err(_)) if number < Some(0) && T::try_from(-1).is_err() => {
                self.expected("zero or more")
            }
            Some(Err(_)) => self.expected(format!("a whole number from {least} to {most}")),
            None => self.expected_number("a whole number"),
        }
    }

    /// `true` is short for a table that sets nothing.
    fn fields(&self) -> Result<&Table> {
        match &self.item {
            Item::Bool(true) => Ok(&EMPTY),
            Item::Table(table) => Ok(table),
            _ => self.expected("a table"),
        }
    }
}

macro_rules! whole_numbers {
    ($($method:ident $visit:ident $ty:ty,)*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
            visitor.$visit(self.whole(<$ty>::MIN, <$ty>::MAX)?)
        }
    )*};
}

/// Methods that hand a stand-in on, and otherwise run their body.
macro_rules! methods {
    ($(fn $method:ident($node:ident, $visitor:ident $(, $name:ident: $ty:ty)*) $body:block)*) => {$(
        fn $method<V: Visitor<'de>>(self, $($name: $ty,)* $visitor: V) -> Result<V::Value> {
            let $node = self;
            if let Item::StandIn = $node.item {
                return StandIn::NEW.$method($($name,)* $visitor);
            }
            $body
        }
    )*};
}

type Names = &'static [&'static str];

impl<'de> Deserializer<'de> for &Node {
    type Error = Misread;

    whole_numbers! {
        deserialize_u8 visit_u8 u8, deserialize_u16 visit_u16 u16, deserialize_u32 visit_u32 u32,
        deserialize_u64 visit_u64 u64, deserialize_u128 visit_u128 u128,
        deserialize_i8 visit_i8 i8, deserialize_i16 visit_i16 i16, deserialize_i32 visit_i32 i32,
        deserialize_i64 visit_i64 i64, deserialize_i128 visit_i128 i128,
    }

    fn deserialize_f32<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        visitor.visit_f32(self.real(f32::MAX.into())? as f32)
    }

    fn deserialize_f64<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        visitor.visit_f64(self.real(f64::MAX)?)
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        visitor.visit_unit()
    }

    serde::forward_to_deserialize_any!(bytes byte_buf identifier);

    methods! {
        fn deserialize_any(node, visitor) {
            match &node.item {
                Item::Bool(value) => visitor.visit_bool(*value),
                Item::Whole(..0) => node.deserialize_i64(visitor),
                Item::Whole(_) => node.deserialize_u64(visitor),
                Item::Text(text) => visitor.visit_str(text),
                Item::List(_) => node.deserialize_seq(visitor),
                Item::Table(_) => node.deserialize_map(visitor),
                _ => node.deserialize_f64(visitor),
            }
        }

        fn deserialize_bool(node, visitor) {
            let Item::Bool(value) = node.item else { return node.expected("true or false") };
            visitor.visit_bool(value)
        }

        fn deserialize_str(node, visitor) {
            let Item::Text(text) = &node.item else { return node.expected("text in quotes") };
            visitor.visit_str(text)
        }

        fn deserialize_string(node, visitor) {
            node.deserialize_str(visitor)
        }

        fn deserialize_char(node, visitor) {
            node.deserialize_str(visitor)
        }

        fn deserialize_option(node, visitor) {
            visitor.visit_some(node)
        }

        fn deserialize_unit(node, visitor) {
            let fields = node.fields().or_else(|_| node.expected("`true`"))?;
            match fields.keys().next() {
                Some(key) => Err(de::Error::unknown_field(key, &[])),
                None => visitor.visit_unit(),
            }
        }

        fn deserialize_unit_struct(node, visitor, name: &'static str) {
            node.deserialize_unit(visitor)
        }

        fn deserialize_newtype_struct(node, visitor, name: &'static str) {
            visitor.visit_newtype_struct(node)
        }

        fn deserialize_seq(node, visitor) {
            let Some(list) = node.list() else { return node.expected("a list") };
            visitor.visit_seq(Elements(list.iter().enumerate()))
        }

        fn deserialize_tuple(node, visitor, len: usize) {
            match node.list() {
                Some(list) if list.len() == len => node.deserialize_seq(visitor),
                _ => node.expected(format!("a list of {len}")),
            }
        }

        fn deserialize_tuple_struct(node, visitor, name: &'static str, len: usize) {
            match (name, node.list()) {
                // Most places are on the ground.
                ("Vec3", Some([x, y])) => {
                    let z = Node { at: node.at.clone(), item: Item::Whole(0) };
                    visitor.visit_seq(Elements([x, y, &z].into_iter().enumerate()))
                }
                _ => node.deserialize_tuple(len, visitor),
            }
        }

        fn deserialize_map(node, visitor) {
            visitor.visit_map(Entries { rest: node.fields()?.iter(), next: None })
        }

        fn deserialize_struct(node, visitor, name: &'static str, fields: Names) {
            if name == "Weighted" && fields == ["value", "weight"] && node.table().is_none() {
                return node.expected("a row such as `{ value = 1 }`");
            }
            match node.fields()?.keys().find(|key| !fields.contains(&key.as_str())) {
                Some(key) => Err(de::Error::unknown_field(key, fields)),
                None => node.deserialize_map(visitor),
            }
        }

        fn deserialize_enum(node, visitor, name: &'static str, variants: Names) {
            if name == Draw::<()>::NAME && !looks_like_draw(node, variants) {
                return visitor.visit_enum(Variant { name: "exactly", node, implied: true });
            }
            if let Item::Text(text) = &node.item {
                return visitor.visit_enum(StrDeserializer::new(text));
            }
            // Where a child chose another variant than its parent, the merged table has both.
            let entries = node.table().unwrap_or(&EMPTY).iter();
            let is_only = entries.len() == 1;
            let mut own = entries.filter(|(_, it)| is_only || it.at.file == node.at.file);
            match (own.next(), own.next()) {
                (Some((name, node)), None) => {
                    visitor.visit_enum(Variant { name, node, implied: false })
                }
                _ => node.expected(format!("one of `{}`", variants.join("`, `"))),
            }
        }
    }
}

/// A misspelt draw counts, so that its fault offers the right name.
fn looks_like_draw(node: &Node, variants: Names) -> bool {
    let only = node.table().filter(|table| table.len() == 1).and_then(Table::first_key_value);
    node.as_draw().is_some()
        || only
            .is_some_and(|(key, it)| it.list().is_some() && fault::meant(key, variants).is_some())
}

struct Elements<I>(I);

impl<'de, 'a, I: Iterator<Item = (usize, &'a Node)>> de::SeqAccess<'de> for Elements<I> {
    type Error = Misread;

    fn next_element_seed<T: DeserializeSeed<'de>>(&mut self, seed: T) -> Result<Option<T::Value>> {
        let next = self.0.find(|(_, node)| !node.is_omitted());
        next.map(|(position, node)| under(position, seed.deserialize(node))).transpose()
    }
}

struct Entries<'a> {
    rest: std::collections::btree_map::Iter<'a, String, Node>,
    next: Option<(&'a String, &'a Node)>,
}

impl<'de> de::MapAccess<'de> for Entries<'_> {
    type Error = Misread;

    fn next_key_seed<K: DeserializeSeed<'de>>(&mut self, seed: K) -> Result<Option<K::Value>> {
        self.next = self.rest.find(|(_, node)| !node.is_omitted());
        self.next.map(|(key, _)| seed.deserialize(StrDeserializer::new(key))).transpose()
    }

    fn next_value_seed<V: DeserializeSeed<'de>>(&mut self, seed: V) -> Result<V::Value> {
        let (key, node) = self.next.expect("serde asks for a key before its value");
        under(key, seed.deserialize(node))
    }
}

struct Variant<'a> {
    name: &'a str,
    node: &'a Node,
    /// Whether the name is not in the tree, and so no step of a path.
    implied: bool,
}

impl Variant<'_> {
    fn locate<T>(&self, result: Result<T>) -> Result<T> {
        if self.implied { result } else { under(self.name, result) }
    }
}

impl<'de> de::EnumAccess<'de> for Variant<'_> {
    type Error = Misread;
    type Variant = Self;

    fn variant_seed<V: DeserializeSeed<'de>>(self, seed: V) -> Result<(V::Value, Self)> {
        Ok((seed.deserialize(StrDeserializer::<Misread>::new(self.name))?, self))
    }
}

impl<'de> de::VariantAccess<'de> for Variant<'_> {
    type Error = Misread;

    fn unit_variant(self) -> Result<()> {
        self.locate(de::Deserialize::deserialize(self.node))
    }

    fn newtype_variant_seed<T: DeserializeSeed<'de>>(self, seed: T) -> Result<T::Value> {
        self.locate(seed.deserialize(self.node))
    }

    fn tuple_variant<V: Visitor<'de>>(self, len: usize, visitor: V) -> Result<V::Value> {
        self.locate(self.node.deserialize_tuple(len, visitor))
    }

    fn struct_variant<V: Visitor<'de>>(self, fields: Names, visitor: V) -> Result<V::Value> {
        self.locate(self.node.deserialize_struct("", fields, visitor))
    }
}
