//! Lends pooled actors to the entities that want them, and takes them back.

use mass::prelude::*;
use mass::{BoxedError, Transient};

use super::choose::{OnServer, choose_shown};
use super::pool::{BorrowedActor, PoolId, Pools};
use super::{
    Actors, Animation, CustomData, Pose, Representation, RepresentationTrait, Representing, Shown,
};
use crate::lod::LodSettings;
use crate::{Error, Level, Lod, LodPreset, Off, Scale, Tilt, Transform, VisualLod};

/// The spawned actors of one entity.
#[derive(Default)]
pub(super) struct Lease {
    /// The pool that the entity's actor should come from, and that actor's detail.
    wanted: Option<(PoolId, Shown)>,
    held: Option<BorrowedActor>,
    /// The detail of `held`.
    detail: Shown,
    /// Replaces `held` once it is ready.
    pending: Option<BorrowedActor>,
    /// Whether `held` is staying for one extra frame beside the instance that replaces it.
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
        settings: &RepresentationTrait,
        preset: LodPreset,
    ) -> Option<PoolId> {
        let pool = self.wanted.map(|(pool, _)| pool);
        pools.give_back(self.pending.take_if(|it| Some(it.pool) != pool));
        let visible = self.held.as_ref().is_some_and(|it| it.visible);
        self.lingering =
            as_instance && settings.keep_actor_extra_frame && visible && !self.lingering;
        if pool.is_some() {
            return pool.filter(|_| self.pending.is_none() && !self.holds_wanted());
        }
        let keeps = settings.keep_low_detail.unwrap_or(preset == LodPreset::Crowd);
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
        let is_shown = fits || self.wanted.is_some() && held.visible;
        if is_shown || self.lingering {
            pools.host_of(held).pose(held.actor, pose);
        }
        pools.show(held, (is_shown || self.lingering).then_some(entity));
        it.set_actor(Some(held.actor), is_shown.then_some(self.detail));
    }
}

type LeaseChunk<'a> =
    (&'a [Entity], &'a [Lod<VisualLod>], Has<Off<VisualLod>>, &'a RepresentationTrait);

type Holder<'a> = (
    &'a mut Representation,
    (&'a RepresentationTrait, &'a Lod<VisualLod>, &'a LodSettings<VisualLod>),
    (
        &'a Transform,
        Option<&'a Tilt>,
        Option<&'a Scale>,
        Option<&'a Animation>,
        Option<&'a CustomData>,
    ),
);

/// An entity that lacks an actor: the bits of its distance, to sort by, the entity, and the pool.
type ActorRequest = (u32, Entity, PoolId);

#[processor(manual, phase = FrameEnd, group = Representing, after = choose_shown)]
pub(super) fn manage_actors(
    actors: Option<&mut Actors>,
    chunks: Query<LeaseChunk<'_>>,
    mut holders: Query<Holder<'_>>,
    server: &OnServer,
    mut requests: Local<Transient<Vec<ActorRequest>>>,
) -> Result<(), BoxedError> {
    let Some(Actors { pools, leases, agents, spawns_per_frame }) = actors else { return Ok(()) };
    for (entities, lods, off, settings) in &chunks {
        let is_actor = |level: Level| settings.model(settings.target(level, server)).is_some();
        if !off.get() || is_actor(Level::Off) {
            let wanting = entities.iter().zip(lods).filter(|(_, lod)| is_actor(lod.level()));
            wanting.for_each(|(&entity, _)| _ = leases.entry(entity).or_default());
        }
    }

    // One entity's failure must not keep the actors of the others from being updated.
    let mut failure: Option<Error> = None;
    requests.clear();
    leases.retain(|&entity, lease| {
        let holder = holders.get(entity).filter(|_| !agents.contains_key(&entity));
        let Some((it, (settings, lod, lod_settings), _)) = holder else {
            lease.end(pools);
            return false;
        };
        let wanted = it.wanted.unwrap_or_default();
        lease.wanted = settings.model(wanted).and_then(|(model, detail)| {
            let pool =
                pools.pool(&settings.host, model).map_err(|it| _ = failure.get_or_insert(it));
            Some((pool.ok()?, detail))
        });
        let as_instance = lease.wanted.is_none() && wanted != Shown::Nothing;
        let lacking = lease.trim(pools, as_instance, settings, lod_settings.preset);
        requests.extend(lacking.map(|pool| (lod.distance().to_bits(), entity, pool)));
        lease.wanted.is_some() || lease.held.is_some()
    });

    requests.sort_unstable_by_key(|&(distance, entity, _)| (distance, entity));
    let mut budget = *spawns_per_frame;
    for &(_, entity, pool) in requests.iter() {
        match pools.take(pool, &mut budget) {
            Ok(taken) => leases.entry(entity).or_default().pending = taken,
            Err(error) => _ = failure.get_or_insert(error),
        }
    }

    for (&entity, lease) in leases {
        if let Some((it, _, (&transform, tilt, scale, animation, custom))) = holders.get_mut(entity)
        {
            let (animation, custom) = (animation.copied(), custom.copied().unwrap_or_default());
            let (tilt, scale) =
                (tilt.copied().unwrap_or_default(), scale.copied().unwrap_or_default());
            lease.present(pools, entity, &Pose { transform, tilt, scale, animation, custom }, it);
        }
    }
    failure.map_or(Ok(()), |error| Err(error.into()))
}
