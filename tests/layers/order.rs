//! Comparing a crate's imports with its table of layers.

use crate::imports::{Crate, ReadFile};

/// Rows of a layer's name and its top-level modules, lowest first. The order within a row counts too.
pub type Layers = &'static [(&'static str, &'static [&'static str])];

/// Every upward import, and every module that is in only one of the crate and the table.
pub fn faults(layers: Layers, read: ReadFile<'_>) -> Vec<String> {
    let krate = Crate::read(read);
    let rows =
        layers.iter().flat_map(|&(layer, modules)| modules.iter().map(move |&it| (it, layer)));
    let table: Vec<(&str, &str)> = rows.collect();
    let rank = |module: &str| table.iter().position(|entry| entry.0 == module);

    let mut faults = Vec::new();
    for module in krate.modules.iter().filter(|it| rank(it).is_none()) {
        faults.push(format!("the module `{module}` is missing from the table"));
    }
    for (module, _) in table.iter().filter(|it| !krate.modules.contains(it.0)) {
        faults.push(format!("the table has `{module}`, which is no module"));
    }
    for import in krate.imports() {
        if let (Some(from), Some(to)) = (rank(&import.from), rank(&import.to))
            && from < to
        {
            let (file, path, (module, layer)) = (&import.file, &import.path, table[to]);
            faults.push(format!("{file} imports `{path}` from the later `{module}` ({layer})"));
        }
    }
    faults
}
