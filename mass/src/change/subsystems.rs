//! The values that a world has one of.
//!
//! A subsystem need not be `Sync`, and a game-thread one need not be `Send`. The world is both all
//! the same: `&World` reaches only those that are `Sync`, and a game-thread subsystem is reached
//! and dropped only on the thread that inserted it.
#![allow(unsafe_code)]

use std::any::Any;
use std::ptr::NonNull;
use std::thread::ThreadId;

use super::World;
use crate::Error;
use crate::meta::{Kind, Subsystem, ThreadSafety, TypeInfo, TypeMap};
use crate::unwind::FirstPanic;

struct Entry {
    info: &'static TypeInfo,
    /// From a `Box`, and kept raw so that processors can be lent it through a cell.
    value: Option<NonNull<dyn Any>>,
    thread: Option<ThreadId>,
}

impl Entry {
    #[inline(always)]
    fn is_here(&self) -> bool {
        self.thread.is_none_or(|thread| thread == std::thread::current().id())
    }

    /// Empties the entry. A value that belongs to another thread is leaked.
    fn take(&mut self) -> Option<Box<dyn Any>> {
        let value = self.value.take().filter(|_| self.is_here())?;
        // SAFETY: it came from a `Box`, and the entry no longer has it.
        Some(unsafe { Box::from_raw(value.as_ptr()) })
    }
}

#[derive(Default)]
pub(crate) struct Subsystems {
    entries: Vec<Entry>,
    places: TypeMap<usize>,
    any_on_game_thread: bool,
}

// SAFETY: a game-thread subsystem is neither lent nor dropped elsewhere, and all others are `Send`.
unsafe impl Send for Subsystems {}
// SAFETY: a shared borrow gives only raw pointers, and `World::subsystem_ref` asks for `Sync`.
unsafe impl Sync for Subsystems {}

impl Subsystems {
    /// Null if there is none.
    #[inline(always)]
    pub fn find(&self, info: &TypeInfo) -> Result<*mut u8, Error> {
        match self.places.get(info.id).map(|&at| &self.entries[at]) {
            Some(entry @ Entry { value: Some(value), .. }) if entry.is_here() => {
                Ok(value.as_ptr().cast())
            }
            Some(Entry { value: Some(_), .. }) => {
                Err(Error::WrongThread { subsystem: info.name() })
            }
            _ => Ok(std::ptr::null_mut()),
        }
    }

    #[inline]
    pub fn check_thread(&self) -> Result<(), Error> {
        if self.any_on_game_thread {
            self.entries.iter().try_for_each(|entry| self.find(entry.info).map(drop))?;
        }
        Ok(())
    }

    /// The types that it has a value of.
    #[cfg(feature = "serde")]
    pub fn types(&self) -> impl Iterator<Item = &'static TypeInfo> {
        self.entries.iter().filter(|entry| entry.value.is_some()).map(|entry| entry.info)
    }

    #[cfg(feature = "serde")]
    pub fn discard(&mut self, info: &TypeInfo) {
        self.places.get(info.id).inspect(|&&at| drop(self.entries[at].take()));
    }

    /// Takes a subsystem out. A game-thread one stays if it belongs to another thread.
    pub fn remove(&mut self, info: &TypeInfo) -> Option<Box<dyn Any>> {
        let entry = &mut self.entries[*self.places.get(info.id)?];
        if entry.is_here() { entry.take() } else { None }
    }

    /// `None` if there is none, or it belongs to another thread.
    #[inline]
    pub fn get_mut<T: Subsystem>(&mut self) -> Option<&mut T> {
        // SAFETY: `insert` has checked the type, and the subsystems are borrowed exclusively.
        unsafe { self.find(TypeInfo::of::<T>()).ok()?.cast::<T>().as_mut() }
    }

    pub fn insert(&mut self, info: &'static TypeInfo, value: Box<dyn Any>) {
        assert_eq!((*value).type_id(), info.id);
        let on_game_thread = info.kind == Kind::Subsystem(ThreadSafety::GameThread);
        self.any_on_game_thread |= on_game_thread;
        let thread = on_game_thread.then(|| std::thread::current().id());
        let entry = Entry { info, value: NonNull::new(Box::into_raw(value)), thread };
        match self.places.get(info.id) {
            Some(&at) => drop(std::mem::replace(&mut self.entries[at], entry).take()),
            None => {
                self.places.insert(info.id, self.entries.len());
                self.entries.push(entry);
            }
        }
    }
}

impl Drop for Subsystems {
    fn drop(&mut self) {
        let mut panic = FirstPanic::default();
        for entry in self.entries.iter_mut().rev() {
            panic.catch(|| drop(entry.take()));
        }
        panic.resume_unless_unwinding();
    }
}

impl World {
    /// `None` if there is none, or it belongs to another thread.
    #[inline]
    pub(crate) fn subsystem_ref<T: Subsystem + Sync>(&self) -> Option<&T> {
        // SAFETY: `insert` has checked the type, which is `Sync`, and nothing writes under `&World`.
        unsafe { self.subsystems.find(TypeInfo::of::<T>()).ok()?.cast::<T>().as_ref() }
    }

    /// A subsystem as a slice of one; `None` if there is none, or its type is not known to be `Sync`.
    ///
    /// # Errors
    /// If it belongs to another thread.
    #[cfg(feature = "serde")]
    pub(crate) fn subsystem_slice(
        &self,
        info: &TypeInfo,
    ) -> Result<Option<crate::meta::AnySlice<'_>>, Error> {
        let value = self.subsystems.find(info)?;
        let readable = !value.is_null() && info.erased.serialisers().is_sync_for(info);
        // SAFETY: `insert` has checked the type, which is `Sync`, and nothing writes under `&World`.
        Ok(readable.then(|| unsafe { crate::meta::AnySlice::from_raw(info, value, 1) }))
    }
}
