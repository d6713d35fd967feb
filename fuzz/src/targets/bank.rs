//! A bank file in any encoding, compiled and then played.

use std::ffi::OsString;
use std::io::{self, Cursor};
use std::path::Path;
use std::sync::LazyLock;

use cuewire::{Bank, FileSource, OpenFile, Plays, Scope};

use super::game::{self, BANK_TEXT};
use super::{Target, sound};

/// For libFuzzer and the tests.
pub const TARGET: Target = Target { name: "bank", run, seeds };

/// What follows it is the file `more.toml`.
const NEXT_FILE: &[u8] = b"\n#more\n";

/// Two bank files, and one short sound under every name that a sound is likely to have.
pub(super) struct Files([Vec<u8>; 2]);

impl Files {
    pub fn of(input: &[u8]) -> Self {
        let end =
            input.windows(NEXT_FILE.len()).position(|window| window == NEXT_FILE).unwrap_or(input.len());
        Self([input[..end].to_vec(), input[end..].to_vec()])
    }
}

/// Long enough to be streamed.
static LONG_SOUND: LazyLock<Vec<u8>> = LazyLock::new(|| sound::encoded(sound::LONG_ENCODERS[0]));

impl FileSource for Files {
    fn open(&self, path: &Path) -> io::Result<Box<dyn OpenFile>> {
        let bytes = match path.file_name().and_then(|name| name.to_str()).unwrap_or_default() {
            "bank.toml" => self.0[0].clone(),
            "more.toml" => self.0[1].clone(),
            "marked.wav" => game::wav(200, &game::marker()),
            "long.flac" => LONG_SOUND.clone(),
            name if name.ends_with(".wav") || name.ends_with(".ogg") => game::wav(200, &[]),
            _ => return Err(io::ErrorKind::NotFound.into()),
        };
        Ok(Box::new(Cursor::new(bytes)))
    }

    /// With a match for each pattern in the seeds.
    fn list(&self, _: &Path) -> io::Result<Vec<OsString>> {
        Ok(["bank.toml", "more.toml", "a.wav", "half.wav", "combat_riff_1.ogg", "bird_1.ogg", "sounds"]
            .map(OsString::from)
            .into())
    }
}

fn run(input: &[u8]) -> bool {
    let built = Bank::builder().source(Files::of(input)).file("bank.toml").build();
    built.map_err(game::assert_printable).inspect(play).is_ok()
}

/// Posts its first events, and changes what they follow.
pub(super) fn play(bank: &Bank) {
    bank.warnings().iter().for_each(game::assert_printable);
    // It may have too many buses, or an effect of the game's own.
    let Ok((engine, mut renderer)) = game::builder(bank).offline().map_err(game::assert_printable) else {
        return;
    };
    engine.set_tempo(600.0, 2).unwrap();
    let emitter = engine.new_emitter();
    engine.set_emitter(emitter, [2.0, 0.0, -1.0]).unwrap();
    for (event, age) in bank.events().take(12).zip([0.0, 0.0, 1000.5].into_iter().cycle()) {
        // One that plays "@live" is refused.
        let _ = engine.event(event).emitter(emitter).age(age).post().map_err(game::assert_printable);
    }
    game::mix(&mut renderer, 3);
    let compiled = bank.compiled();
    for parameter in compiled.parameters.iter().take(4) {
        let _ = engine.set_parameter(Scope::Global, &parameter.name, 3000.0);
    }
    for (group, (_, value)) in
        compiled.switches.iter().filter_map(|group| Some((group, group.values.last()?)))
    {
        let _ = engine.set_switch(Scope::Global, &group.name, value);
    }
    for (group, state) in
        compiled.states.iter().filter_map(|group| Some((group, group.states.iter().last()?)))
    {
        let _ = engine.set_state(&group.name, &state.name);
    }
    game::mix(&mut renderer, 4);
    engine.stop(Plays::Emitter(emitter)).unwrap();
    game::mix(&mut renderer, 2);
}

