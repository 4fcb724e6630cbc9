// One pass of a stable least-significant-digit radix sort of keys with values: count, `scan_rows`, then scatter.
//
// No workgroup waits for another, and no subgroup operation is used. Each team of threads owns an equal run of the
// keys, so their number need not be known when the frame is recorded. On a GPU a team is a workgroup. On a CPU, where
// atomics and barriers are slow, it is one thread.

#include "common/prefix.wgsl"

@group(0) @binding(0) var<uniform> params: SortPass;
@group(0) @binding(1) var<storage> key_count: u32;
@group(0) @binding(2) var<storage> keys: array<u32>;
@group(0) @binding(3) var<storage> values: array<u32>;
// For each digit, a number for each team: its count, and after the scan the count in all lower teams.
@group(0) @binding(4) var<storage, read_write> counts: array<u32>;
@group(0) @binding(5) var<storage> starts: array<u32>;
@group(0) @binding(6) var<storage> totals: array<u32, RADIX>;
@group(0) @binding(7) var<storage, read_write> sorted_count: u32;
@group(0) @binding(8) var<storage, read_write> sorted_keys: array<u32>;
@group(0) @binding(9) var<storage, read_write> sorted_values: array<u32>;

const TEAMS = GROUP_THREADS / SORT_TEAM_THREADS;
// A warp here is the threads whose bits fit one word. It need not be the device's own.
const WARP_THREADS = min(GROUP_THREADS, 32);
const WARPS = GROUP_THREADS / WARP_THREADS;
const THREAD_DIGITS = RADIX / GROUP_THREADS;
// Keys that a thread holds at once.
const THREAD_KEYS = 16u;
const BLOCK_KEYS = SORT_TEAM_THREADS * THREAD_KEYS;

var<workgroup> histogram: array<atomic<u32>, RADIX>;
// For each team and digit, the output index of the next key.
var<workgroup> next_place: array<u32, TEAMS * RADIX>;
// For each warp and digit, one bit for each thread that holds the digit in this round.
var<workgroup> peers: array<atomic<u32>, WARPS * RADIX>;
// For each warp and digit, the rank of its next key. Once a block is ranked, its keys and then its values, in order.
var<workgroup> scratch: array<u32, max(WARPS * RADIX, BLOCK_KEYS)>;
// For each digit, its keys' output indices minus their ranks in the block.
var<workgroup> block_offsets: array<u32, RADIX>;
var<workgroup> team_keys: atomic<u32>;
var<workgroup> team_has_keys: u32;

struct Team {
    // Its index among all teams.
    number: u32,
    // Where its digits start in `next_place`.
    first_slot: u32,
    // This thread's index in the team.
    member: u32,
    // Its keys: a whole number of blocks, but for the last team's.
    start: u32,
    end: u32,
}

fn team_of(group: u32, thread: u32) -> Team {
    let in_group = thread / SORT_TEAM_THREADS;
    let number = group * TEAMS + in_group;
    let count = select(params.unsorted, key_count, params.unsorted == 0);
    let own = min(share((count + BLOCK_KEYS - 1) / BLOCK_KEYS, number, params.teams) * BLOCK_KEYS, vec2(count));
    return Team(number, in_group * RADIX, thread % SORT_TEAM_THREADS, own.x, own.y);
}

fn digit_of(key: u32) -> u32 {
    return (key >> params.shift) % RADIX;
}

fn is_kept(key: u32) -> bool {
    return key - params.first_key < params.end_key - params.first_key;
}

@compute @workgroup_size(GROUP_THREADS)
fn sort_count(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
    let team = team_of(group.x, thread);
    if SORT_TEAM_THREADS == 1 {
        count_alone(team);
    } else {
        count_together(team);
    }
}

fn count_alone(team: Team) {
    for (var digit = 0u; digit < RADIX; digit++) {
        next_place[team.first_slot + digit] = 0;
    }
    for (var index = team.start; index < team.end; index++) {
        let key = keys[index];
        next_place[team.first_slot + digit_of(key)] += u32(is_kept(key));
    }
    for (var digit = 0u; digit < RADIX; digit++) {
        counts[digit * params.teams + team.number] = next_place[team.first_slot + digit];
    }
}

