//! The macros of Mass. Use them through the `mass` crate.
//!
//! Each parses its input to a small model, validates that, and expands it. They decide nothing from
//! how a type is spelled: the expansions name traits, and `mass` does the rest. After a mistake they
//! still expand what they can, so that one mistake gives one message.
#![forbid(unsafe_code)]

mod bundle;
mod element;
mod errors;
mod function;
mod group;
mod lifetimes;
mod options;
mod params;
mod spans;
mod tokens;

use proc_macro::TokenStream;

use element::Derive;
use errors::Errors;

fn derive(
    input: TokenStream,
    expand: impl FnOnce(&syn::DeriveInput, &mut Errors) -> proc_macro2::TokenStream,
) -> TokenStream {
    let mut errors = Errors::default();
    let items = errors.keep(syn::parse(input)).map(|input| expand(&input, &mut errors));
    let errors = errors.into_tokens();
    quote::quote!(#errors const _: () = { #items };).into()
}

/// Makes a struct or an enum a fragment: data with one value per entity.
///
/// | option | on | meaning |
/// |---|---|---|
/// | `#[mass(index)]` | a field | adds `by_<field>(&world, &key) -> Vec<Entity>` |
/// | `#[mass(primary_index)]` | a field | adds `by_<field>(&world, &key) -> Option<Entity>`, and refuses a key twice |
/// | `#[mass(unique)]` | the type | at most one entity has it |
/// | `#[mass(tracked)]` | the type | `Changed` and `Added` give exactly the entities whose value is different or new; needs `Clone` and `PartialEq` |
/// | `#[mass(cosmetic)]` | the type; also a tag, chunk fragment, subsystem or signal | each player's own: it is in no checksum, and a processor that names it may write only cosmetic types |
/// | `#[mass(cosmetic_when = CONSTANT)]` | the same | cosmetic if the constant is true, but only a `lockstep` simulation checks its processors |
/// | `#[mass(replicated)]` | the type, or a tag | a server may send it to clients; a fragment needs `Clone`, `Serialize` and `Deserialize` |
/// | `#[mass(opaque)]` | a field, or the type for all | reflection lends it neither to read nor to write |
/// | `#[mass(context = A \| B)]` | the type | only worlds with those context names can use it |
/// | `#[mass(crate = path)]` | the type | the path of `mass`, if the dependency is renamed |
///
/// The last three go with the other kinds of type too, as do the options for snapshots:
///
/// | option | meaning |
/// |---|---|
/// | `#[mass(name = "..")]` | its name in snapshots; the type's own by default |
/// | `#[mass(alias = "..")]` | an earlier name that still loads |
/// | `#[mass(transient)]` | its values are not saved; for fragments, chunk fragments and signals |
/// | `#[mass(saved)]` | a subsystem is saved, which by default it is not |
#[proc_macro_derive(Fragment, attributes(mass))]
pub fn fragment(input: TokenStream) -> TokenStream {
    derive(input, |input, errors| element::derive(Derive::Fragment, input, errors))
}

/// Makes a struct without fields a tag: a marker that takes no memory. A generic one may have
/// `PhantomData`.
///
/// With `#[mass(toggle)]` it is a bit for each entity, so adding or removing it moves nothing, and a
/// processor can flip it through `Toggle`. A `#[mass(cosmetic)]` tag toggles too.
#[proc_macro_derive(Tag, attributes(mass))]
pub fn tag(input: TokenStream) -> TokenStream {
    derive(input, |input, errors| element::derive(Derive::Tag, input, errors))
}

/// Makes a type a shared fragment: one value for all entities whose keys are equal.
///
/// | option | on | meaning |
/// |---|---|---|
/// | `#[mass(key)]` | a field, or the type for all | part of the identity |
/// | `#[mass(key, with = path)]` | a field | written by `fn(&Field, &mut KeyWriter)` |
/// | `#[mass(skip)]` | a field | no part of the identity; the first value interned keeps its own |
/// | `#[mass(const)]` | the type | it cannot be written |
///
/// Every field must be marked, so that no two values merge by accident.
#[proc_macro_derive(SharedFragment, attributes(mass))]
pub fn shared_fragment(input: TokenStream) -> TokenStream {
    derive(input, |input, errors| element::derive(Derive::SharedFragment, input, errors))
}

/// Lets a type be a key field of a shared fragment. All its fields count, but for those with
/// `#[mass(skip)]`; `#[mass(with = path)]` names a function that writes one.
#[proc_macro_derive(SharedKey, attributes(mass))]
pub fn shared_key(input: TokenStream) -> TokenStream {
    derive(input, |input, errors| element::derive(Derive::SharedKey, input, errors))
}

/// Makes a type with `Default` a chunk fragment: one value per chunk.
#[proc_macro_derive(ChunkFragment, attributes(mass))]
pub fn chunk_fragment(input: TokenStream) -> TokenStream {
    derive(input, |input, errors| element::derive(Derive::ChunkFragment, input, errors))
}

/// Makes a type a subsystem: one value per world.
///
/// | option | needs | who may use it |
/// |---|---|---|
/// | none | `Send` | one processor at a time, and no `parallel` one |
/// | `#[mass(thread_safe_read)]` | `Send + Sync` | also many readers at once |
/// | `#[mass(thread_safe_read, thread_safe_write)]` | `Send + Sync` | also many `Concurrent` writers at once |
/// | `#[mass(game_thread)]` | nothing | only the thread that inserted it |
#[proc_macro_derive(Subsystem, attributes(mass))]
pub fn subsystem(input: TokenStream) -> TokenStream {
    derive(input, |input, errors| element::derive(Derive::Subsystem, input, errors))
}

/// Makes a type a signal: a message to an entity, with or without a payload.
#[proc_macro_derive(Signal, attributes(mass))]
pub fn signal(input: TokenStream) -> TokenStream {
    derive(input, |input, errors| element::derive(Derive::Signal, input, errors))
}

/// Makes a type the name of a group of processors.
///
/// `#[mass(..)]` takes `group` to nest it, and `before`, `after` and `after_flush` as
/// [`#[processor]`](macro@processor) does.
#[proc_macro_derive(ProcessorGroup, attributes(mass))]
pub fn processor_group(input: TokenStream) -> TokenStream {
    derive(input, group::derive)
}

/// Makes a struct whose fields are bundles a bundle. It is taken apart, so it cannot implement `Drop`.
#[proc_macro_derive(Bundle, attributes(mass))]
pub fn bundle(input: TokenStream) -> TokenStream {
    derive(input, bundle::derive)
}

/// Makes a struct whose fields are parameters of a processor a parameter.
/// Its lifetimes all last for one call.
#[proc_macro_derive(Params, attributes(mass))]
pub fn params(input: TokenStream) -> TokenStream {
    derive(input, params::derive)
}

/// Makes a function a processor. It stays a plain function, and a type of the same name stands for
/// it in `add::<name>()` and `after = name`.
///
/// Its parameters say what it reads and writes. The finest of them decides whether it runs once per
/// entity, per chunk, per distinct shared value or per frame. It returns `()` or a `Result`.
///
/// | option | meaning |
/// |---|---|
/// | `phase = PrePhysics` | or `StartPhysics`, `DuringPhysics`, `EndPhysics`, `PostPhysics`, `FrameEnd` |
/// | `group = G` | it belongs to that group |
/// | `before = X`, `after = X` | `X` is a processor, a group, or a tuple of them |
/// | `after_flush = X` | as `after`, with a flush in between |
/// | `parallel` | its entities are spread over the threads |
/// | `game_thread` | it runs on the thread that calls `tick` |
/// | `flags = Client \| Server \| Standalone` | the modes that it runs in; all by default |
/// | `on = S` | it visits only the entities that were sent the signal `S` |
/// | `run_if = f` | it runs only when `f` is true; `f` takes `&Time`, a subsystem, or `&World`, which waits for all earlier processors |
/// | `drop_missed` | it never gets the signals that were sent while it was off, or its `run_if` false |
/// | `name = "game::walk"` | its stable name, which stands for its path in saved games, random numbers and the order of `add_registered` |
/// | `manual` | `add_registered` leaves it out, as it does every generic one |
/// | `crate = path` | the path of `mass`, if the dependency is renamed |
#[proc_macro_attribute]
pub fn processor(options: TokenStream, item: TokenStream) -> TokenStream {
    function::attribute(function::Role::Processor, options.into(), item.into()).into()
}

/// Makes a function an observer: it runs at once for the entities that a change affects and that
/// match its parameters, which are those of a [`#[processor]`](macro@processor) but for `&mut World`.
///
/// | option | it runs |
/// |---|---|
/// | `add = T` | after `T`, or any type of a tuple, is added; overwriting is no add |
/// | `remove = T` | before `T` is removed, also by a despawn |
/// | `overwrite = T` | before `insert` or `set` overwrites `T`, with the old value in place |
/// | `spawn` | after an entity is made |
/// | `despawn` | before an entity is destroyed |
///
/// It also takes `flags`, `name`, `manual` and `crate`.
#[proc_macro_attribute]
pub fn observer(options: TokenStream, item: TokenStream) -> TokenStream {
    function::attribute(function::Role::Observer, options.into(), item.into()).into()
}
