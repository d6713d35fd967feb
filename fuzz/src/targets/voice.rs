//! Frames of voice chat, through a server or straight from one, to a client's jitter buffer, decoder and mixer.

use cuewire::{LiveFormat, PeerId};
use cuewire_dsp::SessionTime;
use cuewire_model::Id;
use cuewire_net_bridge::wire::{
    Audience, Down, MAX_OPUS_BYTES, Optional, SoundId, Up, VoiceDown, VoiceFrame, VoiceUp, WirePost,
};

use super::world::{self, FROM_CY, IS_DEDICATED, IS_VERSION_2, TO_CLIENT, WAIT, World};
use super::{Target, packets};

/// For libFuzzer and the tests.
pub const TARGET: Target = Target { name: "voice", run, seeds };

// The bits of a packet's byte, beside those for the wait and the delivery. The packet is the step from the last
// frame's number, a level, and Opus.
const IS_IN_SPACE: u8 = 1;
const SKIPS_SERVER: u8 = TO_CLIENT;
const IS_FIRST: u8 = 4;
const IS_LAST: u8 = 32;
/// In place of a frame. The next opens the voice again.
const CLOSES: u8 = 64;

const MOST_FRAMES: usize = 32;

fn id(action: u8) -> SoundId {
    SoundId { poster: PeerId(3), number: (action & IS_IN_SPACE).into() }
}

fn send(world: World, action: u8, up: VoiceUp, down: VoiceDown) -> World {
    let (how, bounds) = (action & (packets::UNRELIABLY | (3 * WAIT)), world::bounds());
    match action & SKIPS_SERVER {
        0 => world.act(FROM_CY | how, &packets::holding(&Up::Voice(up), &bounds)),
        _ => world.act(TO_CLIENT | how, &packets::holding(&Down::Optional(Optional::Voice(down)), &bounds)),
    }
}

fn open(world: World, action: u8) -> World {
    let event = Id::of(if action & IS_IN_SPACE == 0 { "chat" } else { "voice" });
    let post = Box::new(WirePost::new(id(action), event, SessionTime::default()));
    send(world, action & 3, VoiceUp::Open(Audience::All, post.clone()), VoiceDown::Open("cy".into(), post))
}

fn run(input: &[u8]) -> bool {
    let Some((&flags, input)) = input.split_first() else { return false };
    let world = World::new(flags & !world::IS_SETTLED | IS_VERSION_2 | IS_DEDICATED);
    let (mut world, mut sequence, mut is_open) = (world, 0_u16, [false; 4]);
    for (action, packet) in packets::split(input).take(MOST_FRAMES) {
        let [step, quietness, opus @ ..] = packet else { continue };
        let (id, is_open) = (id(action), &mut is_open[usize::from(action & 3)]);
        if action & CLOSES != 0 {
            (world, *is_open) = (send(world, action, VoiceUp::Close(id.number), VoiceDown::Close(id)), false);
            continue;
        }
        if !std::mem::replace(is_open, true) {
            world = open(world, action);
        }
        // One byte reaches both the frames nearby and a count that has jumped.
        let step = i16::from(step.cast_signed());
        sequence = sequence.wrapping_add_signed(if step.abs() < 80 { step } else { step * 255 });
        let frame = VoiceFrame {
            id,
            sequence,
            is_first: action & IS_FIRST != 0,
            is_last: action & IS_LAST != 0,
            quietness: *quietness,
            position: (action & IS_IN_SPACE != 0).then_some([0.0, 0.0, -1.0].into()),
            opus: opus[..opus.len().min(MAX_OPUS_BYTES)].into(),
        };
        world = send(world, action, VoiceUp::Frame(frame.clone()), VoiceDown::Frame(frame));
    }
    world.pass(10);
    let has_sounded = world.has_client_sounded();
    world.finish() && has_sounded
}

/// Opus packets, as a talker makes them.
fn speech() -> Vec<Vec<u8>> {
    let world = World::new(IS_VERSION_2);
    let post = world.server().event("chat").to(cuewire::Audience::All);
    let mut source = post.post_live(LiveFormat::new(16_000, 1).buffer(0.2)).unwrap();
    let mut world = world.act(FROM_CY, &[]);
    source.push(&Vec::from_iter((0..2560_i16).map(|frame| f32::from(frame % 90) / 200.0))).unwrap();
    world.pass(1);
    let frames = world.overhear(&[], 12).into_iter().filter_map(|message| match message {
        Down::Optional(Optional::Voice(VoiceDown::Frame(frame))) => Some(frame.opus),
        _ => None,
    });
    frames.collect()
}

fn seeds() -> Vec<Vec<u8>> {
    let speech = speech();
    // A packet's first byte picks the codec: SILK, hybrid and CELT, in mono and stereo.
    let modes = [0x48, 0x08, 0x4c, 0x78, 0x6c, 0xb8, 0xfc, 0x98];
    let seed = |(way, mode): (u8, u8)| {
        let frames = speech.iter().enumerate().map(|(place, opus)| {
            let edge = if place == 0 { IS_FIRST } else { IS_LAST * u8::from(place + 1 == speech.len()) };
            let step = if place == 3 && way >= 4 { 2 } else { 1 };
            ((way % 4) | edge, [&[step, 20, mode], &opus[1..]].concat())
        });
        packets::join(0, frames.chain([((way % 4) | CLOSES, vec![0, 0])]))
    };
    (0..).zip(modes).map(seed).collect()
}
