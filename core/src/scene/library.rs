//! The files that a scene names, each loaded once.

use std::collections::{BTreeSet, HashMap};
use std::io::{self, Cursor};
use std::sync::{Arc, Mutex, PoisonError};

use tidemark_layout::materials::MAP_COLOUR;

use super::fingerprint::Fingerprints;
use super::{BUILT_IN, LightSettings, Scene, ShapeKind, picture_root};
use crate::components::{Bed, Model, Splats};
use crate::formats::{self, Cause, File, Format, LoadError, SOG_FILES};
use crate::mesh::{Bitmap, Environment, Filter, Map, Mesh};
use crate::place::{Open, Place};
use crate::scan::Scan;
use crate::{Runtime, Versioned, generated};

/// Opens a file on disk as a [`Library`] wants it.
pub fn open_path(path: &std::path::Path) -> io::Result<Box<dyn File>> {
    match path.metadata()? {
        it if it.is_dir() => Err(io::ErrorKind::IsADirectory.into()),
        it if !it.is_file() => Err(io::Error::other(
            "a pipe or a device cannot be read here: save it to a file first",
        )),
        _ => Ok(Box::new(std::fs::File::open(path)?)),
    }
}

/// Loads files by name, and keeps them, so that entities and worlds share them.
///
/// ```
/// use tidemark_core::Runtime;
/// use tidemark_core::scene::Library;
///
/// let mut library = Library::on_disk(&Runtime::default());
/// let world = library.scene("missing.spz").and_then(|mut scene| scene.spawn(&mut library, false));
/// assert!(world.is_err_and(|error| error.to_string().starts_with("missing.spz: ")));
/// ```
pub struct Library {
    pub(super) runtime: Runtime,
    pub(super) open: Open,
    pub(super) search_folders: Vec<String>,
    pub(super) is_streaming: bool,
    picture_root: Option<String>,
    /// Each file that a PNG has named, and those that it names in turn.
    pub(super) fingerprints: Mutex<HashMap<String, Fingerprints>>,
    scans: HashMap<String, Versioned<Scan>>,
    /// `None` for a scan that has no levels of its own.
    places: HashMap<String, Option<Arc<Place>>>,
    models: HashMap<String, Model>,
    textures: HashMap<String, Versioned<Bitmap>>,
    environments: HashMap<String, Environment>,
    beds: HashMap<String, Bed>,
    shapes: HashMap<(ShapeKind, Option<String>), Versioned<Mesh>>,
}

/// The folder part of a name, with its trailing separator.
pub(super) fn folder(name: &str) -> &str {
    name.rfind(['/', '\\']).map_or("", |at| &name[..=at])
}

fn unknown(name: &str, built_in: &[&str]) -> LoadError {
    let cause = format!("unknown; it can be {}", built_in.join(" or "));
    LoadError::new(name, Cause::Corrupt(cause))
}

impl Library {
    /// `open` takes a name as a scene gives it. For a folder, it fails with
    /// [`io::ErrorKind::IsADirectory`].
    pub fn new(
        runtime: &Runtime,
        open: impl Fn(&str) -> io::Result<Box<dyn File>> + Send + 'static,
    ) -> Self {
        let open = Mutex::new(open);
        Self::concurrent(runtime, move |name| {
            open.lock().unwrap_or_else(PoisonError::into_inner)(name)
        })
    }

    /// As [`new`](Self::new), but several threads may be in `open` at once, so that a part of a
    /// streamed scan that is slow to open holds up no other.
    pub fn concurrent(
        runtime: &Runtime,
        open: impl Fn(&str) -> io::Result<Box<dyn File>> + Send + Sync + 'static,
    ) -> Self {
        let (scans, places, models, textures, beds, shapes) = Default::default();
        Self {
            runtime: runtime.clone(),
            open: Arc::new(open),
            is_streaming: false,
            search_folders: Vec::new(),
            picture_root: None,
            environments: HashMap::new(),
            fingerprints: Mutex::default(),
            scans,
            places,
            models,
            textures,
            beds,
            shapes,
        }
    }

