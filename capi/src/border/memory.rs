//! Arrays, outputs and sized structs that C owns.

use std::ffi::c_void;
use std::{ptr, slice};

use super::{Failure, Outcome};

/// Far beyond any struct, so that a `struct_size` that was never set is most likely caught.
const LARGEST_STRUCT: usize = 4096;

/// A pointer that must not be null.
pub fn required<T>(pointer: Option<T>, name: &str) -> Outcome<T> {
    pointer.ok_or_else(|| Failure::null(name))
}

/// An output that must not be null. It is zeroed now, so that a failure leaves no stale handle in it.
pub fn out<'a, T: Default>(pointer: Option<&'a mut T>, name: &str) -> Outcome<&'a mut T> {
    let output = required(pointer, name)?;
    *output = T::default();
    Ok(output)
}

/// Writes an output that may be null.
pub fn fill<T>(pointer: Option<&mut T>, value: T) {
    if let Some(output) = pointer {
        *output = value;
    }
}

fn check_array<T>(first: *const T, count: usize, name: &str) -> Outcome {
    if first.is_null() {
        return Err(Failure::null(name));
    }
    if !first.is_aligned() || count > isize::MAX as usize / size_of::<T>() {
        return Err(Failure::invalid(format_args!("`{name}` is not aligned, or its length is impossible")));
    }
    Ok(())
}

/// An empty array may be null.
///
/// # Safety
/// Unless it is null, `first` leads `count` items that last and stay unchanged for `'a`.
pub unsafe fn array<'a, T>(first: *const T, count: usize, name: &str) -> Outcome<&'a [T]> {
    if count == 0 {
        return Ok(&[]);
    }
    check_array(first, count, name)?;
    // SAFETY: as the caller has promised, and checked above.
    Ok(unsafe { slice::from_raw_parts(first, count) })
}

/// # Safety
/// As for [`array()`], and nothing else uses the items for `'a`.
pub unsafe fn array_mut<'a, T>(first: *mut T, count: usize, name: &str) -> Outcome<&'a mut [T]> {
    if count == 0 {
        return Ok(&mut []);
    }
    check_array(first, count, name)?;
    // SAFETY: as the caller has promised, and checked above.
    Ok(unsafe { slice::from_raw_parts_mut(first, count) })
}

/// # Safety
/// Unless it is null, `given` leads a struct that starts with its size as a `u32`.
unsafe fn size_of_given<T>(given: *const T, name: &str) -> Outcome<usize> {
    if given.is_null() {
        return Err(Failure::null(name));
    }
    // SAFETY: as the caller has promised.
    let size = unsafe { given.cast::<u32>().read_unaligned() } as usize;
    // A whole struct ends on its alignment, so an accepted size never splits a field.
    if size == 0 || size > LARGEST_STRUCT || !size.is_multiple_of(align_of::<T>()) {
        return Err(Failure::invalid(format_args!(
            "`{name}` has a `struct_size` of {size}; set it to its sizeof"
        )));
    }
    Ok(size)
}

/// Copies a sized struct. Fields that an older caller lacks are zero, and so is all of a struct that is null.
///
/// # Safety
/// All zeros are a valid `T`. Unless it is null, `given` leads as many bytes as its first `u32` says.
pub unsafe fn read<T>(given: *const T, name: &str) -> Outcome<T> {
    // SAFETY: as the caller has promised. No more is copied than both structs have.
    unsafe {
        let mut copy: T = std::mem::zeroed();
        if given.is_null() {
            return Ok(copy);
        }
        let size = size_of_given(given, name)?;
        let known = size.min(size_of::<T>());
        if slice::from_raw_parts(given.cast::<u8>().add(known), size - known).iter().any(|&byte| byte != 0) {
            return Err(Failure::invalid(format_args!("`{name}` sets a field that needs a newer library")));
        }
        ptr::copy_nonoverlapping(given.cast::<u8>(), (&raw mut copy).cast(), known);
        Ok(copy)
    }
}

/// Fills as much of a sized struct as its caller has, except its size. `make` runs only once that is known to work.
///
/// # Safety
/// As for [`read`], and the bytes may be written.
pub unsafe fn write<T>(
    given: *mut T,
    name: &str,
    make: impl FnOnce() -> Outcome<Option<T>>,
) -> Outcome<Option<()>> {
    const SIZE_FIELD: usize = size_of::<u32>();
    // SAFETY: as the caller has promised.
    let rest = unsafe { size_of_given(given, name) }?.min(size_of::<T>()) - SIZE_FIELD;
    Ok(make()?.map(|value| {
        let (from, to) = ((&raw const value).cast::<u8>(), given.cast::<u8>());
        // SAFETY: no more is copied than both structs have.
        unsafe { ptr::copy_nonoverlapping(from.add(SIZE_FIELD), to.add(SIZE_FIELD), rest) }
    }))
}

/// The game's own pointer for its callbacks, which is released when Cuewire is done with them.
pub struct User {
    pointer: *mut c_void,
    release: Option<extern "C" fn(*mut c_void)>,
}

impl User {
    pub fn new(pointer: *mut c_void, release: Option<extern "C" fn(*mut c_void)>) -> Self {
        Self { pointer, release }
    }

    pub fn pointer(&self) -> *mut c_void {
        self.pointer
    }
}

impl Drop for User {
    fn drop(&mut self) {
        if let Some(release) = self.release {
            release(self.pointer);
        }
    }
}

// SAFETY: Rust never reads through the pointer, and the header says on which threads each callback gets it.
unsafe impl Send for User {}
// SAFETY: the same.
unsafe impl Sync for User {}
