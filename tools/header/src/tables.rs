//! What the templates take from the library's tables: the version, the errors and the X-macros.

use std::fmt::Display;

use anyhow::{Context, Result, bail};
use quote::{ToTokens, format_ident};
use syn::{Expr, Item};

use crate::source::{ErrorRow, Source};

/// Replaces each `@name@` in `line`.
pub fn expand(source: &Source, line: &str) -> Result<String> {
    let expand = |(index, part): (usize, &str)| match index % 2 {
        0 => Ok(part.to_owned()),
        _ => table(source, part),
    };
    line.split('@').enumerate().map(expand).collect()
}

fn table(source: &Source, name: &str) -> Result<String> {
    Ok(match name {
        "major" => version(source, 0)?,
        "minor" => version(source, 1)?,
        "patch" => version(source, 2)?,
        "typedefs" => typedefs(source).join("\n"),
        "error_codes" => source.errors.iter().map(error_code).collect::<Vec<_>>().join(",\n"),
        "error_map" => x_macro(source.errors.iter().map(|it| (&it.name, it.message.token()))),
        "handle_map" => x_macro(kinds(source, "HandleKind")?),
        "request_map" => x_macro(kinds(source, "RequestKind")?),
        "any_handle" => union_members(source, kinds(source, "HandleKind")?),
        "any_request" => union_members(source, kinds(source, "RequestKind")?),
        _ => bail!("a template asks for @{name}@, which is no table"),
    })
}

fn version(source: &Source, part: usize) -> Result<String> {
    match source.constants.get(&format_ident!("VERSION")) {
        Some(Expr::Array(parts)) => Ok(parts.elems[part].to_token_stream().to_string()),
        _ => bail!("the library has no VERSION array"),
    }
}

fn typedefs(source: &Source) -> Vec<String> {
    let structs = source.declarations.iter().filter_map(|it| it.typedef_and_tag());
    let mut lines: Vec<_> = structs.map(|(name, tag)| format!("typedef {tag} {name};")).collect();
    lines.sort();
    lines
}

fn error_code(ErrorRow { name, errno, .. }: &ErrorRow) -> String {
    format!("  UV_{name} = -{}", errno.to_token_stream().to_string().trim_start_matches("libc :: "))
}

/// The kinds that have a struct, each with that struct's stem: `("FS_EVENT", "fs_event")`.
fn kinds(source: &Source, name: &str) -> Result<Vec<(String, String)>> {
    let item = source.definition(&format_ident!("{name}")).with_context(|| format!("no {name}"))?;
    let Item::Enum(kinds) = item else { bail!("{name} is no enum") };
    let names = kinds.variants.iter().map(|it| it.ident.to_string().replacen("UV_", "", 1));
    let has_struct =
        |it: &String| !(it.starts_with("UNKNOWN_") || it.ends_with("_MAX") || it == "FILE");
    Ok(names
        .filter(has_struct)
        .map(|it| (it.clone(), it.trim_start_matches("NAMED_").to_lowercase()))
        .collect())
}

fn union_members(source: &Source, kinds: Vec<(String, String)>) -> String {
    let member = |(_, stem): (String, String)| {
        let declaration =
            source.declarations.iter().find(|it| it.name == format!("uv_{stem}_t"))?;
        Some(format!("  {} {stem};", declaration.name))
    };
    kinds.into_iter().filter_map(member).collect::<Vec<_>>().join("\n")
}

fn x_macro(rows: impl IntoIterator<Item = (impl Display, impl Display)>) -> String {
    rows.into_iter().map(|(a, b)| format!("  XX({a}, {b})")).collect::<Vec<_>>().join(" \\\n")
}
