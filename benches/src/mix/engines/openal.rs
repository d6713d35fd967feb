//! OpenAL Soft, loaded at run time, on its loopback device.
#![expect(unsafe_code)]

use std::ffi::{CStr, c_char, c_int, c_void};
use std::ptr::{null, null_mut};
use std::sync::LazyLock;

use libloading::Library;

use super::{Depth, Player};
use crate::Result;
use crate::mix::scene::{Position, RATE, Scene, length, sixteen_bits};

type Object = *mut c_void;

const ALC_FREQUENCY: c_int = 0x1007;
const ALC_MONO_SOURCES: c_int = 0x1010;
const ALC_FLOAT: c_int = 0x1406;
const ALC_STEREO: c_int = 0x1501;
const ALC_FORMAT_CHANNELS: c_int = 0x1990;
const ALC_FORMAT_TYPE: c_int = 0x1991;
const ALC_HRTF: c_int = 0x1992;
const ALC_OUTPUT_LIMITER: c_int = 0x199a;
const PITCH: c_int = 0x1003;
const POSITION: c_int = 0x1004;
const LOOPING: c_int = 0x1007;
const BUFFER: c_int = 0x1009;
const GAIN: c_int = 0x100a;
const SAMPLE_OFFSET: c_int = 0x1025;
const FORMAT_MONO16: c_int = 0x1101;
const NUM_RESAMPLERS: c_int = 0x1210;
const SOURCE_RESAMPLER: c_int = 0x1212;
const RESAMPLER_NAME: c_int = 0x1213;
const FILTER_TYPE: c_int = 0x8001;
const FORMAT_MONO_FLOAT32: c_int = 0x1_0010;
const DIRECT_FILTER: c_int = 0x2_0005;
const FILTER_LOWPASS: c_int = 1;
const LOWPASS_GAINHF: c_int = 2;

macro_rules! functions {
    ($($field:ident = $name:literal ($($argument:ty),*) $(-> $result:ty)?;)*) => {
        struct Api {
            $($field: unsafe extern "C" fn($($argument),*) $(-> $result)?,)*
            _library: Library,
        }

        impl Api {
            fn load() -> std::result::Result<Self, libloading::Error> {
                // SAFETY: these are OpenAL's signatures, and the library is kept for as long as they are.
                unsafe {
                    let library = Library::new("libopenal.so.1").or_else(|_| Library::new(libloading::library_filename("openal")))?;
                    Ok(Self { $($field: *library.get($name)?,)* _library: library })
                }
            }
        }
    };
}

functions! {
    open_device = "alcLoopbackOpenDeviceSOFT" (*const c_char) -> Object;
    close_device = "alcCloseDevice" (Object) -> c_char;
    create_context = "alcCreateContext" (Object, *const c_int) -> Object;
    destroy_context = "alcDestroyContext" (Object);
    make_current = "alcMakeContextCurrent" (Object) -> c_char;
    suspend = "alcSuspendContext" (Object);
    process = "alcProcessContext" (Object);
    render = "alcRenderSamplesSOFT" (Object, *mut f32, c_int);
    error = "alGetError" () -> c_int;
    integer = "alGetInteger" (c_int) -> c_int;
    string_at = "alGetStringiSOFT" (c_int, c_int) -> *const c_char;
    new_buffers = "alGenBuffers" (c_int, *mut u32);
    fill_buffer = "alBufferData" (u32, c_int, *const u8, c_int, c_int);
    new_filters = "alGenFilters" (c_int, *mut u32);
    filter_int = "alFilteri" (u32, c_int, c_int);
    filter_float = "alFilterf" (u32, c_int, f32);
    new_sources = "alGenSources" (c_int, *mut u32);
    source_int = "alSourcei" (u32, c_int, c_int);
    source_float = "alSourcef" (u32, c_int, f32);
    source_floats = "alSourcefv" (u32, c_int, *const f32);
    play = "alSourcePlay" (u32);
}

static API: LazyLock<std::result::Result<Api, libloading::Error>> = LazyLock::new(Api::load);

/// Keeps OpenAL from looking for sound servers. To be called before any other thread is started.
pub fn use_no_device() {
    // SAFETY: no other thread exists yet to read the environment.
    unsafe { std::env::set_var("ALSOFT_DRIVERS", "null") }
}

pub struct OpenAl {
    al: &'static Api,
    device: Object,
    context: Object,
    sources: Vec<u32>,
}

