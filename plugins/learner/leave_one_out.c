/* `minimize` with the objective leave_one_out, by default on batches of rows. */
#include <toise/kit/embedding.h>

typedef struct {
    toise_embedding_options embedding;
    const toise_part *kernel;
} leave_one_out;

static const toise_option options[] = {
    TOISE_SUBPART(toise_embedding_options, manifold, "manifold", "euclidean",
                  "Where the map L lies"),
    TOISE_SUBPART(toise_embedding_options, optimizer, "optimizer", NULL,
                  "What minimises the objective; by default adam, for 60 steps on 400 rows"),
    TOISE_OPTIONAL_COUNT(toise_embedding_options, dims,
                         "The width of the embedding; by default the data's"),
    TOISE_MAP_OPTION,
    TOISE_SUBPART(leave_one_out, kernel, "kernel", "matern", "The similarity of embedded rows"),
    {0},
};

static toise_status fit(const void *self, toise_context *context, toise_fitting *fitting)
{
    toise_embedding_options chosen = ((const leave_one_out *)self)->embedding;
    const toise_part *objective;
    toise_part *adam = NULL;
    if (!chosen.optimizer) {
        TOISE_HOLD(
            context, adam,
            toise_part_parse(context, "optimizer.adam{ batch = 400, max_iterations = 60 }", &adam));
        chosen.optimizer = adam;
    }
    TOISE_TRY(toise_objective_of(context, self, "leave_one_out", &objective));
    return toise_fit_embedding(context, &chosen, objective, fitting);
}

TOISE_LEARNER(leave_one_out,
              .help = "The linear map under which kernel ridge regression predicts best",
              .flags = TOISE_NEEDS_LABELS | TOISE_TAKES_TARGETS, .options = options, .fit = fit);
