//! Changes what an engine was told into what another player's would have been.

use cuewire_dsp::Decibels;
use cuewire_model::bank::{Bank, Node, NodeKind};
use cuewire_model::command::{Command, Plays, Post, Scope, Timed, When};
use cuewire_model::mix::MixChange;
use cuewire_model::notice::{Origin, Reason};
use cuewire_model::rules::{Identity, Selection};
use cuewire_model::space::BodyChange;
use cuewire_model::{Handle, Id};
use cuewire_voices::player::Player;

use super::Plan;
use crate::record::ring::{NOTHING, Script, is_blocking};
use crate::record::viewpoint::Viewpoint;
use crate::space::{Ambiences, CommandSink};
use crate::{Error, Result};

/// Far beyond any handle that a game mints.
const FIRST_HANDLE: u64 = 1 << 60;

pub(super) struct Rewriter {
    plan: Plan,
    /// Absent if it is heard from where it was.
    viewpoint: Option<Viewpoint>,
    ambiences: Ambiences,
    minted: u64,
    has_begun: bool,
}

/// The commands of one cell.
struct Added<'a>(&'a mut Vec<Timed>, &'a mut u64);

impl CommandSink for Added<'_> {
    fn mint_post(&mut self) -> (Handle, u64) {
        *self.1 += 1;
        (Handle(FIRST_HANDLE + *self.1), *self.1)
    }

    fn send(&mut self, command: Command) -> Result<()> {
        self.0.push(Timed { when: When::Now, command });
        Ok(())
    }
}

impl Rewriter {
    pub fn new(plan: Plan, script: &Script, ambiences: Ambiences) -> Result<Self> {
        let needed = "an emitter that had a position here in the kept seconds, or come with a `listener`";
        let unplaced = || Error::invalid("a kill-cam's `heard_by`", needed, "one that had none");
        let place = match (plan.listener, plan.heard_by) {
            (None, Some(emitter)) => Some((script.first_pose(emitter).ok_or_else(unplaced)?, None, true)),
            (listener, _) => listener,
        };
        let mut viewpoint = None;
        place.into_iter().for_each(|place| viewpoint.insert(Viewpoint::default()).move_to(place));
        Ok(Self { plan, viewpoint, ambiences, minted: 0, has_begun: false })
    }

    /// Whether it has a listener of its own, for which shadows must be found afresh.
    pub fn has_moved(&self) -> bool {
        self.viewpoint.is_some()
    }

    fn changes_player(&self) -> bool {
        self.has_moved() || self.plan.owner.is_some()
    }

    /// Has its listener told again.
    pub fn start_afresh(&mut self) {
        self.viewpoint.iter_mut().for_each(Viewpoint::start_afresh);
    }

    /// None if perspectives stay as they were.
    fn perspective(&self, post: &Post) -> Option<Id> {
        let Plan { heard_by, owner, .. } = self.plan;
        let is_own = heard_by.is_some() && post.emitter == heard_by || Some(post.owner) == owner;
        self.changes_player().then_some(if is_own { Id::OWN } else { Id::OTHER })
    }

    /// The ambience of the recorded listener's rooms is, and so is a live source such as an earlier kill-cam, which
    /// would be silent and still duck.
    fn is_left_out(&self, post: &Post) -> bool {
        let is_placeless = post.emitter.is_none() && post.position.is_none();
        let is_ambience = self.has_moved() && is_placeless && self.ambiences.has_event(post.event);
        post.origin == Origin::Local && (is_ambience || post.live.is_some())
    }

    /// Edits one cell's commands. `player` is as it was before it.
    pub fn edit(&mut self, commands: &mut Vec<Timed>, player: &Player, script: &Script) -> Result<()> {
        for Timed { command, .. } in commands.iter_mut() {
            if !self.keeps(command) {
                *command = NOTHING;
            }
        }
        if !std::mem::replace(&mut self.has_begun, true) {
            let first = self.first_commands(player, script).into_iter();
            commands.splice(..0, first.map(|command| Timed { when: When::Now, command }));
        }
        let Some(viewpoint) = &mut self.viewpoint else { return Ok(()) };
        viewpoint.edit(commands, player)?;
        self.ambiences.update(
            player.rooms(),
            &[Some(viewpoint.position())],
            &mut Added(commands, &mut self.minted),
        )
    }

