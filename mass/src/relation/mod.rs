//! One-to-many links between entities, such as children to their parent.
//!
//! Links live in a table by slot, beside the chunks, so linking moves no data.

mod command;
mod event;
mod table;

use std::any::{TypeId, type_name};
use std::fmt;
use std::marker::PhantomData;

pub use event::Relinked;
pub(crate) use table::LinkNodes;
use table::{LinkTable, Position};

use crate::change::WorldCell;
use crate::meta::short_name;
use crate::param::{ParamState, RunContext, state_param};
use crate::requirement::Usage;
use crate::storage::{ArchetypeId, Batch, Bundle, ChunkId, Edits, Rows, Single, Slots};
use crate::{Entity, Error, Subsystem, World};

/// A kind of link from a source to one target. A target can have many sources.
///
/// ```
/// use mass::prelude::*;
///
/// struct CarriedBy;
/// impl Relation for CarriedBy {}
///
/// let mut world = World::new();
/// let (sword, hero) = (world.spawn(()), world.spawn(()));
/// world.link::<CarriedBy>(sword, hero)?;
/// assert_eq!(world.links::<CarriedBy>().sources(hero).collect::<Vec<_>>(), [sword]);
///
/// world.despawn(hero)?;
/// assert_eq!(world.links::<CarriedBy>().target(sword), None);
/// # Ok::<(), mass::Error>(())
/// ```
pub trait Relation: 'static {
    /// Whether destroying a target destroys its sources, theirs, and so on. Their observers all run
    /// before any link is cut. Otherwise they are only unlinked.
    const CASCADE: bool = false;

    /// Its name in snapshots, if not that of the type.
    const NAME: Option<&'static str> = None;
}

/// The relation of a child to its parent. Destroying a parent destroys its descendants.
#[derive(Debug)]
pub enum ChildOf {}

impl Relation for ChildOf {
    const CASCADE: bool = true;
}

/// Sorted by name, so that the order of cascades does not depend on which was used first.
#[derive(Default)]
struct LinkTables(Vec<LinkTable>);

/// The links of the relation `R`: a parameter, or the result of [`World::links`]. Links change only
/// at a flush, so the parameter conflicts with nothing.
pub struct Links<'w, R> {
    nodes: &'w LinkNodes,
    slots: &'w Slots,
    relation: PhantomData<fn(R) -> R>,
}

impl<R> Clone for Links<'_, R> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<R> Copy for Links<'_, R> {}

impl<R> fmt::Debug for Links<'_, R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Links<{}>", short_name(type_name::<R>()))
    }
}

/// Stands for all links in a processor's requirements.
#[derive(Subsystem)]
#[mass(thread_safe_read)]
struct Relations;

struct LinksState<R>(PhantomData<fn(R) -> R>);

impl<R> Default for LinksState<R> {
    fn default() -> Self {
        Self(PhantomData)
    }
}

impl<R: Relation> ParamState for LinksState<R> {
    type View<'a> = Links<'a, R>;

    fn attach(&mut self, world: &mut World) {
        world.register_relation::<R>();
    }

    fn prepare<'a>(&'a mut self, run: &RunContext<'a>) -> Links<'a, R> {
        Links::of(run.world())
    }
}

state_param! {
    [R: Relation] Links<'_, R> => Links<'a, R>, LinksState<R>, |&links| links,
    name: "`Links`", shareable: true, uses: Relations as Usage::Read
}

fn link_tables(world: WorldCell<'_>) -> &[LinkTable] {
    world.extension::<LinkTables>().map_or(&[], |tables| &tables.0)
}

impl<'w, R: Relation> Links<'w, R> {
    fn of(world: WorldCell<'w>) -> Self {
        let table = link_tables(world).iter().find(|table| table.id == TypeId::of::<R>());
        static NONE: LinkNodes = LinkNodes::new();
        let nodes = table.map_or(&NONE, |table| &table.nodes);
        Self::new(nodes, &world.storage().slots)
    }
}

impl<'w, R> Links<'w, R> {
    fn new(nodes: &'w LinkNodes, slots: &'w Slots) -> Self {
        Self { nodes, slots, relation: PhantomData }
    }

    fn position(self, entity: Entity) -> Option<Position> {
        self.slots.locate(entity).map(|_| Position::of(entity, self.slots))
    }

    /// What the entity is linked to: its parent.
    pub fn target(self, source: Entity) -> Option<Entity> {
        Some(self.nodes.get(self.position(source)?).target?.entity(self.slots))
    }

