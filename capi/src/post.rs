//! Posting events.

use cuewire::{Audience, Cents, Decibels, Emitter, Engine, Frame, Key, Peer, PeerId, PostBuilder};

use crate::border::{CuewireResult, Failure, Outcome, Text, array, call, fill, read};
use crate::create::{CuewireEngine, ENGINES};
use crate::space::{CuewireEmitter, CuewireVector};
use crate::timing::{quantize, session_time};

/// One post; never 0. It needs no destroying, and once the play is over it touches nothing.
pub type CuewirePlay = u64;

/// Which machines hear a post. With no session, every audience is this machine.
pub type CuewireAudience = u32;
/// This machine alone.
pub const CUEWIRE_TO_LOCAL: CuewireAudience = 0;
/// Every machine, this one included.
pub const CUEWIRE_TO_ALL: CuewireAudience = 1;
/// Every machine but the one in `peers`.
pub const CUEWIRE_TO_ALL_BUT: CuewireAudience = 2;
/// The machines in `peers`, and this one only if it is among them.
pub const CUEWIRE_TO_PEERS: CuewireAudience = 3;
/// The members of `group`.
pub const CUEWIRE_TO_GROUP: CuewireAudience = 4;

/// A machine in a session.
#[repr(C)]
pub struct CuewirePeer {
    /// Its number, which is 0 for the server.
    pub id: u32,
    /// The name that it joins under. Unless this is null, `id` is ignored.
    pub name: Text,
}

impl CuewirePeer {
    pub fn get(&self) -> Outcome<Peer> {
        Ok(self.name.optional("a peer's name")?.map_or(PeerId(self.id).into(), Peer::from))
    }
}

/// A parameter of a post.
#[repr(C)]
pub struct CuewireParameter {
    /// Its name.
    pub name: Text,
    /// Its value.
    pub value: f32,
}

/// A switch of a post.
#[repr(C)]
pub struct CuewireSwitch {
    /// Its name.
    pub name: Text,
    /// Its value.
    pub value: Text,
}

/// The game's own identity for a post. Posts of one event with one key are one sound.
#[repr(C)]
pub struct CuewireKey {
    /// The simulation tick on which it happened.
    pub tick: u64,
    /// Whatever made the sound, by any number that all machines agree on.
    pub emitter: u32,
    /// Tells apart posts that share the tick and the emitter.
    pub ordinal: u32,
}

/// What a post carries, in force from its first frame. Any of its pointers may be null.
#[repr(C)]
pub struct CuewirePost {
    /// Its sizeof.
    pub struct_size: u32,
    /// Who hears it.
    pub to: CuewireAudience,
    /// What it follows.
    pub emitter: CuewireEmitter,
    /// Where it is, if it has no emitter or until that has been placed. With neither, it plays in 2D.
    pub position: *const CuewireVector,
    /// Added to the event's level.
    pub volume_db: f32,
    /// Added to the event's pitch.
    pub pitch_cents: f32,
    /// Parameters of its own.
    pub parameters: *const CuewireParameter,
    /// How many; 8 at most.
    pub parameter_count: usize,
    /// Switches of its own.
    pub switches: *const CuewireSwitch,
    /// How many; 8 at most.
    pub switch_count: usize,
    /// The frame of the DSP clock on which it starts.
    pub at: u64,
    /// The session time at which it is heard, in place of `at`.
    pub start: *const f64,
    /// It waits for the next multiple of this many beats, or for CUEWIRE_BAR.
    pub quantize: f64,
    /// It starts where it would be had it been posted this much earlier.
    pub age: f64,
    /// See `to`. A list of them is copied, which allocates.
    pub peers: *const CuewirePeer,
    /// How many.
    pub peer_count: usize,
    /// See `to`.
    pub group: Text,
    /// The game's own identity for it.
    pub key: *const CuewireKey,
    /// How many keyed posts of its kind came before it, so that shuffles and sequences hold across them.
    pub count: *const u64,
    /// The scene (a level) that it belongs to: only machines that have entered that get it.
    pub scene: Text,
    /// Whether each machine draws its own variation, in place of what its event says.
    pub independent: *const bool,
}

