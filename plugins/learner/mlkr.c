/* `minimize` with the objective mlkr. */
#include <toise/kit/embedding.h>

static const toise_option options[] = {TOISE_EMBEDDING_OPTIONS, {0}};

TOISE_LEARNER(mlkr, .help = "Metric learning for kernel regression",
              .flags = TOISE_NEEDS_LABELS | TOISE_TAKES_TARGETS, .options = options,
              .fit = toise_fit_own_objective);
