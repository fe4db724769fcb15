/* `minimize` with the objective nca. */
#include <toise/kit/embedding.h>

static const toise_option options[] = {TOISE_EMBEDDING_OPTIONS, {0}};

TOISE_LEARNER(nca, .help = "Neighbourhood components analysis", .flags = TOISE_NEEDS_LABELS,
              .options = options, .fit = toise_fit_own_objective);
