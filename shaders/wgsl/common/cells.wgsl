// Cells are squares of tiles that share a list of items. Each slice picks one level, and so one size, for all.

// A box of tiles: the first and the last, each as x | y << 16.
alias TileBox = vec2u;
const NO_TILES = TileBox(0xffffffff, 0);

fn unpack_tile(word: u32) -> vec2u {
    return vec2(word & 0xffff, word >> 16);
}

fn tiles_between(first: vec2u, last: vec2u) -> TileBox {
    return TileBox(first.x | (first.y << 16), last.x | (last.y << 16));
}

fn covers(tiles: TileBox, tile: vec2u) -> bool {
    return all(unpack_tile(tiles.x) <= tile) & all(tile <= unpack_tile(tiles.y));
}

// log₂ of the tiles along a cell's side, at levels 0 to 3 and 4 to 7. The last level has one cell in any frame.
const LOW_SHIFTS = vec4u(0, 1, 2, 3);
const HIGH_SHIFTS = vec4u(4, 5, 7, 10);

fn of_level(low: vec4u, high: vec4u, level: u32) -> u32 {
    return select(low, high, level >= 4)[level % 4];
}

fn cell_shift(level: u32) -> u32 {
    return of_level(LOW_SHIFTS, HIGH_SHIFTS, level);
}

// Cells along each side of a frame.
fn cells_in(tiles: vec2u, shift: u32) -> vec2u {
    return ((tiles - 1) >> vec2(shift)) + 1;
}

// Where a tile finds the start and end of its cell's pairs, given the shift with which the ranges start.
fn range_index(tile: vec2u, tiles: vec2u, shift: u32) -> u32 {
    return 1 + (tile.y >> shift) * cells_in(tiles, shift).x + (tile.x >> shift);
}
