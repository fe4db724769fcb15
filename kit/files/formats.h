/* Choosing a format. The parts are held in scratch. */
#ifndef FILES_FORMATS_H
#define FILES_FORMATS_H

#include <toise/format.h>

static inline const toise_format *format_slots(const toise_part *format)
{
    return (const toise_format *)toise_part_plugin(format);
}

/* The format with this name or extension. */
toise_status format_named(toise_context *context, const char *word, const toise_part **format);

/* The format that is surest of the source's first bytes. It leaves the source at its start. */
toise_status format_probed(toise_context *context, const toise_reading *reading,
                           const toise_part **format);

/* Puts the file's name in front of the message of a failure, and returns `status`. */
toise_status blame_file(toise_context *context, const char *path, toise_status status);

/* Sends each string of the list to the host as a warning about this file. */
toise_status warn_of_file(toise_context *context, const char *path, const toise_list *warnings);

#endif
