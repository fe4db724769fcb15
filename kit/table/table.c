#include "table/table.h"

#include "files/formats.h"
#include "files/source.h"

#include <string.h>

static void close_reader(toise_reading *reading)
{
    const void *owned[] = {reading->reader, reading->names,  reading->levels,
                           reading->schema, reading->report, reading->warnings};
    for (size_t i = 0; i < sizeof owned / sizeof *owned; i++) {
        toise_release(owned[i]);
    }
    reading->reader = NULL;
    reading->names = reading->levels = reading->warnings = NULL;
    reading->schema = reading->report = NULL;
}

static void destroy(void *object)
{
    table *file = object;
    close_reader(&file->reading);
    for (int64_t i = 0; i < file->input_count; i++) {
        toise_release(file->inputs[i].levels);
        toise_release(file->inputs[i].folded);
        toise_release(file->inputs[i].units);
    }
    const void *owned[] = {
        file->reading.source, file->reading.like, file->request,  file->owner,  file->roles,
        file->keeps_na,       file->decisions,    file->warnings, file->inputs, file->number_at,
        file->text_at,        file->counters,     file->styles,   file->units};
    for (size_t i = 0; i < sizeof owned / sizeof *owned; i++) {
        toise_release(owned[i]);
    }
}

static toise_status add_names(toise_context *context, toise_map *names, toise_value value)
{
    for (int64_t i = 0; value.type == TOISE_LIST && i < toise_list_count(value.list); i++) {
        TOISE_TRY(add_names(context, names, toise_list_get(value.list, i)));
    }
    return value.type == TOISE_STRING
               ? toise_map_set(context, names, value.string, toise_boolean(true))
               : TOISE_OK;
}

static toise_status keep_request(toise_context *context, const char *path, table *file)
{
    static const char *const naming[] = {"label",       "target", "id",    "group",  "ignore",
                                         "categorical", "text",   "dates", "weight", "time"};
    toise_map *names;
    TOISE_HOLD(context, names, toise_map_new(context, &names));
    for (size_t i = 0; i < sizeof naming / sizeof *naming; i++) {
        TOISE_TRY(add_names(context, names, table_option(file, naming[i])));
    }
    TOISE_TRY(add_names(context, names, toise_map_get(file->reading.like, "names")));
    file->reading.known_names = names;

    TOISE_TRY(toise_map_new(context, &file->request));
    TOISE_TRY(toise_map_set(context, file->request, "path", toise_string(path)));
    TOISE_TRY(toise_map_set(context, file->request, "known_names", toise_map_value(names)));
    TOISE_TRY(
        toise_map_set(context, file->request, "options", toise_map_value(file->reading.options)));
    file->path = toise_map_get(file->request, "path").string;
    return TOISE_OK;
}

static toise_status choose_format(toise_context *context, table *file)
{
    toise_source **source = &file->reading.source;
    const toise_part *format;
    TOISE_TRY(format_probed(context, &file->reading, &format));
    if (format_slots(format)->decode) {
        file->compression = format_slots(format)->name;
        TOISE_TRY(source_decode(context, format_slots(format)->decode, toise_part_self(format),
                                format, source));
        TOISE_TRY(format_probed(context, &file->reading, &format));
    }
    const toise_value encoding = table_option(file, "encoding");
    if (encoding.type && !(format_slots(format)->flags & TOISE_BINARY)) {
        TOISE_TRY(source_recode(context, encoding.string, source));
        TOISE_TRY(format_probed(context, &file->reading, &format));
    }
    if (table_option(file, "format").type) {
        TOISE_TRY(format_named(context, table_option(file, "format").string, &format));
    }
    if (!format_slots(format)->open) {
        return TOISE_FAIL(context, TOISE_INVALID, "it is compressed twice: unpack it first");
    }
    file->slots = format_slots(format);
    file->self = toise_part_self(format);
    file->owner = toise_retain(format);
    return TOISE_OK;
}

