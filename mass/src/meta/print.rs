//! Printing erased values.

use std::fmt::{self, Debug};

use super::{FieldInfo, Value, ValueMut, ValueRef};

/// Stands for a field that is opaque, or whose type has no `Debug`.
struct Hidden;

impl Debug for Hidden {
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
        let shown = |(at, field): (usize, &'static FieldInfo)| -> Option<(_, &dyn Debug)> {
            if field.is_opaque() && field.variant() == self.variant() {
                return Some((field, &Hidden));
            }
            Some((field, self.field_at(at)?.1.unwrap_or(&Hidden)))
        };
        let fields: Vec<_> = fields.filter_map(shown).collect();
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
