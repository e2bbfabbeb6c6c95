//! What the methods of navigation share: leading a chunk of agents to their goals, step by step.

use glam::{IVec2, Vec2};
use mass::{Commands, Entity, Has, Params, Time, Without};

use super::agent::NavSettings;
use super::grid::{GridTarget, GridView};
use super::link::Crossing;
use super::pages::NO_NODE;
use super::trip_end::TripEnd;
use super::{Formation, LinkCrossing, LinkEntered, NavGrid};
use crate::{
    GoalReached, GoalUnreachable, Halted, MoveAction, MoveTarget, NavGoal, NavStatus, NoProgress,
    Pace, Radius, TickGate, TickTime, Transform,
};

/// An agent gets on a link when its rim is this many metres from the link's start.
const LINK_REACH: f32 = 0.4;

/// In ticks that are longer than this many seconds, an agent could step over the start of a link.
const SHORT_TICK: f32 = 0.1;

/// The metres a second at which such an agent is taken to walk.
const BRISK: f32 = 3.0;

/// While an agent waits for a new way, it keeps an old one that ends within so many metres of its goal.
pub(super) const NEARLY_THERE: f32 = 5.0;

/// An agent makes progress when it gets this many metres nearer to its goal than it has been.
const PROGRESS: f32 = 0.25;

/// A way that has become this many metres longer is a new one.
const NEW_WAY: f32 = 3.0;

/// For how many rings of cells an agent looks for ground that it may walk on, beyond its own width.
const WAY_OUT: i32 = 32;

/// A point to head straight for, and the metres of the way after it.
#[derive(Clone, Copy)]
pub(super) struct Leg {
    pub point: Vec2,
    pub beyond: f32,
    /// The metres that are left in all, where a method knows them better than the above tell.
    pub left: Option<f32>,
}

impl Leg {
    #[inline(always)]
    pub fn to(point: Vec2, beyond: f32) -> Self {
        Self { point, beyond, left: None }
    }

    #[inline(always)]
    pub fn aim(self, from: Vec2, target: &mut MoveTarget) {
        let (goal, beyond, action) = (self.point, self.beyond, MoveAction::Move);
        *target =
            MoveTarget { goal, distance: from.distance(goal) + beyond, beyond, action, ..*target };
    }
}

/// How wide an agent is, and how long its tick.
#[derive(Clone, Copy, Default)]
pub(super) struct Stride {
    pub radius: f32,
    pub dt: f32,
}

impl Stride {
    #[inline(always)]
    pub fn is_long(self) -> bool {
        self.dt > SHORT_TICK
    }

    /// From how many metres before its start the agent gets on a link.
    #[inline(always)]
    pub fn link_reach(self) -> f32 {
        LINK_REACH + self.radius + BRISK * (self.dt - SHORT_TICK).max(0.0)
    }
}

/// What a method answers.
#[derive(Clone, Copy)]
pub(super) enum Guidance {
    Walk(Leg),
    Cross(LinkCrossing),
    /// The way is not known yet.
    Wait,
    NoWay,
}

impl Guidance {
    /// Onto the link, or else to its start, after which `beyond` metres are left.
    pub fn towards_link(crossing: &Crossing, position: Vec2, stride: Stride, beyond: f32) -> Self {
        if position.distance(crossing.from.truncate()) <= stride.link_reach() {
            Self::Cross(LinkCrossing::of(crossing, crossing.from))
        } else {
            Self::Walk(Leg::to(crossing.from.truncate(), beyond.max(crossing.length()).max(1.0)))
        }
    }
}

/// An agent that has a goal, for a method to lead on.
pub(super) struct Trip<'a> {
    pub row: usize,
    pub entity: Entity,
    pub position: Vec2,
    pub stride: Stride,
    pub end: Option<&'a mut TripEnd>,
    height: f32,
    /// Its formation then says where it arrives.
    has_formation: bool,
    goal: &'a mut NavGoal,
    target: &'a mut MoveTarget,
    settings: &'a NavSettings,
    commands: &'a mut Commands,
}

