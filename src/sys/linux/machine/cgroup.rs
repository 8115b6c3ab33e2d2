//! The limits that control groups, of either version, put on this process.
//!
//! A group's ancestors bind it too, so the tightest limit on the way to the root counts. That
//! also finds a container's own group, which version 1 mounts in place of the root.

use super::procfs::{self, integer, lines, split_at, words};

const UNLIMITED: u64 = u64::MAX;

/// Version 1 spells "no limit" as `i64::MAX` rounded down to a page, of whatever size.
const LEAST_UNLIMITED: u64 = i64::MAX as u64 - (1 << 20);

/// The groups of one process.
pub struct Groups<'a> {
    /// Where the hierarchies are mounted, with a closing slash.
    pub mounts: &'a [u8],
    /// The text of /proc/self/cgroup.
    pub membership: &'a [u8],
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct MemoryLimit {
    /// `u64::MAX` if none is set.
    pub bytes: u64,
    pub unused: u64,
}

#[derive(Clone, Copy)]
struct Group<'a> {
    mounts: &'a [u8],
    /// Empty in version 2, which has one hierarchy for all controllers.
    hierarchy: &'a [u8],
    path: &'a [u8],
}

impl<'a> Groups<'a> {
    /// Whole CPUs, and at least one.
    pub fn cpu_limit(&self) -> Option<u64> {
        self.lineage(b"cpu").filter_map(Group::cpu_limit).min()
    }

    pub fn memory_limit(&self) -> Option<MemoryLimit> {
        self.lineage(b"memory").filter_map(Group::memory_limit).reduce(|one, other| MemoryLimit {
            bytes: one.bytes.min(other.bytes),
            unused: one.unused.min(other.unused),
        })
    }

    fn lineage(&self, controller: &'a [u8]) -> impl Iterator<Item = Group<'a>> {
        core::iter::successors(self.find(controller), |group| {
            let slash = group.path.iter().rposition(|byte| *byte == b'/')?;
            Some(Group { path: &group.path[..slash], ..*group })
        })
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
        let is_outside = path.split(|byte| *byte == b'/').any(|name| name == b"..");
        let path = path.strip_suffix(b"/").unwrap_or(path);
        (!is_outside).then_some(Group { mounts: self.mounts, hierarchy, path })
    }
}

impl Group<'_> {
    fn cpu_limit(self) -> Option<u64> {
        let (quota, period) = match self.hierarchy {
            b"" => (self.number(b"cpu.max", 0)?, self.number(b"cpu.max", 1)?),
            _ => (self.number(b"cpu.cfs_quota_us", 0)?, self.number(b"cpu.cfs_period_us", 0)?),
        };
        quota.checked_div(period).filter(|_| quota != UNLIMITED).map(|cpus| cpus.max(1))
    }

    fn memory_limit(self) -> Option<MemoryLimit> {
        let [hard, soft, used]: [&[u8]; 3] = match self.hierarchy {
            b"" => [b"memory.max", b"memory.high", b"memory.current"],
            _ => {
                [b"memory.limit_in_bytes", b"memory.soft_limit_in_bytes", b"memory.usage_in_bytes"]
            }
        };
        // A limit of zero, as some runtimes write for a soft one, stands for none.
        let bytes = [hard, soft].into_iter().filter_map(|file| self.number(file, 0));
        let bytes = bytes.filter(|bytes| *bytes > 0).min()?;
        Some(MemoryLimit { bytes, unused: bytes.saturating_sub(self.number(used, 0).unwrap_or(0)) })
    }

    fn number(self, file: &[u8], index: usize) -> Option<u64> {
        let mut room = [0; 64];
        let path = [self.mounts, self.hierarchy, self.path, b"/", file];
        match words(procfs::read_start(&path, &mut room).ok()?).nth(index)? {
            b"max" | b"-1" => Some(UNLIMITED),
            word => integer(word).map(|it| if it < LEAST_UNLIMITED { it } else { UNLIMITED }),
        }
    }
}
