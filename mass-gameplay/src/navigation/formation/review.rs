//! Finding the groups, and having each given its orders.

use std::collections::BTreeMap;

use glam::{Vec2, Vec3};
use mass::Threads;
use mass::prelude::*;

use super::survey::Survey;
use super::{Formation, FormationShape, Order, Post, gather, ranks, speed_of};
use crate::navigation::agent::NavSettings;
use crate::navigation::flows::follow_flows;
use crate::navigation::pages::NO_NODE;
use crate::navigation::planner::{Ground, Planner};
use crate::navigation::route::plan_paths;
use crate::navigation::trip_end::TripEnd;
use crate::{
    Halted, MoveTarget, NavGoal, NavStatus, Navigation, PreferredSpeed, Radius, Transform,
};

/// The seconds between two reviews.
const REVIEW_EVERY: f64 = 0.5;

pub(super) struct Member<'a> {
    pub entity: Entity,
    pub place: Vec3,
    pub speed: f32,
    pub has_arrived: bool,
    pub survey: Survey<'a>,
    pub post: &'a mut Post,
}

impl Member<'_> {
    pub fn position(&self) -> Vec2 {
        self.place.truncate()
    }

    /// Sends it straight to a place if it can see that, and otherwise on along its way.
    pub fn send_to(&mut self, place: Vec3) {
        let is_direct = self.survey.leads_to(self.place, place);
        self.post.order = if is_direct { Order::Take(place.truncate()) } else { Order::Navigate };
    }
}

pub(super) struct Group<'a> {
    pub formation: Formation,
    /// Where the trip ends.
    pub goal: Vec3,
    /// In the order of their handles.
    pub members: Vec<Member<'a>>,
}

type Candidate<'a> = (
    (Entity, &'a mut Formation, &'a NavGoal, Option<&'a TripEnd>, Has<Halted>),
    (
        &'a Transform,
        &'a Radius,
        Option<&'a PreferredSpeed>,
        &'a MoveTarget,
        Option<&'a NavSettings>,
    ),
);

#[processor(manual, group = Navigation, after = (follow_flows, plan_paths))]
pub(in crate::navigation) fn review_formations(
    mut all: Query<Candidate>,
    planner: &Planner,
    time: &Time,
    threads: Threads,
) {
    let count = |seconds: f64| (seconds / REVIEW_EVERY) as u64;
    if count(time.elapsed()) != count(time.elapsed() - f64::from(time.dt())) {
        threads.for_each(&mut groups(all.iter_mut(), planner), |group| {
            group.members.sort_unstable_by_key(|it| it.entity);
            match group.formation.shape {
                FormationShape::Gather => gather::review(group),
                _ => ranks::review(group),
            }
        });
    }
}

/// The groups of which someone is on the way.
fn groups<'a>(all: impl Iterator<Item = Candidate<'a>>, planner: &'a Planner) -> Vec<Group<'a>> {
    let Some(ground) = planner.ground() else { return Vec::new() };
    let mut groups: BTreeMap<(FormationShape, [u32; 9]), Group<'a>> = BTreeMap::new();
    for ((entity, formation, goal, end, halted), (at, radius, speed, target, settings)) in all {
        let (whole, place, has_arrived) =
            (*formation, at.position, goal.status == NavStatus::Arrived);
        let is_member = has_arrived || (goal.status == NavStatus::Walking && !halted.get());
        if !is_member || !whole.post.is_for(goal) || !(place + radius.0).is_finite() {
            continue;
        }
        let end = match (end.filter(|it| it.is_of(goal) && it.node != NO_NODE), ground) {
            (Some(end), _) => end.point,
            (None, Ground::Grid(_)) => goal.point.extend(0.0),
            // The floor of its goal is not known yet.
            (None, Ground::Mesh(_)) => continue,
        };
        let ([x, y, z], facing) = (goal.key().to_array(), whole.facing);
        // Those who end on another floor or another bank are another group.
        let aside = ((end - goal.point.extend(0.0)) / Vec3::new(4.0, 4.0, 2.0)).round();
        let numbers = [x, y, z, aside.x, aside.y, aside.z, facing.x, facing.y, whole.gap];
        let key = (whole.shape, numbers.map(|it| (it + 0.0).to_bits()));
        let group = groups.entry(key).or_insert_with(|| Group {
            formation: whole,
            goal: end,
            members: Vec::new(),
        });
        let speed = speed_of(target, speed);
        let survey = Survey {
            ground,
            filter: &NavSettings::or_default(settings).filter,
            radius: radius.0.clamp(0.01, 1000.0),
        };
        group.members.push(Member {
            entity,
            place,
            speed,
            has_arrived,
            survey,
            post: &mut formation.post,
        });
    }
    groups.into_values().filter(|group| group.members.iter().any(|it| !it.has_arrived)).collect()
}
