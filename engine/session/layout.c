// Merges two lists of columns.
#include "session/layout.h"

Fields layout_fields(Arena *arena, const char *own, const char *snowflake, bool for_driver) {
    Fields merged = fields_parse(arena, own);
    if (!snowflake) return merged;
    Fields theirs = fields_parse(arena, snowflake);
    int own_count = merged.count;
    FOR_EACH (field, theirs) {
        int index = 0;
        while (index < own_count && !same(merged.items[index].name, field->name)) index++;
        if (index < own_count)
            field->type = merged.items[index].type;
        else
            PUSH(arena, merged, *field);
    }
    return for_driver ? theirs : merged;
}
