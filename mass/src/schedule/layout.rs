//! Where the sorted list is cut into segments, and which neighbours are fused.
//!
//! It depends only on what was declared, never on the world, the threads or the clock.

use super::order::Stated;
use super::registry::Member;
use crate::meta::{Kind, TypeInfo};
use crate::processor::{MAX_FUSED, Reads};
use crate::requirement::{Access, Conflict, Grain, OWN, Requirement, Usage, conflicts};

/// One processor of the sorted list.
#[derive(Clone, Copy)]
pub(super) struct Listed<'a> {
    pub member: &'a Member,
    pub requirements: &'a [Requirement],
    pub exclusive: bool,
    pub on_caller: bool,
    pub grain: Grain,
    pub stated: &'a Stated,
}

/// What parts a processor from the one before it, so that the whole world is at hand between them.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Barrier {
    Phase,
    Flush,
    /// The earlier one takes `&mut World`.
    Exclusive,
    /// Its condition reads the world, or this subsystem, which an earlier processor writes.
    Condition(Option<&'static TypeInfo>),
}

/// Why a processor is not fused with the one before it. A number is a position in the list.
#[derive(Clone, Copy)]
pub(super) enum Obstacle {
    Off,
    Barrier(Barrier),
    NotParallel(usize),
    Signalled(usize),
    NoOwnRows(usize),
    /// That one and this one use the type, and not only on their own rows.
    Shares(usize, &'static TypeInfo),
    /// That one and this one use the type, whose values are compared after each writer.
    Compared(usize, &'static TypeInfo),
    /// That one and this one take the subsystem, and an order may have been stated for its sake.
    OrderedOn(usize, &'static TypeInfo),
    NothingInCommon,
    Limit,
}

#[derive(Clone, Copy)]
pub(super) struct Placement {
    pub barrier: Option<Barrier>,
    /// Even at the start of a phase.
    pub flush_first: bool,
    /// `None` if it is fused with the one before it.
    pub obstacle: Option<Obstacle>,
}

pub(super) fn place(list: &[Listed<'_>], fuses: bool) -> Vec<Placement> {
    // Where the last flush, the last segment and the last fused loop began.
    let (mut flushed_at, mut segment, mut fused) = (0, 0, 0);
    let place = |(at, own): (usize, &Listed<'_>)| {
        let starts_phase = at == 0 || list[at - 1].member.phase != own.member.phase;
        let flush_first =
            own.exclusive || !starts_phase && own.stated.flushed.last() >= Some(flushed_at);
        let barrier = match () {
            () if starts_phase => Some(Barrier::Phase),
            () if flush_first => Some(Barrier::Flush),
            () if list[at - 1].exclusive => Some(Barrier::Exclusive),
            () => waiting_condition(own, &list[segment..at]),
        };
        let obstacle = match barrier {
            _ if !fuses => Some(Obstacle::Off),
            Some(barrier) => Some(Obstacle::Barrier(barrier)),
            None => obstacle(list, fused, at),
        };
        flushed_at = if starts_phase || flush_first { at } else { flushed_at };
        segment = if barrier.is_some() { at } else { segment };
        fused = if obstacle.is_some() { at } else { fused };
        Placement { barrier, flush_first, obstacle }
    };
    list.iter().enumerate().map(place).collect()
}

/// A condition is asked when its segment starts, so nothing between there and its processor may write
/// what it reads.
fn waiting_condition(own: &Listed<'_>, earlier: &[Listed<'_>]) -> Option<Barrier> {
    own.member.conditions().find_map(|condition| match condition.reads() {
        Reads::World => Some(Barrier::Condition(None)),
        Reads::Clock => None,
        Reads::Subsystem(info) => {
            let writes = |it: &Requirement| {
                it.info == Some(info) && matches!(it.usage, Usage::Write | Usage::Concurrent)
            };
            let is_written = earlier.iter().flat_map(|it| it.requirements).any(writes);
            is_written.then_some(Barrier::Condition(Some(info)))
        }
    })
}

/// What keeps the processor `at` from the loop that starts at `first`.
///
/// In a fused loop, a processor has finished with the rows at hand before the next one gets them, and
/// may not have started on others. So all that the two have in common must lie in those rows.
fn obstacle(list: &[Listed<'_>], first: usize, at: usize) -> Option<Obstacle> {
    let unfit = |at: usize| match list[at] {
        it if !it.member.runs.options.parallel => Some(Obstacle::NotParallel(at)),
        it if it.member.runs.requirements.triggered => Some(Obstacle::Signalled(at)),
        it if !matches!(it.grain, Grain::Entity | Grain::Chunk) => Some(Obstacle::NoOwnRows(at)),
        _ => None,
    };
    let own = list[at].requirements;
    let between = |other: usize| {
        let theirs = list[other].requirements;
        let conflict = conflicts(theirs, own).find_map(|Conflict { info, first, then }| {
            let is_in_rows = |it: &Requirement| it.scope == OWN && it.info.is_some();
            let is_per_chunk =
                matches!(info.kind, Kind::Fragment | Kind::ChunkFragment | Kind::Tag);
            if !(is_per_chunk && is_in_rows(first) && is_in_rows(then)) {
                return Some(Obstacle::Shares(other, info));
            }
            let is_only_read = first.usage == Usage::Read || then.usage == Usage::Read;
            (info.is_compared() && !is_only_read).then_some(Obstacle::Compared(other, info))
        });
        // Without a conflict, one may still write through a subsystem's locks what the other reads.
        let is_stated = (other..at).any(|it| list[at].stated.earlier.has(it));
        let mut in_common = own.iter().filter(|a| theirs.iter().any(|b| a.info == b.info));
        conflict.or_else(|| {
            in_common.find_map(|it| match *it.source {
                Access::Data { info, usage: Usage::Concurrent, .. } => {
                    Some(Obstacle::Shares(other, info))
                }
                Access::Data { info, .. } if is_stated && may_have_locks(info) => {
                    Some(Obstacle::OrderedOn(other, info))
                }
                _ => None,
            })
        })
    };
    let on_rows =
        |it: &&Requirement| it.scope == OWN && it.info.is_some_and(|info| info.kind.is_on_entity());
    let earlier = || list[first..at].iter().flat_map(|it| it.requirements).filter(on_rows);
    let is_related = || own.iter().filter(on_rows).any(|a| earlier().any(|b| a.info == b.info));
    unfit(at)
        .or_else(|| unfit(at - 1))
        .or_else(|| (first..at).rev().find_map(between))
        .or_else(|| (!is_related()).then_some(Obstacle::NothingInCommon))
        .or_else(|| (at - first == MAX_FUSED).then_some(Obstacle::Limit))
}

/// Locks and atomics are not `Clone`, and an `Arc` of one needs a drop.
fn may_have_locks(info: &TypeInfo) -> bool {
    matches!(info.kind, Kind::Subsystem(_)) && (info.needs_drop() || !info.erased.has_clone())
}
