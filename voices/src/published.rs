//! Several words that one thread writes and any number of threads read as a whole. Neither side waits for the other.
//!
//! A triple buffer has one reader, so a game's threads would have to share a lock to read it. A history log has any
//! number. This one holds two writes, so the newest stays whole while the next is made.

use std::fmt;

use rt_history::bytemuck::{cast_slice, cast_slice_mut};
use rt_history::{Input, Output, RTHistory};

/// Makes both ends. The words start as zeros.
pub fn channel<const N: usize>() -> (Publisher<N>, Published<N>) {
    // The log refuses `u64` on CPUs that align it to four bytes, and takes `usize` on all.
    let (input, output) = RTHistory::<usize>::new(2 * size_of::<[u64; N]>() / size_of::<usize>()).split();
    (Publisher(input), Published(output))
}

/// The audio thread's end.
pub struct Publisher<const N: usize>(Input<usize>);

impl<const N: usize> Publisher<N> {
    /// Replaces the words.
    #[inline]
    pub fn write(&mut self, words: [u64; N]) {
        self.0.write(cast_slice(&words));
    }
}

/// The end that any thread reads.
pub struct Published<const N: usize>(Output<usize>);

impl<const N: usize> Published<N> {
    /// The words of one write. It reads again only if the writer has overtaken it, and never because that is held up.
    pub fn read(&self) -> [u64; N] {
        let mut words = [0; N];
        while self.0.read(cast_slice_mut(&mut words)).is_err() {}
        words
    }
}

impl<const N: usize> fmt::Debug for Published<N> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.read().fmt(out)
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn readers_see_whole_writes_in_order() {
        const LAST: u64 = 200_000;
        let (mut publisher, published) = super::channel::<7>();
        assert_eq!(published.read(), [0; 7]);
        std::thread::scope(|threads| {
            for _ in 0..2 {
                threads.spawn(|| {
                    let mut newest = 0;
                    while newest < LAST {
                        let words = published.read();
                        assert!(words == [words[0]; 7] && words[0] >= newest, "{words:?} after {newest}");
                        newest = words[0];
                    }
                });
            }
            (1..=LAST).for_each(|count| publisher.write([count; 7]));
        });
    }
}
