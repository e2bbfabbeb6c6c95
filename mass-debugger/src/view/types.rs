//! The types that entities have: their layouts, and the numbers in them.

use std::collections::HashMap;

use mass::{TypeInfo, ValueRef, World};
use serde_json::{Value, json};

use super::Paging;
use super::archetypes::type_json;
use super::leaf::{Leaf, Numbers};
use super::print::unqualified;
use crate::refusal::{Answer, Refusal};

const AXES: [&str; 4] = ["x", "y", "z", "w"];
const LENGTH: &str = "length";

/// One number in a value: a scalar field, or an axis or the length of a vector field.
pub(super) struct Gauge {
    field: usize,
    /// `None` for the length.
    axis: Option<usize>,
    numbers: fn(&dyn std::any::Any) -> Numbers,
}

impl Gauge {
    /// Each that the value has, under a name such as `radius` or `position.x`.
    fn all(sample: ValueRef<'_>) -> Vec<(String, Self)> {
        let mut all = Vec::new();
        for (field, info) in sample.info().fields().iter().enumerate() {
            let Some((value, _)) = sample.field_at(field) else { continue };
            let Some(&Leaf { numbers, .. }) = Leaf::of(value) else { continue };
            let (name, gauge) = (info.name(), |axis| Self { field, axis, numbers });
            match numbers(value).1 {
                0 => {}
                1 => all.push((name.to_owned(), gauge(Some(0)))),
                len => {
                    all.push((format!("{name}.{LENGTH}"), gauge(None)));
                    all.extend(
                        (0..len).map(|at| (format!("{name}.{}", AXES[at]), gauge(Some(at)))),
                    );
                }
            }
        }
        all
    }

    pub fn named(world: &World, info: &'static TypeInfo, name: &str) -> Answer<Option<Self>> {
        let Some(&sample) = samples(world).get(info.path()) else { return Ok(None) };
        let gauge = Self::all(sample).into_iter().find(|(other, _)| other == name);
        let missing = || Refusal::invalid(format!("{} has no numeric field {name:?}", info.name()));
        gauge.map(|(_, gauge)| Some(gauge)).ok_or_else(missing)
    }

    pub fn read(&self, value: ValueRef<'_>) -> f32 {
        let Some((field, _)) = value.field_at(self.field) else { return f32::NAN };
        let (numbers, _) = (self.numbers)(field);
        self.axis.map_or_else(|| glam::Vec4::from_array(numbers).length(), |axis| numbers[axis])
    }
}

/// One value of each type that some entity has, by path.
fn samples(world: &World) -> HashMap<&'static str, ValueRef<'_>> {
    let mut samples = HashMap::new();
    for report in world.occupancy() {
        let chunk = world.chunks_of(report.archetype).ok().and_then(|mut chunks| chunks.next());
        for &info in report.composition.types() {
            if let Some(value) = chunk.and_then(|chunk| chunk.values(info)?.next()) {
                samples.entry(info.path()).or_insert(value);
            }
        }
    }
    samples
}

pub(crate) fn list(world: &World, paging: Paging) -> Value {
    let samples = samples(world);
    paging.page(world.types(), |info| {
        let (layout, mut item) = (info.layout_report(), type_json(info));
        let fields = layout.fields.iter().map(|it| {
            json!({
                "name": it.field.name(),
                "type": unqualified(it.field.type_name()),
                "offset": it.offset,
                "size": it.field.size(),
                "padding_after": it.padding_after,
            })
        });
        let gauges = samples.get(info.path()).into_iter().flat_map(|&sample| Gauge::all(sample));
        item["size"] = info.size().into();
        item["align"] = info.align().into();
        item["padding"] = layout.padding.into();
        item["fields"] = fields.collect();
        item["numeric"] = gauges.map(|(name, _)| name).collect();
        item
    })
}