pub(super) const EVERY_OTHER_KEY: &str = r#"
format = 1
quality = "fast"
include = ["more.toml"]
clips."a.wav" = { loop_points_frames = [10, 150], markers = { drop = 0.01 }, stream = true }
clips.own.from_game = true
[events.a]
sequence = ["a.wav", "A.WAV", "own"]
order = "ping_pong"
continuous = true
crossfade = 0.005
offset = 0.001
vary_offset = 0.01
high_pass_hz = 50
id = 7
range = [1, 9]
attenuation = [[1, 1], [9, 0]]
spread = [[0, 1], [5, 0]]
cone = { inner_degrees = 30, outer_degrees = 90, outer_low_pass_hz = 800 }
doppler = 2
cooldown = 0.1
instances_per_emitter = 1
at_limit = "steal_quietest"
bus = "b"
#more
[buses.b]
effects = [
    { type = "eq", frequency_hz = 500, gain_db = 6, shape = "low_shelf", q = 2 },
    { type = "delay", time = 0.01, feedback_db = -3 },
    { type = "distortion", drive_db = 20, hard = true },
    { type = "compressor", threshold_db = -20, ratio = 8, attack = 0.001, makeup_db = 3 },
    { type = "filter", cutoff_hz = 1000, mode = "notch", resonance = 0.9 },
    { type = "limiter", ceiling_db = -3 },
]
"#;

pub(super) const EVERY_ACTION: &str = r#"
parameters.p.range = [0, 1]
switches.s.values = ["x", "y"]
states.t.values.u = {}
buses.b = {}
[events]
a = { play = "a.wav", loop = true, bus = "b" }
b.actions = [
    { crossfade = "a.wav", from = "a", fade = 0.01, scope = "global" },
    { crossfade = "a.wav", from_bus = "b", fade = 0.01, delay = 0.01 },
    { pause = "a" },
    { resume = "a", delay = 0.02 },
    { pause_bus = "b", delay = 0.03 },
    { resume_bus = "b", delay = 0.04 },
    { set_parameter = "p", value = 0.5 },
    { set_switch = "s", value = "y", scope = "emitter" },
    { set_state = "t", value = "u" },
    { duck = "b", volume_db = -6 },
    { post = "a", delay = 0.05 },
    { stop_bus = "b", fade = 0.01, delay = 0.1 },
]
"#;

/// A score with a playlist, which changes within the few cells that are mixed.
pub(super) const PLAYLIST: &str = r#"
switches.mood.values = ["a", "b"]
sounds.one = { play = "marked.wav", tempo = 1000, beats_per_bar = 1, bars = 0.5 }
sounds.two = { layers = ["a.wav", "marked.wav"], tempo = 900, beats_per_bar = 1, bars = 0.5, entry_beats = 0.1 }
sounds.list = { sequence = ["one", { shuffle = [{ repeat = "one", count = 2 }, "two"], loop = true }] }
events.score = { by = "mood", music = { a = "list", b = "two" }, transitions = [{ exit = "beat", bridge = "one" }] }
"#;

/// Music, queues, convolution and side chains.
pub(super) const KIT: &str = include_str!("../../../cuewire/tests/engine/version_1/kit.toml");

fn seeds() -> Vec<Vec<u8>> {
    let examples = [
        BANK_TEXT,
        EVERY_OTHER_KEY,
        EVERY_ACTION,
        PLAYLIST,
        KIT,
        include_str!("../../../cuewire/tests/engine/version_1/languages.toml"),
        include_str!("../../../examples/building/bank.toml"),
        include_str!("../../../examples/game-mix/bank.toml"),
        include_str!("../../../examples/score/bank.toml"),
        include_str!("../../../examples/dialogue/bank.toml"),
        include_str!("../../../examples/engine/bank.toml"),
        include_str!("../../../examples/footsteps/bank.toml"),
        include_str!("../../../examples/music/bank.toml"),
        include_str!("../../../examples/rooms/bank.toml"),
    ];
    let pages = [include_str!("../../../docs/banks.md"), include_str!("../../../docs/mixing.md")];
    let texts = examples.into_iter().chain(pages.into_iter().flat_map(game::examples_in));
    let utf_16 =
        "\u{feff}events.'caf\u{e9}'.play = \"sounds\\a.wav\"\r\n".encode_utf16().flat_map(u16::to_le_bytes);
    texts
        .map(|text| text.into())
        .chain([utf_16.collect(), b"events.'caf\xe9'.play = 'a.wav'".into()])
        .collect()
}
