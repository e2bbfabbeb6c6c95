//! The types of field that the debugger can read as numbers, and set from text.

use std::any::{Any, TypeId};

use mass::Entity;

/// Up to four numbers, and how many.
pub(super) type Numbers = ([f32; 4], usize);

pub(super) type Setter = Box<dyn FnOnce(&mut dyn Any)>;

trait Plain: Any + Sized {
    /// What [`parse`](Self::parse) reads back.
    fn input(&self) -> String;
    /// The error says what is expected.
    fn parse(text: &str) -> Result<Self, String>;
    fn numbers(&self) -> Numbers {
        ([0.0; 4], 0)
    }
}

macro_rules! scalars {
    ($($ty:ty)*: |$value:ident| $sound:expr, $expected:expr) => {$(
        impl Plain for $ty {
            fn input(&self) -> String {
                format!("{self:?}")
            }

            fn parse(text: &str) -> Result<Self, String> {
                text.trim().parse().ok().filter(|$value: &Self| $sound).ok_or_else(|| $expected)
            }

            fn numbers(&self) -> Numbers {
                ([*self as f32, 0.0, 0.0, 0.0], 1)
            }
        }
    )*};
}

scalars!(f32 f64: |value| value.is_finite(), "a finite number".to_owned());
scalars!(u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize: |_value| true,
    format!("a whole number from {} to {}", Self::MIN, Self::MAX));

impl Plain for bool {
    fn input(&self) -> String {
        self.to_string()
    }

    fn parse(text: &str) -> Result<Self, String> {
        text.trim().parse().map_err(|_| "true or false".to_owned())
    }

    fn numbers(&self) -> Numbers {
        u8::from(*self).numbers()
    }
}

impl Plain for String {
    fn input(&self) -> String {
        self.clone()
    }

    fn parse(text: &str) -> Result<Self, String> {
        Ok(text.to_owned())
    }
}

impl Plain for Entity {
    fn input(&self) -> String {
        self.to_string()
    }

    fn parse(text: &str) -> Result<Self, String> {
        text.trim().parse().map_err(|_| "a handle such as 12v1".to_owned())
    }
}

impl<T: Plain> Plain for Option<T> {
    fn input(&self) -> String {
        self.as_ref().map_or_else(|| "None".to_owned(), T::input)
    }

    fn parse(text: &str) -> Result<Self, String> {
        match text.trim() {
            "None" | "null" => Ok(None),
            _ => T::parse(text).map(Some).map_err(|expected| format!("None or {expected}")),
        }
    }
}

impl<T: Plain, const N: usize> Plain for [T; N] {
    fn input(&self) -> String {
        self.each_ref().map(T::input).join(", ")
    }

    fn parse(text: &str) -> Result<Self, String> {
        let parts = text.trim().trim_matches(['[', ']', '(', ')']).split(',').map(T::parse);
        let expected = format!("{N} values with commas between them");
        let parts: Vec<T> =
            parts.collect::<Result<_, _>>().map_err(|each| format!("{expected}, each {each}"))?;
        parts.try_into().map_err(|_| expected)
    }

    fn numbers(&self) -> Numbers {
        (std::array::from_fn(|at| self.get(at).map_or(0.0, |it| it.numbers().0[0])), N)
    }
}

macro_rules! vectors {
    ($($ty:ident)*) => {$(
        impl Plain for glam::$ty {
            fn input(&self) -> String {
                self.to_array().input()
            }

            fn parse(text: &str) -> Result<Self, String> {
                Plain::parse(text).map(Self::from_array)
            }

            fn numbers(&self) -> Numbers {
                self.to_array().numbers()
            }
        }
    )*};
}

vectors!(Vec2 Vec3 Vec3A Vec4 Quat DVec2 DVec3 IVec2 IVec3 UVec2 UVec3);

/// The operations of one such type. Each is given values of that type only.
pub(super) struct Leaf {
    id: TypeId,
    pub input: fn(&dyn Any) -> String,
    pub numbers: fn(&dyn Any) -> Numbers,
    /// Touches nothing until the setter is called.
    pub parse: fn(&str) -> Result<Setter, String>,
}

impl Leaf {
    const fn new<T: Plain>() -> Self {
        Self {
            id: TypeId::of::<T>(),
            input: |value| value.downcast_ref().map(T::input).unwrap_or_default(),
            numbers: |value| value.downcast_ref().map(T::numbers).unwrap_or_default(),
            parse: |text| {
                let new = T::parse(text)?;
                Ok(Box::new(|field| {
                    if let Some(field) = field.downcast_mut() {
                        *field = new;
                    }
                }))
            },
        }
    }

    pub fn of(value: &dyn Any) -> Option<&'static Self> {
        use glam::{DVec2, DVec3, IVec2, IVec3, Quat, UVec2, UVec3, Vec2, Vec3, Vec3A, Vec4};
        macro_rules! leaves {
            ($($ty:ty),*) => { [$(Leaf::new::<$ty>()),*] };
        }
        static LEAVES: &[Leaf] = &leaves![
            f32,
            f64,
            u8,
            u16,
            u32,
            u64,
            u128,
            usize,
            i8,
            i16,
            i32,
            i64,
            i128,
            isize,
            bool,
            String,
            Entity,
            Vec2,
            Vec3,
            Vec3A,
            Vec4,
            Quat,
            DVec2,
            DVec3,
            IVec2,
            IVec3,
            UVec2,
            UVec3,
            [f32; 2],
            [f32; 3],
            [f32; 4],
            [f64; 2],
            [f64; 3],
            [i32; 2],
            [i32; 3],
            [u8; 3],
            [u8; 4],
            Option<f32>,
            Option<f64>,
            Option<u32>,
            Option<i32>,
            Option<usize>,
            Option<Entity>,
            Option<Vec2>,
            Option<Vec3>
        ];
        let id = value.type_id();
        LEAVES.iter().find(|leaf| leaf.id == id)
    }
}
