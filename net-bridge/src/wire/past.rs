//! What a sound has been through, as the server hands it on.

use cuewire_dsp::{Decibels, SessionTime};
use cuewire_model::Id;
use cuewire_model::command::MAX_VALUES;
use cuewire_model::history::{Change, Changed, Control, History, MAX_CHANGES};
use cuewire_model::music::Score;
use cuewire_model::tempo::{GridPlace, Tempo};

use super::bytes::{Malformed, Parsed, Reader, Writer};
use super::score;

/// Ages stay this many nanoseconds from zero, about nine years.
const AGE_LIMIT: i64 = 1 << 58;
/// The gain of the loudest volume that a post can carry is not finite, so gains stop here.
const GAIN_LIMIT: f32 = 1e30;

/// A number's straight way to its newest value.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Glide {
    /// Where it was.
    pub from: f32,
    /// Where it heads.
    pub to: f32,
    /// When it set out.
    pub since: SessionTime,
    /// How long it takes.
    pub seconds: f32,
}

impl Glide {
    /// A number that has always had this value.
    pub fn steady(value: f32) -> Self {
        Self { from: value, to: value, since: SessionTime(0), seconds: 0.0 }
    }

    /// Seconds that it has yet to take.
    pub fn left(&self, time: SessionTime) -> f32 {
        (self.seconds - time.seconds_since(self.since) as f32).clamp(0.0, self.seconds)
    }

    /// Its value at a time.
    pub fn at(&self, time: SessionTime) -> f32 {
        let (left, from, to) = (self.left(time), f64::from(self.from), f64::from(self.to));
        if left == 0.0 { self.to } else { (to + (from - to) * f64::from(left / self.seconds)) as f32 }
    }
}

/// A sound's clock and history. With its post, they give what it sounds like at any time.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Past {
    /// When its age was 0, had it never been paused.
    pub zero: SessionTime,
    /// The age at which its clock stands still, if it does.
    pub halted_at: Option<f64>,
    /// It is paused, apart from any pause of its bus.
    pub paused: bool,
    /// The changes that have reached it.
    pub history: History,
    /// Its own parameters that may be on their way to the values in its post.
    pub glides: Vec<(Id, Glide)>,
    /// The transitions of its music, if it has made any.
    pub score: Option<Box<Score>>,
}

impl Past {
    /// That of a sound which starts at `start` with this age, and to which nothing has happened.
    pub fn new(start: SessionTime, age: f64) -> Self {
        Self { zero: start.plus_seconds(-age), ..Self::default() }
    }

    /// Whether the sound's post and its start say all that this does.
    pub fn is_blank(&self) -> bool {
        self.history.changes().is_empty()
            && self.glides.is_empty()
            && self.score.is_none()
            && !self.paused
            && self.halted_at.is_none()
    }

    /// Seconds on the sound's own clock.
    pub fn age_at(&self, time: SessionTime) -> f64 {
        self.halted_at.unwrap_or_else(|| time.seconds_since(self.zero))
    }

    /// Records a change that came at a time.
    pub fn record(&mut self, time: SessionTime, what: Changed) {
        self.history.record(Change { age: self.age_at(time).max(0.0), what });
    }

    /// Records a change of volume. `earlier` is the one that the post had until then.
    pub fn fade(&mut self, time: SessionTime, earlier: Decibels, volume: Decibels, seconds: f32) {
        let gain = |volume: Decibels| volume.gain().min(GAIN_LIMIT);
        let from = self.history.volume_at(self.age_at(time).max(0.0)).unwrap_or(gain(earlier));
        self.record(time, Changed::Volume { from, to: gain(volume), seconds });
    }

    /// Whether the sound has been stopped, and only fades or rings out.
    pub fn is_stopped(&self) -> bool {
        self.history.changes().iter().any(|change| matches!(change.what, Changed::Stop { .. }))
    }

    /// If it was stopped again while it faded, the seconds that are left of the last fade.
    pub fn further_fade(&self, time: SessionTime) -> Option<f64> {
        let ends = self.history.changes().iter().filter_map(|change| match change.what {
            Changed::Stop { fade, .. } => Some(change.age + f64::from(fade)),
            _ => None,
        });
        ends.skip(1).last().map(|end| end - self.age_at(time))
    }

    pub(super) fn write(&self, out: &mut Writer) {
        let Self { zero, halted_at, paused, history, glides, score } = self;
        out.flags(&[halted_at.is_some(), *paused, score.is_some()]).time(*zero);
        if let Some(age) = halted_at {
            out.signed(nanoseconds(*age));
        }
        out.u8(history.changes().len() as u8);
        let mut previous = None;
        for change in history.changes() {
            write_change(change, previous.replace(change), out);
        }
        out.u8(glides.len() as u8);
        for &(parameter, Glide { from, to, since, seconds }) in glides {
            out.id(parameter).f32(from).f32(to).time(since).f32(seconds);
        }
        score.iter().for_each(|score| score::write(score, out));
    }

    pub(super) fn read(from: &mut Reader) -> Parsed<Self> {
        let ([halted, paused, has_score], zero) = (from.flags()?, from.time()?);
        let halted_at = from.when(halted, |from| read_age(0, from))?;
        let (mut history, mut previous) = (History::default(), None);
        for _ in 0..from.count(MAX_CHANGES)? {
            let change = read_change(previous, from)?;
            history.record(change);
            previous = Some(change);
        }
        let read_glide = |from: &mut Reader| {
            let (id, start, to) = (from.id()?, from.f32()?, from.f32()?);
            Ok((id, Glide { from: start, to, since: from.time()?, seconds: from.seconds()? }))
        };
        let glides = (0..from.count(MAX_VALUES)?).map(|_| read_glide(from)).collect::<Parsed<_>>()?;
        let score = from.when(has_score, score::read)?.map(Box::new);
        Ok(Self { zero, halted_at, paused, history, glides, score })
    }
}

