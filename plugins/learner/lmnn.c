/* `minimize` with the objective lmnn. */
#include <toise/kit/embedding.h>
#include <toise/kit/margins.h>

typedef struct {
    toise_embedding_options embedding;
    int64_t k;
    double push;
    toise_value passes;
} lmnn;

static const toise_option options[] = {
    TOISE_MARGIN_OPTIONS(lmnn), TOISE_PASSES_OPTION(lmnn), TOISE_EMBEDDING_OPTIONS, {0}};

TOISE_LEARNER(lmnn, .help = "Large-margin nearest neighbours", .flags = TOISE_NEEDS_LABELS,
              .options = options, .fit = toise_fit_own_objective);