    /// It reads files from disk, by their paths.
    pub fn on_disk(runtime: &Runtime) -> Self {
        Self::concurrent(runtime, |name| open_path(name.as_ref()))
    }

    /// It has only what is built in, and what is [inserted](Self::insert_scan).
    pub fn without_files(runtime: &Runtime) -> Self {
        Self::concurrent(runtime, |_| Err(io::ErrorKind::NotFound.into()))
    }

    /// It has only what is built in, and these files, by name.
    pub fn in_memory(runtime: &Runtime, files: HashMap<String, Arc<[u8]>>) -> Self {
        Self::concurrent(runtime, move |name| {
            Ok(Box::new(Cursor::new(Arc::clone(
                files.get(name).ok_or(io::ErrorKind::NotFound)?,
            ))))
        })
    }

    /// Looks in these folders too for the files that a PNG's scene needs.
    pub fn with_search_folders(self, search_folders: Vec<String>) -> Self {
        Self {
            search_folders,
            ..self
        }
    }

    /// Lets a model name a picture anywhere in this folder or below, by a path such as
    /// `../textures/card.png`. Give it as the models are named: absolute if they are. `/` allows
    /// any folder. Buffers stay confined to their model's folder.
    pub fn with_picture_root(self, root: &str) -> Self {
        Self {
            picture_root: Some(root.into()),
            ..self
        }
    }

    /// Makes [`splats`](Self::splats) read only the coarsest level of a streamed SOG, and leave the
    /// rest to the frames that need it. Spawning a scene that has a budget does the same.
    pub fn streaming(self) -> Self {
        Self {
            is_streaming: true,
            ..self
        }
    }

    /// Opens every file through `wrapper`, which is given the current opener.
    pub(crate) fn wrap_open(
        self,
        wrapper: impl Fn(&Open, &str) -> io::Result<Box<dyn File>> + Send + Sync + 'static,
    ) -> Self {
        let open = self.open;
        Self {
            open: Arc::new(move |name| wrapper(&open, name)),
            ..self
        }
    }

    /// Takes over what another library has loaded of a scene's files. The caller knows that they
    /// have not changed.
    pub fn reuse(&mut self, other: &Self, scene: &Scene) {
        fn copy<T: Clone>(
            to: &mut HashMap<String, T>,
            from: &HashMap<String, T>,
            files: &BTreeSet<String>,
        ) {
            let is_wanted = |name: &String| files.contains(name) || name.starts_with(BUILT_IN);
            let wanted = from.iter().filter(|(name, _)| is_wanted(name));
            to.extend(wanted.map(|(name, it)| (name.clone(), it.clone())));
        }
        let files = &scene.files();
        copy(&mut self.scans, &other.scans, files);
        copy(&mut self.places, &other.places, files);
        copy(&mut self.models, &other.models, files);
        copy(&mut self.textures, &other.textures, files);
        copy(&mut self.environments, &other.environments, files);
        copy(&mut self.beds, &other.beds, files);
    }

    /// Gives a name to a scan that is already in memory.
    pub fn insert_scan(&mut self, name: &str, scan: Scan) {
        self.scans.insert(name.into(), Versioned::new(scan));
        self.places.insert(name.into(), None);
    }

    /// Opens the files beside `name`.
    fn siblings(&self, name: &str) -> impl Fn(&str) -> io::Result<Box<dyn File>> {
        let folder = folder(name);
        move |sibling| (self.open)(&format!("{folder}{sibling}"))
    }

    /// Opens a picture that the model `name` gives a path with `..` in it.
    fn outside(&self, name: &str, path: &str) -> io::Result<Box<dyn File>> {
        let refusal = || io::Error::other(picture_root::OUTSIDE);
        let root = self.picture_root.as_deref().ok_or_else(refusal)?;
        (self.open)(&picture_root::resolve(
            &format!("{}{path}", folder(name)),
            root,
        )?)
    }

