// Three rules of SQL changed with format 7. Stored text that rests on an old rule is made to say what it meant:
//
//   SELECT soundex_p123(s) x FROM t          SELECT PUBLIC.SOUNDEX_P123(s) x FROM t
//     A user's function won over any but the first built-in functions.
//   SELECT * FROM information_schema.views   SELECT * FROM (SELECT TABLE_CATALOG, … FROM information_schema.views)
//   VIEWS
//     The views had other columns, in another order.
//   SELECT * FROM a, b JOIN c USING (k)      SELECT * FROM a CROSS JOIN b JOIN c USING (k)
//     A comma bound as JOIN does, so K came first.
//
// The parser finds the places, and their tokens are respelt. All else stays as it was written, as does text that does
// not parse. Nothing is bound, so it does not matter whether a definition works at the moment.
#include "commands/transfer/migration.h"

#include "base/syntax/lexer.h"
#include "base/syntax/parse.h"
#include "base/value/json.h"
#include "ingest/stage/place.h"
#include "session/roles.h"
#include "sql/plan/function.h"
#include "store/migration.h"
#include "store/state.h"

#include <inttypes.h>
#include <xxhash.h>

// The built-in functions that won over a user's, besides those with a $ in their names.
static const char FIRST_BUILT_INS[] =
    "ABS ACOS ADD_MONTHS AND ANY_VALUE APPROX_COUNT_DISTINCT ARRAYAGG ARRAYS_OVERLAP ARRAYS_TO_OBJECT ARRAY_AGG "
    "ARRAY_APPEND ARRAY_CAT ARRAY_COMPACT ARRAY_CONSTRUCT ARRAY_CONSTRUCT_COMPACT ARRAY_CONTAINS ARRAY_DISTINCT "
    "ARRAY_EXCEPT ARRAY_FLATTEN ARRAY_GENERATE_RANGE ARRAY_INSERT ARRAY_INTERSECTION ARRAY_MAX ARRAY_MIN "
    "ARRAY_POSITION ARRAY_PREPEND ARRAY_REMOVE ARRAY_REMOVE_AT ARRAY_REVERSE ARRAY_SIZE ARRAY_SLICE ARRAY_SORT "
    "ARRAY_TO_STRING ARRAY_UNIQUE_AGG ASCII ASIN AS_ARRAY AS_BINARY AS_BOOLEAN AS_CHAR AS_DATE AS_DECIMAL AS_DOUBLE "
    "AS_INTEGER AS_NUMBER AS_OBJECT AS_REAL AS_TIME AS_TIMESTAMP_LTZ AS_TIMESTAMP_NTZ AS_TIMESTAMP_TZ AS_VARCHAR ATAN "
    "ATAN2 AVG BASE64_DECODE_BINARY BASE64_DECODE_STRING BASE64_ENCODE BITAND BITAND_AGG BITNOT BITOR BITOR_AGG "
    "BITSHIFTLEFT BITSHIFTRIGHT BITXOR BITXOR_AGG BIT_LENGTH BOOLAND BOOLAND_AGG BOOLNOT BOOLOR BOOLOR_AGG BOOLXOR "
    "BOOLXOR_AGG CASE CAST CBRT CEIL CHAR CHARACTER_LENGTH CHARINDEX CHAR_LENGTH CHECK_JSON CHR COALESCE "
    "COMPLETE_TASK_GRAPHS CONCAT CONCAT_WS CONTAINS CONVERT_TIMEZONE COPY_HISTORY CORR COS COSH COT COUNT COUNT_IF "
    "COVAR_POP COVAR_SAMP CUME_DIST CURRENT_ACCOUNT CURRENT_ACCOUNT_NAME CURRENT_DATABASE CURRENT_DATE CURRENT_ROLE "
    "CURRENT_SCHEMA CURRENT_SESSION CURRENT_TASK_GRAPHS CURRENT_TIME CURRENT_TIMESTAMP CURRENT_USER CURRENT_VERSION "
    "CURRENT_WAREHOUSE DATE DATEADD DATEDIFF DATEFROMPARTS DATE_FROM_PARTS DATE_PART DATE_TRUNC DAY DAYNAME "
    "DAYOFMONTH DAYOFWEEK DAYOFWEEKISO DAYOFYEAR DECODE DEGREES DENSE_RANK DIV0 DIV0NULL DYNAMIC_TABLES "
    "DYNAMIC_TABLE_GRAPH_HISTORY DYNAMIC_TABLE_REFRESH_HISTORY EDITDISTANCE ENDSWITH EQUAL_NULL EXP EXTRACT FACTORIAL "
    "FIRST_VALUE FLATTEN FLOOR GENERATOR GET GETDATE GETVARIABLE GET_DDL GET_IGNORE_CASE GET_PATH GREATEST "
    "GREATEST_IGNORE_NULLS GROUPING GROUPING_ID HASH HASH_AGG HEX_DECODE_BINARY HEX_DECODE_STRING HEX_ENCODE HLL HOUR "
    "IFF IFNULL ILIKE IN INITCAP INSERT IS_ARRAY IS_BINARY IS_BOOLEAN IS_CHAR IS_DATE IS_DATE_VALUE IS_DECIMAL "
    "IS_DOUBLE IS_INTEGER IS_NULL_VALUE IS_OBJECT IS_REAL IS_ROLE_IN_SESSION IS_TIME IS_TIMESTAMP_LTZ "
    "IS_TIMESTAMP_NTZ IS_TIMESTAMP_TZ IS_VARCHAR JSON_EXTRACT_PATH_TEXT LAG LAST_DAY LAST_QUERY_ID LAST_VALUE LEAD "
    "LEAST LEAST_IGNORE_NULLS LEFT LEN LENGTH LIKE LISTAGG LN LOCALTIME LOCALTIMESTAMP LOG LOWER LPAD LTRIM MAX "
    "MAX_BY MD5 MD5_BINARY MD5_HEX MD5_NUMBER_LOWER64 MD5_NUMBER_UPPER64 MEDIAN MIN MINUTE MIN_BY MOD MODE MONTH "
    "MONTHNAME MONTHS_BETWEEN NEXT_DAY NORMAL NOT NTH_VALUE NTILE NULLIF NULLIFZERO NVL NVL2 OBJECT_AGG "
    "OBJECT_CONSTRUCT OBJECT_CONSTRUCT_KEEP_NULL OBJECT_DELETE OBJECT_INSERT OBJECT_KEYS OBJECT_PICK OCTET_LENGTH OR "
    "PARSE_JSON PERCENTILE_CONT PERCENTILE_DISC PERCENT_RANK PI POSITION POW POWER PREVIOUS_DAY QUARTER RADIANS "
    "RANDOM RANDSTR RANK RATIO_TO_REPORT REGEXP_COUNT REGEXP_EXTRACT_ALL REGEXP_INSTR REGEXP_LIKE REGEXP_REPLACE "
    "REGEXP_SUBSTR REGEXP_SUBSTR_ALL REGR_INTERCEPT REGR_SLOPE REPEAT REPLACE RESULT_SCAN REVERSE RIGHT RLIKE ROUND "
    "ROW_NUMBER RPAD RTRIM SECOND SEQ1 SEQ2 SEQ4 SEQ8 SHA1 SHA1_BINARY SHA1_HEX SHA2 SHA2_BINARY SHA2_HEX SIGN SIN "
    "SINH SOUNDEX SPACE SPLIT SPLIT_PART SPLIT_TO_TABLE SQRT SQUARE STARTSWITH STDDEV STDDEV_POP STDDEV_SAMP "
    "STRIP_NULL_VALUE STRTOK STRTOK_SPLIT_TO_TABLE STRTOK_TO_ARRAY SUBSTR SUBSTRING SUM SYSDATE SYSTIMESTAMP TAN TANH "
    "TASK_DEPENDENTS TASK_HISTORY TIME TIMEADD TIMEDIFF TIMEFROMPARTS TIMESTAMPADD TIMESTAMPDIFF TIMESTAMPFROMPARTS "
    "TIMESTAMP_FROM_PARTS TIMESTAMP_LTZ_FROM_PARTS TIMESTAMP_NTZ_FROM_PARTS TIMESTAMP_TZ_FROM_PARTS TIME_FROM_PARTS "
    "TIME_SLICE TO_ARRAY TO_BINARY TO_BOOLEAN TO_CHAR TO_DATE TO_DECIMAL TO_DOUBLE TO_JSON TO_NUMBER TO_NUMERIC "
    "TO_OBJECT TO_TIME TO_TIMESTAMP TO_TIMESTAMP_LTZ TO_TIMESTAMP_NTZ TO_TIMESTAMP_TZ TO_VARCHAR TO_VARIANT TRANSLATE "
    "TRIM TRUNC TRUNCATE TRY_BASE64_DECODE_BINARY TRY_BASE64_DECODE_STRING TRY_CAST TRY_HEX_DECODE_BINARY "
    "TRY_HEX_DECODE_STRING TRY_PARSE_JSON TRY_TO_BINARY TRY_TO_BOOLEAN TRY_TO_DATE TRY_TO_DECIMAL TRY_TO_DOUBLE "
    "TRY_TO_NUMBER TRY_TO_NUMERIC TRY_TO_TIME TRY_TO_TIMESTAMP TRY_TO_TIMESTAMP_LTZ TRY_TO_TIMESTAMP_NTZ "
    "TRY_TO_TIMESTAMP_TZ TYPEOF UNICODE UNIFORM UPPER UUID_STRING VARIANCE VARIANCE_POP VARIANCE_SAMP VAR_POP "
    "VAR_SAMP WEEK WEEKISO WEEKOFYEAR WIDTH_BUCKET YEAR YEAROFWEEK YEAROFWEEKISO ZEROIFNULL";

