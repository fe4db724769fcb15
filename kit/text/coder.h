/* The part of coding that a fit shares with toise_text_transform. */
#ifndef TEXT_CODER_H
#define TEXT_CODER_H

#include "text/distinct.h"

#include <toise/kit/text_codes.h>

/* toise_text_transform, for a column whose distinct texts have been found. */
toise_status coder_apply(toise_context *context, const toise_text_coder *coder,
                         const distinct_texts *distinct, toise_matrix codes);

#endif
