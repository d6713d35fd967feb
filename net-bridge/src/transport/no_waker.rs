//! In a browser the bridge has no thread to wake.

/// None is ever made.
#[derive(Clone, Debug)]
pub struct Waker(());

impl Waker {
    /// Does nothing.
    pub fn wake(&self) {}
}
