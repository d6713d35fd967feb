//! How many channels an ALSA device really has, and in what order. Through `plug` it offers any number.

use alsa::pcm::{ChmapPosition, PCM};
use cuewire_dsp::Layout;
use cuewire_dsp::Speaker::{self, BackLeft, BackRight, Centre, Left, Lfe, Right, SideLeft, SideRight};

use crate::device::hardware::shape::Labels;

/// What the device behind any plug-ins can be set to. Not every driver says.
pub(super) fn channel_maps(name: &str) -> Vec<Labels> {
    let Ok(device) = PCM::new(name, alsa::Direction::Playback, true) else { return Vec::new() };
    let labels = |map| Vec::<ChmapPosition>::from(&map).into_iter().map(speaker).collect::<Labels>();
    let maps = device.query_chmaps().map(|(_, map)| labels(map));
    maps.filter(|labels| labels.iter().any(Option::is_some)).collect()
}

fn speaker(position: ChmapPosition) -> Option<Speaker> {
    Some(match position {
        ChmapPosition::FL => Left,
        ChmapPosition::FR => Right,
        ChmapPosition::FC | ChmapPosition::Mono => Centre,
        ChmapPosition::LFE => Lfe,
        ChmapPosition::RL => BackLeft,
        ChmapPosition::RR => BackRight,
        ChmapPosition::SL => SideLeft,
        ChmapPosition::SR => SideRight,
        _ => return None,
    })
}

/// The back speakers come before the centre and the LFE.
fn usual_order(channels: usize) -> Labels {
    const ORDER: [Speaker; 8] = [Left, Right, BackLeft, BackRight, Centre, Lfe, SideLeft, SideRight];
    (0..channels).map(|channel| ORDER.get(channel).copied().filter(|_| channels <= ORDER.len())).collect()
}

/// The channels to open. A card that can be set to several counts does not know which sockets have speakers, so it
/// gets surround only if the game asks. It never gets more than its maps have, since `plug` would drop the rest.
pub(super) fn choose(
    mut maps: Vec<Labels>,
    offers: impl Fn(usize) -> bool,
    own: usize,
    wanted: Option<Layout>,
) -> Labels {
    let wanted = wanted.map_or(own, Layout::channels).max(own);
    maps.retain(|map| offers(map.len()));
    let counts = || maps.iter().map(Vec::len);
    let unmapped = if offers(wanted) { wanted } else { own };
    let count = counts().filter(|&count| count <= wanted).max().or(counts().min()).unwrap_or(unmapped);
    // With several maps of one count, as HDMI has, the driver starts in the usual order.
    match &maps.iter().filter(|map| map.len() == count).collect::<Vec<_>>()[..] {
        &[only] => only.clone(),
        _ => usual_order(count),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn count(maps: &[usize], wanted: Option<Layout>) -> usize {
        choose(maps.iter().copied().map(usual_order).collect(), |_| true, 2, wanted).len()
    }

    #[test]
    fn surround_is_chosen_if_it_is_all_that_the_device_has_or_the_game_asks_and_it_fits() {
        assert_eq!([count(&[6], None), count(&[2, 4, 6], None), count(&[], None)], [6, 2, 2]);
        let asked = Some(Layout::Surround71);
        assert_eq!([count(&[2], asked), count(&[2, 4, 6], asked), count(&[], asked)], [2, 6, 8]);
        assert_eq!(choose(Vec::new(), |count| count == 2, 2, asked).len(), 2);
    }

    #[test]
    fn a_map_gives_the_order() {
        let map = [Left, Right, Lfe, Centre, BackLeft, BackRight].map(Some).to_vec();
        assert_eq!(choose(vec![map.clone()], |_| true, 2, None), map);
    }
}
