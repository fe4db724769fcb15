/* Adapts vectors to a search, from judgements: a matrix for the queries, and one for the documents
 * unless they must stay as they are. The trainer minimises the objective contrastive, under which a
 * query picks its relevant documents among those of a batch. */
#include "../adaptation.h"
#include "maps.h"

#include <string.h>
#include <toise/kit/cross_validation.h>
#include <toise/kit/statistics.h>
#include <toise/retrieval.h>
#include <toise/row_source.h>

typedef struct {
    bool query_only;
    int64_t dims;
    toise_value temperature;
    toise_value pull;
    const toise_part *optimizer;
} adapter;

static const toise_option options[] = {
    TOISE_SWITCH(adapter, query_only, false,
                 "Whether the documents stay as they are, so that their index can too"),
    TOISE_OPTIONAL_COUNT(adapter, dims, "The width of the embedding; by default the data's"),
    {TOISE_FIELD(adapter, temperature), .types = TOISE_NUMBER, .minimum = 1e-4, .maximum = 1e4,
     .help = "As in objective.contrastive; by default from 0.02 to 0.09, to suit the data"},
    {TOISE_FIELD(adapter, pull), .types = TOISE_NUMBER, .maximum = 1e6,
     .help = "The weight of |L - start|^2 / 2; by default 5 over the number of judgements"},
    TOISE_SUBPART(adapter, optimizer, "optimizer", NULL,
                  "By default adam on 2,048 rows, for more steps the more judgements there are"),
    {0},
};

enum {
    /* The defaults are stated for so many judgements, and scaled for other numbers. */
    USUAL_JUDGEMENTS = 10000,
    USUAL_STEPS = 24,
    FEWEST_STEPS = 12,
    BATCH_ROWS = 2048,
};

/* The penalty is a fixed prior, which counts for less as judgements accumulate. */
static const double prior = 5;
static const double largest_rate = 0.2;
static const double usual_temperature = 0.05;
/* Documents that stay as they are cannot be spread out, so their cosines need more sharpening. */
static const double query_only_factor = 0.6;
/* Few judgements are soon all ranked first, and teach no more unless the temperature is higher. */
static const double temperature_power = -1.0 / 8;
static const double highest_temperature = 0.09;
/* Below it, the objective leaves single precision. */
static const double lowest_temperature = 0.02;

static double relative_size(const toise_data *data)
{
    return (double)data->similar.count / USUAL_JUDGEMENTS;
}

/* How far unit documents lie from their mean. Some encoders put them all in a narrow cone. */
static toise_status measure_spread(toise_context *context, const toise_data *data, double *spread)
{
    const toise_mark mark = toise_scratch_mark(context);
    toise_matrix rows;
    toise_column_moments moments;
    TOISE_TRY(sample_side(context, data, DOCUMENTS, &rows));
    TOISE_TRY(toise_measure_columns(context, rows, &moments));
    *spread = sqrt(toise_sum(context, rows.columns, moments.variance));
    return toise_rewind(context, mark, TOISE_OK);
}

static toise_status choose_temperature(toise_context *context, const adapter *self,
                                       const toise_data *data, double *temperature)
{
    if (self->temperature.type == TOISE_NUMBER) {
        *temperature = self->temperature.number;
        return TOISE_OK;
    }
    *temperature = fmin(usual_temperature * pow(fmin(relative_size(data), 1), temperature_power),
                        highest_temperature);
    if (self->query_only) {
        double spread = 0;
        TOISE_TRY(measure_spread(context, data, &spread));
        *temperature = fmax(*temperature * query_only_factor * spread, lowest_temperature);
    }
    return TOISE_OK;
}

static toise_status parse(toise_context *context, const char *text, const toise_part **part)
{
    toise_part *made = NULL;
    TOISE_HOLD(context, made, toise_part_parse(context, text, &made));
    *part = made;
    return TOISE_OK;
}