fn nanoseconds(age: f64) -> i64 {
    ((age * 1e9).round() as i64).clamp(-AGE_LIMIT, AGE_LIMIT)
}

fn read_age(base: i64, from: &mut Reader) -> Parsed<f64> {
    let age = base.saturating_add(from.signed()?);
    (-AGE_LIMIT..=AGE_LIMIT)
        .contains(&age)
        .then_some(age as f64 / 1e9)
        .ok_or(Malformed("an age is out of range"))
}

// The bits of a change's first byte, above its kind.
const FOLLOWS_ON: u8 = 0x10;
const HAS_DETAIL: u8 = 0x20;

/// A change's kind, the id of what changed, and the bits of its values before and after.
fn outline(what: Changed) -> (u8, Option<Id>, u32, u32) {
    match what {
        Changed::Volume { from, to, seconds: _ } => (0, None, from.to_bits(), to.to_bits()),
        Changed::Glide { control, from, to, seconds: _ } => match control {
            Control::Pitch => (1, None, from.to_bits(), to.to_bits()),
            Control::Parameter(id) => (2, Some(id), from.to_bits(), to.to_bits()),
            Control::Offset(id) => (3, Some(id), from.to_bits(), to.to_bits()),
        },
        Changed::Switch { group, from, to, forgotten: _, place: _ } => (4, Some(group), from.0, to.0),
        Changed::Stop { .. } => (5, None, 0, 0),
    }
}

/// Most changes carry on from the one before, and then leave out its id and the value that it reached.
fn write_change(change: &Change, previous: Option<&Change>, out: &mut Writer) {
    let (kind, id, from, to) = outline(change.what);
    let follows_on =
        previous.map(|it| outline(it.what)).is_some_and(|it| (it.0, it.1, it.3) == (kind, id, from));
    let has_detail = match change.what {
        Changed::Volume { seconds, .. } | Changed::Glide { seconds, .. } => seconds != 0.0,
        Changed::Switch { place, .. } => place.is_some(),
        Changed::Stop { equal_power, .. } => equal_power,
    };
    out.u8(kind | if follows_on { FOLLOWS_ON } else { 0 } | if has_detail { HAS_DETAIL } else { 0 });
    out.signed(nanoseconds(change.age) - previous.map_or(0, |previous| nanoseconds(previous.age)));
    if let Changed::Stop { fade, .. } = change.what {
        out.f32(fade);
        return;
    }
    if !follows_on {
        id.into_iter().for_each(|id| _ = out.id(id));
        out.u32(from);
    }
    out.u32(to);
    match change.what {
        Changed::Volume { seconds, .. } | Changed::Glide { seconds, .. } if has_detail => {
            _ = out.f32(seconds)
        }
        Changed::Switch { forgotten, place, .. } => {
            out.varint(forgotten);
            if let Some(GridPlace { beats, bpm, beats_per_bar }) = place {
                out.f64(beats).f64(bpm).varint(beats_per_bar);
            }
        }
        _ => {}
    }
}

fn read_change(previous: Option<Change>, from: &mut Reader) -> Parsed<Change> {
    let first = from.u8()?;
    let (kind, has_detail) = (first & !(FOLLOWS_ON | HAS_DETAIL), first & HAS_DETAIL != 0);
    let age = read_age(previous.map_or(0, |previous| nanoseconds(previous.age)), from)?;
    let (id, before) = match (kind, previous.map(|previous| outline(previous.what))) {
        (5, _) => {
            return Ok(Change {
                age,
                what: Changed::Stop { fade: from.seconds()?, equal_power: has_detail },
            });
        }
        (6.., _) => return Err(Malformed("a change is of an unknown kind")),
        _ if first & FOLLOWS_ON == 0 => (from.when(kind >= 2, Reader::id)?, from.u32()?),
        (_, Some((earlier, id, _, reached))) if earlier == kind => (id, reached),
        _ => return Err(Malformed("a change follows on from none of its kind")),
    };
    let (id, after) = (id.unwrap_or_default(), from.u32()?);
    if kind == 4 {
        let (forgotten, place) = (from.varint32()?, from.when(has_detail, read_place)?);
        let what = Changed::Switch { group: id, from: Id(before), to: Id(after), forgotten, place };
        return Ok(Change { age, what });
    }
    let seconds = from.when(has_detail, Reader::seconds)?.unwrap_or(0.0);
    let [start, to] = [before, after].map(f32::from_bits);
    if !start.is_finite() || !to.is_finite() {
        return Err(Malformed("a number is not finite"));
    }
    let glide = |control, limit: f32| Changed::Glide {
        control,
        from: start.clamp(-limit, limit),
        to: to.clamp(-limit, limit),
        seconds,
    };
    let what = match kind {
        0 => Changed::Volume { from: start.clamp(0.0, GAIN_LIMIT), to: to.clamp(0.0, GAIN_LIMIT), seconds },
        1 => glide(Control::Pitch, 24_000.0),
        2 => glide(Control::Parameter(id), f32::MAX),
        _ => glide(Control::Offset(id), f32::MAX),
    };
    Ok(Change { age, what })
}

fn read_place(from: &mut Reader) -> Parsed<GridPlace> {
    let place = GridPlace { beats: from.f64()?, bpm: from.f64()?, beats_per_bar: from.varint32()? };
    let sound = Tempo::BPM.contains(&place.bpm) && place.beats_per_bar > 0 && place.beats.abs() < 1e15;
    sound.then_some(place).ok_or(Malformed("a tempo is out of range"))
}
