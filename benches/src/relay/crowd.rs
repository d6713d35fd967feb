//! All the peers, driven by one thread.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::net::SocketAddr;
use std::time::Duration;

use cuewire::SessionKey;
use cuewire::internal::net::transport::Dice;
use cuewire::internal::net::wire::{MAX_PEER_ID, SoundId, Way};
use cuewire_model::Id;
use glam::DVec2;

use super::audit::{Audit, Shot};
use super::peer::Peer;
use super::process::PASSPHRASE;
use super::socket::Clock;
use super::system::Batch;
use super::world::World;
use crate::Result;

pub const LOOPS_PER_PEER: usize = 2;
/// Seconds between two looks at the schedule, and at the socket of a peer that is joining.
const TICK: f64 = 0.0005;
/// Any other peer reads its socket when it has something to send, or after this many seconds, when its transport
/// stops holding acknowledgements back. That is far cheaper than waking for each datagram, and the relay hears the same.
const LONGEST_PAUSE: f64 = 0.025;

pub struct Crowd {
    pub clock: Clock,
    pub peers: Vec<Peer>,
    /// The one-shots of each of the relay's peer ids, by number. A loop's number has none.
    shots: Vec<Vec<Option<Shot>>>,
    loops: Vec<(SoundId, DVec2)>,
    /// One-shots are posted by this many of the first peers. The rest only move and listen.
    pub posters: usize,
    way: Way,
    world: World,
    dice: Dice,
    relay: SocketAddr,
    key: SessionKey,
    batch: Batch,
    /// When each peer next posts, reports its place and pings.
    plans: Vec<[f64; 3]>,
    /// Each peer's next turn, in microseconds.
    schedule: BinaryHeap<Reverse<(u64, usize)>>,
}

impl Crowd {
    pub fn new(relay: SocketAddr, peers: usize, latecomers: usize, unreliable: bool) -> Result<Self> {
        let mut dice = Dice::new(1, 0);
        Ok(Self {
            clock: Clock::start(),
            peers: Vec::new(),
            shots: (0..=MAX_PEER_ID).map(|_| Vec::new()).collect(),
            loops: Vec::new(),
            posters: 0,
            way: if unreliable { Way::Repeated } else { Way::Reliable },
            world: World::new(peers, latecomers, &mut dice),
            dice,
            relay,
            key: SessionKey::from_passphrase(PASSPHRASE),
            batch: Batch::new(),
            plans: Vec::new(),
            schedule: BinaryHeap::new(),
        })
    }

    /// Lets more peers call, evenly at this rate, and waits until all have their snapshots.
    pub fn admit(&mut self, count: usize, rate_hz: f64) -> Result<()> {
        let began = self.clock.now();
        for nth in 1..=count {
            let (index, now) = (self.peers.len(), self.clock.now());
            self.peers.push(Peer::call(self.relay, &self.key, self.world.place(index, now), now)?);
            self.plans.push([(); 3].map(|()| now + self.dice.between(0.0, 0.2)));
            self.schedule.push(Reverse(((now * 1e6) as u64, index)));
            self.run_until(began + nth as f64 / rate_hz)?;
        }
        let patience = self.clock.now() + 10.0;
        while self.peers.iter().any(|peer| peer.joined.is_none()) {
            if self.clock.now() > patience {
                return Err("a peer was not admitted".into());
            }
            self.run_for(0.01)?;
        }
        Ok(())
    }

    /// Has every peer post its loops, anywhere in the world.
    pub fn light_fires(&mut self) -> Result<()> {
        for index in 0..self.peers.len() {
            for _ in 0..LOOPS_PER_PEER {
                let place = self.world.anywhere(&mut self.dice);
                let id = self.peers[index].post(Id::of("fire"), place, Way::Reliable, true, self.clock.now());
                self.shots[id.poster.0 as usize].push(None);
                self.loops.push((id, place));
            }
            self.run_for(TICK)?;
        }
        Ok(())
    }

    pub fn run_for(&mut self, seconds: f64) -> Result<()> {
        self.run_until(self.clock.now() + seconds)
    }

    fn run_until(&mut self, end: f64) -> Result<()> {
        loop {
            let now = self.clock.now();
            match self.schedule.peek() {
                _ if now >= end => return Ok(()),
                Some(&Reverse((due, index))) if due as f64 <= now * 1e6 => {
                    self.schedule.pop();
                    self.listen(index)?;
                    let next = self.act(index)?;
                    self.schedule.push(Reverse(((next * 1e6).ceil() as u64, index)));
                }
                _ => std::thread::sleep(Duration::from_secs_f64(TICK)),
            }
        }
    }

    fn listen(&mut self, index: usize) -> Result<()> {
        let mut unknown = false;
        self.peers[index].listen(&mut self.batch, self.clock, |id, arrival| {
            match self.shots[id.poster.0 as usize].get_mut(usize::from(id.number)) {
                Some(Some(shot)) => shot.heard.push((index as u16, (arrival - shot.sent) as f32)),
                _ => unknown = true,
            }
        })?;
        if unknown { Err("a peer was sent a post that nobody made".into()) } else { Ok(()) }
    }

    /// Does what is due, and gives the time of the peer's next turn. It reports its place and pings as often as a
    /// client of the library does.
    fn act(&mut self, index: usize) -> Result<f64> {
        let (peer, now) = (&mut self.peers[index], self.clock.now());
        if peer.joined.is_none() {
            return peer.speak(now).map(|()| now + TICK);
        }
        let (place, [post, report, ping]) = (self.world.place(index, now), &mut self.plans[index]);
        if now >= *post {
            *post += self.dice.between(0.05, 0.15);
            if index < self.posters {
                let id = peer.post(Id::of("step"), place, self.way, false, now);
                let shot = Shot { poster: index, sent: now, heard: Vec::with_capacity(32) };
                self.shots[id.poster.0 as usize].push(Some(shot));
            }
        }
        if now >= *report {
            *report += 0.05;
            peer.report_place(place);
        }
        if now >= *ping {
            *ping += 0.2;
            peer.ping();
        }
        peer.speak(now)?;
        Ok(post.min(*report).min(*ping).min(now + LONGEST_PAUSE))
    }

    pub fn shots(&self) -> impl Iterator<Item = &Shot> {
        self.shots.iter().flatten().flatten()
    }

    /// Checks the loops that each peer holds at this moment, and every one-shot so far.
    pub fn audit(&self) -> Audit {
        let (mut audit, now) = (Audit::default(), self.clock.now());
        for (index, peer) in self.peers.iter().enumerate() {
            let others = self.loops.iter().copied().filter(|(id, _)| Some(id.poster) != peer.id());
            audit.loops(&peer.loops, self.world.place(index, now), others);
        }
        let joined: Vec<_> = self.peers.iter().map(|peer| peer.joined.unwrap_or(f64::INFINITY)).collect();
        self.shots().for_each(|shot| audit.shot(shot, &self.world, &joined));
        audit
    }
}
