//! A recipe as `docs/recipes.md` has it. Its banks and commands are read from the page, and its Rust is compared
//! with what the test compiled.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use cuewire::{Bank, Layout, Result, Scene, WavFormat, WavWriter};
use tempfile::TempDir;

pub const RATE: u32 = 48_000;

pub fn in_repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(path)
}

pub fn read(page: &str) -> String {
    fs::read_to_string(in_repository(page)).unwrap().replace('\r', "")
}

/// Runs statements that the recipe must show too.
macro_rules! shown {
    ($recipe:ident: $($code:tt)*) => {
        $recipe.tick_off(stringify!($($code)*));
        $($code)*
    };
}
pub(crate) use shown;

/// Dropping it fails the test if some of the page's Rust has not been run.
pub struct Recipe {
    folder: TempDir,
    section: String,
    code: String,
    not_run: String,
}

impl Recipe {
    /// The recipe under a heading, with these mono sounds.
    pub fn open(heading: &str, sounds: &[(&str, Vec<f32>)]) -> Result<Self> {
        let page = read("docs/recipes.md");
        let section = page.split("\n## ").find_map(|part| part.strip_prefix(&format!("{heading}\n")));
        Self::from_text(section.expect("the page has that heading").to_owned(), sounds)
    }

    /// Writes the banks and the sounds into a new folder. A bank is `bank.toml` unless its first line is a
    /// comment that names it.
    pub fn from_text(section: String, sounds: &[(&str, Vec<f32>)]) -> Result<Self> {
        let folder = TempDir::new().unwrap();
        for bank in blocks(&section, "toml") {
            let name = bank.strip_prefix("# ").and_then(|rest| rest.lines().next()).unwrap_or("bank.toml");
            fs::write(folder.path().join(name), bank).unwrap();
        }
        for (name, samples) in sounds {
            let path = folder.path().join(format!("{name}.wav"));
            let mut file = WavWriter::create(path, RATE, Layout::Mono, WavFormat::Float32)?;
            file.write(samples)?;
            file.finish()?;
        }
        let code: String = blocks(&section, "rust").map(squeezed).collect();
        Ok(Self { folder, section, not_run: code.clone(), code })
    }

    pub fn folder(&self) -> PathBuf {
        self.folder.path().to_owned()
    }

    pub fn bank(&self) -> Result<Bank> {
        let bank = Bank::open(self.folder().join("bank.toml"))?;
        assert_eq!(bank.warnings(), []);
        Ok(bank)
    }

    /// A mono scene with no cues.
    pub fn scene(&self, seconds: f64, peers: &str) -> Result<Scene> {
        let text = format!("bank = 'bank.toml'\nchannels = 1\nseconds = {seconds}\npeers = {peers}");
        Scene::from_toml("scene.toml", &text, self.bank()?)
    }

    pub fn run_commands(&self) {
        for line in blocks(&self.section, "sh").flat_map(str::lines) {
            let arguments = line.strip_prefix("cuewire ").unwrap().split(' ');
            let mut program = Command::new(env!("CARGO_BIN_EXE_cuewire"));
            let output = program.args(arguments).current_dir(self.folder()).output().unwrap();
            assert!(output.status.success(), "{line}: {}", String::from_utf8_lossy(&output.stderr));
        }
    }

    #[track_caller]
    pub fn tick_off(&mut self, code: &str) {
        assert!(self.code.contains(&squeezed(code)), "the page does not show: {code}");
        self.not_run = self.not_run.replacen(&squeezed(code), "", 1);
    }
}

impl Drop for Recipe {
    fn drop(&mut self) {
        if !std::thread::panicking() {
            assert_eq!(self.not_run, "", "this code on the page was not run");
        }
    }
}

fn blocks<'a>(section: &'a str, language: &'a str) -> impl Iterator<Item = &'a str> {
    let fenced = section.split("```").skip(1).step_by(2);
    fenced.filter_map(move |block| block.strip_prefix(language)?.strip_prefix('\n'))
}

/// Code without its comments and spaces.
fn squeezed(code: &str) -> String {
    code.lines().flat_map(|line| line.split("//").next()).flat_map(str::split_whitespace).collect()
}