fn count_together(team: Team) {
    for (var digit = team.member; digit < RADIX; digit += GROUP_THREADS) {
        atomicStore(&histogram[digit], 0);
    }
    workgroupBarrier();
    for (var first = team.start + team.member; first < team.end; first += BLOCK_KEYS) {
        // All loads start before the first is needed.
        var held: array<u32, THREAD_KEYS>;
        for (var round = 0u; round < THREAD_KEYS; round++) {
            held[round] = load_key(first + round * GROUP_THREADS, team.end);
        }
        for (var round = 0u; round < THREAD_KEYS; round++) {
            if held[round] != NO_KEY {
                atomicAdd(&histogram[digit_of(held[round])], 1);
            }
        }
    }
    workgroupBarrier();
    for (var digit = team.member; digit < RADIX; digit += GROUP_THREADS) {
        counts[digit * params.teams + team.number] = atomicLoad(&histogram[digit]);
    }
}

@compute @workgroup_size(GROUP_THREADS)
fn sort_scatter(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
    let team = team_of(group.x, thread);
    let total = find_places(team, thread);
    if team.number == 0 && thread == 0 {
        sorted_count = total;
    }
    if SORT_TEAM_THREADS == 1 {
        scatter_alone(team);
        return;
    }
    if params.unsorted != 0 && !has_keys(team) {
        return;
    }
    for (var slot = thread; slot < WARPS * RADIX; slot += GROUP_THREADS) {
        atomicStore(&peers[slot], 0);
    }
    // Found without `thread`, so that WGSL can tell that the loop is uniform control flow.
    let whole = team_of(group.x, 0);
    for (var first = whole.start; first < whole.end; first += BLOCK_KEYS) {
        scatter_block(first, whole.end, thread);
    }
}

// Finds the output index of the team's first key of each digit, and returns the total number of keys.
fn find_places(team: Team, thread: u32) -> u32 {
    let first = thread * THREAD_DIGITS;
    var sum = 0u;
    for (var own = 0u; own < THREAD_DIGITS; own++) {
        scratch[first + own] = sum;
        sum += totals[first + own];
    }
    let prefix = prefix_sum(thread, sum);
    for (var own = 0u; own < THREAD_DIGITS; own++) {
        scratch[first + own] += prefix.before;
    }
    workgroupBarrier();
    for (var digit = team.member; digit < RADIX; digit += SORT_TEAM_THREADS) {
        next_place[team.first_slot + digit] = scratch[digit] + starts[digit * params.teams + team.number];
    }
    return prefix.total;
}

// Whether any of the team's keys is kept. In a wave of splats, most teams have none. Every thread must call it.
fn has_keys(team: Team) -> bool {
    if team.member == 0 {
        atomicStore(&team_keys, 0);
    }
    workgroupBarrier();
    for (var digit = team.member; digit < RADIX; digit += SORT_TEAM_THREADS) {
        let index = digit * params.teams + team.number;
        var end = totals[digit];
        if team.number + 1 < params.teams {
            end = starts[index + 1];
        }
        if end > starts[index] {
            atomicStore(&team_keys, 1);
        }
    }
    workgroupBarrier();
    if team.member == 0 {
        team_has_keys = atomicLoad(&team_keys);
    }
    return workgroupUniformLoad(&team_has_keys) != 0;
}

fn load_key(index: u32, end: u32) -> u32 {
    let key = keys[min(index, end - 1)];
    return select(NO_KEY, key, (index < end) & is_kept(key));
}

fn load_value(index: u32, end: u32) -> u32 {
    if params.unsorted != 0 {
        return index;
    }
    return values[min(index, end - 1)];
}

fn warp_slot(key: u32, thread: u32) -> u32 {
    return thread / WARP_THREADS * RADIX + digit_of(key);
}