// The columns that came first in each view of INFORMATION_SCHEMA. The others followed in today's order.
static const struct {
    const char *view, *columns;
} FIRST_COLUMNS[] = {
    {"DATABASES", "DATABASE_NAME DATABASE_OWNER COMMENT CREATED RETENTION_TIME"},
    {"SCHEMATA", "CATALOG_NAME SCHEMA_NAME SCHEMA_OWNER RETENTION_TIME CREATED COMMENT"},
    {"TABLES", "TABLE_CATALOG TABLE_SCHEMA TABLE_NAME TABLE_OWNER TABLE_TYPE CLUSTERING_KEY ROW_COUNT BYTES "
               "RETENTION_TIME CREATED LAST_ALTERED COMMENT"},
    {"COLUMNS",
     "TABLE_CATALOG TABLE_SCHEMA TABLE_NAME COLUMN_NAME ORDINAL_POSITION COLUMN_DEFAULT IS_NULLABLE DATA_TYPE "
     "CHARACTER_MAXIMUM_LENGTH NUMERIC_PRECISION NUMERIC_SCALE DATETIME_PRECISION IS_IDENTITY COMMENT"},
    {"TABLE_CONSTRAINTS",
     "CONSTRAINT_CATALOG CONSTRAINT_SCHEMA CONSTRAINT_NAME TABLE_CATALOG TABLE_SCHEMA TABLE_NAME CONSTRAINT_TYPE"},
    {"VIEWS", "TABLE_CATALOG TABLE_SCHEMA TABLE_NAME TABLE_OWNER VIEW_DEFINITION CREATED COMMENT"},
    {"SEQUENCES",
     "SEQUENCE_CATALOG SEQUENCE_SCHEMA SEQUENCE_NAME SEQUENCE_OWNER START_VALUE NEXT_VALUE INCREMENT CREATED COMMENT"},
    {"FUNCTIONS", "FUNCTION_CATALOG FUNCTION_SCHEMA FUNCTION_NAME FUNCTION_OWNER ARGUMENT_SIGNATURE DATA_TYPE "
                  "FUNCTION_LANGUAGE FUNCTION_DEFINITION CREATED COMMENT"},
    {"PROCEDURES", "PROCEDURE_CATALOG PROCEDURE_SCHEMA PROCEDURE_NAME PROCEDURE_OWNER ARGUMENT_SIGNATURE DATA_TYPE "
                   "PROCEDURE_LANGUAGE PROCEDURE_DEFINITION CREATED COMMENT"},
};

