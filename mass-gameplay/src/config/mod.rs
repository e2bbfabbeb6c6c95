//! From traits to entities: a config lists traits, and is built once into a template.
//!
//! - An [`EntityTrait`] is a reusable piece of an entity. It tells a [`TemplateBuilder`] which
//!   fragments, tags and processors it brings, and which it needs from other traits.
//! - A config gives values to the fields of some traits, and may have a parent. It is a TOML file,
//!   or an [`EntityConfig`] in Rust.
//! - [`Catalog::build`](crate::Catalog::build) checks every config and makes a [`Template`] of it.
//!   The subsystem [`Templates`] holds them by name, and [`Spawn`] makes entities from one.
//!
//! ```toml
//! movement.speed = { between = [1.2, 1.6] }
//! steering = true
//! ```
//!
//! [`EntityTrait`], [`EntityConfig`] and [`Spawn`] each have an example. The manual's page is
//! `docs/topics/gameplay/configs.md`.

mod assemble;
mod assorted;
mod entity_config;
mod inherit;
mod spawn;
mod template;
mod traits;
mod upgrade;

pub(crate) use assemble::{Assembler, TraitType};
pub(crate) use assorted::ElementType;
pub use entity_config::EntityConfig;
pub(crate) use inherit::resolve;
pub use spawn::Spawn;
pub(crate) use spawn::place;
pub use template::{Template, Templates};
pub use traits::{EntityTrait, TemplateBuilder};
pub(crate) use traits::{Install, TransformTrait};
