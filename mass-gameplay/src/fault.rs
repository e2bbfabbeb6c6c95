//! Faults in configs, spawners and queries: where each is, and the nearest known name.

use std::collections::BTreeSet;
use std::fmt;
use std::path::Path;
use std::sync::Arc;

use crate::limits;

/// A file and a line. What was written in Rust has a description for a file, and no line.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Place {
    pub file: Arc<str>,
    pub line: Option<usize>,
}

impl Place {
    pub fn whole(file: impl Into<Arc<str>>) -> Self {
        Self { file: file.into(), line: None }
    }

    pub fn of(path: &Path) -> Self {
        Self::whole(path.display().to_string())
    }

    pub fn on(&self, line: usize) -> Self {
        Self { file: self.file.clone(), line: Some(line) }
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.file)?;
        self.line.map_or(Ok(()), |line| write!(f, ":{line}"))
    }
}

/// One mistake. It prints as `file:line: message`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Fault {
    at: Place,
    message: String,
}

impl Fault {
    /// The file, or a description of what was written in Rust.
    pub fn file(&self) -> &str {
        &self.at.file
    }

    /// The line, from 1, unless the fault is in Rust or concerns a whole file.
    pub fn line(&self) -> Option<usize> {
        self.at.line
    }

    /// What is wrong.
    pub fn message(&self) -> &str {
        &self.message
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.at, self.message)
    }
}

/// Every fault that was found, by file and line. It prints one to a line.
#[derive(Clone, Default)]
pub struct Faults(Vec<Fault>, pub(crate) Box<Doubts>);

impl Faults {
    /// The faults, at most [`limits::FAULTS`].
    pub fn list(&self) -> &[Fault] {
        &self.0
    }

    /// Adds a fault unless it is there already, since a parent's fault is found once for each
    /// child.
    pub(crate) fn push(&mut self, at: &Place, message: impl Into<String>) {
        let fault = Fault { at: at.clone(), message: message.into() };
        if let (false, Err(position)) = (self.is_full(), self.0.binary_search(&fault)) {
            self.0.insert(position, fault);
        }
    }

    pub(crate) fn append(&mut self, other: &Self) {
        other.0.iter().for_each(|fault| self.push(&fault.at, &fault.message));
        self.1.warnings.extend(other.1.warnings.iter().cloned());
        self.1.offered.extend(other.1.offered.iter().cloned());
        self.1.sought.extend(other.1.sought.iter().cloned());
    }

    pub(crate) fn is_full(&self) -> bool {
        self.0.len() >= limits::FAULTS
    }

    pub(crate) fn or<T>(self, value: T) -> Result<T, Self> {
        if self.0.is_empty() { Ok(value) } else { Err(self) }
    }
}

/// What a catalog is built in spite of.
#[derive(Clone, Default)]
pub(crate) struct Doubts {
    warnings: BTreeSet<Fault>,
    /// Names that a game may also make up in code, such as activities: each after the word for its sort.
    pub offered: BTreeSet<(&'static str, String)>,
    pub sought: BTreeSet<(&'static str, String, Place)>,
}

impl Doubts {
    pub fn warn(&mut self, at: &Place, message: String) {
        self.warnings.insert(Fault { at: at.clone(), message });
    }

    /// A name that is sought and not offered is likely misspelt, unless none of its sort is offered.
    pub fn into_warnings(mut self) -> Vec<Fault> {
        for (what, name, at) in std::mem::take(&mut self.sought) {
            let known: Vec<_> =
                self.offered.iter().filter(|it| it.0 == what).map(|it| &it.1).collect();
            if self.warnings.len() < limits::FAULTS && !known.is_empty() && !known.contains(&&name)
            {
                self.warn(&at, unknown(what, &name, known));
            }
        }
        self.warnings.into_iter().take(limits::FAULTS).collect()
    }
}

impl fmt::Display for Faults {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let [only] = self.list() {
            return only.fmt(f);
        }
        let more = if self.is_full() { "the first " } else { "" };
        write!(f, "{more}{} faults:", self.0.len())?;
        self.0.iter().try_for_each(|fault| write!(f, "\n{fault}"))
    }
}

/// As `Display`, since `unwrap` and a `main` that fails print this.
impl fmt::Debug for Faults {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Faults {}

/// The start of a text, short enough for a message.
pub(crate) fn clipped(text: &str) -> String {
    match text.char_indices().nth(60) {
        Some((end, _)) => format!("{}..", &text[..end]),
        None => text.to_owned(),
    }
}

/// The known names, nearest first, and whether the first is near enough to be what was meant.
fn ranked(name: &str, known: impl IntoIterator<Item: AsRef<str>>) -> (Vec<String>, bool) {
    let name = clipped(name).to_lowercase();
    let distance = |known: &str| strsim::osa_distance(&name, &clipped(known).to_lowercase());
    let mut known: Vec<_> =
        known.into_iter().map(|it| (distance(it.as_ref()), it.as_ref().to_owned())).collect();
    known.sort();
    let near = known.first().is_some_and(|it| it.0 <= name.chars().count().div_ceil(3));
    (known.into_iter().map(|it| it.1).collect(), near)
}

/// The known name of which `name` is likely a misspelling.
pub(crate) fn meant(name: &str, known: impl IntoIterator<Item: AsRef<str>>) -> Option<String> {
    let (known, near) = ranked(name, known);
    known.into_iter().next().filter(|_| near)
}

/// Says that there is no `what` of that name, and what there is.
pub(crate) fn unknown(
    what: &str,
    name: &str,
    known: impl IntoIterator<Item: AsRef<str>>,
) -> String {
    let hint = match ranked(name, known) {
        (known, true) => format!("did you mean `{}`?", known[0]),
        (known, _) if known.is_empty() => "there are none".to_owned(),
        (known, _) if known.len() == 1 => format!("the only one is `{}`", known[0]),
        (known, _) => format!("the nearest are `{}`", known[..known.len().min(8)].join("`, `")),
    };
    format!("unknown {what} `{}`; {hint}", clipped(name))
}

/// As [`unknown`], for a type. Unless the name is a misspelling, it says which `calls` register one.
pub(crate) fn unregistered(
    what: &str,
    name: &str,
    known: impl IntoIterator<Item: AsRef<str>> + Clone,
    calls: &str,
) -> String {
    let message = unknown(what, name, known.clone());
    match meant(name, known) {
        Some(_) => message,
        None => format!("{message}; register it with {calls}"),
    }
}

/// The message for a top-level key that stands below a header, where TOML gives it to that table.
pub(crate) fn misplaced(key: &str) -> String {
    format!("`{key}` is not a key of this table; move it above the first `[table]`")
}
