/* Cutting a stream of bytes into lines, within limits on their length. */
#include "lines/lines.h"

enum { FIRST_CAPACITY = 1 << 14, USUAL_CAPACITY = 1 << 20 };
enum { LONGEST_MB = 128, LONGEST = LONGEST_MB << 20 };

/* A spreadsheet may be saved with all of its million empty rows. */
enum { MOST_IDLE_LINES = 2000000 };

static void destroy(void *object)
{
    toise_release(((toise_line_reader *)object)->buffer);
}

toise_status toise_lines_new(toise_context *context, toise_source *source, toise_line_judge judge,
                             void *format, toise_line_reader **reader)
{
    *reader = toise_object_new(context, 1, sizeof **reader, destroy);
    if (!*reader) {
        return TOISE_NO_MEMORY;
    }
    **reader = (toise_line_reader){.source = source, .judge = judge, .format = format};
    return TOISE_OK;
}

bool toise_lines_unclosed(const toise_line_reader *reader)
{
    return reader->stuck_quote;
}

static const struct {
    const char *signature;
    const char *problem;
} other_files[] = {
    {"\xff\xfe", "it is UTF-16 text: set `encoding` to \"utf-16\""},
    {"\xfe\xff", "it is UTF-16 text: set `encoding` to \"utf-16\""},
    {"\xd0\xcf\x11\xe0", "it is an Excel spreadsheet: save it as CSV"},
    {"PK\x03\x04", "it is a zip archive or a spreadsheet, not text: unpack it, or save it as CSV"},
    {"\x93NUMPY", "it is a NumPy array, not text: check `format`"},
    {"PAR1\x15", "it is a Parquet file: save it as CSV or .npz"},
    {"\x89HDF", "it is an HDF5 file: save it as CSV or .npz"},
    {"MATLAB 5.0", "it is a MATLAB file: save it as CSV or .npz"},
    {"\x80\x04\x95", "it is a pickle, which can hold code: save it as CSV or .npz"},
    {"\x80\x05\x95", "it is a pickle, which can hold code: save it as CSV or .npz"},
    {"BZh91AY", "it is compressed with bzip2: unpack it, or use gzip"},
    {"\3757zXZ", "it is compressed with xz: unpack it, or use gzip"},
    {"\x28\xb5\x2f\xfd", "it is compressed with zstd: unpack it, or use gzip"},
};

static toise_status begin(toise_context *context, toise_line_reader *reader)
{
    for (size_t i = 0; i < sizeof other_files / sizeof *other_files; i++) {
        if (starts_with(reader->buffer, other_files[i].signature)) {
            return TOISE_FAIL(context, TOISE_INVALID, "%s", other_files[i].problem);
        }
    }
    reader->start = starts_with(reader->buffer, BYTE_ORDER_MARK) ? sizeof BYTE_ORDER_MARK - 1 : 0;
    return TOISE_OK;
}

static toise_status refill(toise_context *context, toise_line_reader *reader)
{
    const int64_t kept = reader->end - reader->start;
    if (kept == reader->capacity || reader->capacity < USUAL_CAPACITY) {
        const int64_t capacity = reader->buffer ? 2 * reader->capacity : FIRST_CAPACITY;
        char *buffer = toise_object_resize(context, reader->buffer, capacity + 1, 1);
        if (!buffer) {
            return TOISE_NO_MEMORY;
        }
        reader->buffer = buffer;
        reader->capacity = capacity;
    }
    memmove(reader->buffer, reader->buffer + reader->start, (size_t)kept);
    reader->offset += reader->start;
    reader->start = 0;
    int64_t got;
    TOISE_TRY(toise_source_read(context, reader->source, reader->buffer + kept,
                                reader->capacity - kept, &got));
    reader->end = kept + got;
    reader->ended = reader->end < reader->capacity;
    reader->buffer[reader->end] = '\0';
    return reader->offset + kept == 0 ? begin(context, reader) : TOISE_OK;
}

toise_status toise_lines_rewind(toise_context *context, toise_line_reader *reader)
{
    reader->number = reader->idle = reader->last_kept = reader->empty_rows = 0;
    reader->stuck_quote = false;
    if (reader->offset == 0) {
        return reader->buffer ? begin(context, reader) : TOISE_OK;
    }
    reader->start = reader->end = reader->offset = 0;
    reader->ended = false;
    return toise_source_rewind(context, reader->source);
}

