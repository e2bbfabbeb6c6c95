//! Printing erased values, and entities with all that they have.

use std::fmt::{self, Debug, Display};

use super::{Value, ValueMut, ValueRef};
use crate::EntityRef;

/// Stands for a field whose type has no `Debug`.
struct Opaque;

impl Debug for Opaque {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("..")
    }
}

/// Uses the type's own `Debug`, or else that of each field.
impl Debug for ValueRef<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(own) = self.own_debug() {
            return own.fmt(f);
        }
        let fields = self.info().fields().iter().enumerate();
        let fields: Vec<_> = fields
            .filter_map(|(at, field)| Some((field, self.field_at(at)?.1.unwrap_or(&Opaque))))
            .collect();
        let name = match self.variant() {
            Some(variant) => format!("{}::{variant}", self.info().name()),
            None => self.info().name(),
        };
        if fields.first().is_some_and(|(field, _)| field.name() == "0") {
            fields
                .iter()
                .fold(&mut f.debug_tuple(&name), |tuple, (_, value)| tuple.field(value))
                .finish()
        } else {
            fields
                .iter()
                .fold(&mut f.debug_struct(&name), |it, (field, value)| {
                    it.field(field.name(), value)
                })
                .finish()
        }
    }
}

impl Debug for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.as_ref().fmt(f)
    }
}

impl Debug for ValueMut<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.as_ref().fmt(f)
    }
}

/// The handle, then a line for each type.
impl Display for EntityRef<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "entity {}", self.id())?;
        self.composition().types().iter().try_for_each(|info| match self.value(info) {
            Some(value) => write!(f, "\n  {value:?}"),
            None => write!(f, "\n  {}", info.name()),
        })
    }
}

impl Debug for EntityRef<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut tuple = f.debug_tuple(&self.id().to_string());
        for info in self.composition().types() {
            match self.value(info) {
                Some(value) => tuple.field(&value),
                None => tuple.field(&format_args!("{}", info.name())),
            };
        }
        tuple.finish()
    }
}
