/* Matches a file's columns to a schema's: by name if both have names, and otherwise by position. */
#include "cells/cells.h"
#include "table/table.h"

#include <string.h>

typedef struct {
    const toise_map *schema;
    const char *roles;
    const toise_list *names;
    int64_t count;
    int64_t *partner; /* The file's column for each of the schema's, or -1. */
    int64_t absent;   /* A feature whose name the file lacks, or -1. */
    bool found;
} matching;

/* x1, x2, ... and 0, 1, ... are what toise and pandas call columns without names. */
static bool has_real_names(const toise_list *names)
{
    const int64_t count = toise_list_count(names);
    int64_t numbered = 0;
    for (int64_t j = 0; j < count; j++) {
        char ours[TOISE_NUMBER_ROOM];
        snprintf(ours, sizeof ours, "x%lld", (long long)j + 1);
        char theirs[TOISE_NUMBER_ROOM];
        snprintf(theirs, sizeof theirs, "%lld", (long long)j);
        const toise_value name = toise_list_get(names, j);
        numbered += toise_is_word(name, ours) || toise_is_word(name, theirs);
    }
    return count > 0 && (numbered == 0 || numbered < count - 1);
}

/* A loose name has no case, and one character for the blank, the dot and the dash. */
static toise_status name_key(toise_context *context, toise_value name, bool loose, const char **key)
{
    *key = name.string;
    if (loose) {
        TOISE_TRY(toise_sprintf(context, key, "%s", name.string));
        for (char *at = (char *)*key; *at; at++) {
            *at = (char)(strchr(" .-", *at) ? '_' : lower_case(*at));
        }
    }
    return TOISE_OK;
}

/* Columns that share a name pair off in order. */
static toise_status pair_names(toise_context *context, const table *file, matching *match,
                               bool loose, bool *taken)
{
    toise_map *first;
    int64_t *next;
    const char *key;
    TOISE_HOLD(context, first, toise_map_new(context, &first));
    TOISE_SCRATCH(context, next, file->reading.columns);
    for (int64_t j = file->reading.columns - 1; j >= 0; j--) {
        if (!file->roles[j] && !taken[j]) {
            TOISE_TRY(name_key(context, toise_list_get(file->reading.names, j), loose, &key));
            const toise_value later = toise_map_get(first, key);
            next[j] = later.type ? (int64_t)later.number : -1;
            TOISE_TRY(toise_map_set(context, first, key, toise_number((double)j)));
        }
    }
    for (int64_t k = 0; k < match->count; k++) {
        TOISE_TRY(name_key(context, toise_list_get(match->names, k), loose, &key));
        const toise_value column = toise_map_get(first, key);
        if (match->partner[k] < 0 && column.type && column.number >= 0) {
            const int64_t j = match->partner[k] = (int64_t)column.number;
            taken[j] = true;
            TOISE_TRY(toise_map_set(context, first, key, toise_number((double)next[j])));
        }
    }
    return TOISE_OK;
}

static toise_status match_names(toise_context *context, const table *file, matching *match)
{
    bool *taken;
    TOISE_SCRATCH(context, taken, file->reading.columns);
    TOISE_TRY(pair_names(context, file, match, false, taken));
    bool any_left = false;
    for (int64_t j = 0; j < file->reading.columns; j++) {
        any_left |= !file->roles[j] && !taken[j];
    }
    if (any_left) {
        TOISE_TRY(pair_names(context, file, match, true, taken));
    }
    for (int64_t k = match->count - 1; k >= 0; k--) {
        match->absent = is_feature(match->roles[k]) && match->partner[k] < 0 ? k : match->absent;
    }
    match->found = match->absent < 0;
    return TOISE_OK;
}

/* Pairs the file's free columns with the schema's that have these roles, if they are as many. */
static bool match_positions(const table *file, matching *match, const char *roles, int64_t spare)
{
    int64_t j = 0;
    for (int64_t k = 0; k < match->count; k++) {
        match->partner[k] = -1;
        if (strchr(roles, match->roles[k])) {
            j += (int64_t)strlen(file->roles + j);
            if (j >= file->reading.columns) {
                return false;
            }
            match->partner[k] = j++;
        }
    }
    for (; j < file->reading.columns; j++) {
        if (!file->roles[j]) {
            spare--;
        }
    }
    return spare == 0;
}

/* The file may be laid out as the schema's was, or lack its label, or have only the features. */
static bool match_layouts(const table *file, matching *match)
{
    const size_t features = strlen(FEATURE_ROLES);
    char roles[sizeof FEATURE_ROLES "igdwlt"] = FEATURE_ROLES;
    size_t count = features;
    if (!table_option(file, "ignore").type) {
        roles[count++] = ROLE_IGNORED;
    }
    if (file->group < 0) {
        roles[count++] = ROLE_GROUP;
    }
    if (file->id < 0) {
        roles[count++] = ROLE_ID;
    }
    const int64_t spare = !strchr(match->roles, ROLE_LABEL) && !strchr(match->roles, ROLE_TARGET);
    /* With the weights, then without them, and then without any of the others. */
    const size_t counts[] = {count + (file->weight < 0), count, features};
    roles[count] = ROLE_WEIGHT;
    for (int attempt = 0; attempt < 3; attempt++) {
        count = counts[attempt];
        roles[count] = ROLE_LABEL;
        roles[count + 1] = ROLE_TARGET;
        roles[count + 2] = '\0';
        if (file->label_is_open && match_positions(file, match, roles, spare)) {
            return true;
        }
        roles[count] = '\0';
        if (match_positions(file, match, roles, 0)) {
            return true;
        }
    }
    return false;
}

