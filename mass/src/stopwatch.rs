//! The wall clock. It decides which thread does what, and never what the result is.

#[cfg(not(all(target_family = "wasm", target_os = "unknown")))]
pub(crate) use std::time::Instant;

/// Bare WebAssembly has no clock, and asking for one panics. There all work takes no time.
#[cfg(all(target_family = "wasm", target_os = "unknown"))]
#[derive(Clone, Copy, Debug)]
pub(crate) struct Instant;

#[cfg(all(target_family = "wasm", target_os = "unknown"))]
impl Instant {
    pub fn now() -> Self {
        Self
    }

    pub fn duration_since(&self, _earlier: Self) -> std::time::Duration {
        std::time::Duration::ZERO
    }

    pub fn elapsed(&self) -> std::time::Duration {
        self.duration_since(*self)
    }
}
