//! Hashes of a world, for finding where two runs part.

use xxhash_rust::xxh3::Xxh3;

use super::capture::{Purpose, way_out};
use super::image::{Image, RelationImage, SignalImage, Stored, TypeImage};
use super::{Checkpoint, refusal};
use crate::storage::SlotsImage;
use crate::unwind::lock;
use crate::{Entity, Error, TypeInfo, World};

#[derive(Clone, Copy, PartialEq)]
enum Method {
    /// Hashes the values' encoding.
    Checksum,
    /// Hashes the values as serde visits them.
    Digest,
}

#[derive(Default)]
struct Hash(Xxh3);

impl Hash {
    /// A checkpoint's values are encoded here; of a shared type, only those at the positions `shared`.
    fn of(image: &TypeImage, shared: &[usize], method: Method) -> Result<Self, Error> {
        let (mut hash, mut decoded) = (Self::default(), None);
        let Some(info) = image.info.filter(|it| !it.declaration.saving.transient) else {
            return Ok(hash);
        };
        let serialisers = info.erased.serialisers();
        let values = match (&image.values, serialisers.codec) {
            (Stored::Values(values), _) => values.as_slice(),
            (Stored::Encoded(format, bytes), Some(codec))
                if method == Method::Digest
                    || image.shared.iter().any(|it| it.interned.is_some()) =>
            {
                decoded.insert(codec.decode(bytes, *format).map_err(refusal)?).as_slice()
            }
            (stored, _) => return Ok(hash.with(stored)),
        };
        let slices = match shared {
            [] => vec![values],
            _ => shared.iter().map(|&nth| values.only(info, nth)).collect(),
        };
        if let (Method::Digest, Some(codec)) = (method, serialisers.codec) {
            hash.add([codec.digest(&slices)]);
            return Ok(hash);
        }
        let purpose = Purpose::Checksum { signals: false };
        Ok(hash.with(&Stored::of(&serialisers, &slices, purpose, way_out(info))?))
    }

    fn with(mut self, values: &Stored) -> Self {
        if let Stored::Encoded(_, bytes) = values {
            self.0.update(bytes);
        }
        self
    }

    fn of_parts(parts: Vec<(String, u64)>) -> u64 {
        let mut hash = Self::default();
        parts.into_iter().for_each(|(name, part)| hash.add([part]).0.update(name.as_bytes()));
        hash.0.digest()
    }

    fn add(&mut self, numbers: impl IntoIterator<Item = u64>) -> &mut Self {
        numbers.into_iter().for_each(|number| self.0.update(&number.to_le_bytes()));
        self
    }

    fn entities(&mut self, entities: impl IntoIterator<Item = Entity>) -> &mut Self {
        self.add(entities.into_iter().map(Entity::to_bits))
    }
}

impl World {
    /// A hash of all the [`checksums`](Self::checksums): equal in equal runs, on any platform.
    ///
    /// # Errors
    /// If a type cannot be saved.
    pub fn checksum(&self) -> Result<u64, Error> {
        self.checksums().map(Hash::of_parts)
    }

    /// A hash of all the [`checksums_with_signals`](Self::checksums_with_signals).
    ///
    /// # Errors
    /// If a type, or a signal that waits, cannot be saved.
    pub fn checksum_with_signals(&self) -> Result<u64, Error> {
        self.checksums_with_signals().map(Hash::of_parts)
    }

    /// The [`checksums`](Self::checksums), and then a hash for each type of signal that waits: delayed, or
    /// unread by a processor. It finds a difference before a signal has had its effect.
    ///
    /// What a host has read does not count. If no processor receives a type, its signals count until
    /// the frame after their own has ended.
    ///
    /// # Errors
    /// If a type, or a signal that waits, cannot be saved.
    pub fn checksums_with_signals(&self) -> Result<Vec<(String, u64)>, Error> {
        self.hash_parts(true)
    }

    /// A hash for `"(clock)"` and for `"(entities)"`, then by name for each type that an entity has,
    /// each saved subsystem and each relation with links. Where two runs differ, it tells in what.
    ///
    /// Cosmetic types, signals, the processors' state and the values of transient types do not count. A `HashMap`
    /// in a value gives another hash in every process; use a `BTreeMap`.
    ///
    /// # Errors
    /// If a type cannot be saved.
    pub fn checksums(&self) -> Result<Vec<(String, u64)>, Error> {
        self.hash_parts(false)
    }

    fn hash_parts(&self, signals: bool) -> Result<Vec<(String, u64)>, Error> {
        self.capture(Purpose::Checksum { signals })?.hash_parts(Method::Checksum)
    }
}

impl Checkpoint {
    /// What [`World::checksum`] gave when it was made.
    ///
    /// # Errors
    /// If a type cannot be saved.
    pub fn checksum(&self) -> Result<u64, Error> {
        lock(&self.image).hash_parts(Method::Checksum).map(Hash::of_parts)
    }

