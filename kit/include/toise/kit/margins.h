/* The loss of LMNN and its relatives (Weinberger and Saul, 2009, equation 13):
 *
 *     sum_ij (1 - push) d_ij + push sum_l max(0, margin + d_ij - d_il)
 *
 * where d is a squared distance, j is among i's k targets, and l is in another class. To evaluate
 * it: toise_margins_start, then toise_pair_sum_run with toise_margins_weigh, then
 * toise_margins_finish. */
#ifndef TOISE_KIT_MARGINS_H
#define TOISE_KIT_MARGINS_H

#include <toise/kit/pair_sum.h>
#include <toise/plugin.h>

/* For a struct with the fields `k` and `push`. */
/* clang-format off */
#define TOISE_MARGIN_OPTIONS(type)                                                                 \
    TOISE_COUNT(type, k, 3, 1, "How many of its nearest classmates each row pulls in"),            \
    {TOISE_FIELD(type, push), .types = TOISE_NUMBER, TOISE_DEFAULT_NUMBER(0.5),                    \
     .rules = TOISE_ABOVE_MINIMUM, .maximum = 1,                                                   \
     .help = "The weight of pushing other classes out; pulling has the rest"}

/* For a struct with the toise_value `passes`. */
#define TOISE_PASSES_OPTION(type)                                                                  \
    {TOISE_FIELD(type, passes), .types = TOISE_NUMBER | TOISE_STRING, TOISE_DEFAULT_WORD("auto"),  \
     .words = "auto", .rules = TOISE_WHOLE, .minimum = 1, .maximum = 50,                           \
     .help = "How often to choose the targets and minimise; \"auto\" is 2 given ten rows for each " \
             "entry of L, else 1"}
/* clang-format on */

/* A squared distance between two rows of `width` numbers. */
typedef struct {
    double (*measure)(const toise_context *context, int64_t width, const double *a,
                      const double *b);
    /* Adds `weight` times its gradients in a and in b. */
    void (*add_gradient)(int64_t width, double weight, const double *a, const double *b,
                         double *gradient_a, double *gradient_b);
} toise_pair_distance;

/* toise_margins_new makes it, and it may gain fields: never copy one. */
typedef struct {
    toise_pair_sum *pairs;
    int64_t k;
    double push;
    double margin;                /* 1, unless changed. */
    toise_pair_distance distance; /* To targets. Euclidean, unless changed. */

    /* Each of these has k runs of TOISE_PAIR_GROUP for each group. */
    int64_t *targets;   /* Rows; -1 where a class is too small. */
    double *bounds;     /* margin + d_ij */
    double *violations; /* How many l are inside that. */
} toise_margins;

/* The loss, in scratch, with no targets chosen yet. `z` is the embedded rows at the start. */
TOISE_API toise_status toise_margins_new(toise_context *context, const toise_data *data,
                                         toise_matrix z, int64_t k, double push,
                                         toise_margins **made);

/* Chooses as targets each row's k nearest classmates in `rows`, which may have any width. */
TOISE_API toise_status toise_margins_choose(toise_context *context, toise_margins *self,
                                            toise_matrix rows);

/* The mean of d_ij, or 0 if there are no targets. */
TOISE_API double toise_margins_mean_target(const toise_context *context, const toise_margins *self,
                                           toise_matrix z);

/* Sets the bounds and the pairs' reaches, and returns the pulling part of the loss. */
TOISE_API double toise_margins_start(const toise_context *context, toise_margins *self,
                                     toise_matrix z);

/* A toise_pair_weigher for the pushing part. Its state is the margins. */
TOISE_API void toise_margins_weigh(void *state, const toise_context *context,
                                   toise_pair_tile *tile);

/* Adds the part of the gradient that comes through the d_ij. */
TOISE_API void toise_margins_finish(const toise_margins *self, toise_matrix z,
                                    toise_matrix gradient);

#endif
