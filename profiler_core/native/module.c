/* framescope.core._native. It relies on the GIL, so free-threaded builds turn theirs on. */
#include "native.h"

#include "freeze/freeze.h"

static PyMethodDef functions[] = {
    {"kind_times_ns", kind_times_ns, METH_VARARGS, NULL},
    {"frame_summary", frame_summary, METH_O, NULL},
    {"frame_size", frame_size, METH_O, NULL},
    {"sampler_tap", METHOD(sampler_tap), METH_FASTCALL, NULL},
    {"tracer_tap", METHOD(tracer_tap), METH_FASTCALL, NULL},
    {"longest_ns", longest_ns, METH_VARARGS, NULL},
    {"flatten", flatten, METH_O, NULL},
    {"scan_pixels", scan_pixels, METH_VARARGS, NULL},
    {"split_frames", split_frames, METH_VARARGS, NULL},
    {"roll_split", roll_split, METH_VARARGS, NULL},
    {"recent_means", recent_means, METH_VARARGS, NULL},
    {"rasterise", rasterise, METH_VARARGS, NULL},
    {"vertex_bounds", vertex_bounds, METH_VARARGS, NULL},
    {"write_box", write_box, METH_VARARGS, NULL},
    {"write_figure", write_figure, METH_VARARGS, NULL},
    {"write_history", write_history, METH_VARARGS, NULL},
    {"shrink_pixels", shrink_pixels, METH_VARARGS, NULL},
    {"merge_boxes", merge_boxes, METH_VARARGS, NULL},
    {"sort_rows", sort_rows, METH_VARARGS, NULL},
    {"write_quads", write_quads, METH_VARARGS, NULL},
    {"watch_endings", watch_endings, METH_O, NULL},
    {"unwatch_endings", unwatch_endings, METH_NOARGS, NULL},
    {"redirect_python_clock", redirect_python_clock, METH_VARARGS, NULL},
    {"redirect_library_call", redirect_library_call, METH_VARARGS, NULL},
    {"redirect_library_clock", redirect_library_clock, METH_O, NULL},
    {"set_clocks_running", set_clocks_running, METH_O, NULL},
    {"end_as_asked", end_as_asked, METH_NOARGS, NULL},
    {"suspend_spans", suspend_spans, METH_VARARGS, NULL},
    {"resume_spans", resume_spans, METH_VARARGS, NULL},
    {"resident_bytes", resident_bytes, METH_NOARGS, NULL},
    {"private_bytes", private_bytes, METH_NOARGS, NULL},
    {"start_allocations", start_allocations, METH_NOARGS, NULL},
    {"stop_allocations", stop_allocations, METH_NOARGS, NULL},
    {"take_allocations", take_allocations, METH_NOARGS, NULL},
    {"allocation_origin", allocation_origin, METH_VARARGS, NULL},
    {"set_allocation_owner", set_allocation_owner, METH_VARARGS, NULL},
    {"hook_numpy_allocator", hook_numpy_allocator, METH_O, NULL},
    {"hook_sdl_allocator", hook_sdl_allocator, METH_VARARGS, NULL},
    {"module_name_at", module_name_at, METH_VARARGS, NULL},
    {NULL, NULL, 0, NULL},
};

static PyModuleDef definition = {
    PyModuleDef_HEAD_INIT,
    .m_name = "framescope.core._native",
    .m_doc = "The C recorder. _native.pyi has its interface.",
    .m_size = -1,
    .m_methods = functions,
};

PyMODINIT_FUNC PyInit__native(void)
{
    PyTypeObject *types[] = {
        &SpiesType,         &BatchType,
        &CloserType,        &HistoryWriterType,  &PresenterType,      &QuickHookType,
        &InsideType,
        &GuardType,         &GateType,           &ShortcutType,
        &LogType,           &RecorderType,       &ScopeType,
        &MethodWrapperType, &BuiltinWrapperType, &GlQueriesType,
        &TracerType,        &SamplerType,        &StampsType,
        &CollectorType,     &SettlerType,        &CourierType,
        &CountedMethodType, &GlExposuresType,
        &CountedType,       &GlPasteType,        &CoverType,
    };
    PyObject *module = PyModule_Create(&definition);
    for (size_t index = 0; module && index < sizeof(types) / sizeof(*types); index++) {
        if (PyModule_AddType(module, types[index]) < 0) Py_CLEAR(module);
    }
    if (module && scope_bind_cheaply() < 0) Py_CLEAR(module);
    return module;
}
