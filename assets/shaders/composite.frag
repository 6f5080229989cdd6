#version 330 core
uniform sampler2D scene;
uniform sampler2D glow;
uniform sampler2D shafts;
in vec2 uv;
out vec4 result;

void main() {
    vec4 solid = texture(scene, uv);
    vec2 from_horizon = (uv - vec2(0.5, 0.5)) * vec2(1.0, 1.5);
    vec3 sky = mix(vec3(0.24, 0.14, 0.36), vec3(0.03, 0.04, 0.10), min(1.3 * length(from_horizon), 1.0));
    vec3 light = 0.45 * texture(glow, uv).rgb + 0.5 * texture(shafts, uv).rgb;
    result = vec4(solid.rgb + sky * (1.0 - solid.a) + light, 1.0);
}
