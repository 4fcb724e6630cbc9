//! The attributes and indices of one primitive, from its accessors or from Draco.

use std::collections::HashMap;

use serde_json::Value;
use tidemark_codecs::Codec;
use tidemark_graph::memory;

use super::buffers::{Buffers, Elements};
use super::container::{as_index, bad, items};
use super::extensions::DRACO;
use crate::{Cause, corrupt, decode_with, field};

/// Each set has four joints.
const MAX_JOINT_SETS: usize = 4;
/// What Draco's decoder takes for a vertex and for a triangle, roughly.
const DRACO_VERTEX_BYTES: usize = 96;
const DRACO_TRIANGLE_BYTES: usize = 64;

/// What a primitive has. Every attribute has an element for each vertex.
pub(super) struct Attributes<'a> {
    pub(super) positions: Elements<'a>,
    pub(super) normals: Option<Elements<'a>>,
    pub(super) tangents: Option<Elements<'a>>,
    pub(super) colours: Option<Elements<'a>>,
    pub(super) uvs: [Option<Elements<'a>>; 2],
    /// Each set of joints, with its weights.
    pub(super) joints: Vec<[Elements<'a>; 2]>,
    /// For each morph target, what it adds to positions, normals and tangents.
    pub(super) targets: Vec<[Option<Elements<'a>>; 3]>,
    /// Each is less than the number of vertices.
    pub(super) indices: Vec<u32>,
}

/// The types that an attribute may have. None for one that is not read.
fn shapes(name: &str) -> &'static [&'static str] {
    match name.split('_').next() {
        Some("POSITION" | "NORMAL") => &["VEC3"],
        Some("TEXCOORD") => &["VEC2"],
        Some("TANGENT" | "COLOR") => &["VEC3", "VEC4"],
        Some("JOINTS" | "WEIGHTS") => &["VEC4"],
        _ => &[],
    }
}

impl<'a> Attributes<'a> {
    /// `uv_sets` are the two sets of texture coordinates that are wanted. `decoded` keeps what
    /// Draco gives.
    pub(super) fn read(
        json: &Value,
        uv_sets: [Option<u64>; 2],
        buffers: &'a Buffers<'_>,
        decoded: &'a mut Vec<u8>,
    ) -> Result<Self, Cause> {
        let uv_names = uv_sets.map(|set| set.map(|set| format!("TEXCOORD_{set}")));
        let joint_names: [_; MAX_JOINT_SETS] =
            std::array::from_fn(|set| [format!("JOINTS_{set}"), format!("WEIGHTS_{set}")]);
        let others = uv_names.iter().flatten().chain(joint_names.as_flattened());
        let names = ["POSITION", "NORMAL", "TANGENT", "COLOR_0"];
        let mut found = Vec::new();
        for name in names.into_iter().chain(others.map(String::as_str)) {
            if let Some(index) = json["attributes"].get(name) {
                found.push((name, buffers.elements(index, shapes(name))?));
            }
        }
        let indices = json.get("indices");
        let indices = indices.map(|it| buffers.elements(it, &["SCALAR"]));
        let indices = indices.transpose()?;
        let declared = found.first().map_or(0, |(_, positions)| positions.len());
        let indices = match json["extensions"].get(DRACO) {
            Some(draco) => {
                let corners = indices.map_or(declared, |it| it.len());
                decompress(draco, [declared, corners], &mut found, buffers, decoded)?
            }
            None => read_indices(indices, declared, buffers)?,
        };

        let mut found = HashMap::<_, _>::from_iter(found);
        let positions = found.remove("POSITION");
        let positions = positions.ok_or_else(|| bad("a primitive has no positions"))?;
        if indices.iter().any(|&it| it as usize >= positions.len()) {
            return Err(corrupt("a mesh has an index past its vertices"));
        }
        let targets = items(&json["targets"]).map(|target| read_target(target, buffers));
        let targets: Vec<_> = targets.collect::<Result<_, _>>()?;
        let mut all = found.values().chain(targets.iter().flatten().flatten());
        if all.any(|it| it.len() < positions.len()) {
            return Err(corrupt("a mesh's attributes differ in length"));
        }
        let mut take = |name: &str| found.remove(name);
        let joints = joint_names.iter();
        let joints = joints.map_while(|[joints, weights]| Some([take(joints)?, take(weights)?]));
        Ok(Self {
            joints: joints.collect(),
            normals: take("NORMAL"),
            tangents: take("TANGENT"),
            colours: take("COLOR_0"),
            uvs: uv_names.each_ref().map(|name| take(name.as_ref()?)),
            positions,
            targets,
            indices,
        })
    }
}

fn read_target<'a>(
    json: &Value,
    buffers: &'a Buffers<'_>,
) -> Result<[Option<Elements<'a>>; 3], Cause> {
    let read = |name| {
        let elements = json.get(name).map(|it| buffers.elements(it, shapes(name)));
        elements.transpose()
    };
    Ok([read("POSITION")?, read("NORMAL")?, read("TANGENT")?])
}

fn read_indices(
    accessor: Option<Elements<'_>>,
    vertices: usize,
    buffers: &Buffers<'_>,
) -> Result<Vec<u32>, Cause> {
    let count = accessor.as_ref().map_or(vertices, Elements::len);
    buffers.allowance.take(count, size_of::<u32>())?;
    match accessor {
        None => Ok((0..count as u32).collect()),
        Some(Elements { column, bytes }) if column.is_unsigned() => {
            Ok((0..count).map(|row| column.integer(bytes, row)).collect())
        }
        Some(_) => Err(corrupt("a mesh's indices are not unsigned integers")),
    }
}

/// Points the attributes that Draco holds at their values in `decoded`, and returns the indices.
fn decompress<'a>(
    draco: &Value,
    [vertices, corners]: [usize; 2],
    found: &mut Vec<(&str, Elements<'a>)>,
    buffers: &Buffers<'_>,
    decoded: &'a mut Vec<u8>,
) -> Result<Vec<u32>, Cause> {
    buffers.allowance.take(vertices, DRACO_VERTEX_BYTES)?;
    buffers.allowance.take(corners / 3, DRACO_TRIANGLE_BYTES)?;
    let id = |name: &str| u32::try_from(draco["attributes"][name].as_u64()?).ok();
    let packed = Vec::from_iter(found.extract_if(.., |(name, _)| id(name).is_some()));
    // Encoders split and merge vertices, and not all of them correct the accessors' counts.
    let most = |count: usize| u32::try_from(count.saturating_add(64)).unwrap_or(u32::MAX);
    let mut parameters = vec![most(vertices.max(corners)), most(corners / 2)];
    for (name, elements) in &packed {
        parameters.extend(id(name));
        parameters.push(elements.column.components as u32);
    }
    let view = as_index(&draco["bufferView"]).ok_or_else(|| bad("Draco data has no view"))?;
    *decoded = decode_with(Codec::Draco, &parameters, buffers.view(view)?)?;

    let [vertices, triangles] = field::<[u32; 2]>(decoded, 0).map(|count| count as usize);
    let (index_bytes, mut rest) = decoded[8..].split_at(triangles * size_of::<[u32; 3]>());
    for (name, elements) in packed {
        let column = elements.column.decoded(vertices);
        let bytes;
        (bytes, rest) = rest.split_at(4 * column.components * vertices);
        found.push((name, Elements { column, bytes }));
    }
    let mut indices = Vec::new();
    memory::extend(
        &mut indices,
        index_bytes.chunks(4).map(|it| field::<u32>(it, 0)),
    )?;
    Ok(indices)
}
