//! The state trees of a catalog, and the types that their files can name.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use mass::Signal;
use serde::de::DeserializeOwned;

use super::compile::{Library, Subtree};
use super::install::install;
use super::read::TreeTypes;
use super::{Condition, Evaluator, StateTree, Task, Tree};
use crate::catalog::{Extension, Registry, RegistryEntry};
use crate::checks::Names;
use crate::config::Install;
use crate::source::normalized;
use crate::{Catalog, Checks, Faults, Templates};

struct TreeCatalog {
    types: TreeTypes,
    given: Registry<StateTree>,
}

impl Default for TreeCatalog {
    fn default() -> Self {
        Self { types: TreeTypes::default(), given: Registry::new("state tree") }
    }
}

/// The checked trees by name; `None` for one that has faults.
pub(super) struct CompiledTrees(pub BTreeMap<String, Option<Arc<Tree>>>);

impl CompiledTrees {
    /// The catalog's tree of that name. It is a fault if there is none.
    pub fn find<'a>(name: &str, checks: &mut Checks<'a>) -> Option<&'a Tree> {
        let Self(trees) = checks.compiled()?;
        checks.one_of("", "state tree", name, &trees.keys().collect::<Vec<_>>());
        trees.get(name)?.as_deref()
    }
}

impl Extension for TreeCatalog {
    fn compile(&mut self, names: &mut Names, faults: &mut Faults) {
        let (mut trees, mut waiting) = (BTreeMap::new(), Vec::new());
        let mut library = Library::new();
        for (name, RegistryEntry { node, value, .. }) in std::mem::take(&mut self.given.all) {
            trees.insert(name.clone(), None);
            if let Some(mut node) = node {
                let tree = value.unwrap_or_else(|| self.types.read(&mut node, faults));
                waiting.push((name, tree, node));
            } else {
                library.insert(name, Subtree::Faulty);
            }
        }
        library.extend(waiting.iter().map(|it| (it.0.clone(), Subtree::Waiting)));
        while !waiting.is_empty() {
            // A tree comes after those that it holds, so each fault is reported in its own file.
            let is_waiting = |name: &str| matches!(library.get(name), Some(Subtree::Waiting));
            let ready = waiting.iter().position(|it| !it.1.subtrees().into_iter().any(is_waiting));
            let (name, tree, node) = waiting.remove(ready.unwrap_or(0));
            let compiled = tree.compile(&name, &node, &library, names, faults);
            library.insert(
                name.clone(),
                if compiled.is_some() { Subtree::Sound(tree) } else { Subtree::Faulty },
            );
            trees.insert(name, compiled.map(Arc::new));
        }
        names.compiled.push(Box::new(CompiledTrees(trees)));
    }

    fn install(&self, names: &Names, templates: &Templates) -> Option<Install> {
        install(names.compiled()?, templates)
    }
}

impl Catalog {
    /// Lets the files of state trees use the task.
    pub fn task<T: Task + DeserializeOwned>(mut self) -> Self {
        let replaces = self.gives_way("task", T::NAME);
        let free = self.extend(|it: &mut TreeCatalog, _| it.types.task::<T>(replaces));
        self.claim(free, "task", T::NAME)
    }

    /// Lets the files of state trees use the condition.
    pub fn condition<C: Condition + DeserializeOwned>(mut self) -> Self {
        let free = self.extend(|it: &mut TreeCatalog, _| it.types.condition::<C>());
        self.claim(free, "condition", C::NAME)
    }

    /// Lets the files of state trees use the evaluator.
    pub fn evaluator<E: Evaluator + DeserializeOwned>(mut self) -> Self {
        let free = self.extend(|it: &mut TreeCatalog, _| it.types.evaluator::<E>());
        self.claim(free, "evaluator", E::NAME)
    }

    /// Lets a transition in a file be `on` this signal, by the name of its type.
    pub fn signal<S: Signal>(mut self) -> Self {
        let name = normalized(&mass::TypeInfo::of::<S>().name());
        let replaces = self.gives_way("signal", &name);
        let free = self.extend(|it: &mut TreeCatalog, _| it.types.signal::<S>(&name, replaces));
        self.claim(free, "signal", &name)
    }

    /// Adds a state tree, which a config names in its trait `state_tree`.
    pub fn state_tree(mut self, name: &str, tree: StateTree) -> Self {
        self.extend(|it: &mut TreeCatalog, faults| it.given.value(name, tree, faults));
        self
    }

    /// Adds a state tree from the text of a file.
    pub fn state_tree_toml(mut self, name: &str, text: &str) -> Self {
        self.extend(|it: &mut TreeCatalog, faults| it.given.text(name, text, faults));
        self
    }

    /// As [`config_files`](Self::config_files), for state trees.
    pub fn state_tree_files(mut self, path: impl AsRef<Path>) -> Self {
        self.extend(|it: &mut TreeCatalog, faults| it.given.files(path.as_ref(), faults));
        self
    }
}
