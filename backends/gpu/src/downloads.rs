//! Unpacks a finished frame's downloads into a [`Frame`].

use tidemark_graph::{Frame, FrameGraph, Readback};

use crate::Recording;

/// The bytes of each image, in the order in which they are downloaded. Any may be absent, and the
/// expected depth is what remains.
pub(crate) struct Downloads {
    screen: usize,
    picture: usize,
    colour: usize,
    median_depth: usize,
}

impl Downloads {
    pub(crate) fn of(graph: &FrameGraph, recording: &Recording<'_>) -> Self {
        let pixels = |is_present: bool| usize::from(is_present) * graph.size.area();
        let has_screen = graph.is_presented() && recording.shown.is_none();
        let has_median = graph.depth.is_some() && graph.readback.depths().median;
        Self {
            screen: if has_screen {
                recording.downloads[0].1 as usize
            } else {
                0
            },
            picture: size_of::<[u8; 4]>() * pixels(graph.readback != Readback::Nothing),
            colour: size_of::<[u16; 4]>() * pixels(graph.has_float_colour()),
            median_depth: size_of::<f32>() * pixels(has_median),
        }
    }

    pub(crate) fn unpack(&self, bytes: &[u8], frame: &mut Frame) {
        let (screen, rest) = bytes.split_at(self.screen);
        let (picture, rest) = rest.split_at(self.picture);
        let (colour, rest) = rest.split_at(self.colour);
        let (median_depth, expected_depth) = rest.split_at(self.median_depth);
        refill(&mut frame.screen, screen, |pixel| pixel);
        refill(&mut frame.pixels, picture, |pixel| pixel);
        refill(&mut frame.colour, colour, unpack_unorm16);
        refill(&mut frame.depth, median_depth, f32::from_le_bytes);
        refill(
            &mut frame.expected_depth,
            expected_depth,
            f32::from_le_bytes,
        );
    }
}

fn refill<T, const BYTES: usize>(
    out: &mut Vec<T>,
    bytes: &[u8],
    unpack: impl Fn([u8; BYTES]) -> T,
) {
    out.clear();
    out.extend(bytes.as_chunks().0.iter().copied().map(unpack));
}

fn unpack_unorm16(bytes: [u8; 8]) -> [f32; 4] {
    let channels: [[u8; 2]; 4] = bytemuck::cast(bytes);
    channels.map(|channel| f32::from(u16::from_le_bytes(channel)) / f32::from(u16::MAX))
}
