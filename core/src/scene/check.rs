//! What can be wrong with a scene whose keys and types are right.

use std::collections::HashMap;
use std::ops::RangeInclusive;

use glam::{DVec3, Vec3};

use super::{CameraSettings, Entity, LightSettings, ProjectionKind, Scale, Scene, SceneError};
use crate::components::{
    Animation, EnvironmentMap, Float, Lens, Light, Model, Parent, Projection, ToneMapping,
    Transform, Water,
};

/// Lengths, angles and times are within this of zero, which keeps all arithmetic on them finite.
const LARGEST: f64 = 1e12;
/// Focal lengths, and the heights of orthographic frames.
const SCALES: RangeInclusive<f64> = 1e-9..=1e9;

/// A wrong value: its key, as in `entity.2.parent`, and what is wrong with it.
pub(super) struct Mistake {
    pub(super) key: String,
    pub(super) cause: String,
}

/// Checks the values of one table.
struct Table(String);

impl Table {
    fn require(
        &self,
        is_right: bool,
        key: &str,
        cause: impl FnOnce() -> String,
    ) -> Result<(), Mistake> {
        is_right.then_some(()).ok_or_else(|| Mistake {
            key: format!("{}{key}", self.0),
            cause: cause(),
        })
    }

    fn within<T: PartialOrd + std::fmt::Display>(
        &self,
        key: &str,
        value: impl Into<Option<T>>,
        range: RangeInclusive<T>,
    ) -> Result<(), Mistake> {
        let is_right = value.into().is_none_or(|value| range.contains(&value));
        self.require(is_right, key, || {
            format!("{key} must be from {} to {}", range.start(), range.end())
        })
    }

    fn finite(&self, key: &str, value: impl Into<Option<DVec3>>) -> Result<(), Mistake> {
        let is_right = value
            .into()
            .is_none_or(|value| value.abs().cmple(DVec3::splat(LARGEST)).all());
        self.require(is_right, key, || {
            format!("{key} must be finite, and within {LARGEST:e} of zero")
        })
    }

    fn angle(&self, key: &str, degrees: f32) -> Result<(), Mistake> {
        self.finite(key, DVec3::splat(degrees.into()))
    }

    fn fov(&self, degrees: Option<f64>, projection: Projection) -> Result<(), Mistake> {
        // As an `f32`, which is how the C ABI holds it.
        let range = Projection::NARROWEST_FOV as f32..=projection.widest_fov() as f32;
        self.within("fov", degrees.map(|it| it as f32), range)
    }

    fn view(&self, eye: Option<DVec3>, target: Option<DVec3>) -> Result<(), Mistake> {
        self.finite("eye", eye)?;
        self.finite("target", target)?;
        self.require(eye.is_none() || eye != target, "target", || {
            "the eye and the target are the same point".into()
        })
    }
}

pub(super) fn check(scene: &Scene) -> Result<(), Mistake> {
    let top = Table(String::new());
    let light = Table("light.".into());
    let lens = Table("lens.".into());
    top.within("time", scene.time, 0.0..=LARGEST)?;
    top.require(scene.bed.is_none() || scene.water.is_some(), "bed", || {
        "a bed needs water".into()
    })?;
    top.require(
        scene.lens == Lens::default() || scene.water.is_some(),
        "lens",
        || "a lens needs water".into(),
    )?;
    let is_hidden = scene.transparent && scene.water.is_some();
    top.require(!is_hidden, "transparent", || {
        "water and its sky fill the frame, so nothing is transparent".into()
    })?;
    top.within("budget", scene.budget, 1..=u32::MAX)?;
    top.within("memory", scene.memory, 1..=u32::MAX)?;
    let is_mesh = |it: &Entity| it.model.is_some() || it.shape.is_some();
    let has_meshes = scene.entities.iter().any(is_mesh);
    camera(&scene.camera, scene.water.is_some(), has_meshes)?;
    light.within("elevation", scene.light.elevation, Light::ELEVATIONS)?;
    light.angle("azimuth", scene.light.azimuth)?;
    light.within("sun", scene.light.sun, Light::IRRADIANCES)?;
    light.within("ambient", scene.light.ambient, Light::IRRADIANCES)?;
    environment(&light, &scene.light)?;
    let Lens {
        exposure,
        bloom,
        glare,
        grain,
        aperture_angle,
        ..
    } = scene.lens;
    for (key, amount) in [
        ("exposure", exposure),
        ("bloom", bloom),
        ("glare", glare),
        ("grain", grain),
    ] {
        lens.within(key, amount, Lens::AMOUNTS)?;
    }
    lens.angle("aperture_angle", aperture_angle)?;
    if let Some(settings) = &scene.water {
        water(settings)?;
    }
    let tables = || {
        (0..)
            .map(|index| Table(format!("entity.{index}.")))
            .zip(&scene.entities)
    };
    tables().try_for_each(|(table, it)| entity(&table, it, scene.water.is_some()))?;
    family(scene, tables())
}

