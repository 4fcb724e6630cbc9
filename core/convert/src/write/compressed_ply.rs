//! PlayCanvas's compressed PLY: four words for each splat, within ranges that a chunk shares.

use std::f32::consts::SQRT_2;

use glam::{DVec3, Vec3};
use tidemark_graph::boxes::around;
use tidemark_graph::scan::Traits;
use tidemark_layout::splats::sh_coefficients;

use super::planes;
use super::ply_header::{Header, channel_major};
use super::quantise::{smallest_three, unorm, wxyz};
use crate::error::Result;
use crate::gaussian::Gaussian;
use crate::job::Job;
use crate::output::Output;
use crate::space;
use crate::store::Store;

const CHUNK_SPLATS: usize = 256;
const CHUNK_BYTES: usize = 18 * size_of::<f32>();
const VERTEX_BYTES: usize = 4 * size_of::<u32>();
/// A wilder colour would take the precision of its whole chunk.
const MAX_COLOUR: Vec3 = Vec3::splat(8.0);
/// The bits of x, y and z in a centre or a scale.
const VECTOR_BITS: [u32; 3] = [11, 10, 11];

pub(super) fn write(store: Store, traits: Traits, output: &Output, job: &Job<'_>) -> Result<()> {
    let store = space::sort(store, CHUNK_SPLATS, job)?;
    let sh_degree = store.sh_degree();
    let chunks = store.len().div_ceil(CHUNK_SPLATS);

    let mut header = Header::new(traits);
    header.element("chunk", chunks);
    header.properties(
        "float",
        &["min_x", "min_y", "min_z", "max_x", "max_y", "max_z"],
    );
    header.properties("float", &["min_scale_x", "min_scale_y", "min_scale_z"]);
    header.properties("float", &["max_scale_x", "max_scale_y", "max_scale_z"]);
    header.properties(
        "float",
        &["min_r", "min_g", "min_b", "max_r", "max_g", "max_b"],
    );
    header.element("vertex", store.len());
    header.properties(
        "uint",
        &[
            "packed_position",
            "packed_rotation",
            "packed_scale",
            "packed_color",
        ],
    );
    if sh_degree > 0 {
        header.element("sh", store.len());
        header.sh_properties("uchar", sh_degree);
    }

    let lengths = [
        chunks * CHUNK_BYTES,
        store.len() * VERTEX_BYTES,
        store.len() * 3 * sh_coefficients(sh_degree),
    ];
    let lengths = lengths.map(|length| length as u64);
    let encode = |splats: Vec<Gaussian>| {
        let [mut ranges, mut vertices] = [Vec::new(), Vec::new()];
        for chunk in splats.chunks(CHUNK_SPLATS) {
            encode_chunk(chunk, &mut ranges, &mut vertices);
        }
        let sh = splats
            .iter()
            .flat_map(|splat| channel_major(&splat.sh, sh_degree));
        vec![
            ranges,
            vertices,
            sh.map(|value| ((value + 4.0) * 32.0) as u8).collect(),
        ]
    };
    output.replace(job, |file| {
        planes::write(file, &header.finish(), &lengths, &store, job, encode)
    })
}

fn encode_chunk(splats: &[Gaussian], ranges: &mut Vec<u8>, vertices: &mut Vec<u8>) {
    let log_scale = |splat: &Gaussian| splat.bounded_log_scale().as_dvec3();
    let colour = |splat: &Gaussian| splat.colour().clamp(-MAX_COLOUR, MAX_COLOUR).as_dvec3();
    let centres = Range::of(splats.iter().map(|splat| splat.centre));
    let log_scales = Range::of(splats.iter().map(log_scale));
    let colours = Range::of(splats.iter().map(colour));
    for range in [&centres, &log_scales, &colours] {
        let limits = [range.min, range.max]
            .into_iter()
            .flat_map(|limit| limit.to_array());
        ranges.extend(limits.flat_map(f32::to_le_bytes));
    }
    for splat in splats {
        let (largest, others) = smallest_three(wxyz(splat.unit_rotation()));
        let words = [
            pack(centres.fractions(splat.centre), VECTOR_BITS),
            largest << 30 | pack(others / SQRT_2 + 0.5, [10; 3]),
            pack(log_scales.fractions(log_scale(splat)), VECTOR_BITS),
            pack(colours.fractions(colour(splat)), [8; 3]) << 8 | unorm(splat.opacity, 255),
        ];
        vertices.extend(words.map(u32::to_le_bytes).as_flattened());
    }
}

/// x takes the highest bits.
fn pack(fractions: Vec3, bits: [u32; 3]) -> u32 {
    (0..3).fold(0, |word, axis| {
        word << bits[axis] | unorm(fractions[axis], (1 << bits[axis]) - 1)
    })
}

struct Range {
    min: Vec3,
    max: Vec3,
}

impl Range {
    /// Rounded outward, so that it holds its values even where `f32` is coarser than they are apart.
    fn of(values: impl Iterator<Item = DVec3>) -> Self {
        let round_down = |value: f64| {
            let nearest = value as f32;
            if f64::from(nearest) > value {
                nearest.next_down()
            } else {
                nearest
            }
        };
        let [min, max] = around(values.map(|value| [value; 2])).unwrap_or_default();
        Self {
            min: Vec3::from(min.to_array().map(round_down)),
            max: -Vec3::from((-max).to_array().map(round_down)),
        }
    }

    fn fractions(&self, value: DVec3) -> Vec3 {
        let min = self.min.as_dvec3();
        ((value - min) / (self.max.as_dvec3() - min)).as_vec3()
    }
}
