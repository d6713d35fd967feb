//! `mix_cells SIMD QUALITY STEP CELLS` mixes four looping 16-bit voices into stereo, for an emulator to count the
//! instructions. The difference between two numbers of cells leaves the start out.

use std::error::Error;
use std::hint::black_box;
use std::sync::Arc;

use cuewire_dsp::mix::{BusBuffers, Gains, Mixer, Ramp, Route, Tone, VoiceStart};
use cuewire_dsp::playhead::ONE;
use cuewire_dsp::{Feed, LoopRegion, Pcm, Quality, SampleRate, Samples, Speakers};

const VOICES: usize = 4;
const FRAMES: u64 = 48_000;

struct NoStreams;

impl Feed for NoStreams {
    fn prepare(&mut self, _: &Arc<Pcm>, _: Option<LoopRegion>, _: i64, _: usize) -> bool {
        false
    }

    fn read(&mut self, _: &Pcm, _: usize, _: u64, _: &mut [f32]) {}
}

fn main() -> Result<(), Box<dyn Error>> {
    let [_, simd, quality, step, cells] = &Vec::from_iter(std::env::args())[..] else {
        return Err("usage: mix_cells scalar|portable high|fast STEP CELLS".into());
    };
    let (rate, samples) = (SampleRate(48_000), Samples::I16(vec![1000; FRAMES as usize].into()));
    let pcm = Arc::new(Pcm { rate, speakers: Speakers::MONO, frames: FRAMES, samples });
    let (mut mixer, mut buses) = (Mixer::new(VOICES, 1, 2, rate, simd.parse()?), BusBuffers::new(1, 2));
    let mut gains = Gains::SILENT;
    (0..2).for_each(|speaker| gains.set(0, speaker, 0.5));
    for _ in 0..VOICES {
        let start = VoiceStart {
            pcm: &pcm,
            looping: Some(LoopRegion { start: 0, end: FRAMES }),
            at: 0,
            position: 0,
            wrapped: false,
            step: (step.parse::<f64>()? * ONE as f64) as u64,
            quality: if quality == "fast" { Quality::Fast } else { Quality::High },
            gains: &gains,
            route: Route::to(0),
            tone: Tone::OPEN,
            level: Ramp::level(1.0),
            fade: Ramp::level(1.0),
        };
        mixer.start(start).ok_or("no free voice")?;
    }
    for _ in 0..cells.parse::<u32>()? {
        mixer.mix(black_box(&mut buses), &mut NoStreams);
    }
    Ok(())
}
