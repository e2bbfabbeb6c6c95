//! Parses lists of `name` and `name = value`, in an attribute or in `#[mass(..)]`.

use proc_macro2::{TokenStream, TokenTree};
use quote::{ToTokens, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::parse::{ParseStream, Parser};
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::{Attribute, Expr, Ident, LitStr, Meta, Path, Token, Type};

use crate::Errors;

pub enum Value {
    Flag,
    Type(Box<Type>),
    Path(Path),
    Expr(Box<Expr>),
    Words(Vec<LitStr>),
}

#[derive(Default)]
pub struct Options(Vec<(Ident, Value)>);

/// `A`, `"A"`, `A | B` or `(A, B)`.
fn words(input: ParseStream<'_>) -> syn::Result<Vec<LitStr>> {
    fn word(input: ParseStream<'_>) -> syn::Result<LitStr> {
        if input.peek(LitStr) {
            return input.parse();
        }
        // Of `Phase::FrameEnd`, the last word counts.
        let path = input.call(Path::parse_mod_style)?;
        let word = &path.segments[path.segments.len() - 1].ident;
        Ok(LitStr::new(&word.unraw().to_string(), word.span()))
    }
    if input.peek(syn::token::Paren) {
        let inner;
        syn::parenthesized!(inner in input);
        return Ok(inner.parse_terminated(word, Token![,])?.into_iter().collect());
    }
    Ok(Punctuated::<LitStr, Token![|]>::parse_separated_nonempty_with(input, word)?
        .into_iter()
        .collect())
}

/// How the option's value is read and what one looks like, unless it is a flag.
pub type Reader = (fn(ParseStream<'_>) -> syn::Result<Value>, &'static str);

fn reader(name: &str) -> Option<Reader> {
    Some(match name {
        "before" | "after" | "after_flush" => (|input| input.parse().map(Value::Type), "processor"),
        "group" | "on" | "add" | "remove" | "overwrite" => {
            (|input| input.parse().map(Value::Type), "Type")
        }
        "crate" | "with" => (|input| input.parse().map(Value::Path), "path"),
        "run_if" => (|input| input.parse().map(Value::Expr), "function"),
        "cosmetic_when" => (|input| input.parse().map(Value::Expr), "CONSTANT"),
        "phase" => (|input| words(input).map(Value::Words), "PostPhysics"),
        "flags" => (|input| words(input).map(Value::Words), "Client | Server"),
        "context" | "name" | "alias" => (|input| words(input).map(Value::Words), "Name"),
        _ => return None,
    })
}

/// A path in quotes, such as `"game::walk"`.
fn quoted_path(input: ParseStream<'_>) -> syn::Result<Value> {
    let text: LitStr = input.parse()?;
    let is_identifier =
        |part: &str| part == part.trim() && Ident::parse_any.parse_str(part).is_ok();
    if !text.value().split("::").all(is_identifier) {
        return Err(syn::Error::new(text.span(), "expected a path"));
    }
    Ok(Value::Words(vec![text]))
}

/// As `reader`, but the `name` of a function is a whole path, while that of a type is one word.
pub fn function_reader(name: &str) -> Option<Reader> {
    if name == "name" { Some((quoted_path, "\"game::walk\"")) } else { reader(name) }
}

/// Where an option belongs, for when it is found elsewhere.
fn home(name: &str) -> Option<&'static str> {
    Some(match name {
        "index" | "primary_index" => "on a field of a `Fragment`",
        "unique" | "tracked" => "on a `Fragment`, above the type",
        "toggle" => "on a `Tag`",
        "cosmetic" => {
            "on a fragment, a tag, a chunk fragment, a subsystem or a signal, above the type"
        }
        "replicated" => "on a `Fragment` or a `Tag`, above the type",
        "const" => "on a `SharedFragment`, above the type",
        "key" | "skip" | "with" => "on a field of a `SharedFragment`",
        "thread_safe_read" | "thread_safe_write" => "on a `Subsystem`, above the type",
        "add" | "remove" | "overwrite" | "spawn" | "despawn" => "in `#[observer(..)]`",
        "phase" | "parallel" | "on" | "run_if" | "drop_missed" => "in `#[processor(..)]`",
        _ => return None,
    })
}

fn ungrouped(ty: &Type) -> &Type {
    match ty {
        Type::Group(inner) => ungrouped(&inner.elem),
        Type::Paren(inner) => ungrouped(&inner.elem),
        _ => ty,
    }
}

impl Options {
    /// `what` completes "`x` is not ..".
    pub fn parse(
        &mut self,
        tokens: TokenStream,
        what: &str,
        known: &[&str],
        reader: fn(&str) -> Option<Reader>,
        errors: &mut Errors,
    ) {
        let list = |input: ParseStream<'_>| {
            while !input.is_empty() {
                let name = input.call(Ident::parse_any)?;
                let text = name.to_string();
                if !known.contains(&text.as_str()) {
                    if let Some(home) = home(&text) {
                        errors.at(&name, format!("`{name}` is not {what}; it goes {home}"));
                    } else if let Some(meant) = errors.unknown(&name, what, known)
                        && reader(meant).is_none()
                    {
                        // What relies on the option is then not reported too.
                        self.0.push((Ident::new(meant, name.span()), Value::Flag));
                    }
                    while !input.is_empty() && !input.peek(Token![,]) {
                        input.parse::<TokenTree>()?;
                    }
                } else {
                    let value = match (reader(&text), input.parse::<Option<Token![=]>>()?) {
                        (Some((read, sample)), Some(_)) => read(input).map_err(|error| {
                            let message = format!(
                                "this is not a value of `{name}`; write `{name} = {sample}`"
                            );
                            syn::Error::new(error.span(), message)
                        })?,
                        (Some((_, sample)), None) => {
                            return Err(syn::Error::new(
                                name.span(),
                                format!("`{name}` needs a value; write `{name} = {sample}`"),
                            ));
                        }
                        (None, Some(_)) => {
                            return Err(syn::Error::new(
                                name.span(),
                                format!("`{name}` takes no value; write just `{name}`"),
                            ));
                        }
                        (None, None) => Value::Flag,
                    };
                    if self.has(&text)
                        && ![
                            "before",
                            "after",
                            "after_flush",
                            "add",
                            "remove",
                            "overwrite",
                            "context",
                            "alias",
                        ]
                        .contains(&text.as_str())
                    {
                        errors.at(&name, format!("`{name}` is given twice; remove one"));
                    } else {
                        self.0.push((name, value));
                    }
                }
                if !input.is_empty() {
                    input.parse::<Token![,]>()?;
                }
            }
            Ok(())
        };
        let parsed = list.parse2(tokens);
        errors.keep(parsed);
    }

    /// The options in every `#[mass(..)]`.
    pub fn of(attributes: &[Attribute], what: &str, known: &[&str], errors: &mut Errors) -> Self {
        let mut options = Self::default();
        for attribute in attributes.iter().filter(|attribute| attribute.path().is_ident("mass")) {
            match &attribute.meta {
                Meta::List(list) => options.parse(list.tokens.clone(), what, known, reader, errors),
                other => errors.at(other, "options go in parentheses; write `#[mass(option)]`"),
            }
        }
        options
    }

    fn values<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a Value> {
        self.0.iter().filter(move |(other, _)| other == name).map(|(_, value)| value)
    }

    /// The user's token for the option.
    pub fn word(&self, name: &str) -> Option<&Ident> {
        self.0.iter().map(|(word, _)| word).find(|word| *word == name)
    }

    pub fn has(&self, name: &str) -> bool {
        self.word(name).is_some()
    }

    /// The option's type, path or expression.
    pub fn tokens(&self, name: &str) -> Option<TokenStream> {
        self.values(name).find_map(|value| match value {
            Value::Type(ty) => Some(ty.to_token_stream()),
            Value::Path(path) => Some(path.to_token_stream()),
            Value::Expr(expr) => Some(expr.to_token_stream()),
            Value::Flag | Value::Words(_) => None,
        })
    }

    pub fn words(&self, name: &str) -> Vec<LitStr> {
        self.values(name)
            .flat_map(
                |value| if let Value::Words(words) = value { words.clone() } else { Vec::new() },
            )
            .collect()
    }

    /// Each type of the option, with tuples taken apart.
    pub fn types<'a>(&'a self, name: &'a str) -> Vec<&'a Type> {
        let types = self.values(name).filter_map(|value| {
            if let Value::Type(ty) = value { Some(ungrouped(ty)) } else { None }
        });
        types
            .flat_map(|ty| {
                if let Type::Tuple(tuple) = ty { tuple.elems.iter().collect() } else { vec![ty] }
            })
            .collect()
    }

    /// The path of the `mass` crate.
    pub fn mass(&self) -> TokenStream {
        self.tokens("crate").unwrap_or_else(|| quote!(::mass))
    }

    /// The fields of `Options` that place a processor or a group in the order.
    pub fn order(&self) -> TokenStream {
        let mass = self.mass();
        let mut fields = TokenStream::new();
        for name in ["before", "after", "after_flush"] {
            if let Some(field) = self.word(name) {
                let labels = self
                    .types(name)
                    .into_iter()
                    .map(|ty| quote!(#mass::__private::Label::of::<#ty>()));
                fields.extend(quote!(#field: &[#(#labels),*],));
            }
        }
        if let Some(group) = self.tokens("group") {
            let label = quote_spanned!(group.span()=> group::<#group>());
            fields.extend(
                quote!(group: ::core::option::Option::Some(#mass::__private::Label::#label),),
            );
        }
        fields
    }
}
