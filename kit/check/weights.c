/* The law of learners and measures that take weights. */
#include "models.h"

enum { HEAVIEST = 3 };

toise_status check_weigh_and_repeat(toise_context *context, const toise_data *data,
                                    const toise_data **weighted, const toise_data **repeated)
{
    double *weights = NULL;
    int64_t *rows = NULL;
    int64_t count = 0;
    TOISE_SCRATCH(context, weights, data->x.rows);
    TOISE_SCRATCH(context, rows, HEAVIEST * data->x.rows);
    for (int64_t i = 0; i < data->x.rows; i++) {
        const int64_t weight = (i + 1) % (HEAVIEST + 1);
        weights[i] = (double)weight;
        for (int64_t copy = 0; copy < weight; copy++) {
            rows[count++] = i;
        }
    }
    toise_data description = *data;
    toise_data *made = NULL;
    description.weights = weights;
    TOISE_HOLD(context, made, toise_data_new(context, &description, &made));
    *weighted = made;
    TOISE_HOLD(context, made, toise_data_rows(context, data, count, rows, &made));
    *repeated = made;
    return TOISE_OK;
}

static toise_status compare_with_copies(toise_context *context, const toise_part *learner,
                                        sample given)
{
    sample weighted = given;
    sample repeated = given;
    TOISE_TRY(check_weigh_and_repeat(context, given.data, &weighted.data, &repeated.data));
    TOISE_TRY(sample_fit(context, learner, &weighted));
    TOISE_TRY(sample_fit(context, learner, &repeated));
    /* The neighbours differ, since copies are among them. */
    for (question asked = 0; asked < NEIGHBOR_ROWS; asked++) {
        toise_matrix actual;
        toise_matrix expected;
        TOISE_TRY(sample_ask(context, &weighted, asked, given.queries, &actual));
        TOISE_TRY(sample_ask(context, &repeated, asked, given.queries, &expected));
        CHECK_THAT(context, actual.columns == expected.columns,
                   "weights give answers of another width than copies of the rows");
        TOISE_TRY(
            check_same(context,
                       "weights give other answers than copies of the rows: read them in "
                       "every sum, or if the fit draws random numbers, give it the slot `arrange`",
                       actual.data, expected.data, actual.rows * actual.columns));
    }
    return TOISE_OK;
}

toise_status check_weights_as_copies(toise_context *context, const toise_part *learner)
{
    if (!toise_learner_can(learner, TOISE_CAN_TAKE_WEIGHTS)) {
        return TOISE_OK; /* With these options it refuses them. */
    }
    sample at;
    const double *targets = NULL;
    TOISE_TRY(sample_draw(context, &at));
    bool refuses_labels = false;
    TOISE_TRY(check_refuses_labels(context, learner, &refuses_labels));
    if (!refuses_labels) {
        TOISE_TRY(compare_with_copies(context, learner, at));
    }
    TOISE_TRY(check_targets(context, at.data, &targets));
    TOISE_TRY(sample_fit_targets(context, learner, targets, &at));
    return at.model ? compare_with_copies(context, learner, at) : TOISE_OK;
}
