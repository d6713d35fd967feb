//! The game's own bus effects.

use std::ffi::c_void;

use cuewire::{BusEffect, EngineBuilder};

use crate::border::{Outcome, Text, User, required};

const MAX_CHANNELS: usize = 8;

/// An effect of the game's own, which a bank puts on a bus by name.
#[repr(C)]
pub struct CuewireEffect {
    /// Its sizeof.
    pub struct_size: u32,
    /// The longest that it can stay quiet and then sound again with no new input, as an echo does. After this much
    /// silence it is cleared, and not called until sound returns. Infinity keeps it running.
    pub memory_seconds: f32,
    /// What banks call it.
    pub name: Text,
    /// Given to `create`. It must outlive the engine and its renderer.
    pub user: *mut c_void,
    /// Makes the state for one use in one bank, off the audio thread. If it is null, the state is `user`.
    pub create: Option<
        extern "C" fn(user: *mut c_void, rate_hz: u32, channels: u32, max_frames: usize) -> *mut c_void,
    >,
    /// Changes a block in place, an array for each channel. On the audio thread: it must not allocate, lock or wait.
    pub process:
        Option<extern "C" fn(state: *mut c_void, planes: *const *mut f32, channels: u32, frames: usize)>,
    /// Forgets any sound that it holds. On the audio thread. It may be null.
    pub clear: Option<extern "C" fn(state: *mut c_void)>,
    /// Frees what `create` made, off the audio thread. It may be null.
    pub destroy: Option<extern "C" fn(state: *mut c_void)>,
}

struct Effect {
    state: User,
    memory_seconds: f32,
    process: extern "C" fn(*mut c_void, *const *mut f32, u32, usize),
    clear: Option<extern "C" fn(*mut c_void)>,
}

impl BusEffect for Effect {
    fn process(&mut self, channels: &mut [&mut [f32]]) {
        let frames = channels.first().map_or(0, |channel| channel.len());
        let mut planes = [std::ptr::null_mut(); MAX_CHANNELS];
        let count =
            planes.iter_mut().zip(channels).map(|(plane, channel)| *plane = channel.as_mut_ptr()).count();
        (self.process)(self.state.pointer(), planes.as_ptr(), count as u32, frames);
    }

    fn memory_seconds(&self) -> f32 {
        self.memory_seconds
    }

    fn clear(&mut self) {
        if let Some(clear) = self.clear {
            clear(self.state.pointer());
        }
    }
}

impl CuewireEffect {
    pub fn register(&self, builder: EngineBuilder) -> Outcome<EngineBuilder> {
        let Self { memory_seconds, create, clear, destroy, .. } = *self;
        let (process, user) = (required(self.process, "effect->process")?, User::new(self.user, None));
        Ok(builder.effect(self.name.get("effect->name")?, move |setup| {
            let state = match create {
                Some(create) => {
                    let channels = setup.layout.channels() as u32;
                    User::new(create(user.pointer(), setup.rate_hz, channels, setup.max_frames), destroy)
                }
                None => User::new(user.pointer(), None),
            };
            Effect { state, memory_seconds, process, clear }
        }))
    }
}
