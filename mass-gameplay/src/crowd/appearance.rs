//! A random look for each new person.

use mass::prelude::*;
use serde::{Deserialize, Serialize};

use crate::setters::setters;
use crate::{CustomData, EntityTrait, TemplateBuilder};

/// What an entity looks like. An observer draws it when the entity gains it, by any route, and
/// copies it to the entity's [`CustomData`] if it has one: red, green and blue from 0 to 1, and the
/// variant.
#[derive(Fragment, Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Appearance {
    /// Which of the host's meshes or outfits, from 0.
    pub variant: u16,
    /// Red, green and blue.
    pub colour: [u8; 3],
}

/// The trait `appearance`: what an [`Appearance`] is drawn from. It is also the shared fragment.
#[derive(SharedFragment, Clone, Debug, PartialEq, Serialize, Deserialize)]
#[mass(const, key)]
#[serde(default)]
#[non_exhaustive]
pub struct AppearanceTrait {
    /// How many variants there are; 1 by default.
    pub variants: u16,
    /// The colours to choose from. With none, any colour is drawn.
    pub colours: Vec<[u8; 3]>,
}

setters!(AppearanceTrait { variants: u16, colours: impl Into<Vec<[u8; 3]>> });

impl Default for AppearanceTrait {
    fn default() -> Self {
        Self { variants: 1, colours: Vec::new() }
    }
}

impl EntityTrait for AppearanceTrait {
    const NAME: &str = "appearance";

    fn build(&self, template: &mut TemplateBuilder<'_>) {
        template.check().positive("variants", self.variants);
        template.ensure::<Appearance>().add(self.clone()).processor::<dress>();
    }
}

#[observer(manual, add = Appearance)]
fn dress(
    appearance: &mut Appearance,
    custom: Option<&mut CustomData>,
    choice: &AppearanceTrait,
    mut random: Random,
) {
    let [red, green, blue, _] = random.u32().to_le_bytes();
    let colour = choice
        .colours
        .get(random.below(choice.colours.len()))
        .unwrap_or(&[red, green, blue])
        .to_owned();
    *appearance = Appearance { variant: random.below(choice.variants.into()) as u16, colour };
    if let Some(custom) = custom {
        let [red, green, blue] = colour.map(|part| f32::from(part) / 255.0);
        custom.0 = [red, green, blue, appearance.variant.into()];
    }
}
