/* What the trees' sums stand for, and what they are fitted to. */
#ifndef BOOST_OUTCOMES_H
#define BOOST_OUTCOMES_H

#include <toise/floats.h>
#include <toise/kit/decoder.h>
#include <toise/part.h>

/* A row's score is `center` plus `unit` times the sum of its leaves. */
typedef struct {
    toise_matrix center;
    double unit;
    int64_t class_count;
    toise_decoder decoder;
} meaning;

/* The scores are the logits of the classes, or with two classes that of the second alone. Otherwise
 * they are a target, or a point that the decoder turns into classes. */
static inline bool has_logits(const meaning *self)
{
    return self->class_count > 0 && !toise_has_prototypes(&self->decoder);
}

typedef struct {
    meaning scores;
    /* A row for each output, and a column for each padded row of the data: the indicators of the
     * classes, or what the sums should be. */
    toise_floats wanted;
    const int64_t *sets; /* Of copies, for the decoder. */
} outcomes;

/* Both are in scratch. With `robust`, wild targets decide neither the centre nor the unit. */
toise_status outcomes_of_targets(toise_context *context, const toise_data *data,
                                 const double *targets, bool robust, outcomes *found);
toise_status outcomes_of_classes(toise_context *context, const toise_data *data,
                                 const toise_part *generator, outcomes *found);

/* Turns sums, with a column for each row, into a row of `result` each: a target, or the classes'
 * probabilities. `sets` is as for toise_decode. */
toise_status interpret_sums(toise_context *context, const meaning *self, toise_floats sums,
                            const int64_t *sets, toise_matrix result);

#endif
