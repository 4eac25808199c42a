// Parses dates, times and timestamps in the forms that need no format.
#include "base/value/moment.h"

static void skip_spaces(Text *text) {
    while (text->size && text->data[0] == ' ') *text = text_from(*text, 1);
}

static bool take_char(Text *text, char c) {
    if (!text->size || text->data[0] != c) return false;
    *text = text_from(*text, 1);
    return true;
}

bool moment_take_number(Text *text, int fewest_digits, int most_digits, int *out) {
    int count = 0, n = 0;
    while (count < most_digits && (size_t)count < text->size && is_digit(text->data[count]))
        n = n * 10 + (text->data[count++] - '0');
    if (count < fewest_digits) return false;
    *text = text_from(*text, (size_t)count);
    *out = n;
    return true;
}

bool moment_take_name(Text *text, const char *const *names, int count, int *index) {
    for (int i = 0; i < count; i++) {
        char brief[4] = {names[i][0], names[i][1], names[i][2], 0};
        if (!text_take(text, names[i]) && !text_take(text, brief)) continue;
        *index = i;
        return true;
    }
    return false;
}

bool moment_take_fraction(Text *text, int *nanosecond) {
    size_t before = text->size;
    if (!moment_take_number(text, 1, 9, nanosecond)) return false;
    for (size_t digits = before - text->size; digits < 9; digits++) *nanosecond *= 10;
    while (text->size && is_digit(text->data[0])) *text = text_from(*text, 1);
    return true;
}

bool moment_take_meridiem(Text *text, Civil *civil) {
    if (civil->hour > 12) return false;
    bool afternoon = text_take(text, "PM");
    if (!afternoon && !text_take(text, "AM")) return false;
    civil->hour = civil->hour % 12 + (afternoon ? 12 : 0);
    return true;
}

bool moment_take_offset(Text *text, Moment *moment) {
    bool named = take_char(text, 'Z') || text_take(text, "UTC") || text_take(text, "GMT");
    int sign = take_char(text, '-') ? -1 : take_char(text, '+'), hours = 0, minutes = 0;
    if (sign) {
        if (!moment_take_number(text, 1, 2, &hours)) return false;
        if (take_char(text, ':') || (text->size && is_digit(text->data[0])))
            if (!moment_take_number(text, 2, 2, &minutes)) return false;
    }
    moment->offset = sign * (hours * 3600 + minutes * 60);
    moment->has_offset = (named || sign) && hours < 24 && minutes < 60;
    return moment->has_offset;
}

static bool take_month_name(Text *text, Civil *civil) {
    if (!moment_take_name(text, MONTH_NAMES, 12, &civil->month)) return false;
    if (civil->month++ == 8) text_take(text, "t"); // Sept
    take_char(text, '.');
    return true;
}

static char take_separator(Text *text) {
    bool comma = take_char(text, ',');
    for (const char *c = "-/. "; *c; c++)
        if (take_char(text, *c)) {
            skip_spaces(text);
            return *c;
        }
    return comma ? ',' : 0;
}

static void skip_ordinal(Text *text) {
    (void)(text_take(text, "st") || text_take(text, "nd") || text_take(text, "rd") || text_take(text, "th"));
}

static MomentStatus take_date(Text *text, DateOrder order, Civil *civil) {
    int first, second;
    if (moment_take_number(text, 4, 4, &civil->year)) {
        char separator = take_separator(text);
        bool ok = separator && (moment_take_number(text, 1, 2, &civil->month) || take_month_name(text, civil)) &&
                  take_char(text, separator) && moment_take_number(text, 1, 2, &civil->day);
        return ok ? MOMENT_OK : MOMENT_MALFORMED;
    }
    if (moment_take_name(text, WEEKDAY_NAMES, 7, &first)) take_separator(text);
    bool ambiguous = false;
    if (take_month_name(text, civil)) {
        take_separator(text);
        if (!moment_take_number(text, 1, 2, &civil->day)) return MOMENT_MALFORMED;
        skip_ordinal(text);
    } else {
        if (!moment_take_number(text, 1, 2, &first)) return MOMENT_MALFORMED;
        skip_ordinal(text);
        char separator = take_separator(text);
        civil->day = first;
        if (!take_month_name(text, civil)) {
            if (!separator || !moment_take_number(text, 1, 2, &second)) return MOMENT_MALFORMED;
            if (separator == '.') order = DATES_DAY_FIRST; // nobody writes the month first with dots
            ambiguous = order == DATES_UNKNOWN && first != second && first <= 12 && second <= 12;
            bool day_first = order == DATES_DAY_FIRST || (order == DATES_UNKNOWN && first > 12);
            civil->day = day_first ? first : second;
            civil->month = day_first ? second : first;
        }
    }
    take_separator(text);
    if (!moment_take_number(text, 4, 4, &civil->year)) return MOMENT_MALFORMED;
    return ambiguous ? MOMENT_AMBIGUOUS : MOMENT_OK;
}

