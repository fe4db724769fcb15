/* The sparse text of LIBSVM and SVMlight: `label index:value index:value # comment`.
 *
 * The file does not state its width, or whether indices start at 0, so `open` scans it once. The
 * label is the table's last column. */
#include "words.h"

#include <string.h>
#include <toise/rows.h>

typedef struct {
    toise_line_reader *lines;
    int64_t base;
    int64_t width;
    int64_t last_seen; /* The highest index of the training data, or INT64_MAX without any. */
    bool labelled;
    bool has_costs;
    bool kept;            /* The slot `keep` has given the features. */
    int64_t entries;      /* No fewer than the file has. */
    int64_t first_unseen; /* The first line with an index past the training data's, or 0. */
} libsvm_reader;

static toise_status judge(void *format, toise_context *context, toise_line line,
                          toise_line_verdict *verdict)
{
    const char *end = line.text + line.length;
    const char *at = toise_skip_blanks(line.text, end);
    *verdict = at == end || *at == '#' ? TOISE_LINE_SKIP : TOISE_LINE_KEEP;
    return TOISE_OK;
}

static toise_status refuse(toise_context *context, int64_t line, toise_cell word,
                           const char *problem)
{
    return TOISE_FAIL(context, TOISE_INVALID, "line %lld: \"%.*s\" %s", (long long)line,
                      (int)(word.length < 60 ? word.length : 60), word.text, problem);
}

static toise_status refuse_entry(toise_context *context, int64_t line, toise_cell word)
{
    return refuse(context, line, word, "is not index:value: correct it, or check `format`");
}

/* Indices ascend, so a line's first and last entries give its range. */
static toise_status scan_line(toise_context *context, libsvm_reader *reader, toise_line line)
{
    cursor words = start_line(line);
    reader->labelled |= take_label(&words).length > 0;
    reader->has_costs |= words.has_cost;
    for (int64_t i = 0; i < line.length; i++) {
        reader->entries += line.text[i] == ':';
    }
    cursor tail = words;
    const toise_cell first = next_word(&words);
    while (tail.end > tail.at && toise_is_blank(tail.end[-1])) {
        tail.end--;
    }
    for (tail.at = tail.end; tail.at > first.text && !toise_is_blank(tail.at[-1]);) {
        tail.at--;
    }
    const toise_cell ends[] = {first, next_word(&tail)};
    for (int k = 0; k < 2 && first.length > 0; k++) {
        int64_t index;
        toise_cell value;
        if (!split_entry(ends[k], &index, &value)) {
            return refuse_entry(context, line.number, ends[k]);
        }
        if (index > reader->last_seen) {
            reader->first_unseen = reader->first_unseen ? reader->first_unseen : line.number;
            continue;
        }
        if (index >= TOISE_MAX_COLUMNS - 1) {
            return TOISE_FAIL(context, TOISE_INVALID,
                              "line %lld: the index %lld is past the limit of %d columns: "
                              "reduce or renumber the features",
                              (long long)line.number, (long long)index, TOISE_MAX_COLUMNS);
        }
        reader->base = index == 0 ? 0 : reader->base;
        reader->width = index > reader->width ? index : reader->width;
    }
    return TOISE_OK;
}

/* Leaves the highest index in `width`. */
static toise_status scan(toise_context *context, libsvm_reader *reader, toise_reading *reading)
{
    enum { AT_ONCE = 4096 };
    toise_line *lines;
    TOISE_SCRATCH(context, lines, AT_ONCE);
    const toise_value storage = toise_map_get(reading->options, "storage");
    const bool may_keep = !toise_is_word(storage, "dense");
    reading->rows = 0;
    for (int64_t count = 1; count > 0;) {
        TOISE_TRY(toise_lines_take(context, reader->lines, AT_ONCE, lines, &count));
        for (int64_t i = 0; i < count; i++) {
            TOISE_TRY(scan_line(context, reader, lines[i]));
        }
        reading->rows += count;
        /* Kept sparse, an entry takes 12 bytes and a row 8. Whichever form is smaller must fit. */
        const double sparse_bytes = 12 * (double)reader->entries + 8 * (double)reading->rows;
        if (reading->whole && may_keep &&
            sparse_bytes < 8 * (double)reading->rows * (double)reader->width) {
            TOISE_TRY(toise_require_memory(context, sparse_bytes, "the sparse table",
                                           "read it in batches, or raise TOISE_MEMORY"));
        } else if (reading->whole) {
            TOISE_TRY(toise_require_rows(context, reading->rows, reader->width + 1));
        }
    }
    return toise_lines_rewind(context, reader->lines);
}

