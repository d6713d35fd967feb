//! OpenAL Soft has Doppler, the reverbs, and its limiter for the compressor. It is spared buses and containers,
//! interpolates linearly, and holds the streams in memory.
#![expect(unsafe_code)]

use std::ffi::c_int;

use super::Game;
use super::script::{Clip, GAIN, SEND_DB, STREAMS, Script, Turn};
use crate::Result;
use crate::mix::engines::Depth;
use crate::mix::engines::openal::api::*;
use crate::mix::scene::{Position, length};

/// Shots take these in turn. Each has ended long before its source comes round again.
const SHOT_SOURCES: usize = 160;
const SPATIALIZE: c_int = 0x1214;

struct OpenAl {
    context: Context<'static>,
    /// Each with its emitter: the loops, and then those for shots.
    sources: Vec<(u32, usize)>,
    next_shot: usize,
    shots: Vec<c_int>,
    halls: [u32; 2],
}

pub fn start(script: &Script, al: &'static Api) -> Result<Box<dyn Game>> {
    let spatial = script.emitters.len() + SHOT_SOURCES;
    let context = Context::new(al, spatial + STREAMS, true)?;
    let load = |clips: &[Clip]| -> Vec<_> {
        clips
            .iter()
            .map(|clip| context.buffer(&clip.samples, clip.channels, clip.rate, Depth::Sixteen))
            .collect()
    };
    let (loops, shots, streams) = (load(&script.loops), load(&script.shots), load(&script.streams));
    let (sources, linear, low_pass) =
        (context.sources(spatial + STREAMS), context.resampler("Linear")?, context.low_pass());
    let (mut halls, mut reverb) = ([0; 2], 0);
    // SAFETY: the context is current, there is room for each name, and a position is three floats.
    context.change(|al| unsafe {
        (al.new_effects)(1, &mut reverb);
        (al.effect_int)(reverb, EFFECT_TYPE, EFFECT_REVERB);
        (al.new_slots)(2, halls.as_mut_ptr());
        for hall in halls {
            (al.slot_int)(hall, SLOT_EFFECT, reverb as c_int);
            (al.slot_float)(hall, SLOT_GAIN, 10f32.powf(SEND_DB / 20.0));
        }
        for (index, &source) in sources.iter().enumerate() {
            (al.source_int)(source, SOURCE_RESAMPLER, linear);
            (al.source_float)(source, GAIN_KEY, GAIN);
            (al.source_int)(source, SPATIALIZE, (index < spatial).into());
            (al.source_int)(source, DIRECT_FILTER, if index < spatial { low_pass } else { 0 });
        }
        for (index, (&source, voice)) in sources.iter().zip(&script.emitters).enumerate() {
            (al.source_int)(source, BUFFER, loops[voice.clip]);
            (al.source_int)(source, LOOPING, 1);
            (al.source_int)(source, SAMPLE_OFFSET, voice.offset as c_int);
            (al.source_ints)(source, SEND, halls[index % 2] as c_int, 0, 0);
            (al.source_float)(source, PITCH, voice.pitch);
            (al.source_floats)(source, POSITION, voice.position(0.0).as_ptr());
            (al.play)(source);
        }
        for (&source, buffer) in sources[spatial..].iter().zip(streams) {
            (al.source_int)(source, BUFFER, buffer);
            (al.source_int)(source, LOOPING, 1);
            (al.play)(source);
        }
    })?;
    let sources = sources[..spatial]
        .iter()
        .enumerate()
        .map(|(index, &source)| (source, index % script.emitters.len()))
        .collect();
    Ok(Box::new(OpenAl { context, sources, next_shot: 0, shots, halls }))
}

impl Game for OpenAl {
    fn take_turn(&mut self, turn: &Turn) -> Result<()> {
        // SAFETY: the context is current, and a position or a velocity is three floats.
        self.context.change(|al| unsafe {
            let place = |(source, emitter): (u32, usize)| {
                (al.source_floats)(source, POSITION, turn.poses[emitter][0].as_ptr());
                (al.source_floats)(source, VELOCITY, turn.poses[emitter][1].as_ptr());
            };
            self.sources.iter().copied().for_each(place);
            for (shot, clip) in turn.shots.iter().flat_map(|shot| shot.clips().map(move |clip| (shot, clip)))
            {
                let taken = &mut self.sources[turn.poses.len() + self.next_shot % SHOT_SOURCES];
                (taken.1, self.next_shot) = (shot.emitter, self.next_shot + 1);
                (al.stop)(taken.0);
                (al.source_int)(taken.0, BUFFER, self.shots[clip]);
                (al.source_ints)(taken.0, SEND, self.halls[shot.emitter % 2] as c_int, 0, 0);
                (al.source_float)(taken.0, PITCH, shot.pitch);
                place(*taken);
                (al.play)(taken.0);
            }
        })
    }

    fn render(&mut self, out: &mut [f32]) {
        self.context.render(out);
    }

    fn power_at(&self, position: Position) -> f32 {
        length(position).powi(-2)
    }
}
