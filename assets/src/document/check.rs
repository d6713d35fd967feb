//! Holds a parsed file against its schema, reporting and dropping what does not fit.

use serde_json::Value as Json;

use super::Lines;
use super::schema::{self, Schema, admits, constants, keys, keyword, property, required};
use super::tree::{Node, Value};
use crate::problem::{either, nearest};
use crate::{Problem, Problems};

pub(super) struct Checker<'a> {
    pub(super) schema: &'a Schema,
    pub(super) lines: &'a Lines,
    pub(super) problems: &'a mut Problems,
}

impl Checker<'_> {
    /// Whether `node`, which messages call `name`, is usable once its mistakes are dropped.
    pub(super) fn check(&mut self, node: &mut Node, rule: &Json, name: &str) -> bool {
        let alternatives = self.schema.alternatives(rule);
        let fitting: Vec<&[&Json]> =
            alternatives.iter().map(Vec::as_slice).filter(|rules| admits(rules, node)).collect();
        let Some(&first) = fitting.first() else {
            return self.refuse(self.wrong_type(node, &alternatives, name));
        };
        match node.value {
            Value::Integer(number) => self.number(node, number as f64, first, name),
            Value::Float(number) => self.number(node, number, first, name),
            Value::List(_) => {
                let best = fitting.iter().find(|rules| self.admits_first_item(rules, node));
                self.list(node, best.unwrap_or(&first), name)
            }
            Value::Table(_) => match self.choose_table(node, &fitting, name) {
                Ok(rules) => self.table(node, rules, name),
                Err(problem) => self.refuse(problem),
            },
            _ => true,
        }
    }

    fn refuse(&mut self, problem: Problem) -> bool {
        self.problems.push(problem);
        false
    }

    fn wrong_type(&self, node: &Node, alternatives: &[Vec<&Json>], name: &str) -> Problem {
        let expected = schema::expected(alternatives);
        let mut problem = self.lines.error(node.offset, format!("{name} cannot be {}", node.described()));
        if let Value::Text(text) = &node.value {
            let words = alternatives.iter().flat_map(|rules| constants(rules)).filter_map(Json::as_str);
            if let Some(near) = nearest(text, words) {
                problem = problem.help(format!("did you mean \"{near}\"?"));
            } else if text.parse::<f64>().is_ok() || text.parse::<bool>().is_ok() {
                problem = problem.help(format!("it takes {expected}, without quotes"));
            }
        }
        problem.help(format!("it takes {expected}"))
    }

    fn number(&mut self, node: &mut Node, number: f64, rules: &[&Json], name: &str) -> bool {
        let (least, most) = schema::bounds(rules);
        let above = keyword(rules, "exclusiveMinimum").and_then(Json::as_f64);
        if number >= least && number <= most && above.is_none_or(|above| number > above) {
            if matches!(node.value, Value::Float(_)) && schema::wants_integer(rules) {
                node.value = Value::Integer(number as i128);
            }
            return true;
        }
        let is_stated = |bound: f64| bound.abs() < 1e15;
        let help = match above {
            Some(above) if number <= above => format!("use more than {above}"),
            _ if least == most => format!("use {least}"),
            _ if is_stated(least) && is_stated(most) => format!("use {least} to {most}"),
            _ if is_stated(least) && number < least => format!("use {least} or more"),
            _ if is_stated(most) && number > most => format!("use {most} or less"),
            _ => "use a number nearer to zero".into(),
        };
        let message = format!("{name} is out of range at {}", node.described());
        self.refuse(self.lines.error(node.offset, message).help(help))
    }

    fn admits_first_item(&self, rules: &[&Json], node: &Node) -> bool {
        match (&node.value, keyword(rules, "items")) {
            (Value::List(items), Some(rule)) if !items.is_empty() => {
                self.schema.alternatives(rule).iter().any(|rules| admits(rules, &items[0]))
            }
            _ => true,
        }
    }

    fn list(&mut self, node: &mut Node, rules: &[&Json], name: &str) -> bool {
        let Value::List(items) = &mut node.value else { return false };
        let length = |word| keyword(rules, word).and_then(Json::as_u64).map(|count| count as usize);
        let (least, most) = (length("minItems").unwrap_or(0), length("maxItems").unwrap_or(usize::MAX));
        let given = items.len();
        let rule = keyword(rules, "items").unwrap_or(&Json::Null);
        let (item_name, mut index) = (format!("an item of {}", name.trim_start_matches("an item of ")), 0);
        items.retain_mut(|item| {
            index += 1;
            self.check(item, rule.get(index - 1).unwrap_or(rule), &item_name)
        });
        node.damaged = items.len() < given;
        if (least..=most).contains(&given) {
            return items.len() >= least;
        }
        let message = match given {
            0 => format!("{name} is empty"),
            1 => format!("{name} has only one item"),
            _ => format!("{name} has {given} items"),
        };
        let help = match () {
            () if least == most => format!("give it exactly {least}"),
            () if given < least => format!("give it at least {least}"),
            () => format!("the limit is {most}"),
        };
        self.refuse(self.lines.error(node.offset, message).help(help))
    }

    /// Picks among kinds of table by the keys that tell them apart.
    fn choose_table<'r>(
        &self,
        node: &Node,
        kinds: &[&'r [&'r Json]],
        name: &str,
    ) -> Result<&'r [&'r Json], Problem> {
        let (Value::Table(entries), [_, _, ..]) = (&node.value, kinds) else { return Ok(kinds[0]) };
        // Most tables fit just one kind, which is far quicker to see.
        let fits = |rules: &&'r [&'r Json]| {
            required(rules).all(|key| node.get(key).is_some())
                && entries
                    .iter()
                    .all(|(key, value)| property(rules, key).is_some_and(|rule| admits(&[rule], value)))
        };
        let mut fitting = kinds.iter().copied().filter(fits);
        if let (Some(only), None) = (fitting.next(), fitting.next()) {
            return Ok(only);
        }
        let tag =
            |rules: &[&'r Json], key: &str| property(rules, key).and_then(|rule| constants(&[rule]).next());
        let tags_agree = |rules: &&'r [&'r Json]| {
            entries.iter().all(|(key, value)| {
                tag(rules, key).is_none() || property(rules, key).is_some_and(|rule| admits(&[rule], value))
            })
        };
        let own_keys = |rules: &'r [&'r Json]| {
            let is_shared = |key: &str| kinds.iter().all(|other| required(other).any(|other| other == key));
            required(rules).filter(move |key| tag(rules, key).is_some() || !is_shared(key))
        };
        let is_named = |rules: &&'r [&'r Json]| {
            own_keys(rules).next().is_none() || own_keys(rules).any(|key| node.get(key).is_some())
        };
        let misfits = |rules: &&'r [&'r Json]| {
            let unknown = entries.iter().filter(|(key, _)| property(rules, key).is_none()).count();
            unknown + required(rules).filter(|key| node.get(key).is_none()).count()
        };
        let is_known = |key: &str| kinds.iter().any(|rules| property(rules, key).is_some());
        if let Some(best) = kinds.iter().copied().filter(tags_agree).filter(is_named).min_by_key(misfits) {
            // Beside a misspelt leading key, an option may be all that seems to name a kind.
            let leading = || kinds.iter().filter_map(|rules| own_keys(rules).next());
            let mut slips = entries.iter().filter(|(key, _)| !is_known(key));
            let meant = slips.find_map(|(key, _)| nearest(key, leading()));
            let rival = kinds.iter().copied().filter(tags_agree).find(|rules| {
                meant.is_some() && own_keys(rules).next() == meant && misfits(rules) <= misfits(&best)
            });
            let is_incomplete = required(best).any(|key| node.get(key).is_none());
            return Ok(rival.filter(|_| is_incomplete).unwrap_or(best));
        }

        for (key, value) in entries {
            let tags: Vec<Vec<&Json>> = kinds
                .iter()
                .filter(|rules| tag(rules, key).is_some())
                .map(|rules| Vec::from_iter(property(rules, key)))
                .collect();
            if !tags.is_empty() {
                return Err(self.wrong_type(value, &tags, &format!("`{key}`")));
            }
        }
        let mut leading: Vec<&str> = kinds.iter().filter_map(|rules| own_keys(rules).next()).collect();
        leading.dedup();
        let help = format!("give it {}", either(&leading));
        Err(match entries.iter().find(|(key, _)| !is_known(key)) {
            Some((key, value)) => {
                self.unknown_key(key, value, name, kinds.iter().flat_map(|rules| keys(rules))).help(help)
            }
            None => self.lines.error(node.offset, format!("{name} does not say what it is")).help(help),
        })
    }

    fn unknown_key<'k>(
        &self,
        key: &str,
        value: &Node,
        name: &str,
        known: impl Iterator<Item = &'k str>,
    ) -> Problem {
        let problem = self.lines.error(value.offset, format!("unknown key `{key}`"));
        let known: Vec<_> = known.collect();
        // TOML reads the dot in `[events.door.open]` as a table within `door`.
        let is_entry = matches!(&value.value, Value::Table(inner) if inner.iter().any(|it| known.contains(&it.0.as_str())));
        match name.strip_prefix('`').and_then(|name| name.strip_suffix('`')) {
            Some(name) if is_entry && nearest(key, known.iter().copied()).is_none() => {
                problem.help(format!("if this is one name, put it in quotes: `\"{name}.{key}\"`"))
            }
            _ => problem.suggest(key, known),
        }
    }

    fn table(&mut self, node: &mut Node, rules: &[&Json], name: &str) -> bool {
        let absent: Vec<&str> = required(rules).filter(|key| node.get(key).is_none()).collect();
        let Value::Table(entries) = &mut node.value else { return false };
        let is_open = keys(rules).next().is_none() && keyword(rules, "additionalProperties").is_none();
        let any_key = keyword(rules, "additionalProperties").filter(|rule| **rule != false);
        let (given, mut misspelt) = (entries.len(), Vec::new());
        entries.retain_mut(|(key, value)| {
            if let Some(rule) = property(rules, key).or(any_key).or(is_open.then_some(&Json::Null)) {
                return self.check(value, rule, &format!("`{key}`"));
            }
            misspelt.extend(nearest(key, keys(rules)));
            let problem = self.unknown_key(key, value, name, keys(rules));
            self.refuse(problem.help("remove it, or move it under the right heading"))
        });
        node.damaged = entries.len() < given;
        for key in absent.into_iter().filter(|key| !misspelt.contains(key)) {
            let problem = self.lines.error(node.offset, format!("{name} has no `{key}`"));
            self.problems.push(problem.help(format!("add `{key} = …`")));
        }
        required(rules).all(|key| node.get(key).is_some())
    }
}
