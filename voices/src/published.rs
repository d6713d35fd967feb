//! Several words that one thread writes without waiting and any thread reads as a whole.

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicU32, AtomicU64, fence};

/// Words under a version number, which is odd during a write.
#[derive(Debug)]
pub struct Published<const N: usize> {
    version: AtomicU32,
    words: [AtomicU64; N],
}

impl<const N: usize> Default for Published<N> {
    fn default() -> Self {
        Self { version: 0.into(), words: std::array::from_fn(|_| 0.into()) }
    }
}

impl<const N: usize> Published<N> {
    /// For the one writer.
    #[inline]
    pub fn write(&self, words: [u64; N]) {
        let version = self.version.load(Relaxed);
        self.version.store(version.wrapping_add(1), Relaxed);
        fence(Release);
        self.words.iter().zip(words).for_each(|(word, value)| word.store(value, Relaxed));
        self.version.store(version.wrapping_add(2), Release);
    }

    /// The words of one write. It tries again if it meets the writer, which takes nanoseconds.
    pub fn read(&self) -> [u64; N] {
        loop {
            let version = self.version.load(Acquire);
            let words = self.words.each_ref().map(|word| word.load(Relaxed));
            fence(Acquire);
            if version.is_multiple_of(2) && self.version.load(Relaxed) == version {
                return words;
            }
            std::hint::spin_loop();
        }
    }

    /// The first word alone, for a quick search.
    #[inline]
    pub fn first(&self) -> u64 {
        self.words[0].load(Relaxed)
    }
}