impl CuewirePost {
    /// # Safety
    /// Its pointers keep the header's rule.
    unsafe fn describe<'a>(
        &'a self,
        mut post: PostBuilder<'a>,
        listed: &'a mut Vec<Peer>,
    ) -> Outcome<PostBuilder<'a>> {
        let Self {
            struct_size: _,
            to,
            emitter,
            position,
            volume_db,
            pitch_cents,
            parameters,
            parameter_count,
            switches,
            switch_count,
            at,
            start,
            quantize: beats,
            age,
            peers,
            peer_count,
            ref group,
            key,
            count,
            ref scene,
            independent,
        } = *self;
        // SAFETY: as the caller has promised.
        let (parameters, switches, peers) = unsafe {
            (
                array(parameters, parameter_count, "parameters")?,
                array(switches, switch_count, "switches")?,
                array(peers, peer_count, "peers")?,
            )
        };
        // SAFETY: the same.
        let (position, start, key, count) =
            unsafe { (position.as_ref(), start.as_ref(), key.as_ref(), count.as_ref()) };
        post = post.volume(Decibels(volume_db)).pitch(Cents(pitch_cents)).age(age);
        for CuewireParameter { name, value } in parameters {
            post = post.parameter(name.get("a parameter's name")?, *value);
        }
        for CuewireSwitch { name, value } in switches {
            post = post.switch(name.get("a switch's name")?, value.get("a switch's value")?);
        }
        if emitter != 0 {
            post = post.emitter(Emitter::from_bits(emitter));
        }
        if let Some(position) = position {
            post = post.position(position.get());
        }
        if at != 0 {
            post = post.at(Frame(at));
        }
        if let Some(&start) = start {
            post = post.start(session_time(start)?);
        }
        if beats != 0.0 {
            post = post.quantize(quantize(beats));
        }
        if let Some(&CuewireKey { tick, emitter, ordinal }) = key {
            post = post.key(Key { tick, emitter, ordinal });
        }
        if let Some(&count) = count {
            post = post.count(count);
        }
        if let Some(scene) = scene.optional("scene")? {
            post = post.scene(scene);
        }
        // SAFETY: as the caller has promised.
        if let Some(&independent) = unsafe { independent.as_ref() } {
            post = post.independent(independent);
        }
        Ok(post.to(match (to, peers) {
            (CUEWIRE_TO_LOCAL, _) => Audience::Local,
            (CUEWIRE_TO_ALL, _) => Audience::All,
            (CUEWIRE_TO_ALL_BUT, [peer]) => Audience::AllBut(peer.get()?),
            (CUEWIRE_TO_ALL_BUT, _) => {
                return Err(Failure::invalid("CUEWIRE_TO_ALL_BUT takes exactly one peer"));
            }
            (CUEWIRE_TO_PEERS, _) => {
                *listed = peers.iter().map(CuewirePeer::get).collect::<Outcome<_>>()?;
                Audience::Peers(listed)
            }
            (CUEWIRE_TO_GROUP, _) => Audience::Group(group.get("group")?),
            (other, _) => return Err(Failure::no_constant("to", other)),
        }))
    }
}

/// Describes a post, and has `finish` make it.
///
/// # Safety
/// `options` keeps the header's rules on pointers and structs.
pub unsafe fn post<T>(
    engine: *const CuewireEngine,
    event: &Text,
    options: *const CuewirePost,
    finish: impl FnOnce(PostBuilder<'_>) -> cuewire::Result<T>,
) -> Outcome<T> {
    ENGINES.with(engine, |engine: &Engine| {
        // SAFETY: as the caller has promised.
        let (options, mut peers) = (unsafe { read(options, "options") }?, Vec::new());
        // SAFETY: the same.
        Ok(finish(unsafe { options.describe(engine.event(event.get("event")?), &mut peers) }?)?)
    })
}

/// Plays an event. `options` and `play` may be null, and a failure sets `play` to 0. A post that the engine takes
/// may still make no sound, because of a cooldown or a limit: its notices say why.
///
/// Any thread; not real-time safe.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuewire_post(
    engine: *const CuewireEngine,
    event: Text,
    options: *const CuewirePost,
    play: Option<&mut CuewirePlay>,
) -> CuewireResult {
    // SAFETY: the header's rules on pointers and structs.
    call(|| tell(play, unsafe { post(engine, &event, options, |post| post.post()) }))
}

/// The same as a networked loop, which the server keeps for joiners until it is stopped. Everyone hears it, unless
/// `to` names some.
///
/// Any thread; not real-time safe.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuewire_post_loop(
    engine: *const CuewireEngine,
    event: Text,
    options: *const CuewirePost,
    play: Option<&mut CuewirePlay>,
) -> CuewireResult {
    // SAFETY: the header's rules on pointers and structs.
    call(|| tell(play, unsafe { post(engine, &event, options, |post| post.post_loop()) }))
}

fn tell(play: Option<&mut CuewirePlay>, posted: Outcome<cuewire::Play>) -> Outcome {
    fill(play, posted.as_ref().map_or(0, |play| play.to_bits()));
    posted.map(drop)
}
