//! The mixer, against arithmetic.

mod filters;
mod levels;
mod loops;
mod quality;
mod rig;
mod same_bits;
mod slots;

#[global_allocator]
static ALLOCATOR: assert_no_alloc::AllocDisabler = assert_no_alloc::AllocDisabler;
