/* Keeps rows to search, where there are no labels for knn. */
#include <toise/kit/gallery.h>
#include <toise/kit/spaces.h>

typedef struct {
    const toise_part *manifold;
} index_options;

static const toise_option options[] = {TOISE_MANIFOLD_OF_ROWS(index_options), {0}};

static toise_status fit(const void *self, toise_context *context, toise_fitting *fitting)
{
    const toise_part *manifold = ((const index_options *)self)->manifold;
    const toise_data *data = fitting->data;
    toise_map *state = NULL;
    TOISE_HOLD(context, state, toise_map_new(context, &state));
    if (manifold) {
        TOISE_TRY(toise_save_space_of(context, state, manifold, &data));
        TOISE_TRY(toise_map_set(context, state, "rows", toise_array_value(data->array)));
    } else {
        TOISE_TRY(toise_gallery_save(context, state, data));
    }
    return toise_add_stage(context, fitting, state);
}

TOISE_LEARNER(index, .help = "Keeps the rows for model:neighbors, and needs no labels",
              .flags = TOISE_TAKES_WEIGHTS | TOISE_READS_BLOCKS, .options = options, .fit = fit,
              TOISE_GALLERY_SLOTS);