impl Trip<'_> {
    #[inline(always)]
    pub fn goal(&self) -> Vec2 {
        self.goal.point
    }

    /// The usual step. It has a way of its own, since a whole [`Guidance`] would be passed through memory.
    #[inline(always)]
    pub fn walk(mut self, leg: Leg) {
        if self.has_formation {
            self.goal.status = NavStatus::Walking;
            leg.aim(self.position, self.target);
        } else if self.goal.take(leg, self.position, self.target) {
            self.commands.signal(self.entity, GoalReached);
        } else {
            self.note_progress(leg.left.unwrap_or(self.target.distance));
        }
    }

    #[inline(always)]
    fn note_progress(&mut self, left: f32) {
        if self.goal.has_stalled(left, self.stride.dt, self.settings.patience) {
            self.commands.signal(self.entity, NoProgress);
        }
    }

    #[inline(always)]
    pub fn take(mut self, step: Guidance) {
        let mut reconsider =
            || self.end.as_mut().is_some_and(|end| self.settings.approaches && end.reconsider());
        match step {
            Guidance::Walk(leg) => self.walk(leg),
            Guidance::Cross(mut crossing) => {
                (crossing.from, self.goal.status) =
                    (self.position.extend(self.height), NavStatus::Walking);
                self.commands.insert(self.entity, crossing);
                self.commands.signal(self.entity, LinkEntered { link: crossing.link });
            }
            Guidance::NoWay if !reconsider() => {
                if std::mem::replace(&mut self.goal.status, NavStatus::Unreachable)
                    != NavStatus::Unreachable
                {
                    self.target.action = MoveAction::Stop;
                    self.commands.signal(self.entity, GoalUnreachable);
                }
            }
            Guidance::Wait | Guidance::NoWay => {
                if self.target.is_moving() {
                    self.target.action = MoveAction::Stop;
                }
                if self.goal.status == NavStatus::Walking {
                    self.note_progress(self.goal.nearest);
                }
            }
        }
    }

    /// Takes the step that `find` gives, in a function of its own, which keeps the usual loop small.
    #[inline(always)]
    pub fn think(self, find: impl FnOnce(&mut Self) -> Guidance) {
        #[inline(never)]
        fn apart<'a>(mut trip: Trip<'a>, find: impl FnOnce(&mut Trip<'a>) -> Guidance) {
            let step = find(&mut trip);
            trip.take(step);
        }
        // A copy by fields is made only here, so the loop need not keep the trip in memory.
        apart(Self { ..self }, find);
    }
}

/// A chunk of agents, as every method sees it.
#[derive(Params)]
pub(super) struct Travellers<'a> {
    entities: &'a [Entity],
    pub transforms: &'a [Transform],
    radii: &'a [Radius],
    goals: &'a mut [NavGoal],
    targets: &'a mut [MoveTarget],
    ends: Option<&'a mut [TripEnd]>,
    pub settings: Option<&'a NavSettings>,
    gate: Option<&'a TickGate>,
    times: Option<&'a [TickTime]>,
    time: &'a Time,
    has_formation: Has<Formation>,
    _on_the_ground: Without<(LinkCrossing, Halted)>,
}

impl Travellers<'_> {
    /// Calls `lead` for each agent that has a goal.
    #[inline(always)]
    pub fn guide(mut self, commands: &mut Commands, mut lead: impl FnMut(Trip<'_>)) {
        let mut first = 0;
        while let Some(trip) = self.walk_on(first, commands, |_, _, _, _| None) {
            first = trip.row + 1;
            lead(trip);
        }
    }

    /// From the row `first` on, sends each agent that has a goal along the leg that `plain` gives for its row,
    /// goal, stride and end. Returns the first agent for which that has none.
    #[inline(always)]
    pub fn walk_on<'a>(
        &'a mut self,
        first: usize,
        commands: &'a mut Commands,
        mut plain: impl FnMut(usize, Vec2, Stride, Option<&TripEnd>) -> Option<Leg>,
    ) -> Option<Trip<'a>> {
        let (pace, len) = (Pace::of(self.gate, self.times, self.time)?, self.entities.len());
        let (transforms, radii) = (&self.transforms[..len], &self.radii[..len]);
        let (goals, targets) = (&mut self.goals[..len], &mut self.targets[..len]);
        let (settings, has_formation) =
            (NavSettings::or_default(self.settings), self.has_formation.get());
        macro_rules! trip {
            ($row:ident) => {
                Trip {
                    row: $row,
                    entity: self.entities[$row],
                    position: transforms[$row].position.truncate(),
                    stride: Stride { radius: radii[$row].0, dt: pace.dt($row) },
                    end: self.ends.as_deref_mut().map(|all| &mut all[$row]),
                    height: transforms[$row].position.z,
                    has_formation,
                    goal: &mut goals[$row],
                    target: &mut targets[$row],
                    settings,
                    commands,
                }
            };
        }
        for row in first..len {
            if !goals[row].is_open() {
                continue;
            }
            let (end, stride) = (
                self.ends.as_deref().map(|all| &all[row]),
                Stride { radius: radii[row].0, dt: pace.dt(row) },
            );
            // The game may have changed the goal since its end was looked for.
            if end.is_some_and(|end| !end.is_of(&goals[row])) {
                trip!(row).think(|_| Guidance::Wait);
            } else if let Some(leg) = plain(row, goals[row].point, stride, end) {
                trip!(row).walk(leg);
            } else {
                return Some(trip!(row));
            }
        }
        None
    }
}