    /// A hash for each name of [`World::checksums`], which covers the same and is as equal on any
    /// platform. The numbers are others, and take a small part of the time, so these are for peers to
    /// compare while a game runs.
    ///
    /// # Errors
    /// If a type cannot be saved.
    pub fn digests(&self) -> Result<Vec<(String, u64)>, Error> {
        lock(&self.image).hash_parts(Method::Digest)
    }
}

impl Image {
    /// The positions of a shared type's values that entities have, in the order of their keys.
    fn shared_in_use(&self, at: usize) -> Vec<usize> {
        let (values, mut used) = (&self.types[at].shared, Vec::new());
        for archetype in self.archetypes.iter().filter(|_| !values.is_empty()) {
            let mut shared =
                archetype.types.iter().filter(|&&it| !self.types[it].shared.is_empty());
            if let Some(nth) = shared.position(|&it| it == at) {
                let filled = archetype.partitions.iter().filter(|it| !it.chunks.is_empty());
                used.extend(filled.map(|it| it.shared[nth]));
            }
        }
        // An image for a checksum has them in that order already, and no keys.
        used.sort_unstable_by_key(|&it| (values[it].interned.as_ref().map(|it| &it.0), it));
        used.dedup();
        used
    }

    fn hash_parts(&self, method: Method) -> Result<Vec<(String, u64)>, Error> {
        let (mut clock, mut entities) = (Hash::default(), Hash::default());
        clock.add([self.time.0.to_bits().into(), self.time.1.to_bits(), self.time.2, self.seed]);
        for list in [&self.slots.serials, &self.slots.free, &self.slots.reserved] {
            entities.add([list.len() as u64]).add(list.iter().map(|&number| number.into()));
        }

        let counts = |image: &TypeImage| !image.info.is_some_and(TypeInfo::is_cosmetic);
        let in_use: Vec<_> = (0..self.types.len()).map(|at| self.shared_in_use(at)).collect();
        let (mut types, mut ranks): (Vec<Option<Hash>>, Vec<Vec<u64>>) = Default::default();
        for (image, in_use) in self.types.iter().zip(&in_use) {
            let mut hash = Hash::default();
            hash.entities(image.holders.iter().copied());
            types.push((counts(image) && !image.holders.is_empty()).then_some(hash));
            let ranks = ranks.push_mut(vec![0; image.shared.len()]);
            in_use.iter().zip(0..).for_each(|(&at, rank)| ranks[at] = rank);
        }
        for archetype in &self.archetypes {
            for partition in archetype.partitions.iter().filter(|it| !it.chunks.is_empty()) {
                let rows =
                    || partition.chunks.iter().flat_map(|chunk| chunk.entities.iter().copied());
                let mut shared = partition.shared.iter();
                let bytes = Vec::from_iter(rows().map(|it| it.to_bits().to_le_bytes()));
                entities.0.update(bytes.as_flattened());
                for &at in archetype.types.iter().filter(|&&at| counts(&self.types[at])) {
                    let value = if ranks[at].is_empty() { None } else { shared.next() };
                    let hash = match &mut types[at] {
                        Some(hash) => hash,
                        place => place.insert(Hash::of(&self.types[at], &in_use[at], method)?),
                    };
                    hash.add(value.map(|&it| ranks[at][it])).0.update(bytes.as_flattened());
                }
            }
        }

        let mut parts = vec![
            ("(clock)".to_owned(), clock.0.digest()),
            ("(entities)".to_owned(), entities.0.digest()),
        ];
        parts.extend(
            self.types
                .iter()
                .zip(types)
                .filter_map(|(image, hash)| Some((image.name.clone(), hash?.0.digest()))),
        );
        for image in self.subsystems.iter().filter(|it| counts(it)) {
            parts.push((image.name.clone(), Hash::of(image, &[], method)?.0.digest()));
        }
        let SlotsImage { context, first_index, serials, .. } = &self.slots;
        let entity_at = |at: usize| Entity::new(first_index + at as u32, *context, serials[at]);
        for RelationImage { name, links, nodes } in &self.relations {
            let kept = nodes.as_ref().map(|it| it.pairs(entity_at));
            let ends = kept.as_ref().unwrap_or(links).iter().flat_map(|it| [it.0, it.1]);
            parts.push((name.clone(), Hash::default().entities(ends).0.digest()));
        }
        for SignalImage { signals, targets, due, .. } in
            self.signals.iter().filter(|_| !self.is_checkpoint)
        {
            let mut hash = Hash::of(signals, &[], method)?;
            hash.add(targets.iter().map(|it| it.map_or(0, Entity::to_bits)))
                .add(due.iter().map(|it| it.to_bits()));
            parts.push((signals.name.clone(), hash.0.digest()));
        }
        Ok(parts)
    }
}