// Gives each thread's key the next rank of its digit in its warp, lower threads first. Every thread must call it.
fn take_rank(key: u32, thread: u32) -> u32 {
    let slot = warp_slot(key, thread);
    let lane = thread % WARP_THREADS;
    workgroupBarrier();
    if key != NO_KEY {
        atomicOr(&peers[slot], 1u << lane);
    }
    workgroupBarrier();
    let mask = atomicLoad(&peers[slot]);
    let rank = scratch[slot] + countOneBits(mask & ((1u << lane) - 1));
    workgroupBarrier();
    if mask >> lane == 1 {
        scratch[slot] = rank + 1;
        atomicStore(&peers[slot], 0);
    }
    return rank;
}

fn scatter_alone(team: Team) {
    for (var index = team.start; index < team.end; index++) {
        let key = keys[index];
        if is_kept(key) {
            let place = next_place[team.first_slot + digit_of(key)];
            next_place[team.first_slot + digit_of(key)] = place + 1;
            if params.keeps_keys != 0 {
                sorted_keys[place] = key;
            }
            sorted_values[place] = load_value(index, team.end);
        }
    }
}

// Sorts a block in workgroup memory first, so that the scattered writes coalesce.
fn scatter_block(block_start: u32, end: u32, thread: u32) {
    let first = block_start + thread / WARP_THREADS * WARP_THREADS * THREAD_KEYS + thread % WARP_THREADS;
    var held: array<u32, THREAD_KEYS>;
    for (var round = 0u; round < THREAD_KEYS; round++) {
        held[round] = load_key(first + round * WARP_THREADS, end);
    }
    workgroupBarrier();
    for (var slot = thread; slot < WARPS * RADIX; slot += GROUP_THREADS) {
        scratch[slot] = 0;
    }
    var ranks: array<u32, THREAD_KEYS>;
    for (var round = 0u; round < THREAD_KEYS; round++) {
        ranks[round] = take_rank(held[round], thread);
    }
    let len = scan_block(thread);
    for (var round = 0u; round < THREAD_KEYS; round++) {
        let key = held[round];
        ranks[round] = select(ranks[round] + scratch[warp_slot(key, thread)], NO_KEY, key == NO_KEY);
    }

    workgroupBarrier();
    for (var round = 0u; round < THREAD_KEYS; round++) {
        if ranks[round] != NO_KEY {
            scratch[ranks[round]] = held[round];
        }
        held[round] = load_value(first + round * WARP_THREADS, end);
    }
    workgroupBarrier();
    var places: array<u32, THREAD_KEYS>;
    for (var round = 0u; round < THREAD_KEYS; round++) {
        let rank = round * GROUP_THREADS + thread;
        let key = scratch[rank];
        places[round] = rank + block_offsets[digit_of(key)];
        if rank < len && params.keeps_keys != 0 {
            sorted_keys[places[round]] = key;
        }
    }

    workgroupBarrier();
    for (var round = 0u; round < THREAD_KEYS; round++) {
        if ranks[round] != NO_KEY {
            scratch[ranks[round]] = held[round];
        }
    }
    workgroupBarrier();
    for (var round = 0u; round < THREAD_KEYS; round++) {
        let rank = round * GROUP_THREADS + thread;
        if rank < len {
            sorted_values[places[round]] = scratch[rank];
        }
    }
}

// Turns each warp's count of each digit into the rank of its first such key in the block. Returns the block's length.
fn scan_block(thread: u32) -> u32 {
    let first = thread * THREAD_DIGITS;
    workgroupBarrier();
    var sum = 0u;
    for (var own = 0u; own < THREAD_DIGITS; own++) {
        for (var warp = 0u; warp < WARPS; warp++) {
            sum += scratch[warp * RADIX + first + own];
        }
    }
    let prefix = prefix_sum(thread, sum);
    var before = prefix.before;
    for (var own = 0u; own < THREAD_DIGITS; own++) {
        let digit = first + own;
        let offset = next_place[digit] - before;
        for (var warp = 0u; warp < WARPS; warp++) {
            let count = scratch[warp * RADIX + digit];
            scratch[warp * RADIX + digit] = before;
            before += count;
        }
        block_offsets[digit] = offset;
        next_place[digit] = offset + before;
    }
    workgroupBarrier();
    return prefix.total;
}
