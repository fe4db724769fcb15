#include "training.h"

#include "stage.h"
#include <string.h>

/* The networks are judged after each round, and stop once a third of the rounds have brought no
 * gain. Judging costs time, so a short training has few rounds. */
enum { FEWEST_ROUNDS = 6, MOST_ROUNDS = 24 };
/* A loss counts as worse only from this factor on, since the falling rate may still win it back. */
static const double clearly_worse = 1.01;
/* Noisy tables need a hundred times the decay that exact ones do. So it rises after a round that
 * lowers the left-out loss by less than the share `least_gain`, and falls after any other. */
static const double least_gain = 0.003;
static const double decay_rise = 2;
static const double decay_fall = 1.2;
static const double most_decay = 3;
/* The decay is that of an epoch, which is taken to have at least so many steps. */
enum { FEWEST_DECAY_STEPS = 10 };
/* The most rows of a fold that judge its network, and the most scores that those may have. */
enum { MOST_JUDGES = 4000, MOST_JUDGED_SCORES = 400 * 1000 };
/* The codes of all the rows are kept, unless they would be more floats than this. */
static const double most_kept_codes = 32e6;
/* The rate rises during the first share of the steps, and falls to 0 during the last. */
static const double rising_share = 0.05;
static const double falling_share = 0.8;
/* The running mean of the weights spans about this share of the steps so far. */
static const double averaged_share = 0.1;

/* A network that has learned too long is too sure before it is wrong (Berta et al., 2025). So it is
 * judged with the best of these factors on its logits, which the model then keeps. */
static const double sharpnesses[] = {1, 1.2, 1.45, 0.85, 0.72, 0.6, 0.45, 0.3};
enum { SHARPNESSES = sizeof sharpnesses / sizeof *sharpnesses };

typedef struct {
    toise_descent *descent;
    int64_t *order; /* The rows of this epoch. */
    int64_t size;
    int64_t next;
    double losses[SHARPNESSES];
} member;

typedef struct {
    const training_plan *plan;
    const double *targets;
    double *log_priors; /* Zero for targets. */
    toise_floats codes; /* Of all the rows, or without data. */
    toise_flat_map *map;
    member *members;
    int64_t outputs;
    int64_t rounds;
    int64_t round_steps;
    int64_t round;
    networks *best;
    double decay; /* Of an epoch. */
} training;

/* The listed rows' codes, in `batch`. */
static toise_status gather_codes(toise_context *context, const training *self, const int64_t *rows,
                                 toise_floats batch)
{
    if (!self->codes.data) {
        return code_rows(context, &self->plan->coder, self->plan->data->x, rows, batch);
    }
    for (int64_t i = 0; i < batch.rows; i++) {
        memcpy(toise_floats_row(batch, i), toise_floats_row(self->codes, rows[i]),
               (size_t)batch.columns * sizeof(float));
    }
    return TOISE_OK;
}

static toise_status draw_batch(toise_context *context, const training *self, int64_t fold,
                               toise_floats batch, int64_t *rows)
{
    member *own = &self->members[fold];
    for (int64_t i = 0; i < batch.rows; i++) {
        if (own->next == own->size) {
            draw_rows(context, self->plan->data, &self->plan->folds, fold, own->size, own->order);
            own->next = 0;
        }
        rows[i] = own->order[own->next++];
    }
    return gather_codes(context, self, rows, batch);
}

/* From the objective's parameters. Those of virtual_points are an intercept. Those of proxy are the
 * classes' points p times the root of their dimensions, and its logits are 2 z . p - |p|^2. */
static void write_readout(const training *self, const float *parameters, toise_matrix readout)
{
    const int64_t dims = self->plan->dims;
    if (self->targets) {
        readout.data[0] = 1;
        readout.data[1] = parameters[0];
        return;
    }
    toise_fill(readout, 0);
    for (int64_t k = 0; k < readout.columns; k++) {
        for (int64_t d = 0; d < dims; d++) {
            const double entry = parameters[k * dims + d] / sqrt((double)dims);
            toise_row(readout, d)[k] = 2 * entry;
            toise_row(readout, dims)[k] -= entry * entry;
        }
    }
}

