//! Reports on where the bytes go: inside a type, and inside an archetype's chunks.

use std::fmt;

use crate::meta::{FieldInfo, TypeInfo};
use crate::storage::ArchetypeId;
use crate::{Archetype, Composition, Error, World};

/// Below this many entities to a combination of shared values, the work for each chunk rivals that
/// for its rows.
const FEW_PER_VARIANT: usize = 32;

/// With fewer combinations than this, that work is too little to matter.
const MANY_VARIANTS: usize = 8;

/// Where one field lies in its struct.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct FieldLayout {
    /// The field.
    pub field: FieldInfo,
    /// Its offset in bytes.
    pub offset: usize,
    /// The unused bytes that follow it.
    pub padding_after: usize,
}

/// The layout of a type. `Display` prints it as a table.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct LayoutReport {
    /// The type.
    pub info: &'static TypeInfo,
    /// Its fields by offset; none for an enum, whose offsets Rust does not tell.
    pub fields: Vec<FieldLayout>,
    /// The sum of the unused bytes between and after the fields.
    pub padding: usize,
}

impl TypeInfo {
    /// Each field's offset, and the padding.
    pub fn layout_report(&'static self) -> LayoutReport {
        let placed = |&field: &FieldInfo| {
            Some(FieldLayout { field, offset: field.offset()?, padding_after: 0 })
        };
        let mut fields: Vec<FieldLayout> = self.fields().iter().filter_map(placed).collect();
        fields.sort_by_key(|it| (it.offset, it.field.size()));
        let mut next = self.size();
        for it in fields.iter_mut().rev().filter(|it| it.field.size() > 0) {
            it.padding_after = next.saturating_sub(it.offset + it.field.size());
            next = it.offset;
        }
        LayoutReport { info: self, padding: fields.iter().map(|it| it.padding_after).sum(), fields }
    }
}

impl fmt::Display for LayoutReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let info = self.info;
        writeln!(
            f,
            "{}: {} bytes, aligned to {}, {} of padding",
            info.name(),
            info.size(),
            info.align(),
            self.padding
        )?;
        for FieldLayout { field, offset, padding_after } in &self.fields {
            writeln!(
                f,
                "{offset:>6} {:>6}  {}: {}",
                field.size(),
                field.name(),
                crate::meta::short_name(field.type_name())
            )?;
            if *padding_after > 0 {
                writeln!(f, "{:>6} {padding_after:>6}  (padding)", offset + field.size())?;
            }
        }
        Ok(())
    }
}

/// How an archetype fills its chunks. `Display` prints it in a few lines.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ArchetypeReport {
    /// The archetype.
    pub archetype: Archetype,
    /// Its name, or that of the archetype that it derives from.
    pub name: Option<String>,
    /// Its types. A toggle is among them only if the archetype was named with it, and says what new
    /// entities start with.
    pub composition: Composition,
    /// The size of its largest chunks in bytes.
    pub chunk_bytes: usize,
    /// How many entities it has.
    pub entities: usize,
    /// How many chunks it has.
    pub chunks: usize,
    /// How many combinations of shared values its entities have; each has chunks of its own.
    pub variants: usize,
    /// The bytes of one entity's fragments and handle.
    pub bytes_per_entity: usize,
    /// How many entities one of its largest chunks holds.
    pub entities_per_chunk: usize,
    /// The share of its chunks' rows that are in use, from 0 to 1; 1 without chunks.
    pub fill: f32,
    /// The bytes of its chunks that hold no entity's fragments or handle.
    pub wasted_bytes: usize,
    /// Says so if shared values split it into many small chunks.
    pub warning: Option<String>,
}

impl fmt::Display for ArchetypeReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(name) = &self.name {
            write!(f, "{name:?} ")?;
        }
        writeln!(f, "{}", self.composition)?;
        writeln!(
            f,
            "  {} entities of {} bytes in {} chunks of up to {}",
            self.entities, self.bytes_per_entity, self.chunks, self.entities_per_chunk
        )?;
        writeln!(f, "  {:.0}% full, {} bytes wasted", self.fill * 100.0, self.wasted_bytes)?;
        self.warning.iter().try_for_each(|warning| writeln!(f, "  warning: {warning}"))
    }
}

impl World {
    /// A report on each archetype that has entities, oldest first.
    pub fn occupancy(&self) -> Vec<ArchetypeReport> {
        let ids = (0..self.storage.archetypes().len() as u32).map(ArchetypeId);
        ids.map(|id| self.report_on(id)).filter(|report| report.entities > 0).collect()
    }

    /// The report on one archetype.
    ///
    /// # Errors
    /// If it is another world's.
    pub fn archetype_report(&self, archetype: Archetype) -> Result<ArchetypeReport, Error> {
        archetype.id_in(self).map(|id| self.report_on(id))
    }

    fn report_on(&self, id: ArchetypeId) -> ArchetypeReport {
        let storage = &self.storage;
        let (table, family) = (storage.table(id), storage.family(storage.archetype(id).family));
        let (mut chunks, mut entities, mut rows, mut bytes) = (0, 0, 0, 0);
        for chunk in storage.chunks_of(id).map(|chunk| storage.chunk(chunk)) {
            (chunks, entities, rows, bytes) = (
                chunks + 1,
                entities + chunk.len(),
                rows + chunk.capacity(),
                bytes + chunk.bytes(),
            );
        }
        let (composition, variants) = (self.composition(id), storage.variants_of(id));
        let few = FEW_PER_VARIANT.min(table.full as usize);
        let warning = (variants >= MANY_VARIANTS && entities < variants * few).then(|| {
            let shared: Composition = composition.types().iter().copied().filter(|info| info.kind.is_shared()).collect();
            format!("the shared values of {shared} split {entities} entities into {variants} variants; keep data that differs this much in a fragment")
        });
        ArchetypeReport {
            archetype: Archetype::new(self, id),
            name: family.name.clone(),
            composition,
            chunk_bytes: family.chunk_bytes,
            entities,
            chunks,
            variants,
            bytes_per_entity: table.row_bytes(),
            entities_per_chunk: table.full as usize,
            fill: if rows == 0 { 1.0 } else { entities as f32 / rows as f32 },
            wasted_bytes: bytes - entities * table.row_bytes(),
            warning,
        }
    }
}
