//! The wire format against its fixtures, and against damage.

mod codes;
mod messages;
mod version_2;

use std::fmt::Debug;

use cuewire_dsp::{HostTime, SessionTime};
use cuewire_model::session::Key;
use cuewire_net_bridge::transport::{Delivery, Dice};
use cuewire_net_bridge::wire::{
    Down, Malformed, Message, Outbox, Packet, Serials, Unpacker, Up, Way, WirePost,
};
use glam::Vec3;
use messages::{at, bounds, post};

const VERSION_1: &str = include_str!("version-1.txt");
const VERSION_2: &str = include_str!("version-2.txt");

fn fixtures(version: &'static str) -> impl Iterator<Item = (&'static str, Vec<u8>)> {
    let lines = version.lines().filter(|line| !line.starts_with('#'));
    let bytes = |hex: &str| hex.split(' ').map(|byte| u8::from_str_radix(byte, 16).unwrap()).collect();
    lines.filter_map(|line| line.split_once(": ")).map(move |(name, hex)| (name, bytes(hex)))
}

fn fixture(version: &'static str, wanted: &str) -> Vec<u8> {
    fixtures(version).find(|fixture| fixture.0 == wanted).unwrap_or_else(|| panic!("no fixture `{wanted}`")).1
}

fn read_with<M: Message>(packet: &[u8], serials: &mut Serials) -> Result<Vec<M>, Malformed> {
    let mut unpacker = Unpacker::new(packet, bounds(), at(77.0));
    std::iter::from_fn(|| unpacker.next(serials).transpose()).map(|next| next.map(|next| next.0)).collect()
}

fn read<M: Message>(packet: &[u8]) -> Result<Vec<M>, Malformed> {
    read_with(packet, &mut Serials::default())
}

fn write(message: &impl Message) -> Vec<u8> {
    let mut packet = Packet::default();
    packet.push(message, &bounds());
    packet.bytes
}

fn check<M: Message + PartialEq + Debug>(version: &'static str, messages: Vec<(&str, M)>) -> usize {
    for (name, message) in &messages {
        let bytes = fixture(version, name);
        assert_eq!(write(message), bytes, "{name}");
        assert_eq!(read::<M>(&bytes).unwrap(), std::slice::from_ref(message), "{name}");
        // A hello that ends after its version is a message of its own.
        for cut in (1..bytes.len()).filter(|&cut| bytes[..cut] != fixture(VERSION_1, "hello of version 2")) {
            assert!(
                read::<M>(&bytes[..cut]).is_ok_and(|read| read.is_empty())
                    || read::<M>(&bytes[..cut]).is_err(),
                "{name} cut at {cut}"
            );
        }
    }
    messages.len()
}

#[test]
fn every_message_has_the_bytes_of_version_1() {
    assert_eq!(
        check(VERSION_1, messages::up()) + check(VERSION_1, messages::down()) + 1,
        fixtures(VERSION_1).count()
    );
    let earlier = WirePost { time: at(1.99), ..post() };
    assert_eq!(
        read::<Down>(&fixture(VERSION_1, "repeated")).unwrap(),
        [Down::Post(post()), Down::Post(earlier)]
    );
}

#[test]
fn seeds_are_derived_as_in_version_1() {
    assert_eq!(post().shared_seed(13), 0xb0ff_a179_d1e2_fbf4);
    assert_eq!(
        WirePost { key: Some(Key { tick: 60, emitter: 7, ordinal: 1 }), ..post() }.shared_seed(13),
        0xdd02_36c1_3dc8_acaa
    );
}

#[test]
fn a_post_with_no_base_counts_from_its_arrival() {
    let [Up::Ask(ask)] = &read::<Up>(&fixture(VERSION_1, "plain post")[3..]).unwrap()[..] else { panic!() };
    assert_eq!(ask.post.time, at(77.0));
}

