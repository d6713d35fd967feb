//! The calls of OpenAL Soft, loaded at run time so that two versions can run side by side.
#![expect(unsafe_code)]

use std::ffi::{CStr, OsStr, c_char, c_int, c_void};
use std::ptr::{null, null_mut};

use libloading::Library;

use crate::Result;
use crate::mix::engines::Depth;
use crate::mix::scene::{RATE, sixteen_bits};

type Object = *mut c_void;

pub const ALC_FREQUENCY: c_int = 0x1007;
pub const ALC_MONO_SOURCES: c_int = 0x1010;
pub const ALC_FLOAT: c_int = 0x1406;
pub const ALC_STEREO: c_int = 0x1501;
pub const ALC_FORMAT_CHANNELS: c_int = 0x1990;
pub const ALC_FORMAT_TYPE: c_int = 0x1991;
pub const ALC_HRTF: c_int = 0x1992;
pub const ALC_OUTPUT_LIMITER: c_int = 0x199a;
pub const PITCH: c_int = 0x1003;
pub const POSITION: c_int = 0x1004;
pub const LOOPING: c_int = 0x1007;
pub const BUFFER: c_int = 0x1009;
pub const GAIN_KEY: c_int = 0x100a;
pub const SAMPLE_OFFSET: c_int = 0x1025;
pub const FORMAT_MONO16: c_int = 0x1101;
pub const NUM_RESAMPLERS: c_int = 0x1210;
pub const SOURCE_RESAMPLER: c_int = 0x1212;
pub const RESAMPLER_NAME: c_int = 0x1213;
pub const FILTER_TYPE: c_int = 0x8001;
pub const FORMAT_MONO_FLOAT32: c_int = 0x1_0010;
pub const DIRECT_FILTER: c_int = 0x2_0005;
pub const FILTER_LOWPASS: c_int = 1;
pub const LOWPASS_GAINHF: c_int = 2;
pub const ALC_STEREO_SOURCES: c_int = 0x1011;
pub const VELOCITY: c_int = 0x1006;
pub const FORMAT_STEREO16: c_int = 0x1103;
pub const FORMAT_STEREO_FLOAT32: c_int = 0x1_0011;
pub const VERSION: c_int = 0xb002;
pub const EFFECT_TYPE: c_int = 0x8001;
pub const EFFECT_REVERB: c_int = 1;
pub const SLOT_EFFECT: c_int = 1;
pub const SLOT_GAIN: c_int = 2;
pub const SEND: c_int = 0x2_0006;

macro_rules! functions {
    ($($field:ident = $name:literal ($($argument:ty),*) $(-> $result:ty)?;)*) => {
        pub struct Api {
            $(pub $field: unsafe extern "C" fn($($argument),*) $(-> $result)?,)*
            pub version: String,
            _library: Library,
        }

        impl Api {
            fn open(path: &OsStr) -> Result<Self> {
                // SAFETY: these are OpenAL's signatures, and the library is kept for as long as they are.
                unsafe {
                    let library = Library::new(path)?;
                    // Later versions export only the core, and hand out the rest.
                    let find: unsafe extern "C" fn(Object, *const c_char) -> Object = *library.get("alcGetProcAddress")?;
                    let find = |name: &CStr| {
                        let found = Some(find(null_mut(), name.as_ptr())).filter(|it| !it.is_null());
                        found.ok_or_else(|| format!("it lacks {name:?}"))
                    };
                    Ok(Self {
                        $($field: std::mem::transmute::<Object, unsafe extern "C" fn($($argument),*) $(-> $result)?>(find($name)?),)*
                        version: String::new(),
                        _library: library,
                    })
                }
            }
        }
    };
}

