//! A page's blobs as files. They are read piece by piece, so a large one is never whole in the
//! module's memory.

use std::cell::RefCell;
use std::io::{self, BufReader, Read, Seek, SeekFrom};

use js_sys::{Function, Uint8Array, Uint32Array};
use tidemark_core::cameras::{self, Cameras};
use tidemark_core::formats::codecs::{self, Codec};
use tidemark_core::formats::{LoadError, inner_path, named_files};
use tidemark_core::scene::{Entity, File, Library, Scene};
use tidemark_core::{Runtime, memory};
use wasm_bindgen::{JsCast, JsValue};
use web_sys::{Blob, FileReaderSync};

/// Each read is a call to another process.
const READ_BYTES: usize = 1 << 20;

/// Where a job's files and decoders come from, as `run_job` describes.
#[derive(Clone)]
pub(crate) struct Blobs {
    pub(crate) find: Function,
    pub(crate) on_read: Option<Function>,
    pub(crate) decode: Option<Function>,
}

thread_local! {
    /// JavaScript's objects cannot leave their worker, so a library, which does, cannot hold them.
    static BLOBS: RefCell<Option<Blobs>> = const { RefCell::new(None) };
}

struct BlobFile {
    blob: Blob,
    position: u64,
    on_read: Option<Function>,
}

fn failure(error: JsValue) -> io::Error {
    io::Error::other(
        error
            .dyn_ref::<js_sys::Error>()
            .map_or("it cannot be read".into(), |error| {
                String::from(error.message())
            }),
    )
}

/// It has files only within [`lend`].
pub(crate) fn library(runtime: &Runtime) -> Library {
    Library::concurrent(runtime, open)
        .streaming()
        .with_picture_root("")
}

/// Asks for a scene's files, and for those that its models name, so that the page can download them
/// side by side. It fails if any is still to come: the job is then run again.
pub(crate) fn ask_for_all(scene: &Scene) -> io::Result<()> {
    let mut outcome = Ok(());
    let mut ask = |name: &str| match open(name) {
        Err(error) if error.kind() == io::ErrorKind::WouldBlock => {
            outcome = Err(error);
            None
        }
        opened => opened.ok(),
    };
    for name in scene.files() {
        let is_model = |it: &Entity| it.model.as_ref() == Some(&name);
        if let Some(mut model) = ask(&name).filter(|_| scene.entities.iter().any(is_model)) {
            let folder = name.trim_end_matches(|it| it != '/');
            let parts = named_files(&mut model);
            for part in parts.iter().flat_map(|it| inner_path(it)) {
                ask(&format!("{folder}{part}"));
            }
        }
    }
    outcome
}

/// Reads a camera file, within [`lend`]. No photo is downloaded only to learn its size.
pub(crate) fn cameras(name: &str, scan: &str) -> Result<Cameras, LoadError> {
    let options = cameras::Options {
        scan: Some(scan.into()),
        photo_size: Some(cameras::SYNTHETIC_SIZE),
        ..cameras::Options::default()
    };
    let open_unless_photo = |wanted: &str| {
        let is_data = [".json", ".txt", ".bin"]
            .iter()
            .any(|it| wanted.ends_with(it));
        if is_data || wanted == name || wanted == scan {
            open(wanted)
        } else {
            Err(io::ErrorKind::NotFound.into())
        }
    };
    cameras::read_with(&open_unless_photo, name.as_ref(), &options)
}

/// Serves the files that `job` asks for on this worker.
pub(crate) fn lend<T>(blobs: Blobs, job: impl FnOnce() -> T) -> T {
    codecs::install(decode);
    BLOBS.set(Some(blobs));
    let outcome = job();
    BLOBS.set(None);
    outcome
}

fn open(name: &str) -> io::Result<Box<dyn File>> {
    let Blobs { find, on_read, .. } = BLOBS
        .with_borrow(Clone::clone)
        .ok_or(io::ErrorKind::NotFound)?;
    let found = find.call1(&JsValue::NULL, &name.into()).map_err(failure)?;
    if found.is_null() {
        return Err(io::Error::new(
            io::ErrorKind::WouldBlock,
            "it has not been downloaded",
        ));
    }
    let blob = found.dyn_into().map_err(|_| {
        io::Error::new(
            io::ErrorKind::NotFound,
            "no such file; give it together with the one that names it",
        )
    })?;
    let file = BlobFile {
        blob,
        position: 0,
        on_read,
    };
    Ok(Box::new(BufReader::with_capacity(READ_BYTES, file)))
}

fn decode(codec: Codec, parameters: &[u32], input: &[u8]) -> Result<Vec<u8>, String> {
    let blobs = BLOBS.with_borrow(Clone::clone);
    let decode = blobs.and_then(|it| it.decode);
    let decode = decode.ok_or("only a load can decode")?;
    let output = decode.call3(
        &JsValue::NULL,
        &(codec as u32).into(),
        &Uint32Array::from(parameters),
        &Uint8Array::from(input),
    );
    let output: Uint8Array = output
        .map_err(|error| failure(error).to_string())?
        .unchecked_into();
    memory::claim(output.length() as usize).map_err(|error| error.to_string())?;
    Ok(output.to_vec())
}

impl Read for BlobFile {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        let start = self.position as f64;
        let piece = self
            .blob
            .slice_with_f64_and_f64(start, start + out.len() as f64)
            .map_err(failure)?;
        let bytes = FileReaderSync::new()
            .and_then(|reader| reader.read_as_array_buffer(&piece))
            .map_err(failure)?;
        let len = bytes.byte_length() as usize;
        Uint8Array::new(&bytes).copy_to(&mut out[..len]);
        self.position += len as u64;
        if let Some(on_read) = &self.on_read {
            _ = on_read.call0(&JsValue::NULL);
        }
        Ok(len)
    }
}

impl Seek for BlobFile {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let position = match to {
            SeekFrom::Start(position) => Some(position),
            SeekFrom::End(by) => (self.blob.size() as u64).checked_add_signed(by),
            SeekFrom::Current(by) => self.position.checked_add_signed(by),
        };
        self.position = position.ok_or(io::ErrorKind::InvalidInput)?;
        Ok(self.position)
    }
}
