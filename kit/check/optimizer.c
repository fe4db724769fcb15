/* The laws of an optimizer. */
#include "check.h"

#include <toise/minimize.h>
#include <toise/optimizer.h>
#include <toise/policy.h>

enum { SIZE = 3, ENTRIES = SIZE * SIZE, PATIENCE = 5000 };

/* A cost on 3 x 3 matrices whose minimum is at `target`. */
typedef struct {
    toise_space space;
    toise_matrix target;
    bool curved;
    toise_matrix end;
} task;

/* Flat: a bowl ten times as steep one way as another. Curved: log det A + tr(A^-1 target). */
static toise_status evaluate(void *state, toise_context *context, const double *point, double *cost,
                             double *gradient)
{
    const task *job = state;
    double buffers[4][ENTRIES];
    const toise_matrix a = toise_view(buffers[0], SIZE, SIZE);
    const toise_matrix inverse = toise_view(buffers[1], SIZE, SIZE);
    const toise_matrix ratio = toise_view(buffers[2], SIZE, SIZE);
    const toise_matrix euclidean = toise_view(buffers[3], SIZE, SIZE);
    *cost = 0;
    if (job->curved) {
        TOISE_TRY(toise_space_factor(context, &job->space, point, NULL, a.data, cost));
        toise_gram(context, TOISE_ATB, a, inverse);
        toise_multiply(context, TOISE_AB, inverse, job->target, ratio);
        *cost += toise_trace(ratio);
        toise_copy(inverse, euclidean);
        toise_multiply_add(context, TOISE_AB, -1, ratio, inverse, euclidean);
    } else {
        TOISE_TRY(toise_space_matrix(context, &job->space, point, a.data));
        for (int i = 0; i < ENTRIES; i++) {
            const double error = a.data[i] - job->target.data[i];
            euclidean.data[i] = (1 + 9.0 * i / (ENTRIES - 1)) * error;
            *cost += euclidean.data[i] * error / 2;
        }
    }
    return toise_space_gradient(context, &job->space, point, euclidean, gradient);
}

/* The same optimizer with other stopping options. */
static toise_status with_patience(toise_context *context, const toise_part *optimizer,
                                  double iterations, toise_part **patient)
{
    const toise_map *given = toise_part_options(optimizer);
    toise_map *options = NULL;
    CHECK_THAT(context,
               toise_map_find(given, "tolerance") >= 0 &&
                   toise_map_find(given, "max_iterations") >= 0,
               "it lacks the options tolerance and max_iterations: start its schema with "
               "TOISE_STOPPING_OPTIONS");
    TOISE_HOLD(context, options, toise_map_copy(context, given, &options));
    TOISE_TRY(toise_map_set(context, options, "tolerance", toise_number(1e-5)));
    TOISE_TRY(toise_map_set(context, options, "max_iterations", toise_number(iterations)));
    TOISE_HOLD(
        context, *patient,
        toise_part_of(context, toise_part_plugin(optimizer), toise_map_value(options), patient));
    return TOISE_OK;
}

static toise_status solve(toise_context *context, const toise_part *optimizer, double iterations,
                          task *job)
{
    const toise_part *manifold = NULL;
    toise_part *patient = NULL;
    double *point = NULL;
    TOISE_TRY(with_patience(context, optimizer, iterations, &patient));
    const toise_role role =
        job->curved ? TOISE_DEFAULT_CURVED_MANIFOLD : TOISE_DEFAULT_FLAT_MANIFOLD;
    TOISE_TRY(toise_default_part(context, role, NULL, &manifold));
    TOISE_TRY(toise_space_of(context, manifold, SIZE, SIZE, &job->space));
    TOISE_TRY(check_random_spd(context, SIZE, &job->target));
    TOISE_TRY(check_random_spd(context, SIZE, &job->end));
    TOISE_SCRATCH(context, point, job->space.point_size);
    TOISE_TRY(toise_space_project(context, &job->space, job->end, point));
    const toise_problem problem = {.size = sizeof problem,
                                   .block_count = 1,
                                   .blocks = &job->space,
                                   .state = job,
                                   .evaluate = evaluate};
    TOISE_TRY(toise_minimize(context, patient, &problem, point, NULL));
    return toise_space_matrix(context, &job->space, point, job->end.data);
}

/* ---- The minimiser forgives a bad step, so an optimizer that wraps the part looks at each. ----
 */

