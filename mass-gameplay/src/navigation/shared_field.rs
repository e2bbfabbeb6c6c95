//! One flow field that the agents of a class share, and its congestion costs.

use std::sync::Arc;

use glam::Vec2;
use serde::{Deserialize, Serialize, Serializer};

use super::class::Class;
use super::field::{Congestion, Field};
use super::grid::GridFlow;
use super::mesh::MeshFlow;
use super::pages::Node;
use super::planner::Ground;

/// The share of the old congestion costs that new ones keep, so that streams do not swing to and
/// fro.
const MEMORY: f32 = 0.85;
/// What one agent per square metre adds to the cost of a metre, and what it adds on top for each
/// metre per second that it is slower than [`FREE_SPEED`] in the field's direction.
const DENSITY_COST: f32 = 0.5;
const OBSTRUCTION_COST: f32 = 1.5;
const FREE_SPEED: f32 = 1.2;

/// The key of the class, the goal, and whether the field avoids jams.
pub(super) type FieldKey = (u64, Node, bool);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct SharedField {
    pub class: Class,
    pub goal: Node,
    pub avoid_jams: bool,
    /// Frames since anyone followed it.
    pub idle: u32,
    /// The sum of its followers over the frames since its congestion costs were set, and over those
    /// since it was last worked on.
    pub congestion_priority: u64,
    pub work_priority: u64,
    pub congestion: Arc<Congestion>,
    /// A snapshot leaves out a field that is complete, which is then `None` until it is made again.
    #[serde(serialize_with = "unless_complete")]
    pub field: Option<Arc<Field>>,
}

fn unless_complete<S: Serializer>(field: &Option<Arc<Field>>, to: S) -> Result<S::Ok, S::Error> {
    field.as_deref().filter(|it| !it.is_complete()).serialize(to)
}

/// An agent of the crowd: its position, its velocity, and on a mesh its node.
pub(super) type Walker = (Vec2, Vec2, Option<Node>);

impl SharedField {
    pub fn new(class: Class, goal: Node, avoid_jams: bool) -> Self {
        let (congestion, field) = (Arc::default(), Some(Arc::new(Field::new(goal))));
        Self {
            class,
            goal,
            avoid_jams,
            idle: 0,
            congestion_priority: 0,
            work_priority: 0,
            congestion,
            field,
        }
    }

    pub fn key(&self) -> FieldKey {
        (self.class.key(), self.goal, self.avoid_jams)
    }

    pub fn is_complete(&self) -> bool {
        self.field.as_ref().is_none_or(|it| it.is_complete())
    }

    /// Works on the field, or makes one that a snapshot has left out, and returns the steps taken.
    pub fn advance(&mut self, ground: &Ground, most_steps: u64) -> u64 {
        let (Class { filter, size, swims }, goal, congestion) =
            (&self.class, self.goal, &*self.congestion);
        let field = Arc::make_mut(self.field.get_or_insert_with(|| Arc::new(Field::new(goal))));
        match ground {
            Ground::Grid(grid) => field.advance(
                &GridFlow::new(grid.view(filter, *size, *swims), goal, congestion),
                most_steps,
            ),
            Ground::Mesh(mesh) => field.advance(
                &MeshFlow { view: mesh.view(filter, *size), goal, congestion },
                most_steps,
            ),
        }
    }

    /// Updates the congestion costs from the crowd, and starts the field again on those. People who walk
    /// the field's way cost little, and those who stand or come against it much.
    pub fn update_congestion(&mut self, ground: &Ground, crowd: impl Iterator<Item = Walker>) {
        let (Class { filter, size, swims }, Some(field)) = (&self.class, &mut self.field) else {
            return;
        };
        let congestion = Arc::make_mut(&mut self.congestion);
        congestion.fade(MEMORY);
        let mut add = |node, velocity: Vec2, heading, square_metres: f32| {
            let against = FREE_SPEED - velocity.dot(heading);
            let against = if against > 0.0 { against.min(10.0) } else { 0.0 };
            congestion.add(
                node,
                (1.0 - MEMORY) / square_metres.max(1.0)
                    * (DENSITY_COST + OBSTRUCTION_COST * against),
            );
        };
        match ground {
            Ground::Grid(grid) => {
                let view = grid.view(filter, *size, *swims);
                crowd.for_each(|(position, velocity, _)| {
                    if let Some((node, heading)) = view.heading_at(field, position) {
                        add(node, velocity, heading, grid.cell_size() * grid.cell_size());
                    }
                });
            }
            Ground::Mesh(mesh) => {
                let view = mesh.view(filter, *size);
                crowd.for_each(|(position, velocity, node)| {
                    if let Some(patch) = node.map(|node| view.patch_of(node))
                        && let Some((heading, square_metres)) =
                            view.heading_at(field, patch, position)
                    {
                        add(patch, velocity, heading, square_metres);
                    }
                });
            }
        }
        Arc::make_mut(field).restart(self.goal);
        self.congestion_priority = 0;
    }
}
