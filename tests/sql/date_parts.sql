-- The names of the clock all give one time within a statement.
SELECT LOCALTIMESTAMP() = CURRENT_TIMESTAMP(), GETDATE() = SYSTIMESTAMP(), CURRENT_TIME() = LOCALTIME(),
  CURRENT_TIME() = GETDATE()::TIME;
> true,true,true,true

-- Friday, 1 January 2027 is in ISO's week 53 of 2026.
SET d = '2027-01-01'::DATE;
SELECT WEEKOFYEAR($d), WEEKISO($d), DAYOFMONTH($d), DAYOFWEEKISO($d), DAYOFYEAR($d), YEAROFWEEK($d), YEAROFWEEKISO($d),
  MONTHNAME($d);
> 53,53,1,5,1,2026,2026,Jan

-- Addition wraps a time at midnight, and stops a month at its last day.
SELECT TIMEADD(hour, 25, '10:00'::TIME), TIMESTAMPADD(month, 1, '2027-01-31'::DATE);
> 11:00:00,2027-02-28

-- A difference counts the boundaries that are crossed.
SELECT TIMEDIFF(minute, '10:00:59'::TIME, '10:01'::TIME), TIMESTAMPDIFF(year, $d - 1, $d);
> 1,1

-- MONTHS_BETWEEN counts the odd days in 31sts, but not between the ends of months.
SELECT MONTHS_BETWEEN('2019-03-01'::DATE, '2019-02-15'::DATE), MONTHS_BETWEEN('2019-03-31'::DATE, '2019-02-28'::DATE);
> 0.548387,1.000000

-- NEXT_DAY and PREVIOUS_DAY never give the day itself, and need only two letters.
SELECT NEXT_DAY($d, 'Friday'), PREVIOUS_DAY($d, 'mo');
> 2027-01-08,2026-12-28

-- Parts that are out of range, or negative, carry over.
SELECT DATEFROMPARTS(2010, 14, 0), TIME_FROM_PARTS(0, 100, 0), TIMEFROMPARTS(12, 34, 56),
  TIMESTAMP_NTZ_FROM_PARTS(2013, 4, 5, 12, 0, -3600), TIMESTAMPFROMPARTS(2013, 4, 5, 1, 2, 3);
> 2011-01-31,01:40:00,12:34:56,2013-04-05 11:00:00.000,2013-04-05 01:02:03.000

-- Parts are in the session's zone, or in the one that is named.
SELECT TIMESTAMP_LTZ_FROM_PARTS(2013, 4, 5, 12, 0, 0),
  TIMESTAMP_TZ_FROM_PARTS(2013, 4, 5, 12, 0, 0, 0, 'America/Los_Angeles');
> 2013-04-05 12:00:00.000 +0000,2013-04-05 12:00:00.000 -0700

-- The functions of parts can be spelt without underscores.
SELECT TIMESTAMPNTZFROMPARTS(2026, 1, 2, 3, 4, 5), TIMESTAMPLTZFROMPARTS(2026, 1, 2, 3, 4, 5)::DATE,
  TIMESTAMPTZFROMPARTS(2026, 1, 2, 3, 4, 5, 0, 'Asia/Tokyo');
> 2026-01-02 03:04:05.000,2026-01-02,2026-01-02 03:04:05.000 +0900

-- Each part has a function of its own.
SELECT YEAR(t), QUARTER(t), MONTH(t), DAY(t), HOUR(t), MINUTE(t), SECOND(t)
FROM (SELECT '2024-11-30 23:58:59.9'::TIMESTAMP t);
> 2024,4,11,30,23,58,59

-- SYSDATE is the time in UTC, whatever the session's zone.
ALTER SESSION SET TIMEZONE = 'Asia/Tokyo';
SELECT DATEDIFF(hour, SYSDATE(), CURRENT_TIMESTAMP()::TIMESTAMP_NTZ);
> 9

-- A year after a leap day is the last of February, and DATEADD does not keep to the end of a month.
SELECT DATEADD(year, 1, '2024-02-29'::DATE), DATEADD(month, 1, '2023-02-28'::DATE);
> 2025-02-28,2023-03-28

-- A century is a leap year only if 400 divides it.
SELECT DAYOFYEAR('1900-12-31'::DATE), DAYOFYEAR('2000-12-31'::DATE);
> 365,366

-- Before 1970, truncation still goes back in time.
SELECT DATE_TRUNC(hour, '1969-12-31 23:59:59.5'::TIMESTAMP), TO_TIMESTAMP(-1);
> 1969-12-31 23:00:00.000,1969-12-31 23:59:59.000

-- The end of a slice is the start of the next.
SELECT TIME_SLICE('2026-01-01 10:17'::TIMESTAMP, 15, 'MINUTE', 'END');
> 2026-01-01 10:30:00.000

-- With two zones, CONVERT_TIMEZONE turns one clock's time into another's.
SELECT CONVERT_TIMEZONE('America/Los_Angeles', 'Asia/Kolkata', '2024-07-01 12:00'::TIMESTAMP_NTZ);
> 2024-07-02 00:30:00.000
