//! The values that a world has one of.
//!
//! A subsystem need not be `Sync`, and a game-thread one need not be `Send`. The world is both all
//! the same: `&World` reaches only those that are `Sync`, and a game-thread subsystem is reached
//! and dropped only on the thread that inserted it.

use std::any::Any;
use std::ptr::NonNull;
use std::thread::ThreadId;

use crate::error::OrRaise;
use crate::meta::{Kind, Subsystem, ThreadSafety, TypeInfo, TypeMap};
use crate::unwind::FirstPanic;
use crate::{Error, World};

struct Entry {
    info: &'static TypeInfo,
    /// From a `Box`, and kept raw so that processors can be lent it through `&World`.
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
    any_tied: bool,
}

// SAFETY: see the module's note; every other kind of subsystem is `Send`.
unsafe impl Send for Subsystems {}
// SAFETY: see the module's note.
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
        if self.any_tied {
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

    pub fn insert(&mut self, info: &'static TypeInfo, value: Box<dyn Any>) {
        assert_eq!((*value).type_id(), info.id);
        let tied = info.kind == Kind::Subsystem(ThreadSafety::GameThread);
        self.any_tied |= tied;
        let thread = tied.then(|| std::thread::current().id());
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
    /// Gives the world a subsystem, in place of any earlier one of its type.
    ///
    /// # Panics
    /// If its type is limited to other contexts.
    #[track_caller]
    pub fn insert_subsystem<T: Subsystem>(&mut self, value: T) {
        self.check_context(TypeInfo::of::<T>()).or_raise();
        self.subsystems.insert(TypeInfo::of::<T>(), Box::new(value));
    }

    /// Takes a subsystem out. A game-thread one stays if it belongs to another thread.
    pub fn remove_subsystem<T: Subsystem>(&mut self) -> Option<T> {
        let at = *self.subsystems.places.get(TypeInfo::of::<T>().id)?;
        let entry = Some(&mut self.subsystems.entries[at]).filter(|entry| entry.is_here())?;
        Some(*entry.take()?.downcast().ok()?)
    }

    /// The subsystem `T`; `None` if there is none, or it belongs to another thread. For one that is
    /// not `Sync`, use [`subsystem_mut`](Self::subsystem_mut).
    #[inline]
    pub fn subsystem<T: Subsystem + Sync>(&self) -> Option<&T> {
        // SAFETY: a `T`, which nothing writes while a user holds `&World`.
        unsafe { self.subsystems.find(TypeInfo::of::<T>()).ok()?.cast::<T>().as_ref() }
    }

    /// The subsystem `T`, to write; `None` if there is none, or it belongs to another thread.
    #[inline]
    pub fn subsystem_mut<T: Subsystem>(&mut self) -> Option<&mut T> {
        // SAFETY: a `T`, and the world is borrowed exclusively.
        unsafe { self.subsystems.find(TypeInfo::of::<T>()).ok()?.cast::<T>().as_mut() }
    }
}
