//! The float files and the 16-bit depth that `render` writes.

use std::io::Cursor;

use exr::prelude::{ReadChannels, ReadLayers, read};
use tidemark_core::colour::display_from_linear;

use crate::shell::Shell;

const RENDER: &str = "render scan.ply --size 48x30 --eye 0,0,4 --target 0,0,0";
const AREA: usize = 48 * 30;

fn npy(shell: &Shell, name: &str, shape: &str) -> Vec<f32> {
    let bytes = shell.read(name);
    let (start, rest) = bytes.split_at(10);
    assert_eq!(start[..8], *b"\x93NUMPY\x01\x00");
    let (header, samples) = rest.split_at(u16::from_le_bytes([start[8], start[9]]).into());
    assert_eq!(
        str::from_utf8(header).unwrap().trim_end(),
        format!("{{'descr': '<f4', 'fortran_order': False, 'shape': {shape}, }}")
    );
    let samples = samples.as_chunks().0.iter();
    samples.map(|&bytes| f32::from_le_bytes(bytes)).collect()
}

/// Its channels, which must have these names in alphabetical order.
fn exr<const N: usize>(shell: &Shell, name: &str, names: [&str; N]) -> [Vec<f32>; N] {
    let reader = read()
        .no_deep_data()
        .largest_resolution_level()
        .all_channels();
    let reader = reader.first_valid_layer().all_attributes();
    let image = reader.from_buffered(Cursor::new(shell.read(name))).unwrap();
    let channels = image.layer_data.channel_data.list;
    let found: Vec<_> = channels.iter().map(|it| it.name.to_string()).collect();
    assert_eq!(found, names);
    std::array::from_fn(|index| channels[index].sample_data.values_as_f32().collect())
}

fn grey_png(shell: &Shell, name: &str, bits: png::BitDepth) -> Vec<u16> {
    let decoder = png::Decoder::new(Cursor::new(shell.read(name)));
    let mut reader = decoder.read_info().unwrap();
    assert_eq!(
        reader.output_color_type(),
        (png::ColorType::Grayscale, bits)
    );
    let mut bytes = vec![0; reader.output_buffer_size().unwrap()];
    reader.next_frame(&mut bytes).unwrap();
    let big_endian = |bytes: &[u8]| bytes.iter().fold(0, |sum, &it| sum << 8 | u16::from(it));
    bytes.chunks(bytes.len() / AREA).map(big_endian).collect()
}

#[test]
fn every_format_holds_the_same_frame() {
    let shell = Shell::new();
    for ending in ["npy", "exr", "png"] {
        shell.ok(&format!(
            "{RENDER} --background 204080 -o c.{ending} --alpha a.{ending} --depth m.{ending} --expected-depth e.{ending}"
        ));
    }
    let colour = npy(&shell, "c.npy", "(30, 48, 3)");
    let [alpha, median, expected] =
        ["a.npy", "m.npy", "e.npy"].map(|it| npy(&shell, it, "(30, 48)"));
    assert_eq!(
        [alpha[0], median[0], expected[0]],
        [0.0, f32::INFINITY, 0.0]
    );
    let middle = 15 * 48 + 24;
    assert!(alpha[middle] > 0.5 && (3.0..5.0).contains(&expected[middle]));
    assert!(median != expected);

    assert!(exr(&shell, "a.exr", ["Y"])[0] == alpha);
    assert!(
        exr(&shell, "m.exr", ["Y", "Z"])
            .iter()
            .all(|it| *it == median)
    );
    assert!(
        exr(&shell, "e.exr", ["Y", "Z"])
            .iter()
            .all(|it| *it == expected)
    );
    let [blue, green, red] = exr(&shell, "c.exr", ["B", "G", "R"]);
    let picture = shell.picture("c.png");
    let mask = grey_png(&shell, "a.png", png::BitDepth::Eight);
    for index in 0..AREA {
        for (channel, linear) in [&red, &green, &blue].into_iter().enumerate() {
            let display = colour[3 * index + channel];
            assert!((display_from_linear(linear[index]) - display).abs() < 1e-5);
            assert!((f32::from(picture[index][channel]) - 255.0 * display).abs() < 0.51);
        }
        assert!((f32::from(mask[index]) - 255.0 * alpha[index]).abs() < 0.51);
    }
    for (name, depths) in [("m.png", median), ("e.png", expected)] {
        let millimetres = grey_png(&shell, name, png::BitDepth::Sixteen);
        for (&found, depth) in millimetres.iter().zip(depths) {
            let depth = if depth.is_finite() { depth } else { 0.0 };
            assert!((f32::from(found) - 1000.0 * depth).abs() < 0.51);
        }
    }
}

#[test]
fn alpha_is_straight_in_npy_and_premultiplied_in_exr() {
    let shell = Shell::new();
    shell.ok(&format!("{RENDER} --transparent -o c.npy"));
    shell.ok(&format!("{RENDER} --transparent -o c.exr"));
    let straight = npy(&shell, "c.npy", "(30, 48, 4)");
    let [alpha, _, _, red] = exr(&shell, "c.exr", ["A", "B", "G", "R"]);
    assert!(alpha.iter().any(|it| (0.2..0.8).contains(it)));
    for (index, pixel) in straight.chunks(4).enumerate() {
        assert_eq!(pixel[3], alpha[index]);
        let linear = red[index] / alpha[index].max(1e-9);
        assert!((display_from_linear(linear) - pixel[0]).abs() < 1e-5);
    }
}

#[test]
fn a_depth_too_far_for_a_png_is_no_reading_and_brings_one_warning() {
    let shell = Shell::new();
    shell.ok(&format!("{RENDER} -o c.png --depth d.npy"));
    let line = format!("{RENDER} -o c.png --depth d.png --depth-scale 18000");
    let warnings = shell.fails(&line, 0);
    assert!(warnings.contains("--depth-scale") && warnings.lines().count() == 1);
    let steps = grey_png(&shell, "d.png", png::BitDepth::Sixteen);
    assert!(steps.iter().any(|&it| it > 0));
    for (found, depth) in steps.into_iter().zip(npy(&shell, "d.npy", "(30, 48)")) {
        assert_eq!(found == 0, depth * 18_000.0 > 65_535.5, "{depth}");
    }
}

#[test]
fn outputs_that_cannot_work_are_refused() {
    let shell = Shell::new();
    for (options, cause) in [
        ("-o a.png --depth ./a.png", "two outputs"),
        ("-o a.pfm", "must end in"),
        ("-o a.png --alpha a.ppm", "must end in"),
        (
            "-o a%d.png --expected-depth d.npy --frames 0..2",
            "d.npy: a range",
        ),
        ("-o a.png --depth d.png --depth-scale 0", "above 0"),
    ] {
        let message = shell.fails(&format!("{RENDER} {options}"), 2);
        assert!(message.contains(cause), "{message}");
    }
}
