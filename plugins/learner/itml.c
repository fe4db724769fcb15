/* Information-theoretic metric learning (Davis, Kulis, Jain, Sra and Dhillon, 2007, algorithm 1):
 * the metric nearest to a prior under which similar pairs are close and dissimilar ones far apart.
 *
 * It keeps a root B of M = B^T B, which rounding cannot make indefinite. A Bregman projection for
 * the difference s is then B = (I + c u u^T) B, with u = B s. A block of them reaches B at once. */
#include <string.h>
#include <toise/learner.h>

#include <toise/kit/pairs.h>
#include <toise/kit/statistics.h>
#include <toise/sort.h>

typedef struct {
    int64_t pairs;
    const char *prior;
    const char *bounds;
    double gamma;
    double tolerance;
    int64_t max_iterations;
} itml;

static const toise_option options[] = {
    TOISE_OPTIONAL_COUNT(itml, pairs,
                         "Similar pairs to draw, and as many dissimilar; by default 20 times the "
                         "square of the number of classes"),
    TOISE_CHOICE(itml, prior, "identity", "identity covariance", "The metric to stay near"),
    TOISE_CHOICE(itml, bounds, "prior", "prior euclidean",
                 "Whose 5th and 95th percentiles bound the squared distances: the prior's squared "
                 "distances, or plain Euclidean ones as in metric-learn"),
    TOISE_POSITIVE(itml, gamma, 1, "The weight of the pairs against the prior"),
    TOISE_RANGE(itml, tolerance, 1e-3, 0, INFINITY,
                "Stop when a sweep changes the multipliers by at most this share"),
    TOISE_COUNT(itml, max_iterations, 1000, 0, "Stop after this many sweeps over the pairs"),
    {0},
};

/* The bounds come from all pairs of rows, or from this many if there are more. */
enum { MOST_SAMPLED = 10000, LARGEST_BLOCK = 32 };

typedef struct {
    int64_t pair[2];
    double sign;          /* 1 for an upper bound, -1 for a lower one. */
    double inverse_bound; /* As the slack has moved it. */
    double multiplier;    /* Of Lagrange. */
} constraint;

typedef struct {
    toise_matrix x;
    toise_matrix root;
    double gamma;
    int64_t count;
    constraint *constraints;
    toise_matrix differences; /* Room for a block of pairs... */
    toise_matrix images;      /* ...and for their u. */
    double change;            /* Of the multipliers in this sweep, each times its t... */
    double total;             /* ...and their sum, likewise. */
} solver;

/* The rows u = B s for the first block of these constraints. */
static toise_matrix embed_block(toise_context *context, const solver *run, const constraint *block,
                                int64_t count)
{
    const toise_matrix s = toise_rows(run->differences, 0, count);
    const toise_matrix u = toise_rows(run->images, 0, count);
    for (int64_t i = 0; i < s.rows; i++) {
        toise_subtract_row(toise_rows(run->x, block[i].pair[0], 1),
                           toise_row(run->x, block[i].pair[1]), toise_rows(s, i, 1));
    }
    toise_multiply(context, TOISE_ABT, s, run->root, u);
    return u;
}

/* Updates a constraint whose squared distance is t, and returns the c of its projection. */
static double project(solver *run, constraint *on, double t)
{
    const double full = on->sign * run->gamma / (run->gamma + 1) * (1 / t - on->inverse_bound);
    const double alpha = full < on->multiplier ? full : on->multiplier;
    if (alpha == 0 || !isfinite(full)) {
        run->total += on->multiplier * t;
        return 0;
    }
    on->multiplier -= alpha;
    on->inverse_bound += on->sign * alpha / run->gamma;
    run->change += fabs(alpha) * t;
    run->total += on->multiplier * t;
    return (1 / sqrt(1 - on->sign * alpha * t) - 1) / t;
}

