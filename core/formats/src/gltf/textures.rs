//! Decodes the images that a model's materials use, each once, on all threads.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet, HashMap};

use serde_json::Value;
use tidemark_graph::mesh::Bitmap;
use tidemark_graph::{Runtime, Versioned};

use super::allowance::Allowance;
use super::buffers::Buffers;
use super::container::{as_index, open_picture, read_whole, required};
use crate::image::{Picture, texture_size};
use crate::{Cause, Siblings, codec_threads, corrupt, ktx2};

/// What a map makes of an image's pixels.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Reading {
    Colour,
    Data,
    /// Roughness, from the glossiness in alpha times a factor out of 255.
    Glossiness(u8),
}

/// An image's index, and how it is read.
pub(super) type Key = (usize, Reading);

/// A texture's image. A fallback in a core format is passed over, as other viewers do.
pub(super) fn source(texture: &Value) -> Option<usize> {
    let extensions = &texture["extensions"];
    let choices = [
        &extensions["KHR_texture_basisu"],
        &extensions["EXT_texture_webp"],
        texture,
    ];
    choices.iter().find_map(|it| as_index(&it["source"]))
}

/// One picture's file, and all that is wanted of it.
struct Job<'a> {
    image: usize,
    bytes: Cow<'a, [u8]>,
    /// Several images may name one file.
    keys: Vec<Key>,
}

pub(super) fn read(
    wanted: BTreeSet<Key>,
    buffers: &Buffers<'_>,
    [siblings, outside]: [Siblings<'_>; 2],
    runtime: &Runtime,
) -> Result<HashMap<Key, Versioned<Bitmap>>, Cause> {
    let mut by_origin = BTreeMap::<_, Vec<Key>>::new();
    for key in wanted {
        let image = required(&buffers.json["images"], &key.0.into(), "image")?;
        let origin = (as_index(&image["bufferView"]), image["uri"].as_str());
        by_origin.entry(origin).or_default().push(key);
    }
    let mut jobs = Vec::new();
    for (origin, mut keys) in by_origin {
        let bytes = match origin {
            (Some(view), _) => Cow::Borrowed(buffers.view(view)?),
            (_, Some(uri)) => Cow::Owned(read_whole(open_picture(uri, siblings, outside)?)?),
            _ => return Err(corrupt("an image has no data")),
        };
        let image = keys[0].0;
        keys.sort_by_key(|key| key.1);
        jobs.push(Job { image, bytes, keys });
    }

    // Views may overlap, so their lengths could add up to more than the files that hold them.
    let lengths = jobs.iter().map(|job| job.bytes.len() as u64);
    let of_files = jobs.iter().filter(|job| matches!(job.bytes, Cow::Owned(_)));
    let most = buffers.file_bytes + of_files.map(|job| job.bytes.len() as u64).sum::<u64>();
    let allowance = Allowance::for_textures(lengths.sum::<u64>().min(most));
    for job in &jobs {
        let size = texture_size(&job.bytes).map_err(|cause| job.blame(cause))?;
        allowance.take(size.element_product() as usize, 4 * job.readings().count())?;
    }

    jobs.sort_by_key(|job| std::cmp::Reverse(job.bytes.len()));
    let needs_codec = jobs.iter().any(|job| job.bytes.starts_with(ktx2::MAGIC));
    let threads = if needs_codec {
        &codec_threads(runtime)
    } else {
        runtime
    };
    // A thread that shared out its mips would wait for helpers that have pictures of their own.
    let has_idle_threads = jobs.len().min(threads.threads()) < runtime.threads();
    let for_mips = if has_idle_threads {
        runtime
    } else {
        &Runtime::default()
    };
    let decoded = threads.map(jobs.iter(), |job| {
        job.decode(for_mips).map_err(|cause| job.blame(cause))
    });
    let decoded: Vec<_> = decoded.into_iter().collect::<Result<_, _>>()?;
    Ok(decoded.into_iter().flatten().collect())
}

impl Job<'_> {
    /// Its keys, in groups that share a bitmap.
    fn readings(&self) -> impl Iterator<Item = &[Key]> {
        self.keys.chunk_by(|a, b| a.1 == b.1)
    }

    fn blame(&self, cause: Cause) -> Cause {
        match cause {
            Cause::OutOfMemory(_) => cause,
            _ => corrupt(format!("image {}: {cause}", self.image)),
        }
    }

    fn decode(&self, runtime: &Runtime) -> Result<Vec<(Key, Versioned<Bitmap>)>, Cause> {
        let picture = Picture::of_texture(&self.bytes)?;
        let size = picture.size();
        let mut bitmaps = Vec::new();
        for keys in self.readings() {
            let bitmap = Versioned::new(match keys[0].1 {
                Reading::Colour => Bitmap::of_colours(size, |at| picture.pixel(at), runtime),
                Reading::Data => Bitmap::of_data(size, |at| picture.pixel(at), runtime),
                Reading::Glossiness(factor) => {
                    let texel = |at| {
                        let glossiness = u32::from(picture.pixel(at)[3]) * u32::from(factor);
                        [255, 255 - ((glossiness + 127) / 255) as u8, 255, 255]
                    };
                    Bitmap::of_data(size, texel, runtime)
                }
            }?);
            bitmaps.extend(keys.iter().map(|&key| (key, bitmap.clone())));
        }
        Ok(bitmaps)
    }
}
