#version 330 core
uniform sampler2D glow;
uniform vec3 settings; // where the shafts spread from, and how many samples each pixel takes
in vec2 uv;
out vec4 result;

void main() {
    vec3 sum = vec3(0.0);
    for (float tap = 0.5; tap < settings.z; tap++) {
        float along = tap / settings.z;
        sum += texture(glow, mix(uv, settings.xy, 0.4 * along)).rgb * (1.0 - along);
    }
    result = vec4(2.0 * sum / settings.z, 1.0);
}
