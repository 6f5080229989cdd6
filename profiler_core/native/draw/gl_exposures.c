/* The thumbnails of one GL context that are on their way from the GPU. renderers/gl/thumbnailer.py
 * makes the objects, and has gl_paste.c set the game's state aside around each call. */
#include "shrink.h"

#define GL_READ_FRAMEBUFFER 0x8CA8
#define GL_DRAW_FRAMEBUFFER 0x8CA9
#define GL_PIXEL_PACK_BUFFER 0x88EB
#define GL_TEXTURE_2D 0x0DE1
#define GL_COLOR_BUFFER_BIT 0x4000
#define GL_LINEAR 0x2601
#define GL_RGBA 0x1908
#define GL_UNSIGNED_BYTE 0x1401
#define GL_MAP_READ_BIT 1
#define GL_SYNC_GPU_COMMANDS_COMPLETE 0x9117
#define GL_ALREADY_SIGNALED 0x911A
#define GL_CONDITION_SATISFIED 0x911C

#define BUFFERS 3

typedef struct {
    PyObject *thumbnail;
    void *fence;
    int width, height;
} Exposure;

/* As _Aim in thumbnailer.py. */
typedef struct {
    int window, shrunk, resolved; /* framebuffers. The last is 0 unless the window is multisampled */
    int from_width, from_height, width, height;
} Aim;

typedef struct {
    PyObject_HEAD
    void(GL_CALL *bind_framebuffer)(int, int);
    void(GL_CALL *bind_buffer)(int, int);
    void(GL_CALL *blit)(int, int, int, int, int, int, int, int, int, int);
    void(GL_CALL *copy_to_texture)(int, int, int, int, int, int, int, int);
    void(GL_CALL *read_pixels)(int, int, int, int, int, int, void *);
    void *(GL_CALL *make_fence)(int, int);
    int(GL_CALL *ask_fence)(void *, int, uint64_t);
    void(GL_CALL *delete_fence)(void *);
    void *(GL_CALL *map)(int, intptr_t, intptr_t, int);
    unsigned char(GL_CALL *unmap)(int);
    int buffers[BUFFERS];
    Exposure exposures[BUFFERS]; /* a ring, each with the buffer of its place */
    int oldest, count;
} GlExposures;

static int is_finished(const GlExposures *self, const Exposure *exposure)
{
    int answer = self->ask_fence(exposure->fence, 0, 0);
    return answer == GL_ALREADY_SIGNALED || answer == GL_CONDITION_SATISFIED;
}

/* Takes the oldest out of the ring. The caller gets its reference to the thumbnail. */
static Exposure pop(GlExposures *self)
{
    Exposure oldest = self->exposures[self->oldest];
    self->oldest = (self->oldest + 1) % BUFFERS;
    self->count--;
    return oldest;
}

static int develop(GlExposures *self)
{
    self->bind_buffer(GL_PIXEL_PACK_BUFFER, self->buffers[self->oldest]);
    Exposure exposure = pop(self);
    self->delete_fence(exposure.fence);
    Py_ssize_t pitch = 4 * exposure.width;
    const char *mapped = self->map(GL_PIXEL_PACK_BUFFER, 0, pitch * exposure.height, GL_MAP_READ_BIT);
    int status = 0;
    if (mapped) {
        Pixels32 from = {mapped + pitch * (exposure.height - 1), -pitch, exposure.width, exposure.height, 0};
        PyObject *pixels = shrink(&from, exposure.width, exposure.height);
        self->unmap(GL_PIXEL_PACK_BUFFER);
        status = pixels ? PyObject_SetAttrString(exposure.thumbnail, "pixels", pixels) : -1;
        Py_XDECREF(pixels);
    }
    Py_DECREF(exposure.thumbnail);
    return status;
}

/* Copies a multisampled window, from which a blit cannot shrink, and reads from the copy. */
static void resolve(const GlExposures *self, const Aim *aim)
{
    int width = aim->from_width, height = aim->from_height;
    if (aim->window) { /* only a blit can copy from a toolkit's framebuffer object */
        self->bind_framebuffer(GL_DRAW_FRAMEBUFFER, aim->resolved);
        self->blit(0, 0, width, height, 0, 0, width, height, GL_COLOR_BUFFER_BIT, GL_LINEAR);
        self->bind_framebuffer(GL_DRAW_FRAMEBUFFER, aim->shrunk);
    } else { /* before 4.4, that blit is an error unless the formats match */
        self->copy_to_texture(GL_TEXTURE_2D, 0, 0, 0, 0, 0, width, height);
    }
    self->bind_framebuffer(GL_READ_FRAMEBUFFER, aim->resolved);
}

