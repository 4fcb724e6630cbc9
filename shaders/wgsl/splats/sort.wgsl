// One pass of a stable radix sort of keys with values: count, scan, then scatter.
//
// Each workgroup owns an equal run of the keys, so the number of keys need not be known when the frame is recorded.

#include "common/prefix.wgsl"

@group(0) @binding(0) var<uniform> params: SortPass;
@group(0) @binding(1) var<storage> key_count: u32;
@group(0) @binding(2) var<storage> keys: array<u32>;
@group(0) @binding(3) var<storage> values: array<u32>;
// For each digit, a number for each workgroup: first its count, then the count in all lower workgroups.
@group(0) @binding(4) var<storage, read_write> counts: array<u32>;
@group(0) @binding(5) var<storage, read_write> totals: array<u32, RADIX>;
@group(0) @binding(6) var<storage, read_write> sorted_count: u32;
@group(0) @binding(7) var<storage, read_write> sorted_keys: array<u32>;
@group(0) @binding(8) var<storage, read_write> sorted_values: array<u32>;

const THREAD_DIGITS = RADIX / GROUP_THREADS;

// For each digit: a count, or one bit for each thread that holds it in this round.
var<workgroup> tally: array<atomic<u32>, RADIX>;
// For each digit, where its next key goes.
var<workgroup> next_place: array<u32, RADIX>;

fn own_keys(group: u32) -> vec2u {
    return share(select(params.unsorted, key_count, params.unsorted == 0), group, params.groups);
}

fn digit_of(key: u32) -> u32 {
    return (key >> params.shift) % RADIX;
}

@compute @workgroup_size(GROUP_THREADS)
fn sort_count(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
    for (var digit = thread; digit < RADIX; digit += GROUP_THREADS) {
        atomicStore(&tally[digit], 0);
    }
    workgroupBarrier();
    let own = own_keys(group.x);
    for (var index = own.x + thread; index < own.y; index += GROUP_THREADS) {
        let key = keys[index];
        if key != NO_KEY {
            atomicAdd(&tally[digit_of(key)], 1);
        }
    }
    workgroupBarrier();
    for (var digit = thread; digit < RADIX; digit += GROUP_THREADS) {
        counts[digit * params.groups + group.x] = atomicLoad(&tally[digit]);
    }
}

// One workgroup for each digit.
@compute @workgroup_size(GROUP_THREADS)
fn sort_scan(@builtin(workgroup_id) digit: vec3u, @builtin(local_invocation_index) thread: u32) {
    let own = digit.x * params.groups + share(params.groups, thread, GROUP_THREADS);
    var sum = 0u;
    for (var index = own.x; index < own.y; index++) {
        sum += counts[index];
    }
    let prefix = prefix_sum(thread, vec4(sum, 0, 0, 0));
    var before = prefix.before.x;
    for (var index = own.x; index < own.y; index++) {
        let count = counts[index];
        counts[index] = before;
        before += count;
    }
    if thread == 0 {
        totals[digit.x] = prefix.total.x;
    }
}

// Finds where this workgroup's first key of each digit goes, and gives the number of keys in all.
fn find_places(group: u32, thread: u32) -> u32 {
    let first = thread * THREAD_DIGITS;
    var sum = 0u;
    for (var digit = first; digit < first + THREAD_DIGITS; digit++) {
        sum += totals[digit];
    }
    let prefix = prefix_sum(thread, vec4(sum, 0, 0, 0));
    var before = prefix.before.x;
    for (var digit = first; digit < first + THREAD_DIGITS; digit++) {
        next_place[digit] = before + counts[digit * params.groups + group];
        atomicStore(&tally[digit], 0);
        before += totals[digit];
    }
    return prefix.total.x;
}

@compute @workgroup_size(GROUP_THREADS)
fn sort_scatter(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
    let total = find_places(group.x, thread);
    if group.x == 0 && thread == 0 {
        sorted_count = total;
    }
    let own = own_keys(group.x);
    for (var round_start = own.x; round_start < own.y; round_start += GROUP_THREADS) {
        let index = round_start + thread;
        let key = select(NO_KEY, keys[min(index, own.y - 1)], index < own.y);
        let digit = digit_of(key);
        workgroupBarrier();
        if key != NO_KEY {
            atomicOr(&tally[digit], 1u << thread);
        }
        workgroupBarrier();
        let peers = atomicLoad(&tally[digit]);
        let place = next_place[digit] + countOneBits(peers & ((1u << thread) - 1));
        workgroupBarrier();
        if key != NO_KEY {
            if peers >> thread == 1 {
                next_place[digit] = place + 1;
                atomicStore(&tally[digit], 0);
            }
            var value = index;
            if params.unsorted == 0 {
                value = values[index];
            }
            sorted_keys[place] = key;
            sorted_values[place] = value;
        }
    }
}
