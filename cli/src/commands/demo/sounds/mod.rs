//! The demo's sounds, synthesised when it starts so that the program carries no files.

mod battle;
mod foley;
mod music;
mod outdoors;
mod speech;
mod synth;

pub use synth::RATE;

/// About 3 dB under full scale.
const PEAK: f32 = 0.7;

/// One sound, with its channels interleaved.
pub struct Sound {
    /// Its path from the bank.
    pub file: String,
    pub channels: usize,
    pub samples: Vec<f32>,
}

impl Sound {
    fn new(name: &str, channels: &[Vec<f32>]) -> Self {
        let peak = channels.iter().flatten().fold(0.0_f32, |peak, sample| peak.max(sample.abs()));
        let frames =
            (0..channels[0].len()).flat_map(|frame| channels.iter().map(move |channel| channel[frame]));
        Self {
            file: format!("sounds/{name}.wav"),
            channels: channels.len(),
            samples: frames.map(|sample| sample * PEAK / peak).collect(),
        }
    }
}

/// Every sound of the demo and of the examples.
pub fn all() -> Vec<Sound> {
    let mut sounds = vec![
        Sound::new("door_open", &[foley::door_opening()]),
        Sound::new("door_close", &[foley::door_closing()]),
        Sound::new("engine_1200", &[foley::engine(1200)]),
        Sound::new("engine_3600", &[foley::engine(3600)]),
        Sound::new("wind", &[foley::wind(0), foley::wind(1)]),
        Sound::new("drips", &[foley::drips(0), foley::drips(1)]),
        Sound::new("music_pad", &[music::pad(0.0015), music::pad(-0.0015)]),
        Sound::new("music_tune", &[music::tune()]),
        Sound::new("music_drums", &[music::drums()]),
        Sound::new("chime", &[music::chime()]),
        Sound::new("line", &[speech::line()]),
        Sound::new("tension_drone", &[battle::drone()]),
        Sound::new("tension_pulse", &[battle::pulse()]),
        Sound::new("combat_fill", &[battle::fill()]),
        Sound::new("combat_riff_1", &[battle::riff(0)]),
        Sound::new("combat_riff_2", &[battle::riff(1)]),
        Sound::new("combat_drums", &[battle::kit()]),
        Sound::new("stinger", &[battle::chord(&[57, 64, 69, 72], 0.1)]),
        Sound::new("ending", &[battle::chord(&[45, 57, 61, 64, 69], 1.2)]),
        Sound::new("shot", &[outdoors::blast(0.05)]),
        Sound::new("boom", &[outdoors::blast(0.3)]),
        Sound::new("shell", &[outdoors::shell()]),
        Sound::new("hall_impulse", &[outdoors::hall(0), outdoors::hall(1)]),
    ];
    sounds.extend((1..=6).map(|take| Sound::new(&format!("bird_{take}"), &[outdoors::bird(take)])));
    for take in 1..=4 {
        sounds.push(Sound::new(&format!("wood_{take}"), &[foley::step_on_wood(take)]));
        sounds.push(Sound::new(&format!("gravel_{take}"), &[foley::step_on_gravel(take)]));
    }
    sounds
}
