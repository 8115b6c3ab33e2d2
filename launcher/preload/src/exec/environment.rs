//! What an environment needs for its process to be a part of the run.

use arrayvec::ArrayVec;
use core::ffi::{CStr, c_char};
use core::{ptr, slice};
use process_tree::Run;

/// A null-terminated array of strings, or null for an empty one.
pub type Strings = *const *const c_char;

/// The variables that are lists with colons, and how the launcher's items in them end.
const LISTS: [(&[u8], &[&[u8]]); 3] = [
    (b"LD_PRELOAD=", &[b"libuv.so.1", b"libuvrs.so", b"libuvrs-preload.so"]),
    (b"LD_LIBRARY_PATH=", &[b"/uvrs-preload"]),
    (b"ASAN_OPTIONS=", &[b"verify_asan_link_order=0"]),
];

/// Each `UVRS_` variable, and each list with only the launcher's items, as strings in a row.
/// They are copied, because a program may overwrite its environment to set its title.
static mut NEEDED: ArrayVec<u8, 16384> = ArrayVec::new_const();

/// # Safety
///
/// Only once, and before any other function here.
pub unsafe fn remember(variables: Strings) {
    if process_tree::variable(Run::VARIABLE).is_none() {
        return;
    }
    // SAFETY: the caller passes the environment, and nothing else refers to `NEEDED` yet.
    let (variables, needed) = unsafe { (each(variables), (&raw mut NEEDED).as_mut_unchecked()) };
    for variable in variables {
        let start = needed.len();
        let mut add = |bytes: &[u8]| needed.try_extend_from_slice(bytes).is_ok();
        let fits = match LISTS.iter().find(|(name, _)| variable.starts_with(name)) {
            Some((name, ours)) => {
                let is_ours = |item: &&[u8]| ours.iter().any(|end| item.ends_with(end));
                let mut items = items(variable).filter(is_ours);
                items.next().is_some_and(|first| add(name) && add(first))
                    && items.all(|item| add(b":") && add(item))
            }
            None => variable.starts_with(b"UVRS_") && add(variable),
        };
        if !(fits && add(b"\0")) {
            needed.truncate(start);
        }
    }
}

fn needed() -> impl Iterator<Item = &'static [u8]> + Clone {
    // SAFETY: it does not change after the constructor.
    let needed = unsafe { (&raw const NEEDED).as_ref_unchecked() };
    needed.split(|&byte| byte == 0).filter(|variable| !variable.is_empty())
}

/// Each is followed by a NUL in memory.
unsafe fn each<'a>(strings: Strings) -> impl Iterator<Item = &'a [u8]> + Clone {
    // SAFETY: the caller passes valid strings.
    (0..).map_while(move |index| unsafe {
        let string = (!strings.is_null()).then(|| *strings.add(index))?;
        (!string.is_null()).then(|| CStr::from_ptr(string).to_bytes())
    })
}

/// With its `=`.
fn name(variable: &[u8]) -> &[u8] {
    variable.split_inclusive(|&byte| byte == b'=').next().unwrap_or_default()
}

fn items(variable: &[u8]) -> impl Iterator<Item = &[u8]> {
    variable[name(variable).len()..].split(|&byte| byte == b':')
}

/// What `given` lacks: each variable, and the list that it has by that name, if any.
fn missing<'a>(
    given: impl Iterator<Item = &'a [u8]> + Clone,
) -> impl Iterator<Item = (&'static [u8], Option<&'a [u8]>)> + Clone {
    // If the run's own variable is there, a switch that is not has been turned off on purpose.
    let is_cleared =
        !given.clone().any(|it| name(it).strip_suffix(b"=") == Some(Run::VARIABLE.to_bytes()));
    needed().filter_map(move |variable| {
        let present = given.clone().find(|it| name(it) == name(variable));
        let is_missing = match present {
            _ if variable.starts_with(b"UVRS_") => is_cleared && present.is_none(),
            Some(list) => {
                items(variable).any(|item| !list.windows(item.len()).any(|it| it == item))
            }
            None => true,
        };
        is_missing.then_some((variable, present))
    })
}

/// Calls `exec` with those variables, and whatever the run needs besides.
pub unsafe fn completed<R>(variables: Strings, exec: impl FnOnce(Strings) -> R) -> R {
    // SAFETY: the caller passes valid strings.
    let given = unsafe { each(variables) };
    let missing = missing(given.clone());
    let text_size: usize =
        missing.clone().map(|(ours, list)| ours.len() + list.map_or(0, <[u8]>::len) + 2).sum();
    if text_size == 0 {
        return exec(variables);
    }
    let slots = given.clone().count() + missing.clone().count() + 1;
    with_zeroed_words(slots + text_size.div_ceil(size_of::<usize>()), |words| {
        let Some((array, text)) = words.split_at_mut_checked(slots) else { return exec(variables) };
        // SAFETY: a word is that many bytes.
        let mut text =
            unsafe { slice::from_raw_parts_mut(text.as_mut_ptr().cast::<u8>(), text_size) };
        let kept = given.filter(|it| !missing.clone().any(|(ours, _)| name(ours) == name(it)));
        let added = missing.clone().map(|(ours, list)| {
            let theirs = list.map(|list| &list[name(list).len()..]).filter(|it| !it.is_empty());
            let bytes = ours.iter().chain(theirs.into_iter().flat_map(|it| b":".iter().chain(it)));
            let string = text.split_off_mut(..=bytes.clone().count()).expect("it has been counted");
            string.iter_mut().zip(bytes).for_each(|(to, from)| *to = *from);
            &*string
        });
        array.iter_mut().zip(kept.chain(added)).for_each(|(slot, it)| *slot = it.as_ptr() as usize);
        exec(array.as_ptr().cast())
    })
}

/// From the stack if they fit, because a mapping made after `vfork()` stays with the parent.
/// Without memory, `work` gets none.
#[inline(never)]
fn with_zeroed_words<R>(count: usize, work: impl FnOnce(&mut [usize]) -> R) -> R {
    if let Some(words) = [0; 512].get_mut(..count) {
        return work(words);
    }
    let (size, access) = (count * size_of::<usize>(), libc::PROT_READ | libc::PROT_WRITE);
    // SAFETY: the mapping is new, and is used only until it is removed.
    unsafe {
        let words = libc::mmap(
            ptr::null_mut(),
            size,
            access,
            libc::MAP_PRIVATE | libc::MAP_ANONYMOUS,
            -1,
            0,
        );
        if words == libc::MAP_FAILED {
            return work(&mut []);
        }
        let result = work(slice::from_raw_parts_mut(words.cast(), count));
        libc::munmap(words, size);
        result
    }
}

/// Puts back into this process's own environment the variables that it has removed, for the
/// functions that take no other.
///
/// # Safety
///
/// As for `putenv`, unless nothing has been removed.
pub unsafe fn restore() {
    // SAFETY: the environment holds valid strings, and ours live for ever.
    unsafe {
        let removed = missing(each(super::environ)).filter(|(_, list)| list.is_none());
        for variable in removed.map(|(ours, _)| ours).take(32).collect::<ArrayVec<_, 32>>() {
            libc::putenv(variable.as_ptr().cast_mut().cast());
        }
    }
}