static toise_status try_schema(toise_context *context, const table *file, const toise_map *schema,
                               matching *match)
{
    const toise_value names = toise_map_get(schema, "names");
    *match = (matching){.schema = schema,
                        .roles = toise_map_get(schema, "roles").string,
                        .names = names.type ? names.list : NULL,
                        .absent = -1};
    match->count = (int64_t)strlen(match->roles);
    TOISE_SCRATCH(context, match->partner, match->count);
    memset(match->partner, -1, (size_t)match->count * sizeof *match->partner);
    if (match->names && file->reading.names) {
        TOISE_TRY(match_names(context, file, match));
        bool shares_a_name = false;
        for (int64_t k = 0; k < match->count; k++) {
            shares_a_name |= is_feature(match->roles[k]) && match->partner[k] >= 0;
        }
        if (shares_a_name ||
            (has_real_names(match->names) && has_real_names(file->reading.names))) {
            return TOISE_OK;
        }
        match->absent = -1;
    }
    match->found = match_layouts(file, match);
    return TOISE_OK;
}

static toise_status refuse(toise_context *context, const table *file, const matching *match)
{
    if (match->absent >= 0) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "it lacks the column %s, which is a feature of the training data",
                          quote_text(toise_list_get(match->names, match->absent).string).text);
    }
    long long wanted = 0;
    for (int64_t k = 0; k < match->count; k++) {
        wanted += is_feature(match->roles[k]);
    }
    long long offered = 0;
    for (int64_t j = 0; j < file->reading.columns; j++) {
        offered += !file->roles[j];
    }
    const char *columns;
    if (file->label_is_open) {
        TOISE_TRY(toise_sprintf(context, &columns, "%lld columns (%lld without a label)", offered,
                                offered - 1));
    } else {
        TOISE_TRY(toise_sprintf(context, &columns, "%lld feature columns", offered));
    }
    return TOISE_FAIL(context, TOISE_INVALID,
                      "it has %s, and must have the %lld feature columns of the training data: "
                      "leave out any others with `ignore`",
                      columns, wanted);
}

static toise_status adopt(toise_context *context, table *file, const matching *match)
{
    const toise_list *levels = toise_map_get(match->schema, "levels").list;
    const toise_value keeps_na = toise_map_get(match->schema, "keeps_na");
    const toise_value styles = toise_map_get(match->schema, "styles");
    const toise_value time = toise_map_get(match->schema, "time");
    int64_t category = 0;
    for (int64_t k = 0; k < match->count; k++) {
        const char role = match->roles[k];
        const int64_t j = match->partner[k];
        if (j >= 0) {
            file->styles[j] = given_style(file, role);
        }
        if (j >= 0 && styles.type && file->styles[j] == NO_STYLE) {
            file->styles[j] = styles.string[k];
        }
        if (time.type == TOISE_NUMBER && time.number == (double)k + 1 &&
            !table_option(file, "time").type) {
            file->time = j;
        }
        if (is_feature(role)) {
            file->keeps_na[j] |= keeps_na.type && keeps_na.string[k] == 'y';
            TOISE_TRY(add_input(context, file, j, role,
                                role == ROLE_CATEGORY || role == ROLE_QUANTITY
                                    ? toise_list_get(levels, category++).list
                                    : NULL));
        } else if (j >= 0) {
            const bool wanted =
                ((role == ROLE_LABEL || role == ROLE_TARGET) && file->label_is_open) ||
                (role == ROLE_ID && file->id < 0 && !is_turned_off(file, "id")) ||
                (role == ROLE_GROUP && file->group < 0) ||
                (role == ROLE_WEIGHT && file->weight < 0);
            give_role(file, j, (char)(wanted ? role : ROLE_IGNORED));
        }
    }
    /* A last column that is left over is the label, unless it is named unlike the schema's. */
    const int64_t last = file->reading.label;
    const bool may_be_label = !schema_label_name(match->schema) ||
                              toise_is_word(toise_list_get(file->reading.names, last), "label");
    if (file->label_is_open && file->label < 0 && last >= 0 && !file->roles[last] && may_be_label) {
        give_role(file, last, ROLE_LABEL);
    }
    for (int64_t j = 0; j < file->reading.columns; j++) {
        file->roles[j] = (char)(file->roles[j] ? file->roles[j] : ROLE_IGNORED);
    }
    return TOISE_OK;
}

toise_status match_columns(toise_context *context, table *file)
{
    matching match;
    TOISE_TRY(try_schema(context, file, file->reading.like, &match));
    if (match.found) {
        return adopt(context, file, &match);
    }
    /* The file may hold the indicators already, as one that toise has saved does. */
    if (strchr(match.roles, ROLE_CATEGORY) || strchr(match.roles, ROLE_QUANTITY)) {
        const toise_map *plain;
        matching second;
        TOISE_TRY(plain_schema(context, table_option(file, "like").map, &plain));
        TOISE_TRY(try_schema(context, file, plain, &second));
        if (second.found) {
            return adopt(context, file, &second);
        }
    }
    return refuse(context, file, &match);
}
