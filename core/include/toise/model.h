/* Fitting and using models. A model is a list of stages. It never changes, and many threads may use
 * it at once, each with its own context, unless toise_model_is_serial. */
#ifndef TOISE_MODEL_H
#define TOISE_MODEL_H

#include <toise/data.h>
#include <toise/part.h>

/* The same seed, data and thread count give the same bits. A learner that takes only numbers gets
 * dates, categories and text through the stages of toise_prepare_learner. */
TOISE_API toise_status toise_fit(toise_context *context, const toise_part *learner,
                                 const toise_data *data, uint64_t seed, toise_model **model);

/* The same, and then fits `classifier` on the embedded rows, unless it is NULL or the model
 * predicts already. The report is the learner's. */
TOISE_API toise_status toise_fit_classifier(toise_context *context, const toise_part *learner,
                                            const toise_part *classifier, const toise_data *data,
                                            uint64_t seed, toise_model **model);

/* toise_fit, which also embeds the training rows. Learn from these, and not from what
 * toise_transform makes of them: their codes of categories and text hide each row's own outcome. */
TOISE_API toise_status toise_fit_transform(toise_context *context, const toise_part *learner,
                                           const toise_data *data, uint64_t seed,
                                           toise_model **model, toise_data **embedded);

/* ---- What a model holds ---- */

/* The widths of a row before and after toise_transform. */
TOISE_API int64_t toise_model_inputs(const toise_model *model);
TOISE_API int64_t toise_model_outputs(const toise_model *model);

/* Classes, if it has any, and otherwise numbers. */
TOISE_API bool toise_model_predicts(const toise_model *model);

/* Whether toise_neighbors can answer: its last stage keeps rows or centres. */
TOISE_INTERNAL bool toise_model_has_neighbors(const toise_model *model);

/* Whether its stages accept rows with NaN. */
TOISE_INTERNAL bool toise_model_takes_gaps(const toise_model *model);

/* Whether the model, and so its file, holds training rows, as they came or embedded. */
TOISE_API bool toise_model_holds_rows(const toise_model *model);

/* Whether it runs a TOISE_SERIAL part, and so serves one thread at a time. If that part is written
 * in Lua, a call from any thread but that of its Lua state is an error. */
TOISE_API bool toise_model_is_serial(const toise_model *model);

/* From the training data; each is NULL if that had none. Predictions index the classes. */
TOISE_API const toise_list *toise_model_features(const toise_model *model);
TOISE_API const toise_list *toise_model_classes(const toise_model *model);
TOISE_API const toise_map *toise_model_schema(const toise_model *model);

/* The shape of the training rows: 0 by 0 unless they were matrices. */
TOISE_API toise_row_shape toise_model_row_shape(const toise_model *model);

/* The permissions that the training file lacked, and so a file made from the model must. */
TOISE_INTERNAL unsigned toise_model_withheld(const toise_model *model);

/* Sets them, for a model that was just read from a file and that nothing else uses yet. */
TOISE_INTERNAL void toise_model_withhold(toise_model *model, unsigned permissions);

/* What the learner said of the fit; always the list `warnings`. */
TOISE_API const toise_map *toise_model_report(const toise_model *model);

/* All of the model, as a file holds it: { version =, inputs =, features =, classes =, schema =,
 * report =, stages = { { learner =, options =, state = }, ... } }. It holds no part. */
TOISE_API toise_status toise_model_to_tree(toise_context *context, const toise_model *model,
                                           toise_map **tree);

/* Checks everything in such a tree, and opens its stages. */
TOISE_API toise_status toise_model_from_tree(toise_context *context, const toise_map *tree,
                                             toise_model **model);

/* For a linear model, L and b with transform(x) = x L + b. `offset` may be NULL. */
TOISE_API toise_status toise_model_components(toise_context *context, const toise_model *model,
                                              toise_array **components, toise_array **offset);

/* As toise_model_components, but the model may end by scaling each row of x L + b to length 1, and
 * `normalize` is set to whether it does. */
TOISE_API toise_status toise_model_affine(toise_context *context, const toise_model *model,
                                          toise_array **components, toise_array **offset,
                                          bool *normalize);

