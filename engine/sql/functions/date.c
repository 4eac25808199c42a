// Dates, times and time zones.
#include "sql/bind/binder.h"
#include "sql/plan/program.h"

// A part's length: in months up to PART_MONTH, in nanoseconds after it.
static int64_t part_length(DatePart part) {
    static const int64_t lengths[] = {12, 3, 1, 7 * DAY, DAY, HOUR, MINUTE, SECOND, MILLISECOND, 1000, 1};
    return lengths[part];
}

static Int128 local_of(const Call *c, int index) {
    return value_local_time(call_type(c, index), &c->args[index], c->job->zone);
}

static int64_t day_of(const Call *c, int index) {
    return (int64_t)floor_divide(local_of(c, index), DAY);
}

// In the result's type, with the offset of argument `index`.
static bool give_local(Call *c, Int128 local, int index) {
    Type type = c->expr->type;
    if (type.kind != TYPE_TIME) TRY(value_check_year(type_of(TYPE_TIMESTAMP_NTZ), &(Value){.n = local}, c->job->error));
    return give(c, value_from_local(type, local, c->args[index].offset, c->job->zone));
}

// The parameters WEEK_START and WEEK_OF_YEAR_POLICY, as they were when the call was bound.
typedef struct {
    int start;
    bool first_has_january_1;
} Weeks;

static const Weeks *weeks_of(const Call *c) {
    return c->expr->cache;
}

static int days_into_week(const Call *c, int64_t day) {
    return (weekday_of(day) + 7 - MAX(weeks_of(c)->start, 1)) % 7;
}

enum { PART_IN_ARGUMENT = -1 }; // a tag, where no DatePart is

// Checks the part against the type of the last argument. `tag` is the part where no argument gives it.
static bool resolve_part(Binder *b, Expr *call, DatePart most, DatePart *part) {
    *part = call->function->tag != PART_IN_ARGUMENT ? (DatePart)call->function->tag : PART_COUNT;
    Type type = call->args.items[0]->type;
    for (int i = 0; i < call->args.count; i++) {
        if (function_takes_part(call->function, i)) *part = (DatePart)call->args.items[i]->value.n;
        if (type_is_temporal(call->args.items[i]->type)) type = call->args.items[i]->type;
    }
    Weeks *weeks = call->cache = NEW(b->arena, Weeks);
    *weeks = (Weeks){(int)session_parameter_int(b->job->session, "WEEK_START"),
                     session_parameter_int(b->job->session, "WEEK_OF_YEAR_POLICY")};
    bool of_time = *part >= PART_HOUR && *part <= PART_NANOSECOND;
    if (*part <= most && (type.kind != TYPE_TIME || of_time)) return true;
    return BIND_FAIL(b, call->at, "that date or time part does not suit %s of a %s",
                     function_name(b->arena, call->function), type_kind_name(type.kind));
}

static bool resolve_any_part(Binder *b, Expr *call) {
    return resolve_part(b, call, PART_COUNT, &(DatePart){0});
}

static bool resolve_unit(Binder *b, Expr *call) {
    return resolve_part(b, call, PART_NANOSECOND, &(DatePart){0});
}

static int week_of(const Call *c, int64_t day, bool iso, int *year) {
    // The fourth day of a week decides its year, which makes it ISO's when weeks start on Monday.
    int64_t middle = day - days_into_week(c, day) + 3;
    if (iso) return iso_week_of(day, year);
    bool calendar = weeks_of(c)->first_has_january_1;
    *year = civil_from_days(calendar ? day : middle).year;
    int64_t first = days_from_civil(*year, 1, 1);
    return (int)((calendar ? day - first + days_into_week(c, first) : middle - first) / 7 + 1);
}

static bool loop_part(Loop *loop) {
    const Vector *days = loop_argument(loop, 0);
    if (!days) return false;
    if (loop_type(loop, 0).kind != TYPE_DATE || !ONE_OF(loop->tag, PART_YEAR, PART_MONTH, PART_DAY))
        return loop_each_row(loop);
    int64_t *out = loop_start_result(loop, FORM_INTS);
    for (int i = 0; i < loop->count; i++) {
        Civil civil = civil_from_days(vector_is_null(days, i) ? 0 : days->ints[i]);
        out[i] = loop->tag == PART_YEAR ? civil.year : loop->tag == PART_MONTH ? civil.month : civil.day;
    }
    return true;
}

