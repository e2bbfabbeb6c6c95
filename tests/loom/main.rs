//! The source of the job queue, compiled against loom's locks and atomics.
//!
//! Loom runs each test under every interleaving, up to `LOOM_MAX_PREEMPTIONS`. It fails the test when
//! all threads sleep, which is a lost wake-up, and when two accesses to a `Plain` are not ordered.

#[path = "../../mass/src/workers/queue.rs"]
mod queue;
mod sync;
#[allow(dead_code, reason = "the queue uses only `FirstPanic`")]
#[path = "../../mass/src/unwind.rs"]
mod unwind;

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use loom::cell::UnsafeCell;

use queue::{Helpers, Job, JobQueue};
use sync::{AtomicBool, AtomicUsize, Condvar, Mutex, lock, rayon};

/// A counter without synchronisation of its own, like the columns that a job writes.
#[derive(Default)]
struct Plain(UnsafeCell<u32>);

// SAFETY: loom runs one thread at a time, and panics before an access that would be a race.
unsafe impl Sync for Plain {}

impl Plain {
    fn increment(&self) {
        // SAFETY: loom has checked that no other access overlaps, and the pointer does not escape.
        self.0.with_mut(|count| unsafe { *count += 1 });
    }

    fn get(&self) -> u32 {
        // SAFETY: loom has checked that no write overlaps, and the pointer does not escape.
        self.0.with(|count| unsafe { *count })
    }
}

/// Blocks a thread until another has come, so that a test hangs unless the queue sends that one.
#[derive(Default)]
struct Latch(Mutex<bool>, Condvar);

impl Latch {
    fn open(&self) {
        *lock(&self.0) = true;
        self.1.notify_all();
    }

    fn wait(&self) {
        let mut open = lock(&self.0);
        while !*open {
            open = self.1.wait(open).unwrap();
        }
    }
}

/// Runs the test beside that many workers, which must all end when the queue is closed.
fn with_workers(count: usize, test: fn(&Arc<JobQueue>)) {
    loom::model(move || {
        let queue = JobQueue::new(Helpers::Own(count));
        let start = |queue: Arc<JobQueue>| loom::thread::spawn(move || queue.run_worker());
        let workers: Vec<_> = (0..count).map(|_| start(Arc::clone(&queue))).collect();
        test(&queue);
        queue.close();
        workers.into_iter().for_each(|worker| worker.join().unwrap());
    });
}

/// A parallel loop of two tasks, which the owner writes before and reads afterwards.
fn parallel_loop(queue: &Arc<JobQueue>) {
    let (tasks, next) = ([Plain::default(), Plain::default()], AtomicUsize::new(0));
    let take_tasks = || {
        while let Some(task) = tasks.get(next.fetch_add(1, Relaxed)) {
            task.increment();
        }
    };
    Job::run(Some(queue), &|_| take_tasks(), |job| {
        tasks.iter().for_each(Plain::increment);
        job.request_helpers(2);
        take_tasks();
    });
    assert_eq!(tasks.each_ref().map(Plain::get), [2, 2]);
}

/// A job that cannot end until a helper has come.
fn wait_for_a_helper(queue: &Arc<JobQueue>, request: fn(&Job<'_>)) {
    let came = Latch::default();
    Job::run(Some(queue), &|_| came.open(), |job| {
        request(job);
        came.wait();
    });
}

#[test]
fn the_owner_and_its_helpers_see_each_others_writes() {
    with_workers(1, parallel_loop);
    with_workers(2, parallel_loop);
}

#[test]
fn the_owner_and_rayon_tasks_see_each_others_writes() {
    loom::model(|| parallel_loop(&JobQueue::new(Helpers::Rayon(None))));
}

#[test]
fn each_request_reaches_a_worker_although_it_sleeps() {
    with_workers(1, |queue| {
        wait_for_a_helper(queue, |job| job.request_helpers(1));
        wait_for_a_helper(queue, |job| job.request_dedicated_helper());
    });
}

#[test]
fn the_owner_and_the_tasks_of_a_hosts_pool_see_each_others_writes() {
    struct Pool;

    impl queue::TaskPool for Pool {
        fn helpers(&self) -> usize {
            1
        }

        fn spawn(&self, task: Box<dyn FnOnce() + Send>) {
            loom::thread::spawn(task);
        }
    }

    loom::model(|| parallel_loop(&JobQueue::new(Helpers::Host(Box::new(Pool)))));
}

#[test]
fn each_request_reaches_a_rayon_task() {
    loom::model(|| {
        let queue = JobQueue::new(Helpers::Rayon(Some(Arc::new(rayon::ThreadPool))));
        (0..3).for_each(|_| wait_for_a_helper(&queue, |job| job.request_helpers(1)));
    });
}

#[test]
fn no_helper_starts_after_the_job_although_a_helper_requests_more() {
    loom::model(|| {
        let queue = JobQueue::new(Helpers::Rayon(None));
        let (came, calls) = (Latch::default(), [Plain::default(), Plain::default()]);
        let next = AtomicUsize::new(0);
        let help = |job: &Job<'_>| {
            let nth = next.fetch_add(1, Relaxed);
            calls[nth].increment();
            if nth == 0 {
                came.open();
                job.request_helpers(1);
            }
        };
        Job::run(Some(&queue), &help, |job| {
            job.request_helpers(1);
            came.wait();
        });
        assert!(matches!(calls.each_ref().map(Plain::get), [1, 0 | 1]));
    });
}

#[test]
fn a_waiting_owner_helps_a_nested_job_and_is_woken_with_its_result() {
    with_workers(1, |queue| {
        let (needed, result) = (AtomicBool::new(false), Plain::default());
        let help = |job: &Job<'_>| {
            // The only worker is here, so only the outer job's owner can come.
            wait_for_a_helper(queue, |nested| nested.request_helpers(1));
            result.increment();
            job.wake_owner(&needed);
        };
        Job::run(Some(queue), &help, |job| {
            job.request_helpers(1);
            job.help_others_until(&needed);
            assert_eq!(result.get(), 1);
        });
    });
}

#[test]
fn an_owner_is_woken_while_its_helper_goes_on() {
    with_workers(1, |queue| {
        let (needed, returned) = (AtomicBool::new(false), Latch::default());
        let help = |job: &Job<'_>| {
            job.wake_owner(&needed);
            returned.wait();
        };
        Job::run(Some(queue), &help, |job| {
            job.request_helpers(1);
            job.help_others_until(&needed);
            returned.open();
        });
    });
}

#[test]
fn a_helpers_panic_reaches_the_owner() {
    with_workers(1, |queue| {
        let came = Latch::default();
        let help = |_: &Job<'_>| {
            came.open();
            resume_unwind(Box::new(7_u8));
        };
        let own = |job: &Job<'_>| {
            job.request_helpers(1);
            came.wait();
        };
        let panic = catch_unwind(AssertUnwindSafe(|| Job::run(Some(queue), &help, own)));
        assert_eq!(panic.unwrap_err().downcast_ref(), Some(&7_u8));
    });
}
