//! What a program says about its older saves: which types are gone, and how older forms are converted.

use serde::de::DeserializeOwned;

use super::refusal;
use crate::meta::saving::Decoder;
use crate::meta::{AnyVec, Element, Serialisers, TypeInfo};
use crate::{Error, SnapshotFormat, World};

#[derive(Clone)]
struct Conversion {
    saved_name: String,
    to: &'static TypeInfo,
    decoder: Decoder,
}

#[derive(Clone, Default)]
pub(super) struct Migrations {
    retired: Vec<String>,
    conversions: Vec<Conversion>,
}

/// What the last load left out.
#[derive(Default)]
pub(super) struct Dropped(pub Vec<String>);

/// One load's use of the migrations.
pub(super) struct Migration<'a> {
    all: &'a Migrations,
    /// What it has left out so far.
    pub dropped: Vec<String>,
}

impl Migrations {
    pub fn start(&self) -> Migration<'_> {
        Migration { all: self, dropped: Vec::new() }
    }
}

impl Migration<'_> {
    pub fn is_retired(&self, saved_name: &str) -> bool {
        self.all.retired.iter().any(|name| name == saved_name)
    }

    /// The types that values of that name are converted to.
    pub fn targets(&self, saved_name: &str) -> impl Iterator<Item = &'static TypeInfo> {
        self.all.conversions.iter().filter(move |it| it.saved_name == saved_name).map(|it| it.to)
    }

    /// The values in the first form that takes all their fields, or else in the first that fits. The
    /// type's present form comes first, unless the name is one that only conversions know.
    pub fn decode(
        &mut self,
        saved_name: &str,
        serialisers: &Serialisers,
        (bytes, format): (&[u8], SnapshotFormat),
    ) -> Result<AnyVec, Error> {
        let is_own =
            |it: &&Conversion| it.saved_name == saved_name && it.to.id() == serialisers.id();
        let conversions = self.all.conversions.iter().filter(is_own);
        let is_renamed = conversions.clone().any(|it| it.to.saved_name() != saved_name);
        let present = serialisers.codec.filter(|_| !is_renamed).map(|codec| codec.decoder());
        let (mut best, mut first_cause) = (None, None);
        for decoder in present.iter().chain(conversions.map(|it| &it.decoder)) {
            match decoder.decode(bytes, format) {
                Ok((values, ignored)) if ignored.is_empty() => return Ok(values),
                Ok(lossy) => _ = best.get_or_insert(lossy),
                Err(cause) => _ = first_cause.get_or_insert(cause),
            }
        }
        let name = serialisers.name();
        match (best, first_cause) {
            (Some((values, ignored)), _) => {
                self.dropped
                    .extend(ignored.iter().map(|field| format!("the field {field:?} in `{name}`")));
                Ok(values)
            }
            (None, Some(cause)) => Err(refusal(format!(
                "the saved values of `{name}` do not fit the type: {cause}; give a new named field `#[serde(default)]`, and a renamed one `#[serde(alias = \"..\")]`; for any other change, call `add_conversion({saved_name:?}, |old: OldForm| ..)` on the world before loading"
            ))),
            (None, None) => Err(refusal(format!(
                "`{name}` cannot be loaded; derive `Serialize` and `Deserialize` for it"
            ))),
        }
    }
}

/// For the saves of a program's earlier versions. They need the `serde` feature.
impl World {
    /// Says that the program no longer has the type or the relation that snapshots call `saved_name`.
    /// A load then leaves it out, and lists it in [`dropped_by_load`](Self::dropped_by_load).
    ///
    /// A type that the program still has under that name is loaded all the same.
    pub fn retire(&mut self, saved_name: &str) {
        self.extension_or(|_| Migrations::default()).retired.push(saved_name.to_owned());
    }

    /// Has a load read the values that are saved as `saved_name` as an `Old`, and convert each.
    ///
    /// If that is still the name of `New`, a file is only converted when its values do not fit `New`, or
    /// have a field that `New` lacks. Several conversions of one name are tried in the order of adding.
    ///
    /// ```
    /// use mass::{SnapshotFormat, prelude::*};
    /// use serde::{Deserialize, Serialize};
    ///
    /// # let bytes = {
    /// #     #[derive(Fragment, Serialize, Deserialize)]
    /// #     struct Gold(u32);
    /// #     let mut world = World::new();
    /// #     world.spawn(Gold(250));
    /// #     world.to_bytes(SnapshotFormat::Json)?
    /// # };
    /// // It used to be `Gold(u32)`.
    /// #[derive(Fragment, Serialize, Deserialize)]
    /// struct Gold { coins: u32, bars: u32 }
    ///
    /// let mut world = World::new();
    /// world.add_conversion("Gold", |old: u32| Gold { coins: old % 100, bars: old / 100 });
    /// world.load_bytes(&bytes)?;
    /// assert_eq!(world.query::<&Gold>().single()?.bars, 2);
    /// # Ok::<(), mass::Error>(())
    /// ```
    pub fn add_conversion<Old: DeserializeOwned, New: Element + Send>(
        &mut self,
        saved_name: &str,
        convert: impl Fn(Old) -> New + Send + Sync + 'static,
    ) {
        let (saved_name, decoder) = (saved_name.to_owned(), Decoder::converting(convert));
        let conversion = Conversion { saved_name, to: TypeInfo::of::<New>(), decoder };
        self.extension_or(|_| Migrations::default()).conversions.push(conversion);
    }

    /// What the last load that succeeded had to leave out: retired types, and fields that a type no
    /// longer has. A field that was renamed without an alias shows here.
    pub fn dropped_by_load(&self) -> &[String] {
        self.extension::<Dropped>().map_or(&[], |dropped| &dropped.0)
    }
}
