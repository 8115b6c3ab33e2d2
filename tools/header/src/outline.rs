//! Fills the templates, which give the headers their order and their headings.
//!
//! A line `@declare tcp socketpair` becomes every declaration whose name, less `uv_`, starts with
//! one of those stems. The longest stem in any template wins. `@name@` becomes one of `tables`.

use std::collections::HashSet;

use anyhow::{Context, Result};
use syn::Item;

use crate::render::render;
use crate::source::{Declaration, Source};
use crate::tables;

pub struct Outline<'a> {
    source: &'a Source,
    /// Each declaration with the stem that claims it.
    claims: Vec<(&'a str, &'a Declaration)>,
    written: HashSet<&'a str>,
}

impl<'a> Outline<'a> {
    pub fn new(source: &'a Source, templates: impl Iterator<Item = &'a str>) -> Result<Self> {
        let all_stems: Vec<_> =
            templates.flat_map(str::lines).filter_map(stems).flatten().collect();
        let claim = |declaration: &'a Declaration| {
            let name = declaration.name.to_lowercase();
            let name = name.trim_start_matches("uv_");
            let stem = all_stems
                .iter()
                .filter(|stem| name.starts_with(**stem))
                .max_by_key(|stem| stem.len());
            let unclaimed = || {
                format!("no @declare line in tools/header/templates claims {}", declaration.name)
            };
            Ok((*stem.with_context(unclaimed)?, declaration))
        };
        let claims = source.declarations.iter().map(claim).collect::<Result<_>>()?;
        Ok(Self { source, claims, written: HashSet::new() })
    }

    pub fn fill(&mut self, template: &str) -> Result<String> {
        let mut text =
            "/* Generated from the library's source by `make headers`. */\n\n".to_owned();
        for line in template.lines() {
            match stems(line) {
                Some(stems) => text += &self.section(&stems)?,
                None => text += &tables::expand(self.source, line)?,
            }
            text += "\n";
        }
        Ok(text)
    }

    /// Types come first, then functions. Each group is in the order of the stems.
    fn section(&mut self, stems: &[&str]) -> Result<String> {
        let claimed_by =
            |stem| self.claims.iter().filter(move |claim| claim.0 == stem).map(|claim| claim.1);
        let mut declarations: Vec<_> = stems.iter().copied().flat_map(claimed_by).collect();
        declarations.sort_by_key(|it| matches!(it.item, Item::Fn(_)));
        let mut paragraphs = Vec::new();
        for declaration in declarations {
            self.write(declaration, &mut paragraphs)?;
        }
        Ok(paragraphs.join("\n\n"))
    }

    /// Adds `declaration` after whatever it needs, unless it has been written already.
    fn write(&mut self, declaration: &'a Declaration, paragraphs: &mut Vec<String>) -> Result<()> {
        if self.written.insert(&declaration.name) {
            let (text, needs) = render(self.source, declaration)
                .with_context(|| format!("in {}", declaration.name))?;
            for needed in needs {
                self.write(needed, paragraphs)?;
            }
            match paragraphs.last_mut() {
                Some(last) if text.starts_with("#define") => *last += &format!("\n{text}"),
                _ => paragraphs.push(text),
            }
        }
        Ok(())
    }
}

fn stems(line: &str) -> Option<Vec<&str>> {
    Some(line.strip_prefix("@declare ")?.split_whitespace().collect())
}
