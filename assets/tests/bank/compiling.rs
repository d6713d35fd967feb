//! What each key becomes.

use cuewire_dsp::{Cents, Decibels, LoopRegion, Quality};
use cuewire_model::Id;
use cuewire_model::bank::*;
use cuewire_model::tempo::Quantize;

use super::built;

fn top<'a>(bank: &'a Bank, event: &str) -> &'a Node {
    match bank.event_named(event).unwrap().actions[0].kind {
        ActionKind::Play { node, .. } => bank.node(node),
        ref other => panic!("{other:?}"),
    }
}

fn file_of(bank: &Bank, node: NodeIndex) -> &str {
    let NodeKind::Clip(clip) = bank.node(node).kind else { panic!("not a clip") };
    &bank.clip(clip).name
}

#[test]
fn an_event_has_its_keys_and_otherwise_the_defaults() {
    let bank = built(
        r#"quality = "fast"
        buses.sfx = {}
        events.plain.play = "a.wav"
        [events.full]
        play = "a.wav"
        bus = "sfx"
        volume_db = -3
        pitch_cents = 200
        loop = true
        priority = 90.0
        persistent = true
        when_virtual = "end"
        cooldown = 0.5
        instances_per_emitter = 2
        at_limit = "steal_farthest"
        fade_out = 2
        range = [2, 30]
        attenuation = [[2, 1], [30, 0]]
        spread = 0.25
        cone = { inner_degrees = 60, outer_degrees = 180 }
        sync = "locked"
        prediction = "confirmed"
        snapshot = false
        when_late = "catch_up"
        before_entity = "play"
        on_owner_leave = "pass_to_server"
        max_post_rate_hz = 4"#,
    )
    .bank;
    let (plain, full) = (bank.event_named("plain").unwrap(), bank.event_named("full").unwrap());
    assert_eq!((plain.bus, plain.quality, plain.priority), (Id::MASTER, Quality::Fast, 50));
    assert_eq!(
        (plain.endless, plain.on_destroy, &plain.net),
        (false, OnDestroy::Leave, &NetRules::default())
    );
    assert_eq!((full.bus, full.quality, full.priority), (Id::of("sfx"), Quality::High, 90));
    assert_eq!((full.settings.volume, full.settings.pitch), (Decibels(-3.0), Cents(200.0)));
    assert!(full.endless && full.persistent && full.ends_when_virtual);
    assert_eq!(
        (full.limit.cooldown, full.emitter_limit.instances, full.at_limit),
        (0.5, Some(2), AtLimit::Farthest)
    );
    assert_eq!((full.on_destroy, full.fade_out), (OnDestroy::Stop, 2.0));
    let cone = Cone {
        inner_degrees: 60.0,
        outer_degrees: 180.0,
        outer_volume: Decibels(-12.0),
        outer_low_pass_hz: None,
    };
    let spatial = Spatial {
        near: 2.0,
        far: 30.0,
        attenuation: Attenuation::Drawn(Points(vec![[2.0, 1.0], [30.0, 0.0]])),
        far_octaves: 0.0,
        spread: Some(Points(vec![[0.0, 0.25]])),
        cone: Some(cone),
        doppler: 1.0,
        radius: 0.0,
    };
    assert_eq!(full.spatial, Some(spatial));
    let net = NetRules {
        sync: Sync::Locked,
        prediction: Prediction::Confirmed,
        snapshot: false,
        late_starts_elapsed: true,
        plays_before_entity: true,
        outlives_owner: true,
        max_rate_hz: Some(4.0),
        ..NetRules::default()
    };
    assert_eq!(full.net, net);
}

