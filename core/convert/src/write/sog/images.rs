//! Encodes one SOG scan: its images, and its `meta.json`.

use std::f32::consts::SQRT_2;

use glam::{DVec3, Vec3};
use serde_json::{Value, json};
use tidemark_graph::boxes::around;
use tidemark_graph::scan::Traits;
use tidemark_layout::splats::sh_coefficients;

use super::codebook::{Codebook, Histogram};
use super::palette::Palette;
use super::webp::{Pixel, Webp};
use crate::GENERATOR;
use crate::error::Result;
use crate::gaussian::Gaussian;
use crate::job::{Job, Stage};
use crate::output::Parts;
use crate::space::{Buckets, morton_code};
use crate::spill::Spill;
use crate::store::{BLOCK_SPLATS, Store};
use crate::write::quantise::{smallest_three, unorm8, wxyz};

/// Palette entries in a row of the centroid image.
const PALETTE_ROW: usize = 64;
/// The steps of the codebooks in a unit: of the logarithm of a scale, and of band 0's coefficient.
const SCALE_STEPS: f32 = 20.0;
const COLOUR_STEPS: f32 = 36.0;

const MEANS_LOW: &str = "means_l.webp";
const MEANS_HIGH: &str = "means_u.webp";
const SCALES: &str = "scales.webp";
const QUATS: &str = "quats.webp";
const SH0: &str = "sh0.webp";
const LABELS: &str = "shN_labels.webp";
const CENTROIDS: &str = "shN_centroids.webp";
/// The last two are there only with a palette.
const NAMES: [&str; 7] = [MEANS_LOW, MEANS_HIGH, SCALES, QUATS, SH0, LABELS, CENTROIDS];

/// The order of splats in the images.
pub(super) enum Order {
    /// That of the store.
    Kept,
    /// Along a Z-order curve through the quantised centres, so that a pixel predicts the next.
    Morton,
}

/// One splat, quantised.
struct Record {
    morton_code: u64,
    /// In the order of [`NAMES`].
    pixels: [Pixel; 6],
}

pub(super) struct Images {
    count: usize,
    sh_degree: u32,
    quantiser: Quantiser,
    /// In the order of [`NAMES`].
    images: Vec<Webp>,
}

impl Images {
    pub(super) fn encode(store: Store, order: Order, job: &Job<'_>) -> Result<Self> {
        let count = store.len();
        let sh_degree = store.sh_degree();
        let quantiser = Quantiser::fit(&store, job)?;
        let planes = quantiser.planes(store, order, job)?;

        let width = ((count as f64).sqrt().ceil() as usize).next_multiple_of(4);
        let height = count.div_ceil(width).next_multiple_of(4);
        let mut shaped = Vec::from_iter(planes.into_iter().map(|plane| (plane, width, height)));
        if let Some(palette) = &quantiser.palette {
            let pixels = palette
                .codes
                .iter()
                .flat_map(|&[red, green, blue]| [red, green, blue, 255]);
            let mut plane = Spill::new(&job.scratch);
            plane.append(&Vec::from_iter(pixels))?;
            let width = PALETTE_ROW * sh_coefficients(sh_degree);
            shaped.push((plane, width, palette.len.div_ceil(PALETTE_ROW)));
        }
        job.advance(Stage::Compressing, count, None)?;
        let images = job
            .runtime
            .map(shaped.into_iter(), |(mut plane, width, height)| {
                pad(&mut plane, width * height)?;
                Webp::encode(&plane, width, job)
            });
        let images = images.into_iter().collect::<Result<_>>()?;
        Ok(Self {
            count,
            sh_degree,
            quantiser,
            images,
        })
    }

    pub(super) fn files(&self) -> impl Iterator<Item = (&'static str, &Webp)> {
        NAMES.into_iter().zip(&self.images)
    }

    /// The text of `meta.json`, for images that have this suffix on their names.
    pub(super) fn meta(&self, traits: Traits, suffix: &str) -> Vec<u8> {
        let files =
            |names: &[&str]| Vec::from_iter(names.iter().map(|it| Parts::renamed(it, suffix)));
        let Quantiser {
            warped_range: [mins, maxs],
            scales,
            colours,
            palette,
        } = &self.quantiser;
        let mut meta = preamble(2, self.count, traits);
        meta["means"] =
            json!({ "mins": mins, "maxs": maxs, "files": files(&[MEANS_LOW, MEANS_HIGH]) });
        meta["scales"] = json!({ "codebook": entries(scales), "files": files(&[SCALES]) });
        meta["quats"] = json!({ "files": files(&[QUATS]) });
        meta["sh0"] = json!({ "codebook": entries(colours), "files": files(&[SH0]) });
        if let Some(palette) = palette {
            meta["shN"] = json!({
                "count": palette.len,
                "bands": self.sh_degree,
                "codebook": entries(&palette.codebook),
                "files": files(&[CENTROIDS, LABELS]),
            });
        }
        meta.to_string().into_bytes()
    }
}

