// Arrays.
#include "base/value/json.h"
#include "sql/bind/binder.h"

static void add_elements(const Call *c, Texts *elements, Text array) {
    for (JsonCursor at = json_open(array); json_next(&at);) PUSH(c->arena, *elements, at.value);
}

Texts call_elements(const Call *c, Text array) {
    Texts elements = {0};
    add_elements(c, &elements, array);
    return elements;
}

static Texts elements_of(const Call *c, int index) {
    return call_elements(c, c->args[index].text);
}

static int index_of(Texts elements, Text wanted) {
    for (int i = 0; i < elements.count; i++)
        if (json_compare(elements.items[i], wanted) == 0) return i;
    return -1;
}

enum { KEEPS_NULLS, DROPS_NULLS };

static bool run_construct(Call *c) {
    Texts elements = {0};
    for (int i = 0; i < c->count; i++)
        if (c->tag == KEEPS_NULLS || !c->args[i].null) PUSH(c->arena, elements, call_json(c, i));
    return give_array(c, elements);
}

static bool run_size(Call *c) {
    return json_kind(c->args[0].text) == JSON_ARRAY ? give_int(c, json_count(c->args[0].text)) : give_null(c);
}

enum { APPEND, PREPEND, INSERT };

static bool run_insert(Call *c) {
    if (c->args[0].null || (c->tag == INSERT && c->args[1].null)) return give_null(c);
    Texts old = elements_of(c, 0), elements = {0};
    int64_t at = c->tag == APPEND ? old.count : c->tag == PREPEND ? 0 : call_int(c, 1, 0);
    TRY(call_check_size(c, (Int128)MAX(at, -at) * 16));
    if (at < 0) at += old.count;
    // Beyond either end, empty elements fill the gap.
    for (int64_t i = at; i < 0; i++)
        PUSH(c->arena, elements, i == at ? call_json(c, c->count - 1) : text_of("undefined"));
    if (at < 0) PUSH(c->arena, elements, text_of("undefined"));
    for (int i = 0; i <= MAX(old.count, at); i++) {
        if (i == at) PUSH(c->arena, elements, call_json(c, c->count - 1));
        if (i < MAX(old.count, at)) PUSH(c->arena, elements, i < old.count ? old.items[i] : text_of("undefined"));
    }
    return give_array(c, elements);
}

static bool run_concatenate(Call *c) {
    Texts elements = elements_of(c, 0);
    add_elements(c, &elements, c->args[1].text);
    return give_array(c, elements);
}

static bool run_flatten(Call *c) {
    Texts elements = {0};
    for (JsonCursor at = json_open(c->args[0].text); json_next(&at);) {
        if (json_kind(at.value) >= JSON_NULL) return give_null(c);
        if (json_kind(at.value) != JSON_ARRAY) return CALL_FAIL(c, "ARRAY_FLATTEN takes an array of arrays");
        add_elements(c, &elements, at.value);
    }
    return give_array(c, elements);
}

enum { WHERE, WHETHER };

static bool run_position(Call *c) {
    if (c->args[1].null) return give_null(c);
    int index = index_of(elements_of(c, 1), call_json(c, 0));
    if (index < 0 && (c->tag == WHERE || c->args[0].null)) return give_null(c);
    return give_int(c, c->tag == WHETHER ? index >= 0 : index);
}

// Elements that each pair off once with an equal one.
typedef struct {
    Texts sorted;
    int *taken; // at the first of each run of equal elements, how many of them are
} Bag;

static int compare_json(const void *a, const void *b) {
    return json_compare(*(const Text *)a, *(const Text *)b);
}

static Bag bag_of(const Call *c, int index) {
    Texts sorted = elements_of(c, index);
    if (sorted.count) qsort(sorted.items, (size_t)sorted.count, sizeof(Text), compare_json);
    return (Bag){sorted, NEW_ARRAY(c->arena, int, sorted.count + 1)};
}

// Gives how many such elements have now been taken, or 0 if none was left.
static int bag_take(Bag bag, Text wanted) {
    int first = 0;
    for (int end = bag.sorted.count; first < end;) {
        int middle = first + (end - first) / 2;
        if (json_compare(bag.sorted.items[middle], wanted) < 0)
            first = middle + 1;
        else
            end = middle;
    }
    int next = first < bag.sorted.count ? first + bag.taken[first] : first;
    return next < bag.sorted.count && json_compare(bag.sorted.items[next], wanted) == 0 ? ++bag.taken[first] : 0;
}