static void project_block(toise_context *context, solver *run, int64_t first)
{
    constraint *block = run->constraints + first;
    toise_matrix u = embed_block(context, run, block, run->count - first);
    double factors[LARGEST_BLOCK];
    int64_t active = 0;
    for (int64_t i = 0; i < u.rows; i++) {
        double *image = toise_row(u, i);
        for (int64_t j = 0; j < active; j++) {
            const double along = toise_dot(context, u.columns, toise_row(u, j), image);
            toise_add_scaled(context, u.columns, factors[j] * along, toise_row(u, j), image);
        }
        factors[active] = project(run, &block[i], toise_dot(context, u.columns, image, image));
        if (factors[active] != 0 && active++ < i) {
            toise_copy(toise_rows(u, i, 1), toise_rows(u, active - 1, 1));
        }
    }
    if (active == 0) {
        return;
    }
    /* Row i of q is c u^T B for projection i, with B as those before it have left it. */
    u.rows = active;
    const toise_matrix q = toise_rows(run->differences, 0, active);
    toise_multiply(context, TOISE_AB, u, run->root, q);
    for (int64_t i = 0; i < active; i++) {
        for (int64_t j = 0; j < i; j++) {
            const double along = toise_dot(context, u.columns, toise_row(u, j), toise_row(u, i));
            toise_add_scaled(context, q.columns, along, toise_row(q, j), toise_row(q, i));
        }
        toise_scale(context, q.columns, factors[i], toise_row(q, i));
    }
    toise_multiply_add(context, TOISE_ATB, 1, u, q, run->root);
}

static toise_status sample_pairs(toise_context *context, int64_t rows, constraint **sample,
                                 int64_t *count)
{
    const bool all = rows * (rows - 1) / 2 <= MOST_SAMPLED;
    *count = all ? rows * (rows - 1) / 2 : MOST_SAMPLED;
    TOISE_SCRATCH(context, *sample, *count);
    constraint *next = *sample;
    for (int64_t i = 0; all && i < rows; i++) {
        for (int64_t j = 0; j < i; j++) {
            *next++ = (constraint){.pair = {i, j}};
        }
    }
    for (int64_t i = 0; !all && i < 2 * *count; i++) {
        next[i / 2].pair[i % 2] = toise_random_below(toise_stream(context), rows);
    }
    return TOISE_OK;
}

static double percentile(const double *sorted, int64_t count, double percent)
{
    const double place = percent / 100 * (double)(count - 1);
    const double below = sorted[(int64_t)floor(place)];
    return below + (place - floor(place)) * (sorted[(int64_t)ceil(place)] - below);
}

/* The 5th and 95th percentiles of the lengths that are not zero. */
static toise_status choose_bounds(toise_context *context, const solver *run, bool euclidean,
                                  double bounds[2])
{
    constraint *sample = NULL;
    double *lengths = NULL;
    int64_t sampled = 0;
    int64_t count = 0;
    TOISE_TRY(sample_pairs(context, run->x.rows, &sample, &sampled));
    TOISE_SCRATCH(context, lengths, sampled);
    for (int64_t first = 0; first < sampled; first += run->images.rows) {
        const toise_matrix u = embed_block(context, run, sample + first, sampled - first);
        for (int64_t i = 0; i < u.rows; i++) {
            const toise_matrix row = toise_rows(euclidean ? run->differences : u, i, 1);
            const double length2 = toise_dot(context, row.columns, row.data, row.data);
            lengths[count] = euclidean ? sqrt(length2) : length2;
            count += isnormal(length2) != 0;
        }
        TOISE_TRY(toise_poll(context));
    }
    if (count == 0) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "itml finds no distance to learn from: the rows are identical, or their "
                          "values are too large or too small to square");
    }
    toise_sort_rising(count, lengths);
    bounds[0] = percentile(lengths, count, 5);
    bounds[1] = percentile(lengths, count, 95);
    return TOISE_OK;
}

/* The prior is the metric of the learner of that name. */
static toise_status open_solver(toise_context *context, const itml *self,
                                const toise_fitting *fitting, solver *run, toise_matrix *components)
{
    const double width = (double)fitting->data->x.columns;
    TOISE_TRY(toise_require_memory(context, 4 * width * width * sizeof(double), "itml's metric",
                                   "put `pca` with fewer `dims` before it in a pipeline"));
    toise_part *learner = NULL;
    toise_model *prior = NULL;
    toise_array *start = NULL;
    toise_array *offset = NULL;
    TOISE_HOLD(context, learner,
               toise_part_new(context, "learner", self->prior, toise_nil(), &learner));
    TOISE_HOLD(context, prior, toise_fit(context, learner, fitting->data, fitting->seed, &prior));
    TOISE_TRY(toise_model_components(context, prior, &start, &offset));
    toise_release(offset);
    TOISE_TRY(toise_hold(context, start));
    TOISE_TRY(toise_scratch_copy(context, start->matrix, components));

    *run = (solver){.x = fitting->data->x, .gamma = self->gamma};
    const int64_t block = (int64_t)fmin(4 + width / 8, LARGEST_BLOCK);
    TOISE_TRY(toise_scratch_matrix(context, components->columns, components->rows, &run->root));
    TOISE_TRY(toise_scratch_matrix(context, block, run->root.columns, &run->differences));
    TOISE_TRY(toise_scratch_matrix(context, block, run->root.rows, &run->images));
    toise_transpose(*components, run->root);
    return TOISE_OK;
}