static toise_status check_reading(toise_context *context, const toise_reading *reading)
{
    if (reading->columns < 1 || reading->columns > TOISE_MAX_COLUMNS) {
        return TOISE_FAIL(context, TOISE_INVALID, "it has %lld columns; toise reads from 1 to %d",
                          (long long)reading->columns, TOISE_MAX_COLUMNS);
    }
    bool sound = reading->label < reading->columns && reading->group < reading->columns &&
                 reading->id < reading->columns;
    for (int64_t j = 0; reading->names && j < reading->columns; j++) {
        sound = sound && toise_list_get(reading->names, j).type == TOISE_STRING;
    }
    return sound ? TOISE_OK
                 : TOISE_FAIL(context, TOISE_BAD_PLUGIN, "its format misdescribes the columns");
}

static toise_status open_reader(toise_context *context, table *file)
{
    toise_reading *reading = &file->reading;
    reading->rows = reading->label = reading->group = reading->id = -1;
    reading->label_is_guess = reading->row_names = reading->label_is_target =
        reading->only_numbers = false;
    reading->columns = 0;
    file->position = 0;
    TOISE_TRY(toise_map_new(context, &reading->schema));
    TOISE_TRY(toise_map_new(context, &reading->report));
    TOISE_TRY(toise_list_new(context, &reading->warnings));
    const toise_mark mark = toise_scratch_mark(context);
    const toise_status status = file->slots->open(file->self, context, reading);
    toise_retain(reading->names);
    toise_retain(reading->levels);
    TOISE_TRY(toise_rewind(context, mark, status));
    return check_reading(context, reading);
}

toise_status table_open(toise_context *context, const table_origin *origin,
                        const toise_reading *wanted, table **opened)
{
    table *file = toise_object_new(context, 1, sizeof *file, destroy);
    if (!file) {
        return TOISE_NO_MEMORY;
    }
    TOISE_TRY(toise_hold(context, file));
    file->reading = *wanted;
    file->reading.size = sizeof file->reading;
    toise_retain(wanted->like);
    file->slots = origin->slots;
    file->self = origin->self;
    file->owner = toise_retain(origin->owner);
    TOISE_TRY(keep_request(context, origin->path, file));
    TOISE_TRY(toise_list_new(context, &file->decisions));
    TOISE_TRY(toise_list_new(context, &file->counters));
    TOISE_TRY(toise_list_new(context, &file->units));
    TOISE_TRY(toise_list_new(context, &file->warnings));
    file->may_sample = wanted->whole && !origin->is_second_try;
    if (!file->slots) {
        TOISE_TRY(source_open(context, origin->path, &file->reading.source));
        file->may_sample &= source_is_file(file->reading.source);
        TOISE_TRY(choose_format(context, file));
    }
    TOISE_TRY(open_reader(context, file));

    const int64_t columns = file->reading.columns;
    file->roles = toise_object_new(context, columns + 1, 1, NULL);
    file->styles = toise_object_new(context, columns + 1, 1, NULL);
    file->keeps_na = toise_object_new(context, columns, sizeof *file->keeps_na, NULL);
    file->inputs = toise_object_new(context, columns, sizeof *file->inputs, NULL);
    file->number_at = toise_object_new(context, columns, sizeof *file->number_at, NULL);
    file->text_at = toise_object_new(context, columns, sizeof *file->text_at, NULL);
    if (!file->roles || !file->styles || !file->keeps_na || !file->inputs || !file->number_at ||
        !file->text_at) {
        return TOISE_NO_MEMORY;
    }
    memset(file->styles, NO_STYLE, (size_t)columns);
    file->label = file->group = file->id = file->weight = file->time = -1;
    *opened = toise_retain(file);
    return TOISE_OK;
}

toise_status table_restart(toise_context *context, table *file, toise_value header)
{
    if (header.type) {
        toise_map *options;
        TOISE_HOLD(context, options, toise_map_copy(context, file->reading.options, &options));
        TOISE_TRY(toise_map_set(context, options, "header", header));
        TOISE_TRY(toise_map_set(context, file->request, "options", toise_map_value(options)));
        file->reading.options = options;
    }
    const int64_t columns = file->reading.columns;
    close_reader(&file->reading);
    TOISE_TRY(toise_source_rewind(context, file->reading.source));
    TOISE_TRY(open_reader(context, file));
    return file->reading.columns == columns
               ? TOISE_OK
               : TOISE_FAIL(context, TOISE_FILE, "the file changed while it was read");
}

