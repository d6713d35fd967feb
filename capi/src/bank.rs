//! Banks.

use std::ffi::{c_char, c_void};
use std::sync::Mutex;

use cuewire::{Bank, BankBuilder, Problem};

use crate::border::{
    CuewireResult, Handles, Outcome, Text, User, array, call, call_if_any, lend, out, required,
};
use crate::create::{CuewireEngine, ENGINES, command};

/// Events, sounds and buses from one or more bank files, with their audio. It never changes.
pub struct CuewireBank;

/// Gathers what a bank is made from.
pub struct CuewireBankBuilder;

pub static BANKS: Handles<CuewireBank, Bank> = Handles::new();
static BUILDERS: Handles<CuewireBankBuilder, Mutex<BankBuilder>> = Handles::new();

/// Arguments are checked before this, since a builder's methods consume it.
pub fn change(builder: *const CuewireBankBuilder, step: impl FnOnce(BankBuilder) -> BankBuilder) -> Outcome {
    BUILDERS.with_mut(builder, |builder| {
        *builder = step(std::mem::replace(builder, Bank::builder()));
        Ok(())
    })
}

/// Loads a bank file, the files that it includes and their sounds, on all cores.
///
/// Any thread; not real-time safe.
#[unsafe(no_mangle)]
pub extern "C" fn cuewire_bank_open(path: Text, bank: Option<&mut *mut CuewireBank>) -> CuewireResult {
    call(|| {
        let bank = out(bank, "bank")?;
        *bank = BANKS.insert(Bank::open(path.get("path")?)?)?;
        Ok(())
    })
}

/// Engines that use the bank keep it for as long as they need it.
///
/// Any thread; not real-time safe.
#[unsafe(no_mangle)]
pub extern "C" fn cuewire_bank_destroy(bank: *mut CuewireBank) -> CuewireResult {
    call(|| BANKS.remove(bank).map(drop))
}

/// The bank's warnings, each with its file and line; empty if it has none.
///
/// Any thread; not real-time safe.
#[unsafe(no_mangle)]
pub extern "C" fn cuewire_bank_warnings(
    bank: *const CuewireBank,
    text: Option<&mut *const c_char>,
) -> CuewireResult {
    call(|| {
        let all =
            BANKS.with(bank, |bank| Ok(Vec::from_iter(bank.warnings().iter().map(Problem::to_string))))?;
        [*required(text, "text")?] = lend([&all.join("\n")]);
        Ok(())
    })
}

/// The name of one of the bank's events, counted from 0. Past the last it gives nothing.
///
/// Any thread; not real-time safe.
#[unsafe(no_mangle)]
pub extern "C" fn cuewire_bank_event(
    bank: *const CuewireBank,
    index: usize,
    name: Option<&mut *const c_char>,
) -> CuewireResult {
    call_if_any(|| {
        let name = required(name, "name")?;
        BANKS.with(bank, |bank| Ok(bank.events().nth(index).map(|event| [*name] = lend([event]))))
    })
}

/// The name of one of the bank's languages, counted from 0, which is the default. Past the last it gives nothing.
///
/// Any thread; not real-time safe.
#[unsafe(no_mangle)]
pub extern "C" fn cuewire_bank_language(
    bank: *const CuewireBank,
    index: usize,
    name: Option<&mut *const c_char>,
) -> CuewireResult {
    call_if_any(|| {
        let name = required(name, "name")?;
        BANKS.with(bank, |bank| Ok(bank.languages().nth(index).map(|language| [*name] = lend([language]))))
    })
}

/// A hash of the bank's definitions, which peers compare on joining.
///
/// Any thread; real-time safe.
#[unsafe(no_mangle)]
pub extern "C" fn cuewire_bank_fingerprint(
    bank: *const CuewireBank,
    fingerprint: Option<&mut u64>,
) -> CuewireResult {
    call(|| {
        *required(fingerprint, "fingerprint")? = BANKS.with(bank, |bank| Ok(bank.fingerprint()))?;
        Ok(())
    })
}

