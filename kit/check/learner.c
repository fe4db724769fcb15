/* The laws of a learner. */
#include "models.h"

#include <string.h>
#include <toise/file.h>
#include <toise/kit/calibration.h>
#include <toise/online.h>
#include <unistd.h>

static toise_status fit_sample(toise_context *context, const toise_part *learner, sample *at)
{
    TOISE_TRY(sample_draw(context, at));
    return sample_fit_either(context, learner, at);
}

typedef toise_status (*model_law)(toise_context *context, const sample *at);

/* Tries a law on a model of labels and on one of targets, as far as the learner takes them. */
static toise_status on_each_model(toise_context *context, const toise_part *learner, model_law law)
{
    sample at;
    const double *targets = NULL;
    TOISE_TRY(fit_sample(context, learner, &at));
    TOISE_TRY(law(context, &at));
    if (at.data->targets) {
        return TOISE_OK; /* It has refused the labels. */
    }
    TOISE_TRY(check_targets(context, at.data, &targets));
    TOISE_TRY(sample_fit_targets(context, learner, targets, &at));
    return at.model ? law(context, &at) : TOISE_OK;
}

static toise_status ask_everything(toise_context *context, const sample *at, check_record *record)
{
    for (question asked = 0; asked < QUESTIONS; asked++) {
        toise_matrix answers;
        TOISE_TRY(sample_ask(context, at, asked, at->queries, &answers));
        check_note(record, answers.data, answers.rows * answers.columns);
    }
    return TOISE_OK;
}

/* `open` runs again on a loaded state, where it must make the parts that a fit hands to it. */
static toise_status exercise(toise_context *context, const toise_part *learner,
                             check_record *record)
{
    sample at;
    toise_map *tree = NULL;
    TOISE_TRY(sample_draw(context, &at));
    TOISE_TRY(check_watch_data(context, record, at.data));
    TOISE_TRY(check_watch_matrix(context, record, "the query's rows", at.queries));
    TOISE_TRY(sample_fit_either(context, learner, &at));
    TOISE_TRY(ask_everything(context, &at, record));
    TOISE_HOLD(context, tree, toise_model_to_tree(context, at.model, &tree));
    TOISE_HOLD(context, at.model, toise_model_from_tree(context, tree, &at.model));
    return ask_everything(context, &at, record);
}

static toise_status answers_rows_alone(toise_context *context, const sample *at)
{
    for (question asked = 0; asked < QUESTIONS; asked++) {
        toise_matrix together;
        TOISE_TRY(sample_ask(context, at, asked, at->queries, &together));
        for (int64_t i = 0; together.columns > 0 && i < together.rows; i++) {
            toise_matrix alone;
            TOISE_TRY(sample_ask(context, at, asked, toise_rows(at->queries, i, 1), &alone));
            TOISE_TRY(check_same(context,
                                 "a row's result depends on the other rows of its query: learn "
                                 "only in `fit`, and find each row with toise_row",
                                 toise_row(together, i), alone.data, alone.columns));
        }
    }
    return TOISE_OK;
}

static toise_status treats_rows_alone(toise_context *context, const toise_part *learner)
{
    return on_each_model(context, learner, answers_rows_alone);
}

/* Whether it predicts, and if so numbers or which classes. */
static uint64_t type_of_answers(const toise_model *model)
{
    const toise_list *classes = toise_model_classes(model);
    return toise_value_hash(toise_list_count(classes) > 0 ? toise_list_value(classes) : toise_nil(),
                            toise_model_predicts(model));
}

static toise_status loads_alike(toise_context *context, const sample *at)
{
    const char *path = NULL;
    toise_model *loaded = NULL;
    TOISE_TRY(check_new_file(context, "npz", &path));
    toise_status status = toise_model_save(context, at->model, path);
    if (status == TOISE_OK) {
        status = toise_model_load(context, path, &loaded);
    }
    unlink(path);
    TOISE_HOLD(context, loaded, status);
    CHECK_THAT(context, type_of_answers(loaded) == type_of_answers(at->model),
               "a loaded model has other classes, or predicts another type of answer");
    return sample_compare(context, "a loaded model answers otherwise: keep all of it in the state",
                          at, loaded);
}

static toise_status survives_saving(toise_context *context, const toise_part *learner)
{
    return on_each_model(context, learner, loads_alike);
}

