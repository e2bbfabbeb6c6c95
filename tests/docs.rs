//! Compiles and runs the Rust code in the manual, and checks its links.

macro_rules! pages {
    ($($name:ident: $text:expr,)*) => {$(
        #[cfg(doctest)]
        #[doc = $text]
        mod $name {}
    )*};
}

pages! {
    advice: include_str!("../docs/how-to/advice.md"),
    archetypes: include_str!("../docs/topics/core/archetypes.md"),
    commands: include_str!("../docs/topics/core/commands.md"),
    entities: include_str!("../docs/topics/core/entities.md"),
    from_bevy: include_str!("../docs/start/from-bevy.md"),
    from_entitas: include_str!("../docs/start/from-entitas.md"),
    from_unreal: include_str!("../docs/start/from-unreal.md"),
    guarantees: include_str!("../docs/background/guarantees.md"),
    guide: include_str!("../docs/start/guide.md"),
    indexes: include_str!("../docs/topics/core/indexes.md"),
    lockstep: include_str!("../docs/how-to/lockstep.md"),
    processors: include_str!("../docs/topics/core/processors.md"),
    queries: include_str!("../docs/topics/core/queries.md"),
    saved_games: include_str!("../docs/how-to/saved-games.md"),
    scheduling: include_str!("../docs/topics/core/scheduling.md"),
    signals: include_str!("../docs/topics/core/signals.md"),
    snapshots: include_str!("../docs/topics/core/snapshots.md"),
    types: include_str!("../docs/topics/core/types.md"),
}

#[cfg(test)]
mod tests {
    use std::fs;
    use std::path::{Path, PathBuf};

    use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};

    fn root() -> PathBuf {
        Path::new(env!("CARGO_MANIFEST_DIR")).join("..")
    }

    fn entries(folder: PathBuf) -> impl Iterator<Item = PathBuf> {
        fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path())
    }

    fn files_under(path: PathBuf) -> Vec<PathBuf> {
        if path.is_dir() { entries(path).flat_map(files_under).collect() } else { vec![path] }
    }

    fn pages() -> impl Iterator<Item = PathBuf> {
        let files = files_under(root().join("docs")).into_iter();
        files.filter(|path| path.extension().is_some_and(|it| it == "md"))
    }

    fn events(page: &Path) -> Vec<Event<'static>> {
        let text = fs::read_to_string(page).unwrap();
        Parser::new_ext(&text, Options::ENABLE_TABLES).map(Event::into_static).collect()
    }

    fn is_rust(event: &Event<'_>) -> bool {
        matches!(event, Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(language)))
            if language.starts_with("rust"))
    }

    #[test]
    fn every_page_with_rust_code_is_a_doctest() {
        // A page about another crate may be a doctest of that crate.
        let libraries = entries(root()).map(|folder| folder.join("src/lib.rs"));
        let mut sources = include_str!("docs.rs").to_owned();
        sources.extend(libraries.filter_map(|path| fs::read_to_string(path).ok()));

        let with_code: Vec<_> = pages().filter(|page| events(page).iter().any(is_rust)).collect();
        assert!(!with_code.is_empty());
        for page in with_code {
            let name = page
                .strip_prefix(root().join("docs"))
                .unwrap()
                .display()
                .to_string()
                .replace('\\', "/");
            assert!(
                sources.contains(&format!("../docs/{name}\")")),
                "nothing compiles the code in docs/{name}; add the page to tests/docs.rs"
            );
        }
    }

    #[test]
    fn no_code_block_hides_a_line() {
        for page in pages().chain([root().join("README.md")]) {
            for [start, code] in events(&page).array_windows() {
                let Event::Text(code) = code else { continue };
                let is_hidden = |line: &str| line == "#" || line.starts_with("# ");
                assert!(!(is_rust(start) && code.lines().any(is_hidden)), "{}", page.display());
            }
        }
    }

    /// What a link can name after `#`: each heading in lower case, with hyphens for its spaces.
    fn anchors(page: &Path) -> Vec<String> {
        let (mut anchors, mut text) = (Vec::new(), String::new());
        for event in events(page) {
            match event {
                Event::Start(Tag::Heading { .. }) => text.clear(),
                Event::Text(part) | Event::Code(part) => text.push_str(&part),
                Event::End(TagEnd::Heading(_)) => {
                    text.retain(|c| c.is_alphanumeric() || " -_".contains(c));
                    anchors.push(text.to_lowercase().replace(' ', "-"));
                }
                _ => {}
            }
        }
        anchors
    }

    #[test]
    fn every_relative_link_leads_to_a_file_and_a_heading() {
        let mut dead = Vec::new();
        for page in pages().chain([root().join("README.md")]) {
            for event in events(&page) {
                let link = match event {
                    Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. })
                        if !dest_url.contains("://") =>
                    {
                        dest_url
                    }
                    _ => continue,
                };
                let (file, anchor) = link.split_once('#').unwrap_or((&link, ""));
                let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
                let is_live = target.exists()
                    && (anchor.is_empty() || anchors(&target).iter().any(|it| it == anchor));
                if !is_live {
                    dead.push(format!("{}: {link}", page.file_name().unwrap().display()));
                }
            }
        }
        assert!(dead.is_empty(), "dead links: {dead:#?}");
    }
}
