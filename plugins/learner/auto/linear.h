/* What the two files of the route for one linear map share. */
#ifndef AUTO_LINEAR_H
#define AUTO_LINEAR_H

#include "auto.h"

enum { DEEP_RESULTS = 1000 };

/* Scores that differ by less are taken as equal. */
static const double least_gain = 0.002;

typedef struct {
    auto_fit job;
    menu_request problem;
    const toise_data *uncoded; /* The rows before `encode`. */
    const toise_data *sample;  /* The rows that the candidates are tried on. */
    toise_list *maps;          /* The menu's candidates, and then the user's. */
    int64_t own_maps;
    toise_candidate_score *scores;
    toise_candidate_score *unseen; /* The same on unseen classes, or NULL. */
    double held_out;               /* How many pairs or triplets were scored. */
    bool searches_deeper;          /* The job's measure is no longer the one that was asked for. */
} linear_fit;

/* ---- tuples.c ---- */

/* A sample to cross-validate on, held in scratch. Pairs and triplets replace any labels. */
toise_status draw_tuples(toise_context *context, const auto_fit *job, const toise_data **sample);

/* Sets the rounds of the cross-validation, and its measure, which becomes the job's too. */
toise_status plan_for_tuples(toise_context *context, linear_fit *self,
                             toise_cross_validation *rules);

/* The first candidate, from the plain one on, that is about as good as the best. */
int64_t choose_by_tuples(const linear_fit *self);

#endif
