/* Automatic GPU spans: one for each of the game's functions that draws, inside those of its
 * callers. gpu/draw_paths.py turns a stack into such a path of functions, once for each stack.
 *
 * A stamp takes the GPU about 0.64 us, so a frame gets a budget. The spans that end and begin at a
 * change of function all share one stamp. */
#include "stamps.h"

/* After a pause this long the GPU may be idle, so the next draw begins another run. */
#define PAUSE_NS 2000000
#define CONTEXT_SWITCH_NS 20000 /* making another context current flushes, and takes longer */

/* Stretches a frame. A path that has had its span in this frame gets more only up to the first
 * number, so that two functions which take turns leave room for the rest of the game. */
#define MAX_REPEATED_STRETCHES 48
#define MAX_BROKEN_STRETCHES 96 /* up to here, an upload or a readback ends the run */
/* Stamps a frame that follow a draw in case it proves the last of its stretch. */
#define MAX_SPARE_STAMPS 48
#define MAX_SPARE_STAMPS_FROM_PYTHON 16
#define SPARE_STAMPS_A_STRETCH 4

/* Returns the first step that lies inside the innermost scope. The function that opened the scope
 * needs no span there, but a line on which it has a library draw does. */
static int first_step_in_scope(const Stamps *self, const Path *path)
{
    int scopes = self->depth - self->automatic.count;
    for (int opener = 0; scopes && opener < OPENERS; opener++) {
        for (int index = 0; index < path->head.step_count; index++) {
            const Step *step = &path->steps[index];
            uint64_t code = self->openers[scopes - 1][opener];
            if (step->code == code) return index + 1;
            if (step->code == code + SHOWN_IN_ITS_SCOPES) return index;
        }
    }
    return 0;
}

static uint32_t *usual_draws(Automatic *automatic)
{
    return &automatic->usual_draws[Py_MIN(automatic->stretches, MAX_STRETCHES)];
}

/* Ends all but the outermost `keep` automatic spans. */
int automatic_close(Stamps *self, Log *log, int keep, Py_ssize_t stamp, int64_t issued_ns)
{
    Automatic *automatic = &self->automatic;
    Edge edge = {issued_ns, NO_SITE, 0, 0, log && log->drawing.is_counting, stamp};
    if (automatic->count) *usual_draws(automatic) = automatic->draws;
    while (automatic->count > keep) {
        automatic->count--;
        automatic->edges++;
        automatic->is_merging = 0;
        self->depth--;
        if (stamps_add_edge(self, edge, log ? &log->drawing.tally_before_run : NULL) < 0) return -1;
    }
    return 0;
}

/* The binds and uploads that lead up to a span's first draw count as the span's. */
static int open_span(Stamps *self, Log *log, const Step *step, int32_t site)
{
    Automatic *automatic = &self->automatic;
    if (self->depth == MAX_DEPTH || automatic->count > MAX_CALLERS) return 0;
    automatic->open[automatic->count++] = (AutomaticSpan){step->key, step->function, self->edge_count};
    automatic->edges++;
    self->tokens[self->depth++] = AUTOMATIC;
    return stamps_add_edge(self, fresh_edge(self, log, site), &log->drawing.tally_before_run);
}

/* A span bears the line of its draws only while they all come from that one. Then it takes the
 * function's own. */
static void widen_to_function(Stamps *self, AutomaticSpan *span, int32_t line_site)
{
    Edge *edge = span->edge >= 0 && span->edge < self->edge_count ? &self->edges[span->edge] : NULL;
    if (edge && edge->site != line_site && edge->site != NO_SITE) edge->site = span->key = span->function;
}

/* Ends a stretch, and all but `keep` spans. Leaves a fresh stamp for the next. */
static int change_stretch(Stamps *self, Recorder *recorder, Log *log, int keep)
{
    Automatic *automatic = &self->automatic;
    if (self->fresh == NO_STAMP && stamps_issue(self, recorder, self->depth + 1) < 0) return -1;
    if (automatic_close(self, log, keep, self->fresh, self->fresh_ns) < 0) return -1;
    for (int index = 0; index < automatic->count; index++)
        widen_to_function(self, &automatic->open[index], NO_SITE);
    automatic->stretches++;
    automatic->draws = 0;
    Py_ssize_t end_stamp = self->fresh;
    int status = stamps_prepare_begin(self, recorder);
    if (automatic->is_fresh_spare && self->fresh == end_stamp) automatic->spare_stamps--; /* it was due */
    return status;
}

static int has_budget(const Automatic *automatic, const Path *path)
{
    int is_new = automatic->path_frames[path->head.number] != automatic->frame;
    return automatic->stretches < (is_new ? MAX_STRETCHES : MAX_REPEATED_STRETCHES);
}

/* What a draw needs. The open spans from `shared` on are to end, and the steps from there to begin. */
typedef struct {
    enum { STAY, OPEN, MERGE, REFUSE } action;
    const Step *steps;
    int shared, wanted;
} Plan;

