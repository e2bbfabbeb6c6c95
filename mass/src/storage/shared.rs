//! The interner of shared values.
//!
//! A value is found by its type and its key's bytes, which are compared in full, so equal hashes
//! never merge two values. It lives while a partition or a handle holds it, and then until the
//! next sweep.
#![allow(unsafe_code)]

use std::alloc::Layout;
use std::mem::ManuallyDrop;
use std::sync::atomic::AtomicU64;
use std::sync::{Arc, Mutex, OnceLock, Weak};

use smallvec::SmallVec;

use super::drop_queue::DropQueue;
use super::{ElementId, PartitionId, SharedId, Storage};
use crate::Error;
use crate::memory::Block;
use crate::meta::{KeyMap, KeyWriter, Moved, SharedFragment, SharedKey, TypeInfo, ValueRef};
use crate::unwind::{lock, lock_mut};

/// What a user's handle holds on to. Its address proves which world it came from.
pub(crate) struct Token(SharedId, OnceLock<Released>);

/// The values whose last handle has gone, after a sweep found that only handles held them.
type Released = Arc<Mutex<Vec<SharedId>>>;

impl Drop for Token {
    fn drop(&mut self) {
        self.1.get().inspect(|released| lock(released).push(self.0));
    }
}

/// Most keys are short, and a world can have a million.
pub(crate) type KeyBytes = SmallVec<[u8; 16]>;

pub(crate) struct SharedValue {
    pub element: ElementId,
    pub info: &'static TypeInfo,
    /// The change version, then the value.
    block: Block,
    /// A place is made before the value moves in, and a panic may come between the two. No chunk
    /// ever has a row that shares an unfilled place.
    filled: bool,
    key: KeyBytes,
    pub(super) partitions: SmallVec<[PartitionId; 4]>,
    /// One of those, which is found through the value and not by a hash.
    pub(super) home: Option<PartitionId>,
    token: Mutex<Weak<Token>>,
    queued: bool,
    /// Whether the running load has put it there.
    #[cfg(feature = "serde")]
    is_loaded: bool,
}

impl SharedValue {
    #[inline(always)]
    pub fn data(&self) -> *mut u8 {
        self.block.start().wrapping_add(self.info.align().max(size_of::<AtomicU64>()))
    }

    #[inline(always)]
    pub fn version(&self) -> &AtomicU64 {
        // SAFETY: `place_of_key` sets a version at the start of the block.
        unsafe { &*self.block.start().cast() }
    }

    /// Sends the value, if there is one, to the drop queue.
    fn empty(&mut self, dropped: &mut DropQueue) {
        if std::mem::take(&mut self.filled) {
            // SAFETY: the place held a value, and counts as empty from now on.
            dropped.push(unsafe { Moved::new(self.info, self.data(), 1) });
        }
    }
}

#[derive(Default)]
pub(crate) struct SharedValues {
    values: Vec<Option<SharedValue>>,
    free: Vec<SharedId>,
    ids: KeyMap<KeyBytes, SharedId>,
    /// The values that no partition held when last seen.
    unheld: Vec<SharedId>,
    /// `None` until a sweep has needed it.
    released: Option<Released>,
    key: KeyWriter,
}

impl SharedValues {
    #[inline(always)]
    pub fn get(&self, id: SharedId) -> &SharedValue {
        self.values[id.index()].as_ref().expect("a shared value outlives its holders")
    }

    fn get_mut(&mut self, id: SharedId) -> &mut SharedValue {
        self.values[id.index()].as_mut().expect("a shared value outlives its holders")
    }

    /// In the order of their keys, which a load keeps.
    pub fn all_of(&self, element: ElementId) -> Vec<SharedId> {
        let mut ids = self.unsorted_of(element);
        ids.sort_unstable_by_key(|&id| &self.get(id).key);
        ids
    }

    pub fn unsorted_of(&self, element: ElementId) -> Vec<SharedId> {
        let is_one = |id: &SharedId| {
            self.values[id.index()].as_ref().is_some_and(|it| it.filled && it.element == element)
        };
        (0..self.values.len() as u32).map(SharedId).filter(is_one).collect()
    }

    pub(super) fn shrink(&mut self) {
        while self.values.pop_if(|value| value.is_none()).is_some() {}
        self.values.shrink_to_fit();
        self.free.retain(|id| id.index() < self.values.len());
        self.free.shrink_to_fit();
        self.ids.shrink_to_fit();
        self.unheld.shrink_to_fit();
        self.released.iter().for_each(|released| lock(released).shrink_to_fit());
        self.values.iter_mut().flatten().for_each(|value| value.partitions.shrink_to_fit());
    }

