//! Plays an entity's poses back on the server's clock, a little behind the newest.
//!
//! Each entity has a lag of its own, since its level and the budget decide how often it is sent.
//! Nothing is guessed: when the poses run out, the entity waits at the last.

use std::collections::VecDeque;

use crate::replication::config::SendSettings;
use crate::{Tilt, Transform};

/// The least seconds by which playback stays behind, in case a message is late.
const LEAST_LAG: f64 = 0.05;

const MOST_POSES: usize = 32;

#[derive(Debug)]
pub(super) struct Playback {
    /// The received poses with their times, in order. The first is not after `time`.
    poses: VecDeque<(f64, Transform, Tilt)>,
    time: f64,
    /// The usual seconds between two poses, or 0 before the second.
    usual_gap: f64,
    /// The speed of playback, which catches up with the wanted lag or falls back to it.
    rate: f64,
    pub shown: Transform,
    pub shown_tilt: Tilt,
}

impl Playback {
    pub fn new(time: f64, pose: Transform, tilt: Tilt) -> Self {
        let poses = [(time, pose, tilt)].into();
        Self { poses, time, usual_gap: 0.0, rate: 1.0, shown: pose, shown_tilt: tilt }
    }

    /// Gives the newest pose its tilt. Later ones keep it until another comes.
    pub fn set_tilt(&mut self, tilt: Tilt) {
        let newest = self.poses.len() - 1;
        self.poses[newest].2 = tilt;
    }

    pub fn add(&mut self, time: f64, pose: Transform, send_settings: &SendSettings) {
        let (last_time, last, tilt) = self.poses[self.poses.len() - 1];
        if time <= last_time || last.position.distance(pose.position) > send_settings.snap_distance
        {
            *self = Self::new(time, pose, tilt);
            return;
        }
        let longest = f64::from(send_settings.intervals.into_iter().fold(0.1, f32::max));
        let gap = (time - last_time).min(longest);
        self.usual_gap =
            if self.usual_gap == 0.0 { gap } else { self.usual_gap + (gap - self.usual_gap) / 4.0 };
        // After a pause or an outage, the entity moves on from where it is shown.
        let is_behind = time - last_time > 2.0 * longest || time - self.time > 3.0 * longest;
        if is_behind || self.poses.len() == MOST_POSES {
            self.time = self.time.max(time - longest);
            self.poses.clear();
            self.poses.push_back((self.time, self.shown, self.shown_tilt));
        }
        self.skip_pause(gap, last.position.distance(pose.position));
        self.poses.push_back((time, pose, tilt));
        let wanted = self.usual_gap + self.usual_gap.max(LEAST_LAG);
        self.rate = (1.0 + ((time - self.time) / wanted - 1.0) / 2.0).clamp(0.75, 2.0);
    }

    /// Shortens the move to the first pose after a pause. That pose looks like one of a far entity,
    /// and would be played as slowly. The next pose, `gap` seconds and `metres` later, shows the
    /// real speed.
    fn skip_pause(&mut self, gap: f64, metres: f32) {
        let Some(&(end, to, _)) = self.poses.get(1) else { return };
        let needed = gap * f64::from((self.shown.position.distance(to.position) / metres).max(1.0));
        if end - self.time > 4.0 * needed.max(LEAST_LAG) {
            (self.time, self.usual_gap) = (end - needed, gap);
            self.poses[0] = (self.time, self.shown, self.shown_tilt);
        }
    }

    pub fn advance(&mut self, dt: f32) {
        self.time += f64::from(dt) * self.rate;
        while self.poses.get(1).is_some_and(|next| next.0 <= self.time) {
            self.poses.pop_front();
        }
        let (start, from, from_tilt) = self.poses[0];
        let Some(&(end, to, to_tilt)) = self.poses.get(1) else {
            (self.time, self.shown, self.shown_tilt) = (start, from, from_tilt);
            return;
        };
        let part = ((self.time - start) / (end - start)) as f32;
        self.shown_tilt =
            if from_tilt == to_tilt { to_tilt } else { from_tilt.lerp(to_tilt, part) };
        self.shown = Transform {
            position: from.position + (to.position - from.position) * part,
            forward: from.forward.lerp(to.forward, part).normalize_or(to.forward),
        };
    }
}
