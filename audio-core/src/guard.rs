//! In tests, every render fails if it allocates or frees.

#[cfg(feature = "alloc-guard")]
#[global_allocator]
static ALLOCATOR: assert_no_alloc::AllocDisabler = assert_no_alloc::AllocDisabler;

#[cfg(feature = "alloc-guard")]
pub(crate) fn without_allocating(render: impl FnOnce()) {
    let before = assert_no_alloc::violation_count();
    assert_no_alloc::assert_no_alloc(render);
    assert!(assert_no_alloc::violation_count() == before, "the audio thread allocated or freed memory");
}

#[cfg(not(feature = "alloc-guard"))]
#[inline]
pub(crate) fn without_allocating(render: impl FnOnce()) {
    render();
}
