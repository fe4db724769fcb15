/* Writing a file so that a failure leaves the old one whole. */
#ifndef FILES_OUTPUT_H
#define FILES_OUTPUT_H

#include <toise/format.h>

typedef toise_status (*write_slot)(const void *self, toise_context *context,
                                   toise_writing *writing);

typedef struct {
    write_slot slot;
    const void *self;
    toise_writing *writing;
    bool seeks;        /* The slot needs a stream that can seek. */
    unsigned withheld; /* Permissions that a new file does not get, beside those of the umask. */
} writer;

/* Gives the slot its stream, and then puts what it wrote at `path`. */
toise_status write_file(toise_context *context, const char *path, const writer *job);

/* The same into `bytes`, a new object. */
toise_status write_to_memory(toise_context *context, const writer *job, char **bytes, size_t *size);

#endif
