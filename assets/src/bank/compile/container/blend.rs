//! `blend`: layers that a parameter crossfades.

use cuewire_model::bank::{Blend, NodeIndex, NodeKind};

use super::{Compiler, lacks};
use crate::Place;
use crate::bank::format::{self, Container};

pub(super) fn compile<'a>(
    compiler: &mut Compiler<'a, '_>,
    given: &'a [format::BlendLayer],
    written: &Container,
    place: Place<'a>,
) -> Option<NodeKind> {
    let input = match &written.by {
        Some(name) => compiler.resolver.input_named(name, place.get("by")),
        None => lacks(compiler, "blend", "by", "\"PARAMETER\"", place),
    };
    let follow_pitch = written.follow_pitch == Some(true);
    let mut layers = Vec::new();
    for (index, layer) in given.iter().enumerate() {
        let (value, at) = (layer.at.0, place.get("blend").at(index));
        if given[..index].iter().any(|earlier| earlier.at.0 == value) {
            let problem = at.error(format!("two layers are at {value}"));
            compiler.resolver.report(problem.help("to hear both there, put them under one `layers`"));
        }
        if follow_pitch && value <= 0.0 {
            let problem = at.error(format!("a layer's pitch cannot follow from {value}"));
            compiler
                .resolver
                .report(problem.help("set `at` to the value that it was recorded at, above zero"));
        }
        layers.push(compiler.inline(&layer.sound, at).map(|node| (value, node)));
    }
    let mut layers: Vec<_> = layers.into_iter().collect::<Option<_>>()?;
    layers.sort_by(|a: &(f32, NodeIndex), b| a.0.total_cmp(&b.0));
    Some(NodeKind::Blend(Blend { input: input?, layers, follow_pitch }))
}