static Plan plan_for(const Stamps *self, const Path *path, uint64_t target)
{
    const Automatic *automatic = &self->automatic;
    int first = first_step_in_scope(self, path), open = automatic->count;
    int is_unknown = !path->head.step_count, may_begin = !is_unknown && has_budget(automatic, path);
    Plan plan = {STAY, path->steps + first, 0, path->head.step_count - first};
    /* With no budget left, the lines of one function share its span. */
    for (; plan.shared < plan.wanted && plan.shared < open; plan.shared++) {
        const AutomaticSpan *span = &automatic->open[plan.shared];
        const Step *step = &plan.steps[plan.shared];
        if (may_begin ? span->key != step->key : span->function != step->function) break;
    }
    if (!is_unknown && plan.shared == plan.wanted && plan.shared == open) {
        if (!open || target == automatic->target || !may_begin) return plan;
        plan.shared--;
    }
    if (!may_begin && !open && self->depth) return plan; /* the scope holds it */
    if (!may_begin && automatic->is_merging && plan.shared == open - 1) return plan;
    if (!open && automatic->edges >= MAX_STAMPS) plan.action = REFUSE;
    /* The start of a run needs a stamp anyway, so it may as well have its names. */
    else plan.action = may_begin || (!open && !is_unknown) ? OPEN : MERGE;
    return plan;
}

/* Opens a span that names no function, inside the callers that all its draws share. */
static int open_merged(Stamps *self, Log *log, int32_t site)
{
    int before = self->automatic.count, status = open_span(self, log, &(Step){0, site, site}, site);
    self->automatic.is_merging = self->automatic.count > before;
    return status;
}

static int follow(Stamps *self, Recorder *recorder, Log *log, const Path *path, Plan plan)
{
    Automatic *automatic = &self->automatic;
    if (plan.action == STAY) {
        if (automatic->count) widen_to_function(self, &automatic->open[automatic->count - 1], path->head.line_site);
        return 0;
    }
    if (plan.action == REFUSE) {
        self->dropped++;
        log->drawing.has_no_timer = 1;
        return 0;
    }
    if (change_stretch(self, recorder, log, plan.shared) < 0) return -1;
    if (plan.action == MERGE) return open_merged(self, log, path->head.merged_site);
    automatic->path_frames[path->head.number] = automatic->frame;
    for (int index = plan.shared; index < plan.wanted; index++) {
        int32_t site = index == plan.wanted - 1 ? path->head.line_site : plan.steps[index].function;
        if (open_span(self, log, &plan.steps[index], site) < 0) return -1;
    }
    return 0;
}

static int finish_run(Stamps *self, Recorder *recorder, Log *log)
{
    Automatic *automatic = &self->automatic;
    if (!automatic->count) return 0;
    int scopes = self->depth - automatic->count, current = stamps_are_current(self);
    if (current < 0) return -1;
    if (!current && (self->fresh == NO_STAMP || self->on_edge)) {
        self->dropped += automatic->count;
        self->depth -= automatic->count;
        automatic->count = automatic->is_merging = 0;
        return 0;
    }
    if (self->fresh == NO_STAMP && stamps_issue(self, recorder, scopes) < 0) return -1;
    if (automatic_close(self, log, 0, self->fresh, self->fresh_ns) < 0) return -1;
    int is_chain_running = !self->query_counter && !scopes && self->fresh_depth;
    if (current && is_chain_running && stamps_issue(self, recorder, 0) < 0) return -1;
    self->fresh = NO_STAMP; /* what follows may be no draw, and yet work for the GPU */
    return 0;
}

int run_end(Recorder *recorder, Log *log)
{
    Stamps *self = log->drawing.stamps;
    return self && !log->drawing.suspended ? finish_run(self, recorder, log) : 0;
}

int run_end_if_affordable(Recorder *recorder, Log *log)
{
    Stamps *self = log->drawing.stamps;
    return self && self->automatic.stretches < MAX_BROKEN_STRETCHES ? run_end(recorder, log) : 0;
}

/* Returns whether the thread's context has stamps for this frame. */
static int find_stamps(Recorder *recorder, Log *log)
{
    int ready = stamps_are_ready(recorder, log, recorder_now(recorder));
    if (ready) return ready;
    PyObject *found = PyObject_CallNoArgs(recorder->start_run);
    if (!found) return -1;
    ready = Py_IS_TYPE(found, &StampsType);
    int status = ready ? stamps_move_to(recorder, log, (Stamps *)found) : 0;
    Py_DECREF(found);
    log->drawing.has_no_timer = !ready;
    return status < 0 ? -1 : ready;
}

static int has_paused(const Stamps *self, Recorder *recorder)
{
    if (!self->automatic.count || !self->automatic.drawn_ns) return 0;
    /* In detail, the time between draws is no draw's, and so should be no span's. */
    int is_strict = self->is_detailed && self->automatic.stretches < MAX_STRETCHES;
    return recorder_now(recorder) - self->automatic.drawn_ns >= (is_strict ? SHORT_GAP_NS : PAUSE_NS);
}

