//! Edits, such as "insert this bundle", and the cached edge that each takes from each archetype.

use std::any::TypeId;
use std::marker::PhantomData;

use super::bundle::{Form, Part, parts_of};
use super::{ArchetypeId, Bundle, EdgeId, EditId, ElementId, PartitionId, Storage};
use crate::Error;
use crate::meta::{Kind, TypeInfo};

/// When an edit's parts apply.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Mode {
    /// Each is added, or overwrites.
    Insert,
    /// Each is added; one that the entity has is left alone.
    InsertIfAbsent,
    /// Each overwrites; one that the entity lacks is not added.
    Set,
    /// They replace what is removed, and nothing happens unless the entity has all of that.
    Swap,
}

/// An edit as a type describes it, before any world knows it.
#[derive(Clone, Copy)]
pub(crate) struct EditSpec {
    pub key: TypeId,
    pub mode: Mode,
    pub add: fn() -> Vec<Part>,
    pub remove: fn() -> Vec<Part>,
}

/// The edits that add `A` and remove `R`.
pub(crate) struct Edits<A, R = ()>(PhantomData<(A, R)>);

impl<A: Bundle, R: Bundle> Edits<A, R> {
    pub const INSERT: &'static EditSpec = &Self::spec::<[(); 0]>(Mode::Insert);
    pub const INSERT_IF_ABSENT: &'static EditSpec = &Self::spec::<[(); 1]>(Mode::InsertIfAbsent);
    pub const SET: &'static EditSpec = &Self::spec::<[(); 2]>(Mode::Set);
    /// `A` must be tags, for no values come with it.
    pub const SWAP: &'static EditSpec = &Self::spec::<[(); 3]>(Mode::Swap);

    const fn spec<Key: 'static>(mode: Mode) -> EditSpec {
        let key = TypeId::of::<(Self, Key)>();
        EditSpec { key, mode, add: parts_of::<A>, remove: parts_of::<R> }
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Leaf {
    pub part: Part,
    pub element: ElementId,
}

pub(crate) struct Edit {
    pub leaves: Box<[Leaf]>,
    pub mode: Mode,
    /// Whether it brings shared values, so that each entity may go to another partition.
    pub brings_shared: bool,
    /// Whether it brings only fragments, and tags with nothing to drop.
    pub plain: bool,
    remove: Box<[ElementId]>,
    pub(super) track: super::quick::Track,
    /// By archetype.
    pub(super) edges: Vec<Option<EdgeId>>,
}

/// What becomes of one part of the bundle.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Write {
    Nothing,
    Discard,
    Init {
        column: usize,
    },
    Overwrite {
        column: usize,
    },
    /// The value of a chunk fragment that the entity did not have counts only for a chunk that
    /// the entity opens, or each arrival would reset the state of all its neighbours.
    Chunk {
        column: usize,
        overwrite: bool,
    },
    Shared {
        column: usize,
    },
}

#[derive(Clone, Copy)]
pub(super) enum SharedSource {
    /// The nth shared value that the entity has.
    Kept(usize),
    /// The nth part of the bundle.
    Brought(usize),
}

#[derive(Clone, Copy)]
pub(super) struct Carry {
    pub from: usize,
    pub to: usize,
    /// Zero unless the column is a fragment's.
    pub size: usize,
}