// The object whose text is being rewritten.
typedef struct {
    const Map *built_ins;
    const Catalog *catalog;
    const Object *schema;
    bool narrow_star;  // * stood for the first columns alone, though the others could be named
    bool rows_changed; // it has a comma before a RIGHT or FULL JOIN, which gave wrong rows and is left to give others
} Definition;

typedef struct {
    Token token;
    int group;            // the place of the parenthesis that it is in, or 0
    const char *spelling; // NULL to keep it as it is
} Word;

enum { MARGIN = 2 }; // of empty words around a text's own, so that each has neighbours

typedef struct {
    Definition *definition;
    Arena *arena;
    LIST(Word) words;
} Script;

typedef struct {
    const Node *node;
    bool is_item; // of the select list, and not an argument
    TextList excluded;
} Star;

typedef struct {
    Script *script;
    const Query *query;
    LIST(const From *) sources; // its tables and joins, in the order of the text
    LIST(Star) stars;
    bool has_positions; // such as $2
} Select;

static void read_words(Script *script, const char *text) {
    Lexer lexer = {script->arena, text_of(text), {1, 1}};
    int group = 0;
    for (int i = 0; i < MARGIN; i++) PUSH(script->arena, script->words, (Word){0});
    for (Token token = lexer_next(&lexer); token.kind != TOKEN_END; token = lexer_next(&lexer)) {
        if (text_is(token.source, ")")) group = script->words.items[group].group;
        PUSH(script->arena, script->words, (Word){token, group});
        if (text_is(token.source, "(")) group = script->words.count - 1;
    }
    for (int i = 0; i < MARGIN; i++) PUSH(script->arena, script->words, (Word){0});
}

