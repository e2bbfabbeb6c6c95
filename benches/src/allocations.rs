//! What Mass uses besides time: allocations in a steady frame, and processor time between ticks.

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};
use std::time::Duration;
use std::{hint, io, thread};

use anyhow::{Result, ensure};
use harness::{Figure, Study};
use workloads::Workload;

use crate::cases::case;

pub(crate) const STUDY: Study = Study { name: "allocations", run };

const TICKED: [Workload; 10] = [
    Workload::Iter10k,
    Workload::Fragmented,
    Workload::SteerPar,
    Workload::DeferredTag10,
    Workload::DeferredTagAll,
    Workload::DeferredChurn,
    Workload::Pipeline,
    Workload::Toggle,
    Workload::Changes,
    Workload::Schedule100,
];

fn run(once: bool) -> Result<Vec<Figure>> {
    let seen = count_allocations(|| drop(hint::black_box(Box::new(0u8))));
    ensure!(seen > 0, "the counting allocator is not in use");

    let frames = if once { 1 } else { 16 };
    let mut figures = Vec::new();
    for workload in TICKED {
        let mut case = case(workload, workload.entities());
        let mut play = || (0..frames).for_each(|_| case.run());
        play();
        let name = format!("{}: {frames} frames after {frames} to warm up", workload.name());
        figures.push(Figure::new(name, count_allocations(play).into(), "allocations").at_most(0.0));
    }
    figures.push(idle()?);
    Ok(figures)
}

/// Counts from the end of a parallel tick, so a worker's spinning before it sleeps is included.
fn idle() -> Result<Figure> {
    const PAUSES: u32 = 10;
    const PAUSE: Duration = Duration::from_millis(50);
    let mut case = case(Workload::SteerPar, Workload::SteerPar.entities());
    let mut used = Duration::ZERO;
    for _ in 0..PAUSES {
        case.run();
        let before = processor_time()?;
        thread::sleep(PAUSE);
        used += processor_time()? - before;
    }
    let percent = 100.0 * used.div_duration_f64(PAUSE * PAUSES);
    Ok(Figure::new(format!("idle for {PAUSE:?} between ticks"), percent, "% of a core")
        .at_most(1.0))
}

/// Of all threads of this process.
fn processor_time() -> io::Result<Duration> {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the pointer is to a live `timespec`, which is all that the call writes.
    if unsafe { libc::clock_gettime(libc::CLOCK_PROCESS_CPUTIME_ID, &mut time) } != 0 {
        return Err(io::Error::last_os_error());
    }
    Ok(Duration::new(time.tv_sec as u64, time.tv_nsec as u32))
}

static COUNTING: AtomicBool = AtomicBool::new(false);
static COUNT: AtomicU32 = AtomicU32::new(0);

/// On any thread. Growing a block counts as an allocation.
fn count_allocations(work: impl FnOnce()) -> u32 {
    COUNTING.store(true, Relaxed);
    work();
    COUNTING.store(false, Relaxed);
    COUNT.swap(0, Relaxed)
}

/// The system's allocator. Outside [`count_allocations`] it adds one load of a flag that nobody writes.
struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

impl Counting {
    #[inline]
    fn note(&self) -> System {
        if COUNTING.load(Relaxed) {
            COUNT.fetch_add(1, Relaxed);
        }
        System
    }
}

// SAFETY: every call goes to `System` unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promises are passed on.
        unsafe { self.note().alloc(layout) }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promises are passed on.
        unsafe { self.note().alloc_zeroed(layout) }
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: the caller's promises are passed on, and the block came from `System`.
        unsafe { self.note().realloc(block, layout, size) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: the caller's promises are passed on, and the block came from `System`.
        unsafe { System.dealloc(block, layout) }
    }
}
