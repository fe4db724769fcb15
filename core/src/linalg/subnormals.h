#ifndef LINALG_SUBNORMALS_H
#define LINALG_SUBNORMALS_H

#include <stdbool.h>

#ifdef __x86_64__
#include <xmmintrin.h>
#endif

/* Products of floats underflow easily, and many processors are a hundred times slower on subnormal
 * numbers. So with `single` they count as zero on this thread, until restore_mode. */
static inline unsigned flush_subnormals(bool single)
{
#ifdef __x86_64__
    enum { FLUSH_RESULTS = 0x8000, FLUSH_INPUTS = 0x40 };
    const unsigned before = _mm_getcsr();
    _mm_setcsr(single ? before | FLUSH_RESULTS | FLUSH_INPUTS : before);
    return before;
#else
    return 0;
#endif
}

static inline void restore_mode(unsigned before)
{
#ifdef __x86_64__
    _mm_setcsr(before);
#endif
}

#endif
