//! Hashes of a world, for finding where two runs part.

use xxhash_rust::xxh3::Xxh3;

use super::capture::Purpose;
use super::image::{SignalImage, Stored, TypeImage};
use crate::{Entity, Error, TypeInfo, World};

#[derive(Default)]
struct Hash(Xxh3);

impl Hash {
    fn of(image: &TypeImage) -> Self {
        let mut hash = Self::default();
        if let Stored::Encoded(_, bytes) = &image.values {
            hash.0.update(bytes);
        }
        hash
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
        let image = self.capture(Purpose::Checksum { signals })?;
        let (mut clock, mut entities) = (Hash::default(), Hash::default());
        clock.add([
            image.time.0.to_bits().into(),
            image.time.1.to_bits(),
            image.time.2,
            image.seed,
        ]);
        for list in [&image.slots.serials, &image.slots.free, &image.slots.reserved] {
            entities.add([list.len() as u64]).add(list.iter().map(|&number| number.into()));
        }

        let mut types: Vec<Option<Hash>> = Vec::new();
        for TypeImage { holders, .. } in &image.types {
            let mut hash = Hash::default();
            hash.entities(holders.iter().copied());
            types.push((!holders.is_empty()).then_some(hash));
        }
        for archetype in &image.archetypes {
            for partition in
                archetype.partitions.iter().filter(|partition| !partition.chunks.is_empty())
            {
                let rows =
                    || partition.chunks.iter().flat_map(|chunk| chunk.entities.iter().copied());
                let mut shared = partition.shared.iter().map(|&value| value as u64);
                entities.entities(rows());
                for &at in archetype
                    .types
                    .iter()
                    .filter(|&&at| !image.types[at].info.is_some_and(TypeInfo::is_cosmetic))
                {
                    let value =
                        if image.types[at].shared.is_empty() { None } else { shared.next() };
                    types[at]
                        .get_or_insert_with(|| Hash::of(&image.types[at]))
                        .add(value)
                        .entities(rows());
                }
            }
        }

        let mut parts = vec![
            ("(clock)".to_owned(), clock.0.digest()),
            ("(entities)".to_owned(), entities.0.digest()),
        ];
        parts.extend(
            image
                .types
                .iter()
                .zip(types)
                .filter_map(|(image, hash)| Some((image.name.clone(), hash?.0.digest()))),
        );
        parts.extend(
            image.subsystems.iter().map(|image| (image.name.clone(), Hash::of(image).0.digest())),
        );
        for relation in image.relations {
            let ends = relation.links.iter().flat_map(|&(source, target)| [source, target]);
            parts.push((relation.name, Hash::default().entities(ends).0.digest()));
        }
        for SignalImage { signals, targets, due, .. } in image.signals {
            let mut hash = Hash::of(&signals);
            hash.add(targets.iter().map(|it| it.map_or(0, Entity::to_bits)))
                .add(due.iter().map(|it| it.to_bits()));
            parts.push((signals.name, hash.0.digest()));
        }
        Ok(parts)
    }
}
