//! Lines of coloured text. Names come from banks and peers, so all text is made printable as it is added.

use std::fmt::Display;

use cuewire::internal::assets::Printable;
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

#[derive(Clone, Copy, PartialEq)]
pub enum Style {
    Plain,
    Faint,
    Heading,
    Good,
    Warning,
    Bad,
}

#[derive(Clone, Default)]
pub struct StyledText(pub Vec<(Style, String)>);

/// The start of `text` that fits in `width` columns, with an ellipsis if that is not all of it.
fn shortened(text: &str, width: usize) -> String {
    if text.width() <= width {
        return text.into();
    }
    let mut used = 1;
    let fits = |letter: &char| {
        used += letter.width().unwrap_or(0);
        used <= width
    };
    text.chars().take_while(fits).chain((width > 0).then_some('…')).collect()
}

impl StyledText {
    pub fn of(style: Style, text: impl Display) -> Self {
        Self::default().add(style, text)
    }

    pub fn add(mut self, style: Style, text: impl Display) -> Self {
        self.0.push((style, Printable(&text.to_string()).to_string()));
        self
    }

    /// A column of exactly `width`, and a space.
    pub fn cell(self, style: Style, text: impl Display, width: usize) -> Self {
        self.beside(Self::of(style, text).fitted(width)).add(Style::Plain, " ")
    }

    /// A faint label and its value.
    pub fn field(self, label: &str, style: Style, value: impl Display) -> Self {
        self.add(Style::Faint, format_args!("{label} ")).add(style, value).add(Style::Plain, "   ")
    }

    pub fn beside(mut self, other: Self) -> Self {
        self.0.extend(other.0);
        self
    }

    /// Cut or padded to exactly `width` columns.
    pub fn fitted(mut self, mut width: usize) -> Self {
        for (_, text) in &mut self.0 {
            *text = shortened(text, width);
            width = width.saturating_sub(text.width());
        }
        self.add(Style::Plain, " ".repeat(width))
    }

    pub fn plain(&self) -> String {
        self.0.iter().map(|(_, text)| text.as_str()).collect::<String>().trim_end().into()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cell_keeps_its_width_with_wide_letters_and_escapes() {
        let row = |name| StyledText::default().cell(Style::Plain, name, 8).add(Style::Plain, "|").plain();
        assert_eq!(row("door"), "door     |");
        assert_eq!(row("足音足音足音"), "足音足…  |");
        assert_eq!(row("\u{1b}[2J\n"), "\\u{1b}[… |");
    }
}