    /// A value that has moved into its place.
    #[inline]
    pub(super) fn filled(&self, id: SharedId) -> &SharedValue {
        let value = self.get(id);
        assert!(value.filled, "the shared value has not arrived");
        value
    }

    /// Finds or makes the place of the values equal to `value`, which it only reads. Runs user code.
    pub(super) fn place_for(&mut self, element: ElementId, value: ValueRef<'_>) -> SharedId {
        // A hand-written key may replace the writer, so the type goes last, where it cannot be lost.
        self.key.bytes.clear();
        value.info().erased.write_key(value, &mut self.key);
        self.place_of_key(element, value.info())
    }

    fn place_of_key(&mut self, element: ElementId, info: &'static TypeInfo) -> SharedId {
        element.0.write_key(&mut self.key);
        if let Some(&id) = self.ids.get(&*self.key.bytes) {
            return id;
        }

        let (layout, _) =
            Layout::new::<AtomicU64>().extend(info.layout).expect("it fits in memory");
        let block = Block::new(layout);
        // SAFETY: the block's layout starts with room for a version.
        unsafe { block.start().cast::<AtomicU64>().write(AtomicU64::new(0)) };
        let key = KeyBytes::from_slice(&self.key.bytes);
        let id = self.free.pop().unwrap_or_else(|| {
            self.values.push(None);
            SharedId(self.values.len() as u32 - 1)
        });
        self.ids.insert(key.clone(), id);
        self.unheld.push(id);
        self.values[id.index()] = Some(SharedValue {
            element,
            info,
            block,
            filled: false,
            key,
            partitions: SmallVec::new(),
            home: None,
            token: Mutex::default(),
            queued: true,
            #[cfg(feature = "serde")]
            is_loaded: false,
        });
        id
    }

    /// Moves `value` into its place, or to the drop queue if an equal one was there first.
    pub(super) fn fill(&mut self, id: SharedId, value: Moved<'_>, dropped: &mut DropQueue) {
        let place = self.get_mut(id);
        assert!(place.info == value.info() && value.len() == 1);
        if std::mem::replace(&mut place.filled, true) {
            return dropped.push(value);
        }
        // SAFETY: the place is room for one value of this type, and held none.
        unsafe { place.data().copy_from_nonoverlapping(value.into_raw(), place.info.size()) };
    }

    pub fn token(&self, id: SharedId) -> Arc<Token> {
        let mut known = lock(&self.get(id).token);
        known.upgrade().unwrap_or_else(|| {
            let token = Arc::new(Token(id, OnceLock::new()));
            *known = Arc::downgrade(&token);
            token
        })
    }

    pub fn has_token(&self, id: SharedId) -> bool {
        lock(&self.get(id).token).strong_count() > 0
    }

    /// The value of the type `info` that `token` holds.
    ///
    /// # Errors
    /// If the token is another world's.
    pub fn redeem(&self, token: &Arc<Token>, info: &TypeInfo) -> Result<SharedId, Error> {
        match self.values.get(token.0.index()) {
            Some(Some(value)) if lock(&value.token).as_ptr() == Arc::as_ptr(token) => {
                assert!(value.filled && value.info == info, "the handle is of another type");
                Ok(token.0)
            }
            _ => Err(Error::ForeignShared { name: info.name() }),
        }
    }

    /// Returns the partition's place in the value's list.
    pub(super) fn hold(&mut self, id: SharedId, by: PartitionId) -> u32 {
        let partitions = &mut self.get_mut(id).partitions;
        partitions.push(by);
        partitions.len() as u32 - 1
    }

    /// Makes the partition the value's home unless it has one, and says so.
    pub(super) fn offer_home(&mut self, id: SharedId, partition: PartitionId) -> bool {
        *self.get_mut(id).home.get_or_insert(partition) == partition
    }

    /// Takes the partition at that place from the value's list, and returns the one that is there now.
    pub(super) fn release(&mut self, id: SharedId, place: u32) -> Option<PartitionId> {
        let value = self.get_mut(id);
        let partition = value.partitions.swap_remove(place as usize);
        value.home.take_if(|home| *home == partition);
        let moved = value.partitions.get(place as usize).copied();
        self.queue_if_unheld(id);
        moved
    }

    fn queue_if_unheld(&mut self, id: SharedId) {
        if let Some(Some(value)) = self.values.get_mut(id.index())
            && value.partitions.is_empty()
            && !std::mem::replace(&mut value.queued, true)
        {
            self.unheld.push(id);
        }
    }

    #[inline]
    pub(super) fn needs_sweep(&self) -> bool {
        !self.unheld.is_empty() || self.released.as_ref().is_some_and(|it| !lock(it).is_empty())
    }

