/* Dear ImGui's ImDrawVert. */
#ifndef FRAMESCOPE_VERTEX_H
#define FRAMESCOPE_VERTEX_H

#include "native.h"

typedef struct {
    float x, y, u, v;
    uint32_t colour; /* bytes in the order RGBA */
} Vertex;

#endif
