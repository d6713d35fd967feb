//! One open pack. Nothing in it is a path, so it can reach nothing outside it.

use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use cuewire_dsp::{Pcm, SampleRate, Samples, Speakers};
use cuewire_model::Id;
use cuewire_model::bank::Marker;
use rustc_hash::FxHashMap;
use serde::de::DeserializeOwned;
use xxhash_rust::xxh3::{Xxh3Default, xxh3_64};

use super::index::{Form, HEAD_BYTES, Index, MAGIC, Markers, Sound, Span, TAIL_BYTES, VERSION};
use super::section::{PackFile, Section, pack_file};
use crate::audio::{self, AudioError, Fault, Loaded, Storage, limits};
use crate::source::{FileSource, OpenFile};

/// The index, or a part that is read whole.
const MAX_PART_BYTES: u64 = limits::DECODED_BYTES;

pub(super) fn damaged(what: &str) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, format!("the pack is damaged, in {what}"))
}

pub(super) fn parse<T: DeserializeOwned>(bytes: &[u8], what: &str) -> io::Result<T> {
    postcard::from_bytes(bytes).map_err(|_| damaged(what))
}

struct Text {
    /// The pack's, with the file's name after it.
    path: PathBuf,
    bytes: Vec<u8>,
    paths: Vec<u8>,
    /// By the path that it gives. Made when the text is first compiled.
    clips: std::sync::OnceLock<FxHashMap<String, u32>>,
}

pub(in crate::bank) struct Pack {
    pub path: PathBuf,
    pub version: Option<u64>,
    file: PackFile,
    len: u64,
    index: Index,
    markers: Markers,
    texts: Vec<Text>,
}

impl Pack {
    /// None if the file does not begin as a pack does.
    pub(super) fn open(
        path: &Path,
        version: Option<u64>,
        mut file: Box<dyn OpenFile>,
    ) -> io::Result<Option<Self>> {
        let mut head = Vec::new();
        let is_read = (&mut file).take(HEAD_BYTES).read_to_end(&mut head).is_ok();
        if !is_read || head.is_empty() || !MAGIC.starts_with(&head[..head.len().min(MAGIC.len())]) {
            let is_emptied = is_read && head.is_empty() && path.extension().is_some_and(|it| it == "cwb");
            return match is_emptied || head.get(1..7) == Some(&MAGIC[1..7]) && !head[0].is_ascii() {
                true => Err(io::Error::other("the pack is cut short, or damaged at its start")),
                false => Ok(None),
            };
        }
        let (len, mut tail) = (file.seek(SeekFrom::End(0))?, [[0; 8]; 4]);
        if len >= HEAD_BYTES + TAIL_BYTES {
            file.seek(SeekFrom::Start(len - TAIL_BYTES))?;
            file.read_exact(tail.as_flattened_mut())?;
        }
        if tail[3] != MAGIC {
            return Err(io::Error::other("the pack is cut short, or damaged at its end"));
        }
        if head[MAGIC.len()..] != VERSION.to_le_bytes() {
            return Err(io::Error::other(
                "the pack is from a later release of Cuewire, or damaged at its start",
            ));
        }
        let [offset, index_len, hash, _] = tail.map(u64::from_le_bytes);
        let file = pack_file(file);
        let mut pack = Self {
            path: path.into(),
            version,
            file,
            len,
            index: Index::default(),
            markers: Vec::new(),
            texts: Vec::new(),
        };
        let bytes = pack.read(Span { offset, len: index_len, hash }, "its index")?;
        let (index, rest) = postcard::take_from_bytes(&bytes).map_err(|_| damaged("its index"))?;
        (pack.index, pack.markers) =
            (index, if rest.is_empty() { Vec::new() } else { parse(rest, "its index")? });
        let spans = pack.index.texts.iter().flat_map(|text| [text.bytes.len, text.paths.len]);
        if spans.fold(0, u64::saturating_add) > len {
            return Err(damaged("its index"));
        }
        for text in &pack.index.texts {
            let (bytes, paths) =
                (pack.read(text.bytes, "a bank file")?, pack.read(text.paths, "a list of files")?);
            let path = format!("{}/{}", path.display(), text.name).into();
            pack.texts.push(Text { path, bytes, paths, clips: Default::default() });
        }
        Ok(Some(pack))
    }

    fn section(&self, span: Span, what: &str) -> io::Result<Section> {
        let is_inside = span.offset.checked_add(span.len).is_some_and(|end| end <= self.len);
        is_inside.then(|| Section::new(&self.file, span)).ok_or_else(|| damaged(what))
    }

    fn read(&self, span: Span, what: &str) -> io::Result<Vec<u8>> {
        let mut section = self.section(span, what)?;
        let mut bytes = vec![0; span.len.min(MAX_PART_BYTES) as usize];
        section.read_exact(&mut bytes)?;
        if xxh3_64(&bytes) == span.hash { Ok(bytes) } else { Err(damaged(what)) }
    }

