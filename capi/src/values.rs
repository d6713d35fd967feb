//! Parameters and switches.

use cuewire::{Play, Scope};

use crate::border::{CuewireResult, Failure, Outcome, Text};
use crate::create::{CuewireEngine, command};
use crate::space::emitter_of;

/// Where a parameter or a switch is set. A play looks on itself, then on its emitter, then globally.
pub type CuewireScope = u32;
/// For everything; `on` is ignored.
pub const CUEWIRE_SCOPE_GLOBAL: CuewireScope = 0;
/// `on` is a CuewireEmitter.
pub const CUEWIRE_SCOPE_EMITTER: CuewireScope = 1;
/// `on` is a CuewirePlay.
pub const CUEWIRE_SCOPE_PLAY: CuewireScope = 2;

fn scope_of(scope: CuewireScope, on: u64) -> Outcome<Scope> {
    match scope {
        CUEWIRE_SCOPE_GLOBAL => Ok(Scope::Global),
        CUEWIRE_SCOPE_EMITTER => emitter_of(on).map(Scope::Emitter),
        CUEWIRE_SCOPE_PLAY => Ok(Scope::Play(Play::from_bits(on))),
        other => Err(Failure::no_constant("scope", other)),
    }
}

/// Sets a parameter, which moves there at the bank's rise or fall time.
///
/// Any thread; not real-time safe.
#[unsafe(no_mangle)]
pub extern "C" fn cuewire_set_parameter(
    engine: *const CuewireEngine,
    scope: CuewireScope,
    on: u64,
    name: Text,
    value: f32,
) -> CuewireResult {
    command(engine, |engine| Ok(engine.set_parameter(scope_of(scope, on)?, name.get("name")?, value)?))
}

/// Sets a parameter over this many seconds instead; 0 for a jump.
///
/// Any thread; not real-time safe.
#[unsafe(no_mangle)]
pub extern "C" fn cuewire_glide_parameter(
    engine: *const CuewireEngine,
    scope: CuewireScope,
    on: u64,
    name: Text,
    value: f32,
    seconds: f32,
) -> CuewireResult {
    command(engine, |engine| {
        Ok(engine.glide_parameter(scope_of(scope, on)?, name.get("name")?, value, seconds)?)
    })
}

/// Sets a switch.
///
/// Any thread; not real-time safe.
#[unsafe(no_mangle)]
pub extern "C" fn cuewire_set_switch(
    engine: *const CuewireEngine,
    scope: CuewireScope,
    on: u64,
    name: Text,
    value: Text,
) -> CuewireResult {
    command(engine, |engine| {
        Ok(engine.set_switch(scope_of(scope, on)?, name.get("name")?, value.get("value")?)?)
    })
}

/// Forgets a parameter or a switch in one scope, so that the next scope out gives its value.
///
/// Any thread; not real-time safe.
#[unsafe(no_mangle)]
pub extern "C" fn cuewire_unset(
    engine: *const CuewireEngine,
    scope: CuewireScope,
    on: u64,
    name: Text,
) -> CuewireResult {
    command(engine, |engine| Ok(engine.unset(scope_of(scope, on)?, name.get("name")?)?))
}
