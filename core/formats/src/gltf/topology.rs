//! Turns a primitive's indices into lists of points, lines or triangles, in pieces that a GPU can
//! bind.

use serde_json::Value;

use super::allowance::Allowance;
use super::container::bad;
use crate::Cause;

/// The most triangles, and the most vertices, in a mesh. A point or a line takes two triangles.
const MAX_PIECE: usize = 1 << 20;

/// A list of points, lines or triangles.
pub(super) struct Piece {
    /// The indices in each: 1, 2 or 3.
    pub(super) corners: usize,
    /// Into `vertices`.
    pub(super) indices: Vec<u32>,
    /// The primitive's vertices that it uses.
    pub(super) vertices: Vec<u32>,
}

/// Whether a primitive is of triangles, by any of its modes.
pub(super) fn is_surface(primitive: &Value) -> bool {
    primitive["mode"].as_u64().is_none_or(|mode| mode >= 4)
}

/// Each of `indices` is less than `vertices`.
pub(super) fn pieces(
    mode: &Value,
    indices: Vec<u32>,
    vertices: usize,
    allowance: &Allowance,
) -> Result<Vec<Piece>, Cause> {
    let (corners, mut list) = as_list(mode, indices, allowance)?;
    list.truncate(list.len() / corners * corners);
    let most_items = if corners == 3 {
        MAX_PIECE
    } else {
        MAX_PIECE / 2
    };
    allowance.take(list.len(), if corners == 3 { 4 } else { 24 })?;
    if list.is_empty() {
        return Ok(Vec::new());
    }
    if list.len() <= most_items * corners && vertices <= MAX_PIECE.min(list.len()) {
        return Ok(vec![Piece {
            corners,
            indices: list,
            vertices: (0..vertices as u32).collect(),
        }]);
    }
    allowance.take(vertices.min(list.len()), size_of::<u32>())?;
    split(&list, corners, most_items)
}

fn as_list(
    mode: &Value,
    mut indices: Vec<u32>,
    allowance: &Allowance,
) -> Result<(usize, Vec<u32>), Cause> {
    let mode = if mode.is_null() {
        Some(4)
    } else {
        mode.as_u64()
    };
    if let Some(2 | 3 | 5 | 6) = mode {
        allowance.take(indices.len(), size_of::<[u32; 3]>())?;
    }
    if mode == Some(2) {
        indices.extend(indices.first().copied());
    }
    let threes = indices.windows(3);
    Ok(match mode {
        Some(0) => (1, indices),
        Some(1) => (2, indices),
        Some(2 | 3) => (2, indices.windows(2).flatten().copied().collect()),
        Some(4) => (3, indices),
        Some(5) => {
            let wound = |(at, it): (usize, &[u32])| [it[0], it[1 + at % 2], it[2 - at % 2]];
            (3, threes.enumerate().flat_map(wound).collect())
        }
        Some(6) => (
            3,
            threes.flat_map(|it| [it[1], it[2], indices[0]]).collect(),
        ),
        _ => return Err(bad("a primitive has an unknown mode")),
    })
}

/// Each piece gets only the vertices that it uses. That also keeps primitives small where many of
/// them index one large accessor.
fn split(list: &[u32], corners: usize, most_items: usize) -> Result<Vec<Piece>, Cause> {
    let lowest = list.iter().copied().min().unwrap_or_default();
    let highest = list.iter().copied().max().unwrap_or_default();
    // From a vertex to one more than its index in the current piece, or 0.
    let mut places = tidemark_graph::memory::zeroed::<u32>((highest - lowest) as usize + 1)?;
    let mut items = list.chunks(corners);
    let mut pieces = Vec::new();
    while items.len() > 0 {
        let mut indices = Vec::new();
        let mut vertices = Vec::new();
        while indices.len() < most_items * corners
            && vertices.len() + corners <= MAX_PIECE
            && let Some(item) = items.next()
        {
            for &vertex in item {
                let place = &mut places[(vertex - lowest) as usize];
                if *place == 0 {
                    vertices.push(vertex);
                    *place = vertices.len() as u32;
                }
                indices.push(*place - 1);
            }
        }
        for &vertex in &vertices {
            places[(vertex - lowest) as usize] = 0;
        }
        pieces.push(Piece {
            corners,
            indices,
            vertices,
        });
    }
    Ok(pieces)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_large_primitive_is_split_and_loses_nothing() {
        let list = Vec::from_iter((0..3 * MAX_PIECE as u32 + 6).map(|corner| corner / 2));
        let allowance = Allowance::for_geometry(0);
        let pieces = pieces(&Value::Null, list.clone(), list.len(), &allowance).unwrap();
        assert_eq!(pieces.len(), 2);
        let mut joined = Vec::new();
        for piece in pieces {
            assert!(piece.vertices.len() <= MAX_PIECE && piece.indices.len() <= 3 * MAX_PIECE);
            joined.extend(piece.indices.iter().map(|&it| piece.vertices[it as usize]));
        }
        assert!(joined == list);
    }
}
