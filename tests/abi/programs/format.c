/* A format for ABI 1.0: a file "TALLY\n" followed by digits, each a row of one column. */
#include <string.h>
#include <toise/format.h>

static const char signature[] = "TALLY\n";

static toise_status probe(const void *self, toise_context *context, toise_probing *probing)
{
    probing->confidence = strncmp(probing->head, signature, strlen(signature)) == 0 ? 100 : 0;
    return TOISE_OK;
}

static toise_status open_file(const void *self, toise_context *context, toise_reading *reading)
{
    char head[sizeof signature];
    int64_t got = 0;
    reading->columns = 1;
    reading->label = -1;
    reading->group = -1;
    return toise_source_read(context, reading->source, head, (int64_t)strlen(signature), &got);
}

static toise_status read_rows(const void *self, toise_context *context, toise_block *block)
{
    char *digits = NULL;
    TOISE_SCRATCH(context, digits, block->numbers.rows);
    TOISE_TRY(toise_source_read(context, block->reading->source, digits, block->numbers.rows,
                                &block->count));
    for (int64_t i = 0; i < block->count; i++) {
        TOISE_TRY(toise_put_cell(context, block, i, 0, (toise_cell){digits + i, 1, false}));
    }
    return TOISE_OK;
}

TOISE_FORMAT(PLUGIN_NAME, .help = "A digit a row", .extensions = "tally", .probe = probe,
             .open = open_file, .read = read_rows);
