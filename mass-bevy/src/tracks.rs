//! The last two frames of every shown entity, and the clip that is fading out. Actors and instances are both drawn
//! from these, so a switch between the two shows no jump.
//!
//! They are kept here and not in a fragment, which would change the chunks, and with them the order of the simulation.

use bevy::prelude::*;
use mass_gameplay::{
    Animation, AnimationTrait, Off, Representation, RepresentationTrait, Shown, VisualLod,
};

use crate::Mass;
use crate::prelude::{MassEntity, MassHas, MassTransform, MassVec2, MassVec3};

/// An entity that moves more metres than this in a frame has been put there, and is not drawn on the way.
const LONGEST_STEP: f32 = 5.0;

/// A clip on its way from the earlier frame to the later one. Times are fractions of its length.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Playing {
    /// A position in [`Tracks::clips`] plus one, or zero without animation.
    pub clip: u16,
    /// Whether it is played once, and so must not start again while it fades.
    is_one_off: bool,
    pub phase: f32,
    pub advance: f32,
}

impl Playing {
    fn phase_at(self, between: f32) -> f32 {
        let phase = self.phase - self.advance * (1.0 - between);
        if phase < 0.0 { phase + 1.0 } else { phase }
    }

    fn carried_on(self) -> Self {
        let phase = self.phase + self.advance;
        match (phase < 1.0, self.is_one_off) {
            (true, _) => Self { phase, ..self },
            (false, true) => Self { phase: 1.0, advance: 1.0 - self.phase, ..self },
            (false, false) => Self { phase: phase - 1.0, ..self },
        }
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Track {
    entity: Option<MassEntity>,
    frame: u32,
    now: MassTransform,
    /// From the later position to the earlier one, and the cosine and sine of the turn back.
    pub back: MassVec3,
    pub turn: MassVec2,
    pub playing: Playing,
    pub fading: Playing,
    /// The weight of `fading` at the earlier frame.
    pub weight: f32,
}

impl Track {
    /// `between` goes from 0 at the earlier frame to 1 at the later one. The shader does the same.
    pub fn transform_at(&self, between: f32) -> MassTransform {
        let turn = self.turn.lerp(MassVec2::X, between).normalize_or(MassVec2::X);
        MassTransform {
            position: self.now.position + self.back * (1.0 - between),
            forward: self.now.forward.rotate(turn),
        }
    }

    /// The number, phase and weight of both clips.
    pub fn clips_at(&self, between: f32, fade: f32) -> [(u16, f32, f32); 2] {
        let weight = (self.weight - fade * between).max(0.0);
        [(self.playing, 1.0 - weight), (self.fading, weight)]
            .map(|(it, weight)| (it.clip, it.phase_at(between), weight))
    }

    fn go_on(&mut self, now: MassTransform, mut playing: Playing, fade: f32) {
        let back = self.now.position - now.position;
        self.back =
            if back.length_squared() < LONGEST_STEP * LONGEST_STEP { back } else { MassVec3::ZERO };
        self.turn = MassVec2::new(
            now.forward.dot(self.now.forward),
            now.forward.perp_dot(self.now.forward),
        );
        let advance = playing.phase - self.playing.phase;
        let advance = if advance < 0.0 { advance + 1.0 } else { advance };
        if playing.clip == self.playing.clip && advance < 0.5 {
            playing.advance = advance;
            self.weight = (self.weight - fade).max(0.0);
        } else if playing.clip == self.fading.clip && self.weight > fade {
            // It has turned back in the middle of a fade.
            (self.fading, self.weight) = (self.playing, 1.0 - (self.weight - fade));
        } else {
            (self.fading, self.weight) = (self.playing, 1.0);
        }
        (self.now, self.playing, self.fading) = (now, playing, self.fading.carried_on());
    }
}

#[derive(Resource, Debug, Default)]
pub(crate) struct Tracks {
    /// By the index of the entity.
    all: Vec<Track>,
    /// The names of the clips of all configs so far.
    pub clips: Vec<String>,
    /// Counts the frames that were followed.
    pub frame: u32,
    blend_time: f32,
    /// How much weight a fading clip loses in a frame.
    pub fade: f32,
}

impl Tracks {
    pub fn new(blend_time: f32) -> Self {
        Self { blend_time, ..Self::default() }
    }

    /// `None` unless the entity is shown.
    #[inline]
    pub fn of(&self, entity: MassEntity) -> Option<&Track> {
        self.all
            .get(entity.index() as usize)
            .filter(|it| it.entity == Some(entity) && it.frame == self.frame)
    }

    fn number(&mut self, clip: &str) -> u16 {
        let known = self.clips.iter().position(|it| it == clip).unwrap_or_else(|| {
            self.clips.push(clip.to_owned());
            self.clips.len() - 1
        });
        u16::try_from(known + 1).unwrap_or(0)
    }

    #[inline]
    fn note(&mut self, entity: MassEntity, now: MassTransform, playing: Playing) {
        let index = entity.index() as usize;
        if index >= self.all.len() {
            self.all.resize(index + 1, Track::default());
        }
        let track = &mut self.all[index];
        if track.entity == Some(entity) && track.frame == self.frame.wrapping_sub(1) {
            track.go_on(now, playing, self.fade);
        } else {
            *track =
                Track { entity: Some(entity), now, playing, turn: MassVec2::X, ..Track::default() };
        }
        track.frame = self.frame;
    }
}

type Chunk<'a> = (
    (&'a RepresentationTrait, MassHas<Off<VisualLod>>),
    (&'a [MassEntity], &'a [Representation], &'a [MassTransform]),
    (Option<&'a [Animation]>, Option<&'a AnimationTrait>),
);

pub(crate) fn follow(
    mass: Mass,
    mut tracks: ResMut<Tracks>,
    time: Res<Time<Fixed>>,
    mut clips: Local<Vec<(u16, f32)>>,
) {
    let tracks = &mut *tracks;
    tracks.frame = tracks.frame.wrapping_add(1);
    tracks.fade = (time.delta_secs() / tracks.blend_time.max(0.0)).min(1.0);
    let (chunks, mut numbered) = (mass.query::<Chunk>(), None);
    for ((looks, off), (entities, shown, transforms), (animations, settings)) in &chunks {
        // The bulk of a large world is Off.
        if off.get() && looks.levels[3] == Shown::Nothing {
            continue;
        }
        if numbered.replace(settings.map(std::ptr::from_ref))
            != Some(settings.map(std::ptr::from_ref))
        {
            clips.clear();
            clips.extend(
                settings
                    .iter()
                    .flat_map(|it| &it.clips)
                    .map(|it| (tracks.number(&it.name), it.length.recip())),
            );
        }
        for row in (0..entities.len()).filter(|&row| shown[row].shown() != Shown::Nothing) {
            let playing = animations.and_then(|all| {
                let &(clip, rate) = clips.get(all[row].clip().index())?;
                Some(Playing {
                    clip,
                    is_one_off: all[row].is_one_off(),
                    phase: (all[row].time() * rate).min(1.0),
                    advance: 0.0,
                })
            });
            tracks.note(entities[row], transforms[row], playing.unwrap_or_default());
        }
    }
}