#[test]
fn each_container_becomes_its_node() {
    let bank = built(
        r#"parameters.rpm = {}
        switches.floor.values = ["wood", "mud"]
        [events]
        drawn = { random = ["a.wav", "b.wav", "c.wav"], weights = [0.5, 0.25, 0.25], avoid_repeat = 1, scope = "global" }
        steps = { sequence = ["a.wav", "b.wav"], order = "ping_pong" }
        chain = { sequence = ["a.wav", { play = "b.wav", loop = true }], continuous = true, crossfade = 0.25 }
        burst = { repeat = "a.wav", count = 3, curves = [{ by = "rpm", rate_hz = [[0, 5], [1, 9]] }] }
        motor = { blend = [{ at = 9, play = "b.wav" }, { at = 3, play = "a.wav" }], by = "rpm" }
        floor = { switch.mud = "a.wav", default = "b.wav", by = "floor", on_change = "restart", quantize = 3 }"#,
    )
    .bank;
    let kind = |event| &top(&bank, event).kind;
    let order = Order::Random { weights: vec![1 << 20, 1 << 19, 1 << 19], avoid_repeat: 1 };
    assert!(matches!(kind("drawn"), NodeKind::Pick(pick) if pick.order == order && pick.global));
    assert!(matches!(kind("steps"), NodeKind::Pick(Pick { order: Order::PingPong, global: false, .. })));
    assert!(matches!(kind("chain"), NodeKind::Chain(Chain { order: Order::Forward, crossfade: 0.25, .. })));
    assert!(matches!(
        kind("burst"),
        NodeKind::Repeat(Repeat { rate_hz: 5.0, count: Some(3), ring_out: true, .. })
    ));
    assert_eq!(top(&bank, "burst").settings.curves[0].target, Target::Rate);
    let NodeKind::Blend(blend) = kind("motor") else { panic!() };
    let layers: Vec<_> = blend.layers.iter().map(|&(at, node)| (at, file_of(&bank, node))).collect();
    assert_eq!(layers, [(3.0, "a.wav"), (9.0, "b.wav")]);
    let NodeKind::Switch(switch) = kind("floor") else { panic!() };
    assert_eq!(
        ["mud", "wood"].map(|value| file_of(&bank, switch.child(Id::of(value)).unwrap())),
        ["a.wav", "b.wav"]
    );
    assert_eq!((switch.on_change, switch.quantize), (OnChange::Restart, Some(Quantize::Beats(3.0))));
    let endless: Vec<_> = bank.events.iter().filter(|event| event.endless).map(|event| &event.name).collect();
    assert_eq!(endless, ["chain"]);
}

#[test]
fn choosers_are_listed_once_and_depth_first() {
    let bank = built(
        r#"events.e = { layers = ["outer", "inner", "plain"], release = "last" }
        [sounds]
        outer.shuffle = ["inner", "a.wav"]
        inner.sequence = ["a.wav", "b.wav"]
        plain.random = ["a.wav", "b.wav"]
        last.shuffle = ["a.wav", "b.wav"]"#,
    )
    .bank;
    let choosers: Vec<Id> = bank.events[0].choosers.iter().map(|&node| bank.node(node).id).collect();
    assert_eq!(choosers, ["outer", "inner", "last"].map(Id::of));
}

#[test]
fn actions_are_in_order_of_delay_and_aim_at_explicit_ids() {
    let bank = built(
        r#"events.calm = { play = "a.wav", id = "old_calm" }
        events.fight.actions = [
            { duck = "master", volume_db = -6, release = 2, delay = 3 },
            { crossfade = "b.wav", from = "calm", scope = "emitter", delay = 1 },
            { pause_bus = "master" },
        ]"#,
    )
    .bank;
    assert_eq!(bank.event_named("calm").unwrap().id, Id::of("old_calm"));
    let actions = &bank.event_named("fight").unwrap().actions;
    assert_eq!(actions.iter().map(|action| action.delay).collect::<Vec<_>>(), [0.0, 1.0, 1.0, 3.0]);
    assert!(matches!(
        actions[0].kind,
        ActionKind::Pause(Selector { at: Selects::Bus(Id::MASTER), this_emitter: false })
    ));
    let calm = Selector { at: Selects::Event(Id::of("old_calm")), this_emitter: true };
    assert!(matches!(actions[1].kind, ActionKind::Stop { aim, fade: 1.0, equal_power: true } if aim == calm));
    assert!(matches!(actions[2].kind, ActionKind::Play { fade: 1.0, equal_power: true, .. }));
    assert!(matches!(
        actions[3].kind,
        ActionKind::Duck { envelope: Envelope { hold: 1.0, release: 2.0, .. }, .. }
    ));
}