impl NavGoal {
    /// Sends the agent along a leg, and says whether it has arrived instead.
    #[inline(always)]
    fn take(
        &mut self,
        leg @ Leg { point, beyond, .. }: Leg,
        at: Vec2,
        target: &mut MoveTarget,
    ) -> bool {
        let distance = at.distance(point) + beyond;
        // Steering may take an agent for arrived at its very goal before `within` does.
        let stands_there = target.action == MoveAction::Stand
            && target.goal == point
            && beyond == 0.0
            && distance <= Self::WITHIN;
        let arrived = distance <= self.within || stands_there;
        self.status = if arrived { NavStatus::Arrived } else { NavStatus::Walking };
        if !arrived {
            leg.aim(at, target);
        } else if !stands_there {
            target.action = MoveAction::Stop;
        }
        arrived
    }

    /// Notes that so many metres are left, and says whether `patience` seconds have passed without progress.
    #[inline(always)]
    pub(super) fn has_stalled(&mut self, left: f32, dt: f32, patience: f32) -> bool {
        let is_nearer = left < self.nearest - PROGRESS;
        self.nearest = if is_nearer || left > self.nearest + NEW_WAY { left } else { self.nearest };
        let stalled = if is_nearer { 0.0 } else { self.stalled + dt };
        self.stalled = if stalled >= patience { 0.0 } else { stalled };
        stalled >= patience
    }
}

/// Finds where the trips of a chunk end on a grid. Neighbours in a chunk often share that.
pub(super) struct GridTargets<'a> {
    grid: &'a NavGrid,
    settings: &'a NavSettings,
    known: (Vec2, u8),
    target: Option<GridTarget<'a>>,
}

impl<'a> GridTargets<'a> {
    /// The step of an agent that has no target. One in a cell that has just been blocked is about to be
    /// moved, and may find one then.
    #[cold]
    pub fn without_target(&self, position: Vec2) -> Guidance {
        if self.grid.is_in_a_wall(position) { Guidance::Wait } else { Guidance::NoWay }
    }

    pub fn new(grid: &'a NavGrid, settings: Option<&'a NavSettings>) -> Self {
        Self {
            grid,
            settings: NavSettings::or_default(settings),
            known: (Vec2::NAN, 0),
            target: None,
        }
    }

    #[inline(always)]
    pub fn of(
        &mut self,
        goal: Vec2,
        radius: f32,
        end: Option<&TripEnd>,
    ) -> Option<&GridTarget<'a>> {
        let size = self.grid.size_of(radius);
        if end.is_some() || self.known != (goal, size) {
            self.find(goal, size, end);
        }
        self.target.as_ref()
    }

    #[inline(never)]
    fn find(&mut self, goal: Vec2, size: u8, end: Option<&TripEnd>) {
        let at_end = |end: &TripEnd| {
            let view = self.grid.view(&self.settings.filter, size, end.swims);
            let cell = view.cell_of(end.node);
            (end.node != NO_NODE && view.is_open(cell)).then_some(GridTarget {
                view,
                cell,
                point: end.point.truncate(),
            })
        };
        self.target =
            end.map_or_else(|| self.grid.target(&self.settings.filter, size, goal), at_end);
        self.known = (goal, size);
    }
}

impl GridView<'_> {
    /// The open cell from which an agent goes on, and the point to go on from; or what it does instead.
    #[inline(always)]
    pub fn start(self, position: Vec2, goal: Vec2) -> Result<(IVec2, Vec2), Guidance> {
        let cell = self.cell_at(position);
        if self.is_open(cell) {
            Ok((cell, position))
        } else {
            self.start_from_outside(position, goal)
        }
    }

    /// A large agent's centre can be nearer to a corner than its cells are, and any agent can be pushed onto
    /// ground that it may not walk on.
    #[cold]
    fn start_from_outside(self, position: Vec2, goal: Vec2) -> Result<(IVec2, Vec2), Guidance> {
        // Movement is about to put it into a free cell, from which there may well be a way.
        if self.grid().is_in_a_wall(position) {
            return Err(Guidance::Wait);
        }
        let cell = self.start_cell(position).ok_or(Guidance::NoWay)?;
        let centre = self.centre(cell);
        match centre.distance(position) <= self.reach() {
            true => Ok((cell, centre)),
            false => Err(Guidance::Walk(Leg::to(centre, centre.distance(goal).max(1.0)))),
        }
    }

    /// The open cell that is nearest to an agent. Only one on forbidden ground looks far, since a gap on the
    /// way there may be too narrow for it.
    pub fn start_cell(self, position: Vec2) -> Option<IVec2> {
        let own = Some(self.cell_at(position)).filter(|&cell| self.is_open(cell));
        let rings =
            || i32::from(self.class().size) + if self.is_forbidden(position) { WAY_OUT } else { 1 };
        own.or_else(|| self.nearest_open(position, rings()))
    }
}
