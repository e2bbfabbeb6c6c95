//! One-to-many links between entities, such as children to their parent.
//!
//! Links live in a table by slot, beside the chunks, so linking moves no data. The sources of one
//! target are a doubly linked list, so each link and unlink takes constant time.

mod command;
mod event;

use std::any::{TypeId, type_name};
use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

pub use event::Relinked;

use crate::change::{Change, ExclusiveCell, Interest, Listener, Role, Transition, WorldCell};
use crate::meta::short_name;
use crate::param::{ParamState, RunContext, state_param};
use crate::requirement::Usage;
use crate::storage::{ArchetypeId, Batch, Bundle, Edits, Single, Slots, Storage};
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

/// An optional handle that a listener, which only shares the tables, can write.
#[derive(Default)]
struct AtomicEntity(AtomicU64);

impl AtomicEntity {
    fn get(&self) -> Option<Entity> {
        Entity::from_bits(self.0.load(Relaxed))
    }

    fn set(&self, entity: Option<Entity>) {
        self.0.store(entity.map_or(0, Entity::to_bits), Relaxed);
    }
}

#[derive(Default)]
struct Node {
    target: AtomicEntity,
    first_source: AtomicEntity,
    last_source: AtomicEntity,
    previous: AtomicEntity,
    next: AtomicEntity,
}

/// Takes a source, with its old target and its new one.
type Announce = fn(WorldCell<'_>, Entity, [Option<Entity>; 2]);

pub(crate) struct LinkTable {
    id: TypeId,
    pub name: String,
    cascade: bool,
    /// Sends [`Relinked`], once something receives that.
    announce: Option<Announce>,
    /// By slot.
    nodes: Vec<Node>,
}

impl LinkTable {
    fn links<'w, R>(&'w self, slots: &'w Slots) -> Links<'w, R> {
        Links { nodes: &self.nodes, slots, relation: PhantomData }
    }

    /// Links the source to another target, or to none, and returns the one that it had.
    fn relink(
        &self,
        world: WorldCell<'_>,
        source: Entity,
        target: Option<Entity>,
    ) -> Option<Entity> {
        let links = self.links::<()>(&world.storage().slots);
        let old = links.detach(source);
        target.inspect(|&target| links.attach(source, target));
        self.announce
            .filter(|_| old != target)
            .inspect(|announce| announce(world, source, [old, target]));
        old
    }

    /// Each source with its target; the sources of one target in the order of linking.
    #[cfg(feature = "serde")]
    pub fn pairs(&self, slots: &Slots) -> Vec<(Entity, Entity)> {
        let links = self.links::<()>(slots);
        let targets = self.nodes.iter().filter_map(|node| links.target(node.first_source.get()?));
        targets
            .flat_map(|target| links.sources(target).map(move |source| (source, target)))
            .collect()
    }
}

/// Sorted by name, so that the order of cascades does not depend on which was used first.
#[derive(Default)]
struct LinkTables(Vec<LinkTable>);

/// The links of the relation `R`: a parameter, or the result of [`World::links`]. Links change only
/// at a flush, so the parameter conflicts with nothing.
pub struct Links<'w, R> {
    nodes: &'w [Node],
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
        let nodes = table.map_or(&[][..], |table| &table.nodes);
        Self { nodes, slots: &world.storage().slots, relation: PhantomData }
    }
}

