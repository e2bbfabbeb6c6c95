//! Lends pooled actors to the entities that want them, and takes them back.

use mass::prelude::*;
use mass::{BoxedError, Transient};

use super::choose::{OnServer, choose_shown};
use super::pool::{PoolId, Pools, Taken};
use super::{
    Actors, Animation, CustomData, Pose, Representation, RepresentationTrait, Representing, Shown,
};
use crate::lod::LodSettings;
use crate::{Error, Lod, LodPreset, Transform, VisualLod};

/// The spawned actors of one entity.
#[derive(Default)]
pub(super) struct Lease {
    /// What it is to have, and of which detail.
    wanted: Option<(PoolId, Shown)>,
    held: Option<Taken>,
    /// The detail of `held`.
    detail: Shown,
    /// Replaces `held` once it is ready.
    pending: Option<Taken>,
    /// `held` is in its extra frame beside the instance.
    lingering: bool,
}

impl Lease {
    pub fn end(&mut self, pools: &mut Pools) {
        pools.give_back(self.held.take());
        pools.give_back(self.pending.take());
    }

    /// Gives back what the entity no longer needs, and says from which pool it lacks an actor.
    fn trim(
        &mut self,
        pools: &mut Pools,
        as_instance: bool,
        looks: &RepresentationTrait,
        preset: LodPreset,
    ) -> Option<PoolId> {
        let pool = self.wanted.map(|(pool, _)| pool);
        pools.give_back(self.pending.take_if(|it| Some(it.pool) != pool));
        let visible = self.held.as_ref().is_some_and(|it| it.visible);
        self.lingering = as_instance && looks.keep_actor_extra_frame && visible && !self.lingering;
        if pool.is_some() {
            return pool.filter(|_| self.pending.is_none() && !self.holds_wanted());
        }
        let keeps = looks.keep_low_detail.unwrap_or(preset == LodPreset::Crowd);
        if !(self.lingering || as_instance && keeps && self.detail == Shown::LowDetail) {
            pools.give_back(self.held.take());
        }
        None
    }

    fn holds_wanted(&self) -> bool {
        self.held.as_ref().zip(self.wanted).is_some_and(|(held, (pool, _))| held.pool == pool)
    }

    /// Takes over a pending actor that is ready, and shows or hides what it holds.
    fn present(&mut self, pools: &mut Pools, entity: Entity, pose: &Pose, it: &mut Representation) {
        if let Some(ready) = self.pending.take_if(|it| pools.host_of(it).is_ready(it.actor)) {
            pools.give_back(self.held.replace(ready));
        }
        let fits = self.holds_wanted();
        let Some(held) = &mut self.held else { return };
        if let (true, Some((_, detail))) = (fits, self.wanted) {
            self.detail = detail;
        }
        // An actor of the other detail stays until its replacement is ready.
        let stands = fits || self.wanted.is_some() && held.visible;
        if stands || self.lingering {
            pools.host_of(held).pose(held.actor, pose);
        }
        pools.show(held, (stands || self.lingering).then_some(entity));
        it.hold(Some(held.actor), stands.then_some(self.detail));
    }
}

type Chunk<'a> = (&'a [Entity], &'a [Lod<VisualLod>], &'a RepresentationTrait);

type Holder<'a> = (
    &'a mut Representation,
    (&'a RepresentationTrait, &'a Lod<VisualLod>, &'a LodSettings<VisualLod>),
    (&'a Transform, Option<&'a Animation>, Option<&'a CustomData>),
);

/// The bits of a distance, and who lacks an actor from which pool.
type Wish = (u32, Entity, PoolId);

#[processor(manual, phase = FrameEnd, group = Representing, after = choose_shown)]
pub(super) fn manage_actors(
    actors: Option<&mut Actors>,
    chunks: Query<Chunk<'_>>,
    mut holders: Query<Holder<'_>>,
    server: &OnServer,
    mut wishes: Local<Transient<Vec<Wish>>>,
) -> Result<(), BoxedError> {
    let Some(Actors { pools, leases, agents, spawns_per_frame }) = actors else { return Ok(()) };
    for (entities, lods, looks) in &chunks {
        if looks.model(looks.target(lods, server)).is_some() {
            entities.iter().for_each(|&entity| _ = leases.entry(entity).or_default());
        }
    }

    // One entity's failure must not leave the others' actors standing.
    let mut failure: Option<Error> = None;
    wishes.clear();
    leases.retain(|&entity, lease| {
        let holder = holders.get(entity).filter(|_| !agents.contains_key(&entity));
        let Some((it, (looks, lod, settings), _)) = holder else {
            lease.end(pools);
            return false;
        };
        let wanted = it.wanted.unwrap_or_default();
        lease.wanted = looks.model(wanted).and_then(|(model, detail)| {
            let pool = pools.pool(&looks.host, model).map_err(|it| _ = failure.get_or_insert(it));
            Some((pool.ok()?, detail))
        });
        let as_instance = lease.wanted.is_none() && wanted != Shown::Nothing;
        let lacking = lease.trim(pools, as_instance, looks, settings.preset);
        wishes.extend(lacking.map(|pool| (lod.distance().to_bits(), entity, pool)));
        lease.wanted.is_some() || lease.held.is_some()
    });

    wishes.sort_unstable_by_key(|&(distance, entity, _)| (distance, entity));
    let mut budget = *spawns_per_frame;
    for &(_, entity, pool) in wishes.iter() {
        match pools.take(pool, &mut budget) {
            Ok(taken) => leases.entry(entity).or_default().pending = taken,
            Err(error) => _ = failure.get_or_insert(error),
        }
    }

    for (&entity, lease) in leases {
        if let Some((it, _, (&transform, animation, custom))) = holders.get_mut(entity) {
            let (animation, custom) = (animation.copied(), custom.copied().unwrap_or_default());
            lease.present(pools, entity, &Pose { transform, animation, custom }, it);
        }
    }
    failure.map_or(Ok(()), |error| Err(error.into()))
}
