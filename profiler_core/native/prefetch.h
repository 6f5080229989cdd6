/* Asks for a line of memory ahead of its use. The CPU's own guesses stop at the end of each page,
 * which halves the speed of a long pass over cold memory. Any address is safe. */
#ifndef FRAMESCOPE_PREFETCH_H
#define FRAMESCOPE_PREFETCH_H

#if defined(__GNUC__)
#define fetch_early(address) __builtin_prefetch((const void *)(address))
#elif defined(_M_X64)
#include <xmmintrin.h>
#define fetch_early(address) _mm_prefetch((const char *)(address), _MM_HINT_T0)
#else
#define fetch_early(address) ((void)(address))
#endif

#endif
