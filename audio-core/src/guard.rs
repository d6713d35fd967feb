//! What stands round the audio thread's work. In tests, every render fails if it allocates or frees.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

pub(crate) use allocation::excused;
pub use allocation::without_allocating;

/// A panic that was caught.
pub struct Panic(Box<dyn Any + Send>);

impl Panic {
    /// What it said.
    pub fn message(&self) -> &str {
        let text = self.0.downcast_ref::<String>().map(String::as_str);
        text.or(self.0.downcast_ref::<&str>().copied()).unwrap_or("it gave no message")
    }

    pub(crate) fn resume(self) -> ! {
        resume_unwind(self.0)
    }
}

/// Runs work that may panic, which allocates whatever is done about it.
#[inline]
pub fn catch<T>(work: impl FnOnce() -> T) -> Result<T, Panic> {
    let before = allocation::count();
    catch_unwind(AssertUnwindSafe(work)).map_err(Panic).inspect_err(|_| allocation::forgive_since(before))
}

#[cfg(feature = "alloc-guard")]
mod allocation {
    use std::cell::Cell;

    #[global_allocator]
    static ALLOCATOR: assert_no_alloc::AllocDisabler = assert_no_alloc::AllocDisabler;

    thread_local! {
        static FORGIVEN: Cell<u32> = const { Cell::new(0) };
    }

    pub fn count() -> u32 {
        assert_no_alloc::violation_count().wrapping_sub(FORGIVEN.get())
    }

    pub fn forgive_since(before: u32) {
        FORGIVEN.set(assert_no_alloc::violation_count().wrapping_sub(before));
    }

    /// Runs what the audio thread does, and panics if that allocates.
    pub fn without_allocating(render: impl FnOnce()) {
        let before = count();
        assert_no_alloc::assert_no_alloc(render);
        assert!(count() == before, "the audio thread allocated or freed memory");
    }

    /// Runs what follows a panic, which may allocate.
    pub fn excused<T>(work: impl FnOnce() -> T) -> T {
        assert_no_alloc::permit_alloc(work)
    }
}

#[cfg(not(feature = "alloc-guard"))]
mod allocation {
    pub fn count() -> u32 {
        0
    }

    pub fn forgive_since(_: u32) {}

    /// Runs what the audio thread does.
    #[inline]
    pub fn without_allocating(render: impl FnOnce()) {
        render();
    }

    /// Runs what follows a panic, which may allocate.
    pub fn excused<T>(work: impl FnOnce() -> T) -> T {
        work()
    }
}
