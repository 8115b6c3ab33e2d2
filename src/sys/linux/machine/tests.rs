use std::fs;
use std::path::PathBuf;

use super::*;

const STAT: &[u8] =
    b"cpu  9 9 9 9 9 9 9\ncpu0 1 2 3 4 5 6 7 8\ncpu10 7 8 9 10 11 12\nintr 1 2 3 4 5 6\n";
const CPUINFO: &[u8] = b"processor\t: 0\nmodel\t\t: 1\nmodel name\t: Big: 3 GHz\n\n\
    processor\t: 5\nmodel name\t: Gone\n\nprocessor\t: 10\nCPU part\t: 0xd0c\n";
const MEMINFO: &[u8] = b"MemTotal:       16 kB\nMemFree:  1 kB\nMemAvailable:    0 kB\n";
const HYBRID: &[u8] = b"4:memory:/a:b\n3:cpuset:/other\n2:cpuacct,cpu:/docker/1\n0::/other\n";

#[test]
fn each_cpu_gets_its_own_times_and_model() {
    let cpus = cpu::parse(STAT, CPUINFO).unwrap();
    let times = |cpu: &Cpu| [cpu.user, cpu.nice, cpu.system, cpu.idle, cpu.interrupts];
    assert_eq!(
        Vec::from_iter(cpus.iter().map(times)),
        [[10, 20, 30, 40, 60], [70, 80, 90, 100, 120]]
    );
    assert_eq!([cpus[0].model, cpus[1].model], [b"Big: 3 GHz".as_slice(), b"Neoverse-N1"]);
    assert_eq!(cpus[1].number, b"10");
    assert_eq!(cpu::parse(STAT, b"").unwrap()[0].model, b"unknown");
}

#[test]
fn memory_figures_are_found_by_their_whole_names() {
    assert_eq!(parse_bytes(MEMINFO, b"MemTotal"), Some(16384));
    assert_eq!(parse_bytes(MEMINFO, b"MemAvailable"), Some(0));
    assert_eq!(parse_bytes(MEMINFO, b"Mem"), None);
    assert_eq!(parse_bytes(b"MemTotal: 16", b"MemTotal"), None);
    let stat = b"7 (a) 1 (b) R 1 7 7 0 -1 4194304 88 0 0 0 0 0 0 0 20 0 1 0 5 2703360 283 99 1";
    assert_eq!(parse_resident_pages(stat), Some(283));
}

#[test]
fn decimals_are_read_only_if_all_are_there() {
    assert_eq!(parse_decimals(b"0.52 1.00 12 2/345 678\n"), Some([0.52, 1.0, 12.0]));
    assert_eq!(parse_decimals::<3>(b"0.52 1.00"), None);
    assert_eq!(parse_decimals::<2>(b"0.52 1.2.3"), None);
}

/// A made-up /sys/fs/cgroup.
struct Mounts(PathBuf);

impl Mounts {
    fn new(name: &str, files: &[(&str, &str)]) -> Self {
        let root = std::env::temp_dir().join(format!("uvrs-{name}-{}/", std::process::id()));
        for (path, text) in files {
            fs::create_dir_all(root.join(path).parent().unwrap()).unwrap();
            fs::write(root.join(path), format!("{text}\n")).unwrap();
        }
        Self(root)
    }

    fn limits(&self, membership: &[u8]) -> (Option<u64>, Option<(u64, u64)>) {
        let groups = Groups { mounts: self.0.as_os_str().as_encoded_bytes(), membership };
        let memory = groups.memory_limit();
        (
            groups.cpu_limit(),
            memory.map(|(group, bytes)| (bytes, group.memory_in_use().unwrap_or(0))),
        )
    }
}

impl Drop for Mounts {
    fn drop(&mut self) {
        fs::remove_dir_all(&self.0).unwrap();
    }
}

