//! Parameters that a generic processor takes on behalf of its type parameter.

use std::fmt;

use crate::query::Param;

/// Anything that a processor can take: one parameter, a tuple of them, or a struct with
/// `#[derive(Params)]`. It is the bound for an associated type that declares access; see [`Lent`].
pub trait Params: Param + 'static {}

#[diagnostic::do_not_recommend]
impl<P: Param + 'static> Params for P {}

/// The parameters or the query data `P`, which is written with `'static`, as one call gets them:
/// `Item<'a, &'static mut T>` is `&'a mut T`.
pub type Item<'a, P> = <P as Param>::Item<'a>;

/// The parameters `P` of a generic processor, where its type parameter chooses them. The scheduler
/// sees them as it sees any others.
///
/// ```
/// use mass::{Item, Lent, prelude::*};
///
/// trait Chore {
///     type Needs: Params;
///     fn work(needs: Item<'_, Self::Needs>);
/// }
///
/// #[processor]
/// fn chore<C: Chore>(needs: Lent<C::Needs>) { C::work(needs.0) }
///
/// #[derive(Subsystem)]
/// struct Dust(u32);
/// struct Sweep;
///
/// impl Chore for Sweep {
///     type Needs = &'static mut Dust;
///     fn work(dust: &mut Dust) { dust.0 = 0; }
/// }
///
/// let mut world = World::new();
/// world.insert_subsystem(Dust(9));
/// world.run::<chore<Sweep>>(0.1)?;
/// assert_eq!(world.subsystem::<Dust>().unwrap().0, 0);
/// # Ok::<(), mass::Error>(())
/// ```
pub struct Lent<'a, P: Params>(pub Item<'a, P>);

impl<'a, P: Params<Item<'a>: fmt::Debug>> fmt::Debug for Lent<'a, P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
