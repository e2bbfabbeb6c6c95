//! Describes what a type reads, to any depth, without a value of it.
//!
//! The type's `Deserialize` is run once for each of its parts, on a format that leads it down a path
//! to that part, notes what it asks for there, and fails. So a field that checks its value hides none
//! of the others. Only in a tuple must the earlier elements be made up first.

use std::cell::Cell;
use std::fmt;

use super::{
    Elements, Entries, Error, Format, Hint, Names, ReadValue, Reader, Result, Token, Variant, Visit,
};
use crate::meta::saving::entity::HANDLE;

/// A description ends after this many parts, since types that share parts can have millions.
const PARTS: usize = 4096;
const DEPTH: usize = 64;

/// Reads one value of a type, and drops it.
pub(crate) type Read = fn(Reader<'_, 'static>) -> Result<()>;

/// What a type has asked for at the end of a path.
struct Part {
    /// The name by which a type that contains itself is recognised.
    name: Option<&'static str>,
    opening: &'static str,
    closing: &'static str,
    children: usize,
    labels: Names,
}

impl Part {
    fn of(hint: &Hint, visitor: &dyn Visit<'static>) -> Self {
        let (name, opening, closing, children, labels): (_, _, _, _, Names) = match *hint {
            Hint::Option() => (None, "Option<", ">", 1, &[]),
            Hint::Seq() => (None, "[", "]", 1, &[]),
            Hint::Map() => (None, "Map<", ">", 2, &[]),
            Hint::Tuple(len) => (None, "(", ")", len, &[]),
            Hint::TupleStruct(name, len) => (Some(name), "(", ")", len, &[]),
            Hint::NewtypeStruct(name) => (Some(name), "", "", 1, &[]),
            Hint::Struct(name, fields) => (Some(name), "{ ", " }", fields.len(), fields),
            Hint::Enum(name, variants) => (Some(name), "enum { ", " }", variants.len(), variants),
            Hint::U64() if fmt::from_fn(|f| visitor.expecting(f)).to_string() == HANDLE => {
                (None, "Entity", "", 0, &[])
            }
            _ => (None, leaf(hint).0, "", 0, &[]),
        };
        Self { name: name.filter(|it| !it.is_empty()), opening, closing, children, labels }
    }
}

/// The name of a value without parts, and one that most types accept.
fn leaf(hint: &Hint) -> (&'static str, Token<'static, 'static>) {
    let one = Token::U8(1);
    match hint {
        Hint::Bool() => ("bool", Token::Bool(true)),
        Hint::I8() => ("i8", one),
        Hint::I16() => ("i16", one),
        Hint::I32() => ("i32", one),
        Hint::I64() => ("i64", one),
        Hint::I128() => ("i128", one),
        Hint::U8() => ("u8", one),
        Hint::U16() => ("u16", one),
        Hint::U32() => ("u32", one),
        Hint::U64() => ("u64", one),
        Hint::U128() => ("u128", one),
        Hint::F32() => ("f32", Token::F32(1.0)),
        Hint::F64() => ("f64", Token::F64(1.0)),
        Hint::Char() => ("char", Token::Str("a")),
        Hint::Str() | Hint::String() | Hint::Identifier() => ("text", Token::Str("a")),
        Hint::Bytes() | Hint::ByteBuf() => ("bytes", Token::Bytes(&[])),
        Hint::Unit() | Hint::UnitStruct(_) => ("()", Token::Unit),
        _ => ("any", one),
    }
}

/// The format. Without a path, it makes up a value.
#[derive(Clone, Copy)]
struct Guide<'a> {
    path: Option<&'a [usize]>,
    depth: usize,
    found: &'a Cell<Option<Part>>,
}

impl Format<'static> for Guide<'_> {
    fn read(&mut self, hint: Hint, visitor: &mut dyn Visit<'static>) -> Result<()> {
        let (chosen, path) = match self.path {
            _ if self.depth > DEPTH => return Err(Error::out_of_turn()),
            Some([]) => {
                self.found.set(Some(Part::of(&hint, visitor)));
                return Err(Error::out_of_turn());
            }
            Some([first, rest @ ..]) => (Some(*first), Some(rest)),
            None => (None, None),
        };
        let mut inner = Self { path, depth: self.depth + 1, found: self.found };
        let children = |count, label| Children { inner, chosen, count, next: 0, label };
        let label = |names: Names| names.get(chosen.unwrap_or(0)).copied();
        match hint {
            Hint::Option() if chosen.is_none() => visitor.visit(Token::None),
            Hint::Option() => visitor.visit(Token::Some(Reader(&mut inner))),
            Hint::NewtypeStruct(_) => visitor.visit(Token::Newtype(Reader(&mut inner))),
            Hint::Seq() => visitor.visit(Token::Seq(&mut children(chosen.iter().len(), None))),
            Hint::Map() => visitor.visit(Token::Map(&mut children(2 * chosen.iter().len(), None))),
            Hint::Tuple(len) | Hint::TupleStruct(_, len) => {
                visitor.visit(Token::Seq(&mut children(len, None)))
            }
            Hint::Struct(_, fields) if chosen.is_none() => {
                visitor.visit(Token::Seq(&mut children(fields.len(), None)))
            }
            Hint::Struct(_, fields) => visitor.visit(Token::Map(&mut children(0, label(fields)))),
            Hint::Enum(_, names) => visitor.visit(Token::Enum(&mut children(0, label(names)))),
            _ => visitor.visit(leaf(&hint).1),
        }
    }

