//! OSC 1.0's address patterns.
//!
//! `rosc`'s matcher never backtracks, lets a class take a run of characters, and has `*` take at least one.

/// The time that a match takes is in proportion to it.
const MAX_PATTERN_BYTES: usize = 128;

pub(super) fn is_pattern(address: &str) -> bool {
    address.contains(['?', '*', '[', '{'])
}

pub(super) struct Pattern<'a>(Vec<Part<'a>>);

enum Part<'a> {
    /// `*`
    Run,
    /// What is between `[` and `]`, after any `!`, and whether to take that or the rest. `?` is the rest of nothing.
    Class(&'a [u8], bool),
    /// What is between `{` and `}`.
    Choice(&'a str),
    Literal(u8),
}

impl<'a> Pattern<'a> {
    pub fn parse(text: &'a str) -> Result<Self, String> {
        if text.len() > MAX_PATTERN_BYTES || !text.is_ascii() {
            return Err(format!("an address pattern is at most {MAX_PATTERN_BYTES} characters of ASCII"));
        }
        let (mut parts, mut rest) = (Vec::new(), text);
        while let Some(first) = rest.bytes().next() {
            rest = &rest[1..];
            let mut until = |end: char| {
                let (inside, after) = rest.split_once(end).filter(|(inside, _)| !inside.contains('/'))?;
                rest = after;
                Some(inside)
            };
            let unclosed = || format!("a `{}` in the address pattern is not closed", char::from(first));
            parts.push(match first {
                b'*' => Part::Run,
                b'?' => Part::Class(&[], false),
                b'{' => Part::Choice(until('}').ok_or_else(unclosed)?),
                b'[' => match until(']').ok_or_else(unclosed)?.as_bytes() {
                    [b'!', class @ ..] => Part::Class(class, false),
                    class => Part::Class(class, true),
                },
                _ => Part::Literal(first),
            });
        }
        Ok(Self(parts))
    }

    pub fn matches(&self, address: &str) -> bool {
        let address = address.as_bytes();
        // Every length of the address that the parts so far can match, in rising order.
        let mut ends = vec![0];
        for part in &self.0 {
            let mut reached = vec![false; address.len() + 1];
            for &start in &ends {
                part.lengths(&address[start..], |length| reached[start + length] = true);
            }
            ends = (0..reached.len()).filter(|&end| reached[end]).collect();
            if ends.is_empty() {
                return false;
            }
        }
        ends.last() == Some(&address.len())
    }
}

impl Part<'_> {
    /// Gives the length of each start of `rest` that it matches. Only a literal matches a slash.
    fn lengths(&self, rest: &[u8], mut found: impl FnMut(usize)) {
        match (self, rest.first()) {
            (Self::Run, _) => (0..=rest.iter().take_while(|&&byte| byte != b'/').count()).for_each(found),
            (Self::Choice(words), _) => words
                .split(',')
                .filter(|word| rest.starts_with(word.as_bytes()))
                .map(str::len)
                .for_each(found),
            (&Self::Class(class, wanted), Some(&next)) if next != b'/' && holds(class, next) == wanted => {
                found(1)
            }
            (Self::Literal(byte), Some(next)) if byte == next => found(1),
            _ => {}
        }
    }
}

fn holds(class: &[u8], byte: u8) -> bool {
    match *class {
        [] => false,
        [low, b'-', high, ref rest @ ..] => (low..=high).contains(&byte) || holds(rest, byte),
        [one, ref rest @ ..] => one == byte || holds(rest, byte),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_rule_of_the_standard_holds() {
        for (pattern, matched, unmatched) in [
            ("/p?st", &["/post", "/pest"][..], &["/pst", "/poost", "/p/st"][..]),
            ("/stop*", &["/stop", "/stop_all"], &["/sto", "/stop/all"]),
            ("/*", &["/post"], &["/net/post"]),
            ("/*/p*t", &["/net/post", "/net/pt"], &["/post"]),
            ("/*e*_e*", &["/resume_event", "/pause_emitter"], &["/stop_event"]),
            ("/[a-cx]1", &["/a1", "/b1", "/x1"], &["/d1", "/-1", "/ab1"]),
            ("/[!a-c]", &["/d", "/!"], &["/b", "/", "//"]),
            ("/[a!-]", &["/a", "/!", "/-"], &["/b"]),
            ("/{stop,stop_all,}x", &["/stopx", "/stop_allx", "/x"], &["/stop_x", "/stop,x"]),
        ] {
            let parsed = Pattern::parse(pattern).unwrap();
            matched.iter().for_each(|address| assert!(parsed.matches(address), "{pattern} {address}"));
            unmatched.iter().for_each(|address| assert!(!parsed.matches(address), "{pattern} {address}"));
        }
    }

    /// With backtracking it would try every way to share 60 letters among 25 runs.
    #[test]
    fn the_worst_pattern_is_no_trouble() {
        let pattern = format!("/{}b", "*{,a}".repeat(25));
        assert!(!Pattern::parse(&pattern).unwrap().matches(&format!("/{}", "a".repeat(60))));
    }

    #[test]
    fn a_faulty_pattern_is_refused_by_its_cause() {
        let long = format!("/{}", "?".repeat(128));
        for (pattern, cause) in [("/[ab", "`[`"), ("/{a,b/c}", "`{`"), ("/é*", "ASCII"), (&long, "128")] {
            assert!(Pattern::parse(pattern).err().unwrap().contains(cause), "{pattern}");
        }
    }
}
