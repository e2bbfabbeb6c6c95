//! Which top-level modules of a crate name each other.
//!
//! One top-level module can only name another by a path that starts with `crate` or `super`. Such
//! paths are sought among the tokens, so those in macros and attributes count, and comments do not.
//! A call of a method names no module, and is not seen.

use std::collections::{BTreeMap, BTreeSet};

use proc_macro2::{Delimiter, TokenStream, TokenTree};
use quote::ToTokens;
use syn::parse::{ParseStream, Parser};
use syn::{Attribute, Item};

/// Gives the text of a file, by its path from `src`.
pub type ReadFile<'a> = &'a dyn Fn(&str) -> Option<String>;

/// The segments of a path.
type Path = Vec<String>;

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Import {
    pub file: String,
    /// From the crate's root.
    pub path: String,
    pub from: String,
    pub to: String,
}

#[derive(Default)]
pub struct Crate {
    /// The top-level modules that have files. Those written out in `lib.rs` only re-export.
    pub modules: BTreeSet<String>,
    /// What each name that `lib.rs` re-exports, and each exported macro, stands for.
    aliases: BTreeMap<Path, Path>,
    /// Each path in a module, with its file and its top-level module.
    mentions: Vec<(String, String, Path)>,
}

impl Crate {
    pub fn read(read: ReadFile<'_>) -> Self {
        let mut krate = Self::default();
        krate.add_file(&["lib.rs".to_owned()], &[], read);
        krate
    }

    pub fn imports(&self) -> BTreeSet<Import> {
        let mut imports = BTreeSet::new();
        for (file, from, path) in &self.mentions {
            imports.extend(self.owners(path).into_iter().map(|to| Import {
                file: file.clone(),
                path: format!("crate::{}", path.join("::")),
                from: from.clone(),
                to: to.clone(),
            }));
        }
        imports
    }

    /// The top-level modules that a path leads into. A glob over re-exports leads into many.
    fn owners<'a>(&'a self, path: &'a [String]) -> Vec<&'a String> {
        if let Some(module) = path.first().filter(|it| self.modules.contains(*it)) {
            return vec![module];
        }
        let scope = path.strip_suffix(&["*".to_owned()]).unwrap_or(path);
        let named = |alias: &Path| path.starts_with(alias) || alias.starts_with(scope);
        let targets = self.aliases.iter().filter(|(alias, _)| named(alias));
        targets.flat_map(|(_, target)| self.owners(target)).collect()
    }

    fn add_file(&mut self, candidates: &[String], module: &[String], read: ReadFile<'_>) {
        let found = candidates.iter().find_map(|file| Some((file, read(file)?)));
        let (file, text) = found.unwrap_or_else(|| panic!("cannot read any of {candidates:?}"));
        let syntax = syn::parse_file(&text).unwrap_or_else(|error| panic!("{file}: {error}"));
        self.add_items(syntax.items, file, module, read);
    }

    fn add_items(&mut self, items: Vec<Item>, file: &str, module: &[String], read: ReadFile<'_>) {
        for mut item in items.into_iter().filter(|it| !is_test_only(it)) {
            match item {
                Item::Mod(child) => {
                    let path = [module, &[child.ident.to_string()]].concat();
                    if let Some((_, items)) = child.content {
                        self.add_items(items, file, &path, read);
                    } else {
                        let stem = path.join("/");
                        self.modules.insert(path[0].clone());
                        self.add_file(
                            &[format!("{stem}.rs"), format!("{stem}/mod.rs")],
                            &path,
                            read,
                        );
                    }
                    continue;
                }
                Item::Use(ref export) if file == "lib.rs" => self.add_exports(&export.tree, module),
                Item::Impl(ref mut block) => block.items.retain(|it| !is_test_only(it)),
                Item::Macro(ref it)
                    if it.attrs.iter().any(|it| it.path().is_ident("macro_export")) =>
                {
                    let name = it.ident.iter().map(ToString::to_string).collect();
                    self.aliases.extend((!module.is_empty()).then(|| (name, module.to_vec())));
                }
                _ => {}
            }
            if file != "lib.rs" {
                let paths = mentioned(item.to_token_stream()).into_iter();
                let mention =
                    |path: Path| (file.to_owned(), module[0].clone(), absolute(module, &path));
                self.mentions.extend(paths.map(mention));
            }
        }
    }