    /// The entities that are linked to this one, its children, in the order of linking.
    pub fn sources(self, target: Entity) -> impl Iterator<Item = Entity> + use<'w, R> {
        let first = self.position(target).and_then(|at| self.nodes.get(at).first_source);
        std::iter::successors(first, move |&it| self.nodes.get(it).next)
            .map(move |it| it.entity(self.slots))
    }

    /// The entity's target, that one's target, and so on.
    pub fn ancestors(self, source: Entity) -> impl Iterator<Item = Entity> + use<'w, R> {
        std::iter::successors(self.target(source), move |&entity| self.target(entity))
    }

    /// The entity's sources, each followed by its own descendants.
    pub fn descendants(self, root: Entity) -> impl Iterator<Item = Entity> + use<'w, R> {
        let (root, node) = (self.position(root), move |at: Position| self.nodes.get(at));
        let all = std::iter::successors(root.and_then(|at| node(at).first_source), move |&at| {
            let upwards = std::iter::successors(Some(at), |&it| node(it).target);
            node(at)
                .first_source
                .or_else(|| upwards.take_while(|&it| Some(it) != root).find_map(|it| node(it).next))
        });
        all.map(move |it| it.entity(self.slots))
    }
}

/// Cuts the links of entities that are about to be destroyed.
fn cut_links(world: &mut World, chunk: ChunkId, rows: Rows<'_>) {
    for at in 0..world.link_tables().len() {
        let Some((LinkTables(tables), storage)) = world.extension_and_storage() else { return };
        let (table, slots, entities) =
            (&mut tables[at], &storage.slots, storage.chunk(chunk).entities());
        if table.has_links() {
            rows.iter()
                .for_each(|row| table.isolate(slots, Position::of(entities[row as usize], slots)));
            table.announce.inspect(|announce| announce(world));
        }
    }
}

/// Adds the entity's sources in every relation that cascades.
fn dependants(world: WorldCell<'_>, entity: Entity, list: &mut Vec<Entity>) {
    for table in link_tables(world).iter().filter(|table| table.cascade && table.has_links()) {
        list.extend(Links::<()>::new(&table.nodes, &world.storage().slots).sources(entity));
    }
}

impl World {
    pub(crate) fn link_tables(&self) -> &[LinkTable] {
        link_tables(self.cell())
    }

    fn link_table<R: Relation>(&mut self) -> &mut LinkTable {
        self.link_hooks.cut = Some(cut_links);
        if R::CASCADE {
            self.link_hooks.dependants = Some(dependants);
        }
        let LinkTables(tables) = self.extension_or(|_| LinkTables::default());
        let at =
            tables.iter().position(|table| table.id == TypeId::of::<R>()).unwrap_or_else(|| {
                let name = R::NAME.map_or_else(|| short_name(type_name::<R>()), str::to_owned);
                let at = tables.partition_point(|table| table.name <= name);
                tables.insert(
                    at,
                    LinkTable {
                        id: TypeId::of::<R>(),
                        name,
                        cascade: R::CASCADE,
                        announce: None,
                        events: Vec::new(),
                        nodes: LinkNodes::new(),
                    },
                );
                at
            });
        &mut tables[at]
    }

    /// Makes the world know a relation before any link has it, so that a snapshot with such links
    /// can be loaded. A processor's `Links` parameter does so too, and [`ChildOf`] needs neither.
    pub fn register_relation<R: Relation>(&mut self) {
        self.link_table::<R>();
    }