static toise_status choose_parts(toise_context *context, const adapter *self,
                                 toise_training *training)
{
    const toise_data *data = training->data;
    const double steps =
        ceil(toise_effort(context) * fmax(USUAL_STEPS * sqrt(relative_size(data)), FEWEST_STEPS));
    const double pull =
        self->pull.type == TOISE_NUMBER ? self->pull.number : prior / (double)data->similar.count;
    double temperature = 0;
    const char *text = NULL;
    TOISE_TRY(make_two_maps(context, self->query_only, pull, &training->map));
    TOISE_TRY(choose_temperature(context, self, data, &temperature));
    TOISE_TRY(toise_map_set(context, training->report, "temperature", toise_number(temperature)));
    TOISE_TRY(toise_sprintf(
        context, &text, "objective.contrastive{ temperature = %.17g, uniform = 1, single = true }",
        temperature));
    TOISE_TRY(parse(context, text, &training->objective));
    if (training->optimizer) {
        return TOISE_OK;
    }
    /* So short a run needs a short memory of its gradients. */
    TOISE_TRY(toise_sprintf(
        context, &text,
        "optimizer.adam{ batch = %d, momentum = 0.6, rate = %.17g, max_iterations = %.0f }",
        BATCH_ROWS, fmin(1 / sqrt(steps), largest_rate), steps));
    return parse(context, text, &training->optimizer);
}

/* A learner whose model multiplies by its data, taken as a matrix of outputs x inputs. */
static toise_status fit_matrix(const void *self, toise_context *context, toise_fitting *fitting)
{
    const toise_matrix transposed = fitting->data->x;
    toise_matrix matrix;
    TOISE_TRY(toise_scratch_matrix(context, transposed.columns, transposed.rows, &matrix));
    toise_transpose(transposed, matrix);
    return toise_add_linear_stage(context, fitting, NULL, NULL, &matrix);
}

static const toise_option no_options[] = {{0}};
static const toise_learner matrix_learner = {TOISE_DESCRIBE(toise_learner, "learner", "adapter"),
                                             .help = "Multiplies by a matrix",
                                             .options = no_options, .fit = fit_matrix};

/* One side's map, held in scratch. */
static toise_status make_model(toise_context *context, const toise_pass *pass, side which,
                               toise_model **model)
{
    toise_array *transposed = NULL;
    toise_part *learner = NULL;
    toise_data *data = NULL;
    toise_matrix matrix;
    TOISE_TRY(learned_matrix(context, pass, which, &matrix));
    TOISE_HOLD(context, transposed,
               toise_array_new(context, matrix.columns, matrix.rows, &transposed));
    toise_transpose(matrix, transposed->matrix);
    TOISE_HOLD(context, data, toise_data_from_integers(context, transposed, NULL, &data));
    TOISE_HOLD(
        context, learner,
        toise_part_of(context, (const toise_plugin *)&matrix_learner, toise_nil(), &learner));
    TOISE_HOLD(context, *model, toise_fit(context, learner, data, 0, model));
    return TOISE_OK;
}

static toise_status check(toise_context *context, const adapter *self, const toise_data *data)
{
    const long long columns = data->x.columns;
    if (self->dims > columns) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "dims is %lld, but the data have %lld columns: lower dims",
                          (long long)self->dims, columns);
    }
    if (self->query_only && self->dims > 0 && self->dims < columns) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "with query_only the documents keep their %lld columns, and so must the "
                          "queries: leave out dims or query_only",
                          columns);
    }
    /* For each side, two whiteners and the minimiser's matrices. */
    const double width = (double)(self->dims ? self->dims : columns);
    const double doubles = (double)columns * (2 * (double)columns + 10 * width);
    return toise_require_memory(context, (self->query_only ? 1 : 2) * doubles * sizeof(double),
                                "adapting the vectors", "reduce the columns with pca first");
}

/* A document that nobody has judged would only ever be a wrong answer. The map would learn to
 * pass it over, although the next query may want it. */
static toise_status drop_unjudged(toise_context *context, const toise_data **data)
{
    const toise_data *all = *data;
    bool *is_judged = NULL;
    int64_t *rows = NULL;
    int64_t count = 0;
    toise_data *judged = NULL;
    TOISE_SCRATCH(context, is_judged, all->x.rows);
    TOISE_SCRATCH(context, rows, all->x.rows);
    for (int64_t i = 0; i < 2 * all->similar.count; i++) {
        is_judged[all->similar.rows[i]] = true;
    }
    for (int64_t i = 0; i < 2 * all->dissimilar.count; i++) {
        is_judged[all->dissimilar.rows[i]] = true;
    }
    for (int64_t row = 0; row < all->x.rows; row++) {
        if (is_judged[row]) {
            rows[count++] = row;
        }
    }
    TOISE_HOLD(context, judged, toise_data_rows(context, all, count, rows, &judged));
    *data = judged;
    return TOISE_OK;
}

