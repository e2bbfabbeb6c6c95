//! Gathering types and files, checking them together, and handing the result to a simulation.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::path::Path;

use mass::{EntityElement, Kind, Plugin, Signal, SimulationBuilder, Tag};
use serde::de::DeserializeOwned;

use crate::checks::Names;
use crate::config::{self, Assembler, ElementType, Install, TraitType, TransformTrait};
use crate::fault::{Faults, Place};
use crate::points::QueryTypes;
use crate::source::{self, Node, normalized};
use crate::spawner::{Definitions, run_spawners};
use crate::state_tree::{self, TreeTypes};
use crate::{
    Checks, Condition, EntityConfig, EntityTrait, Evaluator, Generator, Landmarks, Measure,
    PointQueries, PointQuery, Spawner, Spawners, StateTree, Task, Templates, Transform,
};

/// Something named, as it was given. It has no node if its file could not be parsed.
struct Given<T> {
    at: Place,
    node: Option<Node>,
    /// Unless it is in a file, which is read once all types are registered.
    value: Option<T>,
}

/// All of one sort that were given, by name.
struct Shelf<T> {
    what: &'static str,
    all: BTreeMap<String, Given<T>>,
}

impl<T> Shelf<T> {
    fn new(what: &'static str) -> Self {
        Self { what, all: BTreeMap::new() }
    }

    fn put(&mut self, name: &str, given: Given<T>, faults: &mut Faults) {
        match self.all.entry(normalized(name)) {
            Entry::Vacant(entry) => _ = entry.insert(given),
            Entry::Occupied(entry) => {
                let (what, other) = (self.what, &entry.get().at);
                let message = format!("there is a {what} named `{name}` already: {other}");
                faults.push(&given.at, message);
            }
        }
    }

    fn value(&mut self, name: &str, value: T, faults: &mut Faults) {
        let at = Place::whole(format!("{} `{name}`", self.what));
        self.put(
            name,
            Given { node: Some(Node::empty(at.clone())), at, value: Some(value) },
            faults,
        );
    }

    fn text(&mut self, name: &str, text: &str, faults: &mut Faults) {
        let at = Place::whole(format!("{} `{name}`", self.what));
        self.put(name, Given { node: source::parse(text, &at, faults), at, value: None }, faults);
    }

    fn files(&mut self, path: &Path, faults: &mut Faults) {
        for file in source::toml_files(path, faults) {
            let (at, node) = (Place::of(&file), source::read_file(&file, faults));
            let name = file.file_stem().unwrap_or_default().to_string_lossy();
            self.put(&name, Given { at, node, value: None }, faults);
        }
    }
}

/// The types that files can name, and the configs, spawners and queries. They may come in any
/// order; [`build`](Self::build) reports every mistake.
#[must_use]
pub struct Catalog {
    traits: BTreeMap<&'static str, TraitType>,
    elements: BTreeMap<String, ElementType>,
    query_types: QueryTypes,
    configs: Shelf<()>,
    /// What to say of each config in a subfolder, should anything name it.
    unread: BTreeMap<String, String>,
    spawners: Shelf<Spawner>,
    queries: Shelf<PointQuery>,
    tree_types: TreeTypes,
    trees: Shelf<StateTree>,
    faults: Faults,
}

impl Default for Catalog {
    fn default() -> Self {
        Self::new()
    }
}

impl Catalog {
    /// A catalog with the built-in traits, generators and measures.
    pub fn new() -> Self {
        let empty = Self {
            traits: BTreeMap::new(),
            elements: BTreeMap::new(),
            query_types: QueryTypes::default(),
            configs: Shelf::new("config"),
            unread: BTreeMap::new(),
            spawners: Shelf::new("spawner"),
            queries: Shelf::new("query"),
            tree_types: TreeTypes::default(),
            trees: Shelf::new("state tree"),
            faults: Faults::default(),
        };
        let empty = empty.entity_trait::<crate::NavigationTrait>();
        let empty = crate::representation::register(crate::lod::register(empty));
        let empty = state_tree::register(empty);
        let empty = crate::look_at::register(crate::smart_object::register(empty));
        let empty = empty
            .entity_trait::<crate::MovementTrait>()
            .entity_trait::<crate::SteeringTrait>()
            .entity_trait::<crate::AvoidanceTrait>()
            .entity_trait::<crate::ObstacleTrait>()
            .entity_trait::<crate::SpatialTrait>();
        #[cfg(feature = "replication")]
        let empty = empty.entity_trait::<crate::ReplicationTrait>();
        let empty = empty
            .entity_trait::<crate::LaneFollowingTrait>()
            .entity_trait::<crate::PedestrianTrait>()
            .entity_trait::<crate::AppearanceTrait>()
            .entity_trait::<crate::IntersectionTrait>()
            .entity_trait::<crate::VehicleTrait>()
            .entity_trait::<crate::TrailerTrait>()
            .entity_trait::<crate::ParkedTrait>();
        empty.entity_trait::<TransformTrait>().fragment::<Transform>()
    }

    fn claim(mut self, free: bool, what: &str, name: &str) -> Self {
        if !free {
            let message = format!("the {what} name `{name}` is taken; choose another");
            self.faults.push(&Place::whole("catalog"), message);
        }
        self
    }

    fn trait_type(mut self, new: TraitType) -> Self {
        let free = !TraitType::RESERVED.contains(&new.name)
            && self.traits.entry(new.name).or_insert(new).id == new.id;
        self.claim(free, "trait", new.name)
    }

