/* The weights of a data set's rows. */
#include <toise/data.h>
#include <toise/memory.h>

double toise_total_weight(const toise_data *data)
{
    double total = 0;
    for (int64_t i = 0; data->weights && i < data->x.rows; i++) {
        total += data->weights[i];
    }
    return data->weights ? total : (double)data->x.rows;
}

double toise_class_weight(const toise_data *data, int64_t label)
{
    if (!data->weights) {
        return (double)data->class_sizes[label];
    }
    double total = 0;
    for (int64_t i = data->class_start[label]; i < data->class_start[label + 1]; i++) {
        total += data->weights[data->class_rows[i]];
    }
    return total;
}

toise_status toise_drop_weightless(toise_context *context, const toise_data **data)
{
    const toise_data *all = *data;
    if (!all->weights) {
        return TOISE_OK;
    }
    int64_t *rows = NULL;
    int64_t count = 0;
    bool all_one = true;
    TOISE_SCRATCH(context, rows, all->x.rows);
    for (int64_t i = 0; i < all->x.rows; i++) {
        if (all->weights[i] > 0) {
            rows[count++] = i;
            all_one = all_one && all->weights[i] == 1;
        }
    }
    if (count == 0 && all->x.rows > 0) {
        return TOISE_FAIL(context, TOISE_INVALID, "the weights of all the rows are zero");
    }
    toise_data *made = NULL;
    if (count < all->x.rows) {
        TOISE_HOLD(context, made, toise_data_rows(context, all, count, rows, &made));
        *data = made;
    }
    if (all_one) {
        toise_data description = **data;
        description.weights = NULL;
        TOISE_HOLD(context, made, toise_data_new(context, &description, &made));
        *data = made;
    }
    return TOISE_OK;
}
