// Days to dates and back, in the proleptic Gregorian calendar.
#include "base/calendar.h"

const char *const MONTH_NAMES[12] = {"January", "February", "March",     "April",   "May",      "June",
                                     "July",    "August",   "September", "October", "November", "December"};
const char *const WEEKDAY_NAMES[7] = {"Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"};

// The conversions count in eras of 400 years whose years begin in March, which puts the leap day last.
enum { DAYS_PER_ERA = 146097, ERA_TO_EPOCH = 719468 };

int days_in_month(int year, int month) {
    if (month == 2) return year % 4 == 0 && (year % 100 != 0 || year % 400 == 0) ? 29 : 28;
    return month == 4 || month == 6 || month == 9 || month == 11 ? 30 : 31;
}

int64_t days_from_civil(int year, int month, int day) {
    year -= month <= 2;
    int64_t era = (int64_t)floor_divide(year, 400), in_era = year - era * 400;
    int64_t in_year = (153 * (month > 2 ? month - 3 : month + 9) + 2) / 5 + day - 1;
    return era * DAYS_PER_ERA + in_era * 365 + in_era / 4 - in_era / 100 + in_year - ERA_TO_EPOCH;
}

Civil civil_from_days(int64_t days) {
    days += ERA_TO_EPOCH;
    int64_t era = days / DAYS_PER_ERA - (days % DAYS_PER_ERA < 0);
    int in_era = (int)(days - era * DAYS_PER_ERA);
    int year = (in_era - in_era / 1460 + in_era / 36524 - in_era / 146096) / 365;
    int in_year = in_era - (365 * year + year / 4 - year / 100);
    int from_march = (5 * in_year + 2) / 153, month = from_march < 10 ? from_march + 3 : from_march - 9;
    return (Civil){
        .year = year + (int)era * 400 + (month <= 2), .month = month, .day = in_year - (153 * from_march + 2) / 5 + 1};
}

Civil civil_from_time(Int128 nanoseconds) {
    Civil civil = civil_from_days((int64_t)floor_divide(nanoseconds, DAY));
    int64_t in_day = floor_modulo(nanoseconds, DAY);
    civil.hour = (int)(in_day / HOUR);
    civil.minute = (int)(in_day / MINUTE % 60);
    civil.second = (int)(in_day / SECOND % 60);
    civil.nanosecond = (int)(in_day % SECOND);
    return civil;
}

Int128 civil_to_time(Civil civil) {
    int64_t in_day = civil.hour * HOUR + civil.minute * MINUTE + civil.second * SECOND + civil.nanosecond;
    return (Int128)days_from_civil(civil.year, civil.month, civil.day) * DAY + in_day;
}

bool civil_is_valid(Civil civil) {
    return civil.year >= 1 && civil.year <= 9999 && civil.month >= 1 && civil.month <= 12 && civil.day >= 1 &&
           civil.day <= days_in_month(civil.year, civil.month) && civil.hour < 24 && civil.minute < 60 &&
           civil.second < 60;
}

int weekday_of(int64_t days) {
    return (int)floor_modulo(days + 4, 7);
}

int iso_week_of(int64_t days, int *iso_year) {
    int64_t thursday = days - (weekday_of(days) + 6) % 7 + 3;
    *iso_year = civil_from_days(thursday).year;
    return (int)((thursday - days_from_civil(*iso_year, 1, 1)) / 7 + 1);
}
