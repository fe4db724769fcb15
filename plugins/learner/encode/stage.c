#include "stage.h"

#include "dates.h"
#include "stand_ins.h"

static const char *const kind_names[CODER_KINDS] = {"copy",    "date", "means",
                                                    "scatter", "text", "zero"};

/* A fit makes far fewer. This bounds what a damaged file can ask for. */
enum { MOST_SCATTERED_CODES = 1024 };

toise_status write_coder(toise_context *context, const coder *written, toise_list *coders)
{
    const struct {
        const char *key;
        int64_t value;
    } numbers[] = {{"first", written->inputs.first},
                   {"width", written->inputs.width},
                   {"other_first", written->other.first},
                   {"other_width", written->other.width},
                   {"count", written->count},
                   {"column", written->column}};
    toise_map *map = NULL;
    TOISE_HOLD(context, map, toise_map_new(context, &map));
    TOISE_TRY(toise_map_set(context, map, "kind", toise_string(kind_names[written->kind])));
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++) {
        const toise_value number = toise_number((double)numbers[i].value);
        TOISE_TRY(toise_map_set(context, map, numbers[i].key, number));
    }
    if (written->table.rows > 0) {
        TOISE_TRY(toise_map_set_matrix(context, map, "table", written->table));
    }
    if (written->text_state) {
        TOISE_TRY(toise_map_set(context, map, "text", toise_map_value(written->text_state)));
    }
    return toise_list_add(context, coders, toise_map_value(map));
}

static toise_status read_inputs(toise_context *context, const toise_map *map, int64_t inputs,
                                coder *self)
{
    TOISE_TRY(toise_expect_integer(context, map, "first", 0, inputs - 1, &self->inputs.first));
    TOISE_TRY(toise_expect_integer(context, map, "width", 1, inputs - self->inputs.first,
                                   &self->inputs.width));
    TOISE_TRY(toise_expect_integer(context, map, "other_first", 0, inputs - 1, &self->other.first));
    return toise_expect_integer(context, map, "other_width", 0, inputs - self->other.first,
                                &self->other.width);
}

/* Reads what a coder of this kind needs, and checks its count of codes against that. */
static toise_status read_contents(toise_context *context, const toise_map *map, coder *self)
{
    bool fits = false;
    toise_value text;
    switch (self->kind) {
    case COPY:
        fits = self->count == self->inputs.width;
        break;
    case DATE:
        TOISE_TRY(toise_expect_matrix(context, map, "table", self->count, -1, &self->table));
        fits = is_date_table(self->table);
        break;
    case MEANS:
        return toise_expect_matrix(context, map, "table", -1, self->count + 1, &self->table);
    case TEXT:
        TOISE_TRY(toise_expect(context, map, "text", TOISE_MAP, &text));
        TOISE_TRY(toise_text_open(context, text.map, &self->text));
        TOISE_TRY(toise_expect_matrix(context, map, "table", -1, self->count + 1, &self->table));
        fits = self->count == toise_text_code_count(self->text);
        break;
    case SCATTER:
    case ZERO:
        fits = self->count <= MOST_SCATTERED_CODES;
        break;
    default:
        return TOISE_FAIL(context, TOISE_INVALID, "a coder is of an unknown \"kind\"");
    }
    if (!fits) {
        return TOISE_FAIL(context, TOISE_INVALID, "a coder cannot give its \"count\" of codes");
    }
    return TOISE_OK;
}

static toise_status read_coder(toise_context *context, toise_value item, int64_t inputs,
                               coder *self)
{
    const toise_map *map = item.type == TOISE_MAP ? item.map : NULL;
    while (self->kind < CODER_KINDS &&
           !toise_is_word(toise_map_get(map, "kind"), kind_names[self->kind])) {
        self->kind++;
    }
    TOISE_TRY(read_inputs(context, map, inputs, self));
    TOISE_TRY(toise_expect_integer(context, map, "count", 1, INT32_MAX, &self->count));
    TOISE_TRY(toise_expect_integer(context, map, "column", 0, INT32_MAX, &self->column));
    return read_contents(context, map, self);
}

