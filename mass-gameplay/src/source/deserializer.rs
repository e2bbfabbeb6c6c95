//! The tree as a serde format. It refuses unknown fields and numbers that are not finite.
//!
//! A stand-in reads as a plain value of any type: ones, empty lists, first variants. A file could
//! give each of these too, so code that is sound for files is sound for them.
//!
//! What is generic here is compiled for every type that a file can hold, and must stay small.

use std::collections::btree_map;
use std::fmt::Display;

use serde::de::value::StrDeserializer;
use serde::de::{
    self, Deserialize, DeserializeSeed, Deserializer, Error as _, Unexpected, Visitor,
};

use super::misread::{Misread, Result};
use super::{Item, Node, Reading, Table};
use crate::draw::Draw;
use crate::{fault, limits};

type Names = &'static [&'static str];

/// Where in a reading a node is.
struct Position<'a, 'r> {
    /// Without one, the first fault ends the reading.
    reading: Option<&'a mut Reading<'r>>,
    /// How many steps of the reading's path lead here.
    depth: usize,
}

impl<'a, 'r> Position<'a, 'r> {
    fn reborrow(&mut self) -> Position<'_, 'r> {
        Position { reading: self.reading.as_deref_mut(), depth: self.depth }
    }

    fn enter(mut self, step: &dyn Display, node: &'a mut Node) -> Reader<'a, 'r> {
        if let Some(reading) = &mut self.reading {
            reading.path.truncate(self.depth);
            reading.path.push(step.to_string());
        }
        Reader { node, at: Self { depth: self.depth + 1, ..self } }
    }

    /// A part of a stand-in is the stand-in again. If it is refused, so is the whole.
    fn enter_stand_in(&self, node: &'a mut Node) -> Reader<'a, 'r> {
        Reader { node, at: Self { reading: None, depth: self.depth + 1 } }
    }
}

pub(super) struct Reader<'a, 'r> {
    node: &'a mut Node,
    at: Position<'a, 'r>,
}

impl<'a, 'r> Reader<'a, 'r> {
    pub fn new(node: &'a mut Node, reading: Option<&'a mut Reading<'r>>) -> Self {
        let depth = reading.as_ref().map_or(0, |reading| reading.path.len());
        Self { node, at: Position { reading, depth } }
    }

    fn reborrow(&mut self) -> Reader<'_, 'r> {
        Reader { node: self.node, at: self.at.reborrow() }
    }

    /// Reads the node, and again each time that a fault of its own has been mended.
    #[inline(never)]
    pub fn read<'de, T: Deserialize<'de>>(&mut self) -> Result<T> {
        loop {
            match T::deserialize(self.reborrow()) {
                Ok(value) => return Ok(value),
                Err(misread) => self.mend(misread)?,
            }
        }
    }

    fn mend(&mut self, misread: Misread) -> Result<()> {
        let Some(reading) = &mut self.at.reading else { return Err(misread) };
        if reading.mend(self.node, self.at.depth, &misread.0) { Ok(()) } else { Err(misread) }
    }

    /// For an error after which the node cannot be read again, since serde has used up its seed or
    /// its visitor. The node is mended, and the value round it is read again.
    fn fail(&mut self, misread: Misread) -> Misread {
        if let Some(reading) = &mut self.at.reading {
            reading.mend(self.node, self.at.depth, &misread.0);
            reading.is_stale = true;
        }
        misread
    }

    fn is_stand_in(&self) -> bool {
        matches!(self.node.item, Item::StandIn)
    }

    fn unit(&self) -> Result<()> {
        match &self.node.item {
            Item::Bool(true) | Item::StandIn => Ok(()),
            Item::Table(table) => {
                table.keys().next().map_or(Ok(()), |key| Err(Misread::unknown_field(key, &[])))
            }
            _ => Err(self.node.expected("`true`")),
        }
    }

    fn elements(self, len: Option<usize>) -> Result<Elements<'a, 'r>> {
        let len = match (&self.node.item, len) {
            (Item::StandIn, _) => len.unwrap_or(0),
            (Item::List(list), _) if len.is_none_or(|len| len == list.len()) => list.len(),
            (_, None) => return Err(self.node.expected("a list")),
            (_, Some(len)) => return Err(self.node.expected(&format!("a list of {len}"))),
        };
        Ok(Elements { list: self, next: 0, len })
    }

    fn entries(self) -> Result<Entries<'a, 'r>> {
        let rest = match self.node {
            // `true` is short for a table that sets nothing.
            Node { item: Item::Bool(true) | Item::StandIn, .. } => btree_map::IterMut::default(),
            Node { item: Item::Table(table), .. } => table.iter_mut(),
            node => return Err(node.expected("a table")),
        };
        Ok(Entries { rest, next: None, at: self.at })
    }

    fn fields(self, name: &str, fields: Names) -> Result<Entries<'a, 'r>> {
        if name == "Weighted" && fields == ["value", "weight"] && self.node.table().is_none() {
            return Err(self.node.expected("a row such as `{ value = 1 }`"));
        }
        let mut keys = self.node.table().into_iter().flat_map(Table::keys);
        match keys.find(|key| !fields.contains(&key.as_str())) {
            Some(key) => Err(Misread::unknown_field(key, fields)),
            None => self.entries(),
        }
    }

