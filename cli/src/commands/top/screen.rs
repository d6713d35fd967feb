//! The terminal, taken over and given back.

use std::io::{self, Write};
use std::time::Duration;

use crossterm::event::{self, Event, KeyCode, KeyModifiers};
use crossterm::style::{PrintStyledContent, Stylize};
use crossterm::{cursor, execute, queue, terminal};

use super::text::{Style, StyledText};

pub struct Screen(());

impl Screen {
    pub fn enter() -> io::Result<Self> {
        terminal::enable_raw_mode()?;
        let screen = Self(());
        execute!(io::stdout(), terminal::EnterAlternateScreen, terminal::DisableLineWrap, cursor::Hide)?;
        Ok(screen)
    }

    /// `draw` is given the columns and rows. Every cell is overwritten, since clearing first would flicker.
    pub fn show(&self, draw: impl FnOnce((usize, usize)) -> Vec<StyledText>) -> io::Result<()> {
        let (columns, rows) = terminal::size()?;
        let lines =
            draw((columns.into(), rows.into())).into_iter().chain(std::iter::repeat(StyledText::default()));
        let mut picture = Vec::new();
        for (row, line) in (0..rows).zip(lines) {
            queue!(picture, cursor::MoveTo(0, row))?;
            for (style, text) in line.fitted(columns.into()).0 {
                let styled = match style {
                    Style::Plain => text.stylize(),
                    Style::Faint => text.dim(),
                    Style::Heading => text.dark_cyan().bold(),
                    Style::Good => text.dark_green(),
                    Style::Warning => text.dark_yellow(),
                    Style::Bad => text.red(),
                };
                queue!(picture, PrintStyledContent(styled))?;
            }
        }
        let mut out = io::stdout().lock();
        out.write_all(&picture).and_then(|()| out.flush())
    }

    /// Waits this long for a key.
    pub fn wants_to_quit(&self, wait: Duration) -> io::Result<bool> {
        let Some(Event::Key(key)) = event::poll(wait)?.then(event::read).transpose()? else {
            return Ok(false);
        };
        let is_interrupt = key.code == KeyCode::Char('c') && key.modifiers.contains(KeyModifiers::CONTROL);
        Ok(is_interrupt || matches!(key.code, KeyCode::Char('q') | KeyCode::Esc))
    }
}

impl Drop for Screen {
    fn drop(&mut self) {
        // If the terminal has gone, there is nothing to give back.
        let _ =
            execute!(io::stdout(), cursor::Show, terminal::EnableLineWrap, terminal::LeaveAlternateScreen);
        let _ = terminal::disable_raw_mode();
    }
}
