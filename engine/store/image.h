// A row's image: the values of some or all of its columns, as bytes. docs/format.md has their form.
//
// Each value names its column by id, so an image outlasts changes to the table's columns.
#pragma once

#include "base/varint.h"
#include "store/table.h"

void image_add_value(Buffer *image, const Column *column, const Value *value);
Text image_encode(Buffer *image, Columns columns, const Value *row); // in place of what the buffer had

// Sets the values that the image has, and leaves the others. Text is borrowed. False if it is damaged.
bool image_decode(Text image, Columns columns, Value *row);

// What a row holds in a column that was added after it was written.
Value column_missing_value(const Column *column);
