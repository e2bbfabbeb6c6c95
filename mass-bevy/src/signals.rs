//! Signals of Mass as messages of Bevy.

use bevy::prelude::*;
use mass::{Signal, SignalReader, Simulation};

use crate::prelude::MassEntity;
use crate::{Mass, MassSystems, simulation};

/// The message for one signal of a type that was given to [`AddSignal::add_signal`].
#[derive(Message, Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Signalled<S: Signal> {
    /// Whom it was sent to; `None` if it was announced.
    pub entity: Option<MassEntity>,
    /// The signal.
    pub signal: S,
}

mod sealed {
    pub trait Sealed {}

    impl Sealed for bevy::app::App {}
}

/// Adds [`add_signal`](Self::add_signal) to Bevy's `App`.
pub trait AddSignal: sealed::Sealed {
    /// Writes every signal of that type as a [`Signalled`] message, after the frame that it was sent in.
    /// With a session of lockstep, that is once the frame is confirmed.
    ///
    /// # Panics
    /// If [`MassPlugin`](crate::MassPlugin) was not added first.
    fn add_signal<S: Signal + Clone>(&mut self) -> &mut Self;
}

#[derive(Resource)]
struct Reader<S: Signal>(SignalReader<S>);

impl AddSignal for App {
    fn add_signal<S: Signal + Clone>(&mut self) -> &mut Self {
        if self.world().contains_resource::<Reader<S>>() {
            return self;
        }
        let simulation = self.world_mut().get_non_send_mut::<Simulation>();
        let reader = simulation
            .expect("add `MassPlugin` before any signal")
            .world_mut()
            .signal_reader::<S>();
        self.insert_resource(Reader(reader)).add_message::<Signalled<S>>().add_systems(
            FixedUpdate,
            // A session keeps a type's signals from the first time that it is asked for them.
            (forward::<S>.before(simulation::tick), forward::<S>.after(simulation::tick))
                .in_set(MassSystems::Tick),
        )
    }
}

fn forward<S: Signal + Clone>(
    mut mass: Mass,
    mut reader: ResMut<Reader<S>>,
    mut messages: MessageWriter<Signalled<S>>,
    #[cfg(feature = "rollback")] session: Option<NonSendMut<mass_gameplay::Session>>,
) -> Result {
    let signals = reader.0.read(&mut mass)?;
    #[cfg(feature = "rollback")]
    if let Some(mut session) = session {
        let confirmed = session.signals(mass.simulation())?;
        messages.write_batch(
            confirmed.into_iter().map(|(entity, signal)| Signalled { entity, signal }),
        );
        return Ok(());
    }
    messages.write_batch(
        signals.iter().map(|(entity, signal)| Signalled { entity, signal: signal.clone() }),
    );
    Ok(())
}
