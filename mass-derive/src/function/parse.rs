//! The model of an annotated function. Its body stays tokens, so a mistake in there is the
//! compiler's to report.

use proc_macro2::{Ident, Span, TokenStream};
use quote::ToTokens;
use syn::parse::{ParseStream, Parser};
use syn::{Attribute, FnArg, Pat, PatType, Signature, Visibility};

use crate::Errors;
use crate::options::{Options, function_reader};

const PHASES: [&str; 6] =
    ["PrePhysics", "StartPhysics", "DuringPhysics", "EndPhysics", "PostPhysics", "FrameEnd"];
const MODES: [&str; 3] = ["Client", "Server", "Standalone"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Processor,
    Observer,
}

impl Role {
    pub fn noun(self) -> &'static str {
        match self {
            Self::Processor => "a processor",
            Self::Observer => "an observer",
        }
    }

    fn options(self) -> &'static [&'static str] {
        match self {
            Self::Processor => &[
                "phase",
                "group",
                "before",
                "after",
                "after_flush",
                "parallel",
                "game_thread",
                "flags",
                "on",
                "run_if",
                "drop_missed",
                "name",
                "manual",
                "crate",
            ],
            Self::Observer => &[
                "add",
                "remove",
                "overwrite",
                "spawn",
                "despawn",
                "flags",
                "name",
                "manual",
                "crate",
            ],
        }
    }
}

pub struct Function {
    pub role: Role,
    pub options: Options,
    /// Whether the options had a mistake, which has been reported.
    pub faulty: bool,
    pub phase: Option<Ident>,
    pub modes: Vec<Ident>,
    pub attributes: Vec<Attribute>,
    pub visibility: Visibility,
    pub signature: Signature,
    pub body: TokenStream,
}

impl Function {
    pub fn parse(
        role: Role,
        arguments: TokenStream,
        item: TokenStream,
        errors: &mut Errors,
    ) -> Option<Self> {
        let mut options = Options::default();
        options.parse(
            arguments,
            &format!("an option of {}", role.noun()),
            role.options(),
            function_reader,
            errors,
        );
        let mut choices = |name: &str, what: &str, known: &[&str]| -> Vec<Ident> {
            let word = |text: syn::LitStr| errors.keep(text.parse::<Ident>());
            let words: Vec<Ident> = options.words(name).into_iter().filter_map(word).collect();
            let (found, unknown): (Vec<_>, Vec<_>) =
                words.into_iter().partition(|word| known.iter().any(|it| word == it));
            unknown.iter().for_each(|word| _ = errors.unknown(word, what, known));
            found
        };
        let (phases, modes) =
            (choices("phase", "a phase", &PHASES), choices("flags", "a flag", &MODES));
        if let Some(second) = phases.get(1) {
            errors.at(second, "a processor runs in one phase; for another, write a second processor that calls this function");
        }
        let (phase, faulty) = (phases.into_iter().next(), errors.count() > 0);

        let parts = |input: ParseStream<'_>| {
            Ok((
                input.call(Attribute::parse_outer)?,
                input.parse()?,
                input.parse()?,
                input.parse()?,
            ))
        };
        let not_a_function = |_| {
            syn::Error::new(Span::call_site(), format!("only a function can be {}", role.noun()))
        };
        let (attributes, visibility, signature, body) =
            errors.keep(parts.parse2(item).map_err(not_a_function))?;
        Some(Self { role, options, faulty, phase, modes, attributes, visibility, signature, body })
    }

    pub fn parameters(&self) -> impl DoubleEndedIterator<Item = &PatType> {
        self.signature
            .inputs
            .iter()
            .filter_map(|input| if let FnArg::Typed(typed) = input { Some(typed) } else { None })
    }

    pub fn is_generic(&self) -> bool {
        let generics = &self.signature.generics;
        generics.type_params().count() + generics.const_params().count() > 0
    }
}

/// What messages call a parameter.
pub fn name_of(parameter: &PatType) -> String {
    let tidy = |tokens: TokenStream| {
        let tight = [
            (" <", "<"),
            ("< ", "<"),
            (" >", ">"),
            ("& ", "&"),
            (" ,", ","),
            (" (", "("),
            (" ::", "::"),
            (":: ", "::"),
        ];
        tight.iter().fold(tokens.to_string(), |text, (from, to)| text.replace(from, to))
    };
    match &*parameter.pat {
        Pat::Ident(binding) => binding.ident.to_string(),
        Pat::Wild(_) => format!("_: {}", tidy(parameter.ty.to_token_stream())),
        pattern => tidy(pattern.to_token_stream()),
    }
}
