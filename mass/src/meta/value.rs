//! Values whose type is erased, in four forms: owned, counted, borrowed, and borrowed mutably.
//!
//! Only the kinds that an entity can have get in here, and signals to be printed. All of those are
//! `Send + Sync`.
#![allow(unsafe_code)]

use std::alloc::Layout;
use std::any::{Any, TypeId};
use std::fmt;
use std::marker::PhantomData;
use std::mem::{ManuallyDrop, MaybeUninit};
use std::ops::Deref;
use std::sync::Arc;

use super::{Element, Moved, Signal, Source, TypeInfo, kind};
use crate::Error;
use crate::memory::Block;

/// An owned value of any type that an entity can have.
///
/// ```
/// use mass::{Fragment, Value};
///
/// #[derive(Fragment)]
/// struct Speed { limit: f32 }
///
/// let mut value = Value::new(Speed { limit: 1.0 });
/// *value.as_mut().field_mut::<f32>("limit").unwrap() = 2.0;
/// assert_eq!(format!("{value:?}"), "Speed { limit: 2.0 }");
/// assert_eq!(value.downcast::<Speed>().unwrap().limit, 2.0);
/// ```
pub struct Value {
    info: &'static TypeInfo,
    block: Block,
}

/// A [`Value`] that is shared by reference counting. It derefs to the value.
#[derive(Clone, Debug)]
pub struct ArcValue(Arc<Value>);

/// A borrowed value of any type that an entity can have.
#[derive(Clone, Copy)]
pub struct ValueRef<'a> {
    info: &'static TypeInfo,
    data: *const u8,
    life: PhantomData<&'a ()>,
}

/// A mutably borrowed value of any type that an entity can have.
pub struct ValueMut<'a> {
    info: &'static TypeInfo,
    data: *mut u8,
    life: PhantomData<&'a mut ()>,
}

// SAFETY: the value is `Sync`, as every kind that gets in here is.
unsafe impl Send for ValueRef<'_> {}
// SAFETY: likewise.
unsafe impl Sync for ValueRef<'_> {}
// SAFETY: the value is `Send`, as every kind that gets in here is.
unsafe impl Send for ValueMut<'_> {}
// SAFETY: the value is `Sync`, and a shared borrow only reads it.
unsafe impl Sync for ValueMut<'_> {}

impl Value {
    /// Erases the type of a value.
    pub fn new<T: Element<Kind: kind::OnEntity>>(value: T) -> Self {
        let (info, block) = (TypeInfo::of::<T>(), Block::new(Layout::new::<T>()));
        // SAFETY: the block has the layout of `T`.
        unsafe { block.start().cast::<T>().write(value) };
        Self { info, block }
    }

    /// The source's type is one that an entity can have.
    fn from_source(source: Source<'_>) -> Self {
        let (info, block) = (source.info(), Block::new(source.info().layout));
        // SAFETY: the block has the layout of the source's type.
        unsafe { source.write(block.start(), 1) };
        Self { info, block }
    }

    /// Takes over one value.
    pub(crate) fn from_moved(value: Moved<'_>) -> Self {
        let (info, block) = (value.info(), Block::new(value.info().layout));
        assert!(value.len() == 1);
        // SAFETY: the block is new, and has the layout of the value's type.
        unsafe { block.start().copy_from_nonoverlapping(value.into_raw(), info.size()) };
        Self { info, block }
    }

    /// The default value of a type.
    ///
    /// # Errors
    /// If the type has no `Default`, or no entity can have it.
    pub fn default_of(info: &'static TypeInfo) -> Result<Self, Error> {
        info.check_on_entity()?;
        info.check_default().map(|()| Self::from_source(Source::Default(info)))
    }

