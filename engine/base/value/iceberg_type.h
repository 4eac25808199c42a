// What an Iceberg table can hold.
#pragma once

#include "base/value/type.h"

// Its times are in microseconds. A column with more digits would show other engines other values.
Type type_in_iceberg(Type type);