static Word *word_at(const Script *script, Position at) {
    Word *word = script->words.items + MARGIN;
    while (word->token.at.line != at.line || word->token.at.column != at.column) {
        assert(word->token.kind != TOKEN_END);
        word++;
    }
    return word;
}

static bool is_one_of(const Word *word, const char *choices) {
    return ONE_OF(word->token.kind, TOKEN_WORD, TOKEN_SYMBOL) && word_index(choices, word->token.text) >= 0;
}

static void surround(Script *script, Word *word, const char *before, const char *after) {
    Text text = word->spelling ? text_of(word->spelling) : word->token.source;
    word->spelling = arena_printf(script->arena, "%s%.*s%s", before, (int)text.size, text.data, after);
}

static const char *print_names(Arena *arena, TextList names) {
    const char *text = "";
    FOR_EACH (name, names) text = arena_printf(arena, "%s%s%s", text, *text ? ", " : "", name_text(arena, *name));
    return text;
}

static void add_name(Arena *arena, TextList *names, const char *name) {
    FOR_EACH (other, *names)
        if (same(*other, name)) return;
    PUSH(arena, *names, name);
}

static void qualify_call(Script *script, const Node *call) {
    const Definition *definition = script->definition;
    const char *name = call->word;
    if (call->name.parts.count != 1 || !map_get(definition->built_ins, text_of(name))) return;
    if (strchr(name, '$') || word_in(FIRST_BUILT_INS, name)) return;
    if (!object_overloads(definition->catalog, definition->schema->id, KIND_FUNCTION, name, 0).count) return;
    Word *word = word_at(script, call->name.at);
    if (is_one_of(word - 1, "CALL")) return; // a procedure's name
    const char *qualified = arena_printf(script->arena, "%s.%s", name_text(script->arena, definition->schema->name),
                                         name_text(script->arena, name));
    if (is_one_of(word, "IDENTIFIER"))
        word[2].spelling = string_text(script->arena, text_of(qualified));
    else
        word->spelling = qualified;
}

static void find_sources(Select *select, const From *from) {
    if (!from) return;
    find_sources(select, from->left);
    PUSH(select->script->arena, select->sources, from);
    find_sources(select, from->right);
}

static bool find_stars(const Node *node, void *context) {
    Select *select = context;
    select->has_positions |= node->kind == NODE_POSITION;
    if (node->kind != NODE_STAR) return true;
    const Word *word = word_at(select->script, node->at);
    if (is_one_of(word - 2, "COUNT") && is_one_of(word - 1, "(")) return true;
    Star star = {node};
    FOR_EACH (item, select->query->items) star.is_item |= item->node == node;
    PUSH(select->script->arena, select->stars, star);
    return true;
}

static const char *alias_of(const From *from) {
    return from->alias ? from->alias : name_last(from->name);
}

static bool star_covers(const Star *star, const From *table) {
    return !star->node->name.parts.count || same(name_last(star->node->name), alias_of(table));
}

static bool may_name_column(const Script *script, const From *table, const char *column) {
    FOR_EACH (word, script->words)
        if (ONE_OF(word->token.kind, TOKEN_WORD, TOKEN_QUOTED) && text_is(word->token.text, column) &&
            (!is_one_of(word - 1, ".") || text_is(word[-2].token.text, alias_of(table))))
            return true;
    return false;
}

