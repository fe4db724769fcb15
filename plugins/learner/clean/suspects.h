/* What clean knows of each row, and the vote that is one way to find it out. */
#ifndef CLEAN_SUSPECTS_H
#define CLEAN_SUSPECTS_H

#include <toise/learner.h>

typedef struct {
    int64_t row;
    bool suspect;
    int32_t suggested; /* The other class that has most support... */
    double against;    /* ...its share of the support... */
    double agreement;  /* ...and the share of the row's own class. */
} verdict;

/* Whether a class has under half the rows of an average one. */
static inline bool is_rare(const toise_data *data, int32_t label)
{
    return 2 * data->class_sizes[label] * data->class_count < data->x.rows;
}

typedef struct {
    int64_t k;
    double agreement;
    bool explain; /* Whether to say why a row within `agreement` is no suspect. */
} vote_rule;

/* Lets the neighbours of each row vote, in the model's embedding. `judged` is false if the vote
 * could not have found any label wrong. */
toise_status judge_by_vote(toise_context *context, vote_rule rule, const toise_model *model,
                           const toise_data *data, verdict *verdicts, bool *judged);

#endif
