//! Cuewire plays all of it.

use std::fmt::Write;

use cuewire::internal::Simd;
use cuewire::{Bank, Cents, Emitter, Engine, MemoryFiles, Pose, Renderer};

use super::Game;
use super::script::{GAIN, GROUPS, SEND_DB, STREAMS, Script, Turn, VARIANTS, VARY_CENTS, second_layer};
use crate::Result;
use crate::mix::engines::cuewire::{FAR, power_at, wav};
use crate::mix::scene::{Position, RATE};

struct Cuewire {
    engine: Engine,
    renderer: Renderer,
    emitters: Vec<Emitter>,
    shots: Vec<String>,
}

fn bank(script: &Script, quality: &str) -> Result<Bank> {
    let mut files = MemoryFiles::new();
    for (kind, clips) in [("loop", &script.loops), ("shot", &script.shots), ("stream", &script.streams)] {
        for (index, clip) in clips.iter().enumerate() {
            files = files.with(format!("{kind}{index}.wav"), wav(clip.rate, clip.channels, &clip.samples));
        }
    }
    let mut text = format!(
        "quality = '{quality}'
        buses.master.effects = [{{ type = 'compressor', threshold_db = -12 }}]
        buses.hall0.effects = [{{ type = 'reverb', decay = 1.2 }}]
        buses.hall1.effects = [{{ type = 'reverb', decay = 2.5 }}]\n"
    );
    let level = format!("volume_db = {}", 20.0 * GAIN.log10());
    let space =
        |group: usize| format!("{level}, bus = 'group{group}', range = [1, {FAR}], far_low_pass_hz = 2000");
    for group in 0..GROUPS {
        writeln!(text, "buses.group{group}.sends_db.hall{} = {SEND_DB}", group % 2)?;
        let variants: Vec<_> =
            (0..VARIANTS).map(|variant| format!("'shot{}.wav'", group * VARIANTS + variant)).collect();
        let mut sound = format!("shuffle = [{}]", variants.join(", "));
        if let Some(layer) = second_layer(group) {
            sound = format!("layers = [{{ {sound} }}, 'shot{layer}.wav']");
        }
        writeln!(text, "events.shot{group} = {{ {sound}, vary_cents = {VARY_CENTS}, {} }}", space(group))?;
    }
    for index in 0..script.loops.len() {
        writeln!(
            text,
            "events.loop{index} = {{ play = 'loop{index}.wav', loop = true, {} }}",
            space(index % GROUPS)
        )?;
    }
    for index in 0..STREAMS {
        writeln!(
            text,
            "events.stream{index} = {{ play = 'stream{index}.wav', loop = true, stream = true, {level} }}"
        )?;
    }
    Ok(Bank::builder().source(files).text("bank.toml", text).build()?)
}

pub fn start(script: &Script, quality: &str, simd: Simd) -> Result<Box<dyn Game>> {
    let (engine, renderer) =
        Engine::builder(bank(script, quality)?).rate_hz(RATE).seed(1).simd(simd.name()).build()?;
    let emitters: Vec<_> = script.emitters.iter().map(|_| engine.new_emitter()).collect();
    for (&emitter, voice) in emitters.iter().zip(&script.emitters) {
        engine.set_emitter(emitter, voice.position(0.0))?;
        let (event, age) =
            (format!("loop{}", voice.clip), voice.offset as f64 / f64::from(script.loops[voice.clip].rate));
        engine.event(&event).emitter(emitter).pitch(Cents(1200.0 * voice.pitch.log2())).age(age).post()?;
    }
    (0..STREAMS).try_for_each(|index| engine.post(&format!("stream{index}")).map(drop))?;
    let shots = (0..GROUPS).map(|group| format!("shot{group}")).collect();
    Ok(Box::new(Cuewire { engine, renderer, emitters, shots }))
}

impl Game for Cuewire {
    fn take_turn(&mut self, turn: &Turn) -> Result<()> {
        let poses = turn.poses.iter().map(|&[position, velocity]| Pose::at(position).velocity(velocity));
        self.engine.set_emitters(self.emitters.iter().copied().zip(poses))?;
        for shot in &turn.shots {
            self.engine
                .event(&self.shots[shot.emitter % GROUPS])
                .emitter(self.emitters[shot.emitter])
                .post()?;
        }
        Ok(())
    }

    fn render(&mut self, out: &mut [f32]) {
        self.renderer.render(out);
    }

    fn power_at(&self, position: Position) -> f32 {
        power_at(position)
    }

    fn check(&self) -> Result<()> {
        let status = self.engine.status();
        if (180..=220).contains(&status.voices) && status.virtual_plays == 0 && status.stream_underruns == 0 {
            return Ok(());
        }
        Err(format!(
            "Cuewire had {} voices and {} underruns of streams",
            status.voices, status.stream_underruns
        )
        .into())
    }
}
