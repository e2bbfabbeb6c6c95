//! Runs a simulation forwards and back. A frame's number here is how many ticks have led to it.

use std::collections::BTreeMap;
use std::ops::Range;

use mass::{Checkpoint, Error, Simulation};

use super::comparison::Checksums;
use super::inputs::{InputType, Packed};
use super::signals::Listener;
use super::{Recording, SessionError};
use crate::Viewers;

/// The checked frames whose checksums are kept, for a spectator that lags.
const KEPT_CHECKS: usize = 64;

/// A rollback takes a checkpoint of only one in this many of the frames that it runs again, since
/// each costs about a third of a frame. The others can be reached from there.
const SPARSE: u64 = 4;

pub(super) struct Timeline {
    pub input: InputType,
    pub frame: u64,
    /// The simulation's own count of frames at the start.
    pub first_frame: u64,
    /// The frame at which the game ends.
    pub last: u64,
    pub rollbacks: u64,
    pub listeners: Vec<Box<dyn Listener>>,
    /// The confirmed frames.
    pub recording: Recording,
    /// The inputs that each frame was run with, from the oldest checkpoint on.
    inputs: BTreeMap<u64, Vec<Packed>>,
    checkpoints: BTreeMap<u64, Checkpoint>,
    rolls_back: bool,
    /// The frames that the last rollback runs again, and that need not all have a checkpoint.
    sparse: Range<u64>,
    /// `None` where there is no peer to compare with.
    check_every: Option<u64>,
    pub checks: BTreeMap<u64, Checksums>,
}

impl Timeline {
    pub fn new(
        sim: &mut Simulation,
        (input, players, dt): (InputType, usize, f32),
        last: u64,
        check_every: Option<u64>,
        rolls_back: bool,
    ) -> Result<Self, SessionError> {
        (input.put)(sim.world_mut(), &vec![Packed::default(); players]);
        let checkpoint = sim.checkpoint()?;
        let start = checkpoint.digests()?;
        Ok(Self {
            recording: Recording::new(players, dt, input.layout.clone(), start.clone()),
            input,
            frame: 0,
            first_frame: sim.world().time().frame(),
            last,
            rollbacks: 0,
            listeners: Vec::new(),
            inputs: BTreeMap::new(),
            checkpoints: rolls_back.then_some((0, checkpoint)).into_iter().collect(),
            rolls_back,
            sparse: 0..0,
            check_every,
            checks: [(0, start)].into(),
        })
    }

    pub fn confirmed(&self) -> u64 {
        self.recording.frames()
    }

    fn is_checked(&self, frame: u64) -> bool {
        self.check_every.is_some_and(|it| frame.is_multiple_of(it) || frame == self.last)
    }

    /// Runs one frame, unless the game has ended. After an error the frame has run all the same.
    pub fn tick(&mut self, sim: &mut Simulation, inputs: Vec<Packed>) -> Result<(), Error> {
        if self.frame == self.last {
            return Ok(());
        }
        (self.input.put)(sim.world_mut(), &inputs);
        let mut outcome = sim.tick(self.recording.dt());
        self.inputs.insert(self.frame, inputs);
        self.frame += 1;
        for listener in &mut self.listeners {
            outcome = outcome.and(listener.collect(sim.world_mut(), self.frame));
        }
        let frame = self.frame;
        let is_kept =
            !self.sparse.contains(&frame) || frame.is_multiple_of(SPARSE) || self.is_checked(frame);
        if self.rolls_back && is_kept {
            self.checkpoints.insert(frame, sim.checkpoint()?);
        }
        outcome
    }

    /// Puts the simulation at an earlier frame, and returns whether it still could.
    fn go_to(&self, sim: &mut Simulation, frame: u64) -> Result<bool, Error> {
        let Some((&start, checkpoint)) = self.checkpoints.range(..=frame).next_back() else {
            return Ok(false);
        };
        let viewers = sim.world().subsystem::<Viewers>().cloned();
        sim.restore(checkpoint)?;
        if let Some((restored, latest)) = sim.world_mut().subsystem_mut::<Viewers>().zip(viewers) {
            restored.take_cameras_of(&latest);
        }
        for (_, inputs) in self.inputs.range(start..frame) {
            (self.input.put)(sim.world_mut(), inputs);
            // The host has had this frame's error already.
            _ = sim.tick(self.recording.dt());
        }
        Ok(true)
    }

    pub fn roll_back(&mut self, sim: &mut Simulation, frame: u64) -> Result<(), Error> {
        if frame >= self.frame {
            return Ok(());
        }
        let has_gone = self.go_to(sim, frame)?;
        assert!(has_gone, "a checkpoint is kept at or before the confirmed frame");
        sim.world().threads().for_each(self.checkpoints.split_off(&(frame + 1)), drop);
        // The next wrong guess is most often that of the next frame.
        self.sparse = frame + 2..self.frame + 1;
        (self.frame, self.rollbacks) = (frame, self.rollbacks + 1);
        self.listeners.iter_mut().try_for_each(|it| it.roll_back(sim.world_mut(), frame))
    }

    /// Takes the frames up to that one as final.
    pub fn confirm(&mut self, sim: &mut Simulation, frame: u64) -> Result<(), Error> {
        while self.confirmed() < frame.min(self.frame) {
            self.recording.add(&self.inputs[&self.confirmed()]);
            let frame = self.confirmed();
            if self.is_checked(frame) {
                let checksums = self.checksums(sim, frame)?;
                self.checks.extend(checksums.map(|it| (frame, it)));
            }
        }
        while self.checks.len() > KEPT_CHECKS {
            self.checks.pop_first();
        }
        Ok(())
    }

    /// What `read` finds in a confirmed frame, if that can still be had.
    pub fn look_at<T>(
        &mut self,
        sim: &mut Simulation,
        frame: u64,
        read: fn(&Checkpoint) -> Result<T, Error>,
    ) -> Result<Option<T>, Error> {
        let now = match self.checkpoints.get(&frame) {
            _ if frame > self.confirmed() => return Ok(None),
            Some(checkpoint) => return read(checkpoint).map(Some),
            None => sim.checkpoint()?,
        };
        if frame == self.frame {
            return read(&now).map(Some);
        }
        if !self.go_to(sim, frame)? {
            return Ok(None);
        }
        let found = sim.checkpoint().and_then(|it| read(&it));
        sim.restore(&now)?;
        self.listeners.iter_mut().try_for_each(|it| it.roll_back(sim.world_mut(), self.frame))?;
        found.map(Some)
    }

    pub fn checksums(
        &mut self,
        sim: &mut Simulation,
        frame: u64,
    ) -> Result<Option<Checksums>, Error> {
        match self.checks.get(&frame) {
            Some(known) => Ok(Some(known.clone())),
            None => self.look_at(sim, frame, Checkpoint::digests),
        }
    }

    /// Drops what only the frames before that one need, as far as they are confirmed.
    pub fn forget_before(&mut self, frame: u64) {
        let first = frame.min(self.confirmed());
        let first = self.checkpoints.range(..=first).next_back().map_or(first, |it| *it.0);
        self.checkpoints.retain(|&frame, _| frame >= first);
        self.inputs.retain(|&frame, _| frame >= first);
    }
}
