//! A saved output as a Markdown table.

use workloads::Workload;

use crate::rows::{Row, three_figures};
use crate::standing::{FLOOR, MASS, Standing, Targets, competes};

/// The best figure of each row, the floor aside, is bold.
pub(crate) fn table(rows: &[Row], targets: Targets) -> String {
    let mut libraries: Vec<_> = rows.iter().map(|row| row.library.as_str()).collect();
    libraries.sort_by_key(|&name| (name != MASS, name == FLOOR, name));
    libraries.dedup();

    let mut text = format!("| workload | {} | best peer / Mass |\n", libraries.join(" | "));
    text += &format!("|---|{}\n", "--:|".repeat(libraries.len() + 1));
    for workload in Workload::ALL {
        let own: Vec<_> = rows.iter().filter(|row| row.workload == workload).collect();
        if own.is_empty() {
            continue;
        }
        let rivals = own.iter().filter(|row| row.library != FLOOR && competes(row));
        let best = rivals.min_by(|a, b| a.median.total_cmp(&b.median));
        let cell = |&library: &&str| match own.iter().find(|row| row.library == library) {
            Some(row) if Some(row) == best => format!("**{}**", row.quantity()),
            Some(row) if !competes(row) => format!("({})", row.quantity()),
            Some(row) => row.quantity(),
            None => String::new(),
        };
        let mut cells: Vec<_> = libraries.iter().map(cell).collect();

        let ratio = Standing::of(workload, rows, targets).and_then(|it| it.ratio());
        cells.push(ratio.map_or(String::new(), |ratio| three_figures(ratio) + "x"));
        text += &format!("| `{}` | {} |\n", workload.name(), cells.join(" | "));
    }
    text
}
