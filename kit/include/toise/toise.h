/* All that a host application needs. A plugin includes the header of its kind instead. */
#ifndef TOISE_TOISE_H
#define TOISE_TOISE_H

#include <toise/answers.h>
#include <toise/audit.h>
#include <toise/columns.h>
#include <toise/data.h>
#include <toise/file.h>
#include <toise/judgements.h>
#include <toise/model.h>
#include <toise/online.h>
#include <toise/part.h>
#include <toise/ranking.h>
#include <toise/retrieval.h>
#include <toise/rows.h>
#include <toise/runtime.h>
#include <toise/search.h>
#include <toise/splits.h>
#include <toise/texts.h>
#include <toise/trial.h>
#include <toise/whole_numbers.h>

#endif