#[test]
fn version_2_gives_the_groups_own_memory_and_the_tightest_cpu_quota() {
    let mounts = Mounts::new(
        "v2",
        &[
            ("cpu.max", "max 100000"),
            ("memory.max", "max"),
            ("a/cpu.max", "12800000 1000000"),
            ("a/memory.max", "1000"),
            ("a/memory.current", "900"),
            ("a/b/cpu.max", "250000 100000"),
            ("a/b/memory.max", "max"),
            ("a/b/memory.high", "500"),
            ("a/b/memory.current", "100"),
            ("over/cpu.max", "1000 100000"),
            ("over/memory.max", "10"),
            ("over/memory.current", "11"),
            ("bad/cpu.max", "1000 0"),
            ("bad/memory.max", "lots"),
        ],
    );
    assert_eq!(mounts.limits(b"0::/\n"), (None, Some((u64::MAX, 0))));
    assert_eq!(mounts.limits(b"0::/a\n"), (Some(12), Some((1000, 900))));
    assert_eq!(mounts.limits(b"0::/a/b\n"), (Some(2), Some((500, 100))));
    assert_eq!(mounts.limits(b"0::/over"), (Some(1), Some((10, 11))));
    assert_eq!(mounts.limits(b"0::/bad\n"), (None, None));
    assert_eq!(mounts.limits(b"0::/../a\n"), (None, None));
    assert_eq!(mounts.limits(format!("0::/a/{}", "x".repeat(5000)).as_bytes()).0, Some(12));
    let long = format!("0::/a/{}b\n", "./".repeat(200));
    assert_eq!(mounts.limits(long.as_bytes()), (Some(2), Some((500, 100))));
    assert_eq!(mounts.limits(b""), (None, None));
}

#[test]
fn version_1_finds_each_controller_in_its_own_hierarchy() {
    let mounts = Mounts::new(
        "v1",
        &[
            ("memory/memory.limit_in_bytes", "9223372036854710272"),
            ("memory/a:b/memory.limit_in_bytes", "4096"),
            ("memory/a:b/memory.soft_limit_in_bytes", "9223372036854771712"),
            ("memory/a:b/memory.usage_in_bytes", "96"),
            ("other/cpu.max", "1 1"),
        ],
    );
    assert_eq!(mounts.limits(HYBRID), (None, Some((4096, 96))));
    assert_eq!(mounts.limits(b"1:memory:/not/mounted\n"), (None, Some((u64::MAX, 0))));
}

#[test]
fn damaged_files_give_no_panic_and_nothing_impossible() {
    let mounts = Mounts::new("fuzz", &[("cpu.max", "4 2"), ("other/cpu.max", "1 2")]);
    let mut random = fastrand::Rng::with_seed(2);
    let mut damage = |text: &[u8]| {
        let mut text = text.to_vec();
        for _ in 0..random.usize(..6) {
            let at = random.usize(..=text.len());
            let end = text.len().min(at + random.usize(..6));
            let pieces =
                ["", "\n", " ", ":", "/", ".", ",", "\0", "é", "cpu", "99999999999999999999"];
            text.splice(at..end, random.choice(pieces).unwrap().bytes());
        }
        text
    };
    for _ in 0..10_000 {
        let (stat, cpuinfo) = (damage(STAT), damage(CPUINFO));
        for cpu in cpu::parse(&stat, &cpuinfo).unwrap() {
            assert!(integer(cpu.number).is_some() && !cpu.model.contains(&b'\n'));
        }
        assert!(parse_bytes(&damage(MEMINFO), b"MemTotal").is_none_or(|bytes| bytes % 1024 == 0));
        let loads = parse_decimals::<3>(&damage(b"0.52 1.00 12.25 2/345 678\n"));
        assert!(loads.into_iter().flatten().all(|load| load.is_finite() && load >= 0.0));
        for membership in [HYBRID, b"0::/other\n"] {
            assert!(matches!(mounts.limits(&damage(membership)), (None | Some(1 | 2), None)));
        }
    }
}
