#ifndef TRAINER_FLAT_MAP_H
#define TRAINER_FLAT_MAP_H

#include <toise/kit/descent.h>

/* toise_mapping_start, which also refuses a map that cannot be flat, and counts its parameters. */
toise_status start_flat_map(toise_context *context, toise_pass *pass, int64_t *size);

#endif
