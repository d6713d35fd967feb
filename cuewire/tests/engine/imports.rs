//! Inside a crate, imports between folders point one way. Cargo sees to that between crates.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

/// A path from the crate's root.
type Names = Vec<String>;

/// Words, `::` and single marks, without comments or unit tests. A module written in place counts as its file.
fn tokens(source: &str) -> Vec<&str> {
    let (mut tokens, mut is_in_module) = (vec![""], false);
    for line in source.lines().take_while(|&line| line != "mod tests {") {
        let mut rest = line.split("//").next().unwrap().trim();
        if !line.starts_with(' ') && !rest.is_empty() {
            is_in_module = rest.ends_with('{') && rest.split(' ').any(|word| word == "mod");
        }
        while let Some(first) = rest.chars().next() {
            let word = rest.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(rest.len());
            let (token, after) =
                rest.split_at(if rest.starts_with("::") { 2 } else { word.max(first.len_utf8()) });
            tokens.push(if is_in_module && token == "super" { "self" } else { token });
            rest = after.trim_start();
        }
    }
    tokens
}

/// Takes `a::{b, c::d}` from the front of `tokens`, and adds each of its paths, as seen from `path`.
fn read_paths(tokens: &mut &[&str], mut path: Names, found: &mut Vec<Names>) {
    while let Some(&token) = tokens.split_off_first() {
        match token {
            "crate" => path.clear(),
            "super" => _ = path.pop(),
            "self" => {}
            "{" => {
                while tokens[0] != "}" {
                    read_paths(tokens, path.clone(), found);
                    *tokens = &tokens[tokens.iter().position(|token| [",", "}"].contains(token)).unwrap()..];
                    *tokens = tokens.strip_prefix(&[","]).unwrap_or(tokens);
                }
                return *tokens = &tokens[1..];
            }
            name => path.push(name.into()),
        }
        let Some(rest) = tokens.strip_prefix(&["::"]) else { break };
        *tokens = rest;
    }
    found.push(path);
}

/// Each module of a crate, with the paths that it names.
struct Modules(BTreeMap<Names, Vec<Names>>);

impl Modules {
    fn new(sources: &[(Names, String)]) -> Self {
        let paths_in = |(module, source): &(Names, String)| {
            let (tokens, mut found) = (tokens(source), Vec::new());
            let mut rest = &tokens[..];
            while let [before, first, second, ..] = *rest {
                rest = &rest[1..];
                if second == "::" && (before == "use" || ["crate", "super"].contains(&first)) {
                    read_paths(&mut rest, module.clone(), &mut found);
                }
            }
            (module.clone(), found)
        };
        Self(sources.iter().map(paths_in).collect())
    }

    /// The last module on a path.
    fn module_of<'a>(&self, path: &'a [String]) -> &'a [String] {
        &path[..(0..=path.len()).rfind(|&depth| self.0.contains_key(&path[..depth])).unwrap()]
    }

    /// The module that a path leads to, through any re-exports from further down.
    fn home<'a>(&'a self, path: &'a [String]) -> &'a [String] {
        let module = self.module_of(path);
        let is_its_export = |import: &&Names| {
            import.last() == path.get(module.len()) && self.module_of(import).len() > module.len()
        };
        self.0[module].iter().find(is_its_export).map_or(module, |import| self.home(import))
    }

    fn is_folder(&self, module: &Names) -> bool {
        self.0.keys().any(|other| other.len() > module.len() && other.starts_with(module))
    }

    /// The imports that lie on a circle of siblings. At a crate's top, one folder in the circle is too many. Further
    /// down, a folder may work with the files beside it, but not both ways with another folder.
    fn circles(&self) -> Vec<String> {
        let mut imports = BTreeMap::new();
        for (from, paths) in &self.0 {
            for to in paths.iter().map(|path| self.home(path)) {
                if let Some(fork) = from.iter().zip(to).position(|(a, b)| a != b) {
                    let import = format!("{} imports {}", from.join("/"), to.join("/"));
                    imports.insert((from[..=fork].to_vec(), to[..=fork].to_vec()), import);
                }
            }
        }
        let reached_from = |start| {
            let (mut reached, mut open) = (BTreeSet::new(), vec![start]);
            while let Some(module) = open.pop() {
                let next = imports.keys().filter(|(from, _)| from == module).map(|(_, to)| to);
                open.extend(next.filter(|&to| reached.insert(to)));
            }
            reached
        };
        let reach: BTreeMap<_, _> = self.0.keys().map(|module| (module, reached_from(module))).collect();
        let is_on_circle = |(from, to): &(Names, Names)| {
            let circle =
                reach[to].iter().filter(|&module| reach[module].contains(from) && self.is_folder(module));
            circle.count() > usize::from(from.len() > 1)
        };
        imports.iter().filter(|(ends, _)| is_on_circle(ends)).map(|(_, import)| import.clone()).collect()
    }
}

fn read_sources(folder: &Path, module: &[String], sources: &mut Vec<(Names, String)>) {
    for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        let name = path.file_stem().unwrap().to_str().unwrap();
        let inner = [module, &[name.into()]].concat();
        if path.is_dir() {
            read_sources(&path, &inner, sources);
        } else if path.extension().is_some_and(|extension| extension == "rs") && name != "tests" {
            let module = if ["mod", "lib", "main"].contains(&name) { module.to_vec() } else { inner };
            sources.push((module, fs::read_to_string(&path).unwrap()));
        }
    }
}

#[test]
fn no_crate_has_a_circle_between_its_folders() {
    let workspace = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("..")).unwrap();
    let (mut crates, mut circles) = (0, Vec::new());
    for entry in workspace.map(Result::unwrap).filter(|entry| entry.path().join("src").is_dir()) {
        let mut sources = Vec::new();
        read_sources(&entry.path().join("src"), &[], &mut sources);
        let name = entry.file_name();
        circles.extend(
            Modules::new(&sources).circles().iter().map(|import| format!("{}: {import}", name.display())),
        );
        crates += 1;
    }
    assert!(crates > 10, "only {crates} crates were found");
    assert!(circles.is_empty(), "these imports lie on circles:\n{}", circles.join("\n"));
}

#[test]
fn a_circle_is_found_through_a_group_a_re_export_and_a_path_in_code() {
    let circles = |in_c: &str| {
        let sources = [
            ("", "mod a; pub use b::{self as bee, B};"),
            ("a", ""),
            ("a/x", "mod y; use crate::{Error, B};"),
            ("b", "pub struct B(super::c::C);"),
            ("c", in_c),
        ];
        let names = |module: &str| module.split_terminator('/').map(String::from).collect();
        Modules::new(&sources.map(|(module, source)| (names(module), source.into()))).circles()
    };
    assert_eq!(circles("use crate::a::x::X;"), ["a/x imports b", "b imports c", "c imports a/x"]);
    assert_eq!(circles("// use crate::a::x::X;"), [""; 0]);
}