static void note_draw(Stamps *self, Draw *draw)
{
    Automatic *automatic = &self->automatic;
    automatic->target = draw->target;
    automatic->draws++;
    automatic->drawn_ns = 0;
    automatic->is_fresh_spare = 0;
    if (automatic->frame_draws < INT32_MAX) automatic->frame_draws++;
    self->fresh = NO_STAMP;
    draw->is_timed = !draw->is_unseen;
}

static RecentPath *recent_path(Stamps *self, uint64_t hash)
{
    return &self->automatic.recent[hash % RECENT_PATHS];
}

/* Most draws follow closely on one of the same span. They need no call to GL, and so not the
 * question of which context is current either, which under GLX is a system call. */
static int goes_on(Stamps *self, Recorder *recorder, Log *log, uint64_t hash)
{
    if (!self || !self->is_armed || self->is_detailed) return 0;
    const RecentPath *recent = recent_path(self, hash);
    if (recent->hash != hash || recent->frame != self->automatic.frame) return 0;
    const Path *path = &recent->path;
    int64_t now_ns = recorder_now(recorder);
    if (now_ns - self->automatic.drawn_ns >= CONTEXT_SWITCH_NS) return 0;
    Plan plan = plan_for(self, path, log->drawing.draw.target);
    if (plan.action != STAY) return 0;
    follow(self, recorder, log, path, plan);
    note_draw(self, &log->drawing.draw);
    /* The clock is much of our cost, so one reading serves for both ends of the draw. */
    if (log->drawing.draw.is_timed) self->automatic.drawn_ns = now_ns;
    return 1;
}

static int begin_draw(Stamps *self, Recorder *recorder, Log *log, const Path *path)
{
    Draw *draw = &log->drawing.draw;
    if (has_paused(self, recorder) && finish_run(self, recorder, log) < 0) return -1;
    if (follow(self, recorder, log, path, plan_for(self, path, draw->target)) < 0) return -1;
    if (log->drawing.has_no_timer) return 0;
    if (self->is_detailed && !draw->is_unseen && detail_before_draw(self, recorder, log, path) < 0) return -1;
    note_draw(self, draw);
    return 0;
}

/* The caller has filled in the thread's `draw`. */
int run_before_draw(Recorder *recorder, Log *log, PyObject *paths)
{
    log->drawing.draw.is_timed = 0;
    log->drawing.draw.stamp = NO_STAMP;
    if (!recorder->start_run || log->drawing.has_no_timer) return 0;
    uint64_t hash = stack_hash();
    if (goes_on(log->drawing.stamps, recorder, log, hash)) return 0;
    int status = find_stamps(recorder, log);
    if (status <= 0) return status;
    Stamps *self = (Stamps *)Py_NewRef(log->drawing.stamps);
    Path path;
    status = path_find(paths, hash, &path);
    if (!status) {
        *recent_path(self, hash) = (RecentPath){hash, self->automatic.frame, path};
        status = begin_draw(self, recorder, log, &path);
    }
    Py_DECREF(self);
    return status;
}

/* Any draw may be the last of its stretch, and a stamp that came only once that is known would
 * take in the game's work since. With too many draws to stamp each, the last frame is the guide. */
static int wants_spare_stamp(Stamps *self)
{
    Automatic *automatic = &self->automatic;
    int most = self->query_counter ? MAX_SPARE_STAMPS : MAX_SPARE_STAMPS_FROM_PYTHON;
    if (!automatic->count || automatic->spare_stamps >= most) return 0;
    if (automatic->last_frame_draws <= most) return 1;
    uint32_t usual = *usual_draws(automatic);
    return automatic->draws >= usual && automatic->draws - usual < SPARE_STAMPS_A_STRETCH;
}

int run_after_draw(Recorder *recorder, Log *log)
{
    Stamps *self = log->drawing.stamps;
    Draw *draw = &log->drawing.draw;
    if (!draw->is_timed) return 0;
    draw->is_timed = 0;
    if (!self->automatic.drawn_ns) self->automatic.drawn_ns = recorder_now(recorder);
    if (draw->stamp == NO_STAMP && !wants_spare_stamp(self)) return 0;
    Py_INCREF(self);
    int status = stamps_are_current(self);
    if (status > 0 && draw->stamp != NO_STAMP) {
        status = detail_after_draw(self, recorder, &log->drawing);
    } else if (status > 0) {
        self->automatic.spare_stamps++;
        self->automatic.is_fresh_spare = 1;
        status = stamps_issue(self, recorder, self->depth);
    }
    Py_DECREF(self);
    return Py_MIN(status, 0);
}

/* On any thread, so it calls no GL. Spans of another thread's that cannot end yet go on. */
int automatic_end_frame(Stamps *self)
{
    Automatic *automatic = &self->automatic;
    int can_end = self->fresh != NO_STAMP && !self->on_edge;
    if (automatic->count && can_end && automatic_close(self, NULL, 0, self->fresh, self->fresh_ns) < 0)
        return -1;
    for (int index = 0; index < automatic->count; index++) automatic->open[index].edge = -1;
    automatic->last_frame_draws = automatic->frame_draws;
    automatic->stretches = automatic->edges = automatic->spare_stamps = automatic->frame_draws = 0;
    automatic->is_fresh_spare = 0;
    automatic->frame++;
    return 0;
}
