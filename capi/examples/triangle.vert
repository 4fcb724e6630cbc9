// The triangle of vulkan.c, in view space. It leans back, from in front of the scan to behind it.
#version 450

const vec3 CORNERS[3] = vec3[](vec3(-0.8, 0.3, 2.0), vec3(1.6, 0.4, 4.0), vec3(0.0, -0.7, 3.6));
// The cotangent of half the field of view, the frame's aspect ratio, and the near and the far plane.
const float FOCAL = 2.1445, ASPECT = 1.5, NEAR = 0.1, FAR = 100.0;

void main() {
    vec3 corner = CORNERS[gl_VertexIndex];
    gl_Position = vec4(corner.xy * FOCAL / vec2(ASPECT, 1), (corner.z - NEAR) * FAR / (FAR - NEAR), corner.z);
}