static bool run_part(Call *c) {
    int index = c->count - 1, year;
    DatePart part = c->tag != PART_IN_ARGUMENT ? (DatePart)c->tag : (DatePart)c->args[0].n;
    Type type = call_type(c, index);
    Civil civil = civil_from_time(local_of(c, index));
    int64_t day = day_of(c, index);
    int offset = value_offset(type, &c->args[index], c->job->zone);
    switch (part) {
    case PART_YEAR: return give_int(c, civil.year);
    case PART_QUARTER: return give_int(c, (civil.month + 2) / 3);
    case PART_MONTH: return give_int(c, civil.month);
    case PART_DAY: return give_int(c, civil.day);
    case PART_HOUR: return give_int(c, civil.hour);
    case PART_MINUTE: return give_int(c, civil.minute);
    case PART_SECOND: return give_int(c, civil.second);
    case PART_MILLISECOND:
    case PART_MICROSECOND:
    case PART_NANOSECOND: return give_int(c, civil.nanosecond / part_length(part));
    case PART_WEEK:
    case PART_WEEK_ISO: return give_int(c, week_of(c, day, part == PART_WEEK_ISO, &year));
    case PART_YEAR_OF_WEEK:
    case PART_YEAR_OF_WEEK_ISO: week_of(c, day, part == PART_YEAR_OF_WEEK_ISO, &year); return give_int(c, year);
    case PART_DAY_OF_WEEK: return give_int(c, weeks_of(c)->start ? days_into_week(c, day) + 1 : weekday_of(day));
    case PART_DAY_OF_WEEK_ISO: return give_int(c, (weekday_of(day) + 6) % 7 + 1);
    case PART_DAY_OF_YEAR: return give_int(c, day - days_from_civil(civil.year, 1, 1) + 1);
    case PART_ZONE_HOUR: return give_int(c, offset / 3600);
    case PART_ZONE_MINUTE: return give_int(c, offset / 60 % 60);
    default:
        return give_int(c, floor_divide(local_of(c, index) - (Int128)offset * SECOND,
                                        part_length(part - PART_EPOCH_SECOND + PART_SECOND)));
    }
}

static int64_t months_of(Civil civil) {
    return (int64_t)civil.year * 12 + civil.month - 1;
}

static Int128 add_months(Int128 local, Int128 months, bool keep_month_end) {
    enum { BEYOND_ANY_DATE = 200000 };
    Civil civil = civil_from_time(local);
    bool at_end = keep_month_end && civil.day == days_in_month(civil.year, civil.month);
    Int128 total = months_of(civil) + MAX(MIN(months, BEYOND_ANY_DATE), -BEYOND_ANY_DATE);
    civil.year = (int)floor_divide(total, 12);
    civil.month = (int)floor_modulo(total, 12) + 1;
    int last = days_in_month(civil.year, civil.month);
    civil.day = at_end ? last : MIN(civil.day, last);
    return civil_to_time(civil);
}

static bool resolve_add(Binder *b, Expr *call) {
    DatePart part;
    TRY(resolve_part(b, call, PART_NANOSECOND, &part));
    if (call->type.kind == TYPE_DATE && part > PART_DAY) call->type = type_of(TYPE_TIMESTAMP_NTZ);
    call->type = type_of(call->type.kind);
    return true;
}

static bool run_add(Call *c) {
    DatePart part = (DatePart)c->args[0].n;
    Int128 amount = (Int128)call_int(c, 1, 0) * part_length(part);
    if (part <= PART_MONTH) return give_local(c, add_months(local_of(c, 2), amount, false), 2);
    // Hours and less are elapsed time, while days follow the wall clock across daylight saving.
    if (part <= PART_DAY || c->expr->type.kind != TYPE_TIMESTAMP_LTZ) return give_local(c, local_of(c, 2) + amount, 2);
    return give_int(c, c->args[2].n + amount) && value_check_year(c->expr->type, c->result, c->job->error);
}

static bool run_add_months(Call *c) {
    return give_local(c, add_months(local_of(c, 0), c->args[1].n, true), 0);
}

enum { BACKWARD = -1, FORWARD = 1 };

// date + days, days + date and date - days; `tag` is the sign.
static bool run_add_days(Call *c) {
    int date = call_type(c, 0).kind != TYPE_DATE;
    return give_local(c, local_of(c, date) + (Int128)call_int(c, !date, 0) * c->tag * DAY, date);
}

