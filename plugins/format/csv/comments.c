/* Tells rows from comments and empty lines. */
#include "dialect.h"

/* Whether a line that starts with "#" is as wide as a row, and has numbers if the rows do. */
static bool could_be_row(const csv_dialect *dialect, const csv_row *row)
{
    if (row->count < 2 || (dialect->columns > 0 && !csv_fits(row, dialect->columns))) {
        return false;
    }
    bool has_values = !dialect->has_numbers && dialect->columns > 0;
    for (int64_t j = 1; j < row->count && j < row->capacity; j++) {
        has_values |= !csv_is_word(row->cells[j]);
    }
    return has_values;
}

/* A row can start with "#" too: an id, a tag, a colour, #N/A, or a column of that name. A row that
 * is commented out has a blank after its "#", or a number in a column of numbers. */
static bool is_commented_out(const csv_dialect *dialect, toise_cell first)
{
    if (first.length <= 1) {
        return dialect->delimiter == ' ';
    }
    const toise_cell rest = {.text = first.text + 1, .length = first.length - 1};
    return toise_is_blank(*rest.text) || *rest.text == '#' ||
           (dialect->starts_with_number && csv_is_number(rest));
}

static bool is_comment(csv_dialect *dialect, const csv_row *row, bool closed, int64_t line)
{
    if (dialect->is_loose) {
        return !closed || is_commented_out(dialect, row->cells[0]);
    }
    dialect->has_hash_lines = true;
    const bool is_doubtful = closed && could_be_row(dialect, row);
    if (is_doubtful && !is_commented_out(dialect, row->cells[0])) {
        return false;
    }

    dialect->doubtful_comment = is_doubtful ? line : dialect->doubtful_comment;
    return true;
}

static toise_status judge_by_cells(csv_dialect *dialect, toise_context *context, toise_line line,
                                   toise_line_verdict *verdict)
{
    char *room = toise_scratch_raw(context, toise_line_room(line.length), 1);
    if (!room) {
        return TOISE_NO_MEMORY;
    }
    /* Until the width is known, the second cell alone decides. */
    csv_row row = {.capacity = dialect->columns > 2 ? dialect->columns : 2};
    row.cells = toise_scratch_raw(context, row.capacity, sizeof *row.cells);
    if (!row.cells) {
        return TOISE_NO_MEMORY;
    }
    const bool closed = csv_split(dialect->delimiter, line, room, &row);
    if (*toise_skip_blanks(line.text, line.text + line.length) == '#' &&
        is_comment(dialect, &row, closed, line.number)) {
        *verdict = TOISE_LINE_SKIP;
    } else if (closed && row.filled == 0) {
        *verdict = row.count > 1 || dialect->columns == 1 ? TOISE_LINE_EMPTY_ROW : TOISE_LINE_SKIP;
    } else if (closed) {
        *verdict = TOISE_LINE_KEEP;
    } else {
        *verdict = toise_count_quotes(line.text, line.length) % 2 ? TOISE_LINE_OPEN_QUOTE
                                                                  : TOISE_LINE_KEEP;
    }
    return TOISE_OK;
}

toise_status csv_judge(void *format, toise_context *context, toise_line line,
                       toise_line_verdict *verdict)
{
    csv_dialect *dialect = format;
    const char *at = line.text;
    const char *end = at + line.length;
    while (at < end && (toise_is_blank(*at) || *at == dialect->delimiter || *at == '"')) {
        at++;
    }
    *verdict = TOISE_LINE_KEEP;
    if (at < end && *at != '#' && toise_count_quotes(line.text, line.length) % 2 == 0) {
        return TOISE_OK;
    }
    const toise_mark mark = toise_scratch_mark(context);
    return toise_rewind(context, mark, judge_by_cells(dialect, context, line, verdict));
}
