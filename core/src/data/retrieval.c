/* Joining documents, queries and judgements into one data set. */
#include "data/retrieval.h"

#include "model/model.h"
#include "rows/stack.h"

#include <inttypes.h>
#include <string.h>
#include <toise/texts.h>

/* Gives `joined` its pairs and grades, and lists the queries that have any. */
static toise_status keep_relevant(toise_context *context, const toise_data *documents,
                                  const toise_data *queries, toise_judgements given,
                                  toise_data *joined, int64_t *judged, int64_t *judged_count)
{
    toise_judgements relevant;
    int64_t *rows = NULL;
    TOISE_TRY(
        toise_relevant_judgements(context, given, queries->x.rows, documents->x.rows, &relevant));
    if (relevant.count == 0) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "no document is relevant to any query: that takes a grade above 0");
    }
    TOISE_SCRATCH(context, rows, 2 * relevant.count);
    for (int64_t i = 0; i < relevant.count; i++) {
        const int64_t query = relevant.rows[2 * i];
        if (i == 0 || query != judged[*judged_count - 1]) {
            judged[(*judged_count)++] = query;
        }
        rows[2 * i] = documents->x.rows + *judged_count - 1;
        rows[2 * i + 1] = relevant.rows[2 * i + 1];
    }
    joined->similar = (toise_pairs){relevant.count, rows};
    joined->grades = relevant.grades;
    return TOISE_OK;
}

static bool has_name(const toise_list *names, const char *name)
{
    bool found = false;
    for (int64_t j = 0; !found && j < toise_list_count(names); j++) {
        found = toise_is_word(toise_list_get(names, j), name);
    }
    return found;
}

/* Puts the documents' columns in the queries' order, if they have the same names in another. */
static toise_status align_documents(toise_context *context, const toise_data *queries,
                                    toise_data *documents)
{
    const model_origin origin = {.inputs = queries->x.columns, .features = queries->features};
    bool shuffled = origin_reorders(&origin, documents);
    for (int64_t j = 0; shuffled && j < origin.inputs; j++) {
        shuffled = has_name(documents->features, toise_list_get(origin.features, j).string);
    }
    if (!shuffled) {
        return TOISE_OK;
    }
    toise_array *aligned = NULL;
    TOISE_HOLD(context, aligned, origin_align(context, &origin, documents, &aligned));
    documents->array = aligned;
    documents->features = queries->features;
    documents->schema = queries->schema;
    documents->column_types = queries->column_types;
    return TOISE_OK;
}

/* Of the categories that have become columns of indicators. */
static uint64_t hash_levels(const toise_data *data)
{
    const toise_value levels = toise_map_get(data->schema, "levels");
    return levels.type == TOISE_LIST && toise_list_count(levels.list) > 0
               ? toise_value_hash(levels, 0)
               : 0;
}

static toise_status check_types(toise_context *context, const toise_data *documents,
                                const toise_data *queries)
{
    static const char *const holds[] = {[TOISE_COLUMN_NUMBER] = "numbers",
                                        [TOISE_COLUMN_CATEGORY] = "categories",
                                        [TOISE_COLUMN_DATE] = "dates",
                                        [TOISE_COLUMN_TEXT] = "text"};
    for (int64_t j = 0; j < queries->x.columns; j++) {
        const toise_column_type asked =
            queries->column_types ? queries->column_types[j] : TOISE_COLUMN_NUMBER;
        const toise_column_type offered =
            documents->column_types ? documents->column_types[j] : TOISE_COLUMN_NUMBER;
        if (asked != offered) {
            return TOISE_FAIL(context, TOISE_INVALID,
                              "column %" PRId64 " holds %s in the queries, but %s in the documents",
                              j + 1, holds[asked], holds[offered]);
        }
    }
    if (hash_levels(documents) != hash_levels(queries)) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "the queries and the documents have different categories: give both "
                          "the same, or read those columns as `text`");
    }
    return TOISE_OK;
}

