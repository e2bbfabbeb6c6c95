//! Handing a checked catalog to a simulation.

use std::fmt;

use mass::{DebugDraw, DebugLayer, Plugin, SimulationBuilder, TypeInfo, World};

use crate::config::{ElementType, Install};
use crate::spawner::{Definitions, run_spawners};
use crate::{Fault, PointQueries, Spawner, Spawners, Templates, Warnings};

pub(super) type Painter = (DebugLayer, fn(&World, DebugDraw<'_>));

/// A catalog without faults. As a plug-in it gives a simulation the [`Templates`], the
/// [`PointQueries`] with their [`Landmarks`](crate::Landmarks), the [`Spawners`], and the
/// processors that the traits bring.
pub struct Content {
    pub(super) templates: Templates,
    pub(super) queries: PointQueries,
    pub(super) spawners: Vec<Spawner>,
    pub(super) elements: Vec<ElementType>,
    pub(super) installs: Vec<Install>,
    pub(super) painters: Vec<Painter>,
    pub(super) server_marker: Option<&'static TypeInfo>,
    pub(super) warnings: Vec<Fault>,
    pub(super) is_quiet: bool,
}

impl Content {
    /// The template of each config that is not abstract.
    pub fn templates(&self) -> &Templates {
        &self.templates
    }

    /// Keeps the [`Warnings`] from being printed. They are still listed.
    #[must_use]
    pub fn quiet(self) -> Self {
        Self { is_quiet: true, ..self }
    }
}

impl Plugin for Content {
    fn build(self, mut builder: SimulationBuilder) -> SimulationBuilder {
        let Self {
            templates, queries, spawners, elements, installs, painters, server_marker, ..
        } = self;
        let warnings = Warnings::new(self.is_quiet);
        self.warnings.iter().for_each(|it| warnings.give(it.to_string()));
        builder = builder.subsystem(warnings);
        if !spawners.is_empty() {
            builder = builder.require::<run_spawners>();
        }
        let builder = builder.subsystem(templates.clone()).subsystem(queries);
        let builder = builder.subsystem(Spawners::new(&spawners));
        let definitions = Definitions { spawners: spawners.into(), server_marker };
        let builder = builder.subsystem(definitions).prepare(move |world| {
            // A type that this world's context refuses is an error where it is used, if it ever is.
            elements.iter().for_each(|element| _ = (element.register)(world));
            templates.iter().for_each(|template| _ = template.archetype(world));
            painters.into_iter().for_each(|(layer, paint)| world.add_debug_painter(layer, paint));
        });
        installs.into_iter().fold(builder, |builder, install| install(builder))
    }
}

impl fmt::Debug for Content {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Content")
            .field("templates", &self.templates)
            .field("queries", &self.queries)
            .field("spawners", &self.spawners)
            .finish_non_exhaustive()
    }
}
