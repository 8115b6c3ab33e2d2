//! Finds uvrs and the preload library, and tells the dynamic loader to load them first.

use crate::Variables;
use process_tree::usage;
use std::env;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

const LIBRARY: &str = "libuv.so.1";
const PRELOAD: &str = "libuvrs-preload.so";

// LD_PRELOAD cannot hold a space, but LD_LIBRARY_PATH can. So the library has a second name, which
// no program's run path holds, in a folder that holds only it and the preload library.
// musl searches that variable first, and does not know a preloaded library by its soname. So there
// the alias keeps the name, and is always used.
const IS_MUSL: bool = cfg!(target_env = "musl");
const ALIAS: &str = if IS_MUSL { LIBRARY } else { "libuvrs.so" };
const ALIAS_FOLDER: &str = "uvrs-preload";

pub fn variables() -> Result<Variables, String> {
    let folder = library_folder()?;
    let holds =
        |bytes: &[u8]| folder.as_os_str().as_encoded_bytes().iter().any(|b| bytes.contains(b));
    if holds(b":;$") {
        return Err(format!(
            "the dynamic loader cannot be given {folder:?}; move uvrs to a path without : ; or $"
        ));
    }

    // AddressSanitizer insists on loading first, lest a library replace malloc. uvrs does not.
    let mut variables = vec![prepend("ASAN_OPTIONS", "verify_asan_link_order=0")];
    let launcher = usage::LAUNCHER_VARIABLE.to_str().expect("it is ASCII");
    variables.push((launcher, usage::identity().as_str().into()));
    let aliases = folder.join(ALIAS_FOLDER);
    if holds(b" ") || IS_MUSL {
        variables.push(prepend("LD_LIBRARY_PATH", &aliases));
    }
    if holds(b" ") {
        variables.push(prepend("LD_PRELOAD", format!("{ALIAS}:{PRELOAD}")));
    } else {
        let mut both = if IS_MUSL { &aliases } else { &folder }.join(LIBRARY).into_os_string();
        both.extend([OsStr::new(":"), aliases.join(PRELOAD).as_os_str()]);
        variables.push(prepend("LD_PRELOAD", both));
    }
    Ok(variables)
}

/// Beside the launcher in a build folder, and in `../lib` once installed. The alias tells our
/// folder from one that holds libuv itself, as `/usr/lib` may.
fn library_folder() -> Result<PathBuf, String> {
    let launcher = env::current_exe().map_err(|error| format!("cannot find itself: {error}"))?;
    let beside = launcher.parent().unwrap_or(Path::new("/"));
    let installed = beside.with_file_name("lib");
    [beside, &installed]
        .into_iter()
        .find(|folder| folder.join(ALIAS_FOLDER).join(ALIAS).is_file())
        .map(Path::to_owned)
        .ok_or_else(|| format!("its library is in neither {beside:?} nor {installed:?}"))
}

/// Puts an item at the head of the colon-separated list in a variable.
fn prepend(name: &'static str, item: impl AsRef<OsStr>) -> (&'static str, OsString) {
    let mut list = item.as_ref().to_owned();
    if let Some(rest) = env::var_os(name).filter(|rest| !rest.is_empty()) {
        list.extend([OsStr::new(":"), &rest]);
    }
    (name, list)
}
