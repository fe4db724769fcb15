/* The state of one minimisation. */
#ifndef MINIMIZE_MINIMIZER_H
#define MINIMIZE_MINIMIZER_H

#include <toise/optimizer.h>

#include "line_search.h"

enum { WINDOW = 5 }; /* The steps over which a kinked cost must fall. */

typedef struct {
    toise_search search; /* First, so that the optimizer's pointer to it leads back here. */
    const toise_part *optimizer;
    toise_problem problem; /* The caller's, with zeros for the fields that it lacks. */
    double tolerance;
    bool stochastic; /* The optimizer asks for batches... */
    bool on_batches; /* ...and has been given one. */
    bool stopped;    /* By the problem's callback. */

    product space;
    iterate current;
    iterate other;  /* The last point between steps, and the trial point during one. */
    bool has_trial; /* `other` is a trial point that may be accepted. */
    double *carried;

    double last_distance;        /* How far the last line search went. */
    double recent_costs[WINDOW]; /* Before each of the last steps, in a ring. */
    line_outcome outcome;
    toise_list *history; /* NULL without a report. */
} minimizer;

/* Adds the current cost and gradient to the history. */
toise_status minimizer_record(toise_context *context, minimizer *run);

#endif
