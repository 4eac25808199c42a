// Usage: unit GROUP
#include "unit.h"

#include "engine.h"

#include <stdio.h>

const char *scratch_directory(void) {
    const char *directory = getenv("BATS_TEST_TMPDIR");
    return directory ? directory : "/tmp";
}

int fixture_open(void **state) {
    Fixture *f = *state = memory_alloc(sizeof *f);
    snprintf(f->directory, sizeof f->directory, "%s/store-XXXXXX", scratch_directory());
    waiter_init(&f->waiter);
    FirnOptions options = {mkdtemp(f->directory), "/nowhere", .manual_clock = true, .relaxed_sync = true};
    f->firn = firn_open(&options, &f->error);
    f->session = f->firn ? client_connect(f->firn, &(Login){"owner", true}, &f->waiter, &f->error) : NULL;
    return !f->session;
}

int fixture_close(void **state) {
    Fixture *f = *state;
    client_close(f->session);
    firn_close(f->firn);
    free(f);
    return 0;
}

void fixture_run(Fixture *f, const char *sql) {
    Request *request = request_prepare(f->session, text_of(sql), &f->error);
    if (!request || !request_execute(request)) fail_msg("%s: %s", sql, f->error.message);
    request_close(request);
}

int main(int count, char **arguments) {
    static const struct {
        const char *name;
        int (*run)(void);
    } groups[] = {{"client", test_client},   {"decimal", test_decimal},     {"equality", test_equality},
                  {"json", test_json},       {"lexer", test_lexer},         {"log", test_log},
                  {"packing", test_packing}, {"plan", test_plan},           {"sorter", test_sorter},
                  {"time", test_time},       {"turnstile", test_turnstile}, {"vectors", test_vectors}};
    for (int i = 0; i < COUNT_OF(groups) && count == 2; i++)
        if (same(groups[i].name, arguments[1])) return groups[i].run() != 0;
    fprintf(stderr, "Usage: unit GROUP\n");
    return 2;
}