// Turns a table into a subquery that has those columns of it.
static void project(Script *script, const From *table, TextList columns) {
    Word *first = word_at(script, table->name.at);
    Word *last = first + (ptrdiff_t)2 * (table->name.parts.count - 1);
    if (first->token.kind == TOKEN_STRING) first -= 2;
    if (is_one_of(first, "TABLE IDENTIFIER")) last = first + 3;
    surround(script, first, arena_printf(script->arena, "(SELECT %s FROM ", print_names(script->arena, columns)), "");
    surround(script, last, "", table->alias ? ")" : arena_printf(script->arena, ") %s", alias_of(table)));
}

static void keep_catalog_columns(Select *select, const From *table) {
    Script *script = select->script;
    Arena *arena = script->arena;
    TextList parts = table->name.parts;
    if (parts.count < 2 || !same(parts.items[parts.count - 2], "INFORMATION_SCHEMA")) return;
    const char *first_columns = NULL;
    for (int i = 0; i < COUNT_OF(FIRST_COLUMNS); i++)
        if (same(FIRST_COLUMNS[i].view, name_last(table->name))) first_columns = FIRST_COLUMNS[i].columns;
    bool order_matters = select->has_positions || table->column_aliases.count;
    FOR_EACH (star, select->stars) order_matters |= star_covers(star, table);
    if (!first_columns || !order_matters) return;

    const char *full_name = arena_printf(arena, "INFORMATION_SCHEMA.%s", name_last(table->name));
    const Overload *view = map_get(script->definition->built_ins, text_of(full_name));
    Fields first = fields_parse(arena, first_columns);
    Fields all = fields_parse(arena, view->function->columns);
    TextList columns = {0};
    FOR_EACH (field, first) PUSH(arena, columns, field->name);
    FOR_EACH (field, all) {
        bool hidden = script->definition->narrow_star;
        if (word_in(first_columns, field->name) || (hidden && !may_name_column(script, table, field->name))) continue;
        PUSH(arena, columns, field->name);
        FOR_EACH (star, select->stars)
            if (hidden && star_covers(star, table)) add_name(arena, &star->excluded, field->name);
    }
    project(script, table, columns);
}

// The last comma before a join in the same parentheses, or NULL.
static const From *const *comma_before(const Select *select, const From *const *join) {
    if ((*join)->kind != FROM_JOIN || (*join)->comma) return NULL;
    const From *const *found = NULL;
    for (const From *const *other = select->sources.items; other < join; other++)
        if ((*other)->comma &&
            word_at(select->script, (*other)->at)->group == word_at(select->script, (*join)->at)->group)
            found = other;
    return found;
}

static bool lacks_qualifier(const Node *node, void *table) {
    TextList parts = node->name.parts;
    return node->kind != NODE_NAME || parts.count < 2 || !same(parts.items[parts.count - 2], table);
}

static bool reads_before_comma(const Select *select, const From *join, const From *const *comma) {
    for (const From *const *table = select->sources.items; join->on && table < comma; table++)
        if (!node_walk(join->on, lacks_qualifier, (void *)alias_of(*table))) return true;
    return false;
}

// CROSS JOIN means just what a comma did. But a RIGHT or FULL JOIN after a comma is to get its right rows, so there the
// commas stay, and * is put in its old order as `k, * EXCLUDE (k)`. Where that cannot be written, the old meaning wins.
static void keep_join_columns(Select *select) {
    Script *script = select->script;
    bool by_name = false, needs_cross = false, can_reorder = true;
    const From *const *outer_comma = NULL; // the comma before the outer join that was seen last
    TextList shared = {0};                 // the last join's came first
    for (int i = select->sources.count - 1; i >= 0; i--) {
        const From *join = select->sources.items[i];
        const From *const *comma = comma_before(select, &select->sources.items[i]);
        if (!comma) continue;
        if (ONE_OF(join->join, JOIN_RIGHT, JOIN_FULL)) outer_comma = comma;
        by_name |= join->natural || join->using.count;
        needs_cross |= comma == outer_comma && reads_before_comma(select, join, comma);
        can_reorder &= !join->natural && word_at(script, join->at)->group == word_at(script, select->query->at)->group;
        FOR_EACH (name, join->using) add_name(script->arena, &shared, *name);
    }
    needs_cross |= by_name && !outer_comma;
    FOR_EACH (star, select->stars) {
        bool plain = star->is_item && !is_one_of(word_at(script, star->node->at) + 1, "ILIKE EXCLUDE REPLACE RENAME");
        needs_cross |= by_name && !star->node->name.parts.count && !(can_reorder && plain);
    }
    if (needs_cross) {
        FOR_EACH (source, select->sources)
            if ((*source)->comma) word_at(script, (*source)->at)->spelling = " CROSS JOIN ";
        return;
    }
    script->definition->rows_changed |= outer_comma != NULL;
    FOR_EACH (star, select->stars) {
        if (!shared.count || star->node->name.parts.count) continue;
        surround(script, word_at(script, star->node->at),
                 arena_printf(script->arena, " %s, ", print_names(script->arena, shared)), "");
        FOR_EACH (name, shared) add_name(script->arena, &star->excluded, *name);
    }
}

