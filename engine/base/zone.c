// Reads the system's time zone files, and converts between local time and UTC.
#include "base/zone.h"

#include <dirent.h>
#include <stdio.h>

// "The `week`th `weekday` of `month`, at `time`", from a POSIX TZ string. Week 5 is the last.
typedef struct {
    int month, week, weekday, time;
} Rule;

struct Zone {
    Arena arena;
    int count;
    int64_t *starts; // seconds since 1970, ascending
    int *offsets;    // in force from each start
    int first_offset;
    bool has_rules; // for the years after the last start
    int standard, daylight;
    Rule begins, ends;
};

static int64_t read_signed(const unsigned char *at, int size) {
    uint64_t n = at[0] & 0x80 ? UINT64_MAX : 0;
    for (int i = 0; i < size; i++) n = n << 8 | at[i];
    return (int64_t)n;
}

static const char *skip_abbreviation(const char *at) {
    if (*at == '<') return at + strcspn(at, ">") + (strchr(at, '>') != NULL);
    while (is_letter(*at)) at++;
    return at;
}

static int read_field(const char **at) {
    char *end;
    int n = (int)strtol(*at, &end, 10);
    *at = end;
    return n;
}

static int read_clock(const char **at) {
    int sign = **at == '-' ? -1 : 1, seconds = abs(read_field(at)) * 3600;
    for (int unit = 60; unit && **at == ':'; unit /= 60) {
        ++*at;
        seconds += read_field(at) * unit;
    }
    return sign * seconds;
}

static bool read_rule(const char **at, Rule *rule) {
    if (strncmp(*at, ",M", 2) != 0) return false;
    ++*at;
    int *fields[] = {&rule->month, &rule->week, &rule->weekday};
    for (int i = 0; i < COUNT_OF(fields) && **at; i++) {
        ++*at;
        *fields[i] = read_field(at);
    }
    rule->time = 2 * 3600;
    if (**at == '/') {
        ++*at;
        rule->time = read_clock(at);
    }
    return true;
}

static void read_footer(Zone *zone, const char *at) {
    at = skip_abbreviation(at);
    zone->standard = -read_clock(&at);
    at = skip_abbreviation(at);
    zone->daylight = *at == ',' ? zone->standard + 3600 : -read_clock(&at);
    zone->has_rules = read_rule(&at, &zone->begins) && read_rule(&at, &zone->ends);
}

// RFC 8536: a block with 32-bit times, one with 64-bit times, and a TZ string.
static bool read_tzif(Zone *zone, Text file) {
    enum { HEADER = 44, TYPE_SIZE = 6 };
    for (int time_size = 4; file.size > HEADER && memcmp(file.data, "TZif", 4) == 0; time_size = 8) {
        const unsigned char *at = (const unsigned char *)file.data;
        size_t counts[6];
        for (size_t i = 0; i < 6; i++) counts[i] = (uint32_t)read_signed(at + 20 + 4 * i, 4);
        size_t times = counts[3], types = counts[4];
        size_t size = HEADER + times * (size_t)(time_size + 1) + types * TYPE_SIZE + counts[5] +
                      counts[2] * (size_t)(time_size + 4) + counts[1] + counts[0];
        if (size >= file.size || !types) return false;
        file = text_from(file, size);
        if (time_size == 4) continue;
        const unsigned char *indexes = at + HEADER + times * 8, *table = indexes + times;
        zone->count = (int)times;
        zone->starts = NEW_ARRAY(&zone->arena, int64_t, times);
        zone->offsets = NEW_ARRAY(&zone->arena, int, times);
        zone->first_offset = (int)read_signed(table, 4);
        for (size_t i = 0; i < times; i++) {
            if (indexes[i] >= types) return false;
            zone->starts[i] = read_signed(at + HEADER + i * 8, 8);
            zone->offsets[i] = (int)read_signed(table + (size_t)indexes[i] * TYPE_SIZE, 4);
        }
        read_footer(zone, file.data + 1);
        return true;
    }
    return false;
}

