//! What the audio thread publishes.

use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use atomic_float::AtomicF32;
use cuewire_dsp::{Frame, SessionTime};
use cuewire_model::Capacities;
use cuewire_model::tempo::{Grid, Tempo};
use cuewire_voices::overflow::{Limit, Overflows};
use cuewire_voices::player::{Counts, MusicReading, Player, PlayheadWriter, Playheads, Timeline};
use cuewire_voices::published::{Published, Publisher, channel};

use crate::buses::Meters;

/// Any thread reads this, and the audio thread never waits for it.
#[derive(Debug)]
pub struct Status {
    /// Each bus's level.
    pub meters: Meters,
    /// Each play's playhead.
    pub playheads: Arc<Playheads>,
    frame: AtomicU64,
    counts: Published<6>,
    overflows: Published<{ Limit::ALL.len() }>,
    timeline: Published<3>,
    /// The earlier grid and the newest; a `bpm` of 0 means none.
    tempo: Published<10>,
    music: Published<{ MusicReading::WORDS }>,
    load: AtomicF32,
    pub(crate) lost_notices: AtomicU64,
    pub(crate) missed_edits: AtomicU64,
}

impl Status {
    /// The next frame to be mixed. The notices of all earlier frames have been sent.
    pub fn frame(&self) -> Frame {
        Frame(self.frame.load(Acquire))
    }

    /// How full the engine is.
    pub fn counts(&self) -> Counts {
        let [voices, plays, virtual_plays, scheduled, emitters, nodes] =
            self.counts.read().map(|count| count as u32);
        Counts { voices, plays, virtual_plays, scheduled, emitters, nodes }
    }

    /// What the player has found no room for.
    pub fn overflows(&self) -> Overflows {
        Overflows(self.overflows.read())
    }

    /// Session time against frames.
    pub fn timeline(&self) -> Timeline {
        let [frame, time, slope] = self.timeline.read();
        Timeline {
            frame: Frame(frame),
            time: SessionTime(time as i64),
            nanoseconds_per_frame: f64::from_bits(slope),
        }
    }

    /// The musical grid, if a tempo is in force.
    pub fn tempo(&self) -> Option<Tempo> {
        let words = self.tempo.read();
        let [earlier, newest] = [0, 5].map(|at| Grid {
            start: SessionTime(words[at] as i64),
            first_beat: words[at + 1],
            first_bar: words[at + 2],
            bpm: f64::from_bits(words[at + 3]),
            beats_per_bar: words[at + 4] as u32,
        });
        (newest.bpm > 0.0).then_some(Tempo { earlier, newest })
    }

    /// Where the leading music stands. With none, it has no beat.
    pub fn music(&self) -> MusicReading {
        MusicReading::from_words(self.music.read())
    }

    /// The share of real time that rendering takes, as whoever calls `render` has measured it.
    pub fn load(&self) -> f32 {
        self.load.load(Relaxed)
    }

    /// See [`Self::load`].
    pub fn set_load(&self, load: f32) {
        self.load.store(load, Relaxed);
    }

    /// Notices that were dropped because the queue was full.
    pub fn lost_notices(&self) -> u64 {
        self.lost_notices.load(Relaxed)
    }

    /// Commands that a rollback could not take back or put in, because its log did not reach that far.
    pub fn missed_edits(&self) -> u64 {
        self.missed_edits.load(Relaxed)
    }
}

/// The audio thread's end of a [`Status`].
pub(crate) struct StatusWriter {
    pub shared: Arc<Status>,
    pub playheads: PlayheadWriter,
    counts: Publisher<6>,
    overflows: Publisher<{ Limit::ALL.len() }>,
    timeline: Publisher<3>,
    tempo: Publisher<10>,
    music: Publisher<{ MusicReading::WORDS }>,
}

impl StatusWriter {
    pub fn new(capacities: &Capacities) -> Self {
        let (counts, overflows, timeline, tempo) = (channel(), channel(), channel(), channel());
        let (playheads, music) = (Playheads::new(capacities), channel());
        let shared = Arc::new(Status {
            meters: Meters::new(capacities),
            playheads: playheads.0,
            frame: 0.into(),
            counts: counts.1,
            overflows: overflows.1,
            timeline: timeline.1,
            tempo: tempo.1,
            music: music.1,
            load: 0.0.into(),
            lost_notices: 0.into(),
            missed_edits: 0.into(),
        });
        Self {
            shared,
            playheads: playheads.1,
            counts: counts.0,
            overflows: overflows.0,
            timeline: timeline.0,
            tempo: tempo.0,
            music: music.0,
        }
    }

    pub fn publish(&mut self, player: &Player) {
        let Counts { voices, plays, virtual_plays, scheduled, emitters, nodes } = player.counts();
        self.counts.write([voices, plays, virtual_plays, scheduled, emitters, nodes].map(u64::from));
        self.overflows.write(player.overflows().0);
        let line = player.timeline();
        self.timeline.write([line.frame.0, line.time.0 as u64, line.nanoseconds_per_frame.to_bits()]);
        let mut words = [0; 10];
        let grids = player.tempo().into_iter().flat_map(|tempo| [tempo.earlier, tempo.newest]);
        for (words, grid) in words.as_chunks_mut().0.iter_mut().zip(grids) {
            *words = [
                grid.start.0 as u64,
                grid.first_beat,
                grid.first_bar,
                grid.bpm.to_bits(),
                grid.beats_per_bar.into(),
            ];
        }
        self.tempo.write(words);
        self.music.write(player.music().map_or([0; _], |music| music.words()));
        self.publish_frame(player.cell());
    }

    pub fn publish_frame(&self, next: Frame) {
        self.shared.frame.store(next.0, Release);
    }
}
