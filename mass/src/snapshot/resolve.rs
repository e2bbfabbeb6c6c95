//! Which type of the program a name in a snapshot means.

use super::capture::kind_of;
use super::image::TypeImage;
use super::migration::Migration;
use super::refusal;
use crate::meta::{DeclaredType, TypeInfo};
use crate::{Error, World};

/// Those of the types that have the image's kind, and its name as their own or as an alias.
pub(super) fn answering_to(
    image: &TypeImage,
    types: impl Iterator<Item = &'static TypeInfo>,
) -> Vec<&'static TypeInfo> {
    let mut found: Vec<_> = types
        .filter(|info| {
            kind_of(info) == image.kind && info.saved_names().any(|own| own == image.name)
        })
        .collect();
    found.sort_by_key(|info| info.path());
    found.dedup();
    found
}

/// The type that a name means: among the conversions, those that the world knows, or the program's, in
/// that order. `None` if it is to be left out: it has been retired, or nothing `needs` it.
pub(super) fn resolve(
    world: &World,
    image: &TypeImage,
    needs: bool,
    migration: &mut Migration<'_>,
) -> Result<Option<&'static TypeInfo>, Error> {
    let (name, kind) = (&image.name, image.kind.escape_debug());
    let converted = migration.targets(name).find(|info| kind_of(info) == image.kind);
    let mut found = Vec::from_iter(image.info.or(converted));
    if found.is_empty() {
        found = answering_to(image, world.registered_types());
    }
    if found.is_empty() {
        found = answering_to(image, inventory::iter::<DeclaredType>().map(|known| known.0));
    }
    match found[..] {
        [info] => world.check_context(info).map(|()| Some(info)),
        _ if !needs => Ok(None),
        [] if let Some(held) = sole_value(name) => Err(refusal(format!(
            "this file holds a `{held}` and nothing else; read it with `{held}::load`"
        ))),
        [] if migration.is_retired(name) => {
            migration.dropped.push(format!("the retired {kind} {name:?}"));
            Ok(None)
        }
        [] => Err(refusal(format!(
            "the snapshot has a {kind} named {name:?}, which this program does not know; if it was renamed, add `#[mass(alias = {name:?})]`, if it is generic, call `register` for it first, and if it is gone, call `retire({name:?})` on the world"
        ))),
        [first, second, ..] => Err(refusal(format!(
            "{name:?} in the snapshot could be `{}` or `{}`; call `register` for just one, or tell them apart with `#[mass(name = \"..\")]`",
            first.path(),
            second.path()
        ))),
    }
}

/// A file of one value, such as a mesh, wraps it in a subsystem of this name. Loaded as a game it
/// would empty the world, so the name cannot be retired.
fn sole_value(name: &str) -> Option<&str> {
    name.strip_prefix("NotASavedGame<")?.strip_suffix('>')
}
