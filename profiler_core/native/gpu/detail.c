/* A frame in detail: a stamp after every draw. That one mostly serves as the start of the next. */
#include "stamps.h"

int detail_before_draw(Stamps *self, Recorder *recorder, Log *log, const Path *path)
{
    if (self->draw_count == MAX_DETAILED_DRAWS) return self->untimed_draws++, 0;
    int status = stamps_prepare_begin(self, recorder);
    if (status <= 0) return self->untimed_draws++, status;
    log->drawing.draw.stamp = self->fresh;
    log->drawing.draw.site = path->head.line_site;
    return 0;
}

/* A name of GL's has 32 bits. Anything larger is the address of a library's object. */
static int64_t gl_name(uint64_t identity) { return identity <= UINT32_MAX ? (int64_t)identity : -1; }

int detail_after_draw(Stamps *self, Recorder *recorder, const Drawing *drawing)
{
    const Draw *draw = &drawing->draw;
    int status = stamps_issue(self, recorder, self->depth);
    if (status <= 0 || self->draw_count == MAX_DETAILED_DRAWS) return self->untimed_draws++, Py_MIN(status, 0);
    if (!self->draws && !(self->draws = PyMem_Malloc(MAX_DETAILED_DRAWS * sizeof(DetailedDraw))))
        return PyErr_NoMemory(), -1;
    int has_program = drawing->knows_pipeline && draw->kind != DRAW_KIND_CLEAR;
    DetailedDraw *record = &self->draws[self->draw_count++];
    *record = (DetailedDraw){{0}, has_program ? gl_name(drawing->pipeline) : -1,
                             draw->kind == DRAW_KIND_DISPATCH ? -1 : gl_name(draw->target),
                             draw->vertices, draw->instances, draw->site, draw->kind};
    record->time.stamps.before = (int32_t)draw->stamp;
    record->time.stamps.after = (int32_t)self->fresh;
    return 0;
}
