//! Edits, such as "insert this bundle", and the cached edge that each takes from each archetype.

use std::any::TypeId;
use std::marker::PhantomData;

use super::bundle::{Form, Part, parts_of};
use super::hidden::ToggleEdit;
use super::{ArchetypeId, Bundle, EdgeId, EditId, ElementId, PartitionId, Storage, ToggleSet};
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
    key: TypeId,
    /// The type of the bundles that it brings; `()` if it brings no values.
    bundle: TypeId,
    mode: Mode,
    add: fn() -> Vec<Part>,
    remove: fn() -> Vec<Part>,
}

impl EditSpec {
    /// The types that it adds or removes.
    pub fn types(&self) -> impl Iterator<Item = &'static TypeInfo> + use<> {
        (self.add)().into_iter().chain((self.remove)()).map(|part| part.info)
    }
}

/// An edit of one storage, with the type of its bundles. Only the storage makes one, so it is the
/// proof that a [`Batch`](super::Batch) is made from.
#[derive(Clone, Copy)]
pub(crate) struct KnownEdit {
    storage: u64,
    id: EditId,
    bundle: TypeId,
}

impl KnownEdit {
    #[inline(always)]
    pub fn id(self) -> EditId {
        self.id
    }

    /// The ids of the storage and of the edit, whose bundles must be of that type.
    #[inline(always)]
    pub(super) fn checked_for(self, bundle: TypeId) -> (u64, EditId) {
        assert!(self.bundle == bundle, "the edit brings another type of bundle");
        (self.storage, self.id)
    }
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
        let bundle =
            if matches!(mode, Mode::Swap) { TypeId::of::<()>() } else { TypeId::of::<A>() };
        EditSpec { key, bundle, mode, add: parts_of::<A>, remove: parts_of::<R> }
    }
}

/// A part of an edit's bundle, with the id that its type has in the storage.
#[derive(Clone, Copy)]
pub(crate) struct EditPart {
    pub part: Part,
    pub element: ElementId,
}

pub(crate) struct Edit {
    pub parts: Box<[EditPart]>,
    pub mode: Mode,
    /// Whether it brings shared values, so that each entity may go to another partition.
    pub brings_shared: bool,
    /// Whether it brings only fragments, and tags with nothing to drop.
    pub plain: bool,
    /// Whether its bundles must be applied one at a time, since each may go its own way.
    pub goes_singly: bool,
    /// Whether it only adds and removes cosmetic tags.
    pub cosmetic: bool,
    /// Whether it adds or removes a cosmetic tag, perhaps among other types.
    pub names_cosmetic: bool,
    /// For a swap that a cosmetic tag decides and that adds another kind of tag, those two.
    pub leak: Option<[&'static TypeInfo; 2]>,
    remove: Box<[ElementId]>,
    /// The toggles that a swap replaces. It does nothing to a row that lacks one.
    pub(super) needs: ToggleSet,
    /// What it does, if it is plain and names nothing but toggles.
    pub(super) only_toggles: Option<ToggleEdit>,
    pub(super) cached: super::transfer::CachedMove,
    /// By archetype.
    pub(super) edges: Vec<Option<EdgeId>>,
}

impl Edit {
    /// `None` until an entity of that archetype has been edited.
    #[inline(always)]
    pub(super) fn edge_from(&self, from: ArchetypeId) -> Option<EdgeId> {
        *self.edges.get(from.index())?
    }
}

/// What becomes of one part of the bundle.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Write {
    /// It has no value to store or to drop.
    Nothing,
    /// Its value is dropped.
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

impl Write {
    /// The column that counts as written, if the part reaches one.
    #[inline(always)]
    pub fn column(self) -> Option<usize> {
        match self {
            Self::Nothing | Self::Discard => None,
            Self::Init { column }
            | Self::Overwrite { column }
            | Self::Chunk { column, .. }
            | Self::Shared { column } => Some(column),
        }
    }
}

/// Where a shared value of an edge's target comes from.
#[derive(Clone, Copy)]
pub(super) enum SharedSource {
    /// The nth shared value that the entity has.
    Kept(usize),
    /// The nth part of the bundle.
    Brought(usize),
}

/// One type's column at the start and at the end of an edge.
#[derive(Clone, Copy)]
pub(super) struct Carry {
    pub from: usize,
    pub to: usize,
}

/// A fragment that an edge adds.
#[derive(Clone, Copy)]
pub(super) struct NewColumn {
    /// Where the value is in the bundle.
    pub offset: usize,
    pub column: usize,
}

/// What one edit does to the entities of one archetype.
pub(crate) struct ArchetypeEdge {
    pub edit: EditId,
    /// Whether it starts at an archetype without types, so that new entities can take it.
    pub(super) is_spawn: bool,
    pub to: ArchetypeId,
    pub added: Box<[ElementId]>,
    pub removed: Box<[ElementId]>,
    /// By part.
    pub writes: Box<[Write]>,
    /// Whether any part is stored or dropped.
    pub(super) has_writes: bool,
    /// Whether it neither drops nor overwrites a value of the rows, so that their bytes can move later.
    pub(super) only_moves_bytes: bool,
    pub(super) same_table: bool,
    /// The columns on both sides.
    pub(super) carried: Box<[Carry]>,
    /// The fragment columns left behind that need dropping.
    pub(super) dropped: Box<[usize]>,
    /// By shared column of the target.
    pub(super) shared: Box<[SharedSource]>,
    /// The one partition that it leads to, if that is another and it only adds and leaves plain
    /// fragments and tags.
    pub(super) plain_target: Option<PartitionId>,
    /// In the order of the bundle.
    pub(super) new_columns: Box<[NewColumn]>,
    /// Every fragment column that it leaves behind.
    pub(super) left_columns: Box<[usize]>,
    pub toggles: ToggleEdit,
}

pub(super) type EditKey = (Mode, Vec<(ElementId, usize, Form)>, Vec<ElementId>);

impl Storage {
    #[inline(always)]
    pub fn known_edit(&self, spec: &EditSpec) -> Option<KnownEdit> {
        let &id = self.typed_edits.get(spec.key)?;
        Some(KnownEdit { storage: self.id, id, bundle: spec.bundle })
    }

