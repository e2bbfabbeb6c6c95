//! Declaring indexes, and looking up in them.

use std::any::type_name;
use std::borrow::Borrow;
use std::fmt::{self, Debug};
use std::hash::Hash;
use std::marker::PhantomData;
use std::sync::RwLockReadGuard;

use super::fragment::{FragmentIndexes, Name, Tables};
use super::table::{DuplicateError, KeySource, KeyTable};

use crate::meta::{Fragment, SetUp, TypeInfo, short_name};
use crate::param::{ParamState, RunContext, state_param};
use crate::requirement::Usage;
use crate::{Entity, Error, World};

/// A type that an index can use as its key.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be the key of an index",
    label = "needs `Hash + Eq + Clone`",
    note = "add `#[derive(Hash, PartialEq, Eq, Clone)]` to it; for a float, index a whole number computed from it with `World::add_index`"
)]
pub trait IndexKey: Hash + Eq + Clone + Send + Sync + 'static {}

#[diagnostic::do_not_recommend]
impl<K: Hash + Eq + Clone + Send + Sync + 'static> IndexKey for K {}

/// The indexes of the fragment `T`: a parameter that counts as a read of `T`, or the result of
/// [`World::index`]. In a processor it shows the keys as they were when the run began.
///
/// ```
/// use mass::prelude::*;
///
/// #[derive(Fragment)]
/// struct Player {
///     #[mass(primary_index)]
///     name: String,
/// }
///
/// #[processor]
/// fn banish(players: Index<Player>, commands: &mut Commands) {
///     commands.despawn_batch(Player::by_name(&players, "troll").as_slice());
/// }
///
/// let mut world = World::new();
/// let troll = world.spawn(Player { name: "troll".into() });
/// assert_eq!(Player::by_name(&world, "troll"), Some(troll));
/// world.run::<banish>(0.1)?;
/// assert_eq!(Player::by_name(&world, "troll"), None);
/// # Ok::<(), mass::Error>(())
/// ```
pub struct Index<'w, T> {
    /// In a processor. They are locked once for its run, so its threads share no lock.
    lent: Option<&'w Tables<T>>,
    /// Elsewhere.
    indexes: Option<&'w FragmentIndexes<T>>,
}

impl<T> Clone for Index<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Index<'_, T> {}

impl<T> Debug for Index<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Index<{}>", short_name(type_name::<T>()))
    }
}

impl<T: Fragment> Index<'_, T> {
    /// The entity whose computed key is `key`: the holder of a primary key, or else the lowest handle.
    ///
    /// # Panics
    /// If no index of `T` with keys of type `K` has been added.
    #[track_caller]
    pub fn find<K: IndexKey>(&self, key: &K) -> Option<Entity> {
        self.computed::<K, _>(|table| table.first(key))
    }

    /// The entities whose computed key is `key`, sorted by handle.
    ///
    /// # Panics
    /// If no index of `T` with keys of type `K` has been added.
    #[track_caller]
    pub fn find_all<K: IndexKey>(&self, key: &K) -> Vec<Entity> {
        self.computed::<K, _>(|table| table.all(key))
    }

    #[track_caller]
    fn computed<K: IndexKey, R>(&self, read: impl FnOnce(&KeyTable<T, K>) -> R) -> R {
        let Some(found) = self.read(Name::Computed, read) else {
            let reason = format!(
                "has no index with keys of type `{}`; call `add_index` first",
                short_name(type_name::<K>())
            );
            Error::Unsuitable { name: TypeInfo::of::<T>().name(), reason }.raise()
        };
        found
    }

    #[inline]
    pub(super) fn read<K: IndexKey, R>(
        &self,
        name: Name,
        read: impl FnOnce(&KeyTable<T, K>) -> R,
    ) -> Option<R> {
        match self.lent {
            Some(tables) => tables.find(name).map(read),
            None => self.indexes?.tables().find(name).map(read),
        }
    }
}

/// The runner brings the indexes up to date, as it does for every type that a parameter watches.
struct IndexState<T>(PhantomData<fn(T) -> T>);

impl<T> Default for IndexState<T> {
    fn default() -> Self {
        Self(PhantomData)
    }
}

impl<T: Fragment> ParamState for IndexState<T> {
    type View<'a> = Option<RwLockReadGuard<'a, Tables<T>>>;

    fn prepare<'a>(&'a mut self, run: &RunContext<'a>) -> Self::View<'a> {
        FragmentIndexes::of(run.world()).map(FragmentIndexes::tables)
    }
}

state_param! {
    [T: Fragment] Index<'_, T> => Index<'a, T>, IndexState<T>,
    |tables| Index { lent: tables.as_deref(), indexes: None },
    name: "`Index`", shareable: true, uses: T as Usage::Watch
}

