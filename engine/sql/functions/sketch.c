// The aggregates that estimate, and their states, which can be stored and combined later.
//
// HyperLogLog and MinHash are the usual ones, on firnfs's own hash. The frequent values and the percentiles are exact
// until a state has to be cut down to its size.
#include "base/bits.h"
#include "base/value/equality.h"
#include "sql/bind/binder.h"

#include <math.h>

static bool not_a_state(Call *c) {
    return CALL_FAIL(c, "the value is not a state that %s takes", function_name(c->arena, c->expr->function));
}

static bool state_of(Call *c, Text object, const char *type, Text *state) {
    Text name;
    return (json_member(object, text_of("type"), &name) && json_kind(name) == JSON_STRING &&
            text_is(json_string(c->arena, name), type) && json_member(object, text_of("state"), state) &&
            json_kind(*state) == JSON_ARRAY) ||
           not_a_state(c);
}

static bool give_state(Call *c, const char *before, Texts state, const char *type, const char *after) {
    return give_array(c, state) && give(c, value_string(arena_printf(c->arena, "{%s\"state\":%s,\"type\":\"%s\"%s}",
                                                                     before, c->result->text.data, type, after)));
}

// A scalar function that finishes one state.
static bool run_estimate(Call *c) {
    const Function *function = c->expr->function;
    Accumulator state = {0};
    bool ok = function->step(c, &state) && function->finish(c, &state);
    buffer_free(&state.buffer);
    arena_free(&state.arena);
    return ok;
}

enum { ESTIMATE, STATE };

// HyperLogLog's state is a byte for each of 2^precision registers.
enum { LEAST_PRECISION = 4, PRECISION = 12, MOST_PRECISION = 21, REGISTERS = 1 << PRECISION };
enum { TUNABLE = 2 }; // in a tag: a second argument, max_log_k, may give the precision

static int wanted_precision(const Call *c) {
    return (c->tag & TUNABLE) && c->expr->args.count > 1 ? (int)c->expr->args.items[1]->value.n : PRECISION;
}

static int precision_of(Text registers) {
    return __builtin_ctzll(registers.size);
}

// Merges registers into those of the same or a lower precision. The bits that leave the index then lead the rest of
// the hash, whose first one is what a register records.
static void merge_registers(Buffer *into, Text from) {
    int dropped = precision_of(from) - precision_of(text_in(into));
    unsigned char *kept = (unsigned char *)into->data;
    for (size_t i = 0; i < from.size; i++) {
        if (!from.data[i]) continue;
        unsigned lead = (unsigned)i & ((1U << dropped) - 1);
        int rank = lead ? dropped - (31 - __builtin_clz(lead)) : dropped + (unsigned char)from.data[i];
        kept[i >> dropped] = (unsigned char)MAX(kept[i >> dropped], rank);
    }
}

// Gives the state registers of at most that precision.
static void limit_precision(Accumulator *state, int precision) {
    Buffer old = state->buffer;
    if (old.size && precision_of(text_in(&old)) <= precision) return;
    state->buffer = (Buffer){0};
    buffer_repeat(&state->buffer, 0, (size_t)1 << precision);
    if (old.size) merge_registers(&state->buffer, text_in(&old));
    buffer_free(&old);
}

static bool step_hll(Call *c, Accumulator *state) {
    int precision = wanted_precision(c);
    Call values = *c;
    if (c->tag & TUNABLE) values.count = 1;
    uint64_t hash = (uint64_t)values_hash(&values);
    limit_precision(state, precision);
    unsigned char *kept = (unsigned char *)&state->buffer.data[hash >> (64 - precision)];
    int rank = __builtin_clzll(hash << precision | UINT64_C(1) << (precision - 1)) + 1;
    *kept = (unsigned char)MAX(*kept, rank);
    return true;
}

static bool step_hll_state(Call *c, Accumulator *state) {
    Text registers = c->args[0].text;
    bool power_of_two = !(registers.size & (registers.size - 1));
    if (!power_of_two || registers.size < 1 << LEAST_PRECISION || registers.size > 1 << MOST_PRECISION)
        return not_a_state(c);
    limit_precision(state, MIN(precision_of(registers), c->tag & STATE ? wanted_precision(c) : MOST_PRECISION));
    merge_registers(&state->buffer, registers);
    return true;
}

// While many registers are empty, their number gives the better estimate.
static bool finish_hll(Call *c, Accumulator *state) {
    size_t count = state->buffer.size ? state->buffer.size : (size_t)1 << wanted_precision(c);
    const char *kept = state->buffer.size ? state->buffer.data : arena_alloc(c->arena, count);
    if (c->tag & STATE) return give_text(c, text_copy(c->arena, (Text){kept, count}));
    double sum = 0, empty = 0, m = (double)count;
    for (size_t i = 0; i < count; i++) {
        sum += ldexp(1, -MIN((unsigned char)kept[i], 52));
        empty += !kept[i];
    }
    double estimate = 0.7213 / (1 + 1.079 / m) * m * m / sum;
    estimate = round(estimate <= 2.5 * m && empty > 0 ? m * log(m / empty) : estimate);
    return c->expr->type.kind == TYPE_FLOAT ? give_real(c, estimate) : give_int(c, (Int128)estimate);
}

