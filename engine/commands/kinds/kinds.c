// The descriptors, by number.
#include "base/syntax/kind.h"

#define KIND_ADDRESS(name, number) [number] = &name##_KIND,
const Kind *const KINDS[KIND_COUNT] = {EACH_KIND(KIND_ADDRESS)};
