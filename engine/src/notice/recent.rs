//! What has become of a post, gathered from its notices.

use cuewire_dsp::Frame;
use cuewire_model::notice::{Origin, Reason};
use serde::Serialize;

use super::{Happened, Name, Notice};
use crate::Play;

/// What has become of a post; see [`Status::recent_posts`](crate::Status::recent_posts).
///
/// Plain data: safe on any thread.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct RecentPost {
    /// Which post.
    pub play: Play,
    /// Its event.
    pub event: Name,
    /// When it started or was refused.
    pub frame: Frame,
    /// Where it came from.
    pub origin: Origin,
    /// It has been audible at some time.
    pub heard: bool,
    /// It has finished, or was refused.
    pub over: bool,
    /// Why it was never heard, is silent now, or ended early.
    pub reason: Option<Reason>,
}

#[doc(hidden)]
impl RecentPost {
    /// The record that a post's first notice opens. That notice is still to be followed.
    pub fn begun_by(notice: &Notice) -> Option<Self> {
        match notice {
            &Notice::Play {
                play,
                ref event,
                frame,
                origin,
                what: Happened::Started | Happened::Refused(_),
            } => Some(Self {
                play,
                event: event.clone(),
                frame,
                origin,
                heard: true,
                over: false,
                reason: None,
            }),
            _ => None,
        }
    }

    pub fn follow(&mut self, what: &Happened, frame: Frame) {
        match *what {
            Happened::Refused(reason) => (self.heard, self.over, self.reason) = (false, true, Some(reason)),
            Happened::Silent(reason) => {
                (self.heard, self.reason) = (self.heard && frame != self.frame, Some(reason))
            }
            Happened::Audible => (self.heard, self.reason) = (true, None),
            Happened::Finished(reason) => {
                self.over = true;
                if self.heard {
                    self.heard = reason.is_none() || frame != self.frame;
                    self.reason = reason;
                }
            }
            Happened::Started | Happened::Looped | Happened::Marker(_) => {}
        }
    }
}
