//! The plug-in through its public API. The tests that draw need a Vulkan, Metal or DirectX driver; Mesa's software one will do.

mod agents;
mod models;
mod offscreen;
mod picking;
mod pictures;
mod stage;
mod stepping;
mod types;
