#version 330 core
uniform sampler2DShadow shadow;
uniform vec3 sun;
flat in vec3 normal;
flat in vec3 colour;
flat in float glow;
in vec3 in_shadow_map;
in float rise;
in float fog;
out vec4 result;

void main() {
    float sunlight = max(dot(normal, sun), 0.0) * texture(shadow, in_shadow_map);
    vec3 skylight = vec3(0.20, 0.22, 0.36) * (0.1 + 0.9 * rise * rise) * (1.0 + 0.5 * normal.y);
    vec3 light = colour * (skylight + vec3(1.5, 1.25, 1.0) * sunlight + glow * rise * rise);
    float cover = 1.0 - 0.85 * fog;
    result = vec4(sqrt(1.0 - exp(-light)) * cover, cover);
}
