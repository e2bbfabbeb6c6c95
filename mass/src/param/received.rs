//! The parameters of a processor that runs `on` a signal.

use std::fmt;
use std::marker::PhantomData;
use std::ops::Deref;

use crate::meta::Signal;

/// The signals of one run, sorted by the entity that they were sent to.
pub(crate) struct Delivery<'a, S> {
    pub values: &'a [S],
    /// The signals of the nth signalled row lie from the nth bound to the next.
    pub bounds: &'a [usize],
}

/// The signals that one entity has received since the processor last ran, in the order sent.
///
/// ```
/// use mass::prelude::*;
///
/// #[derive(Fragment)]
/// struct Health(f32);
/// #[derive(Signal)]
/// struct Hit { damage: f32 }
///
/// #[processor(on = Hit)]
/// fn hurt(health: &mut Health, hits: Received<Hit>) {
///     health.0 -= hits.iter().map(|hit| hit.damage).sum::<f32>();
/// }
///
/// let mut world = World::new();
/// let target = world.spawn(Health(10.0));
/// world.signal(target, Hit { damage: 1.0 })?;
/// world.signal(target, Hit { damage: 2.0 })?;
/// world.run::<hurt>(0.1)?;
/// assert_eq!(world.get::<Health>(target).unwrap().0, 7.0);
/// # Ok::<(), mass::Error>(())
/// ```
pub struct Received<'a, S>(&'a [S]);

impl<'a, S> Received<'a, S> {
    /// Wraps signals, to call a processor's function by hand.
    pub fn new(signals: &'a [S]) -> Self {
        Self(signals)
    }
}

impl<S> Deref for Received<'_, S> {
    type Target = [S];

    #[inline(always)]
    fn deref(&self) -> &[S] {
        self.0
    }
}

impl<S> Clone for Received<'_, S> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<S> Copy for Received<'_, S> {}

impl<'a, S> IntoIterator for Received<'a, S> {
    type Item = &'a S;
    type IntoIter = std::slice::Iter<'a, S>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.iter()
    }
}

impl<'a, S> IntoIterator for &Received<'a, S> {
    type Item = &'a S;
    type IntoIter = std::slice::Iter<'a, S>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.iter()
    }
}

impl<S: fmt::Debug> fmt::Debug for Received<'_, S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// What `on = S` adds to a processor's parameters: the log of `S`, to itself.
pub struct On<S>(PhantomData<S>);

/// Refuses an `on = S` whose `S` is no signal.
pub const fn signal<S: Signal>() {}
