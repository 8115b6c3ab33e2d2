//! Generates `include/`, and the table of the layout test, from the library's source.
//!
//! `source` finds what C is to see, `lower` respells it in the Rust that cbindgen understands,
//! `render` has cbindgen turn that into C, and `outline` sets the result in `templates/`.

mod layout;
mod lower;
mod outline;
mod render;
mod source;
mod tables;

use std::path::Path;
use std::{env, fs};

use anyhow::{Context, Result};

use outline::Outline;
use source::Source;

/// Each comes after those that it includes.
const TEMPLATES: [(&str, &str); 4] = [
    ("include/uv/version.h", include_str!("../templates/uv/version.h.in")),
    ("include/uv/errno.h", include_str!("../templates/uv/errno.h.in")),
    ("include/uv/unix.h", include_str!("../templates/uv/unix.h.in")),
    ("include/uv.h", include_str!("../templates/uv.h.in")),
];

/// Written if anything is exported under the prefix `uvrs_`.
const EXTENSIONS: (&str, &str) = ("include/uv/rs.h", include_str!("../templates/uv/rs.h.in"));

fn main() -> Result<()> {
    let output = env::args_os().nth(1).context("usage: uvrs-header OUTPUT_FOLDER")?;
    let write = |name: &str, text: String| {
        let path = Path::new(&output).join(name);
        fs::create_dir_all(path.with_file_name(""))?;
        fs::write(&path, text).with_context(|| format!("cannot write {}", path.display()))
    };

    let source = Source::read("src/**/*.rs")?;
    let has_extensions = source.declarations.iter().any(|it| it.name.starts_with("uvrs_"));
    let templates: Vec<_> =
        TEMPLATES.into_iter().chain(has_extensions.then_some(EXTENSIONS)).collect();

    let mut outline = Outline::new(&source, templates.iter().map(|(_, template)| *template))?;
    for (name, template) in templates {
        write(name, outline.fill(template)?)?;
    }
    write("src/layout/table.rs", layout::table(&source)?)
}
