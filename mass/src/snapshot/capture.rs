//! Making the image of a world.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use smallvec::SmallVec;

use super::file::VERSION;
use super::image::{
    FamilyImage, Image, ProcessorImage, RelationImage, SharedImage, SignalImage, Stored, TypeImage,
};
use super::migration::Migrations;
use super::prepare::deserialise;
use super::refusal;
use super::resolve::answering_to;
use crate::memory::{AHEAD, Paged};
use crate::meta::{AnySlice, KeyMap, KeyWriter, Kind, SyncSlices, TypeInfo};
use crate::param::SavedState;
use crate::processor::Runner;
use crate::signal::{Channels, Marks, Pending, WaitingFor};
use crate::storage::{
    ArchetypeId, ArchetypeImage, ChunkImage, ElementId, PartitionImage, SharedId, Tick,
};
use crate::{Error, SnapshotFormat, World};

/// What an image is for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Purpose {
    File(SnapshotFormat),
    Checkpoint,
    /// Leaves out cosmetic values, and what only the host's handles and readers keep alive.
    Checksum {
        signals: bool,
    },
}

impl Purpose {
    pub fn format(self) -> Option<SnapshotFormat> {
        match self {
            Self::File(format) => Some(format),
            Self::Checkpoint => None,
            Self::Checksum { .. } => Some(SnapshotFormat::Binary),
        }
    }

    pub fn is_checksum(self) -> bool {
        matches!(self, Self::Checksum { .. })
    }

    fn values(self, info: &'static TypeInfo, slices: &[AnySlice<'_>]) -> Result<TypeImage, Error> {
        let (serialisers, format) = (info.erased.serialisers(), self.format());
        let has_default = info.erased.has_default() || info.kind == Kind::Signal;
        let values = if info.kind == Kind::Tag || !self.covers(info) {
            Stored::Nothing
        } else if !info.declaration.saving.transient
            || format.is_none() && serialisers.clone.is_some()
        {
            Stored::of(&serialisers, slices, self, way_out(info))?
        } else if has_default || slices.is_empty() || self.is_checksum() {
            Stored::Nothing
        } else {
            return Err(refusal(format!(
                "`{}` is transient, so it is loaded as its default; derive `Default` for it",
                info.name()
            )));
        };
        let (name, kind) = (info.saved_name(), kind_of(info));
        let (shared, holders, flipped, ticks, latecomers) = Default::default();
        Ok(TypeImage {
            name,
            kind,
            values,
            shared,
            holders,
            flipped,
            ticks,
            latecomers,
            info: Some(info),
        })
    }

    /// Whether the values of that type count.
    fn covers(self, info: &TypeInfo) -> bool {
        !(self.is_checksum() && info.is_cosmetic())
    }
}

/// A shared fragment may become const, and back.
pub(super) fn kind_of(info: &TypeInfo) -> String {
    if info.kind.is_shared() { Kind::SharedFragment } else { info.kind }.to_string()
}

/// A checkpoint of fewer entities is over before a thread could help.
const WORTH_SHARING: usize = 4096;

/// How to leave a subsystem out of snapshots.
const UNSAVE: &str = "remove its `#[mass(saved)]`";

/// How to leave the values of a type out.
pub(super) fn way_out(info: &TypeInfo) -> &'static str {
    match info.kind {
        Kind::Subsystem(_) => UNSAVE,
        kind if kind.is_shared() => "do without the type",
        _ => "mark it `#[mass(transient)]`",
    }
}

struct Capture<'w> {
    world: &'w World,
    purpose: Purpose,
}