static bool take_time(Text *text, Moment *out) {
    Civil *civil = &out->civil;
    if (!moment_take_number(text, 1, 2, &civil->hour)) return false;
    if (take_char(text, ':')) {
        if (!moment_take_number(text, 1, 2, &civil->minute)) return false;
        if (take_char(text, ':')) {
            if (!moment_take_number(text, 1, 2, &civil->second)) return false;
            bool has_fraction = take_char(text, '.') || take_char(text, ',');
            if (has_fraction && !moment_take_fraction(text, &civil->nanosecond)) return false;
        }
    }
    out->has_time = true;
    skip_spaces(text);
    if (text->size && moment_take_meridiem(text, civil)) skip_spaces(text);
    return !text->size || (moment_take_offset(text, out) && !text->size);
}

MomentStatus moment_parse(Text text, DateOrder order, Moment *out) {
    *out = (Moment){.civil = {.year = 1970, .month = 1, .day = 1}};
    text = text_trim(text);
    MomentStatus status = MOMENT_OK;
    if (text.size < 3 || (text.data[1] != ':' && text.data[2] != ':')) {
        out->has_date = true;
        status = take_date(&text, order, &out->civil);
        if (status == MOMENT_MALFORMED) return status;
        if (text.size && !take_char(&text, 'T') && !take_char(&text, ',') && text.data[0] != ' ')
            return MOMENT_MALFORMED;
        skip_spaces(&text);
    }
    return (!text.size || take_time(&text, out)) && civil_is_valid(out->civil) ? status : MOMENT_MALFORMED;
}

bool date_parse_iso(Text text, Value *out) {
    int d[10];
    if (text.size != 10 || text.data[4] != '-' || text.data[7] != '-') return false;
    for (int i = 0; i < 10; i++)
        if ((unsigned)(d[i] = text.data[i] - '0') >= 10 && i != 4 && i != 7) return false;
    Moment moment = {.civil = {.year = d[0] * 1000 + d[1] * 100 + d[2] * 10 + d[3],
                               .month = d[5] * 10 + d[6],
                               .day = d[8] * 10 + d[9]},
                     .has_date = true};
    return civil_is_valid(moment.civil) && moment_to_value(&moment, type_of(TYPE_DATE), NULL, out);
}

DateOrder moment_order_shown(Text text) {
    int first, second;
    if (!moment_take_number(&text, 1, 2, &first) || (!take_char(&text, '/') && !take_char(&text, '-')) ||
        !moment_take_number(&text, 1, 2, &second) || (first > 12) == (second > 12))
        return DATES_UNKNOWN;
    return first > 12 ? DATES_DAY_FIRST : DATES_MONTH_FIRST;
}

bool moment_parse_epoch(Text text, Moment *out) {
    int64_t count, unit = SECOND;
    if (!text_to_int(text_trim(text), &count)) return false;
    for (Int128 limit = 31536000000; unit > 1 && (count >= limit || count <= -limit); limit *= 1000) unit /= 1000;
    *out = (Moment){
        .civil = civil_from_time((Int128)count * unit), .has_date = true, .has_time = true, .has_offset = true};
    return civil_is_valid(out->civil);
}

bool moment_to_value(const Moment *moment, Type type, const Zone *zone, Value *out) {
    if (type.kind == TYPE_TIME ? !moment->has_time : !moment->has_date) return false;
    if (type.kind == TYPE_DATE) {
        *out = value_int(days_from_civil(moment->civil.year, moment->civil.month, moment->civil.day));
        return true;
    }
    Civil civil = moment->civil;
    if (type.scale < 9) civil.nanosecond -= civil.nanosecond % (int)POWERS_OF_TEN[9 - type.scale];
    Int128 local = civil_to_time(civil);
    *out = value_int(type.kind == TYPE_TIME ? floor_modulo(local, DAY) : local);
    if (!type_is_instant(type)) return true;
    int offset = moment->has_offset ? moment->offset : (int)((local - zone_instant(zone, local)) / MINUTE) * 60;
    out->n -= (Int128)offset * SECOND;
    if (type.kind == TYPE_TIMESTAMP_TZ) out->offset = offset;
    return true;
}

int value_offset(Type type, const Value *value, const Zone *zone) {
    if (type.kind == TYPE_TIMESTAMP_TZ) return value->offset;
    // Offsets are whole minutes, as text has them; only local mean times before about 1900 had seconds.
    return type.kind == TYPE_TIMESTAMP_LTZ ? zone_offset(zone, value->n) / 60 * 60 : 0;
}

Int128 value_local_time(Type type, const Value *value, const Zone *zone) {
    return type.kind == TYPE_DATE ? value->n * DAY : value->n + (Int128)value_offset(type, value, zone) * SECOND;
}