    /// The value's type.
    pub fn info(&self) -> &'static TypeInfo {
        self.info
    }

    /// Borrows the value.
    pub fn as_ref(&self) -> ValueRef<'_> {
        ValueRef { info: self.info, data: self.block.start(), life: PhantomData }
    }

    /// Borrows the value mutably.
    pub fn as_mut(&mut self) -> ValueMut<'_> {
        ValueMut { info: self.info, data: self.block.start(), life: PhantomData }
    }

    /// The value, if it is a `T`.
    ///
    /// # Errors
    /// Gives the value back if it is of another type.
    pub fn downcast<T: Any>(self) -> Result<T, Self> {
        if self.info.id != TypeId::of::<T>() {
            return Err(self);
        }
        // SAFETY: the ids match, so it is a `T`, and its block is freed without dropping it.
        Ok(unsafe { self.into_block().start().cast::<T>().read() })
    }

    /// The value's memory, which no longer drops it.
    fn into_block(self) -> Block {
        std::mem::take(&mut ManuallyDrop::new(self).block)
    }

    /// Frees the memory of a value that has been moved out.
    pub(crate) fn forget(self) {
        drop(self.into_block());
    }
}

impl Drop for Value {
    fn drop(&mut self) {
        if let Some(drop) = self.info.drop {
            // SAFETY: the block holds a value of this type.
            unsafe { drop(self.block.start()) }
        }
    }
}

impl From<Value> for ArcValue {
    fn from(value: Value) -> Self {
        Self(Arc::new(value))
    }
}

impl ArcValue {
    /// Borrows the value mutably, if this is its only holder.
    pub fn get_mut(&mut self) -> Option<ValueMut<'_>> {
        Arc::get_mut(&mut self.0).map(Value::as_mut)
    }

    /// The value, if this is its only holder.
    ///
    /// # Errors
    /// Gives itself back if there are others.
    pub fn try_unwrap(self) -> Result<Value, Self> {
        Arc::try_unwrap(self.0).map_err(Self)
    }
}

impl Deref for ArcValue {
    type Target = Value;

    fn deref(&self) -> &Value {
        &self.0
    }
}

impl<'a> ValueRef<'a> {
    /// Erases the type of a reference.
    pub fn new<T: Element<Kind: kind::OnEntity>>(value: &'a T) -> Self {
        Self {
            info: TypeInfo::of::<T>(),
            data: std::ptr::from_ref(value).cast(),
            life: PhantomData,
        }
    }

    /// A signal, only to print it.
    pub(crate) fn of_signal<S: Signal>(signal: &'a S) -> impl fmt::Debug + use<'a, S> {
        let data = std::ptr::from_ref(signal).cast();
        Self { info: TypeInfo::of::<S>(), data, life: PhantomData }
    }

    /// # Safety
    /// An entity can have the type, and `data` is a value of it that is borrowed for `'a`.
    #[inline(always)]
    pub(crate) unsafe fn from_raw(info: &'static TypeInfo, data: *const u8) -> Self {
        Self { info, data, life: PhantomData }
    }

    pub(crate) fn data(self) -> *const u8 {
        self.data
    }

    /// The value's type.
    pub fn info(self) -> &'static TypeInfo {
        self.info
    }

