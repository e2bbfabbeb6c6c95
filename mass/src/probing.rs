//! The parts of the macros' expansions that exist only with the `serde` feature.

/// The abilities of the type that a probe stands for.
#[cfg(feature = "serde")]
#[doc(hidden)]
#[macro_export]
macro_rules! __serialisers {
    ($probe:expr) => {{
        #[allow(unused_imports)]
        use $crate::__private::SerialisersFallback as _;
        let found = $probe.__copied($probe.__cloned($crate::__private::SerialisersOf::NOTHING));
        $probe.__encoded($probe.__shared($probe.__signal(found)))
    }};
}

/// Expands to one piece of an expansion, or without the feature to as little as fits in its place.
#[cfg(feature = "serde")]
#[doc(hidden)]
#[macro_export]
macro_rules! __saving {
    (element) => {
        // Inlined, it would have each crate that names the type compile its serde code again.
        #[inline(never)]
        fn __serialisers() -> $crate::__private::SerialisersOf<Self> {
            $crate::__serialisers!($crate::__private::Probe::<Self>::NEW)
        }
    };
    (replicated $maker:ident $this:ty) => {
        const __WIRE: ::core::option::Option<$crate::__private::Wire> =
            ::core::option::Option::Some($crate::__private::Wire::$maker::<$this>());
    };
    (known $name:ident) => {
        $crate::__private::inventory::submit! { $crate::__private::DeclaredType($crate::TypeInfo::of::<$name>()) }
    };
    (locals $($(#[$cfg:meta])* $ty:ty,)*) => {
        |_visit| { $($(#[$cfg])* _visit($crate::__serialisers!($crate::__private::Probe::<$ty>::NEW.__state()).erase());)* }
    };
    (params $($ty:ty,)*) => {
        fn locals(visit: &mut dyn ::core::ops::FnMut($crate::__private::Serialisers)) {
            $(visit($crate::__serialisers!($crate::__private::Probe::<$ty>::NEW.__state()).erase());)*
            $(<$ty as $crate::__private::Param>::locals(visit);)*
        }
    };
}

/// Expands to one piece of an expansion, or without the feature to as little as fits in its place.
#[cfg(not(feature = "serde"))]
#[doc(hidden)]
#[macro_export]
macro_rules! __saving {
    (locals $($rest:tt)*) => {
        ()
    };
    ($($rest:tt)*) => {};
}

/// Reports the abilities of the `Local`s among some parameters.
#[cfg(feature = "serde")]
pub type Locals = fn(&mut dyn FnMut(crate::meta::Serialisers));
#[cfg(not(feature = "serde"))]
pub type Locals = ();
