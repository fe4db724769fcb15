/* Matching the classes of new rows to those that a model knows. */
#ifndef MODEL_CLASSES_H
#define MODEL_CLASSES_H

#include <toise/value.h>

/* Replaces `*classes` by a list that ends with those of `others` that it lacks, and gives the
 * position there of each of `others`. Both are in scratch. */
toise_status join_classes(toise_context *context, const toise_list **classes,
                          const toise_list *others, const int32_t **positions);

#endif
