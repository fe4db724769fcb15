/* Each limit keeps one fit to some seconds, or for all of many rows to about a minute. */
#include "menu.h"

#include <toise/kit/statistics.h>

/* For n rows, p columns and K classes. */
static const double most_dense_columns = 2048; /* Past it, or past n, no p x p matrix. */
static const double most_rgml_work = 1e6;      /* K p^3 */
static const double most_nca_work = 1e10;      /* n^2 p */
static const double most_class_cells = 2e8;    /* n K: rml has a column for each class. */
static const double most_classes = 1000;
static const double most_nystroem_work = 1.5e12; /* n m (m + p), for m landmarks. */

enum {
    FEW_COLUMNS = 32, /* Past it, rows may be embeddings or counts, whose length means little. */
    REDUCED_COLUMNS = 100,
    TRIAL_LANDMARKS = 1500,
    MOST_LANDMARKS = 4000,
    FEWEST_LANDMARKS = 200,
};

#define SHORT_RUN "optimizer = optimizer.lbfgs{ max_iterations = 20 }"

typedef struct {
    toise_context *context;
    menu *choices;
    double rows;
    double trial_rows;
    double columns;
    double classes;
    const char *first; /* The stages that every distance starts with. */
} planner;

static toise_status add(const planner *plan, const char *before, const char *stages)
{
    distance *next = &plan->choices->distances[plan->choices->count++];
    TOISE_TRY(toise_sprintf(plan->context, &next->trial, "%s%s%s", plan->first, before, stages));
    next->final = next->trial;
    return TOISE_OK;
}

static double final_landmarks(const planner *plan)
{
    double count = MOST_LANDMARKS;
    while (count > FEWEST_LANDMARKS &&
           plan->rows * count * (count + plan->columns) > most_nystroem_work) {
        count -= FEWEST_LANDMARKS;
    }
    return count;
}

/* The kernel is exact where there would be a landmark for every row. */
static toise_status write_kernel(const planner *plan, const char *before, const char *kernel,
                                 double rows, double landmarks, const char **text)
{
    if (rows <= landmarks) {
        return toise_sprintf(plan->context, text, "%s%srml{ kernel = \"%s\" }", plan->first, before,
                             kernel);
    }
    return toise_sprintf(plan->context, text, "%s%srml{ kernel = \"%s\", landmarks = %.0f }",
                         plan->first, before, kernel, landmarks);
}

static toise_status add_kernel(const planner *plan, const char *before, const char *kernel)
{
    const double landmarks = final_landmarks(plan);
    distance *next = &plan->choices->distances[plan->choices->count++];
    TOISE_TRY(write_kernel(plan, before, kernel, plan->trial_rows, fmin(landmarks, TRIAL_LANDMARKS),
                           &next->trial));
    return write_kernel(plan, before, kernel, plan->rows, landmarks, &next->final);
}

/* Evens out the spread inside the classes. Their pooled covariance stands in where a robust one
 * for each would take too long. */
static const char *whitening(const planner *plan, double columns)
{
    return plan->classes * pow(columns, 3) <= most_rgml_work ? "rgml, discriminant"
                                                             : "gmml{ t = 0 }, discriminant";
}

static bool regresses(const planner *plan)
{
    return plan->classes <= most_classes && plan->rows * plan->classes <= most_class_cells;
}

/* On the columns as they are. */
static toise_status add_dense(const planner *plan)
{
    TOISE_TRY(add(plan, "", whitening(plan, plan->columns)));
    TOISE_TRY(add(plan, "scale, ", "discriminant"));
    if (plan->columns > FEW_COLUMNS) {
        TOISE_TRY(add(plan, "normalize, ", whitening(plan, plan->columns)));
    }
    return regresses(plan) ? add(plan, "scale, ", "rml") : TOISE_OK;
}

/* On few columns, after the stages that make them so. */
static toise_status add_narrow(const planner *plan, const char *before, double columns)
{
    const char *whitened = NULL;
    TOISE_TRY(toise_sprintf(plan->context, &whitened, "%s%s, ", before, whitening(plan, columns)));
    if (before[0]) {
        TOISE_TRY(add(plan, before, whitening(plan, columns)));
    }
    if (regresses(plan)) {
        TOISE_TRY(add_kernel(plan, whitened, "rbf"));
    }
    if (plan->rows * plan->rows * columns > most_nca_work) {
        return TOISE_OK;
    }
    TOISE_TRY(add(plan, before[0] ? before : "scale, ", "nca{ " SHORT_RUN " }"));
    if (before[0] || !regresses(plan)) {
        return TOISE_OK;
    }
    /* A weight for each column finds those that are only noise. */
    return add_kernel(plan, "scale, nca{ manifold = \"diagonal\", " SHORT_RUN " }, ", "laplacian");
}

/* Whether one of many columns holds so much of the variance that it must have a unit of its own.
 * Principal axes would then lose the narrow columns. */
static toise_status find_mixed_units(toise_context *context, const toise_data *data, bool *mixed)
{
    *mixed = data->has_missing; /* Such data are a table, not pixels or an embedding. */
    if (*mixed) {
        return TOISE_OK;
    }
    toise_column_moments moments;
    TOISE_TRY(toise_measure_columns(context, data->x, &moments));
    const double total = toise_sum(context, data->x.columns, moments.variance);
    for (int64_t j = 0; j < data->x.columns; j++) {
        *mixed |= moments.variance[j] > total / 4;
    }
    return TOISE_OK;
}

toise_status write_menu(toise_context *context, const toise_data *data, int64_t trial_rows,
                        menu *choices)
{
    const planner plan = {.context = context,
                          .choices = choices,
                          .rows = (double)data->x.rows,
                          .trial_rows = (double)trial_rows,
                          .columns = (double)data->x.columns,
                          .classes = (double)data->class_count,
                          .first = data->has_missing ? "impute, " : ""};
    choices->count = 0;
    TOISE_TRY(add(&plan, "", "identity"));
    TOISE_TRY(add(&plan, "", "scale"));
    if (plan.columns > FEW_COLUMNS) {
        TOISE_TRY(add(&plan, "", "normalize"));
    }
    if (plan.columns <= fmin(most_dense_columns, fmax(REDUCED_COLUMNS, plan.trial_rows))) {
        TOISE_TRY(add_dense(&plan));
    }
    if (regresses(&plan)) {
        TOISE_TRY(add_kernel(&plan, "scale, ", "rbf"));
        TOISE_TRY(add_kernel(&plan, "scale, ", "laplacian"));
        TOISE_TRY(add_kernel(&plan, "", "rbf"));
    }
    if (plan.columns <= REDUCED_COLUMNS) {
        return add_narrow(&plan, "", plan.columns);
    }
    const double dims = fmin(REDUCED_COLUMNS, ceil(plan.trial_rows / 4));
    const char *reduced = NULL;
    bool mixed = false;
    TOISE_TRY(find_mixed_units(context, data, &mixed));
    TOISE_TRY(
        toise_sprintf(context, &reduced, "%spca{ dims = %.0f }, ", mixed ? "scale, " : "", dims));
    return add_narrow(&plan, reduced, dims);
}