impl<'w, R> Links<'w, R> {
    fn node(self, entity: Entity) -> Option<&'w Node> {
        self.slots.locate(entity).and_then(|_| self.nodes.get(self.slots.position(entity)))
    }

    /// What the entity is linked to: its parent.
    pub fn target(self, source: Entity) -> Option<Entity> {
        self.node(source)?.target.get()
    }

    /// The entities that are linked to this one, its children, in the order of linking.
    pub fn sources(self, target: Entity) -> impl Iterator<Item = Entity> + use<'w, R> {
        let first = self.node(target).and_then(|node| node.first_source.get());
        std::iter::successors(first, move |&source| self.node(source)?.next.get())
    }

    /// The entity's target, that one's target, and so on.
    pub fn ancestors(self, source: Entity) -> impl Iterator<Item = Entity> + use<'w, R> {
        std::iter::successors(self.target(source), move |&entity| self.target(entity))
    }

    /// The entity's sources, each followed by its own descendants.
    pub fn descendants(self, root: Entity) -> impl Iterator<Item = Entity> + use<'w, R> {
        std::iter::successors(self.sources(root).next(), move |&entity| {
            let mut upwards =
                std::iter::once(entity).chain(self.ancestors(entity)).take_while(|&it| it != root);
            self.sources(entity).next().or_else(|| upwards.find_map(|it| self.node(it)?.next.get()))
        })
    }

    fn detach(self, source: Entity) -> Option<Entity> {
        let node = self.node(source)?;
        let target = node.target.get()?;
        let (ends, previous, next) = (self.node(target)?, node.previous.get(), node.next.get());
        previous.and_then(|it| self.node(it)).map_or(&ends.first_source, |it| &it.next).set(next);
        next.and_then(|it| self.node(it))
            .map_or(&ends.last_source, |it| &it.previous)
            .set(previous);
        [&node.target, &node.previous, &node.next].iter().for_each(|cell| cell.set(None));
        Some(target)
    }

    /// The source has no link.
    fn attach(self, source: Entity, target: Entity) {
        let (Some(node), Some(ends)) = (self.node(source), self.node(target)) else { return };
        let last = ends.last_source.get();
        last.and_then(|it| self.node(it))
            .map_or(&ends.first_source, |it| &it.next)
            .set(Some(source));
        ends.last_source.set(Some(source));
        node.previous.set(last);
        node.target.set(Some(target));
    }
}

/// Cuts the links of entities that are destroyed.
struct UnlinkOnDespawn;

impl Listener for UnlinkOnDespawn {
    fn interest(&self, _: &Storage, transition: Transition) -> Interest {
        Interest { before: transition.edge.is_none(), after: false }
    }

    fn before(&self, world: &mut ExclusiveCell<'_>, change: Change<'_>) {
        let tables = link_tables(**world).iter().filter(|table| !table.nodes.is_empty());
        let world = **world;
        for (table, entity) in
            tables.flat_map(|table| change.entities(world.storage()).map(move |it| (table, it)))
        {
            table.relink(world, entity, None);
            while let Some(source) =
                table.links::<()>(&world.storage().slots).sources(entity).next()
            {
                table.relink(world, source, None);
            }
        }
    }
}

/// Adds the entity's sources in every relation that cascades.
fn dependants(world: WorldCell<'_>, entity: Entity, list: &mut Vec<Entity>) {
    for table in link_tables(world).iter().filter(|table| table.cascade) {
        list.extend(table.links::<()>(&world.storage().slots).sources(entity));
    }
}

impl World {
    pub(crate) fn link_tables(&self) -> &[LinkTable] {
        link_tables(self.cell())
    }

    fn link_table<R: Relation>(&mut self) -> &mut LinkTable {
        if R::CASCADE {
            self.dependants = Some(dependants);
        }
        let LinkTables(tables) = self.extension_or(|world| {
            world.listen(Role::Bookkeeping, Arc::new(UnlinkOnDespawn));
            LinkTables::default()
        });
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
                        nodes: Vec::new(),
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

    /// Gives the tables at these positions these links between living entities, and the others none.
    #[cfg(feature = "serde")]
    pub(crate) fn replace_links<'a>(
        &mut self,
        links: impl Iterator<Item = (usize, &'a [(Entity, Entity)])>,
    ) {
        if self.link_tables().is_empty() {
            return;
        }
        let mut tables = std::mem::take(&mut self.extension_or(|_| LinkTables::default()).0);
        tables.iter_mut().for_each(|table| table.nodes.clear());
        for (at, pairs) in links {
            tables[at].nodes.resize_with(self.storage.slots.extent(), Node::default);
            pairs.iter().for_each(|&(source, target)| {
                tables[at].links::<()>(&self.storage.slots).attach(source, target)
            });
        }
        self.extension_or(|_| LinkTables::default()).0 = tables;
    }

    /// The name and the links of every relation that the world knows.
    pub fn relations(&self) -> impl Iterator<Item = (&str, Links<'_, ()>)> {
        let slots = &self.storage.slots;
        self.link_tables().iter().map(|table| (table.name.as_str(), table.links(slots)))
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
        let extent = self.storage.slots.extent();
        self.link_table::<R>().nodes.resize_with(extent, Node::default);
        self.relink::<R>(source, Some(target));
        Ok(())
    }

    fn relink<R: Relation>(&mut self, source: Entity, target: Option<Entity>) -> Option<Entity> {
        let table = self.link_tables().iter().find(|table| table.id == TypeId::of::<R>())?;
        table.relink(self.cell(), source, target)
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
