//! The kinds of container.

use cuewire_model::bank::{
    Blend, Chain, MAX_CHILDREN, NodeIndex, NodeKind, OnChange, Order, Pick, Repeat, Switch,
};
use cuewire_model::tempo::Quantize;

use super::Compiler;
use crate::Place;
use crate::bank::format::{self, Child, Container, GridLine, Scope};
use crate::problem::either;

/// The keys of which a sound has exactly one.
const KINDS: [&str; 8] = ["play", "random", "shuffle", "sequence", "layers", "repeat", "blend", "switch"];

/// The keys that belong to some kinds only.
const OPTIONS: [(&str, &[&str]); 16] = [
    ("weights", &["random", "sequence"]),
    ("avoid_repeat", &["random", "sequence"]),
    ("scope", &["random", "shuffle", "sequence"]),
    ("order", &["sequence"]),
    ("continuous", &["sequence"]),
    ("delay", &["sequence"]),
    ("crossfade", &["sequence"]),
    ("rate_hz", &["repeat"]),
    ("count", &["repeat"]),
    ("ring_out", &["repeat"]),
    ("by", &["blend", "switch"]),
    ("follow_pitch", &["blend"]),
    ("default", &["switch"]),
    ("on_change", &["switch"]),
    ("fade", &["switch"]),
    ("quantize", &["switch"]),
];

const MAX_WEIGHT: f64 = (1 << 20) as f64;
const DEFAULT_SWITCH_FADE: f64 = 0.1;

/// What a sound plays.
pub(super) enum Body {
    One(NodeIndex),
    Container(NodeKind),
}

