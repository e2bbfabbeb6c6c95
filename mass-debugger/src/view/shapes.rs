//! Debug shapes as JSON.

use std::collections::BTreeSet;

use mass::{DebugFigure, DebugFilter, DebugShape, Entity};
use serde::{Deserialize, Serialize};

use crate::refusal::{Answer, Refusal};
use crate::session::Picture;

/// The filter is copied in every frame, outside the share of time that requests have.
const MAX_NAMES: usize = 256;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Wanted {
    selected: Option<String>,
    area: Option<[[f32; 2]; 2]>,
    #[serde(default)]
    hidden: Vec<String>,
    #[serde(default)]
    for_all: Vec<String>,
}

impl Wanted {
    pub fn into_filter(self) -> Answer<DebugFilter> {
        if self.area.is_some_and(|[min, max]| !(min[0] <= max[0] && min[1] <= max[1])) {
            return Err(Refusal::invalid("`area` must be the lower corner, then the upper one"));
        }
        if self.hidden.len().max(self.for_all.len()) > MAX_NAMES {
            let message = format!("`hidden` and `for_all` each take at most {MAX_NAMES} names");
            return Err(Refusal::invalid(message));
        }
        let mut filter = DebugFilter::default();
        filter.followed.extend(self.selected.as_deref().map(str::parse::<Entity>).transpose()?);
        (filter.area, filter.hidden, filter.for_all) = (self.area, self.hidden, self.for_all);
        Ok(filter)
    }
}

#[derive(Serialize)]
pub(crate) struct Shape<'a> {
    kind: &'static str,
    category: &'static str,
    at: Vec<f32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    text: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    entity: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    colour: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    height: Option<f32>,
}

pub(crate) fn shape_json(shape: &DebugShape) -> Option<Shape<'_>> {
    let (kind, at, text) = match &shape.figure {
        DebugFigure::Line { from, to } => ("line", [*from, *to].concat(), None),
        DebugFigure::Arrow { from, to } => ("arrow", [*from, *to].concat(), None),
        DebugFigure::Rect { min, max } => ("rect", [*min, *max].concat(), None),
        DebugFigure::Circle { centre: [x, y], radius } => ("circle", vec![*x, *y, *radius], None),
        DebugFigure::Text { at, text } => ("text", at.to_vec(), Some(text.as_str())),
        DebugFigure::Note { text } => ("note", Vec::new(), Some(text.as_str())),
        _ => return None,
    };
    let entity = shape.entity.map(|entity| entity.to_string());
    let colour = shape.colour.map(|rgb| format!("#{rgb:06x}"));
    Some(Shape { kind, category: shape.category, at, text, entity, colour, height: shape.height })
}

#[derive(Serialize)]
struct Category {
    name: &'static str,
    per_entity: bool,
}

#[derive(Serialize)]
pub(crate) struct Shapes<'a> {
    frame: u64,
    dropped: usize,
    categories: Vec<Category>,
    shapes: Vec<Shape<'a>>,
}

pub(crate) fn shapes(picture: &Picture) -> Shapes<'_> {
    let Picture { frame, painted, drawn, dropped, filter, categories } = picture;
    // The last frame may have drawn for another filter, or for the visual log.
    let [hidden, for_all] = [&filter.hidden, &filter.for_all]
        .map(|names| names.iter().map(String::as_str).collect::<BTreeSet<_>>());
    let is_wanted = |shape: &&DebugShape| {
        let of_interest = |it| for_all.contains(shape.category) || filter.followed.contains(&it);
        !hidden.contains(shape.category) && shape.entity.is_none_or(of_interest)
    };
    let all = painted.iter().chain(drawn.iter().filter(is_wanted));
    let categories = categories.iter().map(|&(name, per_entity)| Category { name, per_entity });
    let (categories, shapes) = (categories.collect(), all.filter_map(shape_json).collect());
    Shapes { frame: *frame, dropped: *dropped, categories, shapes }
}
