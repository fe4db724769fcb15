/* The option `like`: gives a file the columns of a data set or model. Its value is the map
 * { inputs =, features =, classes =, targets =, takes_gaps =, schema = }, which may come from a
 * model file. */
#include "table/table.h"

#include <string.h>
#include <toise/file.h>

static toise_status make_like(toise_context *context, int64_t inputs, const toise_list *features,
                              const toise_list *classes, bool has_targets, bool takes_gaps,
                              const toise_map *schema, toise_map **like)
{
    toise_map *map;
    TOISE_HOLD(context, map, toise_map_new(context, &map));
    TOISE_TRY(toise_map_set(context, map, "inputs", toise_number((double)inputs)));
    TOISE_TRY(toise_map_set(context, map, "features", toise_list_value(features)));
    TOISE_TRY(toise_map_set(context, map, "classes", toise_list_value(classes)));
    TOISE_TRY(toise_map_set(context, map, "schema", toise_map_value(schema)));
    if (has_targets) {
        TOISE_TRY(toise_map_set(context, map, "targets", toise_boolean(true)));
    }
    if (takes_gaps) {
        TOISE_TRY(toise_map_set(context, map, "takes_gaps", toise_boolean(true)));
    }
    *like = toise_retain(map);
    return TOISE_OK;
}

toise_status toise_data_like(toise_context *context, const toise_data *data, toise_map **like)
{
    const toise_mark mark = toise_scratch_mark(context);
    return toise_rewind(context, mark,
                        make_like(context, data->x.columns, data->features, data->classes,
                                  data->targets, false, data->schema, like));
}

toise_status toise_model_like(toise_context *context, const toise_model *model, toise_map **like)
{
    const toise_mark mark = toise_scratch_mark(context);
    return toise_rewind(context, mark,
                        make_like(context, toise_model_inputs(model), toise_model_features(model),
                                  toise_model_classes(model),
                                  toise_model_predicts(model) && !toise_model_classes(model),
                                  toise_model_takes_gaps(model), toise_model_schema(model), like));
}

/* ---- Checking ---- */

/* Nil, or a list of `count` strings; -1 allows any count. */
static bool is_strings(toise_value value, int64_t count)
{
    if (value.type != TOISE_LIST) {
        return value.type == TOISE_NIL;
    }
    return toise_list_is_strings(value.list) &&
           (count < 0 || toise_list_count(value.list) == count);
}

/* Whether at most one column has any of these roles. */
static bool is_single(const char *roles, const char *kinds)
{
    const char *first = strpbrk(roles, kinds);
    return !first || !strpbrk(first + 1, kinds);
}

/* Nil, or a letter for each column. */
static bool is_letters(toise_value value, const char *roles)
{
    return !value.type || (value.type == TOISE_STRING && strlen(value.string) == strlen(roles));
}

/* How many features a column of this role gives, or -1 if the schema lacks its levels or units.
 * `taken` counts the lists of `levels` that earlier columns took. */
static int64_t next_width(char role, const toise_list *levels, int64_t *taken)
{
    if (role != ROLE_CATEGORY && role != ROLE_QUANTITY) {
        return is_feature(role);
    }
    const toise_value own = toise_list_get(levels, (*taken)++);
    if (own.type != TOISE_LIST || !is_strings(own, -1)) {
        return -1;
    }
    const int64_t count = toise_list_count(own.list);
    return role == ROLE_CATEGORY ? count : quantity_width(count);
}

static bool is_schema(toise_value schema, int64_t inputs)
{
    if (schema.type != TOISE_MAP) {
        return false;
    }
    const toise_value roles = toise_map_get(schema.map, "roles");
    const toise_value levels = toise_map_get(schema.map, "levels");
    if (roles.type != TOISE_STRING || levels.type != TOISE_LIST ||
        roles.string[strspn(roles.string, FEATURE_ROLES "ltdgirw")] ||
        !is_single(roles.string, "lt") || !is_single(roles.string, "g") ||
        !is_single(roles.string, "d") || !is_single(roles.string, "w")) {
        return false;
    }
    const toise_value means = toise_map_get(schema.map, "means");
    if (!is_letters(toise_map_get(schema.map, "keeps_na"), roles.string) ||
        !is_letters(toise_map_get(schema.map, "styles"), roles.string) ||
        (means.type &&
         (means.type != TOISE_ARRAY || means.array->matrix.rows != 1 ||
          means.array->matrix.columns != inputs || !toise_is_finite(means.array->matrix)))) {
        return false;
    }
    int64_t taken = 0;
    for (const char *role = roles.string; *role; role++) {
        const int64_t width = next_width(*role, levels.list, &taken);
        if (width < 0) {
            return false;
        }
        inputs -= width;
    }
    return inputs == 0 &&
           is_strings(toise_map_get(schema.map, "names"), (int64_t)strlen(roles.string));
}

