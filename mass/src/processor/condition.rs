//! Run conditions. Each says what it reads, so the scheduler knows how early it can ask.

use std::marker::PhantomData;

use crate::{Subsystem, Time, TypeInfo, World};

/// What a condition's answer can depend on.
#[derive(Clone, Copy)]
#[allow(missing_docs)]
pub enum Reads {
    World,
    Clock,
    Subsystem(&'static TypeInfo),
}

#[allow(missing_docs)]
pub trait Input: 'static {
    const READS: Reads;

    fn find(world: &World) -> Option<&Self>;
}

impl Input for World {
    const READS: Reads = Reads::World;

    fn find(world: &World) -> Option<&Self> {
        Some(world)
    }
}

impl Input for Time {
    const READS: Reads = Reads::Clock;

    fn find(world: &World) -> Option<&Self> {
        Some(world.time())
    }
}

#[diagnostic::do_not_recommend]
impl<T: Subsystem + Sync> Input for T {
    const READS: Reads = Reads::Subsystem(TypeInfo::of::<T>());

    fn find(world: &World) -> Option<&Self> {
        world.subsystem()
    }
}

/// What a run condition can take: the [`World`], the [`Time`], or a subsystem that is `Sync`.
#[diagnostic::on_unimplemented(
    message = "a run condition cannot take `&{Self}`",
    note = "take `&Time`, a subsystem that is `Sync`, or `&World` to read anything else"
)]
pub trait ConditionInput: Input {}

#[diagnostic::do_not_recommend]
impl<T: Input> ConditionInput for T {}

/// A [`Condition`] without its types.
#[allow(missing_docs)]
pub trait AnyCondition: Send + Sync {
    fn reads(&self) -> Reads;

    /// # Errors
    /// The subsystem that the world lacks.
    fn holds(&self, world: &World) -> Result<bool, &'static TypeInfo>;
}

/// A function of `&T`.
pub struct Condition<T, F = fn(&T) -> bool>(F, PhantomData<fn(&T)>);

#[allow(missing_docs)]
impl<T> Condition<T> {
    /// Without a bound, since [`AnyCondition`] has it and a mistake should give one error.
    pub const fn new(function: fn(&T) -> bool) -> Self {
        Self(function, PhantomData)
    }
}

impl<T, F> Condition<T, F> {
    pub(crate) fn of(closure: F) -> Self {
        Self(closure, PhantomData)
    }
}

impl<T: ConditionInput, F: Fn(&T) -> bool + Send + Sync> AnyCondition for Condition<T, F> {
    fn reads(&self) -> Reads {
        T::READS
    }

    fn holds(&self, world: &World) -> Result<bool, &'static TypeInfo> {
        match (T::find(world), T::READS) {
            (None, Reads::Subsystem(info)) => Err(info),
            (input, _) => Ok(input.is_some_and(&self.0)),
        }
    }
}
