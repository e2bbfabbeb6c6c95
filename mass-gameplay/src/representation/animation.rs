//! Which clip an entity plays, and how far it has come. Actors and instances both show this one state.

use mass::prelude::*;
use serde::{Deserialize, Serialize};

use super::Animating;
use crate::lod::Timestamp;
use crate::setters::setters;
use crate::{Checks, EntityTrait, Error, Lod, Off, TemplateBuilder, TickGate, Velocity, VisualLod};

/// A loop goes on down to this fraction of its `from_speed`, so that it does not flicker there.
const HYSTERESIS: f32 = 0.9;
const MOST_CLIPS: usize = 256;

/// One clip of the trait `animation`.
#[derive(SharedKey, Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Clip {
    /// What [`AnimationTrait::find`] knows it by.
    pub name: String,
    /// In seconds.
    pub length: f32,
    /// The metres a second from which it loops. Without this it is only played on request.
    pub from_speed: Option<f32>,
    /// The metres a second that the loop was made for. With this it plays faster or slower to match.
    pub made_for_speed: Option<f32>,
}

setters!(Clip { from_speed: f32, made_for_speed: f32 });

impl Clip {
    /// One of `length` seconds, which is played on request.
    pub fn new(name: &str, length: f32) -> Self {
        Self { name: name.to_owned(), length, from_speed: None, made_for_speed: None }
    }

    fn check(&self, checks: &mut Checks<'_>, earlier: &[Self]) {
        checks.positive("length", self.length);
        checks.non_negative("from_speed", self.from_speed.unwrap_or(0.0));
        checks.positive("made_for_speed", self.made_for_speed.unwrap_or(1.0));
        let taken = earlier.iter().any(|it| it.name == self.name);
        checks.that(!taken, "name", format_args!("another clip is named `{}`", self.name));
        let same = |it: &Self| it.from_speed.is_some() && it.from_speed == self.from_speed;
        checks.that(!earlier.iter().any(same), "from_speed", "another clip loops from it");
    }
}

/// A clip's position in its [`AnimationTrait`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ClipId(u8);

impl ClipId {
    /// From 0, in the order of the config.
    pub fn index(self) -> usize {
        self.0.into()
    }
}

/// The trait `animation`, and the shared fragment that it adds.
#[derive(SharedFragment, Clone, Debug, PartialEq, Serialize, Deserialize)]
#[mass(const, key)]
#[non_exhaustive]
pub struct AnimationTrait {
    /// At most 256, of which one loops from speed 0.
    pub clips: Vec<Clip>,
}

impl AnimationTrait {
    /// With these clips.
    pub fn new(clips: impl Into<Vec<Clip>>) -> Self {
        Self { clips: clips.into() }
    }

    /// The clip of that name.
    ///
    /// # Errors
    /// If there is none. The error offers the nearest name.
    pub fn find(&self, name: &str) -> Result<ClipId, Error> {
        let found = self.numbered().find(|(_, clip)| clip.name == name).map(|(id, _)| id);
        found.ok_or_else(|| Error::unknown("clip", name, self.clips.iter().map(|it| &it.name)))
    }

    fn numbered(&self) -> impl Iterator<Item = (ClipId, &Clip)> {
        (0..=u8::MAX).map(ClipId).zip(&self.clips)
    }

    fn loop_for(&self, speed: f32, playing: Option<ClipId>) -> Option<(ClipId, &Clip)> {
        let reached = |(id, clip): &(ClipId, &Clip)| {
            let factor = if Some(*id) == playing { HYSTERESIS } else { 1.0 };
            clip.from_speed.is_some_and(|from| speed >= from * factor)
        };
        let from = |clip: &Clip| clip.from_speed.unwrap_or_default();
        self.numbered().filter(reached).max_by(|a, b| from(a.1).total_cmp(&from(b.1)))
    }
}

impl EntityTrait for AnimationTrait {
    const NAME: &str = "animation";