    /// Makes an edit known that is not yet.
    ///
    /// # Errors
    /// If it names a type twice.
    pub fn add_edit(&mut self, spec: &EditSpec) -> Result<(), Error> {
        let id = self.edit_with(spec.mode, &(spec.add)(), &(spec.remove)())?;
        self.typed_edits.insert(spec.key, id);
        Ok(())
    }

    /// The edit that adds some tags, and removes some types of kinds that an entity can have.
    ///
    /// # Errors
    /// If it names a type twice.
    pub fn edit_by_names(
        &mut self,
        tags: &[&'static TypeInfo],
        remove: &[&'static TypeInfo],
    ) -> Result<KnownEdit, Error> {
        assert!(tags.iter().all(|info| info.kind == Kind::Tag));
        let name = |&info: &&'static TypeInfo| Part { info, offset: 0, form: Form::Name };
        let [add, remove] = [tags, remove].map(|types| types.iter().map(name).collect::<Vec<_>>());
        let id = self.edit_with(Mode::Insert, &add, &remove)?;
        Ok(KnownEdit { storage: self.id, id, bundle: TypeId::of::<()>() })
    }

    /// Finds or makes an edit. The parts must be of kinds that an entity can have.
    pub(super) fn edit_with(
        &mut self,
        mode: Mode,
        add: &[Part],
        remove: &[Part],
    ) -> Result<EditId, Error> {
        for list in [add, remove] {
            for (at, part) in list.iter().enumerate() {
                assert!(part.info.kind.is_on_entity());
                if list[..at].iter().any(|earlier| earlier.info == part.info) {
                    return Err(Error::DuplicateInBundle { name: part.info.name() });
                }
            }
        }
        let register = |&part: &Part| {
            let form = if mode == Mode::Swap { Form::Name } else { part.form };
            EditPart { part: Part { form, ..part }, element: self.register(part.info) }
        };
        let parts: Box<[EditPart]> = add.iter().map(register).collect();
        let remove: Vec<ElementId> = remove.iter().map(|part| self.register(part.info)).collect();
        let shape = parts.iter().map(|it| (it.element, it.part.offset, it.part.form));
        let key = (mode, shape.collect(), remove.clone());
        if let Some(&id) = self.edit_ids.get(&key) {
            return Ok(id);
        }
        let plain = parts.iter().all(|EditPart { part, .. }| match part.info.kind {
            Kind::Fragment => true,
            Kind::Tag => !part.info.needs_drop(),
            _ => false,
        });
        let named = parts.iter().map(|it| it.element).chain(remove.iter().copied());
        let mut types = named.map(|element| self.info(element)).peekable();
        let is_toggling = types.peek().is_some() && types.clone().all(TypeInfo::is_toggle);
        let toggles = self.toggle_edit(mode, &parts, &remove);
        let needs = if mode == Mode::Swap { toggles.off } else { ToggleSet::default() };
        let brings_shared = parts.iter().any(|it| it.part.info.kind.is_shared());
        let edit = Edit {
            brings_shared,
            plain,
            goes_singly: brings_shared || !needs.is_empty(),
            names_cosmetic: types.clone().any(|it| it.is_toggle() && it.is_cosmetic()),
            cosmetic: is_toggling && types.all(TypeInfo::is_cosmetic),
            leak: (remove.first().zip(add.first()).filter(|_| mode == Mode::Swap))
                .map(|(&from, to)| [self.info(from), to.info])
                .filter(|[from, to]| from.is_cosmetic() && !to.is_cosmetic()),
            parts,
            mode,
            remove: remove.into(),
            needs,
            only_toggles: (plain && is_toggling).then_some(toggles),
            edges: Vec::new(),
            cached: Default::default(),
        };
        let id = EditId(self.edits.len() as u32);
        self.edits.push(edit);
        self.edit_ids.insert(key, id);
        Ok(id)
    }

    fn toggle_edit(&self, mode: Mode, parts: &[EditPart], remove: &[ElementId]) -> ToggleEdit {
        let added = parts.iter().filter(|_| mode != Mode::Set);
        ToggleEdit {
            on: added.filter_map(|it| self.toggle_of(it.element)).collect(),
            off: remove.iter().filter_map(|&element| self.toggle_of(element)).collect(),
        }
    }

    #[inline(always)]
    pub fn edit(&self, id: EditId) -> &Edit {
        &self.edits[id.index()]
    }

    #[inline(always)]
    pub fn edge(&self, id: EdgeId) -> &ArchetypeEdge {
        &self.edges[id.index()]
    }

    #[inline(always)]
    pub fn edge_from(&mut self, from: ArchetypeId, edit: EditId) -> EdgeId {
        match self.edit(edit).edge_from(from) {
            Some(edge) => edge,
            None => self.add_edge(from, edit),
        }
    }

    #[cold]
    fn add_edge(&mut self, from: ArchetypeId, id: EditId) -> EdgeId {
        let (edit, source) = (self.edit(id), self.archetype(from));
        let may_have =
            |&element: &ElementId| source.has(element) || self.toggle_of(element).is_some();
        let enabled = edit.mode != Mode::Swap || edit.remove.iter().all(may_have);
        let toggles = enabled.then(|| self.toggle_edit(edit.mode, &edit.parts, &edit.remove));
        let applies = |it: &EditPart| match edit.mode {
            Mode::Insert | Mode::Swap => enabled,
            Mode::InsertIfAbsent => !source.has(it.element),
            Mode::Set => source.has(it.element),
        };
        let applied: Vec<bool> = edit.parts.iter().map(applies).collect();
        let brought = edit.parts.iter().filter(|it| applies(it)).map(|it| it.element);
        let kept =
            source.elements.iter().copied().filter(|e| !(enabled && edit.remove.contains(e)));
        let to = self.archetype_with(source.family, kept.chain(brought).collect());

        let edge = self.plan_edge(id, from, to, &applied, toggles.unwrap_or_default());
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
        toggles: ToggleEdit,
    ) -> ArchetypeEdge {
        let parts = &self.edit(edit).parts;
        let (source, target) = (self.archetype(from), self.archetype(to));
        let (old, new) = (self.table(from), self.table(to));

        let write = |(it, &applied): (&EditPart, &bool)| {
            let (Part { info, form, .. }, had) = (it.part, source.has(it.element));
            match (target.column(it.element).filter(|_| applied), info.kind, form) {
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
        let writes: Box<[Write]> = parts.iter().zip(applied).map(write).collect();

        let (mut carried, mut dropped) = (Vec::new(), Vec::new());
        for (from, column) in old.columns.iter().enumerate() {
            match target.column(column.element) {
                Some(to) => carried.push(Carry { from, to }),
                None if from < old.fragments && column.info.needs_drop() => {
                    dropped.push(from);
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
        let new_column = |(it, write): (&EditPart, &Write)| match *write {
            Write::Init { column } => Some(NewColumn { offset: it.part.offset, column }),
            _ => None,
        };
        let left = old.columns[..old.fragments]
            .iter()
            .enumerate()
            .filter(|(_, it)| !target.has(it.element));
        let plain = dropped.is_empty()
            && toggles.touched().is_empty()
            && self.edit(edit).needs.is_empty()
            && writes.iter().all(|it| matches!(it, Write::Init { .. } | Write::Nothing));
        ArchetypeEdge {
            is_spawn: source.elements.is_empty(),
            plain_target: (plain && from != to && !target.has_shared).then(|| target.partitions[0]),
            new_columns: parts.iter().zip(&writes).filter_map(new_column).collect(),
            left_columns: left.map(|(at, _)| at).collect(),
            edit,
            to,
            added: target.elements.iter().copied().filter(|&e| !source.has(e)).collect(),
            removed: source.elements.iter().copied().filter(|&e| !target.has(e)).collect(),
            has_writes: writes.iter().any(|write| *write != Write::Nothing),
            only_moves_bytes: dropped.is_empty()
                && !writes.iter().any(|it| matches!(it, Write::Overwrite { .. })),
            same_table: source.table == target.table,
            carried: carried.into(),
            dropped: dropped.into(),
            shared: (new.first_shared..new.columns.len()).map(shared_source).collect(),
            writes,
            toggles,
        }
    }
}