static bool resolve_max_log_k(Binder *b, Expr *call) {
    if (call->args.count < 2) return true;
    const Expr *k = call->args.items[1];
    if (k->kind == EXPR_CONSTANT && !k->value.null && k->value.n >= LEAST_PRECISION && k->value.n <= MOST_PRECISION)
        return true;
    return BIND_FAIL(b, k->at, "max_log_k must be a constant from %d to %d", LEAST_PRECISION, MOST_PRECISION);
}

static bool run_hll_export(Call *c) {
    Texts indices = {0}, counts = {0};
    if (c->args[0].text.size != REGISTERS) return not_a_state(c);
    for (int i = 0; i < REGISTERS; i++) {
        if (!c->args[0].text.data[i]) continue;
        PUSH(c->arena, indices, json_of_int(c->arena, i));
        PUSH(c->arena, counts, json_of_int(c->arena, (unsigned char)c->args[0].text.data[i]));
    }
    TRY(give_array(c, indices));
    const char *listed = c->result->text.data;
    return give_array(c, counts) &&
           give(c, value_string(arena_printf(
                       c->arena, "{\"precision\":%d,\"sparse\":{\"indices\":%s,\"maxLzCounts\":%s},\"version\":4}",
                       PRECISION, listed, c->result->text.data)));
}

static bool run_hll_import(Call *c) {
    Text precision, sparse, indices = text_of("[]"), counts;
    char *kept = arena_alloc(c->arena, REGISTERS);
    bool dense = json_member(c->args[0].text, text_of("dense"), &counts);
    if (!json_member(c->args[0].text, text_of("precision"), &precision) ||
        !text_equal(precision, json_of_int(c->arena, PRECISION)) ||
        !(dense ||
          (json_member(c->args[0].text, text_of("sparse"), &sparse) &&
           json_member(sparse, text_of("indices"), &indices) && json_member(sparse, text_of("maxLzCounts"), &counts))))
        return not_a_state(c);
    int64_t index = 0, count;
    for (JsonCursor place = json_open(indices), at = json_open(counts); json_next(&at); kept[index++] = (char)count)
        if (!(dense || (json_next(&place) && text_to_int(place.value, &index))) || index < 0 || index >= REGISTERS ||
            !text_to_int(at.value, &count))
            return not_a_state(c);
    return give_text(c, (Text){kept, REGISTERS});
}

// MinHash keeps its smallest hashes in `buffer`, and in `other` whether the states so far differ at each.
enum { MOST_HASHES = 1024 };

static void note_hash(Accumulator *state, size_t index, int64_t hash) {
    if (!state->count) {
        buffer_add(&state->buffer, &hash, sizeof hash);
        buffer_char(&state->other, false);
    }
    int64_t *least = (int64_t *)state->buffer.data + index;
    state->other.data[index] = (char)(state->other.data[index] || *least != hash);
    *least = MIN(*least, hash);
}

static bool step_minhash(Call *c, Accumulator *state) {
    Int128 count = c->args[0].n;
    if (count < 1 || count > MOST_HASHES || (state->count && count != state->other.size))
        return CALL_FAIL(c, "MINHASH takes a constant number of hashes, from 1 to %d", MOST_HASHES);
    uint64_t hash = (uint64_t)values_hash(c);
    for (size_t i = 0; i < count; i++) note_hash(state, i, (int64_t)(bits_mix(hash + bits_mix(i + 1)) >> 1));
    return ++state->count;
}

static bool step_minhash_state(Call *c, Accumulator *state) {
    Text hashes;
    int64_t hash;
    size_t index = 0;
    TRY(state_of(c, c->args[0].text, "minhash", &hashes));
    if (state->count && json_count(hashes) != (int64_t)state->other.size)
        return CALL_FAIL(c, "the states have different numbers of hashes");
    for (JsonCursor at = json_open(hashes); json_next(&at); note_hash(state, index++, hash))
        if (!text_to_int(at.value, &hash)) return not_a_state(c);
    return ++state->count;
}

static bool finish_minhash(Call *c, Accumulator *state) {
    Texts hashes = {0};
    double alike = 0;
    if (!state->other.size) return give_null(c);
    for (size_t i = 0; i < state->other.size; i++) {
        PUSH(c->arena, hashes, json_of_int(c->arena, ((int64_t *)state->buffer.data)[i]));
        alike += !state->other.data[i];
    }
    return c->tag == STATE ? give_state(c, "", hashes, "minhash", ",\"version\":1")
                           : give_real(c, alike / hashes.count);
}

