/* A model's stages are the queries' map. A stage that queries pass unchanged says that documents
 * take another model in place of the stages just before it. Its state is { query_stages =,
 * documents = }: the count of those stages, and that model's tree, unless documents skip them. */
#include "model/sides.h"

#include "data/retrieval.h"
#include "model/linear.h"
#include "rows/stack.h"

#include <inttypes.h>

typedef struct {
    int64_t query_stages;
    toise_model *documents;
} sides;

static toise_status open_sides(void *memory, toise_context *context, toise_opening *opening)
{
    sides *self = memory;
    TOISE_TRY(toise_expect_integer(context, opening->state, "query_stages", 0, INT32_MAX,
                                   &self->query_stages));
    if (toise_map_get(opening->state, "documents").type == TOISE_NIL) {
        return TOISE_OK;
    }
    toise_value tree;
    TOISE_TRY(toise_expect(context, opening->state, "documents", TOISE_MAP, &tree));
    TOISE_TRY(toise_model_from_tree(context, tree.map, &self->documents));
    opening->cache = self->documents;
    opening->holds_rows = toise_model_holds_rows(self->documents);
    opening->serial |= toise_model_is_serial(self->documents);
    return TOISE_OK;
}

const toise_learner sides_slots = {.stage_size = sizeof(sides), .open = open_sides};

toise_status toise_add_sides(toise_context *context, toise_fitting *fitting,
                             const toise_model *queries, const toise_model *documents)
{
    const int64_t inputs = fitting_width(fitting);
    const int64_t asked = queries ? toise_model_outputs(queries) : inputs;
    const int64_t offered = documents ? toise_model_outputs(documents) : inputs;
    if (asked != offered) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "queries are mapped to %" PRId64 " columns, but documents to %" PRId64,
                          asked, offered);
    }
    toise_map *state = NULL;
    TOISE_HOLD(context, state, toise_map_new(context, &state));
    TOISE_TRY(toise_map_set(context, state, "query_stages",
                            toise_number(queries ? (double)queries->stage_count : 0)));
    if (queries) {
        TOISE_TRY(toise_add_model(context, fitting, queries));
    }
    if (documents) {
        toise_map *tree = NULL;
        TOISE_HOLD(context, tree, toise_model_to_tree(context, documents, &tree));
        TOISE_TRY(toise_map_set(context, state, "documents", toise_map_value(tree)));
    }
    return fitting_add_stage(context, fitting, &sides_slots, state);
}

bool has_document_map(const toise_model *model)
{
    bool found = false;
    for (int64_t i = 0; i < model->stage_count; i++) {
        found |= model->stages[i]->slots == &sides_slots;
    }
    return found;
}

static const toise_map *document_columns(const toise_model *model)
{
    const toise_value columns = toise_map_get(model->origin.schema, DOCUMENT_COLUMNS);
    return columns.type == TOISE_MAP ? columns.map : NULL;
}

bool toise_model_has_sides(const toise_model *model)
{
    return has_document_map(model) || document_columns(model);
}

/* The schema may come from a file. */
static toise_status document_origin(toise_context *context, const toise_model *model,
                                    model_origin *origin)
{
    *origin = model->origin;
    const toise_map *columns = document_columns(model);
    if (!columns) {
        return TOISE_OK;
    }
    const toise_value features = toise_map_get(columns, "features");
    const toise_value schema = toise_map_get(columns, "schema");
    origin->features = features.type == TOISE_LIST ? features.list : NULL;
    origin->schema = schema.type == TOISE_MAP ? schema.map : NULL;
    if (origin->features && (toise_list_count(origin->features) != origin->inputs ||
                             !toise_list_is_strings(origin->features))) {
        return TOISE_FAIL(context, TOISE_INVALID, "the documents' columns need a name each");
    }
    return TOISE_OK;
}

/* Lists, in `path`, the stages that a document goes through. */
static toise_status trace_documents(toise_context *context, const toise_model *model,
                                    toise_model *path)
{
    int64_t *earlier = NULL; /* For each stage, how many of the documents' come before it. */
    int64_t most = model->stage_count;
    for (int64_t i = 0; i < model->stage_count; i++) {
        const sides *fork = (const void *)model->stages[i]->self;
        if (model->stages[i]->slots == &sides_slots && fork->documents) {
            most += fork->documents->stage_count;
        }
    }
    TOISE_SCRATCH(context, earlier, model->stage_count);
    TOISE_SCRATCH(context, path->stages, most);
    for (int64_t i = 0; i < model->stage_count; i++) {
        const stage *next = model->stages[i];
        earlier[i] = path->stage_count;
        if (next->slots != &sides_slots) {
            if (next->slots->transform) {
                path->stages[path->stage_count++] = next;
            }
            continue;
        }
        const sides *fork = (const void *)next->self;
        if (fork->query_stages > i) {
            return TOISE_FAIL(context, TOISE_INVALID, "the model lacks stages of its queries' map");
        }
        path->stage_count = earlier[i - fork->query_stages];
        for (int64_t j = 0; fork->documents && j < fork->documents->stage_count; j++) {
            path->stages[path->stage_count++] = fork->documents->stages[j];
        }
    }
    return TOISE_OK;
}

toise_status map_of_documents(toise_context *context, const toise_model *model,
                              const model_origin *origin, toise_model **documents)
{
    toise_model path = {0};
    TOISE_TRY(trace_documents(context, model, &path));
    TOISE_TRY(model_start(context, origin, documents));
    (*documents)->report = toise_retain(model->report);
    TOISE_TRY(model_append(context, *documents, &path));
    if (path.stage_count == 0) { /* A model needs a stage, if only one that changes nothing. */
        toise_map *none = NULL;
        TOISE_HOLD(context, none, toise_map_new(context, &none));
        TOISE_TRY(model_open_stage(context, *documents, last_stage(model)->plugin,
                                   linear_slots_for(none), last_stage(model)->options, none));
    }
    if (toise_model_outputs(*documents) != toise_model_outputs(model)) {
        return TOISE_FAIL(context, TOISE_INVALID, "the model's two maps differ in width");
    }
    return TOISE_OK;
}

static toise_status make_documents(toise_context *context, const toise_model *model,
                                   toise_model **documents)
{
    if (!toise_model_has_sides(model)) {
        *documents = toise_retain(model);
        return TOISE_OK;
    }
    model_origin origin;
    toise_model *made = NULL;
    TOISE_TRY(document_origin(context, model, &origin));
    TOISE_TRY(map_of_documents(context, model, &origin, &made));
    *documents = toise_retain(made);
    return TOISE_OK;
}

toise_status toise_model_documents(toise_context *context, const toise_model *model,
                                   toise_model **documents)
{
    const toise_mark mark = toise_scratch_mark(context);
    return toise_rewind(context, mark, make_documents(context, model, documents));
}

toise_status transform_sides(toise_context *context, const toise_model *model,
                             const toise_data *data, toise_data **embedded)
{
    toise_model *theirs = NULL;
    toise_data *documents = NULL;
    toise_data *queries = NULL;
    toise_array *both = NULL;
    TOISE_TRY(map_of_documents(context, model, &model->origin, &theirs));
    TOISE_TRY(pick_documents(context, data, &documents));
    TOISE_TRY(pick_queries(context, data, &queries));
    TOISE_HOLD(context, documents, toise_transform_data(context, theirs, documents, &documents));
    TOISE_HOLD(context, queries, toise_transform_data(context, model, queries, &queries));
    TOISE_TRY(stack_arrays(context, documents->array, queries->array, &both));
    return toise_data_embed(context, data, both, embedded);
}
