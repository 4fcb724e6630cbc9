//! `KHR_gaussian_splatting`. Every primitive of the default scene goes into one scan, moved as its nodes say.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::io::{Cursor, SeekFrom};

use glam::{DAffine3, DVec3, Quat, Vec3, Vec4};
use serde::Deserialize;
use serde_json::Value;
use tidemark_layout::splats::sh_coefficients;

use super::{Container, SPLAT_EXTENSIONS, bad, is_splats, items, open_uri};
use crate::Runtime;
use crate::boxes::around;
use crate::colour::display_from_linear;
use crate::formats::{Cause, File, Format, Siblings, base_colour, corrupt, field, read_bytes, splat_count, spz};
use crate::scan::{MAX_SH_DEGREE, Place, Scan, ScanBuilder, Splat, Traits};

/// Splats whose attributes are in memory at once.
const BLOCK_SPLATS: usize = 1 << 16;
/// The most that glTF allows.
const MAX_STRIDE: u64 = 252;

/// Each starts a block of the scan's builder, which can number only so many.
const MAX_PRIMITIVES: usize = 400_000;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Accessor {
    buffer_view: Option<usize>,
    #[serde(default)]
    byte_offset: u32,
    component_type: u32,
    #[serde(default)]
    normalized: bool,
    count: u32,
    #[serde(rename = "type")]
    shape: String,
    sparse: Option<serde::de::IgnoredAny>,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "camelCase")]
struct View {
    buffer: usize,
    #[serde(default)]
    byte_offset: u64,
    byte_length: u64,
    byte_stride: Option<u64>,
}

/// Gives the number at an offset.
type Decode = fn(&[u8], usize) -> f32;

/// An attribute that lies within its buffer.
struct Column {
    buffer: usize,
    start: u64,
    stride: usize,
    count: usize,
    components: usize,
    component_bytes: usize,
    decode: Decode,
    /// The code that means 1, if it is normalised.
    one: Option<f32>,
}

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

struct Reader<'a> {
    container: &'a Container,
    own: &'a mut dyn File,
    siblings: Siblings<'a>,
    /// Each with its length.
    opened: HashMap<usize, (Box<dyn File>, u64)>,
}

pub(in crate::formats) fn read_splats(
    file: &mut dyn File,
    siblings: Siblings<'_>,
    runtime: &Runtime,
) -> Result<(Scan, Format), Cause> {
    let container = Container::read(file)?;
    let mut reader = Reader { container: &container, own: file, siblings, opened: HashMap::new() };
    let (placed, mut meshes) = (container.placed_meshes()?, HashMap::new());
    for &(mesh, _) in &placed {
        if let Entry::Vacant(new) = meshes.entry(mesh) {
            let splats = items(&container.json["meshes"][mesh]["primitives"]).filter(|it| is_splats(it));
            new.insert(splats.map(|it| reader.primitive(it, runtime)).collect::<Result<Vec<_>, _>>()?);
        }
    }
    let primitives =
        || placed.iter().flat_map(|(mesh, place)| meshes[mesh].iter().map(move |primitive| (primitive, *place)));
    let sh_degree = meshes
        .values()
        .flatten()
        .map(|it| it.sh_degree)
        .max()
        .ok_or(Cause::Unknown("this is a glTF model with no splats, not a scan"))?;
    let counts: HashMap<_, u64> =
        meshes.iter().map(|(mesh, all)| (mesh, all.iter().map(|it| it.count.max(1) as u64).sum())).collect();
    splat_count(placed.iter().map(|(mesh, _)| counts[mesh]).fold(0, u64::saturating_add))?;
    if primitives().nth(MAX_PRIMITIVES).is_some() {
        return Err(corrupt(format!("it places more than {MAX_PRIMITIVES} primitives of splats")));
    }
    let (mut builder, mut antialiased) = (ScanBuilder::new(sh_degree, runtime), false);
    for (primitive, place) in primitives() {
        let shown = |splat| if primitive.is_linear { for_display(splat) } else { splat };
        match &primitive.data {
            Data::Spz(packed, turn) => {
                (builder.place, antialiased) =
                    (Some(Place::new(place * *turn)), antialiased || packed.traits.antialiased);
                builder.extend(primitive.count, |index| shown(packed.splat(index)));
            }
            Data::Columns { columns, is_draft } => {
                builder.place = Some(Place::new(place));
                for first in (0..primitive.count).step_by(BLOCK_SPLATS) {
                    let len = BLOCK_SPLATS.min(primitive.count - first);
                    let blocks =
                        columns.iter().map(|column| reader.block(column, first, len)).collect::<Result<Vec<_>, _>>()?;
                    builder.extend(len, |row| {
                        shown(decode(
                            columns.iter().zip(&blocks).map(|(column, block)| column.get(block, row)),
                            *is_draft,
                        ))
                    });
                }
            }
        }
    }
    drop(meshes);
    Ok((builder.finish(Traits { antialiased, ..Traits::default() }), Format::Gltf))
}

