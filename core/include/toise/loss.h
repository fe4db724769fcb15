/* A loss maps squared distances t to rho(t) and rho'(t). Its units make a typical t about equal to
 * the dimension. Learners and objectives call it on many blocks of distances at once. */
#ifndef TOISE_LOSS_H
#define TOISE_LOSS_H

#include <toise/part.h>
#include <toise/vector.h>

enum {
    TOISE_SCALE_INVARIANT = 1, /* rho(c t) = rho(t) + dimension log c */
    TOISE_LINEAR = 2,          /* rho(t) = t, which allows closed forms */
};

/* The three arrays have `count` items each, and do not overlap. */
typedef struct {
    size_t size;
    int64_t count;
    int64_t dimension;
    const double *distance2;
    double *value; /* Out: rho(t) */
    double *slope; /* Out: rho'(t) */
} toise_loss_block;

typedef struct {
    TOISE_PLUGIN_FIELDS;
    toise_status (*evaluate)(const void *self, toise_context *context, toise_loss_block *block);
} toise_loss;

#define TOISE_LOSS(name, ...) TOISE_EXPORT(toise_loss, "loss", #name, __VA_ARGS__)

TOISE_API toise_status toise_loss_evaluate(toise_context *context, const toise_part *loss,
                                           toise_loss_block *block);

/* Refuses a loss that cannot weigh the residuals of a prediction. */
TOISE_API toise_status toise_check_residual_loss(toise_context *context, const toise_part *loss);

#endif
