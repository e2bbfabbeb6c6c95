//! Keeps signals from the host until their frames are confirmed.

use std::any::Any;

use mass::{Entity, Error, Signal, SignalReader, World};

pub(super) trait Listener: Any {
    /// Takes the signals that have been sent, as those of the tick that has led to `frame`.
    fn collect(&mut self, world: &mut World, frame: u64) -> Result<(), Error>;

    /// Forgets what came after `frame`, to which the world has just been restored.
    fn roll_back(&mut self, world: &mut World, frame: u64) -> Result<(), Error>;
}

pub(super) struct HeldSignals<S> {
    reader: SignalReader<S>,
    signals: Vec<(u64, Option<Entity>, S)>,
}

impl<S: Signal + Clone> HeldSignals<S> {
    pub fn new(world: &mut World) -> Self {
        Self { reader: world.signal_reader(), signals: Vec::new() }
    }

    pub fn take(&mut self, confirmed: u64) -> Vec<(Option<Entity>, S)> {
        let end = self.signals.partition_point(|it| it.0 <= confirmed);
        self.signals.drain(..end).map(|it| (it.1, it.2)).collect()
    }
}

impl<S: Signal + Clone> Listener for HeldSignals<S> {
    fn collect(&mut self, world: &mut World, frame: u64) -> Result<(), Error> {
        let new = self.reader.read(world)?.iter();
        self.signals.extend(new.map(|(entity, signal)| (frame, entity, signal.clone())));
        Ok(())
    }

    fn roll_back(&mut self, world: &mut World, frame: u64) -> Result<(), Error> {
        self.signals.truncate(self.signals.partition_point(|it| it.0 <= frame));
        // A restore offers again what any processor had not read.
        self.reader.read(world).map(drop)
    }
}
