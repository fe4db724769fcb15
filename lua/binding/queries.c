/* Models: the methods that take rows. */
#include "judgements.h"
#include "models.h"
#include "stacks.h"

#include <toise/answers.h>
#include <toise/measure.h>
#include <toise/ranking.h>
#include <toise/row_source.h>

/* Rows that are mapped or sparse are not copied but embedded, and `model` becomes its last stage.
 */
static const toise_data *skip_to_last_stage(lua_State *L, toise_context *context,
                                            const toise_model **model, const toise_data *data)
{
    toise_model *tail = NULL;
    toise_data *embedded = NULL;
    if (!toise_array_source(data->array, NULL)) {
        return data;
    }
    check(L, toise_embed_queries(context, *model, data, &tail, &embedded));
    *model = tail;
    return embedded;
}

/* Whether the second argument is a table or a dense matrix. */
static bool has_plain_rows(lua_State *L)
{
    return lua_istable(L, 2) || (to_handle(L, 2, &matrix_type) && !to_sourced_array(L, 2));
}

/* The rows in the second argument, with a data set's columns in the model's order. */
static toise_matrix check_query(lua_State *L, toise_context *context, const toise_model **model)
{
    if (has_plain_rows(L)) {
        return check_model_rows(L, 2, *model);
    }
    const toise_data *data = skip_to_last_stage(L, context, model, check_rows(L, 2));
    toise_matrix x = {0};
    check(L, toise_query_rows(context, *model, data, &x));
    return x;
}

/* The same for an answer that reads the rows before the last stage, so that none can be skipped. */
static toise_matrix check_inputs(lua_State *L, toise_context *context, const toise_model *model)
{
    if (has_plain_rows(L)) {
        return check_model_rows(L, 2, model);
    }
    toise_matrix x = {0};
    check(L, toise_query_rows(context, model, check_rows(L, 2), &x));
    return x;
}

static int transform(lua_State *L, toise_context *context)
{
    const toise_model *model = check_model_side(L, context, 3);
    if (to_handle(L, 2, &data_type)) {
        toise_data *embedded = NULL;
        HOLD(L, context, embedded,
             toise_transform_data(context, model, check_handle(L, 2, &data_type), &embedded));
        push_handle(L, &data_type, embedded);
        return 1;
    }
    if (to_sourced_array(L, 2)) {
        toise_array *embedded = NULL;
        HOLD(L, context, embedded,
             toise_transform_array(context, model, to_sourced_array(L, 2), &embedded));
        push_array(L, embedded);
        return 1;
    }
    const toise_matrix x = check_query(L, context, &model);
    const toise_matrix z = push_zeros(L, x.rows, toise_model_outputs(model));
    check(L, toise_transform(context, model, x, z));
    if (lua_istable(L, 2)) {
        const bool flat = lua_rawgeti(L, 2, 1) == LUA_TNUMBER;
        push_rows(L, z);
        if (flat) {
            lua_rawgeti(L, -1, 1);
        }
    }
    return 1;
}

static int predict(lua_State *L, toise_context *context)
{
    const toise_model *model = check_model(L);
    const toise_matrix x = check_query(L, context, &model);
    if (toise_model_predicts(model) && toise_list_count(toise_model_classes(model)) == 0) {
        double *numbers = new_scratch(L, x.rows, sizeof(double));
        check(L, toise_predict_numbers(context, model, x, numbers));
        push_numbers(L, x.rows, numbers);
        return 1;
    }
    int32_t *labels = new_scratch(L, x.rows, sizeof(int32_t));
    check(L, toise_predict(context, model, x, labels));
    push_names(L, x.rows, labels, toise_model_classes(model));
    return 1;
}

static int novelty(lua_State *L, toise_context *context)
{
    const toise_model *model = check_model(L);
    const toise_matrix x = check_inputs(L, context, model);
    double *shares = new_scratch(L, x.rows, sizeof *shares);
    toise_oddity *oddities = new_scratch(L, x.rows, sizeof *oddities);
    check(L, toise_novelty(context, model, x, shares, oddities));
    push_numbers(L, x.rows, shares);
    lua_createtable(L, (int)x.rows, 0);
    for (int64_t i = 0; i < x.rows; i++) {
        lua_createtable(L, 0, 2);
        lua_pushstring(L, oddities[i].column);
        lua_setfield(L, -2, "column");
        lua_pushstring(L, oddities[i].cause);
        lua_setfield(L, -2, "cause");
        lua_rawseti(L, -2, i + 1);
    }
    return 2;
}

static int interval(lua_State *L, toise_context *context)
{
    const toise_model *model = check_model(L);
    check_options(L, 3, "level");
    const double level = number_option(L, 3, "level", 0.9);
    const toise_matrix x = check_inputs(L, context, model);
    check(L, toise_interval(context, model, x, level, push_zeros(L, x.rows, 2)));
    return 1;
}

static int votes(lua_State *L, toise_context *context)
{
    const toise_model *model = check_model(L);
    const toise_matrix x = check_query(L, context, &model);
    const int64_t class_count = toise_list_count(toise_model_classes(model));
    check(L, toise_votes(context, model, x, push_zeros(L, x.rows, class_count)));
    return 1;
}