static bool run_days_between(Call *c) {
    return give_int(c, c->args[0].n - c->args[1].n);
}

// How many whole units lie before the moment.
static Int128 units_before(const Call *c, DatePart part, Int128 local) {
    if (part <= PART_MONTH) return months_of(civil_from_time(local)) / part_length(part);
    int64_t day = (int64_t)floor_divide(local, DAY);
    return part == PART_WEEK ? floor_divide(day - days_into_week(c, day), 7) : floor_divide(local, part_length(part));
}

static Int128 start_of(const Call *c, DatePart part, Int128 units) {
    if (part <= PART_MONTH)
        return (Int128)days_from_civil((int)(units * part_length(part) / 12), (int)(units * part_length(part) % 12) + 1,
                                       1) *
               DAY;
    if (part != PART_WEEK) return units * part_length(part);
    return (units * 7 + (7 - days_into_week(c, (int64_t)units * 7)) % 7) * DAY;
}

static bool resolve_difference(Binder *b, Expr *call) {
    Type common;
    return exprs_unify(b, (Exprs){call->args.items + 1, 2, 0}, false, &common) && resolve_unit(b, call);
}

static bool run_difference(Call *c) {
    DatePart part = (DatePart)c->args[0].n;
    bool elapsed = part > PART_DAY && call_type(c, 1).kind != TYPE_DATE;
    return give_int(c, units_before(c, part, elapsed ? c->args[2].n : local_of(c, 2)) -
                           units_before(c, part, elapsed ? c->args[1].n : local_of(c, 1)));
}

// DATE_TRUNC and LAST_DAY also take ISO's week and year.
static bool resolve_period(Binder *b, Expr *call) {
    DatePart part;
    TRY(resolve_part(b, call, PART_COUNT, &part));
    return ONE_OF(part, PART_WEEK_ISO, PART_YEAR_OF_WEEK_ISO) || resolve_unit(b, call);
}

// The start of the period that has the moment, or of the next.
static Int128 period_start(const Call *c, DatePart part, Int128 local, bool next) {
    if (part <= PART_NANOSECOND) return start_of(c, part, units_before(c, part, local) + next);
    int64_t day = (int64_t)floor_divide(local, DAY);
    int year;
    iso_week_of(day, &year);
    day = part == PART_WEEK_ISO ? day + (next ? 7 : 0) : days_from_civil(year + next, 1, 4); // which is in week 1
    return (Int128)(day - (weekday_of(day) + 6) % 7) * DAY;
}

static bool run_truncate(Call *c) {
    int index = type_is_temporal(call_type(c, 1));
    DatePart part = (DatePart)c->args[!index].n;
    Int128 local = local_of(c, index), start = period_start(c, part, local, false);
    if (part > PART_DAY && part <= PART_NANOSECOND && c->expr->type.kind == TYPE_TIMESTAMP_LTZ)
        return give_int(c, c->args[index].n - (local - start));
    return give_local(c, start, index);
}

static bool run_time_slice(Call *c) {
    DatePart part = (DatePart)c->args[2].n;
    int64_t size = call_int(c, 1, 0);
    int end = word_index("START END", call_text(c, 3, "START"));
    if (size < 1 || size > INT32_MAX || end < 0)
        return CALL_FAIL(c, "TIME_SLICE takes a length of at least 1, and 'START' or 'END'");
    Int128 origin = units_before(c, part, 0),
           slice = floor_divide(units_before(c, part, local_of(c, 0)) - origin, size);
    return give_local(c, start_of(c, part, origin + (slice + end) * size), 0);
}

static bool run_last_day(Call *c) {
    DatePart part = (DatePart)call_int(c, 1, PART_MONTH);
    if (part > PART_DAY && part <= PART_NANOSECOND)
        return CALL_FAIL(c, "LAST_DAY takes year, quarter, month, week or day");
    return give_local(c, period_start(c, part, local_of(c, 0), true) - DAY, 0);
}

static bool run_nearest_day(Call *c) {
    Text name = text_trim(c->args[1].text);
    int wanted = word_index("su mo tu we th fr sa", (Text){name.data, MIN(name.size, 2)});
    if (wanted < 0) return CALL_FAIL(c, "'%s' is not a day of the week", EXCERPT(name));
    int64_t day = day_of(c, 0) + c->tag;
    while (weekday_of(day) != wanted) day += c->tag;
    return give_local(c, (Int128)day * DAY, 0);
}