/* Multiplies the scores' departures from the classes' shares by the sharpness. */
static void sharpen(const training *self, double sharpness, toise_matrix from, toise_matrix to)
{
    for (int64_t i = 0; i < from.rows; i++) {
        for (int64_t k = 0; k < from.columns; k++) {
            toise_row(to, i)[k] =
                sharpness * toise_row(from, i)[k] + (1 - sharpness) * self->log_priors[k];
        }
    }
}

/* Adds the listed rows' losses under each sharpness. For targets they are all the same. */
static void add_losses(toise_context *context, const training *self, const int64_t *rows,
                       toise_matrix scores, toise_matrix room, double *losses)
{
    const double least_probability = 1e-6;
    const toise_data *data = self->plan->data;
    for (int s = 0; s < SHARPNESSES; s++) {
        if (!self->targets) {
            sharpen(self, sharpnesses[s], scores, room);
            toise_soft_max(context, room);
        }
        for (int64_t i = 0; i < scores.rows; i++) {
            double loss = 0;
            if (self->targets) {
                const double error = fabs(scores.data[i] - self->targets[rows[i]]);
                loss = self->plan->is_robust ? error : error * error;
            } else {
                loss = -log(least_probability + toise_row(room, i)[data->labels[rows[i]]]);
            }
            losses[s] += toise_row_weight(data, rows[i]) * loss;
        }
    }
}

/* Scores a fold's first `most` rows. It adds to `losses`, or if that is NULL writes `left_out`. */
static toise_status score_fold(toise_context *context, const training *self, int64_t fold,
                               const float *parameters, toise_matrix readout, int64_t most,
                               double *losses)
{
    const fold_rows *folds = &self->plan->folds;
    const int64_t *rows = folds->rows + folds->starts[fold];
    const int64_t size = folds->starts[fold + 1] - folds->starts[fold];
    const int64_t count = size < most ? size : most;
    toise_floats codes;
    toise_matrix scores;
    toise_matrix room;
    TOISE_TRY(toise_scratch_floats(context, TILE_ROWS, self->codes.columns, &codes));
    TOISE_TRY(toise_scratch_matrix(context, TILE_ROWS, self->outputs, &scores));
    TOISE_TRY(toise_scratch_matrix(context, TILE_ROWS, self->outputs, &room));
    for (int64_t first = 0; first < count; first += TILE_ROWS) {
        codes.rows = scores.rows = room.rows =
            count - first < TILE_ROWS ? count - first : TILE_ROWS;
        toise_fill(scores, 0);
        TOISE_TRY(gather_codes(context, self, rows + first, codes));
        TOISE_TRY(add_scores(context, self->map, parameters, readout, codes, 1, scores));
        if (losses) {
            add_losses(context, self, rows + first, scores, room, losses);
        }
        for (int64_t i = 0; !losses && i < scores.rows; i++) {
            toise_copy(toise_rows(scores, i, 1),
                       toise_rows(self->best->left_out, rows[first + i], 1));
        }
        TOISE_TRY(toise_poll(context));
    }
    return TOISE_OK;
}

static toise_status run_round(void *state, toise_context *context, int64_t fold)
{
    const training *self = state;
    const training_plan *plan = self->plan;
    member *own = &self->members[fold];
    const double epoch_steps = fmax((double)own->size / (double)plan->batch, FEWEST_DECAY_STEPS);
    int64_t *rows = NULL;
    toise_descent_step step = {.size = sizeof step,
                               .decay = self->decay / (plan->rate * epoch_steps)};
    TOISE_SCRATCH(context, rows, plan->batch);
    TOISE_TRY(toise_scratch_floats(context, plan->batch, self->codes.columns, &step.x));
    step.rows = rows;
    for (int64_t i = 0; i < self->round_steps; i++) {
        const double steps = (double)(self->round * self->round_steps + i);
        const double done = (steps + 0.5) / (double)(self->rounds * self->round_steps);
        step.rate = plan->rate * fmin(1, fmin(done / rising_share, (1 - done) / falling_share));
        step.mean_share = 1 / (1 + averaged_share * steps);
        TOISE_TRY(draw_batch(context, self, fold, step.x, rows));
        TOISE_TRY(toise_descend(context, own->descent, &step));
    }
    const float *mean = toise_descent_mean(own->descent);
    toise_matrix readout;
    TOISE_TRY(toise_scratch_matrix(context, plan->dims + 1, self->outputs, &readout));
    write_readout(self, mean + toise_flat_map_size(self->map), readout);
    memset(own->losses, 0, sizeof own->losses);
    const double judges = fmin(MOST_JUDGES, ceil(MOST_JUDGED_SCORES / (double)self->outputs));
    return score_fold(context, self, fold, mean, readout, (int64_t)judges, own->losses);
}