/* Gives the features that are hashes or dates the roles of their columns. */
static void copy_types(const toise_map *schema, char *roles)
{
    const toise_list *levels = toise_map_get(schema, "levels").list;
    int64_t taken = 0;
    for (const char *role = toise_map_get(schema, "roles").string; *role; role++) {
        if (*role == ROLE_HASHED || *role == ROLE_DATE || *role == ROLE_TEXT) {
            *roles = *role;
        }
        roles += next_width(*role, levels, &taken);
    }
}

toise_status plain_schema(toise_context *context, const toise_map *like, const toise_map **schema)
{
    const int64_t inputs = (int64_t)toise_map_get(like, "inputs").number;
    char *roles;
    TOISE_SCRATCH(context, roles, inputs + 1);
    memset(roles, ROLE_NUMBER, (size_t)inputs);
    if (toise_map_get(like, "schema").type) {
        copy_types(toise_map_get(like, "schema").map, roles);
    }
    toise_list *levels;
    toise_map *map;
    TOISE_HOLD(context, levels, toise_list_new(context, &levels));
    TOISE_HOLD(context, map, toise_map_new(context, &map));
    TOISE_TRY(toise_map_set(context, map, "roles", toise_string(roles)));
    TOISE_TRY(toise_map_set(context, map, "names", toise_map_get(like, "features")));
    TOISE_TRY(toise_map_set(context, map, "levels", toise_list_value(levels)));
    *schema = map;
    return TOISE_OK;
}

toise_status like_schema(toise_context *context, const toise_map *like, const toise_map **schema)
{
    int64_t inputs;
    const toise_value own = toise_map_get(like, "schema");
    if (toise_expect_integer(context, like, "inputs", 1, TOISE_MAX_COLUMNS, &inputs) != TOISE_OK ||
        !is_strings(toise_map_get(like, "features"), inputs) ||
        !is_strings(toise_map_get(like, "classes"), -1) || (own.type && !is_schema(own, inputs))) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "`like` does not describe the columns of a data set or a model");
    }
    *schema = own.type ? own.map : NULL;
    return own.type ? TOISE_OK : plain_schema(context, like, schema);
}

const char *schema_name(const toise_map *schema, char role)
{
    const toise_value roles = toise_map_get(schema, "roles");
    const toise_value names = toise_map_get(schema, "names");
    const char *at = roles.type == TOISE_STRING ? strchr(roles.string, role) : NULL;
    if (!at || names.type != TOISE_LIST) {
        return NULL;
    }
    const toise_value name = toise_list_get(names.list, at - roles.string);
    return name.type == TOISE_STRING && *name.string ? name.string : NULL;
}

const char *schema_label_name(const toise_map *schema)
{
    const char *name = schema_name(schema, ROLE_LABEL);
    return name ? name : schema_name(schema, ROLE_TARGET);
}

static bool is_zero_or_one(toise_matrix x, int64_t column)
{
    for (int64_t i = 0; i < x.rows; i++) {
        const double value = toise_row(x, i)[column];
        if (value != 0 && value != 1 && !isnan(value)) {
            return false;
        }
    }
    return true;
}

/* Among codes, indicators are the two or more that start their column and hold only 0 and 1. */
static void find_coded_indicators(const toise_data *data, int64_t *first)
{
    const int64_t *columns = data->code_columns;
    for (int64_t start = 0, end = 0; start < data->x.columns; start = end) {
        while (end < data->x.columns && columns[end] == columns[start]) {
            first[end++] = -1;
        }
        int64_t count = 0;
        while (end - start > 1 && start + count < end && is_zero_or_one(data->x, start + count)) {
            count++;
        }
        for (int64_t j = start; count > 1 && j < start + count; j++) {
            first[j] = start;
        }
    }
}

void toise_data_categories(const toise_data *data, int64_t *first)
{
    if (data->code_columns && data->x.data) {
        find_coded_indicators(data, first);
        return;
    }
    for (int64_t j = 0; j < data->x.columns; j++) {
        first[j] = -1;
    }
    if (!is_schema(toise_map_value(data->schema), data->x.columns)) {
        return;
    }
    const toise_list *levels = toise_map_get(data->schema, "levels").list;
    int64_t taken = 0;
    int64_t end = 0;
    for (const char *role = toise_map_get(data->schema, "roles").string; *role; role++) {
        /* A quantity's indicators come after its number. */
        const int64_t start = *role == ROLE_CATEGORY ? end : end + 1;
        end += next_width(*role, levels, &taken);
        for (int64_t j = start; j < end; j++) {
            first[j] = start;
        }
    }
}
