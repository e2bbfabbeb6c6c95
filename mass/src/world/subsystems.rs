//! The calls on the values that a world has one of.

use crate::World;
use crate::error::OrRaise;
use crate::meta::{Subsystem, TypeInfo};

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
        Some(*self.subsystems.remove(TypeInfo::of::<T>())?.downcast().ok()?)
    }

    /// The subsystem `T`; `None` if there is none, or it belongs to another thread. For one that is
    /// not `Sync`, use [`subsystem_mut`](Self::subsystem_mut).
    #[inline]
    pub fn subsystem<T: Subsystem + Sync>(&self) -> Option<&T> {
        self.subsystem_ref()
    }

    /// The subsystem `T`, to write; `None` if there is none, or it belongs to another thread.
    #[inline]
    pub fn subsystem_mut<T: Subsystem>(&mut self) -> Option<&mut T> {
        self.subsystems.get_mut()
    }
}
