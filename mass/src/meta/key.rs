//! The identity of a shared value: canonical bytes, the same on every platform.
//!
//! Every encoding is self-delimiting, so that two different keys never give the same bytes.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet, LinkedList, VecDeque};
use std::hash::{BuildHasherDefault, Hasher};
use std::marker::PhantomData;
use std::num::{NonZero, Saturating, Wrapping};
use std::ops::{Range, RangeInclusive};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use crate::Entity;

/// A type that can be a `#[mass(key)]` field of a shared fragment.
///
/// Two values are the same key when they write the same bytes. Floats write `0.0` and `-0.0`
/// alike, and every NaN alike. Derive it for your own types.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be part of a shared fragment's key",
    label = "not a `SharedKey`",
    note = "add `#[derive(SharedKey)]` to the type, name a function that writes it with `#[mass(key, with = path)]`, or leave the field out with `#[mass(skip)]`"
)]
pub trait SharedKey {
    /// Writes the parts of the value that make up its identity.
    fn write_key(&self, key: &mut KeyWriter);
}

/// Collects the bytes of a key. Write to it through [`SharedKey::write_key`] of simpler values.
#[derive(Debug, Default)]
pub struct KeyWriter {
    pub(crate) bytes: Vec<u8>,
}

impl KeyWriter {
    fn sequence<T: SharedKey>(&mut self, items: impl ExactSizeIterator<Item = T>) {
        items.len().write_key(self);
        items.for_each(|item| item.write_key(self));
    }

    fn unordered<T: SharedKey>(&mut self, items: impl Iterator<Item = T>) {
        let bytes_of = |item: T| {
            let mut key = Self::default();
            item.write_key(&mut key);
            key.bytes
        };
        let mut items: Vec<Vec<u8>> = items.map(bytes_of).collect();
        items.sort_unstable();
        self.sequence(items.iter());
    }
}

macro_rules! keys {
    ($([$($generics:tt)*] $ty:ty => |$value:pat_param, $key:pat_param| $body:expr;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> SharedKey for $ty {
            #[inline]
            fn write_key(&self, $key: &mut KeyWriter) {
                let $value = self;
                $body;
            }
        }
    )*};
}

macro_rules! integers {
    ($($ty:ty)*) => {$(keys! {
        [] $ty => |value, key| key.bytes.extend_from_slice(&value.to_le_bytes());
        [] NonZero<$ty> => |value, key| value.get().write_key(key);
    })*};
}

integers!(u8 u16 u32 u64 u128 i8 i16 i32 i64 i128);