    #[cfg(feature = "serde")]
    pub(super) fn as_slice(self) -> super::AnySlice<'a> {
        // SAFETY: it is one value of this type, borrowed for `'a`.
        unsafe { super::AnySlice::from_raw(self.info, self.data, 1) }
    }

    /// The value, if it is a `T`.
    #[inline(always)]
    pub fn downcast<T: Any>(self) -> Option<&'a T> {
        // SAFETY: where the ids match it is a `T`, and it is borrowed for `'a`.
        (self.info.id == TypeId::of::<T>()).then(|| unsafe { &*self.data.cast() })
    }

    /// The name of its variant, if it is an enum.
    pub fn variant(self) -> Option<&'static str> {
        self.info.erased.variant(self)
    }

    /// An owned copy.
    ///
    /// # Errors
    /// If the type has no `Clone`.
    pub fn try_clone(self) -> Result<Value, Error> {
        self.info.check_clone().map(|()| Value::from_source(Source::Clone(self)))
    }

    /// The field of that name, if the value has it and it is an `F`.
    pub fn field<F: Any>(self, name: &str) -> Option<&'a F> {
        self.field_at(self.position_of(name)?)?.0.downcast_ref()
    }

    /// In an enum, several variants may have a field of one name.
    fn position_of(self, name: &str) -> Option<usize> {
        let mut fields = self.info.fields().iter().enumerate();
        fields.position(|(at, field)| field.name() == name && self.field_at(at).is_some())
    }

    /// The field at that position of [`TypeInfo::fields`], with its `Debug` if it has one; `None`
    /// for a field of another variant, and for an [opaque](super::FieldInfo::is_opaque) one.
    #[inline]
    pub fn field_at(self, at: usize) -> Option<(&'a dyn Any, Option<&'a dyn fmt::Debug>)> {
        self.info.erased.field(self, at)
    }

    pub(super) fn own_debug(self) -> Option<&'a dyn fmt::Debug> {
        self.info.erased.debug(self)
    }
}

impl<'a> ValueMut<'a> {
    /// Erases the type of a reference.
    pub fn new<T: Element<Kind: kind::OnEntity>>(value: &'a mut T) -> Self {
        Self {
            info: TypeInfo::of::<T>(),
            data: std::ptr::from_mut(value).cast(),
            life: PhantomData,
        }
    }

    /// # Safety
    /// An entity can have the type, and `data` is a value of it that is borrowed mutably for `'a`.
    #[inline(always)]
    pub(crate) unsafe fn from_raw(info: &'static TypeInfo, data: *mut u8) -> Self {
        Self { info, data, life: PhantomData }
    }

    /// The value's type.
    pub fn info(&self) -> &'static TypeInfo {
        self.info
    }

    /// The same value, to read.
    pub fn as_ref(&self) -> ValueRef<'_> {
        ValueRef { info: self.info, data: self.data, life: PhantomData }
    }

    /// The same value for a while, to use a method that takes `self` more than once.
    pub fn reborrow(&mut self) -> ValueMut<'_> {
        ValueMut { info: self.info, data: self.data, life: PhantomData }
    }

    /// The value, if it is a `T`.
    #[inline(always)]
    pub fn downcast<T: Any>(self) -> Option<&'a mut T> {
        // SAFETY: where the ids match it is a `T`, and it is borrowed mutably for `'a`.
        (self.info.id == TypeId::of::<T>()).then(|| unsafe { &mut *self.data.cast() })
    }

    /// Replaces the value, and drops the old one.
    ///
    /// # Errors
    /// Gives the new value back if it is of another type.
    pub fn set(self, new: Value) -> Result<(), Value> {
        if new.info.id != self.info.id {
            return Err(new);
        }
        let (old, fresh) = (self.data, new.block.start());
        // SAFETY: both are live values of one type, one owned and one borrowed mutably, so they do
        // not overlap. `MaybeUninit` carries padding and pointers unchanged.
        unsafe {
            std::ptr::swap_nonoverlapping(
                old.cast::<MaybeUninit<u8>>(),
                fresh.cast(),
                self.info.size(),
            )
        };
        Ok(())
    }

    /// The field of that name, if the value has it and it is an `F`.
    pub fn field_mut<F: Any>(self, name: &str) -> Option<&'a mut F> {
        let at = self.as_ref().position_of(name)?;
        self.field_at_mut(at)?.downcast_mut()
    }

    /// The field at that position of [`TypeInfo::fields`]; `None` for a field of another variant, and
    /// for an [opaque](super::FieldInfo::is_opaque) one.
    pub fn field_at_mut(self, at: usize) -> Option<&'a mut dyn Any> {
        self.info.erased.field_mut(self, at)
    }
}
