//! The score of a play of music. Its times travel whole, so that every peer plans from the same numbers.

use cuewire_model::music::{Bookmark, Exit, MAX_BOOKMARKS, MAX_RUNS, Run, Score, ScoreItem};

use super::bytes::{Malformed, Parsed, Reader, Writer};

pub(super) fn write(score: &Score, out: &mut Writer) {
    out.u8(score.items().count() as u8);
    for item in score.items() {
        match item {
            ScoreItem::Bookmark(Bookmark { value, draws, position }) => {
                out.flags(&[false; 4]).id(value).varint(draws).f64(position);
            }
            ScoreItem::Run(Run { number, draws, value, bridge, from, entry, zero, fade_in, exit }) => {
                let fade_out = exit.and_then(|exit| exit.fade);
                out.flags(&[true, bridge.is_some(), exit.is_some(), fade_out.is_some()]);
                out.id(value).varint(draws).f64(zero).varint(number).f64(from).f64(entry).f32(fade_in);
                bridge.into_iter().for_each(|rule| _ = out.u8(rule));
                exit.into_iter().for_each(|exit| _ = out.f64(exit.at));
                fade_out.into_iter().for_each(|seconds| _ = out.f32(seconds));
            }
        }
    }
}

pub(super) fn read(from: &mut Reader) -> Parsed<Score> {
    let mut score = Score::default();
    for _ in 0..from.count(MAX_RUNS + MAX_BOOKMARKS)? {
        let item = Some(read_item(from)?).filter(ScoreItem::is_possible);
        score.add(item.ok_or(Malformed("a time in a score is out of range"))?);
    }
    Ok(score)
}

fn read_item(from: &mut Reader) -> Parsed<ScoreItem> {
    let [is_run, is_bridge, has_exit, has_fade] = from.flags()?;
    let (value, draws, zero) = (from.id()?, from.varint32()?, from.f64()?);
    if !is_run {
        return Ok(ScoreItem::Bookmark(Bookmark { value, draws, position: zero }));
    }
    let (number, first, entry, fade_in) = (from.varint32()?, from.f64()?, from.f64()?, from.f32()?);
    let bridge = from.when(is_bridge, Reader::u8)?;
    let exit =
        from.when(has_exit, |from| Ok(Exit { at: from.f64()?, fade: from.when(has_fade, Reader::f32)? }))?;
    Ok(ScoreItem::Run(Run { number, draws, value, bridge, from: first, entry, zero, fade_in, exit }))
}