enum { COMPACT, DISTINCT, REMOVE, REMOVE_AT, SLICE, INTERSECTION, EXCEPT };

static int64_t from_either_end(const Call *c, int index, int count) {
    return call_int(c, index, 0) + (c->args[index].n < 0 ? count : 0);
}

static bool run_filter(Call *c) {
    Texts all = elements_of(c, 0), kept = {0};
    Bag bag = ONE_OF(c->tag, DISTINCT, INTERSECTION, EXCEPT) ? bag_of(c, c->tag == DISTINCT ? 0 : 1) : (Bag){0};
    for (int i = 0; i < all.count; i++) {
        Text element = all.items[i];
        bool keep;
        switch (c->tag) {
        case COMPACT: keep = json_kind(element) < JSON_NULL; break;
        case DISTINCT: keep = bag_take(bag, element) == 1; break;
        case REMOVE: keep = json_compare(element, c->args[1].text) != 0; break;
        case REMOVE_AT: keep = i != from_either_end(c, 1, all.count); break;
        case SLICE: keep = i >= from_either_end(c, 1, all.count) && i < from_either_end(c, 2, all.count); break;
        default: keep = (bag_take(bag, element) > 0) == (c->tag == INTERSECTION);
        }
        if (keep) PUSH(c->arena, kept, element);
    }
    return give_array(c, kept);
}

static bool run_overlap(Call *c) {
    Texts one = elements_of(c, 0);
    Bag other = bag_of(c, 1);
    FOR_EACH (element, one)
        if (bag_take(other, *element)) return give_int(c, true);
    return give_int(c, false);
}

static int compare_elements(const void *one, const void *other, void *context) {
    const Direction *direction = context;
    Text a = *(const Text *)one, b = *(const Text *)other;
    bool a_null = json_kind(a) == JSON_UNDEFINED, b_null = json_kind(b) == JSON_UNDEFINED;
    if (a_null != b_null) return a_null == direction->nulls_first ? -1 : 1;
    return direction->descending ? json_compare(b, a) : json_compare(a, b);
}

static bool run_sort(Call *c) {
    Texts elements = elements_of(c, 0);
    Direction direction = {.descending = !call_int(c, 1, true)};
    direction.nulls_first = call_int(c, 2, direction.descending);
    if (elements.count) qsort_r(elements.items, (size_t)elements.count, sizeof(Text), compare_elements, &direction);
    return give_array(c, elements);
}

static bool run_reverse(Call *c) {
    Texts all = elements_of(c, 0), reversed = {0};
    for (int i = all.count; i--;) PUSH(c->arena, reversed, all.items[i]);
    return give_array(c, reversed);
}

static bool run_extreme(Call *c) {
    give_null(c);
    for (JsonCursor at = json_open(c->args[0].text); json_next(&at);)
        if (json_kind(at.value) != JSON_UNDEFINED &&
            (c->result->null || json_compare(at.value, c->result->text) * c->tag > 0))
            give_text(c, at.value);
    return true;
}

static bool run_join(Call *c) {
    SCOPED_BUFFER(out);
    bool first = true;
    for (JsonCursor at = json_open(c->args[0].text); json_next(&at); first = false) {
        if (!first) buffer_add(&out, c->args[1].text.data, c->args[1].text.size);
        Type type;
        Value value = json_to_value(c->arena, at.value, &type);
        if (!value.null) value_print(&out, type, &value, c->job->zone);
    }
    return give_buffer(c, &out);
}

static bool run_range(Call *c) {
    int64_t step = call_int(c, 2, 1), stop = call_int(c, 1, 0);
    if (!step) return CALL_FAIL(c, "the step of ARRAY_GENERATE_RANGE cannot be 0");
    SCOPED_BUFFER(out);
    buffer_char(&out, '[');
    for (int64_t n = call_int(c, 0, 0); step > 0 ? n < stop : n > stop; n += step) {
        if (out.size > 1) buffer_char(&out, ',');
        decimal_print(&out, n, 0);
        TRY(call_check_size(c, out.size));
    }
    buffer_char(&out, ']');
    return give_buffer(c, &out);
}

