//! The signals that entities were sent of late.

use std::collections::VecDeque;

use mass::{Entity, TypeInfo, World};

use crate::view::printed;

const MAX_KEPT: usize = 65_536;
/// Past this many in a frame, only those of followed entities are kept with their values.
const MAX_PRINTED_A_FRAME: usize = 64;

struct Sent {
    frame: u64,
    entity: Entity,
    info: &'static TypeInfo,
    text: Option<Box<str>>,
}

#[derive(Default)]
pub(crate) struct Signals(VecDeque<Sent>);

impl Signals {
    pub(super) fn collect(&mut self, world: &mut World, followed: impl Fn(Entity) -> bool) {
        let (frame, mut count) = (world.time().frame(), 0);

        world.visit_last_signals(|entity, info, value| {
            count += 1;
            let prints = count <= MAX_PRINTED_A_FRAME || followed(entity);
            if self.0.len() == MAX_KEPT {
                self.0.pop_front();
            }
            let text = prints.then(|| printed(value).into());
            self.0.push_back(Sent { frame, entity, info, text });
        });
    }

    pub(super) fn forget_after(&mut self, frame: u64) {
        while self.0.pop_back_if(|sent| sent.frame > frame).is_some() {}
    }

    /// The frame and the text of each since the frame `since`, the newest first.
    pub fn sent_to(&self, entity: Entity, since: u64) -> impl Iterator<Item = (u64, String)> {
        let recent = self.0.iter().rev().take_while(move |sent| sent.frame >= since);
        recent.filter(move |sent| sent.entity == entity).map(|sent| {
            (sent.frame, sent.text.as_deref().map_or_else(|| sent.info.name(), str::to_owned))
        })
    }
}
