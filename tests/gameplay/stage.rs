//! An engine for the tests of representation, which panics at any call that a real one could not take.

use std::any::Any;
use std::cell::{RefCell, RefMut};
use std::collections::BTreeMap;
use std::rc::Rc;

use mass::BoxedError;
use mass::prelude::*;
use mass_gameplay::prelude::*;
use mass_gameplay::{
    ActorHost, ActorId, Actors, Instances, Pose, Representation, Shown, Velocity, Viewer, Viewers,
};

#[derive(Default)]
pub struct Puppet {
    pub model: String,
    pub visible: bool,
    pub entity: Option<Entity>,
    pub pose: Option<Pose>,
    pub transform: Transform,
    pub velocity: Velocity,
    pub detached: bool,
}

#[derive(Default)]
pub struct Scene {
    pub puppets: BTreeMap<ActorId, Puppet>,
    pub spawned: u32,
    /// No actor of this model is ready.
    pub loading: Option<&'static str>,
}

#[derive(Clone, Default)]
pub struct Stage(Rc<RefCell<Scene>>);

impl Stage {
    pub fn scene(&self) -> RefMut<'_, Scene> {
        self.0.borrow_mut()
    }

    pub fn puppet(&self, actor: ActorId) -> RefMut<'_, Puppet> {
        RefMut::map(self.scene(), |scene| scene.puppets.get_mut(&actor).unwrap())
    }

    /// The models of the actors that are shown.
    pub fn visible(&self) -> Vec<String> {
        self.scene().puppets.values().filter(|it| it.visible).map(|it| it.model.clone()).collect()
    }
}

impl ActorHost for Stage {
    fn spawn(&mut self, model: &str) -> Result<ActorId, BoxedError> {
        if model == "missing" {
            return Err("no such file".into());
        }
        let mut scene = self.scene();
        scene.spawned += 1;
        let actor = ActorId(scene.spawned);
        scene.puppets.insert(actor, Puppet { model: model.to_owned(), ..Puppet::default() });
        Ok(actor)
    }

    fn is_ready(&mut self, actor: ActorId) -> bool {
        let loading = self.scene().loading;
        Some(&*self.puppet(actor).model) != loading
    }

    fn pose(&mut self, actor: ActorId, pose: &Pose) {
        assert!(self.is_ready(actor));
        self.puppet(actor).pose = Some(*pose);
    }

    fn show(&mut self, actor: ActorId, entity: Entity) {
        assert!(self.is_ready(actor));
        let mut puppet = self.puppet(actor);
        assert!(!puppet.visible);
        (puppet.visible, puppet.entity) = (true, Some(entity));
    }

    fn hide(&mut self, actor: ActorId) {
        assert!(std::mem::take(&mut self.puppet(actor).visible));
    }

    fn destroy(&mut self, actor: ActorId) {
        assert!(!self.scene().puppets.remove(&actor).unwrap().visible);
    }

    fn read(&mut self, actor: ActorId, value: &mut dyn Any) {
        if let Some(transform) = value.downcast_mut() {
            *transform = self.puppet(actor).transform;
        } else if let Some(velocity) = value.downcast_mut() {
            *velocity = self.puppet(actor).velocity;
        }
    }

    fn write(&mut self, actor: ActorId, value: &dyn Any) {
        if let Some(&transform) = value.downcast_ref() {
            self.puppet(actor).transform = transform;
        } else if let Some(&velocity) = value.downcast_ref() {
            self.puppet(actor).velocity = velocity;
        }
    }

    fn detached(&mut self, actor: ActorId) {
        self.puppet(actor).detached = true;
    }
}

const PERSON: &str = "visual_lod.off_interval = 0
    [representation]
    high_detail = 'fine'
    low_detail = 'coarse'
    meshes = [{ name = 'body' }]";

/// The config `it` is a `person` with these changes. The viewer is at the origin.
pub fn builder(changes: &str) -> SimulationBuilder {
    let catalog = crate::cast::catalog().config_toml("person", PERSON);
    let catalog = catalog.config_toml("it", &format!("parent = 'person'\n{changes}"));
    let mut viewers = Viewers::default();
    viewers.set(0, Viewer::at(Vec3::ZERO)).unwrap();
    Simulation::builder().threads(2).subsystem(viewers).plugin(catalog.build().unwrap())
}

pub fn staged(changes: &str) -> (Simulation, Stage) {
    let stage = Stage::default();
    (builder(changes).subsystem(Actors::new(stage.clone())).build().unwrap(), stage)
}

pub fn spawn(sim: &mut Simulation, x: f32) -> Entity {
    Spawn::of("it").with(Transform::at(Vec3::X * x)).one(sim.world_mut()).unwrap()
}

pub fn shown(sim: &Simulation, entity: Entity) -> Shown {
    sim.world().get::<Representation>(entity).unwrap().shown()
}

pub fn actor(sim: &Simulation, entity: Entity) -> Option<ActorId> {
    sim.world().get::<Representation>(entity).unwrap().actor()
}

/// The entities in the buffer of the mesh `body`.
pub fn bodies(sim: &Simulation) -> &[Entity] {
    sim.world().subsystem::<Instances>().unwrap().of("body").entities()
}

/// Puts the entity there, runs a frame of 0.1 s, and says how it is shown.
pub fn go(sim: &mut Simulation, entity: Entity, x: f32) -> Shown {
    sim.world_mut().get_mut::<Transform>(entity).unwrap().position.x = x;
    sim.tick(0.1).unwrap();
    shown(sim, entity)
}