// The frequent values are kept as pairs of JSON and a count. `first` is how many to give.
static void add_counted(Accumulator *state, Text json, Int128 count) {
    PUSH(&state->arena, state->values, value_text(text_copy(&state->arena, json)));
    PUSH(&state->arena, state->values, value_int(count));
}

static bool take_size(Call *c, Accumulator *state, int64_t fallback) {
    enum { MOST_COUNTERS = 100000 };
    state->first.n = call_int(c, 1, fallback);
    return (state->first.n >= 1 && state->first.n <= MOST_COUNTERS) ||
           CALL_FAIL(c, "the number of values must be from 1 to %d", MOST_COUNTERS);
}

// JSON has no collation, so text that has one is kept as it is until it has been counted.
static Type counted_type(const Call *c) {
    return type_collation(call_type(c, 0)) ? call_type(c, 0) : type_of(TYPE_VARIANT);
}

static bool step_frequent(Call *c, Accumulator *state) {
    add_counted(state, type_is_json(counted_type(c)) ? call_json(c, 0) : c->args[0].text, 1);
    return take_size(c, state, 1);
}

static bool step_frequent_state(Call *c, Accumulator *state) {
    Text pairs, value, count;
    int64_t n = 1;
    TRY(state_of(c, c->args[0].text, "approx_top_k", &pairs));
    for (JsonCursor at = json_open(pairs); json_next(&at); add_counted(state, value, n))
        if (!json_element(at.value, 0, &value) || !json_element(at.value, 1, &count) || !text_to_int(count, &n))
            return not_a_state(c);
    bool sized = c->tag == STATE && json_member(c->args[0].text, text_of("counters"), &count) && text_to_int(count, &n);
    return take_size(c, state, sized ? n : 1);
}

static int by_falling_count(const void *one, const void *other, void *type) {
    const Value *a = one, *b = other;
    return a[1].n != b[1].n ? ORDER_OF(b[1].n, a[1].n) : value_compare(*(Type *)type, a, b);
}

static bool finish_frequent(Call *c, Accumulator *state) {
    Type type = counted_type(c);
    Value *pairs = state->values.items;
    Texts elements = {0};
    int kept = 0;
    values_sort(pairs, state->values.count, 2, type);
    for (int i = 0; i < state->values.count; i += 2) {
        if (kept && values_equal(type, &pairs[kept - 2], &pairs[i])) {
            pairs[kept - 1].n += pairs[i + 1].n;
        } else {
            pairs[kept++] = pairs[i];
            pairs[kept++] = pairs[i + 1];
        }
    }
    state->values.count = kept;
    if (kept) qsort_r(pairs, (size_t)kept / 2, 2 * sizeof *pairs, by_falling_count, &type);
    for (int i = 0; i < kept && elements.count < state->first.n; i += 2) {
        Text json = type_is_json(type) ? pairs[i].text : json_of_text(c->arena, pairs[i].text);
        PUSH(c->arena, elements, text_of(arena_printf(c->arena, "[%s,%lld]", json.data, (long long)pairs[i + 1].n)));
    }
    return c->tag == STATE ? give_state(c, arena_printf(c->arena, "\"counters\":%d,", MAX((int)state->first.n, 1)),
                                        elements, "approx_top_k", "")
                           : give_array(c, elements);
}

// A digest is pairs of a mean and a weight. `first` is the percentile that is wanted.
static bool add_centroid(Call *c, Accumulator *state, double mean, double weight) {
    PUSH(&state->arena, state->values, value_real(mean));
    PUSH(&state->arena, state->values, value_real(weight));
    state->first.real = c->count > 1 ? c->args[1].real : 0;
    return (state->first.real >= 0 && state->first.real <= 1) || CALL_FAIL(c, "a percentile must be from 0 to 1");
}

static bool step_digest(Call *c, Accumulator *state) {
    return add_centroid(c, state, c->args[0].real, 1);
}

static bool step_digest_state(Call *c, Accumulator *state) {
    Text pairs;
    double mean, weight;
    TRY(state_of(c, c->args[0].text, "tdigest", &pairs));
    for (JsonCursor at = json_open(pairs); json_next(&at);)
        TRY(double_parse(at.value, &mean) && json_next(&at) && double_parse(at.value, &weight) && weight >= 1
                ? add_centroid(c, state, mean, weight)
                : not_a_state(c));
    return true;
}

