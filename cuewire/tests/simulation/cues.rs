//! Posts scheduled at a session time, and the spacing of ordinary ones.

use cuewire::simulate::WhyNot;
use cuewire::{Bank, MemoryFiles, Reason};

use crate::{assert_times, clicks, mono, scene};

const BANK: &str = "events.click.play = 'click'
    events.near = { play = 'click', range = [1, 10] }
    events.shot = { play = 'click', unreliable = true }
    events.line.play = 'ramp'
    events.song = { play = 'ramp', when_late = 'catch_up' }";
const PEERS: &str = "peers = [{ name = 'ana', latency_ms = 5 }, { name = 'bo', link = 'wan', latency_ms = 60, block_frames = 1024 }]";

#[test]
fn everyone_hears_a_scheduled_post_at_its_time() {
    let outcome = mono(
        BANK,
        &format!(
            "seconds = 6\n{PEERS}
            cues = [{{ at = 2, post = 'click', to = 'all', start = 3.0001 }}, {{ at = 3, by = 'bo', post = 'click', to = 'all', start = 4 }},
                {{ at = 4, by = 'ana', post = 'near', to = 'all', start = 5, position = [0, 0, -1] }}]"
        ),
    );
    assert_times(&clicks(&outcome, "ana"), &[3.0001, 4.0, 5.0], 0.05);
    assert_times(&clicks(&outcome, "bo"), &[3.0001, 4.0, 5.0], 0.5);
}

#[test]
fn a_time_too_near_is_pushed_out_for_the_slowest_peer_and_for_the_poster_too() {
    let outcome = mono(
        BANK,
        &format!(
            "seconds = 5\n{PEERS}\ncues = [{{ at = 3, by = 'ana', post = 'click', to = 'all', start = 3.01 }}]"
        ),
    );
    let heard = clicks(&outcome, "ana");
    // To reach bo takes 45 ms, a resend 90 more, and its device 60 and a block.
    assert!(matches!(heard[..], [at] if (3.2..3.7).contains(&at)), "{heard:?}");
    assert_times(&clicks(&outcome, "bo"), &heard, 0.5);
}

#[test]
fn the_lead_leaves_room_for_a_resend() {
    let outcome = mono(
        BANK,
        &format!(
            "seconds = 7\n{PEERS}\nincidents = [{{ at = 4.99, peer = 'bo', partition = 0.02 }}]
            cues = [{{ at = 5, post = 'click', to = 'all', start = 5 }}]"
        ),
    );
    assert_eq!(clicks(&outcome, "bo").len(), 1);
    assert_times(&clicks(&outcome, "bo"), &clicks(&outcome, "ana"), 0.5);
}

#[test]
fn a_cue_whose_moment_has_passed_is_skipped_unless_its_event_catches_up() {
    let late = |event| {
        mono(
            BANK,
            &format!(
                "seconds = 4\npeers = [{{ name = 'ana' }}]\nincidents = [{{ at = 1.99, peer = 'ana', partition = 0.6 }}]
                cues = [{{ at = 2, post = '{event}', to = 'all', start = 2.5 }}]"
            ),
        )
    };
    let skipped = late("line");
    assert!(clicks(&skipped, "ana").is_empty());
    assert_eq!(skipped.report().posts[0].peers["ana"].why_not, Some(WhyNot::Engine(Reason::Late)));
    let caught_up = late("song");
    assert!(clicks(&caught_up, "ana")[0] > 2.59);
    // 3.4 s is 43,200 frames into the ramp.
    assert!((caught_up.samples("ana").unwrap()[163_200] * 65_536.0 - 43_201.0).abs() <= 2.0);
}

#[test]
fn a_cue_with_no_position_is_never_culled_and_a_pending_one_reaches_a_joiner() {
    let outcome = mono(
        BANK,
        "seconds = 5\nculling = true
        peers = [{ name = 'far', listener = [300, 0, 0] }, { name = 'late', link = 'wan', join = 2 }]
        cues = [{ at = 1, post = 'near', to = 'all', start = 4 }, { at = 1, post = 'click', to = 'all', start = 1.9 }]",
    );
    assert_times(&clicks(&outcome, "far"), &[1.9, 4.0], 0.05);
    assert_times(&clicks(&outcome, "late"), &[4.0], 1.0);
}

#[test]
fn a_joiner_skips_a_cue_that_falls_before_it_knows_the_time() {
    let outcome = mono(
        BANK,
        "seconds = 4\npeers = [{ name = 'late', link = 'wan', join = 2 }]
        cues = [{ at = 1, post = 'click', to = 'all', start = 2.5 }, { at = 2.3, post = 'click', to = 'all', start = 2.4 }]",
    );
    let heard = clicks(&outcome, "late");
    assert!(heard.is_empty(), "{heard:?}");
    assert!(
        outcome
            .report()
            .posts
            .iter()
            .all(|post| post.peers["late"].why_not == Some(WhyNot::Engine(Reason::Late)))
    );
}

#[test]
fn with_a_playout_delay_shots_keep_their_spacing() {
    let worst_gap_ms = |event: &str, delay: f64| {
        let shots: String = (0..60)
            .map(|n| {
                format!("{{ at = {}, by = 'ana', post = '{event}', to = 'all' }},", 3.0 + f64::from(n) / 10.0)
            })
            .collect();
        let text = format!(
            "seconds = 10\npeers = [{{ name = 'ana', link = 'wan' }}, {{ name = 'bo', link = 'wan', block_frames = 512 }}]
            cues = [{{ at = 0, by = 'bo', playout_delay = {delay} }}, {shots}]"
        );
        let heard = clicks(&mono(BANK, &text), "bo");
        assert_eq!(heard.len(), 60);
        heard.windows(2).map(|pair| ((pair[1] - pair[0]) * 1e3 - 100.0).abs()).fold(0.0, f64::max)
    };
    assert!(worst_gap_ms("shot", 0.0) > 5.0);
    assert!(worst_gap_ms("shot", 0.25) < 1.0);
    assert!(worst_gap_ms("click", 0.6) < 1.0);
}

#[test]
fn a_dedicated_servers_bank_changes_at_its_cue() {
    let files = MemoryFiles::new().with("level.toml", "events.gong.play = 'click'");
    let bank = Bank::builder().source(files).text("bank.toml", "").clip("click", 48_000, 1, &[0.5]);
    let text = "seconds = 4\nchannels = 1\npeers = [{ name = 'ana' }]
        cues = [{ at = 0, by = 'ana', load_bank = 'level.toml' },
            { at = 2, load_bank = 'level.toml' }, { at = 2, post = 'gong', to = 'all', start = 3 }]";
    let outcome = scene(bank.build().unwrap(), text).simulate().unwrap();
    assert_times(&clicks(&outcome, "ana"), &[3.0], 0.05);
}
