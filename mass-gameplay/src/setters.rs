//! Builder methods for the structs of settings, which are `#[non_exhaustive]` so that they can grow.

/// Gives a struct one method for each listed field, with the field's name. The argument becomes
/// the field by `into`, and then by the function after `=>`, if there is one.
macro_rules! setters {
    ($name:ident $(<$generic:ident: $bound:path>)? { $($field:ident: $given:ty $(=> $wrap:path)?),* $(,)? }) => {
        impl $(<$generic: $bound>)? $name $(<$generic>)? {
            $(
                #[doc = concat!("Sets [`", stringify!($field), "`](#structfield.", stringify!($field), ").")]
                #[must_use]
                #[allow(clippy::useless_conversion, reason = "other fields need it")]
                pub fn $field(mut self, $field: $given) -> Self {
                    self.$field = $($wrap)?($field.into());
                    self
                }
            )*
        }
    };
}

pub(crate) use setters;

pub(crate) fn names(names: &[&str]) -> Vec<String> {
    names.iter().map(|&name| crate::source::normalized(name)).collect()
}
