//! Finds what could not be saved: values that are nested too deep, and options that would load as `None`
//! though they are `Some`.
//!
//! On the way it hashes the values, which is far quicker than encoding them.
//!
//! Both formats write `Some(value)` as the value alone, so `Some(None)` and `Some(())` look like `None`.

use std::fmt;

use serde::ser::{self, Serialize, Serializer};
use xxhash_rust::xxh3::xxh3_64;

/// Far more than a file may have, and far less than fills a stack.
const MAX_NESTING: u32 = 1024;

/// What is hashed for a null, before the value of a `Some`, and at the end of a list or a map.
const NULL: u64 = 0x6e75_6c6c_6e75_6c6c;
const SOME: u64 = !NULL;
const END: u64 = NULL << 1;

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
    pub digest: u64,
}

/// Walks a value without writing it.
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
        self.nulls += 1;
        self.other(NULL)
    }

    #[inline]
    fn mix(&mut self, bits: u64) {
        self.digest = (self.digest.rotate_left(26) ^ bits)
            .wrapping_mul(0x9e37_79b9_7f4a_7c15)
            .wrapping_add(1);
    }

    /// Notes anything but a null.
    #[inline]
    fn other(&mut self, bits: u64) -> Result<(), Stopped> {
        self.depth = 0;
        self.mix(bits);
        Ok(())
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
    ($($method:ident($($name:tt: $ty:ty),*) $bits:expr;)*) => {$(
        #[inline]
        fn $method(self, $($name: $ty),*) -> Result<(), Stopped> {
            self.survey.other($bits)
        }
    )*};
}

macro_rules! openers {
    ($($method:ident($($name:tt: $ty:ty),*) $part:ident $($variant:ident)?;)*) => {$(
        type $part = Self;

        #[inline]
        fn $method(self, $($name: $ty),*) -> Result<Self, Stopped> {
            self.survey.depth = 0;
            $(self.survey.mix($variant.into());)?
            Ok(self)
        }
    )*};
}

type Name = &'static str;

impl Serializer for Walk<'_> {
    type Ok = ();
    type Error = Stopped;

    leaves! {
        serialize_bool(it: bool) it.into();
        serialize_char(it: char) it.into();
        serialize_f32(it: f32) it.to_bits().into();
        serialize_f64(it: f64) it.to_bits();
        serialize_i8(it: i8) it as u64;
        serialize_i16(it: i16) it as u64;
        serialize_i32(it: i32) it as u64;
        serialize_i64(it: i64) it as u64;
        serialize_i128(it: i128) xxh3_64(&it.to_le_bytes());
        serialize_u8(it: u8) it.into();
        serialize_u16(it: u16) it.into();
        serialize_u32(it: u32) it.into();
        serialize_u64(it: u64) it;
        serialize_u128(it: u128) xxh3_64(&it.to_le_bytes());
        serialize_str(it: &str) xxh3_64(it.as_bytes());
        serialize_bytes(it: &[u8]) xxh3_64(it);
        serialize_unit_variant(_: Name, variant: u32, _: Name) variant.into();
    }

    openers! {
        serialize_seq(_: Option<usize>) SerializeSeq;
        serialize_tuple(_: usize) SerializeTuple;
        serialize_tuple_struct(_: Name, _: usize) SerializeTupleStruct;
        serialize_tuple_variant(_: Name, variant: u32, _: Name, _: usize) SerializeTupleVariant variant;
        serialize_map(_: Option<usize>) SerializeMap;
        serialize_struct(_: Name, _: usize) SerializeStruct;
        serialize_struct_variant(_: Name, variant: u32, _: Name, _: usize) SerializeStructVariant variant;
    }

    fn serialize_none(self) -> Result<(), Stopped> {
        self.survey.null()
    }

    fn serialize_unit(self) -> Result<(), Stopped> {
        self.survey.null()
    }

    fn serialize_unit_struct(self, _: Name) -> Result<(), Stopped> {
        if self.survey.nulls_unit_structs { self.survey.null() } else { self.survey.other(0) }
    }

    fn serialize_some<T: Serialize + ?Sized>(mut self, value: &T) -> Result<(), Stopped> {
        self.survey.depth += 1;
        self.survey.mix(SOME);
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
        variant: u32,
        _: Name,
        value: &T,
    ) -> Result<(), Stopped> {
        self.survey.other(variant.into())?;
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
                self.survey.mix(END);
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
