/* The conformance checks: the laws that a part of each kind must obey. The bundled plugins pass
 * them. A law that is broken fails with a message that says what to fix. TOISE_CANCELLED and
 * TOISE_NO_MEMORY say nothing about the part. */
#ifndef TOISE_CHECK_H
#define TOISE_CHECK_H

#include <toise/data.h>
#include <toise/part.h>

/* Tries every law, and stops at the first that is broken; the message starts with its name. */
TOISE_API toise_status toise_check_part(toise_context *context, const toise_part *part);

/* The name of the part's law at this position, from 0; NULL past the last. */
TOISE_API const char *toise_law_name(const toise_part *part, int64_t law);

/* Tries one law, on a fixed random stream. */
TOISE_API toise_status toise_check_law(toise_context *context, const toise_part *part, int64_t law);

/* Tries one law on a sample of the author's own rows; for a manifold they are its points. If the
 * law cannot use them, or is about classes and the learner refuses labels, `skipped` is set to the
 * reason, which is a constant, and otherwise to NULL. */
TOISE_API toise_status toise_check_law_on(toise_context *context, const toise_part *part,
                                          int64_t law, const toise_data *data,
                                          const char **skipped);

#endif
