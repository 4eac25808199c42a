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
