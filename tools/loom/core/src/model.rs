//! Running a model, and the loom objects that stand for addresses in it.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::ptr;
use std::rc::Rc;
use std::sync::atomic::AtomicU64 as Counter;
use std::sync::atomic::Ordering::Relaxed;

pub use loom::{explore as resume_exploring, stop_exploring};

use loom::cell::UnsafeCell;
use loom::sync::atomic::AtomicU64;

const MAX_CELLS: usize = 160;
const MAX_ATOMICS: usize = 24;
const STACK_WORDS: usize = 8 << 10;

/// All are made before a model starts, since loom takes making one for writing to it.
struct Shadows<T> {
    spare: Vec<Rc<T>>,
    by_address: BTreeMap<usize, Rc<T>>,
}

impl<T: Default> Shadows<T> {
    fn new(count: usize) -> Self {
        Self { spare: (0..count).map(|_| Rc::default()).collect(), by_address: BTreeMap::new() }
    }

    fn of(&mut self, address: usize) -> Rc<T> {
        let spare = || self.spare.pop().expect("the model needs a higher limit on shadows");
        self.by_address.entry(address).or_insert_with(spare).clone()
    }
}

struct Memory {
    cells: Shadows<UnsafeCell<()>>,
    atomics: Shadows<AtomicU64>,
}

thread_local! {
    /// loom runs all the threads of a model on one real thread.
    static MEMORY: RefCell<Option<Memory>> = const { RefCell::new(None) };
}

/// Runs `model` under every schedule that has up to `preemptions` forced switches of thread, or
/// under every schedule. Returns how many that were.
pub fn explore(preemptions: Option<usize>, model: fn()) -> u64 {
    let mut explorer = loom::model::Builder::new();
    explorer.preemption_bound = preemptions;
    explorer.max_branches = 5_000;
    let schedules = std::sync::Arc::new(Counter::new(0));
    let counter = schedules.clone();
    explorer.check(move || {
        counter.fetch_add(1, Relaxed);
        let (cells, atomics) = (Shadows::new(MAX_CELLS), Shadows::new(MAX_ATOMICS));
        MEMORY.set(Some(Memory { cells, atomics }));
        // The first thread's own stack is too small for `uv_run`.
        spawn(model).join().expect("a panic ends the test");
        MEMORY.take();
    });
    schedules.load(Relaxed)
}

pub fn spawn(body: impl FnOnce() + 'static) -> loom::thread::JoinHandle<()> {
    struct Sendable<F>(F);
    // SAFETY: it stays on the one real thread.
    unsafe impl<F> Send for Sendable<F> {}
    let body = Sendable(body);
    let thread = loom::thread::Builder::new().stack_size(STACK_WORDS);
    thread.spawn(move || ({ body }.0)()).expect("loom's threads always start")
}

/// Fails unless every use of a cell or atomic in `object`, by any thread, happens before this.
pub fn assert_may_free<T>(object: &T) {
    let start = ptr::from_ref(object).addr();
    MEMORY.with_borrow(|memory| {
        let cells = &memory.as_ref().expect("a model is running").cells.by_address;
        cells.range(start..start + size_of::<T>()).for_each(|(_, cell)| cell.with_mut(drop));
    });
}

fn cell_at<T: ?Sized>(place: *const T) -> Option<Rc<UnsafeCell<()>>> {
    MEMORY.with_borrow_mut(|memory| Some(memory.as_mut()?.cells.of(place.addr())))
}

pub(crate) fn note_read<T: ?Sized>(place: *const T) {
    cell_at(place).inspect(|cell| cell.with(drop));
}

pub(crate) fn note_write<T: ?Sized>(place: *const T) {
    cell_at(place).inspect(|cell| cell.with_mut(drop));
}

/// Outside a model there is none.
pub fn atomic_at<T>(place: *const T) -> Option<Rc<AtomicU64>> {
    MEMORY.with_borrow_mut(|memory| Some(memory.as_mut()?.atomics.of(place.addr())))
}

pub fn is_running() -> bool {
    MEMORY.with_borrow(Option::is_some)
}
