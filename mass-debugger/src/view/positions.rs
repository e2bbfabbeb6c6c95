//! Finding out where an entity is, whatever the user's fragments are called.

use std::sync::Arc;

use mass::{Composition, EntityRef, Fragment, Kind, TypeInfo, ValueRef};

use super::leaf::Leaf;

const NAMES: [&str; 5] = ["Transform", "Position", "Pos", "Translation", "Location"];
const NOWHERE: [f32; 3] = [f32::NAN; 3];

pub(super) type Reader = Arc<dyn Fn(ValueRef<'_>) -> [f32; 3] + Send + Sync>;

/// The fragments that the user has named.
#[derive(Default)]
pub(crate) struct Positions(Vec<(&'static TypeInfo, Reader)>);

impl Positions {
    pub fn add<T: Fragment>(&mut self, read: fn(&T) -> [f32; 2]) {
        let reader: Reader = Arc::new(move |value| {
            value.downcast().map(read).map_or(NOWHERE, |[x, y]| [x, y, f32::NAN])
        });
        self.0.push((TypeInfo::of::<T>(), reader));
    }

    /// The fragment that places entities like this one, and how to read it.
    pub(super) fn reader(
        &self,
        sample: EntityRef<'_>,
        types: &Composition,
    ) -> Option<(&'static TypeInfo, Reader)> {
        let named = self.0.iter().find(|(info, _)| types.contains(info));
        named.cloned().or_else(|| {
            let is_likely = |info: &&&TypeInfo| {
                let name = info.path().rsplit("::").next().unwrap_or_default();
                info.kind() == Kind::Fragment && NAMES.contains(&name)
            };
            let mut likely = types.types().iter().filter(is_likely);
            likely.find_map(|&info| Some((info, guess(sample.value(info)?)?)))
        })
    }

    pub fn of(&self, entity: EntityRef<'_>) -> Option<[f32; 3]> {
        let (info, reader) = self.reader(entity, &entity.composition())?;
        Some(reader(entity.value(info)?)).filter(|point| point[..2].iter().all(|it| it.is_finite()))
    }
}

/// A vector field, or else the fields `x`, `y` and `z`, or else the first two numbers.
fn guess(sample: ValueRef<'_>) -> Option<Reader> {
    let fields = sample.info().fields().iter().enumerate().filter_map(|(at, field)| {
        let (value, _) = sample.field_at(at)?;
        let numbers = Leaf::of(value)?.numbers;
        Some((field.name(), numbers(value).1, (at, numbers)))
    });
    let fields: Vec<_> = fields.collect();
    let vectors = fields.iter().filter(|(_, len, _)| matches!(len, 2 | 3));
    let is_apt = |name: &str| NAMES.iter().any(|it| it.eq_ignore_ascii_case(name));
    if let Some(&(.., (at, numbers))) = vectors.min_by_key(|(name, ..)| !is_apt(name)) {
        return Some(Arc::new(move |value| {
            let point = value.field_at(at).map(|field| numbers(field.0).0);
            point.map_or(NOWHERE, |[x, y, z, _]| [x, y, z])
        }));
    }
    let scalars: Vec<_> = fields.iter().filter(|(_, len, _)| *len == 1).collect();
    let axis = |name: &str, nth: usize| {
        scalars.iter().find(|field| field.0 == name).or(scalars.get(nth)).map(|field| field.2)
    };
    let axes = [Some(axis("x", 0)?), axis("y", 1), axis("z", usize::MAX)];
    Some(Arc::new(move |value| {
        axes.map(|axis| match axis {
            Some((at, numbers)) => value.field_at(at).map_or(f32::NAN, |it| numbers(it.0).0[0]),
            None => 0.0,
        })
    }))
}
