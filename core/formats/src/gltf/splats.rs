//! `KHR_gaussian_splatting`. Every primitive of the default scene goes into one scan, with its
//! node's global transform applied.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::io::Cursor;

use glam::{DAffine3, DVec3, Quat, Vec3, Vec4};
use serde::Deserialize;
use serde_json::Value;
use tidemark_graph::Runtime;
use tidemark_graph::boxes::around;
use tidemark_graph::colour::display_from_linear;
use tidemark_graph::scan::{MAX_SH_DEGREE, Splat, SplatSink, SplatTransform, Traits};
use tidemark_layout::splats::sh_coefficients;

use super::accessors::{Column, Views};
use super::container::{Container, items};
use super::extensions::{self, SPLAT_EXTENSIONS, is_splats};
use super::hierarchy::Hierarchy;
use super::streamed::Reader;
use crate::{Cause, File, Format, Siblings, base_colour, corrupt, splat_count, spz};

/// Splats whose attributes are in memory at once.
const BLOCK_SPLATS: usize = 1 << 16;

/// Each starts a block of the scan's builder, which can number only so many.
const MAX_PRIMITIVES: usize = 400_000;

enum Data {
    Spz(Box<spz::Packed>, DAffine3),
    /// Centres, rotations, scales, colours and opacities, then SH.
    Columns {
        columns: Vec<Column>,
        is_draft: bool,
    },
}

struct Primitive {
    data: Data,
    count: usize,
    sh_degree: u32,
    is_linear: bool,
}

pub(crate) fn read_splats(
    file: &mut dyn File,
    siblings: Siblings<'_>,
    runtime: &Runtime,
    sink: &mut impl SplatSink,
) -> Result<(Traits, Format), Cause> {
    let container = Container::read(file)?;
    extensions::check_splats(&container.json)?;
    let mut reader = Reader::new(&container, file, siblings);
    let placed = Hierarchy::read(&container.json)?.placed_meshes();
    let mut meshes = HashMap::new();
    for &(mesh, _) in &placed {
        if let Entry::Vacant(new) = meshes.entry(mesh) {
            let splats =
                items(&container.json["meshes"][mesh]["primitives"]).filter(|it| is_splats(it));
            new.insert(
                splats
                    .map(|it| Primitive::read(&mut reader, it, runtime))
                    .collect::<Result<Vec<_>, _>>()?,
            );
        }
    }
    let primitives = || {
        placed.iter().flat_map(|(mesh, place)| {
            meshes[mesh]
                .iter()
                .map(move |primitive| (primitive, *place))
        })
    };
    let sh_degree = meshes
        .values()
        .flatten()
        .map(|it| it.sh_degree)
        .max()
        .ok_or(Cause::Unknown(
            "this is a glTF model with no splats, not a scan",
        ))?;
    let counts: HashMap<_, u64> = meshes
        .iter()
        .map(|(mesh, all)| (mesh, all.iter().map(|it| it.count.max(1) as u64).sum()))
        .collect();
    splat_count(
        placed
            .iter()
            .map(|(mesh, _)| counts[mesh])
            .fold(0, u64::saturating_add),
    )?;
    if primitives().nth(MAX_PRIMITIVES).is_some() {
        return Err(corrupt(format!(
            "it places more than {MAX_PRIMITIVES} primitives of splats"
        )));
    }
    let mut antialiased = false;
    sink.begin(sh_degree);
    for (primitive, place) in primitives() {
        let shown = |splat| {
            if primitive.is_linear {
                for_display(splat)
            } else {
                splat
            }
        };
        match &primitive.data {
            Data::Spz(packed, turn) => {
                antialiased |= packed.traits.antialiased;
                sink.push(
                    primitive.count,
                    Some(&SplatTransform::new(place * *turn)),
                    |index| shown(packed.splat(index)),
                )?;
            }
            Data::Columns { columns, is_draft } => {
                let place = SplatTransform::new(place);
                for first in (0..primitive.count).step_by(BLOCK_SPLATS) {
                    let len = BLOCK_SPLATS.min(primitive.count - first);
                    let blocks = columns
                        .iter()
                        .map(|column| reader.block(column, first, len))
                        .collect::<Result<Vec<_>, _>>()?;
                    sink.push(len, Some(&place), |row| {
                        shown(decode(
                            columns
                                .iter()
                                .zip(&blocks)
                                .map(|(column, block)| column.get(block, first, row)),
                            *is_draft,
                        ))
                    })?;
                }
            }
        }
    }
    Ok((
        Traits {
            is_up_stated: true,
            antialiased,
            ..Traits::default()
        },
        Format::Gltf,
    ))
}

/// Drafts kept colour and opacity in `COLOR_0`.
fn decode(mut values: impl Iterator<Item = Vec4>, is_draft: bool) -> Splat {
    let [centre, rotation, scale, colour, opacity] =
        [(); 5].map(|()| values.next().unwrap_or_default());
    let (colour, opacity) = if is_draft {
        (colour.truncate(), opacity.w)
    } else {
        (base_colour(colour.truncate()), opacity.x)
    };
    let centre = centre.truncate().as_dvec3();
    let rotation = Quat::from_vec4(rotation);
    let mut splat = Splat {
        centre,
        scale: scale.truncate().abs(),
        rotation,
        opacity,
        colour,
        sh: Default::default(),
    };
    splat
        .sh
        .iter_mut()
        .zip(values)
        .for_each(|(out, value)| *out = value.truncate().into());
    splat
}

