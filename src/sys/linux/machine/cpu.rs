//! The CPUs that are online.

use alloc::vec::Vec;

use super::procfs::{self, fields, integer, lines, words};
use crate::raw::heap::TryGrow;
use crate::raw::{Error, Result};

/// /proc counts in ticks of `USER_HZ`, which is 100 whatever the kernel's own rate.
const MILLIS_PER_TICK: u64 = 10;

const UNKNOWN_MODEL: &[u8] = b"unknown";

/// Times are in milliseconds.
#[derive(Debug, PartialEq)]
pub struct Cpu<'a> {
    /// In decimal, as the kernel's files spell it.
    pub number: &'a [u8],
    pub model: &'a [u8],
    pub megahertz: u64,
    pub user: u64,
    pub nice: u64,
    pub system: u64,
    pub idle: u64,
    pub interrupts: u64,
}

/// Lends `use_them` the CPUs, in order.
pub fn with_cpus<T>(use_them: impl FnOnce(&[Cpu]) -> Result<T>) -> Result<T> {
    let times = procfs::read_whole(b"/proc/stat")?;
    let descriptions = match procfs::read_whole(b"/proc/cpuinfo") {
        Err(Error::ENOMEM) => return Err(Error::ENOMEM),
        read => read.unwrap_or_default(),
    };
    let mut cpus = parse(&times, &descriptions)?;
    for cpu in &mut cpus {
        cpu.megahertz = kilohertz(cpu.number).unwrap_or(0) / 1000;
    }
    use_them(&cpus)
}

fn kilohertz(number: &[u8]) -> Option<u64> {
    let path = [b"/sys/devices/system/cpu/cpu", number, b"/cpufreq/scaling_cur_freq"];
    integer(procfs::read_start(&path, &mut [0; 32]).ok()?.trim_ascii())
}

/// Joins /proc/stat with /proc/cpuinfo.
pub(super) fn parse<'a>(times: &'a [u8], descriptions: &'a [u8]) -> Result<Vec<Cpu<'a>>> {
    let mut cpus = Vec::new();
    for cpu in lines(times).filter_map(parse_times) {
        cpus.try_push(cpu)?;
    }
    let mut described = None;
    for (name, value) in fields(descriptions) {
        match (name, described) {
            (b"processor", _) => {
                described =
                    cpus.binary_search_by_key(&integer(value), |cpu| integer(cpu.number)).ok();
            }
            (b"model name", Some(index)) => cpus[index].model = value,
            (b"CPU part", Some(index)) => cpus[index].model = arm_model(value),
            _ => {}
        }
    }
    Ok(cpus)
}

fn parse_times(line: &[u8]) -> Option<Cpu<'_>> {
    let mut words = words(line);
    let number = words.next()?.strip_prefix(b"cpu").filter(|number| integer(number).is_some())?;
    let mut times = [0; 6];
    for time in &mut times {
        *time = integer(words.next()?)?.saturating_mul(MILLIS_PER_TICK);
    }
    let [user, nice, system, idle, _waiting, interrupts] = times;
    Some(Cpu { number, model: UNKNOWN_MODEL, megahertz: 0, user, nice, system, idle, interrupts })
}

/// AArch64 gives a part number in place of a name.
fn arm_model(part: &[u8]) -> &'static [u8] {
    const MODELS: &[u8] = b"\
        0xd01: Cortex-A32\n 0xd03: Cortex-A53\n 0xd04: Cortex-A35\n 0xd05: Cortex-A55\n\
        0xd06: Cortex-A65\n 0xd07: Cortex-A57\n 0xd08: Cortex-A72\n 0xd09: Cortex-A73\n 0xd0a: Cortex-A75\n\
        0xd0b: Cortex-A76\n 0xd0c: Neoverse-N1\n 0xd0d: Cortex-A77\n 0xd0e: Cortex-A76AE\n\
        0xd41: Cortex-A78\n 0xd42: Cortex-A78AE\n 0xd4a: Neoverse-E1\n 0xd4b: Cortex-A78C\n\
        0xd4f: Neoverse-V2";
    fields(MODELS).find(|(known, _)| *known == part).map_or(UNKNOWN_MODEL, |(_, model)| model)
}