/// What the generated `by_..` functions look in: a [`World`], or an [`Index`] in a processor.
#[diagnostic::on_unimplemented(
    message = "`{Self}` has no index of `{T}` to look in",
    note = "pass `&world`, or in a processor `&index`, where `index: Index<{T}>` is a parameter"
)]
pub trait IndexSource<T> {
    #[doc(hidden)]
    fn __index(&self) -> Index<'_, T>;
}

impl<T: Fragment> IndexSource<T> for World {
    #[inline]
    fn __index(&self) -> Index<'_, T> {
        self.index()
    }
}

impl<T> IndexSource<T> for Index<'_, T> {
    #[inline]
    fn __index(&self) -> Index<'_, T> {
        *self
    }
}

#[diagnostic::do_not_recommend]
impl<T, S: IndexSource<T>> IndexSource<T> for &S {
    fn __index(&self) -> Index<'_, T> {
        S::__index(self)
    }
}

#[diagnostic::do_not_recommend]
impl<T, S: IndexSource<T>> IndexSource<T> for &mut S {
    fn __index(&self) -> Index<'_, T> {
        S::__index(self)
    }
}

type Show<K> = fn(&K) -> Option<&dyn Debug>;

fn refusal<K: 'static>(index: String, show: Show<K>) -> DuplicateError<K> {
    Box::new(move |key, holder, other| {
        let key = show(key).map_or("(which has no `Debug`)".to_owned(), |key| format!("{key:?}"));
        Error::DuplicateKey { index: index.clone(), key, holder, other }
    })
}

impl World {
    /// The indexes of `T`, brought up to date.
    #[inline]
    pub fn index<T: Fragment>(&self) -> Index<'_, T> {
        let indexes = FragmentIndexes::of(self.cell()).inspect(|indexes| indexes.refresh(self));
        Index { lent: None, indexes }
    }

    /// Indexes `T` by a key that is computed from it, for [`Index::find_all`]. The key's type names
    /// the index, so wrap it in a type of your own to have two.
    ///
    /// # Errors
    /// If `T` has such an index with keys of type `K` already, or is limited to other contexts.
    pub fn add_index<T: Fragment, K: IndexKey>(
        &mut self,
        key: impl Fn(&T) -> K + Send + Sync + 'static,
    ) -> Result<(), Error> {
        self.add_computed(KeyTable::new(KeySource::Computed(Box::new(key)), None))
    }

    /// As [`add_index`](Self::add_index), for a key that only one entity may have. A key that a
    /// processor repeats in place is reported by the next flush.
    ///
    /// # Errors
    /// As [`add_index`](Self::add_index), or if two entities have one key now.
    pub fn add_primary_index<T: Fragment, K: IndexKey + Debug>(
        &mut self,
        key: impl Fn(&T) -> K + Send + Sync + 'static,
    ) -> Result<(), Error> {
        let refusal = refusal::<K>(TypeInfo::of::<T>().name(), |key| Some(key));
        self.add_computed(KeyTable::new(KeySource::Computed(Box::new(key)), Some(refusal)))
    }

    fn add_computed<T: Fragment, K: IndexKey>(
        &mut self,
        table: KeyTable<T, K>,
    ) -> Result<(), Error> {
        self.register::<T>()?;
        if self.index::<T>().read::<K, ()>(Name::Computed, |_| ()).is_some() {
            let reason = format!(
                "has an index with keys of type `{}` already; wrap the key in a type of its own",
                short_name(type_name::<K>())
            );
            return Err(Error::Unsuitable { name: TypeInfo::of::<T>().name(), reason });
        }
        FragmentIndexes::add(self, Name::Computed, table)
    }
}

/// With `show`, the index is primary.
#[allow(missing_docs)]
pub fn declare_index<T: Fragment, K: IndexKey>(
    set_up: &mut SetUp<'_>,
    (position, name): (usize, &str),
    field: fn(&T) -> &K,
    show: Option<Show<K>>,
) {
    let world = set_up.world();
    let refusal = show.map(|show| refusal(format!("{}::{name}", TypeInfo::of::<T>().name()), show));
    if let Err(error) = FragmentIndexes::add(
        world,
        Name::Field(position),
        KeyTable::new(KeySource::Field(field), refusal),
    ) {
        world.report(error);
    }
}

#[allow(missing_docs)]
#[inline]
pub fn find_one<T: Fragment, K: IndexKey + Borrow<Q>, Q: Hash + Eq + ?Sized>(
    source: &impl IndexSource<T>,
    position: usize,
    key: &Q,
) -> Option<Entity> {
    source.__index().read::<K, _>(Name::Field(position), |table| table.first(key))?
}

#[allow(missing_docs)]
#[inline]
pub fn find_all<T: Fragment, K: IndexKey + Borrow<Q>, Q: Hash + Eq + ?Sized>(
    source: &impl IndexSource<T>,
    position: usize,
    key: &Q,
) -> Vec<Entity> {
    source.__index().read::<K, _>(Name::Field(position), |table| table.all(key)).unwrap_or_default()
}