functions! {
    open_device = c"alcLoopbackOpenDeviceSOFT" (*const c_char) -> Object;
    close_device = c"alcCloseDevice" (Object) -> c_char;
    create_context = c"alcCreateContext" (Object, *const c_int) -> Object;
    destroy_context = c"alcDestroyContext" (Object);
    make_current = c"alcMakeContextCurrent" (Object) -> c_char;
    device_integers = c"alcGetIntegerv" (Object, c_int, c_int, *mut c_int);
    suspend = c"alcSuspendContext" (Object);
    process = c"alcProcessContext" (Object);
    render = c"alcRenderSamplesSOFT" (Object, *mut f32, c_int);
    error = c"alGetError" () -> c_int;
    integer = c"alGetInteger" (c_int) -> c_int;
    string_at = c"alGetStringiSOFT" (c_int, c_int) -> *const c_char;
    new_buffers = c"alGenBuffers" (c_int, *mut u32);
    fill_buffer = c"alBufferData" (u32, c_int, *const u8, c_int, c_int);
    new_filters = c"alGenFilters" (c_int, *mut u32);
    filter_int = c"alFilteri" (u32, c_int, c_int);
    filter_float = c"alFilterf" (u32, c_int, f32);
    new_sources = c"alGenSources" (c_int, *mut u32);
    source_int = c"alSourcei" (u32, c_int, c_int);
    source_float = c"alSourcef" (u32, c_int, f32);
    source_floats = c"alSourcefv" (u32, c_int, *const f32);
    string = c"alGetString" (c_int) -> *const c_char;
    source_ints = c"alSource3i" (u32, c_int, c_int, c_int, c_int);
    new_effects = c"alGenEffects" (c_int, *mut u32);
    effect_int = c"alEffecti" (u32, c_int, c_int);
    new_slots = c"alGenAuxiliaryEffectSlots" (c_int, *mut u32);
    slot_int = c"alAuxiliaryEffectSloti" (u32, c_int, c_int);
    slot_float = c"alAuxiliaryEffectSlotf" (u32, c_int, f32);
    stop = c"alSourceStop" (u32);
    play = c"alSourcePlay" (u32);
}

impl PartialEq for Api {
    fn eq(&self, other: &Self) -> bool {
        self.version == other.version
    }
}

impl Api {
    /// It stays loaded.
    pub fn load(path: &OsStr) -> Result<&'static Self> {
        let mut api = Self::open(path).map_err(|error| {
            format!(
                "cannot load OpenAL Soft from {} ({error}): install it, or pass `--without openal`",
                path.display()
            )
        })?;
        let context = Context::new(&api, 1, false)?;
        // SAFETY: the context is current, and the version is a string.
        let full = unsafe { CStr::from_ptr((api.string)(VERSION)) }.to_string_lossy().into_owned();
        drop(context);
        api.version = full.rsplit(' ').next().unwrap_or_default().to_owned();
        Ok(Box::leak(Box::new(api)))
    }
}

/// Keeps OpenAL from looking for sound servers. To be called before any other thread is started.
pub fn use_no_device() {
    // SAFETY: no other thread exists yet to read the environment.
    unsafe { std::env::set_var("ALSOFT_DRIVERS", "null") }
}

/// A loopback device and its context.
pub struct Context<'a> {
    pub al: &'a Api,
    device: Object,
    context: Object,
}

impl<'a> Context<'a> {
    /// It is made current.
    pub fn new(al: &'a Api, sources: usize, has_limiter: bool) -> Result<Self> {
        Self::with_hrtf(al, sources, has_limiter, false)
    }

    pub fn with_hrtf(al: &'a Api, sources: usize, has_limiter: bool, has_hrtf: bool) -> Result<Self> {
        let attributes = [
            [ALC_FORMAT_CHANNELS, ALC_STEREO],
            [ALC_FORMAT_TYPE, ALC_FLOAT],
            [ALC_FREQUENCY, RATE as c_int],
            [ALC_MONO_SOURCES, sources as c_int],
            [ALC_STEREO_SOURCES, 0],
            [ALC_HRTF, has_hrtf.into()],
            [ALC_OUTPUT_LIMITER, has_limiter.into()],
            [0, 0],
        ];
        // SAFETY: the attributes end in zero, and OpenAL refuses a null device.
        let opened = unsafe {
            let device = (al.open_device)(null());
            let context = (al.create_context)(device, attributes.as_flattened().as_ptr());
            (al.make_current)(context);
            Self { al, device, context }
        };
        if opened.context.is_null() {
            return Err("OpenAL Soft has no loopback device".into());
        }
        let mut is_on = 0;
        // SAFETY: the device is live, and there is room for one number.
        unsafe { (al.device_integers)(opened.device, ALC_HRTF, 1, &mut is_on) };
        if is_on == c_int::from(has_hrtf) { Ok(opened) } else { Err("OpenAL Soft has no HRTF".into()) }
    }

