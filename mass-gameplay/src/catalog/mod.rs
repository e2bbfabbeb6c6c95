//! Gathering types and files, and checking them together.

mod content;
mod registry;

use std::any::Any;
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use mass::{DebugDraw, DebugLayer, EntityElement, Kind, Tag, TypeInfo, World};
use serde::de::DeserializeOwned;

pub use self::content::Content;
use self::content::Painter;
pub(crate) use self::registry::{Registry, RegistryEntry};
use crate::checks::Names;
use crate::config::{self, Assembler, ElementType, Install, TraitType, TransformTrait};
use crate::fault::{Faults, Place};
use crate::points::QueryTypes;
use crate::source::{self, normalized};
use crate::{
    Checks, EntityConfig, EntityTrait, Generator, Landmarks, Measure, PointQueries, PointQuery,
    Spawner, Templates, Transform,
};

/// A sort of content that one system adds to the catalog, such as state trees.
pub(crate) trait Extension: Any + Send + Sync {
    /// Checks what it has been given. This precedes the configs, whose traits find the result in
    /// `names`.
    fn compile(&mut self, names: &mut Names, faults: &mut Faults);

    /// What a simulation needs for the part of it that the templates use, if they use any.
    fn install(&self, names: &Names, templates: &Templates) -> Option<Install>;
}

/// The types that files can name, and the configs, spawners and queries. They may come in any
/// order; [`build`](Self::build) reports every mistake.
///
/// ```
/// use mass::prelude::*;
/// use mass_gameplay::prelude::*;
///
/// let content = Catalog::new()
///     .config_toml("person", "movement.speed = 1.3\nsteering = true")
///     .config_toml("runner", "parent = 'person'\nmovement.speed = 1.8")
///     .build()?;
/// let mut sim = Simulation::builder().plugin(content).build()?;
/// Spawn::of("runner").one(sim.world_mut())?;
/// # Ok::<(), mass::BoxedError>(())
/// ```
#[must_use]
pub struct Catalog {
    traits: BTreeMap<&'static str, TraitType>,
    elements: BTreeMap<String, ElementType>,
    query_types: QueryTypes,
    configs: Registry<()>,
    /// What to say of each config in a subfolder, should anything name it.
    unread: BTreeMap<String, String>,
    spawners: Registry<Spawner>,
    queries: Registry<PointQuery>,
    extensions: Vec<Box<dyn Extension>>,
    painters: Vec<Painter>,
    /// The type that marks the configs which a client leaves to its server.
    pub(crate) server_marker: Option<&'static TypeInfo>,
    /// The built-in names that a game's own type may take over, each with what it names.
    pub(crate) replaceable: Vec<(&'static str, &'static str)>,
    faults: Faults,
}

impl Catalog {
    /// A catalog that knows no system yet.
    pub(crate) fn without_systems() -> Self {
        let empty = Self {
            traits: BTreeMap::new(),
            elements: BTreeMap::new(),
            query_types: QueryTypes::default(),
            configs: Registry::new("config"),
            unread: BTreeMap::new(),
            spawners: Registry::new("spawner"),
            queries: Registry::new("query"),
            extensions: Vec::new(),
            painters: Vec::new(),
            server_marker: None,
            replaceable: Vec::new(),
            faults: Faults::default(),
        };
        empty.entity_trait::<TransformTrait>().fragment::<Transform>()
    }

    /// Reports a name that is not `free`.
    pub(crate) fn claim(mut self, free: bool, what: &str, name: &str) -> Self {
        if !free {
            let message = format!("the {what} name `{name}` is taken; choose another");
            self.faults.push(&Place::whole("catalog"), message);
        }
        self
    }

    /// Whether a built-in type of that name makes room for the one that is being registered.
    pub(crate) fn gives_way(&mut self, what: &str, name: &str) -> bool {
        self.replaceable.extract_if(.., |it| *it == (what, name)).count() > 0
    }

