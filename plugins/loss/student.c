/* Student's t loss, rho(t) = (dof + p) log(1 + t / dof): close to gaussian for a large dof, close
 * to tyler for a small one. */
#include <toise/loss.h>

typedef struct {
    double dof;
} student;

static const toise_option options[] = {
    TOISE_POSITIVE(student, dof, 3, "Degrees of freedom; fewer discount outliers more"),
    {0},
};

static toise_status evaluate(const void *self, toise_context *context, toise_loss_block *block)
{
    const double dof = ((const student *)self)->dof;
    const double weight = dof + (double)block->dimension;
    for (int64_t i = 0; i < block->count; i++) {
        block->value[i] = block->distance2[i] / dof;
        block->slope[i] = weight / (dof + block->distance2[i]);
    }
    toise_log1p(context, block->count, block->value);
    toise_scale(context, block->count, weight, block->value);
    return TOISE_OK;
}

TOISE_LOSS(student, .help = "Student's t loss: between gaussian and tyler", .options = options,
           .evaluate = evaluate);
