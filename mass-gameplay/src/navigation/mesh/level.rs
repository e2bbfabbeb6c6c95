//! The triangles of a level, and reading them from an OBJ file.

use std::io::Read;

use glam::{DVec3, Vec3};

use crate::limits::{FACE_CORNERS, LEVEL_TRIANGLES, MAP_METRES, OBJ_FILE_BYTES};
use crate::navigation::area::Areas;
use crate::navigation::text::{self, Lines, ReadError, quote};
use crate::navigation::{AreaId, NavArea, NavError};

/// The triangles that a [`NavMesh`](crate::NavMesh) is baked from, in metres and with z up.
///
/// A triangle can be walked on if its corners are anticlockwise seen from above, and it is not too steep.
/// Every other one is an obstacle.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct LevelGeometry {
    triangles: Vec<[Vec3; 3]>,
    /// One for each triangle.
    pub(super) triangle_areas: Vec<AreaId>,
    pub(super) areas: Areas,
}

impl LevelGeometry {
    /// Adds triangles of plain ground, or of obstacles.
    pub fn add(&mut self, triangles: impl IntoIterator<Item = [Vec3; 3]>) -> &mut Self {
        self.triangles.extend(triangles);
        self.triangle_areas.resize(self.triangles.len(), AreaId::GROUND);
        self
    }

    /// Adds triangles whose ground has that area, such as those of the roads. The baked mesh has the area
    /// under the returned id.
    ///
    /// # Errors
    /// As [`NavMesh::add_area`](crate::NavMesh::add_area).
    pub fn add_with_area(
        &mut self,
        triangles: impl IntoIterator<Item = [Vec3; 3]>,
        area: NavArea,
    ) -> Result<AreaId, NavError> {
        let id = self.areas.put(area)?;
        self.triangles.extend(triangles);
        self.triangle_areas.resize(self.triangles.len(), id);
        Ok(id)
    }

    /// All triangles, in the order of adding.
    pub fn triangles(&self) -> &[[Vec3; 3]] {
        &self.triangles
    }

    /// Reads the faces of a Wavefront OBJ file that has y up: its point (x, y, z) becomes (x, -z, y).
    /// Materials, textures and normals are ignored.
    ///
    /// # Errors
    /// If it cannot be read, is past a [limit](crate::limits), is malformed, or has no face.
    pub fn read_obj(source: impl Read) -> Result<Self, ReadError> {
        text::read_at_most(source, (OBJ_FILE_BYTES, ReadError::ObjTooLarge), parse)
    }
}