static toise_matrix readout_of(const training *self, int64_t fold)
{
    return toise_rows(self->best->readouts, fold * (self->plan->dims + 1), self->plan->dims + 1);
}

static void keep_as_best(toise_context *context, const training *self, double sharpness)
{
    const int64_t size = toise_flat_map_size(self->map);
    for (int64_t f = 0; f < self->plan->folds.count; f++) {
        const float *mean = toise_descent_mean(self->members[f].descent);
        const toise_matrix readout = readout_of(self, f);
        const toise_matrix constants = toise_rows(readout, readout.rows - 1, 1);
        toise_from_floats(context, toise_floats_view(mean, 1, size),
                          toise_rows(self->best->parameters, f, 1));
        write_readout(self, mean + size, readout);
        toise_scale(context, (readout.rows - 1) * readout.columns, sharpness, readout.data);
        sharpen(self, sharpness, constants, constants);
    }
    self->best->epochs = self->plan->epochs * (double)(self->round + 1) / (double)self->rounds;
}

/* The least of the folds' total losses, and its sharpness. */
static double total_loss(const training *self, double *sharpness)
{
    double least = INFINITY;
    for (int s = 0; s < SHARPNESSES; s++) {
        double total = 0;
        for (int64_t f = 0; f < self->plan->folds.count; f++) {
            total += self->members[f].losses[s];
        }
        if (total < least) {
            least = total;
            *sharpness = sharpnesses[s];
        }
    }
    return least;
}

static toise_status leave_out(void *state, toise_context *context, int64_t fold)
{
    const training *self = state;
    const toise_matrix kept = toise_rows(self->best->parameters, fold, 1);
    toise_floats parameters;
    TOISE_TRY(toise_scratch_floats(context, 1, kept.columns, &parameters));
    toise_to_floats(context, kept, parameters);
    return score_fold(context, self, fold, parameters.data, readout_of(self, fold), INT64_MAX,
                      NULL);
}

static toise_status for_each_fold(toise_context *context, training *self, toise_task task)
{
    const toise_loop loop = {.size = sizeof loop,
                             .count = self->plan->folds.count,
                             .work = INFINITY,
                             .state = self,
                             .task = task,
                             .serial = toise_part_is(self->plan->objective, TOISE_SERIAL)};
    toise_random_bits(toise_stream(context)); /* The tasks' streams follow from this one. */
    return toise_run_loop(context, &loop);
}

/* The objective gets the outcomes beside a column of zeros, as the rows may have gaps. */
static toise_status start_members(toise_context *context, training *self)
{
    const training_plan *plan = self->plan;
    const toise_data *given = plan->data;
    toise_array *zeros = NULL;
    toise_data *outcomes = NULL;
    TOISE_HOLD(context, zeros, toise_array_new(context, given->x.rows, 1, &zeros));
    const toise_data description = {.size = sizeof description,
                                    .array = zeros,
                                    .labels = given->labels,
                                    .classes = given->classes,
                                    .targets = self->targets};
    TOISE_HOLD(context, outcomes, toise_data_new(context, &description, &outcomes));
    const toise_training parts = {.size = sizeof parts,
                                  .map = plan->map,
                                  .objective = plan->objective,
                                  .data = outcomes,
                                  .dims = plan->dims};
    toise_floats batch;
    int64_t *rows = NULL;
    TOISE_TRY(toise_scratch_floats(context, plan->batch, self->codes.columns, &batch));
    TOISE_SCRATCH(context, rows, plan->batch);
    TOISE_SCRATCH(context, self->members, plan->folds.count);
    for (int64_t f = 0; f < plan->folds.count; f++) {
        member *own = &self->members[f];
        own->size = own->next = given->x.rows - plan->folds.starts[f + 1] + plan->folds.starts[f];
        TOISE_SCRATCH(context, own->order, own->size);
        TOISE_TRY(draw_batch(context, self, f, batch, rows));
        TOISE_TRY(toise_descent_start(context, &parts, batch, rows, &own->descent));
    }
    return TOISE_OK;
}

