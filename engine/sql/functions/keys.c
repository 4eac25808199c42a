// Functions that only the engine calls, to tell rows apart and to put them in order.
#include "base/value/json_path.h"
#include "base/value/key.h"
#include "sql/plan/function.h"
#include "sql/plan/identity.h"

static bool run_row_id(Call *c) {
    enum { LINEAGE_DIGITS = 8, DIGITS = 20 };
    char *text = arena_alloc(c->arena, DIGITS + 1);
    Uint128 id = (Uint128)c->args[0].n << 4 * (DIGITS - LINEAGE_DIGITS) | (Uint128)c->args[1].n;
    for (int i = DIGITS; i--; id >>= 4) text[i] = "0123456789abcdef"[id & 15];
    text[0] = 'f'; // so that no program takes it for a number
    return give_text(c, (Text){text, DIGITS});
}

static bool run_identity(Call *c) {
    SCOPED_BUFFER(out);
    identity_encode(&out, c->expr->args, c->args);
    return give_buffer(c, &out);
}

static void add_spelling(Buffer *out, Type type, const Value *value) {
    row_encode(out, (Fields){&(Field){"", type}, 1}, value);
}

// Bytes that are the same exactly for identical values.
static bool run_spelling(Call *c) {
    SCOPED_BUFFER(out);
    add_spelling(&out, call_type(c, 0), &c->args[0]);
    return give_buffer(c, &out);
}

// Bytes that sort as the keys of an ORDER BY do. Each key is three arguments: its value, DESC, and NULLS FIRST.
static bool run_position(Call *c) {
    SCOPED_BUFFER(out);
    for (int i = 0; i + 2 < c->count; i += 3)
        key_encode_sorted(&out, call_type(c, i), &c->args[i], c->args[i + 1].n, c->args[i + 2].n);
    return give_buffer(c, &out);
}

// Bytes that sort paths as FLATTEN gives them, where their text would put [10] before [2].
static bool run_path_position(Call *c) {
    SCOPED_BUFFER(out);
    PathStep step;
    for (Text rest = c->args[0].text; rest.size && json_path_take(c->arena, &rest, &step);) {
        if (step.index >= 0)
            key_encode(&out, type_of(TYPE_NUMBER), &(Value){.n = step.index});
        else
            key_add_escaped(&out, step.key);
    }
    return give_buffer(c, &out);
}

// Of a value and its row's position: bytes that put the first of several spellings first. A value that has only one
// spelling gets none, so that its rows can be counted together.
static bool run_tie_break(Call *c) {
    SCOPED_BUFFER(out);
    if (value_has_spellings(call_type(c, 0), &c->args[0])) {
        key_encode(&out, call_type(c, 1), &c->args[1]);
        add_spelling(&out, call_type(c, 0), &c->args[0]); // so that an update to another is a change
    }
    return give_buffer(c, &out);
}

static const Function FUNCTIONS[] = {
    {"ROW ID", "ii>s", run_row_id, INTERNAL},
    {"IDENTITY OF", "[?*>x", run_identity, INTERNAL | TAKES_NULL},
    {"SPELLING OF", "?>x", run_spelling, INTERNAL | NEVER_FAILS},
    {"POSITION OF", "[?*>x", run_position, INTERNAL | TAKES_NULL | NEVER_FAILS},
    {"PATH POSITION", "s>x", run_path_position, INTERNAL | NEVER_FAILS},
    {"TIE BREAK", "?\?>x", run_tie_break, INTERNAL | NEVER_FAILS},
};

PORTABLE_FAMILY(KEY_FUNCTIONS, "Hashes and encodings", FUNCTIONS);
