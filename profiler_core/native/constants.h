/* Written by scripts/write-constants. Python defines and explains each value. */
#ifndef FRAMESCOPE_CONSTANTS_H
#define FRAMESCOPE_CONSTANTS_H

/* model/frames.py */
#define FRAME_BYTES 1000
#define COLUMN_BYTES 70
#define TAGS_BYTES 400
#define OPEN_SPAN_BYTES 200
#define OF_FRAME_NUMBER 0
#define OF_FRAME_START_NS 1
#define OF_FRAME_END_NS 2
#define OF_FRAME_TRACK 3
#define OF_FRAME_BLOCKS 4
#define OF_FRAME_LEVELS 5
#define OF_FRAME_READINGS 6
#define OF_FRAME_MARKS 7
#define OF_FRAME_WAIT_NS 8
#define OF_FRAME_OVERLAY_NS 9
#define OF_FRAME_GPU_OUTCOME 10
#define OF_FRAME_GPU_AWAITED 11
#define OF_FRAME_GPU_BUSY_NS 12
#define OF_FRAME_CPU_NS 13
#define OF_FRAME_IS_HITCH 14
#define OF_FRAME_STACKS 15
#define OF_FRAME_COUNTS 16
#define OF_FRAME_COLUMNS 17
#define OF_FRAME_ATTACHMENTS 18
#define FIELDS_OF_FRAME 19
#define OF_BLOCK_TRACK 0
#define OF_BLOCK_RECORDS 1
#define OF_BLOCK_EARLIEST_NS 2
#define OF_BLOCK_LATEST_NS 3
#define OF_BLOCK_TAGS 4
#define OF_BLOCK_OPEN 5
#define OF_BLOCK_SUBMISSIONS 6
#define OF_BLOCK_DROPPED 7
#define OF_BLOCK_FOLLOWS_NS 8
#define OF_BLOCK_CPU_NS 9
#define OF_BLOCK_COUNTS 10
#define FIELDS_OF_BLOCK 11
#define OF_TRACK_NUMBER 0
#define OF_TRACK_NAME 1
#define OF_TRACK_KIND 2
#define OF_TRACK_WARNING 3
#define OF_TRACK_NOTE 4
#define FIELDS_OF_TRACK 5
#define OF_OPEN_START_NS 0
#define OF_OPEN_SITE 1
#define OF_OPEN_DEPTH 2
#define OF_OPEN_TAGS 3
#define OF_OPEN_TOKEN 4
#define OF_OPEN_FROM_BEGIN 5
#define FIELDS_OF_OPEN 6
#define SUMMARY_BYTES 88
#define BUDGET_COLUMN "budget_ns"
#define TRACK_KIND_GPU 1
#define GPU_STATUS_READY 1
#define GPU_STATUS_PENDING 4

/* model/capture.py */
#define DEFAULT_BUDGET_NS 16666667

/* live/budget.py */
#define MIN_LIMIT_S 0.004
#define MAX_LIMIT_S 1000

/* recorder/threads.py */
#define NOTABLE_CPU_NS 500000

/* analysis/hitches/detect.py */
#define OVER_BUDGET 1.5
#define OVER_NEIGHBOURS 1.75
#define NEIGHBOURS 31
#define MEDIAN_FRAMES 8
#define START_UP_FRAMES 4

/* model/records.py */
#define MAX_DEPTH 256
#define MAX_OPEN 1024
#define MAX_STAMPS 4096
#define MAX_TAGGED 16384
#define DETACHED (-1)
#define SILENT (-2)
#define NO_SITE (-1)
#define AUTOMATIC UINT64_C(0x8000000000000000)

/* model/sites.py */
#define MAX_SITES 65536
#define NOT_WORK 268
#define KIND_SCOPE 0
#define KIND_GPU 1
#define KIND_WAIT 2
#define KIND_OVERLAY 3
#define KIND_COUNTER 4
#define KIND_MARK 5
#define KIND_CALL 6
#define KIND_LIBRARY 7
#define KIND_GC 8
#define KIND_IMPORT 9
#define KINDS 10

/* model/samples.py */
#define PERIOD_NS 1000000
#define NO_PARENT (-1)
#define UNKNOWN_ROW 0
#define MAX_REPEATS 4
#define ACTIVITY_RUNNING 0
#define ACTIVITY_NATIVE 1
#define ACTIVITY_GIL_WAIT 2
#define ACTIVITY_BLOCKED 3
#define ACTIVITY_RELEASED 4
#define OWNER_GAME 0
#define OWNER_LIBRARY 1
#define OWNER_FRAMESCOPE 2

/* analysis/pace */
#define PART_WORK 0
#define PART_GC 1
#define PART_GIL 2
#define PART_BLOCKED 3
#define PART_PRESENT 4
#define PART_IDLE 5
#define PART_OVERLAY 6
#define PARTS 7
#define POOLED_FRAMES 150

/* Count */
#define DRAW_CALLS 0
#define VERTICES 1
#define PRIMITIVES 2
#define DISPATCHES 3
#define CLEARS 4
#define PRESENTS 5
#define TARGET_CHANGES 6
#define PIPELINE_CHANGES 7
#define PARAMETER_BINDS 8
#define VERTEX_BUFFER_BINDS 9
#define INDEX_BUFFER_BINDS 10
#define READS 11
#define READ_BYTES 12
#define WRITES 13
#define WRITE_BYTES 14
#define OBJECTS_CREATED 15
#define OBJECTS_DESTROYED 16
#define STATISTICS 17

/* Effect */
#define DRAWS 1
#define ENDS_RUN 2
#define SUSPENDS 4
#define RESUMES 8
#define BINDS_TARGET 16
#define BINDS_BUFFER 32
#define HOLDS_RUN 64
#define ENDS_FRAME 128

/* gpu/draw_paths.py */
#define MAX_CALLERS 12
#define MAX_PATHS 4096
#define MAX_STACK_LOOKED_AT 96

/* model/gpu_detail.py */
#define MAX_DETAILED_DRAWS 16384
#define DRAW_KIND_DRAW 0
#define DRAW_KIND_CLEAR 1
#define DRAW_KIND_DISPATCH 2
#define DRAW_KIND_OTHER 3

/* Role */
#define IGNORED 0
#define GAME 1
#define PART_OF_GAME 2
#define LIBRARY 3
#define LOOP 4

/* tracing/tracer.py */
#define MAX_STEPS 4000

/* model/muted_calls.py */
#define UNCOUNTED (-1)
#define MUTED_CALLS_ATTACHMENT "muted_calls"

/* TraceState */
#define ON_TRIAL 0
#define TINY 1
#define PINNED 2
#define MUTED_BY_USER 3
#define TANGLED 5
#define UNWATCHED 7

#endif