    fn variant(self, name: &str, variants: Names) -> Result<Variant<'a, 'r>> {
        if self.is_stand_in() {
            // An enum whose first variant holds the enum would never end.
            let first = variants.first().filter(|_| self.at.depth < 2 * limits::DEPTH);
            let name = first.ok_or_else(|| Misread::custom("the type has no plain value"))?;
            return Ok(Variant { name, content: Some(self.at.enter_stand_in(self.node)) });
        }
        if name == Draw::<()>::NAME && !looks_like_draw(self.node, variants) {
            return Ok(Variant { name: "exactly", content: Some(self) });
        }
        // Where a child chose another variant than its parent, the merged table has both.
        let (file, entries) = (&self.node.at.file, self.node.table());
        let is_own = |it: &Node| entries.is_some_and(|all| all.len() == 1) || it.at.file == *file;
        let values = entries.into_iter().flat_map(Table::values).enumerate();
        let own = values.filter(|(_, it)| is_own(it) && !it.is_omitted());
        let own: Vec<usize> = own.map(|(nth, _)| nth).collect();
        match (self.node, &own[..]) {
            (Node { item: Item::Text(name), .. }, _) => Ok(Variant { name, content: None }),
            (Node { item: Item::Table(table), .. }, &[nth]) => {
                let (name, node) = table.iter_mut().nth(nth).expect("the entry was just counted");
                Ok(Variant { name, content: Some(self.at.enter(name, node)) })
            }
            (node, _) => Err(node.expected(&format!("one of `{}`", variants.join("`, `")))),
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

macro_rules! whole_numbers {
    ($($method:ident $visit:ident $ty:ty,)*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
            visitor.$visit(self.node.whole(<$ty>::MIN, <$ty>::MAX)?)
        }
    )*};
}

impl<'de> Deserializer<'de> for Reader<'_, '_> {
    type Error = Misread;

    whole_numbers! {
        deserialize_u8 visit_u8 u8, deserialize_u16 visit_u16 u16, deserialize_u32 visit_u32 u32,
        deserialize_u64 visit_u64 u64, deserialize_u128 visit_u128 u128,
        deserialize_i8 visit_i8 i8, deserialize_i16 visit_i16 i16, deserialize_i32 visit_i32 i32,
        deserialize_i64 visit_i64 i64, deserialize_i128 visit_i128 i128,
    }

    serde::forward_to_deserialize_any!(bytes byte_buf identifier);

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        match &self.node.item {
            Item::Bool(value) => visitor.visit_bool(*value),
            Item::Whole(..0) => self.deserialize_i64(visitor),
            Item::Whole(_) | Item::StandIn => self.deserialize_u64(visitor),
            Item::Text(text) => visitor.visit_str(text),
            Item::List(_) => self.deserialize_seq(visitor),
            Item::Table(_) => self.deserialize_map(visitor),
            _ => self.deserialize_f64(visitor),
        }
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        visitor.visit_unit()
    }

    fn deserialize_f32<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        visitor.visit_f32(self.node.real(f32::MAX.into())? as f32)
    }

    fn deserialize_f64<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        visitor.visit_f64(self.node.real(f64::MAX)?)
    }

    fn deserialize_bool<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        visitor.visit_bool(self.node.flag()?)
    }

    fn deserialize_str<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        visitor.visit_str(self.node.text()?)
    }

    fn deserialize_string<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        self.deserialize_str(visitor)
    }

    fn deserialize_char<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        self.deserialize_str(visitor)
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        if self.is_stand_in() { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    fn deserialize_unit<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        self.unit()?;
        visitor.visit_unit()
    }

    fn deserialize_unit_struct<V: Visitor<'de>>(self, _: &str, visitor: V) -> Result<V::Value> {
        self.deserialize_unit(visitor)
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, _: &str, visitor: V) -> Result<V::Value> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        visitor.visit_seq(self.elements(None)?)
    }

    fn deserialize_tuple<V: Visitor<'de>>(self, len: usize, visitor: V) -> Result<V::Value> {
        visitor.visit_seq(self.elements(Some(len))?)
    }

    fn deserialize_tuple_struct<V: Visitor<'de>>(
        self,
        name: &str,
        len: usize,
        visitor: V,
    ) -> Result<V::Value> {
        // Most places are on the ground.
        if let ("Vec3", Item::List(list)) = (name, &mut self.node.item)
            && list.len() == 2
        {
            list.push(Node { at: self.node.at.clone(), item: Item::Whole(0) });
        }
        self.deserialize_tuple(len, visitor)
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        visitor.visit_map(self.entries()?)
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        name: &str,
        fields: Names,
        visitor: V,
    ) -> Result<V::Value> {
        // The names include aliases, so a table of them all would give a field twice.
        if self.is_stand_in() {
            return self.deserialize_tuple(fields.len(), visitor);
        }
        visitor.visit_map(self.fields(name, fields)?)
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        name: &str,
        variants: Names,
        visitor: V,
    ) -> Result<V::Value> {
        visitor.visit_enum(self.variant(name, variants)?)
    }
}