/// Drafts kept colour and opacity in `COLOR_0`.
fn decode(mut values: impl Iterator<Item = Vec4>, is_draft: bool) -> Splat {
    let [centre, rotation, scale, colour, opacity] = [(); 5].map(|()| values.next().unwrap_or_default());
    let (colour, opacity) =
        if is_draft { (colour.truncate(), opacity.w) } else { (base_colour(colour.truncate()), opacity.x) };
    let (centre, rotation) = (centre.truncate().as_dvec3(), Quat::from_vec4(rotation));
    let mut splat = Splat { centre, scale: scale.truncate().abs(), rotation, opacity, colour, sh: Default::default() };
    splat.sh.iter_mut().zip(values).for_each(|(out, value)| *out = value.truncate().into());
    splat
}

/// The base colour is encoded exactly, and what the view adds to it by the curve's slope there.
fn for_display(mut splat: Splat) -> Splat {
    const STEP: f32 = 0.01;
    let encode = |linear: Vec3| linear.map(display_from_linear);
    let slope = (encode(splat.colour.max(Vec3::ZERO) + STEP) - encode(splat.colour.max(Vec3::ZERO))) / STEP;
    splat.sh = splat.sh.map(|it| (Vec3::from(it) * slope).into());
    Splat { colour: encode(splat.colour), ..splat }
}

impl Column {
    /// A missing fourth component is 1.
    fn get(&self, block: &[u8], row: usize) -> Vec4 {
        let mut value = Vec4::W;
        for component in 0..self.components {
            let code = (self.decode)(block, row * self.stride + component * self.component_bytes);
            value[component] = self.one.map_or(code, |one| (code / one).max(-1.0));
        }
        value
    }
}