    fn build(&self, template: &mut TemplateBuilder<'_>) {
        let (checks, idle) = (template.check(), self.loop_for(0.0, None));
        checks.that(idle.is_some(), "clips", "needs a clip with `from_speed = 0`");
        let limit = format_args!("has {} clips, past the limit of {MOST_CLIPS}", self.clips.len());
        checks.that(self.clips.len() <= MOST_CLIPS, "clips", limit);
        checks.within("clips", |checks| {
            for (id, clip) in self.numbered() {
                checks.within(id.0, |checks| clip.check(checks, &self.clips[..id.index()]));
            }
        });
        // Each entity starts at a moment of its own, or a crowd would walk in step.
        let (clip, length) = idle.map_or((ClipId(0), 0.0), |(id, clip)| (id, clip.length));
        template.add(self.clone()).draw_with(move |random| Animation {
            clip,
            time: random.f32() * length,
            ..Animation::default()
        });
        template.processor::<start_animations>().processor::<animate>();
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
enum Playing {
    #[default]
    Loop,
    Requested,
    Once,
}

/// The clip that an entity plays, and how far it has come. That depends on who sees it, so it is cosmetic.
#[derive(Fragment, Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[mass(cosmetic_when = true)]
pub struct Animation {
    time: f32,
    last: Timestamp,
    clip: ClipId,
    playing: Playing,
}

impl Animation {
    /// The clip.
    pub fn clip(&self) -> ClipId {
        self.clip
    }

    /// The seconds into the clip.
    pub fn time(&self) -> f32 {
        self.time
    }

    /// Whether the clip was requested, and has not ended.
    pub fn is_one_off(&self) -> bool {
        self.playing != Playing::Loop
    }

    /// Plays a clip once from its start. Then the speed picks again.
    pub fn play(&mut self, clip: ClipId) {
        (self.clip, self.time, self.playing) = (clip, 0.0, Playing::Requested);
    }

    fn advance(&mut self, clips: &AnimationTrait, speed: f32, mut dt: f32) {
        // A clip of another config may not be in this one, and then ends at once.
        let length = clips.clips.get(self.clip.index()).map_or(0.0, |clip| clip.length);
        let mut looping = Some(self.clip);
        if self.is_one_off() {
            self.time += if self.playing == Playing::Once { dt } else { 0.0 };
            self.playing = Playing::Once;
            if self.time < length {
                return;
            }
            (dt, looping) = (self.time - length, None);
            (self.time, self.playing) = (0.0, Playing::Loop);
        }
        let Some((id, clip)) = clips.loop_for(speed, looping) else { return };
        if id != self.clip && length > 0.0 {
            // The new loop starts at the same fraction of the stride, so that the feet do not jump.
            self.time *= clip.length / length;
        }
        self.time += dt * clip.made_for_speed.map_or(1.0, |made_for| speed / made_for);
        if self.time >= clip.length {
            self.time %= clip.length;
        }
        self.clip = id;
    }
}

#[observer(manual, add = Animation)]
fn start_animations(animations: &mut [Animation], time: &Time) {
    animations.iter_mut().for_each(|animation| animation.last = Timestamp::now(time));
}

/// Visible entities advance in every frame, and the others only in frames in which they are
/// simulated.
#[processor(manual, parallel, phase = FrameEnd, group = Animating)]
fn animate(
    animations: &mut [Animation],
    velocities: Option<&[Velocity]>,
    (has_lod, off): (Has<Lod<VisualLod>>, Has<Off<VisualLod>>),
    gate: Option<&TickGate>,
    clips: &AnimationTrait,
    time: &Time,
) {
    let visible = has_lod.get() && !off.get();
    if !visible && gate.is_some_and(|gate| !gate.is_due()) {
        return;
    }
    let advance = Timestamp::advancer(time);
    for (at, animation) in animations.iter_mut().enumerate() {
        let speed = velocities.map(|it| it[at].0.length()).filter(|speed| speed.is_finite());
        let dt = advance(&mut animation.last);
        animation.advance(clips, speed.unwrap_or(0.0), dt);
    }
}
