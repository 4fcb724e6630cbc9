//! The scene that a PNG carries, and how its files are found again.
//!
//! One text chunk holds a scene file, with paths from the PNG's folder. Another has the fingerprint
//! of each file.

use std::collections::{BTreeMap, HashMap};
use std::io::{self, BufRead, Seek};
use std::sync::PoisonError;

use serde::{Deserialize, Serialize};

use super::fingerprint::{Fingerprint, Fingerprints};
use super::library::folder;
use super::text::{MAX_BYTES, claim_tree, invalid};
use super::{BUILT_IN, Library, Scene, SceneError};
use crate::formats::{LoadError, inner_path};

/// The keyword of the text chunk in which a PNG carries its scene.
pub const PNG_KEYWORD: &str = "Tidemark scene";
const FILES_KEYWORD: &str = "Tidemark files";

#[derive(Default, Deserialize, Serialize)]
struct Records {
    file: Vec<Record>,
}

/// A file as it was when the picture was drawn.
#[derive(Deserialize, Serialize)]
struct Record {
    /// Its indices among the scene's uses of files. Two files may have one path, where both have
    /// lost their folders.
    uses: Vec<usize>,
    #[serde(flatten)]
    fingerprint: Fingerprint,
    /// The files that it names, by their paths from its folder.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    parts: BTreeMap<String, Fingerprint>,
}

/// Why a file is not the one that a picture shows. It names the file, or the part of it that is at
/// fault.
enum Mismatch {
    Missing(String),
    Changed(String),
    Unreadable(LoadError),
}

impl Library {
    /// The text chunks in which a PNG carries `scene`, each with its keyword. `stored_path` gives
    /// the path by which the PNG names a file: from the PNG's folder, with forward slashes.
    pub fn png_chunks(
        &self,
        scene: &Scene,
        stored_path: impl Fn(&str) -> io::Result<String>,
    ) -> Result<Vec<(&'static str, String)>, LoadError> {
        let mut scene = scene.clone();
        let mut records = Records::default();
        let mut known = HashMap::new();
        for (place, name) in scene.files_mut().enumerate() {
            if !known.contains_key(name) {
                let file = self.main_file(name);
                let path = stored_path(&file).map_err(|error| LoadError::new(name, error))?;
                known.insert(name.clone(), (records.file.len(), join("", &path)));
                records.file.push(self.record(&file)?);
            }
            let (index, path) = &known[name];
            records.file[*index].uses.push(place);
            name.clone_from(path);
        }
        let mut chunks = vec![(PNG_KEYWORD, scene.to_toml())];
        if !records.file.is_empty() {
            chunks.push((
                FILES_KEYWORD,
                toml::to_string(&records).expect("every field has a form in TOML"),
            ));
        }
        Ok(chunks)
    }

    fn fingerprint(&self, name: &str) -> io::Result<Fingerprint> {
        Fingerprint::of(&mut (self.open)(name)?)
    }

    /// A file is read for this only once, however many pictures name it.
    fn record(&self, name: &str) -> Result<Record, LoadError> {
        let mut known = self
            .fingerprints
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        if !known.contains_key(name) {
            known.insert(name.into(), self.fingerprint_with_parts(name)?);
        }
        let (fingerprint, parts) = known[name].clone();
        Ok(Record {
            uses: Vec::new(),
            fingerprint,
            parts,
        })
    }

    fn fingerprint_with_parts(&self, name: &str) -> Result<Fingerprints, LoadError> {
        let fingerprint = self
            .fingerprint(name)
            .map_err(|error| LoadError::new(name, error))?;
        // A part that cannot be read has not been drawn either.
        let parts = self.parts(name).into_iter().filter_map(|part| {
            let part = inner_path(&part).ok()?;
            let fingerprint = self.fingerprint(&join(folder(name), &part)).ok()?;
            Some((part, fingerprint))
        });
        Ok((fingerprint, parts.collect()))
    }

    /// Reads the scene that the PNG `name` carries, and names each of its files where it is now.
    pub(super) fn scene_in_png(
        &self,
        name: &str,
        file: impl BufRead + Seek,
    ) -> Result<Scene, SceneError> {
        let [scene, records] =
            read_chunks(file, [PNG_KEYWORD, FILES_KEYWORD]).map_err(|error| {
                invalid(
                    name,
                    format_args!("the PNG is cut off or damaged ({error})"),
                )
            })?;
        for text in scene.iter().chain(&records) {
            claim_tree(name, text.as_bytes())?;
        }
        let scene = scene.ok_or_else(|| invalid(name, "this PNG carries no Tidemark scene"))?;
        let mut scene = Scene::from_toml(name, scene.as_bytes())?;
        let records: Records = records
            .map_or(Ok(Records::default()), |text| toml::from_str(&text))
            .map_err(|error| {
                invalid(
                    name,
                    format_args!("its list of files is damaged ({})", error.message()),
                )
            })?;
        let uses = records
            .file
            .iter()
            .enumerate()
            .flat_map(|(index, it)| it.uses.iter().map(move |&at| (at, index)));
        let record_of_use: HashMap<_, _> = uses.collect();

        let mut found = HashMap::new();
        for (place, path) in scene.files_mut().enumerate() {
            let index = record_of_use.get(&place).copied();
            let key = (std::mem::take(path), index);
            if !found.contains_key(&key) {
                found.insert(
                    key.clone(),
                    self.find(name, &key.0, index.map(|index| &records.file[index]))?,
                );
            }
            path.clone_from(&found[&key]);
        }
        Ok(scene)
    }

