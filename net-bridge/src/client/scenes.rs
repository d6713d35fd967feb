//! The scenes that this machine is ready in, and snapshots.

use cuewire_dsp::SessionTime;
use cuewire_model::Id;

use super::{Client, ME};
use crate::notice::SessionNotice;
use crate::wire::Up;

#[derive(Debug)]
struct Visit {
    scene: Id,
    name: String,
    number: u16,
    /// When its snapshot began. What comes for the scene before that is left over from an earlier visit.
    since: Option<SessionTime>,
}

#[derive(Debug, Default)]
pub(super) struct Scenes {
    visits: Vec<Visit>,
    visit_count: u16,
    joined: Option<SessionTime>,
    /// The snapshot that is arriving: the session's, or that of a visit.
    arriving: Option<Option<(Id, u16)>>,
}

impl Scenes {
    /// Since when this machine has taken the sounds of a scene, or those of none.
    pub fn open_since(&self, scene: Option<Id>) -> Option<SessionTime> {
        let Some(scene) = scene else { return self.joined };
        self.visits.iter().find(|visit| visit.scene == scene)?.since
    }

    pub fn is_snapshot_arriving(&self) -> bool {
        self.arriving.is_some()
    }

    pub fn disconnect(&mut self) {
        (self.joined, self.arriving) = (None, None);
        self.visits.iter_mut().for_each(|visit| visit.since = None);
    }

    fn visit(&mut self, (scene, number): (Id, u16)) -> Option<&mut Visit> {
        self.visits.iter_mut().find(|visit| visit.scene == scene && visit.number == number)
    }
}

impl Client {
    /// The server's own game needs no snapshot of the session.
    pub fn open_as_host(&mut self) {
        self.scenes.joined = Some(self.now.session);
    }

    pub(super) fn enter_scene(&mut self, name: String) {
        let scene = Id::of(&name);
        if self.scenes.visits.iter().all(|visit| visit.scene != scene) {
            let number = self.scenes.visit_count;
            self.scenes.visit_count = number.wrapping_add(1);
            self.say(Up::Ready(name.clone(), number));
            self.scenes.visits.push(Visit { scene, name, number, since: None });
        }
    }

    pub(super) fn leave_scene(&mut self, scene: Id) {
        self.scenes.visits.retain(|visit| visit.scene != scene);
        self.say(Up::Leave(scene));
        for sound in self.sounds.matching(|_, sound| sound.scene == Some(scene)) {
            self.withdraw(sound);
            // The server's loops go on without its game. A client's stop, or pass to the server.
            if sound.poster == ME && !self.is_host() {
                self.forget(sound);
            }
        }
    }

    pub(super) fn announce_scenes(&mut self) {
        let ready: Vec<_> =
            self.scenes.visits.iter().map(|visit| Up::Ready(visit.name.clone(), visit.number)).collect();
        ready.into_iter().for_each(|ready| self.say(ready));
    }

    pub(super) fn begin_snapshot(&mut self, visit: Option<(Id, u16)>) {
        let now = Some(self.now.session);
        self.scenes.arriving = Some(visit);
        match visit {
            None => self.scenes.joined = now,
            Some(visit) => _ = self.scenes.visit(visit).map(|visit| visit.since = now),
        }
    }

    pub(super) fn end_snapshot(&mut self) {
        let scene = match self.scenes.arriving.take() {
            Some(None) => {
                self.settle_stale_values();
                Some(None)
            }
            Some(Some(visit)) => self.scenes.visit(visit).map(|visit| Some(visit.name.clone())),
            None => None,
        };
        self.play_held();
        if let Some(scene) = scene {
            self.journal.tell(SessionNotice::SnapshotApplied { scene });
        }
    }
}
