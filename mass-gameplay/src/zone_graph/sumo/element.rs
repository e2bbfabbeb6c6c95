//! One XML element, and its attributes as numbers and shapes.

use std::borrow::Cow;
use std::ops::RangeInclusive;

use glam::{DVec2, DVec3, Vec3};
use quick_xml::XmlVersion;
use quick_xml::events::BytesStart;

use crate::fault::clipped;
use crate::limits::{NET_ID_BYTES, SHAPE_POINTS, ZONE_METRES};
use crate::zone_graph::builder::check_point;

const MOST_ATTRIBUTES: usize = 64;

/// A network is moved to the origin if its first point is this far out, in metres. No map has
/// coordinates beyond the end of the range.
const MOVED: RangeInclusive<f64> = 0.9 * ZONE_METRES as f64..=1e8;

pub(super) struct XmlElement<'a> {
    pub name: &'a str,
    attributes: Vec<(&'a str, Cow<'a, str>)>,
}

impl<'a> XmlElement<'a> {
    pub fn new(tag: &'a BytesStart<'_>) -> Result<Self, String> {
        let (name, mut attributes) = (tag.name().into_inner(), Vec::new());
        let broken = |cause: &dyn ToString| {
            format!("<{}> has a broken attribute: {}", clipped(name), cause.to_string())
        };
        for attribute in tag.attributes() {
            let attribute = attribute.map_err(|cause| broken(&cause))?;
            let value = attribute.normalized_value(XmlVersion::Implicit1_0);
            attributes.push((attribute.key.into_inner(), value.map_err(|cause| broken(&cause))?));
            if attributes.len() > MOST_ATTRIBUTES {
                return Err(format!("an element has more than {MOST_ATTRIBUTES} attributes"));
            }
        }
        Ok(Self { name, attributes })
    }

    pub fn get(&self, key: &str) -> Option<&str> {
        self.attributes.iter().find(|it| it.0 == key).map(|it| it.1.trim())
    }

    pub fn text(&self, key: &str) -> Result<&str, String> {
        self.get(key).ok_or_else(|| format!("<{}> lacks the attribute `{key}`", self.name))
    }

    pub fn id(&self) -> Result<String, String> {
        match self.text("id")? {
            id if id.len() <= NET_ID_BYTES => Ok(id.to_owned()),
            _ => Err(self.wrong("id", &format!("at most {NET_ID_BYTES} bytes long"))),
        }
    }

    /// The parts of a list, which is empty if it is absent.
    pub fn list(&self, key: &str, most: usize) -> Result<impl Iterator<Item = &str>, String> {
        let parts = self.get(key).unwrap_or_default().split_whitespace();
        match parts.clone().nth(most) {
            None => Ok(parts),
            Some(_) => Err(format!("`{key}` of <{}> has more than {most} entries", self.name)),
        }
    }

    pub fn wrong(&self, key: &str, expected: &str) -> String {
        let found = clipped(self.get(key).unwrap_or_default());
        format!("`{key}` of <{}> must be {expected}, not `{found}`", self.name)
    }

    pub fn number(&self, key: &str, range: RangeInclusive<f32>) -> Result<f32, String> {
        let number = self.text(key)?.parse().ok().filter(|it| range.contains(it));
        number.ok_or_else(|| {
            self.wrong(key, &format!("a number from {} to {}", range.start(), range.end()))
        })
    }

    pub fn index(&self, key: &str) -> Result<usize, String> {
        self.text(key)?.parse().map_err(|_| self.wrong(key, "a whole number from 0"))
    }

    /// The points of the attribute `shape` from `origin`, or none if it is absent. The first point of
    /// a network settles its origin.
    pub fn shape(&self, origin: &mut Option<DVec2>) -> Result<Vec<Vec3>, String> {
        let point = |text: &str| {
            let numbers: Result<Vec<f64>, _> = text.split(',').take(4).map(str::parse).collect();
            let point = match numbers.as_deref() {
                Ok(&[x, y]) => DVec3::new(x, y, 0.0),
                Ok(&[x, y, z]) => DVec3::new(x, y, z),
                _ => {
                    return Err(format!(
                        "`shape` of <{}> has `{}` where a point `x,y` or `x,y,z` belongs",
                        self.name,
                        clipped(text)
                    ));
                }
            };
            let origin = origin.get_or_insert_with(|| {
                let is_far = MOVED.contains(&point.truncate().abs().max_element());
                if is_far { (point.truncate() / 1000.0).round() * 1000.0 } else { DVec2::ZERO }
            });
            check_point((point - origin.extend(0.0)).as_vec3())
        };
        self.list("shape", SHAPE_POINTS)?.map(point).collect()
    }
}
