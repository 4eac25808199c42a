// How firnfs knows a row file that it wrote itself.
//
// A table's format options describe the files of other programs. firnfs writes the same text whatever they are, and so
// must not read that text by them: under NULL_IF = ('NA') the text NA would come back as NULL. So the files of such a
// table are signed, in a way that a CSV or JSON parser passes over and that no usual program writes:
//
//     ID,PRICE,"NOTE"        only the last name is in quotes; if it is alone or needs them, there is a byte-order mark
//     {<tab>"ID":1}          a tab follows the brace, and one more for each VARIANT that is left out for being NULL
//
// A stream's changes need no signature, since their last three columns tell them.
#pragma once

#include "base/format/record.h"
#include "base/format/writer.h"
#include "session/job.h"
#include "store/table.h"

RowStyle signature_style(Job *job, const Table *table, Format format); // how the table's row files are written

typedef enum {
    AUTHOR_OTHER,
    AUTHOR_ALIKE, // the header names columns just as firnfs does, and is not signed
    AUTHOR_FIRNFS,
} Author;

// By the start of a file, which has not been decoded. With `evolves`, a name need not be one of the columns.
Author signature_read(Text start, Format format, Columns columns, bool evolves);

int signature_nulls(Text row); // that a row of JSON leaves out; -1 if it is not signed
