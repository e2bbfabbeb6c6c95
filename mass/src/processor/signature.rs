//! Ties a list of parameter types to the closure that takes them, and makes the loop around it.
#![allow(unsafe_code)]

use std::marker::PhantomData;
use std::ops::Deref;

use super::{Definition, Label, Options};
use crate::error::BoxedError;
use crate::meta::Signal;
use crate::param::On;
use crate::query::{ChunkIter, Cursor, Env, Param};
use crate::requirement::{Access, Requirements};
use crate::signal::Trigger;
use crate::workers::vectorised;

/// A type on its way into a [`Signature`]. Passing it through `vetted` makes a wrong type one error,
/// not many: the method is then found on `Refused`, and leaves the type unknown.
pub struct Parameter<T: ?Sized>(PhantomData<fn() -> *const T>);

#[allow(missing_docs)]
impl<T: ?Sized> Parameter<T> {
    pub const NEW: Self = Self(PhantomData);
}

#[allow(missing_docs)]
impl<T: Param> Parameter<T> {
    pub const fn vetted(self) -> Self {
        self
    }
}

/// What is left of a [`Parameter`] that a processor cannot take.
pub struct Refused;

#[allow(missing_docs)]
impl Refused {
    pub const fn vetted<Unknown>(&self) -> Parameter<Unknown> {
        Parameter::NEW
    }
}

impl<T: ?Sized> Deref for Parameter<T> {
    type Target = Refused;

    fn deref(&self) -> &Refused {
        &Refused
    }
}

/// What a processor can return.
#[diagnostic::on_unimplemented(
    message = "a processor cannot return `{Self}`",
    label = "nothing would receive this",
    note = "return `()`, or `Result<(), E>` where `E` is an error that is `Send + Sync`, or a string"
)]
#[allow(missing_docs)]
pub trait Outcome {
    fn note(self, first: &mut Option<BoxedError>);
}

#[diagnostic::do_not_recommend]
impl Outcome for () {
    #[inline(always)]
    fn note(self, _: &mut Option<BoxedError>) {}
}

#[diagnostic::do_not_recommend]
impl<E: Into<BoxedError>> Outcome for Result<(), E> {
    #[inline(always)]
    fn note(self, first: &mut Option<BoxedError>) {
        if let (Err(error), None) = (self, &first) {
            *first = Some(error.into());
        }
    }
}

/// One call of a kernel.
pub(super) struct Call<'a> {
    /// `None` for a processor that runs once a frame.
    pub chunks: Option<ChunkIter<'a>>,
    pub env: Env,
    /// Whether it runs once for each row even if no parameter differs from row to row.
    pub triggered: bool,
}

/// Runs the function for every row, whatever it returns, so that the result does not depend on where
/// the loop was cut. Gives the first error.
pub(super) type Kernel = unsafe fn(&Call<'_>) -> Option<BoxedError>;

/// The parameters so far, as nested pairs: `((((), A), B), C)`.
pub struct Signature<P> {
    trigger: Option<Trigger>,
    params: PhantomData<fn(P) -> P>,
}

#[allow(missing_docs)]
impl Signature<()> {
    pub const NEW: Self = Self { trigger: None, params: PhantomData };
}

#[allow(missing_docs)]
impl<P: Param> Signature<P> {
    const CHAIN: &'static Access = &P::ACCESS;

    pub const fn param<T>(self, _: Parameter<T>) -> Signature<(P, T)> {
        Signature { trigger: self.trigger, params: PhantomData }
    }

    pub const fn on<S: Signal>(self, _: Parameter<On<S>>) -> Signature<(P, On<S>)> {
        Signature { trigger: Some(Trigger::of::<S>()), params: PhantomData }
    }

    pub const fn describe<R: Outcome, F: Fn(P::Item<'_>) -> R + Copy + Sync>(
        self,
        label: Label,
        name: &'static str,
        names: &'static [&'static str],
        options: Options,
        _function: F,
    ) -> Definition {
        assert!(size_of::<F>() == 0, "the closure captures nothing");
        let triggered = self.trigger.is_some() || !options.events.is_empty();
        let requirements = Requirements { chain: Self::CHAIN, names, triggered };
        Definition {
            label,
            name,
            requirements,
            options,
            trigger: self.trigger,
            kernel: kernel::<P, R, F>,
            #[cfg(feature = "serde")]
            locals: P::locals,
        }
    }
}

/// # Safety
/// The call was bound for `P`, has chunks if `P` fetches from chunks, and nothing else holds access
/// that conflicts with it.
unsafe fn kernel<P: Param, R: Outcome, F: Fn(P::Item<'_>) -> R + Copy + Sync>(
    call: &Call<'_>,
) -> Option<BoxedError> {
    // SAFETY: `describe` was given an `F`, which has no size and may be copied to any thread.
    let function: F = unsafe { std::mem::zeroed() };
    let mut first = None;
    if const { P::ACCESS.shape().in_chunks } {
        let first = &mut first;
        // SAFETY: `P` fetches from chunks, so the call has them, and they and `env` are bound for `P`.
        vectorised(
            #[inline(always)]
            move || unsafe {
                // With its own copy of the clock, the loop can tell that no write changes `dt`.
                let time = *call.env.time;
                let shape = const { P::ACCESS.shape() };
                let per_row = shape.rows || !shape.slices && call.triggered;
                let env = Env { time: &raw const time, ..call.env };
                call.chunks.unwrap_unchecked().visit::<P, ()>(
                    env,
                    per_row,
                    #[inline(always)]
                    |item| function(item).note(first),
                );
            },
        );
    } else {
        let calls = call.chunks.map_or(1, |chunks| chunks.rows());
        for _ in 0..calls {
            // SAFETY: `env` is bound for `P`, which takes nothing from a chunk.
            function(unsafe { P::item(P::fetch(&mut Cursor::outside_chunks(call.env)), 0, 0) })
                .note(&mut first);
        }
    }
    first
}
