//! The files of the page, which are part of the binary.

use super::reply::{self, Reply};

macro_rules! files {
    ($($name:literal)*) => { &[$(($name, include_str!(concat!("../../page/", $name)))),*] };
}

const FILES: &[(&str, &str)] = files!(
    "index.html" "style.css" "icon.svg" "api.js" "archetypes.js" "camera.js" "colours.js" "crowd.js"
    "dom.js" "entity.js" "floors.js" "graph.js" "layers.js" "log.js" "main.js" "processors.js" "search.js"
    "run.js" "shapes.js" "state.js" "timeline.js" "values.js" "world.js"
);

pub(super) fn file(name: &str) -> Option<Reply> {
    let name = if name.is_empty() { "index.html" } else { name };
    let (_, content) = FILES.iter().find(|file| file.0 == name)?;
    let kind = match name.rsplit('.').next() {
        Some("html") => "text/html; charset=utf-8",
        Some("css") => "text/css; charset=utf-8",
        Some("svg") => "image/svg+xml",
        _ => "text/javascript; charset=utf-8",
    };
    Some(reply::bytes(kind, *content))
}
