//! `info`.

use std::collections::HashSet;

use anyhow::Result;
use glam::DVec3;
use serde_json::{Map, Value, json};
use tidemark_core::components::{GlobalTransform, MeshInstance, Splats};
use tidemark_core::formats::Format;
use tidemark_core::hecs::World;
use tidemark_core::scan::Scan;
use tidemark_core::scene::{GuessedUp, ProjectionKind, Scene, VERSION};

use super::print;
use crate::cli::InfoArgs;
use crate::files::Files;
use crate::subject::Subject;

/// Facts about a file, for people and for scripts.
#[derive(Default)]
struct Facts {
    lines: Vec<String>,
    json: Map<String, Value>,
}

pub(crate) fn info(args: &InfoArgs, files: &Files) -> Result<()> {
    let name = args.file.to_string_lossy();
    let Subject {
        mut scene,
        mut library,
    } = Subject::open(&args.file, files, &args.threads.runtime()?)?;
    let is_scan = scene
        .entities
        .iter()
        .any(|it| it.scan.as_deref() == Some(&*name));
    let is_model = scene
        .entities
        .iter()
        .any(|it| it.model.as_deref() == Some(&*name));
    let mut facts = Facts::default();
    if is_scan {
        let (scan, format) = library.read_scan(&name)?;
        facts.of_scan(&scan, format);
        scene.entities.retain(|it| it.scan.is_none());
    } else if is_model {
        facts.format("gltf", None);
    }
    if is_model {
        let world = scene.spawn(&mut library, true)?;
        facts.of_meshes(&world);
        if !is_scan {
            facts.bounds(mesh_bounds(&world));
        }
    } else if !is_scan {
        let world = scene.spawn(&mut library, true)?;
        facts.of_scene(&scene, &world)?;
    }
    print(if args.json {
        serde_json::to_string_pretty(&facts.json)?
    } else {
        facts.lines.join("\n")
    })
}

fn point(at: DVec3) -> String {
    format!("{:.4},{:.4},{:.4}", at.x, at.y, at.z)
}

fn mesh_bounds(world: &World) -> [DVec3; 2] {
    let mut bounds = [DVec3::INFINITY, DVec3::NEG_INFINITY];
    for (shape, global) in &mut world.query::<(&MeshInstance, &GlobalTransform)>() {
        let world_from_mesh = global.affine();
        for vertex in shape.mesh.vertices() {
            let at = world_from_mesh.transform_point3(vertex.position.as_dvec3());
            bounds = [bounds[0].min(at), bounds[1].max(at)];
        }
    }
    bounds
}

impl Facts {
    /// The key in JSON is the label in snake case.
    fn add(&mut self, label: &str, text: impl ToString, value: impl Into<Value>) {
        self.lines.push(format!("{label:<12} {}", text.to_string()));
        self.json
            .insert(label.to_lowercase().replace(' ', "_"), value.into());
    }

    fn count(&mut self, label: &str, count: usize) {
        self.add(label, count, count);
    }

    fn flag(&mut self, label: &str, is_so: bool) {
        self.add(label, if is_so { "yes" } else { "no" }, is_so);
    }

    fn format(&mut self, name: &str, version: Option<u32>) {
        self.add(
            "format",
            version.map_or(name.into(), |version| format!("{name} {version}")),
            name,
        );
        self.json.insert("version".into(), version.into());
    }

    fn bounds(&mut self, [min, max]: [DVec3; 2]) {
        self.add(
            "bounds",
            format!("{} to {}", point(min), point(max)),
            json!({ "min": min, "max": max }),
        );
    }

    fn of_scan(&mut self, scan: &Scan, format: Format) {
        self.format(format.name(), format.version());
        self.count("splats", scan.len());
        self.add("SH degree", scan.sh_degree(), scan.sh_degree());
        self.count("dropped", scan.dropped());
        self.bounds(scan.bounds());
        let robust = scan.robust_bounds();
        let text = format!("within {:.4} of {}", robust.radius, point(robust.centre));
        self.add(
            "bulk",
            text,
            json!({ "centre": robust.centre, "radius": robust.radius }),
        );

        let up = scan.traits.upright.row(1);
        let nearest = up.abs().max_position();
        let axis = format!(
            "{}{}",
            if up[nearest] < 0.0 { "-" } else { "" },
            ["x", "y", "z"][nearest]
        );
        let is_tilted = up[nearest].abs() < 1.0 - 1e-9;
        self.add(
            "up axis",
            if is_tilted {
                format!("{axis}, tilted to {}", point(up))
            } else {
                axis.clone()
            },
            axis,
        );
        self.json.insert("up".into(), json!(up));
        if let Some(guess) = GuessedUp::of(scan) {
            self.guessed_up(guess);
        }
        self.flag("antialiased", scan.traits.antialiased);
    }

    /// As the keys of a scene file.
    fn guessed_up(&mut self, guess: GuessedUp) {
        let axis = guess.up_axis.to_string();
        let rotation = guess.rotation.map(|it| format!(", rotation = {it}"));
        self.add(
            "guessed up",
            format!("up_axis = \"{axis}\"{}", rotation.unwrap_or_default()),
            json!({ "up": guess.up, "up_axis": axis, "rotation": guess.rotation }),
        );
    }

    /// A mesh counts once for each instance, and a texture only once.
    fn of_meshes(&mut self, world: &World) {
        let meshes = Vec::from_iter(
            world
                .query::<&MeshInstance>()
                .iter()
                .map(|shape| shape.mesh.clone()),
        );
        let textures = meshes
            .iter()
            .filter_map(|mesh| Some(mesh.material.texture.as_ref()?.generation()));
        self.count("meshes", meshes.len());
        self.count(
            "triangles",
            meshes.iter().map(|mesh| mesh.triangles().len()).sum(),
        );
        self.count(
            "vertices",
            meshes.iter().map(|mesh| mesh.vertices().len()).sum(),
        );
        self.count("textures", textures.collect::<HashSet<_>>().len());
    }

    fn of_scene(&mut self, scene: &Scene, world: &World) -> Result<()> {
        self.format("scene", Some(VERSION));
        self.add("size", scene.size, json!(scene.size));
        self.add("time", scene.time, scene.time);

        let mut still = scene.clone();
        still.leave_path()?;
        let eye = still.camera.eye.unwrap_or_default();
        let target = still.camera.target.unwrap_or_default();
        let projection = still.camera.projection;
        let fov = still.camera.fov;
        let mut text = format!("from {} to {}", point(eye), point(target));
        if projection != ProjectionKind::Pinhole {
            text += &format!(", {projection:?}").to_lowercase();
        }
        if let Some(fov) = fov {
            text += &format!(", with a fov of {fov:.1}");
        }
        self.add(
            "camera",
            text,
            json!({ "eye": eye, "target": target, "fov": fov, "projection": projection }),
        );
        self.count("keyframes", scene.camera.path.len());

        self.flag("water", scene.water.is_some());
        self.count("entities", scene.entities.len());
        self.count(
            "splats",
            world
                .query::<&Splats>()
                .iter()
                .map(|splats| splats.scan.len())
                .sum(),
        );
        self.of_meshes(world);
        let files = Vec::from_iter(scene.files());
        self.add(
            "files",
            if files.is_empty() {
                "none".into()
            } else {
                files.join(", ")
            },
            files,
        );
        Ok(())
    }
}