impl OpenAl {
    pub fn new(scene: &Scene, resampler: &str, depth: Depth) -> Result<Self> {
        let al = API.as_ref().map_err(|error| {
            format!("cannot load OpenAL Soft ({error}): install libopenal1, or pass `--without openal`")
        })?;
        let attributes = [
            [ALC_FORMAT_CHANNELS, ALC_STEREO],
            [ALC_FORMAT_TYPE, ALC_FLOAT],
            [ALC_FREQUENCY, RATE as c_int],
            [ALC_MONO_SOURCES, scene.voices.len() as c_int],
            [ALC_HRTF, 0],
            [ALC_OUTPUT_LIMITER, 0],
            [0, 0],
        ];
        // SAFETY: the attributes end in zero, and OpenAL refuses a null device.
        let mut player = unsafe {
            let device = (al.open_device)(null());
            let context = (al.create_context)(device, attributes.as_flattened().as_ptr());
            Self { al, device, context, sources: vec![0; scene.voices.len()] }
        };
        if player.context.is_null() {
            return Err("OpenAL Soft has no loopback device".into());
        }
        player.start(scene, resampler, depth)?;
        Ok(player)
    }

    fn start(&mut self, scene: &Scene, resampler: &str, depth: Depth) -> Result<()> {
        let al = self.al;
        let (mut buffers, mut low_pass) = (vec![0; scene.clips.len()], 0);
        // SAFETY: the context is live, each pointer comes with its own length, and listed resamplers have names.
        unsafe {
            (al.make_current)(self.context);
            let resampler = (0..(al.integer)(NUM_RESAMPLERS))
                .find(|&index| {
                    CStr::from_ptr((al.string_at)(RESAMPLER_NAME, index)).to_str() == Ok(resampler)
                })
                .ok_or_else(|| format!("OpenAL Soft has no resampler called `{resampler}`"))?;
            (al.new_buffers)(buffers.len() as c_int, buffers.as_mut_ptr());
            for (&buffer, clip) in buffers.iter().zip(&*scene.clips) {
                let (format, bytes): (_, Vec<u8>) = match depth {
                    Depth::Sixteen => {
                        (FORMAT_MONO16, sixteen_bits(clip).flat_map(i16::to_ne_bytes).collect())
                    }
                    Depth::Float => {
                        (FORMAT_MONO_FLOAT32, clip.iter().flat_map(|sample| sample.to_ne_bytes()).collect())
                    }
                };
                (al.fill_buffer)(
                    buffer,
                    format,
                    bytes.as_ptr(),
                    bytes.len() as c_int,
                    scene.clip_rate as c_int,
                );
            }
            if scene.is_moving() {
                (al.new_filters)(1, &mut low_pass);
                (al.filter_int)(low_pass, FILTER_TYPE, FILTER_LOWPASS);
                (al.filter_float)(low_pass, LOWPASS_GAINHF, 0.5);
            }
            (al.new_sources)(self.sources.len() as c_int, self.sources.as_mut_ptr());
            for (&source, voice) in self.sources.iter().zip(&scene.voices) {
                (al.source_int)(source, BUFFER, buffers[voice.clip] as c_int);
                (al.source_int)(source, LOOPING, 1);
                (al.source_int)(source, SOURCE_RESAMPLER, resampler);
                (al.source_int)(source, SAMPLE_OFFSET, voice.offset as c_int);
                (al.source_int)(source, DIRECT_FILTER, low_pass as c_int);
                (al.source_float)(source, GAIN, voice.gain);
                (al.source_float)(source, PITCH, voice.pitch);
                (al.source_floats)(source, POSITION, scene.first_position(voice).as_ptr());
                (al.play)(source);
            }
            match (al.error)() {
                0 => Ok(()),
                code => Err(format!("OpenAL Soft refused the scene with error {code:#x}").into()),
            }
        }
    }
}

impl Player for OpenAl {
    fn place(&mut self, positions: &[Position]) -> Result<()> {
        // SAFETY: the context is live, and a position is three floats.
        unsafe {
            (self.al.make_current)(self.context);
            (self.al.suspend)(self.context);
            for (&source, position) in self.sources.iter().zip(positions) {
                (self.al.source_floats)(source, POSITION, position.as_ptr());
            }
            (self.al.process)(self.context);
        }
        Ok(())
    }

    fn render(&mut self, out: &mut [f32]) {
        // SAFETY: the device is live, and renders two floats a frame.
        unsafe { (self.al.render)(self.device, out.as_mut_ptr(), (out.len() / 2) as c_int) }
    }

    fn power_at(&self, position: Position) -> f32 {
        length(position).powi(-2)
    }
}

impl Drop for OpenAl {
    fn drop(&mut self) {
        // SAFETY: neither is used again, and OpenAL ignores null.
        unsafe {
            (self.al.make_current)(null_mut());
            (self.al.destroy_context)(self.context);
            (self.al.close_device)(self.device);
        }
    }
}
