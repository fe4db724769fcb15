/* The codes of a column: functions of its value, each of which becomes a column of the output. */
#ifndef EXPAND_CODES_H
#define EXPAND_CODES_H

#include <toise/matrix.h>
#include <toise/simd.h>

typedef enum {
    SCORE, /* s / sqrt(1 + (s / 3)^2), for the standard score s = (x - low) / high. */
    RAMP,  /* 0 up to `low`, and 1 from `high`. A step is a ramp between neighbouring values. */
    RANK,  /* The share of the training values below x, from the column's quantiles. */
    GAP,   /* 1 for a missing value. */
    CODE_KINDS,
} code_kind;

/* A rank is interpolated between so many quantiles: one more than a power of 2. */
enum { QUANTILES = 33 };

/* A standard score is cut off here, so that its square is finite. */
#define LARGEST_SCORE 1e100

/* The output is (the kind's function - center) scale. A missing value gives 0, but for GAP. All the
 * fields are doubles, because a model keeps its codes as the rows of a matrix. */
typedef struct {
    double input;
    double kind;
    double low; /* For RANK, the row of the quantiles. */
    double high;
    double center;
    double scale;
} code;

enum { CODE_FIELDS = sizeof(code) / sizeof(double) };

/* Writes the kind's function of each value. For a missing one, the result is of no use. */
void code_values(const code *self, toise_matrix quantiles, int64_t count, const double *values,
                 double *coded);

typedef struct {
    __typeof__(code_values) *code_values; /* Its arrays are padded to SIMD_WIDEST. */
} code_loops;

TOISE_SIMD_DECLARE(code_loops, code_loops);

#endif
