//! How much memory is in use.

use crate::Result;

/// This process's heap, in bytes. The allocator is asked, since a counting one would slow the other benchmarks.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[expect(unsafe_code, reason = "a C library call with no safe wrapper")]
pub fn heap() -> Result<usize> {
    // SAFETY: it takes no argument and returns plain integers.
    let info = unsafe { libc::mallinfo2() };
    Ok(info.uordblks + info.hblkhd)
}

#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
pub fn heap() -> Result<usize> {
    Err("reading the heap needs Linux with glibc".into())
}

/// Another process's resident memory, in KiB.
pub fn resident_kib(process: u32) -> Result<u64> {
    let status = std::fs::read_to_string(format!("/proc/{process}/status"))?;
    let line = status.lines().find_map(|line| line.strip_prefix("VmRSS:")).ok_or("a process has ended")?;
    Ok(line.trim_end_matches("kB").trim().parse()?)
}