fn camera(camera: &CameraSettings, has_water: bool, has_meshes: bool) -> Result<(), Mistake> {
    let table = Table("camera.".into());
    table.view(camera.eye, camera.target)?;
    roll(&table, camera)?;
    projection(&table, camera, has_water, has_meshes)?;
    focal_length(&table, camera)?;
    table.require(
        camera.near.is_none_or(|near| near > 0.0 && near <= LARGEST),
        "near",
        || "near must be above 0".into(),
    )?;
    table.within("pitch", camera.pitch, -90.0..=90.0)?;
    table.within("turn", camera.turn, 0.01..=LARGEST)?;
    for (index, key) in camera.path.iter().enumerate() {
        let table = Table(format!("camera.path.{index}."));
        table.view(Some(key.eye), Some(key.target))?;
        table.fov(key.fov, camera.model())?;
        let may_zoom = camera.intrinsics.is_none()
            && matches!(
                camera.projection,
                ProjectionKind::Pinhole | ProjectionKind::Fisheye
            );
        table.require(key.fov.is_none() || may_zoom, "fov", || {
            "a keyframe's fov needs a pinhole or a fisheye, without intrinsics".into()
        })?;
        table.within("time", key.time, 0.0..=LARGEST)?;
        let is_later = index == 0 || key.time > camera.path[index - 1].time;
        table.require(is_later, "time", || {
            "each keyframe must be later than the one before".into()
        })?;
    }
    Ok(())
}

fn roll(table: &Table, camera: &CameraSettings) -> Result<(), Mistake> {
    table.finite("roll", camera.roll.map(DVec3::splat))?;
    table.finite("up", camera.up)?;
    let Some(up) = camera.up else {
        return Ok(());
    };
    table.require(camera.roll.is_none(), "up", || {
        "up and roll both give the camera's roll: keep one".into()
    })?;
    table.require(camera.path.is_empty(), "up", || {
        "a camera on a path takes roll, and not up".into()
    })?;
    let forward = camera.eye.zip(camera.target).map(|(eye, to)| to - eye);
    let is_across = |forward: DVec3| up.normalize().cross(forward.normalize()).length() > 1e-9;
    table.require(
        up != DVec3::ZERO && forward.is_none_or(is_across),
        "up",
        || "up must not be zero, or lie along the line from the eye to the target".into(),
    )
}

fn projection(
    table: &Table,
    camera: &CameraSettings,
    has_water: bool,
    has_meshes: bool,
) -> Result<(), Mistake> {
    let count = camera.projection.coefficient_count();
    table.require(camera.distortion.len() <= count, "distortion", || {
        match camera.projection {
            ProjectionKind::Pinhole => "distortion is at most k1, k2, p1, p2, k3, k4, k5, k6",
            ProjectionKind::Fisheye => "a fisheye's distortion is at most k1, k2, k3, k4",
            _ => "distortion needs a pinhole or a fisheye",
        }
        .into()
    })?;
    for &coefficient in &camera.distortion {
        table.finite("distortion", DVec3::splat(coefficient))?;
    }
    let refusal = camera.model().refusal(has_water, has_meshes);
    let key = match camera.projection {
        ProjectionKind::Pinhole => "distortion",
        _ => "projection",
    };
    table.require(refusal.is_none(), key, || refusal.unwrap_or_default())
}