    fn keeps(&mut self, command: &mut Command) -> bool {
        match *command {
            Command::Post(ref mut post) => {
                if let Some(perspective) = self.perspective(post) {
                    post.switches.retain(|own| own.0 != Id::PERSPECTIVE);
                    let _ = post.switches.try_push((Id::PERSPECTIVE, perspective));
                }
                !self.is_left_out(post)
            }
            Command::SetSwitch { group: Id::PERSPECTIVE, .. } | Command::Unset(_, Id::PERSPECTIVE) => {
                !self.changes_player()
            }
            // Taken for this player's pause menu. The session's pause of a bus comes again with its event.
            Command::Pause(plays) | Command::Resume(plays) if !matches!(plays, Plays::Handle(_)) => {
                !self.changes_player()
            }
            _ if is_blocking(command) => !self.has_moved(),
            Command::Emitter(emitter, change @ (BodyChange::Move(pose) | BodyChange::Teleport(pose))) => {
                let follows = self.plan.listener.is_none() && self.plan.heard_by == Some(emitter);
                let place = (pose, None, matches!(change, BodyChange::Teleport(_)));
                self.viewpoint.iter_mut().filter(|_| follows).for_each(|viewpoint| viewpoint.move_to(place));
                true
            }
            Command::Mix(MixChange::Volume { bus, .. } | MixChange::PlayerVolume(bus, _)) => {
                !self.plan.way_out.contains(&bus)
            }
            _ => true,
        }
    }

    /// Does the same to what is playing already.
    fn first_commands(&self, player: &Player, script: &Script) -> Vec<Command> {
        let (bank, buses) = (&self.plan.bank, player.bus_controls());
        let is_held = |bus| self.changes_player() && buses.slot_of(bus).is_some_and(|it| buses.is_paused(it));
        let held_buses = bank.buses.iter().filter(|bus| is_held(bus.id)).map(|bus| Plays::Bus(bus.id));
        let held: Vec<_> =
            held_buses.chain(script.paused.iter().copied().filter(|_| self.changes_player())).collect();
        let mut commands: Vec<_> = held.iter().copied().map(Command::Resume).collect();
        for (post, age) in player.posts() {
            let (handle, group) = (post.handle, Id::PERSPECTIVE);
            if self.is_left_out(post) {
                commands.push(Command::Cancel(handle, Reason::Stopped));
                continue;
            }
            let perspective = self.perspective(post).filter(|_| reads_perspective(bank, post));
            let switch =
                |value| Command::SetSwitch { scope: Scope::Play(handle), group, value, at_once: true };
            commands.extend(perspective.map(switch));
            // Most containers choose once, and what a pause has held is behind, so it must find its clips again.
            let is_on_held_bus = bank.events.get(post.event).is_some_and(|event| is_held(event.bus));
            let is_named = |&plays: &Plays| Selection::of(plays).includes(&Identity::of(post), |_| false);
            if perspective.is_some()
                || is_on_held_bus
                || player.is_paused(handle) && held.iter().any(is_named)
            {
                let at = player.timeline().time_at(player.cell());
                commands.extend(age.map(|age| Command::Retrace { handle, age, at }));
            }
        }
        for (&emitter, changes) in script.blocking.iter().filter(|_| !self.has_moved()) {
            commands.extend(changes.iter().flatten().map(|&change| Command::Emitter(emitter, change)));
        }
        for &bus in &self.plan.way_out {
            let volume = Decibels(0.0);
            commands.extend(
                [MixChange::Volume { bus, volume, fade: 0.0 }, MixChange::PlayerVolume(bus, volume)]
                    .map(Command::Mix),
            );
        }
        commands.extend(self.plan.solo.map(|bus| Command::Mix(MixChange::Solo(bus, true))));
        commands
    }
}

fn reads_perspective(bank: &Bank, post: &Post) -> bool {
    let reads =
        |sound: &&Node| matches!(&sound.kind, NodeKind::Switch(switch) if switch.group == Id::PERSPECTIVE);
    bank.events.get(post.event).is_some_and(|event| bank.sounds_of(event).iter().any(reads))
}
