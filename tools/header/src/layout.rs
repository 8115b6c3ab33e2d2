//! Lists each struct and visible field under both its names, for the library's layout test.

use std::fmt::Write;

use anyhow::Result;
use syn::Item;
use syn::ext::IdentExt;

use crate::lower::{base, split};
use crate::source::{Source, fields, is_public, rust_name};

pub fn table(source: &Source) -> Result<String> {
    let mut text =
        "// Generated from the library's source by `make headers`.\n\nlayouts! {\n".to_owned();
    for declaration in &source.declarations {
        if let Item::Struct(_) | Item::Union(_) = declaration.item
            && let Some(name) = rust_name(&declaration.item)
        {
            writeln!(text, "    {name} as {:?} {{", declaration.spellings[0])?;
            for path in paths(source, &declaration.item) {
                writeln!(text, "        {} as {:?},", path.rust, path.c)?;
            }
            writeln!(text, "    }}")?;
        }
    }
    Ok(text + "}\n")
}

struct FieldPath {
    rust: String,
    c: String,
}

fn paths(source: &Source, item: &Item) -> Vec<FieldPath> {
    let mut paths = Vec::new();
    for field in fields(item).into_iter().filter(|field| is_public(field)) {
        let Some(name) = &field.ident else { continue };
        let c_prefix = if base(source, field).is_some() {
            String::new()
        } else {
            paths.push(FieldPath { rust: name.to_string(), c: name.unraw().to_string() });
            format!("{}.", name.unraw())
        };
        let unnamed = split(&field.ty).and_then(|(name, _)| source.unnamed.get(name));
        if let Some(inner) = base(source, field).or(unnamed) {
            paths.extend(self::paths(source, inner).into_iter().map(|FieldPath { rust, c }| {
                FieldPath { rust: format!("{name}.{rust}"), c: format!("{c_prefix}{c}") }
            }));
        }
    }
    paths
}
