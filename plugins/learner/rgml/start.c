/* Where the search starts. */
#include "rgml.h"

/* Added to the diagonal of a class's scatter, which is singular if the class is small or flat. */
static const double start_ridge = 1e-6;

typedef struct {
    const rgml_fit *fit;
    double *point;
} starting;

static toise_status start_class(void *state, toise_context *context, int64_t index)
{
    const starting *job = state;
    const rgml_fit *fit = job->fit;
    toise_matrix start;
    TOISE_TRY(toise_scratch_copy(context, fit->classes[index].scatter, &start));
    toise_add_diagonal(start, start_ridge);
    return toise_space_project(context, &fit->space, start,
                               job->point + (index + 1) * fit->space.point_size);
}

toise_status choose_start(toise_context *context, const rgml_fit *fit, double *point)
{
    starting job = {fit, point};
    TOISE_TRY(run_pass(context, fit, fit->class_count, start_class, &job));
    toise_matrix center;
    TOISE_TRY(toise_scratch_matrix(context, fit->order, fit->order, &center));
    toise_set_identity(center);
    return toise_space_project(context, &fit->space, center, point);
}