    fn element(mut self, new: ElementType) -> Self {
        let name = normalized(&new.info.name());
        let free = self.elements.entry(name.clone()).or_insert(new).info == new.info;
        self.claim(free, "type", &name)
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

    /// Lets the files of state trees use the task.
    pub fn task<T: Task + DeserializeOwned>(mut self) -> Self {
        let free = self.tree_types.task::<T>();
        self.claim(free, "task", T::NAME)
    }

    /// Lets the files of state trees use the condition.
    pub fn condition<C: Condition + DeserializeOwned>(mut self) -> Self {
        let free = self.tree_types.condition::<C>();
        self.claim(free, "condition", C::NAME)
    }

    /// Lets the files of state trees use the evaluator.
    pub fn evaluator<E: Evaluator + DeserializeOwned>(mut self) -> Self {
        let free = self.tree_types.evaluator::<E>();
        self.claim(free, "evaluator", E::NAME)
    }

    /// Lets a transition in a file be `on` this signal, by the name of its type.
    pub fn signal<S: Signal>(mut self) -> Self {
        let name = normalized(&mass::TypeInfo::of::<S>().name());
        let free = self.tree_types.signal::<S>(&name);
        self.claim(free, "signal", &name)
    }

    /// Adds a config.
    pub fn config(mut self, config: EntityConfig) -> Self {
        self.faults.append(&config.faults);
        let given = Given { at: config.node.at.clone(), node: Some(config.node), value: None };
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

    /// Adds a state tree, which a config names in its trait `state_tree`.
    pub fn state_tree(mut self, name: &str, tree: StateTree) -> Self {
        self.trees.value(name, tree, &mut self.faults);
        self
    }

    /// Adds a state tree from the text of a file.
    pub fn state_tree_toml(mut self, name: &str, text: &str) -> Self {
        self.trees.text(name, text, &mut self.faults);
        self
    }

    /// As [`config_files`](Self::config_files), for state trees.
    pub fn state_tree_files(mut self, path: impl AsRef<Path>) -> Self {
        self.trees.files(path.as_ref(), &mut self.faults);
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
            tree_types,
            trees,
            mut faults,
        } = self;
        let tags = elements.iter().filter(|(_, it)| it.info.kind() == Kind::Tag);
        let mut names = Names {
            tags: tags.map(|(name, _)| name.clone()).collect(),
            queries: queries.all.keys().cloned().collect(),
            #[cfg(feature = "replication")]
            types: elements.values().map(|it| it.info).collect(),
            ..Names::default()
        };
        for (name, Given { node, value, .. }) in trees.all {
            let tree = node.and_then(|mut node| {
                let tree = value.unwrap_or_else(|| tree_types.read(&mut node, &mut faults));
                tree.compile(&name, &node, &mut names, &mut faults)
            });
            names.trees.insert(name, tree.map(Into::into));
        }
        let mut content = Content {
            templates: Templates::default(),
            queries: PointQueries::default(),
            spawners: Vec::new(),
            elements: elements.values().copied().collect(),
            installs: Vec::new(),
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
        content.installs.extend(state_tree::install(&names, &content.templates));

        let mut sought = BTreeSet::new();
        for (name, Given { node, value, .. }) in queries.all {
            let Some(mut node) = node else { continue };
            let query = value.unwrap_or_else(|| query_types.read(&mut node, &[], &[], &mut faults));
            let mut checks = Checks::new(&node, "", Some(&names), &mut faults);
            query.check(&mut checks);
            sought.extend(checks.tags);
            content.queries.0.insert(name, query);
        }
        content.installs.push(Box::new(|builder| Landmarks::install(sought, builder)));

        for (name, Given { node, value, .. }) in spawners.all {
            let Some(mut node) = node else { continue };
            let read = || Spawner::read(&name, &mut node, &query_types, &spawnable, &mut faults);
            if let Some(spawner) = value.or_else(read) {
                let mut checks = Checks::new(&node, "", Some(&names), &mut faults);
                spawner.check(&mut checks, &spawnable, &content.templates);
                content.spawners.push(spawner);
            }
        }
        faults.or(content)
    }
}

/// A catalog without faults. As a plug-in it gives a simulation the [`Templates`], the
/// [`PointQueries`] with their [`Landmarks`], the [`Spawners`], and the processors that the traits
/// bring.
pub struct Content {
    templates: Templates,
    queries: PointQueries,
    spawners: Vec<Spawner>,
    elements: Vec<ElementType>,
    installs: Vec<Install>,
}

impl Content {
    /// The template of each config that is not abstract.
    pub fn templates(&self) -> &Templates {
        &self.templates
    }
}

impl Plugin for Content {
    fn build(self, mut builder: SimulationBuilder) -> SimulationBuilder {
        let Self { templates, queries, spawners, elements, installs } = self;
        if !spawners.is_empty() {
            builder = builder.require::<run_spawners>();
        }
        let builder = builder.subsystem(templates.clone()).subsystem(queries);
        let builder = builder.subsystem(Spawners::new(&spawners));
        let builder = builder.subsystem(Definitions(spawners.into())).prepare(move |world| {
            // A type that this world's context refuses is an error where it is used, if it ever is.
            elements.iter().for_each(|element| _ = (element.register)(world));
            templates.iter().for_each(|template| _ = template.archetype(world));
        });
        let builder = builder.prepare(crate::drawing::add_painters);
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
