//! Adds a key or an item, in the manner of its neighbours.

use std::ops::Range;

use serde_json::{Map, Value as Json};

use super::layout::{Layout, Splice};
use super::spelling;
use super::step::Place;
use super::tree::{Form, Node, Table};

pub(super) fn pair(table: &Table, key: &str, value: &Json, place: &Place<'_>) -> Splice {
    let (text, last) = (place.text, table.pairs().pop());
    let keys = [&place.keys[place.keys.len() - place.dotted..], &[key]].concat();
    let inline = || format!("{} = {}", spelling::key(&keys), spelling::value(value));
    match (&table.form, last, value) {
        (_, Some(last), _) if place.inline.is_some() => {
            (last.value.end..last.value.end, format!(", {}", inline()))
        }
        (Form::Inline(span), ..) if span.len() == "{}".len() => (span.clone(), format!("{{ {} }}", inline())),
        (Form::Inline(span), ..) => (span.start + 1..span.start + 1, format!(" {}", inline())),
        (Form::Root, _, Json::Object(inner)) => new_section(vec![key], inner, text.0.len(), text),
        (Form::Implied, _, Json::Object(inner)) => {
            new_section([&place.keys[..], &[key]].concat(), inner, table.end(), text)
        }
        (Form::Implied, ..) => {
            let lines = format!("\n[{}]\n{}", spelling::key(&place.keys), spelling::pair("", &keys, value));
            text.lines_after(table.end(), &lines)
        }
        (_, Some(last), _) => {
            text.lines_after(last.value.end, &spelling::pair(text.indent(last.key_start), &keys, value))
        }
        (&Form::Section(header), ..) => {
            text.lines_after(header, &spelling::pair(text.indent(header), &keys, value))
        }
        _ => (0..0, spelling::pair("", &keys, value) + "\n"),
    }
}

/// Headers have two keys, as in `[events.door]`.
fn new_section<'a>(
    mut keys: Vec<&'a str>,
    mut table: &'a Map<String, Json>,
    after: usize,
    text: Layout<'_>,
) -> Splice {
    if let (1, Some((key, Json::Object(inner)))) = (keys.len(), table.iter().next()) {
        keys.push(key);
        table = inner;
    }
    let gap = if text.0.is_empty() { "" } else { "\n" };
    text.lines_after(after, &spelling::section(&format!("{gap}[{}]", spelling::key(&keys)), table))
}

/// One more `[[header]]`.
pub(super) fn section(tables: &[Node], index: usize, table: &Map<String, Json>, place: &Place<'_>) -> Splice {
    let lines = spelling::section(&format!("[[{}]]", spelling::key(&place.keys)), table);
    match tables[..index].last() {
        Some(previous) => place.text.lines_after(previous.end(), &format!("\n{lines}")),
        None => {
            let header = if let Some(Node::Table(first)) = tables.first() { first.header() } else { None };
            let start = place.text.line_start(header.unwrap_or(0));
            (start..start, lines + "\n\n")
        }
    }
}

pub(super) fn item(
    list: Range<usize>,
    items: &[Range<usize>],
    index: usize,
    value: &Json,
    text: Layout<'_>,
) -> Vec<Splice> {
    let (new, at) = (spelling::value(value), |at: usize, new: String| (at..at, new));
    match (items.get(index), items.last()) {
        (Some(next), _) if text.starts_line(next.start) => {
            vec![at(next.start, format!("{new},\n{}", text.indent(next.start)))]
        }
        (Some(next), _) => vec![at(next.start, format!("{new}, "))],
        (None, Some(last)) => {
            let comma = text.comma_after(last.end);
            let end = comma.map_or(last.end, |comma| comma + 1);
            if !text.starts_line(last.start) || !text.ends_line(end) {
                return vec![at(last.end, format!(", {new}"))];
            }
            let line = format!("{}{new}{}", text.indent(last.start), if comma.is_some() { "," } else { "" });
            let missing_comma = comma.is_none().then(|| at(last.end, ",".into()));
            missing_comma.into_iter().chain([text.lines_after(end, &line)]).collect()
        }
        (None, None) if text.ends_line(list.start + 1) => {
            vec![text.lines_after(list.start, &format!("{}    {new},", text.indent(list.start)))]
        }
        (None, None) => vec![at(list.start + 1, new)],
    }
}