typedef struct {
    int64_t *numbers; /* Each code's column, and then each one's axis. */
    int64_t count;
    coder coders[];
} stage_cache;

static void destroy_cache(void *object)
{
    const stage_cache *cache = object;
    toise_release(cache->numbers);
    for (int64_t i = 0; i < cache->count; i++) {
        toise_release(cache->coders[i].text);
    }
}

/* No two codes share an axis. */
static toise_status number_codes(toise_context *context, stage_cache *cache, toise_opening *opening)
{
    cache->numbers = toise_object_new(context, 2 * opening->outputs, sizeof(int64_t), NULL);
    if (!cache->numbers) {
        return TOISE_NO_MEMORY;
    }
    int64_t *axes = cache->numbers + opening->outputs;
    for (int64_t i = 0, code = 0, column = 0; i < cache->count; i++) {
        column += i > 0 && cache->coders[i].column != cache->coders[i - 1].column;
        for (int64_t k = 0; k < cache->coders[i].count; k++, code++) {
            cache->numbers[code] = column;
            axes[code] = code;
        }
    }
    opening->code_columns = cache->numbers;
    opening->code_axes = axes;
    return TOISE_OK;
}

toise_status open_stage(void *stage, toise_context *context, toise_opening *opening)
{
    toise_value coders;
    TOISE_TRY(toise_expect(context, opening->state, "coders", TOISE_LIST, &coders));
    const int64_t count = toise_list_count(coders.list);
    stage_cache *cache =
        toise_object_new(context, 1, sizeof *cache + (size_t)count * sizeof(coder), destroy_cache);
    if (!cache) {
        return TOISE_NO_MEMORY;
    }
    opening->cache = cache;
    opening->outputs = 0;
    cache->count = count;
    for (int64_t i = 0; i < count; i++) {
        TOISE_TRY(read_coder(context, toise_list_get(coders.list, i), opening->inputs,
                             &cache->coders[i]));
        opening->outputs += cache->coders[i].count;
    }
    *(encode_stage *)stage = (encode_stage){count, cache->coders};
    return number_codes(context, cache, opening);
}

coder take_coder(const coder *coders, int64_t count, int64_t *position)
{
    coder taken = coders[(*position)++];
    while (taken.kind == COPY && *position < count && coders[*position].kind == COPY &&
           coders[*position].inputs.first == taken.inputs.first + taken.inputs.width) {
        taken.inputs.width += coders[(*position)++].inputs.width;
        taken.count = taken.inputs.width;
    }
    return taken;
}

toise_status run_coder(toise_context *context, const coder *self, toise_matrix x,
                       toise_matrix codes)
{
    const toise_matrix cells = toise_columns(x, self->inputs.first, self->inputs.width);
    switch (self->kind) {
    case COPY:
        toise_copy(cells, codes);
        break;
    case DATE:
        code_dates(self->table, cells, codes);
        break;
    case MEANS:
        code_levels(self->table, self->inputs, self->other, x, codes);
        break;
    case SCATTER:
        scatter_levels(self->inputs, x, codes);
        break;
    case TEXT:
        return code_texts(context, self->text, self->table, toise_columns(cells, 0, 1), codes);
    default:
        toise_fill(codes, 0);
    }
    return TOISE_OK;
}

toise_status transform(const void *stage, toise_context *context, toise_query *query)
{
    const encode_stage *self = stage;
    toise_matrix hashed = query->x; /* In which a stand-in has the hash of its level. */
    for (int64_t i = 0; i < self->count; i++) {
        const coder *next = &self->coders[i];
        if (next->kind == TEXT && has_stand_ins(toise_columns(hashed, next->inputs.first, 1))) {
            if (hashed.data == query->x.data) {
                TOISE_TRY(toise_scratch_copy(context, query->x, &hashed));
            }
            hash_stand_ins(next->table, toise_columns(hashed, next->inputs.first, 1));
        }
    }
    for (int64_t i = 0, first = 0; i < self->count;) {
        const coder next = take_coder(self->coders, self->count, &i);
        TOISE_TRY(run_coder(context, &next, next.kind == TEXT ? query->x : hashed,
                            toise_columns(query->result, first, next.count)));
        first += next.count;
    }
    return TOISE_OK;
}
