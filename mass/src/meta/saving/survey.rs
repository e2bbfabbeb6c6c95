//! Finds what could not be saved: values that are nested too deep, and options that would load as `None`
//! though they are `Some`.
//!
//! Both formats write `Some(value)` as the value alone, so `Some(None)` and `Some(())` look like `None`.

use std::fmt;

use serde::ser::{self, Serialize, Serializer};

/// Far more than a file may have, and far less than fills a stack.
const MAX_NESTING: u32 = 1024;

#[derive(Default)]
pub(super) struct Survey {
    /// Whether a unit struct is written as null, which it is in JSON.
    pub nulls_unit_structs: bool,
    /// How many nulls there have been.
    nulls: u64,
    /// How many `Some`s are directly round the value that is next.
    depth: u64,
    /// For each null inside a `Some`: how many nulls came before it, and how deep it is.
    pub hidden: Vec<[u64; 2]>,
    pub is_too_deep: bool,
}

/// Walks a value without writing it. For a type without options or recursion, it compiles to nothing.
pub(super) struct Walk<'a> {
    survey: &'a mut Survey,
    nesting: u32,
}

impl Walk<'_> {
    #[inline]
    fn enter<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<(), Stopped> {
        if self.nesting == MAX_NESTING {
            self.survey.is_too_deep = true;
            return Err(Stopped);
        }
        value.serialize(Walk { survey: self.survey, nesting: self.nesting + 1 })
    }
}

impl Survey {
    #[inline]
    pub fn walk(&mut self) -> Walk<'_> {
        Walk { survey: self, nesting: 0 }
    }

    fn null(&mut self) -> Result<(), Stopped> {
        if self.depth > 0 {
            self.hidden.push([self.nulls, self.depth]);
        }
        (self.nulls, self.depth) = (self.nulls + 1, 0);
        Ok(())
    }

    #[inline]
    fn other<T>(&mut self, result: T) -> Result<T, Stopped> {
        self.depth = 0;
        Ok(result)
    }
}

/// A `Serialize` has failed, which the real serializer will report.
#[derive(Debug)]
pub(super) struct Stopped;

impl fmt::Display for Stopped {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("stopped")
    }
}

impl std::error::Error for Stopped {}

impl ser::Error for Stopped {
    fn custom<T>(_: T) -> Self {
        Self
    }
}

macro_rules! leaves {
    ($($method:ident($($ty:ty),*))*) => {$(
        #[inline]
        fn $method(self, $(_: $ty),*) -> Result<(), Stopped> {
            self.survey.other(())
        }
    )*};
}

macro_rules! openers {
    ($($method:ident($($ty:ty),*) $part:ident)*) => {$(
        type $part = Self;

        #[inline]
        fn $method(self, $(_: $ty),*) -> Result<Self, Stopped> {
            self.survey.depth = 0;
            Ok(self)
        }
    )*};
}

type Name = &'static str;

impl Serializer for Walk<'_> {
    type Ok = ();
    type Error = Stopped;

    leaves! {
        serialize_bool(bool) serialize_char(char) serialize_f32(f32) serialize_f64(f64)
        serialize_i8(i8) serialize_i16(i16) serialize_i32(i32) serialize_i64(i64) serialize_i128(i128)
        serialize_u8(u8) serialize_u16(u16) serialize_u32(u32) serialize_u64(u64) serialize_u128(u128)
        serialize_str(&str) serialize_bytes(&[u8]) serialize_unit_variant(Name, u32, Name)
    }

    openers! {
        serialize_seq(Option<usize>) SerializeSeq
        serialize_tuple(usize) SerializeTuple
        serialize_tuple_struct(Name, usize) SerializeTupleStruct
        serialize_tuple_variant(Name, u32, Name, usize) SerializeTupleVariant
        serialize_map(Option<usize>) SerializeMap
        serialize_struct(Name, usize) SerializeStruct
        serialize_struct_variant(Name, u32, Name, usize) SerializeStructVariant
    }

    fn serialize_none(self) -> Result<(), Stopped> {
        self.survey.null()
    }

    fn serialize_unit(self) -> Result<(), Stopped> {
        self.survey.null()
    }

    fn serialize_unit_struct(self, _: Name) -> Result<(), Stopped> {
        if self.survey.nulls_unit_structs { self.survey.null() } else { self.survey.other(()) }
    }

    fn serialize_some<T: Serialize + ?Sized>(mut self, value: &T) -> Result<(), Stopped> {
        self.survey.depth += 1;
        self.enter(value)
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(
        mut self,
        _: Name,
        value: &T,
    ) -> Result<(), Stopped> {
        self.enter(value)
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        mut self,
        _: Name,
        _: u32,
        _: Name,
        value: &T,
    ) -> Result<(), Stopped> {
        self.survey.depth = 0;
        self.enter(value)
    }

    fn is_human_readable(&self) -> bool {
        false
    }
}

macro_rules! parts {
    ($($part:ident: $($method:ident($($ty:ty)?))*;)*) => {$(
        impl ser::$part for Walk<'_> {
            type Ok = ();
            type Error = Stopped;

            $(fn $method<T: Serialize + ?Sized>(&mut self, $(_: $ty,)? value: &T) -> Result<(), Stopped> {
                self.enter(value)
            })*

            #[inline]
            fn end(self) -> Result<(), Stopped> {
                Ok(())
            }
        }
    )*};
}

parts! {
    SerializeSeq: serialize_element();
    SerializeTuple: serialize_element();
    SerializeTupleStruct: serialize_field();
    SerializeTupleVariant: serialize_field();
    SerializeMap: serialize_key() serialize_value();
    SerializeStruct: serialize_field(Name);
    SerializeStructVariant: serialize_field(Name);
}
