//! What a full history gives up.

use arrayvec::ArrayVec;

use super::{Change, Changed, Control, MAX_CHANGES, Track};

type Changes = ArrayVec<Change, MAX_CHANGES>;

/// A glide is averaged at this many points.
const SAMPLES: u32 = 16;

/// Removes one change, from the track that has most.
pub(super) fn make_room(changes: &mut Changes) {
    let places_of = |track: Track| -> ArrayVec<usize, MAX_CHANGES> {
        (0..changes.len()).filter(|&place| changes[place].track() == track).collect()
    };
    let longest = changes.iter().map(|change| places_of(change.track())).max_by_key(ArrayVec::len);
    let places = longest.unwrap_or_default();
    let forgotten = match (places.as_slice(), changes[places[0]].track()) {
        // The first gives what the post found, and the newest what sounds.
        (&[_, second, third, ..], Track::Switch(_)) => {
            if let (Changed::Switch { forgotten: earlier, .. }, Changed::Switch { forgotten, .. }) =
                (changes[second].what, &mut changes[third].what)
            {
                *forgotten = forgotten.saturating_add(earlier).saturating_add(1);
            }
            second
        }
        ([_, _, _, ..], Track::Glide(control)) => average_two(changes, &places, control),
        _ => places[0],
    };
    changes.remove(forgotten);
}

/// Makes one step stand for the two older glides that together last the shortest, at the value that takes the
/// play as far. Returns the place of the second.
fn average_two(changes: &mut Changes, places: &[usize], control: Control) -> usize {
    let span = |three: &&[usize]| changes[three[2]].age - changes[three[0]].age;
    let older = places.windows(3).take(places.len().div_ceil(2));
    let Some(&[first, second, third]) = older.min_by(|a, b| span(a).total_cmp(&span(b))) else {
        return places[0];
    };
    let distance = sum(&changes[first], changes[second].age, control)
        + sum(&changes[second], changes[third].age, control);
    let seconds = changes[third].age - changes[first].age;
    if let Changed::Glide { from, .. } = changes[first].what
        && seconds > 0.0
    {
        let mean = distance / seconds;
        let to = if control == Control::Pitch { 1200.0 * libm::log2(mean) } else { mean } as f32;
        changes[first].what = Changed::Glide { control, from, to, seconds: 0.0 };
    }
    second
}

/// The integral of a glide up to an age. A pitch counts by its speed.
fn sum(glide: &Change, until: f64, control: Control) -> f64 {
    let at = |age: f64| {
        let value = f64::from(glide.value_at(age).unwrap_or_default());
        if control == Control::Pitch { libm::exp2(value / 1200.0) } else { value }
    };
    let length = until - glide.age;
    let moving =
        if let Changed::Glide { seconds, .. } = glide.what { length.min(seconds.into()) } else { 0.0 };
    let piece = moving / f64::from(SAMPLES);
    let pieces = (0..SAMPLES).map(|index| at(glide.age + (f64::from(index) + 0.5) * piece) * piece);
    pieces.sum::<f64>() + at(until) * (length - moving)
}
