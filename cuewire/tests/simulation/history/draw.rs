//! Seeded draws of numbers, keys and the schema's own words.

use std::cell::RefCell;

use cuewire::internal::net::transport::Dice;
use serde_json::{Value as Json, json};

use super::schema;

pub struct Draw(RefCell<Dice>);

impl Draw {
    pub fn new(seed: u64) -> Self {
        Self(RefCell::new(Dice::new(seed, 0)))
    }

    pub fn chance(&self, share: f64) -> bool {
        self.0.borrow_mut().chance(share)
    }

    /// With both ends included.
    pub fn whole(&self, least: usize, most: usize) -> usize {
        least + (self.0.borrow_mut().bits() % (most - least + 1) as u64) as usize
    }

    /// In hundredths, so that it reads well.
    pub fn number(&self, least: f64, most: f64) -> f64 {
        hundredths(self.0.borrow_mut().between(least, most))
    }

    pub fn pick<T: Clone>(&self, choices: &[T]) -> T {
        choices[self.whole(0, choices.len() - 1)].clone()
    }

    /// Any value of an enum in the bank's schema, so a new one is tried as soon as it exists.
    pub fn word(&self, definition: &str) -> Json {
        self.pick(&schema::words(definition))
    }

    /// A fade that is soon over, or one that is still under way when the scene ends.
    pub fn fade(&self) -> f64 {
        if self.chance(0.5) { self.number(0.02, 0.5) } else { self.number(8.0, 20.0) }
    }

    pub fn grid_line(&self) -> Json {
        if self.chance(0.7) { self.word("GridLine") } else { json!(self.pick(&[0.5, 2.0, 3.0])) }
    }

    pub fn position(&self) -> Json {
        json!([self.number(-6.0, 6.0), 0, self.number(-6.0, 6.0)])
    }

    /// Gives `table` each key of `options` with this chance.
    pub fn sprinkle(&self, table: &mut Json, share: f64, options: Json) {
        let Json::Object(options) = options else { panic!("{options} is no table") };
        for (key, value) in options.into_iter().filter(|_| self.chance(share)) {
            table[key] = value;
        }
    }

    /// `table`, with about half of `options`.
    pub fn with_some(&self, mut table: Json, options: Json) -> Json {
        self.sprinkle(&mut table, 0.5, options);
        table
    }
}

pub fn hundredths(number: f64) -> f64 {
    (number * 100.0).round() / 100.0
}

/// `table` with all of `more`.
pub fn merged(mut table: Json, more: Json) -> Json {
    let Json::Object(more) = more else { panic!("{more} is no table") };
    more.into_iter().for_each(|(key, value)| table[key] = value);
    table
}
