//! The rules that a trait, a generator or a measure has for its own fields.

use std::any::Any;
use std::fmt::Display;

use glam::{Vec2, Vec3};

use crate::fault::{self, Faults};
use crate::source::Node;
use crate::{Draw, limits};

/// The names that a field may refer to.
#[derive(Default)]
pub(crate) struct Names {
    pub tags: Vec<String>,
    pub queries: Vec<String>,
    /// What the catalog's extensions have compiled, such as the state trees. No two have one type.
    pub compiled: Vec<Box<dyn Any + Send + Sync>>,
    /// The evaluators of the tree that is being checked.
    pub values: Vec<String>,
    /// Those of the tags that toggle.
    pub toggles: Vec<String>,
    #[cfg(feature = "replication")]
    pub types: Vec<&'static mass::TypeInfo>,
}

impl Names {
    pub fn compiled<T: Any>(&self) -> Option<&T> {
        self.compiled.iter().find_map(|it| it.downcast_ref())
    }
}

/// Reports faults in fields, each at the line that set it.
///
/// A field is named as in the file, with dots for what is nested: `"gait.speed"`, `"stops.0"`. The
/// name `""` stands for the whole value.
pub struct Checks<'a> {
    root: &'a Node,
    /// What messages call the root.
    label: &'a str,
    scope: Vec<String>,
    /// `None` outside a catalog, where the world judges names.
    names: Option<&'a Names>,
    points: f64,
    /// The tags that it has been asked about.
    pub(crate) tags: Vec<String>,
    pub(crate) faults: &'a mut Faults,
}

impl<'a> Checks<'a> {
    pub(crate) fn new(
        root: &'a Node,
        label: &'a str,
        names: Option<&'a Names>,
        faults: &'a mut Faults,
    ) -> Self {
        Self { root, label, scope: Vec::new(), names, points: 0.0, tags: Vec::new(), faults }
    }

    /// Reports a fault.
    pub fn fault(&mut self, field: &str, message: impl Display) -> &mut Self {
        let path = self.scope.iter().map(String::as_str).chain(field.split('.'));
        self.report(path.filter(|step| !step.is_empty()).map(str::to_owned).collect(), &message);
        self
    }

    fn report(&mut self, mut path: Vec<String>, message: &dyn Display) {
        let node = self.root.towards(&path);
        if !node.is_mended() {
            path.splice(..0, (!self.label.is_empty()).then(|| self.label.to_owned()));
            self.faults.push(&node.at, crate::source::about(&path, message));
        }
    }

    /// Reports a fault unless the rule holds.
    pub fn that(&mut self, holds: bool, field: &str, message: impl Display) -> &mut Self {
        if holds { self } else { self.fault(field, message) }
    }

    fn numbers(
        &mut self,
        field: &str,
        value: &dyn Quantity,
        holds: fn(f64) -> bool,
        rule: &str,
    ) -> &mut Self {
        match value.numbers().into_iter().find(|&it| !it.is_finite() || !holds(it)) {
            Some(it) if !it.is_finite() => self.fault(field, format!("must be finite, not {it}")),
            Some(it) => self.fault(field, format!("must be {rule}, not {}", it as f32)),
            None => self,
        }
    }

    /// The value must be finite. One that comes from a config always is.
    pub fn finite(&mut self, field: &str, value: impl Quantity) -> &mut Self {
        self.numbers(field, &value, |_| true, "")
    }

    /// The value must be finite, and zero or more.
    pub fn non_negative(&mut self, field: &str, value: impl Quantity) -> &mut Self {
        self.numbers(field, &value, |it| it >= 0.0, "zero or more")
    }

    /// The value must be finite, and more than zero.
    pub fn positive(&mut self, field: &str, value: impl Quantity) -> &mut Self {
        self.numbers(field, &value, |it| it > 0.0, "more than zero")
    }

    /// The draw must have an outcome, and each must be a number of seconds: finite, and zero or more.
    pub fn delay(&mut self, field: &str, seconds: &Draw<f32>) -> &mut Self {
        match seconds.check() {
            Ok(()) => self.non_negative(field, seconds),
            Err(message) => self.fault(field, message),
        }
    }

