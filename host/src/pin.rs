//! Keeping this code in memory for a thread that cannot be stopped.
#![allow(unsafe_code)]

/// Has the library that holds this code stay mapped, even when its host unloads it. In a program it changes nothing.
#[cfg(unix)]
pub(crate) fn pin_library() {
    let mut library = std::mem::MaybeUninit::<libc::Dl_info>::uninit();
    // SAFETY: `dladdr` fills the struct if it gives anything but 0. The name in it is that of this loaded library,
    // so opening it runs no code. The handle is never closed, which is what keeps the library.
    unsafe {
        if libc::dladdr(pin_library as *const _, library.as_mut_ptr()) != 0 {
            libc::dlopen(library.assume_init().dli_fname, libc::RTLD_LAZY | libc::RTLD_NOLOAD);
        }
    }
}

/// Has the library that holds this code stay mapped, even when its host unloads it. In a program it changes nothing.
#[cfg(windows)]
pub(crate) fn pin_library() {
    use windows_sys::Win32::System::LibraryLoader::{
        GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS, GET_MODULE_HANDLE_EX_FLAG_PIN, GetModuleHandleExW,
    };
    let flags = GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_PIN;
    // SAFETY: with these flags the second argument is only an address in the module, and the third is written to.
    unsafe { GetModuleHandleExW(flags, pin_library as *const _, &mut std::ptr::null_mut()) };
}

#[cfg(not(any(unix, windows)))]
pub(crate) fn pin_library() {}