impl Capture<'_> {
    fn tick(&self, tick: Tick) -> Tick {
        tick.saturating_sub(self.world.storage.first_tick)
    }

    /// Adds what is kept beside the chunks: a toggle's bits, the ticks of changes, and repeated keys.
    fn add_hidden(&self, element: ElementId, image: &mut TypeImage) {
        let (storage, info) = (&self.world.storage, self.world.storage.info(element));
        if let Some(toggle) = storage.toggle_of(element).filter(|_| self.purpose.covers(info)) {
            storage
                .all_chunks()
                .for_each(|chunk| image.holders.extend(storage.holders(toggle, chunk)));
            image.flipped.extend(storage.untold_flips(toggle));
        }
        if self.purpose.is_checksum() {
            return;
        }
        for watch in self.world.watchers.of(info).filter(|it| it.watcher.is_eager()) {
            watch.catch_up(self.world.reader(), None);
            image.latecomers.append(&mut watch.watcher.latecomers());
        }
        if let Some(tracker) = storage.tracker(element) {
            for row in storage.chunks_with(element).flat_map(|chunk| tracker.ticks_after(chunk, 0))
            {
                image.ticks.extend([row.added, row.changed()].map(|tick| self.tick(tick)));
            }
        }
    }

    /// A game with rollback takes a checkpoint in every frame, so the threads share its types.
    fn values_of(
        &self,
        elements: &[ElementId],
        slices: &[Vec<AnySlice<'_>>],
    ) -> Vec<Result<TypeImage, Error>> {
        let (world, purpose) = (self.world, self.purpose);
        let all = elements.iter().map(|&it| world.storage.info(it)).zip(slices);
        if purpose != Purpose::Checkpoint
            || world.len() < WORTH_SHARING
            || !world.workers.has_chosen_helpers()
        {
            return all.map(|(info, slices)| purpose.values(info, slices)).collect();
        }
        let mut images = Vec::from_iter(elements.iter().map(|_| None));
        let mut jobs =
            Vec::from_iter(all.map(|it| (it.0, SyncSlices::new(it.0, it.1))).zip(&mut images));
        // The slowest go first, so that the threads end together.
        jobs.sort_by_key(|((info, _), _)| Reverse((info.needs_drop(), info.size())));
        world.threads().for_each(jobs, |((info, slices), image)| {
            *image = Some(purpose.values(info, slices.get()))
        });
        images.into_iter().flatten().collect()
    }

    /// The types, and the archetypes that name them by position.
    fn storage(&self) -> Result<(Vec<TypeImage>, Vec<ArchetypeImage>), Error> {
        let (storage, reader) = (&self.world.storage, self.world.reader());
        let mut used: BTreeSet<ElementId> =
            storage.archetypes().iter().flat_map(|it| it.elements.iter().copied()).collect();
        // A handle can hold a shared value before any archetype has its type.
        let all = (0..storage.elements().len() as u32).map(ElementId);
        let mut values: Vec<Vec<SharedId>> = all
            .clone()
            .map(|element| match self.purpose {
                _ if !storage.info(element).kind.is_shared() => Vec::new(),
                Purpose::Checkpoint => storage.shared.unsorted_of(element),
                _ => storage.shared.all_of(element),
            })
            .collect();
        used.extend(all.filter(|it| !values[it.index()].is_empty()));
        let is_in_use = |toggle| {
            storage.families().iter().any(|family| family.toggles.has(toggle))
                || storage
                    .all_chunks()
                    .flat_map(|chunk| storage.holders(toggle, chunk))
                    .next()
                    .is_some()
                || storage.untold_flips(toggle).next().is_some()
        };
        used.extend(
            storage.toggles().filter(|&(toggle, _)| is_in_use(toggle)).map(|(_, element)| element),
        );
        let mut elements: Vec<ElementId> = used.into_iter().collect();
        elements.sort_by_cached_key(|&element| storage.info(element).saved_name());

        let wanted = |&id: &SharedId| {
            !self.purpose.is_checksum() || storage.chunks_sharing(id).next().is_some()
        };
        let shared: Vec<Vec<SharedId>> = elements
            .iter()
            .map(|it| values[it.index()].drain(..).filter(wanted).collect())
            .collect();
        let mut positions = Paged::<Option<u32>>::new();
        for (id, at) in shared.iter().flat_map(|ids| ids.iter().zip(0..)) {
            *positions.entry(id.index()) = Some(at);
        }
        let value = |&id: &SharedId| reader.shared(id);
        let mut slices: Vec<Vec<AnySlice<'_>>> =
            shared.iter().map(|ids| ids.iter().map(value).collect()).collect();

        let mut place_of = vec![0; storage.elements().len()];
        elements.iter().enumerate().for_each(|(at, element)| place_of[element.index()] = at);
        let untidy: KeyMap<_, usize> = storage.untidy().iter().copied().zip(0..).collect();
        let mut archetypes = Vec::new();
        for (id, archetype) in (0..).map(ArchetypeId).zip(storage.archetypes()) {
            let mut types: Vec<usize> =
                archetype.elements.iter().map(|element| place_of[element.index()]).collect();
            types.sort_unstable();
            let mut partitions = Vec::with_capacity(storage.partitions_of(id).size_hint().0);
            let mut later = storage.chunks_of(id).skip(AHEAD);
            for (partition, chunks) in storage.partitions_of(id) {
                later.by_ref().take(chunks.len()).for_each(|id| storage.prefetch_header(id));
                let values =
                    types.iter().filter_map(|&at| storage.shared_of(partition, elements[at]));
                // A panic may have left a place that no value has filled, and no row shares.
                let Some(shared) =
                    values.map(|id| Some((*positions.get(id.index())?)? as usize)).collect()
                else {
                    continue;
                };
                let chunks = chunks.iter().filter(|&&id| storage.chunk(id).len() > 0).map(|&id| {
                    let chunk = storage.chunk(id);
                    for &at in &types {
                        if !storage.info(elements[at]).kind.is_shared() {
                            slices[at].extend(reader.column(id, elements[at]));
                        }
                    }
                    let versions = types
                        .iter()
                        .map(|&at| self.tick(storage.last_write(chunk, elements[at])))
                        .collect();
                    ChunkImage {
                        entities: SmallVec::from_slice(chunk.entities()),
                        versions,
                        open: chunk.open_place(),
                    }
                });
                partitions.push(PartitionImage {
                    shared,
                    untidy: untidy.get(&partition).copied(),
                    chunks: chunks.collect(),
                });
            }
            archetypes.push(ArchetypeImage { family: archetype.family.index(), types, partitions });
        }

        let describe = |&id: &SharedId| {
            let value = storage.shared.get(id);
            let version = self.tick(value.version().load(std::sync::atomic::Ordering::Relaxed));
            if self.purpose == Purpose::Checkpoint {
                return SharedImage {
                    version,
                    key: None,
                    interned: Some((value.key().into(), id)),
                };
            }
            let mut own = KeyWriter::default();
            value.info.erased.write_key(reader.shared(id).get(value.info, 0), &mut own);
            SharedImage {
                version,
                key: (own.bytes != value.key()).then(|| value.key().to_vec()),
                interned: None,
            }
        };
        let (mut types, images) = (Vec::new(), self.values_of(&elements, &slices));
        for ((&element, image), shared) in elements.iter().zip(images).zip(&shared) {
            let mut image = image?;
            self.add_hidden(element, &mut image);
            types.push(TypeImage { shared: shared.iter().map(describe).collect(), ..image });
        }
        Ok((types, archetypes))
    }

    fn subsystems(&self) -> Result<Vec<TypeImage>, Error> {
        let mut images = Vec::new();
        for info in self
            .world
            .subsystems
            .types()
            .filter(|it| it.declaration.saving.opted_in && self.purpose.covers(it))
        {
            let Some(value) = self.world.subsystem_slice(info)? else {
                return Err(refusal(format!(
                    "the subsystem `{}` is not `Send + Sync`, so it cannot be saved; {UNSAVE}",
                    info.name()
                )));
            };
            images.push(self.purpose.values(info, &[value])?);
        }
        images.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(images)
    }

    fn signals(&self) -> Result<Vec<SignalImage>, Error> {
        let mut images = Vec::new();
        let mut add = |Pending { info, values, targets, due, marks }: Pending<'_>| {
            let signals = self.purpose.values(info, &values)?;
            if !matches!(signals.values, Stored::Nothing) {
                let Marks { old, older, read } = marks;
                images.push(SignalImage { signals, targets, due, old, older, read });
            }
            Ok(())
        };
        for log in Channels::saved_logs(self.world) {
            match self.purpose {
                Purpose::Checksum { signals: false } => {}
                Purpose::Checksum { signals: true } => {
                    log.visit_pending(WaitingFor::Processors, &mut add)?
                }
                // A type that cannot be saved is no obstacle once its signals have been read.
                _ => log
                    .visit_pending(WaitingFor::Anyone, &mut add)
                    .or_else(|_| log.visit_pending(WaitingFor::Receivers, &mut add))?,
            }
        }
        images.sort_by(|a, b| a.signals.name.cmp(&b.signals.name));
        Ok(images)
    }

    fn relations(&self) -> Vec<RelationImage> {
        let tables = self.world.link_tables().iter();
        let images = tables.filter(|table| table.has_links()).map(|table| {
            let (links, nodes) = match self.purpose {
                Purpose::Checkpoint => (Vec::new(), Some(table.nodes().clone())),
                _ => (table.nodes().pairs(|at| self.world.storage.slots.entity_at(at)), None),
            };
            RelationImage { name: table.name.clone(), links, nodes }
        });
        images.collect()
    }
}