    /// The name must be one of the `known` names of a `what`. The fault offers the nearest.
    pub fn one_of(
        &mut self,
        field: &str,
        what: &str,
        name: &str,
        known: &[impl AsRef<str>],
    ) -> &mut Self {
        if self.faults.is_full() || known.iter().any(|it| it.as_ref() == name) {
            return self;
        }
        self.fault(field, fault::unknown(what, name, known))
    }

    /// The name must be that of a tag given to [`Catalog::tag`](crate::Catalog::tag).
    pub fn tag(&mut self, field: &str, name: &str) -> &mut Self {
        let Some(names) = self.names else { return self };
        self.tags.push(name.to_owned());
        if self.faults.is_full() || names.tags.iter().any(|it| it == name) {
            return self;
        }
        self.fault(
            field,
            fault::unregistered("registered tag", name, &names.tags, "`Catalog::tag`"),
        )
    }

    /// Notes names of one sort that this value gives a meaning to.
    pub(crate) fn offers(&mut self, what: &'static str, names: &[String]) -> &mut Self {
        self.faults.1.offered.extend(names.iter().map(|name| (what, name.clone())));
        self
    }

    /// Gives a warning unless something in the catalog [`offers`](Self::offers) the name.
    pub(crate) fn seeks(&mut self, field: &str, what: &'static str, name: &str) -> &mut Self {
        let path: Vec<_> = self.scope.iter().cloned().chain([field.to_owned()]).collect();
        self.faults.1.sought.insert((what, name.to_owned(), self.root.towards(&path).at.clone()));
        self
    }

    pub(crate) fn is_toggle(&self, tag: &str) -> bool {
        self.names.is_some_and(|names| names.toggles.iter().any(|it| it == tag))
    }

    /// The types that the catalog was given.
    #[cfg(feature = "replication")]
    pub(crate) fn registered(&self) -> &'a [&'static mass::TypeInfo] {
        self.names.map_or(&[], |names| &names.types)
    }

    /// The name must be that of one of the catalog's queries.
    pub fn query(&mut self, field: &str, name: &str) -> &mut Self {
        let Some(names) = self.names else { return self };
        self.one_of(field, "query", name, &names.queries)
    }

    /// The name must be that of an evaluator of the state tree that is being checked.
    pub fn evaluator(&mut self, field: &str, name: &str) -> &mut Self {
        let Some(names) = self.names else { return self };
        self.one_of(field, "evaluator", name, &names.values)
    }

    /// What an extension of the catalog has compiled.
    pub(crate) fn compiled<T: Any>(&self) -> Option<&'a T> {
        self.names?.compiled()
    }

    /// A generator will make about this many points, which count towards [`limits::POINTS`].
    pub fn points(&mut self, count: f64) -> &mut Self {
        let before = self.points;
        self.points += count;
        let (total, limit) = (self.points, limits::POINTS as f64);
        let message = format_args!(
            "brings the points to {total:.1e}, past the limit of {limit}; widen the spacing"
        );
        self.that(before > limit || total <= limit, "", message)
    }

    /// Runs the checks of a nested value, whose fields are then named from there.
    pub fn within(&mut self, field: impl Display, check: impl FnOnce(&mut Self)) -> &mut Self {
        self.scope.push(field.to_string());
        check(self);
        self.scope.pop();
        self
    }
}

mod sealed {
    pub trait Numbers {
        fn numbers(&self) -> Vec<f64>;
    }
}
use sealed::Numbers;

/// What [`Checks`] can judge: a number, a vector, or every outcome of a [`Draw`] of them.
pub trait Quantity: Numbers {}

impl<T: Numbers> Quantity for T {}

macro_rules! numbers {
    ($($($ty:ty),+ => $numbers:expr;)*) => {$($(
        impl Numbers for $ty {
            fn numbers(&self) -> Vec<f64> {
                let numbers: fn(Self) -> _ = $numbers;
                numbers(*self).map(|it| it as f64).to_vec()
            }
        }
    )+)*};
}

numbers! {
    f32, f64, u8, u16, u32, u64, usize, i8, i16, i32, i64, isize => |it| [it];
    Vec2, Vec3 => |it| it.to_array();
}

impl<T: Numbers> Numbers for &Draw<T> {
    fn numbers(&self) -> Vec<f64> {
        self.extremes().into_iter().flat_map(T::numbers).collect()
    }
}