// Walks down one directory entry at a time, which takes any letter case and cannot leave the tree.
static bool find_file(Text name, Buffer *path) {
    buffer_text(path, "/usr/share/zoneinfo");
    while (name.size) {
        const char *slash = memchr(name.data, '/', name.size);
        Text part = {name.data, slash ? (size_t)(slash - name.data) : name.size};
        name = text_from(name, part.size + (slash != NULL));
        DIR *directory = opendir(buffer_string(path));
        if (!directory) return false;
        struct dirent *entry;
        while ((entry = readdir(directory)) && (entry->d_name[0] == '.' || !text_is(part, entry->d_name))) continue;
        bool found = entry != NULL;
        if (found) buffer_printf(path, "/%s", entry->d_name);
        closedir(directory);
        if (!found) return false;
    }
    return true;
}

static void zone_free(void *pointer) {
    Zone *zone = pointer;
    arena_free(&zone->arena);
    free(zone);
}

static Zone *zone_load(Text name) {
    enum { LARGEST_FILE = 1 << 16 };
    SCOPED_BUFFER(path);
    SCOPED_BUFFER(bytes);
    FILE *file = find_file(name, &path) ? fopen(buffer_string(&path), "re") : NULL;
    if (!file) return NULL;
    char *space = buffer_reserve(&bytes, LARGEST_FILE);
    bytes.size = fread(space, 1, LARGEST_FILE, file);
    fclose(file);
    buffer_string(&bytes);
    Zone *zone = memory_alloc(sizeof *zone);
    if (read_tzif(zone, text_in(&bytes))) return zone;
    zone_free(zone);
    return NULL;
}

void zones_init(Zones *zones) {
    *zones = (Zones){0};
    mutex_init(&zones->mutex, LOCK_ZONES);
}

void zones_free(Zones *zones) {
    map_free_with(&zones->loaded, zone_free);
}

bool zones_find(Zones *zones, Text name, const Zone **out, Error *error) {
    *out = NULL;
    if (text_is(name, "UTC")) return true;
    LOCKED(&zones->mutex);
    Zone *zone = map_get(&zones->loaded, name);
    if (!zone && (zone = zone_load(name))) *map_slot(&zones->loaded, name) = zone;
    *out = zone;
    return zone ||
           FAIL(error, EINVAL, "unknown time zone '%s' (names are those of the tzdata package, such as Europe/Paris)",
                EXCERPT(name));
}

static int64_t rule_instant(Rule rule, int year, int offset) {
    int64_t first = days_from_civil(year, rule.month, 1);
    int day = (rule.weekday - weekday_of(first) + 7) % 7 + (rule.week - 1) * 7;
    if (day >= days_in_month(year, rule.month)) day -= 7;
    return (first + day) * SECONDS_PER_DAY + rule.time - offset;
}

int zone_offset(const Zone *zone, Int128 instant) {
    if (!zone) return 0;
    int64_t second = (int64_t)floor_divide(instant, SECOND);
    int low = 0, high = zone->count;
    while (low < high) {
        int middle = (low + high) / 2;
        if (zone->starts[middle] <= second)
            low = middle + 1;
        else
            high = middle;
    }
    if (low < zone->count || !zone->has_rules) return low ? zone->offsets[low - 1] : zone->first_offset;
    int year = civil_from_days((int64_t)floor_divide(second + zone->standard, SECONDS_PER_DAY)).year;
    int64_t begins = rule_instant(zone->begins, year, zone->standard),
            ends = rule_instant(zone->ends, year, zone->daylight);
    bool daylight = begins < ends ? second >= begins && second < ends : second >= begins || second < ends;
    return daylight ? zone->daylight : zone->standard;
}

// The instants at which the zone's clocks show `local`, earliest first: none in a gap, two in a repeated hour.
static int zone_instants(const Zone *zone, Int128 local, Int128 instants[2]) {
    int candidates[2] = {zone_offset(zone, local - DAY), zone_offset(zone, local + DAY)}, count = 0;
    for (int i = 0; i < 1 + (candidates[0] != candidates[1]); i++) {
        Int128 instant = local - (Int128)candidates[i] * SECOND;
        if (zone_offset(zone, instant) == candidates[i]) instants[count++] = instant;
    }
    return count;
}

Int128 zone_instant(const Zone *zone, Int128 local) {
    if (!zone) return local;
    Int128 instants[2];
    return zone_instants(zone, local, instants) ? instants[0] : local - (Int128)zone_offset(zone, local - DAY) * SECOND;
}