static void write_exclusions(Script *script, const Star *star) {
    const char *names = print_names(script->arena, star->excluded);
    Word *word = word_at(script, star->node->at);
    if (star->node->modifiers->ilike) word += 2;
    if (is_one_of(word, "TABLE"))
        word->spelling = arena_printf(script->arena, "SELECT * EXCLUDE (%s) FROM", names);
    else if (!is_one_of(word + 1, "EXCLUDE"))
        surround(script, word, "", arena_printf(script->arena, " EXCLUDE (%s)", names));
    else if (is_one_of(word + 2, "("))
        surround(script, word + 2, "", arena_printf(script->arena, "%s, ", names));
    else
        surround(script, word + 2, arena_printf(script->arena, "(%s, ", names), ")");
}

static void keep_columns(Script *script, const Query *query) {
    Select select = {script, query};
    find_sources(&select, query->from);
    FOR_EACH (item, query->items) node_walk(item->node, find_stars, &select);
    const Node *const clauses[] = {query->where, query->having, query->qualify};
    for (int i = 0; i < COUNT_OF(clauses); i++)
        if (clauses[i]) node_walk(clauses[i], find_stars, &select);
    FOR_EACH (source, select.sources)
        if ((*source)->kind == FROM_TABLE) keep_catalog_columns(&select, *source);
    keep_join_columns(&select);
    FOR_EACH (star, select.stars)
        if (star->excluded.count) write_exclusions(script, star);
}

// A column without an alias is named by its text, so it gets that as its alias if the text changes.
static void keep_column_name(Script *script, const SelectItem *item) {
    if (item->alias || item->node->kind == NODE_STAR) return;
    Text source = item->node->source;
    Word *last = NULL;
    bool changes = false;
    FOR_EACH (word, script->words) {
        const char *start = word->token.source.data;
        if (!start || start < source.data || start >= source.data + source.size) continue;
        changes |= word->spelling != NULL;
        last = word;
    }
    Text name = utf8_change_case(script->arena, source, true);
    if (changes && utf8_length(name) <= NAME_LIMIT)
        surround(script, last, "", arena_printf(script->arena, " AS %s", name_text(script->arena, name.data)));
}

static const char *rewrite(Definition *definition, const char *text) {
    Arena *arena = definition->catalog->arena;
    Script script = {definition, arena};
    SqlOutline outline;
    if (!parse_outline(arena, text, &outline)) return text;
    read_words(&script, text);
    FOR_EACH (call, outline.calls) qualify_call(&script, *call);
    FOR_EACH (query, outline.selects) keep_columns(&script, *query);
    FOR_EACH (query, outline.selects)
        FOR_EACH (item, (*query)->items) keep_column_name(&script, item);

    SCOPED_BUFFER(out);
    const char *copied = text;
    FOR_EACH (word, script.words) {
        // The text of EXECUTE IMMEDIATE is SQL too, if it is one whole constant.
        if (word->token.kind == TOKEN_STRING && is_one_of(word - 1, "IMMEDIATE") && !is_one_of(word + 1, "||")) {
            const char *inner = rewrite(definition, word->token.text.data);
            if (!same(inner, word->token.text.data)) word->spelling = string_text(arena, text_of(inner));
        }
        if (!word->spelling) continue;
        buffer_add(&out, copied, (size_t)(word->token.source.data - copied));
        buffer_text(&out, word->spelling);
        copied = word->token.source.data + word->token.source.size;
    }
    buffer_text(&out, copied);
    return text_copy(arena, text_in(&out)).data;
}

