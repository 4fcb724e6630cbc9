//! What a host has loaded, by handle, and the loads that are under way.

use std::collections::HashMap;

use tidemark_core::components::{Bed, Model, Splats, omissions};
use tidemark_core::hecs::World;
use tidemark_core::loader::{Loader, Monitor};
use tidemark_core::mesh::{Environment, Map, Mesh};
use tidemark_core::scene::{BUILT_IN, Entity};
use tidemark_core::{Runtime, Versioned};

use crate::failure::{Failure, Result, argument, guard};
use crate::numbers::*;
use crate::platform::{self, JobThreads};
use crate::source::Source;
use crate::structs::tm_resource;

/// What an entity draws. A glTF file may have both a model and a scan.
#[derive(Clone, Default)]
pub(crate) struct Object {
    pub(crate) mesh: Option<Versioned<Mesh>>,
    pub(crate) model: Option<Model>,
    pub(crate) splats: Option<Splats>,
    /// Its file's name, if it has one.
    pub(crate) name: Option<String>,
    /// A line on what is left out of it.
    pub(crate) omissions: Option<String>,
}

#[derive(Clone)]
pub(crate) enum Resource {
    Object(Box<Object>),
    Texture(Map),
    Environment(Environment),
    Bed(Bed),
}

#[derive(Default)]
pub(crate) struct Resources {
    /// `None` while it is loading.
    all: HashMap<tm_resource, Option<Result<Resource>>>,
    last: tm_resource,
    /// Dropped before the threads, so that their jobs are cancelled before they are waited for.
    loader: Loader<tm_resource, Result<Resource>>,
    threads: JobThreads,
}

impl Resources {
    fn next_handle(&mut self) -> Result<tm_resource> {
        if self.last + 1 == TM_RESOURCE_CURRENT {
            return Err(argument("this app has used every handle"));
        }
        self.last += 1;
        Ok(self.last)
    }

    pub(crate) fn insert(&mut self, resource: Resource) -> Result<tm_resource> {
        let handle = self.next_handle()?;
        self.all.insert(handle, Some(Ok(resource)));
        Ok(handle)
    }

    /// A load has threads of its own, or it would hold up the frames.
    pub(crate) fn start(
        &mut self,
        kind: i32,
        source: Source,
        threads: usize,
    ) -> Result<tm_resource> {
        let handle = self.next_handle()?;
        let job = self.loader.start(handle, move |monitor| {
            guard(|| load(kind, source, &platform::runtime(threads)?, monitor))
        });
        self.threads.run(job)?;
        self.all.insert(handle, None);
        Ok(handle)
    }

    /// Takes in the loads that have ended.
    pub(crate) fn poll(&mut self) {
        self.threads.join_finished();
        while let Some((handle, outcome)) = self.loader.poll() {
            self.all.insert(handle, Some(outcome));
        }
    }

    /// `None` while it is loading.
    pub(crate) fn outcome(&self, handle: tm_resource) -> Result<Option<&Result<Resource>>> {
        let stale = || {
            Failure::new(
                TM_ERROR_STALE,
                format_args!("there is no resource {handle}"),
            )
        };
        Ok(self.all.get(&handle).ok_or_else(stale)?.as_ref())
    }

    /// How much of its present file a load has read.
    pub(crate) fn part(&self, handle: tm_resource) -> f64 {
        self.loader
            .progress(&handle)
            .map_or(0.0, |it| it.fraction())
    }

    /// `None` for 0. `pick` gives `None` for a resource of another kind than `what`.
    pub(crate) fn get<T>(
        &self,
        handle: tm_resource,
        what: &str,
        pick: impl FnOnce(Resource) -> Option<T>,
    ) -> Result<Option<T>> {
        if handle == 0 {
            return Ok(None);
        }
        let loading = || {
            Failure::new(
                TM_ERROR_ABSENT,
                format_args!("resource {handle} is still loading"),
            )
        };
        let resource = self.outcome(handle)?.ok_or_else(loading)?.clone()?;
        let wrong = || argument(format_args!("resource {handle} is not {what}"));
        pick(resource).map(Some).ok_or_else(wrong)
    }

    pub(crate) fn object(&self, handle: tm_resource) -> Result<Option<Object>> {
        self.get(handle, "an object", |resource| match resource {
            Resource::Object(object) => Some(*object),
            _ => None,
        })
    }

    pub(crate) fn texture(&self, handle: tm_resource) -> Result<Option<Map>> {
        self.get(handle, "a texture", |resource| match resource {
            Resource::Texture(map) => Some(map),
            _ => None,
        })
    }

    pub(crate) fn release(&mut self, handle: tm_resource) -> Result<()> {
        self.outcome(handle)?;
        self.all.remove(&handle);
        self.loader.cancel(&handle);
        Ok(())
    }
}

/// `kind` is a `TM_RESOURCE_` number.
pub(crate) fn load(
    kind: i32,
    source: Source,
    runtime: &Runtime,
    monitor: &Monitor,
) -> Result<Resource> {
    let name = source.name.clone();
    let mut library = monitor.watch(source.library(runtime));
    match kind {
        TM_RESOURCE_TEXTURE => return Ok(Resource::Texture(library.texture(&name)?)),
        TM_RESOURCE_ENVIRONMENT => return Ok(Resource::Environment(library.environment(&name)?)),
        TM_RESOURCE_BED => return Ok(Resource::Bed(library.bed(Some(&name))?)),
        _ => {}
    }
    let mut object = Object::default();
    if name.starts_with(BUILT_IN) {
        object.model = library.model(&name).ok();
        if object.model.is_none() {
            object.splats = Some(library.splats(&name)?);
        }
    } else {
        let entities = library.scene(&name)?.entities;
        let is_scan = |it: &Entity| it.scan.as_ref() == Some(&name);
        let is_model = |it: &Entity| it.model.as_ref() == Some(&name);
        if entities.is_empty() || !entities.iter().all(|it| is_scan(it) || is_model(it)) {
            let cause = format_args!("{name}: this is a whole scene, for tm_open");
            return Err(Failure::new(TM_ERROR_FILE, cause));
        }
        object.splats = entities
            .iter()
            .any(is_scan)
            .then(|| library.splats(&name))
            .transpose()?;
        object.model = entities
            .iter()
            .any(is_model)
            .then(|| library.model(&name))
            .transpose()?;
    }
    let mut scratch = World::new();
    scratch.extend(object.splats.clone().map(|it| (it,)));
    scratch.extend(object.model.clone().map(|it| (it,)));
    object.omissions = omissions(&scratch);
    object.name = Some(name);
    Ok(Resource::Object(Box::new(object)))
}
