//! Finds the first place where a file differs from what is wanted, and the splices that mend it.

use std::collections::HashSet;

use serde_json::{Map, Value as Json};

use super::layout::{Layout, Splice};
use super::tree::{Entry, Form, Node, Table};
use super::{insert, remove, spelling};

/// Where a table stands.
#[derive(Clone)]
pub(super) struct Place<'a> {
    pub text: Layout<'a>,
    /// From the top of the file.
    pub keys: Vec<&'a str>,
    /// How many of the last keys its own keys must repeat, with dots.
    pub dotted: usize,
    /// The braces that it is directly in.
    pub inline: Option<&'a Table>,
}

pub(super) fn first(root: &Node, wanted: &Json, text: Layout<'_>) -> Option<Vec<Splice>> {
    in_node(root, wanted, &Place { text, keys: Vec::new(), dotted: 0, inline: None })
}

fn is_same(node: &Node, wanted: &Json) -> bool {
    match (node, wanted) {
        (Node::Scalar(_, Json::Number(old)), Json::Number(new)) => old.as_f64() == new.as_f64(),
        (Node::Scalar(_, old), new) => old == new,
        (Node::Array(_, old) | Node::Sections(old), Json::Array(new)) => {
            old.len() == new.len() && old.iter().zip(new).all(|(old, new)| is_same(old, new))
        }
        (Node::Table(old), Json::Object(new)) => {
            let is_kept = |entry: &Entry| new.get(&entry.key).is_some_and(|new| is_same(&entry.node, new));
            old.entries.len() == new.len() && old.entries.iter().all(is_kept)
        }
        _ => false,
    }
}

/// What is spread over headers or dotted keys can only become more of the same. Otherwise it is written anew.
fn can_become(node: &Node, wanted: &Json) -> bool {
    match node {
        Node::Sections(_) => wanted.as_array().is_some_and(|items| items.iter().all(Json::is_object)),
        _ => node.span().is_some() || wanted.is_object(),
    }
}

fn in_node<'a>(node: &'a Node, wanted: &'a Json, place: &Place<'a>) -> Option<Vec<Splice>> {
    match (node, wanted) {
        _ if is_same(node, wanted) => None,
        (Node::Table(table), Json::Object(wanted)) => in_table(table, wanted, place.clone()),
        (Node::Array(_, items) | Node::Sections(items), Json::Array(wanted)) => {
            in_list(node, items, wanted, place)
        }
        _ => Some(vec![(node.span()?, spelling::value(wanted))]),
    }
}

fn in_table<'a>(
    table: &'a Table,
    wanted: &'a Map<String, Json>,
    mut place: Place<'a>,
) -> Option<Vec<Splice>> {
    match table.form {
        Form::Dotted => place.dotted += 1,
        Form::Inline(_) => (place.dotted, place.inline) = (0, Some(table)),
        _ => (place.dotted, place.inline) = (0, None),
    }
    // Adding comes first, since a table of dotted keys would go with its last one.
    let present: HashSet<&str> = table.entries.iter().map(|entry| entry.key.as_str()).collect();
    if let Some((key, value)) = wanted.iter().find(|entry| !present.contains(entry.0.as_str())) {
        return Some(vec![insert::pair(table, key, value, &place)]);
    }
    let is_right = |entry: &&Entry| wanted.get(&entry.key).is_some_and(|new| is_same(&entry.node, new));
    let entry = table.entries.iter().find(|entry| !is_right(entry))?;
    match wanted.get(&entry.key).filter(|new| can_become(&entry.node, new)) {
        Some(new) => {
            place.keys.push(&entry.key);
            in_node(&entry.node, new, &place)
        }
        None => Some(remove::entry(entry, &place)),
    }
}

fn in_list<'a>(list: &Node, items: &'a [Node], wanted: &'a [Json], place: &Place<'a>) -> Option<Vec<Splice>> {
    let index = items.iter().zip(wanted).take_while(|(old, new)| is_same(old, new)).count();
    let spans = || Vec::from_iter(items.iter().filter_map(Node::span));
    match list.span() {
        _ if items.len() == wanted.len() => in_node(items.get(index)?, &wanted[index], place),
        Some(span) if items.len() < wanted.len() => {
            Some(insert::item(span, &spans(), index, &wanted[index], place.text))
        }
        Some(_) => Some(remove::item(&spans(), index, place.text)),
        None if items.len() < wanted.len() => {
            Some(vec![insert::section(items, index, wanted[index].as_object()?, place)])
        }
        None => Some(remove::sections(&items[index], place.text)),
    }
}