impl World {
    pub(super) fn capture(&self, purpose: Purpose) -> Result<Image, Error> {
        let (capture, storage) = (Capture { world: self, purpose }, &self.storage);
        let (types, archetypes) = capture.storage()?;
        let families = storage.families().iter().map(|it| {
            let is_own = |&at: &usize| {
                types[at]
                    .info
                    .and_then(|info| storage.toggle_for(info))
                    .is_some_and(|toggle| it.toggles.has(toggle))
            };
            let toggles = (0..types.len()).filter(is_own).collect();
            FamilyImage { name: it.name.clone(), chunk_bytes: it.chunk_bytes, toggles }
        });
        let mut image = Image {
            mass_snapshot: VERSION,
            context: self.context_name().map(str::to_owned),
            seed: self.seed,
            time: (self.time.dt(), self.time.elapsed(), self.time.frame()),
            tick: capture.tick(storage.now()),
            skipped_commands: self.skipped,
            slots: storage.slots.image(),
            families: families.collect(),
            archetypes,
            types,
            subsystems: capture.subsystems()?,
            signals: capture.signals()?,
            relations: capture.relations(),
            processors: Vec::new(),
            started: None,
            is_checkpoint: purpose == Purpose::Checkpoint,
        };
        if matches!(purpose, Purpose::File(_)) {
            self.check_loadable(&image)?;
        }
        if !purpose.is_checksum() {
            self.each_runner(&mut |runner, enabled| {
                image.add_processor(self, runner, *enabled, purpose)
            })?;
        }
        Ok(image)
    }