fn focal_length(table: &Table, camera: &CameraSettings) -> Result<(), Mistake> {
    let keys = [
        ("fov", camera.fov.is_some()),
        ("ortho_height", camera.ortho_height.is_some()),
        ("intrinsics", camera.intrinsics.is_some()),
    ];
    let mut given = keys.iter().filter(|it| it.1).map(|it| it.0);
    if let Some(key) = given.next() {
        table.require(
            camera.projection != ProjectionKind::Equirectangular,
            key,
            || format!("an equirectangular camera shows the whole sphere, so it takes no {key}"),
        )?;
        if let Some(other) = given.next() {
            table.require(false, other, || {
                format!("{key} and {other} both give the focal length: keep one")
            })?;
        }
    }
    table.fov(camera.fov, camera.model())?;
    let is_orthographic = camera.projection == ProjectionKind::Orthographic;
    if let Some(height) = camera.ortho_height {
        table.require(is_orthographic, "ortho_height", || {
            "ortho_height needs the orthographic projection".into()
        })?;
        table.require(SCALES.contains(&height), "ortho_height", || {
            "ortho_height must be from 1e-9 to 1e9".into()
        })?;
    }
    if let Some(it) = camera.intrinsics {
        let table = Table("camera.intrinsics.".into());
        let is_sound = SCALES.contains(&it.focal.x) && SCALES.contains(&it.focal.y);
        table.require(is_sound, "focal", || {
            "each focal length must be from 1e-9 to 1e9".into()
        })?;
        table.finite("principal", it.principal.map(|it| it.extend(0.0)))?;
    }
    Ok(())
}

fn environment(table: &Table, light: &LightSettings) -> Result<(), Mistake> {
    let strength = light.environment_strength;
    let rotation = light.environment_rotation;
    for (key, is_given) in [
        ("environment_strength", strength.is_some()),
        ("environment_rotation", rotation.is_some()),
        (
            "environment_background",
            light.environment_background.is_some(),
        ),
    ] {
        table.require(!is_given || light.environment.is_some(), key, || {
            format!("{key} needs an environment")
        })?;
    }
    table.within("environment_strength", strength, EnvironmentMap::STRENGTHS)?;
    table.angle("environment_rotation", rotation.unwrap_or_default())?;
    table.within("exposure", light.exposure, ToneMapping::EXPOSURES)
}

/// Refuses a name or an index that the model in `file` does not have, and lists those that it has.
pub(super) fn check_animation(
    file: &str,
    model: &Model,
    choice: &Animation,
) -> Result<(), SceneError> {
    const MOST_LISTED: usize = 40;
    let wanted = match choice {
        _ if model.playing(Some(choice)).is_some() => return Ok(()),
        Animation::Default(_) => return Ok(()),
        Animation::Index(index) => index.to_string(),
        Animation::Name(name) => format!("{name:?}"),
    };
    let clips = model.rig().clips.iter().enumerate().take(MOST_LISTED);
    let listed = Vec::from_iter(clips.map(|(index, clip)| format!("{index} {:?}", clip.name)));
    let listed = if listed.is_empty() {
        "none".into()
    } else {
        listed.join(", ")
    };
    Err(SceneError::Invalid {
        place: format!("{file}: "),
        cause: format!("there is no animation {wanted}; it has {listed}"),
    })
}

fn water(water: &Water) -> Result<(), Mistake> {
    let table = Table("water.".into());
    table.within("wind_speed", water.wind_speed, Water::WIND_SPEEDS)?;
    table.angle("wind_direction", water.wind_direction)?;
    table.within("wave_height", water.wave_height, Water::WAVE_HEIGHTS)?;
    table.within("depth", water.depth, Water::DEPTHS)?;
    table.within("clarity", water.clarity, Water::CLARITIES)
}

fn entity(table: &Table, entity: &Entity, has_water: bool) -> Result<(), Mistake> {
    let scan = entity.scan.is_some();
    let model = entity.model.is_some();
    let shape = entity.shape.is_some();
    let is_one = [scan, model, shape].iter().filter(|it| **it).count() <= 1;
    table.require(is_one, if shape { "shape" } else { "model" }, || {
        "an entity is only one of scan, model and shape".into()
    })?;
    let needs = [
        (
            "colour",
            entity.colour.is_some(),
            shape || model || scan,
            "a shape, a model or a scan",
        ),
        ("texture", entity.texture.is_some(), shape, "a shape"),
        (
            "up_axis",
            entity.up_axis.is_some(),
            scan || model,
            "a scan or a model",
        ),
        ("animation", entity.animation.is_some(), model, "a model"),
        ("lights", entity.lights.is_some(), model, "a model"),
        ("sh_degree", entity.sh_degree.is_some(), scan, "a scan"),
        ("crop", entity.crop.is_some(), scan, "a scan"),
        ("crop_sphere", entity.crop_sphere.is_some(), scan, "a scan"),
        (
            "float",
            entity.float.is_some(),
            has_water && (scan || model || shape),
            "[water], and a scan, a model or a shape",
        ),
    ];
    for (key, is_given, is_met, need) in needs {
        table.require(!is_given || is_met, key, || format!("{key} needs {need}"))?;
    }
    place(table, entity.position, entity.scale.map(Scale::by_axis))?;
    table.finite("rotation", entity.rotation.map(|it| it.as_dvec3()))?;
    table.finite("spin", entity.spin.map(|it| it.as_dvec3()))?;
    table.within("float", entity.float, Float::DENSITIES)?;
    table.within("sh_degree", entity.sh_degree, 0..=4)?;
    crop(table, entity)
}