    /// Gives the tables at these positions these links between living entities, and the others none. The
    /// links are pairs, or the nodes of a checkpoint.
    #[cfg(feature = "serde")]
    pub(crate) fn replace_links<'a>(
        &mut self,
        links: impl Iterator<Item = (usize, &'a [(Entity, Entity)], Option<&'a LinkNodes>)> + Clone,
    ) {
        let Some((LinkTables(tables), storage)) = self.extension_and_storage() else { return };
        for (at, table) in tables.iter_mut().enumerate() {
            let (_, pairs, nodes) = links.clone().find(|it| it.0 == at).unwrap_or_default();
            table.nodes.clone_from(nodes.unwrap_or(&LinkNodes::new()));
            let position = |entity: Entity| Position::of(entity, &storage.slots);
            pairs.iter().for_each(|&(source, target)| {
                table.nodes.attach(position(source), position(target))
            });
        }
    }

    pub(crate) fn shrink_links(&mut self) {
        let tables = self.extension_mut::<LinkTables>().into_iter().flat_map(|it| &mut it.0);
        tables.for_each(LinkTable::shrink);
    }

    /// The name and the links of every relation that the world knows.
    pub fn relations(&self) -> impl Iterator<Item = (&str, Links<'_, ()>)> {
        let slots = &self.storage.slots;
        self.link_tables()
            .iter()
            .map(|table| (table.name.as_str(), Links::new(&table.nodes, slots)))
    }

    /// The links of the relation `R`.
    pub fn links<R: Relation>(&self) -> Links<'_, R> {
        Links::of(self.cell())
    }

    /// Links `source` to `target`, in place of any earlier link of that relation.
    ///
    /// # Errors
    /// If either is not alive, or `source` would become its own ancestor.
    pub fn link<R: Relation>(&mut self, source: Entity, target: Entity) -> Result<(), Error> {
        self.locate(source)?;
        self.locate(target)?;
        let links = self.links::<R>();
        // A cycle takes as many descendants as ancestors, so the shorter of the two lists decides.
        if source == target
            || links
                .ancestors(target)
                .zip(links.descendants(source))
                .any(|(ancestor, _)| ancestor == source)
        {
            return Err(Error::RelationCycle {
                relation: short_name(type_name::<R>()),
                source,
                target,
            });
        }
        if links.target(source) == Some(target) {
            return Ok(());
        }
        self.register_relation::<R>();
        self.relink::<R>(source, Some(target));
        Ok(())
    }

    fn relink<R: Relation>(&mut self, source: Entity, target: Option<Entity>) -> Option<Entity> {
        let (LinkTables(tables), storage) = self.extension_and_storage()?;
        let (table, slots) =
            (tables.iter_mut().find(|it| it.id == TypeId::of::<R>())?, &storage.slots);
        let position = |entity: Entity| Position::of(entity, slots);
        let old = table.relink(
            slots,
            slots.locate(source).map(|_| position(source))?,
            target.map(position),
        );
        let old = old.map(|it| it.entity(slots));
        table.announce.inspect(|announce| announce(self));
        old
    }

    /// Cuts the link of `source`, and returns the target that it had.
    pub fn unlink<R: Relation>(&mut self, source: Entity) -> Option<Entity> {
        self.relink::<R>(source, None)
    }

    /// Spawns an entity that is a child of `parent` already when its observers run.
    ///
    /// # Errors
    /// If the parent is not alive, or as [`try_spawn`](Self::try_spawn). Nothing changes then.
    pub fn spawn_child(&mut self, parent: Entity, bundle: impl Bundle) -> Result<Entity, Error> {
        self.make_child(None, parent, bundle)
    }

    /// As [`spawn_child`](Self::spawn_child), for a reserved handle.
    ///
    /// # Errors
    /// As [`spawn_child`](Self::spawn_child), or if the handle is not reserved.
    pub fn build_child(
        &mut self,
        reserved: Entity,
        parent: Entity,
        bundle: impl Bundle,
    ) -> Result<(), Error> {
        self.make_child(Some(reserved), parent, bundle).map(drop)
    }

    fn make_child<B: Bundle>(
        &mut self,
        reserved: Option<Entity>,
        parent: Entity,
        bundle: B,
    ) -> Result<Entity, Error> {
        self.locate(parent)?;
        self.register_relation::<ChildOf>();
        let (edit, mut bundle) = (self.edit_for(Edits::<B>::INSERT)?, Single::new(bundle));
        self.spawn_entity(
            ArchetypeId::EMPTY,
            Batch::one(edit, &mut bundle),
            reserved,
            |world, child| {
                world
                    .set_parent(child, parent)
                    .expect("both are alive, and a new entity has no children");
            },
        )
    }

    /// [`link`](Self::link) for [`ChildOf`].
    ///
    /// # Errors
    /// As [`link`](Self::link).
    pub fn set_parent(&mut self, child: Entity, parent: Entity) -> Result<(), Error> {
        self.link::<ChildOf>(child, parent)
    }

    /// The entity's parent.
    pub fn parent(&self, child: Entity) -> Option<Entity> {
        self.links::<ChildOf>().target(child)
    }

    /// The entity's children, in the order of linking.
    pub fn children(&self, parent: Entity) -> impl Iterator<Item = Entity> {
        self.links::<ChildOf>().sources(parent)
    }
}