static int probabilities(lua_State *L, toise_context *context)
{
    const toise_model *model = check_model(L);
    const toise_matrix x = check_query(L, context, &model);
    const int64_t class_count = toise_list_count(toise_model_classes(model));
    check(L, toise_probabilities(context, model, x, push_zeros(L, x.rows, class_count)));
    return 1;
}

static int contributions(lua_State *L, toise_context *context)
{
    const toise_model *model = check_model(L);
    const toise_matrix x = check_inputs(L, context, model);
    toise_list *names = NULL;
    HOLD(L, context, names, toise_model_columns(context, model, &names));
    check(L, toise_contributions(context, model, x,
                                 push_zeros(L, x.rows, toise_list_count(names) + 1)));
    push_list(L, names);
    return 2;
}

/* Pushes two lists, each with a list for each row: its neighbours' ids, and their labels or
 * targets. */
static void push_neighbor_names(lua_State *L, toise_context *context, const toise_model *model,
                                const toise_query *found)
{
    const toise_list *names = toise_model_classes(model);
    lua_createtable(L, (int)found->x.rows, 0);
    lua_createtable(L, (int)found->x.rows, 0);
    for (int64_t i = 0; i < found->x.rows; i++) {
        const toise_mark mark = toise_scratch_mark(context);
        lua_createtable(L, (int)found->k, 0);
        lua_createtable(L, (int)found->k, 0);
        for (int64_t rank = 0; rank < found->k; rank++) {
            const int64_t at = i * found->k + rank;
            const double target = toise_neighbor_target(model, found->rows[at]);
            const char *id = NULL;
            check(L, toise_neighbor_id(context, model, found->rows[at], &id));
            lua_pushstring(L, id);
            lua_rawseti(L, -3, rank + 1);
            push_value(L, isnan(target)
                              ? toise_list_get(names, found->labels ? found->labels[at] : -1)
                              : toise_number(target));
            lua_rawseti(L, -2, rank + 1);
        }
        lua_rawseti(L, -3, i + 1);
        lua_rawseti(L, -3, i + 1);
        toise_rewind(context, mark, TOISE_OK);
    }
}

static int neighbors(lua_State *L, toise_context *context)
{
    const toise_model *model = check_model(L);
    const toise_matrix x = check_query(L, context, &model);
    const int64_t k = check_integer(L, 3, "k", 1, INT32_MAX);
    /* Not zeroed, so that a k which the model will refuse touches no memory. */
    int64_t *rows = toise_scratch_raw(context, x.rows * k, sizeof(int64_t));
    double *distances = rows ? toise_scratch_raw(context, x.rows * k, sizeof(double)) : NULL;
    int32_t *labels = distances ? toise_scratch_raw(context, x.rows * k, sizeof(int32_t)) : NULL;
    check(L, labels ? TOISE_OK : TOISE_NO_MEMORY);
    toise_query query = {
        .size = sizeof query, .x = x, .k = k, .rows = rows, .distances = distances};
    query.labels = toise_model_classes(model) ? labels : NULL;
    check(L, toise_query_neighbors(context, model, &query));
    double *positions = push_zeros(L, x.rows, k).data;
    for (int64_t i = 0; i < x.rows * k; i++) {
        positions[i] = (double)rows[i] + 1;
    }
    push_copy(L, toise_view(distances, x.rows, k));
    push_neighbor_names(L, context, model, &query);
    return 4;
}

static int score_queries(lua_State *L, toise_context *context, const toise_model *model)
{
    check_options(L, 3, "measure qrels");
    const toise_data *queries = check_rows(L, 2);
    const toise_part *measure = NULL;
    if (push_option(L, 3, "measure")) {
        check(L, toise_measure_for(context, to_value(L, -1), queries, &measure));
    }
    toise_judgements judgements = {0};
    if (toise_model_row_count(model) > 0) { /* Otherwise the model is refused, and not these. */
        judgements = qrels_option(L, context, queries, NULL, model);
    }
    double result = 0;
    check(L, toise_score_queries(context, measure, model, queries, judgements, &result, NULL));
    lua_pushnumber(L, result);
    return 1;
}

static int score(lua_State *L, toise_context *context)
{
    const toise_model *model = check_model(L);
    check_options(L, 3, "measure similar dissimilar triplets qrels");
    if (push_option(L, 3, "qrels")) {
        return score_queries(L, context, model);
    }
    const toise_data *data = check_handle(L, 2, &data_type);
    const toise_data *paired = with_tuples(L, context, data);
    const toise_part *measure = NULL;
    check(L,
          toise_measure_for(context, push_option(L, 3, "measure") ? to_value(L, -1) : toise_nil(),
                            data, &measure));
    double result = 0;
    if (paired != data) {
        check(L, toise_score_pairs(context, measure, model, paired, &result));
    } else {
        data = skip_to_last_stage(L, context, &model, data);
        check(L, toise_measure_score(context, measure, model, data, &result));
    }
    lua_pushnumber(L, result);
    return 1;
}

const lua_function query_methods[] = {
    {"transform", transform},
    {"predict", predict},
    {"novelty", novelty},
    {"interval", interval},
    {"votes", votes},
    {"probabilities", probabilities},
    {"contributions", contributions},
    {"neighbors", neighbors},
    {"score", score},
    {0},
};
