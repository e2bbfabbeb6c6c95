//! Once a world has been as large and as busy before, the same work allocates nothing.

mod counter;
mod frame;
mod spawning;
mod walking;
