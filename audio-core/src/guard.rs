//! In tests, every render fails if it allocates or frees.

#[cfg(feature = "alloc-guard")]
#[global_allocator]
static ALLOCATOR: assert_no_alloc::AllocDisabler = assert_no_alloc::AllocDisabler;

/// Runs what the audio thread does, and panics if that allocates.
#[cfg(feature = "alloc-guard")]
pub fn without_allocating(render: impl FnOnce()) {
    let before = assert_no_alloc::violation_count();
    assert_no_alloc::assert_no_alloc(render);
    assert!(assert_no_alloc::violation_count() == before, "the audio thread allocated or freed memory");
}

/// Runs what the audio thread does.
#[cfg(not(feature = "alloc-guard"))]
#[inline]
pub fn without_allocating(render: impl FnOnce()) {
    render();
}
