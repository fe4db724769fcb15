/* Keeps rows to search, where there are no labels for knn. */
#include <toise/kit/gallery.h>

static toise_status fit(const void *self, toise_context *context, toise_fitting *fitting)
{
    toise_map *state = NULL;
    TOISE_HOLD(context, state, toise_map_new(context, &state));
    TOISE_TRY(toise_gallery_save(context, state, fitting->data));
    return toise_add_stage(context, fitting, state);
}

TOISE_LEARNER(index, .help = "Keeps the rows for model:neighbors, and needs no labels",
              .flags = TOISE_TAKES_WEIGHTS | TOISE_READS_BLOCKS, .fit = fit, TOISE_GALLERY_SLOTS);