/* A copy of the data's schema, or else one that has only numbers. It is held in scratch. */
static toise_status copy_schema(toise_context *context, const toise_data *data, toise_map **schema)
{
    TOISE_HOLD(context, *schema, toise_map_copy(context, data->schema, schema));
    if (data->schema) {
        return TOISE_OK;
    }
    char *roles = NULL;
    toise_list *levels = NULL;
    TOISE_SCRATCH(context, roles, data->x.columns + 1);
    memset(roles, 'n', (size_t)data->x.columns);
    TOISE_HOLD(context, levels, toise_list_new(context, &levels));
    TOISE_TRY(toise_map_set(context, *schema, "roles", toise_string(roles)));
    TOISE_TRY(toise_map_set(context, *schema, "names", toise_list_value(data->features)));
    return toise_map_set(context, *schema, "levels", toise_list_value(levels));
}

/* The queries' schema, which also says how documents are read. */
static toise_status join_schemas(toise_context *context, const toise_data *documents,
                                 const toise_data *queries, toise_map **schema)
{
    toise_map *theirs = NULL;
    toise_map *columns = NULL;
    TOISE_TRY(copy_schema(context, queries, schema));
    TOISE_TRY(copy_schema(context, documents, &theirs));
    if (documents->ids) { /* Documents that are added later keep their ids too. */
        TOISE_TRY(toise_map_set(context, theirs, "id_is_named", toise_boolean(true)));
    }
    TOISE_HOLD(context, columns, toise_map_new(context, &columns));
    TOISE_TRY(toise_map_set(context, columns, "features", toise_list_value(documents->features)));
    TOISE_TRY(toise_map_set(context, columns, "schema", toise_map_value(theirs)));
    return toise_map_set(context, *schema, DOCUMENT_COLUMNS, toise_map_value(columns));
}

/* The columns are described as the queries' are. */
static toise_status join_columns(toise_context *context, const toise_data *documents,
                                 const toise_data *queries, toise_data *joined)
{
    joined->features = queries->features;
    joined->column_types = queries->column_types;
    if (documents->features || queries->features || documents->ids || queries->ids ||
        queries->column_types) {
        toise_map *schema = NULL;
        TOISE_TRY(join_schemas(context, documents, queries, &schema));
        joined->schema = schema;
    }
    if (documents->texts || queries->texts) {
        toise_texts *texts = NULL;
        TOISE_HOLD(context, texts, toise_texts_new(context, &texts));
        TOISE_TRY(toise_texts_merge(context, texts, documents->texts));
        TOISE_TRY(toise_texts_merge(context, texts, queries->texts));
        joined->texts = texts;
    }
    return TOISE_OK;
}

static int64_t source_of(const toise_data *data, int64_t row)
{
    return data->source_rows ? data->source_rows[row] : row;
}

/* Documents keep their ids, or else their numbers. A query beside ids is named by its own id or
 * number, and one beside numbers is numbered on from the documents. */
static toise_status join_names(toise_context *context, const toise_data *documents,
                               const toise_data *queries, const int64_t *judged, toise_data *joined)
{
    const int64_t count = documents->x.rows;
    const int64_t rows = joined->array->matrix.rows;
    if (documents->ids) {
        toise_list *ids = NULL;
        TOISE_HOLD(context, ids, toise_list_new(context, &ids));
        for (int64_t i = 0; i < rows; i++) {
            const char *id =
                i < count ? toise_data_id(documents, i) : toise_data_id(queries, judged[i - count]);
            if (!id) {
                TOISE_TRY(toise_sprintf(context, &id, "%" PRId64,
                                        source_of(queries, judged[i - count]) + 1));
            }
            TOISE_TRY(toise_list_add(context, ids, toise_string(id)));
        }
        joined->ids = ids;
    } else if (documents->source_rows) {
        int64_t *sources = NULL;
        int64_t next = 0;
        TOISE_SCRATCH(context, sources, rows);
        for (int64_t i = 0; i < rows; i++) {
            sources[i] = i < count ? documents->source_rows[i] : next;
            next = sources[i] < next ? next : sources[i] + 1;
        }
        joined->source_rows = sources;
    }
    return TOISE_OK;
}

