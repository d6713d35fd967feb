//! What a target needs under libFuzzer: its seeds on disk, a cap on memory, and a rule for panics.

pub mod studio;
pub mod targets;

use std::path::{Path, PathBuf};
use std::{env, fs, panic};

use peak_alloc::PeakAlloc;
use targets::Target;

/// With no sanitizer libFuzzer's `-malloc_limit_mb` sees nothing, and its `-rss_limit_mb` only what is touched.
const MOST_HEAP_BYTES: usize = 512 << 20;

#[global_allocator]
static HEAP: PeakAlloc = PeakAlloc;

/// The panics that the product turns into errors on purpose.
#[derive(Clone, Copy)]
pub enum Caught {
    /// None.
    Nowhere,
    /// Those of other crates' decoders.
    InDependencies,
    /// All; the target decides which errors its input may give.
    Anywhere,
}

/// Writes the target's seeds into its corpus, and lets the panics through that the product catches on purpose.
pub fn prepare(target: &Target, caught: Caught) {
    let here = Path::new(env!("CARGO_MANIFEST_DIR"));
    let corpora = env::var_os("CUEWIRE_CORPORA").map_or_else(|| here.join("corpus"), PathBuf::from);
    let corpus = corpora.join(target.name);
    fs::create_dir_all(&corpus).expect("cannot make the corpus folder");
    for (number, seed) in (target.seeds)().iter().enumerate() {
        fs::write(corpus.join(format!("seed-{number}")), seed).expect("cannot write a seed");
    }

    // libFuzzer's hook aborts. A panic that is let through and then not caught still ends the run.
    let abort = panic::take_hook();
    panic::set_hook(Box::new(move |panic| {
        let file = Path::new(panic.location().map_or("", |location| location.file()));
        let is_in_harness = file.is_relative() || file.starts_with(here);
        let is_in_product = here.parent().is_some_and(|root| file.starts_with(root));
        match caught {
            Caught::InDependencies if !is_in_harness && !is_in_product => eprintln!("let through: {panic}"),
            Caught::Anywhere if !is_in_harness => eprintln!("let through: {panic}"),
            _ => abort(panic),
        }
    }));
}

/// Tries one input.
pub fn run(target: &Target, input: &[u8]) {
    HEAP.reset_peak_usage();
    (target.run)(input);
    assert!(HEAP.peak_usage() <= MOST_HEAP_BYTES, "the input took {} MiB", HEAP.peak_usage() >> 20);
}