// store/computed.c has their form.
static const char *rewrite_computed(Definition *definition, const char *json) {
    enum { EXPRESSION_PART = 3 };
    Arena *arena = definition->catalog->arena;
    SCOPED_BUFFER(out);
    const char *copied = json;
    for (JsonCursor column = json_open(text_of(json)); json_next(&column);) {
        JsonCursor part = json_open(column.value);
        for (int i = 0; i <= EXPRESSION_PART; i++) json_next(&part);
        const char *expression = text_copy(arena, json_string(arena, part.value)).data;
        buffer_add(&out, copied, (size_t)(part.value.data - copied));
        json_print_string(&out, text_of(rewrite(definition, expression)));
        copied = part.value.data + part.value.size;
    }
    buffer_text(&out, copied);
    return text_copy(arena, text_in(&out)).data;
}

// As a stream's `definitions` has it (session/stream/stream.c). With no body, it matches no living object.
static const char *fingerprint(Arena *arena, int64_t object, const char *body) {
    return arena_printf(arena, " %" PRId64 ":%016" PRIx64 " ", object,
                        body ? (uint64_t)XXH3_64bits(body, strlen(body)) : 0);
}

// The streams over a view or function stay fresh, unless its rows have changed.
static void update_streams(const Catalog *catalog, int64_t object, const char *before, const char *after) {
    migration_replace_fingerprint(catalog->db, fingerprint(catalog->arena, object, before),
                                  fingerprint(catalog->arena, object, after));
}

static void migrate_text(const Firn *firn, const Catalog *catalog, const StoredSql *sql) {
    int64_t id = sql->object;
    const char *text = sql->text;
    const Object *object = object_get(catalog, id);
    Definition definition = {&firn->functions, catalog, object_ancestor(catalog, object, KIND_SCHEMA)};
    if (!definition.schema) return;
    bool is_body = same(sql->key, "body");
    Language language = STATE_GET_ENUM(RoutineState, catalog, id, language);
    if (is_body && language && language != LANGUAGE_SQL) return;
    definition.narrow_star =
        ONE_OF(object->kind, KIND_VIEW, KIND_FUNCTION, KIND_MASKING_POLICY, KIND_ROW_ACCESS_POLICY);
    const char *rewritten =
        same(sql->key, "computed") ? rewrite_computed(&definition, text) : rewrite(&definition, text);
    bool differs = !same(rewritten, text);
    if (differs) migration_rewrite(catalog->db, sql, rewritten);
    if (is_body && (differs || definition.rows_changed))
        update_streams(catalog, id, text, definition.rows_changed ? NULL : rewritten);
}

static void find_rewritten(const Firn *firn, Db *db) {
    SCOPED_RECORDS(texts, stored_sql_all(&(Catalog){db}));
    for (StoredSql sql; stored_sql_next(&texts, &sql);) {
        SCOPED_ARENA(arena);
        migrate_text(firn, &(Catalog){db, &arena}, &sql);
    }
}

// Nothing recorded who gave a stage its URL. It was an administrator if it is a file: URL, or if the stage's owner is
// an administrator's role, or one that nobody but the store's owner can use.
static void find_vouched(Db *db) {
    SCOPED_ARENA(arena);
    const Catalog catalog = {db, &arena};
    IdList in_use = roles_held(&catalog, ROLE_PUBLIC);
    Objects users = object_list(&catalog, ACCOUNT_ID, KIND_USER, 0);
    FOR_EACH (user, users) {
        IdList held = roles_held(&catalog, (*user)->id);
        if (ids_contain(held, ROLE_ACCOUNTADMIN)) continue;
        FOR_EACH (role, held) ids_add(&arena, &in_use, *role);
    }
    IdList stages = object_ids_of_kind(&catalog, KIND_STAGE);
    FOR_EACH (id, stages) {
        const char *url = property_get(&catalog, *id, "URL");
        const Object *stage = object_get(&catalog, *id);
        if (!url || !stage) continue;
        bool vouched = is_file_url(url) || stage->owner == ROLE_SYSADMIN || !ids_contain(in_use, stage->owner);
        migration_add_property(db, *id, STAGE_VOUCHED, vouched ? "1" : "0");
    }
}

void migrate_definitions(const Firn *firn, Db *db) {
    migration_start(db);
    find_vouched(db);
    find_rewritten(firn, db);
    migration_finish(db);
}