#[test]
fn a_bus_comes_after_all_that_it_feeds() {
    let bank = built(
        r#"parameters.p = {}
        [buses]
        a = { parent = "b" }
        b = { sends_db.c = -6 }
        c = { curves = [{ by = "p", sends_db.d = [[0, -6]] }] }
        d = { effects = [{ type = "delay", time = 0.25 }] }
        master = { volume_db = -1 }"#,
    )
    .bank;
    assert_eq!(bank.buses.iter().map(|bus| &*bus.name).collect::<Vec<_>>(), ["master", "d", "c", "b", "a"]);
    assert_eq!((bank.buses[0].volume, bank.buses[0].parent), (Decibels(-1.0), None));
    assert_eq!(
        bank.buses[1].effects.iter().map(|it| it.effect.clone()).collect::<Vec<_>>(),
        [Effect::Delay { time: 0.25, feedback_db: -6.0, mix: 0.5 }]
    );
}

#[test]
fn values_have_their_defaults_and_replication() {
    let bank = built(
        r#"parameters.rpm = { range = [800, 7000], fall = 2, replicate = { set_by = "owner", rate_hz = 5 } }
        switches.floor = { values = ["wood", "mud"], replicate = true }
        states.game = { transition = 2, values.a = {}, values.b = { transition = 1, parameters.rpm = -5 } }"#,
    )
    .bank;
    let (rpm, floor) = (&bank.parameters[0], bank.switches.get(Id::of("floor")).unwrap());
    let rules = Replication { owner_sets: true, owner_only: false, snapshot: true, rate_hz: 5.0 };
    assert_eq!((rpm.default, rpm.rise, rpm.fall, rpm.replication), (800.0, 0.0, 2.0, Some(rules)));
    assert_eq!(floor.default, Id::of("wood"));
    assert_eq!(floor.replication, Some(Replication { owner_sets: false, rate_hz: 20.0, ..rules }));
    let [a, b] = &bank.states[0].states[..] else { panic!() };
    assert_eq!((a.transition, b.transition, &b.parameters[..]), (2.0, 1.0, &[(Id::of("rpm"), -5.0)][..]));
}

#[test]
fn loop_points_and_markers_become_frames_of_the_clip() {
    let bank = built(
        r#"events.e.play = "a.wav"
        clips."./a.wav" = { loop_points = [0.25, 0.5], markers.late = 0.75, markers_frames.early = 7 }"#,
    )
    .bank;
    assert_eq!(bank.clips[0].loop_region, Some(LoopRegion { start: 2000, end: 4000 }));
    let markers: Vec<_> = bank.clips[0].markers.iter().map(|marker| (&*marker.name, marker.frame)).collect();
    assert_eq!(markers, [("early", 7), ("late", 6000)]);
}

#[test]
fn a_file_streams_only_if_everything_that_plays_it_streams() {
    let long = super::wav(&vec![1; 400_000]);
    let files =
        ["a", "b", "c"].into_iter().fold(cuewire_assets::source::MemoryFiles::new(), |files, name| {
            files.with(format!("{name}.wav"), long.clone())
        });
    let text = r#"events.music = { layers = ["a.wav", "b.wav"], stream = true }
        events.sting.layers = ["b.wav", "c.wav"]
        clips."c.wav".stream = true"#;
    let bank = super::build(&super::recipe(text, files)).unwrap().bank;

    let mut streamed: Vec<_> =
        bank.clips.iter().filter(|clip| clip.is_streamed()).map(|clip| &*clip.name).collect();
    streamed.sort_unstable();
    assert_eq!(streamed, ["a.wav", "c.wav"]);
}
