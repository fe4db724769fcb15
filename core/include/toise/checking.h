/* Where the conformance checks keep the author's own rows while they try a law. */
#ifndef TOISE_CHECKING_H
#define TOISE_CHECKING_H

#include <toise/base.h>

/* A place in the context, NULL at first, that only the checks read and write. */
TOISE_INTERNAL void **toise_checking(toise_context *context);

#endif