    fn open(&self, name: &str) -> Result<Box<dyn File>, LoadError> {
        (self.open)(name).map_err(|error| LoadError::new(name, error))
    }

    fn is_folder(&self, name: &str) -> bool {
        (self.open)(name).is_err_and(|error| error.kind() == io::ErrorKind::IsADirectory)
    }

    /// `name` itself, or for a folder the index file of the SOG scan in it.
    pub(super) fn main_file(&self, name: &str) -> String {
        if !self.is_folder(name) {
            return name.into();
        }
        let inside = SOG_FILES.map(|file| format!("{name}/{file}"));
        inside
            .iter()
            .find(|file| (self.open)(file).is_ok())
            .unwrap_or(&inside[0])
            .clone()
    }

    /// The files that a model or a scan names, by their paths from its folder.
    pub(super) fn parts(&self, file: &str) -> Vec<String> {
        (self.open)(file).map_or(Vec::new(), |mut file| formats::named_files(&mut file))
    }

    /// Every file that belongs to a scene, with the buffers, textures and images that its models
    /// and scans name, whether or not drawing it reads them.
    pub fn files_of(&self, scene: &Scene) -> Vec<String> {
        let mut files = Vec::new();
        for file in scene.files().iter().map(|name| self.main_file(name)) {
            let from_here = |part: String| {
                if part.starts_with('/') {
                    part
                } else {
                    format!("{}{part}", folder(&file))
                }
            };
            files.extend(
                self.parts(&file)
                    .into_iter()
                    .map(|part| from_here(part.replace('\\', "/"))),
            );
            files.push(file);
        }
        files
    }

    /// Reads a scan's file. A folder is read as the SOG scan in it.
    pub fn read_scan(&self, name: &str) -> Result<(Scan, Format), LoadError> {
        let main_file = self.main_file(name);
        let file = self.open(&main_file).map_err(|error| {
            let format = formats::foreign_folder(|file| {
                self.is_folder(name) && (self.open)(&format!("{name}/{file}")).is_ok()
            });
            format.map_or(error, |format| LoadError::new(name, Cause::Foreign(format)))
        })?;
        formats::load(&main_file, file, &self.siblings(&main_file), &self.runtime)
    }

    /// A scan, which is read only once.
    pub fn scan(&mut self, name: &str) -> Result<Versioned<Scan>, LoadError> {
        if !self.scans.contains_key(name) {
            let failure = |cause| LoadError::new(name, cause);
            let scan = match name.strip_prefix(BUILT_IN) {
                Some("still-life") => generated::still_life(&self.runtime).map_err(failure)?,
                Some("amphora") => generated::amphora(&self.runtime).map_err(failure)?,
                Some("islet") => generated::islet(&self.runtime).map_err(failure)?,
                Some(_) => {
                    let names = ["builtin:still-life", "builtin:amphora", "builtin:islet"];
                    return Err(unknown(name, &names));
                }
                None => self.read_scan(name)?.0,
            };
            let scan = formats::drawable(name, scan)?;
            self.scans.insert(name.into(), Versioned::new(scan));
        }
        Ok(self.scans[name].clone())
    }

    /// The component that draws a scan.
    pub fn splats(&mut self, name: &str) -> Result<Splats, LoadError> {
        if self.is_streaming
            && let Some(place) = self.place(name)
        {
            return Ok(Splats::streamed(place));
        }
        let whole = Splats::new(self.scan(name)?);
        let place = self.place(name);
        Ok(Splats { place, ..whole })
    }

