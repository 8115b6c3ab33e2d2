//! Finds the declarations that C is to see.

use std::collections::HashMap;
use std::fs;

use anyhow::{Context, Result};
use heck::ToShoutySnakeCase;
use quote::format_ident;
use syn::parse::ParseStream;
use syn::{Attribute, Expr, Ident, Item, ItemEnum, LitStr, Token, Variant, Visibility};
use syn::{braced, parse_quote};

#[derive(Default)]
pub struct Source {
    /// In the order of the source files.
    pub declarations: Vec<Declaration>,
    /// The `pub` types that have no name in C, by their names in Rust.
    pub unnamed: HashMap<Ident, Item>,
    /// The values of all constants, for the lengths of arrays.
    pub constants: HashMap<Ident, Expr>,
    pub errors: Vec<ErrorRow>,
}

pub struct Declaration {
    /// What C calls it, without `struct` or `enum`. For a nameless enum, its first constant.
    pub name: String,
    /// Its typedef and its tag, as far as it has them: `uv_timer_t`, `struct uv_timer_s`.
    pub spellings: Vec<String>,
    pub item: Item,
}

pub struct ErrorRow {
    pub name: Ident,
    pub errno: Expr,
    pub message: LitStr,
}

impl Source {
    pub fn read(pattern: &str) -> Result<Self> {
        let mut source = Self::default();
        for path in glob::glob(pattern)? {
            let path = path?;
            let mut read = || {
                let file = syn::parse_file(&fs::read_to_string(&path)?)?;
                file.items.into_iter().try_for_each(|item| source.add(item))
            };
            read().with_context(|| format!("in {}", path.display()))?;
        }
        Ok(source)
    }

    /// The declaration of the type that Rust calls `name`.
    pub fn declaration(&self, name: &Ident) -> Option<&Declaration> {
        self.declarations.iter().find(|it| rust_name(&it.item) == Some(name))
    }

    /// The definition of the type that Rust calls `name`, whether or not C has a name for it.
    pub fn definition(&self, name: &Ident) -> Option<&Item> {
        self.declaration(name).map(|it| &it.item).or_else(|| self.unnamed.get(name))
    }

    fn add(&mut self, item: Item) -> Result<()> {
        if let Item::Const(it) = &item {
            self.constants.insert(it.ident.clone(), (*it.expr).clone());
        }
        let (attributes, visibility, name) = match &item {
            Item::Macro(it) => return self.add_macro(&it.mac),
            Item::Fn(it) if it.attrs.iter().any(is_no_mangle) => {
                self.declare(vec![it.sig.ident.to_string()], item);
                return Ok(());
            }
            Item::Const(it) if it.ident.to_string().starts_with("UV_") => {
                self.declare(vec![it.ident.to_string()], item);
                return Ok(());
            }
            Item::Struct(it) => (&it.attrs, &it.vis, &it.ident),
            Item::Type(it) => (&it.attrs, &it.vis, &it.ident),
            Item::Union(it) => (&it.attrs, &it.vis, &it.ident),
            _ => return Ok(()),
        };
        let aliases = aliases(attributes)?;
        if !aliases.is_empty() {
            self.declare(aliases, item);
        } else if matches!(visibility, Visibility::Public(_)) && attributes.iter().any(is_repr_c) {
            self.unnamed.insert(name.clone(), item);
        }
        Ok(())
    }

    fn add_macro(&mut self, call: &syn::Macro) -> Result<()> {
        if call.path.is_ident("errors") {
            self.errors = call.parse_body_with(parse_errors)?;
        } else if call.path.is_ident("c_enum") || call.path.is_ident("c_flags") {
            let (spelling, item) = call.parse_body_with(parse_enum)?;
            self.declare(vec![spelling], item.into());
        }
        Ok(())
    }

    fn declare(&mut self, spellings: Vec<String>, item: Item) {
        let name = match (spellings[0].as_str(), &item) {
            ("enum" | "#define", Item::Enum(it)) => it.variants[0].ident.to_string(),
            (spelling, _) => spelling.split(' ').next_back().unwrap_or(spelling).to_owned(),
        };
        self.declarations.push(Declaration { name, spellings, item });
    }
}