/// The first key at `place` that says what to play.
pub(super) fn kind_at(place: Place<'_>) -> Option<&'static str> {
    KINDS.into_iter().find(|kind| place.has(kind))
}

impl<'a> Compiler<'a, '_> {
    pub(super) fn body(
        &mut self,
        written: &'a Container,
        settings: &format::Settings,
        place: Place<'a>,
    ) -> Option<Body> {
        let Some(kind) = kind_at(place) else {
            let problem =
                place.error("there is nothing here to play").help(format!("give it {}", either(&KINDS)));
            return if place.is_damaged() { None } else { self.fail(problem) };
        };
        for second in KINDS.into_iter().filter(|other| *other != kind && place.has(other)) {
            let problem = place.get(second).error(format!("`{kind}` and `{second}` cannot be in one sound"));
            self.report(problem.help("make one a child of the other, or put both under `layers`"));
        }
        self.refuse_stray_options(kind, place);

        let at = place.get(kind);
        let global = written.scope == Some(Scope::Global);
        Some(Body::Container(match written {
            Container { play: Some(child), .. } => return self.child(child, at).map(Body::One),
            Container { random: Some(children), .. } => {
                let order = self.random_order(written, children.len(), at.is_damaged(), place);
                NodeKind::Pick(Pick { children: self.children(children, at)?, order, global })
            }
            Container { shuffle: Some(children), .. } => {
                NodeKind::Pick(Pick { children: self.children(children, at)?, order: Order::Shuffle, global })
            }
            Container { sequence: Some(children), .. } => self.sequence(children, written, place)?,
            Container { layers: Some(children), .. } => NodeKind::Layers(self.children(children, at)?),
            Container { repeat: Some(child), .. } => self.repeat(child, written, settings, place)?,
            Container { blend: Some(layers), .. } => self.blend(layers, written, place)?,
            _ => self.switch(written, place)?,
        }))
    }

    pub(super) fn refuse_stray_options(&mut self, kind: &str, place: Place<'_>) {
        for (key, kinds) in
            OPTIONS.into_iter().filter(|(key, kinds)| place.has(key) && !kinds.contains(&kind))
        {
            let help = match key {
                "delay" => "to start late, write `actions = [{ play = …, delay = … }]` in the event".into(),
                "fade" => "an event has `fade_in` and `fade_out`".into(),
                _ => format!("remove it; it goes with {}", either(kinds)),
            };
            self.report(place.get(key).error(format!("`{key}` has no meaning beside `{kind}`")).help(help));
        }
    }

    /// Compiles all of them, so that each mistake is found, before it gives up on any.
    fn children(&mut self, written: &'a [Child], place: Place<'a>) -> Option<Vec<NodeIndex>> {
        let all: Vec<_> =
            written.iter().enumerate().map(|(index, child)| self.child(child, place.at(index))).collect();
        all.into_iter().collect()
    }

    fn lacks<T>(&mut self, kind: &str, key: &str, example: &str, place: Place<'_>) -> Option<T> {
        let problem = place
            .get(kind)
            .error(format!("the `{kind}` has no `{key}`"))
            .help(format!("add `{key} = {example}`"));
        if place.is_damaged() { None } else { self.fail(problem) }
    }

    fn random_order(
        &mut self,
        written: &Container,
        count: usize,
        count_is_unsure: bool,
        place: Place<'_>,
    ) -> Order {
        let given: Vec<f64> = written.weights.iter().flatten().map(|weight| weight.0).collect();
        let is_sure = !count_is_unsure && !place.get("weights").is_damaged();
        if written.weights.is_some() && given.len() != count && is_sure {
            let problem =
                place.get("weights").error(format!("there are {} weights for {count} children", given.len()));
            self.report(problem.help("give one weight for each child"));
        }
        let heaviest = given.iter().copied().fold(0.0, f64::max);
        let scale =
            if given.iter().all(|weight| weight.fract() == 0.0) { 1.0 } else { MAX_WEIGHT / heaviest };
        let weights: Vec<u32> = given.iter().map(|weight| (weight * scale).round().max(1.0) as u32).collect();

        let wanted = usize::from(written.avoid_repeat.unwrap_or(0));
        let avoided = wanted.min(count - 1);
        if avoided < wanted && is_sure {
            let message = format!("of {count} children at most {avoided} can be avoided, not {wanted}");
            self.report(
                place.get("avoid_repeat").warning(message).help(format!("use {avoided}, or add children")),
            );
        } else if !weights.is_empty() && 2 * avoided >= count && is_sure {
            let problem =
                place.get("weights").warning("weights do not count when half the children are avoided");
            self.report(problem.help(format!("use `avoid_repeat = {}` or less", (count - 1) / 2)));
        }
        Order::Random { weights, avoid_repeat: avoided as u8 }
    }

    fn sequence(&mut self, steps: &'a [Child], written: &Container, place: Place<'a>) -> Option<NodeKind> {
        let at = place.get("sequence");
        let drawn_by = ["weights", "avoid_repeat"].into_iter().find(|key| place.has(key));
        let order = match (written.order.unwrap_or(format::Order::Forward), drawn_by) {
            (format::Order::Forward, None) => Order::Forward,
            (format::Order::Reverse, None) => Order::Reverse,
            (format::Order::PingPong, None) => Order::PingPong,
            (format::Order::Random, None) => Order::Shuffle,
            (format::Order::Random, Some(_)) => {
                self.random_order(written, steps.len(), at.is_damaged(), place)
            }
            (_, Some(key)) => {
                let problem = place.get(key).error(format!("`{key}` has no meaning in a fixed order"));
                self.report(problem.help("add `order = \"random\"`, or remove it"));
                Order::Forward
            }
        };
        let continuous = written.continuous == Some(true);
        let stray: &[&str] = if continuous { &["scope"] } else { &["delay", "crossfade"] };
        for key in stray.iter().filter(|key| place.has(key) && !place.is_damaged()) {
            let (which, help) = match continuous {
                true => ("a continuous sequence", "remove it: each post plays the whole sequence"),
                false => ("a sequence of one step per post", "add `continuous = true`"),
            };
            self.report(place.get(key).error(format!("`{key}` has no meaning in {which}")).help(help));
        }
        let [delay, crossfade] =
            [written.delay, written.crossfade].map(|time| time.map_or(0.0, |time| time.0));
        if delay > 0.0 && crossfade > 0.0 {
            let problem = place.get("crossfade").error("steps cannot both overlap and have a gap");
            self.report(problem.help("remove `delay` or `crossfade`"));
        }

        let children = self.children(steps, at)?;
        if !continuous {
            return Some(NodeKind::Pick(Pick {
                children,
                order,
                global: written.scope == Some(Scope::Global),
            }));
        }
        let endless = children.iter().position(|&child| self.shape(child).is_endless(false));
        if let Some(index) = endless.filter(|index| order == Order::Forward && index + 1 < children.len()) {
            let problem = at.at(index).warning("this step is endless, so the steps after it may never play");
            self.report(problem.help("for an ending, give the loop a `release` sound"));
        }
        Some(NodeKind::Chain(Chain { children, order, delay, crossfade }))
    }

    fn repeat(
        &mut self,
        child: &'a Child,
        written: &Container,
        settings: &format::Settings,
        place: Place<'a>,
    ) -> Option<NodeKind> {
        let child = self.child(child, place.get("repeat"));
        let by_curve =
            settings.curves.iter().find_map(|curve| Some(curve.rate_hz.as_ref()?.0.first()?[1].0.into()));
        let rate_hz = written.rate_hz.map(|rate| rate.0).or(by_curve);
        let rate_hz = rate_hz.or_else(|| self.lacks("repeat", "rate_hz", "10", place))?;
        if written.count.is_none() && self.shape(child?).is_endless(false) {
            let problem =
                place.get("repeat").error("an endless sound that is repeated for ever would pile up");
            return self.fail(problem.help("remove the child's `loop`, or add a `count`"));
        }
        let ring_out = written.ring_out.unwrap_or(true);
        Some(NodeKind::Repeat(Repeat { child: child?, rate_hz, count: written.count, ring_out }))
    }

    fn blend(
        &mut self,
        given: &'a [format::BlendLayer],
        written: &Container,
        place: Place<'a>,
    ) -> Option<NodeKind> {
        let input = match &written.by {
            Some(name) => self.input_named(name, place.get("by")),
            None => self.lacks("blend", "by", "\"PARAMETER\"", place),
        };
        let follow_pitch = written.follow_pitch == Some(true);
        let mut layers = Vec::new();
        for (index, layer) in given.iter().enumerate() {
            let (value, at) = (layer.at.0, place.get("blend").at(index));
            if given[..index].iter().any(|earlier| earlier.at.0 == value) {
                let problem = at.error(format!("two layers are at {value}"));
                self.report(problem.help("to hear both there, put them under one `layers`"));
            }
            if follow_pitch && value <= 0.0 {
                let problem = at.error(format!("a layer's pitch cannot follow from {value}"));
                self.report(problem.help("set `at` to the value that it was recorded at, above zero"));
            }
            layers.push(self.inline(&layer.sound, at).map(|node| (value, node)));
        }
        let mut layers: Vec<_> = layers.into_iter().collect::<Option<_>>()?;
        layers.sort_by(|a: &(f32, NodeIndex), b| a.0.total_cmp(&b.0));
        Some(NodeKind::Blend(Blend { input: input?, layers, follow_pitch }))
    }

    fn switch(&mut self, written: &'a Container, place: Place<'a>) -> Option<NodeKind> {
        let (given, at) = (written.switch.as_ref()?, place.get("switch"));
        let group = match &written.by {
            Some(name) => self.switch_named(name, place.get("by")),
            None => self.lacks("switch", "by", "\"SWITCH\"", place),
        };
        let cases: Vec<_> = (given.iter())
            .map(|(value, child)| {
                let node = self.child(child, at.get(value));
                Some((self.switch_value(group?, value, at.get(value))?, node?))
            })
            .collect();
        let default = written.default.as_ref().and_then(|child| self.child(child, place.get("default")));
        if given.is_empty() && !at.is_damaged() {
            return self.fail(
                at.error("`switch` is empty").help("give it a child for a value: `{ wood = \"a.wav\" }`"),
            );
        }
        if given.len() > MAX_CHILDREN {
            let problem = at.error(format!("`switch` has {} children", given.len()));
            return self.fail(problem.help(format!("the limit is {MAX_CHILDREN}")));
        }
        let on_change = match written.on_change {
            None | Some(format::OnChange::NextPost) => OnChange::NextPost,
            Some(format::OnChange::Crossfade) => OnChange::Crossfade,
            Some(format::OnChange::Restart) => OnChange::Restart,
        };
        let idle = ["fade", "quantize"].into_iter().find(|key| place.has(key));
        if let Some(key) = idle.filter(|_| on_change == OnChange::NextPost && !place.is_damaged()) {
            let problem =
                place.get(key).warning(format!("`{key}` does nothing, since a running play does not change"));
            self.report(problem.help("add `on_change = \"crossfade\"` or `\"restart\"`"));
        }
        Some(NodeKind::Switch(Switch {
            group: group?,
            cases: cases.into_iter().collect::<Option<_>>()?,
            default,
            on_change,
            fade: written.fade.map_or(DEFAULT_SWITCH_FADE, |fade| fade.0),
            quantize: written.quantize.map(|quantize| match quantize {
                format::Quantize::Line(GridLine::Beat) => Quantize::Beat,
                format::Quantize::Line(GridLine::Bar) => Quantize::Bar,
                format::Quantize::Beats(beats) => Quantize::Beats(beats.0),
            }),
        }))
    }
}
