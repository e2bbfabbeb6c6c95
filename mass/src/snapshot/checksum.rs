//! Hashes of a world, for finding where two runs part.

use xxhash_rust::xxh3::Xxh3;

use super::capture::Purpose;
use super::image::{Stored, TypeImage};
use crate::{Entity, Error, World};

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
        let mut hash = Hash::default();
        for (name, part) in self.checksums()? {
            hash.add([part]).0.update(name.as_bytes());
        }
        Ok(hash.0.digest())
    }

    /// A hash for `"(clock)"` and for `"(entities)"`, then by name for each type that an entity has,
    /// each saved subsystem and each relation with links. Where two runs differ, it tells in what.
    ///
    /// Signals, the processors' state and the values of transient types do not count. A `HashMap`
    /// in a value gives another hash in every process; use a `BTreeMap`.
    ///
    /// # Errors
    /// If a type cannot be saved.
    pub fn checksums(&self) -> Result<Vec<(String, u64)>, Error> {
        let image = self.capture(Purpose::Checksum)?;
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

        let mut types: Vec<Option<Hash>> = image.types.iter().map(|_| None).collect();
        for archetype in &image.archetypes {
            for partition in
                archetype.partitions.iter().filter(|partition| !partition.chunks.is_empty())
            {
                let rows =
                    || partition.chunks.iter().flat_map(|chunk| chunk.entities.iter().copied());
                let mut shared = partition.shared.iter().map(|&value| value as u64);
                entities.entities(rows());
                for &at in &archetype.types {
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
        Ok(parts)
    }
}
