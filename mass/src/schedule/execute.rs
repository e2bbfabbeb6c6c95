//! Running the phases: their segments, and the flushes between them.
#![allow(unsafe_code)]

use std::ops::Range;

use super::Schedule;
use crate::unwind::{FirstPanic, lock_mut};
use crate::workers::SpanRecorder;
use crate::{Error, Phase, World};

impl Schedule {
    pub fn start_up(&mut self, world: &mut World) {
        // Observers must reach a new world even if there is no processor.
        _ = self.attach(world);
        if world.storage.generation > 0 && world.time.frame() > 0 {
            // A world that was loaded in mid-run has been set up.
            self.started = self.startup.len();
        }
        while self.started < self.startup.len() {
            self.started += 1;
            let attached = self.attach(world);
            let node = lock_mut(&mut self.startup[self.started - 1]);
            if let Err(error) = attached.and_then(|()| node.runner.attach(world)) {
                world.report(error);
            } else if node.enabled && self.registry.members[node.member].may_run(world) {
                world.run_and_flush(&mut node.runner);
            }
        }
    }

    /// Faults go to the world. After a panic no processor has commands left.
    pub fn run_phase(&mut self, world: &mut World, phase: Phase) {
        self.cut();
        let Some(first) = self.segments[phase as usize].first() else { return };
        let mut pending = first.nodes.start..first.nodes.start;
        let mut panic = FirstPanic::default();
        panic.catch(|| {
            for at in 0..self.segments[phase as usize].len() {
                let segment = &self.segments[phase as usize][at];
                let end = segment.nodes.end;
                if segment.flush_first {
                    self.flush(world, &mut pending);
                }
                if let Err(error) = self.attach(world) {
                    world.report(error);
                    break;
                }
                pending.end = end;
                let segment = &mut self.segments[phase as usize][at];
                let nodes = (&mut self.nodes[segment.nodes.clone()], &self.registry);
                // SAFETY: `cut` has made the segment for these nodes, and they have just been attached.
                unsafe { segment.run(nodes, world, &self.workers, self.timed) };
            }
            self.flush(world, &mut pending);
        });
        if panic.happened() {
            self.nodes
                .iter_mut()
                .for_each(|node| panic.merge(lock_mut(node).runner.commands.discard()));
        }
        panic.resume();
    }

    /// Applies the commands of the `pending` nodes as one buffer.
    fn flush(&mut self, world: &mut World, pending: &mut Range<usize>) {
        self.faults.append(world.faults());
        let buffers =
            self.nodes[pending.clone()].iter_mut().map(|node| &mut lock_mut(node).runner.commands);
        let mut buffers = buffers.filter(|commands| commands.has_any());
        if let Some(first) = buffers.next() {
            let _span = self.recorder.as_ref().map(SpanRecorder::enter);
            first.append_all(&mut buffers, &self.workers.1);
            world.apply_buffer(first);
        }
        pending.start = pending.end;
        world.maintain();
        self.faults.append(world.faults());
    }

    /// Flushes the world, and returns every fault that has not been returned.
    pub fn conclude(&mut self, world: &mut World) -> Result<(), Error> {
        self.flush(world, &mut (0..0));
        self.faults.take()
    }
}