/// Starts a bank with everything that is in `base`, or with nothing if that is null.
///
/// Any thread; not real-time safe.
#[unsafe(no_mangle)]
pub extern "C" fn cuewire_bank_builder_create(
    base: *const CuewireBank,
    builder: Option<&mut *mut CuewireBankBuilder>,
) -> CuewireResult {
    call(|| {
        let builder = out(builder, "builder")?;
        let made =
            if base.is_null() { Bank::builder() } else { BANKS.with(base, |bank| Ok(bank.to_builder()))? };
        *builder = BUILDERS.insert(Mutex::new(made))?;
        Ok(())
    })
}

/// Adds a bank file.
///
/// One thread at a time; not real-time safe.
#[unsafe(no_mangle)]
pub extern "C" fn cuewire_bank_builder_file(builder: *mut CuewireBankBuilder, path: Text) -> CuewireResult {
    call(|| path.get("path").and_then(|path| change(builder, |builder| builder.file(path))))
}

/// Adds or replaces a bank file by its text. `path` names it in messages, and paths in it are relative to that.
///
/// One thread at a time; not real-time safe.
#[unsafe(no_mangle)]
pub extern "C" fn cuewire_bank_builder_text(
    builder: *mut CuewireBankBuilder,
    path: Text,
    text: Text,
) -> CuewireResult {
    call(|| {
        let (path, text) = (path.get("path")?, text.get("text")?);
        change(builder, |builder| builder.text(path, text))
    })
}

/// Adds or replaces a pack by its bytes, which are copied. `path` names it in messages.
///
/// One thread at a time; not real-time safe.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuewire_bank_builder_bytes(
    builder: *mut CuewireBankBuilder,
    path: Text,
    bytes: *const u8,
    count: usize,
) -> CuewireResult {
    call(|| {
        // SAFETY: the header's rule on pointers.
        let (path, bytes) = (path.get("path")?, unsafe { array(bytes, count, "bytes") }?);
        change(builder, |builder| builder.bytes(path, bytes))
    })
}

/// Removes a bank file, named as it was added.
///
/// One thread at a time; not real-time safe.
#[unsafe(no_mangle)]
pub extern "C" fn cuewire_bank_builder_without_file(
    builder: *mut CuewireBankBuilder,
    path: Text,
) -> CuewireResult {
    call(|| path.get("path").and_then(|path| change(builder, |builder| builder.without_file(path))))
}

/// Adds or replaces a clip that banks play by `name`, as they would a file. Its interleaved samples are copied.
///
/// One thread at a time; not real-time safe.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuewire_bank_builder_clip(
    builder: *mut CuewireBankBuilder,
    name: Text,
    rate_hz: u32,
    channels: u32,
    samples: *const f32,
    frames: usize,
) -> CuewireResult {
    call(|| {
        // SAFETY: the header's rule on pointers.
        let samples = unsafe { array(samples, frames.saturating_mul(channels as usize), "samples") }?;
        let name = name.get("name")?;
        change(builder, |builder| builder.clip(name, rate_hz, channels as usize, samples))
    })
}

/// Opens no sound file, so none need exist: for a dedicated server.
///
/// One thread at a time; not real-time safe.
#[unsafe(no_mangle)]
pub extern "C" fn cuewire_bank_builder_without_audio(builder: *mut CuewireBankBuilder) -> CuewireResult {
    call(|| change(builder, BankBuilder::without_audio))
}

/// Loads the sound files of this one of the bank's `languages`, in place of the first.
///
/// One thread at a time; not real-time safe.
#[unsafe(no_mangle)]
pub extern "C" fn cuewire_bank_builder_language(
    builder: *mut CuewireBankBuilder,
    language: Text,
) -> CuewireResult {
    call(|| {
        let language = language.get("language")?;
        change(builder, |builder| builder.language(language))
    })
}

/// Reads the files of the base bank again, if they have changed.
///
/// One thread at a time; not real-time safe.
#[unsafe(no_mangle)]
pub extern "C" fn cuewire_bank_builder_reload(builder: *mut CuewireBankBuilder) -> CuewireResult {
    call(|| change(builder, BankBuilder::reload))
}