#[test]
fn whatever_is_read_from_damaged_packets_can_be_sent_on() {
    fn survives<M: Message>(packet: &[u8]) -> usize {
        let messages = read::<M>(packet).unwrap_or_default();
        messages.iter().for_each(|message| assert!(read::<M>(&write(message)).is_ok(), "{packet:02x?}"));
        messages.len()
    }
    let (mut dice, mut read) = (Dice::new(1, 0), 0);
    for (_, original) in fixtures(VERSION_1).chain(fixtures(VERSION_2)) {
        for _ in 0..2000 {
            let mut packet = original.clone();
            for _ in 0..=dice.bits() % 3 {
                let place = dice.bits() as usize % packet.len();
                packet[place] = [dice.bits() as u8, 0xff, 0x7f, 0][dice.bits() as usize % 4];
            }
            read += survives::<Up>(&packet) + survives::<Down>(&packet);
        }
    }
    assert!(read > 10_000, "most damage leaves a packet readable");
}

#[test]
fn a_number_that_is_not_finite_is_malformed() {
    let mut packet = fixture(VERSION_1, "adjust pitch");
    packet.splice(6.., f32::NAN.to_le_bytes());
    assert_eq!(read::<Down>(&packet), Err(Malformed("a number is not finite")));
}

#[test]
fn numbers_are_brought_within_what_the_game_itself_may_give() {
    let mut huge = post();
    (huge.volume.0, huge.pitch.0, huge.age_micros) = (f32::MAX, f32::MIN, u64::MAX);
    let [Down::Post(back)] = &read::<Down>(&write(&Down::Post(huge))).unwrap()[..] else { panic!() };
    assert_eq!((back.volume.0, back.pitch.0, back.age_micros), (1000.0, -24_000.0, 10u64.pow(14)));
    let stop = |fade| Down::Stop(post().id, fade, cuewire_net_bridge::wire::Moment::past(at(0.0)));
    assert_eq!(read::<Down>(&write(&stop(f32::MAX))).unwrap(), [stop(3600.0)]);
}

#[test]
fn a_position_comes_back_within_half_a_centimetre_or_exactly() {
    let mut dice = Dice::new(2, 0);
    for (reach, tolerance) in [(100.0, 0.00505), (2000.0, 0.0051), (1e9, 0.0)] {
        for _ in 0..1000 {
            let position =
                Vec3::from_array([1.0, 0.05, 1.0].map(|share| (share * dice.between(-reach, reach)) as f32));
            let sent = Down::Post(post().placed(Some(position)));
            let [Down::Post(back)] = &read::<Down>(&write(&sent)).unwrap()[..] else { panic!() };
            assert!(back.position.unwrap().abs_diff_eq(position, tolerance), "{position}");
        }
    }
}

#[test]
fn unreliable_posts_are_batched_under_the_mtu_and_taken_once_in_any_order() {
    let (mut outbox, mut packets) = (Outbox::default(), Vec::new());
    let posts: Vec<_> =
        (0..500).map(|step| Down::Post(WirePost { time: SessionTime(step * 7_000_000), ..post() })).collect();
    posts.iter().for_each(|post| _ = outbox.push(Way::Repeated, post, &bounds()));
    for seconds in [0.0, 0.03, 0.06, 0.09] {
        outbox.flush(HostTime::from_seconds(seconds), 2, |_, packet| packets.push(packet.to_vec()));
    }
    // 500 posts of 10 bytes fill five packets.
    assert_eq!(packets.len(), 3 * 5);
    assert!(packets.iter().all(|packet| packet.len() + cuewire_net_bridge::secure::OVERHEAD_BYTES
        <= Delivery::Unreliable.max_bytes()));
    let mut serials = Serials::default();
    let mut taken: Vec<Down> =
        packets.iter().rev().flat_map(|packet| read_with(packet, &mut serials).unwrap()).collect();
    taken.sort_by_key(Message::short_time);
    assert_eq!(taken, posts);
}