typedef struct {
    const toise_part *inner;
} witness;

static const toise_optimizer *slots_of(const witness *self)
{
    return (const toise_optimizer *)toise_part_plugin(self->inner);
}

static toise_status witness_start(const void *self, toise_context *context, toise_search *search)
{
    const toise_part *inner = ((const witness *)self)->inner;
    return slots_of(self)->start ? slots_of(self)->start(toise_part_self(inner), context, search)
                                 : TOISE_OK;
}

static toise_status witness_step(const void *self, toise_context *context, toise_search *search)
{
    const size_t bytes = (size_t)search->dimension * sizeof(double);
    check_record record = {0};
    TOISE_TRY(check_watch(context, &record, "gradient", search->gradient, bytes));
    if (search->iteration > 0) {
        TOISE_TRY(check_watch(context, &record, "last_gradient", search->last_gradient, bytes));
        TOISE_TRY(check_watch(context, &record, "last_direction", search->last_direction, bytes));
    }
    const toise_matrix direction = toise_view(search->direction, 1, search->dimension);
    toise_fill(direction, NAN);
    TOISE_TRY(
        slots_of(self)->step(toise_part_self(((const witness *)self)->inner), context, search));
    TOISE_TRY(check_untouched(context, &record));
    CHECK_THAT(context, toise_is_finite(direction),
               "step left an item of `direction` unwritten, or not finite");
    CHECK_THAT(context, search->length > 0 && isfinite(search->length),
               "step gave the length %g, which is not a positive number", search->length);
    return TOISE_OK;
}

static toise_status with_witness(toise_context *context, const toise_part **optimizer)
{
    static const toise_option options[] = {
        TOISE_STOPPING_OPTIONS,
        TOISE_SUBPART(witness, inner, "optimizer", NULL, "The optimizer to watch"),
        {0},
    };
    static const toise_optimizer descriptor = {
        TOISE_DESCRIBE(toise_optimizer, "optimizer", "witness"), .help = "Watches another",
        .options = options, .start = witness_start, .step = witness_step};
    /* One that moves the point by itself has no direction to look at. */
    if (((const toise_optimizer *)toise_part_plugin(*optimizer))->advance) {
        return TOISE_OK;
    }
    const toise_plugin *plugin = NULL;
    toise_map *given = NULL;
    toise_part *part = NULL;
    TOISE_TRY(toise_plugin_adopt(context, &descriptor, false, NULL, &plugin));
    TOISE_HOLD(context, given, toise_map_new(context, &given));
    TOISE_TRY(toise_map_set(context, given, "inner", toise_part_value(*optimizer)));
    TOISE_HOLD(context, part, toise_part_of(context, plugin, toise_map_value(given), &part));
    *optimizer = part;
    return TOISE_OK;
}

static toise_status exercise(toise_context *context, const toise_part *optimizer,
                             check_record *record)
{
    task job = {.curved = false};
    if (record->strict) {
        TOISE_TRY(with_witness(context, &optimizer));
    }
    TOISE_TRY(solve(context, optimizer, 10, &job));
    check_note(record, job.end.data, ENTRIES);
    return TOISE_OK;
}

static toise_status reaches(toise_context *context, const toise_part *optimizer, task *job)
{
    TOISE_TRY(with_witness(context, &optimizer));
    TOISE_TRY(solve(context, optimizer, PATIENCE, job));
    const double miss = sqrt(toise_distance2(context, ENTRIES, job->end.data, job->target.data));
    CHECK_THAT(context, miss <= 1e-3,
               "it ends %.3g from the minimum, with up to %d steps allowed: its directions are "
               "poor, or its lengths too short",
               miss, PATIENCE);
    return TOISE_OK;
}

static toise_status reaches_a_flat_minimum(toise_context *context, const toise_part *optimizer)
{
    return reaches(context, optimizer, &(task){.curved = false});
}

static toise_status reaches_a_curved_minimum(toise_context *context, const toise_part *optimizer)
{
    return reaches(context, optimizer, &(task){.curved = true});
}

static const check_law laws[] = {
    {.name = "it goes downhill to the minimum of a quadratic", .run = reaches_a_flat_minimum},
    {.name = "it goes downhill to a known minimum on spd", .run = reaches_a_curved_minimum},
    {0},
};

const check_suite check_optimizer = {"optimizer", exercise, laws};
