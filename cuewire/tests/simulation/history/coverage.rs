//! Every key and word of a bank, and every cue with its options, is in the cases or is excused here.

use super::case::Kind::{self, Rollback, Seek, Session};
use super::{generate, schema};

const ALL: &[Kind] = &[Session, Rollback, Seek];
const ALONE: &[Kind] = &[Rollback, Seek];

/// Where, what and why. A name also excuses what lies under it.
#[rustfmt::skip]
const EXCUSES: &[(&[Kind], &str, &str)] = &[
    (ALL, "Cue.status Cue.gains Cue.music_position Cue.playhead Cue.time Cue.meter Cue.rays Cue.output Cue.session_status Cue.session_loops",
        "a question changes no sound"),
    (ALL, "Cue.push Cue.live_status Cue.end_live", "a file feeds the live sources here"),
    (&[Session], "Cue.post_live.name Cue.post_live.rate_hz Cue.post_live.channels Cue.post_live.buffer \
        Cue.post_live.drift_correction Cue.post_live.emitter Cue.post_live.position Cue.post_live.volume_db \
        Cue.post_live.scene Cue.post_live.input",
        "live samples are in no history"),
    (&[Seek], "Cue.post_kill_cam", "a recording does not have its samples"),
    (&[Session, Rollback], "Cue.post_kill_cam.heard_by Cue.post_kill_cam.peer Cue.post_kill_cam.forward Cue.post_kill_cam.up",
        "what a kill-cam plays is in no history"),
    (ALL, "Cue.suspend_output Cue.resume_output", "they are about a device"),
    #[cfg(feature = "geometry")]
    (ALL, "Cue.mesh.file", "it gives the same triangles"),
    #[cfg(not(feature = "geometry"))]
    (ALL, "Event.radius", "it takes the `geometry` feature"),
    (ALL, "Clip.ambisonic", "the clips here have one channel"),
    (ALL, "Clip.from_game BusEffect.custom", "a scene cannot supply the game's own samples or code"),
    (ALL, "Bank.include Bank.languages Cue.language Cue.load_bank Cue.unload_bank Cue.reload_banks Cue.finish_recording",
        "they are about files, and a case has one bank file"),
    (ALL, "Cue.claim Cue.supply_time RetryName Cue.join.retry Cue.join.key Cue.join.name Cue.join.ticket \
        Cue.join.confirm_time Cue.join.max_post_age Cue.join.repeats",
        "they set a session up, and those here have the default settings, which allow no claims"),
    (&[Session], "Cue.host.key Cue.host.name Cue.host.open Cue.host.culling Cue.host.bounds Cue.host.max_peers \
        Cue.host.entity_range Cue.host.budget_bytes_per_second Cue.host.max_post_rate_hz Cue.host.max_message_rate_hz \
        Cue.host.max_loops_per_peer Cue.host.max_post_distance Cue.host.max_claims_per_peer Cue.host.max_lead \
        Cue.host.voice_chat Cue.host.max_talkers Cue.host.max_post_age Cue.host.repeats",
        "the same"),
    (ALL, "SentTo=owner Cue.publish.on Cue.remove_from_group", "they keep something from a peer on purpose"),
    (&[Session], "Action.pause Action.pause_bus Action.resume Action.resume_bus Cue.pause Cue.resume Word=local \
        Cue.room.ambience WhenVirtual=end",
        "it happens on one machine alone"),
    (&[Session, Rollback], "Cue.emitter.velocity Emitter.velocity Cue.listener.velocity",
        "Doppler moves a play only while it is heard, and is in no history"),
    (&[Session], "BusEffect.limiter", "it follows single samples, which ring by the fraction of a frame that peers are apart"),
    (&[Seek], "BusEffect.limiter", "it holds its gain for spans that count from its own start"),
    (&[Session, Rollback], "Bus.voices", "a play keeps its voice against one that is up to 3 dB more important"),
    (&[Session, Seek], "Cue.tick Cue.begin_tick Cue.roll_back Cue.end_rollback Cue.confirm_tick Cue.forget_ticks \
        Cue.rollback_tolerance",
        "only rollback has ticks"),
    (ALONE, "Parameter.replicate SwitchGroup.replicate StateGroup.replicate Replication SetBy SentTo=all \
        Event.server_only Event.resume_seconds Event.max_post_rate_hz Event.max_post_distance Cue.by Word=all \
        Selection Cue.post.lasting Cue.post.scene Cue.enter_scene Cue.leave_scene Cue.join.join Cue.leave Cue.kick \
        Cue.publish.publish Cue.owner Cue.hide Cue.add_to_group Cue.peer_listeners Cue.playout_delay \
        Cue.latency_offset Cue.resync Cue.host Cue.join.linger Cue.join.migrate Cue.post_live Cue.voice_activation \
        Cue.peer_volume Cue.mute_peer Cue.silence_peer",
        "it takes a session"),
];

fn is_under(name: &str, excused: &str) -> bool {
    name.strip_prefix(excused).is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '=']))
}

#[test]
fn every_key_word_and_cue_is_generated_or_excused() {
    let (all, mut faults) = (schema::all_names(), Vec::new());
    let cases: Vec<_> = (0..12_000).map(generate::case).collect();
    for &kind in ALL {
        let mut used = schema::Names::new();
        for case in cases.iter().filter(|case| case.kind == kind) {
            schema::add_used_names(&case.bank, &case.scene()["cues"], &mut used);
        }
        let excuses = EXCUSES.iter().filter(|(kinds, ..)| kinds.contains(&kind));
        let excused: Vec<_> = excuses.flat_map(|(_, names, _)| names.split_whitespace()).collect();
        for name in
            all.difference(&used).filter(|name| !excused.iter().any(|excused| is_under(name, excused)))
        {
            faults.push(format!("{kind:?} cases never have `{name}`: generate it, or excuse it"));
        }
        for excused in excused {
            let mut names = all.iter().filter(|name| is_under(name, excused)).peekable();
            if names.peek().is_none() || names.any(|name| used.contains(name)) {
                faults.push(format!("`{excused}` needs no excuse in {kind:?} cases"));
            }
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}
