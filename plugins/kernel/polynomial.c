/* (a . b + offset)^degree: the products of up to `degree` features. */
#include <toise/kernel.h>
#include <toise/linalg.h>

typedef struct {
    int64_t degree;
    double offset;
} polynomial;

static const toise_option options[] = {
    TOISE_COUNT(polynomial, degree, 2, 1, "The power"),
    TOISE_RANGE(polynomial, offset, 1, 0, INFINITY,
                "Added to the dot product; more favours the lower powers"),
    {0},
};

/* By repeated squaring, a whole row at a time. `base` is room for a row. */
static void raise_row(const polynomial *kernel, int64_t count, double *restrict base,
                      double *restrict row)
{
    for (int64_t j = 0; j < count; j++) {
        base[j] = row[j] + kernel->offset;
        row[j] = 1;
    }
    for (int64_t left = kernel->degree; left > 0; left /= 2) {
        for (int64_t j = 0; j < count; j++) {
            row[j] *= left % 2 ? base[j] : 1;
            base[j] *= base[j];
        }
    }
}

static toise_status fill(const void *self, toise_context *context, toise_kernel_tile *tile)
{
    double *base;
    TOISE_SCRATCH(context, base, tile->b.rows);
    toise_multiply(context, TOISE_ABT, tile->a, tile->b, tile->values);
    for (int64_t i = 0; i < tile->a.rows; i++) {
        raise_row(self, tile->b.rows, base, toise_row(tile->values, i));
    }
    return TOISE_OK;
}

TOISE_KERNEL(polynomial, .help = "(a . b + offset)^degree", .options = options, .tile = fill);
