// The real and the manual clock, and the order of commit times.
#include "base/clock.h"

#include "base/decimal.h"

#include <inttypes.h>
#include <sys/random.h>
#include <unistd.h>

// Timestamps are shown in milliseconds unless they hold more, so the clock keeps to those.
static int64_t machine_time(void) {
    return time_wall() / MILLISECOND * MILLISECOND;
}

#define TICK (MILLISECOND / 1000)

void clock_start(Clock *clock, bool manual, int64_t committed, int64_t changed) {
    int64_t now = machine_time();
    int64_t ticks = committed % MILLISECOND;
    int64_t not_before = committed - ticks + (ticks && !manual ? MILLISECOND : 0);
    clock->manual = manual;
    clock->lead = MAX(not_before - now, 0);
    clock->latest = now + clock->lead;
    clock->shown = committed - TICK;
    clock->changed = changed;
}

int64_t clock_now(Clock *clock) {
    int64_t latest = clock->latest;
    if (clock->manual) return latest;
    int64_t now = machine_time() + clock->lead;
    while (now > latest && !atomic_compare_exchange_weak(&clock->latest, &latest, now)) continue;
    return MAX(now, latest);
}

enum { NAP_MICROSECONDS = 100 };

// Each side first says what it is about to do and then looks at the other, so at least one sees the other.
int64_t clock_show(Clock *clock, int64_t now) {
    int64_t time = clock->manual && now == clock->latest ? MAX(now, clock->changed) : now;
    for (int64_t shown = clock->shown; shown < time && !atomic_compare_exchange_weak(&clock->shown, &shown, time);)
        continue;
    for (int64_t committing; (committing = clock->committing) && committing <= time;) usleep(NAP_MICROSECONDS);
    return time;
}

int64_t clock_begin_commit(Clock *clock) {
    for (int64_t since = time_steady();; usleep(NAP_MICROSECONDS)) {
        // The machine's clock may have been set back, and then this one would stand still for long.
        int64_t shown = clock->shown;
        if (!clock->manual && time_steady() - since > MILLISECOND)
            atomic_compare_exchange_strong(&clock->latest, &(int64_t){shown}, shown + MILLISECOND);
        int64_t now = clock_now(clock);
        if (clock->manual && now <= shown) now = shown + TICK;
        now = MAX(now, clock->changed);
        clock->committing = now;
        if (now > clock->shown) return now;
    }
}

void clock_end_commit(Clock *clock, bool changed) {
    if (changed) clock->changed = clock->committing;
    clock->committing = 0;
}

int64_t clock_after_ticks(Clock *clock, int64_t time) {
    if (!clock->manual) return time;
    int64_t end = time + MILLISECOND - 1;
    return time == clock->latest ? MAX(end, clock->changed) : end;
}

void clock_set(Clock *clock, int64_t time) {
    if (time < clock->latest) {
        clock->shown = 0;
        clock->changed = 0;
    }
    clock->latest = time;
}

bool duration_parse(Text text, int64_t *out) {
    static const struct {
        const char *names;
        int64_t length;
    } units[] = {
        {"s second seconds", SECOND}, {"m minute minutes", MINUTE}, {"h hour hours", HOUR}, {"d day days", DAY}};
    text = text_trim(text);
    Text number = {text.data, 0};
    while (number.size < text.size && (is_digit(text.data[number.size]) || text.data[number.size] == '.'))
        number.size++;
    Int128 billionths;
    if (decimal_parse(number, 9, &billionths) != DECIMAL_OK || billionths > (Int128)CLOCK_LIMIT) return false;
    for (int i = 0; i < COUNT_OF(units); i++) {
        Int128 length = billionths * (units[i].length / SECOND);
        if (word_index(units[i].names, text_trim(text_from(text, number.size))) < 0 || length > CLOCK_LIMIT) continue;
        *out = (int64_t)length;
        return true;
    }
    return false;
}

uint64_t random_bits(void) {
    uint64_t bits;
    if (getrandom(&bits, sizeof bits, 0) != sizeof bits) bits = (uint64_t)time_wall();
    return bits;
}

const char *random_token(Arena *arena) {
    uint64_t bits[4];
    if (getentropy(bits, sizeof bits) != 0) abort(); // nothing else would do for a secret
    return arena_printf(arena, "%016" PRIx64 "%016" PRIx64 "%016" PRIx64 "%016" PRIx64, bits[0], bits[1], bits[2],
                        bits[3]);
}

// SplitMix64.
uint64_t random_next(uint64_t *state) {
    uint64_t z = *state += 0x9e3779b97f4a7c15U;
    z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9U;
    z = (z ^ (z >> 27)) * 0x94d049bb133111ebU;
    return z ^ (z >> 31);
}

char *uuid_text(Arena *arena, uint64_t high, uint64_t low) {
    return arena_printf(arena, "%08" PRIx64 "-%04" PRIx64 "-%04" PRIx64 "-%04" PRIx64 "-%012" PRIx64, high >> 32,
                        (high >> 16) & 0xffff, high & 0xffff, low >> 48, low & 0xffffffffffffU);
}
