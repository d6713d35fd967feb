//! Recorded values as text.

use std::fmt::{Display, Write};

use super::Field;
use crate::Id;

/// Text in the making.
pub struct Listing<'a> {
    /// The text so far.
    pub text: String,
    /// The name behind an id, where the bank has it.
    pub name_of: &'a dyn Fn(Id) -> Option<&'a str>,
}

impl Listing<'_> {
    pub(crate) fn plain(&mut self, value: impl Display) {
        let _ = write!(self.text, "{value}");
    }

    /// The items that `fill` adds, in one pair of brackets.
    pub(crate) fn group(&mut self, fill: impl FnOnce(&mut Self)) {
        let start = self.text.len();
        self.text.push('(');
        fill(self);
        match &self.text[start + 1..] {
            "" => self.text.truncate(start),
            _ => self.text.push(')'),
        }
    }

    pub(crate) fn item(&mut self, key: &str, value: &impl Field) {
        let start = self.text.len();
        if !self.text.ends_with('(') {
            self.text.push_str(", ");
        }
        if !key.is_empty() {
            self.plain(format_args!("{key}="));
        }
        let before_value = self.text.len();
        value.show(self);
        if self.text.len() == before_value {
            self.text.truncate(start);
        }
    }

    /// The one value of a variant, which needs no second pair of brackets if it has its own.
    pub(crate) fn payload(&mut self, value: &impl Field) {
        let start = self.text.len();
        value.show(self);
        if !self.text[start..].starts_with('(') {
            self.text.insert(start, '(');
            self.text.push(')');
        }
    }
}
