/* The sparse text of LIBSVM and SVMlight: `label index:value index:value # comment`.
 *
 * The file does not state its width, or whether indices start at 0, so `open` scans it once. The
 * label is the table's last column. */
#include "reader.h"

#include <string.h>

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
                              toise_error(context), quoted_length(word), word.text);
        }
    }
    return TOISE_OK;
}

static toise_status read_rows(const void *self, toise_context *context, toise_block *block)
{
    libsvm_reader *reader = block->reading->reader;
    return toise_lines_read(context, reader->lines, parse_line, block);
}

TOISE_FORMAT(libsvm, .help = "Sparse rows of index:value, as LIBSVM and SVMlight read them",
             .extensions = "libsvm svm svmlight", .probe = libsvm_probe, .open = libsvm_open,
             .read = read_rows, .keep = libsvm_keep);
