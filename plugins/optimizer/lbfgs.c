/* Limited-memory BFGS by the two-loop recursion (Nocedal, 1980). It remembers its last steps s, and
 * the change y in the gradient over each. */
#include <string.h>
#include <toise/optimizer.h>

typedef struct {
    int64_t memory;
} lbfgs;

static const toise_option options[] = {
    TOISE_STOPPING_OPTIONS,
    TOISE_RANGE(lbfgs, memory, 8, 1, 1000, "Steps to remember; fewer if the memory limit demands"),
    {0},
};

typedef struct {
    double *step;
    double *change;
    double curvature; /* <s, y> */
    double alpha;
} secant;

typedef struct {
    secant *secants; /* The newest first. */
    int64_t count;
    int64_t capacity;
    double scale; /* Of the first guess at the inverse Hessian. */
} past;

static toise_status start(const void *self, toise_context *context, toise_search *search)
{
    past *kept = NULL;
    TOISE_SCRATCH(context, kept, 1);
    /* Half of the free memory is left for evaluating the cost. */
    const int64_t room = (toise_memory_limit(context) - toise_memory_used(context)) / 2;
    const int64_t fitting = room / (2 * search->dimension * (int64_t)sizeof(double));
    kept->capacity = ((const lbfgs *)self)->memory;
    if (fitting < kept->capacity) {
        kept->capacity = fitting > 1 ? fitting : 1;
    }
    if (kept->capacity < ((const lbfgs *)self)->memory) {
        TOISE_TRY(toise_warn(context,
                             "memory is short, so lbfgs remembers %lld steps instead of %lld: with "
                             "more memory, the result would differ",
                             (long long)kept->capacity, (long long)((const lbfgs *)self)->memory));
    }
    TOISE_SCRATCH(context, kept->secants, kept->capacity);
    for (int64_t i = 0; i < kept->capacity; i++) {
        double *both = toise_scratch_raw(context, 2 * search->dimension, sizeof(double));
        if (!both) {
            return TOISE_NO_MEMORY;
        }
        kept->secants[i] = (secant){.step = both, .change = both + search->dimension};
    }
    search->state = kept;
    return TOISE_OK;
}

/* Adds the last step in place of the oldest, unless the cost did not curve upwards along it. */
static toise_status remember(toise_context *context, const toise_search *search, past *kept)
{
    kept->count -= kept->count == kept->capacity;
    for (int64_t i = 0; i < kept->count; i++) {
        TOISE_TRY(toise_search_transport(context, search, kept->secants[i].step));
        TOISE_TRY(toise_search_transport(context, search, kept->secants[i].change));
    }
    secant last = kept->secants[kept->count];
    for (int64_t i = 0; i < search->dimension; i++) {
        last.step[i] = search->last_length * search->last_direction[i];
        last.change[i] = search->gradient[i] - search->last_gradient[i];
    }
    double norm2 = 0;
    TOISE_TRY(toise_search_inner(context, search, last.step, last.change, &last.curvature));
    TOISE_TRY(toise_search_inner(context, search, last.change, last.change, &norm2));
    if (last.curvature > 0 && norm2 > 0) {
        memmove(kept->secants + 1, kept->secants, (size_t)kept->count * sizeof(secant));
        kept->secants[0] = last;
        kept->count++;
        kept->scale = last.curvature / norm2;
    }
    return TOISE_OK;
}

static toise_status step(const void *self, toise_context *context, toise_search *search)
{
    past *kept = search->state;
    double *direction = search->direction;
    for (int64_t i = 0; i < search->dimension; i++) {
        direction[i] = -search->gradient[i];
    }
    search->curvature = 0.9;
    if (search->iteration == 0) {
        kept->count = 0;
        kept->scale = search->length;
        return TOISE_OK;
    }
    TOISE_TRY(remember(context, search, kept));

    double along = 0;
    for (int64_t i = 0; i < kept->count; i++) {
        secant *pair = &kept->secants[i];
        TOISE_TRY(toise_search_inner(context, search, pair->step, direction, &along));
        pair->alpha = along / pair->curvature;
        toise_add_scaled(context, search->dimension, -pair->alpha, pair->change, direction);
    }
    toise_scale(context, search->dimension, kept->scale, direction);
    for (int64_t i = kept->count - 1; i >= 0; i--) {
        const secant *pair = &kept->secants[i];
        TOISE_TRY(toise_search_inner(context, search, pair->change, direction, &along));
        toise_add_scaled(context, search->dimension, pair->alpha - along / pair->curvature,
                         pair->step, direction);
    }
    return TOISE_OK;
}

TOISE_OPTIMIZER(lbfgs, .help = "Limited-memory BFGS: usually the fastest", .options = options,
                .start = start, .step = step);