/// The keys with which both a `meta.json` and a `lod-meta.json` start.
pub(super) fn preamble(version: u32, count: usize, traits: Traits) -> Value {
    let mut meta =
        json!({ "version": version, "asset": { "generator": GENERATOR }, "count": count });
    if traits.antialiased {
        meta["model"] = json!("antialiased");
    }
    if traits.is_up_stated {
        meta["upAxis"] = json!("-y");
    }
    meta
}

/// Rounded to six decimals, which takes half the text.
fn entries(codebook: &Codebook) -> Vec<f64> {
    codebook
        .entries
        .iter()
        .map(|&entry| (f64::from(entry) * 1e6).round() / 1e6)
        .collect()
}

/// Repeats the last pixel until there are `area`, which costs next to nothing.
fn pad(plane: &mut Spill, area: usize) -> std::io::Result<()> {
    const PIXEL_BYTES: u64 = size_of::<Pixel>() as u64;
    let last = plane.read(plane.len() - PIXEL_BYTES..plane.len())?;
    plane.append(&last.repeat(area - (plane.len() / PIXEL_BYTES) as usize))
}

/// The format's logarithmic coordinate, which spends its steps near the origin.
fn warp(centre: DVec3) -> DVec3 {
    centre.map(|coordinate| (1.0 + coordinate.abs()).ln().copysign(coordinate))
}

struct Quantiser {
    warped_range: [DVec3; 2],
    scales: Codebook,
    colours: Codebook,
    palette: Option<Palette>,
}

impl Quantiser {
    fn fit(store: &Store, job: &Job<'_>) -> Result<Self> {
        let mut bounds = Vec::new();
        let mut scales = Histogram::new(SCALE_STEPS);
        let mut colours = Histogram::new(COLOUR_STEPS);
        let measure = |splats: Vec<Gaussian>| {
            let values = splats
                .iter()
                .map(|splat| (splat.bounded_log_scale(), splat.dc));
            (
                around(splats.iter().map(|splat| [splat.centre; 2])),
                Vec::from_iter(values),
            )
        };
        store.map(job, Stage::Measuring, measure, |(block_bounds, values)| {
            bounds.extend(block_bounds);
            for (log_scale, dc) in values {
                scales.add(log_scale.to_array());
                colours.add(dc.to_array());
            }
            Ok(())
        })?;
        let has_sh = store.sh_degree() > 0;
        Ok(Self {
            warped_range: around(bounds.into_iter()).unwrap_or_default().map(warp),
            scales: scales.codebook(),
            colours: colours.codebook(),
            palette: has_sh.then(|| Palette::fit(store, job)).transpose()?,
        })
    }

    /// The pixels of each image that has one for each splat.
    fn planes(&self, store: Store, order: Order, job: &Job<'_>) -> Result<Vec<Spill>> {
        let count = if self.palette.is_some() { 6 } else { 5 };
        let mut planes = Vec::from_iter((0..count).map(|_| Spill::new(&job.scratch)));
        let mut append = |records: Vec<Record>| {
            for block in records.chunks(BLOCK_SPLATS) {
                for (index, plane) in planes.iter_mut().enumerate() {
                    let pixels = Vec::from_iter(block.iter().map(|it| it.pixels[index]));
                    plane.append(pixels.as_flattened())?;
                }
            }
            Ok(())
        };
        let quantise = |splats: Vec<Gaussian>| self.records(&splats);
        match order {
            Order::Kept => store.map(job, Stage::Writing, quantise, append)?,
            Order::Morton => {
                let buckets = Buckets::new(store, job)?;
                buckets.for_each_mapped(job, Stage::Writing, quantise, |mut records| {
                    records.sort_unstable_by_key(|it| it.morton_code);
                    append(records)
                })?;
            }
        }
        Ok(planes)
    }

    fn records(&self, splats: &[Gaussian]) -> Vec<Record> {
        let labels = match &self.palette {
            Some(palette) => palette.labels(splats),
            None => vec![0; splats.len()],
        };
        let labelled = splats.iter().zip(labels);
        labelled
            .map(|(splat, label)| self.record(splat, label))
            .collect()
    }

    fn record(&self, splat: &Gaussian, label: usize) -> Record {
        let with_alpha = |[red, green, blue]: [u8; 3], alpha: u8| [red, green, blue, alpha];
        let codes =
            |codebook: &Codebook, values: Vec3| values.to_array().map(|it| codebook.code(it));
        let [min, max] = self.warped_range;
        let centre = ((warp(splat.centre) - min) / (max - min) * 65535.0 + 0.5).as_u16vec3();
        let (largest, others) = smallest_three(wxyz(splat.unit_rotation()));
        let pixels = [
            with_alpha(centre.to_array().map(|it| it as u8), 255),
            with_alpha(centre.to_array().map(|it| (it >> 8) as u8), 255),
            with_alpha(codes(&self.scales, splat.bounded_log_scale()), 255),
            with_alpha(
                (others / SQRT_2 + 0.5).to_array().map(unorm8),
                252 + largest as u8,
            ),
            with_alpha(codes(&self.colours, splat.dc), unorm8(splat.opacity)),
            [label as u8, (label >> 8) as u8, 0, 255],
        ];
        Record {
            morton_code: morton_code(centre.as_uvec3()),
            pixels,
        }
    }
}