    /// The compiled bank with its layout, if it has one.
    pub(super) fn compiled(&self) -> io::Result<Option<(u64, Vec<u8>)>> {
        self.index
            .compiled
            .map(|(layout, span)| Ok((layout, self.read(span, "its compiled bank")?)))
            .transpose()
    }

    pub fn has_audio(&self) -> bool {
        self.index.has_audio
    }

    /// Each bank file's path and bytes, and whether its quality is `fast`.
    pub fn texts(&self) -> impl Iterator<Item = (&Path, &[u8], bool)> {
        self.texts.iter().zip(&self.index.texts).map(|(text, said)| (&*text.path, &*text.bytes, said.is_fast))
    }

    /// The paths that a bank file names, each with its clip.
    pub(super) fn clips_in(&self, text: usize) -> &FxHashMap<String, u32> {
        let Text { paths, clips, .. } = &self.texts[text];
        clips.get_or_init(|| parse::<Vec<(String, u32)>>(paths, "").unwrap_or_default().into_iter().collect())
    }

    /// See [`Index::markers`].
    pub fn markers_of(&self, clip: u32) -> Vec<(f64, String)> {
        let own = self.markers.iter().filter(|marker| marker.0 == clip);
        own.map(|(_, seconds, name)| (*seconds, name.clone())).collect()
    }

    /// A language that it lacks gets its first.
    pub fn sound_of(&self, clip: u32, language: Option<&String>) -> Option<u32> {
        let sounds = self.index.clips.get(clip as usize)?;
        let place = self.index.languages.iter().position(|own| Some(own) == language);
        place.and_then(|place| sounds.get(place)).or(sounds.first()).copied()
    }

    /// What stands for a sound's path among the files that have been loaded.
    pub fn key_of(&self, sound: u32) -> PathBuf {
        self.path.join(sound.to_string())
    }

    /// Whether loading it is only a short copy.
    pub fn is_slight(&self, sound: u32) -> bool {
        self.index
            .sounds
            .get(sound as usize)
            .is_some_and(|it| it.form != Form::File && it.bytes.len <= 1 << 16)
    }

    pub fn load(&self, sound: u32, storage: Storage) -> Result<Loaded, AudioError> {
        let said = self.index.sounds.get(sound as usize).ok_or_else(|| Fault::Io(damaged("its index")));
        said.and_then(|said| self.load_sound(said, storage))
            .map_err(|fault| AudioError { path: self.path.clone(), fault })
    }

    fn load_sound(&self, said: &Sound, storage: Storage) -> Result<Loaded, Fault> {
        let (speakers, frames) = (Speakers(said.speakers), said.frames);
        let (samples, count) = self.samples(said, storage)?;
        let is_sound = limits::RATES.contains(&said.rate_hz)
            && speakers.is_possible()
            && (1..=Pcm::MAX_FRAMES).contains(&frames)
            && count.0 as u64 * count.1 == speakers.count() as u64 * frames
            && (said.form != Form::File || count.1 == frames)
            && said.markers.is_sorted_by_key(|marker| marker.0)
            && said.markers.last().is_none_or(|marker| marker.0 <= frames);
        if !is_sound {
            return Err(Fault::Io(damaged("a sound")));
        }
        let looping = said.looping.map(|(start, end)| audio::loop_region(start, end, frames)).transpose()?;
        let marker =
            |(frame, name): &(u64, String)| Marker { id: Id::of(name), name: name.clone(), frame: *frame };
        Ok(Loaded {
            pcm: Arc::new(Pcm { rate: SampleRate(said.rate_hz), speakers, frames, samples }),
            loop_region: looping.map(|(region, _)| region),
            markers: said.markers.iter().map(marker).collect(),
            warnings: Vec::new(),
            loop_warning: None,
            hash: said.hash,
        })
    }

    /// With their channels and frames.
    fn samples(&self, said: &Sound, storage: Storage) -> Result<(Samples, (usize, u64)), Fault> {
        if said.form == Form::File {
            let (section, mut hash) = (self.section(said.bytes, "a sound")?, Xxh3Default::new());
            io::copy(&mut io::BufReader::with_capacity(1 << 16, section.clone()), &mut hash)?;
            if hash.digest() != said.bytes.hash {
                return Err(Fault::Io(damaged("a sound")));
            }
            let source: Arc<dyn FileSource> = Arc::new(section);
            let loaded = audio::load_as(&source, &self.path, storage).map_err(|error| error.fault)?;
            let pcm = Arc::into_inner(loaded.pcm).ok_or(Fault::Changed)?;
            return Ok((pcm.samples, (pcm.speakers.count(), pcm.frames)));
        }
        let bytes = self.read(said.bytes, "a sound")?;
        let float =
            |bytes: &[u8; 4]| Some(f32::from_le_bytes(*bytes)).filter(|it| it.is_finite()).unwrap_or(0.0);
        Ok(match said.form {
            Form::Planar16 => (
                Samples::I16(bytes.as_chunks().0.iter().map(|&it| i16::from_le_bytes(it)).collect()),
                (1, said.bytes.len / 2),
            ),
            _ => (Samples::F32(bytes.as_chunks().0.iter().map(float).collect()), (1, said.bytes.len / 4)),
        })
    }
}
