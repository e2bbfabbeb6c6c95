//! Expands an annotated function: itself, the type that stands for it, and its definition.

use proc_macro2::{Delimiter, Group, Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{Expr, ExprGroup, ExprParen, GenericParam, Pat, PatType, ReturnType, Type};

use super::parse::{Function, Role, name_of};
use crate::lifetimes;
use crate::spans::{at, ends};

fn cfgs(parameter: &PatType) -> TokenStream {
    parameter
        .attrs
        .iter()
        .filter(|it| it.path().is_ident("cfg"))
        .map(ToTokens::to_token_stream)
        .collect()
}

/// The function's generics without its lifetimes.
struct Generics {
    /// Without bounds, for the marker.
    declared: TokenStream,
    bounded: TokenStream,
    arguments: TokenStream,
    predicates: TokenStream,
    types: Vec<TokenStream>,
}

impl Generics {
    fn of(function: &Function) -> Self {
        let source = &function.signature.generics;
        let (mut declared, mut bounded, mut arguments, mut types) =
            (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        for parameter in &source.params {
            match parameter {
                GenericParam::Lifetime(_) => continue,
                GenericParam::Type(syn::TypeParam { ident, .. }) => {
                    declared.push(quote!(#ident: ?::core::marker::Sized));
                    arguments.push(ident);
                    types.push(quote!(#ident));
                }
                GenericParam::Const(constant) => {
                    declared.push(quote!(#constant));
                    arguments.push(&constant.ident);
                }
            }
            bounded.push(lifetimes::renamed(parameter, source, "static"));
        }
        let predicates = source.where_clause.iter().flat_map(|clause| &clause.predicates);
        let predicates =
            predicates.map(|predicate| lifetimes::renamed(predicate, source, "static"));
        Self {
            declared: quote!(<#(#declared),*>),
            bounded: quote!(<#(#bounded),*>),
            arguments: quote!(<#(#arguments),*>),
            predicates: quote!(where #(#types: 'static,)* #(#predicates),*),
            types,
        }
    }
}

/// Whether a run condition is a function, or a closure whose parameter has its type written out.
fn names_its_input(condition: &Expr) -> bool {
    let is_typed = |input: &Pat| {
        matches!(input, Pat::Type(PatType { ty, .. })
            if matches!(&**ty, Type::Reference(to) if !matches!(*to.elem, Type::Infer(_))))
    };
    match condition {
        Expr::Group(ExprGroup { expr, .. }) | Expr::Paren(ExprParen { expr, .. }) => {
            names_its_input(expr)
        }
        Expr::Closure(closure) => closure.inputs.first().is_some_and(is_typed),
        other => matches!(other, Expr::Path(_)),
    }
}

fn options(function: &Function, callable: bool) -> TokenStream {
    let (options, modes) = (&function.options, &function.modes);
    let (mass, mut fields) = (options.mass(), options.order());
    fields.extend(function.phase.iter().map(|phase| quote!(phase: #mass::Phase::#phase,)));
    let name = options.words("name").pop();
    fields.extend(name.map(|name| quote!(name: ::core::option::Option::Some(#name),)));
    fields.extend(options.tokens("run_if").map(|condition| {
        // A closure that does not say what it takes gets the world.
        let is_named = syn::parse2(condition.clone()).is_ok_and(|it| names_its_input(&it));
        let input = if is_named { quote!(_) } else { quote!(#mass::World) };
        let new = quote_spanned!(condition.span()=> #mass::__private::Condition::<#input>::new);
        let made = quote_spanned!(condition.span()=> const { &#new(#condition) });
        quote!(run_if: ::core::option::Option::Some(#made),)
    }));
    let (game_thread, parallel) =
        (options.has("game_thread"), options.has("parallel") && !options.has("game_thread"));

    let locals = function
        .parameters()
        .filter(|it| callable && !matches!(*it.ty, Type::Reference(_)))
        .map(|parameter| {
            let (cfgs, ty) = (
                cfgs(parameter),
                lifetimes::renamed(&parameter.ty, &function.signature.generics, "static"),
            );
            quote!(#cfgs #ty)
        });
    let event = quote!(#mass::__private::Event);
    let mut events: Vec<TokenStream> = Vec::new();
    for name in ["add", "remove", "overwrite"] {
        let maker = format_ident!("{name}");
        events.extend(options.types(name).into_iter().map(|ty| quote!(#event::#maker::<#ty>())));
    }
    let drop_missed = options.has("drop_missed");
    events.extend(options.has("despawn").then(|| quote!(#event::Despawn)));
    // An observer without an event has been reported, and must not be judged as a processor too.
    events.extend(
        (options.has("spawn") || function.role == Role::Observer && events.is_empty())
            .then(|| quote!(#event::Spawn)),
    );
    quote! {
        const {
            #mass::__private::Options {
                parallel: #parallel,
                game_thread: #game_thread,
                drop_missed: #drop_missed,
                modes: &[#(#mass::NetMode::#modes),*],
                events: &[#(#events),*],
                locals: #mass::__saving!(locals #(#locals,)*),
                #fields
                ..#mass::__private::Options::DEFAULT
            }
        }
    }
}

fn definition(function: &Function, generics: &Generics, callable: bool) -> TokenStream {
    let (mass, name, options) =
        (function.options.mass(), &function.signature.ident, options(function, callable));
    let (mut adds, mut takes, mut arguments, mut names) =
        (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    for (nth, parameter) in function.parameters().enumerate().filter(|_| callable) {
        let (cfgs, name) = (cfgs(parameter), name_of(parameter));
        let ty = lifetimes::renamed(&parameter.ty, &function.signature.generics, "static");
        let value = format_ident!("__parameter{nth}", span = at(parameter.ty.span()));
        adds.push(quote! {
            #cfgs let _ = <#ty as #mass::__private::Param>::ACCESS;
            #cfgs let __signature = __signature.param(#mass::__private::Parameter::<#ty>::NEW.vetted());
        });
        // An alias that hides a `'static` is reported at this annotation.
        let lent = lifetimes::renamed(&parameter.ty, &function.signature.generics, "_");
        takes.push(quote!(#cfgs let (__rest, #value) = __rest; #cfgs let #value: #lent = #value;));
        arguments.push(quote!(#cfgs #value));
        names.push(quote!(#cfgs #name));
    }
    if let Some(signal) = function.options.tokens("on") {
        adds.push(quote! {
            #mass::__private::signal::<#signal>();
            let __signature = __signature.on(#mass::__private::Parameter::<#mass::__private::On<#signal>>::NEW.vetted());
        });
        takes.push(quote!(let (__rest, ()) = __rest;));
        names.push(quote!("on"));
    }
    takes.reverse();

    let (types, text) = (&generics.arguments, name.unraw().to_string());
    let call = callable.then(|| quote!(#name::#types(#(#arguments),*)));
    // A type that cannot be returned is reported where it is written.
    let describe = match &function.signature.output {
        ReturnType::Type(_, ty) => format_ident!("describe", span = at(ty.span())),
        ReturnType::Default => format_ident!("describe"),
    };
    quote!({
        let __signature = #mass::__private::Signature::NEW;
        #(#adds)*
        __signature.#describe(
            #mass::__private::Label::plain::<Self>(),
            #text,
            &[#(#names),*],
            #options,
            #[inline(always)] |__lent_for_one_call| { let __rest = __lent_for_one_call; #(#takes)* let () = __rest; #call },
        )
    })
}

/// One constant for each parameter, which fails to evaluate if the rules blame that parameter.
fn checks(function: &Function) -> TokenStream {
    let (mass, name) = (function.options.mass(), &function.signature.ident);
    let mut places: Vec<(TokenStream, Span, Span)> = Vec::new();
    for parameter in function.parameters() {
        places.push((cfgs(parameter), parameter.pat.span(), ends(&parameter.ty).1));
    }
    places.extend(
        function.options.word("on").map(|word| (TokenStream::new(), word.span(), word.span())),
    );

    let mut items = quote!(const __VERDICT: &#mass::__private::Verdict = &<#name as #mass::Addable>::__DEFINITION.verdict(););
    for (nth, (cfgs, first, last)) in places.iter().enumerate() {
        let earlier = places[..nth].iter().map(|(cfgs, ..)| quote!(#cfgs ()));
        let position = match places[..nth].iter().all(|(cfgs, ..)| cfgs.is_empty()) {
            true => quote!(#nth),
            false => quote!(<[()]>::len(&[#(#earlier),*])),
        };
        // A call runs from its first token to its closing bracket, and so covers the parameter.
        let mut arguments = Group::new(Delimiter::Parenthesis, quote!(__VERDICT, #position));
        arguments.set_span(*last);
        let check = quote_spanned!(*first=> __mass_check);
        items.extend(quote!(#cfgs const _: () = #check #arguments;));
    }
    quote!(use #mass::__private::check as __mass_check; #items)
}

pub fn expand(function: &Function, callable: bool) -> TokenStream {
    let Function { role, options, attributes, visibility, signature, body, .. } = function;
    let (mass, name, generics) = (options.mass(), &signature.ident, Generics::of(function));
    let Generics { declared, bounded, arguments, predicates, types } = &generics;
    let definition = definition(function, &generics, callable);

    // The loop is only vectorised if the function is inlined into it.
    let inline = attributes
        .iter()
        .all(|it| !it.path().is_ident("inline"))
        .then(|| quote!(#[inline(always)]));
    let traits = match role {
        Role::Processor => vec![quote!(Orderable), quote!(Processor)],
        Role::Observer => vec![quote!(Observer)],
    };
    let evaluated = callable && !function.is_generic();
    let checks =
        (evaluated && !function.faulty && !signature.inputs.is_empty()).then(|| checks(function));
    let registration = (evaluated && !options.has("manual")).then(|| {
        quote!(#mass::__private::inventory::submit! { #mass::__private::Registration(<#name as #mass::Addable>::__DEFINITION) })
    });
    let doc = format!("Stands for the function `{}`, which is {}.", name.unraw(), role.noun());
    quote! {
        #[allow(
            clippy::inline_always, clippy::needless_pass_by_value, clippy::needless_pass_by_ref_mut,
            clippy::too_many_arguments, clippy::trivially_copy_pass_by_ref, clippy::type_complexity,
            clippy::extra_unused_type_parameters
        )]
        #(#attributes)*
        #inline
        #visibility #signature #body

        #[doc = #doc]
        #[allow(dead_code, non_camel_case_types, missing_debug_implementations)]
        #visibility struct #name #declared {
            __types: ::core::marker::PhantomData<fn(#(*const #types),*)>,
        }

        const _: () = {
            impl #bounded #mass::Addable for #name #arguments #predicates {
                const __DEFINITION: &'static #mass::__private::Definition = &#definition;
            }
            #(impl #bounded #mass::#traits for #name #arguments #predicates {})*
            #checks
            #registration
        };
    }
}