    /// Makes calls that take effect together, and fails if any of them did.
    pub fn change(&self, calls: impl FnOnce(&Api)) -> Result<()> {
        // SAFETY: the context is live.
        let error = unsafe {
            (self.al.make_current)(self.context);
            (self.al.suspend)(self.context);
            calls(self.al);
            (self.al.process)(self.context);
            (self.al.error)()
        };
        if error == 0 {
            Ok(())
        } else {
            Err(format!("OpenAL Soft refused the scene with error {error:#x}").into())
        }
    }

    pub fn resampler(&self, name: &str) -> Result<c_int> {
        // SAFETY: the context is current, and listed resamplers have names.
        let found = unsafe {
            let is_it = |&index: &c_int| {
                CStr::from_ptr((self.al.string_at)(RESAMPLER_NAME, index)).to_str() == Ok(name)
            };
            (0..(self.al.integer)(NUM_RESAMPLERS)).find(is_it)
        };
        Ok(found.ok_or_else(|| format!("OpenAL Soft has no resampler called `{name}`"))?)
    }

    /// Of interleaved samples.
    pub fn buffer(&self, samples: &[f32], channels: usize, rate: u32, depth: Depth) -> c_int {
        let (formats, bytes): (_, Vec<u8>) = match depth {
            Depth::Sixteen => {
                ([FORMAT_MONO16, FORMAT_STEREO16], sixteen_bits(samples).flat_map(i16::to_ne_bytes).collect())
            }
            Depth::Float => (
                [FORMAT_MONO_FLOAT32, FORMAT_STEREO_FLOAT32],
                samples.iter().flat_map(|it| it.to_ne_bytes()).collect(),
            ),
        };
        let mut buffer = 0;
        // SAFETY: the context is current, and each pointer comes with its own length.
        unsafe {
            (self.al.new_buffers)(1, &mut buffer);
            (self.al.fill_buffer)(
                buffer,
                formats[channels - 1],
                bytes.as_ptr(),
                bytes.len() as c_int,
                rate as c_int,
            );
        }
        buffer as c_int
    }

    pub fn low_pass(&self) -> c_int {
        let mut filter = 0;
        // SAFETY: the context is current, and there is room for one name.
        unsafe {
            (self.al.new_filters)(1, &mut filter);
            (self.al.filter_int)(filter, FILTER_TYPE, FILTER_LOWPASS);
            (self.al.filter_float)(filter, LOWPASS_GAINHF, 0.5);
        }
        filter as c_int
    }

    pub fn sources(&self, count: usize) -> Vec<u32> {
        let mut sources = vec![0; count];
        // SAFETY: the context is current, and there is room for that many names.
        unsafe { (self.al.new_sources)(count as c_int, sources.as_mut_ptr()) };
        sources
    }

    pub fn render(&self, out: &mut [f32]) {
        // SAFETY: the device is live, and renders two floats a frame.
        unsafe { (self.al.render)(self.device, out.as_mut_ptr(), (out.len() / 2) as c_int) }
    }
}

impl Drop for Context<'_> {
    fn drop(&mut self) {
        // SAFETY: neither is used again, and OpenAL ignores null.
        unsafe {
            (self.al.make_current)(null_mut());
            (self.al.destroy_context)(self.context);
            (self.al.close_device)(self.device);
        }
    }
}
