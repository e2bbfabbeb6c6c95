//! The built-in conditions and evaluators.

use std::ops::RangeInclusive;

use glam::Vec3;
use serde::Deserialize;

use crate::source::normalized;
use crate::{Checks, Condition, Evaluator, TemplateBuilder, Transform, TreeContext, TreeValue};

/// The condition `chance`: holds with this probability, drawn on each tick.
#[derive(Clone, Copy, Debug, Deserialize)]
pub struct Chance(pub f32);

impl Condition for Chance {
    const NAME: &str = "chance";
    type Data = ();
    type Params = ();
    const PARALLEL: bool = true;

    fn holds(&self, (): (), (): &(), tree: &mut TreeContext<'_>) -> bool {
        tree.random().chance(self.0)
    }

    fn check(&self, checks: &mut Checks<'_>) {
        let message = format_args!("must be from 0 to 1, not {}", self.0);
        checks.that((0.0..=1.0).contains(&self.0), "", message);
    }
}

/// The condition `value`: an evaluator has found something, and if there are bounds, a number
/// within them.
#[derive(Clone, Debug, Deserialize)]
pub struct ValueIn {
    of: String,
    min: Option<f32>,
    max: Option<f32>,
}

impl ValueIn {
    /// The evaluator of that name has found a number in the range, whose ends may be infinite.
    pub fn range(evaluator: &str, range: RangeInclusive<f32>) -> Self {
        Self { min: Some(*range.start()), max: Some(*range.end()), ..Self::anything(evaluator) }
    }

    /// It has found anything at all.
    pub fn anything(evaluator: &str) -> Self {
        Self { of: normalized(evaluator), min: None, max: None }
    }

    fn bounds(&self) -> RangeInclusive<f32> {
        self.min.unwrap_or(f32::NEG_INFINITY)..=self.max.unwrap_or(f32::INFINITY)
    }
}

impl Condition for ValueIn {
    const NAME: &str = "value";
    type Data = ();
    type Params = ();
    const PARALLEL: bool = true;

    fn holds(&self, (): (), (): &(), tree: &mut TreeContext<'_>) -> bool {
        match tree.value(&self.of) {
            TreeValue::Nothing => false,
            TreeValue::Number(number) => self.bounds().contains(&number),
            _ => self.min.or(self.max).is_none(),
        }
    }

    fn check(&self, checks: &mut Checks<'_>) {
        checks.evaluator("of", &self.of);
        checks.that(!self.bounds().is_empty(), "min", "must not be more than `max`");
    }
}

/// The evaluator `distance_from`: the metres from this point to the entity.
#[derive(Clone, Copy, Debug, Deserialize)]
pub struct DistanceFrom(pub Vec3);

impl Evaluator for DistanceFrom {
    const NAME: &str = "distance_from";
    type Data = &'static Transform;
    type Params = ();
    const PARALLEL: bool = true;

    fn evaluate(&self, transform: &Transform, (): &(), _: &mut TreeContext<'_>) -> TreeValue {
        TreeValue::Number(transform.position.distance(self.0))
    }

    fn check(&self, checks: &mut Checks<'_>) {
        checks.finite("", self.0);
    }

    fn build(&self, template: &mut TemplateBuilder<'_>) {
        template.ensure::<Transform>();
    }
}
