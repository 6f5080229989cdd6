"""Shaders whose work is known: a triangle that covers the target, and a loop for each pixel."""

VERTEX = """#version 330 core
void main() {
    int corner = gl_VertexID % 3;
    gl_Position = vec4(vec2(corner & 1, corner >> 1) * 4.0 - 1.0, 0, 1);
}"""
FRAGMENT = """#version 330 core
uniform int steps;
out vec4 colour;
void main() {
    float x = gl_FragCoord.x + gl_FragCoord.y;
    for (int i = 0; i < steps; i++) x = sin(x) * 1.7 + 0.3;
    colour = vec4(x, x, x, 0.5);
}"""
