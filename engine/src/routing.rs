//! Who hears a post, and what else a session needs to know about it.

use cuewire_model::Id;
use cuewire_model::session::{Key, Peer};

/// The machines that hear a post. With no session, every audience is this machine.
///
/// Plain data: safe on any thread.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Audience<'a> {
    /// This machine alone.
    Local,
    /// Every machine, this one included.
    All,
    /// Every machine but one.
    AllBut(Peer),
    /// These machines, and this one only if it is among them.
    Peers(&'a [Peer]),
    /// The members of a group that the server keeps.
    Group(&'a str),
}

/// What goes with a post as far as the session.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Routing<'a> {
    pub audience: Audience<'a>,
    /// A networked loop.
    pub lasting: bool,
    pub key: Option<Key>,
    /// The game's running count of such keyed posts.
    pub count: Option<u64>,
    pub tick: Option<u64>,
    pub scene: Option<Id>,
    /// In place of what the event says.
    pub independent: Option<bool>,
}

impl Routing<'_> {
    pub const LOCAL: Self = Self {
        audience: Audience::Local,
        lasting: false,
        key: None,
        count: None,
        tick: None,
        scene: None,
        independent: None,
    };
}
