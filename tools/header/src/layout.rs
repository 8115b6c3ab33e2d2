//! Lists each struct with its visible fields, for the library's layout test.

use std::fmt::Write;

use anyhow::Result;
use syn::Item;

use crate::lower::{base, split};
use crate::source::{Source, fields, is_public, rust_name};

pub fn table(source: &Source) -> Result<String> {
    let mut text =
        "// Generated from the library's source by `make headers`.\n\nlayouts! {\n".to_owned();
    for declaration in &source.declarations {
        if let Item::Struct(_) | Item::Union(_) = declaration.item
            && let Some(name) = rust_name(&declaration.item)
        {
            let paths = paths(source, &declaration.item).join(", ");
            writeln!(text, "    {name} as {:?} {{ {paths} }}", declaration.spellings[0])?;
        }
    }
    Ok(text + "}\n")
}

/// As Rust spells them. A `base` is no field in C, but what it holds is.
fn paths(source: &Source, item: &Item) -> Vec<String> {
    let mut found = Vec::new();
    for field in fields(item).into_iter().filter(|field| is_public(field)) {
        let (Some(name), base) = (&field.ident, base(source, field)) else { continue };
        found.extend(base.is_none().then(|| name.to_string()));
        let unnamed = split(&field.ty).and_then(|(name, _)| source.unnamed.get(name));
        let inner = base.or(unnamed).map(|inner| paths(source, inner));
        found.extend(inner.into_iter().flatten().map(|path| format!("{name}.{path}")));
    }
    found
}
