/* The rows on which `auto` compares its candidates. */
#ifndef AUTO_SAMPLE_H
#define AUTO_SAMPLE_H

#include <toise/learner.h>

/* Small data themselves, or else a sample in which every row is as likely. It is held. */
toise_status draw_sample(toise_context *context, const toise_data *data, uint64_t seed,
                         const toise_data **sample);

#endif