keys! {
    [] usize => |value, key| (*value as u64).write_key(key);
    [] isize => |value, key| (*value as i64).write_key(key);
    [] NonZero<usize> => |value, key| value.get().write_key(key);
    [] NonZero<isize> => |value, key| value.get().write_key(key);
    [] bool => |value, key| u8::from(*value).write_key(key);
    [] char => |value, key| u32::from(*value).write_key(key);
    // Adding zero turns -0.0 into 0.0.
    [] f32 => |x, key| if x.is_nan() { u32::MAX } else { (x + 0.0).to_bits() }.write_key(key);
    [] f64 => |x, key| if x.is_nan() { u64::MAX } else { (x + 0.0).to_bits() }.write_key(key);
    [] str => |text, key| text.as_bytes().write_key(key);
    [] String => |text, key| text.as_str().write_key(key);
    [] Path => |path, key| path.as_os_str().as_encoded_bytes().write_key(key);
    [] PathBuf => |path, key| path.as_path().write_key(key);
    [] Duration => |value, key| value.as_nanos().write_key(key);
    [] Entity => |entity, key| entity.to_bits().write_key(key);
    [T: ?Sized] PhantomData<T> => |_, _| {};
    [T: SharedKey + ?Sized] &T => |value, key| T::write_key(value, key);
    [T: SharedKey + ?Sized] Box<T> => |value, key| T::write_key(value, key);
    [T: SharedKey + ?Sized] Arc<T> => |value, key| T::write_key(value, key);
    [T: SharedKey + ToOwned + ?Sized] Cow<'_, T> => |value, key| T::write_key(value, key);
    [T: SharedKey] Wrapping<T> => |value, key| value.0.write_key(key);
    [T: SharedKey] Saturating<T> => |value, key| value.0.write_key(key);
    [T: SharedKey] Option<T> => |value, key| key.sequence(value.iter());
    [T: SharedKey, E: SharedKey] Result<T, E> =>
        |value, key| (value.as_ref().ok(), value.as_ref().err()).write_key(key);
    [T: SharedKey] Range<T> => |range, key| (&range.start, &range.end).write_key(key);
    [T: SharedKey] RangeInclusive<T> => |range, key| (range.start(), range.end()).write_key(key);
    [T: SharedKey, const N: usize] [T; N] => |items, key| items.iter().for_each(|x| x.write_key(key));
    [T: SharedKey] [T] => |items, key| key.sequence(items.iter());
    [T: SharedKey] Vec<T> => |items, key| key.sequence(items.iter());
    [T: SharedKey] VecDeque<T> => |items, key| key.sequence(items.iter());
    [T: SharedKey] LinkedList<T> => |items, key| key.sequence(items.iter());
    [T: SharedKey] BTreeSet<T> => |items, key| key.sequence(items.iter());
    [K: SharedKey, V: SharedKey] BTreeMap<K, V> => |items, key| key.sequence(items.iter());
    [T: SharedKey, S] HashSet<T, S> => |items, key| key.unordered(items.iter());
    [K: SharedKey, V: SharedKey, S] HashMap<K, V, S> => |items, key| key.unordered(items.iter());
}

macro_rules! tuple_key {
    ($($T:ident $index:tt)*) => {keys! {
        [$($T: SharedKey),*] ($($T,)*) => |_tuple, _key| { $(_tuple.$index.write_key(_key);)* };
    }};
}

for_tuples!(tuple_key);

macro_rules! glam_keys {
    ($($feature:literal $glam:ident),*) => {$(
        #[cfg(feature = $feature)]
        const _: () = {
            glam_keys!($glam to_array: Vec2 Vec3 Vec3A Vec4 Quat DVec2 DVec3 DVec4 DQuat);
            glam_keys!($glam to_array: IVec2 IVec3 IVec4 UVec2 UVec3 UVec4);
            glam_keys!($glam to_cols_array: Mat2 Mat3 Mat3A Mat4 Affine2 Affine3A);
            glam_keys!($glam to_cols_array: DMat2 DMat3 DMat4 DAffine2 DAffine3);
        };
    )*};
    ($glam:ident $method:ident: $($ty:ident)*) => {$(keys! {
        [] $glam::$ty => |value, key| value.$method().write_key(key);
    })*};
}

glam_keys!("glam" glam, "glam_0_32" glam_0_32, "glam_0_33" glam_0_33, "glam_0_34" glam_0_34);

/// A map for the crate's own keys. Its hash has no random seed, and is quick on short keys.
pub(crate) type KeyMap<K, V> = HashMap<K, V, BuildHasherDefault<KeyHasher>>;

#[derive(Default)]
pub(crate) struct KeyHasher(u64);

impl Hasher for KeyHasher {
    #[inline]
    fn write(&mut self, bytes: &[u8]) {
        let (words, rest) = bytes.as_chunks::<8>();
        for word in words {
            self.write_u64(u64::from_le_bytes(*word));
        }
        if !rest.is_empty() {
            self.write_u64(rest.iter().fold(0, |word, &byte| word << 8 | u64::from(byte)));
        }
    }

    #[inline]
    fn write_u64(&mut self, word: u64) {
        let product = u128::from(self.0 ^ word) * 0x9e37_79b9_7f4a_7c15;
        self.0 = (product >> 64) as u64 ^ product as u64;
    }

    #[inline]
    fn write_usize(&mut self, word: usize) {
        self.write_u64(word as u64);
    }

    #[inline]
    fn finish(&self) -> u64 {
        self.0
    }
}
