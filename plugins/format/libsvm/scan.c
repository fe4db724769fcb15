/* Scans a file once, for its width and for whether its indices start at 0. */
#include "reader.h"

#include <toise/rows.h>

static toise_status judge(void *format, toise_context *context, toise_line line,
                          toise_line_verdict *verdict)
{
    const char *end = line.text + line.length;
    const char *at = toise_skip_blanks(line.text, end);
    *verdict = at == end || *at == '#' ? TOISE_LINE_SKIP : TOISE_LINE_KEEP;
    return TOISE_OK;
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
    if (!reader->first_unseen) {
        return TOISE_OK;
    }
    const char *text;
    TOISE_TRY(toise_sprintf(context, &text,
                            "line %lld: indices above %lld were not in the training data, and are "
                            "skipped",
                            (long long)reader->first_unseen, (long long)reader->last_seen));
    return toise_list_add(context, warnings, toise_string(text));
}

static void destroy(void *object)
{
    toise_release(((libsvm_reader *)object)->lines);
}

toise_status libsvm_open(const void *self, toise_context *context, toise_reading *reading)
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
