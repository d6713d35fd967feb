//! Checks a scene's peers and incidents, and puts all that it scripts in order of time.

use std::time::Duration;

use cuewire_assets::{Place, Problems};
use cuewire_error::{Error, Result};
use cuewire_net_bridge::transport::Link;

use crate::Scene;
use crate::call::{Call, Cue};
use crate::scene::failure;
use crate::scene::peer::{LinkFigures, LinkName, SceneLink, ScenePeer};

/// The first server's place among the machines.
pub(super) const SERVER: usize = 0;
const SERVER_NAME: &str = "server";
const LONGEST_NAME_BYTES: usize = 64;

pub(super) struct Plan<'a> {
    /// The server first, which is a peer only if it plays. Each comes with its place in the scene's `peers`.
    pub machines: Vec<Option<(usize, &'a ScenePeer)>>,
    /// The latest first. Of those at one time, what happens to a machine comes before its cues.
    pub steps: Vec<Step>,
    /// Each `host` cue with its machine, in order of time.
    hosts: Vec<(f64, usize, usize)>,
}

#[derive(Clone, Copy)]
pub(super) struct Step {
    pub at: Duration,
    pub machine: usize,
    pub action: Action,
}

#[derive(Clone, Copy)]
pub(super) enum Action {
    Leave,
    Join,
    Reroute(Link),
    Partition(Duration),
    /// A partition or a suspension may be over.
    Reconnect,
    Xrun(Duration),
    Suspend(Duration),
    Stall(Duration),
    Cue(usize),
}

impl<'a> Plan<'a> {
    pub fn of(scene: &'a Scene) -> Result<Self> {
        let (script, mut problems) = (scene.script(), Problems::default());
        check_peers(scene, &mut problems);
        let peers = script.peers.iter().enumerate();
        let host = peers.clone().find(|(_, peer)| peer.host);
        let machines = [host].into_iter().chain(peers.filter(|(_, peer)| !peer.host).map(Some)).collect();
        let mut plan = Self { machines, steps: Vec::new(), hosts: Vec::new() };
        for index in scene.cue_order() {
            let cue = &script.cues[index];
            if let (Call::Host(_), Ok(machine)) = (&cue.call, plan.maker(cue, index)) {
                plan.hosts.push((cue.at, index, machine));
            }
        }

        for machine in 0..plan.machines.len() {
            let peer = plan.machines[machine].map(|(_, peer)| peer);
            if !plan.enters_by_cue(scene, machine) {
                plan.add(peer.map_or(0.0, |peer| peer.join), machine, Action::Join);
            }
            if let Some(leave) = peer.and_then(|peer| peer.leave) {
                plan.add(leave, machine, Action::Leave);
            }
        }
        plan.add_incidents(scene, &mut problems);
        for (index, cue) in script.cues.iter().enumerate() {
            let place = scene.place().get("cues").at(index);
            match (plan.maker(cue, index), &cue.call) {
                (Err(error), _) => problems.push(place.get("by").error(error.to_string())),
                (Ok(machine), Call::Join(_)) if machine == plan.host_at(cue.at, index) && !migrates(&cue.call) => problems
                    .push(place.get("join").error("the server cannot join; say which peer does with `by`")),
                (Ok(machine), Call::Host(_)) if machine != plan.host_at(cue.at, index) && !migrates(&cue.call) => problems.push(
                    place
                        .get("host")
                        .error("only the server can host")
                        .help("for a server that plays, give a peer `host = true`; for a new host, add `migrate = true`"),
                ),
                (Ok(machine), _) => plan.add(cue.at, machine, Action::Cue(index)),
            }
            let to = match &cue.call {
                Call::Post(post) => post.to.as_ref(),
                Call::PostLive(post) => post.to.as_ref(),
                _ => None,
            };
            to.iter()
                .flat_map(|to| to.peers())
                .for_each(|name| _ = plan.find(name, place.get("to"), &mut problems));
        }
        plan.steps.sort_by_key(|step| step.at);
        plan.steps.reverse();
        if problems.has_errors() { Err(failure(problems)) } else { Ok(plan) }
    }

