/* The trainer's map for two sides: one matrix for the queries of a batch, and one for its
 * documents.
 *
 * Each is L = start + T P, and P is learned. T whitens that side's rows, so that a step moves them
 * about equally along every axis. That takes a fraction of the steps that L itself would, and finds
 * a better map. The cost has the penalty pull |L - start|^2 / 2.
 *
 * Every gradient in L lies in the span of the side's rows. So if those are fewer than the columns,
 * T needs only a column for each, and the steps are the same at a fraction of the work. */
#ifndef ADAPTER_MAPS_H
#define ADAPTER_MAPS_H

#include <toise/mapping.h>

typedef enum { QUERIES, DOCUMENTS } side;

/* The map, held in scratch. With `query_only`, it leaves the documents as they are. */
toise_status make_two_maps(toise_context *context, bool query_only, double pull,
                           const toise_part **map);

/* A side's L, in scratch. */
toise_status learned_matrix(toise_context *context, const toise_pass *pass, side which,
                            toise_matrix *matrix);

/* Evenly spaced rows of one side, at length 1, in scratch. */
toise_status sample_side(toise_context *context, const toise_data *data, side which,
                         toise_matrix *rows);

#endif
