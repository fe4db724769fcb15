/* The rows that the trainer works on at one time: a batch, or all of them. */
#ifndef TRAINER_BATCHES_H
#define TRAINER_BATCHES_H

#include <toise/kit/supervision.h>
#include <toise/kit/trainer.h>

typedef struct {
    const toise_training *training;
    toise_pass *pass; /* It gets each batch as `x`, `double_x` or `sparse`. */
    bool in_doubles;
    bool are_drawn; /* Otherwise one batch holds all the training rows. */
    int64_t most_rows;
    const toise_data *supervision; /* What the objective may know of all the rows. */
    toise_sampler *sampler;

    int64_t count;
    int64_t *rows; /* NULL for all the data's. */
    /* The batch as a data set, unless the objective is bound once. It is an object. */
    toise_data *data;
} batches;

/* Makes room in scratch, and loads the first batch. Close it after any outcome. */
toise_status batches_open(toise_context *context, const toise_training *training, toise_pass *pass,
                          bool in_doubles, batches *self);

/* Loads a new batch of about `size` rows. */
toise_status batches_draw(toise_context *context, batches *self, int64_t size);

/* Loads the same batch again, after the pass's `held_rows` have changed. */
toise_status batches_reload(toise_context *context, batches *self);

void batches_close(batches *self);

#endif
