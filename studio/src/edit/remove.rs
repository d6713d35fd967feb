//! Takes a key or an item out. A comment that stood beside it stays.

use std::ops::Range;

use super::layout::{Layout, Splice};
use super::step::Place;
use super::tree::{Entry, Form, Node, Table};

/// Within braces it takes only the first of several dotted keys.
pub(super) fn entry(entry: &Entry, place: &Place<'_>) -> Vec<Splice> {
    let (text, own) = (place.text, entry.pairs());
    let Some(braces @ Table { form: Form::Inline(span), .. }) = place.inline else {
        let lines = own
            .iter()
            .map(|pair| cut(text.past_spaces(text.line_start(pair.key_start))..pair.value.end, text));
        return lines.chain(sections(&entry.node, text)).collect();
    };
    let (mut spans, mut after) = (Vec::new(), span.start + 1);
    for pair in braces.pairs() {
        spans.push(text.next_token(after)..pair.value.end);
        after = text.comma_after(pair.value.end).map_or(pair.value.end, |comma| comma + 1);
    }
    match spans.iter().position(|span| own.first().is_some_and(|pair| pair.value.end == span.end)) {
        Some(_) if spans.len() == 1 && !text.0[span.clone()].contains('\n') => {
            vec![(span.clone(), "{}".into())]
        }
        Some(index) => item(&spans, index, text),
        None => Vec::new(),
    }
}

/// Every header in it, each with its lines and the empty one above.
pub(super) fn sections(node: &Node, text: Layout<'_>) -> Vec<Splice> {
    match node {
        Node::Sections(tables) => tables.iter().flat_map(|table| sections(table, text)).collect(),
        Node::Table(table) => {
            let own = table.header().map(|header| {
                let start = text.line_start(header);
                let above = text.line_start(text.0[..start].strip_suffix('\n').map_or(0, str::len));
                let start = if text.0[above..start].trim().is_empty() { above } else { start };
                (
                    start..text.next_line(table.pairs().pop().map_or(header, |last| last.value.end)),
                    String::new(),
                )
            });
            own.into_iter()
                .chain(table.entries.iter().flat_map(|entry| sections(&entry.node, text)))
                .collect()
        }
        _ => Vec::new(),
    }
}

/// One of several things between commas.
pub(super) fn item(items: &[Range<usize>], index: usize, text: Layout<'_>) -> Vec<Splice> {
    let (own, nothing) = (items[index].clone(), |range: Range<usize>| (range, String::new()));
    let previous = items[..index].last().and_then(|previous| text.comma_after(previous.end));
    match (text.comma_after(own.end), previous) {
        (Some(comma), _) if comma == text.past_spaces(own.end) => vec![cut(own.start..comma + 1, text)],
        (Some(comma), _) => vec![nothing(own), nothing(comma..comma + 1)],
        (None, Some(comma)) if text.past_spaces(comma + 1) == own.start => vec![nothing(comma..own.end)],
        (None, Some(comma)) => vec![nothing(comma..comma + 1), cut(own, text)],
        (None, None) => vec![cut(own, text)],
    }
}

/// With the spaces after it, and its line if nothing else is on that.
fn cut(range: Range<usize>, text: Layout<'_>) -> Splice {
    let next = text.past_spaces(range.end);
    let range = match text.0[next..].chars().next() {
        None | Some('\n') if text.starts_line(range.start) => {
            text.line_start(range.start)..text.next_line(next)
        }
        // What look like spaces here may be part of the line end.
        None | Some('\n') => range,
        _ => range.start..next,
    };
    (range, String::new())
}