    pub fn name(&self, machine: usize) -> &'a str {
        self.machines[machine].map_or(SERVER_NAME, |(_, peer)| &peer.name)
    }

    pub fn machine(&self, name: &str) -> Result<usize> {
        let names = (0..self.machines.len()).map(|machine| self.name(machine));
        let found = names.clone().position(|known| known == name).or((name == SERVER_NAME).then_some(SERVER));
        found.ok_or_else(|| Error::unknown("peer", name, names))
    }

    /// The machine that hosted last before the cue with this time and index.
    fn host_at(&self, at: f64, cue: usize) -> usize {
        self.hosts.iter().rfind(|host| (host.0, host.1) < (at, cue)).map_or(SERVER, |host| host.2)
    }

    /// The machine that makes a cue's call.
    fn maker(&self, cue: &Cue, index: usize) -> Result<usize> {
        cue.by
            .as_deref()
            .filter(|&by| by != SERVER_NAME)
            .map_or(Ok(self.host_at(cue.at, index)), |by| self.machine(by))
    }

    /// Whether any peer takes over as the host.
    pub fn changes_host(&self) -> bool {
        self.hosts.iter().any(|host| host.2 != SERVER)
    }

    /// A machine with no `join` time waits for its own `join` or `host` cue, unless it leaves before that.
    fn enters_by_cue(&self, scene: &Scene, machine: usize) -> bool {
        let (place, leave) = self.machines[machine].map(|(place, peer)| (place, peer.leave)).unzip();
        let cues = scene.cue_order().into_iter().map(|index| (&scene.script().cues[index], index));
        let first = cues.filter(|&(cue, index)| self.maker(cue, index).ok() == Some(machine)).map(|it| it.0);
        let first = { first }.find(|cue| matches!(cue.call, Call::Host(_) | Call::Join(_) | Call::Leave(_)));
        // A cue that migrates needs a session to have been entered before it.
        let enters = |cue: &Cue| match cue.call {
            Call::Host(_) => machine == SERVER,
            Call::Join(_) => machine != SERVER && !migrates(&cue.call),
            _ => false,
        };
        !place.is_some_and(|place| scene.place().get("peers").at(place).has("join"))
            && first.is_some_and(|cue| enters(cue) && leave.flatten().is_none_or(|leave| cue.at < leave))
    }

    fn find(&self, name: &str, place: Place<'_>, problems: &mut Problems) -> Option<usize> {
        self.machine(name).map_err(|error| problems.push(place.error(error.to_string()))).ok()
    }

    fn add(&mut self, at: f64, machine: usize, action: Action) {
        self.steps.push(Step { at: span(at), machine, action });
    }

    fn add_incidents(&mut self, scene: &Scene, problems: &mut Problems) {
        for (index, incident) in scene.script().incidents.iter().enumerate() {
            let place = scene.place().get("incidents").at(index);
            let Some(machine) = self.find(&incident.peer, place.get("peer"), problems) else { continue };
            let host = self.host_at(incident.at, 0);
            let machine = if incident.peer == SERVER_NAME { host } else { machine };
            let actions = [
                incident.link.as_ref().map(|link| Action::Reroute(link.into())),
                incident.partition.map(span).map(Action::Partition),
                incident.xrun_ms.map(|ms| Action::Xrun(span(ms / 1e3))),
                incident.suspend.map(span).map(Action::Suspend),
                incident.stall.map(span).map(Action::Stall),
            ];
            if actions.iter().all(Option::is_none) {
                let keys = "give it `link`, `partition`, `xrun_ms`, `suspend` or `stall`";
                problems.push(place.get("peer").error("nothing happens in this incident").help(keys));
            }
            if machine == host && incident.link.is_some() {
                problems.push(
                    place.get("link").error("the server has no link of its own").help("change a peer's"),
                );
            }
            if self.machines[machine].is_none() && incident.xrun_ms.is_some() {
                problems.push(place.get("xrun_ms").error("a dedicated server has no sound device"));
            }
            for action in actions.into_iter().flatten() {
                self.add(incident.at, machine, action);
                if let Action::Partition(length) | Action::Suspend(length) = action {
                    self.steps.push(Step {
                        at: span(incident.at) + length,
                        machine,
                        action: Action::Reconnect,
                    });
                }
            }
        }
    }
}

pub(super) fn migrates(call: &Call) -> bool {
    match call {
        Call::Host(host) => host.migrate == Some(true),
        Call::Join(join) => join.migrate == Some(true),
        _ => false,
    }
}

fn check_peers(scene: &Scene, problems: &mut Problems) {
    let peers = &scene.script().peers;
    if peers.is_empty() {
        let problem = scene.place().get("peers").error("a simulation needs at least one peer");
        problems.push(problem.help("add a `[[peers]]` table with a `name`, or use `cuewire render`"));
    }
    for (index, peer) in peers.iter().enumerate() {
        let (place, earlier) = (scene.place().get("peers").at(index), &peers[..index]);
        let is_file_name = (1..=LONGEST_NAME_BYTES).contains(&peer.name.len())
            && !peer.name.starts_with('.')
            && !peer.name.contains(|letter: char| letter.is_control() || matches!(letter, '/' | '\\' | ':'));
        if !is_file_name {
            let rule = "use 1 to 64 bytes, with no slash, colon, control character or leading dot";
            problems.push(place.get("name").error("this name cannot be that of a WAV file").help(rule));
        } else if peer.name == SERVER_NAME {
            problems.push(
                place
                    .get("name")
                    .error("`server` is the server's name")
                    .help("for a server that plays, give a peer `host = true`"),
            );
        } else if earlier.iter().any(|other| other.name.to_lowercase() == peer.name.to_lowercase()) {
            problems.push(
                place.get("name").error("an earlier peer has this name, or differs from it only in case"),
            );
        }
        if peer.host && earlier.iter().any(|other| other.host) {
            problems.push(place.get("host").error("only one peer can be the host"));
        }
        for key in ["join", "link", "clock_ppm"].into_iter().filter(|key| peer.host && place.has(key)) {
            problems.push(
                place.get(key).error(format!("the host takes no `{key}`: it is the server from the start")),
            );
        }
        if peer.leave.is_some_and(|leave| leave < peer.join) {
            problems.push(place.get("leave").error("it leaves before it joins"));
        }
    }
}

pub(super) fn span(seconds: f64) -> Duration {
    Duration::try_from_secs_f64(seconds).unwrap_or_default()
}

impl From<&SceneLink> for Link {
    fn from(link: &SceneLink) -> Self {
        match *link {
            SceneLink::Named(LinkName::Lan) => Self::LAN,
            SceneLink::Named(LinkName::Wifi) => Self::WIFI,
            SceneLink::Named(LinkName::Wan) => Self::WAN,
            SceneLink::Named(LinkName::Bad) => Self::BAD,
            SceneLink::Figures(LinkFigures { up_ms, down_ms, jitter_ms, loss, duplicate, reorder }) => {
                Self { up_ms, down_ms, jitter_ms, loss, duplicate, reorder }
            }
        }
    }
}
