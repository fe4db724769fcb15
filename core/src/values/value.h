/* What the core knows of values beyond the public header. */
#ifndef VALUES_VALUE_H
#define VALUES_VALUE_H

#include "base/text.h"

#include <toise/value.h>

/* Whether it holds a TOISE_SERIAL part, at any depth. */
bool value_is_serial(toise_value value);

/* Such as "a number". */
const char *value_type_name(toise_type type);

/* Adds what toise_value_text gives. */
void text_add_value(text_builder *text, toise_value value);

/* Makes again the parts that toise_value_describe turned into maps. The result lives in scratch. */
toise_status value_revive(toise_context *context, toise_value description, toise_value *value);

/* The value with a dense copy in place of each array that is not dense. It lives in scratch. */
toise_status value_dense(toise_context *context, toise_value value, toise_value *dense);

#endif
