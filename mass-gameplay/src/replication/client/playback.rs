//! Plays an entity's poses back on the server's clock, a little behind the newest.
//!
//! Each entity has a lag of its own, since its level and the budget decide how often it is told.
//! Nothing is guessed: when the poses run out, the entity waits at the last.

use std::collections::VecDeque;

use crate::Transform;
use crate::replication::config::Sending;

/// The least seconds kept in hand against a late message.
const RESERVE: f64 = 0.05;

const POSES: usize = 32;

#[derive(Debug)]
pub(super) struct Playback {
    /// With their times, in order. The first is not after `time`.
    poses: VecDeque<(f64, Transform)>,
    time: f64,
    /// The usual seconds between two poses, or 0 before the second.
    pace: f64,
    /// The seconds that are played in a second.
    rate: f64,
    pub shown: Transform,
}

impl Playback {
    pub fn new(time: f64, pose: Transform) -> Self {
        Self { poses: [(time, pose)].into(), time, pace: 0.0, rate: 1.0, shown: pose }
    }

    pub fn add(&mut self, time: f64, pose: Transform, sending: &Sending) {
        let (last_time, last) = self.poses[self.poses.len() - 1];
        if time <= last_time || last.position.distance(pose.position) > sending.snap_distance {
            *self = Self::new(time, pose);
            return;
        }
        let longest = f64::from(sending.intervals.into_iter().fold(0.1, f32::max));
        let gap = (time - last_time).min(longest);
        self.pace = if self.pace == 0.0 { gap } else { self.pace + (gap - self.pace) / 4.0 };
        // After a rest or an outage, it sets out from where it is shown.
        let is_behind = time - last_time > 2.0 * longest || time - self.time > 3.0 * longest;
        if is_behind || self.poses.len() == POSES {
            self.time = self.time.max(time - longest);
            self.poses.clear();
            self.poses.push_back((self.time, self.shown));
        }
        self.cut_rest(gap, last.position.distance(pose.position));
        self.poses.push_back((time, pose));
        let wanted = self.pace + self.pace.max(RESERVE);
        self.rate = (1.0 + ((time - self.time) / wanted - 1.0) / 2.0).clamp(0.75, 2.0);
    }

    /// A first pose after a rest looks like one of a far entity, and is played as slowly. The next
    /// one tells them apart: it came `gap` seconds and `metres` later, so that is the real speed.
    fn cut_rest(&mut self, gap: f64, metres: f32) {
        let Some(&(end, to)) = self.poses.get(1) else { return };
        let needed = gap * f64::from((self.shown.position.distance(to.position) / metres).max(1.0));
        if end - self.time > 4.0 * needed.max(RESERVE) {
            (self.time, self.pace) = (end - needed, gap);
            self.poses[0] = (self.time, self.shown);
        }
    }

    pub fn advance(&mut self, dt: f32) {
        self.time += f64::from(dt) * self.rate;
        while self.poses.get(1).is_some_and(|next| next.0 <= self.time) {
            self.poses.pop_front();
        }
        let (start, from) = self.poses[0];
        let Some(&(end, to)) = self.poses.get(1) else {
            (self.time, self.shown) = (start, from);
            return;
        };
        let part = ((self.time - start) / (end - start)) as f32;
        self.shown = Transform {
            position: from.position + (to.position - from.position) * part,
            forward: from.forward.lerp(to.forward, part).normalize_or(to.forward),
        };
    }
}
