//! OSC packets, and their framing on a stream.
//!
//! Bundles are taken apart here rather than by `rosc`, which recurses without limit and passes over a bad element.

use std::borrow::Cow;
use std::io::{self, ErrorKind, Read};

use rosc::{OscMessage, OscPacket, OscType};

/// The most that a UDP datagram holds, and so the limit on a command.
pub(super) const MAX_PACKET_BYTES: usize = 65_507;
const MAX_BUNDLE_DEPTH: usize = 16;
const MAX_ARRAY_DEPTH: i32 = 4;

/// A time tag: seconds since 1900 in 32.32 fixed point, which wraps in 2036.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Tag(pub u64);

impl Tag {
    /// The standard's word for "at once" is 1, and many senders write 0.
    fn is_immediate(self) -> bool {
        self.0 <= 1
    }

    /// Right across the wrap, for times within 68 years of each other.
    pub fn seconds_since(self, earlier: Self) -> f64 {
        self.0.wrapping_sub(earlier.0) as i64 as f64 / 2_f64.powi(32)
    }
}

/// A message that is still encoded, with its time if it has one.
type Timed<'a> = (Option<Tag>, &'a [u8]);

/// The messages of a packet, in order.
pub(super) fn split(packet: &[u8]) -> Result<Vec<Timed<'_>>, String> {
    let mut messages = Vec::new();
    split_into(packet, None, 0, &mut messages).map(|()| messages)
}

fn split_into<'a>(
    packet: &'a [u8],
    outer: Option<Tag>,
    depth: usize,
    messages: &mut Vec<Timed<'a>>,
) -> Result<(), String> {
    let Some(bundle) = packet.strip_prefix(b"#bundle\0") else {
        messages.push((outer, packet));
        return Ok(());
    };
    if depth >= MAX_BUNDLE_DEPTH {
        return Err(format!("bundles are nested more than {MAX_BUNDLE_DEPTH} deep"));
    }
    let cut_short = || "a bundle is cut short".to_owned();
    let (tag, mut rest) = bundle.split_first_chunk().ok_or_else(cut_short)?;
    // An inner bundle never comes before the one that holds it.
    let own = Some(Tag(u64::from_be_bytes(*tag))).filter(|tag| !tag.is_immediate());
    let tag = own.filter(|own| outer.is_none_or(|outer| own.seconds_since(outer) > 0.0)).or(outer);
    while !rest.is_empty() {
        let (size, after) = rest.split_first_chunk().ok_or_else(cut_short)?;
        let (element, after) =
            after.split_at_checked(u32::from_be_bytes(*size) as usize).ok_or_else(cut_short)?;
        split_into(element, tag, depth + 1, messages)?;
        rest = after;
    }
    Ok(())
}

pub(super) fn decode(bytes: &[u8]) -> Result<OscMessage, String> {
    if !bytes.starts_with(b"/") {
        return Err("this is not an OSC message, which begins with an address such as `/post`".into());
    }
    let mut strings = bytes.split(|&byte| byte == 0).filter(|string| !string.is_empty());
    let (address, tags) = (strings.next().unwrap_or_default(), strings.next());
    let Some(tags) = tags else {
        // Early senders leave out the type tags of a message with no arguments.
        return Ok(OscMessage { addr: String::from_utf8_lossy(address).into(), args: Vec::new() });
    };
    let depths = tags.iter().scan(0, |depth, &tag| {
        *depth += i32::from(tag == b'[') - i32::from(tag == b']');
        Some(*depth)
    });
    if !tags.starts_with(b",")
        || depths.clone().any(|depth| depth > MAX_ARRAY_DEPTH)
        || depths.last() != Some(0)
    {
        return Err("the type tags of a message are malformed".into());
    }
    // `rosc` lacks `S`, a symbol, which is encoded as a string is.
    let mut bytes = Cow::from(bytes);
    if tags.contains(&b'S') {
        let tags = bytes.to_mut()[address.len()..].iter_mut().skip_while(|byte| **byte == 0).take(tags.len());
        tags.filter(|tag| **tag == b'S').for_each(|tag| *tag = b's');
    }
    match rosc::decoder::decode_udp(&bytes) {
        Ok((_, OscPacket::Message(message))) => Ok(message),
        Err(rosc::OscError::BadArg(cause)) => Err(cause),
        Err(rosc::OscError::StringError(_)) => Err("a string is not UTF-8".into()),
        _ => Err("a message is cut short, or its strings are not padded to four bytes".into()),
    }
}