/// Checks the statements that say where the level is, and leaves the others out. The parser would not
/// name the line of a fault, and would refuse faults in what a bake has no use for.
fn geometry_of(lines: &mut Lines<'_>) -> Result<String, String> {
    let (mut kept, mut vertices, mut triangles) = (String::new(), 0_i64, 0);
    // The highest vertex that a face names, with the line of that face.
    let mut highest = (0, 0);
    let mut words: Vec<&str> = Vec::new();
    while let Some(line) = lines.next_with_text() {
        let line = line.split('#').next().unwrap_or_default().trim_end();
        words.extend(line.trim_end_matches('\\').split_whitespace());
        if line.ends_with('\\') && matches!(words.first(), Some(&("v" | "f"))) {
            continue;
        }
        match &mut words[..] {
            ["v", numbers @ ..] if numbers.len() >= 3 => {
                let is_wrong = |it: &&&str| !it.parse().is_ok_and(|it: f32| it.abs() <= MAP_METRES);
                if let Some(wrong) = numbers[..3].iter().find(is_wrong) {
                    return Err(format!(
                        "a coordinate must be a number within {MAP_METRES} m of zero, not {}",
                        quote(wrong)
                    ));
                }
                vertices += 1;
                words.truncate(4);
            }
            ["f", corners @ ..] if corners.len() > FACE_CORNERS => {
                return Err(format!("this face has more than the limit of {FACE_CORNERS} corners"));
            }
            ["f", corners @ ..] if corners.len() >= 3 => {
                triangles += corners.len() - 2;
                if triangles > LEVEL_TRIANGLES {
                    return Err(format!(
                        "the level has more than the limit of {LEVEL_TRIANGLES} triangles"
                    ));
                }
                for corner in corners {
                    *corner = corner.split('/').next().unwrap_or_default();
                    let Some(number) =
                        corner.parse().ok().filter(|&it: &i64| it != 0 && it >= -vertices)
                    else {
                        return Err(format!(
                            "a corner must be the number of a vertex, from 1, not {}",
                            quote(corner)
                        ));
                    };
                    highest = if number > highest.0 { (number, lines.number) } else { highest };
                }
            }
            ["v", numbers @ ..] => {
                return Err(format!(
                    "a vertex needs 3 coordinates, and this has {}",
                    numbers.len()
                ));
            }
            ["f", corners @ ..] => {
                return Err(format!(
                    "a face needs at least 3 corners, and this has {}",
                    corners.len()
                ));
            }
            _ => words.clear(),
        }
        kept.extend(words.drain(..).flat_map(|word| [word, " "]).chain(["\n"]));
    }
    if !words.is_empty() {
        return Err("the file ends within a line that `\\` continues".to_owned());
    } else if triangles == 0 {
        return Err("the file has no face, which is a line such as `f 1 2 3`; is it an OBJ file?"
            .to_owned());
    } else if highest.0 > vertices {
        lines.number = highest.1;
        return Err(format!(
            "this face names vertex {}, but the file has only {vertices}",
            highest.0
        ));
    }
    Ok(kept)
}

fn parse(lines: &mut Lines<'_>) -> Result<LevelGeometry, String> {
    let options = tobj::LoadOptions::default();
    let loaded = tobj::load_obj_buf(&mut geometry_of(lines)?.as_bytes(), &options, |_| {
        Ok(Default::default())
    });
    let mut level = LevelGeometry::default();
    for tobj::Model { mesh, .. } in loaded.map_err(|error| error.to_string())?.0 {
        let points: Vec<Vec3> =
            mesh.positions.as_chunks().0.iter().map(|&[x, y, z]| Vec3::new(x, -z, y)).collect();
        let mut corners = mesh.indices.iter().map(|&it| points[it as usize]).peekable();
        // The list is empty if all faces are triangles.
        let mut counts = mesh.face_arities.iter();
        while corners.peek().is_some() {
            let count = counts.next().map_or(3, |&it| it as usize);
            level.add(triangles_of(&corners.by_ref().take(count).collect::<Vec<Vec3>>()));
        }
    }
    Ok(level)
}

/// A face in triangles that keep its winding: a fan, unless the face is too hollow for that.
fn triangles_of(face: &[Vec3]) -> Vec<[Vec3; 3]> {
    let normal = |&[a, b, c]: &[Vec3; 3]| (b - a).as_dvec3().cross((c - a).as_dvec3());
    let fan: Vec<[Vec3; 3]> = face.array_windows().skip(1).map(|&[b, c]| [face[0], b, c]).collect();
    let whole: DVec3 = fan.iter().map(normal).sum();
    let is_flipped = |it: &[Vec3; 3]| normal(it).dot(whole) < 0.0;
    if !fan.iter().any(is_flipped) {
        return fan;
    }
    let (axis, mut corners) = (whole.abs().max_position(), Vec::<usize>::new());
    let flat = face.iter().map(|it| [1, 2].map(|nth| f64::from(it[(axis + nth) % 3])));
    earcut::Earcut::new().earcut(flat, &[], &mut corners);
    let triangles = corners.as_chunks().0.iter().map(|it: &[usize; 3]| it.map(|nth| face[nth]));
    triangles.map(|it @ [a, b, c]| if is_flipped(&it) { [a, c, b] } else { it }).collect()
}
