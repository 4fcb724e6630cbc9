// Occlusion culling: flags the chunks of a wave that meet a tile which earlier waves have left open.

@group(0) @binding(0) var<uniform> wave: Wave;
@group(0) @binding(1) var<storage> chunk_waves: array<ChunkWave>;
@group(0) @binding(2) var<storage> open_tiles: array<u32>;
// A count that `project_splats` keeps, and then a flag for each chunk.
@group(0) @binding(3) var<storage, read_write> chunk_flags: array<atomic<u32>>;

// A workgroup takes one chunk at a time.
@compute @workgroup_size(GROUP_THREADS)
fn cull_chunks(
    @builtin(workgroup_id) group: vec3u,
    @builtin(local_invocation_index) thread: u32,
    @builtin(num_workgroups) groups: vec3u,
) {
    for (var rank = group.x; rank < wave.chunks; rank += groups.x) {
        let chunk = chunk_waves[rank];
        if chunk.wave == wave.number && meets_open_tile(chunk, thread) {
            atomicStore(&chunk_flags[1 + rank], 1);
        }
    }
}

// Tests this thread's share of the chunk's tiles.
fn meets_open_tile(chunk: ChunkWave, thread: u32) -> bool {
    let first = vec2(chunk.first_tile & 0xffff, chunk.first_tile >> 16);
    let sides = vec2(chunk.last_tile & 0xffff, chunk.last_tile >> 16) - first + 1;
    // A box this large is seldom hidden, and would hold up its workgroup.
    if sides.x * sides.y > MAX_SEGMENT_ENTRIES {
        return true;
    }
    for (var index = thread; index < sides.x * sides.y; index += GROUP_THREADS) {
        let tile = first + vec2(index % sides.x, index / sides.x);
        if open_tiles[tile.y * wave.tiles.x + tile.x] != 0 {
            return true;
        }
    }
    return false;
}