pub(super) fn encode(address: &str, args: Vec<OscType>) -> Vec<u8> {
    // A zero would end its string early.
    let without_zeros = |arg| match arg {
        OscType::String(text) if text.contains('\0') => OscType::String(text.replace('\0', "\u{fffd}")),
        other => other,
    };
    let message = OscMessage { addr: address.into(), args: args.into_iter().map(without_zeros).collect() };
    rosc::encoder::encode(&OscPacket::Message(message)).unwrap_or_default()
}

/// With its length in front, for a stream.
pub(super) fn framed(packet: &[u8]) -> Vec<u8> {
    [&(packet.len() as u32).to_be_bytes(), packet].concat()
}

/// The next packet of a stream. One longer than `limit` is [`ErrorKind::InvalidData`].
pub(super) fn read_framed(stream: &mut impl Read, limit: usize) -> io::Result<Vec<u8>> {
    let mut length = [0; 4];
    stream.read_exact(&mut length)?;
    let length = u32::from_be_bytes(length) as usize;
    if length > limit {
        let message = format!(
            "a packet claims {length} bytes, over the limit of {limit}; each begins with its length, in four bytes, big-endian"
        );
        return Err(io::Error::new(ErrorKind::InvalidData, message));
    }
    let mut packet = vec![0; length];
    stream.read_exact(&mut packet).map(|()| packet)
}

#[cfg(test)]
mod tests {
    use super::*;

    const MESSAGE: &[u8] = b"/a\0\0,\0\0\0";

    fn bundle(tag: u64, elements: &[&[u8]]) -> Vec<u8> {
        let elements: Vec<Vec<u8>> = elements.iter().map(|element| framed(element)).collect();
        [&b"#bundle\0"[..], &tag.to_be_bytes(), &elements.concat()].concat()
    }

    #[test]
    fn an_inner_bundle_has_its_own_time_unless_that_is_earlier() {
        let inner = [1, 50, 200].map(|tag| bundle(tag, &[MESSAGE]));
        let packet = bundle(1, &[MESSAGE, &bundle(100, &[&inner[0], &inner[1], &inner[2]])]);
        let tags: Vec<_> = split(&packet).unwrap().into_iter().map(|(tag, _)| tag.map(|tag| tag.0)).collect();
        assert_eq!(tags, [None, Some(100), Some(100), Some(200)]);
    }

    #[test]
    fn a_symbol_is_a_string() {
        let message = decode(b"/S\0\0,SiS\0\0\0\0S\0\0\0\0\0\0SSS\0\0").unwrap();
        assert_eq!((&*message.addr, message.args), ("/S", vec!["S".into(), 0x53.into(), "SS".into()]));
    }

    #[test]
    fn time_goes_on_across_the_wrap_of_2036() {
        assert_eq!(Tag(1 << 31).seconds_since(Tag(u64::MAX << 32)), 1.5);
    }

    #[test]
    fn deep_or_cut_packets_are_errors() {
        let deep = (0..3000).fold(MESSAGE.to_vec(), |inner, _| bundle(1, &[&inner]));
        assert!(split(&deep).unwrap_err().contains("nested"));
        let whole = bundle(1, &[b"/a\0\0,i\0\0\0\0\0\x07"]);
        assert!((17..whole.len()).all(|length| split(&whole[..length]).is_err()));
        assert!(decode(b"/a\0\0,i\0\0\0\0").is_err());
        let arrays = format!("/a\0\0,{}{}\0\0\0", "[".repeat(30_000), "]".repeat(30_000));
        assert!(decode(arrays.as_bytes()).is_err());
        assert_eq!(decode(b"/status\0").unwrap().addr, "/status");
    }
}
