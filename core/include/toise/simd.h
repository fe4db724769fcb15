/* For tuned loops, in GCC's and Clang's vector extensions. C only.
 *
 * A file NAME.simd.c is compiled once for each instruction set, and defines a table of functions,
 * `const TYPE TOISE_SIMD_TABLE(NAME)`. Its neighbour NAME.c defines the same table in plain C as
 * NAME_reference, and chooses with TOISE_SIMD_SELECT. */
#ifndef TOISE_SIMD_H
#define TOISE_SIMD_H

#include <math.h>
#include <string.h>
#include <toise/runtime.h>

#ifdef __x86_64__
#define TOISE_SIMD_DECLARE(type, name)                                                             \
    extern const type name##_reference, name##_baseline, name##_avx2, name##_avx512
#define TOISE_SIMD_SELECT(context, name)                                                           \
    ((const __typeof__(name##_reference) *[]){&name##_reference, &name##_baseline, &name##_avx2,   \
                                              &name##_avx512}[toise_instruction_set(context)])
#else
#define TOISE_SIMD_DECLARE(type, name) extern const type name##_reference, name##_baseline
#define TOISE_SIMD_SELECT(context, name)                                                           \
    (toise_instruction_set(context) == TOISE_ISA_REFERENCE ? &name##_reference : &name##_baseline)
#endif

/* SIMD_LIBM is the prefix of glibc's vector functions at this width. */
#if defined(TOISE_SIMD_AVX512)
#define TOISE_SIMD_TABLE(name) name##_avx512
#define SIMD_BYTES 64
#define SIMD_LIBM "_ZGVeN8v_"
#define SIMD_FLOAT_LIBM "_ZGVeN16v_"
#elif defined(TOISE_SIMD_AVX2)
#define TOISE_SIMD_TABLE(name) name##_avx2
#define SIMD_BYTES 32
#define SIMD_LIBM "_ZGVdN4v_"
#define SIMD_FLOAT_LIBM "_ZGVdN8v_"
#else
#define TOISE_SIMD_TABLE(name) name##_baseline
#define SIMD_BYTES 16
#endif

/* Doubles, and floats, in a vector. Pad rows to SIMD_WIDEST doubles to suit every set. */
enum { SIMD_DOUBLES = SIMD_BYTES / 8, SIMD_FLOATS = SIMD_BYTES / 4, SIMD_WIDEST = 8 };

typedef double simd_double __attribute__((vector_size(SIMD_BYTES)));
typedef float simd_float __attribute__((vector_size(SIMD_BYTES)));
/* What comparing them gives: all ones for true. */
typedef int64_t simd_mask __attribute__((vector_size(SIMD_BYTES)));
typedef int32_t simd_float_mask __attribute__((vector_size(SIMD_BYTES)));

static inline simd_double simd_load(const double *from)
{
    simd_double v;
    memcpy(&v, from, sizeof v);
    return v;
}

static inline void simd_store(double *to, simd_double v)
{
    memcpy(to, &v, sizeof v);
}

static inline simd_double simd_broadcast(double value)
{
    return value - (simd_double){0};
}

static inline simd_double simd_select(simd_mask mask, simd_double yes, simd_double no)
{
    return (simd_double)((mask & (simd_mask)yes) | (~mask & (simd_mask)no));
}

static inline double simd_sum(simd_double v)
{
#if SIMD_BYTES == 64
    v += (simd_double){v[4], v[5], v[6], v[7], v[0], v[1], v[2], v[3]};
    v += (simd_double){v[2], v[3], v[0], v[1], v[6], v[7], v[4], v[5]};
#elif SIMD_BYTES == 32
    v += (simd_double){v[2], v[3], v[0], v[1]};
#endif
    return v[0] + v[1];
}

#define SIMD_EACH(name, function)                                                                  \
    static inline simd_double name(simd_double v)                                                  \
    {                                                                                              \
        for (int i = 0; i < SIMD_DOUBLES; i++) {                                                   \
            v[i] = function(v[i]);                                                                 \
        }                                                                                          \
        return v;                                                                                  \
    }

SIMD_EACH(simd_sqrt, sqrt)

#ifdef SIMD_LIBM
simd_double simd_libm_exp(simd_double v) __asm__(SIMD_LIBM "exp") __attribute__((const));
simd_double simd_log(simd_double v) __asm__(SIMD_LIBM "log") __attribute__((const));
simd_float simd_libm_expf(simd_float v) __asm__(SIMD_FLOAT_LIBM "expf") __attribute__((const));
#else
SIMD_EACH(simd_libm_exp, exp)
SIMD_EACH(simd_log, log)

static inline simd_float simd_libm_expf(simd_float v)
{
    for (int i = 0; i < SIMD_FLOATS; i++) {
        v[i] = expf(v[i]);
    }
    return v;
}
#endif

#if defined(SIMD_LIBM) && __GLIBC_MINOR__ >= 35
simd_double simd_log1p(simd_double v) __asm__(SIMD_LIBM "log1p") __attribute__((const));
#else
/* Kahan's formula: the quotient undoes the rounding of 1 + v. */
static inline simd_double simd_log1p(simd_double v)
{
    const simd_double sum = 1 + v;
    const simd_mask as_is = (simd_mask)(sum == 1) | (simd_mask)(v == (double)INFINITY);
    return simd_select(as_is, v, simd_log(sum) * (v / (sum - 1)));
}
#endif

/* 0 below -708, which keeps clear of the slow path for subnormal results. */
static inline simd_double simd_exp(simd_double v)
{
    const simd_mask tiny = (simd_mask)(v < -708.0);
    const simd_double zero = {0};
    return simd_select(tiny, zero, simd_libm_exp(simd_select(tiny, zero, v)));
}

/* The same for floats: 0 below -87. */
static inline simd_float simd_float_exp(simd_float v)
{
    const simd_float_mask kept = ~(simd_float_mask)(v < -87.0F);
    const simd_float result = simd_libm_expf((simd_float)(kept & (simd_float_mask)v));
    return (simd_float)(kept & (simd_float_mask)result);
}

#endif
