use super::*;

fn pitch(age: f64, from: f32, to: f32) -> Change {
    Change { age, what: Changed::Glide { control: Control::Pitch, from, to, seconds: 0.0 } }
}

fn switch(age: f64, from: u32, to: u32) -> Change {
    Change {
        age,
        what: Changed::Switch { group: Id(9), from: Id(from), to: Id(to), forgotten: 0, place: None },
    }
}

#[test]
fn a_value_is_its_first_before_any_change_and_follows_a_glide() {
    let (mut history, control) = (History::default(), Control::Parameter(Id(1)));
    history.record(Change { age: 2.0, what: Changed::Glide { control, from: 1.0, to: 5.0, seconds: 4.0 } });
    let values = [0.0, 2.0, 3.0, 6.0, 9.0].map(|age| history.value_at(control, age).unwrap());
    assert_eq!(values, [1.0, 1.0, 2.0, 5.0, 5.0]);
    assert_eq!(history.value_at(Control::Pitch, 3.0), None);
}

#[test]
fn forgotten_pitches_leave_the_play_as_far_on() {
    let mut history = History::default();
    // Seconds at single and double speed by turns: 1,000 of them cover 1,500.
    for second in 0..=1000 {
        let [from, to] = [second + 1, second].map(|second| 1200.0 * (second % 2) as f32);
        history.record(pitch(second.into(), from, to));
    }
    let speed = |change: &Change| (f64::from(change.value_at(change.age).unwrap()) / 1200.0).exp2();
    let pairs = history.changes().windows(2);
    let distance: f64 = pairs.map(|pair| speed(&pair[0]) * (pair[1].age - pair[0].age)).sum();
    assert_eq!(history.changes().len(), MAX_CHANGES);
    assert!((distance - 1500.0).abs() < 5e-4, "{distance}");
}

#[test]
fn a_switch_keeps_its_first_value_its_newest_changes_and_their_count() {
    let mut history = History::default();
    (0..100).for_each(|change| history.record(switch(f64::from(change + 1), change, change + 1)));
    assert_eq!([0.0, 99.5, 100.0].map(|age| history.switch_at(Id(9), age).unwrap().0), [0, 99, 100]);
    let count =
        |change: &Change| if let Changed::Switch { forgotten, .. } = change.what { 1 + forgotten } else { 0 };
    assert_eq!(history.changes().iter().map(count).sum::<u32>(), 100);
}
