// Tests a splat against the tiles that are not yet opaque. The including file binds `open_tiles`.

#include "common/cells.wgsl"

// Only a splat within 2×2 tiles is ever found to be hidden.
fn is_hidden(tiles: TileBox, frame_tiles: vec2u) -> bool {
    let corners = corners_of(tiles, frame_tiles);
    if any(corners.zw - corners.xy > vec2(1)) {
        return false;
    }
    let indices = corners.yyww * frame_tiles.x + corners.xzxz;
    return (open_tiles[indices.x] | open_tiles[indices.y] | open_tiles[indices.z] | open_tiles[indices.w]) == 0;
}
