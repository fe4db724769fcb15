#ifndef PLUGINS_PART_H
#define PLUGINS_PART_H

#include <toise/part.h>

/* Passes a slot's status on. A failure's message is made to mention the plugin, unless it does. */
toise_status blame(toise_context *context, const toise_plugin *plugin, toise_status status);

#endif