static toise_status finds_centers(toise_context *context, const toise_model *model, bool *finds)
{
    toise_map *tree = NULL;
    const toise_plugin *learner = NULL;
    TOISE_HOLD(context, tree, toise_model_to_tree(context, model, &tree));
    const toise_list *stages = toise_map_get(tree, "stages").list;
    const toise_map *last = toise_list_get(stages, toise_list_count(stages) - 1).map;
    TOISE_TRY(
        toise_plugin_find(context, "learner", toise_map_get(last, "learner").string, &learner));
    *finds = learner->flags & TOISE_FINDS_CENTERS;
    return TOISE_OK;
}

static toise_status lists_its_distances(toise_context *context, const sample *at)
{
    toise_matrix rows;
    toise_matrix listed;
    bool has_no_rows = true;
    TOISE_TRY(sample_ask(context, at, NEIGHBOR_ROWS, at->queries, &rows));
    TOISE_TRY(sample_ask(context, at, NEIGHBOR_DISTANCES, at->queries, &listed));
    if (rows.columns > 0) {
        TOISE_TRY(finds_centers(context, at->model, &has_no_rows));
    }
    for (int64_t i = 0; !has_no_rows && i < rows.rows; i++) {
        double measured[NEIGHBORS];
        for (int64_t k = 0; k < NEIGHBORS; k++) {
            const int64_t row = (int64_t)toise_row(rows, i)[k];
            CHECK_THAT(context, row >= 0 && row < at->data->x.rows,
                       "`neighbors` lists the row %lld, which is no training row", (long long)row);
            CHECK_THAT(context, k == 0 || toise_row(listed, i)[k - 1] <= toise_row(listed, i)[k],
                       "`neighbors` must list the nearest row first");
            TOISE_TRY(toise_distance(context, at->model, toise_rows(at->queries, i, 1),
                                     toise_rows(at->data->x, row, 1), &measured[k]));
        }
        TOISE_TRY(check_same(context,
                             "`distance` to a neighbor is not what `neighbors` lists: a stage "
                             "with a search of its own needs the slot `distance`, and one whose "
                             "neighbors are not training rows the flag finds_centers",
                             measured, toise_row(listed, i), NEIGHBORS));
    }
    return TOISE_OK;
}

static toise_status neighbors_are_at_their_distance(toise_context *context,
                                                    const toise_part *learner)
{
    return on_each_model(context, learner, lists_its_distances);
}

/* Replaces `*map` with a copy in which `key` has another value. */
static toise_status amend(toise_context *context, const toise_map **map, const char *key,
                          toise_value value)
{
    toise_map *copy = NULL;
    TOISE_HOLD(context, copy, toise_map_copy(context, *map, &copy));
    *map = copy;
    return toise_map_set(context, copy, key, value);
}

/* Opens a model of the first stage alone, with one of its arrays cut down to one number. */
static toise_status open_damaged(toise_context *context, const toise_map *tree, const char *key)
{
    const toise_map *stage = toise_list_get(toise_map_get(tree, "stages").list, 0).map;
    const toise_map *state = toise_map_get(stage, "state").map;
    toise_array *stub = NULL;
    toise_list *stages = NULL;
    toise_model *model = NULL;
    TOISE_HOLD(context, stub, toise_array_new(context, 1, 1, &stub));
    TOISE_TRY(amend(context, &state, key, toise_array_value(stub)));
    TOISE_TRY(amend(context, &stage, "state", toise_map_value(state)));
    TOISE_HOLD(context, stages, toise_list_new(context, &stages));
    TOISE_TRY(toise_list_add(context, stages, toise_map_value(stage)));
    TOISE_TRY(amend(context, &tree, "stages", toise_list_value(stages)));
    const toise_status status = toise_model_from_tree(context, tree, &model);
    toise_release(model);
    CHECK_THAT(context, status != TOISE_OK,
               "`open` takes a state whose \"%s\" is too small, as a damaged file may hold: read "
               "it with toise_expect_matrix, and give the shape",
               key);
    return check_interrupted(status) ? status : TOISE_OK;
}

static toise_status refuses_damage(toise_context *context, const toise_part *learner)
{
    sample at;
    toise_map *tree = NULL;
    TOISE_TRY(fit_sample(context, learner, &at));
    TOISE_HOLD(context, tree, toise_model_to_tree(context, at.model, &tree));
    const toise_map *stage = toise_list_get(toise_map_get(tree, "stages").list, 0).map;
    const toise_map *state = toise_map_get(stage, "state").map;
    const int64_t columns = at.data->x.columns;
    for (int64_t i = 0; i < toise_map_count(state); i++) {
        const toise_value item = toise_map_at(state, i);
        if (item.type == TOISE_ARRAY && columns > 1 &&
            (item.array->matrix.rows == columns || item.array->matrix.columns == columns)) {
            TOISE_TRY(open_damaged(context, tree, toise_map_key(state, i)));
        }
    }
    return TOISE_OK;
}