    /// Sends the values that nothing holds to the drop queue.
    pub(super) fn sweep(&mut self, dropped: &mut DropQueue) {
        if let Some(released) = self.released.clone() {
            let released = &mut *lock(&released);
            // Handles may be dropped on any thread, and the order decides that of the drops.
            released.sort_unstable();
            released.drain(..).for_each(|id| self.queue_if_unheld(id));
        }
        let mut unheld = std::mem::take(&mut self.unheld);
        for id in unheld.drain(..) {
            let value = self.get_mut(id);
            value.queued = false;
            if value.partitions.is_empty() {
                match lock_mut(&mut value.token).upgrade() {
                    Some(token) => {
                        _ = token.1.get_or_init(|| self.released.get_or_insert_default().clone())
                    }
                    None => self.evict(id, dropped),
                }
            }
        }
        self.unheld = unheld;
    }

    fn evict(&mut self, id: SharedId, dropped: &mut DropQueue) {
        if let Some(mut value) = self.values[id.index()].take() {
            self.ids.remove(&value.key);
            self.free.push(id);
            value.empty(dropped);
        }
    }

    pub(super) fn evict_all(&mut self, dropped: &mut DropQueue) {
        (0..self.values.len()).for_each(|at| self.evict(SharedId(at as u32), dropped));
    }
}

#[cfg(feature = "serde")]
impl SharedValue {
    /// The key that it was interned with.
    pub fn key(&self) -> &[u8] {
        &self.key[..self.key.len() - size_of::<ElementId>()]
    }
}

#[cfg(feature = "serde")]
impl SharedValues {
    /// Moves `value` in under that key, in place of any that is there. `likely` saves the look-up if it
    /// is that one.
    pub(super) fn put(
        &mut self,
        element: ElementId,
        (key, likely): (&[u8], SharedId),
        value: Moved<'_>,
        dropped: &mut DropQueue,
    ) -> SharedId {
        let id = match self.values.get(likely.index()) {
            Some(Some(it)) if it.element == element && it.key() == key => likely,
            _ => {
                key.clone_into(&mut self.key.bytes);
                self.place_of_key(element, value.info())
            }
        };
        self.get_mut(id).empty(dropped);
        self.fill(id, value, dropped);
        self.get_mut(id).is_loaded = true;
        id
    }

    /// Every partition is gone. Only the values that have been put since, or that a handle holds, stay.
    pub(super) fn release_all(&mut self, dropped: &mut DropQueue) {
        self.unheld.clear();
        for id in (0..self.values.len() as u32).map(SharedId) {
            let Some(value) = &mut self.values[id.index()] else { continue };
            if std::mem::take(&mut value.is_loaded) || lock_mut(&mut value.token).strong_count() > 0
            {
                value.partitions.clear();
                (value.home, value.queued) = (None, true);
                self.unheld.push(id);
            } else {
                self.evict(id, dropped);
            }
        }
    }
}

impl Storage {
    /// The place of the values equal to `value`, which is interned if there is none.
    pub fn intern<T: SharedFragment>(&mut self, value: T) -> SharedId {
        let element = self.register(TypeInfo::of::<T>());
        let id = self.shared.place_for(element, ValueRef::new(&value));
        let mut value = ManuallyDrop::new(value);
        // SAFETY: it is a live `T`, which `ManuallyDrop` keeps from being dropped here.
        let value = unsafe { Moved::new(TypeInfo::of::<T>(), (&raw mut value).cast(), 1) };
        self.shared.fill(id, value, &mut self.dropped);
        id
    }
}

#[cfg(test)]
mod tests {
    use std::hash::{BuildHasher, Hasher};

    use crate::meta::KeyMap;
    use crate::{SharedFragment, World};

    #[derive(SharedFragment, Debug, PartialEq)]
    #[mass(key)]
    struct Pair(u64, u64);

    #[test]
    fn two_values_whose_hashes_collide_stay_two() {
        let map = KeyMap::<(), ()>::default();
        let state_after = |first: u64| {
            let mut hasher = map.hasher().build_hasher();
            hasher.write_usize(20);
            hasher.write_u64(first);
            hasher.finish()
        };
        // The second word cancels the state that the first left.
        let pair = |first: u64| Pair(first, state_after(first));
        let mut world = World::new();
        let (a, b) = (world.spawn(pair(1)), world.spawn(pair(2)));

        let keys = world.storage.shared.ids.keys();
        let hashes: Vec<u64> = keys.map(|key| map.hasher().hash_one(key)).collect();
        assert_eq!(hashes, [hashes[0]; 2]);
        assert_eq!((world.get(a), world.get(b)), (Some(&pair(1)), Some(&pair(2))));
    }
}
