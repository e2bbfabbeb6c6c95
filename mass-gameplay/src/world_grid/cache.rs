//! Each entity's copy of the nine cells round it, which spares it a look-up in most frames.

use std::marker::PhantomData;

use glam::IVec2;
use mass::{
    Fragment, Local, Plugin, ProcessorGroup, Query, SimulationBuilder, Transient, processor,
};
use serde::{Deserialize, Serialize};

use super::cells::block;
use super::{CellContents, WorldGrid};
use crate::{ActorReading, EntityTrait, Navigation, Spawning, TemplateBuilder, Transform};

/// Where [`GridCache`]s are brought up to date. Read them after it.
#[derive(ProcessorGroup)]
#[mass(after = (Spawning, ActorReading), before = Navigation)]
pub struct GridCaching;

/// A copy of 3 x 3 cells of the [`WorldGrid`], one of which the entity stands in.
#[derive(Fragment, Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(bound = "")]
pub struct GridCache<T: CellContents> {
    cells: [T; 9],
    middle: IVec2,
    here: IVec2,
    refreshes: u64,
    centred: bool,
}

impl<T: CellContents> GridCache<T> {
    /// What the entity's own cell holds.
    pub fn here(&self) -> &T {
        self.get(self.here).unwrap_or(&self.cells[4])
    }

    /// What a cell holds, if it is one of the nine.
    pub fn get(&self, cell: IVec2) -> Option<&T> {
        let at = cell.wrapping_sub(self.middle).wrapping_add(IVec2::ONE).as_uvec2();
        (at.max_element() < 3).then(|| &self.cells[(at.y * 3 + at.x) as usize])
    }

    /// The nine cells, row by row.
    pub fn iter(&self) -> impl Iterator<Item = (IVec2, &T)> {
        block(self.middle).into_iter().zip(&self.cells)
    }

    /// How often the copy was made. What you derive from it holds while this stays the same.
    pub fn refreshes(&self) -> u64 {
        self.refreshes
    }

    #[inline]
    fn refresh(&mut self, grid: &WorldGrid<T>, here: IVec2) {
        self.here = here;
        let left = if self.centred { here != self.middle } else { self.get(here).is_none() };
        let dirty = || grid.dirty.includes(self.middle);
        let changed = || self.iter().any(|(cell, copy)| grid.get(cell) != copy);
        if left || self.refreshes == 0 || (dirty() && changed()) {
            for (copy, cell) in self.cells.iter_mut().zip(block(here)) {
                copy.clone_from(grid.get(cell));
            }
            self.middle = here;
            self.refreshes = self.refreshes.saturating_add(1);
        }
    }
}

#[processor(manual, group = GridCaching)]
fn refresh_caches<T: CellContents>(
    mut entities: Query<(&Transform, &mut GridCache<T>)>,
    grid: &mut WorldGrid<T>,
    mut round: Local<Transient<u64>>,
) {
    grid.dirty.expect_round(**round);
    let cells = &*grid;
    entities
        .par_for_each(|(at, cache)| cache.refresh(cells, cells.cell_at(at.position.truncate())));
    **round += 1;
    grid.dirty.begin_round(**round);
}

/// The trait that gives an entity a [`GridCache`]. Its name in a config is that of `T`.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, bound = "")]
pub struct GridCacheTrait<T: CellContents> {
    centred: bool,
    #[serde(skip)]
    contents: PhantomData<T>,
}

impl<T: CellContents> GridCacheTrait<T> {
    /// A cache that is also refreshed when the entity leaves the middle cell, so that it always
    /// has all eight neighbours. In a config this is `centred = true`.
    pub fn centred() -> Self {
        Self { centred: true, contents: PhantomData }
    }
}

impl<T: CellContents> EntityTrait for GridCacheTrait<T> {
    const NAME: &str = T::NAME;

    fn build(&self, template: &mut TemplateBuilder<'_>) {
        let cache = GridCache::<T> { centred: self.centred, ..GridCache::default() };
        template.ensure::<Transform>().add(cache).plugin(GridCachePlugin::<T>(PhantomData));
    }
}

struct GridCachePlugin<T>(PhantomData<T>);

impl<T: CellContents> Plugin for GridCachePlugin<T> {
    fn build(self, builder: SimulationBuilder) -> SimulationBuilder {
        builder.require::<refresh_caches<T>>().prepare(|world| {
            if world.subsystem::<WorldGrid<T>>().is_none() {
                world.insert_subsystem(WorldGrid::<T>::default());
            }
        })
    }
}
