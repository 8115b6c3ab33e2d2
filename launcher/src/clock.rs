//! The launcher's part in the virtual clock: it runs the keeper, and says what came of it.

use process_tree::{Clock, Hold, Inherited, Keeper, Name, Reason};
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};
use std::{fmt, thread};

const KEEPER_STACK: usize = 8 << 20;

/// A hold that took most of a run is named, however much was skipped, if it lasted this long.
const NOTICEABLE: Duration = Duration::from_secs(1);

/// Prints as the closing line.
pub struct Timekeeping {
    clock: &'static Clock,
    start: Instant,
    tally: Arc<Mutex<Tally>>,
}

#[derive(Default)]
struct Tally {
    /// For how long each has held the clock.
    holds: BTreeMap<(Reason, Name), Duration>,
    current: Option<(Hold, Instant)>,
}

impl Tally {
    fn note(&mut self, hold: Option<Hold>) {
        if let Some((Hold { reason, name }, since)) = self.current {
            *self.holds.entry((reason, name)).or_default() += since.elapsed();
        }
        self.current = hold.map(|hold| (hold, Instant::now()));
    }
}

impl Timekeeping {
    /// The keeper runs until the launcher exits. If it cannot be started, real time passes.
    pub fn start(clock: &'static Clock, inherited: Inherited, grace: u64) -> Self {
        let tally = Arc::<Mutex<Tally>>::default();
        let this = Self { clock, start: Instant::now(), tally: tally.clone() };
        _ = thread::Builder::new().stack_size(KEEPER_STACK).spawn(move || {
            Keeper::new(clock, inherited, grace).run(&mut |outcome| {
                tally.lock().map(|mut tally| tally.note(outcome.err())).is_ok()
            });
        });
        this
    }
}

impl fmt::Display for Timekeeping {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let (skipped, real) = (Duration::from_nanos(self.clock.lead()), self.start.elapsed());
        write!(out, "virtual clock: skipped {} in {}", Span(skipped), Span(real))?;
        let mut tally = self.tally.lock().expect("a panic aborts");
        tally.note(None);
        let longest = tally.holds.iter().max_by_key(|(_, time)| **time);
        let longest =
            longest.filter(|(_, time)| skipped < real || **time > NOTICEABLE.max(real / 2));
        let Some(((reason, name), &time)) = longest else { return Ok(()) };
        let name = name.split(|&byte| byte == 0).next().unwrap_or_default().escape_ascii();
        write!(out, "; for {}, ", Span(time))?;
        match reason {
            Reason::NoTimer => write!(out, "no loop on uvrs was waiting for a timer"),
            Reason::Busy => write!(out, "a thread of {name} was busy"),
            Reason::TimedWait => write!(out, "{name} was in a timed wait that is no loop's timer"),
            Reason::UnknownWait => write!(out, "{name} was in a system call that may end any time"),
            Reason::Hidden => write!(out, "/proc did not show what {name} was waiting for"),
            Reason::Grace => write!(out, "{name} was waiting for a peer outside (see --grace)"),
            Reason::InTransit => write!(out, "the kernel was delivering bytes to or from {name}"),
            Reason::Idle => write!(out, "nothing happened but the same timers, over and over"),
        }
    }
}

struct Span(Duration);

impl fmt::Display for Span {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self.0.as_secs_f64() {
            seconds @ ..600.0 => write!(out, "{seconds:.2} s"),
            seconds @ ..3600.0 => write!(out, "{:.0} min", seconds / 60.0),
            seconds @ ..172_800.0 => write!(out, "{:.1} h", seconds / 3600.0),
            seconds => write!(out, "{:.0} days", seconds / 86400.0),
        }
    }
}