pub(crate) struct Edge {
    pub edit: EditId,
    pub to: ArchetypeId,
    pub added: Box<[ElementId]>,
    pub removed: Box<[ElementId]>,
    /// By part.
    pub writes: Box<[Write]>,
    /// Whether any part is stored or dropped.
    pub(super) has_writes: bool,
    pub(super) same_table: bool,
    /// The columns on both sides.
    pub(super) carried: Box<[Carry]>,
    /// The fragment columns left behind that need dropping.
    pub(super) dropped: Box<[(usize, &'static TypeInfo)]>,
    /// By shared column of the target.
    pub(super) shared: Box<[SharedSource]>,
    /// The one partition that it leads to, if that is another and it only adds and leaves plain
    /// fragments and tags.
    pub(super) quick: Option<PartitionId>,
    /// For each fragment that it adds: its offset in the bundle, its column and its size.
    pub(super) new_columns: Box<[Carry]>,
    /// Each fragment column that it leaves behind, and its size.
    pub(super) left_columns: Box<[(usize, usize)]>,
}

pub(super) type EditKey = (Mode, Vec<(ElementId, usize, Form)>, Vec<ElementId>);

impl Storage {
    #[inline(always)]
    pub fn known_edit(&self, spec: &EditSpec) -> Option<EditId> {
        self.typed_edits.get(spec.key).copied()
    }

    pub fn remember_edit(&mut self, spec: &EditSpec, id: EditId) {
        self.typed_edits.insert(spec.key, id);
    }

    /// Finds or makes an edit. The parts must be of kinds that an entity can have.
    pub fn edit_with(
        &mut self,
        mode: Mode,
        add: &[Part],
        remove: &[Part],
    ) -> Result<EditId, Error> {
        for parts in [add, remove] {
            for (at, part) in parts.iter().enumerate() {
                assert!(part.info.kind.is_on_entity());
                if parts[..at].iter().any(|earlier| earlier.info == part.info) {
                    return Err(Error::DuplicateInBundle { name: part.info.name() });
                }
            }
        }
        let leaf = |&part: &Part| {
            let form = if mode == Mode::Swap { Form::Name } else { part.form };
            Leaf { part: Part { form, ..part }, element: self.register(part.info) }
        };
        let leaves: Box<[Leaf]> = add.iter().map(leaf).collect();
        let remove: Vec<ElementId> = remove.iter().map(|part| self.register(part.info)).collect();
        let shape = leaves.iter().map(|leaf| (leaf.element, leaf.part.offset, leaf.part.form));
        let key = (mode, shape.collect(), remove.clone());
        Ok(*self.edit_ids.entry(key).or_insert_with(|| {
            let plain = |Leaf { part, .. }: &Leaf| match part.info.kind {
                Kind::Fragment => true,
                Kind::Tag => !part.info.needs_drop(),
                _ => false,
            };
            self.edits.push(Edit {
                brings_shared: leaves.iter().any(|leaf| leaf.part.info.kind.is_shared()),
                plain: leaves.iter().all(plain),
                leaves,
                mode,
                remove: remove.into(),
                edges: Vec::new(),
                track: Default::default(),
            });
            EditId(self.edits.len() as u32 - 1)
        }))
    }

    #[inline(always)]
    pub fn edit(&self, id: EditId) -> &Edit {
        &self.edits[id.index()]
    }

    #[inline(always)]
    pub fn edge(&self, id: EdgeId) -> &Edge {
        &self.edges[id.index()]
    }

    #[inline(always)]
    pub fn edge_from(&mut self, from: ArchetypeId, edit: EditId) -> EdgeId {
        match self.known_edge(from, edit) {
            Some(edge) => edge,
            None => self.add_edge(from, edit),
        }
    }

    #[inline(always)]
    pub fn known_edge(&self, from: ArchetypeId, edit: EditId) -> Option<EdgeId> {
        *self.edits.get(edit.index())?.edges.get(from.index())?
    }

    #[cold]
    fn add_edge(&mut self, from: ArchetypeId, id: EditId) -> EdgeId {
        let (edit, source) = (self.edit(id), self.archetype(from));
        let enabled = edit.mode != Mode::Swap || edit.remove.iter().all(|&e| source.has(e));
        let applies = |leaf: &Leaf| match edit.mode {
            Mode::Insert | Mode::Swap => enabled,
            Mode::InsertIfAbsent => !source.has(leaf.element),
            Mode::Set => source.has(leaf.element),
        };
        let applied: Vec<bool> = edit.leaves.iter().map(applies).collect();
        let brought = edit.leaves.iter().filter(|leaf| applies(leaf)).map(|leaf| leaf.element);
        let kept =
            source.elements.iter().copied().filter(|e| !(enabled && edit.remove.contains(e)));
        let to = self.archetype_with(source.family, kept.chain(brought).collect());

        let edge = self.plan_edge(id, from, to, &applied);
        self.edges.push(edge);
        let edge = EdgeId(self.edges.len() as u32 - 1);
        let edges = &mut self.edits[id.index()].edges;
        edges.resize(edges.len().max(from.index() + 1), None);
        edges[from.index()] = Some(edge);
        edge
    }

    fn plan_edge(
        &self,
        edit: EditId,
        from: ArchetypeId,
        to: ArchetypeId,
        applied: &[bool],
    ) -> Edge {
        let leaves = &self.edit(edit).leaves;
        let (source, target) = (self.archetype(from), self.archetype(to));
        let (old, new) = (self.table(from), self.table(to));

        let write = |(leaf, &applied): (&Leaf, &bool)| {
            let (Part { info, form, .. }, had) = (leaf.part, source.has(leaf.element));
            match (target.column(leaf.element).filter(|_| applied), info.kind, form) {
                (None, _, Form::Handle) => Write::Discard,
                (None, _, Form::Value) if info.needs_drop() => Write::Discard,
                (None, ..) | (_, Kind::ChunkFragment, Form::Name) => Write::Nothing,
                (_, _, Form::Name) => unreachable!("a fragment needs a value"),
                (Some(column), Kind::Fragment, _) if had => Write::Overwrite { column },
                (Some(column), Kind::Fragment, _) => Write::Init { column },
                (Some(column), Kind::ChunkFragment, _) => Write::Chunk { column, overwrite: had },
                (Some(column), ..) => Write::Shared { column },
            }
        };
        let writes: Box<[Write]> = leaves.iter().zip(applied).map(write).collect();

        let (mut carried, mut dropped) = (Vec::new(), Vec::new());
        for (from, column) in old.columns.iter().enumerate() {
            let size = if from < old.fragments { column.info.size() } else { 0 };
            match target.column(column.element) {
                Some(to) => carried.push(Carry { from, to, size }),
                None if from < old.fragments && column.info.needs_drop() => {
                    dropped.push((from, column.info));
                }
                None => {}
            }
        }
        let shared_source = |column: usize| {
            let brought = writes.iter().position(|write| *write == Write::Shared { column });
            brought.map(SharedSource::Brought).unwrap_or_else(|| {
                let kept =
                    source.column(new.columns[column].element).expect("not brought, so kept");
                SharedSource::Kept(kept - old.first_shared)
            })
        };
        let new_column = |(leaf, write): (&Leaf, &Write)| match *write {
            Write::Init { column } => {
                Some(Carry { from: leaf.part.offset, to: column, size: leaf.part.info.size() })
            }
            _ => None,
        };
        let left = old.columns[..old.fragments]
            .iter()
            .enumerate()
            .filter(|(_, it)| !target.has(it.element));
        let plain = dropped.is_empty()
            && writes.iter().all(|it| matches!(it, Write::Init { .. } | Write::Nothing));
        Edge {
            quick: (plain && from != to && !target.has_shared).then(|| target.partitions[0]),
            new_columns: leaves.iter().zip(&writes).filter_map(new_column).collect(),
            left_columns: left.map(|(at, column)| (at, column.info.size())).collect(),
            edit,
            to,
            added: target.elements.iter().copied().filter(|&e| !source.has(e)).collect(),
            removed: source.elements.iter().copied().filter(|&e| !target.has(e)).collect(),
            has_writes: writes.iter().any(|write| *write != Write::Nothing),
            same_table: source.table == target.table,
            carried: carried.into(),
            dropped: dropped.into(),
            shared: (new.first_shared..new.columns.len()).map(shared_source).collect(),
            writes,
        }
    }
}