/* Rows of one kind share one map: that of the learner contrastive, with the options given here. */
static toise_status fit_one_map(toise_context *context, const adapter *self, toise_fitting *fitting)
{
    if (self->query_only) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "query_only needs queries and judgements, or pairs of a query and a "
                          "document");
    }
    const toise_map *own = toise_part_options(toise_self_part(self));
    toise_map *shared = NULL;
    toise_part *learner = NULL;
    toise_model *model = NULL;
    TOISE_HOLD(context, shared, toise_map_new(context, &shared));
    for (const toise_option *option = options; option->name; option++) {
        const toise_value value = toise_map_get(own, option->name);
        if (value.type != TOISE_NIL && strcmp(option->name, "query_only") != 0) {
            TOISE_TRY(toise_map_set(context, shared, option->name, value));
        }
    }
    TOISE_HOLD(
        context, learner,
        toise_part_new(context, "learner", "contrastive", toise_map_value(shared), &learner));
    TOISE_HOLD(context, model, toise_fit(context, learner, fitting->data, fitting->seed, &model));
    return toise_adopt_model(context, fitting, model);
}

/* No map of the queries can undo the documents' lengths, which an untouched index may rank by. */
static toise_status warn_of_lengths(toise_context *context, const toise_data *data)
{
    enum { SAMPLED_DOCUMENTS = 256 };
    static const double most_ratio = 1.02; /* Rounding to float16 stays well within it. */
    double shortest = INFINITY;
    double longest = 0;
    toise_matrix row;
    TOISE_TRY(toise_scratch_matrix(context, 1, data->x.columns, &row));
    for (int64_t i = 0; i < data->document_count;
         i += 1 + data->document_count / SAMPLED_DOCUMENTS) {
        TOISE_TRY(toise_array_read(context, data->array, i, row));
        const double length = sqrt(toise_dot(context, row.columns, row.data, row.data));
        shortest = length > 0 ? fmin(shortest, length) : shortest;
        longest = fmax(longest, length);
    }
    if (longest <= most_ratio * shortest) {
        return TOISE_OK;
    }
    return toise_warn(context, "the documents differ in length, so the queries' map needs an index "
                               "that ranks by the cosine: the inner product and the Euclidean "
                               "distance give other results");
}

static toise_status fit(const void *self, toise_context *context, toise_fitting *fitting)
{
    const adapter *given = self;
    toise_training training = {.size = sizeof training,
                               .optimizer = given->optimizer,
                               .data = fitting->data,
                               .report = fitting->report,
                               .dims = given->dims};
    toise_trained *trained = NULL;
    toise_model *queries = NULL;
    toise_model *documents = NULL;
    TOISE_TRY(toise_find_sides(context, &training.data));
    if (training.data->document_count == 0 || training.data->similar.count == 0) {
        return fit_one_map(context, given, fitting);
    }
    TOISE_TRY(check(context, given, training.data));
    /* No index outside holds rows that an earlier stage has made, such as the codes of a text. */
    if (given->query_only && !training.data->is_embedded && !training.data->code_columns) {
        TOISE_TRY(warn_of_lengths(context, training.data));
    }
    TOISE_TRY(drop_unjudged(context, &training.data));
    TOISE_TRY(choose_parts(context, given, &training));
    /* Cosines are taken about the origin. */
    TOISE_SCRATCH(context, training.center, training.data->x.columns);
    TOISE_TRY(toise_train(context, &training, &trained));
    TOISE_TRY(make_model(context, &trained->pass, QUERIES, &queries));
    if (!given->query_only) {
        TOISE_TRY(make_model(context, &trained->pass, DOCUMENTS, &documents));
    }
    TOISE_TRY(toise_add_sides(context, fitting, queries, documents));
    return add_normalization(context, fitting, trained->pass.outputs);
}

TOISE_LEARNER(adapter, .help = "Adapts the vectors of queries and documents, from judgements",
              .flags = TOISE_NEEDS_LABELS | TOISE_TAKES_PAIRS | TOISE_READS_BLOCKS |
                       TOISE_TAKES_EFFORT,
              .options = options, .fit = fit);
