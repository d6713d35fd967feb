//! The server's say in who joins and what they post.

use std::ffi::{CString, c_char, c_void};
use std::ptr;
use std::sync::Arc;

use cuewire::{Applicant, ClientPost, Emitter, HostOptions};

use crate::border::{CuewireResult, Outcome, Text, User, call, call_if_any, required};
use crate::post::CuewireKey;
use crate::space::{CuewireEmitter, CuewireVector};

/// A machine that asks to join. It lasts until the hook returns.
#[repr(C)]
pub struct CuewireApplicant {
    /// Cuewire's own.
    pub internal: *mut c_void,
    /// The id that it will have.
    pub peer: u32,
    /// What it calls itself. Nothing but the hook checks that.
    pub name: *const c_char,
    /// The game's own proof of who it is.
    pub ticket: *const u8,
    /// Its length.
    pub ticket_size: usize,
}

/// A client's post that the built-in checks let through. It lasts until the hook returns.
#[repr(C)]
pub struct CuewireClientPost {
    /// Cuewire's own.
    pub internal: *const c_void,
    /// Who made it.
    pub peer: u32,
    /// Whether it is a networked loop.
    pub is_loop: bool,
    /// Its event.
    pub event: *const c_char,
    /// Where it is, in metres with +y up and -z ahead, or null.
    pub position: *const CuewireVector,
    /// The entity that it follows, or 0.
    pub entity: CuewireEmitter,
    /// The game's identity for it, or null.
    pub key: *const CuewireKey,
    /// What it adds to its event's level.
    pub volume_db: f32,
    /// What it adds to its event's pitch.
    pub pitch_cents: f32,
}

/// Returns null to admit a peer, or else the reason that it is told, which is copied at once.
pub type CuewireAdmission =
    Option<extern "C" fn(user: *mut c_void, applicant: *const CuewireApplicant) -> Text>;
/// Returns null to accept a post, or else the reason that its poster is told, which is copied at once.
pub type CuewireValidator = Option<extern "C" fn(user: *mut c_void, post: *const CuewireClientPost) -> Text>;

fn verdict(refusal: Text) -> Result<(), String> {
    refusal.optional("").unwrap_or(Some("refused")).map_or(Ok(()), |reason| Err(reason.to_owned()))
}

/// A name with a zero in it would reach the hook as another name, so it is refused.
fn c_name(name: &str) -> Result<CString, String> {
    CString::new(name).map_err(|_| "a name cannot hold a zero byte".to_owned())
}

pub fn install(
    mut options: HostOptions,
    user: User,
    admission: CuewireAdmission,
    validator: CuewireValidator,
) -> HostOptions {
    let user = Arc::new(user);
    if let Some(hook) = admission {
        let user = Arc::clone(&user);
        options = options.admission(move |applicant| {
            let (peer, name, ticket) =
                (applicant.peer().0, c_name(applicant.name())?, applicant.ticket().to_vec());
            let internal = ptr::from_mut(applicant).cast();
            let shown = CuewireApplicant {
                internal,
                peer,
                name: name.as_ptr(),
                ticket: ticket.as_ptr(),
                ticket_size: ticket.len(),
            };
            verdict(hook(user.pointer(), &raw const shown))
        });
    }
    let Some(hook) = validator else { return options };
    options.validator(move |post| {
        let event = c_name(post.event())?;
        let position = post.position().map(|[x, y, z]| CuewireVector { x, y, z });
        let key =
            post.key().map(|key| CuewireKey { tick: key.tick, emitter: key.emitter, ordinal: key.ordinal });
        let shown = CuewireClientPost {
            internal: ptr::from_ref(post).cast(),
            peer: post.peer().0,
            is_loop: post.is_loop(),
            event: event.as_ptr(),
            position: position.as_ref().map_or(ptr::null(), ptr::from_ref),
            entity: post.entity().map_or(0, |entity| Emitter::entity(entity).to_bits()),
            key: key.as_ref().map_or(ptr::null(), ptr::from_ref),
            volume_db: post.volume().0,
            pitch_cents: post.pitch().0,
        };
        verdict(hook(user.pointer(), &raw const shown))
    })
}

fn with_applicant(shown: Option<&CuewireApplicant>, work: impl FnOnce(&mut Applicant<'_>)) -> Outcome {
    // SAFETY: the hook that was given this is still running, and `install` touches the applicant only after it.
    let applicant = unsafe { required(shown, "applicant")?.internal.cast::<Applicant<'_>>().as_mut() };
    required(applicant, "applicant->internal").map(work)
}

fn with_post<T>(shown: Option<&CuewireClientPost>, work: impl FnOnce(&ClientPost<'_>) -> T) -> Outcome<T> {
    // SAFETY: the hook that was given this is still running.
    let post = unsafe { required(shown, "post")?.internal.cast::<ClientPost<'_>>().as_ref() };
    required(post, "post->internal").map(work)
}

/// Puts an applicant in a group before its snapshot is taken.
///
/// Only inside the admission hook; not real-time safe.
#[unsafe(no_mangle)]
pub extern "C" fn cuewire_applicant_add_to_group(
    applicant: Option<&CuewireApplicant>,
    group: Text,
) -> CuewireResult {
    call(|| {
        group
            .get("group")
            .and_then(|group| with_applicant(applicant, |applicant| applicant.add_to_group(group)))
    })
}

/// Adds a listener for an applicant before its snapshot is taken, in place of those that it reports. The position
/// is in metres, with +y up and -z ahead.
///
/// Only inside the admission hook; not real-time safe.
#[unsafe(no_mangle)]
pub extern "C" fn cuewire_applicant_add_listener(
    applicant: Option<&CuewireApplicant>,
    position: Option<&CuewireVector>,
) -> CuewireResult {
    call(|| {
        let position = required(position, "position")?.get();
        with_applicant(applicant, |applicant| applicant.add_listener(position))
    })
}

/// A client's post's own value for a parameter, or nothing.
///
/// Only inside the validator; not real-time safe.
#[unsafe(no_mangle)]
pub extern "C" fn cuewire_client_post_parameter(
    post: Option<&CuewireClientPost>,
    name: Text,
    value: Option<&mut f32>,
) -> CuewireResult {
    call_if_any(|| {
        let (name, value) = (name.get("name")?, required(value, "value")?);
        with_post(post, |post| post.parameter(name).map(|found| *value = found))
    })
}

/// Succeeds if a client's post gives a switch this value, and otherwise gives nothing.
///
/// Only inside the validator; not real-time safe.
#[unsafe(no_mangle)]
pub extern "C" fn cuewire_client_post_has_switch(
    post: Option<&CuewireClientPost>,
    name: Text,
    value: Text,
) -> CuewireResult {
    call_if_any(|| {
        let (name, value) = (name.get("name")?, value.get("value")?);
        with_post(post, |post| post.has_switch(name, value).then_some(()))
    })
}