    fn add_exports(&mut self, tree: &syn::UseTree, module: &[String]) {
        let tokens: Vec<TokenTree> = tree.to_token_stream().into_iter().collect();
        for (path, name) in leaves(&mut &tokens[..], Path::new()) {
            assert_ne!(name, "*", "lib.rs must re-export by name, unlike `{}`", path.join("::"));
            let (alias, target) = ([module, &[name]].concat(), absolute(module, &path));
            // `pub use glam;` leads out of the crate, and must not stand for itself.
            if !target.starts_with(&alias) {
                self.aliases.insert(alias, target);
            }
        }
    }
}

fn is_test_only(item: &dyn ToTokens) -> bool {
    let leading = |input: ParseStream<'_>| {
        let attributes = input.call(Attribute::parse_outer)?;
        input.parse::<TokenStream>().map(|_| attributes)
    };
    leading.parse2(item.to_token_stream()).unwrap().iter().any(|attribute| {
        let text = attribute.meta.to_token_stream().to_string().replace(' ', "");
        text == "cfg(test)" || text.starts_with("cfg(all(test,")
    })
}

fn absolute(module: &[String], path: &[String]) -> Path {
    let mut absolute = module.to_vec();
    for segment in path {
        match segment.as_str() {
            "crate" => absolute.clear(),
            "super" => _ = absolute.pop(),
            "self" => {}
            _ => absolute.push(segment.clone()),
        }
    }
    absolute
}

/// Every path that starts with `crate::` or `super::`.
fn mentioned(tokens: TokenStream) -> Vec<Path> {
    let tokens: Vec<TokenTree> = tokens.into_iter().collect();
    let (mut rest, mut paths) = (&tokens[..], Vec::new());
    while let [first, after @ ..] = rest {
        match first {
            TokenTree::Ident(word)
                if (word == "crate" || word == "super") && is_separator(after) =>
            {
                paths.extend(leaves(&mut rest, Path::new()).into_iter().map(|(path, _)| path));
                continue;
            }
            TokenTree::Group(group) => paths.extend(mentioned(group.stream())),
            _ => {}
        }
        rest = after;
    }
    paths
}

fn is_separator(tokens: &[TokenTree]) -> bool {
    matches!(tokens, [TokenTree::Punct(a), TokenTree::Punct(b), ..] if a.as_char() == ':' && b.as_char() == ':')
}

/// Takes a path or a tree of them, such as `a::{b, c::{D as E, *}}`, from the front of the tokens.
/// Gives each whole path with the name that it would bind.
fn leaves(tokens: &mut &[TokenTree], mut path: Path) -> Vec<(Path, String)> {
    match tokens.first() {
        Some(TokenTree::Group(group)) if group.delimiter() == Delimiter::Brace => {
            *tokens = &tokens[1..];
            let inner: Vec<TokenTree> = group.stream().into_iter().collect();
            let branches =
                inner.split(|it| matches!(it, TokenTree::Punct(it) if it.as_char() == ','));
            let branches = branches.filter(|it| !it.is_empty());
            return branches.flat_map(|mut branch| leaves(&mut branch, path.clone())).collect();
        }
        Some(token) if matches!(token, TokenTree::Ident(_)) || token.to_string() == "*" => {
            path.push(token.to_string());
            *tokens = &tokens[1..];
        }
        _ => {}
    }
    if is_separator(tokens) {
        *tokens = &tokens[2..];
        return leaves(tokens, path);
    }
    let name = match tokens {
        [TokenTree::Ident(word), name, ..] if word == "as" => name.to_string(),
        _ => path.iter().rfind(|it| *it != "self").cloned().unwrap_or_default(),
    };
    vec![(path, name)]
}
