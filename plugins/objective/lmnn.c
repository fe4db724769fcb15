/* Large-margin nearest neighbours (Weinberger and Saul, 2009), in one pass or several. See
 * margins.h for the loss, and shortlists.h for the active set. */
#include <toise/kit/margins.h>

#include <toise/objective.h>

typedef struct {
    int64_t k;
    double push;
    toise_value passes;
} lmnn;

static const toise_option options[] = {TOISE_MARGIN_OPTIONS(lmnn), TOISE_PASSES_OPTION(lmnn), {0}};

enum { ROWS_FOR_AN_ENTRY = 10 };

typedef struct {
    toise_margins *loss;
    int64_t passes_left;
} bound_lmnn;

/* A second pass trusts the first one's map to find true neighbours, which takes enough rows. */
static int64_t count_passes(toise_value given, const toise_binding *binding)
{
    if (given.type == TOISE_NUMBER) {
        return (int64_t)given.number;
    }
    const int64_t entries = binding->data->x.columns * binding->z.columns;
    return binding->z.rows >= ROWS_FOR_AN_ENTRY * entries ? 2 : 1;
}

static toise_status bind(const void *self, toise_context *context, toise_binding *binding)
{
    const lmnn *given = self;
    bound_lmnn *state;
    TOISE_SCRATCH(context, state, 1);
    binding->state = state;
    state->passes_left = count_passes(given->passes, binding) - 1;
    /* Rows that a narrow start puts side by side need not be neighbours at all. */
    const toise_matrix x = binding->data->x;
    const toise_matrix start = binding->z.columns < x.columns ? x : binding->z;
    TOISE_TRY(
        toise_margins_new(context, binding->data, binding->z, given->k, given->push, &state->loss));
    return toise_margins_choose(context, state->loss, start);
}

static toise_status add_loss(toise_context *context, toise_margins *loss, toise_matrix z,
                             double *value, toise_matrix gradient)
{
    TOISE_TRY(toise_pair_sum_load(context, loss->pairs, z));
    *value = toise_margins_start(context, loss, z);
    TOISE_TRY(toise_pair_sum_run(context, loss->pairs, toise_margins_weigh, loss, value, gradient));
    toise_margins_finish(loss, z, gradient);
    return TOISE_OK;
}

static toise_status evaluate(const void *self, toise_context *context, toise_binding *binding)
{
    bound_lmnn *state = binding->state;
    return add_loss(context, state->loss, binding->z, &binding->value, binding->gradient);
}

/* Puts a typical target one margin away. */
static toise_status start_scale(const void *self, toise_context *context, toise_binding *binding)
{
    const bound_lmnn *state = binding->state;
    binding->scale = toise_unit_scale(toise_margins_mean_target(context, state->loss, binding->z));
    return TOISE_OK;
}

/* A pass ends. The nearest classmates are the targets with the least loss, so choosing them again
 * cannot raise it. The active set's bound leaves only rounding to doubt; a full search settles
 * that. */
static toise_status refresh(const void *self, toise_context *context, toise_binding *binding)
{
    if (!binding->last) {
        return TOISE_OK;
    }
    bound_lmnn *state = binding->state;
    double before;
    double after;
    toise_matrix unused;
    TOISE_TRY(toise_scratch_matrix(context, binding->z.rows, binding->z.columns, &unused));
    TOISE_TRY(add_loss(context, state->loss, binding->z, &before, unused));
    if (state->passes_left > 0) {
        state->passes_left--;
        TOISE_TRY(toise_margins_choose(context, state->loss, binding->z));
    }
    toise_pair_sum_forget(state->loss->pairs);
    TOISE_TRY(add_loss(context, state->loss, binding->z, &after, unused));
    binding->changed = fabs(after - before) > 1e-12 * before;
    return TOISE_OK;
}

TOISE_OBJECTIVE(lmnn, .help = "Pulls each row's nearest classmates in, and other classes out",
                .flags = TOISE_KINKED, .options = options, .bind = bind, .evaluate = evaluate,
                .start_scale = start_scale, .refresh = refresh);
