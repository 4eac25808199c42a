// SQL's tokens.
#include "unit.h"

#include "base/syntax/lexer.h"

TEST(each_token_has_its_kind_and_meaning) {
    static const struct {
        const char *source;
        TokenKind kind;
        const char *text;
    } cases[] = {{"metadata$Action", TOKEN_WORD, "METADATA$ACTION"},
                 {"\"a\"\"b\"", TOKEN_QUOTED, "a\"b"},
                 {"'it''s\\n\\x41'", TOKEN_STRING, "it's\nA"},
                 {"$$a\\n';$$", TOKEN_STRING, "a\\n';"},
                 {"1.5e-3", TOKEN_NUMBER, "1.5e-3"},
                 {"X'4A'", TOKEN_BINARY, "4A"},
                 {"$name", TOKEN_VARIABLE, "NAME"},
                 {"@box/a.csv", TOKEN_LOCATION, "@box/a.csv"},
                 {"/* ; */ :: -- ;", TOKEN_SYMBOL, "::"}};
    SCOPED_ARENA(arena);
    for (int i = 0; i < COUNT_OF(cases); i++) {
        Lexer lexer = {&arena, text_of(cases[i].source), {1, 1}, false};
        Token token = lexer_next(&lexer);
        assert_int_equal(token.kind, cases[i].kind);
        assert_string_equal(token.text.data, cases[i].text);
        assert_int_equal(lexer_next(&lexer).kind, TOKEN_END);
    }
}

TEST(a_column_counts_characters) {
    Lexer lexer = {NULL, text_of("a\n'\xc5\xbc' b"), {1, 1}, false};
    lexer_next(&lexer);
    lexer_next(&lexer);
    Position at = lexer_next(&lexer).at;
    assert_true(at.line == 2 && at.column == 5);
}

TEST(a_token_that_more_text_could_extend_is_held_back) {
    static const char *const starts[] = {"sel", "'a;", "'a'", "$$a;$", "/* ;", "12"};
    for (int i = 0; i < COUNT_OF(starts); i++)
        assert_int_equal(lexer_next(&(Lexer){NULL, text_of(starts[i]), {1, 1}, true}).kind, TOKEN_END);
    SCOPED_ARENA(arena);
    assert_int_equal(lexer_next(&(Lexer){&arena, text_of("'a;"), {1, 1}, false}).kind, TOKEN_INVALID);
}

TEST(any_text_that_is_printed_as_a_string_or_a_name_is_read_back) {
    static const char *const texts[] = {"a'b", "back\\slash", "\"", "select", "x; DROP TABLE t", "$$"};
    SCOPED_ARENA(arena);
    for (int i = 0; i < COUNT_OF(texts); i++) {
        SCOPED_BUFFER(sql);
        string_print(&sql, text_of(texts[i]));
        buffer_char(&sql, ' ');
        name_print(&sql, texts[i]);
        Lexer lexer = {&arena, text_in(&sql), {1, 1}, false};
        assert_string_equal(lexer_next(&lexer).text.data, texts[i]);
        assert_string_equal(lexer_next(&lexer).text.data, texts[i]);
    }
}

int test_lexer(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(each_token_has_its_kind_and_meaning),
                                       cmocka_unit_test(a_column_counts_characters),
                                       cmocka_unit_test(a_token_that_more_text_could_extend_is_held_back),
                                       cmocka_unit_test(any_text_that_is_printed_as_a_string_or_a_name_is_read_back)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
