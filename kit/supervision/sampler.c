/* Draws batches. A unit is a row, or else a pair or a triplet; units are taken in a shuffled order,
 * which is shuffled again when it runs out. */
#include "supervision/partners.h"

#include <toise/kit/supervision.h>
#include <toise/random.h>

/* Where a row would meet fewer classmates than this by chance, it brings so many along. */
enum { CLASSMATES = 3 };

struct toise_sampler {
    const toise_data *data;
    bool by_tuple;
    double classmate_chance; /* The chance that two random rows have the same class. */
    partners dissimilar;
    int64_t unit_count;
    int64_t *order;
    int64_t next;   /* The position in `order` of the next unit. */
    bool *in_batch; /* For each row; all false between draws. */
};

typedef struct {
    toise_sampler *sampler;
    toise_random *random;
    int64_t size;
    int64_t *rows;
    int64_t count;
} batch;

toise_status toise_sampler_new(toise_context *context, const toise_data *data,
                               toise_sampler **sampler)
{
    const double rows = (double)data->x.rows;
    toise_sampler *made = NULL;
    TOISE_SCRATCH(context, made, 1);
    made->data = data;
    made->by_tuple = toise_has_tuples(data);
    made->unit_count = data->x.rows;
    if (made->by_tuple) {
        made->unit_count = data->similar.count + data->dissimilar.count + data->triplets.count;
        TOISE_TRY(list_partners(context, data, false, &made->dissimilar));
    }
    for (int64_t k = 0; k < data->class_count; k++) {
        const double size = (double)data->class_sizes[k];
        made->classmate_chance += size * (size - 1) / (rows * rows);
    }
    TOISE_TRY(toise_scratch_range(context, made->unit_count, &made->order));
    TOISE_SCRATCH(context, made->in_batch, data->x.rows);
    made->next = made->unit_count;
    *sampler = made;
    return TOISE_OK;
}

static void add_row(batch *self, int64_t row)
{
    if (self->count < self->size && !self->sampler->in_batch[row]) {
        self->sampler->in_batch[row] = true;
        self->rows[self->count++] = row;
    }
}

static void add_rows(batch *self, int64_t count, const int64_t *rows)
{
    for (int64_t i = 0; i < count; i++) {
        add_row(self, rows[i]);
    }
}

/* A row, and the classmates that follow a random place in its class. */
static void add_with_classmates(batch *self, int64_t row)
{
    const toise_data *data = self->sampler->data;
    const int64_t *classmates = data->class_rows + data->class_start[data->labels[row]];
    const int64_t size = data->class_sizes[data->labels[row]];
    const int64_t first = toise_random_below(self->random, size);
    add_row(self, row);
    for (int64_t i = 0; i < CLASSMATES; i++) {
        add_row(self, classmates[(first + i) % size]);
    }
}

/* A similar pair brings a row that is known to differ from its first: a hard negative. */
static void add_similar_pair(batch *self, const int64_t *pair)
{
    const partners *dissimilar = &self->sampler->dissimilar;
    const int64_t count = partner_count(dissimilar, pair[0]);
    add_rows(self, 2, pair);
    if (count > 0) {
        const int64_t place = dissimilar->start[pair[0]] + toise_random_below(self->random, count);
        add_row(self, dissimilar->rows[place]);
    }
}

static void add_tuple(batch *self, int64_t unit)
{
    const toise_data *data = self->sampler->data;
    const int64_t pair_count = data->similar.count + data->dissimilar.count;
    if (unit < data->similar.count) {
        add_similar_pair(self, data->similar.rows + 2 * unit);
    } else if (unit < pair_count) {
        add_rows(self, 2, data->dissimilar.rows + 2 * (unit - data->similar.count));
    } else {
        add_rows(self, 3, data->triplets.rows + 3 * (unit - pair_count));
    }
}

static int64_t next_unit(toise_sampler *sampler, toise_random *random)
{
    if (sampler->next == sampler->unit_count) {
        toise_shuffle(random, sampler->unit_count, sampler->order);
        sampler->next = 0;
    }
    return sampler->order[sampler->next++];
}

static void put_documents_first(const batch *self)
{
    for (int64_t i = 0, next = 0; i < self->count; i++) {
        const int64_t row = self->rows[i];
        if (row < self->sampler->data->document_count) {
            self->rows[i] = self->rows[next];
            self->rows[next++] = row;
        }
    }
}

void toise_sampler_draw(toise_context *context, toise_sampler *sampler, int64_t size, int64_t *rows,
                        int64_t *count)
{
    const toise_data *data = sampler->data;
    const bool by_class = data->labels && size < data->x.rows &&
                          sampler->classmate_chance * (double)size < CLASSMATES;
    const int64_t unit_size = sampler->by_tuple ? 3 : 1;
    batch drawn = {sampler, toise_stream(context), size, rows, 0};
    /* The rest of this order, and the whole of the next, hold every unit. */
    int64_t units_left = 2 * sampler->unit_count - sampler->next;
    while (units_left-- > 0 && drawn.count + unit_size <= size && drawn.count < data->x.rows) {
        const int64_t unit = next_unit(sampler, drawn.random);
        if (sampler->by_tuple) {
            add_tuple(&drawn, unit);
        } else if (by_class) {
            add_with_classmates(&drawn, unit);
        } else {
            add_row(&drawn, unit);
        }
    }
    if (data->document_count > 0) {
        put_documents_first(&drawn);
    }
    for (int64_t i = 0; i < drawn.count; i++) {
        sampler->in_batch[rows[i]] = false;
    }
    *count = drawn.count;
}