static toise_status report_unjudged(toise_context *context, int64_t unjudged, int64_t queries,
                                    toise_data *joined)
{
    toise_map *report = NULL;
    TOISE_HOLD(context, report, toise_map_new(context, &report));
    TOISE_TRY(toise_map_set(context, report, "unjudged_queries", toise_number((double)unjudged)));
    joined->report = report;
    if (unjudged == 0) {
        return TOISE_OK;
    }
    return toise_warn(context,
                      "%" PRId64 " of the %" PRId64 " queries %s no relevant document, and %s left "
                      "out",
                      unjudged, queries, unjudged == 1 ? "has" : "have",
                      unjudged == 1 ? "is" : "are");
}

static toise_status join(toise_context *context, toise_data documents, const toise_data *queries,
                         toise_judgements judgements, toise_data **data)
{
    if (documents.x.columns != queries->x.columns) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "the queries have %" PRId64 " columns and the documents %" PRId64
                          ", but both need the same width%s",
                          queries->x.columns, documents.x.columns,
                          documents.column_types ? ": leave the others out with `ignore`" : "");
    }
    if (documents.weights || queries->weights) {
        return TOISE_FAIL(context, TOISE_INVALID, "queries and documents cannot have weights");
    }
    TOISE_TRY(align_documents(context, queries, &documents));
    TOISE_TRY(check_types(context, &documents, queries));
    toise_data joined = {.size = sizeof joined,
                         .document_count = documents.x.rows,
                         .withheld = documents.withheld | queries->withheld,
                         .is_embedded = documents.is_embedded && queries->is_embedded};
    int64_t *judged = NULL;
    int64_t count = 0;
    TOISE_SCRATCH(context, judged, queries->x.rows);
    TOISE_TRY(keep_relevant(context, &documents, queries, judgements, &joined, judged, &count));
    toise_array *asked = NULL;
    toise_array *all = NULL;
    TOISE_HOLD(context, asked, toise_array_pick(context, queries->array, count, judged, &asked));
    TOISE_TRY(stack_arrays(context, documents.array, asked, &all));
    joined.array = all;
    TOISE_TRY(join_columns(context, &documents, queries, &joined));
    TOISE_TRY(join_names(context, &documents, queries, judged, &joined));
    TOISE_TRY(report_unjudged(context, queries->x.rows - count, queries->x.rows, &joined));
    return toise_data_new(context, &joined, data);
}

toise_status toise_data_retrieval(toise_context *context, const toise_data *documents,
                                  const toise_data *queries, toise_judgements judgements,
                                  toise_data **data)
{
    const toise_mark mark = toise_scratch_mark(context);
    return toise_rewind(context, mark, join(context, *documents, queries, judgements, data));
}

static toise_status pick_range(toise_context *context, const toise_data *data, int64_t first,
                               int64_t count, toise_data **subset)
{
    int64_t *rows = NULL;
    TOISE_SCRATCH(context, rows, count);
    for (int64_t i = 0; i < count; i++) {
        rows[i] = first + i;
    }
    TOISE_HOLD(context, *subset, toise_data_rows(context, data, count, rows, subset));
    return TOISE_OK;
}

toise_status pick_documents(toise_context *context, const toise_data *data, toise_data **documents)
{
    return pick_range(context, data, 0, data->document_count, documents);
}

toise_status pick_queries(toise_context *context, const toise_data *data, toise_data **queries)
{
    return pick_range(context, data, data->document_count, data->x.rows - data->document_count,
                      queries);
}
