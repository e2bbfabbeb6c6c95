//! What snapshots need of processors: the state that they keep from run to run.

use super::Runner;
use crate::signal::Cursor;
use crate::snapshot::{Serialisers, SerialisersOf};
use crate::{Error, TypeInfo, World};

pub(crate) enum Kept {
    /// A place in the log of that type of signal.
    Cursor(&'static TypeInfo, Cursor),
    Local {
        value: *mut u8,
        /// Only its identity; the processor's definition knows its abilities.
        bare: Serialisers,
        /// Moves another value in, or without one the default.
        replace: unsafe fn(*mut u8, Option<*const u8>),
    },
}

impl Kept {
    pub fn local<T: Default + 'static>(value: &mut T) -> Self {
        unsafe fn replace<T: Default>(value: *mut u8, new: Option<*const u8>) {
            // SAFETY: the caller passes the `T` itself, and another that is not used again.
            unsafe {
                drop(
                    value
                        .cast::<T>()
                        .replace(new.map_or_else(T::default, |new| new.cast::<T>().read())),
                )
            }
        }
        Self::Local {
            value: std::ptr::from_mut(value).cast(),
            bare: SerialisersOf::<T>::NOTHING.erase(),
            replace: replace::<T>,
        }
    }
}

impl World {
    /// Visits the observers, and the processors that [`run`](Self::run) has run.
    pub(crate) fn each_runner(
        &self,
        visit: &mut dyn FnMut(&mut Runner) -> Result<(), Error>,
    ) -> Result<(), Error> {
        use crate::unwind::lock;
        if let Some(installed) = self.extension::<super::observer::Installed>() {
            installed.0.iter().try_for_each(|(_, observer)| visit(&mut lock(&observer.runner)))?;
        }
        self.extension::<super::run::Kept>()
            .map_or(Ok(()), |kept| lock(&kept.0).iter_mut().try_for_each(visit))
    }
}
