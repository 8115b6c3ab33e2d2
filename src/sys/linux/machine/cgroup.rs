//! The limits that control groups, of either version, put on this process.
//!
//! These are the ones that libuv reads, since programs size their heaps and pools by them.

use super::procfs::{self, integer, lines, split_at, words};

pub const UNLIMITED: u64 = u64::MAX;

/// Version 1 spells "no limit" as `i64::MAX` rounded down to a page, of whatever size.
const MIN_UNLIMITED: u64 = i64::MAX as u64 - (1 << 20);

/// The groups of one process.
pub struct Groups<'a> {
    /// Where the hierarchies are mounted, with a closing slash.
    pub mounts: &'a [u8],
    /// The text of /proc/self/cgroup.
    pub membership: &'a [u8],
}

#[derive(Clone, Copy)]
pub struct Group<'a> {
    mounts: &'a [u8],
    /// Empty in version 2, which has one hierarchy for all controllers.
    hierarchy: &'a [u8],
    path: &'a [u8],
}

impl<'a> Groups<'a> {
    /// The tightest quota of version 2 on the way to the root: whole CPUs, and at least one.
    pub fn cpu_limit(&self) -> Option<u64> {
        // Version 2 is listed last, so if it comes first there is no other.
        let own = self.membership.starts_with(b"0::").then(|| self.find(b""))?;
        core::iter::successors(own, Group::parent).filter_map(Group::cpu_limit).min()
    }

    /// The process's group, and its limit in bytes.
    pub fn memory_limit(&self) -> Option<(Group<'a>, u64)> {
        let own = self.find(b"memory")?;
        // Version 1 mounts a container's own group in place of the root.
        let root = (!own.hierarchy.is_empty()).then_some(Group { path: b"", ..own });
        [own].into_iter().chain(root).find_map(|group| Some((group, group.memory_limit()?)))
    }

    /// A controller belongs to version 2 unless a hierarchy of version 1 names it.
    fn find(&self, controller: &'a [u8]) -> Option<Group<'a>> {
        let path_under = |wanted: &[u8]| {
            lines(self.membership).find_map(|line| {
                let (names, path) = split_at(split_at(line, b':')?.1, b':')?;
                names.split(|byte| *byte == b',').any(|name| name == wanted).then_some(path)
            })
        };
        let (hierarchy, path) =
            [controller, b""].into_iter().find_map(|name| Some((name, path_under(name)?)))?;
        // A group outside this namespace's root is not mounted, nor is it bound by that root.
        let is_outside = path.starts_with(b"/../") || path == b"/..";
        let path = path.strip_suffix(b"/").unwrap_or(path);
        (!is_outside).then_some(Group { mounts: self.mounts, hierarchy, path })
    }
}

impl Group<'_> {
    pub fn memory_in_use(self) -> Option<u64> {
        let is_unified = self.hierarchy.is_empty();
        self.numbers(if is_unified { b"memory.current" } else { b"memory.usage_in_bytes" })[0]
    }

    fn parent(&self) -> Option<Self> {
        let slash = self.path.iter().rposition(|byte| *byte == b'/')?;
        Some(Self { path: &self.path[..slash], ..*self })
    }

    fn cpu_limit(self) -> Option<u64> {
        let [quota, period] = self.numbers(b"cpu.max");
        quota.filter(|quota| *quota != UNLIMITED)?.checked_div(period?).map(|cpus| cpus.max(1))
    }

    fn memory_limit(self) -> Option<u64> {
        let [hard, soft]: [&[u8]; 2] = match self.hierarchy {
            b"" => [b"memory.max", b"memory.high"],
            _ => [b"memory.limit_in_bytes", b"memory.soft_limit_in_bytes"],
        };
        // A limit of zero, as some runtimes write for a soft one, stands for none.
        let limit = |file| self.numbers(file)[0].filter(|bytes| *bytes > 0);
        Some(limit(hard)?.min(limit(soft).unwrap_or(UNLIMITED)))
    }

    /// The first two in a file.
    fn numbers(self, file: &[u8]) -> [Option<u64>; 2] {
        let mut buf = [0; 64];
        let path = [self.mounts, self.hierarchy, self.path, b"/", file];
        let mut words = words(procfs::read_start(&path, &mut buf).unwrap_or_default());
        core::array::from_fn(|_| match words.next()? {
            b"max" => Some(UNLIMITED),
            word => integer(word).map(|it| if it < MIN_UNLIMITED { it } else { UNLIMITED }),
        })
    }
}
