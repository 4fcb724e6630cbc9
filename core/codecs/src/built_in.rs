//! One call to a library for each codec.

use std::error::Error;
use std::io::Cursor;

use draco_core::{DecodeLimits, DecoderBuffer, MeshDecoder};
use exr::prelude::{ReadChannels, ReadLayers, Vec2};
use meshoptimizer_rs::{Workspace, codec};

use crate::Codec;

type Decoded = Result<Vec<u8>, Box<dyn Error>>;

pub(crate) fn decode(codec: Codec, parameters: &[u32], input: &[u8]) -> Result<Vec<u8>, String> {
    let decoded = match (codec, parameters) {
        (Codec::Draco, [vertices, triangles, wanted @ ..]) => {
            draco(*vertices, *triangles, wanted.as_chunks().0, input)
        }
        (Codec::Meshopt, &[mode, filter, count, stride]) => {
            meshopt(mode, filter, count as usize, stride as usize, input)
        }
        (Codec::Ktx2, []) => ktx2(input),
        (Codec::Exr, &[most_pixels]) => exr(most_pixels, input),
        _ => Err("wrong parameters".into()),
    };
    decoded.map_err(|cause| format!("its {} data cannot be decoded ({cause})", codec.name()))
}

fn draco(most_vertices: u32, most_triangles: u32, wanted: &[[u32; 2]], input: &[u8]) -> Decoded {
    /// Room for every attribute that a vertex may have, and for a small mesh's overheads.
    const VERTEX_BYTES: u64 = 1024;
    let limits = DecodeLimits::default()
        .with_max_points(most_vertices.into())
        .with_max_faces(most_triangles.into())
        .with_max_decoded_bytes(u64::from(most_vertices) * VERTEX_BYTES);
    let mut mesh = draco_core::Mesh::new();
    let mut stream = DecoderBuffer::new(input).with_limits(limits);
    MeshDecoder::new().decode(&mut stream, &mut mesh)?;
    let vertices = mesh.num_points();
    if vertices > most_vertices as usize {
        return Err(format!("it has {vertices} vertices, far more than it declares").into());
    }

    let components: usize = wanted.iter().map(|it| it[1] as usize).sum();
    let mut output = Vec::new();
    output.try_reserve_exact(4 * (2 + 3 * mesh.num_faces() + vertices * components))?;
    let counts = [vertices as u32, mesh.num_faces() as u32];
    let indices = mesh.faces().iter().flatten().map(|index| index.0);
    output.extend(counts.into_iter().chain(indices).flat_map(u32::to_le_bytes));
    for &[id, components] in wanted {
        let attribute = mesh
            .attribute_by_unique_id(id)
            .ok_or_else(|| format!("it has no attribute {id}"))?;
        let values = attribute.read_f32s(vertices, components as usize);
        output.extend(values.into_iter().flat_map(f32::to_le_bytes));
    }
    Ok(output)
}

fn meshopt(mode: u32, filter: u32, count: usize, stride: usize, input: &[u8]) -> Decoded {
    let decode = match mode {
        0 => codec::decode_vertex_buffer,
        1 => codec::decode_index_buffer,
        _ => codec::decode_index_sequence,
    };
    let workspace = &mut Workspace::default();
    let mut output = decode(count, stride, input, workspace)?;
    let unfilter = match filter {
        0 => return Ok(output),
        1 => codec::decode_filter_oct,
        2 => codec::decode_filter_quat,
        3 => codec::decode_filter_exp,
        _ => codec::decode_filter_color,
    };
    unfilter(&mut output, count, stride, workspace)?;
    Ok(output)
}

fn ktx2(input: &[u8]) -> Decoded {
    let cause = |error| match error {
        basisu::Error::Truncated => "it is cut off",
        _ => "it is damaged, or is not a Basis Universal texture",
    };
    let texture = basisu::Transcoder::new(input).map_err(cause)?;
    let pixels = texture.transcode(0, basisu::TargetFormat::Rgba32, basisu::DecodeFlags::NONE);
    Ok(pixels.map_err(cause)?)
}

fn exr(most_pixels: u32, input: &[u8]) -> Decoded {
    const PIXEL_BYTES: usize = size_of::<[f32; 3]>();
    let headers = exr::meta::MetaData::read_from_buffered(input, false)?.headers;
    let areas = headers.iter().map(|it| {
        let Vec2(width, height) = it.layer_size;
        width.saturating_mul(height)
    });
    let area = areas.max().unwrap_or_default();
    if area > most_pixels as usize {
        return Err(format!("it claims {area} pixels, too many for its length").into());
    }
    // The allocation below cannot fail softly, so it is tried first.
    Vec::<[f32; 3]>::new().try_reserve_exact(area)?;

    let start = |size: Vec2<usize>, _: &_| {
        let mut output = vec![0; size.area() * PIXEL_BYTES + 8];
        let sides = [size.0, size.1].map(|side| (side as u32).to_le_bytes());
        output[size.area() * PIXEL_BYTES..].copy_from_slice(sides.as_flattened());
        (size.width(), output)
    };
    let store = |(width, output): &mut (usize, Vec<u8>), at: Vec2<usize>, rgb: (f32, f32, f32)| {
        let bytes = <[f32; 3]>::from(rgb).map(f32::to_le_bytes);
        output[(at.y() * *width + at.x()) * PIXEL_BYTES..][..PIXEL_BYTES]
            .copy_from_slice(bytes.as_flattened());
    };
    let picture = exr::prelude::read()
        .no_deep_data()
        .largest_resolution_level()
        .rgb_channels(start, store)
        .first_valid_layer()
        .all_attributes()
        .from_buffered(Cursor::new(input))?;
    Ok(picture.layer_data.channel_data.pixels.1)
}
