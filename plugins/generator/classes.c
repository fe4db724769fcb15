/* Each class's unit vector (Perrot and Habrard, 2015, section 3.3.2). */
#include <toise/generator.h>

static toise_status points(const void *self, toise_context *context, toise_generation *generation)
{
    const toise_data *data = generation->data;
    TOISE_TRY(toise_array_new(context, data->x.rows, data->class_count, &generation->points));
    for (int64_t i = 0; i < data->x.rows; i++) {
        toise_row(generation->points->matrix, i)[data->labels[i]] = 1;
    }
    return TOISE_OK;
}

TOISE_GENERATOR(classes, .help = "Sends each class to its own unit vector", .flags = TOISE_BY_LABEL,
                .points = points);
