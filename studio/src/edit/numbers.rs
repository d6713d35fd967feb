//! The edit that a drag makes many times a second, without reading a large file twice for each.

use serde_json::Value as Json;

use super::layout::Splice;
use super::spelling;
use super::tree::Node;

/// All the splices, if the file differs from what is wanted only in numbers.
pub(super) fn splices(root: &Node, wanted: &Json) -> Option<Vec<Splice>> {
    let mut splices = Vec::new();
    gather(root, wanted, &mut splices).then_some(splices)
}

fn gather(node: &Node, wanted: &Json, splices: &mut Vec<Splice>) -> bool {
    match (node, wanted) {
        (Node::Scalar(span, Json::Number(old)), Json::Number(new)) => {
            if old.as_f64() != new.as_f64() {
                splices.push((span.clone(), spelling::value(wanted)));
            }
            // TOML has no integers above those of `i64`.
            new.is_i64() || new.is_f64()
        }
        (Node::Scalar(_, old), new) => old == new,
        (Node::Array(_, old) | Node::Sections(old), Json::Array(new)) => {
            old.len() == new.len() && old.iter().zip(new).all(|(old, new)| gather(old, new, splices))
        }
        (Node::Table(old), Json::Object(new)) => {
            let mut entries = old.entries.iter();
            entries.len() == new.len()
                && entries.all(|old| new.get(&old.key).is_some_and(|new| gather(&old.node, new, splices)))
        }
        _ => false,
    }
}
