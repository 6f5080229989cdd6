#version 330 core
uniform sampler2D source;
uniform vec3 settings; // the step between taps, and the brightness below which nothing glows
in vec2 uv;
out vec4 result;

void main() {
    vec3 sum = vec3(0.0);
    for (int tap = -4; tap <= 4; tap++) {
        vec3 bright = texture(source, uv + 1.5 * float(tap) * settings.xy).rgb - settings.z;
        sum += max(bright, 0.0) * float(5 - abs(tap));
    }
    result = vec4(sum / (25.0 * (1.0 - settings.z)), 1.0);
}