static toise_status affine_is_the_transform(toise_context *context, const toise_part *learner)
{
    sample at;
    toise_array *components = NULL;
    toise_array *offset = NULL;
    toise_matrix answers;
    TOISE_TRY(fit_sample(context, learner, &at));
    const toise_status status = toise_model_components(context, at.model, &components, &offset);
    if (status == TOISE_INVALID) {
        return TOISE_OK; /* With these options it is not linear. */
    }
    TOISE_HOLD(context, components, status);
    TOISE_TRY(toise_hold(context, offset));
    TOISE_TRY(sample_ask(context, &at, EMBEDDING, at.queries, &answers));
    for (int64_t i = 0; i < answers.rows; i++) {
        toise_matrix row;
        TOISE_TRY(toise_scratch_copy(context, offset->matrix, &row));
        toise_multiply_add(context, TOISE_AB, 1, toise_rows(at.queries, i, 1), components->matrix,
                           row);
        TOISE_TRY(check_same(context, "affine's x L + b is not what transform gives", row.data,
                             toise_row(answers, i), row.columns));
    }
    return TOISE_OK;
}

static toise_status predicts_the_vote(toise_context *context, const toise_part *learner)
{
    sample at;
    toise_matrix votes;
    int32_t *labels = NULL;
    TOISE_TRY(fit_sample(context, learner, &at));
    TOISE_TRY(sample_ask(context, &at, VOTES, at.queries, &votes));
    TOISE_SCRATCH(context, labels, votes.rows);
    TOISE_TRY(toise_predict(context, at.model, at.queries, labels));
    for (int64_t i = 0; i < votes.rows; i++) {
        const double *shares = toise_row(votes, i);
        const double total = toise_sum(context, votes.columns, shares);
        CHECK_THAT(context, labels[i] >= 0 && labels[i] < votes.columns,
                   "predict gave the class %d: classes are numbered from 0", (int)labels[i]);
        CHECK_THAT(context, fabs(total - 1) <= 1e-9, "a row's votes add up to %g, not 1", total);
        for (int64_t k = 0; k < votes.columns; k++) {
            CHECK_THAT(context, shares[k] >= 0 && shares[k] <= shares[labels[i]],
                       "predict's class has not the largest vote, or a vote is negative");
        }
    }
    return TOISE_OK;
}

static bool holds_learners(const toise_part *learner)
{
    const toise_option *option = toise_part_plugin(learner)->options;
    for (; option && option->name; option++) {
        if (option->kind && strcmp(option->kind, "learner") == 0) {
            return true;
        }
    }
    return false;
}

static toise_status fit_variant(toise_context *context, const toise_part *learner,
                                const toise_data *description, sample *at)
{
    toise_data *data = NULL;
    TOISE_HOLD(context, data, toise_data_new(context, description, &data));
    at->data = data;
    const toise_status status = sample_fit(context, learner, at);
    if (status == TOISE_INVALID && holds_learners(learner)) {
        return TOISE_OK; /* It leaves it to those inside it to refuse. */
    }
    TOISE_TRY(status);
    return ask_everything(context, at, &(check_record){0});
}

static toise_status takes_pairs(toise_context *context, const toise_part *learner)
{
    int64_t *rows[2] = {NULL, NULL};
    sample at;
    TOISE_TRY(sample_draw(context, &at));
    const int64_t count = at.data->x.rows - CLASSES;
    TOISE_SCRATCH(context, rows[0], 2 * count);
    TOISE_SCRATCH(context, rows[1], 2 * count);
    for (int64_t i = 0; i < count; i++) {
        rows[0][2 * i] = rows[1][2 * i] = i;
        rows[0][2 * i + 1] = i + CLASSES;
        rows[1][2 * i + 1] = i + 1;
    }
    const toise_data pairs = {.size = sizeof pairs,
                              .array = at.data->array,
                              .similar = {count, rows[0]},
                              .dissimilar = {count, rows[1]},
                              .row_shape = at.data->row_shape};
    return fit_variant(context, learner, &pairs, &at);
}

/* The missing value may pass through, as it does in `identity`: only the fit must withstand it. */
static toise_status takes_missing(toise_context *context, const toise_part *learner)
{
    sample at;
    toise_array *array = NULL;
    TOISE_TRY(sample_draw(context, &at));
    TOISE_TRY(check_suit_rows(context, learner, &at.data));
    TOISE_HOLD(context, array, toise_array_copy(context, at.data->x, &array));
    toise_row(array->matrix, 1)[0] = NAN; /* Not in the first row, to which distances are asked. */
    toise_data holed = *at.data;
    holed.array = array;
    return fit_variant(context, learner, &holed, &at);
}