static bool run_months_between(Call *c) {
    Civil a = civil_from_time(local_of(c, 0)), b = civil_from_time(local_of(c, 1));
    bool whole = a.day == b.day || (a.day == days_in_month(a.year, a.month) && b.day == days_in_month(b.year, b.month));
    Int128 rest = whole ? 0
                        : (a.day - b.day) * DAY + floor_modulo(local_of(c, 0), DAY) - floor_modulo(local_of(c, 1), DAY),
           result;
    decimal_divide((Int128)(months_of(a) - months_of(b)) * 31 * DAY + rest, (Int128)31 * DAY, 6, &result);
    return give_int(c, result);
}

static bool resolve_months_between(Binder *b, Expr *call) {
    (void)b;
    call->type = type_number(27, 6);
    return true;
}

enum { OF_DAY, OF_MONTH };

static bool run_name(Call *c) {
    return give_text(c, (Text){c->tag == OF_MONTH ? MONTH_NAMES[civil_from_time(local_of(c, 0)).month - 1]
                                                  : WEEKDAY_NAMES[weekday_of(day_of(c, 0))],
                               3});
}

static bool find_zone(Call *c, int index, const Zone **zone) {
    return zones_find(&c->job->firn->zones, c->args[index].text, zone, c->job->error);
}

enum { DATE_PARTS = 3 }; // year, month and day

// Parts out of their range carry over, as in Snowflake. `tag` is how many of the date's parts there are.
static bool run_from_parts(Call *c) {
    static const int64_t units[] = {HOUR, MINUTE, SECOND, 1};
    Int128 local = c->tag ? add_months(0, ((Int128)call_int(c, 0, 0) - 1970) * 12 + call_int(c, 1, 1) - 1, false) +
                                (Int128)(call_int(c, 2, 1) - 1) * DAY
                          : 0;
    for (int i = 0; i < COUNT_OF(units); i++) local += (Int128)call_int(c, c->tag + i, 0) * units[i];
    const Zone *zone = c->job->zone;
    if (c->count == 8) TRY(find_zone(c, 7, &zone));
    c->args[0].offset = c->expr->type.kind == TYPE_TIMESTAMP_TZ && decimal_fits(local, 22)
                            ? (int)((local - zone_instant(zone, local)) / MINUTE) * 60
                            : 0;
    return give_local(c, local, 0);
}

static bool run_date_and_time(Call *c) {
    return give_local(c, local_of(c, 0) + c->args[1].n, 0);
}

static bool run_convert_zone(Call *c) {
    const Zone *from, *to;
    TRY(find_zone(c, 0, &from) && find_zone(c, c->count - 2, &to));
    Int128 instant = c->count == 3 ? zone_instant(from, local_of(c, 2)) : c->args[1].n;
    int offset = zone_offset(to, instant) / 60 * 60;
    c->args[0].offset = offset;
    return give_local(c, instant + (Int128)offset * SECOND, 0);
}

enum { IN_SESSION_ZONE, IN_UTC };

// The argument becomes the scale of the result's type.
static bool resolve_now(Binder *b, Expr *call) {
    if (!call->args.count) return true;
    const Expr *digits = call->args.items[0];
    TRY(require_constant(b, digits, "the precision"));
    if (digits->value.null || digits->value.n < 0 || digits->value.n > 9)
        return BIND_FAIL(b, call->at, "the precision must be from 0 to 9");
    call->type.scale = (uint8_t)digits->value.n;
    return true;
}

static bool run_now(Call *c) {
    Conversion with = call_conversion(c);
    int64_t digits = call_int(c, 0, 9);
    int64_t now = c->job->now + c->job->ticks;
    give_int(c, now - now % POWERS_OF_TEN[9 - digits]);
    return c->tag == IN_UTC || value_cast(&with, type_of(TYPE_TIMESTAMP_LTZ), c->expr->type, c->result);
}

#define PART(names, part)                                                                                              \
    { names, "t>I", run_part, NEVER_FAILS, part, resolve_any_part, .loop = loop_part }

