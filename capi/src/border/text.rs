//! Text from C, and text lent to it.

use std::cell::RefCell;
use std::ffi::{CStr, c_char};

use super::{CuewireResult, Failure, Outcome};

/// A `const char *`. Only C makes one, so it is null or valid until the call that received it returns.
#[repr(transparent)]
pub struct Text(*const c_char);

impl Text {
    /// `name` is the argument's, for the message.
    pub fn get(&self, name: &str) -> Outcome<&str> {
        self.optional(name)?.ok_or_else(|| Failure::null(name))
    }

    pub fn optional(&self, name: &str) -> Outcome<Option<&str>> {
        if self.0.is_null() {
            return Ok(None);
        }
        // SAFETY: it is not null, so the caller has promised text that ends in a zero.
        let text = unsafe { CStr::from_ptr(self.0) }.to_str();
        text.map(Some)
            .map_err(|_| Failure::new(CuewireResult::BadUtf8, format_args!("`{name}` is not UTF-8")))
    }
}

thread_local! {
    /// Kept from call to call, so that reading notices soon stops allocating.
    static LENT: RefCell<[Vec<u8>; 4]> = const { RefCell::new([const { Vec::new() }; 4]) };
}

/// Copies up to four texts to where they last until this thread's next call of this.
pub fn lend<const N: usize>(texts: [&str; N]) -> [*const c_char; N] {
    let copy = |lent: &RefCell<[Vec<u8>; 4]>| {
        let mut buffers = lent.borrow_mut();
        std::array::from_fn(|index| overwrite(&mut buffers[index], texts[index]))
    };
    LENT.try_with(copy).unwrap_or([c"".as_ptr(); N])
}

pub fn lend_json(value: &impl serde::Serialize) -> *const c_char {
    lend([&serde_json::to_string(value).unwrap_or_default()])[0]
}

/// A zero inside the text would cut it short, so it becomes a space.
pub(super) fn overwrite(buffer: &mut Vec<u8>, text: &str) -> *const c_char {
    buffer.clear();
    buffer.extend(text.bytes().map(|byte| if byte == 0 { b' ' } else { byte }).chain([0]));
    buffer.as_ptr().cast()
}
