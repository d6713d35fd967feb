//! Hints that bring memory into the cache before it is needed. They change no result.

const LINE: usize = 64;

/// Asks for a value.
#[inline(always)]
pub fn prefetch<T>(value: &T) {
    prefetch_bytes(value, size_of::<T>());
}

/// Asks for the `bytes` from an address, which need not exist. A constant count makes a few instructions.
#[inline(always)]
#[cfg_attr(any(target_arch = "x86_64", target_arch = "aarch64"), expect(unsafe_code))]
pub fn prefetch_bytes<T>(start: *const T, bytes: usize) {
    let last = bytes.saturating_sub(1);
    for line in 0..=last.div_ceil(LINE) {
        let address = start.cast::<i8>().wrapping_add(last.min(line * LINE));
        #[cfg(target_arch = "x86_64")]
        // SAFETY: every x86-64 CPU has SSE, and a prefetch of any address is harmless.
        unsafe {
            std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(address);
        }
        #[cfg(target_arch = "aarch64")]
        // SAFETY: a prefetch of any address is harmless.
        unsafe {
            std::arch::asm!("prfm pldl1keep, [{}]", in(reg) address, options(nostack, readonly, preserves_flags));
        }
        #[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
        let _ = address;
    }
}
