//! The model of a derived type.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::ext::IdentExt;
use syn::{Data, DeriveInput, Fields, Ident, Member};

use crate::Errors;
use crate::options::Options;
use crate::tokens::mentions;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Derive {
    Fragment,
    Tag,
    SharedFragment,
    SharedKey,
    ChunkFragment,
    Subsystem,
    Signal,
}

impl Derive {
    /// Its noun, and the options of the type and of a field. `SharedKey` can stand beside another
    /// derive, so each passes over the other's options.
    fn vocabulary(self) -> (&'static str, &'static [&'static str], &'static [&'static str]) {
        match self {
            Self::Fragment => (
                "a fragment",
                &[
                    "unique",
                    "tracked",
                    "cosmetic",
                    "cosmetic_when",
                    "transient",
                    "replicated",
                    "name",
                    "alias",
                    "context",
                    "opaque",
                    "crate",
                ],
                &["index", "primary_index", "skip", "with", "opaque"],
            ),
            Self::Tag => (
                "a tag",
                &[
                    "toggle",
                    "cosmetic",
                    "cosmetic_when",
                    "replicated",
                    "name",
                    "alias",
                    "context",
                    "crate",
                ],
                &[],
            ),
            Self::SharedFragment => (
                "a shared fragment",
                &["const", "key", "name", "alias", "context", "opaque", "crate"],
                &["key", "skip", "with", "opaque"],
            ),
            Self::SharedKey => (
                "a key",
                &[
                    "key",
                    "unique",
                    "tracked",
                    "cosmetic",
                    "cosmetic_when",
                    "transient",
                    "replicated",
                    "name",
                    "alias",
                    "context",
                    "opaque",
                    "crate",
                ],
                &["key", "skip", "with", "index", "primary_index", "opaque"],
            ),
            Self::ChunkFragment => (
                "a chunk fragment",
                &[
                    "cosmetic",
                    "cosmetic_when",
                    "transient",
                    "name",
                    "alias",
                    "context",
                    "opaque",
                    "crate",
                ],
                &["opaque"],
            ),
            Self::Subsystem => (
                "a subsystem",
                &[
                    "thread_safe_read",
                    "thread_safe_write",
                    "game_thread",
                    "saved",
                    "cosmetic",
                    "cosmetic_when",
                    "name",
                    "alias",
                    "context",
                    "opaque",
                    "crate",
                ],
                &["opaque"],
            ),
            Self::Signal => (
                "a signal",
                &[
                    "cosmetic",
                    "cosmetic_when",
                    "transient",
                    "name",
                    "alias",
                    "context",
                    "opaque",
                    "crate",
                ],
                &["opaque"],
            ),
        }
    }
}

pub struct Field<'a> {
    pub source: &'a syn::Field,
    pub variant: Option<&'a Ident>,
    pub member: Member,
    pub options: Options,
    /// Whether its options had a mistake, which has been reported.
    pub faulty: bool,
}

impl Field<'_> {
    pub fn name(&self) -> String {
        match &self.member {
            Member::Named(name) => name.unraw().to_string(),
            Member::Unnamed(position) => position.index.to_string(),
        }
    }

    /// The path that opens a pattern for its struct or variant.
    pub fn owner(&self) -> TokenStream {
        self.variant.map_or(quote!(Self), |variant| quote!(Self::#variant))
    }

    pub fn index_option(&self) -> Option<&Ident> {
        self.options.word("primary_index").or(self.options.word("index"))
    }
}

pub struct Element<'a> {
    pub derive: Derive,
    pub input: &'a DeriveInput,
    pub options: Options,
    /// Whether the type's options had a mistake, which has been reported.
    pub faulty: bool,
    /// Of every variant.
    pub fields: Vec<Field<'a>>,
    pub mass: TokenStream,
}

impl<'a> Element<'a> {
    pub fn parse(derive: Derive, input: &'a DeriveInput, errors: &mut Errors) -> Self {
        let (noun, of_type, of_field) = derive.vocabulary();
        let options = Options::of(&input.attrs, &format!("an option of {noun}"), of_type, errors);
        let faulty = errors.count() > 0;
        let groups: Vec<(Option<&Ident>, &Fields)> = match &input.data {
            Data::Struct(data) => vec![(None, &data.fields)],
            Data::Enum(data) => {
                data.variants.iter().for_each(|it| {
                    _ = Options::of(&it.attrs, "an option of a variant", &[], errors)
                });
                data.variants
                    .iter()
                    .map(|variant| (Some(&variant.ident), &variant.fields))
                    .collect()
            }
            Data::Union(data) => {
                errors
                    .at(data.union_token, format!("{noun} cannot be a union; wrap it in a struct"));
                Vec::new()
            }
        };
        let mut fields = Vec::new();
        for (variant, group) in groups {
            for (member, source) in group.members().zip(group) {
                let before = errors.count();
                let options = Options::of(
                    &source.attrs,
                    &format!("an option of a field of {noun}"),
                    of_field,
                    errors,
                );
                fields.push(Field {
                    source,
                    variant,
                    member,
                    options,
                    faulty: errors.count() > before,
                });
            }
        }
        Self { derive, input, mass: options.mass(), options, faulty, fields }
    }

    /// Whether reflection must not lend the field.
    pub fn is_opaque(&self, field: &Field<'_>) -> bool {
        self.options.has("opaque") || field.options.has("opaque")
    }

    pub fn is_generic(&self) -> bool {
        !self.input.generics.params.is_empty()
    }

    /// The fields that have an index which can be made, with their positions.
    pub fn indexed(&self) -> impl Iterator<Item = (usize, &Field<'a>)> {
        let possible = self.derive == Derive::Fragment && !is_packed(self.input);
        self.fields
            .iter()
            .enumerate()
            .filter(move |(_, it)| possible && it.variant.is_none() && it.index_option().is_some())
    }
}

/// Whether the fields may be unaligned, so that they cannot be borrowed.
pub fn is_packed(input: &DeriveInput) -> bool {
    let mut reprs = input.attrs.iter().filter(|it| it.path().is_ident("repr"));
    reprs.any(|it| mentions(it.meta.to_token_stream(), &|word| word.unraw() == "packed"))
}
