//! The scenes that this machine is ready in, and snapshots.

use cuewire_dsp::SessionTime;
use cuewire_model::Id;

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

    /// Whether the snapshot that is arriving is the session's.
    pub fn is_joining(&self) -> bool {
        self.arriving == Some(None)
    }

    pub fn disconnect(&mut self) {
        (self.joined, self.arriving) = (None, None);
        self.visits.iter_mut().for_each(|visit| visit.since = None);
    }

    fn visit(&mut self, (scene, number): (Id, u16)) -> Option<&mut Visit> {
        self.visits.iter_mut().find(|visit| visit.scene == scene && visit.number == number)
    }

    /// Gives the message that says so, unless this machine was ready in it already.
    pub fn enter(&mut self, name: String) -> Option<Up> {
        let (scene, number) = (Id::of(&name), self.visit_count);
        self.visits.iter().all(|visit| visit.scene != scene).then(|| {
            self.visit_count = number.wrapping_add(1);
            self.visits.push(Visit { scene, name: name.clone(), number, since: None });
            Up::Ready(name, number)
        })
    }

    pub fn leave(&mut self, scene: Id) {
        self.visits.retain(|visit| visit.scene != scene);
    }

    /// The messages that tell a new connection of them all.
    pub fn announcements(&self) -> Vec<Up> {
        self.visits.iter().map(|visit| Up::Ready(visit.name.clone(), visit.number)).collect()
    }

    pub fn begin_snapshot(&mut self, visit: Option<(Id, u16)>, now: SessionTime) {
        self.arriving = Some(visit);
        match visit {
            None => self.joined = Some(now),
            Some(visit) => _ = self.visit(visit).map(|visit| visit.since = Some(now)),
        }
    }

    /// Gives the name of its scene, or none for the session's, unless it is of a visit that is over.
    pub fn end_snapshot(&mut self) -> Option<Option<String>> {
        match self.arriving.take()? {
            None => Some(None),
            Some(visit) => self.visit(visit).map(|visit| Some(visit.name.clone())),
        }
    }
}