static toise_status run_rounds(toise_context *context, training *self)
{
    const toise_data *data = self->plan->data;
    if ((double)self->codes.rows * (double)self->codes.columns <= most_kept_codes) {
        TOISE_TRY(toise_scratch_floats(context, data->x.rows, self->codes.columns, &self->codes));
        TOISE_TRY(code_rows(context, &self->plan->coder, data->x, NULL, self->codes));
    }
    TOISE_TRY(start_members(context, self));
    double least = INFINITY;
    for (int64_t best_round = 0; self->round < self->rounds; self->round++) {
        double sharpness = 1;
        TOISE_TRY(toise_progress(context, "network", self->round, self->rounds));
        TOISE_TRY(for_each_fold(context, self, run_round));
        const double loss = total_loss(self, &sharpness);
        if (loss > (1 - least_gain) * least) {
            self->decay = fmax(self->decay, fmin(decay_rise * self->decay, most_decay));
        } else {
            self->decay /= decay_fall;
        }
        if (loss < least || self->round == 0) {
            least = loss;
            best_round = self->round;
            keep_as_best(context, self, sharpness);
        } else if (3 * (self->round - best_round) >= self->rounds && loss > clearly_worse * least) {
            break;
        }
    }
    if (!self->best->left_out.data) {
        return TOISE_OK;
    }
    return for_each_fold(context, self, leave_out);
}

/* The networks are judged about once an epoch, or more often if only a part of each fold judges. */
static int64_t count_rounds(const training_plan *plan)
{
    const double fold_size = (double)plan->data->x.rows / (double)plan->folds.count;
    const double rounds = plan->epochs * fmax(1, fold_size / MOST_JUDGES);
    return (int64_t)toise_clamp(rounds, FEWEST_ROUNDS, MOST_ROUNDS);
}

toise_status train_networks(toise_context *context, const training_plan *plan,
                            const double *targets, networks *best)
{
    const toise_data *data = plan->data;
    const int64_t count = plan->folds.count;
    const double rows = (double)data->x.rows * (1 - 1 / (double)count);
    const int64_t rounds = count_rounds(plan);
    training self = {.plan = plan,
                     .targets = targets,
                     .codes = toise_floats_view(NULL, data->x.rows, plan->coder.codes.columns),
                     .rounds = rounds,
                     .outputs = targets ? 1 : data->class_count,
                     .round_steps =
                         (int64_t)ceil(plan->epochs * rows / (double)(plan->batch * rounds)),
                     .decay = plan->decay,
                     .best = best};
    TOISE_SCRATCH(context, self.log_priors, self.outputs);
    const double total = toise_total_weight(data);
    for (int64_t k = 0; k < data->class_count; k++) {
        self.log_priors[k] = log(toise_class_weight(data, k)) - log(total);
    }
    TOISE_HOLD(context, self.map,
               toise_flat_map_new(context, plan->map, self.codes.columns, plan->dims, &self.map));
    TOISE_TRY(
        toise_scratch_matrix(context, count, toise_flat_map_size(self.map), &best->parameters));
    TOISE_TRY(
        toise_scratch_matrix(context, count * (plan->dims + 1), self.outputs, &best->readouts));
    const toise_mark mark = toise_scratch_mark(context);
    return toise_rewind(context, mark, run_rounds(context, &self));
}
