#include "judgements.h"

/* Item i of the list on top of the stack. Returns its grade. */
static double read_judgement(lua_State *L, int64_t i, const int64_t counts[2], int64_t *rows)
{
    static const char *const sides[] = {"query", "document"};
    const int top = lua_gettop(L);
    if (lua_rawgeti(L, top, i + 1) != LUA_TTABLE || lua_rawlen(L, -1) < 2 ||
        lua_rawlen(L, -1) > 3) {
        fail(L, "%s: item %lld of qrels must be a query, a document and optionally a grade",
             function_name(L), (long long)i + 1);
    }
    for (int j = 0; j < 2; j++) {
        const char *what =
            lua_pushfstring(L, "the %s in item %I of qrels", sides[j], (lua_Integer)i + 1);
        lua_rawgeti(L, top + 1, j + 1);
        rows[j] = check_integer(L, -1, what, 1, counts[j]) - 1;
    }
    const bool has_grade = lua_rawgeti(L, top + 1, 3) != LUA_TNIL;
    const double grade = has_grade ? check_number(L, -1, "each grade in qrels") : 1;
    lua_settop(L, top);
    return grade;
}

toise_judgements qrels_option(lua_State *L, toise_context *context, const toise_data *queries,
                              const toise_data *documents, const toise_model *model)
{
    push_required(L, 3, "qrels");
    if (lua_type(L, -1) == LUA_TSTRING) {
        toise_judgements read;
        check(L, toise_load_judgements(context, check_text(L, -1, "qrels"), queries, documents,
                                       model, &read));
        return read;
    }
    if (!lua_istable(L, -1)) {
        refuse(L, -1, "a path, or a list of { query, document, grade }, for the option qrels");
    }
    const int64_t counts[] = {queries->x.rows,
                              documents ? documents->x.rows : toise_model_row_count(model)};
    const int64_t count = (int64_t)lua_rawlen(L, -1);
    int64_t *rows = new_scratch(L, 2 * count, sizeof *rows);
    double *grades = new_scratch(L, count, sizeof *grades);
    for (int64_t i = 0; i < count; i++) {
        grades[i] = read_judgement(L, i, counts, rows + 2 * i);
    }
    return (toise_judgements){count, rows, grades};
}

const toise_data *with_supervision(lua_State *L, toise_context *context, const toise_data *data)
{
    const toise_data *paired = with_tuples(L, context, data);
    if (!push_option(L, 3, "queries") && !push_option(L, 3, "qrels")) {
        return paired;
    }
    if (paired != data) {
        fail(L, "%s takes queries and qrels, or pairs or triplets, but not both", function_name(L));
    }
    push_required(L, 3, "queries");
    const toise_data *queries = check_rows(L, lua_gettop(L));
    const toise_judgements judgements = qrels_option(L, context, queries, data, NULL);
    toise_data *joined = NULL;
    HOLD(L, context, joined, toise_data_retrieval(context, data, queries, judgements, &joined));
    return joined;
}

int new_retrieval(lua_State *L, toise_context *context)
{
    lua_settop(L, 2);
    lua_pushvalue(L, 2); /* Options are read from the third argument. */
    check_options(L, 3, "queries qrels similar dissimilar triplets");
    const toise_data *data = with_supervision(L, context, check_rows(L, 1));
    check(L, toise_find_sides(context, &data));
    push_handle(L, &data_type, data->document_count > 0 ? data : NULL);
    return 1;
}