struct Elements<'a, 'r> {
    list: Reader<'a, 'r>,
    next: usize,
    len: usize,
}

impl<'r> Elements<'_, 'r> {
    fn next(&mut self) -> Option<Reader<'_, 'r>> {
        let Reader { node, at } = self.list.reborrow();
        let is_omitted = |nth: usize| node.list().is_some_and(|list| list[nth].is_omitted());
        let nth = (self.next..self.len).find(|&nth| !is_omitted(nth))?;
        self.next = nth + 1;
        Some(match node {
            Node { item: Item::List(list), .. } => at.enter(&nth, &mut list[nth]),
            stand_in => at.enter_stand_in(stand_in),
        })
    }
}

impl<'de> de::SeqAccess<'de> for Elements<'_, '_> {
    type Error = Misread;

    fn next_element<T: Deserialize<'de>>(&mut self) -> Result<Option<T>> {
        while let Some(mut row) = self.next() {
            match row.read() {
                Ok(value) => return Ok(Some(value)),
                Err(_) if row.node.is_omitted() => {}
                Err(misread) => return Err(misread),
            }
        }
        Ok(None)
    }

    fn next_element_seed<T: DeserializeSeed<'de>>(&mut self, seed: T) -> Result<Option<T::Value>> {
        let Some(mut row) = self.next() else { return Ok(None) };
        seed.deserialize(row.reborrow()).map(Some).map_err(|misread| row.fail(misread))
    }
}

struct Entries<'a, 'r> {
    rest: btree_map::IterMut<'a, String, Node>,
    next: Option<(&'a String, &'a mut Node)>,
    at: Position<'a, 'r>,
}

impl<'r> Entries<'_, 'r> {
    fn key(&mut self) -> Option<StrDeserializer<'_, Misread>> {
        self.next = self.rest.find(|(_, node)| !node.is_omitted());
        self.next.as_ref().map(|(key, _)| StrDeserializer::new(key))
    }

    fn value(&mut self) -> Reader<'_, 'r> {
        let (key, node) = self.next.take().expect("serde asks for a key before its value");
        self.at.reborrow().enter(key, node)
    }
}

impl<'de> de::MapAccess<'de> for Entries<'_, '_> {
    type Error = Misread;

    fn next_key_seed<K: DeserializeSeed<'de>>(&mut self, seed: K) -> Result<Option<K::Value>> {
        let Some(key) = self.key() else { return Ok(None) };
        Ok(Some(seed.deserialize(key)?))
    }

    fn next_value<V: Deserialize<'de>>(&mut self) -> Result<V> {
        let mut value = self.value();
        value.read().map_err(|misread| value.fail(misread))
    }

    fn next_entry<K: Deserialize<'de>, V: Deserialize<'de>>(&mut self) -> Result<Option<(K, V)>> {
        let Some(key) = self.next_key()? else { return Ok(None) };
        Ok(Some((key, self.next_value()?)))
    }

    fn next_value_seed<V: DeserializeSeed<'de>>(&mut self, seed: V) -> Result<V::Value> {
        let mut value = self.value();
        seed.deserialize(value.reborrow()).map_err(|misread| value.fail(misread))
    }
}

struct Variant<'a, 'r> {
    name: &'a str,
    /// A variant that is written as a text has none.
    content: Option<Reader<'a, 'r>>,
}

impl<'r> Variant<'_, 'r> {
    fn read<T>(self, kind: &str, read: impl FnOnce(Reader<'_, 'r>) -> Result<T>) -> Result<T> {
        let Some(mut content) = self.content else {
            return Err(Misread::invalid_type(Unexpected::UnitVariant, &kind));
        };
        read(content.reborrow()).map_err(|misread| content.fail(misread))
    }
}

impl<'de> de::EnumAccess<'de> for Variant<'_, '_> {
    type Error = Misread;
    type Variant = Self;

    fn variant_seed<V: DeserializeSeed<'de>>(self, seed: V) -> Result<(V::Value, Self)> {
        Ok((seed.deserialize(StrDeserializer::<Misread>::new(self.name))?, self))
    }
}

impl<'de> de::VariantAccess<'de> for Variant<'_, '_> {
    type Error = Misread;

    fn unit_variant(self) -> Result<()> {
        if self.content.is_none() { Ok(()) } else { self.read("", |content| content.unit()) }
    }

    fn newtype_variant_seed<T: DeserializeSeed<'de>>(self, seed: T) -> Result<T::Value> {
        self.read("newtype variant", |content| seed.deserialize(content))
    }

    fn tuple_variant<V: Visitor<'de>>(self, len: usize, visitor: V) -> Result<V::Value> {
        self.read("tuple variant", |content| content.deserialize_tuple(len, visitor))
    }

    fn struct_variant<V: Visitor<'de>>(self, fields: Names, visitor: V) -> Result<V::Value> {
        self.read("struct variant", |content| content.deserialize_struct("", fields, visitor))
    }
}