static bool run_repeat(Call *c) {
    if (c->args[1].null) return give_null(c);
    Text element = call_json(c, 0);
    Texts elements = {0};
    int64_t count = call_int(c, 1, 0);
    TRY(call_check_size(c, (Int128)MAX(count, 0) * (element.size + 1)));
    while (elements.count < count) PUSH(c->arena, elements, element);
    return give_array(c, elements);
}

// Arrays that are all empty give one empty object, as in Snowflake.
static bool run_zip(Call *c) {
    Texts *arrays = NEW_ARRAY(c->arena, Texts, c->count), objects = {0};
    JsonMembers members = {0};
    int longest = 0;
    size_t size = 0;
    for (int i = 0; i < c->count; i++) {
        arrays[i] = elements_of(c, i);
        longest = MAX(longest, arrays[i].count);
    }
    for (int at = 0; at < MAX(longest, 1); at++) {
        SCOPED_BUFFER(object);
        members.count = 0;
        for (int i = 0; longest && i < c->count; i++) {
            bool present = at < arrays[i].count && json_kind(arrays[i].items[at]) != JSON_UNDEFINED;
            PUSH(c->arena, members,
                 (JsonMember){text_of(arena_printf(c->arena, "\"$%d\"", i + 1)),
                              present ? arrays[i].items[at] : text_of("null")});
        }
        TRY(json_add_object(&object, members, c->job->error) && call_check_size(c, size += object.size));
        PUSH(c->arena, objects, text_copy(c->arena, text_in(&object)));
    }
    return give_array(c, objects);
}

static const Function FUNCTIONS[] = {
    {"ARRAY_CONSTRUCT", "[?*>a", run_construct, TAKES_NULL},
    {"ARRAY_CONSTRUCT_COMPACT", "[?*>a", run_construct, TAKES_NULL, DROPS_NULLS},
    {"ARRAY_SIZE", "v>I", run_size},
    {"ARRAY_APPEND", "a?>a", run_insert, TAKES_NULL, APPEND},
    {"ARRAY_PREPEND", "a?>a", run_insert, TAKES_NULL, PREPEND},
    {"ARRAY_INSERT", "ai?>a", run_insert, TAKES_NULL, INSERT},
    {"ARRAY_CAT", "aa>a", run_concatenate},
    {"ARRAY_FLATTEN", "a>a", run_flatten},
    {"ARRAY_CONTAINS", "?a>b", run_position, TAKES_NULL, WHETHER},
    {"ARRAY_POSITION", "?a>I", run_position, TAKES_NULL},
    {"ARRAY_COMPACT", "a>1", run_filter, 0, COMPACT},
    {"ARRAY_DISTINCT", "a>1", run_filter, 0, DISTINCT},
    {"ARRAY_REMOVE", "av>1", run_filter, 0, REMOVE},
    {"ARRAY_REMOVE_AT", "ai>1", run_filter, 0, REMOVE_AT},
    {"ARRAY_SLICE", "aii>1", run_filter, 0, SLICE},
    {"ARRAY_INTERSECTION", "aa>1", run_filter, 0, INTERSECTION},
    {"ARRAY_EXCEPT", "aa>1", run_filter, 0, EXCEPT},
    {"ARRAYS_OVERLAP", "aa>b", run_overlap},
    {"ARRAY_SORT", "a[bb>1", run_sort},
    {"ARRAY_REVERSE", "a>1", run_reverse},
    {"ARRAY_MIN", "a>v", run_extreme, 0, SMALLEST},
    {"ARRAY_MAX", "a>v", run_extreme, 0, LARGEST},
    {"ARRAY_TO_STRING", "as>s", run_join},
    {"ARRAY_GENERATE_RANGE", "ii[i>a", run_range},
    {"ARRAY_REPEAT", "?i>a", run_repeat, TAKES_NULL},
    {"ARRAYS_ZIP", "a*>a", run_zip},
};

PORTABLE_FAMILY(ARRAY_FUNCTIONS, "Arrays", FUNCTIONS);
