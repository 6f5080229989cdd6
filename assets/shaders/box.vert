#version 330 core
layout(location = 0) in vec3 corner;
layout(location = 1) in vec3 face;
layout(location = 2) in vec4 centre_and_glow;
layout(location = 3) in vec4 size_and_hue;
uniform mat4 view;
uniform mat4 sun_view;
flat out vec3 normal;
flat out vec3 colour;
flat out float glow;
out vec3 in_shadow_map;
out float rise;
out float fog;

void main() {
    vec3 position = centre_and_glow.xyz + corner * size_and_hue.xyz;
    float hue = size_and_hue.w;
    colour = mix(vec3(0.03, 0.16, 0.42), vec3(0.10, 0.62, 0.72), smoothstep(0.0, 0.45, hue));
    colour = mix(colour, vec3(0.85, 0.22, 0.55), smoothstep(0.42, 0.72, hue));
    colour = mix(colour, vec3(1.00, 0.55, 0.20), smoothstep(0.70, 1.0, hue));
    normal = face;
    glow = centre_and_glow.w;
    rise = 0.5 + 0.5 * corner.y;
    in_shadow_map = 0.5 + 0.5 * (sun_view * vec4(position + 0.06 * face, 1.0)).xyz;
    gl_Position = view * vec4(position, 1.0);
    fog = smoothstep(22.0, 44.0, gl_Position.w);
}
