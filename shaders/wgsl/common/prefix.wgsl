// Prefix sums across one workgroup, and equal shares of a list.

// Sums stop growing here, far above any count that is used.
const SATURATED = 1u << 30;

var<workgroup> partial_sums: array<vec4u, GROUP_THREADS>;

struct Prefix {
    // The sum over lower threads.
    before: vec4u,
    total: vec4u,
}

fn add_saturating(a: vec4u, b: vec4u) -> vec4u {
    return min(a + b, vec4(SATURATED));
}

// Four sums at once. Every thread of the workgroup must call it.
fn prefix_sum(thread: u32, value: vec4u) -> Prefix {
    var sum = value;
    workgroupBarrier();
    partial_sums[thread] = sum;
    for (var distance = 1u; distance < GROUP_THREADS; distance *= 2) {
        workgroupBarrier();
        if thread >= distance {
            sum = add_saturating(sum, partial_sums[thread - distance]);
        }
        workgroupBarrier();
        partial_sums[thread] = sum;
    }
    workgroupBarrier();
    return Prefix(select(partial_sums[max(thread, 1) - 1], vec4(0), thread == 0), partial_sums[GROUP_THREADS - 1]);
}

// The start and end of one of `parts` runs that together cover `count` items.
fn share(count: u32, part: u32, parts: u32) -> vec2u {
    return min(vec2(part, part + 1) * ((count + parts - 1) / parts), vec2(count));
}