    /// A picture is often passed on with its files beside it, so each folder is tried with every
    /// suffix of the path.
    fn find(
        &self,
        picture: &str,
        path: &str,
        record: Option<&Record>,
    ) -> Result<String, SceneError> {
        let is_absolute = path.starts_with(['/', '\\']) || (cfg!(windows) && path.contains(':'));
        // A picture is untrusted input. Only a fingerprint shows that its maker had the file that
        // it points to.
        let is_beside = !path.contains(['/', '\\']) && !matches!(path, "" | "." | "..");
        if is_absolute || (record.is_none() && !is_beside) {
            return Err(invalid(
                picture,
                format_args!("it names {path:?}, which is not a file beside it"),
            ));
        }
        let shorter = path
            .match_indices('/')
            .map(|(at, _)| &path[at + 1..])
            .filter(|it| !it.starts_with(['/', '\\']));
        let endings = Vec::from_iter([path].into_iter().chain(shorter));
        let in_folder = |folder| endings.iter().map(move |ending| join(folder, ending));
        let mut candidates = Vec::from_iter(
            self.search_folders
                .iter()
                .map(String::as_str)
                .flat_map(in_folder),
        );
        // Another file of that name beside the picture says nothing about the one that it shows.
        let last_to_report = candidates.len();
        candidates.extend(in_folder(folder(picture)));
        let mut first_mismatch = None;
        for (index, candidate) in candidates.into_iter().enumerate() {
            match self.compare(&candidate, record) {
                Ok(()) => return Ok(candidate),
                Err(Mismatch::Missing(file)) if file == candidate => {}
                Err(mismatch) if index <= last_to_report => {
                    _ = first_mismatch.get_or_insert(mismatch)
                }
                Err(_) => {}
            }
        }
        let lost = |file, has_changed| SceneError::Lost {
            picture: picture.into(),
            file,
            has_changed,
        };
        Err(match first_mismatch {
            None => lost(join(folder(picture), path), false),
            Some(Mismatch::Missing(part)) => lost(part, false),
            Some(Mismatch::Changed(file)) => lost(file, true),
            Some(Mismatch::Unreadable(error)) => error.into(),
        })
    }

    /// Without a record, any file or folder of that name will do.
    fn compare(&self, name: &str, record: Option<&Record>) -> Result<(), Mismatch> {
        let Some(record) = record else {
            let is_missing =
                (self.open)(name).is_err_and(|error| error.kind() == io::ErrorKind::NotFound);
            return if is_missing {
                Err(Mismatch::Missing(name.into()))
            } else {
                Ok(())
            };
        };
        let parts = record
            .parts
            .iter()
            .filter_map(|(part, it)| Some((join(folder(name), &inner_path(part).ok()?), it)));
        for (file, expected) in [(name.to_owned(), &record.fingerprint)]
            .into_iter()
            .chain(parts)
        {
            match self.fingerprint(&file) {
                Ok(found) if found == *expected => {}
                Ok(_) => return Err(Mismatch::Changed(file)),
                Err(error)
                    if matches!(
                        error.kind(),
                        io::ErrorKind::NotFound | io::ErrorKind::NotADirectory
                    ) =>
                {
                    return Err(Mismatch::Missing(file));
                }
                Err(error) => return Err(Mismatch::Unreadable(LoadError::new(&file, error))),
            }
        }
        Ok(())
    }
}

/// A file's name, which is never taken for one that is built in.
fn join(folder: &str, path: &str) -> String {
    let separator = if folder.is_empty() || folder.ends_with(['/', '\\']) {
        ""
    } else {
        "/"
    };
    let name = format!("{folder}{separator}{path}");
    if name.starts_with(BUILT_IN) {
        format!("./{name}")
    } else {
        name
    }
}

/// The text that has each keyword, if there is one.
fn read_chunks(
    file: impl BufRead + Seek,
    keywords: [&str; 2],
) -> Result<[Option<String>; 2], png::DecodingError> {
    let mut reader = png::Decoder::new_with_limits(
        file,
        png::Limits {
            bytes: 2 * MAX_BYTES,
        },
    )
    .read_info()?;
    // Other programs move text after the pixels, and change its kind of chunk.
    reader.finish()?;
    let info = reader.info();
    let [first, second] = keywords.map(|keyword| {
        if let Some(mut chunk) = info
            .utf8_text
            .iter()
            .find(|it| it.keyword == keyword)
            .cloned()
        {
            chunk.decompress_text_with_limit(MAX_BYTES)?;
            return chunk.get_text().map(Some);
        }
        if let Some(mut chunk) = info
            .compressed_latin1_text
            .iter()
            .find(|it| it.keyword == keyword)
            .cloned()
        {
            chunk.decompress_text_with_limit(MAX_BYTES)?;
            return chunk.get_text().map(Some);
        }
        Ok(info
            .uncompressed_latin1_text
            .iter()
            .find(|it| it.keyword == keyword)
            .map(|it| it.text.clone()))
    });
    Ok([first?, second?])
}
