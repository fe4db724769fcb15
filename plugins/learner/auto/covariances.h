/* Rows that are covariance matrices. `auto` takes them to their tangent space, where they are
 * vectors like any others. */
#ifndef AUTO_COVARIANCES_H
#define AUTO_COVARIANCES_H

#include <toise/learner.h>

/* Lists the stages that take the rows there, in scratch. There are none unless all the rows are
 * positive definite or semidefinite. If most are, `odd_row` is the first that is not; else -1. */
toise_status list_tangent_stages(toise_context *context, const toise_data *data,
                                 toise_list **stages, int64_t *odd_row);

/* Fits those stages, and replaces the data by their tangent vectors. Unless `fitting` is NULL, it
 * gets the stages. */
toise_status take_tangents(toise_context *context, toise_fitting *fitting, const toise_list *stages,
                           const toise_data **data);

/* Adds the predictors that tangent vectors need beside those of any table. */
toise_status add_tangent_predictors(toise_context *context, const toise_data *data,
                                    toise_list *learners);

/* Adds the learners that measure between the matrices themselves. */
toise_status add_geodesic_learners(toise_context *context, const toise_data *data,
                                   const toise_list *stages, toise_list *learners);

#endif
