//! Once a world has been as large and as busy before, the same work allocates nothing.

mod counter;
mod frame;
mod shrinking;
mod spawning;
mod walking;
