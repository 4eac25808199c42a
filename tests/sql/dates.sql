-- Dates add and subtract in days.
SELECT '2026-01-31'::DATE + 1, '2026-03-01'::DATE - '2026-02-01'::DATE;
> 2026-02-01,28

-- AUTO reads American dates and named months.
SELECT '01/02/2026'::DATE, '31-JAN-2026'::DATE;
> 2026-01-02,2026-01-31

-- An interval's parts are added in order, and a month stops at its last day.
SELECT '2026-01-31'::DATE + INTERVAL '1 month, 2 hours';
> 2026-02-28 02:00:00.000

-- ADD_MONTHS keeps to the end of the month.
SELECT ADD_MONTHS('2026-02-28'::DATE, 1);
> 2026-03-31

-- LAST_DAY knows of leap years.
SELECT LAST_DAY('2024-02-01'::DATE);
> 2024-02-29

-- DATEDIFF counts the boundaries that are crossed, and weeks begin on Monday.
SELECT DATEDIFF(week, '2026-01-04'::DATE, '2026-01-05'::DATE),
  DATEDIFF('hour', '2026-01-01 00:59', '2026-01-01 01:00');
> 1,1

-- EXTRACT and DATE_PART give one part, which may be the time since 1970.
SELECT EXTRACT(year FROM '2026-05-01'::DATE), DATE_PART(epoch_second, '1970-01-02'::TIMESTAMP);
> 2026,86400

-- The first days of a year can be in the last week of the one before.
SELECT WEEK('2027-01-01'::DATE);
> 53

-- Sunday is day 0.
SELECT DAYOFWEEK('2026-01-04'::DATE), DAYNAME('2026-01-04'::DATE);
> 0,Sun

-- DATE_TRUNC and TIME_SLICE give the start of the period.
SELECT DATE_TRUNC(quarter, '2026-05-17 10:00'::TIMESTAMP), TIME_SLICE('2026-01-01 10:17'::TIMESTAMP, 15, 'MINUTE');
> 2026-04-01 00:00:00.000,2026-01-01 10:15:00.000

-- Parts make a date or a timestamp, and those out of range carry over.
SELECT DATE_FROM_PARTS(2026, 14, 0), TIMESTAMP_FROM_PARTS(2026, 1, 2, 3, 4, 5);
> 2027-01-31,2026-01-02 03:04:05.000

-- A number is the seconds since 1970, or a fraction of them by its scale.
SELECT TO_TIMESTAMP(1700000000), TO_TIMESTAMP(1700000000123, 3);
> 2023-11-14 22:13:20.000,2023-11-14 22:13:20.123

-- A time wraps at midnight.
SELECT '23:30'::TIME + INTERVAL '1 hour';
> 00:30:00

-- Timestamps keep their nanoseconds and offsets, and sort, from year 1 to year 9999.
CREATE TABLE moments (t TIMESTAMP_NTZ, z TIMESTAMP_TZ);
INSERT INTO moments VALUES ('9999-12-31 23:59:59.999999999', '2026-01-01 12:00 +0100'),
  ('0001-01-01', '2026-01-01 11:00Z'), ('2026-01-01', '2026-01-01 11:30 +0200');
SELECT * FROM moments ORDER BY t;
> 0001-01-01 00:00:00.000,2026-01-01 11:00:00.000 +0000
> 2026-01-01 00:00:00.000,2026-01-01 11:30:00.000 +0200
> 9999-12-31 23:59:59.999999999,2026-01-01 12:00:00.000 +0100

-- Timestamps with offsets are compared and grouped as instants.
SELECT COUNT(DISTINCT z), MIN(z), COUNT_IF(t < '2000-01-01'),
  (SELECT COUNT(*) FROM (SELECT z FROM moments GROUP BY z)) FROM moments;
> 2,2026-01-01 11:30:00.000 +0200,1,2

-- Across the start of summer time, a day keeps the time on the clock and 24 hours do not.
ALTER SESSION SET TIMEZONE = 'America/New_York';
SELECT DATEADD(day, 1, '2026-03-07 12:00'::TIMESTAMP_LTZ), DATEADD(hour, 24, '2026-03-07 12:00'::TIMESTAMP_LTZ);
> 2026-03-08 12:00:00.000 -0400,2026-03-08 13:00:00.000 -0400

-- A zone's rules go on past its last listed change.
SELECT CONVERT_TIMEZONE('Australia/Sydney', '2100-01-01 00:00Z'::TIMESTAMP_TZ);
> 2100-01-01 11:00:00.000 +1100

-- A format has names, a 12-hour clock and fractions.
SELECT TO_CHAR('2026-01-31 15:04:05.678'::TIMESTAMP, 'DY DD MMMM YY HH12:MI:SS.FF3 AM');
> Sat 31 January 26 03:04:05.678 PM

-- A day that the month lacks is no date.
SELECT TRY_TO_DATE('2026-02-30');
> \N

-- A format reads a time with any separators.
SELECT TO_TIME('1.2.3', 'HH24.MI.SS');
> 01:02:03

-- A date past year 9999 is an error.
SELECT DATEADD(year, 1, '9999-01-01'::DATE);
! outside the years

-- An unknown zone is refused when it is set.
ALTER SESSION SET TIMEZONE = 'Mars/Olympus';
! unknown time zone

-- The clock's precision is that of the result's type too.
SELECT SYSTEM$TYPEOF(CURRENT_TIMESTAMP(3)), SYSTEM$TYPEOF(CURRENT_TIME(0));
> TIMESTAMP_LTZ(3),TIME(0)

-- A precision cannot be NULL.
SELECT CURRENT_TIMESTAMP(NULL);
! the precision must be from 0 to 9

-- A scale holds for a number in text or in a VARIANT, whatever its size.
SELECT TO_TIMESTAMP_NTZ('1234567', 3), TO_TIMESTAMP_NTZ(1234567::VARIANT, 3), TRY_TO_TIMESTAMP_NTZ('2026-01-01', 3);
> 1970-01-01 00:20:34.567,1970-01-01 00:20:34.567,

-- A scale is refused where it would mean nothing.
SELECT TO_TIMESTAMP_NTZ('2026-01-01'::DATE, 3);
! a scale is for a number, and not for a DATE

-- A format holds for a number in a VARIANT.
SELECT TO_DATE(20260131::VARIANT, 'YYYYMMDD');
> 2026-01-31