void table_place_columns(table *file, bool numbers)
{
    file->text_count = file->feature_count = 0;
    for (int64_t j = 0; j < file->reading.columns; j++) {
        const char role = file->roles[j];
        const bool is_number = role == ROLE_NUMBER && (numbers || j != file->time);
        const bool is_text =
            !is_number && (is_feature(role) || j == file->label || j == file->group ||
                           j == file->id || j == file->weight || j == file->time);
        file->text_at[j] = is_text ? file->text_count++ : -1;
        file->number_at[j] = -1;
    }
    for (int64_t i = 0; i < file->input_count; i++) {
        table_input *input = &file->inputs[i];
        input->feature = file->feature_count;
        file->feature_count += input_width(input);
        if (numbers && file->roles[input->column] == ROLE_NUMBER) {
            file->number_at[input->column] = input->feature;
        }
    }
}

int64_t table_block_rows(const table *file)
{
    /* The first blocks double, so that a small file takes little memory. */
    enum { FIRST_ROWS = 256, BLOCK_CELLS = 1 << 18 };
    const int64_t most = 1 + BLOCK_CELLS / (file->reading.columns + file->feature_count / 4);
    return FIRST_ROWS + file->position < most ? FIRST_ROWS + file->position : most;
}

static toise_status check_lengths(toise_context *context, const toise_block *block)
{
    enum { LONGEST_CELL_MB = 16 }; /* Several long books; more is a lost quote or a blob. */
    for (int64_t at = 0; at < block->count * block->text_count; at++) {
        if (block->texts[at].length <= LONGEST_CELL_MB << 20) {
            continue;
        }
        int64_t column = 0;
        while (block->text_at[column] != at % block->text_count) {
            column++;
        }
        return TOISE_FAIL(
            context, TOISE_INVALID, "%s: the cell is longer than %d MB: shorten it%s",
            name_cell(block->reading, block->lines[at / block->text_count], column).text,
            LONGEST_CELL_MB,
            unless_query(block->reading, ", or leave the column out with `ignore`"));
    }
    return TOISE_OK;
}

toise_status table_read(toise_context *context, table *file, toise_matrix numbers,
                        toise_block *block)
{
    *block = (toise_block){.size = sizeof *block,
                           .reading = &file->reading,
                           .number_at = file->number_at,
                           .text_at = file->text_at,
                           .text_count = file->text_count,
                           .decimal = '.',
                           .numbers = numbers};
    TOISE_SCRATCH(context, block->texts, numbers.rows * file->text_count);
    TOISE_SCRATCH(context, block->lines, numbers.rows);
    TOISE_SCRATCH(context, block->empty_rows, numbers.rows);
    for (int64_t i = 0; i < numbers.rows; i++) {
        block->lines[i] = -(file->position + i + 1);
    }
    TOISE_TRY(toise_poll(context));
    TOISE_TRY(file->slots->read(file->self, context, block));
    file->position += block->count;
    return check_lengths(context, block);
}

static toise_status survey_block(toise_context *context, table *file, table_visitor visit,
                                 void *state, bool *enough)
{
    double unused;
    toise_block block;
    TOISE_TRY(table_read(context, file, toise_view(&unused, table_block_rows(file), 0), &block));
    if (block.count == 0) {
        file->reading.rows = file->position;
        *enough = true;
        return TOISE_OK;
    }
    return visit(state, context, file, &block, enough);
}

toise_status table_survey(toise_context *context, table *file, table_visitor visit, void *state)
{
    for (bool enough = false; !enough;) {
        const toise_mark mark = toise_scratch_mark(context);
        TOISE_TRY(toise_rewind(context, mark, survey_block(context, file, visit, state, &enough)));
    }
    const int64_t rows = file->reading.rows;
    TOISE_TRY(table_restart(context, file, toise_nil()));
    file->reading.rows = rows;
    return TOISE_OK;
}
