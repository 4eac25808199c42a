// What the small files share.
#pragma once

#include "frontends/file/session_dir.h"
#include "sql/bind/binder.h"

typedef bool Printer(Job *job, const Object *object, Buffer *out);

static inline bool print_with(const FirnCall *call, Printer *print, Buffer *out) {
    Operation op;
    return operation_begin(&op, call) && operation_end(&op, print(&op.job, op.object, out));
}

// Defines a file's function, whose body follows as that of a Printer.
#define TEXT_FILE(name)                                                                                                \
    static Printer print_##name;                                                                                       \
    bool firn_##name(const FirnCall *call, Buffer *out) {                                                              \
        return print_with(call, print_##name, out);                                                                    \
    }                                                                                                                  \
    static bool print_##name(Job *job, __attribute__((unused)) const Object *object, Buffer *out)