    fn trait_type(mut self, new: TraitType) -> Self {
        if self.gives_way("trait", new.name) {
            self.traits.remove(new.name);
        }
        let free = !TraitType::RESERVED.contains(&new.name)
            && self.traits.entry(new.name).or_insert(new).id == new.id;
        self.claim(free, "trait", new.name)
    }

    fn element(mut self, new: ElementType) -> Self {
        let name = normalized(&new.info.name());
        let free = self.elements.entry(name.clone()).or_insert(new).info == new.info;
        self.claim(free, "type", &name)
    }

    /// Changes a system's extension, which is added when it is first needed.
    pub(crate) fn extend<E: Extension + Default, R>(
        &mut self,
        change: impl FnOnce(&mut E, &mut Faults) -> R,
    ) -> R {
        for extension in &mut self.extensions {
            if let Some(extension) = (&mut **extension as &mut dyn Any).downcast_mut() {
                return change(extension, &mut self.faults);
            }
        }
        self.extensions.push(Box::new(E::default()));
        self.extend(change)
    }

    /// Has the content add a debug painter to its world.
    pub(crate) fn painter(mut self, layer: DebugLayer, paint: fn(&World, DebugDraw<'_>)) -> Self {
        self.painters.push((layer, paint));
        self
    }

    /// Lets configs use the trait.
    pub fn entity_trait<T: EntityTrait>(self) -> Self {
        self.trait_type(TraitType::of::<T>())
    }

    /// Lets the `assorted` trait add this fragment, shared fragment or chunk fragment by its name.
    pub fn fragment<T: EntityElement + DeserializeOwned + Clone + PartialEq>(self) -> Self {
        self.element(ElementType::fragment::<T>())
    }

    /// Lets the `assorted` trait add this tag by its name, and queries look for it.
    pub fn tag<T: Tag>(self) -> Self {
        self.element(ElementType::tag::<T>())
    }

    /// Lets files use the generator under this name.
    pub fn generator<G: Generator + DeserializeOwned>(mut self, name: &str) -> Self {
        let free = self.query_types.generator::<G>(&normalized(name));
        self.claim(free, "generator", name)
    }

    /// Lets files use the measure under this name.
    pub fn measure<M: Measure + DeserializeOwned>(mut self, name: &str) -> Self {
        let free = self.query_types.measure::<M>(&normalized(name));
        self.claim(free, "measure", name)
    }

    /// Adds a config.
    pub fn config(mut self, config: EntityConfig) -> Self {
        self.faults.append(&config.faults);
        let given =
            RegistryEntry { at: config.node.at.clone(), node: Some(config.node), value: None };
        self.configs.put(&config.name, given, &mut self.faults);
        config.traits.into_iter().fold(self, Self::trait_type)
    }

    /// Adds a config from the text of a file.
    pub fn config_toml(mut self, name: &str, text: &str) -> Self {
        self.configs.text(name, text, &mut self.faults);
        self
    }

    /// Adds the config in a file, or one for each `.toml` file in a folder. Each is named after its
    /// file, without the extension.
    pub fn config_files(mut self, path: impl AsRef<Path>) -> Self {
        self.configs.files(path.as_ref(), &mut self.faults);
        for file in source::nested_toml_files(path.as_ref()) {
            let name = normalized(&file.file_stem().unwrap_or_default().to_string_lossy());
            let reason = format!(
                "{} is in a subfolder, so it was not read; give that folder to `Catalog::config_files` too",
                file.display()
            );
            self.unread.insert(name, reason);
        }
        self
    }

    /// Adds a spawner.
    pub fn spawner(mut self, spawner: Spawner) -> Self {
        self.spawners.value(&spawner.name.clone(), spawner, &mut self.faults);
        self
    }

    /// Adds a spawner from the text of a file.
    pub fn spawner_toml(mut self, name: &str, text: &str) -> Self {
        self.spawners.text(name, text, &mut self.faults);
        self
    }

    /// As [`config_files`](Self::config_files), for spawners.
    pub fn spawner_files(mut self, path: impl AsRef<Path>) -> Self {
        self.spawners.files(path.as_ref(), &mut self.faults);
        self
    }

    /// Adds a query, which agents find in [`PointQueries`].
    pub fn query(mut self, name: &str, query: impl Into<PointQuery>) -> Self {
        self.queries.value(name, query.into(), &mut self.faults);
        self
    }

    /// Adds a query from the text of a file.
    pub fn query_toml(mut self, name: &str, text: &str) -> Self {
        self.queries.text(name, text, &mut self.faults);
        self
    }

    /// As [`config_files`](Self::config_files), for queries.
    pub fn query_files(mut self, path: impl AsRef<Path>) -> Self {
        self.queries.files(path.as_ref(), &mut self.faults);
        self
    }

    /// Checks everything, and builds each config into its template.
    ///
    /// # Errors
    /// Every fault that it finds. There is then nothing to spawn from.
    pub fn build(self) -> Result<Content, Faults> {
        let Self {
            traits,
            elements,
            query_types,
            configs,
            mut unread,
            spawners,
            queries,
            mut extensions,
            painters,
            server_marker,
            replaceable: _,
            mut faults,
        } = self;
        let tags = elements.iter().filter(|(_, it)| it.info.kind() == Kind::Tag);
        let mut names = Names {
            toggles: tags
                .clone()
                .filter(|(_, it)| it.info.is_toggle())
                .map(|(name, _)| name.clone())
                .collect(),
            tags: tags.map(|(name, _)| name.clone()).collect(),
            queries: queries.all.keys().cloned().collect(),
            #[cfg(feature = "replication")]
            types: elements.values().map(|it| it.info).collect(),
            ..Names::default()
        };
        extensions.iter_mut().for_each(|it| it.compile(&mut names, &mut faults));
        let mut content = Content {
            templates: Templates::default(),
            queries: PointQueries::default(),
            spawners: Vec::new(),
            elements: elements.values().copied().collect(),
            installs: Vec::new(),
            painters,
            server_marker,
            warnings: Vec::new(),
            is_quiet: false,
        };

        let configs = configs.all.into_iter().map(|(name, given)| (name, given.node));
        let configs: BTreeMap<_, _> = configs.collect();
        let assembler = Assembler { traits: &traits, elements: &elements, names: &names };
        unread.retain(|name, _| !configs.contains_key(name));
        let mut spawnable = Vec::new();
        for name in configs.keys() {
            let config = config::resolve(name, &configs, &unread, &mut faults);
            if config.as_ref().is_some_and(|it| it.is_abstract) {
                let reason =
                    format!("`{name}` is abstract; spawn a config that has it as `parent`");
                content.templates.1.insert(name.clone(), reason);
            } else {
                spawnable.push(&**name);
            }
            let built =
                config.and_then(|it| assembler.assemble(&it, &mut content.installs, &mut faults));
            content.templates.0.extend(built.map(|template| (name.clone(), template.into())));
        }

        content.templates.1.extend(unread);
        content
            .installs
            .extend(extensions.iter().filter_map(|it| it.install(&names, &content.templates)));

        let mut sought = BTreeSet::new();
        for (name, RegistryEntry { node, value, .. }) in queries.all {
            let Some(mut node) = node else { continue };
            let query = value.unwrap_or_else(|| query_types.read(&mut node, &[], &[], &mut faults));
            let mut checks = Checks::new(&node, "", Some(&names), &mut faults);
            query.check(&mut checks);
            sought.extend(checks.tags);
            content.queries.0.insert(name, query);
        }
        content.installs.push(Box::new(|builder| Landmarks::install(sought, builder)));

        for (name, RegistryEntry { node, value, .. }) in spawners.all {
            let Some(mut node) = node else { continue };
            let read = || Spawner::read(&name, &mut node, &query_types, &spawnable, &mut faults);
            if let Some(spawner) = value.or_else(read) {
                let mut checks = Checks::new(&node, "", Some(&names), &mut faults);
                spawner.check(&mut checks, &spawnable, &content.templates);
                content.spawners.push(spawner);
            }
        }
        content.warnings = std::mem::take(&mut faults.1).into_warnings();
        faults.or(content)
    }
}
