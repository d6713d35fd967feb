//! Commands as recordings hold them.
//!
//! Recordings are kept for ever, so this encoding is spelt out and does not follow the types. When a type changes,
//! its table stops compiling: give a new variant a new tag, and a new field a tag among its struct's `options`. Never
//! reuse a tag, reorder fields or change a label. A recording that holds either is in format 2.

mod sanity;
mod table;

pub use crate::encoding::{Field, Listing};

#[cfg(test)]
mod tests {
    use super::Field;
    use crate::command::{Admission, Command, Post, Timed, When};
    use crate::history::{Change, Changed};
    use crate::mix::MixChange;
    use crate::{Handle, Id};

    /// Its bytes, which read back as it was, and whether format 1 holds it.
    fn recorded(command: Command) -> (Vec<u8>, bool) {
        let (timed, mut bytes) = (Timed { when: When::Now, command }, Vec::new());
        timed.write(&mut bytes);
        assert_eq!(Timed::read(&mut &bytes[..]), Some(timed.clone()));
        (bytes, timed.is_format_1())
    }

    #[test]
    fn an_option_comes_before_the_fields_of_format_1_and_needs_format_2() {
        let post = Post::new(Handle(64), Id(7), 9);
        let (plain, is_format_1) = recorded(Command::Post(post.clone()));
        // The moment, the tag, and a handle whose first byte is the option mark's.
        assert_eq!((&plain[..4], is_format_1), (&[0, 0, 0x80, 1][..], true));
        let with_option = [&[0, 0, 0x80, 0, 0, 1], &plain[2..]].concat();
        assert_eq!(
            recorded(Command::Post(Post { admission: Admission::Session, ..post })),
            (with_option, false)
        );
        assert_eq!(Timed::read(&mut &[&[0, 0, 0x80, 0, 200, 1], &plain[2..]].concat()[..]), None);
    }

    #[test]
    fn a_later_variant_needs_format_2_at_any_depth() {
        let stop = Change { age: 1.0, what: Changed::Stop { fade: 0.5, equal_power: false } };
        assert!(!recorded(Command::History(Handle(1), stop)).1);
        let transition = MixChange::Transition { group: Id(1), from: None, to: None, elapsed: 0.0 };
        assert!(!recorded(Command::Mix(transition)).1);
        assert!(recorded(Command::Mix(MixChange::ClearTails(Id(1)))).1);
    }
}