static void expose(GlExposures *self, PyObject *thumbnail, const Aim *aim)
{
    int place = (self->oldest + self->count++) % BUFFERS;
    if (aim->resolved) resolve(self, aim);
    self->blit(0, 0, aim->from_width, aim->from_height, 0, 0, aim->width, aim->height, GL_COLOR_BUFFER_BIT, GL_LINEAR);
    self->bind_framebuffer(GL_READ_FRAMEBUFFER, aim->shrunk);
    self->bind_buffer(GL_PIXEL_PACK_BUFFER, self->buffers[place]);
    self->read_pixels(0, 0, aim->width, aim->height, GL_RGBA, GL_UNSIGNED_BYTE, NULL);
    void *fence = self->make_fence(GL_SYNC_GPU_COMMANDS_COMPLETE, 0);
    self->exposures[place] = (Exposure){Py_NewRef(thumbnail), fence, aim->width, aim->height};
    self->bind_framebuffer(GL_READ_FRAMEBUFFER, aim->window);
}

/* Leaves the bindings as they were imposed: the window for reading, and the first buffer. */
static PyObject *GlExposures_advance(GlExposures *self, PyObject *args)
{
    PyObject *thumbnail = NULL;
    Aim aim;
    if (!PyArg_ParseTuple(args, "|O(iii(ii)(ii)):advance", &thumbnail, &aim.window, &aim.shrunk, &aim.resolved,
                          &aim.from_width, &aim.from_height, &aim.width, &aim.height))
        return NULL;
    if (PyTuple_GET_SIZE(args) == 1) return PyErr_Format(PyExc_TypeError, "a thumbnail needs its aim");
    int status = 0;
    while (!status && self->count && is_finished(self, &self->exposures[self->oldest])) status = develop(self);
    if (!status && thumbnail && self->count < BUFFERS) expose(self, thumbnail, &aim);
    self->bind_buffer(GL_PIXEL_PACK_BUFFER, self->buffers[0]);
    return status < 0 ? NULL : Py_NewRef(Py_None);
}

static PyObject *GlExposures_close(GlExposures *self, PyObject *Py_UNUSED(ignored))
{
    while (self->count) {
        Exposure exposure = pop(self);
        self->delete_fence(exposure.fence);
        Py_DECREF(exposure.thumbnail);
    }
    Py_RETURN_NONE;
}

static PyObject *GlExposures_new(PyTypeObject *type, PyObject *args, PyObject *Py_UNUSED(keywords))
{
    unsigned long long at[10];
    int buffers[BUFFERS];
    if (!PyArg_ParseTuple(args, "(KKKKKKKKKK)(iii):GlExposures", at, at + 1, at + 2, at + 3, at + 4, at + 5,
                          at + 6, at + 7, at + 8, at + 9, buffers, buffers + 1, buffers + 2))
        return NULL;
    GlExposures *self = (GlExposures *)type->tp_alloc(type, 0);
    if (!self) return NULL;
    self->bind_framebuffer = (void(GL_CALL *)(int, int))(uintptr_t)at[0];
    self->bind_buffer = (void(GL_CALL *)(int, int))(uintptr_t)at[1];
    self->blit = (void(GL_CALL *)(int, int, int, int, int, int, int, int, int, int))(uintptr_t)at[2];
    self->copy_to_texture = (void(GL_CALL *)(int, int, int, int, int, int, int, int))(uintptr_t)at[3];
    self->read_pixels = (void(GL_CALL *)(int, int, int, int, int, int, void *))(uintptr_t)at[4];
    self->make_fence = (void *(GL_CALL *)(int, int))(uintptr_t)at[5];
    self->ask_fence = (int(GL_CALL *)(void *, int, uint64_t))(uintptr_t)at[6];
    self->delete_fence = (void(GL_CALL *)(void *))(uintptr_t)at[7];
    self->map = (void *(GL_CALL *)(int, intptr_t, intptr_t, int))(uintptr_t)at[8];
    self->unmap = (unsigned char(GL_CALL *)(int))(uintptr_t)at[9];
    memcpy(self->buffers, buffers, sizeof(buffers));
    return (PyObject *)self;
}

/* It calls no GL: the context may be gone. */
static void GlExposures_dealloc(GlExposures *self)
{
    while (self->count) {
        Exposure exposure = pop(self);
        Py_DECREF(exposure.thumbnail);
    }
    Py_TYPE(self)->tp_free(self);
}

static PyMethodDef GlExposures_methods[] = {
    {"advance", METHOD(GlExposures_advance), METH_VARARGS, NULL},
    {"close", METHOD(GlExposures_close), METH_NOARGS, NULL},
    {NULL, NULL, 0, NULL},
};

static PyMemberDef GlExposures_members[] = {
    {"count", T_INT, offsetof(GlExposures, count), READONLY, NULL},
    {NULL, 0, 0, 0, NULL},
};

PyTypeObject GlExposuresType = {
    PyVarObject_HEAD_INIT(NULL, 0)
    .tp_name = "framescope.core._native.GlExposures",
    .tp_basicsize = sizeof(GlExposures),
    .tp_flags = Py_TPFLAGS_DEFAULT,
    .tp_new = GlExposures_new,
    .tp_dealloc = (destructor)GlExposures_dealloc,
    .tp_methods = GlExposures_methods,
    .tp_members = GlExposures_members,
};