/* For a linear model, M = L L^T. */
TOISE_API toise_status toise_model_metric(toise_context *context, const toise_model *model,
                                          toise_array **metric);

/* Maps the name of each of the training file's columns to its share of the effect on the
 * predictions: how much they change with that column, squared. For a model that only embeds, it is
 * the share of the squared distance between rows. They sum to 1. Column 3 is "x3" if it has no
 * name. */
TOISE_API toise_status toise_model_importances(toise_context *context, const toise_model *model,
                                               toise_map **importances);

/* ---- Models made from others ---- */

/* A model with the same distance, whose neighbours and votes also come from the data's rows. They
 * are numbered on from the model's own, and are no longer novel. A model that keeps no rows gains a
 * last stage that does. */
TOISE_API toise_status toise_model_with_rows(toise_context *context, const toise_model *model,
                                             const toise_data *data, toise_model **extended);

/* A model with the same distance, without the final classifier or index and the rows in that. */
TOISE_API toise_status toise_model_without_classifier(toise_context *context,
                                                      const toise_model *model,
                                                      toise_model **distance);

/* The same model with another report. */
TOISE_INTERNAL toise_status toise_model_with_report(toise_context *context,
                                                    const toise_model *model,
                                                    const toise_map *report, toise_model **copy);

/* ---- Using it. Results go to the caller's memory; a few rows allocate nothing. ---- */

/* Embeds x into z, which has toise_model_outputs columns. A final classifier is skipped. */
TOISE_API toise_status toise_transform(toise_context *context, const toise_model *model,
                                       toise_matrix x, toise_matrix z);

/* The data's rows in the model's order of columns: matched by name if both have names, and
 * otherwise by position. The calls that take a data set do this themselves. */
TOISE_API toise_status toise_model_align(toise_context *context, const toise_model *model,
                                         const toise_data *data, toise_array **x);

/* The same rows, dense and held in scratch. Until that is rewound, an error about one of them
 * names it by its place in the data's file, even if rows before it were dropped. */
TOISE_API toise_status toise_query_rows(toise_context *context, const toise_model *model,
                                        const toise_data *data, toise_matrix *x);

/* toise_transform, for a data set. The result keeps all that is known of the rows. */
TOISE_API toise_status toise_transform_data(toise_context *context, const toise_model *model,
                                            const toise_data *data, toise_data **embedded);

/* The learned distance, not squared, between row i of a and row i of b, for each i. */
TOISE_API toise_status toise_distance(toise_context *context, const toise_model *model,
                                      toise_matrix a, toise_matrix b, double *distances);

/* Each row's class, as a position in toise_model_classes. */
TOISE_API toise_status toise_predict(toise_context *context, const toise_model *model,
                                     toise_matrix x, int32_t *labels);

/* Each row's target, for a model that was fitted on targets. */
TOISE_API toise_status toise_predict_numbers(toise_context *context, const toise_model *model,
                                             toise_matrix x, double *numbers);

/* Each class's probability for each row. None is exactly 0. */
TOISE_API toise_status toise_probabilities(toise_context *context, const toise_model *model,
                                           toise_matrix x, toise_matrix probabilities);

/* Each class's share of each row's vote. */
TOISE_API toise_status toise_votes(toise_context *context, const toise_model *model, toise_matrix x,
                                   toise_matrix votes);

/* Each row's k nearest training rows and their distances, nearest first: x.rows times k of each. */
TOISE_API toise_status toise_neighbors(toise_context *context, const toise_model *model,
                                       toise_matrix x, int64_t k, int64_t *rows, double *distances);

/* The id of a row that toise_neighbors gave, in scratch. If the training data had no ids, it is the
 * row's number in their file, from 1. */
TOISE_API toise_status toise_neighbor_id(toise_context *context, const toise_model *model,
                                         int64_t row, const char **id);

/* The target of such a row, or NaN if it has none. */
TOISE_API double toise_neighbor_target(const toise_model *model, int64_t row);

/* The value of the measure of this name, with its default options: see <toise/measure.h>. Labels
 * are matched by name. NULL is "accuracy", or "r2" for data with targets. */
TOISE_API toise_status toise_score(toise_context *context, const toise_model *model,
                                   const toise_data *data, const char *measure, double *score);

#endif