    fn is_human_readable(&self) -> bool {
        false
    }
}

/// The name of a field or a variant.
struct Label(&'static str);

impl Format<'static> for Label {
    fn read(&mut self, _: Hint, visitor: &mut dyn Visit<'static>) -> Result<()> {
        visitor.visit(Token::Str(self.0))
    }

    fn is_human_readable(&self) -> bool {
        false
    }
}

/// The parts of a value, of which the chosen one is on the path. With a label, it is the only one.
struct Children<'a> {
    inner: Guide<'a>,
    chosen: Option<usize>,
    count: usize,
    next: usize,
    label: Option<&'static str>,
}

impl Elements<'static> for Children<'_> {
    fn next(&mut self, seed: &mut dyn ReadValue<'static>) -> Result<()> {
        if self.next == self.count {
            return Ok(());
        }
        let path = self.inner.path.filter(|_| self.chosen == Some(self.next));
        self.next += 1;
        seed.read(Reader(&mut Guide { path, ..self.inner }))
    }

    fn remaining(&self) -> Option<usize> {
        None
    }
}

impl Entries<'static> for Children<'_> {
    fn key(&mut self, seed: &mut dyn ReadValue<'static>) -> Result<()> {
        if self.label.is_some() { self.name(seed) } else { self.next(seed) }
    }

    fn value(&mut self, seed: &mut dyn ReadValue<'static>) -> Result<()> {
        if self.label.take().is_some() { self.newtype(seed) } else { self.next(seed) }
    }

    fn remaining(&self) -> Option<usize> {
        None
    }
}

impl Variant<'static> for Children<'_> {
    fn name(&mut self, seed: &mut dyn ReadValue<'static>) -> Result<()> {
        seed.read(Reader(&mut Label(self.label.ok_or_else(Error::out_of_turn)?)))
    }

    fn unit(&mut self) -> Result<()> {
        if self.inner.path.is_some() {
            let unit = Part { name: None, opening: "()", closing: "", children: 0, labels: &[] };
            self.inner.found.set(Some(unit));
        }
        Ok(())
    }

    fn newtype(&mut self, seed: &mut dyn ReadValue<'static>) -> Result<()> {
        seed.read(Reader(&mut self.inner))
    }

    fn tuple(&mut self, len: usize, visitor: &mut dyn Visit<'static>) -> Result<()> {
        self.inner.read(Hint::Tuple(len), visitor)
    }

    fn fields(&mut self, fields: Names, visitor: &mut dyn Visit<'static>) -> Result<()> {
        self.inner.read(Hint::Struct("", fields), visitor)
    }
}

struct Description {
    read: Read,
    path: Vec<usize>,
    /// The name of the type at each step of the path.
    names: Vec<Option<&'static str>>,
    parts: usize,
    text: String,
}

impl Description {
    fn add(&mut self) {
        let found = Cell::new(None);
        _ = (self.read)(Reader(&mut Guide { path: Some(&self.path), depth: 0, found: &found }));
        self.parts += 1;
        let Some(part) = found.take() else { return self.text.push('?') };
        // Two types can have one name, as the levels of a `Vec<Result<Result<..>>>` do.
        if part.name.is_some() && self.names.iter().filter(|&&it| it == part.name).count() == 2 {
            return self.text.push_str("..");
        }
        self.text.push_str(part.opening);
        self.names.push(part.name);
        for nth in 0..part.children {
            if self.parts == PARTS {
                break;
            }
            self.text.extend((nth > 0).then_some(", "));
            self.text.extend(part.labels.get(nth).into_iter().flat_map(|label| [label, ": "]));
            self.path.push(nth);
            self.add();
            self.path.pop();
        }
        self.names.pop();
        self.text.push_str(part.closing);
    }
}

pub(crate) fn describe(read: Read) -> String {
    let (path, names, text) = Default::default();
    let mut description = Description { read, path, names, parts: 0, text };
    description.add();
    description.text
}