impl Reader<'_> {
    /// A buffer's file, and the part of it that is the buffer.
    fn buffer(&mut self, index: usize) -> Result<(&mut dyn File, std::ops::Range<u64>), Cause> {
        let Some(uri) = self.container.json["buffers"][index]["uri"].as_str() else {
            return Ok((self.own, self.container.own_buffer.clone()));
        };
        let (file, len) = match self.opened.entry(index) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => {
                let mut file = open_uri(uri, self.siblings)?;
                let len = file.seek(SeekFrom::End(0))?;
                new.insert((file, len))
            }
        };
        Ok((file, 0..*len))
    }

    /// Its offset is made one in the buffer's file.
    fn view(&mut self, index: usize) -> Result<View, Cause> {
        let view = View::deserialize(&self.container.json["bufferViews"][index]).map_err(bad)?;
        let buffer = self.buffer(view.buffer)?.1;
        let byte_offset = buffer.start.saturating_add(view.byte_offset);
        (byte_offset.saturating_add(view.byte_length) <= buffer.end)
            .then_some(View { byte_offset, ..view })
            .ok_or(Cause::CutOff)
    }

    fn bytes(&mut self, buffer: usize, start: u64, len: u64) -> Result<Vec<u8>, Cause> {
        let file = self.buffer(buffer)?.0;
        file.seek(SeekFrom::Start(start))?;
        read_bytes(file, len)
    }

    fn block(&mut self, column: &Column, first: usize, len: usize) -> Result<Vec<u8>, Cause> {
        let bytes = (len - 1) * column.stride + column.components * column.component_bytes;
        self.bytes(column.buffer, column.start + first as u64 * column.stride as u64, bytes as u64)
    }

    fn column(&mut self, name: &str, index: &Value, shapes: &[&str]) -> Result<Column, Cause> {
        let wrong = |cause: &str| corrupt(format!("its splats' attribute {name} {cause}"));
        let index = index.as_u64().ok_or_else(|| wrong("is missing"))?;
        let accessor = Accessor::deserialize(&self.container.json["accessors"][index as usize]).map_err(bad)?;
        let (component_bytes, one, decode): (usize, f32, Decode) = match accessor.component_type {
            5120 => (1, 127.0, |bytes, at| field::<i8>(bytes, at).into()),
            5121 => (1, 255.0, |bytes, at| bytes[at].into()),
            5122 => (2, 32767.0, |bytes, at| field::<i16>(bytes, at).into()),
            5123 => (2, 65535.0, |bytes, at| field::<u16>(bytes, at).into()),
            5126 => (4, 1.0, field),
            _ => return Err(wrong("has an unknown type")),
        };
        let components =
            ["SCALAR", "VEC2", "VEC3", "VEC4"].iter().position(|&it| it == accessor.shape && shapes.contains(&it));
        let components = 1 + components.ok_or_else(|| wrong("has the wrong number of components"))?;
        let view = accessor
            .buffer_view
            .filter(|_| accessor.sparse.is_none())
            .ok_or_else(|| wrong("is sparse, or has no data"))?;
        let (view, size) = (self.view(view)?, (components * component_bytes) as u64);
        let stride = view.byte_stride.unwrap_or(size);
        if !(size..=MAX_STRIDE).contains(&stride)
            || u64::from(accessor.byte_offset) + u64::from(accessor.count.saturating_sub(1)) * stride + size
                > view.byte_length
        {
            return Err(wrong("does not fit its buffer view"));
        }
        let (start, one) = (
            view.byte_offset + u64::from(accessor.byte_offset),
            Some(one).filter(|_| accessor.normalized && component_bytes < 4),
        );
        Ok(Column {
            buffer: view.buffer,
            start,
            stride: stride as usize,
            count: accessor.count as usize,
            components,
            component_bytes,
            decode,
            one,
        })
    }

    fn primitive(&mut self, json: &Value, runtime: &Runtime) -> Result<Primitive, Cause> {
        let (settings, attributes) = (&json["extensions"][SPLAT_EXTENSIONS[0]], &json["attributes"]);
        if let Some(kernel) = settings["kernel"].as_str().filter(|&it| it != "ellipse") {
            return Err(corrupt(format!("its splats have the kernel {kernel:?}, which is not supported")));
        }
        let is_linear = settings["colorSpace"] == "lin_rec709_display";
        let compressions =
            SPLAT_EXTENSIONS.iter().flat_map(|name| [&settings["extensions"][name], &json["extensions"][name]]);
        if let Some(view) = compressions.into_iter().find_map(|it| it["bufferView"].as_u64()) {
            let view = self.view(view as usize)?;
            let bytes = self.bytes(view.buffer, view.byte_offset, view.byte_length)?;
            let packed = spz::Packed::read(&mut Cursor::new(bytes), view.byte_length, runtime)?;
            let centres =
                attributes["POSITION"].as_u64().map(|index| &self.container.json["accessors"][index as usize]);
            let (count, sh_degree, turn) = (packed.count(), packed.sh_degree(), spz_turn(&packed, centres));
            return Ok(Primitive { data: Data::Spz(Box::new(packed), turn), count, sh_degree, is_linear });
        }
        let own = |name: &str| {
            attributes.get(format!("{}:{name}", SPLAT_EXTENSIONS[0])).unwrap_or(&attributes[format!("_{name}")])
        };
        let is_draft = own("SH_DEGREE_0_COEF_0").is_null() && !attributes["COLOR_0"].is_null();
        let mut columns = vec![self.column("POSITION", &attributes["POSITION"], &["VEC3"])?];
        for (name, shape) in
            [("ROTATION", "VEC4"), ("SCALE", "VEC3"), ("SH_DEGREE_0_COEF_0", "VEC3"), ("OPACITY", "SCALAR")]
        {
            let is_colour = is_draft && columns.len() >= 3;
            columns.push(if is_colour {
                self.column("COLOR_0", &attributes["COLOR_0"], &["VEC3", "VEC4"])
            } else {
                self.column(name, own(name), &[shape])
            }?);
        }
        let sh_degree = (1..=MAX_SH_DEGREE)
            .take_while(|band| !own(&format!("SH_DEGREE_{band}_COEF_0")).is_null())
            .last()
            .unwrap_or(0);
        for index in 1..=sh_coefficients(sh_degree) {
            let name = format!("SH_DEGREE_{}_COEF_{}", index.isqrt(), index - index.isqrt().pow(2));
            columns.push(self.column(&name, own(&name), &["VEC3"])?);
        }
        let count = columns[0].count;
        if columns.iter().any(|column| column.count != count) {
            return Err(corrupt("its splats' attributes differ in length"));
        }
        Ok(Primitive { data: Data::Columns { columns, is_draft }, count, sh_degree, is_linear })
    }
}

/// The draft keeps SPZ's own frame inside the data, half a turn about y from glTF's. Some writers do not, and the box
/// that the accessor gives tells which.
fn spz_turn(packed: &spz::Packed, centres: Option<&Value>) -> DAffine3 {
    let half_turn = DVec3::new(-1.0, 1.0, -1.0);
    let stated =
        centres.and_then(|it| Some(DVec3::deserialize(&it["min"]).ok()? + DVec3::deserialize(&it["max"]).ok()?));
    let found = around((0..packed.count()).map(|index| [packed.splat(index).centre; 2])).map(|[low, high]| low + high);
    let is_as_stated =
        stated.zip(found).is_some_and(|(stated, found)| stated.distance(found) < stated.distance(found * half_turn));
    DAffine3::from_scale(if is_as_stated { DVec3::ONE } else { half_turn })
}