static const Function FUNCTIONS[] = {
    {"CURRENT_TIMESTAMP,LOCALTIMESTAMP,GETDATE,SYSTIMESTAMP", "[i>l", run_now, CLOCKED, .resolve = resolve_now},
    {"CURRENT_DATE", ">d", run_now, CLOCKED},
    {"CURRENT_TIME,LOCALTIME", "[i>T", run_now, CLOCKED, .resolve = resolve_now},
    {"SYSDATE", ">t", run_now, CLOCKED, IN_UTC},
    {"DATE_PART,EXTRACT", "pt>i", run_part, 0, PART_IN_ARGUMENT, resolve_any_part},
    PART("YEAR", PART_YEAR),
    PART("QUARTER", PART_QUARTER),
    PART("MONTH", PART_MONTH),
    PART("WEEK,WEEKOFYEAR", PART_WEEK),
    PART("WEEKISO", PART_WEEK_ISO),
    PART("DAY,DAYOFMONTH", PART_DAY),
    PART("DAYOFWEEK", PART_DAY_OF_WEEK),
    PART("DAYOFWEEKISO", PART_DAY_OF_WEEK_ISO),
    PART("DAYOFYEAR", PART_DAY_OF_YEAR),
    PART("YEAROFWEEK", PART_YEAR_OF_WEEK),
    PART("YEAROFWEEKISO", PART_YEAR_OF_WEEK_ISO),
    PART("HOUR", PART_HOUR),
    PART("MINUTE", PART_MINUTE),
    PART("SECOND", PART_SECOND),
    {"DAYNAME", "t>s", run_name},
    {"MONTHNAME", "t>s", run_name, 0, OF_MONTH},
    {"DATEADD,TIMEADD,TIMESTAMPADD", "pit>3", run_add, 0, PART_IN_ARGUMENT, resolve_add},
    {"ADD_MONTHS", "ti>1", run_add_months},
    {"+", "di>d", run_add_days, 0, FORWARD},
    {"+", "id>d", run_add_days, 0, FORWARD},
    {"-", "di>d", run_add_days, 0, BACKWARD},
    {"-", "dd>I", run_days_between},
    {"DATEDIFF,TIMEDIFF,TIMESTAMPDIFF", "ptt>i", run_difference, 0, PART_IN_ARGUMENT, resolve_difference},
    {"MONTHS_BETWEEN", "tt>i", run_months_between, 0, 0, resolve_months_between},
    {"DATE_TRUNC", "pt>2", run_truncate, 0, PART_IN_ARGUMENT, resolve_period},
    {"TRUNC", "tp>1", run_truncate, 0, PART_IN_ARGUMENT, resolve_period},
    {"TIME_SLICE", "tip[s>1", run_time_slice, 0, PART_IN_ARGUMENT, resolve_unit},
    {"LAST_DAY", "t[p>d", run_last_day, 0, PART_MONTH, resolve_period},
    {"NEXT_DAY", "ts>d", run_nearest_day, 0, FORWARD},
    {"PREVIOUS_DAY", "ts>d", run_nearest_day, 0, BACKWARD},
    {"DATE_FROM_PARTS,DATEFROMPARTS", "iii>d", run_from_parts, 0, DATE_PARTS},
    {"TIME_FROM_PARTS,TIMEFROMPARTS", "iii[i>T", run_from_parts},
    {"TIMESTAMP_FROM_PARTS,TIMESTAMP_NTZ_FROM_PARTS,TIMESTAMPFROMPARTS,TIMESTAMPNTZFROMPARTS", "iiiiii[i>t",
     run_from_parts, 0, DATE_PARTS},
    {"TIMESTAMP_FROM_PARTS,TIMESTAMP_NTZ_FROM_PARTS,TIMESTAMPFROMPARTS,TIMESTAMPNTZFROMPARTS", "dT>t",
     run_date_and_time},
    {"TIMESTAMP_LTZ_FROM_PARTS,TIMESTAMPLTZFROMPARTS", "iiiiii[i>l", run_from_parts, 0, DATE_PARTS},
    {"TIMESTAMP_TZ_FROM_PARTS,TIMESTAMPTZFROMPARTS", "iiiiii[is>z", run_from_parts, 0, DATE_PARTS},
    {"CONVERT_TIMEZONE", "sz>z", run_convert_zone},
    {"CONVERT_TIMEZONE", "sst>t", run_convert_zone},
};

PORTABLE_FAMILY(DATE_FUNCTIONS, "Dates and times", FUNCTIONS);
