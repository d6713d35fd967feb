//! A file's values, each with its place in the text.

use std::ops::Range;

use serde_json::{Map, Value as Json};
use toml_edit::{Document, Item, TableLike, Value};

use crate::error::{Error, Result};

pub(super) enum Node {
    Scalar(Range<usize>, Json),
    Array(Range<usize>, Vec<Node>),
    /// The tables of `[[headers]]`.
    Sections(Vec<Node>),
    Table(Table),
}

pub(super) struct Table {
    pub form: Form,
    pub entries: Vec<Entry>,
}

/// How a table is written.
pub(super) enum Form {
    Root,
    /// Under the header that starts here.
    Section(usize),
    /// Only as part of other tables' headers.
    Implied,
    /// Only as part of dotted keys.
    Dotted,
    Inline(Range<usize>),
}

pub(super) struct Entry {
    pub key: String,
    pub key_start: usize,
    pub node: Node,
}

/// One `key = value`.
pub(super) struct Pair {
    /// Of the last part of its key.
    pub key_start: usize,
    pub value: Range<usize>,
}

impl Node {
    pub fn parse(text: &str) -> Result<Self> {
        let document = Document::parse(text)
            .map_err(|error| Error::new(format_args!("the file is not valid TOML: {}", error.message())))?;
        Ok(Self::table(document.as_table(), Form::Root))
    }

    fn table(table: &dyn TableLike, form: Form) -> Self {
        let entry = |(key, item): (&str, &Item)| {
            let node = match item {
                Item::None => return None,
                Item::Value(value) => Self::value(value),
                Item::Table(table) => Self::section(table),
                Item::ArrayOfTables(tables) => Self::Sections(tables.iter().map(Self::section).collect()),
            };
            let key_start = table.key(key).and_then(|key| key.span()).unwrap_or_default().start;
            Some(Entry { key: key.into(), key_start, node })
        };
        Self::Table(Table { form, entries: table.iter().filter_map(entry).collect() })
    }

    fn section(table: &toml_edit::Table) -> Self {
        let form = match table.span() {
            _ if table.is_dotted() => Form::Dotted,
            Some(span) if !table.is_implicit() => Form::Section(span.start),
            _ => Form::Implied,
        };
        Self::table(table, form)
    }

    fn value(value: &Value) -> Self {
        let span = value.span().unwrap_or_default();
        match value {
            Value::InlineTable(table) if table.is_dotted() => Self::table(table, Form::Dotted),
            Value::InlineTable(table) => Self::table(table, Form::Inline(span)),
            Value::Array(items) => Self::Array(span, items.iter().map(Self::value).collect()),
            Value::String(text) => Self::Scalar(span, text.value().as_str().into()),
            Value::Integer(number) => Self::Scalar(span, (*number.value()).into()),
            Value::Boolean(flag) => Self::Scalar(span, (*flag.value()).into()),
            Value::Float(number) if number.value().is_finite() => {
                Self::Scalar(span, (*number.value()).into())
            }
            // No bank may have these, and JSON has no form for them.
            Value::Float(number) => Self::Scalar(span, number.value().to_string().into()),
            Value::Datetime(time) => Self::Scalar(span, time.value().to_string().into()),
        }
    }

    pub fn to_json(&self) -> Json {
        match self {
            Self::Scalar(_, value) => value.clone(),
            Self::Array(_, items) | Self::Sections(items) => items.iter().map(Self::to_json).collect(),
            Self::Table(table) => {
                Map::from_iter(table.entries.iter().map(|entry| (entry.key.clone(), entry.node.to_json())))
                    .into()
            }
        }
    }

    /// Its text, if it is written in one piece.
    pub fn span(&self) -> Option<Range<usize>> {
        match self {
            Self::Scalar(span, _)
            | Self::Array(span, _)
            | Self::Table(Table { form: Form::Inline(span), .. }) => Some(span.clone()),
            _ => None,
        }
    }

    /// A place on the last line that holds any of it.
    pub fn end(&self) -> usize {
        match (self.span(), self) {
            (Some(span), _) => span.end,
            (_, Self::Table(table)) => table.end(),
            (_, Self::Sections(tables)) => tables.last().map_or(0, Self::end),
            _ => 0,
        }
    }
}

impl Table {
    /// Those that belong to it directly or by dotted keys, in the order of the text.
    pub fn pairs(&self) -> Vec<Pair> {
        let mut pairs: Vec<_> = self.entries.iter().flat_map(Entry::pairs).collect();
        pairs.sort_by_key(|pair| pair.key_start);
        pairs
    }

    pub fn header(&self) -> Option<usize> {
        if let Form::Section(start) = self.form { Some(start) } else { None }
    }

    pub fn end(&self) -> usize {
        self.entries.iter().map(|entry| entry.node.end()).chain(self.header()).max().unwrap_or(0)
    }
}

impl Entry {
    pub fn pairs(&self) -> Vec<Pair> {
        match &self.node {
            Node::Table(table @ Table { form: Form::Dotted, .. }) => table.pairs(),
            node => Vec::from_iter(node.span().map(|value| Pair { key_start: self.key_start, value })),
        }
    }
}