    /// Refuses what this very world could not load again.
    fn check_loadable(&self, image: &Image) -> Result<(), Error> {
        let signals = image.signals.iter().map(|it| &it.signals);
        for saved in image.types.iter().chain(&image.subsystems).chain(signals) {
            if let [first, second, ..] = answering_to(saved, self.registered_types())[..] {
                return Err(refusal(format!(
                    "`{}` and `{}` are both named `{}` in snapshots; tell them apart with `#[mass(name = \"..\")]`",
                    first.path(),
                    second.path(),
                    saved.name
                )));
            }
            if let Some(info) = saved.info.filter(|info| info.kind.is_shared()) {
                deserialise(info, saved, saved.shared.len(), &mut Migrations::default().start())?;
            }
        }
        for RelationImage { name, .. } in &image.relations {
            if self.link_tables().iter().filter(|table| table.name == *name).count() > 1 {
                return Err(refusal(format!(
                    "two relations are both named `{name}`; tell them apart with `Relation::NAME`"
                )));
            }
        }
        Ok(())
    }
}

impl Image {
    pub(super) fn add_processor(
        &mut self,
        world: &World,
        runner: &mut Runner,
        enabled: bool,
        purpose: Purpose,
    ) -> Result<(), Error> {
        let (name, last_run) = (
            runner.definition.saved_name(),
            runner.last_run_in(world).saturating_sub(world.storage.first_tick),
        );
        let (mut locals, mut unread) = (Vec::new(), Vec::new());
        let definition = runner.definition;
        for state in runner.saved_states(world) {
            match state {
                SavedState::Position(info, at) => unread.push(Channels::unread(world, info, at)),
                SavedState::Local(local) => {
                    let way_out = format!("wrap it as `Local<Transient<..>>` in `{name}`");
                    let serialisers = definition.local_serialisers(local.bare_serialisers());
                    locals.push(Stored::of(&serialisers, &[local.value()], purpose, &way_out)?);
                }
            }
        }
        self.processors.push(ProcessorImage { name, enabled, last_run, locals, unread });
        Ok(())
    }
}