// As in a t-digest, centroids may be heavier toward the middle.
static bool give_digest(Call *c, const Value *pairs, int count, double total) {
    enum { COMPRESSION = 256 };
    Texts numbers = {0};
    double before = 0, sum = 0, weight = 0;
    for (int i = 0; i < count; i += 2) {
        sum += pairs[i].real * pairs[i + 1].real;
        weight += pairs[i + 1].real;
        double place = (before + weight) / total;
        if (i + 2 < count && weight + pairs[i + 3].real <= 4 * total * place * (1 - place) / COMPRESSION) continue;
        for (int part = 0; part < 2; part++) {
            SCOPED_BUFFER(json);
            json_add_value(&json, type_of(TYPE_FLOAT), &(Value){.real = part ? weight : sum / weight}, NULL);
            PUSH(c->arena, numbers, text_copy(c->arena, text_in(&json)));
        }
        before += weight;
        sum = weight = 0;
    }
    return give_state(c, "", numbers, "tdigest", ",\"version\":1");
}

static bool finish_digest(Call *c, Accumulator *state) {
    const Value *pairs = state->values.items;
    int count = state->values.count;
    double total = 0;
    values_sort(state->values.items, count, 2, type_of(TYPE_FLOAT));
    for (int i = 0; i < count; i += 2) total += pairs[i + 1].real;
    if (c->tag == STATE) return give_digest(c, pairs, count, total);
    if (!count) return give_null(c);
    double rest = state->first.real * (total - 1) - (pairs[1].real - 1) / 2; // ranks past the middle of a centroid
    for (int i = 0; i + 2 < count; i += 2) {
        double gap = (pairs[i + 1].real + pairs[i + 3].real) / 2;
        if (rest < gap) return give_real(c, pairs[i].real + (pairs[i + 2].real - pairs[i].real) * MAX(rest, 0) / gap);
        rest -= gap;
    }
    return give_real(c, pairs[count - 2].real);
}

#define SKETCH(names, signature, tag_, step_, finish_)                                                                 \
    { names, signature, .tag = (tag_), .step = (step_), .finish = (finish_) }
#define ESTIMATOR(names, signature, step_, finish_)                                                                    \
    { names, signature, run_estimate, .tag = ESTIMATE, .step = (step_), .finish = (finish_) }

static const Function FUNCTIONS[] = {
    SKETCH("HLL_ACCUMULATE", "?*>x", STATE, step_hll, finish_hll),
    SKETCH("HLL_COMBINE", "x>x", STATE, step_hll_state, finish_hll),
    ESTIMATOR("HLL_ESTIMATE", "x>I", step_hll_state, finish_hll),
    {"DATASKETCHES_HLL", "?[i>f", NULL, 0, ESTIMATE | TUNABLE, resolve_max_log_k, .step = step_hll,
     .finish = finish_hll},
    {"DATASKETCHES_HLL_ACCUMULATE", "?[i>x", NULL, 0, STATE | TUNABLE, resolve_max_log_k, .step = step_hll,
     .finish = finish_hll},
    {"DATASKETCHES_HLL_COMBINE", "x[i>x", NULL, 0, STATE | TUNABLE, resolve_max_log_k, .step = step_hll_state,
     .finish = finish_hll},
    ESTIMATOR("DATASKETCHES_HLL_ESTIMATE", "x>f", step_hll_state, finish_hll),
    {"HLL_EXPORT", "x>o", run_hll_export},
    {"HLL_IMPORT", "o>x", run_hll_import},
    SKETCH("MINHASH", "i?*>o", STATE, step_minhash, finish_minhash),
    SKETCH("MINHASH_COMBINE", "o>o", STATE, step_minhash_state, finish_minhash),
    SKETCH("APPROXIMATE_SIMILARITY,APPROXIMATE_JACCARD_INDEX", "o>f", ESTIMATE, step_minhash_state, finish_minhash),
    SKETCH("APPROX_TOP_K", "?[ii>a", ESTIMATE, step_frequent, finish_frequent),
    SKETCH("APPROX_TOP_K_ACCUMULATE", "?i>o", STATE, step_frequent, finish_frequent),
    SKETCH("APPROX_TOP_K_COMBINE", "o[i>o", STATE, step_frequent_state, finish_frequent),
    ESTIMATOR("APPROX_TOP_K_ESTIMATE", "o[i>a", step_frequent_state, finish_frequent),
    SKETCH("APPROX_PERCENTILE", "ff>f", ESTIMATE, step_digest, finish_digest),
    SKETCH("APPROX_PERCENTILE_ACCUMULATE", "f>o", STATE, step_digest, finish_digest),
    SKETCH("APPROX_PERCENTILE_COMBINE", "o>o", STATE, step_digest_state, finish_digest),
    ESTIMATOR("APPROX_PERCENTILE_ESTIMATE", "of>f", step_digest_state, finish_digest),
};
FUNCTION_FAMILY(SKETCH_FUNCTIONS, "Estimates", FUNCTIONS);
