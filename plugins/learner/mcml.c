/* `minimize` with the objective mcml. */
#include <toise/kit/embedding.h>

static const toise_option options[] = {TOISE_EMBEDDING_OPTIONS, {0}};

TOISE_LEARNER(mcml, .help = "Maximally collapsing metric learning", .flags = TOISE_NEEDS_LABELS,
              .options = options, .fit = toise_fit_own_objective);
