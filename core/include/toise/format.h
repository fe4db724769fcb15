/* A format reads and writes one kind of file. */
#ifndef TOISE_FORMAT_H
#define TOISE_FORMAT_H

#include <toise/part.h>

typedef struct {
    TOISE_PLUGIN_FIELDS;
} toise_format;

#define TOISE_FORMAT(name, ...) TOISE_EXPORT(toise_format, "format", #name, __VA_ARGS__)

#endif
