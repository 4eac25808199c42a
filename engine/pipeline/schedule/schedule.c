// Parses intervals and cron expressions, and finds their next times.
#include "pipeline/schedule/schedule.h"

#include "base/clock.h"

typedef struct {
    const char *noun, *names;
    int least, most;
} CronField;

static const CronField FIELDS[] = {{"minute", "", 0, 59},
                                   {"hour", "", 0, 23},
                                   {"day of the month", "", 1, 31},
                                   {"month", "JAN FEB MAR APR MAY JUN JUL AUG SEP OCT NOV DEC", 1, 12},
                                   {"day of the week", "SUN MON TUE WED THU FRI SAT", 0, 6}};
enum { DAY_FIELD = 2, WEEKDAY_FIELD = 4 };

static Text take_until(Text *text, char separator, bool *found) {
    const char *at = memchr(text->data, separator, text->size);
    Text before = {text->data, at ? (size_t)(at - text->data) : text->size};
    *text = text_from(*text, before.size + (at != NULL));
    *found = at != NULL;
    return before;
}

static bool read_value(const CronField *field, Text text, int64_t *out) {
    int index = word_index(field->names, text);
    *out = index + field->least;
    return index >= 0 || (text_to_int(text, out) && *out >= field->least && *out <= field->most);
}

static bool read_item(Schedule *schedule, int index, Text item, uint64_t *bits) {
    const CronField *field = &FIELDS[index];
    int64_t low = field->least, high = field->most, step = 1;
    if (index == DAY_FIELD && text_is(item, "L")) return schedule->last_day = true;
    if (index == WEEKDAY_FIELD && text_is(item, "L")) item = text_of("6");
    if (index == WEEKDAY_FIELD && text_take_end(&item, "L"))
        return read_value(field, item, &low) && (schedule->last_weekdays |= UINT64_C(1) << low);
    bool stepped, ranged;
    Text range = take_until(&item, '/', &stepped);
    if (stepped && (!text_to_int(item, &step) || step < 1 || step > 1000)) return false;
    if (!text_is(range, "*")) {
        if (!read_value(field, take_until(&range, '-', &ranged), &low) || (ranged && !read_value(field, range, &high)))
            return false;
        if (!ranged && !stepped) high = low;
    }
    int64_t span = field->most - field->least + 1; // a range such as FRI-MON wraps around
    for (int64_t i = 0; i <= (high - low + span) % span; i += step)
        *bits |= UINT64_C(1) << (field->least + (low - field->least + i) % span);
    return true;
}

static bool parse_cron(Zones *zones, Text rest, Schedule *out, Error *error) {
    uint64_t *sets[] = {&out->minutes, &out->hours, &out->days, &out->months, &out->weekdays};
    for (int i = 0; i < COUNT_OF(FIELDS); i++) {
        Text word = text_take_word(&rest), items = word;
        if (!word.size) return FAIL(error, EINVAL, "a cron schedule needs five fields and a time zone");
        if (i == DAY_FIELD) out->any_day = text_is(word, "*");
        if (i == WEEKDAY_FIELD) out->any_weekday = text_is(word, "*");
        for (bool more = true; more;)
            if (!read_item(out, i, take_until(&items, ',', &more), sets[i]))
                return FAIL(error, EINVAL, "'%s' is not a valid cron %s (%d to %d)", EXCERPT(word), FIELDS[i].noun,
                            FIELDS[i].least, FIELDS[i].most);
    }
    if (!rest.size) return FAIL(error, EINVAL, "a cron schedule needs a time zone after its five fields, such as UTC");
    return zones_find(zones, rest, &out->zone, error) &&
           (schedule_next(out, 0, 0) != NEVER || FAIL(error, EINVAL, "the cron schedule names no date that exists"));
}

bool schedule_parse(Zones *zones, const char *text, Schedule *out, Error *error) {
    Text rest = text_of(text);
    *out = (Schedule){0};
    if (text_is(text_take_word(&rest), "USING") && text_is(text_take_word(&rest), "CRON"))
        return parse_cron(zones, rest, out, error);
    if (strpbrk(text, ".yY") || !duration_parse(text_of(text), &out->interval))
        return FAIL(error, EINVAL,
                    "the SCHEDULE '%s' is neither 'N SECONDS, MINUTES or HOURS' nor 'USING CRON ... ZONE'",
                    EXCERPT(text_of(text)));
    return (out->interval >= SECOND && out->interval <= 8 * DAY) ||
           FAIL(error, EINVAL, "a SCHEDULE must be from 1 second to 8 days (11,520 minutes)");
}

// Where both the day and the weekday are given, either is enough.
static bool day_matches(const Schedule *s, int64_t day) {
    Civil date = civil_from_days(day);
    int last = days_in_month(date.year, date.month), weekday = weekday_of(day);
    bool by_day = (s->days >> date.day & 1) || (s->last_day && date.day == last);
    bool by_weekday = (s->weekdays >> weekday & 1) || ((s->last_weekdays >> weekday & 1) && date.day + 7 > last);
    return (s->months >> date.month & 1) &&
           (s->any_day || s->any_weekday ? by_day && by_weekday : by_day || by_weekday);
}

// Walks real time and reads the zone's clock, so a skipped time never matches and a repeated one matches twice.
int64_t schedule_next(const Schedule *s, int64_t origin, int64_t after) {
    if (s->interval) return origin + ((MAX(after, origin) - origin) / s->interval + 1) * s->interval;
    int64_t limit = after + 9 * 366 * DAY; // 29 February can be eight years away
    for (int64_t time = after - floor_modulo(after, MINUTE) + MINUTE; time < limit;) {
        int64_t local = time + (int64_t)(zone_offset(s->zone, time) / 60) * MINUTE,
                minute = floor_modulo(local, DAY) / MINUTE;
        bool today = day_matches(s, (int64_t)floor_divide(local, DAY)),
             this_hour = today && (s->hours >> (minute / 60) & 1);
        if (this_hour && (s->minutes >> (minute % 60) & 1)) return time;
        time += (this_hour ? 1 : !today && minute < 20 * 60 ? 22 * 60 - minute : 15 - minute % 15) * MINUTE;
    }
    return NEVER;
}

Occurrences schedule_between(const Schedule *s, int64_t origin, int64_t after, int64_t before) {
    int64_t first = schedule_next(s, origin, after);
    if (first >= before) return (Occurrences){0};
    Occurrences times = {.first = first};
    if (s->interval) {
        times.count = (before - 1 - first) / s->interval + 1;
        times.last = first + (times.count - 1) * s->interval;
        return times;
    }
    for (int64_t time = first; time < before; time = schedule_next(s, origin, time)) {
        times.count++;
        times.last = time;
    }
    return times;
}
