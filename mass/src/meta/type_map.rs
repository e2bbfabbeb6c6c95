//! A map from `TypeId` to a small value, for the look-up that opens every direct call.
//!
//! The key is a constant at each call site, so a hit is a mask, a load and a compare: a third of
//! the instructions of `HashMap`. It cannot be iterated, so no order can depend on a `TypeId`.

use std::any::TypeId;
use std::hash::{Hash, Hasher};

pub(crate) struct TypeMap<V> {
    /// Empty, or a power of two long and at most a quarter full.
    entries: Vec<Option<(TypeId, V)>>,
    len: usize,
}

impl<V> Default for TypeMap<V> {
    fn default() -> Self {
        Self { entries: Vec::new(), len: 0 }
    }
}

impl<V> TypeMap<V> {
    #[inline(always)]
    pub fn get(&self, key: TypeId) -> Option<&V> {
        let mut at = hash(key);
        loop {
            let (found, value) = self.entries.get(self.wrap(at))?.as_ref()?;
            if *found == key {
                return Some(value);
            }
            at = at.wrapping_add(1);
        }
    }

    pub fn get_mut(&mut self, key: TypeId) -> Option<&mut V> {
        let mut at = self.wrap(hash(key));
        while self.entries.get(at)?.as_ref()?.0 != key {
            at = self.wrap(at + 1);
        }
        self.entries[at].as_mut().map(|(_, value)| value)
    }

    /// Adds a key that is not in the map.
    pub fn insert(&mut self, key: TypeId, value: V) {
        debug_assert!(self.get(key).is_none(), "the key is in the map");
        self.len += 1;
        if self.len * 4 > self.entries.len() {
            let grown = (0..(self.len * 4).next_power_of_two()).map(|_| None).collect();
            for (key, value) in std::mem::replace(&mut self.entries, grown).into_iter().flatten() {
                self.place(key, value);
            }
        }
        self.place(key, value);
    }

    fn place(&mut self, key: TypeId, value: V) {
        let mut at = self.wrap(hash(key));
        while self.entries[at].is_some() {
            at = self.wrap(at + 1);
        }
        self.entries[at] = Some((key, value));
    }

    #[inline(always)]
    fn wrap(&self, at: usize) -> usize {
        at & self.entries.len().wrapping_sub(1)
    }
}

/// A `TypeId` is a hash already.
#[inline(always)]
fn hash(key: TypeId) -> usize {
    struct Bits(u64);
    impl Hasher for Bits {
        #[inline(always)]
        fn finish(&self) -> u64 {
            self.0
        }
        #[inline(always)]
        fn write_u64(&mut self, bits: u64) {
            self.0 ^= bits;
        }
        fn write(&mut self, bytes: &[u8]) {
            self.0 = bytes.iter().fold(self.0, |bits, &b| bits.rotate_left(8) ^ u64::from(b));
        }
    }
    let mut bits = Bits(0);
    key.hash(&mut bits);
    bits.finish() as usize
}