static toise_status warn_of_skipped(toise_context *context, const libsvm_reader *reader,
                                    toise_list *warnings)
{
    if (reader->has_costs) {
        TOISE_TRY(toise_list_add(context, warnings, toise_string("the rows' costs are not used")));
    }
    const char *text;
    TOISE_TRY(toise_sprintf(context, &text,
                            "line %lld: indices above %lld were not in the training data, and are "
                            "skipped",
                            (long long)reader->first_unseen, (long long)reader->last_seen));
    return reader->first_unseen ? toise_list_add(context, warnings, toise_string(text)) : TOISE_OK;
}

static void destroy(void *object)
{
    toise_release(((libsvm_reader *)object)->lines);
}

static toise_status open_table(const void *self, toise_context *context, toise_reading *reading)
{
    libsvm_reader *reader = reading->reader = toise_object_new(context, 1, sizeof *reader, destroy);
    if (!reader) {
        return TOISE_NO_MEMORY;
    }
    TOISE_TRY(toise_lines_new(context, reading->source, judge, reader, &reader->lines));
    reader->base = 1;
    const toise_value base = toise_map_get(reading->like, "base");
    reader->last_seen =
        base.type == TOISE_NUMBER ? reading->like_columns - (base.number == 0) : INT64_MAX;
    TOISE_TRY(scan(context, reader, reading));
    TOISE_TRY(warn_of_skipped(context, reader, reading->warnings));
    if (base.type == TOISE_NUMBER && base.number != 0 && reader->base == 0) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "its indices start at 0, but those of the training data start at 1: "
                          "number both files alike");
    }
    reader->base = base.type == TOISE_NUMBER ? base.number != 0 : reader->base;
    reader->width += 1 - reader->base;
    reader->width = reader->width > reading->like_columns ? reader->width : reading->like_columns;
    if (reader->width == 0) {
        return TOISE_FAIL(context, TOISE_INVALID, "no line has an index:value: check `format`");
    }
    reading->columns = reader->width + reader->labelled;
    reading->label = reader->labelled ? reader->width : -1;
    reading->only_numbers = true;
    TOISE_TRY(toise_map_set(context, reading->schema, "base", toise_number((double)reader->base)));
    return toise_map_set(context, reading->report, "base", toise_number((double)reader->base));
}

/* Reads the entry after the one in `column`. `value` is left without text for an unseen index. */
static toise_status read_entry(toise_context *context, const libsvm_reader *reader, int64_t line,
                               toise_cell word, int64_t *column, toise_cell *value)
{
    int64_t index;
    if (!split_entry(word, &index, value)) {
        return refuse_entry(context, line, word);
    }
    const int64_t previous = *column;
    const bool is_unseen = reader->first_unseen && index > reader->last_seen;
    *column = index - reader->base;
    if (*column <= previous || (*column >= reader->width && !is_unseen)) {
        return refuse(context, line, word, "is out of order: the indices of a row must ascend");
    }
    value->text = is_unseen ? NULL : value->text;
    return TOISE_OK;
}