fn crop(table: &Table, entity: &Entity) -> Result<(), Mistake> {
    if let Some(numbers) = entity.crop {
        let [first, second] = [0, 3].map(|at| DVec3::from_slice(&numbers[at..]));
        table.finite("crop", first)?;
        table.finite("crop", second)?;
        table.require(first.cmpne(second).all(), "crop", || {
            "crop is x0, y0, z0, x1, y1, z1, and its corners must differ on every axis".into()
        })?;
    }
    if let Some([x, y, z, radius]) = entity.crop_sphere {
        table.finite("crop_sphere", DVec3::new(x, y, z))?;
        table.require(radius > 0.0 && radius <= LARGEST, "crop_sphere", || {
            "crop_sphere is x, y, z and a radius above 0".into()
        })?;
    }
    Ok(())
}

fn place(table: &Table, position: Option<DVec3>, scale: Option<Vec3>) -> Result<(), Mistake> {
    table.finite("position", position)?;
    table.finite("scale", scale.map(|it| it.as_dvec3()))?;
    let has_volume = scale.is_none_or(|it| it.abs().min_element() > 0.0);
    table.require(has_volume, "scale", || {
        "scale must not be 0 on any axis".into()
    })
}

fn family<'a>(
    scene: &'a Scene,
    entities: impl Iterator<Item = (Table, &'a Entity)> + Clone,
) -> Result<(), Mistake> {
    let mut named = HashMap::new();
    for (table, entity) in entities.clone() {
        if let Some(name) = entity.name.as_deref() {
            table.require(named.insert(name, entity).is_none(), "name", || {
                format!("two entities are named `{name}`")
            })?;
        }
    }
    for (table, entity) in entities {
        let Some(parent) = entity.parent.as_deref() else {
            continue;
        };
        let names = scene.entities.iter().filter_map(|it| it.name.as_deref());
        table.require(named.contains_key(parent), "parent", || {
            format!("no entity is named `{parent}`{}", suggestion(parent, names))
        })?;
        let mut line =
            std::iter::successors(Some(entity), |it| named.get(it.parent.as_deref()?).copied());
        let ends = line.nth(Parent::MAX_DEPTH).is_none();
        table.require(ends, "parent", || {
            format!(
                "its parents form a loop, or a line of more than {}",
                Parent::MAX_DEPTH - 1
            )
        })?;
    }
    Ok(())
}

/// A "did you mean" suffix that names the choice nearest to a wrong word, if any is near.
pub(super) fn suggestion<'a>(word: &str, choices: impl Iterator<Item = &'a str>) -> String {
    let scored = choices.map(|choice| {
        (
            strsim::damerau_levenshtein(&word.to_lowercase(), choice),
            choice,
        )
    });
    let nearest = scored
        .filter(|(edits, choice)| {
            *edits <= word.chars().count().div_ceil(3) || choice.contains(word)
        })
        .min();
    nearest.map_or(String::new(), |(_, choice)| {
        format!("; did you mean `{choice}`?")
    })
}

impl Scene {
    /// Finds mistakes in a scene that was made or changed in code.
    pub fn check(&self) -> Result<(), SceneError> {
        Ok(check(self)?)
    }
}

impl CameraSettings {
    /// Checks it against the ranges that a scene file allows.
    pub fn check(&self, has_water: bool) -> Result<(), SceneError> {
        Ok(camera(self, has_water, false)?)
    }
}

impl Transform {
    /// Checks its position and scale against the ranges that a scene file allows.
    #[inline]
    pub fn check(&self) -> Result<(), SceneError> {
        let is_within = |value: DVec3| value.abs().cmple(DVec3::splat(LARGEST)).all();
        let has_volume = self.scale.cmpne(Vec3::ZERO).all();
        if is_within(self.position) && is_within(self.scale.as_dvec3()) && has_volume {
            return Ok(());
        }
        Ok(place(
            &Table(String::new()),
            Some(self.position),
            Some(self.scale),
        )?)
    }
}

impl From<Mistake> for SceneError {
    fn from(mistake: Mistake) -> Self {
        Self::Invalid {
            place: String::new(),
            cause: mistake.cause,
        }
    }
}
