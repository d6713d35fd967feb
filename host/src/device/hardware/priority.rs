//! Real-time priority for the thread that a device calls back on.

/// Asks for it on this thread, and tells whether the thread has it.
#[cfg(target_os = "linux")]
#[expect(unsafe_code, reason = "a system call with no safe wrapper")]
pub(super) fn promote() -> bool {
    /// Above ordinary threads, below sound servers, and within the limit that distributions give audio users.
    const PRIORITY: i32 = 5;
    let mut policy = 0;
    // SAFETY: `sched_param` is plain integers, for which zeros are valid, and both calls only use pointers to
    // these locals and the id of the running thread.
    unsafe {
        let mut parameters: libc::sched_param = std::mem::zeroed();
        libc::pthread_getschedparam(libc::pthread_self(), &raw mut policy, &raw mut parameters);
        if matches!(policy & !libc::SCHED_RESET_ON_FORK, libc::SCHED_FIFO | libc::SCHED_RR) {
            return true;
        }
        parameters.sched_priority = PRIORITY;
        let policy = libc::SCHED_FIFO | libc::SCHED_RESET_ON_FORK;
        libc::pthread_setschedparam(libc::pthread_self(), policy, &raw const parameters) == 0
    }
}

/// Core Audio's threads have it. On Windows cpal asks, and sends an error if it is denied.
#[cfg(not(target_os = "linux"))]
pub(super) fn promote() -> bool {
    cfg!(any(target_vendor = "apple", windows))
}
