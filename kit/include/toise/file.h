/* Data sets and models in files. The formats are plugins. Loading never runs code from a file, and
 * a failed save leaves the old file whole. The path "-" is standard input or output. */
#ifndef TOISE_FILE_H
#define TOISE_FILE_H

#include <toise/model.h>

/* The schema of the options that the next calls take: `format`, `label`, `missing` and the rest. */
TOISE_API const toise_option *toise_load_options(void);

/* The values of the option `like`: what a file needs to give the columns of this data or model. */
TOISE_API toise_status toise_data_like(toise_context *context, const toise_data *data,
                                       toise_map **like);
TOISE_API toise_status toise_model_like(toise_context *context, const toise_model *model,
                                        toise_map **like);

/* `options` may be NULL. The data's report says how the file was read. Large float32 or sparse
 * rows stay as they are, and `x` then has no data: see `storage`, and toise_data_dense. */
TOISE_API toise_status toise_load(toise_context *context, const char *path,
                                  const toise_map *options, toise_data **data);

/* Reads a file whose lines name things and may differ in width, such as one of pairs. Each item of
 * `lines` is a list: the line's number, and then at most `most` of its cells, as strings. Titles
 * and a header are among them. Only the options that say how to read a file have an effect. */
TOISE_API toise_status toise_load_cells(toise_context *context, const char *path,
                                        const toise_map *options, int64_t most, toise_list **lines);

/* A bundled set, or one in a folder of TOISE_DATA. `test` is set to its own test rows, or NULL. */
TOISE_API toise_status toise_dataset(toise_context *context, const char *name, toise_data **data,
                                     toise_data **test);

/* The path of such a set's file, in scratch: for toise_load with options. */
TOISE_API toise_status toise_dataset_path(toise_context *context, const char *name,
                                          const char **path);

/* An object that reads a file in batches with the same columns. It serves one thread at a time. */
typedef struct toise_batches toise_batches;

TOISE_API toise_status toise_batches_open(toise_context *context, const char *path,
                                          const toise_map *options, toise_batches **batches);

/* The next batch, of at most `rows` rows; NULL at the end. */
TOISE_API toise_status toise_batches_next(toise_context *context, toise_batches *batches,
                                          int64_t rows, toise_data **batch);

/* The permissions that a new file must not get, to be no more readable than this one: 0077 if only
 * its owner may read it. Data sets and models remember those of their files, for their saves. */
TOISE_API unsigned toise_file_withheld(const char *path);

/* The extension gives the format; standard output gets CSV. */
TOISE_API toise_status toise_data_save(toise_context *context, const toise_data *data,
                                       const char *path);
TOISE_API toise_status toise_matrix_save(toise_context *context, toise_matrix matrix,
                                         const char *path);

/* Saves any bytes, such as a table of results, with the same care for the old file. */
TOISE_API toise_status toise_bytes_save(toise_context *context, const void *bytes, size_t size,
                                        const char *path);

/* The same for bytes that tell of a model or a data set, either of which may be NULL. A new file is
 * no more readable than their own would be. */
TOISE_API toise_status toise_derived_save(toise_context *context, const toise_model *model,
                                          const toise_data *data, const void *bytes, size_t size,
                                          const char *path);

/* toise_bytes_save, for bytes that are not in memory at once. Each call of `next` gives more, which
 * stay valid until the next call, or sets `bytes` to NULL at the end. */
typedef toise_status (*toise_next_bytes)(void *state, toise_context *context, const char **bytes,
                                         size_t *size);
TOISE_API toise_status toise_stream_save(toise_context *context, toise_next_bytes next, void *state,
                                         const char *path);

/* A model file is a .npz, whatever its name. */
TOISE_API toise_status toise_model_save(toise_context *context, const toise_model *model,
                                        const char *path);
TOISE_API toise_status toise_model_load(toise_context *context, const char *path,
                                        toise_model **model);

/* The same file in memory. `bytes` is an object: release it. */
TOISE_API toise_status toise_model_to_bytes(toise_context *context, const toise_model *model,
                                            char **bytes, size_t *size);
TOISE_API toise_status toise_model_from_bytes(toise_context *context, const void *bytes,
                                              size_t size, toise_model **model);

#endif
