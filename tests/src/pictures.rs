//! Reading and comparing pictures.

use std::fs::{self, File};
use std::io::BufReader;
use std::path::Path;

use tidemark_core::Size;
use tidemark_profiling::psnr;

/// An RGB or RGBA picture, made opaque.
pub fn read_png(path: &Path) -> (Size, Vec<[u8; 4]>) {
    let mut reader = png::Decoder::new(BufReader::new(File::open(path).unwrap())).read_info().unwrap();
    let mut bytes = vec![0; reader.output_buffer_size().unwrap()];
    let info = reader.next_frame(&mut bytes).unwrap();
    let pixels = bytes.chunks(info.color_type.samples()).map(|it| [it[0], it[1], it[2], 255]).collect();
    (Size::new(info.width, info.height).unwrap(), pixels)
}

/// On failure, saves both pictures and their difference under `target/failed`.
pub fn assert_psnr(name: &str, size: Size, found: &[[u8; 4]], expected: &[[u8; 4]], least_db: f64) {
    let db = psnr(found, expected);
    if db >= least_db {
        return;
    }
    let apart = |(a, b): (&[u8; 4], &[u8; 4])| {
        [0, 1, 2, 3].map(|it| if it == 3 { 255 } else { a[it].abs_diff(b[it]).saturating_mul(16) })
    };
    let difference: Vec<_> = found.iter().zip(expected).map(apart).collect();
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../target/failed");
    fs::create_dir_all(&folder).unwrap();
    for (role, pixels) in [("found", found), ("expected", expected), ("difference", &difference)] {
        let file = File::create(folder.join(format!("{name}.{role}.png"))).unwrap();
        let mut encoder = png::Encoder::new(file, size.width(), size.height());
        encoder.set_color(png::ColorType::Rgba);
        encoder.write_header().unwrap().write_image_data(pixels.as_flattened()).unwrap();
    }
    panic!("{name}: {db:.1} dB, under {least_db}; the pictures are in {}", folder.display());
}
