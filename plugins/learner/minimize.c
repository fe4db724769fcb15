/* Any objective of the embedded rows, over any map. */
#include <toise/kit/embedding.h>
#include <toise/objective.h>

typedef struct {
    toise_embedding_options embedding;
    const toise_part *objective;
} minimize;

static const toise_option options[] = {
    {TOISE_FIELD(minimize, objective), .types = TOISE_PART, .kind = "objective",
     .rules = TOISE_REQUIRED, .help = "What to minimise"},
    TOISE_EMBEDDING_OPTIONS,
    {0},
};

/* The objective decides what it can learn from, and refuses the rest when it is bound. */
static toise_status fit(const void *self, toise_context *context, toise_fitting *fitting)
{
    const minimize *given = self;
    const toise_data *data = fitting->data;
    if ((data->similar.count > 0 && !toise_part_is(given->objective, TOISE_USES_PAIRS)) ||
        (data->triplets.count > 0 && !toise_part_is(given->objective, TOISE_USES_TRIPLETS))) {
        TOISE_TRY(toise_warn(context,
                             "objective.%s cannot use these pairs or triplets, and ignores them",
                             toise_part_plugin(given->objective)->name));
    }
    return toise_fit_embedding(context, &given->embedding, given->objective, fitting);
}

TOISE_LEARNER(minimize, .help = "The map that minimises an objective", .options = options,
              .fit = fit);
