//! Turns one declaration into C89, with cbindgen.

use std::fs;

use anyhow::{Context, Result, ensure};
use cbindgen::{Builder, Config, DocumentationStyle, ExportConfig, Language, Style};
use quote::{ToTokens, format_ident};
use syn::{Item, ItemEnum, parse_quote};

use crate::lower::{Lowering, SPACE};
use crate::source::{Declaration, Source, rust_name};

const WIDTH: usize = 100;
const EXPORT: &str = "UV_EXTERN ";

/// Names a type for cbindgen that is to have no name in C.
const NAMELESS: &str = "nameless";

/// The C text of `declaration`, and the declarations that must come before it.
pub fn render<'a>(
    source: &'a Source,
    declaration: &Declaration,
) -> Result<(String, Vec<&'a Declaration>)> {
    let mut lowering = Lowering::new(source);
    let spelling = declaration.spellings.last().context("no C name")?;
    let (name, style) = match spelling.split_once(' ') {
        Some((_, tag)) => (tag, Style::Tag),
        None if spelling == "enum" || spelling == "#define" => (NAMELESS, Style::Tag),
        None => (spelling.as_str(), Style::Type),
    };
    let item = match lowering.item(&declaration.item, format_ident!("{name}"))? {
        Item::Enum(it) if spelling == "#define" => return Ok((defines(&it)?, Vec::new())),
        item => item,
    };
    let mut text = cbindgen(&item, name, style)?;

    while let Some(member) = lowering.members.pop() {
        let lowered = lowering.item(member, format_ident!("{NAMELESS}"))?;
        let body = cbindgen(&lowered, NAMELESS, Style::Tag)?;
        let lines: Vec<_> =
            body.trim_end_matches(';').lines().skip_while(|it| it.starts_with("//")).collect();
        let name = rust_name(member).context("a member has no name")?;
        text = text.replace(&format!("\n  {name} "), &format!("\n  {} ", lines.join("\n  ")));
    }
    if let Item::Fn(_) = item {
        text = mark_as_export(&text);
    }
    Ok((to_c89(&text), lowering.needs))
}

/// cbindgen's own prefix would go on a line by itself whenever the parameters wrap.
fn mark_as_export(function: &str) -> String {
    let mark = |line: &str| match line.chars().next() {
        Some('/') => line.to_owned(),
        Some(' ') => " ".repeat(EXPORT.len()) + line,
        _ => EXPORT.to_owned() + line,
    };
    function.lines().map(mark).collect::<Vec<_>>().join("\n")
}

/// Flags that programs test for with `#ifdef`.
fn defines(flags: &ItemEnum) -> Result<String> {
    let mut lines = Vec::new();
    for (index, variant) in flags.variants.iter().enumerate() {
        let (name, (_, value)) =
            (&variant.ident, variant.discriminant.as_ref().context("no value")?);
        let heading = flags.attrs.iter().filter(|_| index == 0);
        let comments = heading.chain(&variant.attrs);
        let constant = parse_quote!(#(#comments)* pub const #name: c_int = #value;);
        lines.push(cbindgen(&constant, NAMELESS, Style::Tag)?);
    }
    Ok(to_c89(&lines.join("\n")))
}

fn cbindgen(item: &Item, name: &str, style: Style) -> Result<String> {
    let config = Config {
        language: Language::C,
        style,
        no_includes: true,
        usize_is_size_t: true,
        line_length: WIDTH - EXPORT.len(),
        documentation_style: DocumentationStyle::C99,
        export: ExportConfig { include: vec![name.into()], ..Default::default() },
        ..Default::default()
    };
    let file = tempfile::Builder::new().suffix(".rs").tempfile()?;
    fs::write(&file, item.to_token_stream().to_string())?;
    let mut text = Vec::new();
    Builder::new().with_config(config).with_src(&file).generate()?.write(&mut text);
    let text = String::from_utf8(text)?.trim().to_owned();
    ensure!(!text.is_empty(), "cbindgen cannot express it");
    Ok(text.replace(SPACE, " ").replace(&format!(" {NAMELESS} {{"), " {"))
}

/// C89 has no `//` comments, and no comma after an enum's last constant.
fn to_c89(text: &str) -> String {
    let text = text.replace(",\n}", "\n}");
    let lines: Vec<_> = text.lines().collect();
    let is_comment = |line: &str| line.trim_start().starts_with("//");
    let convert = |run: &[&str]| match run[0].split_once("//") {
        Some((indent, _)) => {
            let prose: Vec<_> =
                run.iter().map(|line| line[indent.len() + 2..].replace("*/", "* /")).collect();
            format!("{indent}/*{} */", prose.join(&format!("\n{indent} *")))
        }
        None => run[0].to_owned(),
    };
    let runs = lines.chunk_by(|a, b| is_comment(a) && is_comment(b));
    runs.map(convert).collect::<Vec<_>>().join("\n")
}