/// Converts linear colour to sRGB: the base colour exactly, and the SH by the transfer function's
/// slope there.
fn for_display(mut splat: Splat) -> Splat {
    const STEP: f32 = 0.01;
    let encode = |linear: Vec3| linear.map(display_from_linear);
    let slope =
        (encode(splat.colour.max(Vec3::ZERO) + STEP) - encode(splat.colour.max(Vec3::ZERO))) / STEP;
    splat.sh = splat.sh.map(|it| (Vec3::from(it) * slope).into());
    Splat {
        colour: encode(splat.colour),
        ..splat
    }
}

impl Primitive {
    fn read(reader: &mut Reader<'_>, json: &Value, runtime: &Runtime) -> Result<Self, Cause> {
        let settings = &json["extensions"][SPLAT_EXTENSIONS[0]];
        let attributes = &json["attributes"];
        if let Some(kernel) = settings["kernel"].as_str().filter(|&it| it != "ellipse") {
            return Err(corrupt(format!(
                "its splats have the kernel {kernel:?}, which is not supported"
            )));
        }
        let is_linear = settings["colorSpace"] == "lin_rec709_display";
        let compressions = SPLAT_EXTENSIONS
            .iter()
            .flat_map(|name| [&settings["extensions"][name], &json["extensions"][name]]);
        if let Some(view) = compressions
            .into_iter()
            .find_map(|it| it["bufferView"].as_u64())
        {
            let len = reader.len(view as usize)?;
            let bytes = reader.copy(view as usize, 0, len)?;
            let packed = spz::Packed::read(&mut Cursor::new(bytes), len, runtime)?;
            let centres = attributes["POSITION"]
                .as_u64()
                .map(|index| &reader.container.json["accessors"][index as usize]);
            let count = packed.count();
            let sh_degree = packed.sh_degree();
            let turn = spz_turn(&packed, centres);
            return Ok(Self {
                data: Data::Spz(Box::new(packed), turn),
                count,
                sh_degree,
                is_linear,
            });
        }
        let own = |name: &str| {
            attributes
                .get(format!("{}:{name}", SPLAT_EXTENSIONS[0]))
                .unwrap_or(&attributes[format!("_{name}")])
        };
        let is_draft = own("SH_DEGREE_0_COEF_0").is_null() && !attributes["COLOR_0"].is_null();
        let mut columns = vec![reader.column("POSITION", &attributes["POSITION"], &["VEC3"])?];
        for (name, shape) in [
            ("ROTATION", "VEC4"),
            ("SCALE", "VEC3"),
            ("SH_DEGREE_0_COEF_0", "VEC3"),
            ("OPACITY", "SCALAR"),
        ] {
            let is_colour = is_draft && columns.len() >= 3;
            columns.push(if is_colour {
                reader.column("COLOR_0", &attributes["COLOR_0"], &["VEC3", "VEC4"])
            } else {
                reader.column(name, own(name), &[shape])
            }?);
        }
        let sh_degree = (1..=MAX_SH_DEGREE)
            .take_while(|band| !own(&format!("SH_DEGREE_{band}_COEF_0")).is_null())
            .last()
            .unwrap_or(0);
        for index in 1..=sh_coefficients(sh_degree) {
            let name = format!(
                "SH_DEGREE_{}_COEF_{}",
                index.isqrt(),
                index - index.isqrt().pow(2)
            );
            columns.push(reader.column(&name, own(&name), &["VEC3"])?);
        }
        if columns[0].is_all_zero() {
            return Err(corrupt("its splats' attribute POSITION has no data"));
        }
        let count = columns[0].count;
        if columns.iter().any(|column| column.count != count) {
            return Err(corrupt("its splats' attributes differ in length"));
        }
        Ok(Self {
            data: Data::Columns { columns, is_draft },
            count,
            sh_degree,
            is_linear,
        })
    }
}

/// The draft keeps SPZ's own frame inside the data, rotated 180° about y from glTF's. Some writers
/// do not, and the accessor's bounding box tells which.
fn spz_turn(packed: &spz::Packed, centres: Option<&Value>) -> DAffine3 {
    let half_turn = DVec3::new(-1.0, 1.0, -1.0);
    let stated = centres.and_then(|it| {
        Some(DVec3::deserialize(&it["min"]).ok()? + DVec3::deserialize(&it["max"]).ok()?)
    });
    let found = around((0..packed.count()).map(|index| [packed.splat(index).centre; 2]))
        .map(|[low, high]| low + high);
    let is_as_stated = stated
        .zip(found)
        .is_some_and(|(stated, found)| stated.distance(found) < stated.distance(found * half_turn));
    DAffine3::from_scale(if is_as_stated { DVec3::ONE } else { half_turn })
}
