//! `cuewire ids`.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use cuewire::Bank;
use serde_json::json;

use crate::console::Console;
use crate::failure::Outcome;

/// What a C# class has already.
const TAKEN: [&str; 7] =
    ["Equals", "Finalize", "GetHashCode", "GetType", "MemberwiseClone", "ReferenceEquals", "ToString"];

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Language {
    Rust,
    C,
    Csharp,
    Typescript,
}

/// Print constants for a bank's names, so that a misspelt one does not compile
#[derive(clap::Args)]
pub struct Args {
    /// The bank file, and any others that are loaded with it
    #[arg(required = true)]
    bank: Vec<PathBuf>,
    /// The programming language
    #[arg(long)]
    lang: Language,
}

/// Each name, after the words of its constant.
type Names<'a> = Vec<(String, &'a str)>;

pub fn run(args: Args, console: &Console) -> Outcome {
    let bank =
        args.bank.iter().fold(Bank::builder(), |builder, file| builder.file(file)).without_audio().build()?;
    let mut code = String::from("// Written by `cuewire ids`. Do not edit.\n");
    for (kind, mut names) in kinds(&bank) {
        names.sort();
        code += &args.lang.block(kind, &args.lang.constants(kind, &names));
    }
    console.report(&json!({ "code": code }), code.trim_end())
}

fn kinds(bank: &Bank) -> [(&str, Names<'_>); 8] {
    fn plain<'a>(names: impl Iterator<Item = &'a str>) -> Names<'a> {
        names.map(|name| (name.to_owned(), name)).collect()
    }
    let compiled = bank.compiled();
    let (switches, states) = (compiled.switches.iter(), compiled.states.iter());
    let switch_values = switches
        .clone()
        .flat_map(|group| group.values.iter().map(|(_, it)| (format!("{} {it}", group.name), &**it)));
    let state_values = states
        .clone()
        .flat_map(|group| group.states.iter().map(|it| (format!("{} {}", group.name, it.name), &*it.name)));
    [
        ("events", plain(bank.events())),
        ("buses", plain(compiled.buses.iter().map(|bus| &*bus.name))),
        ("parameters", plain(compiled.parameters.iter().map(|parameter| &*parameter.name))),
        ("switches", plain(switches.map(|group| &*group.name))),
        ("switch_values", switch_values.collect()),
        ("states", plain(states.map(|group| &*group.name))),
        ("state_values", state_values.collect()),
        ("languages", plain(bank.languages())),
    ]
}

impl Language {
    /// In ASCII, and starting with a capital, so it is no keyword.
    fn identifier(self, text: &str) -> String {
        let spelt = |letter: char| {
            if letter.is_ascii() { letter.to_string() } else { format!("u{:x}", letter as u32) }
        };
        let ascii: String = text.chars().map(spelt).collect();
        let words =
            ascii.split(|letter: char| !letter.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
        let joined = match self {
            Self::Rust | Self::C => Vec::from_iter(words.map(str::to_ascii_uppercase)).join("_"),
            Self::Csharp | Self::Typescript => {
                words.map(|word| word[..1].to_ascii_uppercase() + &word[1..]).collect()
            }
        };
        if joined.starts_with(|first: char| first.is_ascii_alphabetic()) {
            joined
        } else {
            format!("N{joined}")
        }
    }

    /// Names that come to one identifier each get their id after it, so that a new one takes over no old constant.
    fn constants(self, kind: &str, names: &Names<'_>) -> Vec<(String, String)> {
        let mut uses = BTreeMap::<_, usize>::new();
        let reserved = TAKEN
            .into_iter()
            .map(String::from)
            .chain([self.identifier(kind)])
            .filter(|_| self == Self::Csharp);
        reserved
            .chain(names.iter().map(|name| self.identifier(&name.0)))
            .for_each(|it| *uses.entry(it).or_default() += 1);
        let mut given: BTreeSet<_> = uses.keys().cloned().collect();
        let constant = |(words, name): &(String, &str)| {
            let mut identifier = self.identifier(words);
            if uses[&identifier] > 1 {
                identifier += &format!("_{:08X}", cuewire::internal::Id::of(words).0);
                while !given.insert(identifier.clone()) {
                    identifier.push('X');
                }
            }
            (identifier, self.literal(name))
        };
        names.iter().map(constant).collect()
    }

    /// What goes between the quotes. A question mark could begin a trigraph in C.
    fn literal(self, name: &str) -> String {
        let escaped = |letter: char| match self {
            _ if matches!(letter, ' '..='~') && !matches!(letter, '"' | '\\' | '?') => letter.to_string(),
            Self::Rust => letter.escape_unicode().to_string(),
            Self::C => letter.to_string().bytes().map(|byte| format!("\\{byte:03o}")).collect(),
            _ => letter.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("\\u{unit:04x}")).collect(),
        };
        name.chars().map(escaped).collect()
    }

    fn block(self, kind: &str, constants: &[(String, String)]) -> String {
        let title = self.identifier(kind);
        let line = |(name, text): &(String, String)| match self {
            Self::Rust => format!("    pub const {name}: &str = \"{text}\";\n"),
            Self::C => format!("#define BANK_{title}_{name} \"{text}\"\n"),
            Self::Csharp => format!("    public const string {name} = \"{text}\";\n"),
            Self::Typescript => format!("    {name}: \"{text}\",\n"),
        };
        let lines: String = constants.iter().map(line).collect();
        match self {
            _ if lines.is_empty() => lines,
            Self::Rust => format!("\n#[allow(dead_code, missing_docs)]\npub mod {kind} {{\n{lines}}}\n"),
            Self::C => format!("\n{lines}"),
            Self::Csharp => format!("\npublic static class {title}\n{{\n{lines}}}\n"),
            Self::Typescript => format!("\nexport const {title} = {{\n{lines}}} as const;\n"),
        }
    }
}
