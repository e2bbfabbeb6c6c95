//! From traits to entities: a config lists traits, and is built once into a template.

mod assemble;
mod assorted;
mod entity_config;
mod inherit;
mod spawn;
mod template;
mod traits;

pub(crate) use assemble::{Assembler, TraitType};
pub(crate) use assorted::ElementType;
pub use entity_config::EntityConfig;
pub(crate) use inherit::resolve;
pub use spawn::Spawn;
pub(crate) use spawn::place;
pub use template::{Template, Templates};
pub use traits::{EntityTrait, TemplateBuilder};
pub(crate) use traits::{Install, TransformTrait};
