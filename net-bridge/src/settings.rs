//! What both ends of a session can be told.

/// Settings that a server and a client both have.
#[derive(Clone, Copy, Debug)]
pub struct Settings {
    /// A one-shot older than this many seconds is not played.
    pub max_post_age: f64,
    /// How many more times an unreliable post is sent.
    pub repeats: u8,
    /// Seconds in which the server must answer a prediction.
    pub confirm_time: f64,
    /// Seconds for which others' loops play on after the server is lost.
    pub linger: f64,
}

impl Default for Settings {
    fn default() -> Self {
        Self { max_post_age: 1.0, repeats: 1, confirm_time: 3.0, linger: 0.0 }
    }
}