static toise_status set_constraints(toise_context *context, const itml *self,
                                    const toise_data *data, solver *run)
{
    const int64_t drawn = self->pairs ? self->pairs : 20 * data->class_count * data->class_count;
    const double most = (double)(data->similar.count ? data->similar.count : drawn) +
                        (double)(data->dissimilar.count ? data->dissimilar.count : drawn);
    TOISE_TRY(toise_require_memory(context, most * (sizeof(constraint) + 2 * sizeof(int64_t)),
                                   "itml's list of pairs", "lower `pairs`"));
    toise_pairs kinds[2];
    double bounds[2];
    TOISE_TRY(toise_similar_pairs(context, data, drawn, &kinds[0]));
    TOISE_TRY(toise_dissimilar_pairs(context, data, drawn, &kinds[1]));
    TOISE_TRY(choose_bounds(context, run, strcmp(self->bounds, "euclidean") == 0, bounds));
    TOISE_SCRATCH(context, run->constraints, kinds[0].count + kinds[1].count);
    for (int k = 0; k < 2; k++) {
        for (int64_t i = 0; i < kinds[k].count; i++) {
            const int64_t *pair = kinds[k].rows + 2 * i;
            run->constraints[run->count++] = (constraint){
                .pair = {pair[0], pair[1]}, .sign = 1 - 2 * k, .inverse_bound = 1 / bounds[k]};
        }
    }
    return TOISE_OK;
}

/* Each sweep has a new order. In a fixed one, pairs that are alike undo each other's work, and it
 * takes thousands of sweeps in place of tens. */
static toise_status sweep(toise_context *context, solver *run)
{
    for (int64_t i = run->count - 1; i > 0; i--) {
        constraint *other = &run->constraints[toise_random_below(toise_stream(context), i + 1)];
        const constraint swapped = *other;
        *other = run->constraints[i];
        run->constraints[i] = swapped;
    }
    run->change = run->total = 0;
    for (int64_t first = 0; first < run->count; first += run->images.rows) {
        project_block(context, run, first);
        TOISE_TRY(toise_poll(context));
    }
    return TOISE_OK;
}

static toise_status fit(const void *part, toise_context *context, toise_fitting *fitting)
{
    const itml *self = part;
    solver run;
    toise_matrix components;
    if (strcmp(self->prior, "identity") == 0) {
        TOISE_TRY(toise_check_units(context, fitting->data));
    } else {
        TOISE_TRY(toise_check_cells(context, fitting->data));
    }
    TOISE_TRY(open_solver(context, self, fitting, &run, &components));
    TOISE_TRY(set_constraints(context, self, fitting->data, &run));

    int64_t sweeps = 0;
    bool converged = false;
    for (; !converged && sweeps < self->max_iterations; sweeps++) {
        TOISE_TRY(toise_progress(context, "itml", sweeps, self->max_iterations));
        TOISE_TRY(sweep(context, &run));
        converged = run.change <= self->tolerance * fmax(run.total, 1);
    }
    TOISE_TRY(toise_map_set(context, fitting->report, "iterations", toise_number((double)sweeps)));
    TOISE_TRY(toise_map_set(context, fitting->report, "stop",
                            toise_string(converged ? "converged" : "max_iterations")));
    if (!converged) {
        TOISE_TRY(toise_warn(context, "itml has not converged: raise `max_iterations`"));
    }
    toise_transpose(run.root, components);
    /* Any row will do as the origin: it keeps the digits of data that lie far from zero. */
    return toise_add_linear_stage(context, fitting, toise_row(run.x, 0), NULL, &components);
}

TOISE_LEARNER(itml, .help = "Information-theoretic metric learning, from pairs and a prior",
              .flags = TOISE_NEEDS_LABELS | TOISE_TAKES_PAIRS, .options = options, .fit = fit);