    /// The levels of detail in a scan's file, if it has any. They are looked for only once.
    fn place(&mut self, name: &str) -> Option<Arc<Place>> {
        if !self.places.contains_key(name) && !name.starts_with(BUILT_IN) {
            let file = self.main_file(name);
            let place = Place::open(&file, folder(&file), &self.open, &self.runtime);
            self.places.insert(name.into(), place.map(Arc::new));
        }
        self.places.get(name)?.clone()
    }

    /// A glTF model, which is read only once.
    pub fn model(&mut self, name: &str) -> Result<Model, LoadError> {
        if !self.models.contains_key(name) {
            let model = match name.strip_prefix(BUILT_IN) {
                Some("boat") => generated::boat(),
                Some(_) => return Err(unknown(name, &["builtin:boat"])),
                None => self.read_model(name)?,
            };
            self.models.insert(name.into(), model);
        }
        Ok(self.models[name].clone())
    }

    fn read_model(&self, name: &str) -> Result<Model, LoadError> {
        let rig = formats::load_model(
            name,
            self.open(name)?,
            &self.siblings(name),
            &|path| self.outside(name, path),
            &self.runtime,
        )?;
        Ok(Model::of_rig(rig, &self.runtime))
    }

    /// An `.exr` or `.hdr` picture, or [`LightSettings::STUDIO`], which is prefiltered only once.
    pub fn environment(&mut self, name: &str) -> Result<Environment, LoadError> {
        if !self.environments.contains_key(name) {
            let environment = if name == LightSettings::STUDIO {
                generated::studio(&self.runtime).map_err(|it| LoadError::new(name, it))?
            } else if name.starts_with(BUILT_IN) {
                return Err(unknown(name, &[LightSettings::STUDIO]));
            } else {
                formats::load_environment(name, &mut self.open(name)?, &self.runtime)?
            };
            self.environments.insert(name.into(), environment);
        }
        Ok(self.environments[name].clone())
    }

    fn picture(&self, name: &str) -> Result<Box<dyn File>, LoadError> {
        match name.strip_prefix(BUILT_IN) {
            Some("pebbles") if tidemark_assets::PEBBLES.is_empty() => self.open(name),
            Some("pebbles") => Ok(Box::new(Cursor::new(tidemark_assets::PEBBLES))),
            Some(_) => Err(unknown(name, &["builtin:pebbles"])),
            None => self.open(name),
        }
    }

    /// A picture of stones, or with `None` the built-in one.
    pub fn bed(&mut self, name: Option<&str>) -> Result<Bed, LoadError> {
        let name = name.unwrap_or("builtin:pebbles");
        if !self.beds.contains_key(name) {
            let texture = formats::load_bed(name, self.picture(name)?, &self.runtime)?;
            self.beds.insert(name.into(), Bed(texture));
        }
        Ok(self.beds[name].clone())
    }

    /// A picture for a shape's colour map, which is read only once.
    pub fn texture(&mut self, name: &str) -> Result<Map, LoadError> {
        if !self.textures.contains_key(name) {
            let bitmap = formats::load_colour_map(name, self.picture(name)?, &self.runtime)?;
            self.textures.insert(name.into(), bitmap);
        }
        Ok(Map {
            filter: Filter::Anisotropic,
            ..Map::new(self.textures[name].clone())
        })
    }

    /// A shape's mesh, with a picture on it if one is named.
    pub fn shape(
        &mut self,
        kind: ShapeKind,
        texture: Option<&str>,
    ) -> Result<Versioned<Mesh>, LoadError> {
        let map = texture.map(|name| self.texture(name)).transpose()?;
        let make = || {
            let mut mesh = match kind {
                ShapeKind::Box => Mesh::cube(),
                ShapeKind::Sphere => Mesh::sphere(),
                ShapeKind::Plane => Mesh::plane(),
            };
            mesh.material.maps[MAP_COLOUR as usize] = map;
            Versioned::new(mesh)
        };
        Ok(self
            .shapes
            .entry((kind, texture.map(String::from)))
            .or_insert_with(make)
            .clone())
    }
}