/// Calls `report` as sound files are loaded, from inside `cuewire_bank_builder_build`.
///
/// One thread at a time; not real-time safe.
#[unsafe(no_mangle)]
pub extern "C" fn cuewire_bank_builder_progress(
    builder: *mut CuewireBankBuilder,
    report: Option<extern "C" fn(user: *mut c_void, done: usize, total: usize)>,
    user: *mut c_void,
) -> CuewireResult {
    call(|| {
        let (report, user) = (required(report, "report")?, User::new(user, None));
        change(builder, |builder| builder.progress(move |done, total| report(user.pointer(), done, total)))
    })
}

/// Checks everything and decodes the sounds. It destroys the builder, whether or not it succeeds.
///
/// Any thread; not real-time safe.
#[unsafe(no_mangle)]
pub extern "C" fn cuewire_bank_builder_build(
    builder: *mut CuewireBankBuilder,
    bank: Option<&mut *mut CuewireBank>,
) -> CuewireResult {
    call(|| {
        let (builder, bank) = (BUILDERS.remove(builder), out(bank, "bank"));
        let (builder, bank) = (builder?.into_inner().unwrap_or_else(|poisoned| poisoned.into_inner()), bank?);
        *bank = BANKS.insert(builder.build()?)?;
        Ok(())
    })
}

/// Gives up a builder without building.
///
/// Any thread; not real-time safe.
#[unsafe(no_mangle)]
pub extern "C" fn cuewire_bank_builder_destroy(builder: *mut CuewireBankBuilder) -> CuewireResult {
    call(|| BUILDERS.remove(builder).map(drop))
}

/// A new handle to the bank that the engine's posts use now.
///
/// Any thread; not real-time safe.
#[unsafe(no_mangle)]
pub extern "C" fn cuewire_bank(
    engine: *const CuewireEngine,
    bank: Option<&mut *mut CuewireBank>,
) -> CuewireResult {
    call(|| {
        let bank = out(bank, "bank")?;
        *bank = ENGINES.with(engine, |engine| BANKS.insert(engine.bank()))?;
        Ok(())
    })
}

/// Replaces the engine's bank. Running plays take its settings if it was made from the old one and has their sounds, and
/// otherwise finish on the old one. It waits for a load that is in progress.
///
/// Any thread; not real-time safe.
#[unsafe(no_mangle)]
pub extern "C" fn cuewire_set_bank(engine: *const CuewireEngine, bank: *const CuewireBank) -> CuewireResult {
    command(engine, |engine| BANKS.with(bank, |bank| Ok(engine.set_bank(bank.clone())?)))
}

/// Adds a bank file in the background. A BANK_CHANGED or BANK_FAILED notice follows. In an offline engine it is
/// done when the call returns.
///
/// Any thread; not real-time safe.
#[unsafe(no_mangle)]
pub extern "C" fn cuewire_load_bank(engine: *const CuewireEngine, path: Text) -> CuewireResult {
    command(engine, |engine| Ok(engine.load_bank(path.get("path")?)?))
}

/// Removes a bank file, named as it was loaded, in the same manner. Its running plays go on.
///
/// Any thread; not real-time safe.
#[unsafe(no_mangle)]
pub extern "C" fn cuewire_unload_bank(engine: *const CuewireEngine, path: Text) -> CuewireResult {
    command(engine, |engine| Ok(engine.unload_bank(path.get("path")?)?))
}

/// Reads again whichever bank and sound files have changed, in the same manner.
///
/// Any thread; not real-time safe.
#[unsafe(no_mangle)]
pub extern "C" fn cuewire_reload_banks(engine: *const CuewireEngine) -> CuewireResult {
    command(engine, |engine| Ok(engine.reload_banks()?))
}

/// Loads the sound files of one of the bank's `languages` for later posts, in the same manner.
///
/// Any thread; not real-time safe.
#[unsafe(no_mangle)]
pub extern "C" fn cuewire_set_language(engine: *const CuewireEngine, language: Text) -> CuewireResult {
    command(engine, |engine| Ok(engine.set_language(language.get("language")?)?))
}
