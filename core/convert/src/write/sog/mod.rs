//! SOG 2, which more viewers open than version 3: lossless images whose pixels are splats, and a
//! `meta.json` that says what their bytes mean.

mod clusters;
mod codebook;
mod huffman;
mod images;
mod palette;
mod streamed;
mod webp;

use std::io::{self, Write};

use images::{Images, Order};
pub(super) use streamed::write as write_streamed;
use tidemark_graph::scan::Traits;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

use crate::error::Result;
use crate::job::Job;
use crate::output::{Output, Parts};
use crate::store::Store;

pub(super) fn write_zip(
    store: Store,
    traits: Traits,
    output: &Output,
    job: &Job<'_>,
) -> Result<()> {
    let images = Images::encode(store, Order::Morton, job)?;
    output.replace(job, |file| {
        let stored = SimpleFileOptions::default().compression_method(CompressionMethod::Stored);
        let mut zip = ZipWriter::new(file);
        for (name, image) in images.files() {
            zip.start_file(name, stored).map_err(io::Error::from)?;
            image.write_to(&mut zip)?;
        }
        zip.start_file("meta.json", stored)
            .map_err(io::Error::from)?;
        zip.write_all(&images.meta(traits, ""))?;
        zip.finish().map_err(io::Error::from)?;
        Ok(())
    })
}

pub(super) fn write_folder(
    store: Store,
    traits: Traits,
    output: &Output,
    job: &Job<'_>,
) -> Result<()> {
    let images = Images::encode(store, Order::Morton, job)?;
    let parts = Parts::new(output.folder())?;
    for (name, image) in images.files() {
        parts.add(name, |file| Ok(image.write_to(file)?))?;
    }
    output.replace_folder(parts, job, |suffix| images.meta(traits, suffix))
}
