/* The options of toise_load. */
#include <toise/file.h>
#include <toise/format.h>

#define COLUMN_RANGE .rules = TOISE_WHOLE, .minimum = 1, .maximum = TOISE_MAX_COLUMNS

static const toise_option options[] = {
    {.name = "format",
     .types = TOISE_STRING,
     .help = "csv, tsv, libsvm, arff, npy or npz; by default the content decides"},
    {.name = "label",
     .types = TOISE_STRING | TOISE_NUMBER | TOISE_BOOLEAN,
     COLUMN_RANGE,
     .help = "The label's column, by name or number, or false; by default the last"},
    {.name = "guess_label",
     .types = TOISE_BOOLEAN,
     .help = "Whether the last column is the label where nothing says so; by default it is"},
    {.name = "target",
     .types = TOISE_STRING | TOISE_NUMBER | TOISE_BOOLEAN,
     COLUMN_RANGE,
     .help = "The column of a number to predict, in place of a label; true for the label's"},
    {.name = "id",
     .types = TOISE_STRING | TOISE_NUMBER | TOISE_BOOLEAN,
     COLUMN_RANGE,
     .help = "A column that names the rows and is no feature, or false for none"},
    {.name = "labels", .types = TOISE_STRING, .help = "A second file, with a label for each row"},
    {.name = "ignore",
     .types = TOISE_STRING | TOISE_NUMBER | TOISE_LIST,
     COLUMN_RANGE,
     .help = "Columns to leave out"},
    {.name = "categorical",
     .types = TOISE_STRING | TOISE_NUMBER | TOISE_LIST,
     COLUMN_RANGE,
     .help = "Columns that become an indicator for each of their values"},
    {.name = "group",
     .types = TOISE_STRING | TOISE_NUMBER,
     COLUMN_RANGE,
     .help = "A column, such as the patient, whose rows stay together in every split"},
    {.name = "header",
     .types = TOISE_BOOLEAN,
     .help = "Whether a row names the columns; by default the content decides"},
    {.name = "delimiter",
     .types = TOISE_STRING,
     .help = "The character between cells, \"tab\", or \" \" for any blanks"},
    {.name = "decimal", .types = TOISE_STRING, .words = ". ,", .help = "The decimal mark"},
    {.name = "encoding",
     .types = TOISE_STRING,
     .help = "The text's encoding, such as utf-16 or windows-1252; by default bytes are kept"},
    {.name = "missing",
     .types = TOISE_STRING,
     TOISE_DEFAULT_WORD("error"),
     .words = "error drop keep",
     .help = "What a missing value does: an error, drop its row, or keep it for impute"},
    {.name = "na",
     .types = TOISE_STRING,
     .words = "value missing",
     .help = "Whether NA, null and such words in a categorical column are values or missing"},
    {.name = "infer",
     .types = TOISE_BOOLEAN,
     .help = "Decides categories, ids, gaps, the label and the target from the content"},
    {.name = "storage",
     .types = TOISE_STRING,
     .words = "dense original auto",
     .help =
         "Whether float32, float16 and sparse rows stay as they are: never, always, or if large"},
    {.name = "like", .types = TOISE_MAP, .help = "A data set or model whose columns to match"},
    {0},
};

const toise_option *toise_load_options(void)
{
    return options;
}