static toise_status parse_line(const void *format, toise_context *context,
                               const toise_line_job *job)
{
    const libsvm_reader *reader = format;
    const toise_block *block = job->block;
    memset(toise_row(block->numbers, job->row), 0, (size_t)block->numbers.columns * sizeof(double));
    for (int64_t k = 0; k < block->text_count; k++) {
        block->texts[job->row * block->text_count + k] = (toise_cell){.text = "0", .length = 1};
    }
    cursor words = start_line(job->line);
    const toise_cell label = take_label(&words);
    if (reader->labelled && block->text_at[reader->width] >= 0) {
        if (memchr(label.text, ',', (size_t)label.length)) {
            return refuse(context, words.line, label,
                          "is several labels, and toise takes one a row: keep one, or set `label` "
                          "to false");
        }
        TOISE_TRY(toise_put_cell(context, block, job->row, reader->width, label));
    }
    int64_t column = -1;
    for (toise_cell word = next_word(&words); !reader->kept && word.length > 0;
         word = next_word(&words)) {
        toise_cell value;
        TOISE_TRY(read_entry(context, reader, words.line, word, &column, &value));
        if (value.text && toise_put_cell(context, block, job->row, column, value) != TOISE_OK) {
            return TOISE_FAIL(context, TOISE_INVALID, "%s (the entry is \"%.*s\")",
                              toise_error(context), (int)(word.length < 60 ? word.length : 60),
                              word.text);
        }
    }
    return TOISE_OK;
}

static toise_status read_rows(const void *self, toise_context *context, toise_block *block)
{
    libsvm_reader *reader = block->reading->reader;
    return toise_lines_read(context, reader->lines, parse_line, block);
}

/* ---- Keeping the rows sparse ---- */

/* Three arrays in one object, which is filled row by row. */
typedef struct {
    double *values;
    int64_t *starts;
    int32_t *indices;
} compressed_rows;

static toise_status keep_line(toise_context *context, const libsvm_reader *reader, toise_line line,
                              int64_t row, const compressed_rows *rows)
{
    cursor words = start_line(line);
    int64_t column = -1;
    int64_t end = rows->starts[row];
    take_label(&words);
    for (toise_cell word = next_word(&words); word.length > 0; word = next_word(&words)) {
        toise_cell value;
        TOISE_TRY(read_entry(context, reader, words.line, word, &column, &value));
        if (!value.text) {
            continue;
        }
        if (end == reader->entries || !toise_read_number(value, '.', &rows->values[end])) {
            refuse(context, words.line, word, "has no finite number");
            return TOISE_DOMAIN;
        }
        rows->indices[end++] = (int32_t)column;
    }
    rows->starts[row + 1] = end;
    return TOISE_OK;
}

static toise_status keep(const void *self, toise_context *context, toise_keeping *keeping)
{
    libsvm_reader *reader = keeping->reading->reader;
    const int64_t count = keeping->reading->rows;
    /* Rows that are over a quarter full are quicker to use dense. */
    const bool is_full = 4 * (double)reader->entries > (double)count * (double)reader->width;
    if (keeping->columns != reader->width ||
        (is_full &&
         !toise_is_word(toise_map_get(keeping->reading->options, "storage"), "original"))) {
        return TOISE_OK;
    }
    compressed_rows rows = {
        .values = toise_object_new(context, reader->entries * 3 / 2 + count + 2, 8, NULL)};
    TOISE_TRY(rows.values ? toise_hold(context, rows.values) : TOISE_NO_MEMORY);
    rows.starts = (int64_t *)(rows.values + reader->entries);
    rows.indices = (int32_t *)(rows.starts + count + 1);
    for (int64_t row = 0; row < count; row++) {
        toise_line line;
        int64_t taken = 0;
        TOISE_TRY(toise_lines_take(context, reader->lines, 1, &line, &taken));
        TOISE_TRY(taken ? keep_line(context, reader, line, row, &rows)
                        : TOISE_FAIL(context, TOISE_FILE, "the file changed while it was read"));
        TOISE_TRY(row % 1024 == 0 ? toise_poll(context) : TOISE_OK);
    }
    TOISE_TRY(toise_lines_rewind(context, reader->lines));
    const toise_lent_rows lent = {.size = sizeof lent,
                                  .type = TOISE_FLOAT64,
                                  .values = rows.values,
                                  .rows = count,
                                  .columns = reader->width,
                                  .row_starts = rows.starts,
                                  .indices = rows.indices};
    reader->kept = true;
    return toise_array_lend(context, &lent, rows.values, &keeping->rows);
}

TOISE_FORMAT(libsvm, .help = "Sparse rows of index:value, as LIBSVM and SVMlight read them",
             .extensions = "libsvm svm svmlight", .probe = libsvm_probe, .open = open_table,
             .read = read_rows, .keep = keep);