/* One or more lines from the reader's start. */
typedef struct {
    toise_line line;
    int64_t next; /* Where the following line starts, or -1 if the buffer ends too soon to tell. */
    int64_t lines;
} extent;

static toise_status add_line(toise_context *context, const toise_line_reader *reader, extent *found)
{
    const char *buffer = reader->buffer;
    const int64_t end = found->next + (int64_t)strcspn(buffer + found->next, "\r\n");
    found->lines++;
    if (end < reader->end && !buffer[end]) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "line %lld holds a NUL byte, so this is not plain text: if it is UTF-16, "
                          "set `encoding` to \"utf-16le\" or \"utf-16be\"",
                          (long long)(reader->number + found->lines));
    }
    found->line.length = end - reader->start;
    if (end + 1 >= reader->end) {
        found->next = reader->ended ? reader->end : -1;
    } else {
        found->next = end + 1 + (buffer[end] == '\r' && buffer[end + 1] == '\n');
    }
    return TOISE_OK;
}

static toise_status close_quote(toise_context *context, toise_line_reader *reader, extent *found)
{
    for (int64_t quotes = 1; quotes % 2 == 1 && found->next >= 0;) {
        if (reader->ended && found->next == reader->end) {
            break;
        }
        const int64_t before = found->line.length;
        TOISE_TRY(add_line(context, reader, found));
        quotes += toise_count_quotes(found->line.text + before, found->line.length - before);
        if (quotes % 2 == 0 && found->next >= 0) {
            return TOISE_OK;
        }
    }
    reader->stuck_quote = reader->ended || reader->end - reader->start >= LONGEST;
    return reader->stuck_quote ? TOISE_FAIL(context, TOISE_INVALID,
                                            "line %lld has an unclosed quote: close or remove it",
                                            (long long)found->line.number)
                               : TOISE_OK;
}

static toise_status find_line(toise_context *context, toise_line_reader *reader, extent *found,
                              toise_line_verdict *verdict)
{
    *found = (extent){.next = -1};
    if (reader->start == reader->end) {
        return TOISE_OK;
    }
    *found = (extent){{reader->buffer + reader->start, 0, reader->number + 1}, reader->start, 0};
    TOISE_TRY(add_line(context, reader, found));
    *verdict = TOISE_LINE_KEEP;
    if (found->line.length == 0) {
        *verdict = reader->has_one_column ? TOISE_LINE_EMPTY_ROW : TOISE_LINE_SKIP;
    } else if (found->next >= 0) {
        TOISE_TRY(reader->judge(reader->format, context, found->line, verdict));
    }
    return *verdict == TOISE_LINE_OPEN_QUOTE ? close_quote(context, reader, found) : TOISE_OK;
}

toise_status take_lines(toise_context *context, toise_line_reader *reader, int64_t most,
                        toise_line *lines, int64_t *empty_rows, int64_t *count)
{
    *count = 0;
    while (*count < most) {
        extent found;
        toise_line_verdict verdict;
        TOISE_TRY(find_line(context, reader, &found, &verdict));
        if (found.next >= 0) {
            const bool is_kept = verdict == TOISE_LINE_KEEP || verdict == TOISE_LINE_OPEN_QUOTE;
            reader->idle = is_kept ? 0 : reader->idle + found.next - reader->start;
            reader->empty_rows += verdict == TOISE_LINE_EMPTY_ROW;
            reader->start = found.next;
            reader->number += found.lines;
            if (is_kept) {
                if (empty_rows) {
                    empty_rows[*count] = reader->empty_rows;
                }
                lines[(*count)++] = found.line;
                reader->last_kept = reader->number;
                reader->empty_rows = 0;
            } else if (reader->number - reader->last_kept > MOST_IDLE_LINES) {
                return TOISE_FAIL(context, TOISE_INVALID,
                                  "line %lld: no row follows within %d lines, which is the limit",
                                  (long long)reader->last_kept + 1, MOST_IDLE_LINES);
            }
        } else if (*count > 0 || reader->ended) {
            break;
        } else if (reader->idle + reader->end - reader->start >= LONGEST) {
            return TOISE_FAIL(context, TOISE_INVALID,
                              "line %lld: no row ends within %d MB, which is the limit",
                              (long long)reader->number + 1, LONGEST_MB);
        } else {
            TOISE_TRY(refill(context, reader));
        }
    }
    return TOISE_OK;
}

toise_status toise_lines_take(toise_context *context, toise_line_reader *reader, int64_t most,
                              toise_line *lines, int64_t *count)
{
    return take_lines(context, reader, most, lines, NULL, count);
}
