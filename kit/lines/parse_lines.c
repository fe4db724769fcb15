/* Parsing a block of lines in parallel. */
#include "lines/lines.h"

#include <toise/parallel.h>

typedef struct {
    const void *format;
    toise_line_parser parse;
    const toise_block *block;
    const toise_line *lines;
    char *room;
    int64_t tasks;
    int64_t *bad_row; /* Each task's first, or -1. */
} parsing;

static toise_status parse_rows(const parsing *work, toise_context *context, int64_t first,
                               int64_t end, int64_t *row)
{
    toise_line_job job = {.block = work->block};
    job.cells = toise_scratch_raw(context, work->block->reading->columns, sizeof *job.cells);
    if (!job.cells) {
        return TOISE_NO_MEMORY;
    }
    toise_status status = TOISE_OK;
    for (job.row = first; job.row < end && status == TOISE_OK; job.row++) {
        job.line = work->lines[job.row];
        job.room =
            work->room + 3 * (job.line.text - work->lines->text) + job.row * toise_line_room(0);
        status = work->parse(work->format, context, &job);
    }
    *row = status == TOISE_INVALID ? job.row - 1 : -1;
    return status;
}

static toise_status parse_share(void *state, toise_context *context, int64_t task)
{
    const parsing *work = state;
    const int64_t count = work->block->count;
    const toise_status status = parse_rows(work, context, count * task / work->tasks,
                                           count * (task + 1) / work->tasks, &work->bad_row[task]);
    return status == TOISE_INVALID ? TOISE_OK : status;
}

toise_status toise_lines_read(toise_context *context, toise_line_reader *reader,
                              toise_line_parser parse, toise_block *block)
{
    enum { OPERATIONS_A_BYTE = 40 };
    toise_line *lines = toise_scratch_raw(context, block->numbers.rows, sizeof *lines);
    if (!lines) {
        return TOISE_NO_MEMORY;
    }
    reader->has_one_column = block->reading->columns == 1;
    TOISE_TRY(
        take_lines(context, reader, block->numbers.rows, lines, block->empty_rows, &block->count));
    const int64_t count = block->count;
    if (count == 0) {
        return TOISE_OK;
    }
    for (int64_t i = 0; i < count; i++) {
        block->lines[i] = lines[i].number;
    }
    const int64_t bytes = lines[count - 1].text + lines[count - 1].length - lines->text;
    const double operations = (double)bytes * OPERATIONS_A_BYTE;
    parsing work = {.format = reader->format, .parse = parse, .block = block, .lines = lines};
    work.tasks = toise_lanes(context, operations);
    work.room = toise_scratch_raw(context, 3 * bytes + count * toise_line_room(0), 1);
    if (!work.room) {
        return TOISE_NO_MEMORY;
    }
    TOISE_SCRATCH(context, work.bad_row, work.tasks);
    TOISE_TRY(toise_parallel(context, work.tasks, operations, parse_share, &work));
    /* Parsing the first bad line again gives its message, whichever thread met it. */
    for (int64_t task = 0; task < work.tasks; task++) {
        int64_t row = work.bad_row[task];
        if (row >= 0) {
            return parse_rows(&work, context, row, row + 1, &row);
        }
    }
    return TOISE_OK;
}