impl Declaration {
    /// The typedef and the tag of a struct that has both, and so can be declared ahead.
    pub fn typedef_and_tag(&self) -> Option<(&str, &str)> {
        match self.spellings.as_slice() {
            [typedef, tag] => Some((typedef, tag)),
            _ => None,
        }
    }
}

pub fn rust_name(item: &Item) -> Option<&Ident> {
    match item {
        Item::Enum(it) => Some(&it.ident),
        Item::Struct(it) => Some(&it.ident),
        Item::Type(it) => Some(&it.ident),
        Item::Union(it) => Some(&it.ident),
        _ => None,
    }
}

pub fn fields(item: &Item) -> Vec<&syn::Field> {
    match item {
        Item::Struct(it) => it.fields.iter().collect(),
        Item::Union(it) => it.fields.named.iter().collect(),
        _ => Vec::new(),
    }
}

pub fn is_public(field: &syn::Field) -> bool {
    matches!(field.vis, Visibility::Public(_))
}

/// What C calls a field: its own name if it is public, or else its alias, if it has one.
pub fn c_name(field: &syn::Field) -> Option<Ident> {
    if is_public(field) {
        return field.ident.clone();
    }
    aliases(&field.attrs).ok()?.first().map(|alias| format_ident!("{alias}"))
}

fn is_no_mangle(attribute: &Attribute) -> bool {
    *attribute == parse_quote!(#[unsafe(no_mangle)])
}

fn is_repr_c(attribute: &Attribute) -> bool {
    *attribute == parse_quote!(#[repr(C)])
}

/// The names in `#[doc(alias = "...", alias = "...")]`.
fn aliases(attributes: &[Attribute]) -> Result<Vec<String>> {
    let mut aliases = Vec::new();
    let lists = attributes.iter().filter_map(|attribute| attribute.meta.require_list().ok());
    for list in lists.filter(|list| list.path.is_ident("doc")) {
        list.parse_nested_meta(|alias| {
            aliases.push(alias.value()?.parse::<LitStr>()?.value());
            Ok(())
        })?;
    }
    Ok(aliases)
}

/// Reads the input of `c_enum!` or `c_flags!` as an enum whose variants have their C names.
fn parse_enum(input: ParseStream) -> syn::Result<(String, ItemEnum)> {
    let attributes = input.call(Attribute::parse_outer)?;
    input.parse::<Token![pub]>()?;
    let is_flags = input.parse::<Option<Token![struct]>>()?.is_some();
    input.parse::<Option<Token![enum]>>()?;
    let name: Ident = input.parse()?;
    input.parse::<Token![as]>()?;
    let spelling: LitStr = input.parse()?;
    input.parse::<Token![,]>()?;
    input.parse::<Ident>()?;
    let prefix = input.parse::<LitStr>()?.value();

    let body;
    braced!(body in input);
    let mut variants = Vec::<Variant>::new();
    while !body.is_empty() {
        let attributes = body.call(Attribute::parse_outer)?;
        body.parse::<Option<Token![const]>>()?;
        let name = body.parse::<Ident>()?.to_string();
        body.parse::<Token![=]>()?;
        let value: Expr = body.parse()?;
        body.parse::<Option<Token![,]>>()?;
        body.parse::<Option<Token![;]>>()?;
        let name =
            format_ident!("{prefix}{}", if is_flags { name } else { name.to_shouty_snake_case() });
        variants.push(parse_quote!(#(#attributes)* #name = #value));
    }
    Ok((
        spelling.value(),
        parse_quote!(#(#attributes)* #[repr(C)] pub enum #name { #(#variants),* }),
    ))
}

fn parse_errors(input: ParseStream) -> syn::Result<Vec<ErrorRow>> {
    let parse_row = |input: ParseStream| {
        let name = input.parse()?;
        input.parse::<Token![=]>()?;
        let errno = input.parse()?;
        input.parse::<Token![,]>()?;
        Ok(ErrorRow { name, errno, message: input.parse()? })
    };
    Ok(input.parse_terminated(parse_row, Token![;])?.into_iter().collect())
}