/* The rows say nothing of their labels, so honest predictions are right about a third of the time.
 */
static toise_status leaves_labels_out(toise_context *context, const toise_part *learner)
{
    enum { NOISE_ROWS = 150, MOST_RIGHT = 80 }; /* That is five deviations above chance. */
    const toise_data *labelled = NULL;
    toise_matrix noise;
    toise_matrix left_out;
    toise_array *rows = NULL;
    toise_data *data = NULL;
    toise_model *model = NULL;
    int32_t predicted[NOISE_ROWS];
    TOISE_TRY(check_data(context, NOISE_ROWS, COLUMNS, CLASSES, &labelled));
    TOISE_TRY(check_random(context, NOISE_ROWS, COLUMNS, &noise));
    TOISE_HOLD(context, rows, toise_array_copy(context, noise, &rows));
    TOISE_HOLD(context, data, toise_data_embed(context, labelled, rows, &data));
    TOISE_TRY(toise_scratch_matrix(context, NOISE_ROWS, CLASSES, &left_out));
    TOISE_HOLD(context, model, toise_fit_leaving_out(context, learner, data, 1, left_out, &model));
    toise_most_probable(left_out, predicted);
    int right = 0;
    for (int64_t i = 0; i < NOISE_ROWS; i++) {
        right += predicted[i] == data->labels[i];
    }
    CHECK_THAT(context, right <= MOST_RIGHT,
               "it predicts %d of %d random labels rightly, so a row's own label leaks into its "
               "left-out prediction",
               right, NOISE_ROWS);
    return TOISE_OK;
}

static toise_status merges_as_it_updates(toise_context *context, const toise_part *learner)
{
    sample at;
    const toise_data *second = NULL;
    toise_online *fits[2] = {NULL, NULL};
    toise_online *fork = NULL;
    toise_model *merged = NULL;
    TOISE_TRY(sample_draw(context, &at));
    TOISE_TRY(check_rows(context, ROWS, COLUMNS, CLASSES + 1, &second));
    TOISE_TRY(check_suit_rows(context, learner, &at.data));
    TOISE_TRY(check_suit_rows(context, learner, &second));
    for (int i = 0; i < 2; i++) {
        const toise_status status = toise_online_new(context, learner, 1, &fits[i]);
        if (status == TOISE_INVALID) {
            return TOISE_OK; /* With these options it does not learn online. */
        }
        TOISE_HOLD(context, fits[i], status);
        TOISE_TRY(toise_online_update(context, fits[i], at.data));
    }
    TOISE_TRY(toise_online_update(context, fits[0], second));
    TOISE_HOLD(context, at.model, toise_online_model(context, fits[0], &at.model));
    TOISE_HOLD(context, fork, toise_online_fork(context, fits[1], &fork));
    TOISE_TRY(toise_online_update(context, fork, second));
    TOISE_TRY(toise_online_merge(context, fits[1], fork));
    TOISE_HOLD(context, merged, toise_online_model(context, fits[1], &merged));
    return sample_compare(context, "merging a batch gives another model than updating with it", &at,
                          merged);
}

#define SLOT(name) .slot = offsetof(toise_learner, name)

static const check_law laws[] = {
    {"its model treats each row alone", .run = treats_rows_alone},
    {"its model is the same once saved and loaded", .run = survives_saving},
    {"neighbors agrees with distance", .run = neighbors_are_at_their_distance},
    {"repeating the rows does not lower its quality", .run = check_repeated_rows},
    {"shuffling the rows does not change its quality", .run = check_shuffled_rows},
    {"open refuses arrays of the wrong shape", refuses_damage, SLOT(open)},
    {"affine agrees with transform", affine_is_the_transform, SLOT(affine)},
    {"predict gives the class with the largest vote", predicts_the_vote, SLOT(predict),
     .is_of_classes = true},
    {"it learns from pairs, as it declares", takes_pairs, .flag = TOISE_TAKES_PAIRS},
    {"it takes missing values, as it declares", takes_missing, .flag = TOISE_TAKES_MISSING},
    {"a weight of 2 counts as two copies", check_weights_as_copies, .flag = TOISE_TAKES_WEIGHTS},
    {"its left-out predictions are honest", leaves_labels_out, .flag = TOISE_LEAVES_OUT,
     .is_of_classes = true},
    {"merging equals updating", merges_as_it_updates, SLOT(merge)},
    {0},
};

const check_suite check_learner = {"learner", exercise, laws};
